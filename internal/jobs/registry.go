package jobs

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/autoagent/autoagent/internal/dispatch"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
)

// NewActivity returns the fields of an Activity that the ledger stores.
func NewActivity(a *ledger.Attempt) status.Activity {
	return status.Activity{
		AttemptID: a.ID, Market: a.Market, PromptID: a.PromptID, State: a.State, Since: a.ChangedAt, Expected: a.Quote.Duration,
		StakeUSD: a.Quote.BondUSD.Add(a.Quote.ProtocolUSD), SpareUSD: dispatch.SpareHold(a.Quote.HoldUSD, a.Quote.CostUSD), StartedAt: a.StartedAt,
	}
}

// ListLocalActivities lists this node's unfinished attempts, oldest first.
func (s *Scheduler) ListLocalActivities() []status.Activity {
	return s.registry.listActivities(func(*status.Activity) bool { return true })
}

// attemptRegistry is the in-memory status of this node's attempts. The ledger is authoritative.
type attemptRegistry struct {
	mu      sync.Mutex
	entries map[int64]*registryEntry
}

type registryEntry struct {
	status.Activity
	// epoch is that of the newest token that this node has had.
	epoch int64
	// stepLock is held by the goroutine that runs the attempt's steps.
	stepLock sync.Mutex
	// failingSince is the time of the first of the consecutive failed steps, and lastError is the latest one's.
	failingSince time.Time
	lastError    error
	// stepTimeoutAt is when the step in progress should have returned. It is zero between steps.
	stepTimeoutAt time.Time
}

// stuckAfter is how long the steps of an attempt in flight may fail before it counts as stuck.
const stuckAfter = 30 * time.Second

func (e *registryEntry) describeStuck() string {
	switch {
	case !e.State.InFlight():
	case !e.failingSince.IsZero() && time.Since(e.failingSince) > stuckAfter:
		return "its steps keep failing: " + format.SanitizeLine(secret.Redact(e.lastError.Error()), 200)
	case !e.stepTimeoutAt.IsZero() && time.Now().After(e.stepTimeoutAt):
		return "its current step has not returned"
	}
	return ""
}

func (e *registryEntry) markFailing(a ledger.Attempt) {
	e.Failing, e.LossUSD = a.Result == "", a.CostUSD.Add(a.Quote.BondUSD)
}

func (r *attemptRegistry) updateEntry(id int64, update func(*registryEntry)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[int64]*registryEntry{}
	}
	if r.entries[id] == nil {
		r.entries[id] = &registryEntry{}
	}
	update(r.entries[id])
}

func (r *attemptRegistry) setAttempt(a ledger.Attempt) {
	r.updateEntry(a.ID, func(e *registryEntry) {
		e.Activity = NewActivity(&a)
		if a.GaveUp == market.Fail {
			e.markFailing(a)
		}
	})
}

// setAttemptIfChanged preserves the details of an entry whose state is unchanged.
func (r *attemptRegistry) setAttemptIfChanged(a ledger.Attempt) {
	var isUnchanged bool
	r.updateEntry(a.ID, func(e *registryEntry) { isUnchanged = e.State == a.State })
	if !isUnchanged {
		r.setAttempt(a)
	}
}

// registerToken records token's epoch, and returns the attempt's stepLock.
func (r *attemptRegistry) registerToken(token ledger.FencingToken) (stepLock *sync.Mutex) {
	r.updateEntry(token.AttemptID, func(e *registryEntry) { stepLock, e.epoch = &e.stepLock, max(e.epoch, token.Epoch) })
	return stepLock
}

// removeEntry removes an attempt, unless it was reassigned to this node with a newer token.
func (r *attemptRegistry) removeEntry(token ledger.FencingToken) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[token.AttemptID]; e != nil && e.epoch <= token.Epoch {
		delete(r.entries, token.AttemptID)
	}
}

func (r *attemptRegistry) listActivities(include func(*status.Activity) bool) (list []status.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range r.entries {
		if entry.State != "" && entry.State != ledger.Ended && include(&entry.Activity) {
			entry.Stuck = entry.describeStuck()
			list = append(list, entry.Activity)
		}
	}
	slices.SortFunc(list, func(a, b status.Activity) int { return cmp.Compare(a.AttemptID, b.AttemptID) })
	return list
}

func (r *attemptRegistry) listTokens() (tokens []ledger.FencingToken) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, entry := range r.entries {
		tokens = append(tokens, ledger.FencingToken{AttemptID: id, Epoch: entry.epoch})
	}
	return tokens
}
