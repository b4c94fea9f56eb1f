// Package pipeline moves each prompt from a scan through screening and its decision to the start of an attempt.
// One goroutine, the agent's loop, owns a Pipeline and its Leader.
package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/dispatch"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/triage"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/scanner"
	"github.com/autoagent/autoagent/strategy"
)

const (
	// maxOutcomesAtStart bounds the startup time. The estimators give older outcomes almost no weight.
	maxOutcomesAtStart = 10_000
	pacerStateKey      = "strategy/flow"
	// updateTimeSlice is how long an iteration may spend deciding old prompts again, and so the delay that this adds to a new one.
	updateTimeSlice = time.Millisecond
	// arrivalTimeSlice is the same for a batch of new prompts, during which nothing can start anyway.
	arrivalTimeSlice = 50 * time.Millisecond
)

// Pipeline keeps a current decision for every open prompt.
type Pipeline struct {
	Markets    []market.Market
	Index      *scanner.Index
	Classifier *triage.Classifier
	Evaluator  *strategy.Evaluator
	// Ledger may be nil if nothing is to be spent.
	Ledger    *ledger.Ledger
	Events    *status.Publisher
	GetConfig func() *config.Config

	// lastOutcome is the position of the latest outcome that Evaluator has learned.
	lastOutcome int64
}

// LedgerState is what one iteration reads from the ledger.
type LedgerState struct {
	Risk    ledger.RiskState
	Parking map[string]fleet.Parking
	// admission and AgentState are derived from the above.
	admission  dispatch.State
	AgentState strategy.AgentState
}

// ReadLedgerState reads the limits in use and the parked models. activities are the fleet's unfinished attempts.
func (p *Pipeline) ReadLedgerState(ctx context.Context, activities []status.Activity) (s LedgerState, err error) {
	if p.Ledger != nil {
		s.Risk, err = p.Ledger.ReadRiskState(ctx)
	}
	if p.Ledger != nil && err == nil {
		s.Parking, err = p.Ledger.Fleet.ListParked(ctx)
	}
	s.admission = dispatch.State{Now: time.Now(), Limits: risk.Limits{Config: p.GetConfig()}, Exposure: s.Risk.Exposure, Breaker: s.Risk.Breaker}
	dayStart, _ := s.admission.Limits.DayBounds(s.admission.Now)
	for _, a := range activities {
		if a.State.InFlight() && !a.StartedAt.Before(dayStart) {
			s.admission.SpareUSD = s.admission.SpareUSD.Add(a.SpareUSD)
		}
	}
	s.AgentState = s.admission.AgentState()
	s.AgentState.Parked = map[string]bool{}
	for model := range s.Parking {
		s.AgentState.Parked[model] = true
	}
	return s, err
}

// NewScanner returns a scanner of the markets that screens each prompt.
func (p *Pipeline) NewScanner() *scanner.Scanner {
	return &scanner.Scanner{Markets: p.Markets, Screen: p.screenPrompt}
}

// screenPrompt applies the free checks, and the stored triage verdict if there is one.
func (p *Pipeline) screenPrompt(ctx context.Context, prompt *market.Prompt) {
	scanner.Screen(prompt)
	if prompt.Refusal == nil && prompt.NeedsTriage {
		if verdict, known := p.Classifier.LookupVerdict(ctx, prompt); known {
			verdict.Apply(prompt)
		}
	}
}

// RescreenPrompt screens the open prompt with this key again, after its triage.
func (p *Pipeline) RescreenPrompt(ctx context.Context, key string) {
	if decision, known := p.Evaluator.FindDecision(key); known {
		prompt := *decision.Prompt
		p.screenPrompt(ctx, &prompt)
		p.Index.Replace(prompt)
	}
}

// ApplyScan updates the index and publishes the changes. It fails if a market's first scan contradicts its config.
func (p *Pipeline) ApplyScan(ctx context.Context, report scanner.Report) error {
	previous := *p.Index.FindReport(report.Market)
	if previous.ScannedAt.IsZero() && errors.Is(report.Err, market.ErrMisconfigured) {
		return fmt.Errorf("market %s: %w", report.Market, report.Err)
	}
	newCount := p.Index.Apply(report, func(keys []string) (attempted map[string]bool) {
		if p.Ledger != nil { // if this query fails, the ledger still refuses a second attempt
			attempted, _ = p.Ledger.FindAttempted(ctx, keys)
		}
		return attempted
	})
	p.Events.Publish(status.NewScanEvents(&previous, p.Index.FindReport(report.Market), newCount)...)
	return nil
}

// LearnOutcomes passes the evaluator the outcomes that it has not seen, from any process.
func (p *Pipeline) LearnOutcomes(ctx context.Context) (err error) {
	p.lastOutcome, err = p.Ledger.ForEachOutcomeAfter(ctx, p.lastOutcome, maxOutcomesAtStart, func(attempt ledger.Attempt, outcome pricing.Outcome) error {
		outcome.Submitted = attempt.GaveUp == ""
		p.Evaluator.Learn(outcome)
		return nil
	})
	return err
}

// LoadPacerState restores what SavePacerState stored.
func (p *Pipeline) LoadPacerState(ctx context.Context) error {
	var state json.RawMessage
	_, err := kv.Get(ctx, p.Ledger.DB, pacerStateKey, &state)
	p.Evaluator.RestorePacerState(state)
	return err
}

// SavePacerState stores the arrival statistics, which cannot be derived from outcomes.
func (p *Pipeline) SavePacerState(ctx context.Context) error {
	return kv.Set(ctx, p.Ledger.DB, pacerStateKey, p.Evaluator.MarshalPacerState())
}

// UpdateDecisions decides the new prompts, or some old ones again, and publishes and returns the decisions that changed.
// If work remains, it calls wake shortly.
func (p *Pipeline) UpdateDecisions(state strategy.AgentState, wake func()) (changed []strategy.Decision) {
	evaluator, timeSlice := p.Evaluator, updateTimeSlice
	if !evaluator.IsRanked() {
		timeSlice = arrivalTimeSlice
	}
	hasMore := evaluator.UpdateDecisions(state, func() bool { return time.Since(state.Now) > timeSlice })
	if evaluator.IsRanked() { // publishing a large batch takes longer than ranking it, and must not delay its best prompts
		var hasMoreChanged bool
		changed, hasMoreChanged = evaluator.DrainChangedDecisions()
		hasMore = hasMore || hasMoreChanged
	}
	if hasMore {
		time.AfterFunc(updateTimeSlice, wake)
	}
	p.publishDecisions(changed)
	return changed
}

func (p *Pipeline) publishDecisions(decisions []strategy.Decision) {
	for _, decision := range decisions {
		p.Events.Publish(status.NewDecisionEvent(decision))
	}
}
