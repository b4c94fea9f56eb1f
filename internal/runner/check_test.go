package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

func TestACheckThatCannotRunIsRetriedWithTheSameAnswer(t *testing.T) {
	requireSandbox(t)
	f := newFixture(t, llmtest.TextTurn(verifier.EncodeFiles(map[string]string{"greeting.txt": "hello\n"})))
	tempDir := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", tempDir)
	_, err := f.Solve(t.Context(), f.newTask(greetingPrompt, "cheap"))
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.Mkdir(tempDir, 0o700))
	solution := f.solve(greetingPrompt, "cheap")
	require.True(t, solution.Submittable, solution.Reason)
	require.Len(t, f.server.Requests(), 1)
}

func TestAKilledCheckIsAnErrorAndNotAFailedGate(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	f := newFixture(t, llmtest.TextTurn(verifier.EncodeFiles(map[string]string{"a.txt": "a\n"})))
	prompt := market.Prompt{Text: "Write a.txt.", Check: &market.Check{Kind: market.CheckCommand, Command: "kill -KILL $$"}}
	_, err := f.Solve(t.Context(), f.newTask(prompt, "cheap"))
	require.ErrorIs(t, err, sandbox.ErrKilled)
	require.Len(t, f.server.Requests(), 1)
}
