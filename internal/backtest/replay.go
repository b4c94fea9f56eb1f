// Package backtest replays a tape of prompts and recorded outcomes on a virtual clock, through the service's own pricing,
// strategy and limits. Those receive a prompt as a market would list it, and an outcome only when its attempt ends.
package backtest

import (
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/dispatch"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

const (
	// rescanInterval is how often paced prompts are decided again while no other event occurs.
	rescanInterval = 5 * time.Minute
	// maxOpenDuration is how long a prompt with no takenAt stays open.
	maxOpenDuration = 24 * time.Hour
	// maxOpenForFullScan is the largest number of open prompts that are all decided again at every event.
	// With more, that happens on a timer of at most maxFullScanInterval, which keeps the work per prompt constant.
	maxOpenForFullScan  = 128
	maxFullScanInterval = 30 * time.Minute
	// maxRefusals is how many ranked prompts the limits may refuse before an incremental scan stops iterating.
	maxRefusals = 16
)

// Replay simulates one agent on one tape. Post each line in order, and then call Finish.
type Replay struct {
	evaluator *strategy.Evaluator
	// state.Now is the virtual clock.
	state dispatch.State

	dayEnd, nextScan, nextFullScan time.Time
	// listings holds the open prompts. open lists them in order, including closed ones until the next full scan.
	open     []*market.Prompt
	listings map[*market.Prompt]*listing
	// scannedCount is the length of the prefix of open that the evaluator has received.
	scannedCount int
	// running is sorted by end time.
	running []runningAttempt
	result  Result

	lineCounter *lineCounter
	// resultBytes estimates the memory that the attempts in result take.
	resultBytes int
}

type listing struct {
	*Line
	closesAt time.Time
	// skipReason is the latest reason that the prompt was not started.
	skipReason string
}

type runningAttempt struct {
	line    *Line
	outcome pricing.Outcome
	// attemptIndex is the index in the result.
	attemptIndex int
	// spare is the part of the hold that the quote does not expect to spend.
	hold, spare, reservedGrowth decimal.Decimal
	budgetDayEnd                time.Time
}

// NewReplay returns the replay of an untrained agent under cfg. label identifies it in reports.
func NewReplay(label string, cfg *config.Config, opts strategy.Options) (*Replay, error) {
	opts.Holds = pricing.LikelyHolds
	evaluator, err := strategy.NewEvaluator(cfg, opts)
	if err != nil {
		return nil, err
	}
	return &Replay{
		state: dispatch.State{Limits: risk.Limits{Config: cfg}}, evaluator: evaluator, listings: map[*market.Prompt]*listing{}, lineCounter: &lineCounter{references: map[*Line]int{}},
		result: Result{Label: label, Strategy: cfg.Strategy, Skips: map[string]int{}, Pauses: map[risk.Pause]int{}, Attempts: []Attempt{}},
	}, nil
}

// PostLine opens the tape's next line. Lines posted at the same instant are ranked together.
func (r *Replay) PostLine(line *Line) {
	if r.result.Prompts == 0 {
		r.state.Now, r.result.From = line.PostedAt, line.PostedAt
		_, r.dayEnd = r.state.Limits.DayBounds(r.state.Now)
	}
	r.runUntil(line.PostedAt)
	r.result.Prompts++
	r.result.To = line.PostedAt
	l := &listing{Line: line, closesAt: line.PostedAt.Add(maxOpenDuration), skipReason: "taken"}
	if !line.TakenAt.IsZero() && line.TakenAt.Before(l.closesAt) {
		l.closesAt = line.TakenAt
	}
	p := line.toPrompt(r.result.Prompts)
	r.lineCounter.retain(line)
	r.open, r.listings[p], r.nextScan = append(r.open, p), l, line.PostedAt
}

// Finish runs until no prompt is open and no attempt is running, and returns the result.
func (r *Replay) Finish() *Result {
	r.runUntil(time.Time{})
	r.result.computeCalibration()
	return &r.result
}

// runUntil processes all events before limit. The zero time means all events.
func (r *Replay) runUntil(limit time.Time) {
	for len(r.listings)+len(r.running) > 0 {
		next := r.dayEnd
		if !r.nextScan.IsZero() && r.nextScan.Before(next) {
			next = r.nextScan
		}
		if len(r.running) > 0 && r.running[0].outcome.EndedAt.Before(next) {
			next = r.running[0].outcome.EndedAt
		}
		if !limit.IsZero() && !next.Before(limit) {
			return
		}
		r.state.Now, r.nextScan = next.UTC(), time.Time{}
		if !r.state.Now.Before(r.dayEnd) {
			r.startDay()
		}
		for len(r.running) > 0 && !r.running[0].outcome.EndedAt.After(r.state.Now) {
			r.finishAttempt(&r.running[0])
			r.running = slices.Delete(r.running, 0, 1)
		}
		r.scan()
	}
	if !limit.Before(r.dayEnd) {
		r.state.Now = limit
		r.startDay()
	}
}

// startDay renews the budget. A backtest has no operator, so it also ends a pause.
func (r *Replay) startDay() {
	_, r.dayEnd = r.state.Limits.DayBounds(r.state.Now)
	r.state.Exposure.CommittedUSD, r.state.SpareUSD, r.nextFullScan = decimal.Zero, decimal.Zero, time.Time{}
	r.state.Breaker.Resume()
}

// scan starts the attempts that can start now.
func (r *Replay) scan() {
	agentState := r.state.AgentState()
	if len(r.listings) <= maxOpenForFullScan || !r.state.Now.Before(r.nextFullScan) {
		r.scanAll(agentState)
	} else {
		r.scanIncrementally(agentState)
	}
	r.scannedCount = len(r.open)
}

// scanAll decides every open prompt again.
func (r *Replay) scanAll(agentState strategy.AgentState) {
	// The budget's price moves fastest just before midnight, so the interval shrinks then.
	r.nextFullScan = r.state.Now.Add(min(max(r.dayEnd.Sub(r.state.Now)/4, rescanInterval), maxFullScanInterval))
	r.open = slices.DeleteFunc(r.open, func(p *market.Prompt) bool { return r.findOpenListing(p) == nil })
	for _, decision := range r.evaluator.Decide(agentState, r.open) {
		r.applyDecision(&decision, r.listings[decision.Prompt])
	}
}

// scanIncrementally decides the new prompts, and offers free capacity to the others in their last ranking.
// Every attempt still starts on a current quote.
func (r *Replay) scanIncrementally(agentState strategy.AgentState) {
	arrivals := r.open[r.scannedCount:]
	for _, p := range arrivals {
		r.evaluator.PutPrompt(p.Key(), p)
	}
	// Without arrivals UpdateDecisions would decide every prompt again, so it is stopped after one step.
	r.evaluator.UpdateDecisions(agentState, func() bool { return len(arrivals) == 0 })
	apply := func(p *market.Prompt) (refused bool) {
		key := p.Key()
		decision, known := r.evaluator.FindDecision(key)
		if l := r.findOpenListing(p); l != nil && known {
			r.applyDecision(&decision, l)
		}
		if r.listings[p] == nil {
			r.evaluator.RemovePrompt(key)
			return false
		}
		return decision.Accept
	}
	ranked := r.evaluator.NewRankedIterator()
	for refusalCount := 0; refusalCount < maxRefusals; {
		decision, found := ranked.Next()
		if !found {
			break
		}
		ranked.Revalidate()
		if apply(decision.Prompt) {
			refusalCount++
		}
	}
	for _, p := range arrivals {
		apply(p)
	}
	r.nextScan = r.nextFullScan
}

// findOpenListing returns nil for a prompt that has started or closed. It counts a closed one as skipped, once.
func (r *Replay) findOpenListing(p *market.Prompt) *listing {
	l := r.listings[p]
	if l == nil || r.state.Now.Before(l.closesAt) {
		return l
	}
	r.result.Skips[l.skipReason]++
	r.lineCounter.release(l.Line)
	delete(r.listings, p)
	return nil
}

// applyDecision starts an attempt, or records why none starts.
func (r *Replay) applyDecision(decision *strategy.Decision, l *listing) {
	switch {
	case !decision.Accept:
		l.skipReason = decision.Reason
		if decision.Reason == strategy.ReasonPaced {
			r.nextScan = r.state.Now.Add(rescanInterval)
		}
	case r.state.Breaker.Pause != "":
		l.skipReason = "paused"
	default:
		r.startAttempt(decision, l)
	}
}

// startAttempt starts an attempt if the limits admit it.
func (r *Replay) startAttempt(decision *strategy.Decision, l *listing) {
	p, quote := decision.Prompt, &decision.Quote
	hold, err := r.state.Admit(decision, r.state.Limits.MaxCostPerPromptUSD)
	if limit, refused := errors.AsType[risk.Limit](err); refused {
		l.skipReason = string(limit)
		return
	}
	delete(r.listings, p)
	if _, recorded := l.Outcomes[quote.Models[0]]; !recorded {
		r.lineCounter.release(l.Line)
		r.result.Unrecorded++
		return
	}
	attempt := Attempt{PromptID: p.ID, StartedAt: r.state.Now, Success: quote.Success}
	f := runningAttempt{outcome: r.simulateAttempt(p, l.Line, quote.Models, hold, &attempt), attemptIndex: len(r.result.Attempts), hold: hold, budgetDayEnd: r.dayEnd}
	f.line, f.spare = l.Line, dispatch.SpareHold(hold, quote.CostUSD)
	f.reservedGrowth = r.state.Limits.ReservedGrowth(hold, p.BondUSD)
	r.resultBytes += attemptBytes + len(p.ID) + len(p.Category)
	r.result.Attempts = append(r.result.Attempts, attempt)
	r.state.AddAttempt(decision, hold)
	at := slices.IndexFunc(r.running, func(other runningAttempt) bool { return other.outcome.EndedAt.After(f.outcome.EndedAt) })
	if at < 0 {
		at = len(r.running)
	}
	r.running = slices.Insert(r.running, at, f)
}

// simulateAttempt reads the recorded outcomes of the plan's models, and fills in attempt.
func (r *Replay) simulateAttempt(p *market.Prompt, line *Line, plan []string, hold decimal.Decimal, attempt *Attempt) pricing.Outcome {
	outcome := pricing.Outcome{Prompt: *p, Result: market.Fail, EndedAt: r.state.Now}
	cost := p.ProtocolUSD
	for _, name := range plan {
		recorded, ok := line.Outcomes[name]
		if !ok {
			r.result.CutShort++
			break
		}
		model, _ := r.state.Limits.Model(name) // the evaluator plans only with the config's models
		try := pricing.Try{
			Model: name, InputTokens: orZero(recorded.InputTokens), OutputTokens: orZero(recorded.OutputTokens),
			CostUSD: recorded.computeCost(&model), Duration: time.Duration(recorded.Seconds * float64(time.Second)),
		}
		cutOff := cost.Add(try.CostUSD).GreaterThan(hold)
		if cutOff {
			try.CostUSD = hold.Sub(cost)
		} else if line.Checks {
			try.Check = recorded.Check
		}
		cost = cost.Add(try.CostUSD)
		outcome.Tries, outcome.EndedAt, outcome.Result = append(outcome.Tries, try), outcome.EndedAt.Add(try.Duration), market.Fail
		if *recorded.Pass && !cutOff {
			outcome.Result = market.Pass
		}
		attempt.Models = append(attempt.Models, name)
		if try.Check == nil || *try.Check {
			break
		}
	}
	attempt.EndedAt, attempt.Result, attempt.CostUSD = outcome.EndedAt, outcome.Result, cost
	if outcome.Result == market.Pass {
		attempt.RewardUSD = p.RewardUSD
	} else {
		attempt.BondLostUSD = p.BondUSD
	}
	return outcome
}

// finishAttempt records the end of an attempt, and only then passes its outcome to the evaluator.
func (r *Replay) finishAttempt(f *runningAttempt) {
	attempt := &r.result.Attempts[f.attemptIndex]
	r.state.Exposure.InFlight--
	r.state.Exposure.ReservedGrowthUSD = r.state.Exposure.ReservedGrowthUSD.Sub(f.reservedGrowth)
	r.state.Exposure.AtRiskUSD = r.state.Exposure.AtRiskUSD.Sub(f.hold).Sub(f.outcome.Prompt.BondUSD)
	if f.budgetDayEnd.Equal(r.dayEnd) {
		r.state.Exposure.CommittedUSD = r.state.Exposure.CommittedUSD.Sub(f.hold).Add(attempt.CostUSD)
		r.state.SpareUSD = r.state.SpareUSD.Sub(f.spare)
	}
	r.lineCounter.release(f.line)
	running := r.state.Breaker.Pause == ""
	r.state.Breaker.Record(r.state.Limits, r.state.Now, attempt.Result, attempt.NetUSD())
	if running && r.state.Breaker.Pause != "" {
		r.result.Pauses[r.state.Breaker.Pause]++
	}
	r.result.recordAttempt(attempt)
	r.evaluator.Learn(f.outcome)
}
