package notify

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/timeutil"
)

const (
	// evaluationInterval is how often alerts are evaluated while the agent's state is unchanged.
	evaluationInterval = time.Second
	// panicAlertInterval limits the alerts from a panic that recurs at each retry.
	panicAlertInterval = time.Hour
)

// Service raises and delivers the alerts of a running agent. Its methods never wait for the ledger or a destination.
type Service struct {
	dispatcher  *Dispatcher
	evaluations *status.Worker[observation]
	ctx         context.Context
	cancel      context.CancelFunc
	panicAlerts rate.Sometimes

	// These belong to the goroutine that calls HandleSnapshot.
	lastState   control.State
	evaluatedAt time.Time
}

// StartService starts the alerts. warn receives delivery problems. The caller must Stop it.
func StartService(l *ledger.Ledger, getConfig func() *config.Config, health *status.HealthMonitor, warn func(problem string)) *Service {
	s := &Service{dispatcher: NewDispatcher(l, getConfig, warn), panicAlerts: rate.Sometimes{Interval: panicAlertInterval}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	evaluator, evaluation, probe := AlertEvaluator{dispatcher: s.dispatcher}, &operation{name: "write to the outbox"}, &operation{name: "write probe"}
	s.evaluations = status.StartWorker(8, func(observed observation) {
		wasFailing := evaluation.check() != nil
		if err := evaluation.run(func() error { return evaluator.evaluate(s.ctx, observed) }); err != nil && !wasFailing {
			warn("no alert can be raised until the ledger is back: " + err.Error())
		}
	})
	// The loop of an idle node only reads, so it would not notice a ledger that accepts no writes.
	go func() {
		for timeutil.Sleep(s.ctx, probeInterval) == nil {
			_ = probe.run(func() error { // watchFailures reports the error
				if len(listDestinations(getConfig().Notify)) == 0 {
					return nil
				}
				return kv.Set(s.ctx, l.DB, probeKey, time.Now())
			})
			if probe.check() == nil {
				evaluation.clearError() // a node that is no longer the leader evaluates nothing
			}
		}
	}()
	check := func() error { return cmp.Or(probe.check(), evaluation.check(), health.CheckLoop(loopTimeout)) }
	go watchFailures(s.ctx, check, func(cause error) { s.dispatcher.sendDirect(newUnhealthyAlert(cause)) })
	return s
}

// HandleSnapshot is called at each iteration of the leader's loop.
func (s *Service) HandleSnapshot(snapshot *status.Snapshot) {
	if snapshot.Status.State != s.lastState || time.Since(s.evaluatedAt) >= evaluationInterval {
		s.lastState, s.evaluatedAt = snapshot.Status.State, time.Now()
		s.evaluations.Send(observation{At: s.evaluatedAt, Snapshot: *snapshot})
	}
}

// HandleEvent raises an alert about a panic in an attempt. It is safe for concurrent use.
func (s *Service) HandleEvent(event status.Event) {
	details, ok := event.Details.(status.Panic)
	if !ok {
		return
	}
	s.panicAlerts.Do(func() {
		go func() {
			if alert := newPanicAlert(details); s.dispatcher.Post(s.ctx, alert) != nil {
				s.dispatcher.sendDirect(alert)
			}
		}()
	})
}

// Stop returns within a few seconds, even if the ledger is blocked.
func (s *Service) Stop() {
	s.evaluations.Close()
	s.cancel()
	s.dispatcher.Stop()
}
