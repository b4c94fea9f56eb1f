//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/notify/notifytest"
	"github.com/autoagent/autoagent/internal/testenv"
)

// newFullPipe returns a pipe on which the next write blocks.
func newFullPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	capacity, err := unix.FcntlInt(writer.Fd(), unix.F_GETPIPE_SZ, 0)
	require.NoError(t, err)
	_, err = writer.Write(make([]byte, capacity))
	require.NoError(t, err)
	return reader, writer
}

func TestFullStdoutPipeBlocksNeitherAttemptsNorExit(t *testing.T) {
	t.Parallel()
	for _, stopBy := range []string{"SIGTERM", "closing the pipe"} {
		t.Run(stopBy, func(t *testing.T) {
			w := newFixture(t, chaintest.Geth, llmtest.Options{})
			w.startJudge()
			reader, writer := newFullPipe(t)
			cmd := w.newCommand(t.Context())
			cmd.Stdout, cmd.Stderr = writer, writer
			w.spawn(cmd)
			for i := range 3 {
				w.postPrompt(fmt.Sprint("task ", i), "2", "0.10")
			}
			testenv.WaitUntil(t, "the service has started", func() bool { return w.countTransactions() > 0 })
			testenv.WaitUntil(t, "three attempts pass", func() bool {
				return len(slices.DeleteFunc(w.listAttempts(), func(a attemptRecord) bool { return a.Result != "PASS" })) == 3
			})
			if stopBy == "SIGTERM" {
				require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
			} else {
				require.NoError(t, reader.Close())
			}
			require.NoError(t, cmd.Wait())
		})
	}
}

func TestFullStderrPipeDoesNotBlockExitOnError(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.writeFile("agent.yaml", "markets: []\n")
	_, writer := newFullPipe(t)
	cmd := h.newCommand(t.Context())
	cmd.Stdout, cmd.Stderr = writer, writer
	h.spawn(cmd)
	require.EqualError(t, cmd.Wait(), "exit status 2")
}

func TestFrozenPostgresRaisesOneAlert(t *testing.T) {
	t.Parallel()
	f, hook := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{})), notifytest.New(t)
	f.setConfig("notify", fmt.Sprintf("{webhookUrl: %q}", hook.URL))
	node := f.startNode()
	node.waitForLine(logLine{Event: "scan"})
	resume := f.postgres.Freeze(t)
	requireAlert(t, hook, "unhealthy", "UNHEALTHY")
	resume()

	f.run("pause")
	requireAlert(t, hook, "state", "PAUSED")
	node.stop()
	require.Empty(t, hook.Requests)
}

func TestStuckAttemptFailsHealthCheckUntilItRecovers(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("autonomous", "false")
	w.startJudge()
	s := w.start()
	promptID := w.postPrompt("add it up", "2", "0") // without a bond, the submission needs its own approval
	w.run("approve", s.waitForLine(logLine{Event: "approval", Kind: "reserve"}).ApprovalID.String())
	submission := s.waitForLine(logLine{Event: "approval", Kind: "submit"})
	reconnect := w.proxy.InjectFault("", chaintest.Always, chaintest.Fault{Drop: true})
	w.run("approve", submission.ApprovalID.String())
	testenv.WaitUntil(t, "/healthz names the attempt", func() bool {
		statusCode, body := s.httpGet("/healthz")
		return statusCode == http.StatusServiceUnavailable && strings.Contains(body, "attempt 1 is stuck")
	})
	reconnect()
	s.waitForLine(resultLine(promptID, "PASS"))
	testenv.WaitUntil(t, "/healthz recovers", func() bool {
		statusCode, _ := s.httpGet("/healthz")
		return statusCode == http.StatusOK
	})
	s.stop()
}
