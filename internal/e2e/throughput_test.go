//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice"
	"github.com/autoagent/autoagent/market"
)

const (
	// maxUnjudgedPrompts caps the prompts that are posted and have no verdict.
	maxUnjudgedPrompts = 256
	// The first attempts of a run are not timed.
	warmUpAttempts, timedAttempts = 200, 1500
)

// BenchmarkThroughput counts the attempts that the real binary settles in a second, on a SQLite ledger. Each is
// six transactions: a prompt is posted, reserved with a fee and a bond, answered, checked, submitted and judged
// within the timed interval, and counts once its reward is confirmed and recorded. go-ethereum has its own process; the
// poster, the judge and the model server are in this one, and are the "others". It ends with an exact audit.
func BenchmarkThroughput(b *testing.B) {
	w := newFixture(b, chaintest.Geth, llmtest.Options{Answer: func(llmtest.Request) llmtest.Turn { return llmtest.TextTurn("42") }})
	w.proxy.URL = w.node.URL + "/?" // bypass the proxy, which would compete for CPU
	w.setConfig("maxConcurrent", "128", "maxCostPerDayUsd", "1000", "maxAtRiskUsd", "1000")
	s := w.start()
	processes := map[string]int{"agent": s.cmd.Process.Pid, "chain": w.node.PID, "others": os.Getpid()}

	posted, stopPosting := w.startLoadGenerator()
	s.waitForNthEvent(warmUpAttempts, "result")
	done, before := warmUpAttempts, readCPUSeconds(b, processes)
	for b.Loop() {
		done += timedAttempts
		s.waitForNthEvent(done, "result")
	}
	attempts := float64(done - warmUpAttempts)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(attempts/b.Elapsed().Seconds(), "attempts/s")
	for name, seconds := range readCPUSeconds(b, processes) {
		b.ReportMetric((seconds-before[name])*1000/attempts, name+"-cpu-ms/attempt")
	}

	stopPosting()
	s.waitForNthEvent(int(posted.Load()), "result")
	s.stop()
	require.Equal(b, int(posted.Load()), s.countLines(logLine{Event: "result", Result: "PASS"}))
	w.requireAuditPasses()
}

func readCPUSeconds(t testing.TB, processes map[string]int) map[string]float64 {
	seconds := map[string]float64{}
	for name, pid := range processes {
		process, err := procfs.NewProc(pid)
		require.NoError(t, err)
		stat, err := process.Stat()
		require.NoError(t, err)
		seconds[name] = stat.CPUTime()
	}
	return seconds
}

// startLoadGenerator judges as the practice market does, and posts a new prompt for each verdict until stop is called.
func (w *fixture) startLoadGenerator() (posted *atomic.Int64, stop func()) {
	tasks := make([]pack.Task, 500)
	for i := range tasks {
		check := market.Check{Kind: market.CheckNumber, Expected: "42"}
		tasks[i] = pack.Task{ID: strconv.Itoa(i), Category: "MATH", Text: fmt.Sprintf("What is %d less %d?", i+42, i), Verifier: check, Checks: &check}
	}
	const poll = 100 * time.Millisecond
	settings := w.market
	settings.PollInterval = poll
	operator := promptmarket.NewOperator(settings, chain.Deps{Key: w.node.Keys[0]})
	w.t.Cleanup(func() { require.NoError(w.t, operator.Close()) })

	semaphore := make(chan struct{}, maxUnjudgedPrompts)
	judge := practice.NewJudge(operator, tasks, zerolog.Nop())
	judge.OnVerdict = func(promptmarket.PromptStatus, bool) { <-semaphore }
	w.runPeriodically(0, func(ctx context.Context) { judge.Run(ctx, poll) })

	posted = new(atomic.Int64)
	var posts sync.WaitGroup
	stopPosting := w.runPeriodically(time.Millisecond, func(ctx context.Context) {
		select {
		case semaphore <- struct{}{}:
		case <-ctx.Done():
			return
		}
		prompt := newPosting("", "2", "0.10")
		prompt.Document = practice.NewDocument(&tasks[posted.Add(1)%int64(len(tasks))])
		posts.Go(func() {
			if _, err := operator.Post(w.t.Context(), prompt); err != nil {
				w.t.Errorf("post a prompt: %v", err)
			}
		})
	})
	return posted, func() { stopPosting(); posts.Wait() }
}
