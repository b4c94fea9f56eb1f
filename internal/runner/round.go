package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
)

const (
	bytesPerToken = 4
	// minOutputTokens is the smallest output limit with which another round is started.
	minOutputTokens = 128
)

// runSteps runs steps until the model's turn ends. It returns an *endError or a retryable error, after its goroutines have exited.
func (r *run) runSteps(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var supervisor sync.WaitGroup
	supervisor.Go(func() { r.watchControlState(ctx, cancel) })
	defer func() {
		cancel(nil)
		supervisor.Wait()
		r.jobs.running.Wait()
	}()
	for {
		err := r.runStep(ctx)
		if _, isEnd := errors.AsType[*endError](err); isEnd {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// runStep performs the next action that the run's state requires.
func (r *run) runStep(ctx context.Context) error {
	if err := r.applyControlState(ctx); err != nil {
		return err
	}
	conversation, hasJobs := r.state.Conversation, len(r.state.Jobs) > 0
	switch {
	case r.needsUncommittedCheck:
		r.needsUncommittedCheck = false
		return r.confirmUncommittedChanges(ctx)
	case conversation == nil:
		return r.startConversation(ctx)
	case r.mode.endsOnUnusableReply && conversation.Reply != nil && conversation.Reply.InvalidReason() != "":
		return newEndError(record.Failed, "the reply "+conversation.Reply.InvalidReason())
	case len(conversation.Pending) > 0 && len(r.tools) == 0:
		return newEndError(record.Failed, "the reply called a tool, and there are none")
	case len(conversation.Pending) > 0:
		return r.invokeTool(ctx, conversation.Pending[0])
	case hasJobs && (conversation.Stopped || r.jobs.hasFinishedJob(r.state.Jobs) || r.state.Rounds >= r.state.Limits.Rounds):
		return r.collectJob(ctx)
	case conversation.GatesDue && len(r.gates) > 0 && !hasJobs:
		return r.runGate(ctx, conversation.NextGate)
	}

	answered := conversation.Stopped && conversation.Reply.InvalidReason() == ""
	switch {
	case conversation.HasPassedGates() && (answered || r.mode.endsWhenGatesPass):
		return newEndError(record.GatesPassed, "")
	case answered && len(r.gates) == 0:
		return newEndError(record.Done, "")
	case conversation.Stopped:
		return r.sendContinuation(ctx)
	case conversation.Verdict != nil && !conversation.VerdictSent && !conversation.GatesDue:
		return r.appendEvent(ctx, record.Event{Message: &record.Message{Text: formatGateReport(conversation.Verdict)}})
	}
	return r.requestReply(ctx)
}

// sendContinuation sends a continuation to a model that stopped without a passing answer, or ends its turn.
func (r *run) sendContinuation(ctx context.Context) error {
	conversation, limits := r.state.Conversation, r.state.Limits
	message := record.Message{Continuation: true}
	if invalidReason := conversation.Reply.InvalidReason(); invalidReason != "" {
		message.Text = "Your reply " + invalidReason + ". Go on with the work, in small steps."
	} else {
		message.Gate, message.Text = conversation.Verdict.Name, formatGateReport(conversation.Verdict)+"\n\n"+r.getRetryInstruction()
		switch retries := r.state.Retries[message.Gate]; {
		case r.hasFallback:
			return newEndError(record.RetriesExhausted, "the answer failed "+message.Gate)
		case r.mode.endsOnUnusableReply && conversation.IsRepeatedAnswer:
			return newEndError(record.RetriesExhausted, "the model repeated an answer that fails "+message.Gate)
		case retries >= limits.GateRetries:
			return newEndError(record.RetriesExhausted, fmt.Sprintf("%s still fails after %d of %d retries", message.Gate, retries, limits.GateRetries))
		}
	}
	if r.state.Continuations >= limits.Continuations {
		return newLimitEndError(record.Continuations, "it used its "+format.Plural(limits.Continuations, "continuation"))
	}
	if _, err := r.getOutputLimit(len(message.Text)); err != nil {
		return err
	}
	return r.appendEvent(ctx, record.Event{Message: &message})
}

// getOutputLimit returns the output limit of the next request, with extraBytes added to the conversation. It returns an *endError if
// the limits allow no further round.
func (r *run) getOutputLimit(extraBytes int) (int64, error) {
	conversation, limits, root := r.state.Conversation, r.state.Limits, r.root()
	if r.state.Rounds >= limits.Rounds {
		return 0, newLimitEndError(record.Rounds, "it used its "+format.Plural(limits.Rounds, "round"))
	}
	if r.hasFallback && r.state.Rounds >= r.lastRound {
		return 0, newEndError(record.Failed, "the model used its share of the rounds")
	}
	remainingTokens := (limits.Tokens - root.getTotalStatus().Tokens) / int64(max(len(*root.workers.Load()), 1))
	if !r.mode.exemptsFirstInput || conversation.Reply != nil {
		remainingTokens -= r.estimateInputTokens() + int64(extraBytes/bytesPerToken)
	}
	if remainingTokens < minOutputTokens {
		return 0, newLimitEndError(record.Tokens, fmt.Sprintf("another round would pass its %d tokens", limits.Tokens))
	}
	return remainingTokens, nil
}

// estimateInputTokens returns the provider's token count for the previous round, plus an estimate for the text added since.
func (r *run) estimateInputTokens() int64 {
	conversation := r.state.Conversation
	var countedTokens int64
	byteCount := 0
	if conversation.Reply != nil {
		countedTokens = conversation.Reply.Usage.Total()
	} else {
		byteCount = len(conversation.System)
		for _, tool := range r.tools {
			byteCount += len(tool.Description) + len(tool.Schema)
		}
	}
	if last := conversation.Messages[len(conversation.Messages)-1]; last.Role == llm.User {
		byteCount += len(last.Text)
		for _, result := range last.ToolResults {
			byteCount += len(result.Text)
		}
	}
	return countedTokens + int64(byteCount/bytesPerToken)
}

// requestReply calls the model and records its reply.
func (r *run) requestReply(ctx context.Context) error {
	outputLimit, err := r.getOutputLimit(0)
	if err != nil {
		return err
	}
	conversation := r.state.Conversation
	client, err := r.getClient(ctx, conversation.Model)
	if err != nil {
		return err
	}

	r.reportPhase(Thinking, "")
	thinking := *r.status.Load()
	request := llm.Request{System: conversation.System, Messages: conversation.Messages, OutputLimit: outputLimit, Policy: r.retryPolicy, OnProgress: func(tokens int64) {
		status := thinking
		status.OutputTokens = tokens
		r.publishStatus(&status)
	}}
	if r.bondedPrompt != nil {
		request.RemainingCapUSD = r.Config().MaxCostPerPromptUSD.Sub(r.bondedPrompt.ProtocolCapUSD).Sub(r.state.CostUSD)
		request.ReservesRetry = r.state.FailedCostUSD.IsZero()
	}
	for _, tool := range r.tools {
		request.Tools = append(request.Tools, tool.Tool)
	}

	callLock := &r.root().callLock
	err = r.callModel(ctx, callLock.RLocker(), client, request)
	if _, isOverLimit := errors.AsType[risk.Limit](err); isOverLimit && r.lead != nil {
		// Other workers' holds may have used the headroom, so retry once with no call in flight.
		err = r.callModel(ctx, callLock, client, request)
	}
	if parked, ok := errors.AsType[*llm.ParkedError](err); ok && r.mode.blocksWhileWaiting {
		if parked.IsBroken {
			return endUnlessCanceled(ctx, fmt.Errorf("model %s: %s", parked.Model, parked.Reason))
		}
		return r.waitWhileParked(ctx, parked)
	}
	if failed, ok := errors.AsType[*llm.ProviderError](err); ok && (!r.isReserved() || !failed.IsTransient()) {
		return endUnlessCanceled(ctx, err)
	}
	// Other attempts, the daily reset or the operator can free budget. A cost cap exhausted by the model's own replies is final.
	if r.isReserved() && (!errors.Is(err, risk.CostCap) || r.state.FailedCostUSD.IsPositive() && !r.hasFallback) {
		return err
	}
	return endIfOverBudget(err)
}

// isReserved reports whether the run answers a reserved prompt, which it must not abandon before the deadline.
func (r *run) isReserved() bool { return r.retryPolicy != llm.RetryRequest }

// getClient returns the client of the named model. For a reserved prompt, invalid model settings are a *llm.ParkedError, since the
// operator can still fix them. For other runs they are an *endError.
func (r *run) getClient(ctx context.Context, name string) (client *llm.Client, err error) {
	if model, ok := r.Config().Model(name); !ok {
		err = errors.New("the model " + name + " is no longer in the config")
	} else if client, err = r.Pool.GetClient(ctx, model); err == nil {
		return client, nil
	}
	if r.isReserved() {
		return nil, &llm.ParkedError{Model: name, Until: time.Now(), Reason: err.Error()}
	}
	return nil, endUnlessCanceled(ctx, err)
}

// callModel makes one call while holding lock, and records its reply or its failure and cost.
func (r *run) callModel(ctx context.Context, lock sync.Locker, client *llm.Client, request llm.Request) error {
	lock.Lock()
	defer lock.Unlock()
	if r.isReserved() { // only the request that gets a reply counts toward run.maxTime and the model's measured speed
		defer r.clock.pause()()
	}
	var event record.Event
	var row runstore.RunEvent
	reply, err := client.Call(ctx, r.account, request, func(tx *database.Tx, reply llm.Reply) (err error) {
		if event.Reply != nil {
			return runstore.EnsureRunEvent(ctx, tx, row)
		}
		if r.isReserved() {
			r.clock.add(reply.Duration)
		}
		event.Reply = &record.Reply{Reply: reply}
		if row, err = r.applyEvent(&event); err != nil {
			return err
		}
		return runstore.AddRunEvent(ctx, tx, row)
	})
	if event.Reply != nil {
		return r.finishCommit(&event, err)
	}
	if _, isProviderError := errors.AsType[*llm.ProviderError](err); isProviderError || reply.CostUSD.IsPositive() {
		return cmp.Or(r.appendEvent(ctx, record.Event{NoReply: &record.NoReply{Error: err.Error(), CostUSD: reply.CostUSD}}), err)
	}
	return err
}

// endIfOverBudget converts a risk.Limit to an *endError, and returns other errors unchanged.
func endIfOverBudget(err error) error {
	if limit, isOverLimit := errors.AsType[risk.Limit](err); isOverLimit {
		return newLimitEndError(record.Cost, limit.Error())
	}
	return err
}

// endUnlessCanceled converts err to an *endError, unless ctx is done and may have caused it.
func endUnlessCanceled(ctx context.Context, err error) error {
	return cmp.Or(ctx.Err(), newExternalEndError(err.Error()))
}

// waitWhileParked blocks until parked.Until.
func (r *run) waitWhileParked(ctx context.Context, parked *llm.ParkedError) error {
	if err := r.appendNote(ctx, parked.Error()); err != nil {
		return err
	}
	return r.pollUntil(ctx, Parked, "until "+parked.Until.In(r.Config().Timezone).Format(time.TimeOnly), func() (bool, error) {
		return !time.Now().Before(parked.Until), nil
	})
}
