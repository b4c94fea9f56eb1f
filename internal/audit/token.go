package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/chain"
)

// tokenFlow is one transaction's transfers to and from the wallets.
type tokenFlow struct {
	balanceChange
	// withMarket means that one of them is with a market's address.
	withMarket bool
	// spent means that one of them left a wallet, so the transaction may be the wallet's own.
	spent bool
}

// checkToken matches every transfer since the opening with the entries, and the transfers with the balance.
func (c *chainAudit) checkToken(ctx context.Context) ([]*tokenFlow, error) {
	var flows []*tokenFlow
	byHash := map[common.Hash]*tokenFlow{}
	statement := &c.statement.Token
	for i, opening := range c.openings {
		transfers, err := c.fetchTransfers(ctx, opening)
		if err != nil {
			return nil, err
		}
		balance, closing := opening.Funds.Token, c.closings[i].Funds.Token
		for _, t := range transfers {
			amount, other, direction := t.Amount, t.From, "from "
			if t.From == opening.Wallet {
				amount, other, direction = t.Amount.Neg(), t.To, "to "
			}
			if t.From == t.To || amount.IsZero() { // anyone can log an empty transfer in the wallet's name
				continue
			}
			f := byHash[t.Log.TxHash]
			if f == nil {
				f = &tokenFlow{balanceChange: balanceChange{asset: chain.TokenAsset, hash: t.Log.TxHash, block: t.Log.BlockNumber, description: direction + other.Hex()}}
				flows, byHash[f.hash] = append(flows, f), f
			}
			f.amount, f.withMarket, f.spent = f.amount.Add(amount), f.withMarket || c.marketAddresses[other], f.spent || amount.IsNegative()
			balance = balance.Add(amount)
		}
		if !balance.Equal(closing) {
			c.addFault(WrongBalance, "", "%s holds %s %s, but its transfers add up to %s; the node may have left some out, so try another",
				opening.Wallet, closing, chain.TokenAsset, balance)
		}
		statement.Opening, statement.Closing = statement.Opening.Add(opening.Funds.Token), statement.Closing.Add(closing)
	}
	for _, f := range flows {
		if err := c.match(f.balanceChange, func() (classification, error) { return c.classify(ctx, f) }); err != nil {
			return nil, err
		}
	}
	c.reportUnmatched(chain.TokenAsset)
	return flows, nil
}

func (c *chainAudit) fetchTransfers(ctx context.Context, opening position) ([]chain.Transfer, error) {
	var found []types.Log
	for _, filter := range []chain.Filter{chain.TransfersFrom(opening.Token, opening.Wallet), chain.TransfersTo(opening.Token, opening.Wallet)} {
		logs, err := c.client.ReadAllLogs(ctx, c.head, filter, opening.Block+1, c.head.Number)
		if err != nil {
			return nil, fmt.Errorf("read the wallet's transfers: %w", err)
		}
		found = append(found, logs...)
	}
	return chain.DecodeTransfers(opening.Token, chain.MergeLogs(found)), nil
}

// classify attributes a flow by the prompt that its transaction references. An open attempt therefore explains only its own
// transfers, and another attempt's missing reward is still found.
func (c *chainAudit) classify(ctx context.Context, f *tokenFlow) (classification, error) {
	receipt, err := c.client.Receipt(ctx, c.head, f.hash)
	if err != nil {
		return classification{}, err
	}
	if receipt == nil {
		if f.block > c.head.Safe.Number {
			return classification{}, errors.New("the node has no receipt yet for a transfer that it lists")
		}
		receipt = &chain.Receipt{} // it is older than the node's index
	}
	var named classification
	for _, log := range receipt.Logs {
		if len(log.Topics) < 2 {
			continue
		}
		// A contract's IDs are small numbers, which mean a prompt only in its own events. A task's is a hash.
		open, ours := c.prompts[log.Topics[1]]
		if ours && (c.marketAddresses[log.Address] || !log.Topics[1].Big().IsUint64()) {
			named = classification{isMarketActivity: true, open: named.open || open}
		}
	}
	if named.isMarketActivity {
		return named, nil
	}
	return classification{isMarketActivity: f.withMarket, open: f.withMarket && c.hasOpenTaskmarketAttempt}, nil
}
