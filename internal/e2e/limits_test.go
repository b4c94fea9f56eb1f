//go:build linux

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestDailyBudgetIsEnforcedAndReloaded(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("maxCostPerDayUsd", "0.05", "maxConcurrent", "16", "maxAtRiskUsd", "10")
	w.startJudge()
	w.postPrompts(24, "2", "0")
	s := w.start()
	s.waitForLine(logLine{State: "BUDGET_REACHED"})
	testenv.WaitUntil(t, "the budget is reached and no hold is open", func() bool {
		status := w.getStatus()
		return status.State == control.BudgetReached && status.Today.HeldUSD.IsZero()
	})
	require.True(t, w.getStatus().Today.CostUSD.LessThanOrEqual(usd("0.05")))
	require.Less(t, len(w.listAttempts()), 24)

	w.setConfig("maxCostPerDayUsd", "10,50")
	s.waitForLine(logLine{Level: "error", Event: "config", Message: "agent.yaml:"})
	require.Equal(t, "0.05", runJSON[control.Report](w.cliFixture, "status", "--data-dir", "data")[0].Today.BudgetUSD.String())
	w.setConfig("maxCostPerDayUsd", "$5")
	s.waitForLines(24, resultLine("", "PASS"))
	s.stop()
	require.Equal(t, w.models.BilledUSD().String(), w.requireAuditPasses().Ledger.InferenceUSD.String())
}

func TestStatusReportsBindingAtRiskLimit(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("maxAtRiskUsd", "0.60")
	w.postPrompts(2, "2", "0.40")
	s := w.start()
	s.waitForLine(stateLine("", "verifying"))
	testenv.WaitUntil(t, "status names maxAtRiskUsd", func() bool { return w.getStatus().Binding == risk.AtRiskCap })
	require.Len(t, w.listAttempts(), 1)
	w.startJudge()
	s.waitForLines(2, resultLine("", "PASS"))
}

func TestStopLossBoundsLossWithDelayedVerdicts(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: func(llmtest.Request) llmtest.Turn { return llmtest.TextTurn("wrong") }})
		w.env = append(w.env, "AUTOAGENT_DATABASE="+cfg.Database)
		w.postPrompts(12, "20", "0.50")
		s := w.start()
		s.waitForLines(4, stateLine("", "verifying"))
		testenv.WaitUntil(t, "status names stopLossUsd", func() bool { return w.getStatus().Binding == risk.StopLossCap })
		require.Contains(t, w.run("status"), "raise stopLossUsd")
		w.startJudge()
		s.waitForLine(logLine{State: "PAUSED", Reason: "stop_loss"})
		s.stop()
		require.Len(t, w.listAttempts(), 4)
		require.Equal(t, "2", w.getStatus().Today.LostBondsUSD.String())
	})
}

func TestShippedConfigRunsFiveConcurrentAttempts(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	settings, err := os.ReadFile("../../agent.yaml")
	require.NoError(t, err)
	h.writeFile("agent.yaml", string(settings))
	s := h.start("--strategy", "PROFIT_MAX")
	s.waitForLine(resultLine("", "PASS"))
	s.kill()
	firstResult := slices.IndexFunc(s.logLines, func(line logLine) bool { return line.Event == "result" })
	inFlightCount, peakCount := 0, 0
	for _, line := range s.logLines[:firstResult] { // before any profit adds stop-loss headroom
		if line.matches(stateLine("", "reserving")) {
			inFlightCount++
		} else if line.matches(stateLine("", "verifying")) {
			inFlightCount--
		}
		peakCount = max(peakCount, inFlightCount)
	}
	require.GreaterOrEqual(t, peakCount, 5, s.output.tail())
}

func TestPermanentSubmissionFailureReleasesSlot(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("maxConcurrent", "2")
	oversizedReply := llmtest.Turn{Text: fmt.Sprintf("%0200000d", 1), Usage: &llmtest.Usage{Input: 10, Output: 10}}
	w.models.QueueTurns(oversizedReply, oversizedReply)
	w.startJudge()
	w.postPrompts(4, "2", "0.10")
	s := w.start()
	s.waitForLines(2, resultLine("", "FAIL"))
	s.waitForLines(2, resultLine("", "PASS"))
	s.stop()
	w.requireAuditPasses()
}

func TestSingleSlotReservesSequentiallyInRankOrder(t *testing.T) {
	t.Parallel()
	var s atomic.Pointer[agentProcess]
	var overlaps atomic.Int32
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		if s := s.Load(); s.countLines(stateLine("", "reserving"))-s.countLines(stateLine("", "verifying")) > 1 {
			overlaps.Add(1)
		}
		return answerCorrectly(r)
	}})
	w.setConfig("maxConcurrent", "1")
	w.startJudge()
	for _, reward := range []string{"2", "4", "3"} {
		w.postPrompt("task "+reward, reward, "0.10")
	}
	shortDeadline := newPosting("hurry", "9", "0.10")
	shortDeadline.TimeAllowed = time.Second
	shortDeadlineID, err := w.requester.Post(t.Context(), shortDeadline)
	require.NoError(t, err)

	s.Store(w.start())
	s.Load().waitForLine(logLine{PromptID: strconv.FormatUint(shortDeadlineID, 10), Reason: "deadline"})
	s.Load().waitForLines(3, resultLine("", "PASS"))
	var rewards []string
	for _, a := range w.listAttempts() {
		rewards = append(rewards, a.RewardUSD.String())
	}
	require.Equal(t, []string{"4", "3", "2"}, rewards)
	require.Zero(t, overlaps.Load())
}

func TestModelWithoutCreditIsParkedWithoutLosingBond(t *testing.T) {
	t.Parallel()
	// The credit runs out after the startup probe, at the first attempt's request.
	var isExhausted, isReplenished atomic.Bool
	answer := func(request llmtest.Request) llmtest.Turn {
		if !request.IsProbe() {
			isExhausted.Store(true)
		}
		if isExhausted.Load() && !isReplenished.Load() {
			return llmtest.Turn{Fault: llmtest.NoCredit}
		}
		return answerCorrectly(request)
	}
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: answer, Probe: answer})
	w.startJudge()
	first := w.postPrompt("first", "2", "0.25")
	s := w.start()
	s.waitForLine(logLine{State: "PARKED"})
	second := w.postPrompt("second", "2", "0.25")
	s.waitForLine(logLine{PromptID: second, Reason: "parked"})
	s.stop()
	require.Len(t, w.models.Requests(), 1)
	require.Zero(t, w.getStatus().FailStreak)

	isReplenished.Store(true)
	s = w.start()
	s.waitForLine(logLine{Event: "unparked"})
	s.waitForLine(resultLine(first, "PASS"))
	s.waitForLine(resultLine(second, "PASS"))
}

func TestAttemptFailsOverFromParkedModel(t *testing.T) {
	t.Parallel()
	// The first model that an attempt calls rejects the key from then on, for probes too.
	var rejectingModel atomic.Pointer[string]
	answer := func(request llmtest.Request) llmtest.Turn {
		if !request.IsProbe() {
			rejectingModel.CompareAndSwap(nil, &request.Model)
		}
		if name := rejectingModel.Load(); name != nil && *name == request.Model {
			return llmtest.Turn{Fault: llmtest.BadKey}
		}
		return answerCorrectly(request)
	}
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: answer, Probe: answer})
	w.extraModels = w.formatModelEntry("backup", config.Anthropic)
	w.setConfig()
	w.startJudge()
	id := w.postPrompt("task", "2", "0.25")
	w.start().waitForLine(resultLine(id, "PASS"))
	require.Len(t, w.getStatus().Parked, 1)
	w.requireNoSecretLeak()
}

func TestUnsubmittableRepliesTriggerFailStreakPause(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: func(llmtest.Request) llmtest.Turn { return llmtest.Turn{Fault: llmtest.Refusal} }})
	w.setConfig("pauseAfterFails", "2", "maxConcurrent", "1")
	w.postPrompts(6, "9", "0.01")
	s := w.start()
	s.waitForLine(logLine{State: "PAUSED", Reason: "fail_streak"})
	s.stop()
	require.Len(t, w.listAttempts(), 2)
	w.requireAuditPasses()
}

func TestVerdictAfterWriteOffIsCredited(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("verdictTimeout", "1s")
	id := w.postPrompt("task", "2", "0.25")
	s := w.start()
	s.waitForLine(resultLine(id, "VOID"))
	require.Equal(t, "0", w.getStatus().AtRiskUSD.String())
	w.startJudge()
	s.waitForLine(resultLine(id, "PASS"))
	require.Equal(t, "0", w.getStatus().Today.LostBondsUSD.String())
	require.Equal(t, "2", w.requireAuditPasses().Ledger.RewardUSD.String())
}

func TestRetryWaitsForBudgetReleasedByAnotherAttempt(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("maxAtRiskUsd", "10")
	w.startJudge()
	first, second := make(chan struct{}), make(chan struct{})
	w.models.QueueTurns(llmtest.Turn{Fault: llmtest.ServerError, Wait: first}, llmtest.Turn{Text: "wrong", Wait: second})
	w.postPrompts(2, "2", "0.25")
	s := w.start()
	require.NoError(t, w.models.WaitForRequests(t.Context(), 2))
	today := w.getStatus().Today
	w.setConfig("maxCostPerDayUsd", today.CostUSD.Add(today.HeldUSD).RoundUp(6).String())
	s.waitForLine(logLine{Event: "config", Message: "in force"})

	countCharges := func() int { return strings.Count(w.run("ledger", "export"), "inference") }
	probeCharges := countCharges()
	close(first)
	testenv.WaitUntil(t, "the failed call is charged", func() bool { return countCharges() > probeCharges })
	close(second)
	s.waitForLine(resultLine("", "PASS"))
}

func TestWalletBalanceLimitsConcurrentReservations(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("maxBondUsd", "600000", "maxAtRiskUsd", "9000000")
	require.NoError(t, w.requester.Mint(t.Context(), usd("9000000"), w.requester.Address()))
	w.postPrompts(3, "3000000", "600000") // the agent's balance is $1,000,000
	w.models.QueueTurns(llmtest.Turn{Fault: llmtest.Hang})
	s := w.start()
	s.waitForLine(logLine{Market: "team", Message: "not reserving"})
	require.Len(t, w.listAttempts(), 1)
}

func TestStoppedAttemptRunEndsVoid(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.models.QueueTurns(llmtest.Turn{Fault: llmtest.Hang})
	id := w.postPrompt("task", "2", "0")
	s := w.start()
	require.NoError(t, w.models.WaitForRequests(t.Context(), 1))
	w.run("stop", "attempt-1")
	s.waitForLine(resultLine(id, "VOID"))
}
