package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/calibration"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/market"
)

// missingName replaces an empty category or model.
const missingName = "(none)"

// cohort is the key by which attempts are aggregated.
type cohort struct {
	Market   string `json:"market"`
	Category string `json:"category"`
	// Model is the last one tried.
	Model string `json:"model"`
	Bin   int    `json:"bin"`
}

func cohortOf(a *Attempt) cohort {
	// The category is untrusted text, and PostgreSQL limits the size of an index key.
	c := cohort{Market: a.Market, Category: fmt.Sprintf("%.200s", cmp.Or(a.Category, missingName)), Model: missingName}
	if models := a.Models(); len(models) > 0 {
		c.Model = models[len(models)-1]
	}
	c.Bin = calibration.FindBinIndex(a.Quote.Success)
	return c
}

// sums is a cohort's aggregate values.
type sums struct {
	Attempts     int             `json:"attempts,omitzero"`
	Passes       int             `json:"passes,omitzero"`
	RewardUSD    decimal.Decimal `json:"rewardUsd,omitzero"`
	CostUSD      decimal.Decimal `json:"costUsd,omitzero"`
	ForfeitedUSD decimal.Decimal `json:"forfeitedUsd,omitzero"`
	PendingUSD   decimal.Decimal `json:"pendingUsd,omitzero"`
	// Judged counts the attempts that received a verdict, and ProbabilitySum sums their predicted success probabilities.
	Judged         int             `json:"judged,omitzero"`
	ProbabilitySum decimal.Decimal `json:"odds,omitzero"`
}

func sumsOf(a *Attempt) sums {
	s := sums{Attempts: 1, RewardUSD: a.RewardUSD, CostUSD: a.CostUSD, ForfeitedUSD: a.ForfeitedUSD}
	if a.State != Ended {
		s.PendingUSD = a.PendingUSD
	}
	if a.Result == market.Pass {
		s.Passes = 1
	}
	// A lost contest is a verdict on the answer. A lost reservation race is not.
	if a.Result == market.Pass || a.Result == market.Fail || a.Result == market.Lost && len(a.Tries) > 0 {
		s.Judged, s.ProbabilitySum = 1, a.Quote.Success
	}
	return s
}

func (s sums) add(t sums) sums {
	return sums{
		s.Attempts + t.Attempts, s.Passes + t.Passes, addDecimals(s.RewardUSD, t.RewardUSD), addDecimals(s.CostUSD, t.CostUSD),
		addDecimals(s.ForfeitedUSD, t.ForfeitedUSD), addDecimals(s.PendingUSD, t.PendingUSD), s.Judged + t.Judged, addDecimals(s.ProbabilitySum, t.ProbabilitySum),
	}
}

func (s sums) neg() sums {
	return sums{-s.Attempts, -s.Passes, s.RewardUSD.Neg(), s.CostUSD.Neg(), s.ForfeitedUSD.Neg(), s.PendingUSD.Neg(), -s.Judged, s.ProbabilitySum.Neg()}
}

func (s sums) isZero() bool {
	return s.Attempts == 0 && s.Passes == 0 && s.Judged == 0 &&
		s.RewardUSD.IsZero() && s.CostUSD.IsZero() && s.ForfeitedUSD.IsZero() && s.PendingUSD.IsZero() && s.ProbabilitySum.IsZero()
}

// aggregates is the contribution of a set of attempts to the stored aggregates.
//
// The stored aggregates cover the attempts that are not in flight, which change only by a Step. Readers add the few in flight,
// so starting an attempt does no work for reports.
type aggregates struct {
	cohorts  map[cohort]sums
	quarters map[quarterHour]Totals
}

func newAggregates() aggregates { return aggregates{map[cohort]sums{}, map[quarterHour]Totals{}} }

func (t aggregates) add(a *Attempt)    { t.addSums(a, sumsOf(a)) }
func (t aggregates) remove(a *Attempt) { t.addSums(a, sumsOf(a).neg()) }

func (t aggregates) addSums(a *Attempt, s sums) {
	c, at := cohortOf(a), quarterHourOf(a.StartedAt)
	t.cohorts[c] = t.cohorts[c].add(s)
	t.quarters[at] = t.quarters[at].Add(Totals{attempts: s.Attempts, passes: s.Passes})
}

// updateAggregates applies an attempt's change to the aggregates. Call it before storing the attempt or its account.
func (tx *transaction) updateAggregates(ctx context.Context, a *Attempt) error {
	if a.State == Reserving { // no transition leads back to Reserving
		return nil
	}
	counted, err := queryAttempts(ctx, tx, `attempts.id = $1 AND state NOT IN (`+inFlightStates+`)`, a.ID)
	if err != nil {
		return err
	}
	change := newAggregates()
	for i := range counted {
		change.remove(&counted[i])
	}
	if !a.State.InFlight() {
		change.add(a)
	}
	for at, totals := range change.quarters {
		if err := tx.addTotals(ctx, at, totals); err != nil {
			return err
		}
	}
	return tx.addSums(ctx, change.cohorts)
}

func (tx *transaction) addSums(ctx context.Context, changes map[cohort]sums) error {
	for c, change := range changes {
		if change.isZero() {
			continue
		}
		s, err := database.QueryRow(ctx, tx, database.JSONColumn[sums], `SELECT sums FROM tallies WHERE cohort = $1`, database.AsJSON(&c))
		if err != nil && !errors.Is(err, database.ErrNotFound) {
			return err
		}
		s = s.add(change)
		if err := tx.Exec(ctx, `INSERT INTO tallies VALUES ($1, $2, $3) ON CONFLICT (cohort) DO UPDATE SET pending = $2, sums = $3`,
			database.AsJSON(&c), !s.PendingUSD.IsZero(), database.AsJSON(&s)); err != nil {
			return err
		}
	}
	return nil
}

// readStoredSums reads the cohorts that meet an SQL condition.
func readStoredSums(ctx context.Context, q database.Querier, condition string) (map[cohort]sums, error) {
	type row struct {
		cohort cohort
		sums   sums
	}
	cohorts := map[cohort]sums{}
	err := database.ForEachRow(ctx, q, func(r *row) []any { return []any{database.AsJSON(&r.cohort), database.AsJSON(&r.sums)} }, func(r row) error {
		if !r.sums.isZero() {
			cohorts[r.cohort] = r.sums
		}
		return nil
	}, `SELECT cohort, sums FROM tallies WHERE `+condition)
	return cohorts, err
}

// RebuildAggregates recomputes the aggregates from the attempts and the quarter-hour totals. It books no entries.
func (l *Ledger) RebuildAggregates(ctx context.Context) error {
	return l.DB.WriteBulk(ctx, func(tx *database.Tx) error { return (&transaction{tx, l}).rebuildAggregates(ctx) })
}

func (tx *transaction) rebuildAggregates(ctx context.Context) error {
	rebuilt := newAggregates()
	if err := database.ForEachRow(ctx, tx, (*attemptRow).columns, func(row attemptRow) error {
		attempt := row.toAttempt()
		rebuilt.add(&attempt)
		return nil
	}, selectAttempts+` WHERE state NOT IN (`+inFlightStates+`)`); err != nil {
		return err
	}
	for _, reset := range []string{`DELETE FROM tallies`, `DELETE FROM day_totals`, `UPDATE totals SET attempts = 0, passes = 0`} {
		if err := tx.Exec(ctx, reset); err != nil {
			return err
		}
	}
	for at, counts := range rebuilt.quarters {
		if err := tx.Exec(ctx, `INSERT INTO totals VALUES ($1, '0', '0', '0', '0', '0', $2, $3)
			ON CONFLICT (quarter_hour) DO UPDATE SET attempts = $2, passes = $3`, at, counts.attempts, counts.passes); err != nil {
			return err
		}
	}
	return errors.Join(tx.storeDays(ctx), tx.addSums(ctx, rebuilt.cohorts))
}

// backfillAggregates fills the tables that format 5 added, if that is still pending.
func (l *Ledger) backfillAggregates(ctx context.Context) error {
	if needsBackfill, err := kv.Get(ctx, l.DB, database.BackfillPendingKey, new(bool)); !needsBackfill {
		return err
	}
	return l.DB.WriteBulk(ctx, func(tx *database.Tx) error {
		if err := (&transaction{tx, l}).rebuildAggregates(ctx); err != nil {
			return err
		}
		if err := decisionstats.MigrateTable(ctx, tx); err != nil {
			return err
		}
		return kv.Delete(ctx, tx, database.BackfillPendingKey)
	})
}
