package erc8183_test

import (
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/erc8183"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	conformance.Run(t, func(t *testing.T) conformance.Harness { return newFixture(t).harness() })
}

// TestDeployment runs the suite on any deployment. docs/erc8183.md says how.
func TestDeployment(t *testing.T) {
	if os.Getenv("ERC8183_RPC_URL") == "" {
		t.Skip("set ERC8183_RPC_URL, ERC8183_ADDRESS and ERC8183_CLIENT_KEY to test a deployment")
	}
	conformance.Run(t, func(t *testing.T) conformance.Harness { return newFixtureFromEnv(t).harness() })
}

func hasStage(expected market.Stage) func(market.Progress) bool {
	return func(p market.Progress) bool { return p.Stage == expected }
}

// offer quotes for a new job, and stops short of its funding.
func offer(w *fixture, agent *conformance.Agent) (id string, at *conformance.Attempt) {
	id = w.post("Write a query.")
	at = agent.StartAttempt(id)
	require.NoError(w.t, agent.Market.Reserve(w.t.Context(), at.MarketAttempt))
	at.FollowUntil("the quote is in", hasStage(market.Offered))
	return id, at
}

func (w *fixture) propose(id string, units int64) {
	w.send(w.toEscrow(escrow.PackSetBudget(number(id), big.NewInt(units), nil)))
}

func TestAScanListsTheWalletsJobsAndRefusesWhatItCannotTrust(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	stranger, trustedHook := common.Address{1}, common.Address{2}
	w.cfg.Hooks = []common.Address{trustedHook}
	agent := conformance.NewAgent(t, w.harness())
	type job = contracts.JobEscrowJob
	w.post("For another.", func(j *job) { j.Provider = stranger })
	w.post("About to expire.", func(j *job) { j.ExpiredAt.SetUint64(w.head().Time + 100) })
	unassigned := w.post("For anyone.", func(j *job) { j.Provider = common.Address{} })
	expected := map[string]string{
		w.post("Judged by a stranger.", func(j *job) { j.Evaluator = stranger }): erc8183.ReasonEvaluator,
		w.post("Hooked.", func(j *job) { j.Hook = stranger }):                    erc8183.ReasonHook,
		w.post("\xff"): erc8183.ReasonMalformed,
	}
	last := w.post("Never expires.", func(j *job) { j.Hook, j.ExpiredAt = trustedHook, new(big.Int).Lsh(common.Big1, 255) })
	expected[last] = ""
	prompt := agent.WaitForPrompt(last)
	require.True(t, prompt.NeedsTriage)
	require.Equal(t, "0.5", prompt.Margin.String())
	require.True(t, prompt.Deadline.After(time.Now().Add(jobLife)))

	got := map[string]string{}
	for _, p := range agent.ScanUntil("it lists", func(market.Listing) bool { return true }).Prompts {
		if got[p.ID] = ""; p.Refusal != nil {
			got[p.ID] = p.Refusal.Reason
		}
	}
	require.Equal(t, expected, got)

	// The job is older than the first block that this agent reads, and only its assignment is seen.
	w.cfg.StartBlock = new(w.head().Number)
	agent = conformance.NewAgent(t, w.harness())
	w.send(w.toEscrow(escrow.PackSetProvider(number(unassigned), chaintest.Address(w.provider))))
	require.Equal(t, "For anyone.", agent.WaitForPrompt(unassigned).Text)
}

func TestAWalletWithNoLedgerListsItsOwnJobsAndSignsNothing(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	w.post("For another.", func(j *contracts.JobEscrowJob) { j.Provider = common.Address{1} })
	ours := w.post("For us.")
	before := w.balance()
	m, err := erc8183.New(w.cfg, chain.Deps{Key: w.provider})
	require.NoError(t, err)
	defer func() { require.NoError(t, m.Close()) }()
	listing, err := m.Scan(t.Context())
	require.NoError(t, err)
	require.Len(t, listing.Prompts, 1)
	require.Equal(t, ours, listing.Prompts[0].ID)
	require.Empty(t, listing.Warnings)
	require.Equal(t, before.Token.String(), listing.FundsUSD.String())
	require.True(t, listing.OnlyGas, "an empty wallet would limit its jobs")

	marketAttempt := market.Attempt{Key: "dry", Prompt: listing.Prompts[0]}
	marketAttempt.Prompt.RewardUSD = chain.UnitsToUSD(big.NewInt(1e6))
	for _, err := range []error{m.Reserve(t.Context(), marketAttempt), m.Submit(t.Context(), marketAttempt, "4"), m.GiveUp(t.Context(), marketAttempt)} {
		require.ErrorContains(t, err, "needs a ledger")
	}
	require.Equal(t, before, w.balance())
}

func TestAnotherLayoutOfGetJobIsRefused(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	id := w.post("Write a query.")
	const word = common.HashLength
	for name, change := range map[string]func(*hexutil.Bytes){
		"one more field": func(b *hexutil.Bytes) { *b = append(*b, make([]byte, word)...) },
		"two addresses swapped": func(b *hexutil.Bytes) {
			*b = slices.Concat((*b)[:2*word], (*b)[3*word:4*word], (*b)[2*word:3*word], (*b)[4*word:])
		},
	} {
		stop := w.proxy.InjectFault("eth_call", 1000, chaintest.Fault{Rewrite: chaintest.Edit(func(b *hexutil.Bytes) {
			if len(*b) > word {
				change(b)
			}
		})})
		agent.Restart()
		refusal := agent.WaitForPrompt(id).Refusal
		require.NotNil(t, refusal, name)
		require.Equal(t, erc8183.ReasonUnsupported, refusal.Reason)
		require.Contains(t, refusal.Detail, "getJob")
		stop()
	}
}

func TestConditionsThatBlockTheListing(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	otherToken := w.deploy(contracts.PlayTokenMetaData.Bin, nil)
	for expected, edit := range map[string]func(*config.Market){
		"the escrow pays in":          func(cfg *config.Market) { cfg.Token = otherToken },
		"there is no ERC-8183 escrow": func(cfg *config.Market) { cfg.Address = otherToken },
		"chain":                       func(cfg *config.Market) { cfg.ChainID++ },
	} {
		cfg := w.cfg
		edit(&cfg)
		adapter, err := erc8183.New(cfg, chain.Deps{})
		require.NoError(t, err)
		_, err = adapter.Scan(t.Context())
		require.ErrorIs(t, err, market.ErrMisconfigured)
		require.ErrorContains(t, err, expected)
		require.NoError(t, adapter.Close())
	}
	blockedBy := func(words string) func(market.Listing) bool {
		return func(l market.Listing) bool { return strings.Contains(l.Blocked, words) }
	}
	w.send(w.toToken(chain.ERC20.PackSetPaused(true)))
	agent.ScanUntil("the paused token blocks it", blockedBy("paused"))
	w.send(w.setFees(9000, 1000))
	agent.ScanUntil("the fees block it", blockedBy("fees take the whole"))
}

func TestNothingIsSubmittedBeforeThePriceIsInEscrow(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	free := agent.StartAttempt(w.post("An open job with no budget takes a submission."))
	require.ErrorIs(t, agent.Market.Submit(t.Context(), free.MarketAttempt, "answer"), market.ErrRefused)
	w.fund(free.MarketAttempt.Prompt.ID)
	require.Equal(t, market.Void, free.Settle())

	id, at := offer(w, agent)
	require.Equal(t, big.NewInt(2_079_650), w.budget(id), "$2, with fees of 2.5% and 1.33%")
	require.ErrorContains(t, agent.Market.Submit(t.Context(), at.MarketAttempt, "answer"), "not funded")
	w.propose(id, 2_079_649)
	w.fund(id)
	require.Equal(t, market.Void, at.Settle())
	require.Contains(t, at.Progress.Detail, "funded with 2.079649 USDC")
	agent.RequireReconciled()
}

func TestAFundedJobHasAFixedReward(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	id := w.post("Write a query.")
	w.propose(id, 10e6)
	w.fund(id)
	agent.ScanUntil("the funding is seen", func(l market.Listing) bool { return len(l.Prompts) == 1 && l.Prompts[0].Margin == nil })
	at := agent.StartAttempt(id)
	require.Equal(t, "9.617", at.MarketAttempt.Prompt.RewardUSD.String())
	require.NoError(t, at.Reserve())
	require.Empty(t, at.Progress.Transfers, "taking it is free")
	require.ErrorIs(t, agent.Market.Submit(t.Context(), at.MarketAttempt, strings.Repeat("x", erc8183.MaxBytes+1)), market.ErrRefused)
	agent.Restart()
	require.NoError(t, at.Submit("answer"))
	w.judge(id, true)
	at.RequirePaid()
	agent.RequireReconciled()
}

func TestAClientsHigherBudgetIsKept(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	id := w.post("Write a query.")
	w.propose(id, 10e6)
	require.NoError(t, agent.StartAttempt(id).Reserve())
	require.Equal(t, big.NewInt(10e6), w.budget(id))
}

func TestOnlyTheAgentsOwnLatenessIsAFail(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	heldID, held := offer(w, agent)
	w.fund(heldID)
	held.FollowUntil("it is funded", hasStage(market.Held))
	_, unfunded := offer(w, agent)
	lateID, late := offer(w, agent)

	w.node.AdvanceTime(time.Until(late.MarketAttempt.Prompt.Deadline) - 30*time.Second)
	w.fund(lateID)
	require.Equal(t, market.Void, late.Settle())
	require.Contains(t, late.Progress.Detail, "funded too late")
	w.node.AdvanceTime(jobLife)
	for at, expected := range map[*conformance.Attempt]market.Result{unfunded: market.Void, held: market.Fail} {
		at.FollowUntil("it has expired", hasStage(market.Decided))
		require.Equal(t, expected, at.Progress.Result)
		require.Equal(t, market.Void, at.Settle())
	}
	agent.RequireReconciled()
}

func TestAnAnswerOfAnotherLedgerIsNotThisOnes(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	id, at := offer(w, agent)
	twin := conformance.NewAgent(t, w.harness()).StartAttempt(id)
	require.NoError(t, twin.Reserve())
	require.NoError(t, twin.Submit("answer"))
	w.judge(id, true)
	twin.RequirePaid()
	require.Equal(t, market.Lost, at.Settle())
	require.True(t, at.SumTransfers(market.Reward).IsZero())
}

func TestAPaymentThatIsReorganisedAwayIsCreditedOnce(t *testing.T) {
	t.Parallel()
	chaintest.OnEach(t, func(t *testing.T, node *chaintest.Node) {
		w := newFixtureOn(t, node)
		const depth = 30
		w.cfg.Confirmations = new(uint64(depth))
		agent := conformance.NewAgent(t, w.harness())
		at := agent.SubmitNewAttempt()
		node.Mine(1)
		before, err := node.Eth.BlockNumber(t.Context())
		require.NoError(t, err)
		w.judge(at.MarketAttempt.Prompt.ID, true)
		node.PauseMining()
		at.FollowUntil("it is paid", hasStage(market.Decided))
		require.True(t, at.SumTransfers(market.Reward).IsZero(), "nothing is booked before it is safe")

		after, err := node.Eth.BlockNumber(t.Context())
		require.NoError(t, err)
		node.Reorg(int(after - before))
		node.ResumeMining()
		at.FollowUntil("the payment is gone", hasStage(market.Submitted))
		w.judge(at.MarketAttempt.Prompt.ID, true)
		node.Mine(depth)
		at.RequirePaid()
		agent.RequireReconciled()
	})
}

func TestAnOmittedEventIsReadAgain(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	at := agent.SubmitNewAttempt()
	stop := w.proxy.InjectFault("eth_getLogs", 100_000, chaintest.Fault{Rewrite: chaintest.Edit(func(logs *[]types.Log) { *logs = []types.Log{} })})
	w.judge(at.MarketAttempt.Prompt.ID, true)
	w.node.Mine(2 * chaintest.Confirmations)
	testenv.WaitUntil(t, "the gap is noticed", func() bool {
		err := at.Follow()
		return err != nil && strings.Contains(err.Error(), "omits")
	})
	stop()
	at.RequirePaid()
	agent.RequireReconciled()
}

func TestADroppedQuoteIsResubmitted(t *testing.T) {
	t.Parallel()
	w, agent := newFixtureWithAgent(t)
	at := agent.StartAttempt(w.post("Write a query."))
	w.node.PauseMining()
	require.NoError(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
	testenv.WaitUntil(t, "the node has the quote", func() bool { return w.node.HasPendingTransaction(chaintest.Address(w.provider)) })
	w.node.DropPending()
	w.node.ResumeMining()
	at.FollowUntil("the quote is in", hasStage(market.Offered))
	require.NoError(t, at.GiveUp(market.Void))
	require.Equal(t, market.Void, at.Settle())
	agent.RequireReconciled()
}
