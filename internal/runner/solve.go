package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/verifier"
)

const titleWidth = 100

// Task is a market's prompt to answer.
type Task struct {
	// RunID identifies the run record. Solving a task again with the same RunID resumes it.
	RunID  string
	Prompt market.Prompt
	// Models is the plan: each is the fallback if the previous one returns no answer that passes the public check.
	Models []string
	// Account pays for this run alone. The caller releases it.
	Account *ledger.BudgetAccount
	// Deadline is the deadline. Zero means none.
	Deadline time.Time
	// Policy is llm.RetryRequest unless the prompt is reserved. With any other policy, an outage or an exhausted budget is a retryable
	// error and does not end the run.
	Policy llm.RetryPolicy
	// OnStatus, if set, receives progress updates. It must not block.
	OnStatus func(Status)
}

// Solution is the result of a task.
type Solution struct {
	// Answer is the last answer, whether or not it is submittable.
	Answer string
	// Submittable means that Answer is complete, contains no secret, and has passed the public check if there is one.
	Submittable bool
	// Reason is the reason that Answer is not submittable.
	Reason string
	// ModelAtFault means that the cause is the model's output, and not a stop, a deadline or a provider.
	ModelAtFault bool
	// Tries has one entry for each model that replied.
	Tries []pricing.Try
}

// Solve answers a prompt. Every error is retryable: ctx is done, each remaining model is parked (*llm.ParkedError) or failing, a
// risk.Limit is reached, the run is paused (ErrPaused), or the machine failed. Any other result is a Solution.
func (e *Engine) Solve(ctx context.Context, task Task) (Solution, error) {
	row := runstore.Run{ID: task.RunID, Kind: runstore.PromptRun, AccountID: task.Account.ID(), Title: format.SanitizeLine(secret.Redact(task.Prompt.Text), titleWidth)}
	if _, err := runstore.AddRun(ctx, e.Ledger.DB, row); err != nil {
		return Solution{}, err
	}
	r, err := e.loadRun(ctx, task.RunID, promptMode, task.Account, Watcher{OnStatus: task.OnStatus})
	if err != nil {
		return Solution{}, err
	}
	r.deadline, r.retryPolicy = task.Deadline, task.Policy
	if r.isReserved() && task.Prompt.BondUSD.IsPositive() {
		r.bondedPrompt = &task.Prompt
	}
	if r.state.End == nil {
		if err := r.recordEnd(ctx, r.runPlan(ctx, task)); err != nil {
			return Solution{}, err
		}
		if hasWorkspaceFiles(&task.Prompt) {
			sandbox.ForceRemoveAll(getRunDir(e.Config(), r.id)) // left over by a killed process
		}
	}
	return r.buildSolution(&task.Prompt), nil
}

// runPlan runs each model in order. It returns an *endError or a retryable error.
func (r *run) runPlan(ctx context.Context, task Task) error {
	if !task.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, task.Deadline, errDeadlinePassed)
		defer cancel()
	}
	unavailable := newExternalEndError("the plan has no model")
	plan := r.getRemainingModels(task.Models)
	for i, model := range plan {
		r.hasFallback = i < len(plan)-1
		err := r.runModelTurn(ctx, &task.Prompt, model, len(plan)-i)
		if isModelUnavailable(err) && ctx.Err() == nil {
			unavailable = err
			continue
		}
		end, ok := errors.AsType[*endError](err)
		if !ok && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// A limit ends the whole run, except for the cost limit: the next model may be cheaper.
		canFallBack := ok && (end.State == record.Failed || end.State == record.RetriesExhausted || end.Limit == record.Cost)
		if !canFallBack || !r.hasFallback || r.state.Conversation.HasPassedGates() {
			return err
		}
		if err := r.appendEvent(ctx, record.Event{FallbackReason: &end.Why}); err != nil {
			return err
		}
	}
	return unavailable
}

func isModelUnavailable(err error) bool {
	_, parked := errors.AsType[*llm.ParkedError](err)
	_, failing := errors.AsType[*llm.ProviderError](err)
	return parked || failing
}

// getRemainingModels returns plan without the models whose turn has ended. A model with work in progress continues, in preference to
// an earlier one that was skipped while parked.
func (r *run) getRemainingModels(plan []string) (remaining []string) {
	for _, model := range plan {
		switch conversation := r.state.FindConversation(model); {
		case slices.Contains(remaining, model), conversation != nil && conversation.FallbackReason != "":
		case conversation != nil && conversation == r.state.Conversation && conversation.Reply != nil:
			remaining = []string{model}
		default:
			remaining = append(remaining, model)
		}
	}
	return remaining
}

// runModelTurn runs one model, which may use 1/remainingModelCount of the remaining rounds.
func (r *run) runModelTurn(ctx context.Context, prompt *market.Prompt, model string, remainingModelCount int) error {
	// Solve is retried repeatedly while a model is parked, and must not append an event each time.
	if conversation := r.state.FindConversation(model); conversation == nil || conversation.AwaitsReply() {
		if _, err := r.readControlState(ctx); err != nil {
			return err
		}
		client, err := r.getClient(ctx, model)
		if err == nil {
			err = client.CheckAvailable(ctx, r.account, r.retryPolicy)
		}
		if _, isEnd := errors.AsType[*endError](err); err != nil && !isEnd { // an *endError is recorded after the Turn event
			return err
		}
	}
	if conversation := r.state.Conversation; conversation == nil || conversation.Model != model {
		turn := record.Turn{Model: model}
		if r.state.FindConversation(model) == nil {
			turn.System, turn.Text = buildPromptMessages(prompt)
		}
		if err := r.appendEvent(ctx, record.Event{Turn: &turn}); err != nil {
			return err
		}
	}
	if err := r.applyControlState(ctx); err != nil {
		return err
	}
	previousRounds := r.state.Rounds - r.state.Conversation.Rounds
	r.lastRound = previousRounds + max((r.state.Limits.Rounds-previousRounds)/remainingModelCount, 1)

	if check := prompt.Check; check != nil {
		if err := verifier.Validate(*check); err != nil {
			return newExternalEndError(err.Error())
		}
		if err := verifier.CheckRunnable(*check); err != nil { // the operator can still fix the machine
			return err
		}
		r.gates = []gate{r.newPublicCheckGate(prompt)}
	}
	if hasWorkspaceFiles(prompt) {
		cleanup, err := r.createWorkspace(prompt.Check)
		if err != nil {
			return err
		}
		defer cleanup()
	}
	return r.runSteps(ctx)
}

func (r *run) buildSolution(prompt *market.Prompt) Solution {
	end := r.state.End
	solution := Solution{Submittable: end.State.Succeeded(), Reason: end.Why}
	for _, conversation := range r.state.Conversations {
		if conversation.Reply != nil {
			solution.Tries = append(solution.Tries, conversation.Try)
		}
		if conversation.Reply != nil && (conversation == r.state.Conversation || r.state.Conversation.Reply == nil) {
			solution.Answer = getAnswer(prompt, conversation)
		}
	}
	// Files that pass the check are submittable even if a limit prevented the model's final reply.
	if conversation := r.state.Conversation; conversation != nil && conversation.HasPassedGates() && end.State != record.Stopped && !conversation.Reply.ContainedSecret {
		solution.Submittable, solution.Reason = true, ""
	}
	solution.ModelAtFault = !solution.Submittable && r.isModelAtFault()
	if secret.ContainsAny(solution.Answer) {
		solution.Answer, solution.Reason = secret.Redact(solution.Answer), "the answer held a secret"
		solution.Submittable, solution.ModelAtFault = false, true
	}
	return solution
}

// isModelAtFault reports whether the model's replies caused a run to end without a submittable answer.
func (r *run) isModelAtFault() bool {
	conversation, end := r.state.Conversation, r.state.End
	if conversation == nil || conversation.Reply == nil || end.External || end.State == record.Stopped {
		return false
	}
	// Charges for failed requests may have left too little of the cost cap for a complete reply.
	costCapBound := end.Limit == record.Cost || conversation.Reply.Stop == llm.Truncated && conversation.Reply.LimitLowered
	return !costCapBound || !r.state.FailedCostUSD.IsPositive()
}

func getAnswer(prompt *market.Prompt, conversation *record.Conversation) string {
	if hasWorkspaceFiles(prompt) {
		return encodeChangedFiles(prompt.Check, conversation.Files)
	}
	return conversation.Reply.Text
}
