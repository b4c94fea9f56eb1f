package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// pollInterval is how often a busy or waiting run reads its control state from the ledger.
const pollInterval = 100 * time.Millisecond

// ErrPaused means that the operator has paused the run.
var ErrPaused = errors.New("the run is paused")

// controlState is the operator's current pause flag and limits for a run.
type controlState struct {
	paused bool
	limits record.Limits
}

// readControlState merges a worker's control state with its lead's. It returns an *endError if the run must end now. It is safe for
// concurrent use.
func (r *run) readControlState(ctx context.Context) (controlState, error) {
	var control controlState
	ids, settings := []string{r.id}, map[string]string{}
	if r.lead != nil {
		ids = []string{r.lead.id, r.id}
	}
	for _, id := range ids {
		row, err := runstore.GetRun(ctx, r.Ledger.DB, id)
		if err != nil {
			return control, err
		}
		if row.Control == runstore.RunStop {
			return control, newEndError(record.Stopped, "the operator stopped it")
		}
		control.paused = control.paused || row.Control == runstore.RunPause
		maps.Copy(settings, row.Settings)
	}
	var err error
	control.limits, err = record.ResolveLimits(r.Config().Run, settings)
	switch {
	case err != nil:
	case !r.deadline.IsZero() && !time.Now().Before(r.deadline):
		err = errDeadlinePassed
	case r.clock.elapsed() >= control.limits.Time:
		err = newLimitEndError(record.Time, fmt.Sprintf("it used its %s", control.limits.Time))
	}
	return control, err
}

var errDeadlinePassed error = &endError{record.End{State: record.LimitReached, Limit: record.Time, Why: "the prompt's time ran out", External: true}}

// applyControlState applies the control state between two steps. A paused goal blocks here.
func (r *run) applyControlState(ctx context.Context) error {
	control, err := r.readControlState(ctx)
	if err == nil && control.paused {
		control, err = r.waitWhilePaused(ctx)
	}
	if err != nil || control.limits.Equal(r.state.Limits) {
		return err
	}
	if r.mode.setsCostCap {
		if err := r.account.SetCap(ctx, control.limits.CostUSD); err != nil {
			return err
		}
	}
	return r.appendEvent(ctx, record.Event{Limits: &control.limits})
}

func (r *run) waitWhilePaused(ctx context.Context) (control controlState, err error) {
	if !r.mode.blocksWhileWaiting {
		return control, ErrPaused
	}
	if err := r.appendNote(ctx, "paused: `autoagent resume "+r.root().id+"` continues it"); err != nil {
		return control, err
	}
	err = r.pollUntil(ctx, Paused, "", func() (bool, error) {
		control, err = r.readControlState(ctx)
		return !control.paused, err
	})
	if err != nil {
		return control, err
	}
	return control, r.appendNote(ctx, "continuing")
}

// watchControlState cancels the current step when the run is stopped or times out. It returns when ctx is done.
func (r *run) watchControlState(ctx context.Context, cancel context.CancelCauseFunc) {
	var capUSD *decimal.Decimal
	for timeutil.Sleep(ctx, pollInterval) == nil {
		control, err := r.readControlState(ctx)
		if _, isEnd := errors.AsType[*endError](err); isEnd {
			cancel(err)
		}
		// A lead runs no step while its workers run, so update their cost cap here. The next poll retries a failure.
		if err == nil && len(*r.workers.Load()) > 0 && (capUSD == nil || !capUSD.Equal(control.limits.CostUSD)) && r.account.SetCap(ctx, control.limits.CostUSD) == nil {
			capUSD = &control.limits.CostUSD
		}
	}
}

// pollUntil polls until done returns true, with the run's stopwatch paused.
func (r *run) pollUntil(ctx context.Context, phase Phase, detail string, done func() (bool, error)) error {
	defer r.clock.pause()()
	if r.lead != nil {
		defer r.lead.clock.pause()()
	}
	r.reportPhase(phase, detail)
	for {
		if isDone, err := done(); isDone || err != nil {
			return err
		}
		if timeutil.Sleep(ctx, pollInterval) != nil {
			return context.Cause(ctx)
		}
	}
}

// stopwatch measures a run's active time. It is safe for concurrent use.
type stopwatch struct {
	mu          sync.Mutex
	accumulated time.Duration
	since       time.Time
	pauseCount  int
}

func newStopwatch(elapsed time.Duration) *stopwatch {
	return &stopwatch{accumulated: elapsed, since: time.Now()}
}

func (c *stopwatch) elapsed() time.Duration { return c.update(0) }

// pause stops the stopwatch until resume is called. Pauses nest.
func (c *stopwatch) pause() (resume func()) {
	c.update(1)
	return func() { c.update(-1) }
}

// add counts a duration that elapsed while the stopwatch was paused.
func (c *stopwatch) add(duration time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.accumulated += duration
}

func (c *stopwatch) update(pauseDelta int) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.pauseCount == 0 {
		c.accumulated += now.Sub(c.since)
	}
	c.since, c.pauseCount = now, c.pauseCount+pauseDelta
	return c.accumulated
}
