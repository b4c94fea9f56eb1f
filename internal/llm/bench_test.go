package llm

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
)

// callPlan is the workload of both implementations: WarmUp untimed calls in sequence and as many concurrently, then Alone sequential
// calls, then Each calls by each of Callers concurrently.
type callPlan struct {
	BaseURL, Prompt              string
	InputUSD, OutputUSD          float64 // a token
	OutputLimit                  int64
	WarmUp, Alone, Callers, Each int
}

type callTimes struct {
	Alone    []time.Duration
	Together time.Duration
	// SpentUSD is what the side's budget has counted.
	SpentUSD decimal.Decimal
}

// BenchmarkBudgetedCall times a call to an instant server here, and through LiteLLM's router with a budget.
// Here the worst case is on disk before the call is sent, and the bill and the reply before it returns, and
// the reply is streamed. LiteLLM counts in memory, after the call has returned, and is spared the stream.
// Each side's count must equal the server's bill. LiteLLM runs on LITELLM_PYTHON, or the python beside `litellm`.
func BenchmarkBudgetedCall(b *testing.B) {
	server := llmtest.New(b, llmtest.Options{})
	model := server.Model(config.OpenAI, "m")
	plan := callPlan{
		BaseURL: model.BaseURL, Prompt: strings.Repeat("What is six times seven? ", 40), OutputLimit: 256,
		InputUSD: model.Cost(1, 0).InexactFloat64(), OutputUSD: model.Cost(0, 1).InexactFloat64(),
		WarmUp: 128, Alone: 1000, Callers: 32, Each: 64,
	}
	var medians, rates []float64
	runBenchmark := func(name string, run func(*testing.B) callTimes) {
		b.Run(name, func(b *testing.B) {
			var times callTimes
			for b.Loop() {
				before := server.BilledUSD()
				times = run(b)
				require.Equal(b, server.BilledUSD().Sub(before).String(), times.SpentUSD.Round(9).String())
			}
			slices.Sort(times.Alone)
			median, rate := times.Alone[plan.Alone/2].Seconds()*1000, float64(plan.Callers*plan.Each)/times.Together.Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median, "median-ms")
			b.ReportMetric(times.Alone[plan.Alone*99/100].Seconds()*1000, "p99-ms")
			b.ReportMetric(rate, "calls/s")
			if medians, rates = append(medians, median), append(rates, rate); name == "litellm" && len(rates) == 2 {
				b.ReportMetric(medians[1]/medians[0], "times-our-latency")
				b.ReportMetric(rates[0]/rates[1], "times-fewer-calls")
			}
		})
	}
	runBenchmark("autoagent", func(b *testing.B) callTimes { return callClient(b, model, plan) })
	runBenchmark("litellm", func(b *testing.B) callTimes { return callLiteLLM(b, plan) })
}

func callClient(b *testing.B, model config.Model, plan callPlan) (times callTimes) {
	ctx, limit := b.Context(), decimal.NewFromInt(1000)
	l := ledgertest.New(b, func(cfg *config.Config) { cfg.MaxCostPerDayUSD = limit })
	// A goal's budget account has no hold between calls, so each call is checked against the daily budget.
	account, err := l.OpenAccount(ctx, ledger.AccountSpec{ID: "goal/1", Kind: ledger.GoalAccount, CapUSD: limit})
	require.NoError(b, err)
	client, err := NewClient(ctx, model)
	require.NoError(b, err)
	request := Request{Messages: []Message{{Role: User, Text: plan.Prompt}}, OutputLimit: plan.OutputLimit}
	var replies atomic.Int64
	storeReply := func(tx *database.Tx, reply Reply) error {
		return kv.Set(ctx, tx, "reply/"+strconv.FormatInt(replies.Add(1), 10), reply)
	}

	calls := func(count int) (durations []time.Duration, err error) {
		for ; count > 0 && err == nil; count-- {
			start := time.Now()
			_, err = client.Call(ctx, account, request, storeReply)
			durations = append(durations, time.Since(start))
		}
		return durations, err
	}
	runConcurrently := func(each int) time.Duration {
		var callers errgroup.Group
		start := time.Now()
		for range plan.Callers {
			callers.Go(func() error { _, err := calls(each); return err })
		}
		require.NoError(b, callers.Wait())
		return time.Since(start)
	}
	_, err = calls(plan.WarmUp)
	require.NoError(b, err)
	runConcurrently(plan.WarmUp / plan.Callers)
	times.Alone, err = calls(plan.Alone)
	require.NoError(b, err)
	times.Together = runConcurrently(plan.Each)
	riskState, err := l.ReadRiskState(ctx)
	require.NoError(b, err)
	times.SpentUSD = riskState.Today.CostUSD
	return times
}

func callLiteLLM(b *testing.B, plan callPlan) (times callTimes) {
	python := os.Getenv("LITELLM_PYTHON")
	if python == "" {
		command, err := exec.LookPath("litellm")
		if err != nil {
			b.Skip("this side needs LiteLLM: put `litellm` on PATH, or set LITELLM_PYTHON to a python that has it")
		}
		python = filepath.Join(filepath.Dir(command), "python")
	}
	driver := exec.CommandContext(b.Context(), python, filepath.Join("testdata", "litellm_router.py"), string(toJSON(plan)))
	// With these it fetches nothing, and it inherits no key.
	driver.Env = []string{"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_MODE=PRODUCTION", "HOME=" + b.TempDir()}
	var stderr bytes.Buffer
	driver.Stderr = &stderr
	output, err := driver.Output()
	require.NoError(b, err, stderr.String())
	lines := bytes.Split(bytes.TrimSpace(output), []byte("\n"))
	require.NoError(b, json.Unmarshal(lines[len(lines)-1], &times))
	return times
}
