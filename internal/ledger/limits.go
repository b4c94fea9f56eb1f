package ledger

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

const breakerKey = "risk/breaker"

// Pause stops new attempts until Resume. An existing pause keeps its reason.
func (l *Ledger) Pause(ctx context.Context) error {
	return l.updateBreaker(ctx, func(b *risk.Breaker) { b.Trip(risk.Operator) })
}

// Resume ends a pause. The losses and the fail streak then count from zero.
func (l *Ledger) Resume(ctx context.Context) error {
	return l.updateBreaker(ctx, func(b *risk.Breaker) {
		b.CheckLimits(l.limits(), l.DB.Now()) // a limit lowered while the service was stopped also counts as a pause
		b.Resume()
	})
}

func (l *Ledger) updateBreaker(ctx context.Context, change func(*risk.Breaker)) error {
	return l.write(ctx, func(tx *transaction) error { return tx.updateBreaker(ctx, change) })
}

func (tx *transaction) updateBreaker(ctx context.Context, change func(*risk.Breaker)) error {
	var breaker risk.Breaker
	if _, err := kv.Get(ctx, tx, breakerKey, &breaker); err != nil {
		return err
	}
	change(&breaker)
	return kv.Set(ctx, tx, breakerKey, breaker)
}

func (tx *transaction) recordNet(ctx context.Context, result market.Result, netUSD decimal.Decimal) error {
	return tx.updateBreaker(ctx, func(b *risk.Breaker) { b.Record(tx.ledger.limits(), tx.Now, result, netUSD) })
}

// RiskState is the current usage of the limits.
type RiskState struct {
	risk.Exposure
	Breaker risk.Breaker
	Today   Totals
}

// ReadRiskState reads the RiskState. Its Breaker is paused if the effective limits have been reached.
func (l *Ledger) ReadRiskState(ctx context.Context) (RiskState, error) {
	return l.readRiskState(ctx, l.DB)
}

func (l *Ledger) readRiskState(ctx context.Context, q database.Querier) (s RiskState, err error) {
	now, limits := l.DB.Now(), l.limits()
	if _, err = kv.Get(ctx, q, breakerKey, &s.Breaker); err != nil {
		return s, err
	}
	s.Breaker.CheckLimits(limits, now)
	s.DayNetUSD = s.Breaker.DayNet(limits, now)
	if s.Today, err = l.readDayTotals(ctx, q, now); err != nil {
		return s, err
	}
	s.CommittedUSD = s.Today.CommittedUSD
	if s.AtRiskUSD, err = readAtRisk(ctx, q); err != nil {
		return s, err
	}
	if limits.StopLossCapsExposure {
		if s.ReservedGrowthUSD, err = sumReservedGrowth(ctx, q, limits); err != nil {
			return s, err
		}
	}
	s.InFlight, err = database.QueryRow(ctx, q, database.SingleColumn[int], `SELECT COUNT(*) FROM attempts WHERE state IN (`+inFlightStates+`)`)
	return s, err
}

// sumReservedGrowth sums risk.Limits.ReservedGrowth over the attempts that have not submitted yet.
func sumReservedGrowth(ctx context.Context, q database.Querier, limits risk.Limits) (sum decimal.Decimal, err error) {
	err = database.ForEachRow(ctx, q, database.JSONColumn[hold],
		func(h hold) error { sum = sum.Add(limits.ReservedGrowth(h.heldUSD(), h.StakeUSD)); return nil },
		`SELECT hold FROM attempts JOIN purses ON purses.id = 'attempt/' || attempts.id WHERE state IN (`+inFlightStates+`, 'offered')`)
	return sum, err
}

// ApplyConfig sets this node's limits, and pauses if the recorded losses already reach them. After its next heartbeat they also
// apply to the other nodes, and its daily budget to every other process.
func (l *Ledger) ApplyConfig(ctx context.Context, cfg *config.Config) error {
	l.Fleet.SetConfig(cfg)
	return l.write(ctx, func(tx *transaction) error {
		return tx.updateBreaker(ctx, func(b *risk.Breaker) { b.CheckLimits(l.limits(), tx.Now) })
	})
}

func (l *Ledger) limits() risk.Limits {
	return risk.Limits{Config: l.Fleet.EffectiveConfig(l.Fleet.Config())}
}

// AnswerGasAllowance is how much of an attempt's hold a market may set aside for the gas of a long answer.
func (l *Ledger) AnswerGasAllowance() decimal.Decimal {
	limits := l.limits()
	return decimal.Min(limits.MaxCostPerPromptUSD.Shift(-1), limits.MaxCostPerDayUSD.Shift(-2))
}
