// Package executor is the state machine that takes one attempt from its reservation to its settlement.
//
// Each step reads the attempt's stage from the market, stores what follows from it, and only then acts. So every step is
// idempotent, and a crash at any point loses nothing. The caller schedules the steps.
package executor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

const (
	// CallTimeout bounds one call to a market.
	CallTimeout = time.Minute
	// reserveTimeout is how long after an attempt's start its reservation is still retried.
	reserveTimeout = time.Minute
	// submitMargin is the time before an answer's deadline that is kept for its submission.
	submitMargin = 2 * time.Second
)

// Store persists one attempt.
type Store interface {
	// Record returns the attempt as of the latest successful write, without I/O.
	Record() Record
	// Apply stores update in one transaction.
	Apply(ctx context.Context, update Update) error
	// BeginExecuting enters Executing. It returns an error if this process may not execute the attempt now.
	BeginExecuting(ctx context.Context) error
}

// Solver produces the answer to one attempt's prompt.
type Solver interface {
	// Solve is retried after every error, and must not pay again for work that an earlier call did.
	Solve(ctx context.Context, task Task) (Solution, error)
}

// Task is the argument of Solver.Solve.
type Task struct {
	Deadline time.Time
	// IsRetry means that the attempt was already Executing.
	IsRetry bool
	// IsUrgent means that half of the time until Deadline has passed, so the bond is at risk.
	IsUrgent bool
}

// Solution is the result of Solver.Solve.
type Solution struct {
	Answer string
	// GaveUp is set if there is no submittable answer: Fail if the model is at fault, and otherwise Void. Reason says why.
	GaveUp market.Result
	Reason string
	Tries  []pricing.Try
}

// Approver obtains the operator's approval of one attempt's submission.
type Approver interface {
	// RequestApproval creates the request if there is none, and returns its status without waiting.
	RequestApproval(ctx context.Context, answer string) (Approval, error)
	// WithdrawApproval cancels a pending request.
	WithdrawApproval(ctx context.Context) error
}

// Approval is the status of an approval request. The zero value is a withdrawn request.
type Approval struct {
	IsAllowed, IsDenied bool
	// WaitsFor, if the request is pending, is the command that allows it.
	WaitsFor string
}

// Executor runs the steps of one attempt. All of its exported fields but Market are required. It is not safe for concurrent use.
type Executor struct {
	// Market is nil if the attempt's market was removed from the config.
	Market   market.Market
	Attempt  market.Attempt
	Store    Store
	Solver   Solver
	Approver Approver
	// VerdictTimeout returns how long the attempt waits for funding or a verdict before it is written off.
	VerdictTimeout func() time.Duration
	// CountEarlierAttempts returns the current value for Attempt.EarlierAttemptCount.
	CountEarlierAttempts func() int
	// OnRejected is called at each step that finds the answer rejected, until that verdict is final.
	OnRejected func()

	// bookedKeys caches the keys of the booked transfers. Losing it costs only a repeated write.
	bookedKeys []string
	// changed and marketInterval are from the latest Progress, if the attempt is in flight and the market signals changes.
	changed        <-chan struct{}
	marketInterval time.Duration
}

// Step performs the action for the attempt's stage at the market, and returns the wait before the next step.
// After an error, that wait is ComputeRetryWait's. The attempt needs no more steps once it is Ended.
func (e *Executor) Step(ctx context.Context) (Wait, error) {
	if e.Market == nil {
		return e.writeOffRemovedMarket(ctx)
	}
	progress, err := e.readProgress(ctx)
	if err != nil {
		return Wait{}, errors.Join(err, e.ReleaseSlotIfOverdue(ctx), e.writeOffIfOverdue(ctx))
	}
	if progress.Stage == market.Decided && progress.Final {
		return Wait{}, e.settle(ctx, progress)
	}
	if err := errors.Join(e.bookProgress(ctx, progress), e.writeOffIfOverdue(ctx)); err != nil {
		return Wait{}, err
	}

	record := e.Store.Record()
	gaveUp := record.GaveUp != ""
	switch progress.Stage {
	case market.Pending:
	case market.Unreserved:
		if !gaveUp {
			return e.Reserve(ctx)
		}
		if !slices.ContainsFunc(progress.Transfers, func(t market.Transfer) bool { return !t.Safe }) {
			return Wait{}, e.settle(ctx, progress)
		}
		err = e.enterState(ctx, Verifying)
	case market.Offered:
		if gaveUp {
			return e.releaseReservation(ctx)
		}
		err = e.enterState(ctx, Offered)
	case market.Held:
		deadline := cmp.Or(progress.Due, e.computeListedDeadline())
		switch {
		case gaveUp:
			return e.releaseReservation(ctx)
		case record.Answer != "":
			return e.submitAnswer(ctx, record.Answer, deadline)
		default:
			return Wait{}, e.solvePrompt(ctx, deadline.Add(-submitMargin))
		}
	case market.Submitted, market.Decided:
		if progress.Result == market.Fail && !gaveUp && record.Answer != "" && !progress.Unanswered {
			e.OnRejected()
		}
	}
	return e.newWait(max(e.computePollInterval(), progress.PollInterval)), err
}

// Reserve is Step for an attempt that is known to be Unreserved. Use it for a new attempt, to save a round trip to the market.
func (e *Executor) Reserve(ctx context.Context) (Wait, error) {
	// Round(0) selects the wall clock, which includes a suspend. After one, the accepted price is out of date.
	if e.Store.Record().Answer == "" && time.Now().Round(0).Sub(e.Attempt.StartedAt) > reserveTimeout {
		return Wait{}, e.GiveUp(ctx, market.Void, "the reservation timed out")
	}
	e.Attempt.EarlierAttemptCount = e.CountEarlierAttempts()
	return e.callMarket(ctx, e.Market.Reserve)
}

// GiveUp records that the attempt counts as result, for reason. The next step releases its reservation.
func (e *Executor) GiveUp(ctx context.Context, result market.Result, reason string) error {
	update := Update{GaveUp: result, Detail: reason}
	if e.Store.Record().State.InFlight() {
		update.State = GivingUp
	}
	return e.Store.Apply(ctx, update)
}

func (e *Executor) readProgress(ctx context.Context) (market.Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	e.changed, e.marketInterval = nil, 0
	progress, err := e.Market.Follow(ctx, e.Attempt)
	if e.Store.Record().State.InFlight() && progress.Changed != nil { // latency matters only while a slot is occupied
		e.changed, e.marketInterval = progress.Changed, min(progress.PollInterval, maxInFlightInterval)
	}
	return progress, err
}

// callMarket calls Reserve, Submit or GiveUp, and gives up on a permanent error.
func (e *Executor) callMarket(ctx context.Context, call func(context.Context, market.Attempt) error) (Wait, error) {
	callCtx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	err := call(callCtx, e.Attempt)
	switch {
	case !isPermanent(err):
		return e.newWait(max(minPollInterval, e.marketInterval)), err
	case e.Store.Record().GaveUp != "": // the reservation can only expire
		return Wait{}, e.enterState(ctx, Verifying)
	case errors.Is(err, market.ErrAnswerUnfit):
		return Wait{}, e.GiveUp(ctx, market.Fail, err.Error())
	}
	return Wait{}, e.GiveUp(ctx, market.Void, err.Error())
}

func (e *Executor) solvePrompt(ctx context.Context, deadline time.Time) error {
	if time.Now().After(deadline) {
		return e.GiveUp(ctx, market.Void, "the deadline passed before there was an answer")
	}
	isRetry := e.Store.Record().State == Executing
	if !isRetry {
		if err := e.Store.BeginExecuting(ctx); err != nil {
			return err
		}
	}
	solution, err := e.Solver.Solve(ctx, Task{Deadline: deadline, IsRetry: isRetry, IsUrgent: time.Until(deadline) < time.Since(e.Attempt.StartedAt)})
	if err != nil {
		return err
	}
	if solution.GaveUp != "" {
		return e.Store.Apply(ctx, Update{State: GivingUp, GaveUp: solution.GaveUp, Detail: solution.Reason, Tries: solution.Tries})
	}
	return e.Store.Apply(ctx, Update{State: Submitting, Answer: solution.Answer, Tries: solution.Tries})
}

func (e *Executor) submitAnswer(ctx context.Context, answer string, deadline time.Time) (Wait, error) {
	approval, err := e.Approver.RequestApproval(ctx, answer)
	switch {
	case err != nil:
		return Wait{}, err
	case approval.IsDenied:
		return Wait{}, e.GiveUp(ctx, market.Void, "the operator denied the submission")
	case approval.WaitsFor != "" && time.Until(deadline) > submitMargin:
		return e.newBlockedWait(approval.WaitsFor), nil
	case !approval.IsAllowed:
		return Wait{}, e.GiveUp(ctx, market.Void, "the submission was not approved in time")
	}
	wait, err := e.callMarket(ctx, func(ctx context.Context, attempt market.Attempt) error { return e.Market.Submit(ctx, attempt, answer) })
	if err != nil && time.Now().After(deadline) {
		return Wait{}, e.GiveUp(ctx, market.Void, "the answer could not be submitted before the deadline: "+err.Error())
	}
	return wait, err
}

func (e *Executor) releaseReservation(ctx context.Context) (Wait, error) {
	_, err := e.callMarket(ctx, e.Market.GiveUp)
	return e.newWait(e.computePollInterval()), err
}

// canEnter is false for the current state, and for a written-off attempt, which can only end.
func (e *Executor) canEnter(state State) bool {
	current := e.Store.Record().State
	return current != state && current != WrittenOff
}

// enterState moves to a state that needs no slot.
func (e *Executor) enterState(ctx context.Context, state State) error {
	if !e.canEnter(state) {
		return nil
	}
	return e.Store.Apply(ctx, Update{State: state})
}
