package pipeline

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/jobs"
	"github.com/autoagent/autoagent/internal/prober"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/scanner"
	"github.com/autoagent/autoagent/strategy"
)

// maintenanceInterval is how often the leader releases abandoned holds and saves the pacer's state.
const maintenanceInterval = 10 * time.Second

// LeaderOptions are the components that a Leader uses.
type LeaderOptions struct {
	Scheduler *jobs.Scheduler
	Prober    *prober.Prober
	Member    *fleet.Member
	// GetNodeConfig returns this process's config, without the fleet's limits.
	GetNodeConfig   func() *config.Config
	GetStrategyName func() string
	ListenAddress   string
	// Background runs the goroutines that must end before the ledger is closed. WakeLoop requests another iteration.
	Background *sync.WaitGroup
	WakeLoop   func()
}

// Leader decides prompts and starts attempts, on the one node that scans.
type Leader struct {
	pipeline     *Pipeline
	opts         LeaderOptions
	reservations *jobs.ReservationApprovals
	preflight    *scanner.Preflighter
	triage       *scanner.TriageScheduler
	recorder     *decisionRecorder

	// status is what only the leader knows. publishedStatus is its copy in the ledger, or nil if that is unknown.
	status          control.LeaderStatus
	publishedStatus *control.LeaderStatus
	// evaluatorConfig and evaluatorLimits are the config and the fleet's limits that the evaluator was last given.
	evaluatorConfig *config.Config
	evaluatorLimits string
	// triagedAtDecisionCount is the evaluator's DecisionCount at the latest search for a prompt to triage.
	triagedAtDecisionCount uint64
	maintainedAt           time.Time
}

// NewLeader returns a leader on which RestoreState must be called before Iterate.
func NewLeader(p *Pipeline, opts LeaderOptions) *Leader {
	classify := func(ctx context.Context, prompt *market.Prompt) error {
		_, err := p.Classifier.Classify(ctx, prompt)
		return err
	}
	return &Leader{
		pipeline: p, opts: opts,
		reservations: &jobs.ReservationApprovals{Approver: opts.Scheduler.Approver},
		preflight:    &scanner.Preflighter{Index: p.Index, Background: opts.Background, OnChange: opts.WakeLoop},
		triage:       &scanner.TriageScheduler{Classify: classify, Background: opts.Background, OnDone: opts.WakeLoop, Log: p.Events.Logger()},
		recorder:     &decisionRecorder{db: p.Ledger.DB, background: opts.Background, log: p.Events.Logger()},
	}
}

// RestoreState loads what the previous leader left in the ledger.
func (l *Leader) RestoreState(ctx context.Context) error {
	l.publishedStatus = nil
	return errors.Join(l.pipeline.LoadPacerState(ctx), l.reservations.LoadPending(ctx))
}

// Iterate updates the decisions, starts the attempts that can start, and returns the status that it has published.
func (l *Leader) Iterate(ctx context.Context, state *LedgerState, activities []status.Activity) (control.LeaderStatus, error) {
	if err := l.applyFleetLimits(); err != nil {
		return l.status, err
	}
	l.recorder.record(ctx, l.pipeline.UpdateDecisions(state.AgentState, l.opts.WakeLoop))
	if err := l.reservations.WithdrawIf(ctx, l.isNoLongerAccepted); err != nil {
		return l.status, err
	}
	var pendingPause risk.Pause
	if state.Risk.Breaker.Pause == "" {
		// A chain takes minutes to make a FAIL final, and nothing is staked while the known ones would cause a pause.
		pendingPause = l.addActivities(&state.admission, activities)
		l.status.Binding = ""
		if pendingPause == "" {
			if err := l.startAttempts(ctx, &state.admission); err != nil {
				return l.status, err
			}
		}
		l.scheduleTriage(ctx, state.AgentState)
	}
	if err := l.runMaintenance(ctx); err != nil {
		return l.status, err
	}
	err := l.publishStatus(ctx, pendingPause)
	return l.status, err
}

// applyFleetLimits makes the evaluator plan within the fleet's limits. Under this node's own, it would accept prompts that cannot start.
func (l *Leader) applyFleetLimits() error {
	p := l.pipeline
	if !p.Ledger.DB.IsShared() {
		return nil
	}
	cfg, nodeConfig := p.GetConfig(), l.opts.GetNodeConfig()
	limits := fmt.Sprint(cfg.MaxCostPerDayUSD, cfg.MaxCostPerPromptUSD, cfg.MaxBondUSD, cfg.MaxAtRiskUSD)
	if nodeConfig == l.evaluatorConfig && limits == l.evaluatorLimits {
		return nil
	}
	l.evaluatorConfig, l.evaluatorLimits = nodeConfig, limits
	return p.Evaluator.Configure(cfg)
}

// isNoLongerAccepted reports whether the prompt with this key is known to be closed or skipped.
func (l *Leader) isNoLongerAccepted(key string) bool {
	decision, isDecided := l.pipeline.Evaluator.FindDecision(key)
	isUnscanned := slices.ContainsFunc(l.pipeline.Index.Reports(), func(r scanner.Report) bool {
		return r.ScannedAt.IsZero() && strings.HasPrefix(key, r.Market+"/")
	})
	return !decision.Accept && (isDecided || l.pipeline.Evaluator.IsRanked()) && !isUnscanned
}

// scheduleTriage pays for the triage of the most profitable prompt that awaits it.
func (l *Leader) scheduleTriage(ctx context.Context, state strategy.AgentState) {
	p := l.pipeline
	classifiedKey, isIdle := l.triage.Collect()
	if classifiedKey != "" {
		p.RescreenPrompt(ctx, classifiedKey)
		l.opts.WakeLoop()
	}
	if !isIdle || l.triagedAtDecisionCount == p.Evaluator.DecisionCount() {
		return
	}
	l.triagedAtDecisionCount = p.Evaluator.DecisionCount()
	isReservable := func(marketName string) bool { return p.Index.FindReport(marketName).IsReservable(state.Now) }
	if prompt := p.Evaluator.SelectPromptForTriage(state, isReservable); prompt != nil {
		l.triage.Start(ctx, *prompt)
	}
}

func (l *Leader) runMaintenance(ctx context.Context) error {
	if time.Since(l.maintainedAt) < maintenanceInterval {
		return nil
	}
	l.maintainedAt = time.Now()
	l.publishedStatus = nil // a deposed leader may have overwritten it
	l.preflight.Prune(func(key string) bool {
		_, isCandidate := l.pipeline.Evaluator.FindDecision(key)
		return isCandidate
	})
	return errors.Join(l.pipeline.Ledger.ReleaseAbandoned(ctx), l.pipeline.SavePacerState(ctx))
}

// publishStatus completes l.status, and stores it for the commands and the followers if it has changed.
func (l *Leader) publishStatus(ctx context.Context, pendingPause risk.Pause) error {
	cfg, s := l.pipeline.GetConfig(), &l.status
	s.Strategy, s.Listen, s.BudgetUSD, s.Limits = l.opts.GetStrategyName(), l.opts.ListenAddress, cfg.MaxCostPerDayUSD, control.ExtractLimits(cfg)
	s.Models, s.Problems = nil, nil
	for _, model := range cfg.Models {
		s.Models = append(s.Models, model.Name)
	}
	for _, report := range l.pipeline.Index.Reports() {
		s.Problems = append(s.Problems, status.ListProblems(&report)...)
	}
	if pendingPause != "" {
		s.Problems = append(s.Problems, "starting nothing: FAILs that are not final yet would bring a pause ("+string(pendingPause)+")")
	}
	for _, node := range l.opts.Member.Nodes() {
		if node.Unresponsive {
			s.Problems = append(s.Problems, "the node "+node.Name+" is silent; the others will take over its attempts")
		}
	}
	if reflect.DeepEqual(s, l.publishedStatus) {
		return nil
	}
	if err := control.PublishLeaderStatus(ctx, l.pipeline.Ledger, *s); err != nil {
		return err
	}
	l.publishedStatus = new(*s)
	return nil
}
