package promptmarket_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

func newAnvilFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, chaintest.Start(t, chaintest.Anvil))
}

// waitForListedCost scans until isExpected accepts the prompt's ProtocolCapUSD.
func waitForListedCost(agent *conformance.Agent, id string, isExpected func(capUSD float64) bool) {
	agent.ScanUntil("the scan has the current base fee", func(l market.Listing) bool {
		p := conformance.FindPrompt(l, id)
		return p != nil && isExpected(p.ProtocolCapUSD.InexactFloat64())
	})
}

func TestTheHoldPaysForTheLargestAnswer(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		for maxCostUSD, expectedBytes := range map[string]int{"0.5": promptmarket.MaxBytes, "0.06": 32 << 10} {
			agent := conformance.NewAgent(t, w.harness(), func(cfg *config.Config) { cfg.MaxCostPerPromptUSD = usd(maxCostUSD) })
			id := w.post("Write at length.")
			at := agent.StartAttempt(id)
			require.Equal(t, expectedBytes, at.MarketAttempt.Prompt.MaxAnswerBytes)
			require.NoError(t, at.Reserve())

			exhausted := ledgertest.Config(t)
			exhausted.MaxCostPerDayUSD = usd("0.000001")
			agent.Ledger.Fleet.SetConfig(exhausted)
			require.ErrorIs(t, agent.Market.Submit(t.Context(), at.MarketAttempt, strings.Repeat("x", promptmarket.MaxBytes+1)), market.ErrAnswerUnfit)
			require.NoError(t, agent.Market.Submit(t.Context(), at.MarketAttempt, strings.Repeat("x", expectedBytes)))
			require.Len(t, w.judge(id, true), expectedBytes)
			at.RequirePaid()
			agent.RequireReconciled()
		}
	})
}

func TestAGasSpikeDelaysCallsAndAbandonsNone(t *testing.T) {
	w := newAnvilFixture(t)
	agent := w.newAgent()
	unsent, first, second, unfit := agent.StartAttempt(w.post("One.")), agent.StartAttempt(w.post("Two.")), agent.StartAttempt(w.post("Three.")), agent.StartAttempt(w.post("Four."))
	for _, at := range agent.Attempts {
		require.NoError(t, at.Reserve())
	}
	unreserved := agent.StartAttempt(w.post("Five."))
	stopDropping := w.proxy.InjectFault(sendRaw, chaintest.Always, droppedTransaction)
	require.NoError(t, agent.Market.Submit(t.Context(), first.MarketAttempt, "sent before the spike"))
	require.NoError(t, agent.Market.Submit(t.Context(), second.MarketAttempt, "sent before the spike"))

	// At this fee the budget could pay for an empty transaction or a reservation, but not for a submission.
	restoreFee := w.SpikeBaseFee(700 * params.GWei)
	waitForListedCost(agent, unreserved.MarketAttempt.Prompt.ID, func(capUSD float64) bool { return capUSD > 1 })
	stopDropping()
	for _, err := range []error{
		agent.Market.Submit(t.Context(), unsent.MarketAttempt, "ready during the spike"),
		agent.Market.GiveUp(t.Context(), unfit.MarketAttempt),
		agent.Market.Reserve(t.Context(), unreserved.MarketAttempt),
	} {
		require.ErrorIs(t, err, risk.CostCap)
		require.NotErrorIs(t, err, market.ErrRefused)
	}
	resendCount := w.proxy.CallCount(sendRaw)
	testenv.WaitUntil(t, "both submissions have been resent several times", func() bool {
		require.NoError(t, errors.Join(first.Follow(), second.Follow()))
		require.Equal(t, market.Pending, first.Progress.Stage)
		return w.proxy.CallCount(sendRaw) > resendCount+12
	})

	restoreFee()
	require.NoError(t, unsent.Submit("ready during the spike"))
	for _, at := range []*conformance.Attempt{first, second, unsent} {
		at.FollowUntil("it is submitted", hasStage(market.Submitted))
		w.judge(at.MarketAttempt.Prompt.ID, true)
		at.RequirePaid()
		require.True(t, at.SumTransfers(market.Gas).GreaterThan(usd("-0.001")), "it paid the spike's fee")
	}
	require.NoError(t, unfit.GiveUp(market.Fail))
}

func TestNothingIsReservedAtAFeeThatTheSubmissionCouldNotPay(t *testing.T) {
	w := newAnvilFixture(t)
	agent := w.newAgent()
	id := w.post("Write a query.")
	at := agent.StartAttempt(id)
	restoreFee := w.SpikeBaseFee(20 * params.GWei) // the reservation alone costs about $0.11
	waitForListedCost(agent, id, func(capUSD float64) bool { return capUSD > 0.5 })
	require.ErrorIs(t, agent.Market.Reserve(t.Context(), at.MarketAttempt), risk.CostCap)
	require.Zero(t, w.proxy.CallCount(sendRaw))
	restoreFee()
	require.NoError(t, at.Reserve())
	require.Equal(t, market.Held, at.Progress.Stage)
}

func TestDeadlinesFollowTheChainsClock(t *testing.T) {
	for _, skew := range []time.Duration{2 * time.Hour, -2 * time.Hour} {
		t.Run(skew.String(), func(t *testing.T) {
			onEachNode(t, func(t *testing.T, w *fixture) {
				now := func() time.Time { return time.Now().Add(skew) }
				harness := w.harness()
				harness.Open = func(deps chain.Deps) (market.Market, error) {
					deps.Now = now
					return promptmarket.New(w.cfg, deps)
				}
				id := w.post("Write a query.")
				agent := conformance.NewAgent(t, harness)
				agent.ClockOffset = skew
				at := agent.StartAttempt(id)
				require.WithinDuration(t, now().Add(24*time.Hour), at.MarketAttempt.Prompt.Deadline, 10*time.Minute)
				require.NoError(t, at.Reserve())
				require.WithinDuration(t, now().Add(timeAllowed), at.Progress.Due, 5*time.Minute)
				require.NoError(t, at.Submit("SELECT 1"))
				w.judge(id, true)
				at.RequirePaid()
			})
		})
	}
}

func TestAnIdleChainIsUsedAndAStalledNodeIsNot(t *testing.T) {
	w := newAnvilFixture(t)
	harness := w.harness()
	harness.Open = func(deps chain.Deps) (market.Market, error) {
		deps.Now = func() time.Time { return time.Now().Add(2 * time.Hour) }
		return promptmarket.New(w.cfg, deps)
	}
	id := w.post("Write a query.")
	w.PauseMining()
	agent := conformance.NewAgent(t, harness)
	at := agent.StartAttempt(id)

	stalledAt := chaintest.JSON(hexutil.Uint64(w.head().Number))
	w.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		if tag := chaintest.Param[string](call, 0); call.Method == "eth_getBlockByNumber" && tag == "latest" {
			return &chaintest.Fault{Params: []json.RawMessage{stalledAt, chaintest.JSON(false)}}
		}
		return nil
	})
	w.Mine(1)
	w.ResumeMining()
	agent.Restart()
	listing, err := agent.Market.Scan(t.Context())
	require.NoError(t, err)
	require.Equal(t, chain.ErrClockUnknown.Error(), listing.Blocked)
	require.ErrorIs(t, agent.Market.Reserve(t.Context(), at.MarketAttempt), chain.ErrClockUnknown)
	require.Zero(t, w.proxy.CallCount(sendRaw))
}

func TestABlackoutOrAStalledLogReaderLosesNoBond(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		id := w.post("Write a query.")
		at := agent.StartAttempt(id)
		require.NoError(t, at.Reserve())

		restore := w.proxy.Blackout()
		testenv.WaitUntil(t, "the cached head expires", func() bool { return at.Follow() != nil })
		for _, err := range []error{agent.Market.Submit(t.Context(), at.MarketAttempt, "SELECT 1"), agent.Market.GiveUp(t.Context(), at.MarketAttempt)} {
			require.Error(t, err)
			require.NotErrorIs(t, err, market.ErrRefused)
		}
		restore()

		restore = w.proxy.InjectFault("eth_getLogs", chaintest.Always, chaintest.Fault{Delay: time.Hour})
		w.Mine(1)
		testenv.WaitUntil(t, "the answer is sent without the logs", func() bool { return agent.Market.Submit(t.Context(), at.MarketAttempt, "SELECT 1") == nil })
		w.judge(id, true)
		restore()
		at.RequirePaid()
		agent.RequireReconciled()
	})
}

func TestOnlyReservationsUpToTheGivenTimeAreListedForAdoption(t *testing.T) {
	w := newAnvilFixture(t)
	agent := w.newAgent()
	w.reserveAsRival(w.post("A rival's."))
	id := w.post("The wallet's.")
	require.NoError(t, agent.StartAttempt(id).Reserve())
	adapter := agent.Market.(market.Adopter)

	prompts, err := adapter.ListReservations(t.Context(), time.Now())
	require.NoError(t, err)
	require.Len(t, prompts, 1)
	require.Equal(t, id, prompts[0].ID)
	prompts, err = adapter.ListReservations(t.Context(), time.Now().Add(-10*time.Minute))
	require.NoError(t, err)
	require.Empty(t, prompts)
}
