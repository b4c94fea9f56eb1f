package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/monitor"
	"github.com/autoagent/autoagent/scanner"
)

// pollInterval is how often the loop reads the ledger for commands, when nothing else wakes it.
const pollInterval = 200 * time.Millisecond

// loop applies scans and config edits, and keeps every open prompt decided. One goroutine runs it,
// and only that goroutine may use the pipeline. A dry run is a loop with no service.
type loop struct {
	opts    Options
	deps    *dependencies
	monitor *monitor.Monitor
	// member is nil in a dry run.
	member *fleet.Member

	// isLeader is set while this node scans. reports is nil otherwise.
	isLeader       atomic.Bool
	reports        chan scanner.Report
	cancelRoleTask context.CancelFunc

	wakeups chan struct{}
	// background counts the goroutines that must end before deps is closed.
	background sync.WaitGroup
}

func newLoop(ctx context.Context, opts Options, mode runMode) (*loop, error) {
	listener, err := monitor.Listen(ctx, opts.Config)
	if err != nil {
		return nil, err
	}
	deps, err := openDependencies(ctx, opts, mode)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	l := &loop{opts: opts, deps: deps, wakeups: make(chan struct{}, 1)}
	if mode == tradeMode {
		l.member, err = deps.joinFleet(ctx, listener.Addr().String())
	}
	if err == nil {
		err = l.startMonitor(ctx, listener)
	}
	if err != nil {
		_ = listener.Close()
		deps.close()
		return nil, err
	}
	deps.closers = append(deps.closers, l.background.Wait)
	return l, nil
}

// wake makes the loop iterate. Any goroutine may call it.
func (l *loop) wake() {
	select {
	case l.wakeups <- struct{}{}:
	default:
	}
}

// startRoleTask runs task in the background, and cancels the previous one.
func (l *loop) startRoleTask(ctx context.Context, task func(context.Context)) {
	if l.cancelRoleTask != nil {
		l.cancelRoleTask()
	}
	ctx, l.cancelRoleTask = context.WithCancel(ctx)
	l.background.Go(func() { task(ctx) })
}

// startScanning uses a new channel, since a report holds only the changes since the same scanner's previous one.
func (l *loop) startScanning(ctx context.Context) {
	reports := make(chan scanner.Report)
	l.reports = reports
	l.startRoleTask(ctx, func(ctx context.Context) { l.deps.pipeline.NewScanner().Run(ctx, reports) })
}

// run calls iterate after each event and each pollInterval, until ctx ends or iterate returns shouldStop.
func (l *loop) run(ctx context.Context, iterate func(context.Context) (shouldStop bool, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer l.monitor.Health.RecordLoopEnd()
	if l.opts.For > 0 {
		defer time.AfterFunc(l.opts.For, cancel).Stop()
	}
	edits := make(chan *config.Config)
	l.background.Go(func() { l.watchConfig(ctx, edits) })
	l.background.Go(func() { l.monitor.Health.NotifySystemd(ctx, l.deps.log) })
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()

	l.wake()
	var lastFailure string
	for {
		select {
		case <-ctx.Done():
			return nil
		case report := <-l.reports:
			l.monitor.Metrics.RecordScan(&report)
			if err := l.deps.pipeline.ApplyScan(ctx, report); err != nil {
				return err
			}
		case cfg := <-edits:
			l.applyConfig(ctx, cfg)
		case <-l.wakeups:
		case <-ticker.C:
		}
		shouldStop, err := iterate(ctx)
		switch {
		case shouldStop || ctx.Err() != nil:
			return nil
		case err == nil:
			lastFailure = ""
		case err.Error() != lastFailure: // the ledger is failing
			lastFailure = err.Error()
			l.deps.log.Error().Err(err).Msg("loop iteration failed; no attempts start until it succeeds")
		}
	}
}

func (l *loop) iterateDryRun(ctx context.Context) (shouldStop bool, err error) {
	if !l.isLeader.Swap(true) {
		l.startScanning(ctx)
	}
	state, err := l.deps.pipeline.ReadLedgerState(ctx, nil)
	if err == nil {
		l.deps.pipeline.UpdateDecisions(state.AgentState, l.wake)
	}
	l.publishSnapshot(&state, control.LeaderStatus{BudgetUSD: l.deps.getConfig().MaxCostPerDayUSD}, nil)
	l.recordHealth(err, nil)
	return false, err
}
