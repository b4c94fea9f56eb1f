package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/timeutil"
)

const (
	// Retry delays double from initialRetryDelay to maxRetryDelay. A destination's Retry-After is honoured up to maxRetryAfter.
	initialRetryDelay = time.Second
	maxRetryDelay     = 5 * time.Minute
	maxRetryAfter     = time.Hour
	// leaseDuration exceeds sendTimeout, so only the message of a dead process is taken over.
	leaseDuration = sendTimeout + 5*time.Second
	// pollInterval bounds the delay in finding a message that another process left.
	pollInterval = 5 * time.Second
	// lateThreshold is the age from which a message includes the time at which it was raised.
	lateThreshold = 2 * time.Minute
	// burstSize messages are sent at once, and then one a second, which is the chats' rate limit.
	burstSize = 5
)

// Dispatcher delivers the ledger's outbox, with one goroutine for each destination. Any number of processes may run one.
type Dispatcher struct {
	ledger    *ledger.Ledger
	getConfig func() *config.Config
	warn      func(problem string)
	routes    []*route

	// These contexts bound first sends and retries. retryCtx ends no later than sendCtx.
	sendCtx, retryCtx          context.Context
	cancelSends, cancelRetries context.CancelFunc
	closing                    chan struct{}
	workers                    sync.WaitGroup
}

// route is the delivery state of one kind of destination. Other goroutines use only wake.
type route struct {
	kind    string
	wake    chan struct{}
	limiter *rate.Limiter
	// target is the destination as last read from the config.
	target destination
	// retryNow ignores the first message's DueAt, because the destination may have recovered.
	retryNow bool
	// retryAfter is from the destination's Retry-After. retryNow does not override it.
	retryAfter time.Time
	// isFailing limits an outage to one warning.
	isFailing bool
}

// NewDispatcher starts a Dispatcher. warn is called when a destination starts to fail. The caller must Stop or Finish it.
func NewDispatcher(l *ledger.Ledger, getConfig func() *config.Config, warn func(problem string)) *Dispatcher {
	c := &Dispatcher{ledger: l, getConfig: getConfig, warn: warn, closing: make(chan struct{})}
	c.sendCtx, c.cancelSends = context.WithCancel(context.Background())
	c.retryCtx, c.cancelRetries = context.WithCancel(c.sendCtx)
	for _, kind := range destinationKinds {
		r := &route{kind: kind, wake: make(chan struct{}, 1), limiter: rate.NewLimiter(1, burstSize)}
		c.routes = append(c.routes, r)
		c.workers.Go(func() { c.runRoute(r) })
	}
	return c
}

// Post adds an alert to the outbox, and does not wait for its delivery.
func (d *Dispatcher) Post(ctx context.Context, alert Alert) error {
	if len(listDestinations(d.getConfig().Notify)) == 0 {
		return nil
	}
	return d.enqueueAlerts(ctx, []Alert{alert}, func(*database.Tx) error { return nil })
}

// enqueueAlerts runs prepare and stores alerts, in one transaction.
func (d *Dispatcher) enqueueAlerts(ctx context.Context, alerts []Alert, prepare func(*database.Tx) error) error {
	cfg := d.getConfig()
	var kinds []string
	for _, dest := range listDestinations(cfg.Notify) {
		kinds = append(kinds, dest.kind)
	}
	alerts = slices.DeleteFunc(alerts, func(a Alert) bool { return slices.Contains(cfg.Notify.Mute, a.Topic) })
	dropped := 0
	err := d.ledger.DB.Write(ctx, func(tx *database.Tx) error {
		if err := prepare(tx); err != nil {
			return err
		}
		for _, alert := range alerts {
			droppedNow, err := enqueueAlert(ctx, tx, kinds, alert.Topic, alert.formatText(cfg))
			dropped += droppedNow
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || len(alerts) == 0 {
		return err
	}
	if dropped > 0 {
		d.warn(fmt.Sprintf("%d alerts wait for a destination, so an old one was dropped; see `autoagent notify test`", OutboxSize))
	}
	for _, r := range d.routes {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// Stop ends a service's dispatcher. A new alert gets one second; retries wait for the next start.
func (d *Dispatcher) Stop() {
	d.cancelRetries()
	d.shutDown(time.Second)
}

// Finish ends a command's dispatcher, which may have no successor. It sends and retries for up to 5 s.
func (d *Dispatcher) Finish() { d.shutDown(5 * time.Second) }

func (d *Dispatcher) shutDown(timeout time.Duration) {
	defer time.AfterFunc(timeout, d.cancelSends).Stop()
	close(d.closing)
	stopped := make(chan struct{})
	go func() { d.workers.Wait(); close(stopped) }()
	select {
	case <-stopped:
	case <-time.After(timeout + status.StallTimeout): // a ledger write ignores cancellation
	}
	d.cancelSends()
}

func (d *Dispatcher) runRoute(r *route) {
	for closing := false; ; {
		select {
		case <-r.wake:
			r.retryNow = true
		default:
		}
		wait := d.sendNext(r)
		if !closing {
			select {
			case <-r.wake:
				r.retryNow = true
			case <-time.After(wait):
			case <-d.closing:
				closing = true
			}
			continue
		}
		if wait > initialRetryDelay {
			return
		} else if wait > 0 && timeutil.Sleep(d.retryCtx, wait) != nil {
			return
		}
	}
}

// sendNext sends the next message if it is due, and returns the delay until it should be called again.
func (d *Dispatcher) sendNext(r *route) time.Duration {
	targets := listDestinations(d.getConfig().Notify)
	i := slices.IndexFunc(targets, func(dest destination) bool { return dest.kind == r.kind })
	if i < 0 {
		return pollInterval
	} else if targets[i] != r.target {
		r.target, r.retryNow, r.retryAfter, r.isFailing = targets[i], true, time.Time{}, false
	}
	// The loop reports a failing ledger, and the messages stay in it.
	messages, err := listOutbox(d.sendCtx, d.ledger.DB, r.kind)
	if err != nil {
		return pollInterval
	}
	now := time.Now()
	m, wait := r.selectMessage(messages, now)
	if wait > 0 {
		return min(wait, pollInterval)
	}
	ctx := d.sendCtx
	if m.Tries > 0 {
		ctx = d.retryCtx
	}
	if r.limiter.Wait(ctx) != nil {
		return pollInterval
	}
	if leased, err := leaseMessage(ctx, d.ledger.DB, m, time.Now().Add(leaseDuration)); err != nil {
		return pollInterval
	} else if leased {
		d.deliverMessage(ctx, r, m)
	}
	return 0
}

// selectMessage returns the message to send now, or else the delay until one is due.
func (r *route) selectMessage(messages []OutboxMessage, now time.Time) (OutboxMessage, time.Duration) {
	getDelay := func(t time.Time, maxDelay time.Duration) time.Duration {
		if wait := t.Sub(now); wait <= maxDelay {
			return wait
		}
		return 0 // the clock has been set back
	}
	minDelay := pollInterval
	for _, m := range messages {
		if getDelay(m.LeasedUntil, 2*leaseDuration) > 0 {
			return m, initialRetryDelay
		}
		wait := r.retryAfter.Sub(now)
		if !r.retryNow || m.Deferred {
			wait = max(wait, getDelay(m.DueAt, maxRetryAfter))
		}
		if wait <= 0 || !m.Deferred {
			return m, wait
		}
		minDelay = min(minDelay, wait)
	}
	return OutboxMessage{}, minDelay
}

// deliverMessage sends a leased message, and stores the result.
func (d *Dispatcher) deliverMessage(ctx context.Context, r *route, m OutboxMessage) {
	if time.Since(m.RaisedAt) > lateThreshold {
		m.Text += "\nThis comes late: it is from " + m.RaisedAt.In(d.getConfig().Timezone).Format("2006-01-02 15:04 MST") + "."
	}
	f, failed := errors.AsType[*deliveryError](r.target.send(ctx, m))
	store := deleteMessage
	if failed {
		const maxDoublings = 16
		now, backoff := time.Now(), min(initialRetryDelay<<min(m.Tries, maxDoublings), maxRetryDelay)
		m.Tries, m.LastError, m.Deferred, m.DueAt = m.Tries+1, f.message, f.isMessageRejected(), now.Add(max(backoff, f.retryAfter))
		r.retryAfter, store = now.Add(f.retryAfter), releaseMessage
		if !r.isFailing {
			d.warn(fmt.Sprintf("an alert has not reached %s, and is kept to be sent again: %s", r.kind, f.message))
		}
	}
	r.retryNow, r.isFailing = false, failed
	// If this fails, the message is sent again when its lease expires.
	if err := store(context.WithoutCancel(ctx), d.ledger.DB, m); err != nil {
		d.warn(fmt.Sprintf("an alert may reach %s twice: %v", r.kind, err))
	}
}
