//go:build linux

package e2e

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestAttemptResumesAfterSIGKILLInEachState(t *testing.T) {
	t.Parallel()
	for _, kind := range []chaintest.Kind{chaintest.Geth, chaintest.Anvil} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			w := newFixture(t, kind, llmtest.Options{})
			reply := make(chan struct{})
			w.models.QueueTurns(llmtest.Turn{Fault: llmtest.Hang}, llmtest.Turn{Text: getCorrectAnswer("task"), Wait: reply})
			id := w.postPrompt("task", "2", "0.25")

			// Before each kill, the step that would leave the state is blocked.
			w.node.PauseMining()
			s := w.start()
			s.waitForLine(stateLine(id, "reserving"))
			testenv.WaitUntil(t, "the reservation is sent", func() bool { return w.countTransactions() > 0 })
			s.kill()
			w.node.ResumeMining()

			s = w.start()
			require.NoError(t, w.models.WaitForRequests(t.Context(), 1))
			s.kill()

			s = w.start()
			require.NoError(t, w.models.WaitForRequests(t.Context(), 2))
			w.node.PauseMining()
			close(reply)
			s.waitForLine(stateLine(id, "submitting"))
			s.kill()
			w.node.ResumeMining()

			s = w.start()
			s.waitForLine(stateLine(id, "verifying"))
			s.kill()
			w.startJudge()

			s = w.start()
			s.waitForLine(resultLine(id, "PASS"))
			s.stop()
			require.Len(t, w.models.Requests(), 2, "the stored answer was not requested again")
			require.Equal(t, "2", w.requireAuditPasses().Ledger.RewardUSD.String())
			require.Contains(t, w.run("attempts", "1"), "the call was in flight")
			require.True(t, w.listAttempts()[0].InferenceUSD.GreaterThan(w.models.BilledUSD()), "the lost call was charged its worst case")
			w.requireNoSecretLeak()
		})
	}
}

func TestStopLossPauseSurvivesSIGKILL(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("stopLossUsd", "0.25")
	w.models.QueueTurns(llmtest.TextTurn("wrong"))
	w.startJudge()
	w.postPrompt("first", "2", "0.25")
	s := w.start()
	s.waitForLine(logLine{State: "PAUSED", Reason: "stop_loss"})
	s.kill()
	require.Equal(t, control.Paused, w.getStatus().State)

	next := w.postPrompt("second", "2", "0.25")
	s = w.start()
	s.waitForLine(logLine{PromptID: next, Decision: "ACCEPT"})
	s.waitForLine(logLine{State: "PAUSED", Reason: "stop_loss"})
	require.Len(t, w.listAttempts(), 1)

	w.run("resume")
	s.waitForLine(resultLine(next, "PASS"))
}

func TestUnwritableLedgerBlocksSpendingAndSigning(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.startJudge()
	reply := make(chan struct{})
	w.models.QueueTurns(llmtest.Turn{Text: getCorrectAnswer("first"), Wait: reply})
	first := w.postPrompt("first", "2", "0.25")
	s := w.start()
	require.NoError(t, w.models.WaitForRequests(t.Context(), 1))

	limitFiles := func(size uint64) {
		require.NoError(t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limitFiles(0)
	sent := w.countTransactions()
	close(reply)
	second := w.postPrompt("second", "2", "0.25")
	s.waitForLine(logLine{Level: "error", Message: "free space"})
	testenv.WaitUntil(t, "/healthz fails", func() bool { status, _ := s.httpGet("/healthz"); return status == http.StatusServiceUnavailable })
	require.Equal(t, sent, w.countTransactions())
	require.Len(t, w.models.Requests(), 1)

	limitFiles(unix.RLIM_INFINITY)
	s.waitForLine(resultLine(first, "PASS"))
	s.waitForLine(resultLine(second, "PASS"))
	s.stop()
	require.Len(t, w.models.Requests(), 2, "the reply received during the write failure was kept")
	require.Equal(t, w.models.BilledUSD().String(), w.requireAuditPasses().Ledger.InferenceUSD.String())
}

func TestSecondServiceOnSameDataDirectoryFailsToStart(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.start().waitForLine(logLine{Event: "start"})
	_, stderr, code := h.runUnchecked("--for", "1m")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "another autoagent service is running")
}

func TestReservationExpiredDuringSuspendMakesNoModelCall(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	id := w.postPrompt("task", "2", "0.25")
	w.node.PauseMining()
	s := w.start()
	testenv.WaitUntil(t, "the approval and the reservation are sent", func() bool { return w.countTransactions() == 2 })
	reconnect := w.proxy.InjectFault("", chaintest.Always, chaintest.Fault{Drop: true}) // a system suspend also drops connections
	testenv.WaitUntil(t, "the RPC node is unreachable", func() bool { return s.countLines(logLine{Message: "cannot scan"}) > 0 })
	s.sendSignal(syscall.SIGSTOP)
	w.node.Mine(1)
	w.node.AdvanceTime(8 * time.Hour)
	w.node.ResumeMining()
	reconnect()
	s.sendSignal(syscall.SIGCONT)

	s.waitForLine(resultLine(id, ""))
	s.stop()
	require.Empty(t, w.models.Requests())
	require.Equal(t, "0.25", w.listAttempts()[0].LostBondUSD.String())
	w.requireAuditPasses()
}

func TestSecondSignalExitsImmediately(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.models.QueueTurns(llmtest.Turn{Fault: llmtest.Hang})
	w.postPrompt("task", "2", "0")
	s := w.start()
	require.NoError(t, w.models.WaitForRequests(t.Context(), 1))
	s.sendSignal(syscall.SIGTERM)
	s.waitForLine(logLine{Event: "stopping"})
	s.sendSignal(syscall.SIGTERM)
	<-s.done
	require.Zero(t, s.countLines(logLine{Event: "stop"}))
	require.Equal(t, 1, w.getStatus().InFlight)
}
