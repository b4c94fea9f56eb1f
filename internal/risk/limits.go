// Package risk implements every limit. It does no I/O and takes the time as a parameter: the ledger applies the rules inside
// its transactions, and a backtest applies them in memory.
package risk

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
)

// Limit names a limit by its config key. As an error, it is the limit that a request would exceed.
type Limit string

// The limits that can refuse a start or a top-up.
const (
	DailyBudget Limit = "maxCostPerDayUsd"
	CostCap     Limit = "maxCostPerPromptUsd"
	Concurrency Limit = "maxConcurrent"
	NodeSlots   Limit = "maxConcurrentPerNode"
	BondCap     Limit = "maxBondUsd"
	AtRiskCap   Limit = "maxAtRiskUsd"
	StopLossCap Limit = "stopLossUsd"
	RunCostCap  Limit = "run.maxCostUsd"
	TriageShare Limit = "triage's share of maxCostPerDayUsd"
)

func (l Limit) Error() string { return string(l) + " exceeded" }

// WaitsFor implements executor.BlockedError.
func (l Limit) WaitsFor() string { return "headroom under " + string(l) }

// Is makes StopLossCap match AtRiskCap: it is that limit's default, and its headroom is released in the same way.
func (l Limit) Is(target error) bool { return l == StopLossCap && target == AtRiskCap }

// Limits applies the limits of a config.
type Limits struct{ *config.Config }

// Exposure is how much of each limit is in use.
type Exposure struct {
	// CommittedUSD is today's holds: in full while they are open, and at what they spent once released.
	CommittedUSD decimal.Decimal
	// AtRiskUSD is the holds and bonds of the attempts that have no verdict yet.
	AtRiskUSD decimal.Decimal
	// ReservedGrowthUSD is the sum of ReservedGrowth over the attempts that have not submitted yet.
	ReservedGrowthUSD decimal.Decimal
	// DayNetUSD is the net that the stop-loss counts today.
	DayNetUSD decimal.Decimal
	InFlight  int
}

// WorstLossUSD is today's loss if every open attempt loses its hold and its bond.
func (e Exposure) WorstLossUSD() decimal.Decimal { return e.AtRiskUSD.Sub(e.DayNetUSD) }

// DayBounds returns the midnights before and after now. They are 23 or 25 hours apart at a DST transition.
func (l Limits) DayBounds(now time.Time) (start, end time.Time) {
	year, month, day := now.In(l.Timezone).Date()
	return l.midnight(year, month, day), l.midnight(year, month, day+1)
}

// midnight returns the first instant of a date. If a DST transition skips 00:00, time.Date returns the previous evening.
func (l Limits) midnight(year int, month time.Month, day int) time.Time {
	t := time.Date(year, month, day, 0, 0, 0, 0, l.Timezone)
	if t.Hour() > 12 {
		_, t = t.ZoneBounds()
	}
	return t
}

// RemainingBudget is the uncommitted part of today's budget.
func (l Limits) RemainingBudget(e Exposure) decimal.Decimal {
	return decimal.Max(l.MaxCostPerDayUSD.Sub(e.CommittedUSD), decimal.Zero)
}

// TriageBudget is the most that triage may spend in a day: 5% of the budget.
func (l Limits) TriageBudget() decimal.Decimal { return l.MaxCostPerDayUSD.Mul(decimal.New(5, -2)) }

// Admit decides whether an attempt may start, and returns the largest allowed hold between minUSD and maxUSD. The error is a Limit.
func (l Limits) Admit(e Exposure, minUSD, maxUSD, bond decimal.Decimal) (decimal.Decimal, error) {
	switch {
	case e.InFlight >= l.MaxConcurrent:
		return decimal.Zero, Concurrency
	case bond.GreaterThan(l.MaxBondUSD):
		return decimal.Zero, BondCap
	}
	worstLoss := e.WorstLossUSD()
	e.AtRiskUSD = e.AtRiskUSD.Add(bond)
	hold, err := GrantAmount(minUSD, maxUSD, l.ListAttemptHeadrooms(e, decimal.Zero, bond)...)
	if err == nil && l.StopLossCapsExposure &&
		(worstLoss.GreaterThan(l.StopLossUSD) || hold.Add(l.ReservedGrowth(hold, bond)).GreaterThan(l.lossHeadroom(e))) {
		return decimal.Zero, StopLossCap
	}
	return hold, err
}

// ReservedGrowth is how much an attempt's hold can grow from held without a further check of the stop-loss.
func (l Limits) ReservedGrowth(held, bond decimal.Decimal) decimal.Decimal {
	if !l.reservesGrowth(bond) {
		return decimal.Zero
	}
	return decimal.Max(l.MaxCostPerPromptUSD.Sub(held), decimal.Zero)
}

// reservesGrowth reports whether an attempt counts at maxCostPerPromptUsd from its start, because a refused top-up
// would lose its bond. Practice models are exempt: they replay recorded answers, which cost a few cents of play money.
func (l Limits) reservesGrowth(bond decimal.Decimal) bool {
	return bond.IsPositive() && (!l.IsPractice() || l.HasRealModel())
}

// lossHeadroom is how much more can be put at risk before today's loss could exceed stopLossUsd by more than
// one attempt's largest hold and bond.
func (l Limits) lossHeadroom(e Exposure) decimal.Decimal {
	return decimal.Sum(l.StopLossUSD, l.MaxCostPerPromptUSD, l.MaxBondUSD).Sub(e.WorstLossUSD()).Sub(e.ReservedGrowthUSD)
}

// ListAttemptHeadrooms lists how far each limit lets the hold of an attempt with the given bond grow from held.
func (l Limits) ListAttemptHeadrooms(e Exposure, held, bond decimal.Decimal) []Headroom {
	headrooms := []Headroom{
		{CostCap, l.MaxCostPerPromptUSD.Sub(held)},
		{DailyBudget, l.MaxCostPerDayUSD.Sub(e.CommittedUSD)},
		{AtRiskCap, l.MaxAtRiskUSD.Sub(e.AtRiskUSD)},
	}
	if l.StopLossCapsExposure && !l.reservesGrowth(bond) {
		headrooms = append(headrooms, Headroom{StopLossCap, l.lossHeadroom(e)})
	}
	return headrooms
}

// Headroom is the amount that is still available under one limit.
type Headroom struct {
	Limit        Limit
	AvailableUSD decimal.Decimal
}

// GrantAmount returns the largest amount up to maxUSD that every headroom allows. The error is the first Limit whose headroom
// is below minUSD.
func GrantAmount(minUSD, maxUSD decimal.Decimal, headrooms ...Headroom) (decimal.Decimal, error) {
	granted := decimal.Max(minUSD, maxUSD)
	for _, headroom := range headrooms {
		if headroom.AvailableUSD.LessThan(minUSD) {
			return decimal.Zero, headroom.Limit
		}
		granted = decimal.Min(granted, headroom.AvailableUSD)
	}
	return granted, nil
}
