// Package strategy decides which prompts to take, with which plan, and in what order.
// It does no I/O and takes the time as an argument, so the service and a backtest decide alike.
package strategy

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/google/btree"
	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// Options are the evaluator's settings besides the config.
type Options struct {
	// Custom, if set, is the strategy, whatever the config names.
	Custom Func
	// OpenScript opens the config's custom.script. It is required for a config with the CUSTOM strategy, unless Custom is set.
	OpenScript func(path string) (Script, error)
	// Estimator, if set, replaces the config's estimator.
	Estimator pricing.Estimator
	// Log receives the errors of a custom strategy or estimator, and advice on the budget. The zero value discards them.
	Log zerolog.Logger
	// Holds determines a quote's hold. The zero value is the service's policy.
	Holds pricing.HoldPolicy
}

// AgentState is the state of the agent when it decides.
type AgentState struct {
	Now time.Time
	// DayEnd is the next midnight, when the budget starts again.
	DayEnd        time.Time
	BudgetLeftUSD decimal.Decimal
	// SpareUSD is the part of the open holds that is expected to be released unspent. It may be omitted if holds are small.
	SpareUSD decimal.Decimal
	// NetTodayUSD is today's profit or loss as the stop-loss counts it: since midnight or the last resume, whichever is later.
	NetTodayUSD decimal.Decimal
	// FailStreak is the number of consecutive FAILs, which pauses the agent when it reaches pauseAfterFails.
	FailStreak int
	// Parked names the models that cannot be used now.
	Parked map[string]bool
}

// Decision is ACCEPT or SKIP for one prompt.
type Decision struct {
	Prompt *market.Prompt
	// Quote is the best plan's price, also on a SKIP.
	Quote  pricing.Quote
	Accept bool
	// Reason is one of a few fixed words, and empty on an ACCEPT. Detail is for people, and may hold untrusted text.
	Reason string
	Detail string
}

// Verdict is "ACCEPT" or "SKIP".
func (d Decision) Verdict() string {
	if d.Accept {
		return "ACCEPT"
	}
	return "SKIP"
}

// Evaluator prices and ranks prompts, and learns from their outcomes. It is not safe for concurrent use.
//
// Decide evaluates all prompts in one call. For low latency with many prompts, add and remove them individually,
// update the decisions incrementally, and read the ACCEPTs from a ranked iterator.
type Evaluator struct {
	cfg      *config.Config
	strategy config.Strategy
	rules    rules
	pricer   *pricing.Pricer
	pacer    pacer
	failRate failRate
	log      zerolog.Logger

	opts Options
	// custom is the CUSTOM strategy in use, if any. It is script's, if script is set.
	custom Func
	script Script
	// revision changes with the settings and with the script.
	revision     uint64
	errorLimiter errorLimiter

	promptIndex
	updateState
	// ranked holds the ACCEPTs in rank order.
	ranked *btree.BTreeG[rankItem]
	// pacingAdviceLogged is set once PACED has been suggested. budgetExhaustedAt is when the budget was last exhausted.
	pacingAdviceLogged bool
	budgetExhaustedAt  time.Time
}

// NewEvaluator returns an untrained evaluator. It fails only if a CUSTOM script is missing or invalid.
func NewEvaluator(cfg *config.Config, opts Options) (*Evaluator, error) {
	d := &Evaluator{pricer: pricing.NewPricer(cfg, opts.Holds, opts.Estimator), log: opts.Log, opts: opts}
	d.promptIndex = promptIndex{entries: map[string]*entry{}, marketUpdates: map[string]marketUpdate{}, untriaged: map[*entry]float64{}}
	if err := d.Configure(cfg); err != nil {
		return nil, err
	}
	return d, nil
}

// Configure applies cfg and keeps the training state. On an error the previous config stays in use.
func (d *Evaluator) Configure(cfg *config.Config) error {
	strategy, custom, script := cfg.Strategy, d.opts.Custom, Script(nil)
	switch {
	case custom != nil:
		strategy = config.CustomStrategy
	case strategy != config.CustomStrategy:
	case cfg.Custom.Script == "":
		return &ScriptError{errors.New("the CUSTOM strategy needs a script: set custom.script to a Starlark file")}
	case d.opts.OpenScript == nil:
		return &ScriptError{errors.New("the CUSTOM strategy needs Options.Custom or Options.OpenScript")}
	case d.script != nil && d.cfg.Custom.Script == cfg.Custom.Script:
		script, custom = d.script, d.custom
	default:
		opened, err := d.opts.OpenScript(cfg.Custom.Script)
		if err != nil {
			return err
		}
		script, custom = opened, opened.Decide
	}
	cfg = new(*cfg) // quotes refer to the config that they were made under, so it must not change
	reranked := d.ranked == nil || strategy != d.strategy || script != d.script
	d.cfg, d.strategy, d.custom, d.script, d.rules = cfg, strategy, custom, script, newRules(cfg)
	d.pricer.Configure(cfg)
	d.revision++
	d.invalidateDecisions()
	if reranked {
		d.resetRanking()
	}
	return nil
}

// IsWorthTriage reports whether an untriaged prompt would be accepted now if triage passed it.
func (d *Evaluator) IsWorthTriage(s AgentState, p *market.Prompt) bool {
	if !isUntriaged(p) {
		return false
	}
	current := d.newEvaluation(s)
	current.price, current.failCost = d.current.price, d.current.failCost
	categories := d.cfg.Categories
	if len(categories) == 0 {
		categories = []string{""}
	}
	for _, category := range categories {
		triaged := *p
		triaged.NeedsTriage, triaged.Category = false, category
		e := entry{prompt: &triaged}
		d.estimatePlans(&current, &e)
		d.decideEntry(&current, &e)
		if e.skip == nil && !e.loadQuote().HoldUSD.GreaterThan(s.BudgetLeftUSD) {
			return true
		}
	}
	return false
}

// Learn trains on an ended attempt. Call it in the order that the attempts ended.
func (d *Evaluator) Learn(o pricing.Outcome) {
	d.invalidateDecisions()
	d.failRate.recordResult(o.Result)
	if err := d.pricer.Learn(o); err != nil && d.errorLimiter.allow(err.Error(), o.EndedAt) {
		d.log.Error().Err(err).Str("prompt", o.Prompt.ID).Msg("the custom estimator did not learn an outcome")
	}
}

// MarshalPacerState returns the arrival statistics, to be restored after a restart. Learn rebuilds all other state.
func (d *Evaluator) MarshalPacerState() json.RawMessage {
	state, err := json.Marshal(&d.pacer.stats)
	if err != nil { // only a non-finite number fails, and such state should be discarded
		return nil
	}
	return state
}

// RestorePacerState loads arrival statistics that were marshaled earlier. It ignores invalid data, since they are soon relearned.
func (d *Evaluator) RestorePacerState(state json.RawMessage) {
	var f arrivalStats
	if json.Unmarshal(state, &f) == nil {
		d.pacer.stats = f
	}
}
