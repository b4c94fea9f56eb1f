package ledger

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/calibration"
	"github.com/autoagent/autoagent/internal/database"
)

// Reports runs the read-only queries behind `autoagent profit`, the dashboard and the metrics.
type Reports struct{ ledger *Ledger }

// Reports returns the ledger's reports.
func (l *Ledger) Reports() Reports { return Reports{l} }

// Profit is the earnings grouped in four ways. ByDay includes every cost, also triage and goals. The others include only
// attempts, and ByModel attributes an attempt to the last model that it tried.
type Profit struct {
	// ByDay is keyed by YYYY-MM-DD in the configured zone.
	ByDay      Breakdown `json:"byDay"`
	ByMarket   Breakdown `json:"byMarket"`
	ByCategory Breakdown `json:"byCategory"`
	ByModel    Breakdown `json:"byModel"`
}

// Breakdown is earnings by name.
type Breakdown map[string]Earnings

// Earnings is one row of a Breakdown.
type Earnings struct {
	Attempts     int             `json:"attempts"`
	Passes       int             `json:"passes"`
	RewardUSD    decimal.Decimal `json:"rewardUsd"`
	CostUSD      decimal.Decimal `json:"costUsd"`
	LostBondsUSD decimal.Decimal `json:"lostBondsUsd"`
	NetUSD       decimal.Decimal `json:"netUsd"`
}

// Add returns the sum of e and f.
func (e Earnings) Add(f Earnings) Earnings {
	return Earnings{
		e.Attempts + f.Attempts, e.Passes + f.Passes, addDecimals(e.RewardUSD, f.RewardUSD), addDecimals(e.CostUSD, f.CostUSD),
		addDecimals(e.LostBondsUSD, f.LostBondsUSD), addDecimals(e.NetUSD, f.NetUSD),
	}
}

// Total sums all rows.
func (b Breakdown) Total() (sum Earnings) {
	for _, e := range b {
		sum = sum.Add(e)
	}
	return sum
}

func (b Breakdown) add(name string, e Earnings) { b[name] = b[name].Add(e) }

func (t Totals) earnings() Earnings {
	return Earnings{t.attempts, t.passes, t.RewardUSD, t.CostUSD, t.ForfeitedUSD, t.NetUSD()}
}

// ReadProfit reads the aggregates, including the attempts in flight.
func (r Reports) ReadProfit(ctx context.Context) (Profit, error) {
	p := Profit{Breakdown{}, Breakdown{}, Breakdown{}, Breakdown{}}
	return p, r.ledger.DB.ReadSnapshot(ctx, func(q database.Querier) error {
		t, err := readCurrentAggregates(ctx, q, `TRUE`)
		if err != nil {
			return err
		}
		for c, s := range t.cohorts {
			e := Totals{RewardUSD: s.RewardUSD, CostUSD: s.CostUSD, ForfeitedUSD: s.ForfeitedUSD, attempts: s.Attempts, passes: s.Passes}.earnings()
			p.ByMarket.add(c.Market, e)
			p.ByCategory.add(c.Category, e)
			p.ByModel.add(c.Model, e)
		}
		for at, counts := range t.quarters {
			p.ByDay.add(r.ledger.dateOf(at), counts.earnings())
		}
		days, _, err := r.ledger.listDays(ctx, q, 0)
		for _, day := range days {
			p.ByDay.add(r.ledger.dateOf(day.first), day.earnings())
		}
		return err
	})
}

// readCurrentAggregates returns the stored cohorts that match an SQL condition, plus the attempts in flight.
func readCurrentAggregates(ctx context.Context, q database.Querier, condition string) (t aggregates, err error) {
	t = newAggregates()
	if t.cohorts, err = readStoredSums(ctx, q, condition); err != nil {
		return t, err
	}
	inFlight, err := listInFlight(ctx, q)
	for i := range inFlight {
		t.add(&inFlight[i])
	}
	return t, err
}

// Backlog counts the work that waits for a verdict, a confirmation or an approval.
type Backlog struct {
	// AwaitingVerdict counts the attempts that are neither in flight nor ended. PendingUSD is the rewards that are not yet safe.
	AwaitingVerdict int             `json:"awaitingVerdict"`
	PendingUSD      decimal.Decimal `json:"pendingUsd"`
	Approvals       int             `json:"pendingApprovals"`
}

// ReadBacklog reads the Backlog from counts and aggregates.
func (r Reports) ReadBacklog(ctx context.Context) (b Backlog, err error) {
	err = r.ledger.DB.ReadSnapshot(ctx, func(q database.Querier) error {
		if b, err = database.QueryRow(ctx, q, func(b *Backlog) []any { return []any{&b.AwaitingVerdict, &b.Approvals} },
			`SELECT (SELECT COUNT(*) FROM attempts WHERE state IN ('verifying', 'offered')), (SELECT COUNT(*) FROM approvals WHERE state = 'pending')`); err != nil {
			return err
		}
		t, err := readCurrentAggregates(ctx, q, `pending`)
		for _, s := range t.cohorts {
			b.PendingUSD = b.PendingUSD.Add(s.PendingUSD)
		}
		return err
	})
	return b, err
}

// CurvePoint is the cumulative net and cost at a time.
type CurvePoint struct {
	At      time.Time       `json:"at"`
	NetUSD  decimal.Decimal `json:"netUsd"`
	CostUSD decimal.Decimal `json:"costUsd"`
}

// ReadCurve returns the cumulative net and cost, oldest first, in at most points points (and at least two). The first is zero
// and the last is the present. A zero since means the ledger's start. Steps are whole quarter hours, or whole days for a range
// over two weeks, and since is rounded down to one. It returns nil if the range has no totals.
func (r Reports) ReadCurve(ctx context.Context, since time.Time, points int) ([]CurvePoint, error) {
	const maxQuarterHours = 14 * 24 * 4
	now := r.ledger.DB.Now()
	s := span{max(quarterHourOf(since), 0), quarterHourOf(now) + 1}
	first, err := database.QueryRow(ctx, r.ledger.DB, database.SingleColumn[quarterHour], `SELECT COALESCE(MIN(quarter_hour), 0) FROM totals`)
	if err != nil {
		return nil, err
	}
	if since.IsZero() {
		s.first = first
	}
	var periods []period
	if s.end-max(s.first, first) > maxQuarterHours {
		s.first = r.ledger.dayOf(s.first).first
		periods, _, err = r.ledger.listDays(ctx, r.ledger.DB, s.first)
	} else {
		err = forEachQuarter(ctx, r.ledger.DB, s, func(p period) { periods = append(periods, p) })
	}
	if err != nil || len(periods) == 0 {
		return nil, err
	}

	// There is one point per step, plus one for the start.
	steps := quarterHour(max(points-1, 1))
	stepOf := func(p period) quarterHour { return min((p.end-1-s.first)*steps/max(s.end-s.first, 1), steps-1) }
	curve := []CurvePoint{{At: s.first.start()}}
	var sum Totals
	for i, p := range periods {
		sum = sum.Add(p.Totals)
		if i+1 == len(periods) || stepOf(periods[i+1]) != stepOf(p) {
			curve = append(curve, CurvePoint{p.end.start(), sum.NetUSD(), sum.CostUSD})
		}
	}
	if last := curve[len(curve)-1]; last.At.Before(now) && len(curve) < points {
		curve = append(curve, last)
	}
	curve[len(curve)-1].At = now
	return curve, nil
}

// ReadCalibration returns the non-empty probability deciles, lowest first. It excludes VOID results and lost reservation races.
func (r Reports) ReadCalibration(ctx context.Context) ([]calibration.Bin, error) {
	cohorts, err := readStoredSums(ctx, r.ledger.DB, `TRUE`)
	var sumsByBin [calibration.BinCount]sums // summed as decimals, so that the result does not depend on map order
	for c, s := range cohorts {
		sumsByBin[c.Bin] = sumsByBin[c.Bin].add(sums{Passes: s.Passes, Judged: s.Judged, ProbabilitySum: s.ProbabilitySum})
	}
	var histogram calibration.Histogram
	for i, s := range sumsByBin {
		histogram.Add(i, s.Judged, s.Passes, s.ProbabilitySum.InexactFloat64())
	}
	return histogram.Bins(), err
}
