package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/market"
)

// Inspection is the result of a consistency check.
type Inspection struct {
	// Faults describes each stored value that differs from the entries, and each hold that was not released.
	Faults []string `json:"faults"`
	// OpenAttempts and OpenHolds count unfinished work, which is not a fault.
	OpenAttempts int `json:"openAttempts"`
	OpenHolds    int `json:"openHolds"`
	// CostUSD, InferenceUSD and RewardUSD are the sums of all entries.
	CostUSD      decimal.Decimal `json:"costUsd"`
	InferenceUSD decimal.Decimal `json:"inferenceUsd"`
	RewardUSD    decimal.Decimal `json:"rewardUsd"`
}

// Inspect sums the entries and compares them with the accounts, attempts and totals that the limits use, and compares those
// with the aggregates that reports read.
func (l *Ledger) Inspect(ctx context.Context) (found Inspection, err error) {
	defer l.DB.ExtendTimeout()()
	err = l.DB.ReadSnapshot(ctx, func(q database.Querier) error {
		found, err = inspectSnapshot(ctx, q)
		return err
	})
	return found, err
}

func inspectSnapshot(ctx context.Context, q database.Querier) (Inspection, error) {
	in := inspector{
		Inspection: Inspection{Faults: []string{}}, residual: newAggregates(),
		spent: map[string]decimal.Decimal{}, earned: map[string]decimal.Decimal{},
	}
	if err := database.ForEachRow(ctx, q, (*Entry).columns, in.addEntry, `SELECT * FROM entries`); err != nil {
		return Inspection{}, err
	}
	if err := database.ForEachRow(ctx, q, (*accountRow).columns, in.checkAccount, selectAccounts); err != nil {
		return Inspection{}, err
	}
	storedAtRisk, err := readAtRisk(ctx, q)
	if err != nil {
		return Inspection{}, err
	}
	in.checkEqual("the money at risk", storedAtRisk, in.atRisk)
	if err := database.ForEachRow(ctx, q, (*attemptRow).columns, in.checkAttempt, selectAttempts); err != nil {
		return Inspection{}, err
	}
	quarters, err := database.QueryRows(ctx, q, (*period).columns, selectQuarters+` ORDER BY quarter_hour`)
	if err != nil {
		return Inspection{}, err
	}
	in.checkTotals(quarters)
	if err := database.ForEachRow(ctx, q, (*period).columns, func(day period) error { in.checkDay(day, quarters); return nil }, selectDays); err != nil {
		return Inspection{}, err
	}
	cohorts, err := readStoredSums(ctx, q, `TRUE`)
	in.checkSums(cohorts, quarters)
	return in.Inspection, err
}

type inspector struct {
	Inspection
	// spent and earned are the entries' sums by account.
	spent, earned   map[string]decimal.Decimal
	unspent, atRisk decimal.Decimal
	// residual is the aggregates computed from the attempts, minus the stored ones.
	residual aggregates
}

func (in *inspector) checkTotals(quarters []period) {
	var totals Totals
	for _, p := range quarters {
		totals = totals.Add(p.Totals)
	}
	in.checkEqual("the total cost", totals.CostUSD, in.CostUSD)
	in.checkEqual("the total of rewards", totals.RewardUSD, in.RewardUSD)
	in.checkEqual("the total committed", totals.CommittedUSD, in.CostUSD.Add(in.unspent))
}

func (in *inspector) checkDay(day period, quarters []period) {
	i, _ := slices.BinarySearchFunc(quarters, day.first, func(p period, at quarterHour) int { return cmp.Compare(p.first, at) })
	for ; i < len(quarters) && quarters[i].first < day.end; i++ {
		day.Totals = day.sub(quarters[i].Totals)
	}
	if !day.isZero() {
		in.Faults = append(in.Faults, fmt.Sprintf("the day from %s is not the sum of its quarter hours", day.first.start().UTC().Format(time.RFC3339)))
	}
}

func (in *inspector) checkSums(stored map[cohort]sums, quarters []period) {
	var faults []string
	for c, s := range stored {
		in.residual.cohorts[c] = in.residual.cohorts[c].add(s.neg())
	}
	for c, s := range in.residual.cohorts {
		if !s.isZero() {
			faults = append(faults, fmt.Sprintf("the running sums of %q by %q on %q differ from the attempts", c.Category, c.Model, c.Market))
		}
	}
	for _, p := range quarters {
		in.residual.quarters[p.first] = in.residual.quarters[p.first].sub(Totals{attempts: p.attempts, passes: p.passes})
	}
	for at, counts := range in.residual.quarters {
		if !counts.isZero() {
			faults = append(faults, fmt.Sprintf("the attempts of the quarter hour from %s are miscounted", at.start().UTC().Format(time.RFC3339)))
		}
	}
	slices.Sort(faults)
	in.Faults = append(in.Faults, slices.Compact(faults)...)
}

func (in *inspector) checkEqual(description string, stored, summed decimal.Decimal) {
	if !stored.Equal(summed) {
		in.Faults = append(in.Faults, fmt.Sprintf("%s is $%s, but the entries give $%s", description, stored, summed))
	}
}

func (in *inspector) addEntry(e Entry) error {
	switch {
	case e.Kind == Capital, e.Kind == market.BondStaked, e.Kind == market.BondReturned:
	case e.Kind == market.Reward, e.Kind == Adjustment && e.Amount.IsPositive():
		in.RewardUSD = in.RewardUSD.Add(e.USD())
		in.earned[e.AccountID] = in.earned[e.AccountID].Add(e.USD())
	default:
		in.CostUSD = in.CostUSD.Sub(e.USD())
		in.spent[e.AccountID] = in.spent[e.AccountID].Sub(e.USD())
	}
	if e.Kind == Inference {
		in.InferenceUSD = in.InferenceUSD.Sub(e.USD())
	}
	return nil
}

func (in *inspector) checkAccount(row accountRow) error {
	in.checkEqual("the cost of "+row.id, row.SpentUSD, in.spent[row.id])
	in.unspent = in.unspent.Add(row.heldUSD().Sub(row.SpentUSD))
	in.atRisk = in.atRisk.Add(row.atRiskUSD())
	if row.isActive() {
		in.OpenHolds++
	}
	return nil
}

func (in *inspector) checkAttempt(row attemptRow) error {
	id := AttemptAccountID(row.ID)
	in.checkEqual("the reward of "+id, row.RewardUSD, in.earned[id])
	if attempt := row.toAttempt(); !attempt.State.InFlight() {
		in.residual.add(&attempt)
	}
	if row.State != Ended {
		in.OpenAttempts++
	} else if row.hold.isActive() {
		in.Faults = append(in.Faults, id+" has ended, but its hold was not released")
	}
	return nil
}
