package chain_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const sendRaw = "eth_sendRawTransaction"

// droppedTransaction is a node that takes a transaction in and forgets it.
var droppedTransaction = chaintest.Fault{Result: chaintest.JSON(common.Hash{1})}

// payment is one owner's step: a wei to an account of its own, so that the account's balance counts how often it was done.
type payment struct {
	*fixture
	owner  chain.Owner
	payee  common.Address
	step   chain.Step
	report chain.Report
}

func (r *fixture) newPayment(name string) *payment {
	payee := common.BytesToAddress([]byte("payee " + name))
	step := chain.Step{Name: "pay", Calls: []chain.Call{{To: &payee, Value: common.Big1}}}
	return &payment{fixture: r, owner: chain.Owner{Key: name, Budget: r.openBudget(name)}, payee: payee, step: step}
}

func (p *payment) send() error { return p.sender.Send(p.t.Context(), p.waitForHead(), p.owner, p.step) }

func (p *payment) mustSend() *payment {
	require.NoError(p.t, p.send())
	return p
}

func (p *payment) follow() chain.State {
	if report, err := p.sender.Follow(p.t.Context(), p.waitForHead(), p.owner); err == nil {
		p.report = report
	}
	return p.report.Steps["pay"].State
}

func (p *payment) waitUntilSettled(expected chain.State) {
	p.t.Helper()
	testenv.WaitUntil(p.t, p.owner.Key+" is settled", func() bool { p.follow(); return p.report.Settled })
	require.Equal(p.t, expected, p.report.Steps["pay"].State)
}

func (p *payment) countPayments() int64 { return p.readBalance(p.payee).Int64() }

// requireBalanceMatches checks that the payments' reports add up to all that has left the wallet.
func (r *fixture) requireBalanceMatches(payments ...*payment) {
	r.t.Helper()
	expected := decimal.NewFromInt(100)
	for _, p := range payments {
		expected = expected.Sub(chain.WeiToEther(big.NewInt(p.countPayments())))
		for _, m := range p.report.Gas {
			require.True(r.t, m.Safe)
			expected = expected.Add(m.Amount)
		}
	}
	require.Equal(r.t, expected.String(), chain.WeiToEther(r.readBalance(r.wallet)).String())
}

// recordTransactions collects the distinct transactions that reach the proxy, and gives them a fault.
func (r *fixture) recordTransactions(fault *chaintest.Fault) (seen func() []*types.Transaction, stop func()) {
	var mu sync.Mutex
	var transactions []*types.Transaction
	known := map[common.Hash]bool{}
	stop = r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		tx := new(types.Transaction)
		if call.Method != sendRaw || tx.UnmarshalBinary(chaintest.Param[hexutil.Bytes](call, 0)) != nil {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		if !known[tx.Hash()] {
			known[tx.Hash()], transactions = true, append(transactions, tx)
		}
		return fault
	})
	return func() []*types.Transaction {
		mu.Lock()
		defer mu.Unlock()
		return transactions
	}, stop
}

// sendExternalTransaction sends as another program with the same key would.
func (r *fixture) sendExternalTransaction(nonce uint64) {
	tx := &types.LegacyTx{Nonce: nonce, To: &r.wallet, Gas: params.TxGas, GasPrice: big.NewInt(5 * params.GWei)}
	signer := types.LatestSignerForChainID(new(big.Int).SetUint64(r.cfg.ChainID))
	require.NoError(r.t, r.Eth.SendTransaction(r.t.Context(), types.MustSignNewTx(r.deps.Key, signer, tx)))
}

// fixedBudget covers each key once, and never for more.
type fixedBudget struct {
	chainstore.Payer
	covered map[string]decimal.Decimal
}

// useFixedBudget puts a fixedBudget around the payment's own, and returns what it has covered.
func (p *payment) useFixedBudget() map[string]decimal.Decimal {
	covered := map[string]decimal.Decimal{}
	p.owner.Budget = fixedBudget{p.owner.Budget, covered}
	return covered
}

func (p fixedBudget) Pay(ctx context.Context, payments []ledger.Payment, sign func(*database.Tx) error) error {
	for _, payment := range payments {
		if before, ok := p.covered[payment.Key]; ok && payment.WorstUSD.GreaterThan(before) {
			return risk.CostCap
		}
		p.covered[payment.Key] = decimal.Max(p.covered[payment.Key], payment.WorstUSD)
	}
	return p.Payer.Pay(ctx, payments, sign)
}

func TestAnOwnerThatWasTakenOverSignsNothing(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		seen, stop := r.recordTransactions(&droppedTransaction)
		frozen := r.newPayment("attempt").mustSend()
		heir := r.newPayment("attempt")

		late := frozen.step
		late.Name = "late"
		require.ErrorIs(t, r.sender.Send(t.Context(), r.waitForHead(), frozen.owner, late), ledger.ErrStale)
		require.ErrorIs(t, r.sender.Abandon(t.Context(), r.waitForHead(), frozen.owner, "pay"), ledger.ErrStale)
		testenv.WaitUntil(t, "it would have been outbid", func() bool { frozen.follow(); return r.proxy.CallCount(sendRaw) > 5 })
		require.Len(t, seen(), 1)

		testenv.WaitUntil(t, "the heir outbids it", func() bool { heir.follow(); return len(seen()) > 1 })
		stop()
		heir.waitUntilSettled(chain.Succeeded)
		require.EqualValues(t, 1, r.readNonce())
		r.requireBalanceMatches(heir)
	})
}

func TestAStepThatCannotBeSentUsesNoNonce(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		reverting := r.newPayment("reverting")
		reverting.step.Calls = append(reverting.step.Calls, chain.Call{Data: common.FromHex("60006000fd")})
		err := reverting.send()
		require.True(t, chain.IsRevert(err), err)
		require.ErrorIs(t, err, market.ErrRefused)

		uncovered := r.newPayment("uncovered")
		uncovered.useFixedBudget()["gas/pay/0/0"] = decimal.Zero
		require.ErrorIs(t, uncovered.send(), risk.CostCap)

		expensive := r.newPayment("expensive")
		expensive.step.MinRemainingWei = chain.EtherToWei(decimal.NewFromInt(100))
		require.ErrorIs(t, expensive.send(), chain.ErrNoGas)
		require.Zero(t, r.proxy.CallCount(sendRaw))

		good := r.newPayment("good").mustSend()
		good.waitUntilSettled(chain.Succeeded)
		require.EqualValues(t, 1, r.readNonce())
		r.requireBalanceMatches(good)
	})
}

func TestAFailedBroadcastIsRetried(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		var payments []*payment
		for i, fault := range []chaintest.Fault{
			{Status: http.StatusTooManyRequests}, {Drop: true}, {LoseReply: true}, {Repeat: true}, droppedTransaction,
			{Error: &chaintest.Error{Code: -32000, Message: "txpool is full"}},
		} {
			stop := r.proxy.InjectFault(sendRaw, chaintest.Always, fault)
			payments = append(payments, r.newPayment(fmt.Sprint(i)).mustSend().mustSend())
			stop()
		}
		// The last one's owner must get all the others through, in a process that never knew them.
		r.restart()
		payments[len(payments)-1].waitUntilSettled(chain.Succeeded)
		for _, p := range payments {
			p.waitUntilSettled(chain.Succeeded)
			require.EqualValues(t, 1, p.countPayments())
		}
		require.EqualValues(t, len(payments), r.readNonce())
		r.requireBalanceMatches(payments...)
	})
}

func TestAnotherProgramUsesTheKey(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.sendExternalTransaction(0)
		after := r.newPayment("after it").mustSend()
		after.waitUntilSettled(chain.Succeeded)

		stop := r.proxy.InjectFault(sendRaw, chaintest.Always, droppedTransaction)
		displaced := r.newPayment("displaced").mustSend()
		r.sendExternalTransaction(2)
		displaced.waitUntilSettled(chain.Unsent)
		require.Empty(t, displaced.report.Gas)
		stop()
		displaced.mustSend().waitUntilSettled(chain.Succeeded)
		require.EqualValues(t, 1, displaced.countPayments())

		r.PauseMining()
		r.sendExternalTransaction(4)
		testenv.WaitUntil(t, "the node holds it", func() bool { return r.HasPendingTransaction(r.wallet) })
		behindGap := r.newPayment("behind a gap").mustSend()
		r.DropPending()
		r.ResumeMining()
		behindGap.waitUntilSettled(chain.Succeeded)
		require.Len(t, behindGap.report.Gas, 2, "it pays for filling the gap")
		require.EqualValues(t, 6, r.readNonce())
	})
}

func TestALateReceiptIsNotTakenForAnotherProgram(t *testing.T) {
	onEachNode(t, func(_ *testing.T, r *fixture) {
		r.proxy.InjectFault("eth_getTransactionReceipt", 2, chaintest.Fault{Result: json.RawMessage("null")})
		p := r.newPayment("slow").mustSend()
		r.Mine(1 + chaintest.Confirmations)
		p.waitUntilSettled(chain.Succeeded)
		r.requireBalanceMatches(p)
	})
}

func TestTheFeeRisesWithTheBaseFeeUpToTheCap(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.PauseMining()
		r.proxy.InjectFault("eth_maxPriorityFeePerGas", chaintest.Always, chaintest.Fault{Result: chaintest.JSON(hexutil.Uint64(3e6))})
		seen, stop := r.recordTransactions(&droppedTransaction)
		p := r.newPayment("priced out").mustSend()
		r.RaiseBaseFee(8e6)

		r.cfg.MaxFeeGwei = new(decimal.RequireFromString("0.007"))
		r.restart()
		testenv.WaitUntil(t, "it has been sent again", func() bool { p.follow(); return r.proxy.CallCount(sendRaw) >= 3 })
		require.Len(t, seen(), 1, "the base fee is over the cap")
		require.ErrorIs(t, r.newPayment("new").send(), chain.ErrNoGasPrice)

		r.cfg.MaxFeeGwei = new(decimal.RequireFromString("0.015"))
		r.restart()
		testenv.WaitUntil(t, "the fee is raised", func() bool { p.follow(); return len(seen()) > 1 })
		require.EqualValues(t, 15e6, seen()[1].GasFeeCap().Int64())
		stop()
		testenv.WaitUntil(t, "the node holds it", func() bool { p.follow(); return r.HasPendingTransaction(r.wallet) })
		r.Mine(1)
		require.EqualValues(t, 1, p.countPayments(), "it must be good for the very next block")
		r.ResumeMining()
		p.waitUntilSettled(chain.Succeeded)
		r.requireBalanceMatches(p)
	})
}

func TestAZeroTipRises(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.proxy.InjectFault("eth_maxPriorityFeePerGas", chaintest.Always, chaintest.Fault{Result: chaintest.JSON("0x0")})
		seen, _ := r.recordTransactions(&droppedTransaction)
		p := r.newPayment("stalled").mustSend()
		testenv.WaitUntil(t, "it is outbid twice", func() bool { p.follow(); return len(seen()) == 3 })
		versions := seen()
		require.Zero(t, versions[0].GasTipCap().Sign())
		for i, next := range versions[1:] {
			for _, fee := range []func(*types.Transaction) *big.Int{(*types.Transaction).GasTipCap, (*types.Transaction).GasFeeCap} {
				require.Greater(t, fee(next).Int64()*10, fee(versions[i]).Int64()*11)
			}
		}
	})
}

func TestAnEarlierVersionMayBeTheOneMined(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		seen, _ := r.recordTransactions(&droppedTransaction)
		p := r.newPayment("outbid").mustSend()
		testenv.WaitUntil(t, "it is outbid", func() bool { p.follow(); return len(seen()) > 1 })
		require.NoError(t, r.Eth.SendTransaction(t.Context(), seen()[0]))
		p.waitUntilSettled(chain.Succeeded)
		require.Equal(t, seen()[0].Hash().Hex(), p.report.Gas[0].TxHash)
		r.requireBalanceMatches(p)
	})
}

// rejectFirstVersion stands for a fee that has become too low for the next nonce.
func (r *fixture) rejectFirstVersion() {
	var first string
	r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		if call.Method != sendRaw {
			return nil
		}
		if raw := chaintest.Param[string](call, 0); first == "" || raw == first {
			first = raw
			return &droppedTransaction
		}
		return nil
	})
}

func TestALaterAttemptPaysForAStuckNonce(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.rejectFirstVersion()
		poor := r.newPayment("poor")
		poor.useFixedBudget()
		poor.mustSend()
		next := r.newPayment("next").mustSend()
		testenv.WaitUntil(t, "the next one is through", func() bool { poor.follow(); return next.follow() == chain.Succeeded })
		poor.waitUntilSettled(chain.Succeeded)
		next.waitUntilSettled(chain.Succeeded)
		require.Empty(t, poor.report.Gas)
		require.Len(t, next.report.Gas, 2)
		r.requireBalanceMatches(poor, next)
	})
}

func TestTheNonceOfAnEndedAttemptIsCancelled(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.rejectFirstVersion()
		ended := r.newPayment("ended")
		ended.step.Expires = time.Now()
		ended.mustSend()
		next := r.newPayment("next").mustSend()
		next.waitUntilSettled(chain.Succeeded)
		ended.waitUntilSettled(chain.Cancelled)
		require.Zero(t, ended.countPayments())
		r.requireBalanceMatches(ended, next)
	})
}

func TestCancellingFitsAHoldThatARaiseDoesNot(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.rejectFirstVersion()
		p := r.newPayment("abandoned")
		p.useFixedBudget()
		p.step.Calls[0].ExtraGas = 100_000
		p.mustSend()
		require.NoError(t, r.sender.Abandon(t.Context(), r.waitForHead(), p.owner, "pay"))
		p.waitUntilSettled(chain.Cancelled)
		require.Zero(t, p.countPayments())
		r.requireBalanceMatches(p)
	})
}

func TestAReorganisedTransactionIsSentAgain(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.PauseMining()
		r.Mine(2)
		p := r.newPayment("twice mined").mustSend()
		testenv.WaitUntil(t, "the node holds it", func() bool { return r.HasPendingTransaction(r.wallet) })
		r.Mine(1)
		testenv.WaitUntil(t, "it is mined", func() bool { return p.follow() == chain.Succeeded })
		require.False(t, p.report.Settled || p.report.Gas[0].Safe)

		r.Reorg(2)
		testenv.WaitUntil(t, "it is pending again", func() bool { return p.follow() == chain.Pending })
		require.Empty(t, p.report.Gas)
		r.ResumeMining()
		p.waitUntilSettled(chain.Succeeded)
		require.EqualValues(t, 1, p.countPayments())
		r.requireBalanceMatches(p)
	})
}

func TestTheL1FeeIsCoveredAndCounted(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		plain := r.newPayment("plain").mustSend()
		plain.waitUntilSettled(chain.Succeeded)
		r.requireBalanceMatches(plain)

		const l1Fee = 1e12
		r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
			if call.Method == "eth_call" && chaintest.Param[struct{ To common.Address }](call, 0).To == common.HexToAddress("0x420000000000000000000000000000000000000F") {
				return &chaintest.Fault{Result: chaintest.JSON(common.BigToHash(big.NewInt(5 * l1Fee)))}
			}
			return nil
		})
		r.proxy.InjectFault("eth_getTransactionReceipt", chaintest.Always, chaintest.Fault{Rewrite: chaintest.Edit(func(receipt *map[string]json.RawMessage) {
			(*receipt)["l1Fee"] = chaintest.JSON(hexutil.Uint64(l1Fee))
		})})
		r.restart()
		before := r.readBalance(r.wallet)
		p := r.newPayment("rolled up")
		account := p.useFixedBudget()
		p.mustSend().waitUntilSettled(chain.Succeeded)
		onChain := before.Sub(before, r.readBalance(r.wallet)).Int64() - 1
		gas := p.report.Gas[0]
		require.Equal(t, onChain+l1Fee, chain.EtherToWei(gas.Amount.Neg()).Int64())
		require.True(t, account[gas.Key].GreaterThanOrEqual(chain.WeiToEther(big.NewInt(onChain+2*l1Fee)).Mul(gas.USDRate)))
	})
}

func TestManySendersShareAKey(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		other := *r
		other.client = nil
		other.restart()
		var payments []*payment
		for i := range 32 {
			payments = append(payments, []*fixture{r, &other}[i%2].newPayment(fmt.Sprint(i)))
		}
		head := r.waitForHead()
		errs := make([]error, 2*len(payments))
		var sending sync.WaitGroup
		for i := range errs { // each step is sent by both at once
			p, sender := payments[i/2], []*chain.Sender{r.sender, other.sender}[i%2]
			sending.Go(func() { errs[i] = sender.Send(t.Context(), head, p.owner, p.step) })
		}
		sending.Wait()
		require.NoError(t, errors.Join(errs...))
		for _, p := range payments {
			p.waitUntilSettled(chain.Succeeded)
			require.EqualValues(t, 1, p.countPayments())
		}
		require.EqualValues(t, len(payments), r.readNonce())
		r.requireBalanceMatches(payments...)
	})
}
