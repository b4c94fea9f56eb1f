package jobs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/executor"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

// worker runs one attempt under one fencing token. It is the executor's Store, Solver and Approver.
type worker struct {
	scheduler *Scheduler
	executor  executor.Executor
	token     ledger.FencingToken
	// attempt and answer cache the ledger's values.
	attempt ledger.Attempt
	answer  string

	// failureCount counts the consecutive failed steps.
	failureCount int
	hasPanicked  bool
}

func (s *Scheduler) newWorker(token ledger.FencingToken, attempt ledger.Attempt, texts ledger.AttemptTexts) *worker {
	w := &worker{scheduler: s, token: token, attempt: attempt, answer: texts.Answer}
	w.executor = executor.Executor{
		Market: s.markets[attempt.Market], Store: w, Solver: w, Approver: w,
		Attempt: market.Attempt{
			Key: s.Ledger.AttemptKey(attempt.ID), Prompt: texts.Prompt, StartedAt: attempt.StartedAt, Budget: s.Ledger.AttemptAccount(token),
		},
		VerdictTimeout:       func() time.Duration { return s.Config().VerdictTimeout },
		CountEarlierAttempts: w.countEarlierAttempts,
		OnRejected:           func() { w.updateEntry(func(e *registryEntry) { e.markFailing(w.attempt) }) },
	}
	return w
}

// readAttempt returns ledger.ErrStale unless token is valid. It checks that last, so no other node wrote what it read.
func (s *Scheduler) readAttempt(ctx context.Context, token ledger.FencingToken) (attempt ledger.Attempt, texts ledger.AttemptTexts, err error) {
	if attempt, err = s.Ledger.GetAttempt(ctx, token.AttemptID); err != nil {
		return attempt, texts, err
	}
	if texts, err = s.Ledger.GetTexts(ctx, token.AttemptID); err != nil {
		return attempt, texts, err
	}
	if isValid, err := s.Ledger.IsTokenValid(ctx, token); !isValid || err != nil {
		return attempt, texts, cmp.Or(err, ledger.ErrStale)
	}
	return attempt, texts, nil
}

// reloadAttempt refreshes the cache, since a commit whose reply was lost may have changed the attempt or moved it to another node.
func (w *worker) reloadAttempt(ctx context.Context) error {
	attempt, texts, err := w.scheduler.readAttempt(ctx, w.token)
	if err == nil {
		w.answer = texts.Answer
		w.setAttempt(attempt)
	}
	return err
}

// setAttempt replaces the cached attempt, and reports a change of state.
func (w *worker) setAttempt(attempt ledger.Attempt) {
	hasChanged := attempt.State != w.attempt.State
	w.attempt = attempt
	if hasChanged {
		w.scheduler.registry.setAttempt(attempt)
		w.scheduler.OnChange(attempt, &w.executor.Attempt.Prompt)
	}
}

func (w *worker) updateEntry(update func(*registryEntry)) {
	w.scheduler.registry.updateEntry(w.token.AttemptID, update)
}

func (w *worker) countEarlierAttempts() (count int) {
	for _, other := range w.scheduler.ListActivities() {
		if other.AttemptID < w.attempt.ID && other.Market == w.attempt.Market && other.State.InFlight() {
			count++
		}
	}
	return count
}

// Record implements executor.Store.
func (w *worker) Record() executor.Record { return w.attempt.ToRecord(w.answer) }

// Apply implements executor.Store.
func (w *worker) Apply(ctx context.Context, update executor.Update) error {
	attempt, err := w.scheduler.Ledger.AdvanceAttempt(ctx, w.token, update)
	if err == nil {
		w.answer = cmp.Or(update.Answer, w.answer)
		w.setAttempt(attempt)
	}
	return err
}

// BeginExecuting implements executor.Store. It returns ledger.ErrStale if the attempt was assigned to a less busy node.
func (w *worker) BeginExecuting(ctx context.Context) error {
	attempt, moved, err := w.scheduler.Ledger.BeginExecuting(ctx, w.token, w.scheduler.newEnqueueFunc(ctx))
	if err != nil {
		return err
	}
	w.setAttempt(attempt)
	if moved {
		return ledger.ErrStale
	}
	return nil
}

// RequestApproval implements executor.Approver.
func (w *worker) RequestApproval(ctx context.Context, answer string) (executor.Approval, error) {
	prompt := &w.executor.Attempt.Prompt
	approval, err := w.scheduler.Approver.RequestApproval(ctx, approvals.Approval{
		Key: "submit/" + w.executor.Attempt.Key, Action: config.Submit, Subject: prompt.Key(), Detail: answer,
		Summary: fmt.Sprintf("submit this answer to %s on %s, for %s", prompt.ID, prompt.Market, format.USD(prompt.RewardUSD)),
	}, w.attempt.SubmitAllowed)
	if approval.State == approvals.Pending {
		return executor.Approval{WaitsFor: fmt.Sprintf("`autoagent approve %d`", approval.ID)}, err
	}
	return executor.Approval{IsAllowed: approval.State == approvals.Allowed, IsDenied: approval.State == approvals.Denied}, err
}

// WithdrawApproval implements executor.Approver.
func (w *worker) WithdrawApproval(ctx context.Context) error {
	return approvals.LapsePending(ctx, w.scheduler.Ledger.DB, w.executor.Attempt.Prompt.Key())
}
