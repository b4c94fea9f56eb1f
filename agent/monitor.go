package agent

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/market/adapter"
	"github.com/autoagent/autoagent/internal/monitor"
	"github.com/autoagent/autoagent/internal/pipeline"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/scanner"
)

// Snapshot is the state of a running agent.
type Snapshot struct {
	// State is RUNNING, PAUSED, BUDGET_REACHED or PARKED. Reason is the cause of a pause, or of a parked model.
	State, Reason string
	// These amounts are today's.
	RewardUSD, CostUSD, NetUSD decimal.Decimal
	AtRiskUSD                  decimal.Decimal

	InFlightCount, OpenPromptCount, PendingApprovalCount int
	// Problems need the operator.
	Problems []string
	// Listen is the address of the dashboard, /metrics and /healthz.
	Listen string
}

func newSnapshot(s status.Snapshot) Snapshot {
	today := s.Status.Today
	return Snapshot{
		State: string(s.Status.State), Reason: s.Status.Reason,
		RewardUSD: today.RewardUSD, CostUSD: today.CostUSD, NetUSD: today.NetUSD, AtRiskUSD: s.Status.AtRiskUSD,
		InFlightCount: s.Status.InFlight, OpenPromptCount: s.Ranking.OpenCount, PendingApprovalCount: len(s.Approvals),
		Problems: slices.Clone(s.Status.Problems), Listen: s.Listen,
	}
}

func (l *loop) startMonitor(ctx context.Context, listener net.Listener) (err error) {
	d := l.deps
	opts := monitor.Options{
		Publisher: d.events, Feed: live.FeedFromContext(ctx), Listener: listener, DryRun: l.opts.DryRun, Ledger: d.ledger, Member: l.member,
		GetConfig: d.getConfig, GetStrategyName: l.getStrategyName, IsLeader: l.isLeader.Load, WakeLoop: l.wake, Evaluator: d.pipeline.Evaluator,
	}
	if l.opts.OnSnapshot != nil {
		opts.OnSnapshot = func(s status.Snapshot) { l.opts.OnSnapshot(newSnapshot(s)) }
	}
	l.monitor, err = monitor.Start(ctx, opts)
	if err != nil {
		return err
	}
	d.deferClose("the monitor", l.monitor.Close)
	d.models.SetObserver(l.monitor.Metrics.RecordModelRequest)
	for _, m := range d.pipeline.Markets {
		if source, ok := adapter.Unwrap(m).(chain.Observable); ok {
			l.monitor.Metrics.ObserveChain(m.Name(), source)
		}
	}
	return nil
}

func (l *loop) getStrategyName() string {
	if l.opts.Strategy != nil {
		return string(config.CustomStrategy)
	}
	return string(l.deps.getConfig().Strategy)
}

func (l *loop) publishSnapshot(state *pipeline.LedgerState, leaderStatus control.LeaderStatus, activities []status.Activity) control.Status {
	snapshot := status.Snapshot{Status: control.BuildStatus(state.Risk, state.Parking, leaderStatus), Breaker: state.Risk.Breaker, Activities: activities}
	for _, report := range l.deps.pipeline.Index.Reports() {
		snapshot.Markets = append(snapshot.Markets, status.Market{Name: report.Market, IsScanned: !report.ScannedAt.IsZero(), Shortfalls: report.Shortfalls})
	}
	l.monitor.PublishSnapshot(snapshot)
	return snapshot.Status
}

// recordHealth is called after each iteration, with its error and this node's attempts.
func (l *loop) recordHealth(err error, attempts []status.Activity) {
	l.monitor.Health.RecordIteration(status.Iteration{
		Err: err, IsLeader: l.isLeader.Load(), Attempts: attempts,
		HasRecentScan: slices.ContainsFunc(l.deps.pipeline.Index.Reports(), func(r scanner.Report) bool { return r.IsRecent(time.Now()) }),
	})
}
