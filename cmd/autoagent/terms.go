package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/internal/wallet"
)

// consentPhrase is what the operator types to accept the terms.
const consentPhrase = "I AGREE"

func init() { registerCommands("", newTermsCommand) }

func newTermsCommand(a *app) *cobra.Command {
	var name, digest string
	cmd := &cobra.Command{
		Use:   "terms",
		Short: "Show Taskmarket's terms, which only you can accept",
		Args:  rejectUnknownCommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.showTerms(cmd.Context(), name) },
	}
	accept := &cobra.Command{
		Use:   "accept",
		Short: "Accept Taskmarket's terms with the wallet",
		Long: `Show Taskmarket's terms and, once you have typed ` + consentPhrase + `, sign them with the wallet.
A script agrees with --digest, which identifies the exact terms that you have read.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.acceptTerms(cmd.Context(), name, digest) },
	}
	cmd.PersistentFlags().StringVar(&name, "market", "", "the market's `name`, where the config has several of kind taskmarket")
	accept.Flags().StringVar(&digest, "digest", "", "agree, without a prompt, to the terms with this `digest`")
	cmd.AddCommand(accept)
	return cmd
}

// fetchTerms selects the Taskmarket market called name, and fetches its terms of service.
func (a *app) fetchTerms(ctx context.Context, name string) (*config.Config, config.Market, taskmarket.Terms, error) {
	cfg, err := a.loadOwnerConfig()
	if err != nil {
		return nil, config.Market{}, taskmarket.Terms{}, err
	}
	marketConfig, err := selectMarket(cfg, config.Taskmarket, name, "no other kind has terms")
	if err != nil {
		return nil, config.Market{}, taskmarket.Terms{}, err
	}
	var terms taskmarket.Terms
	err = withTaskmarket(marketConfig, chain.Deps{}, func(m *taskmarket.Market) (err error) { terms, err = m.FetchTerms(ctx); return err })
	return cfg, marketConfig, terms, err
}

func withTaskmarket(cfg config.Market, deps chain.Deps, fn func(*taskmarket.Market) error) error {
	m, err := taskmarket.New(cfg, deps)
	if err != nil {
		return newUsageError("%w", err)
	}
	return errors.Join(fn(m), m.Close())
}

func (a *app) showTerms(ctx context.Context, name string) error {
	_, _, terms, err := a.fetchTerms(ctx, name)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(terms)
	}
	printTerms(a.printf, terms)
	if terms.Available {
		a.printf("Read each document. To accept them, run `autoagent terms accept`.")
	} else {
		a.printf("These terms are a draft, which cannot be accepted yet.")
	}
	return nil
}

func printTerms(printf func(string, ...any), terms taskmarket.Terms) {
	printf("Taskmarket's terms, version %s\ndigest %s\n", format.SanitizeLine(terms.Version, 80), format.SanitizeLine(terms.Digest, 80))
	for _, document := range terms.Documents {
		printf("  %s (%s)\n    %s", format.SanitizeLine(document.Title, 80), format.SanitizeLine(document.Version, 80), format.SanitizeLine(document.URL, 500))
	}
	printf("\n%s\n", format.SanitizeLine(terms.Statement, 4000))
}

func (a *app) acceptTerms(ctx context.Context, name, digest string) error {
	cfg, marketConfig, terms, err := a.fetchTerms(ctx, name)
	if err != nil {
		return err
	}
	deps := chain.Deps{Log: a.newWarningLogger()}
	if deps.Key, err = wallet.Load(cfg.Wallet); err != nil {
		return err
	}
	printTerms(a.printStderr, terms)
	switch {
	case digest != "" && digest != terms.Digest:
		return newUsageError("--digest does not match the current terms, so nothing was signed; read them again")
	case digest == "":
		question := fmt.Sprintf("Type %s to sign these terms with the wallet %s:", consentPhrase, deps.Wallet())
		if answer, _ := a.newPrompter().readLine(ctx, question); !strings.EqualFold(answer, consentPhrase) {
			return newUsageError("the terms were not accepted, and nothing was signed; type %s, or pass --digest", consentPhrase)
		}
	}
	// The receipt is stored in the ledger, which may not exist before the service's first start.
	if deps.Ledger, err = a.openLedger(ctx, cfg, true); err != nil {
		return err
	}
	err = withTaskmarket(marketConfig, deps, func(m *taskmarket.Market) error { return m.AcceptTerms(ctx, terms) })
	if err := errors.Join(err, deps.Ledger.Close()); err != nil {
		return err
	}
	accepted := map[string]any{"accepted": true, "version": terms.Version, "bundleDigest": terms.Digest, "wallet": deps.Wallet()}
	return a.printResult(accepted, "Accepted version %s for %s.", format.SanitizeLine(terms.Version, 80), deps.Wallet())
}
