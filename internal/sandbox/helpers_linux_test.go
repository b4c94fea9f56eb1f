package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/testenv"
)

const secretValue = "planted-secret"

func requireSandbox(t testing.TB, programs ...string) {
	t.Helper()
	if err := sandbox.CheckAvailable(); err != nil {
		testenv.SkipMissingDependency(t, "a sandbox: "+err.Error())
	}
	for _, program := range programs {
		testenv.RequireProgram(t, program)
	}
}

// runScript runs script with command's other fields.
func runScript(t testing.TB, command sandbox.Command, script string) sandbox.Result {
	t.Helper()
	requireSandbox(t)
	command.Args = []string{"sh", "-c", script}
	result, err := sandbox.Run(t.Context(), command)
	require.NoError(t, err)
	return result
}

// requireSuccess runs a script that must exit 0, and returns its output.
func requireSuccess(t testing.TB, command sandbox.Command, script string) string {
	t.Helper()
	result := runScript(t, command, script)
	require.Zero(t, result.ExitCode, result.Output)
	return result.Output
}

// createDir creates a temporary directory that contains files.
func createDir(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, body := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(body), 0o755))
	}
	return dir
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	body, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(body)
}

// runWithAction runs script in command.Dir, and calls action from outside the sandbox once the script has run
// "touch started". When action returns, the file "resumed" appears in command.Dir.
func runWithAction(t *testing.T, command sandbox.Command, script string, action func()) (result sandbox.Result, err error) {
	t.Helper()
	requireSandbox(t)
	command.Args = []string{"sh", "-c", script}
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = sandbox.Run(t.Context(), command)
	}()
	testenv.WaitUntil(t, "the command starts", func() bool {
		_, statErr := os.Stat(filepath.Join(command.Dir, "started"))
		return statErr == nil
	})
	action()
	require.NoError(t, os.Mkdir(filepath.Join(command.Dir, "resumed"), 0o700))
	<-done
	return result, err
}

// waitForAction is the part of a script that blocks while runWithAction's action runs.
const waitForAction = "touch started; until test -e resumed; do sleep 0.01; done; "
