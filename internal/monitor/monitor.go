// Package monitor connects a running agent's events, snapshots and health to the metrics, the dashboard, the views and the alerts.
package monitor

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/metrics"
	"github.com/autoagent/autoagent/internal/notify"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/strategy"
)

const (
	maxCandidates   = 50
	rankingInterval = 500 * time.Millisecond
	pollTimeout     = 5 * time.Second
)

// Options describe the agent. Their functions must be safe for concurrent use.
type Options struct {
	Publisher *status.Publisher
	Feed      *live.Feed
	Listener  net.Listener
	DryRun    bool
	// Ledger may be nil in a dry run, and Member always is.
	Ledger *ledger.Ledger
	Member *fleet.Member

	GetConfig       func() *config.Config
	GetStrategyName func() string
	IsLeader        func() bool
	WakeLoop        func()
	// Evaluator is read only by PublishSnapshot.
	Evaluator *strategy.Evaluator
	// OnSnapshot may be nil. It is called from its own goroutine.
	OnSnapshot func(status.Snapshot)
}

// Monitor never blocks the agent on the ledger or on an output.
type Monitor struct {
	// Address is where the HTTP server listens.
	Address string
	Health  status.HealthMonitor
	Metrics *metrics.Metrics

	opts Options
	// alerts is nil in a dry run, and callback without OnSnapshot.
	alerts   *notify.Service
	callback *status.Worker[status.Snapshot]
	closers  []func() error

	// rankedAt belongs to the goroutine that calls PublishSnapshot.
	rankedAt  time.Time
	ranking   atomic.Pointer[status.Ranking]
	approvals atomic.Pointer[[]approvals.Approval]
}

// Start serves HTTP, starts the alerts and publishes the start events. The caller must Close the monitor before the ledger.
func Start(ctx context.Context, opts Options) (*Monitor, error) {
	m := &Monitor{opts: opts, Address: opts.Listener.Addr().String()}
	m.ranking.Store(&status.Ranking{})
	m.approvals.Store(new([]approvals.Approval))
	m.Metrics = metrics.New(metrics.Agent{
		GetConfig: opts.GetConfig, GetStrategyName: opts.GetStrategyName, IsLeader: opts.IsLeader, Health: &m.Health,
		CountDroppedLines: func() int64 { return opts.Publisher.DroppedCount() + opts.Feed.DroppedCount() },
		Ledger:            opts.Ledger, DryRun: opts.DryRun, SkipReasons: skipReasons,
	})
	opts.Publisher.Subscribe(m.Metrics.HandleEvent)
	if err := m.serveHTTP(); err != nil {
		return nil, err
	}
	if opts.OnSnapshot != nil {
		m.callback = status.StartWorker(1, opts.OnSnapshot)
	}
	if !opts.DryRun {
		m.alerts = notify.StartService(opts.Ledger, opts.GetConfig, &m.Health, func(problem string) {
			opts.Publisher.Publish(status.NewEvent(zerolog.WarnLevel, status.KindNotify, problem, nil))
		})
		opts.Publisher.Subscribe(m.alerts.HandleEvent)
		m.startPolling(context.WithoutCancel(ctx))
	}
	startup := status.Startup{Config: opts.GetConfig(), Strategy: opts.GetStrategyName(), LedgerLocation: "none", Listen: m.Address, DryRun: opts.DryRun}
	if opts.Ledger != nil {
		startup.LedgerLocation = opts.Ledger.DB.Location
	}
	opts.Publisher.Publish(status.NewStartEvents(startup)...)
	return m, nil
}

// PublishSnapshot fills in all of snapshot except Status, Breaker, Markets and Activities, and passes it to its readers.
// One goroutine calls it, and Close.
func (m *Monitor) PublishSnapshot(snapshot status.Snapshot) {
	isLeader := m.opts.IsLeader()
	if isLeader && time.Since(m.rankedAt) >= rankingInterval {
		ranking := &status.Ranking{OpenCount: m.opts.Evaluator.OpenCount()}
		for decision := range m.opts.Evaluator.Decisions() {
			if len(ranking.Candidates) == maxCandidates {
				break
			}
			ranking.Candidates = append(ranking.Candidates, status.NewCandidate(decision))
		}
		m.rankedAt = time.Now()
		m.ranking.Store(ranking)
	}
	snapshot.MoneyLabel, snapshot.Strategy = status.MoneyLabel(m.opts.GetConfig()), m.opts.GetStrategyName()
	snapshot.DryRun, snapshot.Listen = m.opts.DryRun, m.Address
	snapshot.Approvals, snapshot.Ranking = *m.approvals.Load(), *m.ranking.Load()

	m.opts.Feed.SetSnapshot(snapshot)
	m.Metrics.HandleSnapshot(&snapshot)
	if m.alerts != nil && isLeader {
		m.alerts.HandleSnapshot(&snapshot)
	}
	if m.callback != nil {
		m.callback.Send(snapshot)
	}
}

// startPolling polls until Close, and once more then, so that watchers see the last events.
func (m *Monitor) startPolling(ctx context.Context) {
	m.opts.Feed.Ledger.Store(m.opts.Ledger)
	relay, stop, stopped := live.NewRelay(m.opts.Ledger, m.opts.Feed), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for isLast := false; !isLast; {
			select {
			case <-stop:
				isLast = true
			case <-time.After(live.PollInterval):
			}
			m.pollLedger(ctx, relay)
		}
	}()
	m.closers = append(m.closers, func() error {
		close(stop)
		select {
		case <-stopped:
		case <-time.After(status.StallTimeout): // a ledger write ignores cancellation
		}
		return nil
	})
}

// pollLedger ignores errors: the loop reports a failing ledger, and the views keep their last values.
func (m *Monitor) pollLedger(ctx context.Context, relay *live.Relay) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	if approvals, err := approvals.ListPending(ctx, m.opts.Ledger.DB); err == nil {
		m.approvals.Store(&approvals)
	}
	var ownRanking *status.Ranking
	if m.opts.IsLeader() {
		ownRanking = m.ranking.Load()
	}
	nodes := m.opts.Member.Nodes()
	if i := slices.IndexFunc(nodes, func(n fleet.Node) bool { return n.ID == m.opts.Ledger.Fleet.NodeID }); i >= 0 && len(nodes) > 1 {
		relay.Node = nodes[i].Name
	}
	_ = relay.Send(ctx, ownRanking)
	if len(nodes) > 1 && m.opts.Feed.IsWatched() {
		if ranking, err := relay.Receive(ctx); err == nil && ownRanking == nil {
			m.ranking.Store(&ranking)
		}
	}
}

// Close returns within a few seconds, even if the ledger or a callback is blocked.
func (m *Monitor) Close() (err error) {
	var stops sync.WaitGroup
	defer stops.Wait()
	if m.alerts != nil {
		stops.Go(m.alerts.Stop)
	}
	if m.callback != nil {
		stops.Go(m.callback.Close)
	}
	for _, closeResource := range slices.Backward(m.closers) {
		err = errors.Join(err, closeResource())
	}
	return err
}
