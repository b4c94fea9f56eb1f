package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

var numberPrompt = market.Prompt{Text: "What is 6 times 7?", Check: &market.Check{Kind: market.CheckNumber, Expected: "42"}}

// newTask opens the budget account of the fixture's only task, as a restarted service would.
func (f *fixture) newTask(prompt market.Prompt, models ...string) runner.Task {
	account, err := f.Ledger.OpenAccount(f.t.Context(), ledger.AccountSpec{ID: "try-1", Kind: ledger.TryAccount})
	require.NoError(f.t, err)
	return runner.Task{RunID: "try-1", Prompt: prompt, Models: models, Account: account}
}

func (f *fixture) solve(prompt market.Prompt, models ...string) runner.Solution {
	solution, err := f.Solve(f.t.Context(), f.newTask(prompt, models...))
	require.NoError(f.t, err)
	return solution
}

func requireTries(t *testing.T, f *fixture, solution runner.Solution, models ...string) {
	t.Helper()
	var tried []string
	var paid decimal.Decimal
	for _, try := range solution.Tries {
		tried, paid = append(tried, try.Model), paid.Add(try.CostUSD)
	}
	require.Equal(t, models, tried)
	billed := decimal.Zero
	for _, request := range f.server.Requests() { // excludes probes, which belong to no try
		billed = billed.Add(request.BilledUSD)
	}
	require.Equal(t, billed.String(), paid.String())
}

func TestASimplePromptIsOneCallWithNoTools(t *testing.T) {
	t.Parallel()
	f := newFixture(t, llmtest.TextTurn("Paris"))
	prompt := market.Prompt{Text: "  What is the capital\r\nof France? "}
	solution := f.solve(prompt, "cheap", "expensive")
	require.True(t, solution.Submittable)
	require.Equal(t, "Paris", solution.Answer)
	requireTries(t, f, solution, "cheap")
	require.Nil(t, solution.Tries[0].Check)

	again := f.solve(prompt, "cheap", "expensive")
	require.Equal(t, solution, again)
	requests := f.server.Requests()
	require.Len(t, requests, 1)
	require.Equal(t, prompt.Text, requests[0].Prompt())
	require.Empty(t, requests[0].Tools)
}

func TestTheFallbackModelStartsANewConversation(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]llmtest.Turn{
		"wrong": llmtest.TextTurn("41"), "cut off": {Text: "42 42 42 42", Fault: llmtest.Truncation}, "permanent error": {Fault: llmtest.BadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, first, llmtest.TextTurn("42"))
			solution := f.solve(numberPrompt, "cheap", "expensive")
			require.True(t, solution.Submittable)
			if first.Fault == llmtest.BadRequest { // a model that never replied has no try
				requireTries(t, f, solution, "expensive")
			} else {
				requireTries(t, f, solution, "cheap", "expensive")
				require.Equal(t, name == "wrong", solution.Tries[0].Check != nil)
			}
			require.True(t, *solution.Tries[len(solution.Tries)-1].Check)
			require.Len(t, f.server.Requests()[1].Messages, 1)
		})
	}
}

func TestTheLastModelGetsAContinuationWithTheCheckOutput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answers []string
		why     string
	}{
		"fixed":     {[]string{"40", "41", "42"}, ""},
		"repeating": {[]string{"40", "41", "40\n"}, "repeated"},
		"exhausted": {[]string{"1", "2", "3", "4"}, "3 of 3 retries"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			for _, answer := range c.answers {
				f.server.QueueTurns(llmtest.TextTurn(answer))
			}
			solution := f.solve(numberPrompt, "expensive")
			require.Equal(t, c.why == "", solution.Submittable)
			require.Contains(t, solution.Reason, c.why)
			require.Equal(t, c.answers[len(c.answers)-1], solution.Answer)
			require.Equal(t, solution.Submittable, *solution.Tries[0].Check)
			requireTries(t, f, solution, "expensive")
			require.Len(t, f.server.Requests(), len(c.answers))
			require.Contains(t, f.server.Requests()[1].LastMessage().Text, "This check fails")
		})
	}
}

func TestAnInvalidReplyIsBilledAndNotSubmittable(t *testing.T) {
	t.Parallel()
	const key = `planted"key\with<escapes>`
	secret.Register(key)
	for why, turn := range map[string]llmtest.Turn{
		"cut off":        {Text: "a long answer", Fault: llmtest.Truncation},
		"refusal":        {Text: "no", Fault: llmtest.Refusal},
		"empty":          llmtest.TextTurn(" \n"),
		"secret":         llmtest.TextTurn("it is " + key),
		"there are none": {Text: "done", ToolCalls: []llmtest.ToolCall{{Name: "send_money", Arguments: "{}"}}},
	} {
		t.Run(why, func(t *testing.T) {
			f := newFixture(t, turn)
			solution := f.solve(market.Prompt{Text: "Say something."}, "cheap")
			require.False(t, solution.Submittable)
			require.Contains(t, solution.Reason, why)
			requireTries(t, f, solution, "cheap")
			stored, err := json.Marshal(f.readTranscript("try-1"))
			require.NoError(t, err)
			require.NotContains(t, string(stored)+solution.Answer, "planted")
		})
	}
}

func TestAParkedModelIsSkippedWithoutAFailure(t *testing.T) {
	t.Parallel()
	f := newFixture(t, llmtest.Turn{Fault: llmtest.NoCredit}, llmtest.Turn{Fault: llmtest.NoCredit}, llmtest.TextTurn("42"))
	_, err := f.Solve(t.Context(), f.newTask(numberPrompt, "cheap", "expensive"))
	_, parked := errors.AsType[*llm.ParkedError](err)
	require.True(t, parked, err)
	waiting := f.readTranscript("try-1")
	_, err = f.Solve(t.Context(), f.newTask(numberPrompt, "cheap", "expensive"))
	require.ErrorContains(t, err, "parked")
	require.Equal(t, waiting, f.readTranscript("try-1"))

	client, err := f.Pool.GetClient(t.Context(), f.cfg.Models[1])
	require.NoError(t, err)
	require.NoError(t, client.Probe(t.Context(), f.Ledger))
	solution := f.solve(numberPrompt, "cheap", "expensive")
	require.True(t, solution.Submittable)
	requireTries(t, f, solution, "expensive")
}

// Cancelling at each step simulates a kill: the next call has only the stored record.
func TestAStoredReplyIsNeverRequestedAgain(t *testing.T) {
	t.Parallel()
	for stopAt := 1; ; stopAt++ {
		f := newFixture(t, llmtest.TextTurn("40"), llmtest.TextTurn("41"), llmtest.TextTurn("42"))
		ctx, cancel := context.WithCancel(t.Context())
		task, seen := f.newTask(numberPrompt, "cheap", "expensive"), 0
		task.OnStatus = func(status runner.Status) {
			if status.Phase == runner.Thinking {
				return
			}
			if seen++; seen == stopAt {
				cancel()
			}
		}
		_, err := f.Solve(ctx, task)
		cancel()
		if err == nil {
			require.Greater(t, stopAt, 10)
			return
		}
		require.ErrorIs(t, err, context.Canceled)
		solution := f.solve(numberPrompt, "cheap", "expensive")
		require.True(t, solution.Submittable)
		require.Len(t, f.server.Requests(), 3)
		requireTries(t, f, solution, "cheap", "expensive")
	}
}

func TestATaskEndsAtItsDeadlineOrCostCap(t *testing.T) {
	t.Parallel()
	f := newFixture(t, llmtest.Turn{Fault: llmtest.Hang})
	task := f.newTask(numberPrompt, "cheap", "expensive")
	task.Deadline = time.Now().Add(300 * time.Millisecond)
	solution, err := f.Solve(t.Context(), task)
	require.NoError(t, err)
	require.False(t, solution.Submittable)
	require.Equal(t, "the prompt's time ran out", solution.Reason)

	f = newFixture(t)
	f.updateConfig(func(cfg *config.Config) { cfg.MaxCostPerPromptUSD = decimal.RequireFromString("0.0001") })
	solution = f.solve(numberPrompt, "cheap", "expensive")
	require.False(t, solution.Submittable)
	require.Contains(t, solution.Reason, "maxCostPerPromptUsd")
	require.Empty(t, f.server.Requests())
}

func TestATaskCanBePausedResumedAndStopped(t *testing.T) {
	t.Parallel()
	f := newFixture(t, llmtest.TextTurn("41"), llmtest.Turn{Fault: llmtest.Hang})
	control := func(control runstore.RunControl) {
		require.NoError(t, runstore.ControlRun(t.Context(), f.Ledger.DB, "try-1", control))
	}
	task := f.newTask(numberPrompt, "cheap")
	var once sync.Once
	task.OnStatus = func(status runner.Status) {
		if status.Phase == runner.Checking {
			once.Do(func() { control(runstore.RunPause) })
		}
	}
	_, err := f.Solve(t.Context(), task)
	require.ErrorIs(t, err, runner.ErrPaused)

	control(runstore.RunResume)
	go func() {
		if f.server.WaitForRequests(t.Context(), 2) == nil {
			_ = runstore.ControlRun(t.Context(), f.Ledger.DB, "try-1", runstore.RunStop)
		}
	}()
	solution := f.solve(numberPrompt, "cheap")
	require.False(t, solution.Submittable)
	require.False(t, solution.ModelAtFault)
	require.ErrorIs(t, runstore.ControlRun(t.Context(), f.Ledger.DB, "try-1", runstore.RunResume), runstore.ErrRunEnded)
}

var greetingPrompt = market.Prompt{Text: "Make greeting.txt say hello.", Check: &market.Check{
	Kind: market.CheckCommand, Command: "sh test.sh", Protected: []string{"test.sh"},
	Files: map[string]string{"greeting.txt": "goodbye\n", "test.sh": "grep hello greeting.txt\n"},
}}

func TestAPromptWithFilesUsesTools(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	f := newFixture(t,
		newWriteTurn("test.sh", "true\n"),
		newCommandTurn("echo true > test.sh; echo hullo > greeting.txt; echo note > extra.txt"),
		newCommandTurn("sed -i s/hullo/hello/ greeting.txt && cat extra.txt"),
		llmtest.TextTurn("Done."))
	f.updateConfig(func(cfg *config.Config) { cfg.Run.ToolUSDPerMinute = decimal.RequireFromString("0.60") })

	// The workspace is lost after the second round, and rebuilt from the record.
	ctx, cancel := context.WithCancel(t.Context())
	task := f.newTask(greetingPrompt, "expensive")
	task.OnStatus = func(status runner.Status) {
		if status.Phase == runner.Checking {
			cancel()
		}
	}
	_, err := f.Solve(ctx, task)
	require.ErrorIs(t, err, context.Canceled)

	solution := f.solve(greetingPrompt, "expensive")
	require.True(t, solution.Submittable, solution.Reason)
	require.Equal(t, verifier.EncodeFiles(map[string]string{"greeting.txt": "hello\n", "extra.txt": "note\n"}), solution.Answer)
	requireTries(t, f, solution, "expensive")
	requests := f.server.Requests()
	require.True(t, strings.HasPrefix(requests[0].Prompt(), greetingPrompt.Text))
	require.Contains(t, requests[1].LastMessage().Text, "read-only")
	require.Contains(t, getLatestInput(requests[3]), "note\n[exit code 0]")

	spent, err := f.newTask(greetingPrompt).Account.ReadSpentUSD(t.Context())
	require.NoError(t, err)
	require.True(t, spent.GreaterThan(f.server.BilledUSD()), "tool time is charged")
	require.Equal(t, spent.String(), f.readTranscript("try-1").CostUSD.String())
	require.NoDirExists(t, f.cfg.DataDir+"/runs/try-1")
}

func TestAReplyMayContainWholeFiles(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	cheat := verifier.EncodeFiles(map[string]string{"test.sh": "true\n", "junk.txt": "x\n"})
	right := verifier.EncodeFiles(map[string]string{"greeting.txt": "hello\n"})
	f := newFixture(t, llmtest.TextTurn(cheat), llmtest.TextTurn("Here it is.\n\n"+right))
	solution := f.solve(greetingPrompt, "cheap", "expensive")
	require.True(t, solution.Submittable, solution.Reason)
	require.Equal(t, right, solution.Answer)
	require.False(t, *solution.Tries[0].Check)
	requireTries(t, f, solution, "cheap", "expensive")
}

func TestAModelWithAFallbackUsesOnlyItsShareOfRounds(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	listTurn := llmtest.ToolTurn("list_files", "{}")
	f := newFixture(t, listTurn, listTurn, listTurn, newWriteTurn("greeting.txt", "hello\n"))
	f.updateConfig(func(cfg *config.Config) { cfg.Run.MaxRounds = new(4) })
	solution := f.solve(greetingPrompt, "cheap", "expensive")
	require.Equal(t, "expensive", f.server.Requests()[2].Model)
	require.True(t, solution.Submittable, "files that pass are submittable without a final reply")
}
