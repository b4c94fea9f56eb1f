package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/executor"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/market"
)

// Solver produces the answer to a prompt. runner.Engine.Solve states the contract.
type Solver interface {
	Solve(context.Context, runner.Task) (runner.Solution, error)
}

// pausedError is runner.ErrPaused as an executor.BlockedError.
type pausedError struct {
	error
	runID string
}

func (e pausedError) WaitsFor() string { return "`autoagent resume " + e.runID + "`" }

// Solve implements executor.Solver. If the models are parked on this node only, it moves the attempt to another.
func (w *worker) Solve(ctx context.Context, task executor.Task) (executor.Solution, error) {
	s := w.scheduler
	models, err := w.selectModels(ctx, task.IsUrgent)
	if err != nil {
		return executor.Solution{}, err
	}
	policy := llm.ProbeOnFailure
	if task.IsRetry && !task.IsUrgent {
		riskState, err := s.Ledger.ReadRiskState(ctx)
		if err != nil {
			return executor.Solution{}, err
		}
		if riskState.Breaker.Pause != "" {
			policy = llm.WaitWhileParked
		}
	}
	runID := runner.AttemptRunID(w.attempt.ID)
	w.updateEntry(func(e *registryEntry) { e.stepTimeoutAt = task.Deadline.Add(executor.CallTimeout) })
	solution, err := s.Solver.Solve(ctx, runner.Task{
		RunID: runID, Prompt: w.executor.Attempt.Prompt, Models: models, Account: s.Ledger.AttemptAccount(w.token), Deadline: task.Deadline, Policy: policy,
		OnStatus: func(status runner.Status) {
			w.updateEntry(func(e *registryEntry) { e.Run, e.WaitsFor = status, "" })
		},
	})
	if _, isParked := errors.AsType[*llm.ParkedError](err); isParked {
		moved, err := s.Ledger.MoveAttempt(ctx, w.token, models, s.newEnqueueFunc(ctx))
		if moved || err != nil {
			return executor.Solution{}, cmp.Or(err, ledger.ErrStale)
		}
	}
	if errors.Is(err, runner.ErrPaused) {
		err = pausedError{err, runID}
	}
	result := executor.Solution{Answer: solution.Answer, Reason: solution.Reason, Tries: solution.Tries}
	switch {
	case solution.Submittable:
	case solution.ModelAtFault:
		result.GaveUp = market.Fail
	default:
		result.GaveUp = market.Void
	}
	return result, err
}

// selectModels returns the plan. If its last model is unavailable, the cheapest available one is appended to save the bond.
// That fallback was not priced for the prompt, so during a transient outage it is used only if isUrgent.
func (w *worker) selectModels(ctx context.Context, isUrgent bool) ([]string, error) {
	parked, err := w.scheduler.Ledger.Fleet.ListParked(ctx)
	plan := w.attempt.Quote.Models
	var fallbacks []config.Model
	for _, model := range w.scheduler.Config().Models {
		parking, isParked := parked[model.Name]
		switch {
		case !slices.Contains(plan, model.Name) && !isParked:
			fallbacks = append(fallbacks, model)
		case model.Name == plan[len(plan)-1] && (!isParked || parking.Transient && !isUrgent):
			return plan, err
		}
	}
	if len(fallbacks) == 0 {
		return plan, err
	}
	cheapest := slices.MinFunc(fallbacks, func(a, b config.Model) int { return a.Cost(1, 1).Cmp(b.Cost(1, 1)) })
	return append(slices.Clone(plan), cheapest.Name), err
}
