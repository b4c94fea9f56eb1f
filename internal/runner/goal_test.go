package runner_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/testenv"
)

var (
	allow  = approvals.Answer{State: approvals.Allowed}
	always = approvals.Answer{State: approvals.Allowed, Always: true}
)

// goalFixture is a goal with a scripted operator, who replies to approvals with answers in order.
type goalFixture struct {
	*fixture
	goal      runner.Goal
	id        string
	answers   []approvals.Answer
	questions []runner.ApprovalRequest
	// onEvent may interrupt the run.
	onEvent func(event *record.Event, interrupt func())
}

func (f *fixture) newGoal(goal runner.Goal) *goalFixture {
	goal.Dir, goal.Model = f.t.TempDir(), "expensive"
	id, err := f.AddGoal(f.t.Context(), goal, nil)
	require.NoError(f.t, err)
	return &goalFixture{fixture: f, goal: goal, id: id}
}

func (g *goalFixture) run() runner.Outcome {
	ctx, interrupt := context.WithCancel(g.t.Context())
	defer interrupt()
	var mu sync.Mutex
	outcome, err := g.RunGoal(ctx, g.id, g.goal, runner.Watcher{
		OnEvent: func(_ string, event *record.Event) {
			if g.onEvent != nil {
				g.onEvent(event, interrupt)
			}
		},
		OnApprovalRequest: func(_ context.Context, q runner.ApprovalRequest) {
			mu.Lock()
			defer mu.Unlock()
			if g.questions = append(g.questions, q); len(g.questions) > len(g.answers) {
				interrupt()
			} else if _, err := approvals.Resolve(ctx, g.Ledger.DB, q.ID, g.answers[len(g.questions)-1]); err != nil {
				g.t.Error(err)
			}
		},
	})
	require.NoError(g.t, err)
	return outcome
}

func (g *goalFixture) path(name string) string { return filepath.Join(g.goal.Dir, name) }

func (g *goalFixture) writeFile(name, text string) {
	require.NoError(g.t, os.WriteFile(g.path(name), []byte(text), 0o644))
}

func (g *goalFixture) readFile(name string) string {
	data, err := os.ReadFile(g.path(name))
	require.NoError(g.t, err)
	return string(data)
}

func (g *goalFixture) getRequestInput(request int) string {
	return getLatestInput(g.server.Requests()[request])
}

func TestADenialIsSentToTheModelAndAlwaysAllowAppliesPerKind(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	online := newToolTurn("run_command", map[string]any{"command": "true", "network": true})
	g := newFixture(t, newWriteTurn("a", "1"), newWriteTurn("b", "2"), newWriteTurn("c", "3"), newCommandTurn("true"), newCommandTurn("true"), online, online, llmtest.TextTurn("Done.")).
		newGoal(runner.Goal{Text: "Write."})
	g.updateConfig(func(cfg *config.Config) { cfg.Autonomous = true }) // which a goal ignores
	g.answers = []approvals.Answer{{State: approvals.Denied, Comment: "call it b"}, always, always, always, {State: approvals.Denied}}

	require.Equal(t, record.Done, g.run().EndState)
	require.NoFileExists(t, g.path("a"))
	require.Equal(t, "23", g.readFile("b")+g.readFile("c"))
	require.Contains(t, g.getRequestInput(1), "They said: call it b")
	require.Len(t, g.questions, 5)
	require.True(t, g.questions[4].MustAsk, "the network is asked about each time")
}

func TestAlwaysAllowInTheConfigSkipsApproval(t *testing.T) {
	t.Parallel()
	g := newFixture(t, newWriteTurn("a", "1"), newCommandTurn("touch b")).newGoal(runner.Goal{Text: "Write."})
	g.updateConfig(func(cfg *config.Config) { cfg.AlwaysAllow = []config.Action{config.Edit} })
	require.Equal(t, record.Stopped, g.run().EndState)
	require.FileExists(t, g.path("a"))
	require.NoFileExists(t, g.path("b"))
	pending, err := approvals.ListPending(t.Context(), g.Ledger.DB)
	require.NoError(t, err)
	require.Empty(t, pending, "an approval lapses with its run")

	g.answers = []approvals.Answer{{}, {State: approvals.Denied}}
	require.Equal(t, record.Done, g.run().EndState, "it is asked again on resuming")
}

func TestToolErrorsAreReturnedToTheModel(t *testing.T) {
	t.Parallel()
	const key = "a-key-that-lies-in-a-source-file"
	secret.Register(key)
	cases := [][3]string{
		{"write_file", `{"path": "a.txt"}`, `"content" is missing`},
		{"write_file", `{"path": "a.txt", "content": 3}`, "do not match"},
		{"write_file", `{"path": "keys.js", "content": "[redacted]"}`, "would overwrite"},
		{"read_file", `{"path": "keys.js"}`, "key = [redacted]"},
		{"read_file", `{"path": "../x"}`, "outside the workspace"},
		{"read_file", `{"path": "a.txt", "start_line": 2, "end_line": 2}`, "two\n"},
		{"read_file", `{"path": "long.txt"}`, "continue from start_line 4916"},
		{"start_workers", `{}`, "no such tool"},
	}
	var turn llmtest.Turn
	for _, c := range cases {
		turn.ToolCalls = append(turn.ToolCalls, llmtest.ToolCall{Name: c[0], Arguments: c[1]})
	}
	g := newFixture(t, turn).newGoal(runner.Goal{Text: "Try."})
	g.writeFile("a.txt", "one\ntwo\nthree\n")
	g.writeFile("keys.js", "key = "+key)
	g.writeFile("long.txt", strings.Repeat("line\n", 10_000))
	require.Equal(t, record.Done, g.run().EndState)
	require.Empty(t, g.questions)
	for i, c := range cases {
		require.Contains(t, g.server.Requests()[1].Messages[2+i].Text, c[2])
	}
}

func TestEachRequestHasThePreviousOneAsPrefix(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	g := newFixture(t, newCommandTurn("seq 100000"), newWriteTurn("a", "1"), llmtest.TextTurn("Done."), newWriteTurn("b", "2"), llmtest.TextTurn("Now it is.")).
		newGoal(runner.Goal{Text: "Write.", Gates: []string{"test -f a", "test -f b"}, Autonomous: true})
	outcome := g.run()
	require.Equal(t, record.GatesPassed, outcome.EndState)
	require.Equal(t, []int{5, 1}, []int{outcome.Rounds, outcome.Continuations})
	require.Equal(t, g.server.BilledUSD().String(), outcome.CostUSD.String())

	require.Less(t, len(g.getRequestInput(1)), 9000)
	require.Contains(t, g.getRequestInput(1), "100000\n[exit code 0]")
	require.Contains(t, g.getRequestInput(2), "This check fails: test -f b")
	requests := g.server.Requests()
	for i, next := range requests[1:] {
		require.Equal(t, requests[i].Messages, next.Messages[:len(requests[i].Messages)])
		require.Equal(t, requests[i].Field("tools").Raw+requests[i].System, next.Field("tools").Raw+next.System)
	}
}

func TestContinuationsWaitForBackgroundCommands(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	build := newToolTurn("run_command", map[string]any{"command": "until test -f go; do sleep 0.02; done; echo built > out", "background": true})
	g := newFixture(t, build, llmtest.TextTurn("Waiting."), llmtest.TextTurn("Built.")).
		newGoal(runner.Goal{Text: "Build.", Gates: []string{"test -f out"}, Autonomous: true})
	g.onEvent = func(event *record.Event, _ func()) {
		if event.Reply != nil && event.Reply.Text == "Waiting." {
			g.writeFile("go", "")
		}
	}
	outcome := g.run()
	require.Equal(t, record.GatesPassed, outcome.EndState)
	require.Zero(t, outcome.Continuations)
	require.Contains(t, g.getRequestInput(2), "has ended")
}

func TestUnboundedOutputIsStoppedAndNoCommandOutlivesItsRun(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	daemon := newToolTurn("run_command", map[string]any{"command": "setsid flock lock sh -c 'touch held; sleep 600' & sleep 600", "background": true})
	g := newFixture(t, daemon, newCommandTurn("until test -f held; do sleep 0.02; done; yes"), llmtest.TextTurn("Waiting.")).
		newGoal(runner.Goal{Text: "Serve.", Autonomous: true})
	lockIsFree := func() bool {
		lock := flock.New(g.path("lock"))
		free, err := lock.TryLock()
		require.NoError(t, errors.Join(err, lock.Close()))
		return free
	}
	g.onEvent = func(event *record.Event, interrupt func()) {
		if event.Reply != nil && event.Reply.Text == "Waiting." {
			require.False(t, lockIsFree())
			interrupt()
		}
	}
	require.Equal(t, record.Stopped, g.run().EndState)
	require.True(t, lockIsFree())
	require.Contains(t, g.getRequestInput(2), "passed its output limit")

	g.onEvent = nil
	require.Equal(t, record.Done, g.run().EndState)
	require.Contains(t, g.getRequestInput(3), "the run was interrupted")
}

func TestWaitingForAQuotaDoesNotCountTowardMaxTime(t *testing.T) {
	t.Parallel()
	g := newFixture(t).newGoal(runner.Goal{Text: "Say so."})
	g.updateConfig(func(cfg *config.Config) { cfg.Run.MaxTime = new(time.Second) })
	resets := time.Now().Add(1200 * time.Millisecond)
	require.NoError(t, g.Ledger.Fleet.ParkModel(t.Context(), "expensive", fleet.Parking{Until: resets, Reason: "the quota is used up"}))
	require.Equal(t, record.Done, g.run().EndState)
	require.False(t, g.server.Requests()[0].At.Before(resets.Truncate(time.Millisecond)))
}

// An approval's event is the last write before an edit, so invalidating the epoch there simulates a kill.
func TestAnEditIsNotMadeTwiceAfterACrash(t *testing.T) {
	t.Parallel()
	g := newFixture(t, newToolTurn("edit_file", map[string]any{"path": "a", "old_text": "x", "new_text": "xy"})).
		newGoal(runner.Goal{Text: "Edit.", Autonomous: true})
	g.writeFile("a", "x\n")
	_, err := g.RunGoal(t.Context(), g.id, g.goal, runner.Watcher{OnEvent: func(_ string, event *record.Event) {
		if event.Approval != nil {
			_, err := g.Ledger.OpenAccount(t.Context(), ledger.AccountSpec{ID: g.id})
			require.NoError(t, err)
		}
	}})
	require.ErrorIs(t, err, ledger.ErrStale)

	require.Equal(t, record.Done, g.run().EndState)
	require.Equal(t, "xy\n", g.readFile("a"))
	var page strings.Builder
	require.NoError(t, g.readTranscript(g.id).Print(&page))
	require.Equal(t, 1, strings.Count(page.String(), "│ +xy"))
}

func TestAnAutonomousGoalAsksAboutUncommittedChanges(t *testing.T) {
	t.Parallel()
	git := testenv.RequireProgram(t, "git")
	f := newFixture(t)
	start := func(answers ...approvals.Answer) *goalFixture {
		g := f.newGoal(runner.Goal{Text: "Say so.", Autonomous: true})
		g.writeFile("a.txt", "old\n")
		g.writeFile(".gitattributes", "* filter=mark\n")
		for _, args := range [][]string{
			{"init"}, {"add", "."}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "start"},
			{"config", "core.fsmonitor", "touch .git/ran"}, {"config", "filter.mark.clean", "touch .git/ran; cat"},
		} {
			require.NoError(t, exec.Command(git, append([]string{"-C", g.goal.Dir}, args...)...).Run())
		}
		g.answers = answers
		return g
	}
	require.Equal(t, record.Done, start().run().EndState)

	for expected, answer := range map[record.EndState]approvals.Answer{record.Done: allow, record.Stopped: {State: approvals.Denied}} {
		g := start(answer)
		g.writeFile("a.txt", "new\n")
		require.Equal(t, expected, g.run().EndState)
		require.Equal(t, " M a.txt\n", g.questions[0].Detail)
		require.NoFileExists(t, g.path(".git/ran"), "the repository's own programs are not run")
	}
	require.Len(t, f.server.Requests(), 2)
}

func TestAResumedGoalAsksAboutTheOperatorsChangesAndNotItsOwn(t *testing.T) {
	t.Parallel()
	g := newFixture(t, newWriteTurn("a", "1"), newWriteTurn("b", "2")).newGoal(runner.Goal{Text: "Write.", Autonomous: true})
	require.NoError(t, exec.Command(testenv.RequireProgram(t, "git"), "init", g.goal.Dir).Run())
	for _, rounds := range []int{1, 2} {
		g.updateConfig(func(cfg *config.Config) { cfg.Run.MaxRounds = &rounds })
		require.Equal(t, rounds, g.run().Rounds)
	}
	require.Empty(t, g.questions)

	g.writeFile("a", "the operator's")
	require.NoError(t, os.Chtimes(g.path("a"), time.Now(), time.Now())) // the kernel's timestamp is coarse
	g.updateConfig(func(cfg *config.Config) { cfg.Run.MaxRounds = nil })
	g.answers = []approvals.Answer{{State: approvals.Denied}, allow}
	require.Equal(t, record.Stopped, g.run().EndState)
	require.Equal(t, record.Done, g.run().EndState)
	require.Len(t, g.questions, 2)
}

// answerAsLeadOrWorker scripts a lead and two workers, of which the first tries to write the second's file.
func answerAsLeadOrWorker(request llmtest.Request) llmtest.Turn {
	parts := func(second string) llmtest.Turn {
		return llmtest.ToolTurn("start_workers", `{"workers": [{"task": "Part A", "files": ["a"]}, {"task": "Part B", "files": ["`+second+`"]}]}`)
	}
	scripts := map[string][]llmtest.Turn{
		"Split.": {parts("a/b.txt"), parts("b.txt"), llmtest.TextTurn("All done.")},
		"Part A": {newWriteTurn("b.txt", "A"), newCommandTurn("echo A > b.txt"), newWriteTurn("a/a.txt", "A"), llmtest.TextTurn("A is written.")},
		"Part B": {newWriteTurn("b.txt", "B"), llmtest.TextTurn("B is written.")},
	}
	return scripts[request.Prompt()[:6]][request.Round()-1]
}

func TestWorkersWriteOnlyTheirOwnFiles(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	g := newFixtureWithConfig(t, ledgertest.Config(t), llmtest.Options{Answer: answerAsLeadOrWorker}).
		newGoal(runner.Goal{Text: "Split.", Gates: []string{"grep A a/a.txt && grep B b.txt"}, Autonomous: true, Workers: 2})
	g.answers = []approvals.Answer{allow}

	// The first try is interrupted among the workers, and the second needs no new approval.
	g.onEvent = func(event *record.Event, interrupt func()) {
		if event.End != nil {
			interrupt()
		}
	}
	require.Equal(t, record.Stopped, g.run().EndState)
	g.onEvent = nil
	outcome := g.run()
	require.Equal(t, record.GatesPassed, outcome.EndState, outcome.Why)
	require.Len(t, g.questions, 1)
	require.Equal(t, config.Spawn, g.questions[0].Action)
	require.Contains(t, g.getRequestInput(1), "shares a/b.txt")
	require.Contains(t, g.getRequestInput(len(g.server.Requests())-1), "Worker 1: DONE\nA is written.\n\nWorker 2: DONE\nB is written.")
	require.Equal(t, "B", g.readFile("b.txt"))

	transcript, tokens := g.readTranscript(g.id), int64(0)
	require.Len(t, transcript.Workers, 2)
	for _, run := range append(transcript.Workers, transcript) {
		for _, event := range run.Events {
			if event.Reply != nil {
				tokens += event.Reply.Usage.Total()
			}
		}
	}
	require.Equal(t, tokens, outcome.Tokens)
	require.True(t, outcome.CostUSD.GreaterThanOrEqual(g.server.BilledUSD()))
}

func TestWorkersShareTheLeadsBudget(t *testing.T) {
	t.Parallel()
	answerExpensively := func(request llmtest.Request) llmtest.Turn {
		if strings.HasPrefix(request.Prompt(), "Split.") {
			return llmtest.ToolTurn("start_workers", `{"workers": [{"task": "A", "files": ["a"]}, {"task": "B", "files": ["b"]}]}`)
		}
		return llmtest.Turn{ToolCalls: llmtest.ToolTurn("list_files", "{}").ToolCalls, Usage: &llmtest.Usage{Input: 2000, Output: 100}}
	}
	g := newFixtureWithConfig(t, ledgertest.Config(t), llmtest.Options{Answer: answerExpensively}).newGoal(runner.Goal{Text: "Split.", Autonomous: true, Workers: 2})
	// One call's worst-case cost is the whole budget, so the workers' calls must be serialized.
	budget := decimal.RequireFromString("0.02")
	g.updateConfig(func(cfg *config.Config) { cfg.Run.MaxCostUSD = budget })
	g.answers = []approvals.Answer{allow}
	outcome := g.run()
	require.Equal(t, record.Cost, *outcome.Limit)
	require.Equal(t, g.server.BilledUSD().String(), outcome.CostUSD.String())
	require.True(t, outcome.CostUSD.LessThanOrEqual(budget))
	for _, worker := range g.readTranscript(g.id).Workers {
		require.Positive(t, worker.Rounds)
	}
}

func TestTheRecordIsStoredOnEachDatabase(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		f := newFixtureWithConfig(t, cfg, llmtest.Options{})
		f.server.QueueTurns(llmtest.TextTurn("42"), newWriteTurn("a", "1"), llmtest.TextTurn("odd \x00 \x1b[2J text"))
		require.True(t, f.solve(numberPrompt, "cheap").Submittable)
		g := f.newGoal(runner.Goal{Text: "Write \x00."})
		require.NoError(t, runstore.SetRunLimits(t.Context(), f.Ledger.DB, g.id, map[string]string{"maxRounds": "1"}))
		g.answers = []approvals.Answer{allow}
		require.Equal(t, record.Rounds, *g.run().Limit)
		require.NoError(t, runstore.SetRunLimits(t.Context(), f.Ledger.DB, g.id, map[string]string{"maxRounds": "2"}))
		require.Equal(t, record.Done, g.run().EndState)

		runs, err := runner.ListSummaries(t.Context(), f.Ledger, 10)
		require.NoError(t, err)
		require.Len(t, runs, 2)
		require.Equal(t, []string{"try-1", "GATES_PASSED", "goal-1", "DONE"}, []string{runs[0].ID, runs[0].State, runs[1].ID, runs[1].State})
		var page strings.Builder
		require.NoError(t, f.readTranscript(g.id).Print(&page))
		require.Contains(t, page.String(), "│ odd � �[2J text")
	})
}
