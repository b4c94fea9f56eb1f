package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/runner/workspace"
)

// assignment is one worker's task and the paths that it may write.
type assignment struct {
	Task  string   `json:"task"`
	Files []string `json:"files"`
}

func newWorkersTool() tool {
	return newTool("start_workers",
		"Hand parts of the work to workers, who do them at the same time. It returns their reports when all have ended. "+
			"A worker knows only its task and can write only its files, which no two may share.",
		`"workers":{"type":"array","items":{"type":"object","properties":{"task":{"type":"string"},`+
			`"files":{"type":"array","items":{"type":"string"},"description":"paths of files or directories"}},"required":["task","files"]}}`,
		[]string{"workers"}, (*run).startWorkers)
}

// startWorkers returns when every worker has ended, so the lead's gates and continuations wait for them. If it is interrupted it
// records no result. The next process calls it again, and the workers resume from their own records.
func (r *run) startWorkers(ctx context.Context, args struct{ Workers []assignment }) (record.Tool, error) {
	assignments := args.Workers
	subject := format.Plural(len(assignments), "worker")
	if err := r.resolveAssignments(assignments); err != nil {
		return newFailedToolResult(subject, err)
	}
	if previous := r.state.Conversation.Approval; previous == nil || !previous.Allowed {
		approval := record.Approval{Kind: config.Spawn, Subject: subject}
		for i, a := range assignments {
			approval.Detail += fmt.Sprintf("%d. %s\n   may write: %s\n", i+1, a.Task, strings.Join(a.Files, ", "))
		}
		if err := r.resolveApproval(ctx, &approval, true); err != nil {
			return record.Tool{}, err
		}
		if !approval.Allowed {
			return newDeniedToolResult(approval)
		}
	}

	workers := make([]*run, len(assignments))
	for i, a := range assignments {
		var err error
		workers[i], err = r.loadWorker(ctx, r.state.FinishedWorkerCount+i+1, a)
		if err != nil {
			return record.Tool{}, err
		}
	}
	r.workers.Store(&workers)
	r.reportPhase(Working, subject)
	group, groupCtx := errgroup.WithContext(ctx)
	for _, worker := range workers {
		group.Go(func() error { return worker.runToEnd(groupCtx) })
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return record.Tool{}, err
	}
	if _, err := r.readControlState(ctx); err != nil { // a worker may have seen the lead's stop first
		return record.Tool{}, err
	}

	result := record.Tool{Subject: subject}
	var reports []string
	for i, worker := range workers {
		outcome := worker.buildOutcome()
		result.Workers, result.Tokens, result.CostUSD = append(result.Workers, worker.id), result.Tokens+outcome.Tokens, result.CostUSD.Add(outcome.CostUSD)
		reports = append(reports, fmt.Sprintf("Worker %d: %s\n%s", i+1, outcome.EndState, redactAndTruncate(cmp.Or(outcome.Why, outcome.Answer), maxOutputBytes)))
	}
	result.Output = joinParagraphs(reports...)
	r.workers.Store(new([]*run))
	return result, nil
}

// resolveAssignments resolves each assignment's paths in place, and rejects paths that overlap between assignments.
func (r *run) resolveAssignments(assignments []assignment) error {
	if len(assignments) == 0 || len(assignments) > r.goal.Workers {
		return fmt.Errorf("got %d workers, expected 1 to %d", len(assignments), r.goal.Workers)
	}
	var assignedPaths []string
	for i, a := range assignments {
		if strings.TrimSpace(a.Task) == "" || len(a.Files) == 0 {
			return errors.New("each worker needs a task and at least one file")
		}
		for j, name := range a.Files {
			resolved, err := r.workspace.Resolve(name)
			if err != nil {
				return err
			}
			if strings.Contains(name, "*") {
				return fmt.Errorf("%s is a pattern: name files or directories", name)
			}
			if slices.ContainsFunc(assignedPaths, func(other string) bool {
				return workspace.IsWithin(resolved, other) || workspace.IsWithin(other, resolved)
			}) {
				return fmt.Errorf("worker %d shares %s with another", i+1, name)
			}
			a.Files[j] = resolved
		}
		assignedPaths = append(assignedPaths, a.Files...)
	}
	return nil
}

// loadWorker loads the worker with the given number, and creates its record if it has none.
func (r *run) loadWorker(ctx context.Context, number int, a assignment) (*run, error) {
	goal := Goal{Text: a.Task, Dir: r.goal.Dir, Model: r.goal.Model, Autonomous: r.goal.Autonomous, Files: a.Files}
	row, err := r.addGoal(ctx, runstore.Run{ID: fmt.Sprintf("%s.%d", r.id, number), Kind: runstore.WorkerRun, LeadID: r.id}, goal)
	if err != nil {
		return nil, err
	}
	worker, err := r.loadRun(ctx, row.ID, workerMode, r.account, r.Watcher)
	if err != nil {
		return nil, err
	}
	worker.goal, worker.lead = &goal, r
	return worker, worker.reopen(ctx)
}
