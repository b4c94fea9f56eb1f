package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/executor"
	"github.com/autoagent/autoagent/internal/ledger"
)

const (
	// minSnooze is the shortest wait for which a job returns to the queue instead of sleeping.
	minSnooze = 2 * time.Second
	// warnAfterFailures is the count of consecutive failed steps at which the error is logged as a warning.
	warnAfterFailures = 5
)

// jobArgs are the arguments of the job that runs one attempt until it ends.
type jobArgs struct{ ledger.FencingToken }

func (jobArgs) Kind() string { return "attempt" }

type stepFunc func(context.Context) (executor.Wait, error)

func (s *Scheduler) runJob(ctx context.Context, job *river.Job[jobArgs]) (err error) {
	s.activeJobIDs.Store(job.ID, true)
	defer s.activeJobIDs.Delete(job.ID)
	token := job.Args.FencingToken
	stepLock := s.registry.registerToken(token)
	stepLock.Lock()
	defer stepLock.Unlock()
	defer func() { // River would discard the job after 25 panics, and the attempt would keep its slot
		if value := recover(); value != nil {
			s.reportPanic(token.AttemptID, value)
			err = river.JobSnooze(stuckAfter)
		}
	}()

	attempt, texts, err := s.readAttempt(ctx, token)
	switch {
	case errors.Is(err, ledger.ErrStale), err == nil && attempt.State == executor.Ended:
		s.registry.removeEntry(token)
		return nil
	case err != nil:
		s.Log.Debug().Err(err).Int64("attemptId", token.AttemptID).Msg("cannot read the attempt from the ledger")
		return river.JobSnooze(minSnooze)
	}
	s.registry.setAttemptIfChanged(attempt)
	w := s.newWorker(token, attempt, texts)
	if snooze, isDone := w.runSteps(ctx, w.executor.Step); !isDone {
		return river.JobSnooze(snooze)
	}
	return nil
}

// runSteps runs firstStep and its successors until the attempt has ended or left this node (isDone), or must wait for minSnooze or more.
func (w *worker) runSteps(ctx context.Context, firstStep stepFunc) (snooze time.Duration, isDone bool) {
	for step := firstStep; w.attempt.State != executor.Ended; step = w.executor.Step {
		wait, err := w.runStep(ctx, step)
		if errors.Is(err, ledger.ErrStale) {
			break
		}
		if err != nil {
			wait = w.executor.ComputeRetryWait(err, w.failureCount)
		}
		if wait.WaitsFor != "" {
			err = nil // a blocked step is not a failure
			w.updateEntry(func(e *registryEntry) { e.WaitsFor = wait.WaitsFor })
		}
		switch {
		case ctx.Err() != nil:
			return 0, false
		case err != nil: // no snooze, since that needs the database, which may be the cause
			w.recordStepFailure(err)
		default:
			w.failureCount = 0
			w.updateEntry(func(e *registryEntry) { e.failingSince = time.Time{} })
			if wait.Duration >= minSnooze {
				return wait.Duration, false
			}
		}
		select {
		case <-time.After(wait.Duration):
		case <-wait.Changed:
		case <-ctx.Done():
		}
		if err != nil && errors.Is(w.reloadAttempt(ctx), ledger.ErrStale) {
			break
		}
	}
	w.scheduler.registry.removeEntry(w.token)
	return 0, true
}

// runStep calls step, and converts a panic to a transient error.
func (w *worker) runStep(ctx context.Context, step stepFunc) (wait executor.Wait, err error) {
	w.updateEntry(func(e *registryEntry) { e.stepTimeoutAt = time.Now().Add(2 * executor.CallTimeout) })
	defer func() {
		w.updateEntry(func(e *registryEntry) { e.stepTimeoutAt = time.Time{} })
		value := recover()
		if value == nil {
			return
		}
		if !w.hasPanicked { // a panic usually recurs on each retry
			w.hasPanicked = true
			w.scheduler.reportPanic(w.attempt.ID, value)
		}
		err = errors.Join(fmt.Errorf("panic: %v", value), w.executor.ReleaseSlotIfOverdue(ctx))
	}()
	return step(ctx)
}

// reportPanic must be called by the deferred function that recovered value, so that the stack is the panic's.
func (s *Scheduler) reportPanic(attemptID int64, value any) {
	s.Log.Error().Str("event", "panic").Int64("attemptId", attemptID).Bytes("stack", debug.Stack()).
		Msgf("attempt %d panicked, and will be retried: %v", attemptID, value)
	if s.OnPanic != nil {
		s.OnPanic(attemptID, value)
	}
}

// recordStepFailure counts err and logs it, as a warning once it has recurred.
func (w *worker) recordStepFailure(err error) {
	w.failureCount++
	w.updateEntry(func(e *registryEntry) { e.failingSince, e.lastError = cmp.Or(e.failingSince, time.Now()), err })
	level := zerolog.DebugLevel
	if w.failureCount%100 == warnAfterFailures {
		level = zerolog.WarnLevel
	}
	w.scheduler.Log.WithLevel(level).Int64("attemptId", w.attempt.ID).Str("market", w.attempt.Market).Str("promptId", w.attempt.PromptID).
		Err(err).Msgf("attempt %d is stuck %s, and will be retried", w.attempt.ID, w.attempt.State)
}
