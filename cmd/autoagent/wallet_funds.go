package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/wallet"
)

func init() { registerCommands("wallet", newWalletBalanceCommand, newWalletWithdrawCommand) }

// loadWalletMarkets loads the config and the key, and returns one non-practice market for each chain and token.
func (a *app) loadWalletMarkets(name string) (cfg *config.Config, markets []config.Market, deps chain.Deps, err error) {
	if cfg, err = a.loadOwnerConfig(); err != nil {
		return nil, nil, deps, err
	}
	for _, m := range cfg.Markets {
		if !m.Kind.IsBuiltIn() {
			a.printStderr("Skipped market %q: its kind, %q, is not built in.", m.Name, m.Kind)
			continue
		}
		seen := slices.ContainsFunc(markets, func(other config.Market) bool { return other.ChainID == m.ChainID && other.Token == m.Token })
		if m.Kind != config.PracticeMarket && !seen && (name == "" || m.Name == name) {
			markets = append(markets, m)
		}
	}
	switch {
	case len(markets) == 0 && name != "":
		return nil, nil, deps, newUsageError("no market on a persistent chain is named %q; `autoagent config check` lists them", name)
	case len(markets) == 0:
		return nil, nil, deps, newUsageError("the config (%s) has no market on a persistent chain, and the practice market's wallet is gone when its run ends; see docs/going-live.md", getConfigSource(cfg))
	}
	deps.Log = a.newWarningLogger()
	deps.Key, err = wallet.Load(cfg.Wallet)
	return cfg, markets, deps, err
}

func newWalletBalanceCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "balance",
		Short: "Show the wallet's address, and what it holds on each market's chain",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.showBalances(cmd.Context()) },
	}
}

func (a *app) showBalances(ctx context.Context) (failures error) {
	cfg, markets, deps, err := a.loadWalletMarkets("")
	if err != nil {
		return err
	}
	a.printConfigSummary(cfg, "wallet "+deps.Wallet().Hex())
	for _, m := range markets {
		account, err := wallet.Open(ctx, m, deps)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", m.Name, err))
			continue
		}
		account.Close()
		balance := struct {
			Address string          `json:"address"`
			Market  string          `json:"market"`
			ChainID uint64          `json:"chainId"`
			USDC    decimal.Decimal `json:"usdc"`
			ETH     decimal.Decimal `json:"eth"`
		}{deps.Wallet().Hex(), m.Name, m.ChainID, account.Funds.Token, account.Funds.Gas}
		failures = errors.Join(failures, a.printResult(balance, "%s on chain %d (%s): %s", deps.Wallet(), m.ChainID, m.Name, formatFunds(account.Funds)))
	}
	return failures
}

func formatFunds(f chain.Funds) string {
	return fmt.Sprintf("%s %s and %s %s", f.Token, chain.TokenAsset, f.Gas, chain.GasAsset)
}

type withdrawFlags struct {
	to, amount, asset, market string
	skipConfirmation          bool
}

func newWalletWithdrawCommand(a *app) *cobra.Command {
	var f withdrawFlags
	cmd := &cobra.Command{
		Use:   "withdraw --to ADDRESS --amount AMOUNT|all",
		Short: "Send money out of the wallet, after asking",
		Long: `Send USDC or ETH out of the wallet, and book it as capital. It is safe while the service runs on the
same ledger. If an earlier withdrawal was interrupted, this resumes it and sends nothing new.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.withdraw(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "the `address` that gets the money")
	flags.StringVar(&f.amount, "amount", "", "the `amount` in whole units, or all")
	flags.StringVar(&f.asset, "asset", chain.TokenAsset, "the `asset`: USDC, or ETH for what is left of the gas")
	flags.StringVar(&f.market, "market", "", "the `name` of a market on the chain, where the config has several chains")
	flags.BoolVar(&f.skipConfirmation, "yes", false, "do not ask")
	return cmd
}

func (f withdrawFlags) parse() (w wallet.Withdrawal, err error) {
	if f.to == "" || f.amount == "" {
		return w, newUsageError("--to and --amount are required, as in --to 0x... --amount 5 or --amount all")
	}
	w.Asset = strings.ToUpper(f.asset)
	if w.Asset != chain.TokenAsset && w.Asset != chain.GasAsset {
		return w, newUsageError("--asset is %s or %s", chain.TokenAsset, chain.GasAsset)
	}
	if w.To, err = config.ParseAddress(f.to); err != nil {
		return w, newUsageError("--to: %w", err)
	}
	if strings.EqualFold(f.amount, "all") {
		return w, nil
	}
	w.Amount, err = config.ParseAmount(f.amount)
	switch {
	case err != nil:
		return w, newUsageError("--amount: %w", err)
	case w.Amount.IsZero():
		return w, newUsageError("--amount must be more than 0, or all")
	case w.Asset == chain.GasAsset && strings.ContainsAny(f.amount, "$Uu"):
		return w, newUsageError("--amount is in dollars, but the asset is %s; give it in %[1]s", chain.GasAsset)
	}
	return w, nil
}

func (a *app) withdraw(ctx context.Context, f withdrawFlags) error {
	w, flagErr := f.parse()
	if flagErr != nil && (f.to != "" || f.amount != "") {
		return flagErr
	}
	cfg, markets, deps, err := a.loadWalletMarkets(f.market)
	if err != nil {
		return err
	}
	if len(markets) > 1 {
		return newUsageError("the wallet is used on several chains; name a market on the one that you mean, as in --market %s", markets[0].Name)
	}
	// Create the ledger if needed: the wallet can be funded before the service's first start, and every withdrawal is booked.
	deps.Ledger, err = a.openLedger(ctx, cfg, flagErr == nil)
	if errors.Is(err, database.ErrNoLedger) {
		return flagErr
	} else if err != nil {
		return err
	}
	defer func() { _ = deps.Ledger.Close() }() // every write has been committed or reported by now
	account, err := wallet.Open(ctx, markets[0], deps)
	if err != nil {
		return err
	}
	defer account.Close()

	switch pending, found, err := account.GetPendingWithdrawal(ctx); {
	case err != nil:
		return err
	case found:
		a.printStderr("An earlier withdrawal is unfinished. This resumes it, and sends nothing new.")
		return a.finishWithdrawal(ctx, account, pending)
	case flagErr != nil:
		return flagErr
	}
	if w, err = account.PlanWithdrawal(ctx, w); err != nil {
		return err
	}
	if err := a.confirmWithdrawal(ctx, deps.Ledger, account, w, markets[0].ChainID, f.skipConfirmation); err != nil {
		return err
	}
	if err := audit.RecordOpeningPosition(ctx, markets[0], deps); err != nil {
		return err
	}
	if w, err = account.StartWithdrawal(ctx, w); err != nil {
		return err
	}
	return a.finishWithdrawal(ctx, account, w)
}

func (a *app) confirmWithdrawal(ctx context.Context, l *ledger.Ledger, account *wallet.Account, w wallet.Withdrawal, chainID uint64, skipConfirmation bool) error {
	a.printStderr("The wallet holds %s.", formatFunds(account.Funds))
	open, err := l.ListUnfinished(ctx)
	if err != nil {
		return err
	}
	if len(open) > 0 {
		a.printStderr("warning: %d attempts are open. They need gas to finish, and their bonds and rewards come to this wallet later.", len(open))
	}
	if w.Asset == chain.GasAsset && account.Funds.Token.IsPositive() {
		a.printStderr("warning: the %s that stays needs gas to be withdrawn.", chain.TokenAsset)
	}
	question := fmt.Sprintf("Send %s %s to %s on chain %d? This cannot be undone.", w.Amount, w.Asset, w.To, chainID)
	if !skipConfirmation && !a.newPrompter().askConfirmation(ctx, question) {
		return errors.New("nothing was sent; answer y, or pass --yes")
	}
	return nil
}

func (a *app) finishWithdrawal(ctx context.Context, account *wallet.Account, w wallet.Withdrawal) error {
	hash, err := account.WaitForWithdrawal(ctx, w, func(hash common.Hash) {
		a.printStderr("Mined as %s. Waiting until its block is safe, about two minutes on Base.", hash)
	})
	if err != nil {
		return err
	}
	sent := map[string]string{"to": w.To.Hex(), "asset": w.Asset, "amount": w.Amount.String(), "txHash": hash.Hex()}
	return a.printResult(sent, "Sent %s %s to %s in %s, and booked it as capital.", w.Amount, w.Asset, w.To, hash)
}
