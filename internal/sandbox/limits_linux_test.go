package sandbox_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/autoagent/autoagent/internal/sandbox"
)

// agentDirVariable makes the test binary act as an agent that runs daemonScript in the given directory.
const agentDirVariable = "SANDBOX_TEST_AGENT_IN"

// daemonScript starts a process in a new session, which holds the FIFO "alive" open.
const daemonScript = `exec 3>alive; setsid sleep 60 >/dev/null 2>&1 & echo >&3; `

func TestMain(m *testing.M) {
	if dir := os.Getenv(agentDirVariable); dir != "" {
		_, _ = sandbox.Run(context.Background(), sandbox.Command{Args: []string{"sh", "-c", daemonScript + "sleep 60"}, Dir: dir})
		return
	}
	goleak.VerifyTestMain(m)
}

// Each script is bounded, and would exit 0 if it were not stopped.
func TestACommandIsStoppedAtEachLimit(t *testing.T) {
	t.Parallel()
	const allocate = `python3 -c 'import time; data = b"x" * (40 << 20); time.sleep(30)'`
	for name, test := range map[string]struct {
		command  sandbox.Command
		script   string
		expected sandbox.Limit
	}{
		"time":         {sandbox.Command{Timeout: 100 * time.Millisecond}, "sleep 30", sandbox.TimeLimit},
		"output":       {sandbox.Command{}, "head -c 40000000 /dev/zero; sleep 30", sandbox.OutputLimit},
		"total memory": {sandbox.Command{Limits: sandbox.Limits{MemoryBytes: 100 << 20}}, allocate + " & " + allocate + " & " + allocate, sandbox.MemoryLimit},
		"processes":    {sandbox.Command{}, "for i in $(seq 300); do sleep 30 & done; wait", sandbox.ProcessLimit},
		"threads":      {sandbox.Command{Limits: sandbox.Limits{Processes: 4}}, `python3 -c 'import threading, time; [threading.Thread(target=time.sleep, args=[30]).start() for _ in range(100)]'`, sandbox.ProcessLimit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireSandbox(t, "python3")
			result := runScript(t, test.command, test.script)
			require.Equal(t, test.expected, result.ExceededLimit)
			require.NotZero(t, result.ExitCode)
			require.True(t, strings.HasSuffix(result.Output, "its "+string(test.expected)+" limit]"))
		})
	}
}

func TestLongOutputKeepsItsHeadAndTail(t *testing.T) {
	t.Parallel()
	result := runScript(t, sandbox.Command{}, "seq 200000")
	require.Zero(t, result.ExitCode)
	require.Regexp(t, `(?s)^1\n2\n.*\[1256127 bytes omitted].*\n199999\n200000\n$`, result.Output)
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	// Each case starts daemonScript, and returns a function that ends the command.
	for name, start := range map[string]func(t *testing.T, dir string) (end func()){
		"the command ends": func(t *testing.T, dir string) func() {
			done := runInBackground(t.Context(), dir, daemonScript)
			return func() { require.NoError(t, <-done) }
		},
		"the run is cancelled": func(t *testing.T, dir string) func() {
			ctx, cancel := context.WithCancel(t.Context())
			done := runInBackground(ctx, dir, daemonScript+"sleep 60")
			return func() {
				cancel()
				require.ErrorIs(t, <-done, context.Canceled)
			}
		},
		"the agent is killed": func(t *testing.T, dir string) func() {
			agent := exec.Command(os.Args[0])
			agent.Env = append(os.Environ(), agentDirVariable+"="+dir)
			require.NoError(t, agent.Start())
			return func() {
				require.NoError(t, agent.Process.Kill())
				require.Error(t, agent.Wait())
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pipe := filepath.Join(t.TempDir(), "alive")
			require.NoError(t, syscall.Mkfifo(pipe, 0o600))
			end := start(t, filepath.Dir(pipe))
			alive, err := os.Open(pipe)
			require.NoError(t, err)
			defer func() { require.NoError(t, alive.Close()) }()
			_, err = alive.Read(make([]byte, 1))
			require.NoError(t, err)

			end()
			require.NoError(t, alive.SetReadDeadline(time.Now().Add(20*time.Second)))
			_, err = alive.Read(make([]byte, 1))
			require.ErrorIs(t, err, io.EOF, "the pipe closes when the last process is gone")
		})
	}
}

func runInBackground(ctx context.Context, dir, script string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := sandbox.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", script}, Dir: dir})
		done <- err
	}()
	return done
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		requireSuccess(b, sandbox.Command{}, "true")
	}
}
