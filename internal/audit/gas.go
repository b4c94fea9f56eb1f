package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/format"
)

// maxConcurrentReads is the number of transactions that are fetched concurrently.
const maxConcurrentReads = 4

// sentTransaction is a transaction that a wallet sent.
type sentTransaction struct {
	balanceChange
	classification
	wallet common.Address
	nonce  uint64
	// unverified means that the node no longer has the receipt, so the ledger's copy is used.
	unverified bool
}

func newSentTransaction(wallet common.Address, nonce uint64, receipt *chain.Receipt, value *big.Int) *sentTransaction {
	cost := chain.WeiToEther(receipt.FeeWei)
	if receipt.Succeeded {
		cost = cost.Add(chain.WeiToEther(value))
	}
	return &sentTransaction{balanceChange: balanceChange{chain.GasAsset, receipt.Hash, receipt.Block, cost.Neg(), "for a transaction"}, wallet: wallet, nonce: nonce}
}

// checkGas matches each transaction of the wallets with the entries, and their sum with the balance.
// No node lists a wallet's transactions, so they are found from the ledger and from the token's
// transfers, and the wallet's nonce shows whether any are missing.
func (c *chainAudit) checkGas(ctx context.Context, flows []*tokenFlow) error {
	first := map[common.Address]int{} // a wallet that has used two tokens has two positions, but one gas balance
	sent := map[common.Hash]*sentTransaction{}
	for i, opening := range c.openings {
		if _, seen := first[opening.Wallet]; !seen {
			first[opening.Wallet] = i
			c.statement.Wallets = append(c.statement.Wallets, opening.Wallet.Hex())
			if err := c.findSigned(ctx, opening, c.closings[i], sent); err != nil {
				return err
			}
		}
	}
	if err := c.findUnsigned(ctx, flows, sent); err != nil {
		return err
	}
	ordered := slices.SortedFunc(maps.Values(sent), func(a, b *sentTransaction) int { return cmp.Or(a.wallet.Cmp(b.wallet), cmp.Compare(a.nonce, b.nonce)) })
	var unverified int
	for _, s := range ordered {
		if err := c.match(s.balanceChange, func() (classification, error) { return s.classification, nil }); err != nil {
			return err
		}
		if s.unverified {
			unverified++
		}
	}
	if unverified > 0 {
		c.addNote("the node no longer serves the receipts of %d transactions, so their fees were checked against the ledger's copies and the balance", unverified)
	}
	c.reportUnmatched(chain.GasAsset)
	for _, i := range slices.Sorted(maps.Values(first)) {
		c.checkGasBalance(c.openings[i], c.closings[i], ordered)
	}
	return nil
}

func (c *chainAudit) checkGasBalance(opening, closing position, sent []*sentTransaction) {
	statement := &c.statement.Gas
	statement.Opening, statement.Closing = statement.Opening.Add(opening.Funds.Gas), statement.Closing.Add(closing.Funds.Gas)
	remainder, unknownCount := closing.Funds.Gas.Sub(opening.Funds.Gas), int64(closing.Nonce)-int64(opening.Nonce)
	for _, s := range sent {
		if s.wallet == opening.Wallet {
			remainder, unknownCount = remainder.Sub(s.amount), unknownCount-1
		}
	}
	detail := remainder.String() + " " + chain.GasAsset
	switch {
	case unknownCount > 0:
		c.addNote("another program has sent %s with the key of %s; what that moved counts as capital", format.Plural(int(unknownCount), "transaction"), opening.Wallet)
		c.addCapital(statement, remainder, "", detail+", the net of deposits and of the transactions of another program")
	case remainder.IsPositive(): // gas arrives with no log, so a deposit shows only in the balance
		c.addCapital(statement, remainder, "", detail+" to "+opening.Wallet.Hex())
	case remainder.IsNegative():
		c.addFault(WrongBalance, "", "the balance of %s is off by %s, which none of its transactions explains", opening.Wallet, detail)
	}
}

// findSigned fetches the transactions that the ledger has signed, and reports the pending nonces.
func (c *chainAudit) findSigned(ctx context.Context, opening, closing position, sent map[common.Hash]*sentTransaction) error {
	signed, err := chainstore.TransactionStore{DB: c.deps.Ledger.DB}.ListByNonceRange(ctx, c.genesis+"/"+opening.Wallet.Hex(), opening.Nonce, math.MaxInt64)
	if err != nil {
		return err
	}
	return fetchAll(ctx, slices.DeleteFunc(signed, func(t chainstore.Transaction) bool {
		if t.Nonce >= closing.Nonce && !t.Final {
			c.reportPendingNonce(t)
		}
		return t.Nonce >= closing.Nonce
	}), sent, func(ctx context.Context, t chainstore.Transaction) (*sentTransaction, error) {
		return c.fetchSigned(ctx, opening.Wallet, t)
	})
}

func (c *chainAudit) reportPendingNonce(t chainstore.Transaction) {
	last := t.Versions[len(t.Versions)-1]
	open, belongsToAttempt := c.open[last.Payer]
	if open || (!belongsToAttempt && c.deps.Time().Before(t.Expires)) {
		c.Pending = append(c.Pending, newFinding(NotMined, last.Hash.Hex(), "nonce %d waits to be mined", t.Nonce))
		return
	}
	c.addFault(StuckNonce, last.Hash.Hex(), "nonce %d was signed and never mined, and nothing resubmits it; the wallet's next transaction must replace it", t.Nonce)
}

func (c *chainAudit) fetchSigned(ctx context.Context, wallet common.Address, t chainstore.Transaction) (*sentTransaction, error) {
	var receipt *chain.Receipt
	for _, version := range slices.Backward(t.Versions) {
		var err error
		if receipt, err = c.client.Receipt(ctx, c.head, version.Hash); err != nil {
			return nil, err
		} else if receipt != nil {
			break
		}
	}
	mined := cmp.Or(receipt, t.Receipt)
	for _, version := range t.Versions {
		if mined == nil || version.Hash != mined.Hash {
			continue
		}
		var tx types.Transaction
		if err := tx.UnmarshalBinary(version.Raw); err != nil {
			return nil, fmt.Errorf("decode stored transaction %s: %w", version.Hash, err)
		}
		s := newSentTransaction(wallet, t.Nonce, mined, tx.Value())
		s.open, s.isMarketActivity = c.open[version.Payer] // the gas of an operator's command is capital
		s.unverified = receipt == nil
		return s, nil
	}
	return nil, nil
}

// findUnsigned fetches the transactions that the ledger did not sign, but that have a gas entry or an outgoing transfer.
func (c *chainAudit) findUnsigned(ctx context.Context, flows []*tokenFlow, sent map[common.Hash]*sentTransaction) error {
	isTrade := map[common.Hash]bool{}
	for hash := range c.entries[chain.GasAsset] {
		isTrade[hash] = false
	}
	for _, f := range flows {
		if f.spent {
			isTrade[f.hash] = f.withMarket
		}
	}
	maps.DeleteFunc(isTrade, func(hash common.Hash, _ bool) bool { return sent[hash] != nil })
	return fetchAll(ctx, slices.Collect(maps.Keys(isTrade)), sent, func(ctx context.Context, hash common.Hash) (*sentTransaction, error) {
		var tx *struct {
			From  common.Address
			Nonce hexutil.Uint64
			Value hexutil.Big
		}
		if err := c.client.Read(ctx, c.head, chain.NewRequest(&tx, "eth_getTransactionByHash", hash)); err != nil || tx == nil {
			return nil, err
		}
		if !slices.ContainsFunc(c.openings, func(p position) bool { return p.Wallet == tx.From && uint64(tx.Nonce) >= p.Nonce }) {
			return nil, nil // a relayer paid for it
		}
		receipt, err := c.client.Receipt(ctx, c.head, hash)
		if receipt == nil {
			return nil, err
		}
		s := newSentTransaction(tx.From, uint64(tx.Nonce), receipt, tx.Value.ToInt())
		s.isMarketActivity = isTrade[hash]
		return s, nil
	})
}

// fetchAll adds to spends what fetch finds for each item.
func fetchAll[T any](ctx context.Context, items []T, sent map[common.Hash]*sentTransaction, fetch func(context.Context, T) (*sentTransaction, error)) error {
	found := make([]*sentTransaction, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentReads)
	for i, item := range items {
		group.Go(func() (err error) { found[i], err = fetch(ctx, item); return err })
	}
	err := group.Wait()
	for _, s := range found {
		if s != nil {
			sent[s.hash] = s
		}
	}
	return err
}
