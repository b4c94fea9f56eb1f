package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
)

// position is a wallet's balances and nonce after a block.
type position struct {
	Wallet common.Address `json:"wallet"`
	Token  common.Address `json:"token"`
	Block  uint64         `json:"block"`
	Funds  chain.Funds    `json:"funds"`
	Nonce  uint64         `json:"nonce"`
}

// openingsKey is the ledger key of a chain's opening positions, one for each wallet and token.
func openingsKey(genesis string) string { return "audit/openings/" + genesis }

// RecordOpeningPosition records the wallet's opening position on the market's chain, unless the ledger has one. It must succeed before
// the first attempt there: a pruned node cannot return the balances later.
func RecordOpeningPosition(ctx context.Context, cfg config.Market, deps chain.Deps) error {
	client := chain.NewClient(cfg.Chain, deps)
	defer client.Close()
	head, err := client.Head(ctx)
	if err != nil {
		return err
	}
	var openings []position
	matchesWallet := func(p position) bool { return p.Wallet == deps.Wallet() && p.Token == cfg.Token }
	if _, err := kv.Get(ctx, deps.Ledger.DB, openingsKey(head.Chain), &openings); err != nil || slices.ContainsFunc(openings, matchesWallet) {
		return err
	}
	// The safe block cannot be reorganised, but a pruned node may have dropped its state.
	opening, err := fetchPosition(ctx, client, head, head.Safe.Number, deps.Wallet(), cfg.Token)
	if err != nil {
		if opening, err = fetchPosition(ctx, client, head, head.Number, deps.Wallet(), cfg.Token); err != nil {
			return err
		}
	}
	return deps.Ledger.DB.Write(ctx, func(tx *database.Tx) error {
		if _, err := kv.Get(ctx, tx, openingsKey(head.Chain), &openings); err != nil || slices.ContainsFunc(openings, matchesWallet) {
			return err
		}
		return kv.Set(ctx, tx, openingsKey(head.Chain), append(openings, opening))
	})
}

func fetchPosition(ctx context.Context, client *chain.Client, head chain.Head, block uint64, wallet, token common.Address) (position, error) {
	var gas hexutil.Big
	var nonce hexutil.Uint64
	var balance hexutil.Bytes
	at := chain.Head{Block: chain.Block{Number: block}}
	if err := client.Read(ctx, head,
		chain.NewRequest(&gas, "eth_getBalance", wallet, hexutil.Uint64(block)),
		chain.NewRequest(&nonce, "eth_getTransactionCount", wallet, hexutil.Uint64(block)),
		chain.NewCallRequest(&balance, at, token, chain.ERC20.PackBalanceOf(wallet)),
	); err != nil {
		return position{}, fmt.Errorf("read the balances of %s at block %d: %w", wallet, block, err)
	}
	units, err := chain.ERC20.UnpackBalanceOf(balance)
	if err != nil {
		return position{}, chain.ErrNoSuchFunction
	}
	return position{wallet, token, block, chain.Funds{Token: chain.UnitsToUSD(units), Gas: chain.WeiToEther(gas.ToInt())}, uint64(nonce)}, nil
}
