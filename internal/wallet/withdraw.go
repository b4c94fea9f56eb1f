package wallet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"uuid"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

// ErrNotWithdrawn marks a withdrawal that ended without transferring anything but its gas.
var ErrNotWithdrawn = errors.New("nothing was withdrawn")

// Withdrawal is a transfer out of the wallet that the operator requests.
type Withdrawal struct {
	To common.Address `json:"to"`
	// Asset is chain.TokenAsset or chain.GasAsset.
	Asset  string          `json:"asset"`
	Amount decimal.Decimal `json:"amount"`
	// Owner is its key in the ledger's transactions, once it has begun.
	Owner string `json:"owner,omitempty"`
}

// Account is the wallet on one market's chain.
type Account struct {
	market config.Market
	deps   chain.Deps
	client *chain.Client
	head   chain.Head
	// Funds is the balance at the time of Open.
	Funds chain.Funds
}

// Open checks the chain and the token, and reads the balances. deps needs a ledger only to withdraw.
func Open(ctx context.Context, m config.Market, deps chain.Deps) (_ *Account, err error) {
	if len(m.RPCURLs) == 0 || m.Token == (common.Address{}) {
		return nil, newInputError("the %s market needs rpcUrls and token to read the wallet on chain %d; add them", m.Name, m.ChainID)
	}
	a := &Account{market: m, deps: deps, client: chain.NewClient(m.Chain, deps)}
	if a.head, err = a.client.Head(ctx); err == nil {
		err = a.client.CheckToken(ctx, a.head)
	}
	if err == nil {
		a.Funds, err = a.client.ReadBalance(ctx, a.head, deps.Wallet())
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Close closes the RPC connections.
func (a *Account) Close() { a.client.Close() }

// PlanWithdrawal validates a withdrawal against the balance. A zero Amount is replaced by the maximum that can be sent.
func (a *Account) PlanWithdrawal(ctx context.Context, w Withdrawal) (Withdrawal, error) {
	switch w.To {
	case a.deps.Wallet():
		return w, newInputError("%s is the wallet itself; give the address that the money goes to", w.To)
	case a.market.Token, a.market.Address:
		return w, newInputError("%s is the contract of the token or the market, where the money would be lost; give an address of your own", w.To)
	}
	fees, err := a.client.Fees(ctx, a.head)
	if err != nil {
		return w, err
	}
	available, exact := a.Funds.Token, chain.UnitsToUSD(chain.USDToUnits(w.Amount))
	if w.Asset == chain.GasAsset {
		// Enough for a contract wallet to receive it, or for the fee to rise while the operator confirms.
		const reservedGas = 100_000
		available, exact = decimal.Max(a.Funds.Gas.Sub(chain.WeiToEther(fees.MaxCost(reservedGas, 0))), decimal.Zero), w.Amount
	}
	switch {
	case !exact.Equal(w.Amount):
		return w, newInputError("%s is finer than %s goes; give at most six decimal places", w.Amount, w.Asset)
	case available.IsZero():
		return w, newInputError("the wallet has no %s to send", w.Asset)
	case w.Amount.GreaterThan(available):
		return w, newInputError("the wallet can send %s %s at most; give less, or `all`", available, w.Asset)
	case a.Funds.Gas.IsZero():
		return w, fmt.Errorf("%w: a withdrawal needs a little %s; send some to %s on chain %d", chain.ErrNoGas, chain.GasAsset, a.deps.Wallet(), a.market.ChainID)
	case w.Amount.IsZero():
		w.Amount = available
	}
	return w, nil
}

func (a *Account) withdrawalKey() string {
	return "wallet/withdrawal/" + a.head.Chain + "/" + a.deps.Wallet().Hex()
}

// GetPendingWithdrawal returns the withdrawal that was begun and is not booked yet, if there is one.
func (a *Account) GetPendingWithdrawal(ctx context.Context) (w Withdrawal, found bool, err error) {
	if a.deps.Ledger != nil {
		found, err = kv.Get(ctx, a.deps.Ledger.DB, a.withdrawalKey(), &w)
	}
	return w, found, err
}

const withdrawStep = "withdraw"

// StartWithdrawal records a planned withdrawal and then sends it, with the ledger's next nonce. Only one can be pending at a time, so
// that rerunning an interrupted command does not send the funds twice.
func (a *Account) StartWithdrawal(ctx context.Context, w Withdrawal) (Withdrawal, error) {
	w.Owner = "withdrawal/" + uuid.New().String()
	head, err := a.client.Head(ctx) // the operator may have taken a while to answer
	if err != nil {
		return w, err
	}
	err = a.deps.Ledger.DB.Write(ctx, func(tx *database.Tx) error {
		if found, err := kv.Get(ctx, tx, a.withdrawalKey(), new(Withdrawal)); found || err != nil {
			return cmp.Or(err, errors.New("another withdrawal is under way; try again when it has ended"))
		}
		return kv.Set(ctx, tx, a.withdrawalKey(), w)
	})
	if err != nil {
		return w, err
	}
	call := chain.Call{To: &a.market.Token, Data: chain.ERC20.PackTransfer(w.To, chain.USDToUnits(w.Amount))}
	if w.Asset == chain.GasAsset {
		call = chain.Call{To: &w.To, Value: chain.EtherToWei(w.Amount)}
	}
	err = chain.NewSender(a.client).Send(ctx, head, chain.Owner{Key: w.Owner}, chain.Step{Name: withdrawStep, Calls: []chain.Call{call}})
	if errors.Is(err, database.ErrUnavailable) { // if it was stored after all, the service will send it
		return w, fmt.Errorf("the withdrawal may yet be sent; run `autoagent wallet withdraw` again to follow it up, which sends nothing new: %w", err)
	} else if err != nil { // nothing was signed
		err = errors.Join(fmt.Errorf("%w: %w", ErrNotWithdrawn, err), kv.Delete(context.WithoutCancel(ctx), a.deps.Ledger.DB, a.withdrawalKey()))
	}
	return w, err
}

// WaitForWithdrawal polls a withdrawal until it is safe on chain, and books it and its gas as capital. It calls onMined when the
// transaction is first seen in a block.
func (a *Account) WaitForWithdrawal(ctx context.Context, w Withdrawal, onMined func(common.Hash)) (common.Hash, error) {
	sender := chain.NewSender(a.client)
	for notified := false; ; {
		var report chain.Report
		head, err := a.client.Head(ctx)
		if err == nil {
			report, err = sender.Follow(ctx, head, chain.Owner{Key: w.Owner})
		}
		outcome := report.Steps[withdrawStep]
		if outcome.State == chain.Succeeded && !notified {
			onMined(outcome.Receipt.Hash)
			notified = true
		}
		if err == nil && report.Settled {
			return a.bookWithdrawal(ctx, w, report)
		}
		// An RPC error does not mean that the transaction failed.
		if timeutil.Sleep(ctx, a.client.PollInterval()) != nil {
			return common.Hash{}, errors.Join(errors.New("the withdrawal is sent but not booked; run `autoagent wallet withdraw` again to follow it up, which sends nothing new"), err)
		}
	}
}

func (a *Account) bookWithdrawal(ctx context.Context, w Withdrawal, report chain.Report) (common.Hash, error) {
	outcome, transfers := report.Steps[withdrawStep], report.Gas
	sent := market.Transfer{Key: "amount", Asset: w.Asset, Amount: w.Amount.Neg(), USDRate: decimal.NewFromInt(1), Chain: a.head.Chain, Counterparty: w.To.Hex()}
	if outcome.State == chain.Succeeded {
		sent.TxHash, sent.Block = outcome.Receipt.Hash.Hex(), outcome.Receipt.Block
		if w.Asset == chain.GasAsset && len(report.Gas) > 0 {
			sent.USDRate = report.Gas[0].USDRate
		}
		transfers = append(transfers, sent)
	}
	for _, m := range transfers {
		m.Key = w.Owner + "/" + m.Key
		if err := a.deps.Ledger.BookCapital(ctx, m); err != nil {
			return common.Hash{}, err
		}
	}
	if err := kv.Delete(ctx, a.deps.Ledger.DB, a.withdrawalKey()); err != nil {
		return common.Hash{}, err
	}
	if outcome.State != chain.Succeeded {
		return common.Hash{}, fmt.Errorf("%w: the transfer failed or was never mined; check `autoagent wallet balance`, and try again", ErrNotWithdrawn)
	}
	return outcome.Receipt.Hash, nil
}
