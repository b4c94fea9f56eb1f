package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/adapter"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
)

func checkMarket(ctx context.Context, cfg *config.Config, m config.Market, deps chain.Deps) []Finding {
	if m.Kind == config.PracticeMarket {
		return []Finding{{m.Name, OK, "built in; it needs no account, key or network"}}
	}
	if !m.Kind.IsBuiltIn() {
		return []Finding{newFinding(m.Name, Warn, "skipped: its kind, %q, is not built in (%s), so only a Go program that registers it can run this config",
			m.Kind, strings.Join(config.ListAllowedValues("markets[0].kind"), ", "))}
	}
	var checks []func() []Finding
	for i := range m.RPCURLs {
		checks = append(checks, func() []Finding { return []Finding{checkNode(ctx, m, i, deps)} })
	}
	findings := runConcurrently(checks)
	reached := slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == OK })
	switch {
	case len(findings) == 0:
		findings = append(findings, newFinding(m.Name+" node", Fail, "there is none; set rpcUrls, or the variable that rpcUrlsEnv names"))
	case reached && deps.Key != nil:
		findings = append(findings, checkFunds(ctx, cfg, m, deps)...)
	}
	if reached || m.Kind == config.Taskmarket {
		findings = append(findings, checkScan(ctx, m, deps)...)
	}
	if m.Kind == config.Taskmarket && deps.Key != nil {
		findings = append(findings, checkTerms(ctx, m, deps))
	}
	return findings
}

// checkNode checks one RPC URL in isolation, since failover would hide a dead one.
func checkNode(ctx context.Context, m config.Market, i int, deps chain.Deps) Finding {
	m.RPCURLs = m.RPCURLs[i : i+1]
	client := chain.NewClient(m.Chain, deps)
	defer client.Close()
	check := fmt.Sprintf("%s node %d", m.Name, i+1)
	head, err := client.Head(ctx)
	if err != nil {
		return newFinding(check, Fail, "%v; check this entry of rpcUrls", err)
	}
	detail := fmt.Sprintf("%s serves chain %d at block %d, and the token is there", config.RedactURL(m.RPCURLs[0]), m.ChainID, head.Number)
	return findingFromError(check, detail, client.CheckToken(ctx, head))
}

func checkFunds(ctx context.Context, cfg *config.Config, m config.Market, deps chain.Deps) []Finding {
	client := chain.NewClient(m.Chain, deps)
	defer client.Close()
	check := m.Name + " balance"
	walletStatus, need, err := readWalletStatus(ctx, client, m, deps)
	if err != nil {
		return []Finding{findingFromError(check, "", err)}
	}
	blocked, warnings := walletStatus.CheckFunds(need)
	if blocked != "" {
		return []Finding{{check, Fail, blocked}}
	}
	switch {
	case m.Kind == config.Taskmarket && walletStatus.Gas.IsZero():
		warnings = append(warnings, fmt.Sprintf("the market pays the gas for work, but a withdrawal will need a little %s in %s", chain.GasAsset, walletStatus.Account))
	case m.Kind == config.PromptMarket && walletStatus.Token.LessThan(cfg.MaxBondUSD):
		warnings = append(warnings, fmt.Sprintf("the wallet cannot stake a bond of maxBondUsd; send %s to %s", chain.TokenAsset, walletStatus.Account))
	}
	findings := []Finding{newFinding(check, OK, "%s %s and %s %s", walletStatus.Token, chain.TokenAsset, walletStatus.Gas, chain.GasAsset)}
	for _, warning := range warnings {
		findings = append(findings, Finding{check, Warn, warning})
	}
	return findings
}

// readWalletStatus also returns the worst-case gas cost of a submission of chain.MinAnswerLimit bytes.
func readWalletStatus(ctx context.Context, client *chain.Client, m config.Market, deps chain.Deps) (walletStatus chain.WalletStatus, need chain.Funds, err error) {
	head, err := client.Head(ctx)
	if err != nil {
		return walletStatus, need, err
	}
	if m.Kind != config.Taskmarket {
		fees, err := client.Fees(ctx, head)
		if err != nil {
			return walletStatus, need, err
		}
		submitGas := chain.EstimateSubmitGas(chain.MinAnswerLimit)
		need.Gas = chain.WeiToEther(fees.MaxCost(submitGas.MaxGas, submitGas.MaxBytes))
	}
	walletStatus, err = client.ReadWalletStatus(ctx, head, deps.Wallet())
	return walletStatus, need, err
}

// checkScan runs without the ledger, so that it does not advance a running service's cursor.
func checkScan(ctx context.Context, m config.Market, deps chain.Deps) []Finding {
	check := m.Name + " scan"
	deps.Ledger = nil
	if m.Kind != config.ERC8183 { // ERC-8183 jobs are filtered by provider; checkFunds covers the other kinds' wallets
		deps.Key = nil
	}
	opened, err := adapter.Open(m, deps, nil)
	if err != nil {
		return []Finding{findingFromError(check, "", err)}
	}
	listing, err := opened.Scan(ctx)
	if listing.Blocked != "" {
		err = errors.New(listing.Blocked)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the scan timed out after %s; check the endpoint, or shorten a chain's first scan with startBlock", checkTimeout)
	}
	findings := []Finding{findingFromError(check, fmt.Sprintf("open prompts: %d", len(listing.Prompts)), errors.Join(err, opened.Close()))}
	for _, warning := range listing.Warnings {
		findings = append(findings, Finding{check, Warn, warning})
	}
	return findings
}

func checkTerms(ctx context.Context, m config.Market, deps chain.Deps) Finding {
	check := m.Name + " terms"
	adapter, err := taskmarket.New(m, deps)
	if err != nil {
		return findingFromError(check, "", err)
	}
	return findingFromError(check, "nothing is left to accept", errors.Join(adapter.CheckTerms(ctx), adapter.Close()))
}
