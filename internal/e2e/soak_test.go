//go:build linux

package e2e

import (
	"context"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/jobs"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/testenv"
)

var (
	fullSoak = flag.Bool("soak", false, "run the soak at full length, with its targets for restart time and growth")
	soakNode = flag.String("soak.node", string(chaintest.Geth), "geth or anvil")
	soakSeed = flag.Uint64("soak.seed", 1, "seeds the faults and the kills")
)

const faultRate = 0.1

type soakFixture struct {
	*fixture
	random *rand.Rand
	// ledger is the agent's ledger. It is opened after the agent has created it.
	ledger     *ledger.Ledger
	reorgCount atomic.Int64
	killCount  int

	stopPosting, stopRPCFaults, stopReorgs func()
	// restartLatencies holds the time from each start to its first step of an attempt.
	restartLatencies []time.Duration
}

// TestSoak runs the real binary through faults, reorganisations and kills, and then requires exact accounting.
func TestSoak(t *testing.T) {
	kills, attempts, remainingUSD := 8, 60, usd("0.10")
	if *fullSoak {
		kills, attempts, remainingUSD = 200, 2000, usd("0.75")
	}
	s := newSoakFixture(t)
	s.checkResourceGrowth(attempts / 2)
	for before := s.countStartedAttempts(); s.killCount < kills*9/10 || s.countStartedAttempts()-before < attempts; {
		s.startAndKillAgent(true)
	}
	// The last kills happen while the budget is being exhausted.
	budget := s.lowerBudget(remainingUSD)
	for range kills - kills*9/10 {
		s.startAndKillAgent(false)
	}
	last := s.start()
	budget = s.exhaustBudgetAndDrain(budget)
	last.httpGet("/metrics")
	last.stop()
	s.requireExactAccounting(budget, 0)

	slices.Sort(s.restartLatencies)
	slowest := s.restartLatencies[len(s.restartLatencies)-1]
	t.Logf("after a restart, attempts resumed after %s (median) and %s (slowest)", s.restartLatencies[len(s.restartLatencies)/2], slowest)
	if *fullSoak {
		require.Less(t, slowest, 2*time.Second)
	}
}

// newSoakFixture starts the poster, the judge, the fault injection and the reorganisations.
func newSoakFixture(t *testing.T) *soakFixture {
	s := &soakFixture{random: rand.New(rand.NewPCG(*soakSeed, 0))}
	s.fixture = newFixture(t, chaintest.Kind(*soakNode), llmtest.Options{Answer: answerWithJitterAndErrors, FaultRate: faultRate, Seed: *soakSeed})
	s.extraModels = s.formatModelEntry("second", config.Anthropic)
	s.setConfig("maxConcurrent", "32", "maxCostPerDayUsd", "1000", "maxAtRiskUsd", "1000", "stopLossUsd", "1000", "pauseAfterFails", "1000")
	s.startJudge()
	s.stopPosting = s.startPoster()
	s.stopRPCFaults = s.proxy.InjectRandomFaults(*soakSeed, faultRate)
	s.stopReorgs = s.runPeriodically(3*time.Second, func(context.Context) { s.node.Reorg(1 + int(s.reorgCount.Add(1))%chaintest.Confirmations) })
	return s
}

func (s *soakFixture) openLedger() {
	cfg, err := config.Load(config.Options{Path: s.dir + "/agent.yaml", Offline: true})
	require.NoError(s.t, err)
	s.ledger = ledgertest.Open(s.t, ledger.Options{Config: cfg})
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("latest output:\n%s", s.output.tail())
		}
	})
}

// lowerBudget sets maxCostPerDayUsd to the committed amount plus remainingUSD, and returns it.
func (s *soakFixture) lowerBudget(remainingUSD decimal.Decimal) decimal.Decimal {
	s.run("pause") // otherwise the agent could exceed the new budget before it reloads the config
	budget := s.readRiskState().CommittedUSD.Add(remainingUSD).RoundUp(2)
	s.setConfig("maxCostPerDayUsd", budget.String())
	testenv.WaitUntil(s.t, "the new budget is applied", func() bool { return s.getStatus().Today.BudgetUSD.Equal(budget) })
	s.run("resume")
	return budget
}

// exhaustBudgetAndDrain waits for BUDGET_REACHED and for every attempt to end, and then stops the fault injection.
// If attempts are left waiting for budget, it checks the budget, raises it as an operator would, and returns the new one.
func (s *soakFixture) exhaustBudgetAndDrain(budget decimal.Decimal) decimal.Decimal {
	testenv.WaitUntil(s.t, "the budget is reached", func() bool {
		activities, err := jobs.ListFleetActivities(s.t.Context(), s.ledger)
		require.NoError(s.t, err)
		blocked := slices.DeleteFunc(activities, func(a status.Activity) bool { return a.WaitsFor == "" })
		return s.readRiskState().InFlight == len(blocked) && s.getStatus().State == control.BudgetReached
	})
	s.run("pause")
	riskState := s.readRiskState()
	require.True(s.t, riskState.CommittedUSD.LessThanOrEqual(budget), "committed %s of %s", riskState.CommittedUSD, budget)
	if riskState.InFlight > 0 {
		s.t.Logf("%d attempts waited for budget, with $%s of $%s committed", riskState.InFlight, riskState.CommittedUSD, budget)
		budget = budget.Add(usd("0.02").Mul(decimal.NewFromInt(int64(riskState.InFlight))))
		s.setConfig("maxCostPerDayUsd", budget.String())
	}
	s.stopPosting()
	s.waitUntilAttemptsEnd()
	s.stopReorgs()
	s.stopRPCFaults()
	return budget
}

// requireExactAccounting checks the ledger against the chain, the provider's bill and budget.
// lateCalls is the maximum number of model calls made after their attempt had stored its answer.
func (s *soakFixture) requireExactAccounting(budget decimal.Decimal, lateCalls int) {
	t, report := s.t, s.requireAuditPasses()
	require.True(t, s.models.BilledUSD().LessThanOrEqual(report.Ledger.InferenceUSD), "billed %s, booked %s", s.models.BilledUSD(), report.Ledger.InferenceUSD)
	require.True(t, report.Ledger.CostUSD.LessThanOrEqual(budget), "spent %s of %s", report.Ledger.CostUSD, budget)
	results, repeatedCallAttempts := s.requireNoLostRewards()
	require.LessOrEqual(t, len(repeatedCallAttempts), lateCalls, "these attempts requested a stored answer again: %v", repeatedCallAttempts)
	s.requireNoSecretLeak()

	t.Logf("%d attempts %v; %d kills, %d reorganisations, %d RPC faults, %d model calls", s.countStartedAttempts(), results, s.killCount, s.reorgCount.Load(), s.proxy.FaultCount(), len(s.models.Requests()))
	t.Logf("the server billed $%s; the ledger has $%s of inference and $%s of all costs; the budget was $%s", s.models.BilledUSD(), report.Ledger.InferenceUSD, report.Ledger.CostUSD, budget)
	t.Logf("audit: exact over %d entries; %d answers were requested again", report.Chains[0].Entries, len(repeatedCallAttempts))
}

// newTimerChannel returns a channel that is closed after d.
func newTimerChannel(d time.Duration) <-chan struct{} {
	passed := make(chan struct{})
	time.AfterFunc(d, func() { close(passed) })
	return passed
}

// answerWithJitterAndErrors delays by up to 300 ms, so that kills interrupt calls, and answers every eighth task incorrectly.
func answerWithJitterAndErrors(r llmtest.Request) llmtest.Turn {
	number, _ := strconv.Atoi(strings.TrimPrefix(r.Prompt(), "task "))
	turn := answerCorrectly(r)
	if number%8 == 0 {
		turn.Text = "wrong"
	}
	turn.Wait = newTimerChannel(time.Duration(number*37%300) * time.Millisecond)
	return turn
}

func (s *soakFixture) waitUntilAttemptsEnd() {
	s.t.Helper()
	testenv.WaitUntil(s.t, "every attempt has ended", func() bool {
		unfinished, err := s.ledger.ListUnfinished(s.t.Context())
		require.NoError(s.t, err)
		return len(unfinished) == 0
	})
}

func (s *soakFixture) readRiskState() ledger.RiskState {
	riskState, err := s.ledger.ReadRiskState(s.t.Context())
	require.NoError(s.t, err)
	return riskState
}

func (s *soakFixture) countStartedAttempts() int {
	last, err := s.ledger.LastAttemptID(s.t.Context())
	require.NoError(s.t, err)
	return int(last)
}

// checkResourceGrowth compares one process's idle goroutines, open files and heap after attempts/4 and after attempts.
func (s *soakFixture) checkResourceGrowth(attempts int) {
	agent := s.start()
	agent.waitForLine(logLine{Event: "start"})
	s.openLedger()

	measureAfter := func(attempts int) (goroutines, files, liveHeapMB float64) {
		agent.waitForNthEvent(attempts/2, "result") // two waits, because a full soak can exceed one waitTimeout
		agent.waitForNthEvent(attempts, "result")
		s.run("pause")
		s.waitUntilIdle()
		_, metrics := agent.httpGet("/metrics")
		s.run("resume")
		// The garbage collector's heap goal is twice the live heap.
		return parseMetric(s.t, metrics, "go_goroutines"), parseMetric(s.t, metrics, "process_open_fds"), parseMetric(s.t, metrics, "go_memstats_next_gc_bytes") / 2 / (1 << 20)
	}
	earlyGoroutines, earlyFiles, earlyHeap := measureAfter(attempts / 4)
	lateGoroutines, lateFiles, lateHeap := measureAfter(attempts)
	s.t.Logf("with no kills, from %d to %d attempts: %.0f to %.0f goroutines, %.0f to %.0f open files, %.1f to %.1f MB of live heap",
		attempts/4, attempts, earlyGoroutines, lateGoroutines, earlyFiles, lateFiles, earlyHeap, lateHeap)
	if *fullSoak { // the pools keep as many connections as the last burst needed, with two goroutines each
		const pooled = 64
		require.LessOrEqual(s.t, lateFiles, earlyFiles+pooled)
		require.LessOrEqual(s.t, lateGoroutines-2*max(lateFiles-earlyFiles, 0), 1.25*earlyGoroutines)
		require.LessOrEqual(s.t, lateHeap, 1.25*earlyHeap)
	}
	agent.kill()
}

func parseMetric(t testing.TB, metrics, name string) float64 {
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(metrics)
	require.NotNil(t, match, name)
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return value
}

// startAndKillAgent starts the agent and kills it after a random delay. Every fifth kill happens during startup.
func (s *soakFixture) startAndKillAgent(hasWork bool) {
	agent := s.start()
	lifetime := time.Duration(s.random.Int64N(int64(2 * time.Second)))
	if s.killCount%5 == 4 {
		lifetime /= 8
	} else if hasWork {
		s.restartLatencies = append(s.restartLatencies, agent.waitForLine(logLine{Event: "attempt"}).at.Sub(agent.startedAt))
	}
	select {
	case <-time.After(lifetime):
	case <-agent.done:
		s.t.Fatalf("the agent exited unexpectedly:\n%s", s.output.tail())
	}
	agent.kill()
	s.killCount++
}

func (s *soakFixture) requireNoLostRewards() (results map[string]int, repeatedCallAttempts []int64) {
	t := s.t
	prompts, err := s.requester.ListPrompts(t.Context())
	require.NoError(t, err)
	for _, p := range prompts {
		require.Equal(t, promptmarket.Open, p.State, "prompt %d is still held", p.ID)
		require.LessOrEqual(t, p.Attempts, 1, "prompt %d was attempted twice", p.ID)
	}
	lastRequestAt := map[string]time.Time{}
	for _, request := range s.models.Requests() {
		if len(request.Messages) > 0 && request.Round() == 1 { // a kill can truncate a request
			lastRequestAt[request.Prompt()] = request.At
		}
	}

	results = map[string]int{}
	attempted := map[string]bool{}
	require.NoError(t, s.ledger.ForEachAttempt(t.Context(), func(a ledger.Attempt) error {
		results[string(a.Result)]++
		texts, err := s.ledger.GetTexts(t.Context(), a.ID)
		require.NoError(t, err)
		require.False(t, attempted[a.PromptID], "prompt %s was attempted twice", a.PromptID)
		attempted[a.PromptID] = true
		if texts.Answer == getCorrectAnswer(texts.Prompt.Text) {
			require.Equal(t, texts.Prompt.RewardUSD.String()+" 0", a.RewardUSD.String()+" "+a.BondOutUSD.String(), "attempt %d had the correct answer: %s", a.ID, a.Detail)
		}
		if a.ForfeitedUSD.IsPositive() { // only a wrong answer or an unsubmittable reply may forfeit a bond
			require.True(t, texts.Answer == "wrong" || a.GaveUp == "FAIL" && len(a.Tries) > 0, "attempt %d lost its bond: %s", a.ID, a.Detail)
		}
		if texts.Answer == "" {
			return nil
		}
		record, err := runner.LoadTranscript(t.Context(), s.ledger, runner.AttemptRunID(a.ID))
		require.NoError(t, err)
		for _, event := range record.Events {
			if event.Reply != nil && event.Reply.Text == texts.Answer && lastRequestAt[texts.Prompt.Text].After(event.At) {
				repeatedCallAttempts = append(repeatedCallAttempts, a.ID)
			}
		}
		return nil
	}))
	return results, repeatedCallAttempts
}
