// Package dispatch decides which accepted prompts may start now. It does no I/O, so the service and a backtest admit alike.
// The service's ledger checks the same limits again in the transaction that starts an attempt.
package dispatch

import (
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/strategy"
)

var (
	errMarketUnavailable = errors.New("the market cannot take another attempt")
	errInsufficientFunds = errors.New("the wallet cannot cover another stake")
	// smallestUSD is one unit of a token with six decimals.
	smallestUSD = decimal.New(1, -6)
)

// State is what admission depends on, at one instant.
type State struct {
	Now      time.Time
	Limits   risk.Limits
	Exposure risk.Exposure
	Breaker  risk.Breaker
	// SpareUSD is the sum of SpareHold over the attempts in flight that started today.
	SpareUSD decimal.Decimal
	// Markets may be empty, as in a backtest. A market that is not listed has no constraint of its own.
	Markets []Market
}

// Market is one market's capacity for new attempts.
type Market struct {
	Name string
	// IsReservable means that its latest scan is recent, succeeded and reported no obstacle. IsHealthy ignores the scan's age.
	IsReservable, IsHealthy bool
	// FundsUSD, if not nil, is the wallet's balance for bonds and fees at the latest scan.
	FundsUSD *decimal.Decimal
	// PendingStakeUSD is the bonds and fees that FundsUSD may not reflect yet.
	PendingStakeUSD decimal.Decimal
	InFlightCount   int
}

// SpareHold returns the part of an attempt's hold that is expected to be released unspent.
func SpareHold(holdUSD, expectedCostUSD decimal.Decimal) decimal.Decimal {
	return decimal.Max(holdUSD.Sub(expectedCostUSD), decimal.Zero)
}

// AgentState returns the state in which the strategy decides.
func (s *State) AgentState() strategy.AgentState {
	_, dayEnd := s.Limits.DayBounds(s.Now)
	return strategy.AgentState{
		Now: s.Now, DayEnd: dayEnd, BudgetLeftUSD: s.Limits.RemainingBudget(s.Exposure), SpareUSD: s.SpareUSD,
		NetTodayUSD: s.Breaker.DayNet(s.Limits, s.Now), FailStreak: s.Breaker.FailStreak,
	}
}

// FindMarket returns nil if no market has that name.
func (s *State) FindMarket(name string) *Market {
	if i := slices.IndexFunc(s.Markets, func(m Market) bool { return m.Name == name }); i >= 0 {
		return &s.Markets[i]
	}
	return nil
}

// Admit returns the hold with which an accepted prompt may start: at least its quote's, and at most maxHoldUSD.
// The error is a risk.Limit, unless the prompt's market has no capacity.
func (s *State) Admit(d *strategy.Decision, maxHoldUSD decimal.Decimal) (decimal.Decimal, error) {
	m, minHoldUSD, bondUSD := s.FindMarket(d.Prompt.Market), d.Quote.HoldUSD, d.Prompt.BondUSD
	if m != nil && !m.IsReservable {
		return decimal.Zero, errMarketUnavailable
	}
	s.Exposure.DayNetUSD = s.Breaker.DayNet(s.Limits, s.Now)
	holdUSD, err := s.Limits.Admit(s.Exposure, minHoldUSD, maxHoldUSD, bondUSD)
	switch {
	case err != nil:
	// A failed request is charged its worst case, so bonded attempts that run together leave one hold free for retries.
	case bondUSD.IsPositive() && s.Exposure.InFlight > 0 && minHoldUSD.Add(minHoldUSD).GreaterThan(s.Limits.RemainingBudget(s.Exposure)):
		err = risk.DailyBudget
	case m == nil:
	// The adapter has checked that the wallet covers this stake alone.
	case m.FundsUSD != nil && m.PendingStakeUSD.IsPositive() && m.PendingStakeUSD.Add(computeStake(d)).GreaterThan(*m.FundsUSD):
		err = errInsufficientFunds
	case !s.leavesSlotForEachMarket(m):
		err = errMarketUnavailable
	}
	return holdUSD, err
}

// AddAttempt counts an attempt that has started with holdUSD.
func (s *State) AddAttempt(d *strategy.Decision, holdUSD decimal.Decimal) {
	e := &s.Exposure
	e.InFlight++
	e.CommittedUSD = e.CommittedUSD.Add(holdUSD)
	e.AtRiskUSD = e.AtRiskUSD.Add(holdUSD).Add(d.Prompt.BondUSD)
	e.ReservedGrowthUSD = e.ReservedGrowthUSD.Add(s.Limits.ReservedGrowth(holdUSD, d.Prompt.BondUSD))
	s.SpareUSD = s.SpareUSD.Add(SpareHold(holdUSD, d.Quote.CostUSD))
	if m := s.FindMarket(d.Prompt.Market); m != nil {
		m.InFlightCount++
		m.PendingStakeUSD = m.PendingStakeUSD.Add(computeStake(d))
	}
}

// ExcludeSimilar makes ranked skip the prompts that Admit would refuse for the same reason as d, which is err.
func (s *State) ExcludeSimilar(ranked *strategy.RankedIterator, d *strategy.Decision, err error) {
	holdUSD, marketName := d.Quote.HoldUSD, d.Prompt.Market
	switch {
	case errors.Is(err, risk.DailyBudget):
		ranked.LimitHold(decimal.Min(s.Limits.RemainingBudget(s.Exposure), holdUSD.Sub(smallestUSD)))
	case errors.Is(err, risk.StopLossCap):
		ranked.LimitRisk(holdUSD.Add(d.Prompt.BondUSD).Sub(smallestUSD))
	case errors.Is(err, risk.AtRiskCap):
		ranked.LimitRisk(s.Limits.MaxAtRiskUSD.Sub(s.Exposure.AtRiskUSD))
	case errors.Is(err, errInsufficientFunds):
		m := s.FindMarket(marketName)
		ranked.LimitStake(marketName, m.FundsUSD.Sub(m.PendingStakeUSD))
	case errors.Is(err, errMarketUnavailable):
		ranked.ExcludeMarket(marketName)
	}
}

func computeStake(d *strategy.Decision) decimal.Decimal {
	return d.Quote.BondUSD.Add(d.Quote.ProtocolUSD)
}

// leavesSlotForEachMarket reports whether m can take a free slot and leave one for each healthy market that has none.
// A market that goes down with attempts in flight then blocks no other.
func (s *State) leavesSlotForEachMarket(m *Market) bool {
	if m.InFlightCount == 0 || s.Limits.MaxConcurrent <= len(s.Markets) { // too few slots to keep any idle
		return true
	}
	freeCount := s.Limits.MaxConcurrent - s.Exposure.InFlight
	for _, other := range s.Markets {
		if other.InFlightCount == 0 && other.IsHealthy {
			freeCount--
		}
	}
	return freeCount > 0
}
