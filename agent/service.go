package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/jobs"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/market/adapter"
	"github.com/autoagent/autoagent/internal/pipeline"
	"github.com/autoagent/autoagent/internal/prober"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
)

const (
	// drainTimeout is how long attempts in flight get to finish after a stop request.
	drainTimeout = 30 * time.Second
	// verdictGracePeriod is how long after its submission an attempt still delays a shutdown.
	verdictGracePeriod = 3 * time.Second
)

// service adds trading to a loop. The loop's goroutine owns every field but hasNewOutcome.
type service struct {
	loop      *loop
	deps      *dependencies
	scheduler *jobs.Scheduler
	prober    *prober.Prober
	leader    *pipeline.Leader

	// hasNewOutcome is set when one of this node's attempts gets its result.
	hasNewOutcome atomic.Bool
	// stopRequestAtStart is the ID of the latest `autoagent stop` before this process started.
	stopRequestAtStart string
	publishedState     control.State
}

func runService(ctx context.Context, opts Options) error {
	mode := tradeMode
	if opts.DryRun {
		mode = readOnlyMode
	}
	l, err := newLoop(ctx, opts, mode)
	if err != nil {
		return err
	}
	d := l.deps
	defer d.close()
	if opts.DryRun {
		return l.run(ctx, l.iterateDryRun)
	}

	s := &service{loop: l, deps: d, publishedState: control.Running}
	if err := s.prepareLedger(ctx); err != nil {
		return err
	}
	approver := &jobs.Approver{Ledger: d.ledger, Config: d.getConfig, OnPending: func(a approvals.Approval) { d.events.Publish(status.NewApprovalEvent(a)) }}
	s.scheduler, err = jobs.Start(ctx, jobs.Options{
		Ledger: d.ledger, Member: l.member, Markets: d.pipeline.Markets, Solver: d.newEngine(), Approver: approver, Config: d.getConfig, Log: d.log,
		OnChange: s.onAttemptChange,
		OnPanic:  func(attemptID int64, value any) { d.events.Publish(status.NewPanicEvent(attemptID, value)) },
	})
	if err != nil {
		return err
	}
	defer s.scheduler.Stop()
	stopAdoption, err := jobs.StartAdoption(ctx, s.scheduler, adapter.Unwrap)
	if err != nil {
		return err
	}
	defer stopAdoption()
	s.prober = &prober.Prober{Ledger: d.ledger, Pool: d.models, Log: d.log, Background: &l.background, OnProbed: l.wake}
	s.leader = pipeline.NewLeader(&d.pipeline, pipeline.LeaderOptions{
		Scheduler: s.scheduler, Prober: s.prober, Member: l.member, GetNodeConfig: d.nodeConfig.Load, GetStrategyName: l.getStrategyName,
		ListenAddress: l.monitor.Address, Background: &l.background, WakeLoop: l.wake,
	})

	err = l.run(ctx, func(ctx context.Context) (bool, error) {
		shouldStop, err := s.iterate(ctx)
		l.recordHealth(err, s.scheduler.ListLocalActivities())
		return shouldStop, err
	})
	s.drain(context.WithoutCancel(ctx))
	return err
}

func (s *service) prepareLedger(ctx context.Context) (err error) {
	d := s.deps
	s.stopRequestAtStart, err = control.ReadStopRequest(ctx, d.ledger)
	if err == nil && s.loop.member.IsFirst { // the previous service's status and its "always allow" answers ended with it
		err = errors.Join(control.PublishLeaderStatus(ctx, d.ledger, control.LeaderStatus{}), approvals.ClearAlwaysAllowed(ctx, d.ledger.DB))
	}
	for _, m := range d.getConfig().Markets {
		if err == nil && d.isPracticeMarket(m.Name) { // `audit` reads where the chain is
			err = kv.Set(ctx, d.ledger.DB, audit.PracticeChainKey, audit.PracticeChain{Market: m})
		}
	}
	if err != nil {
		return err
	}
	return d.ledger.ApplyConfig(ctx, d.nodeConfig.Load())
}

func (s *service) iterate(ctx context.Context) (shouldStop bool, err error) {
	d, member := s.deps, s.loop.member
	stopRequest, err := control.ReadStopRequest(ctx, d.ledger)
	if err != nil || stopRequest != s.stopRequestAtStart {
		return err == nil, err
	}
	if err := s.updateRole(ctx); err != nil {
		return false, err
	}
	if s.hasNewOutcome.Swap(false) || d.ledger.DB.IsShared() {
		if err := d.pipeline.LearnOutcomes(ctx); err != nil {
			s.hasNewOutcome.Store(true)
			return false, err
		}
	}
	activities := s.scheduler.ListActivities()
	state, err := d.pipeline.ReadLedgerState(ctx, activities)
	if err != nil {
		return false, err
	}
	if err := s.prober.Update(ctx, d.getConfig().Models, state.Parking, member.Nodes(), state.Risk.Breaker.Pause != ""); err != nil {
		return false, err
	}
	var leaderStatus control.LeaderStatus
	if s.loop.isLeader.Load() {
		leaderStatus, err = s.leader.Iterate(ctx, &state, activities)
	} else {
		leaderStatus, err = s.readLeaderStatus(ctx)
	}
	if err != nil {
		return false, err
	}
	s.publishStatus(&state, leaderStatus)
	return false, member.HeartbeatErr()
}

func (s *service) readLeaderStatus(ctx context.Context) (control.LeaderStatus, error) {
	leaderStatus, err := control.ReadLeaderStatus(ctx, s.deps.ledger)
	leaderStatus.BudgetUSD = s.deps.getConfig().MaxCostPerDayUSD
	return leaderStatus, err
}

// publishStatus updates the metrics and the views, and publishes a change of state as an event.
func (s *service) publishStatus(state *pipeline.LedgerState, leaderStatus control.LeaderStatus) control.Status {
	current := s.loop.publishSnapshot(state, leaderStatus, s.scheduler.ListActivities())
	if current.State != s.publishedState {
		s.publishedState = current.State
		s.deps.events.Publish(status.NewStateEvent(&current))
	}
	return current
}

// onAttemptChange runs on the attempt's goroutine.
func (s *service) onAttemptChange(attempt ledger.Attempt, _ *market.Prompt) {
	s.deps.events.Publish(status.NewAttemptEvent(&attempt))
	if attempt.Result != "" {
		s.hasNewOutcome.Store(true)
	}
	if !attempt.State.InFlight() {
		s.loop.wake()
	}
}

// drain waits, up to drainTimeout, for this node's attempts that can end soon.
func (s *service) drain(ctx context.Context) {
	d, member := s.deps, s.loop.member
	canEndSoon := func(a status.Activity) bool {
		// The practice chain ends with this process, and its pending verdicts with it.
		awaitsVerdict := a.State == ledger.Verifying && (d.isPracticeMarket(a.Market) || time.Since(a.Since) < verdictGracePeriod)
		return a.WaitsFor == "" && (a.State.InFlight() || awaitsVerdict)
	}
	if err := member.MarkStopping(ctx); err != nil {
		d.log.Warn().Err(err).Msg("recording that this node is stopping failed")
	}
	if s.loop.isLeader.Load() {
		if err := d.pipeline.SavePacerState(ctx); err != nil {
			d.log.Warn().Err(err).Msg("saving the arrival statistics failed; they will be learned again")
		}
	}
	for deadline, isFirst := time.Now().Add(drainTimeout), true; ; isFirst = false {
		assigned, assignedErr := s.scheduler.ListAssignedActivities(ctx)
		state, stateErr := d.pipeline.ReadLedgerState(ctx, nil)
		leaderStatus, statusErr := s.readLeaderStatus(ctx)
		if cmp.Or(assignedErr, stateErr, statusErr) != nil {
			return
		}
		current := s.publishStatus(&state, leaderStatus)
		if !slices.ContainsFunc(assigned, canEndSoon) || time.Now().After(deadline) {
			successor := "the next start"
			if slices.ContainsFunc(member.Nodes(), func(n fleet.Node) bool { return n.IsLeader }) {
				successor = "the other nodes"
			}
			d.events.Publish(status.NewStopEvent(&current, len(assigned), successor))
			return
		}
		if isFirst {
			d.events.Publish(status.NewStoppingEvent(drainTimeout))
		}
		select {
		case <-s.loop.wakeups:
		case <-time.After(pollInterval):
		}
	}
}
