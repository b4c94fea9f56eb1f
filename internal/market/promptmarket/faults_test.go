package promptmarket_test

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const sendRaw = "eth_sendRawTransaction"

var (
	droppedTransaction = chaintest.Fault{Result: chaintest.JSON(common.Hash{1})}
	noLogs             = chaintest.Fault{Result: json.RawMessage("[]")}
)

func hasStage(expected market.Stage) func(market.Progress) bool {
	return func(p market.Progress) bool { return p.Stage == expected }
}

func isUnlisted(id string) func(market.Listing) bool {
	return func(l market.Listing) bool { return conformance.FindPrompt(l, id) == nil }
}

// waitUntilSynced waits until the agent has read, for the last time, every block that there is now.
func (w *fixture) waitUntilSynced(agent *conformance.Agent) {
	w.PauseMining()
	w.Mine(chaintest.Confirmations + 1)
	mined := time.Now()
	w.Mine(1)
	agent.ScanUntil("the agent has caught up", func(l market.Listing) bool { return l.HeadAt.After(mined) })
	w.ResumeMining()
}

func TestAReservationWhoseReplyIsLostKeepsItsBond(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		id := w.post("Write a query.")
		at := agent.StartAttempt(id)
		w.proxy.InjectFault(sendRaw, chaintest.Always, chaintest.Fault{LoseReply: true})
		require.NoError(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
		agent.Restart()
		at.FollowUntil("it is held", hasStage(market.Held))
		agent.ScanUntil("its own reservation is not listed", isUnlisted(id))
		w.proxy.InjectFault("eth_estimateGas", 1, chaintest.Fault{Error: &chaintest.Error{Code: 3, Message: "execution reverted"}})
		require.NoError(t, at.Submit("SELECT 1"))
		w.judge(id, true)
		at.RequirePaid()
		require.Equal(t, "0.1", at.SumTransfers(market.BondReturned).String())
		require.Equal(t, "-0.02", at.SumTransfers(market.Fee).String())
		agent.RequireReconciled()

		allowance, err := chain.CallView(t.Context(), w.direct, w.head(), w.cfg.Token, chain.ERC20.PackAllowance(w.wallet, w.cfg.Address), chain.ERC20.UnpackAllowance)
		require.NoError(t, err)
		require.Zero(t, allowance.Sign())
	})
}

func TestARivalThatTheScanMissedCostsNothing(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		id := w.post("Be quick.")
		w.waitUntilSynced(agent)
		at := agent.StartAttempt(id)
		stop := w.proxy.InjectFault("eth_getLogs", chaintest.Always, noLogs)
		w.reserveAsRival(id)
		w.waitUntilSynced(agent)
		stop()
		agent.WaitForPrompt(id)

		require.ErrorIs(t, agent.Market.Reserve(t.Context(), at.MarketAttempt), market.ErrRefused)
		require.Equal(t, market.Lost, at.Settle())
		require.Empty(t, at.Progress.Transfers)
		agent.ScanUntil("the listing is corrected", isUnlisted(id))
		agent.RequireReconciled()
	})
}

func TestARaceLostOnChainCostsOnlyItsGas(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		id := w.post("Be quick.")
		at := agent.StartAttempt(id)
		stop := w.proxy.InjectFault(sendRaw, chaintest.Always, droppedTransaction)
		require.NoError(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
		w.reserveAsRival(id)
		at.FollowUntil("it is known to be lost", hasStage(market.Decided))
		require.False(t, at.Progress.Final, "its transactions are still out")
		stop()
		require.Equal(t, market.Lost, at.Settle())
		require.Len(t, at.Progress.Transfers, 2)
		require.True(t, at.SumTransfers(market.Gas).IsNegative())

		// The allowance that it leaves makes an approval look cheap, until the first of these has spent it.
		next := []*conformance.Attempt{agent.StartAttempt(w.post("One.")), agent.StartAttempt(w.post("Two."))}
		w.PauseMining()
		for _, at := range next {
			require.NoError(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
		}
		w.ResumeMining()
		for _, at := range next {
			at.FollowUntil("it is held", hasStage(market.Held))
			require.NoError(t, at.GiveUp(market.Fail))
			require.Equal(t, market.Fail, at.Settle())
		}
		agent.RequireReconciled()
	})
}

func TestAReservationSurvivesAnotherProgramTakingItsNonce(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		at := agent.StartAttempt(w.post("Write a query."))
		stop := w.proxy.InjectFault(sendRaw, chaintest.Always, droppedTransaction)
		require.NoError(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
		w.sendAsAgent(chain.Call{To: &w.wallet}) // the approval's nonce, so the reservation after it fails
		stop()
		require.NoError(t, at.Reserve())
		require.Equal(t, market.Held, at.Progress.Stage)
	})
}

// sendAsAgent uses the agent's key behind its ledger's back.
func (w *fixture) sendAsAgent(call chain.Call) {
	client := chain.NewClient(w.Config(), chain.Deps{Key: w.key})
	defer client.Close()
	_, err := chain.NewSender(client).SendAndWait(w.t.Context(), call)
	require.NoError(w.t, err)
}

func TestGivingUpWhileTheReservationIsPending(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		early, late := agent.StartAttempt(w.post("Called off.")), agent.StartAttempt(w.post("Mined all the same."))

		stop := w.proxy.InjectFault(sendRaw, chaintest.Always, droppedTransaction)
		require.NoError(t, agent.Market.Reserve(t.Context(), early.MarketAttempt))
		require.NoError(t, agent.Market.GiveUp(t.Context(), early.MarketAttempt))
		stop()
		require.Equal(t, market.Void, early.Settle())
		require.True(t, early.SumTransfers(market.BondStaked).IsZero())

		w.PauseMining()
		require.NoError(t, agent.Market.Reserve(t.Context(), late.MarketAttempt))
		require.NoError(t, agent.Market.GiveUp(t.Context(), late.MarketAttempt))
		w.ResumeMining()
		w.waitForState(w.poster, late.MarketAttempt.Prompt.ID, promptmarket.Reserved)
		w.waitUntilSynced(agent)
		late.Settle()
		require.Equal(t, market.Fail, late.Progress.Result)
		require.Equal(t, "gave up", late.Progress.Detail)
		agent.RequireReconciled()
	})
}

func TestAPayoutThatIsReorganisedIsCreditedOnce(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		w.proxy.RepeatLogs()
		agent := w.newAgent()
		at := agent.SubmitNewAttempt()
		status := w.waitForState(w.poster, at.MarketAttempt.Prompt.ID, promptmarket.Submitted)
		w.PauseMining()
		w.Mine(chaintest.Confirmations)

		judged := make(chan error, 1)
		go func() { judged <- w.poster.SubmitVerdict(t.Context(), status, true) }()
		testenv.WaitUntil(t, "the verdict is sent", func() bool { return w.HasPendingTransaction(w.poster.Address()) })
		w.Mine(1)
		require.NoError(t, <-judged)
		at.FollowUntil("the payout is seen", hasStage(market.Decided))
		reward := at.Progress.Transfers[len(at.Progress.Transfers)-1]
		require.Equal(t, market.Reward, reward.Kind)
		require.False(t, reward.Safe || at.Progress.Final)

		w.Reorg(1)
		at.FollowUntil("the payout is gone", hasStage(market.Submitted))
		w.ResumeMining()
		// The judge's next transaction takes the lost one along.
		w.post("Another.")
		at.RequirePaid()
		again := at.Progress.Transfers[len(at.Progress.Transfers)-1]
		require.Equal(t, reward.Key, again.Key)
		require.Greater(t, again.Block, reward.Block)
		agent.RequireReconciled()
	})
}

func TestALapsedReservationForfeitsItsBond(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		id := w.post("Take your time.")
		at := agent.StartAttempt(id)
		require.NoError(t, at.Reserve())

		w.AdvanceTime(timeAllowed * 3 / 4)
		at.FollowUntil("less time is left on this machine's clock", func(p market.Progress) bool { return time.Until(p.Due) < timeAllowed/3 })
		require.Greater(t, time.Until(at.Progress.Due), timeAllowed/5)

		w.AdvanceTime(timeAllowed / 2)
		at.FollowUntil("it has lapsed", hasStage(market.Decided))
		require.Equal(t, market.Void, at.Settle())
		require.ErrorIs(t, agent.Market.Submit(t.Context(), at.MarketAttempt, "late"), market.ErrRefused)
		require.Equal(t, "-0.1", at.SumTransfers(market.BondStaked).Add(at.SumTransfers(market.BondReturned)).String())

		w.reserveAsRival(id) // a rival's reservation ends it on chain, and changes nothing for the agent
		w.waitUntilSynced(agent)
		at.FollowUntil("it is still final", func(p market.Progress) bool { return p.Final && p.Result == market.Fail && p.Unanswered })
		agent.RequireReconciled()
	})
}

func TestAReviewTimeoutIsAPass(t *testing.T) {
	onEachNode(t, func(_ *testing.T, w *fixture) {
		agent := w.newAgent()
		silent, missed := agent.SubmitNewAttempt(), agent.SubmitNewAttempt()
		w.waitUntilSynced(agent)
		stop := w.proxy.InjectFault("eth_getLogs", chaintest.Always, noLogs)
		w.judge(missed.MarketAttempt.Prompt.ID, true)
		w.waitUntilSynced(agent)
		stop()

		w.callTokenAsOwner(chain.ERC20.PackSetPaused(true))
		w.AdvanceTime(reviewPeriod + 25*time.Hour) // past the prompts' deadlines too
		silent.FollowUntil("it says why it cannot claim", func(p market.Progress) bool { return strings.Contains(p.Detail, "the token is paused") })
		w.callTokenAsOwner(chain.ERC20.PackSetPaused(false))
		silent.RequirePaid()
		missed.RequirePaid()
		agent.RequireReconciled()
	})
}

func TestAWalletThatCannotTradeBlocksTheListing(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		at := agent.StartAttempt(w.post("Write a query."))
		blocked := func(message string) {
			t.Helper()
			agent.ScanUntil("the listing says "+message, func(l market.Listing) bool { return strings.Contains(l.Blocked, message) })
			require.Error(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
			require.Zero(t, w.proxy.CallCount(sendRaw))
		}
		w.callTokenAsOwner(chain.ERC20.PackSetPaused(true))
		blocked("paused")
		w.callTokenAsOwner(chain.ERC20.PackSetPaused(false))
		w.callTokenAsOwner(chain.ERC20.PackSetBlacklisted(w.wallet, true))
		blocked("blacklisted")
		w.callTokenAsOwner(chain.ERC20.PackSetBlacklisted(w.wallet, false))

		leaveToken := func(amount string) {
			w.sendAsAgent(chain.Call{To: &w.cfg.Token, Data: chain.ERC20.PackTransfer(w.rival.Address(), chain.USDToUnits(w.balance().Token.Sub(usd(amount))))})
		}
		leaveToken("1")
		listing := agent.ScanUntil("it warns", func(l market.Listing) bool { return len(l.Warnings) > 0 })
		require.Contains(t, listing.Warnings[0], "low on USDC")
		require.Empty(t, listing.Blocked)
		leaveToken("0.119999")
		blocked("out of USDC")
		require.NoError(t, w.poster.Mint(t.Context(), usd("50"), w.wallet))

		// What is left would pay for reserving, but not for submitting as well.
		fees, err := w.direct.Fees(t.Context(), w.head())
		require.NoError(t, err)
		wei := new(big.Int).Sub(chain.EtherToWei(w.balance().Gas), fees.MaxCost(400_000, 0))
		w.sendAsAgent(chain.Call{To: new(w.rival.Address()), Value: wei})
		blocked("out of ETH")
	})
}

func TestNoBondIsStakedWithoutGasForEarlierAttempts(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		agent := w.newAgent()
		at := agent.StartAttempt(w.post("Wait your turn."))
		behindMany := at.MarketAttempt
		behindMany.EarlierAttemptCount = 1e9
		require.ErrorIs(t, agent.Market.Reserve(t.Context(), behindMany), chain.ErrNoGas)
		require.NoError(t, at.Reserve())
	})
}
