package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
	"uuid"

	"github.com/cenkalti/backoff/v7"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// A failure is noticed within probeInterval+operationTimeout, and reported alertDelay later: 20 s in all.
const (
	probeKey         = "alerts/probe"
	probeInterval    = 5 * time.Second
	operationTimeout = 5 * time.Second
	loopTimeout      = 10 * time.Second
	// alertDelay lets a database restart pass without an alert.
	alertDelay = 10 * time.Second
	// recoveryDelay is the time without a failure that ends an incident.
	recoveryDelay = 15 * time.Second
)

// These topics report faults in the agent itself, and cannot be muted.
const (
	topicUnhealthy config.Topic = "unhealthy"
	topicPanic     config.Topic = "panic"
)

// operation tracks a repeated ledger call that can block regardless of its context.
type operation struct {
	name string

	mu sync.Mutex
	// startedAt is zero between calls.
	startedAt time.Time
	lastErr   error
}

func (o *operation) run(call func() error) error {
	o.mu.Lock()
	o.startedAt = time.Now()
	o.mu.Unlock()
	err := call()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.startedAt, o.lastErr = time.Time{}, err
	return err
}

func (o *operation) clearError() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastErr = nil
}

// check returns the last call's error, or an error if the current call has exceeded operationTimeout.
func (o *operation) check() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.startedAt.IsZero() && time.Since(o.startedAt) > operationTimeout {
		return fmt.Errorf("%s: no response from the ledger within %s", o.name, operationTimeout)
	}
	return o.lastErr
}

// watchFailures polls check until ctx ends, and calls report once for each incident that outlasts alertDelay.
func watchFailures(ctx context.Context, check func() error, report func(error)) {
	var firstFailure, lastFailure time.Time
	for reported := false; timeutil.Sleep(ctx, time.Second) == nil; {
		err, now := check(), time.Now()
		if err == nil {
			continue
		}
		if now.Sub(lastFailure) > recoveryDelay {
			firstFailure, reported = now, false
		}
		lastFailure = now
		if !reported && now.Sub(firstFailure) >= alertDelay {
			reported = true
			report(err)
		}
	}
}

// sendDirect delivers an alert without the ledger, and retries each destination for up to maxRetryAfter.
func (d *Dispatcher) sendDirect(alert Alert) {
	message := OutboxMessage{ID: uuid.New().String(), Topic: alert.Topic, Text: alert.formatText(d.getConfig())}
	for _, target := range listDestinations(d.getConfig().Notify) {
		go func() {
			warn := sync.OnceFunc(func() { d.warn("an alert has not reached " + target.kind + ", and will be sent again") })
			delays := backoff.NewExponentialBackOff()
			delays.InitialInterval = initialRetryDelay
			for deadline := time.Now().Add(maxRetryAfter); time.Now().Before(deadline); {
				f, failed := errors.AsType[*deliveryError](target.send(d.sendCtx, message))
				if !failed {
					return
				}
				warn()
				if timeutil.Sleep(d.retryCtx, max(delays.NextBackOff(), f.retryAfter)) != nil {
					return
				}
			}
		}()
	}
}

func newUnhealthyAlert(cause error) Alert {
	host, _ := os.Hostname()
	return newAlert(topicUnhealthy,
		fmt.Sprintf("UNHEALTHY: the service on %s cannot work: %s", quoteUntrusted(cmp.Or(host, "this machine")), quoteUntrusted(cause.Error())),
		"No attempt starts, and staked bonds can be lost. Check the database, or the disk of the data directory. Work resumes by itself.")
}

func newPanicAlert(p status.Panic) Alert {
	return newAlert(topicPanic,
		fmt.Sprintf("a step of attempt %d panicked: %s", p.AttemptID, quoteUntrusted(p.Value)),
		"The log has the stack trace. `autoagent pause` stops new attempts.")
}
