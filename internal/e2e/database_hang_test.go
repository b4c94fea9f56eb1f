//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/notify/notifytest"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestHungDatabaseIsReportedAndAttemptsResume(t *testing.T) {
	t.Parallel()
	f, webhook := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{})), notifytest.New(t)
	f.setConfig("notify", fmt.Sprintf("{webhookUrl: %q}", webhook.URL))
	f.startJudge()
	node := f.startNode()
	node.waitForLine(resultLine(f.postPrompt("before the hang", "2", "0.25"), "PASS"))

	resume, frozenAt := f.postgres.Freeze(t), time.Now()
	node.waitForLine(logLine{Level: "error", Message: "did not respond"})
	testenv.WaitUntil(t, "/healthz fails", func() bool { code, _ := node.httpGet("/healthz"); return code == http.StatusServiceUnavailable })
	require.Contains(t, webhook.WaitForRequest().GetField("text"), "UNHEALTHY")
	require.Less(t, time.Since(frozenAt), 30*time.Second, "the documented time to an alert")

	promptID := f.postPrompt("during the hang", "2", "0.25")
	resume()
	node.waitForLine(resultLine(promptID, "PASS"))
	node.stop()
	f.requireAuditPasses()
}

func TestSIGTERMStopsNodeWithHungDatabase(t *testing.T) {
	t.Parallel()
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	f.models.QueueTurns(llmtest.Turn{Fault: llmtest.Hang})
	f.startJudge()
	node := f.startNode()
	promptID := f.postPrompt("in flight", "2", "0.25")
	require.NoError(t, f.models.WaitForRequests(t.Context(), 1))

	resume, frozenAt := f.postgres.Freeze(t), time.Now()
	node.sendSignal(syscall.SIGTERM)
	select {
	case <-node.done:
		t.Logf("the process ended after %s", time.Since(frozenAt))
	case <-time.After(35 * time.Second):
		t.Fatalf("the process outlasted its 30 s drain:\n%s", node.output.tail())
	}

	resume()
	f.startNode().waitForLine(resultLine(promptID, "PASS"))
}
