package runner_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/testenv"
)

// faultyProxy forwards connections to PostgreSQL, and can close them at a commit.
type faultyProxy struct {
	// commitsToDrop is the number of commits to interrupt. With forwardsCommit they reach the server first.
	commitsToDrop  atomic.Int32
	forwardsCommit bool
}

// serve starts the proxy, and returns the database URL that connects through it.
func (f *faultyProxy) serve(t *testing.T, database string) string {
	address, err := url.Parse(database)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var connections sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); connections.Wait() })
	settings, err := pgconn.ParseConfig(database)
	require.NoError(t, err)
	network, server := pgconn.NetworkAddress(settings.Host, settings.Port)
	connections.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			connections.Go(func() { f.forward(client, network, server) })
		}
	})
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable"
	return address.String()
}

func (f *faultyProxy) forward(client net.Conn, network, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if bytes.Contains(buffer[:n], []byte("commit\x00")) && f.commitsToDrop.Add(-1) >= 0 {
			if _ = client.Close(); !f.forwardsCommit {
				return
			}
		}
		if _, writeErr := server.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func TestAReplyIsStoredAfterALedgerOutage(t *testing.T) {
	t.Parallel()
	for name, forwardsCommit := range map[string]bool{"the commit is lost": false, "its answer is lost": true} {
		t.Run(name, func(t *testing.T) {
			proxy, cfg := &faultyProxy{forwardsCommit: forwardsCommit}, ledgertest.Config(t)
			cfg.Database = proxy.serve(t, ledgertest.Postgres(t))
			f := newFixtureWithConfig(t, cfg, llmtest.Options{Answer: func(llmtest.Request) llmtest.Turn {
				proxy.commitsToDrop.Store(2)
				return llmtest.TextTurn("42")
			}})
			solution := f.solve(numberPrompt, "cheap")
			require.Negative(t, proxy.commitsToDrop.Load())
			require.True(t, solution.Submittable)
			requireTries(t, f, solution, "cheap")
			require.Equal(t, solution, f.solve(numberPrompt, "cheap"), "the record has the reply once")
			require.Len(t, f.server.Requests(), 1)
		})
	}
}

var badGateway = llmtest.Turn{Status: http.StatusBadGateway, Body: "no upstream"}

func (f *fixture) newReservedTask(models ...string) runner.Task {
	task := f.newTask(numberPrompt, models...)
	task.Deadline, task.Policy = time.Now().Add(time.Hour), llm.ProbeOnFailure
	return task
}

func TestAProviderOutageIsRetriedAndExcludedFromTries(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	isDown.Store(true)
	answer := func(llmtest.Request) llmtest.Turn {
		if isDown.Load() {
			return badGateway
		}
		return llmtest.TextTurn("42")
	}
	f := newFixtureWithConfig(t, ledgertest.Config(t), llmtest.Options{Answer: answer, Probe: answer})
	task := f.newReservedTask("cheap")
	for range 2 {
		_, err := f.Solve(t.Context(), task)
		require.ErrorAs(t, err, new(*llm.ParkedError))
		require.ErrorContains(t, err, "HTTP 502")
	}
	require.Len(t, f.server.Requests(), 1)

	isDown.Store(false)
	var solution runner.Solution
	testenv.WaitUntil(t, "a probe has unparked the model", func() bool {
		var err error
		solution, err = f.Solve(t.Context(), task)
		return err == nil
	})
	require.True(t, solution.Submittable)
	require.Len(t, solution.Tries, 1)
	require.Equal(t, f.server.Requests()[1].BilledUSD.String(), solution.Tries[0].CostUSD.String())
	require.Less(t, solution.Tries[0].Duration, time.Since(f.server.Requests()[0].At))
}

func TestATransientErrorOfOneRequestDoesNotEndTheRun(t *testing.T) {
	t.Parallel()
	f := newFixture(t, badGateway, badGateway, badGateway, llmtest.TextTurn("42"))
	task := f.newReservedTask("cheap")
	_, err := f.Solve(t.Context(), task)
	require.ErrorAs(t, err, new(*llm.ProviderError))
	solution, err := f.Solve(t.Context(), task)
	require.NoError(t, err)
	require.True(t, solution.Submittable)
}

func TestOnlyAnInvalidReplySetsModelAtFault(t *testing.T) {
	t.Parallel()
	for fault, expected := range map[llmtest.Fault]bool{llmtest.BadRequest: false, llmtest.Refusal: true, llmtest.Truncation: true} {
		turn := llmtest.Turn{Text: "forty-two", Fault: fault}
		f := newFixture(t, turn, turn)
		solution, err := f.Solve(t.Context(), f.newReservedTask("cheap"))
		require.NoError(t, err)
		require.False(t, solution.Submittable)
		require.Equal(t, expected, solution.ModelAtFault, fault)
	}
}

func TestABondedRequestLeavesEnoughOfTheCostCapForARetry(t *testing.T) {
	t.Parallel()
	f := newFixture(t, badGateway, llmtest.TextTurn("42"))
	f.updateConfig(func(cfg *config.Config) {
		model := &cfg.Models[0]
		model.OutputUSDPerMTok, model.MaxOutputTokens = decimal.NewFromInt(75), 32_000
	})
	task := f.newReservedTask("cheap")
	task.Prompt.BondUSD, task.Deadline = decimal.RequireFromString("0.50"), time.Now().Add(20*time.Second)
	solution, err := f.Solve(t.Context(), task)
	require.NoError(t, err)
	require.True(t, solution.Submittable, solution.Reason)
	require.Greater(t, f.server.Requests()[0].OutputLimit, int64(5000))
	require.GreaterOrEqual(t, f.server.Requests()[1].OutputLimit, int64(1024))
}

func TestAGoalFailsIfItsParkedModelIsRetired(t *testing.T) {
	t.Parallel()
	answer := func(llmtest.Request) llmtest.Turn {
		return llmtest.Turn{Status: http.StatusNotFound, Body: `{"error":{"code":"model_not_found"}}`}
	}
	g := newFixtureWithConfig(t, ledgertest.Config(t), llmtest.Options{Answer: answer, Probe: answer}).newGoal(runner.Goal{Text: "Say so."})
	model, _ := g.cfg.Model("expensive")
	client, err := g.Pool.GetClient(t.Context(), model)
	require.NoError(t, err)
	require.ErrorAs(t, client.Probe(t.Context(), g.Ledger), new(*llm.ParkedError))
	outcome := g.run()
	require.Equal(t, record.Failed, outcome.EndState)
	require.Contains(t, outcome.Why, "HTTP 404")
}
