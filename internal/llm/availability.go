package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"
	"uuid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
)

const (
	// probeOutputTokens is the smallest output limit that every provider accepts.
	probeOutputTokens = 16
	// probeHoldTokens is the output that a probe's hold covers. Some servers do not apply the output limit to reasoning, and a bill
	// above the hold would pause the agent.
	probeHoldTokens = 4096
	// maxProbeTries is how many consecutive failed probes park a model.
	maxProbeTries = 3
	// probeTimeout grows with the duration of the outage, so that a local server has time to load its model.
	probeTimeout = 30 * time.Second
	// A parked model is probed after a quarter of the time that it has been failing, up to maxProbeInterval.
	maxProbeInterval = 15 * time.Minute
	// lockoutIntervalFactor multiplies the minimum probe interval for a failure that only the operator can fix.
	lockoutIntervalFactor = 15
	// brokenIntervalFactor multiplies the minimum probe interval to give the duration of an outage that sets ParkedError.IsBroken.
	brokenIntervalFactor = 30
	// overLimitIntervalFactor does the same for the interval after a probe that a budget limit prevented.
	overLimitIntervalFactor = 5
)

// availability is what a client has observed of its model. Client.mu guards it.
type availability struct {
	// answered means that the latest request got a reply, and failed that it did not. A new client has neither.
	answered, failed bool
	// parked is set from a failed probe or a lockout until a probe succeeds.
	parked *ParkedError
	// failingSince is the time of the first failed probe. probedAt is when the latest probe ended.
	failingSince, probedAt, nextProbeAt time.Time
	// probeAtFullLimit is set after a refusal that can depend on the output limit.
	probeAtFullLimit bool
}

func (c *Client) getAvailability() availability {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.availability
}

func (c *Client) updateAvailability(update func(*availability)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	update(&c.availability)
}

// IsAvailable reports whether the model has answered since the client was created and since its latest failure.
func (c *Client) IsAvailable() bool {
	a := c.getAvailability()
	return a.answered && a.parked == nil
}

// IsProbeDue reports whether the interval after the previous probe has elapsed.
func (c *Client) IsProbeDue() bool { return !time.Now().Before(c.getAvailability().nextProbeAt) }

// CheckAvailable returns a *ParkedError if the model must not be called now. If a probe is due, it sends one first.
func (c *Client) CheckAvailable(ctx context.Context, account *ledger.BudgetAccount, policy RetryPolicy) error {
	allParked, err := account.Ledger().Fleet.ListParked(ctx)
	if err != nil {
		return err
	}
	a := c.getAvailability()
	parking, parkedInLedger := allParked[c.model.Name]
	if !parkedInLedger && a.parked == nil {
		if a.failed && policy == ProbeOnFailure {
			return c.probeForCall(ctx, account, false)
		}
		return nil
	}
	dueAt := a.nextProbeAt
	if deadline, ok := ctx.Deadline(); ok && !dueAt.IsZero() { // the interval must not outlast the caller
		dueAt = a.probedAt.Add(min(dueAt.Sub(a.probedAt), max(time.Until(deadline)/4, c.minProbeInterval)))
	}
	if !parking.Until.IsZero() {
		dueAt = parking.Until
	} else if dueAt.IsZero() { // another process parked it
		dueAt = parking.Since.Add(c.minProbeInterval * lockoutIntervalFactor)
	}
	if policy != WaitWhileParked && !time.Now().Before(dueAt) {
		return c.probe(ctx, account.Ledger(), account, false)
	}
	if a.parked != nil && parking.Until.IsZero() {
		return a.parked
	}
	return &ParkedError{Model: c.model.Name, Until: dueAt, Reason: parking.Reason}
}

// Probe sends the cheapest request to the model. A reply unparks the model; otherwise it returns a *ParkedError.
func (c *Client) Probe(ctx context.Context, l *ledger.Ledger) error {
	return c.probe(ctx, l, nil, false)
}

// probeForCall distinguishes a model that is down, for which it returns a *ParkedError, from one failed request.
func (c *Client) probeForCall(ctx context.Context, account *ledger.BudgetAccount, atFullLimit bool) error {
	if parked := c.getAvailability().parked; parked != nil {
		return parked
	}
	err := c.probe(ctx, account.Ledger(), account, atFullLimit)
	if _, overLimit := errors.AsType[risk.Limit](err); overLimit {
		return nil // the caller's own request reports the limit
	}
	return err
}

// probe allows one probe at a time. Callers that arrive during a probe share its result.
// fallback, if not nil, pays when the daily budget has no headroom outside the existing holds.
func (c *Client) probe(ctx context.Context, l *ledger.Ledger, fallback *ledger.BudgetAccount, atFullLimit bool) error {
	requestedAt := time.Now()
	if err := c.probeLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.probeLock.Release(1)
	if a := c.getAvailability(); a.probedAt.After(requestedAt) {
		if a.parked != nil {
			return a.parked
		}
		return nil
	}

	accountID := cmp.Or(c.unusedProbeAccountID, "probe/"+uuid.New().String())
	c.unusedProbeAccountID = ""
	account, err := l.OpenAccount(ctx, ledger.AccountSpec{ID: accountID, Kind: ledger.ProbeAccount})
	if err != nil {
		return err
	}
	err = c.sendProbe(ctx, account, atFullLimit)
	releaseErr := account.Release(ctx)
	if errors.Is(err, risk.DailyBudget) && fallback != nil {
		err = c.sendProbe(ctx, fallback, atFullLimit)
	}
	if rejection, ok := errors.AsType[*ProviderError](err); ok {
		return c.park(ctx, l, rejection.last)
	}
	if _, isOverLimit := errors.AsType[risk.Limit](err); isOverLimit { // no backoff: work must start soon after the limit has headroom
		if spentUSD, readErr := account.ReadSpentUSD(ctx); readErr == nil && spentUSD.IsZero() {
			c.unusedProbeAccountID = accountID
		}
		c.updateAvailability(func(a *availability) { a.nextProbeAt = time.Now().Add(c.minProbeInterval * overLimitIntervalFactor) })
		return err
	}
	if err != nil {
		c.updateAvailability(func(a *availability) { c.scheduleProbe(a, c.minProbeInterval) })
		return err
	}
	err = errors.Join(l.Fleet.UnparkModel(context.WithoutCancel(ctx), c.model.Name), releaseErr)
	if err == nil {
		now := time.Now()
		c.updateAvailability(func(a *availability) {
			*a = availability{answered: true, probedAt: now, nextProbeAt: now.Add(c.minProbeInterval)}
		})
	}
	return err
}

func (c *Client) sendProbe(ctx context.Context, account *ledger.BudgetAccount, atFullLimit bool) error {
	a := c.getAvailability()
	probe := call{Client: c, account: account, triesLeft: maxProbeTries, isProbe: true, timeout: min(probeTimeout, c.idleTimeout)}
	if a.parked != nil {
		probe.triesLeft, probe.timeout = 1, min(probeTimeout+time.Since(a.failingSince), c.idleTimeout)
	}
	probe.request = Request{Messages: []Message{{Role: User, Text: "Say OK."}}}
	atFullLimit = atFullLimit || a.probeAtFullLimit
	if !atFullLimit {
		probe.request.OutputLimit = probeOutputTokens
	}
	_, err := probe.run(ctx)
	rejection, rejected := errors.AsType[*ProviderError](err)
	switch {
	case !rejected || !rejection.last.isInvalidRequest():
		return err
	case c.model.Provider == config.PracticeProvider: // it is up, and replays only its own market's prompts
		return nil
	case !atFullLimit: // some servers refuse a limit that leaves no tokens for reasoning
		return c.sendProbe(ctx, account, true)
	}
	return err
}

// scheduleProbe sets the time of the next probe after one that got no reply.
func (c *Client) scheduleProbe(a *availability, minInterval time.Duration) {
	now := time.Now()
	if a.failingSince.IsZero() {
		a.failingSince = now
	}
	a.nextProbeAt = now.Add(min(max(now.Sub(a.failingSince)/4, minInterval), maxProbeInterval))
}

// park records a lockout or an outage in the client and the ledger, and returns its *ParkedError.
func (c *Client) park(ctx context.Context, l *ledger.Ledger, failed *failure) error {
	parking := fleet.Parking{Reason: failed.Error(), Transient: failed.kind == transient}
	parked := &ParkedError{Model: c.model.Name, Reason: parking.Reason}
	minInterval := c.minProbeInterval
	if !parking.Transient {
		minInterval *= lockoutIntervalFactor
	}
	c.updateAvailability(func(a *availability) {
		c.scheduleProbe(a, minInterval)
		if failed.retryAt.After(a.nextProbeAt) {
			parking.Until, a.nextProbeAt = failed.retryAt, failed.retryAt
		}
		parked.Until = a.nextProbeAt
		isLongOutage := parking.Transient && time.Since(a.failingSince) >= c.minProbeInterval*brokenIntervalFactor
		parked.IsBroken = failed.kind == permanent || isLongOutage && parking.Until.IsZero() && failed.status != http.StatusTooManyRequests
		a.parked, a.probedAt = parked, time.Now()
		// OpenRouter refuses an output limit that the credit cannot cover, so a small probe would prove nothing.
		a.probeAtFullLimit = failed.isInvalidRequest() || failed.status == http.StatusPaymentRequired
	})
	if err := l.Fleet.ParkModel(context.WithoutCancel(ctx), c.model.Name, parking); err != nil {
		return err
	}
	return parked
}
