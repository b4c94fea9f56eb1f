package audit_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/riverqueue/river"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/market"
)

var externalAddress = common.Address{19: 0xee}

func TestCorrectLedgerMatchesChainExactly(t *testing.T) {
	w := newFixture(t)
	w.endAttempt(w.createJudgedAttempt(true))
	require.NoError(t, audit.RecordOpeningPosition(t.Context(), w.cfg, w.deps), "a restart keeps the opening")
	w.endAttempt(w.createJudgedAttempt(false))
	report := w.requireExactAudit()
	c := report.Chains[0]
	require.Equal(t, []string{"100", "2.360001", "102.360001"}, []string{c.Token.Opening.String(), c.Token.Booked.String(), c.Token.Closing.String()})
	require.True(t, c.Gas.Booked.IsNegative())
	require.Empty(t, slices.Concat(report.Pending, report.Capital))
	require.Empty(t, report.Notes)
}

func duplicate(m market.Transfer) []market.Transfer {
	again := m
	again.Key += "/again"
	return []market.Transfer{m, again}
}

func offBy(amount string) func(market.Transfer) []market.Transfer {
	return func(m market.Transfer) []market.Transfer {
		m.Amount = m.Amount.Add(usd(amount))
		return []market.Transfer{m}
	}
}

func addFictitious(m market.Transfer) []market.Transfer {
	both := duplicate(m)
	both[1].TxHash = common.Hash{1}.Hex()
	return both
}

func TestEachBookkeepingErrorIsReported(t *testing.T) {
	for name, test := range map[string]struct {
		mutations      []mutation
		expectedKind   audit.Kind
		expectedDetail string
	}{
		"a reward missed":        {[]mutation{mutateFirst(market.Reward, omit)}, audit.RewardMissed, "2.500001 USDC from"},
		"a whole payout missed":  {[]mutation{mutateFirst(market.Reward, omit), mutateFirst(market.BondReturned, omit)}, audit.RewardMissed, "2.600001 USDC from"},
		"a reward counted twice": {[]mutation{mutateFirst(market.Reward, duplicate)}, audit.CountedTwice, "reward of 2.500001 USDC for attempt/2"},
		"a reward one unit low":  {[]mutation{mutateFirst(market.Reward, offBy("-0.000001"))}, audit.WrongAmount, "moved 2.600001 USDC, but the ledger has 2.6,"},
		"a stake missed":         {[]mutation{mutateFirst(market.BondStaked, omit), mutateFirst(market.Fee, omit)}, audit.PaymentMissed, "-0.12 USDC to"},
		"gas missed":             {[]mutation{mutateFirst(market.Gas, omit)}, audit.GasMissed, "ETH for a transaction"},
		"gas one wei low":        {[]mutation{mutateFirst(market.Gas, offBy("1e-18"))}, audit.WrongAmount, "ETH"},
		"a reward never paid":    {[]mutation{mutateFirst(market.Reward, addFictitious)}, audit.NoTransfer, "no such transfer"},
		"gas never paid":         {[]mutation{mutateFirst(market.Gas, addFictitious)}, audit.NoTransfer, "no such transfer"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t)
			w.createJudgedAttempt(true) // an open attempt must not mask another attempt's fault
			w.endAttempt(w.createJudgedAttempt(true), test.mutations...)
			report := w.runAudit()
			require.Equal(t, []audit.Kind{test.expectedKind}, kinds(report.Faults))
			require.Contains(t, report.Faults[0].Detail, test.expectedDetail)
			require.NotEmpty(t, report.Faults[0].TxHash)
			c := report.Chains[0]
			require.False(t, c.Token.Unexplained.IsZero() && c.Gas.Unexplained.IsZero())
		})
	}
}

func TestOpenAndUnsafeTransfersArePending(t *testing.T) {
	w := newFixture(t)
	at := w.createJudgedAttempt(true)
	report := w.requireExactAudit()
	require.Equal(t, "2.480001", report.Chains[0].Token.Pending.String())
	require.Contains(t, kinds(report.Pending), audit.OpenAttempt)

	w.endAttempt(at, mutateFirst(market.Reward, omit))
	w.cfg.Confirmations = new(uint64(3))
	require.Equal(t, []audit.Kind{audit.NotSafe}, kinds(w.requireExactAudit().Pending))
	w.chain.Mine(3)
	require.Equal(t, []audit.Kind{audit.RewardMissed}, kinds(w.runAudit().Faults))
}

func TestDepositsAndWithdrawalsAreCapital(t *testing.T) {
	w := newFixture(t)
	w.endAttempt(w.createJudgedAttempt(true))
	wallet := w.deps.Wallet()
	require.NoError(t, w.poster.Mint(t.Context(), usd("50"), wallet))
	w.send(chain.Deps{Key: w.chain.Keys[0]}, chain.Call{To: &wallet, Value: chain.EtherToWei(usd("3"))})
	withdraw := chain.Call{To: &w.cfg.Token, Data: chain.ERC20.PackTransfer(externalAddress, chain.USDToUnits(usd("7")))}
	fees := chain.WeiToEther(w.send(w.deps, withdraw).FeeWei)
	fees = fees.Add(chain.WeiToEther(w.send(w.deps, chain.Call{To: &externalAddress, Value: chain.EtherToWei(usd("1"))}).FeeWei))
	elsewhere := chain.Deps{Key: w.deps.Key}
	fees = fees.Add(chain.WeiToEther(w.send(elsewhere, withdraw).FeeWei))

	report := w.requireExactAudit()
	c := report.Chains[0]
	require.Equal(t, []string{"36", "2.480001"}, []string{c.Token.Capital.String(), c.Token.Booked.String()})
	require.Equal(t, usd("2").Sub(fees).String(), c.Gas.Capital.String())
	require.Equal(t, "2.500001", report.Ledger.RewardUSD.String())
	require.Empty(t, report.Notes)

	w.send(elsewhere, chain.Call{To: &externalAddress, Value: chain.EtherToWei(usd("5"))})
	require.Contains(t, w.requireExactAudit().Notes[0], "another program has sent 1 transaction")
}

func TestAuditWorksOnPrunedNodeWithNarrowLogRanges(t *testing.T) {
	w := newFixture(t)
	w.endAttempt(w.createJudgedAttempt(true))
	w.chain.Mine(20)
	newest := w.requireExactAudit().Chains[0].Block
	w.proxy.RepeatLogs()
	w.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		switch call.Method {
		case "eth_getBalance", "eth_getTransactionCount", "eth_call":
			if uint64(chaintest.Param[hexutil.Uint64](call, 1)) < newest {
				return &chaintest.Fault{Error: &chaintest.Error{Code: -32000, Message: "missing trie node"}}
			}
		case "eth_getLogs":
			if span := chaintest.Param[struct{ FromBlock, ToBlock hexutil.Uint64 }](call, 0); span.ToBlock-span.FromBlock > 3 {
				return &chaintest.Fault{Error: &chaintest.Error{Code: -32005, Message: "too wide"}}
			}
		case "eth_getTransactionReceipt":
			return &chaintest.Fault{Result: json.RawMessage("null")}
		}
		return nil
	})
	require.Contains(t, w.requireExactAudit().Notes[0], "no longer serves the receipts")

	w.deps.Ledger, w.cfg.Confirmations = ledgertest.New(t), new(uint64(5))
	require.NoError(t, audit.RecordOpeningPosition(t.Context(), w.cfg, w.deps))
	require.Equal(t, "102.480001", w.requireExactAudit().Chains[0].Token.Opening.String())
}

func TestTransientRPCErrorsDoNotChangeReport(t *testing.T) {
	w := newFixture(t)
	w.endAttempt(w.createJudgedAttempt(true))
	baseline := w.requireExactAudit()
	w.proxy.InjectRandomFaults(1, 0.1)
	require.Equal(t, baseline, w.requireExactAudit())
	require.Positive(t, w.proxy.FaultCount())
}

func TestBalanceMismatchIsAFault(t *testing.T) {
	w := newFixture(t)
	require.NoError(t, w.poster.Mint(t.Context(), usd("1"), w.deps.Wallet()))
	w.proxy.InjectFault("eth_getLogs", chaintest.Always, chaintest.Fault{Result: chaintest.JSON([]types.Log{})})
	w.proxy.InjectFault("eth_getBalance", chaintest.Always, chaintest.Fault{Result: chaintest.JSON("0x1")})
	require.Equal(t, []audit.Kind{audit.WrongBalance, audit.WrongBalance}, kinds(w.runAudit().Faults))
}

func TestUnreachableChainIsAFault(t *testing.T) {
	w := newFixture(t)
	w.proxy.InjectFault("", chaintest.Always, chaintest.Fault{Error: &chaintest.Error{Code: -32000, Message: "down"}})
	require.Equal(t, []audit.Kind{audit.Unreachable}, kinds(w.runAudit().Faults))
}

func TestAbandonedNonceIsAFault(t *testing.T) {
	w := newFixture(t)
	claim, attempt := ledgertest.Start(t, w.deps.Ledger, market.Prompt{ID: "9", ProtocolCapUSD: usd("0.1")}, usd("0"))
	w.chain.SetMiningPaused(true)
	client, sender := w.sender(w.deps)
	head, err := client.Head(t.Context())
	require.NoError(t, err)
	require.NoError(t, sender.Send(t.Context(), head, chain.NewAttemptOwner(attempt), chain.Step{Name: "ping", Calls: []chain.Call{{To: &externalAddress}}}))
	require.Contains(t, kinds(w.requireExactAudit().Pending), audit.NotMined)

	_, err = w.deps.Ledger.AdvanceAttempt(t.Context(), claim, ledger.Step{State: ledger.Ended, Result: market.Void})
	require.NoError(t, err)
	require.Equal(t, []audit.Kind{audit.StuckNonce}, kinds(w.runAudit().Faults))
}

func TestStuckHoldsSlotsAndWrongTotals(t *testing.T) {
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		earlier := ledgertest.Open(t, ledger.Options{Config: cfg, Now: func() time.Time { return time.Now().Add(-time.Hour) }})
		account, err := earlier.OpenAccount(t.Context(), ledger.AccountSpec{ID: "goal/1", Kind: ledger.GoalAccount, CapUSD: usd("1")})
		require.NoError(t, err)
		_, err = account.OpenCall(t.Context(), ledger.Call{MinUSD: usd("0.1"), MaxUSD: usd("0.1")})
		require.NoError(t, err)
		l := ledgertest.Open(t, ledger.Options{Config: cfg})
		ledgertest.Start(t, l, market.Prompt{ID: "no job"}, usd("0.1"))
		_, _, err = l.StartAttempt(t.Context(), ledger.Plan{Prompt: market.Prompt{ID: "attended"}}, newJobEnqueuer(t, l))
		require.NoError(t, err)
		run := func() *audit.Report {
			report, err := audit.Run(t.Context(), nil, chain.Deps{Ledger: l})
			require.NoError(t, err)
			return report
		}
		require.True(t, run().OK)
		require.Equal(t, []audit.Kind{audit.AwaitingRestart}, kinds(run().Pending))

		unlock, err := earlier.Fleet.LockService(t.Context())
		require.NoError(t, err)
		defer unlock()
		require.Equal(t, []audit.Kind{audit.StuckSlot, audit.StuckHold}, kinds(run().Faults))

		require.NoError(t, l.DB.Exec(t.Context(), `UPDATE totals SET reward_usd = '1'`))
		require.Contains(t, kinds(run().Faults), audit.WrongTotal)
	})
}

type job struct{ ledger.FencingToken }

func (job) Kind() string { return "attempt" }

// newJobEnqueuer queues an attempt's job as the executor does.
func newJobEnqueuer(t *testing.T, l *ledger.Ledger) func(*database.Tx, ledger.FencingToken) error {
	jobs, err := river.NewClient(l.Fleet.RiverDriver(), &river.Config{})
	require.NoError(t, err)
	return func(tx *database.Tx, claim ledger.FencingToken) error {
		_, err := jobs.InsertTx(t.Context(), tx.Tx, job{claim}, nil)
		return err
	}
}

func TestPracticeChainIsAuditedOnlyWhileServiceRuns(t *testing.T) {
	w := newFixture(t)
	w.endAttempt(w.createJudgedAttempt(true), mutateFirst(market.Reward, duplicate))
	require.NoError(t, kv.Set(t.Context(), w.deps.Ledger.DB, audit.PracticeChainKey, audit.PracticeChain{Market: w.cfg}))
	w.cfg = config.Market{Kind: config.PracticeMarket, Name: "team"}

	gone := w.runAudit()
	require.Zero(t, w.proxy.CallCount(""))
	require.Empty(t, gone.Chains)
	require.Contains(t, gone.Notes[0], "A practice chain is gone")
	require.Equal(t, []audit.Kind{audit.CountedTwice}, kinds(gone.Faults))

	unlock, err := w.deps.Ledger.Fleet.LockService(t.Context())
	require.NoError(t, err)
	defer unlock()
	live := w.runAudit()
	require.Equal(t, "-2.500001", live.Chains[0].Token.Unexplained.String())
	require.Empty(t, live.Notes)
}

func TestTaskmarketPayoutsAreAttributedByTaskID(t *testing.T) {
	t.Parallel()
	key, err := crypto.GenerateKey()
	require.NoError(t, err)
	s := taskmarkettest.New(t, taskmarkettest.NewTokenChain(t))
	w := &marketDriver{t: t, cfg: s.Config(), deps: chain.Deps{Ledger: ledgertest.New(t), Key: key}}
	w.cfg.Payees, w.cfg.MaxEntryFeeUSD = []common.Address{s.Payee}, usd("0.001")
	m, err := taskmarket.New(w.cfg, w.deps)
	require.NoError(t, err)
	defer func() { require.NoError(t, m.Close()) }()
	w.market = m
	terms, err := m.FetchTerms(t.Context())
	require.NoError(t, err)
	require.NoError(t, errors.Join(m.AcceptTerms(t.Context(), terms), audit.RecordOpeningPosition(t.Context(), w.cfg, w.deps)))
	s.Fund(w.deps.Wallet(), "10")

	missed, open := w.submit(s.PostTask(taskmarkettest.Task{Entries: 50})), w.submit(s.PostTask(taskmarkettest.Task{Mode: "claim", StakeBps: 1000}))
	s.Accept(missed.Prompt.ID)
	s.Accept(open.Prompt.ID)
	token := w.requireExactAudit().Chains[0].Token
	require.Equal(t, []string{"10", "7.999"}, []string{token.Capital.String(), token.Pending.String()})

	w.endAttempt(missed, mutateFirst(market.Reward, omit))
	require.Equal(t, []audit.Kind{audit.RewardMissed}, kinds(w.runAudit().Faults))
	w.endAttempt(open)
	require.Equal(t, "4", w.runAudit().Chains[0].Token.Unexplained.String())
}
