package main

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/wallet"
)

// marketFlags select the PromptMarket for an operator's command.
type marketFlags struct {
	market     config.Market
	startBlock uint64
}

func (f *marketFlags) addChainFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Uint64Var(&f.market.ChainID, "chain-id", 0, "the chain's `id`; Base (8453) and Base Sepolia (84532) need no node or token")
	flags.StringArrayVar(&f.market.RPCURLs, "rpc-url", nil, "a node's `URL`; repeat it for more")
	flags.StringVar(&f.market.RPCURLsEnv, "rpc-url-env", "", "the `variable` that holds the nodes' URLs")
	flags.Var(newAddressFlag(&f.market.Token), "token", "the `address` of the dollar token, which has six decimals")
	cmd.MarkFlagsMutuallyExclusive("rpc-url", "rpc-url-env")
}

// addMarketFlags registers the flags of a command that takes the market from the config, or from flags where there is no such config.
func (f *marketFlags) addMarketFlags(cmd *cobra.Command) {
	f.addChainFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.market.Name, "market", "", "the market's `name`, where the config has several of kind promptmarket")
	flags.Var(newAddressFlag(&f.market.Address), "address", "the contract's `address`, for a market that is not in the config")
	flags.Uint64Var(&f.startBlock, "start-block", 0, "the `block` that the contract was deployed in")
	cmd.MarkFlagsRequiredTogether("address", "chain-id")
	for _, flag := range []string{"address", "rpc-url", "rpc-url-env", "token"} {
		cmd.MarkFlagsMutuallyExclusive("market", flag)
	}
}

// buildMarket returns the market that the flags describe.
func (f *marketFlags) buildMarket() (config.Market, error) {
	m := f.market
	m.Kind = config.PromptMarket
	if m.RPCURLsEnv != "" {
		urls, err := config.ReadSecret("--rpc-url-env", m.RPCURLsEnv, "")
		if err != nil {
			return m, err
		}
		m.RPCURLs = strings.Fields(strings.ReplaceAll(urls, ",", " "))
	}
	for _, raw := range m.RPCURLs {
		secret.RegisterURL(raw)
		if u, err := url.Parse(raw); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
			return m, newUsageError("a node's URL must begin with http://, https://, ws:// or wss://")
		}
	}
	m = m.WithPreset()
	switch {
	case m.ChainID == 0:
		return m, newUsageError("--chain-id is required: %d for Base, %d for Base Sepolia, or your chain's", config.Base, config.BaseSepolia)
	case len(m.RPCURLs) == 0:
		return m, newUsageError("chain %d has no preset; add --rpc-url", m.ChainID)
	}
	return m, nil
}

// resolveMarket returns the market that the flags or the config select.
func (f *marketFlags) resolveMarket(cfg *config.Config) (config.Market, error) {
	var none common.Address
	if f.market.Address != none {
		m, err := f.buildMarket()
		if err == nil && m.Token == none {
			err = newUsageError("chain %d has no preset; add --token", m.ChainID)
		}
		return m, err
	}
	if f.market.Token != none || f.market.RPCURLs != nil || f.market.RPCURLsEnv != "" {
		return config.Market{}, newUsageError("--token and --rpc-url describe a market that is not in the config; add --chain-id and --address")
	}
	return selectMarket(cfg, config.PromptMarket, f.market.Name, "add what `autoagent market deploy` prints, or pass --chain-id and --address")
}

// loadOwnerConfig is for the commands of a wallet's or a market's owner, which call no model.
func (a *app) loadOwnerConfig() (*config.Config, error) {
	opts := a.getConfigOptions(nil)
	opts.NoModels = true
	return config.Load(opts)
}

// operatorSession is a wallet on a deployed market, with the prompts that were live at the start.
type operatorSession struct {
	*promptmarket.Operator
	market  config.Market
	prompts []promptmarket.PromptStatus
}

// withOperator runs a command with the config's wallet, after validating the market on chain.
func (a *app) withOperator(ctx context.Context, f *marketFlags, run func(operatorSession) error) error {
	cfg, err := a.loadOwnerConfig()
	if err != nil {
		return err
	}
	m, err := f.resolveMarket(cfg)
	if err != nil {
		return err
	}
	key, err := wallet.Load(cfg.Wallet)
	if err != nil {
		return err
	}
	// An agent scans the last day by default, but a judge or a poster needs every prompt.
	if m.StartBlock == nil || f.startBlock > 0 {
		m.StartBlock = &f.startBlock
		if f.startBlock == 0 {
			a.printStderr("With no startBlock or --start-block, the whole chain is read, which can take long.")
		}
	}
	o := operatorSession{Operator: promptmarket.NewOperator(m, chain.Deps{Key: key, Log: a.newWarningLogger()}), market: m}
	defer func() { _ = o.Close() }() // it only closes connections
	a.printStderr("%s · market %s on chain %d · wallet %s", formatTokenLabel(m), m.Address, m.ChainID, o.Address())
	o.prompts, err = o.ListPrompts(ctx)
	if err != nil {
		return err
	}
	return run(o)
}

func formatTokenLabel(m config.Market) string {
	if m.PlayMoney {
		return "PRACTICE: play money"
	}
	return "LIVE: real money"
}
