package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	defaultCommandSeconds = 120
	maxCommandSeconds     = 1800
	maxJobs               = 4

	commandProperties = `"command":{"type":"string"},"timeout_seconds":{"type":"integer","description":"default 120"}`
)

var errInterrupted = errors.New("the run was interrupted, so the command may have done all, some or none of its work")

type commandArguments struct {
	Command        string `json:"command"`
	TimeoutSeconds int    `json:"timeout_seconds"`
	Network        bool   `json:"network"`
	Background     bool   `json:"background"`
}

func newOfflineCommandTool() tool {
	return newTool("run_command", "Run a shell command in the workspace. There is no network.", commandProperties, []string{"command"}, (*run).runCommand)
}

func newCommandTool() tool {
	return newTool("run_command", "Run a shell command in the workspace.", commandProperties+
		`,"network":{"type":"boolean","description":"off by default; the operator must agree"}`+
		`,"background":{"type":"boolean","description":"go on working, and be told when it ends"}`, []string{"command"}, (*run).runCommand)
}

func (r *run) runCommand(ctx context.Context, args commandArguments) (record.Tool, error) {
	switch previous := r.state.Conversation.Approval; {
	case previous != nil && previous.Allowed:
		return newFailedToolResult(args.Command, errInterrupted)
	case args.Network && !r.mode.inOperatorWorkspace:
		return newFailedToolResult(args.Command, errors.New("there is no network"))
	case args.Background && len(r.state.Jobs) >= maxJobs:
		return newFailedToolResult(args.Command, fmt.Errorf("%d commands are in the background already", maxJobs))
	}
	approval := record.Approval{Kind: config.Command, Subject: "in the sandbox", Detail: args.Command}
	if args.Network {
		approval.Subject = "in the sandbox, WITH THE NETWORK"
	}
	if err := r.resolveApproval(ctx, &approval, args.Network); err != nil {
		return record.Tool{}, err
	}
	if !approval.Allowed {
		return newDeniedToolResult(approval)
	}

	seconds := min(cmp.Or(max(args.TimeoutSeconds, 0), defaultCommandSeconds), maxCommandSeconds)
	meter, err := r.openMeter(ctx, time.Duration(seconds)*time.Second)
	if err != nil {
		return record.Tool{}, err
	}
	r.snapshotWorkspace()
	execute := func() (record.Tool, error) {
		result, changes, runErr := r.runInSandbox(ctx, args.Command, meter.timeout, args.Network)
		_, cost, err := meter.close(ctx)
		tool := record.Tool{Subject: args.Command, Changes: changes, CostUSD: cost, Failed: runErr != nil || result.ExitCode != 0}
		switch {
		case ctx.Err() != nil:
			tool.Output = errInterrupted.Error()
		case r.mode.returnsMachineFaults && isMachineFault(runErr):
			return tool, cmp.Or(err, runErr)
		case runErr != nil:
			tool.Output = "the command could not be run: " + runErr.Error()
		default:
			tool.Output, tool.FullOutput = appendExitCode(redactAndTruncate(result.Output, maxOutputBytes), result), result.Output
			if len(result.Output) <= maxOutputBytes {
				tool.FullOutput = ""
			}
		}
		return tool, err
	}
	if !args.Background || !r.mode.inOperatorWorkspace {
		r.reportPhase(Working, args.Command)
		return execute()
	}
	id := r.state.EventCount
	r.jobs.start(id, execute)
	return record.Tool{Subject: args.Command, JobID: id, Output: fmt.Sprintf("started as background command %d", id)}, nil
}

func appendExitCode(output string, result sandbox.Result) string {
	return strings.TrimSpace(fmt.Sprintf("%s\n[exit code %d]", strings.TrimSpace(output), result.ExitCode))
}

// snapshotWorkspace snapshots the workspace, so that the operator's edits are not attributed to the next command.
func (r *run) snapshotWorkspace() {
	if r.lead == nil && len(r.state.Jobs) == 0 {
		_, _ = r.workspace.DetectChanges() // an unreadable directory fails the command itself
	}
}

// runInSandbox runs line in the sandbox, and returns its result and file changes. It is safe for concurrent use.
func (r *run) runInSandbox(ctx context.Context, line string, timeout time.Duration, network bool) (sandbox.Result, []workspace.Change, error) {
	cfg := r.Config()
	command := sandbox.Command{
		Args: []string{"sh", "-c", line}, Dir: r.workspace.Dir(), Timeout: timeout, Network: network,
		Hidden: cfg.SecretFiles(), ReadOnly: r.readOnly, Cache: filepath.Join(r.tempDir, "cache"),
	}
	if r.mode.inOperatorWorkspace {
		command.Hidden, command.Cache, command.PrivateModules = r.getHiddenPaths(), getCacheDir(cfg, r.goal.Dir), true
	}
	result, err := sandbox.Run(ctx, command)
	result.Output = r.maskCredentials(result.Output)
	if r.lead != nil { // a worker's commands have a read-only workspace
		return result, nil, err
	}
	changes, scanErr := r.workspace.DetectChanges()
	if result.ExceededLimit == sandbox.SecretExposed {
		redactExposedChanges(changes, result.ExposedValues)
	}
	return result, r.sanitizeChanges(changes), errors.Join(err, scanErr)
}

// redactExposedChanges discards the diffs of a command that could read a hidden file. It registers those of
// exposedValues that the command copied into the workspace as secrets, so that later reads are masked too.
func redactExposedChanges(changes []workspace.Change, exposedValues []string) {
	var diffs []string
	for i, change := range changes {
		diffs = append(diffs, change.Diff)
		changes[i].Diff = change.Path + " was changed by a stopped command: not shown\n"
	}
	for _, value := range exposedValues {
		if slices.ContainsFunc(diffs, func(diff string) bool { return strings.Contains(diff, value) }) {
			secret.Register(value)
		}
	}
}

// backgroundJobs tracks the background commands that this process has started.
type backgroundJobs struct {
	running sync.WaitGroup
	// started has the IDs of the jobs whose results have not been received.
	started map[int]bool
	results chan jobResult
}

type jobResult struct {
	tool record.Tool
	err  error
}

func (j *backgroundJobs) start(id int, execute func() (record.Tool, error)) {
	if j.started == nil {
		j.started, j.results = map[int]bool{}, make(chan jobResult, maxJobs)
	}
	j.started[id] = true
	j.running.Go(func() {
		tool, err := execute()
		tool.JobID = id
		j.results <- jobResult{tool, err}
	})
}

// hasFinishedJob reports whether one of the awaited jobs has a result, or was started by a previous process.
func (j *backgroundJobs) hasFinishedJob(awaited map[int]string) bool {
	return len(j.results) > 0 || len(j.started) < len(awaited)
}

// collectJob waits for a background command to end, and records its result.
func (r *run) collectJob(ctx context.Context) error {
	for id, command := range r.state.Jobs {
		if !r.jobs.started[id] {
			return r.appendEvent(ctx, record.Event{Job: &record.Tool{JobID: id, Subject: command, Output: errInterrupted.Error(), Failed: true}})
		}
	}
	r.reportPhase(Working, "waiting for a background command")
	result := <-r.jobs.results // the command ends with ctx
	delete(r.jobs.started, result.tool.JobID)
	if result.err != nil {
		return result.err
	}
	return r.appendEvent(ctx, record.Event{Job: &result.tool})
}

// drainJobs records the results of the background commands that were cancelled with the run.
func (r *run) drainJobs(ctx context.Context) (err error) {
	for len(r.jobs.started) > 0 && err == nil {
		err = r.collectJob(ctx)
	}
	return err
}
