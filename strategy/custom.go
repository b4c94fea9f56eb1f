package strategy

import (
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// Func is a CUSTOM strategy. It is called repeatedly for each open prompt that passes the category, requester and reward
// rules, so it must be fast. It must not modify its argument. An error or a panic skips the prompt.
// The cost cap, the profit rule and every limit still apply.
type Func func(Candidate) (Advice, error)

// Candidate is a prompt with the agent's own quote for it.
type Candidate struct {
	Prompt *market.Prompt
	Quote  pricing.Quote
	State  AgentState
	// Models names the configured models that are not parked, in the config's order.
	Models []string
}

// Advice is the result of a Func. The zero value keeps the quote, and ranks it by expected profit.
type Advice struct {
	// Skip declines the prompt, with Why as the optional detail.
	Skip bool
	Why  string
	// Models, if not empty, replaces the plan with up to four configured models, and the prompt is quoted again for them.
	// Each is tried only if the previous one fails the public check, so a prompt without a check uses only the first.
	Models []string
	// Success, from 0 to 1, and CostUSD replace the quote's.
	Success *decimal.Decimal
	CostUSD *decimal.Decimal
	// Rank orders the prompts, highest first. Nil means the expected profit.
	Rank *decimal.Decimal
}

// Script is a CUSTOM strategy that can change while it is in use.
type Script interface {
	// Decide is the current version's Func.
	Decide(Candidate) (Advice, error)
	// Reload reports whether a new version has replaced the current one. It is called on every review.
	Reload(now time.Time) bool
}

// ScriptError is a CUSTOM script that is missing or invalid. It is an input error.
type ScriptError struct{ Err error }

func (e *ScriptError) Error() string { return e.Err.Error() }
func (e *ScriptError) Unwrap() error { return e.Err }

// ErrStepLimit marks the error of a Func that was stopped for running too long. It is not called again for that prompt
// until the script or the config changes.
var ErrStepLimit = errors.New("look for a loop that does not end")

// callAndValidate converts a panic or out-of-range advice to an error.
func (f Func) callAndValidate(c Candidate) (advice Advice, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the strategy panicked: %v", cause)
		}
	}()
	advice, err = f(c)
	switch {
	case err != nil:
		return Advice{}, err
	case advice.Success != nil && (advice.Success.IsNegative() || advice.Success.GreaterThan(decimal.NewFromInt(1))):
		return Advice{}, fmt.Errorf("success is %s: give a number from 0 to 1", advice.Success)
	case advice.CostUSD != nil && advice.CostUSD.IsNegative():
		return Advice{}, fmt.Errorf("the cost is %s: give 0 or more", advice.CostUSD)
	}
	return advice, nil
}

// advisedQuote is a quote as the CUSTOM strategy revised it, and the rank that it returned.
type advisedQuote struct {
	quote       pricing.Quote
	rank        *decimal.Decimal
	choseModels bool
}

// cachedFailure is a skip that is valid for one revision of the evaluator.
type cachedFailure struct {
	skip     *skip
	revision uint64
}

// applyCustomStrategy sets e.advised and returns the plan to use, or returns the reason to skip.
func (d *Evaluator) applyCustomStrategy(current *evaluation, e *entry, plan *pricing.Plan) (*pricing.Plan, *skip) {
	// A script that loops must not block the agent. It fails once per prompt, for a limited number of prompts per review.
	const maxStepLimitFailures = 20
	if e.stepLimitFailure != nil && e.stepLimitFailure.revision == d.revision {
		return nil, e.stepLimitFailure.skip
	}
	if current.stepLimitCount >= maxStepLimitFailures {
		return nil, skipStepLimit
	}
	candidate := Candidate{Prompt: e.prompt, Quote: *e.loadQuote(), State: current.AgentState, Models: make([]string, 0, len(d.cfg.Models))}
	for i := range d.cfg.Models {
		if name := d.cfg.Models[i].Name; !current.Parked[name] {
			candidate.Models = append(candidate.Models, name)
		}
	}
	advice, err := d.custom.callAndValidate(candidate)
	if err != nil {
		failure := d.reportCustomError(current, e, err)
		if errors.Is(err, ErrStepLimit) {
			current.stepLimitCount++
			e.stepLimitFailure = &cachedFailure{failure, d.revision}
		}
		return nil, failure
	}
	if advice.Skip {
		return nil, &skip{ReasonCustom, advice.Why}
	}
	q := candidate.Quote
	if len(advice.Models) > 0 {
		chosen, err := d.pricer.BuildPlan(&e.planCache, e.prompt, advice.Models)
		if err != nil {
			return nil, d.reportCustomError(current, e, err)
		}
		compact := d.pricer.QuotePlan(e.prompt, &chosen, e.paymentProbability)
		plan, q = &chosen, compact.Expand()
	}
	if advice.Success != nil {
		q = q.Revise(*advice.Success, q.CostUSD)
	}
	if advice.CostUSD != nil {
		q = q.Revise(q.Success, *advice.CostUSD)
		q.HoldUSD = decimal.Max(q.HoldUSD, q.CostUSD)
	}
	if margin := e.prompt.Margin; margin != nil {
		q = q.Ask(*margin, d.cfg.MinimumRewardUSD)
	}
	e.advised = &advisedQuote{q, advice.Rank, len(advice.Models) > 0}
	return plan, nil
}

// reportCustomError logs an error of a custom strategy or estimator, rate limited, and returns the skip for it.
func (d *Evaluator) reportCustomError(current *evaluation, e *entry, err error) *skip {
	if d.errorLimiter.allow(err.Error(), current.Now) {
		d.log.Error().Err(err).Str("prompt", e.prompt.ID).Msg("the CUSTOM strategy or estimator failed, so the prompt is skipped")
	}
	return &skip{ReasonCustom, err.Error()}
}
