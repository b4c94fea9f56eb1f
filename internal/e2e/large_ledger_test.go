//go:build linux

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backup"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/view/web"
)

var (
	historyAttemptCount = flag.Int64("attempts", 1_000_000, "how many attempts BenchmarkLargeLedger loads, at about 7 kB of disk each")
	usePostgres         = flag.Bool("postgres", false, "have BenchmarkLargeLedger move its ledger to PostgreSQL first")
)

// BenchmarkLargeLedger times the real binary on a ledger with a long history and 100,000 prompts decided in the last day.
// "start" lasts from process start to the first decision. The other operations are timed against the running service,
// with 5,000 attempts awaiting a verdict.
func BenchmarkLargeLedger(b *testing.B) {
	const decided, awaiting = 100_000, 5000
	w := newFixture(b, chaintest.Geth, llmtest.Options{})
	w.startJudge()
	s := w.start()
	s.waitForLine(resultLine(w.postPrompt(strings.Repeat("A task of a usual length. ", 20), "2", "0.10"), "PASS"))
	s.stop()
	w.postPrompt("a task that pays too little", "0.01", "0")

	cfg := config.Default()
	zone, err := time.LoadLocation(w.settings["timezone"])
	require.NoError(b, err)
	cfg.DataDir, cfg.Markets, cfg.Timezone = filepath.Join(w.dir, "data"), []config.Market{w.market}, zone
	l := ledgertest.Open(b, ledger.Options{Config: cfg})
	first, err := l.GetAttempt(b.Context(), 1)
	require.NoError(b, errors.Join(err, l.Close()))
	loader := newHistoryLoader(b, cfg.DataDir, first, *historyAttemptCount, awaiting)
	logDuration(b, "loading", loader.load)
	l = ledgertest.Open(b, ledger.Options{Config: cfg})
	logDuration(b, "rebuilding the aggregates", func() { require.NoError(b, l.RebuildAggregates(b.Context())) })
	if *usePostgres {
		cfg.Database = ledgertest.Postgres(b)
		logDuration(b, "moving", func() { _, err = backup.MoveToPostgres(b.Context(), cfg) })
		require.NoError(b, err)
		w.setConfig("database", cfg.Database)
		l = ledgertest.Open(b, ledger.Options{Config: cfg})
	}
	decisions := make([]decisionstats.Decision, decided)
	for i := range decisions {
		decisions[i] = decisionstats.Decision{PromptKey: fmt.Sprint(i), PromptID: fmt.Sprint(i), Reason: fmt.Sprint("reason_", i%8), ExpectedProfitUSD: decimal.New(int64(i), -4)}
	}
	logDuration(b, "recording the decisions", func() { require.NoError(b, decisionstats.Record(b.Context(), l.DB, decisions)) })

	benchmarkOperation(b, "start", func() time.Duration {
		s := w.start()
		defer s.stop()
		return s.waitForLine(logLine{Event: "decision"}).at.Sub(s.startedAt)
	})
	s = w.start()
	s.waitForLine(logLine{Event: "decision"})
	loader.reopenLatest(l)
	status := w.getStatus()
	require.Equal(b, awaiting, status.AwaitingVerdict)
	require.Equal(b, decided/8, status.LastDay.Skipped["reason_0"])
	require.EqualValues(b, *historyAttemptCount, runJSON[ledger.Profit](w.cliFixture, "report")[0].ByMarket.Total().Attempts)

	middle := fmt.Sprint(*historyAttemptCount / 2)
	for _, command := range []string{"status", "report", "attempts", "attempts " + middle, "runs", "approvals"} {
		benchmarkOperation(b, command, withTiming(func() { w.run(strings.Fields(command)...) }))
	}
	token, err := os.ReadFile(filepath.Join(cfg.DataDir, web.TokenFile))
	require.NoError(b, err)
	address := "http://" + s.waitForLine(logLine{Event: "start"}).Listen
	for _, path := range []string{
		"/metrics", "/", "/?range=30d", "/?range=all", "/profit", "/candidates", "/approvals", "/attempts", "/attempts?before=" + middle, "/attempts/" + middle,
	} {
		benchmarkOperation(b, "GET "+strings.ReplaceAll(path, "/", " "), withTiming(func() { fetchPage(b, address+path, strings.TrimSpace(string(token))) }))
	}
}

func fetchPage(b *testing.B, url, token string) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
	require.NoError(b, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(b, err)
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(b, errors.Join(err, response.Body.Close()))
	require.Equal(b, http.StatusOK, response.StatusCode, url)
}

func withTiming(operation func()) func() time.Duration {
	return func() time.Duration {
		started := time.Now()
		operation()
		return time.Since(started)
	}
}

func logDuration(b *testing.B, description string, operation func()) {
	b.Logf("%s took %s", description, withTiming(operation)().Round(time.Millisecond))
}

func benchmarkOperation(b *testing.B, name string, measure func() time.Duration) {
	b.Run(name, func(b *testing.B) {
		var times []time.Duration
		before := readChildCPUTime(b)
		for b.Loop() {
			times = append(times, measure())
		}
		if cpu := readChildCPUTime(b) - before; cpu > 0 {
			b.ReportMetric(cpu.Seconds()*1000/float64(len(times)), "cpu-ms")
		}
		slices.Sort(times)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
	})
}

// readChildCPUTime returns the CPU time of all terminated child processes.
func readChildCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
