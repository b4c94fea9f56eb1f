package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/practice"
	"github.com/autoagent/autoagent/internal/wallet"
)

func init() { registerCommands("market", newMarketDeployCommand) }

// playFundsUSD is the deployer's initial balance of a new play token.
var playFundsUSD = decimal.New(1, 6)

type deployFlags struct {
	marketFlags
	options     promptmarket.DeployOptions
	judge       common.Address
	gasTokenUSD decimal.Decimal
}

func newMarketDeployCommand(a *app) *cobra.Command {
	f := deployFlags{options: promptmarket.DeployOptions{ReviewPeriod: 24 * time.Hour}}
	cmd := &cobra.Command{
		Use:   "deploy --chain-id ID",
		Short: "Deploy a PromptMarket, and print its entry for a config",
		Long:  "Deploy a PromptMarket with the config's wallet, and print its entry for a config.\nThe contract is unaudited, and none of its settings can be changed afterwards.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.deployMarket(cmd.Context(), &f) },
	}
	f.addChainFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.market.PlayMoney, "play-token", false, "also deploy a worthless token, and give the wallet a million of it")
	flags.Var(newTokenAmountFlag(&f.options.FeeUSD), "fee", "what each reservation costs, in `USD`")
	flags.Var(newDurationFlag(&f.options.ReviewPeriod), "review-period", "the `duration` after which an answer with no verdict is a PASS")
	flags.Var(newAddressFlag(&f.options.Treasury), "treasury", "the `address` that gets fees and forfeited bonds (default: the wallet)")
	flags.Var(newAddressFlag(&f.judge), "judge", "the judge's `address`, for the entry (default: the wallet)")
	flags.Var(newTokenAmountFlag(&f.gasTokenUSD), "gas-token-usd", "the gas token's price in `USD`, for the entry")
	cmd.MarkFlagsMutuallyExclusive("token", "play-token")
	return cmd
}

func (a *app) deployMarket(ctx context.Context, f *deployFlags) error {
	m, err := f.buildMarket()
	if err != nil {
		return err
	}
	if m.PlayMoney {
		m.Token = common.Address{}
	} else if m.Token == (common.Address{}) {
		return newUsageError("chain %d has no preset; add --token, or --play-token for a worthless one", m.ChainID)
	}
	cfg, err := a.loadOwnerConfig()
	if err != nil {
		return err
	}
	deps := chain.Deps{Log: a.newWarningLogger()}
	deps.Key, err = wallet.Load(cfg.Wallet)
	if err != nil {
		return err
	}
	a.printStderr("%s · chain %d · wallet %s\nThe contract is unaudited: put no more in it than you can lose.", formatTokenLabel(m), m.ChainID, deps.Wallet())
	m, err = promptmarket.Deploy(ctx, m, deps, f.options)
	if err != nil {
		return err
	}
	m.Judges = []common.Address{cmp.Or(f.judge, deps.Wallet())}
	if f.gasTokenUSD.IsPositive() {
		m.GasTokenUSD = &f.gasTokenUSD
	} else if m.GasTokenUSD == nil && m.GasTokenFeed == (common.Address{}) {
		a.printStderr("Before a config takes this entry, add gasTokenUsd or gasTokenFeed to it.")
	}
	// Print the entry first, so that the address is known even if minting fails.
	if err := a.printEntry(m); err != nil || !m.PlayMoney {
		return err
	}
	owner := promptmarket.NewOperator(m, deps)
	defer func() { _ = owner.Close() }() // it only closes connections
	if err := owner.Mint(ctx, playFundsUSD, deps.Wallet()); err != nil {
		return err
	}
	a.printStderr("The wallet has %s of play money.", format.USD(playFundsUSD))
	return nil
}

func (a *app) printEntry(m config.Market) error {
	entry := practice.NewMarketEntry(m)
	text, err := entry.YAML()
	if err != nil {
		return err
	}
	return a.printResult(entry, "%s", strings.TrimSpace(string(text)))
}
