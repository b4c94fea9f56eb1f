package pricing

import (
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/market"
)

// HoldPolicy determines the budget that must be held before a plan starts.
type HoldPolicy int

const (
	// WorstCaseHolds cover the worst case of the first call, as the service must.
	WorstCaseHolds HoldPolicy = iota
	// LikelyHolds cover what the first model is likely to cost. A tape has no calls, and cuts an attempt off at its hold.
	LikelyHolds
)

const (
	// defaultCallSeconds is the assumed duration of a call before any has been timed.
	defaultCallSeconds = 10
	// priorCatchRate is the assumed fraction of wrong answers that a public check detects, before any has run.
	priorCatchRate = 0.6
)

// Pricer builds and prices plans for package strategy, and learns from outcomes. It is not safe for concurrent use.
type Pricer struct {
	cfg        *config.Config
	holdPolicy HoldPolicy
	models     modelList
	// toolRate is in USD a second.
	toolRate float64
	costCap  float64

	// Both estimators learn all the time, so that the config can switch between them.
	history *historyEstimator
	// custom, if set, replaces both.
	custom      Estimator
	learned     *learnedEstimator
	contests    contestStats
	callSeconds map[uint64]decayedRatio
	catchRates  map[market.CheckKind]decayedRatio
	// idleDays is the time since lastResult.
	lastResult time.Time
	idleDays   int
	// version changes whenever an estimate may have.
	version uint64

	// The buffers avoid allocations for each prompt.
	featureBuffer  []feature
	estimateBuffer []modelEstimate
	planBuffer     []Plan
}

// NewPricer returns a Pricer that has no training data. A nil custom selects the config's estimator.
func NewPricer(cfg *config.Config, holds HoldPolicy, custom Estimator) *Pricer {
	p := &Pricer{
		holdPolicy:  holds,
		history:     newHistoryEstimator(nil),
		custom:      custom,
		learned:     newLearnedEstimator(nil),
		contests:    contestStats{payers: map[payerKey]decayedRatio{}},
		callSeconds: map[uint64]decayedRatio{},
		catchRates:  map[market.CheckKind]decayedRatio{},
	}
	p.Configure(cfg)
	return p
}

// Configure applies cfg, which must not change afterwards, and keeps the training state.
func (p *Pricer) Configure(cfg *config.Config) {
	p.cfg, p.models = cfg, newModels(cfg.Models)
	p.history.models, p.learned.models, p.estimateBuffer = p.models, p.models, make([]modelEstimate, 0, len(p.models))
	p.toolRate = numeric.ToFloat(cfg.Run.ToolUSDPerMinute) / time.Minute.Seconds()
	p.costCap = numeric.ToFloat(cfg.MaxCostPerPromptUSD)
	p.version++
}

// AdvanceTime sets the current time, by which estimates decay toward the prior on days with no result.
func (p *Pricer) AdvanceTime(now time.Time) {
	if days := max(int(now.Sub(p.lastResult).Hours()/24), 0); days != p.idleDays && !p.lastResult.IsZero() {
		p.idleDays = days
		p.version++
	}
}

// Learn trains on an ended attempt. Only a verdict or a failed check shows whether a model was correct:
// LOST and a submitted VOID update only the cost, requester and contest statistics.
// Any other VOID, such as one caused by an outage, a gas spike or a deadline, changes no estimate.
// The error is a custom estimator's panic.
func (p *Pricer) Learn(o Outcome) (err error) {
	if !o.isInformative() {
		return nil
	}
	p.version++
	p.lastResult, p.idleDays = o.EndedAt, 0
	p.contests.recordOutcome(&o)
	for observed := range o.iterateObservations(p.models) {
		if observed.judged && !observed.correct && observed.Check != nil && o.Prompt.Check != nil {
			addObservation(p.catchRates, o.Prompt.Check.Kind, boolToFloat(observed.failedCheck()))
		}
		if observed.billed {
			addObservation(p.callSeconds, observed.model.id, observed.Duration.Seconds()/estimateCallCount(&o.Prompt))
		}
	}
	if p.custom != nil {
		defer recoverPanic("Learn", &err)
		p.custom.Learn(o)
		return nil
	}
	p.history.Learn(o)
	p.learned.Learn(o)
	return nil
}

// UsesModelOrder reports whether the first feasible model in the config is selected, as with the history estimator.
func (p *Pricer) UsesModelOrder() bool { return p.custom == nil && p.cfg.Estimator == config.History }

func addObservation[K comparable](ratios map[K]decayedRatio, key K, value float64) {
	t := ratios[key]
	t.add(value, 1, scoreWindow)
	ratios[key] = t
}
