package runner_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestGoalFixesAProjectUnderItsRealTests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		program, gate, source string
		provider              config.Provider
		files                 map[string]string
	}{
		{"go", "go test -vet=off ./...", "add.go", config.OpenAI, map[string]string{
			"go.mod":      "module add\n\ngo 1.21\n",
			"add.go":      "package add\n\nfunc Add(a, b int) int { return a - b }\n",
			"add_test.go": "package add\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n",
		}},
		{"npm", "npm test", "add.js", config.Anthropic, map[string]string{
			"package.json": `{"scripts": {"test": "node test.js"}}`,
			"add.js":       "module.exports = (a, b) => a - b;\n",
			"test.js":      "require('assert').equal(require('./add')(2, 3), 5, 'wrong sum');\n",
		}},
		{"python3", "python3 -m unittest", "add.py", config.OpenAI, map[string]string{
			"add.py":      "def add(a, b):\n    return a - b\n",
			"test_add.py": "import unittest, add\n\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(add.add(2, 3), 5, 'wrong sum')\n",
		}},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			testenv.RequireProgram(t, c.program)
			s := newCLIFixture(t, c.provider, "",
				newToolTurn("read_file", map[string]any{"path": c.source}),
				newToolTurn("edit_file", map[string]any{"path": c.source, "old_text": "a - b", "new_text": "a + b"}))
			for name, text := range c.files {
				s.writeFile(name, text)
			}
			s.persistBuildCache()
			outcome := s.start("goal", "--gate", c.gate, "--autonomous", "--json").readOutcome(0)
			require.Equal(t, record.GatesPassed, outcome.EndState)
			require.Equal(t, 2, outcome.Rounds)
			require.Equal(t, s.server.BilledUSD().String(), outcome.CostUSD.String())
			require.Contains(t, s.server.Requests()[0].Prompt(), "wrong sum")
			require.Regexp(t, `(?s)gate failed.*│ -.*a - b.*│ \+.*a \+ b.*gate passed.*GATES_PASSED: 2 rounds`, s.requireSuccess("runs", outcome.ID))
		})
	}
}

// persistBuildCache keeps the goal's cache beside the binary, so that Go's standard library is compiled once and not on each run of the tests.
func (s *cliFixture) persistBuildCache() {
	persistentDir := filepath.Join(filepath.Dir(testenv.BuildCommand(s.t)), ".goal-cache")
	cache := runner.GetCacheDir(&config.Config{DataDir: filepath.Join(s.dir, "state")}, s.dir)
	require.NoError(s.t, errors.Join(os.MkdirAll(persistentDir, 0o700), os.MkdirAll(filepath.Dir(cache), 0o700), os.Symlink(persistentDir, cache)))
}

func TestGoalReachesEachEndStateAndLimit(t *testing.T) {
	t.Parallel()
	listTurn := llmtest.ToolTurn("list_files", "{}")
	costly := llmtest.Turn{ToolCalls: listTurn.ToolCalls, Usage: &llmtest.Usage{Input: 2500, Output: 100}}
	for _, c := range []struct {
		args     string
		script   []llmtest.Turn
		code     int
		expected string
	}{
		{"Explain.", nil, 0, `"endState":"DONE","limit":null,"rounds":1,"continuations":0,`},
		{"--gate true", nil, 0, `"endState":"GATES_PASSED","limit":null,"rounds":0,"continuations":0,"tokens":0,"costUsd":"0"`},
		{"Explain. --gate true", nil, 0, `"endState":"GATES_PASSED","limit":null,"rounds":1,`},
		{"--gate false", nil, 3, `"endState":"RETRIES_EXHAUSTED","limit":null,"rounds":4,"continuations":3,.*"gate":{"name":"false","retries":3,`},
		{"--gate false --max-continuations 1", nil, 4, `"endState":"LIMIT_REACHED","limit":"continuations","rounds":2,"continuations":1,`},
		{"Look. --max-rounds 2", []llmtest.Turn{listTurn, listTurn}, 4, `"limit":"rounds","rounds":2,`},
		{"Look. --max-tokens 6000", []llmtest.Turn{costly, costly}, 4, `"limit":"tokens","rounds":2,"continuations":0,"tokens":5200,`},
		{"Look. --max-cost-usd 0.008", []llmtest.Turn{costly, costly}, 4, `"limit":"cost","rounds":2,.*"costUsd":"0.006"`},
		{"Wait. --autonomous --max-time 1s", []llmtest.Turn{newCommandTurn("sleep 600")}, 4, `"limit":"time"`},
		{"Explain.", []llmtest.Turn{{Fault: llmtest.BadRequest}}, 1, `"endState":"FAILED"`},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			s := newCLIFixture(t, config.OpenAI, "", c.script...)
			p := s.start(strings.Fields("goal --json " + c.args)...)
			p.requireExitCode(c.code)
			require.Regexp(t, c.expected, p.stdout.String())
			require.Equal(t, []string{"run_ended"}, s.getAlerts())
		})
	}
}

func TestInvalidArgumentsWriteNoState(t *testing.T) {
	t.Parallel()
	s := newCLIFixture(t, config.OpenAI, "")
	for args, expected := range map[string]string{
		"goal": "a goal requires TEXT", "goal x --gate=": "is empty", "goal x --tier huge": "light, medium or heavy",
		"goal x --dir missing": "cannot work in", "goal x --dir state": "agent's own data", "goal x --model other": "no model named",
		"runs limit goal-1 speed 3": "not a limit",
	} {
		p := s.start(strings.Fields(args)...)
		p.requireExitCode(2)
		require.Contains(t, p.stderrText.String(), expected)
	}
	require.NoDirExists(t, filepath.Join(s.dir, "state"))
}

// readSteps returns a run's formatted events, without timestamps and approvers.
func (s *cliFixture) readSteps(id string) (steps []string) {
	var transcript runner.Transcript
	require.NoError(s.t, json.Unmarshal([]byte(s.requireSuccess("runs", id, "--json")), &transcript))
	for _, event := range transcript.Events {
		if event.Approval != nil {
			event.Approval.By = ""
		}
		steps = append(steps, fmt.Sprint(event.Describe()))
	}
	return steps
}

func TestNothingHappensBeforeItsApprovalAndAutonomyChangesOnlyThat(t *testing.T) {
	t.Parallel()
	script := []llmtest.Turn{newWriteTurn("a.txt", "one\n"), newCommandTurn("cp a.txt b.txt"), llmtest.TextTurn("Done.")}
	s := newCLIFixture(t, config.Anthropic, "", script...)
	p := s.start("goal", "Write.", "--json")
	for i, name := range []string{"a.txt", "b.txt"} {
		p.waitForStderr("Nobody can answer here")
		require.Contains(t, s.requireSuccess("runs"), "WAITING")
		require.NoFileExists(t, filepath.Join(s.dir, name))
		s.requireSuccess("approve", fmt.Sprint(i+1))
	}
	require.Equal(t, record.Done, p.readOutcome(0).EndState)
	require.Contains(t, p.stderrText.String(), "│ +one")
	require.Contains(t, p.stderrText.String(), "│ cp a.txt b.txt")
	require.ElementsMatch(t, []string{"approval_needed", "approval_needed", "run_ended"}, s.getAlerts())

	autonomous := newCLIFixture(t, config.Anthropic, "", script...)
	autonomous.requireSuccess("goal", "Write.", "--autonomous")
	require.Equal(t, s.readSteps("goal-1"), autonomous.readSteps("goal-1"))
	require.Contains(t, strings.Join(s.readSteps("goal-1"), ""), "+++ b/b.txt")
}

func TestAutonomyKeepsTheSandboxAndStillAsksForTheNetworkAndWorkers(t *testing.T) {
	t.Parallel()
	testenv.RequireProgram(t, "python3")
	var requestCount atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }))
	defer site.Close()
	fetch := fmt.Sprintf(`python3 -c "import urllib.request as u; u.urlopen('%s')"`, site.URL)
	outside := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(outside, []byte("PLANTED"), 0o644))

	s := newCLIFixture(t, config.OpenAI, "# PLANTED",
		newCommandTurn("env; cat .env agent.yaml deploy/site.pem state/* "+outside+"; echo x > .git/config; echo x > "+outside),
		newToolTurn("read_file", map[string]any{"path": "agent.yaml"}),
		newCommandTurn(fetch),
		newToolTurn("run_command", map[string]any{"command": fetch, "network": true}),
		llmtest.ToolTurn("start_workers", `{"workers": [{"task": "Help.", "files": ["a"]}]}`))
	for _, name := range []string{".env", "deploy/site.pem", "state/note"} {
		s.writeFile(name, "PLANTED")
	}
	s.writeFile(".git/config", "")

	p := s.start("goal", "Look.", "--workers", "2", "--json")
	p.waitForStderr("uncommitted changes") // git status fails on this .git
	s.requireSuccess("approve", "1")
	p.waitForStderr("WITH THE NETWORK")
	require.Zero(t, requestCount.Load())
	s.requireSuccess("approve", "2")
	p.waitForStderr("spawn 1 worker")
	require.EqualValues(t, 1, requestCount.Load())
	s.requireSuccess("deny", "3", "--reason", "do it yourself")
	require.Equal(t, record.Done, p.readOutcome(0).EndState)

	requests := s.server.Requests()
	require.Len(t, requests, 6)
	require.Contains(t, getLatestInput(requests[5]), "do it yourself")
	everything := string(requests[5].Body) + s.requireSuccess("runs", "goal-1") + p.stderrText.String()
	require.Contains(t, everything, "HOME=/home/sandbox")
	require.NotContains(t, everything, "PLANTED")
	require.NotContains(t, everything, modelKey)
	for file, expected := range map[string]string{outside: "PLANTED", filepath.Join(s.dir, ".git/config"): ""} {
		got, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, expected, string(got))
	}
}

func TestAnActiveRunIsPausedReconfiguredResumedAndStopped(t *testing.T) {
	t.Parallel()
	gate, listTurn := make(chan struct{}), llmtest.ToolTurn("list_files", "{}")
	s := newCLIFixture(t, config.OpenAI, "", llmtest.Turn{ToolCalls: listTurn.ToolCalls, Wait: gate}, newCommandTurn("sleep 600"))
	p := s.start("goal", "Look.", "--autonomous", "--max-rounds", "1", "--json")
	s.waitForModelCalls(1)
	s.requireSuccess("pause", "goal-1")
	close(gate)
	p.waitForStderr("paused")
	require.Contains(t, s.requireSuccess("runs"), "PAUSED")
	s.start("goal", "--resume", "goal-1").requireExitCode(1)

	s.requireSuccess("runs", "limit", "goal-1", "rounds", "5")
	require.Len(t, s.server.Requests(), 1)
	s.requireSuccess("resume", "goal-1")
	p.waitForStderr("limits: 5 rounds")
	p.waitForStderr("reply")
	s.requireSuccess("stop", "goal-1")
	outcome := p.readOutcome(5)
	require.Equal(t, record.Stopped, outcome.EndState)
	require.Equal(t, 2, outcome.Rounds)
}

func TestAKilledRunResumesAndIsChargedForTheCallInFlight(t *testing.T) {
	t.Parallel()
	s := newCLIFixture(t, config.OpenAI, "", newWriteTurn("a.txt", "one\n"), llmtest.Turn{Fault: llmtest.Hang}, llmtest.TextTurn("Done."))
	p := s.start("goal", "Write.", "--gate", "test -f a.txt")
	p.waitForStderr("Nobody can answer here")
	require.NoError(t, p.cmd.Process.Kill())
	p.requireExitCode(-1)
	require.Contains(t, s.requireSuccess("runs"), "INTERRUPTED")

	s.requireSuccess("approve", "1")
	p = s.start("goal", "--resume", "goal-1")
	s.waitForModelCalls(2)
	require.NoError(t, p.cmd.Process.Kill())
	p.requireExitCode(-1)

	outcome := s.start("goal", "--resume", "goal-1", "--json").readOutcome(0)
	require.Equal(t, 2, outcome.Rounds)
	require.Len(t, s.server.Requests(), 3)
	require.True(t, outcome.CostUSD.GreaterThan(s.server.BilledUSD()), "the lost call is charged its worst case")
	require.Equal(t, outcome, s.start("goal", "--resume", "goal-1", "--json").readOutcome(0))
	s.start("goal", "--resume", "goal-2").requireExitCode(2)
}

func TestRunsShowsALeadAsWaitingForItsWorkerAndAKilledRunAsStopped(t *testing.T) {
	t.Parallel()
	s := newCLIFixture(t, config.OpenAI, "", llmtest.ToolTurn("start_workers", `{"workers": [{"task": "Help.", "files": ["a"]}]}`), newWriteTurn("a", "1"))
	p := s.start("goal", "Split.", "--workers", "1", "--autonomous=false")
	p.waitForStderr("Nobody can answer here")
	s.requireSuccess("approve", "1")
	p.waitForStderr("goal-1.1: edit a")
	require.Contains(t, s.requireSuccess("runs"), "WAITING")

	require.NoError(t, p.cmd.Process.Kill())
	p.requireExitCode(-1)
	s.requireSuccess("stop", "goal-1")
	require.Contains(t, s.requireSuccess("runs"), "STOPPED")
	require.NoFileExists(t, filepath.Join(s.dir, "a"))
}

func TestAGoalSharesTheDailyBudgetWithTheService(t *testing.T) {
	t.Parallel()
	s := newCLIFixture(t, config.OpenAI, "maxCostPerDayUsd: 0.05\nmaxConcurrent: 1\nlisten: 127.0.0.1:0\nmarkets: [{kind: practice, seed: 1}]")
	service := s.start("--for", "5m")
	s.waitForModelCalls(1)

	for range 40 {
		s.server.QueueTurns(llmtest.Turn{Text: "no", Usage: &llmtest.Usage{Input: 1000, Output: 100}})
	}
	outcome := s.start("goal", "--gate", "false", "--tier", "heavy", "--gate-retries", "30", "--json").readOutcome(4)
	require.Equal(t, record.Cost, *outcome.Limit)
	require.Contains(t, outcome.Why, "maxCostPerDayUsd")
	s.requireSuccess("stop")
	service.requireExitCode(0)

	var status struct {
		Today struct{ CostUSD decimal.Decimal }
	}
	require.NoError(t, json.Unmarshal([]byte(s.requireSuccess("status", "--json")), &status))
	require.True(t, outcome.CostUSD.LessThan(s.server.BilledUSD()), "the service spent too")
	require.True(t, s.server.BilledUSD().LessThanOrEqual(status.Today.CostUSD))
	require.True(t, status.Today.CostUSD.LessThanOrEqual(decimal.RequireFromString("0.05")))
}
