// Package runner runs a model in rounds until its gates pass or a limit is reached, on a market's prompt (Solve) or the operator's
// goal (RunGoal). Each step is stored before the next starts, and a reply is stored with its bill, so a killed run pays for no stored
// reply twice.
package runner

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/market"
)

// Engine executes runs. It is safe for concurrent use.
type Engine struct {
	Ledger *ledger.Ledger
	Pool   *llm.Pool
	// Config returns the current config. It is called at each step, so a reload applies to runs in progress.
	Config func() *config.Config
	// Log gets a debug line for each step.
	Log zerolog.Logger
}

// Phase is what a run is doing.
type Phase string

// The phases.
const (
	Thinking         Phase = "thinking"
	Working          Phase = "working"
	Checking         Phase = "checking"
	AwaitingApproval Phase = "waiting for approval"
	Parked           Phase = "parked"
	Paused           Phase = "paused"
)

// Status is a run's progress. A lead's Tokens and CostUSD include its workers'.
type Status struct {
	record.Usage
	Limits    record.Limits `json:"limits"`
	Model     string        `json:"model"`
	TodosDone int           `json:"todosDone"`
	Todos     int           `json:"todos"`
	End       *record.End   `json:"end,omitempty"`

	RunID string `json:"-"`
	Phase Phase  `json:"-"`
	// Detail is untrusted text, such as the command that is running.
	Detail string `json:"-"`
	// OutputTokens is the estimated number of tokens received, in the Thinking phase.
	OutputTokens int64 `json:"-"`
}

// Watcher has the callbacks of a run and its workers. They may be nil, and are called concurrently.
type Watcher struct {
	OnStatus func(Status)
	// OnEvent is called once an event is stored.
	OnEvent func(runID string, event *record.Event)
	// OnApprovalRequest is called when a run blocks on an approval. waitCtx is done when it unblocks.
	OnApprovalRequest func(waitCtx context.Context, question ApprovalRequest)
}

// run is the in-memory state of an active run. One goroutine owns it, except for the fields noted below.
type run struct {
	*Engine
	Watcher
	id      string
	mode    mode
	account *ledger.BudgetAccount
	state   *record.State
	clock   *stopwatch
	// writeErr is the error of a failed write. state may then be ahead of the record, so no more events are appended.
	writeErr error

	// goal is nil for a run on a prompt, and deadline is zero for a goal.
	goal     *Goal
	deadline time.Time
	// retryPolicy is Task.Policy.
	retryPolicy llm.RetryPolicy
	// bondedPrompt is the run's prompt if a bond is staked on it, and otherwise nil.
	bondedPrompt *market.Prompt
	// needsUncommittedCheck means that the workspace must be checked for uncommitted changes before autonomous work starts.
	needsUncommittedCheck bool
	// hasFallback means that another model follows if this one's answer fails.
	hasFallback bool
	// lastRound, if set, ends this model's turn early enough to leave rounds for the others.
	lastRound int

	workspace *workspace.Workspace
	// tempDir contains a prompt's workspace and build cache, for one model's turn in this process.
	tempDir string
	// readOnly lists what commands may not change.
	readOnly []string
	tools    []tool
	gates    []gate
	jobs     backgroundJobs

	// lead is set on a worker. Workers hold their lead's callLock during a model call.
	lead     *run
	callLock sync.RWMutex
	// status is the last published Status, excluding workers. Other goroutines read status and workers.
	status  atomic.Pointer[Status]
	workers atomic.Pointer[[]*run]
}

// loadRun restores a run from its stored events.
func (e *Engine) loadRun(ctx context.Context, id string, mode mode, account *ledger.BudgetAccount, watcher Watcher) (*run, error) {
	events, err := runstore.ListEvents[record.Event](ctx, e.Ledger.DB, id)
	if err != nil {
		return nil, err
	}
	r := &run{Engine: e, Watcher: watcher, id: id, mode: mode, account: account, state: record.Replay(events)}
	r.clock = newStopwatch(r.state.ActiveTime)
	r.status.Store(r.buildStatus(r.state))
	r.workers.Store(new([]*run))
	return r, nil
}

// getRunDir returns the directory of a run's lock file and temporary workspaces.
func getRunDir(cfg *config.Config, id string) string {
	return filepath.Join(cfg.DataDir, "runs", url.QueryEscape(id))
}

// appendEvent stores event even if ctx is done, since its action has already happened.
func (r *run) appendEvent(ctx context.Context, event record.Event) error {
	if r.writeErr != nil {
		return r.writeErr
	}
	ctx = context.WithoutCancel(ctx)
	row, err := r.applyEvent(&event)
	if err == nil {
		err = r.account.Write(ctx, func(tx *database.Tx) error { return runstore.AddRunEvent(ctx, tx, row) })
	}
	return r.finishCommit(&event, err)
}

// applyEvent applies event to the state, and returns the row to store. Call finishCommit with the result of the write.
func (r *run) applyEvent(event *record.Event) (runstore.RunEvent, error) {
	event.At, event.ActiveTime = r.Ledger.DB.Now(), r.clock.elapsed()
	data, stored, err := event.Encode()
	if err != nil {
		return runstore.RunEvent{}, err
	}
	*event = stored
	r.state.Apply(event)
	summary, err := json.Marshal(r.buildStatus(r.state))
	return runstore.RunEvent{RunID: r.id, Seq: r.state.EventCount - 1, Event: data, Summary: summary, Ends: r.state.End != nil}, err
}

// finishCommit notifies the watcher of event if its transaction succeeded. It returns err, the transaction's error.
func (r *run) finishCommit(event *record.Event, err error) error {
	r.writeErr = err
	if err != nil {
		return err
	}
	if line := r.Log.Debug(); line.Enabled() {
		line.Str("run", r.id).Msg(event.Describe()[0].Heading)
	}
	if r.OnEvent != nil {
		r.OnEvent(r.id, event)
	}
	r.reportPhase(Working, "")
	return nil
}

func (r *run) appendNote(ctx context.Context, text string) error {
	return r.appendEvent(ctx, record.Event{Note: &text})
}

func (r *run) buildStatus(s *record.State) *Status {
	status := &Status{RunID: r.id, Usage: s.Usage, Limits: s.Limits, TodosDone: record.CountDone(s.Todos), Todos: len(s.Todos), End: s.End}
	if s.Conversation != nil {
		status.Model = s.Conversation.Model
	}
	if s.End != nil {
		status.Tokens, status.CostUSD = s.End.Tokens, s.End.CostUSD
	}
	return status
}

// reportPhase publishes the run's status with phase and detail.
func (r *run) reportPhase(phase Phase, detail string) {
	status := r.buildStatus(r.state)
	status.Phase, status.Detail = phase, detail
	r.publishStatus(status)
}

func (r *run) publishStatus(status *Status) {
	r.status.Store(status)
	if r.OnStatus != nil {
		r.OnStatus(r.root().getTotalStatus())
	}
}

func (r *run) root() *run {
	if r.lead != nil {
		return r.lead
	}
	return r
}

// getTotalStatus returns the status including the usage of active workers. It is safe for concurrent use.
func (r *run) getTotalStatus() Status {
	status := *r.status.Load()
	for _, worker := range *r.workers.Load() {
		workerStatus := worker.status.Load()
		status.Tokens, status.CostUSD = status.Tokens+workerStatus.Tokens, status.CostUSD.Add(workerStatus.CostUSD)
	}
	status.ActiveTime = r.clock.elapsed()
	return status
}

// endError is an error that ends the run with the given End.
type endError struct{ record.End }

func (e *endError) Error() string { return e.Why }

func newEndError(state record.EndState, why string) error {
	return &endError{record.End{State: state, Why: why}}
}

// newExternalEndError ends a run for a cause other than the model's replies.
func newExternalEndError(why string) error {
	return &endError{record.End{State: record.Failed, Why: why, External: true}}
}

func newLimitEndError(limit record.Limit, why string) error {
	return &endError{record.End{State: record.LimitReached, Limit: limit, Why: why}}
}

// recordEnd records the end if err is an *endError. It returns any other error, and the run stays resumable.
func (r *run) recordEnd(ctx context.Context, err error) error {
	end, ok := errors.AsType[*endError](err)
	if !ok {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	final, totals := end.End, r.getTotalStatus()
	final.Tokens, final.CostUSD = totals.Tokens, totals.CostUSD
	if r.lead == nil {
		entries, err := r.Ledger.ListEntries(ctx, r.account.ID())
		if err != nil {
			return err
		}
		final.CostUSD = sumCosts(entries, func(e ledger.Entry) bool { return e.Kind == ledger.Inference || e.Kind == ledger.Tools })
	}
	r.workers.Store(new([]*run))
	return r.appendEvent(ctx, record.Event{End: &final})
}
