package ledger

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
)

// Totals is the amounts of a time range. A cost counts at the time it was held, other amounts when they were booked.
type Totals struct {
	// CommittedUSD is CostUSD plus the unspent holds.
	CommittedUSD decimal.Decimal `json:"committedUsd"`
	CostUSD      decimal.Decimal `json:"costUsd"`
	// TriageUSD is the part of CommittedUSD that is triage's.
	TriageUSD    decimal.Decimal `json:"triageUsd"`
	RewardUSD    decimal.Decimal `json:"rewardUsd"`
	ForfeitedUSD decimal.Decimal `json:"lostBondsUsd"`

	// attempts and passes count the attempts that are not in flight, by start time.
	attempts, passes int
}

// NetUSD is the rewards, less costs and lost bonds.
func (t Totals) NetUSD() decimal.Decimal { return t.RewardUSD.Sub(t.CostUSD).Sub(t.ForfeitedUSD) }

// Add returns the sum of two totals.
func (t Totals) Add(u Totals) Totals {
	return Totals{
		addDecimals(t.CommittedUSD, u.CommittedUSD), addDecimals(t.CostUSD, u.CostUSD), addDecimals(t.TriageUSD, u.TriageUSD),
		addDecimals(t.RewardUSD, u.RewardUSD), addDecimals(t.ForfeitedUSD, u.ForfeitedUSD), t.attempts + u.attempts, t.passes + u.passes,
	}
}

// addDecimals skips adding zero, for which the library would rescale both operands.
func addDecimals(a, b decimal.Decimal) decimal.Decimal {
	switch {
	case b.IsZero():
		return a
	case a.IsZero():
		return b
	}
	return a.Add(b)
}

func (t Totals) sub(u Totals) Totals {
	return t.Add(Totals{u.CommittedUSD.Neg(), u.CostUSD.Neg(), u.TriageUSD.Neg(), u.RewardUSD.Neg(), u.ForfeitedUSD.Neg(), -u.attempts, -u.passes})
}

func (t Totals) isZero() bool {
	return t.CommittedUSD.IsZero() && t.CostUSD.IsZero() && t.TriageUSD.IsZero() && t.RewardUSD.IsZero() && t.ForfeitedUSD.IsZero() &&
		t.attempts == 0 && t.passes == 0
}

const totalsColumns = `committed_usd, cost_usd, triage_usd, reward_usd, forfeited_usd, attempts, passes`

// setTotals ends an upsert of totalsColumns.
const setTotals = ` DO UPDATE SET committed_usd = excluded.committed_usd, cost_usd = excluded.cost_usd, triage_usd = excluded.triage_usd,
	reward_usd = excluded.reward_usd, forfeited_usd = excluded.forfeited_usd, attempts = excluded.attempts, passes = excluded.passes`

// appendColumns returns keys followed by pointers to the fields of totalsColumns.
func (t *Totals) appendColumns(keys ...any) []any {
	return append(keys, &t.CommittedUSD, &t.CostUSD, &t.TriageUSD, &t.RewardUSD, &t.ForfeitedUSD, &t.attempts, &t.passes)
}

// quarterHour is the granularity of the totals. Midnight in every time zone is on a quarter hour, so a day is at most 100 rows,
// and a time zone change rewrites none.
type quarterHour int64

const quarterHourSeconds = 15 * 60

func quarterHourOf(t time.Time) quarterHour { return quarterHour(t.Unix() / quarterHourSeconds) }

func (q quarterHour) start() time.Time { return time.Unix(int64(q)*quarterHourSeconds, 0) }

// span is the half-open range of quarter hours [first, end).
type span struct{ first, end quarterHour }

// period is the totals of a quarter hour or of a day.
type period struct {
	span
	Totals
}

func (p *period) columns() []any { return p.appendColumns(&p.first, &p.end) }

const selectQuarters = `SELECT quarter_hour, quarter_hour + 1, ` + totalsColumns + ` FROM totals`

// forEachQuarter visits the quarter hours of a span that have totals, in order.
func forEachQuarter(ctx context.Context, q database.Querier, s span, visit func(period)) error {
	return database.ForEachRow(ctx, q, (*period).columns, func(p period) error { visit(p); return nil },
		selectQuarters+` WHERE quarter_hour >= $1 AND quarter_hour < $2 ORDER BY quarter_hour`, s.first, s.end)
}

func sumQuarters(ctx context.Context, q database.Querier, s span) (sum Totals, err error) {
	err = forEachQuarter(ctx, q, s, func(p period) { sum = sum.Add(p.Totals) })
	return sum, err
}

// addTotals applies change to a quarter hour and to each stored day, in any time zone, that contains it.
func (tx *transaction) addTotals(ctx context.Context, at quarterHour, change Totals) error {
	if change.isZero() {
		return nil
	}
	const maxDayQuarters = 4 * 48 // when a zone crosses the date line
	periods, err := database.QueryRows(ctx, tx, (*period).columns, selectQuarters+` WHERE quarter_hour = $1 UNION ALL `+
		selectDays+` WHERE first_quarter > $2 AND first_quarter <= $1 AND end_quarter > $1`, at, at-maxDayQuarters)
	if err != nil {
		return err
	}
	for _, s := range []span{{at, at + 1}, tx.ledger.dayOf(at)} {
		if slices.ContainsFunc(periods, func(p period) bool { return p.span == s }) {
			continue
		}
		sum, err := sumQuarters(ctx, tx, s)
		if err != nil {
			return err
		}
		periods = append(periods, period{s, sum})
	}
	for _, p := range periods {
		if err := tx.savePeriod(ctx, period{p.span, p.Add(change)}); err != nil {
			return err
		}
	}
	return nil
}

func (tx *transaction) savePeriod(ctx context.Context, p period) error {
	if p.end == p.first+1 {
		return tx.Exec(ctx, `INSERT INTO totals VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (quarter_hour)`+setTotals, p.appendColumns(p.first)...)
	}
	return tx.Exec(ctx, `INSERT INTO day_totals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (first_quarter, end_quarter)`+setTotals, p.columns()...)
}

// Daily totals are stored in addition to quarter-hour totals, so that a limit check reads one row. They are keyed by the day's
// start and end. A day with no row, as after a time zone change, is summed on read.
const selectDays = `SELECT first_quarter, end_quarter, ` + totalsColumns + ` FROM day_totals`

// dayOf is the day, in the configured zone, that a quarter hour falls in.
func (l *Ledger) dayOf(at quarterHour) span {
	start, end := l.limits().DayBounds(at.start())
	return span{quarterHourOf(start), quarterHourOf(end)}
}

func (l *Ledger) dateOf(at quarterHour) string {
	return at.start().In(l.limits().Timezone).Format(time.DateOnly)
}

// readDayTotals returns the totals of the day that contains now.
func (l *Ledger) readDayTotals(ctx context.Context, q database.Querier, now time.Time) (Totals, error) {
	day := l.dayOf(quarterHourOf(now))
	stored, err := database.QueryRow(ctx, q, (*period).columns, selectDays+` WHERE first_quarter = $1 AND end_quarter = $2`, day.first, day.end)
	if errors.Is(err, database.ErrNotFound) {
		return sumQuarters(ctx, q, day)
	}
	return stored.Totals, err
}

// listDays lists the days that have totals, from the one that contains since, oldest first. unstored is the subset that was
// summed from quarter hours.
func (l *Ledger) listDays(ctx context.Context, q database.Querier, since quarterHour) (days, unstored []period, err error) {
	next := l.dayOf(since).first
	stored, err := database.QueryRows(ctx, q, (*period).columns, selectDays+` WHERE first_quarter >= $1 ORDER BY first_quarter`, next)
	if err != nil {
		return nil, nil, err
	}
	days = slices.DeleteFunc(stored, func(p period) bool { return p.span != l.dayOf(p.first) })
	var gaps []span
	for _, day := range days {
		if next < day.first {
			gaps = append(gaps, span{next, day.first})
		}
		next = day.end
	}
	for _, gap := range append(gaps, span{next, math.MaxInt64}) {
		if err := forEachQuarter(ctx, q, gap, func(p period) {
			if len(unstored) == 0 || unstored[len(unstored)-1].end <= p.first {
				unstored = append(unstored, period{span: l.dayOf(p.first)})
			}
			day := &unstored[len(unstored)-1]
			day.Totals = day.Add(p.Totals)
		}); err != nil {
			return nil, nil, err
		}
	}
	days = append(days, unstored...)
	slices.SortFunc(days, func(a, b period) int { return int(a.first - b.first) })
	return days, unstored, nil
}

// backfillDays stores the day rows that are missing after a time zone change.
func (l *Ledger) backfillDays(ctx context.Context) error {
	if _, unstored, err := l.listDays(ctx, l.DB, 0); len(unstored) == 0 {
		return err
	}
	return l.write(ctx, func(tx *transaction) error { return tx.storeDays(ctx) })
}

// storeDays inserts the missing day rows of the configured time zone.
func (tx *transaction) storeDays(ctx context.Context) error {
	_, unstored, err := tx.ledger.listDays(ctx, tx, 0)
	if err != nil {
		return err
	}
	for _, day := range unstored {
		if err := tx.savePeriod(ctx, day); err != nil {
			return err
		}
	}
	return nil
}
