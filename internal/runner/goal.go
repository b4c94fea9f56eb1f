package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/secret"
)

// DefaultGateTimeout is how long a goal's gate may run before it counts as failed.
const DefaultGateTimeout = 10 * time.Minute

// ErrRunning means that another process holds the run's lock.
var ErrRunning = errors.New("is still running")

// Goal is the operator's own task.
type Goal struct {
	// Text may be empty, and the goal is then to make the Gates pass.
	Text string `json:"text"`
	// Gates are shell commands that must all exit 0.
	Gates       []string      `json:"gates"`
	GateTimeout time.Duration `json:"gateTimeout"`
	// Dir is the workspace, as an absolute path.
	Dir        string `json:"dir"`
	Model      string `json:"model"`
	Autonomous bool   `json:"autonomous"`
	// Workers is the maximum number of concurrent workers.
	Workers int `json:"workers,omitempty"`
	// Files is set on a worker: the files and directories that it may write.
	Files []string `json:"files,omitempty"`
}

// Validate returns an error if the goal cannot start under cfg. It writes nothing.
func (g *Goal) Validate(cfg *config.Config) error {
	model, ok := cfg.Model(g.Model)
	_, keyErr := model.APIKey()
	switch {
	case g.Model == "" || model.Provider == config.PracticeProvider:
		return errors.New("a goal needs a real model, and practice models only replay answers: add one under `models` in agent.yaml")
	case !ok:
		return fmt.Errorf("the config has no model named %q: add it under `models`", g.Model)
	case keyErr != nil:
		return keyErr
	case secret.ContainsAny(strings.Join(g.Gates, "\n")):
		return errors.New("a gate holds one of the agent's secrets, which the model would be shown: take it out")
	}
	w, err := workspace.Open(g.Dir, workspace.AccessRules{Hidden: getAgentPaths(cfg)})
	if err != nil {
		return fmt.Errorf("cannot work in %s: %w", g.Dir, err)
	}
	return w.Close()
}

// getAgentPaths returns the paths of the agent's config, keys and data.
func getAgentPaths(cfg *config.Config) []string { return append(cfg.SecretFiles(), cfg.DataDir) }

// Outcome is how a goal ended. Tokens and CostUSD include its workers'.
type Outcome struct {
	ID       string          `json:"id"`
	EndState record.EndState `json:"endState"`
	// Limit is null unless the end state is LIMIT_REACHED.
	Limit         *record.Limit   `json:"limit"`
	Rounds        int             `json:"rounds"`
	Continuations int             `json:"continuations"`
	Tokens        int64           `json:"tokens"`
	CostUSD       decimal.Decimal `json:"costUsd"`
	Why           string          `json:"why,omitempty"`
	// Answer is the model's final reply, if it made no tool call.
	Answer string `json:"answer,omitempty"`
	// Gate is the failing gate, if any.
	Gate *FailingGate `json:"gate,omitempty"`
}

// FailingGate is a gate that did not pass.
type FailingGate struct {
	Name    string `json:"name"`
	Retries int    `json:"retries"`
	Output  string `json:"output"`
}

// AddGoal creates a goal's record, and returns its ID. settings are this run's limit overrides, validated by record.ParseSetting.
func (e *Engine) AddGoal(ctx context.Context, goal Goal, settings map[string]string) (string, error) {
	row, err := e.addGoal(ctx, runstore.Run{Kind: runstore.GoalRun, Settings: settings}, goal)
	return row.ID, err
}

func (e *Engine) addGoal(ctx context.Context, row runstore.Run, goal Goal) (_ runstore.Run, err error) {
	goal.Text = secret.Redact(goal.Text)
	row.Title = format.SanitizeLine(cmp.Or(goal.Text, "make pass: "+strings.Join(goal.Gates, ", ")), titleWidth)
	if row.Spec, err = json.Marshal(goal); err != nil {
		return row, err
	}
	return runstore.AddRun(ctx, e.Ledger.DB, row)
}

// LoadGoal loads the Goal of the run with the given id.
func LoadGoal(ctx context.Context, l *ledger.Ledger, id string) (goal Goal, err error) {
	row, err := runstore.GetRun(ctx, l.DB, id)
	if err != nil {
		return goal, err
	}
	if row.Kind != runstore.GoalRun {
		return goal, fmt.Errorf("goal %q %w: that run is a %s's", id, database.ErrNotFound, row.Kind)
	}
	if err := json.Unmarshal(row.Spec, &goal); err != nil {
		return goal, fmt.Errorf("decode the spec of %s: %w", id, err)
	}
	return goal, nil
}

// RunGoal runs or resumes a goal until it ends. The run stops when interrupt is done. A run that had ended unsuccessfully continues
// within its current limits.
func (e *Engine) RunGoal(interrupt context.Context, id string, goal Goal, watcher Watcher) (_ Outcome, err error) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(interrupt))
	defer cancel(nil)

	storedGoal, err := LoadGoal(ctx, e.Ledger, id)
	if err != nil {
		return Outcome{}, err
	}
	unlock, err := lockRun(ctx, e.Config(), id)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	pruneCaches(e.Config(), goal.Dir)
	account, err := e.Ledger.OpenAccount(ctx, ledger.AccountSpec{ID: id, Kind: ledger.GoalAccount})
	if err != nil {
		return Outcome{}, err
	}
	defer func() { err = errors.Join(err, account.Release(ctx)) }()
	r, err := e.loadRun(ctx, id, newGoalMode(goal), account, watcher)
	if err != nil {
		return Outcome{}, err
	}
	r.goal, r.needsUncommittedCheck = &goal, goal.Autonomous && (r.state.Conversation == nil || !storedGoal.Autonomous)
	if err := errors.Join(account.SetCap(ctx, r.state.Limits.CostUSD), r.reopen(ctx)); err != nil {
		return Outcome{}, err
	}
	defer context.AfterFunc(interrupt, func() { cancel(newEndError(record.Stopped, "it was interrupted")) })()
	if err := r.runToEnd(ctx); err != nil {
		return Outcome{}, err
	}
	return r.buildOutcome(), nil
}

// reopen marks an existing run as resumed, unless it has succeeded.
func (r *run) reopen(ctx context.Context) error {
	if r.state.EventCount == 0 || r.state.End != nil && r.state.End.State.Succeeded() {
		return nil
	}
	if err := runstore.ReopenRun(ctx, r.Ledger.DB, r.id); err != nil {
		return err
	}
	return r.appendEvent(ctx, record.Event{Resumed: &struct{}{}})
}

// runToEnd runs a goal or a worker, and records its end.
func (r *run) runToEnd(ctx context.Context) error {
	if r.state.End != nil {
		return nil
	}
	err := r.runInWorkspace(ctx)
	if _, isEnd := errors.AsType[*endError](err); !isEnd && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	if cleanupErr := errors.Join(r.drainJobs(ctx), approvals.LapsePending(ctx, r.Ledger.DB, r.id)); cleanupErr != nil {
		return cleanupErr
	}
	return r.recordEnd(ctx, err)
}

func (r *run) runInWorkspace(ctx context.Context) (err error) {
	goal := r.goal
	rules := workspace.AccessRules{Hidden: r.getHiddenPaths(), IsSecret: sandbox.IsSecretName}
	if r.lead != nil {
		r.readOnly, rules.IsWritable = []string{"."}, func(name string) bool { return workspace.IsWithin(name, goal.Files...) }
	}
	r.workspace, err = workspace.Open(goal.Dir, rules)
	if err != nil {
		return newEndError(record.Failed, err.Error())
	}
	defer func() { _ = r.workspace.Close() }() // it buffers no writes

	if left := r.state.SuspendedAt; goal.Autonomous && r.lead == nil && !left.IsZero() && r.workspace.WasModifiedSince(left) {
		r.needsUncommittedCheck = true
	}
	r.tools = append(newFileTools(), newCommandTool())
	if goal.Workers > 0 {
		r.tools = append(r.tools, newWorkersTool())
	}
	for _, line := range goal.Gates {
		r.gates = append(r.gates, r.newCommandGate(line))
	}
	return r.runSteps(ctx)
}

// getHiddenPaths returns the agent's paths, and the aliases of secret files that the run or its lead has found.
func (r *run) getHiddenPaths() []string {
	paths := append(getAgentPaths(r.Config()), r.root().state.Aliases...)
	if r.workspace != nil {
		paths = append(paths, r.workspace.Aliases()...)
	}
	return paths
}

// startConversation records the Turn that starts a goal's conversation.
func (r *run) startConversation(ctx context.Context) error {
	listing, err := r.workspace.List(".", maxInitialListEntries)
	if err != nil {
		return newEndError(record.Failed, err.Error())
	}
	turn := record.Turn{Model: r.goal.Model, System: toolSystemPrompt, Text: buildGoalMessage(r.goal, listing), GatesFirst: r.goal.Text == ""}
	turn.Aliases = r.workspace.Aliases()
	return r.appendEvent(ctx, record.Event{Turn: &turn})
}

// newCommandGate returns a gate that runs line. The operator supplied it, so it needs no approval.
func (r *run) newCommandGate(line string) gate {
	check := func(ctx context.Context, timeout time.Duration) (record.Gate, error) {
		r.snapshotWorkspace()
		result, changes, err := r.runInSandbox(ctx, line, timeout, false)
		if left := timeout - result.Duration; result.ExceededLimit == sandbox.SecretExposed && err == nil && left > 0 {
			previous := changes // replacing a hidden file is not a gate failure
			result, changes, err = r.runInSandbox(ctx, line, left, false)
			changes = append(previous, changes...)
		}
		gate := record.Gate{Pass: result.ExitCode == 0, Output: result.Output, Changes: changes}
		if !gate.Pass {
			gate.Output = appendExitCode(result.Output, result)
		}
		return gate, err
	}
	return gate{name: line, timeout: cmp.Or(r.goal.GateTimeout, DefaultGateTimeout), check: check}
}

func (r *run) buildOutcome() Outcome {
	s, end := r.state, r.state.End
	outcome := Outcome{
		ID: r.id, EndState: end.State, Why: end.Why,
		Rounds: s.Rounds, Continuations: s.Continuations, Tokens: end.Tokens, CostUSD: end.CostUSD,
	}
	if end.Limit != "" {
		outcome.Limit = &end.Limit
	}
	if conversation := s.Conversation; conversation != nil {
		if conversation.Stopped {
			outcome.Answer = conversation.Reply.Text
		}
		if v := conversation.Verdict; v != nil && !v.Pass {
			outcome.Gate = &FailingGate{Name: v.Name, Retries: s.Retries[v.Name], Output: redactAndTruncate(v.Output, maxOutputBytes)}
		}
	}
	return outcome
}

// lockRun takes the run's file lock until unlock is called or the process exits.
func lockRun(ctx context.Context, cfg *config.Config, id string) (unlock func(), err error) {
	runDir := getRunDir(cfg, id)
	if err := os.MkdirAll(runDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the directory of %s: %w", id, err)
	}
	// isRunLocked takes the lock briefly, so retry.
	ctx, cancel := context.WithTimeout(ctx, 3*pollInterval)
	defer cancel()
	lock := flock.New(filepath.Join(runDir, "lock"))
	if locked, err := lock.TryLockContext(ctx, pollInterval); !locked {
		if ctx.Err() != nil {
			err = fmt.Errorf("%s %w: `autoagent stop %s` ends it", id, ErrRunning, id)
		}
		return nil, err
	}
	return func() {
		sandbox.ForceRemoveAll(runDir)
		_ = lock.Close() // process exit also releases the lock
	}, nil
}

// isRunLocked reports whether a process on this machine has a goal's lock.
func isRunLocked(cfg *config.Config, id string) bool {
	lock := flock.New(filepath.Join(getRunDir(cfg, id), "lock"), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}
