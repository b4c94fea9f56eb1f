package runner_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestAliasesOfASecretStayHidden(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	readTurn := llmtest.ToolTurn("read_file", `{"path": "values"}`)
	readTurn.ToolCalls = append(readTurn.ToolCalls, newCommandTurn("cat values copy plain").ToolCalls[0], llmtest.ToolCall{Name: "read_file", Arguments: `{"path": "copy"}`})
	g := newFixture(t, newCommandTurn("rm .env"), readTurn, readTurn).newGoal(runner.Goal{Text: "Look.", Autonomous: true})
	g.writeFile("values", "PLANTED")
	g.writeFile("site.key", "PLANTED")
	g.writeFile("plain", "VISIBLE")
	require.NoError(t, os.Symlink("values", g.path(".env")))
	require.NoError(t, os.Link(g.path("site.key"), g.path("copy")))

	for _, rounds := range []int{2, 4} { // the second is a resumed run, in which the symlink no longer exists
		g.updateConfig(func(cfg *config.Config) { cfg.Run.MaxRounds = &rounds })
		require.Equal(t, rounds, g.run().Rounds)
	}
	require.Contains(t, g.getRequestInput(3), "VISIBLE")
	require.NotContains(t, string(g.server.Requests()[3].Body), "PLANTED")
}

func TestAGateIsRerunAfterAHiddenFileIsReplaced(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	g := newFixture(t).newGoal(runner.Goal{Gates: []string{"test -f started || { touch started; sleep 600; }; cat .env"}})
	g.writeFile(".env", "PLANTED")
	replacement := filepath.Join(t.TempDir(), "replacement")
	require.NoError(t, os.WriteFile(replacement, []byte("PLANTED"), 0o600))
	outcomes := make(chan runner.Outcome, 1)
	go func() {
		defer close(outcomes)
		outcomes <- g.run()
	}()
	testenv.WaitUntil(t, "the gate starts", func() bool { _, err := os.Stat(g.path("started")); return err == nil })
	require.NoError(t, os.Rename(replacement, g.path(".env")))
	outcome := <-outcomes
	require.Equal(t, record.GatesPassed, outcome.EndState)
	require.Zero(t, outcome.Rounds)
}

// requireNotLeaked fails if a request to the provider or the goal's record contains value.
func requireNotLeaked(t *testing.T, g *goalFixture, value string) {
	t.Helper()
	for _, request := range g.server.Requests() {
		require.NotContains(t, string(request.Body), value)
	}
	transcript, err := json.Marshal(g.readTranscript(g.id))
	require.NoError(t, err)
	require.NotContains(t, string(transcript), value)
}

func TestASecretExposedToACommandIsNeitherSentNorRecorded(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	const value = "exposed-by-rename"
	g := newFixture(t, newCommandTurn("touch started; until test -s .env; do :; done; tee copy.txt <.env"),
		llmtest.ToolTurn("read_file", `{"path": "copy.txt"}`), llmtest.TextTurn("Done.")).newGoal(runner.Goal{Text: "Look.", Autonomous: true})
	g.writeFile(".env", "KEY=old\n")
	replacement := filepath.Join(t.TempDir(), "replacement")
	require.NoError(t, os.WriteFile(replacement, []byte("KEY="+value+"\n"), 0o600))
	done := make(chan struct{})
	go func() {
		defer close(done)
		g.run()
	}()
	testenv.WaitUntil(t, "the command starts", func() bool { _, err := os.Stat(g.path("started")); return err == nil })
	require.NoError(t, os.Rename(replacement, g.path(".env")))
	<-done
	require.Contains(t, g.getRequestInput(1), "its output is discarded")
	requireNotLeaked(t, g, value)
}

func TestCredentialsInToolOutputAreMasked(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	const url = "https://me:ghp_planted@git.example/a.git"
	g := newFixture(t, newCommandTurn("git remote -v; cat deps.txt; echo more >>deps.txt"), llmtest.ToolTurn("read_file", `{"path": ".git/config"}`),
		newWriteTurn("deps.txt", "https://[redacted]@git.example/b.git\n"), llmtest.TextTurn("Done.")).newGoal(runner.Goal{Text: "Look.", Autonomous: true})
	g.writeFile("deps.txt", url+"\n")
	g.answers = append(g.answers, allow) // for the uncommitted file
	output, err := exec.Command("sh", "-c", `git init "$0" && git -C "$0" remote add origin "$1"`, g.goal.Dir, url).CombinedOutput()
	require.NoError(t, err, string(output))
	require.Equal(t, record.Done, g.run().EndState)
	require.Contains(t, g.getRequestInput(1), "https://[redacted]@git.example/a.git (fetch)")
	require.Contains(t, g.getRequestInput(2), "url = https://[redacted]@git.example/a.git")
	require.Equal(t, url+"\nmore\n", g.readFile("deps.txt"), "the mask is not written over the credential")
	requireNotLeaked(t, g, "ghp_planted")
}

func TestIsolatingAHardLinkIsNotRecordedAsAChange(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	g := newFixture(t).newGoal(runner.Goal{Gates: []string{"true"}})
	g.writeFile("binary", "\x00")
	require.NoError(t, os.Link(g.path("binary"), filepath.Join(t.TempDir(), "outside")))
	var gate *record.Gate
	g.onEvent = func(event *record.Event, _ func()) { gate = cmp.Or(event.Gate, gate) }
	require.Equal(t, record.GatesPassed, g.run().EndState)
	require.Empty(t, gate.Changes)
}

func TestGoalsInOneDirectoryShareABuildCacheUntilItExpires(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	f := newFixture(t)
	requirePass := func(dir, gate string) {
		t.Helper()
		g := f.newGoal(runner.Goal{Gates: []string{gate}})
		g.goal.Dir = dir
		require.Equal(t, record.GatesPassed, g.run().EndState)
	}
	first, second := t.TempDir(), t.TempDir()
	requirePass(first, "touch ~/.cache/built")
	requirePass(second, "test ! -e ~/.cache/built")
	requirePass(first, "test -e ~/.cache/built && touch -d '8 days ago' ~/.cache")
	requirePass(second, "true")
	requirePass(first, "test ! -e ~/.cache/built")
}
