//go:build linux

package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
	"github.com/autoagent/autoagent/verifier"
)

// fleetFixture is a fixture whose ledger is on a dedicated PostgreSQL server.
type fleetFixture struct {
	*fixture
	postgres  *ledgertest.Server
	db        *sql.DB
	nodeCount int
}

func newFleetFixture(w *fixture) *fleetFixture {
	f := &fleetFixture{fixture: w, postgres: ledgertest.StartPostgres(w.t)}
	f.setConfig("database", f.postgres.URL())
	var err error
	f.db, err = sql.Open("pgx", f.postgres.URL())
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, f.db.Close()) })
	return f
}

// startNode starts a node with its own data directory, as on a separate machine.
func (f *fleetFixture) startNode(args ...string) *agentProcess {
	f.nodeCount++
	node := f.start(append(args, "--data-dir", fmt.Sprint("data/node-", f.nodeCount))...)
	node.waitForLine(logLine{Event: "start"})
	return node
}

// queryColumn returns the values of a single-column query.
func (f *fleetFixture) queryColumn(query string, args ...any) (values []string) {
	rows, err := f.db.QueryContext(f.t.Context(), query, args...)
	require.NoError(f.t, err)
	defer func() { require.NoError(f.t, rows.Close()) }()
	for rows.Next() {
		var value string
		require.NoError(f.t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(f.t, rows.Err())
	return values
}

// listOpenAttempts lists a node's unfinished attempts, each as its ID and state.
func (f *fleetFixture) listOpenAttempts(node *agentProcess) []string {
	return f.queryColumn(`SELECT attempts.id || ' ' || state FROM attempts JOIN purses ON purses.id = 'attempt/' || attempts.id
		JOIN nodes ON nodes.id = owner WHERE state <> 'ended' AND record::json ->> 'name' LIKE $1`, fmt.Sprint("%/", node.cmd.Process.Pid))
}

func TestFleetSharesAttemptsPauseAndStop(t *testing.T) {
	t.Parallel()
	w, replies := newGatedReplyFixture(t)
	f := newFleetFixture(w)
	f.setConfig("maxConcurrent", "10", "maxConcurrentPerNode", "2")
	f.startJudge()
	nodes := []*agentProcess{f.startNode(), f.startNode()}
	for i := range 5 {
		f.postPrompt(fmt.Sprint("task ", i), "2", "0.10")
	}
	require.NoError(t, f.models.WaitForRequests(t.Context(), 4))
	for _, node := range nodes {
		require.Len(t, f.listOpenAttempts(node), 2)
		testenv.WaitUntil(t, "each node is healthy", func() bool { code, _ := node.httpGet("/healthz"); return code == http.StatusOK })
	}

	f.run("pause")
	close(replies)
	for _, node := range nodes {
		node.waitForLine(logLine{Event: "state", State: string(control.Paused)})
		node.waitForLines(2, resultLine("", "PASS"))
	}
	require.Len(t, f.listAttempts(), 4)

	// The remaining node becomes the leader.
	nodes[0].stop()
	f.run("resume")
	nodes[1].waitForLines(3, resultLine("", "PASS"))
	nodes[0] = f.startNode()
	f.run("stop")
	for _, node := range nodes {
		node.waitForLine(logLine{Event: "stop"})
	}
	require.Equal(t, "10", f.requireAuditPasses().Ledger.RewardUSD.String())
}

func TestStoppingNodeFinishesAttemptsBeingHandedToIt(t *testing.T) {
	t.Parallel()
	w, replies := newGatedReplyFixture(t)
	f := newFleetFixture(w)
	f.setConfig("maxConcurrentPerNode", "1")
	nodes := []*agentProcess{f.startNode(), f.startNode()}
	// The trigger delays the job of each attempt that is handed to another node.
	f.queryColumn(`CREATE FUNCTION delay_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.scheduled_at = now() + '1 day'; RETURN NEW; END $$`)
	f.queryColumn(`CREATE TRIGGER delay_job BEFORE INSERT ON river_job FOR EACH ROW WHEN (NEW.args ->> 'epoch' <> '0') EXECUTE FUNCTION delay_job()`)
	f.postPrompt("one task", "2", "0.10")
	f.postPrompt("another task", "2", "0.10")
	testenv.WaitUntil(t, "both attempts are executing", func() bool { return len(f.queryColumn(`SELECT id FROM attempts WHERE state = 'executing'`)) == 2 })

	for _, node := range nodes {
		node.sendSignal(syscall.SIGTERM)
		node.waitForLine(logLine{Event: "stopping"})
	}
	f.queryColumn(`UPDATE river_job SET scheduled_at = now()`)
	close(replies)
	for _, node := range nodes {
		node.waitForLine(stateLine("", "verifying"))
		node.waitForLine(logLine{Event: "stop"})
	}
}

func TestLeaderAppliesFollowerLimits(t *testing.T) {
	t.Parallel()
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	f.startJudge()
	f.setConfig("autonomous", "false", "alwaysAllow", "submit")
	leader := f.startNode()
	id := f.postPrompt("task", "2", "0.25")
	leader.waitForLine(logLine{Event: "approval"})

	f.env = append(f.env, "AUTOAGENT_MAX_BOND_USD=0.10")
	f.startNode()
	leader.waitForLine(logLine{PromptID: id, Reason: strategy.ReasonOverBondCap})
}

func TestApproveAlwaysPersistsAfterRequestingNodeStops(t *testing.T) {
	t.Parallel()
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	f.startJudge()
	f.setConfig("autonomous", "false")
	requestingNode := f.startNode()
	first := f.postPrompt("one task", "2", "0.25")
	approval := requestingNode.waitForLine(logLine{Event: "approval"}).ApprovalID.String()
	other := f.startNode()
	requestingNode.stop()
	f.run("pause") // so that no node is waiting for the approval when it is granted
	f.run("approve", approval, "--always")
	next := f.startNode()
	other.stop()
	f.run("resume")

	// The approval also covers the bonded prompt's submission, and the next reservation needs no approval.
	next.waitForLine(resultLine(first, "PASS"))
	next.waitForLine(stateLine(f.postPrompt("another task", "2", "0.25"), "submitting"))
	next.stop()

	f.postPrompt("a task for the next fleet", "2", "0.25")
	f.startNode().waitForLine(logLine{Event: "approval", Kind: "reserve"})
}

func TestFrozenNodeAttemptFailsOverWithWorkspace(t *testing.T) {
	t.Parallel()
	if err := sandbox.CheckAvailable(); err != nil {
		testenv.SkipMissingDependency(t, err.Error())
	}
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	late := make(chan struct{})
	f.models.QueueTurns(
		llmtest.ToolTurn("run_command", `{"command": "echo hullo > greeting.txt"}`),
		llmtest.Turn{Text: "This reply comes too late.", Wait: late},
		llmtest.ToolTurn("run_command", `{"command": "sed -i s/hullo/hello/ greeting.txt"}`),
		llmtest.TextTurn("Done."))
	task := newPosting("Put a greeting in greeting.txt.", "2", "0.25")
	task.Document.Check = &market.Check{Kind: market.CheckCommand, Files: map[string]string{"test.sh": "grep -x hello greeting.txt\n"}, Command: "sh test.sh"}
	_, err := f.requester.Post(t.Context(), task)
	require.NoError(t, err)

	frozen := f.startNode()
	require.NoError(t, f.models.WaitForRequests(t.Context(), 2))
	other := f.startNode()
	frozen.sendSignal(syscall.SIGSTOP)
	close(late)
	other.waitForLine(stateLine("", "verifying"))
	frozen.sendSignal(syscall.SIGCONT)
	frozen.waitForLine(logLine{Event: "fleet", Message: "joined again"})

	waiting, err := f.requester.ListSubmissions(t.Context())
	require.NoError(t, err)
	require.Equal(t, verifier.EncodeFiles(map[string]string{"greeting.txt": "hello\n"}), waiting[0].Answer)
	require.NoError(t, f.requester.SubmitVerdict(t.Context(), waiting[0], true))
	other.waitForLine(resultLine("", "PASS"))
	f.run("stop")
	record := f.run("attempts", "1")
	require.Contains(t, record, "Done.")
	require.NotContains(t, record, "too late")
	require.True(t, f.models.BilledUSD().LessThanOrEqual(f.requireAuditPasses().Ledger.InferenceUSD))
}

func TestNodeSpendsNothingWhileDatabaseIsUnreachable(t *testing.T) {
	t.Parallel()
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	f.startJudge()
	node := f.startNode()
	node.waitForLine(logLine{Event: "scan"})

	f.postgres.Crash(t)
	node.waitForLine(logLine{Level: "error", Message: "no attempts start"})
	id := f.postPrompt("task", "2", "0.25")
	polls := f.proxy.CallCount("")
	testenv.WaitUntil(t, "the node has made 10 more RPC calls", func() bool { return f.proxy.CallCount("") > polls+10 })
	code, _ := node.httpGet("/healthz")
	require.Equal(t, http.StatusServiceUnavailable, code)
	require.Zero(t, f.countTransactions())
	require.Empty(t, f.models.Requests())

	f.postgres.Restart(t)
	node.waitForLine(resultLine(id, "PASS"))
	testenv.WaitUntil(t, "status reports the service as running", func() bool { return f.getStatus().ServiceRunning })
	node.stop()
	f.requireAuditPasses()
}

func TestFleetCanBePausedWithInvalidConfig(t *testing.T) {
	t.Parallel()
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	node := f.startNode()
	f.setConfig("maxConcurrent", "many")
	f.env = append(f.env, "AUTOAGENT_DATABASE="+f.postgres.URL())
	f.run("pause")
	node.waitForLine(logLine{Event: "state", State: string(control.Paused)})
}

func TestNodeWithDifferentWalletCannotJoin(t *testing.T) {
	t.Parallel()
	f := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{}))
	f.startNode()
	f.env = append(f.env, "WALLET_KEY="+strings.Repeat("ab", 32))
	_, stderr, code := f.runUnchecked()
	require.Equal(t, 2, code)
	require.Contains(t, stderr, "the wallet is")
}

// BenchmarkFleet measures attempts per second with one node and with three, at maxConcurrentPerNode 4 and a model latency of 2 s.
func BenchmarkFleet(b *testing.B) {
	const modelTime, warmUp, window = 2 * time.Second, 5 * time.Second, 30 * time.Second
	f := newFleetFixture(newFixture(b, chaintest.Geth, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		turn := answerCorrectly(r)
		turn.Wait = newTimerChannel(modelTime)
		return turn
	}}))
	f.setConfig("maxConcurrent", "100", "maxConcurrentPerNode", "4", "maxCostPerDayUsd", "1000", "maxAtRiskUsd", "1000")
	f.startJudge()
	f.startPoster()
	perSecond := func() float64 {
		passes := func() int {
			return len(f.queryColumn(`SELECT id FROM attempts WHERE summary::json ->> 'result' = 'PASS'`))
		}
		<-newTimerChannel(warmUp)
		before := passes()
		<-newTimerChannel(window)
		return float64(passes()-before) / window.Seconds()
	}
	f.startNode()
	one := perSecond()
	f.startNode()
	f.startNode()
	three := perSecond()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one, "one-node-attempts/s")
	b.ReportMetric(three, "three-nodes-attempts/s")
	b.ReportMetric(three/one, "times")
}
