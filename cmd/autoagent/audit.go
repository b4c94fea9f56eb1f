package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
)

func init() { registerCommands("", newAuditCommand) }

func newAuditCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "audit",
		Short: "Check the ledger against the chain, to the last unit",
		Long: `Check the ledger against the wallet's token and gas transfers on each configured chain, and
against itself. It needs no key, and can run while the service does. Any fault gives exit code 1.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runAudit(cmd.Context()) },
	}
}

func (a *app) runAudit(ctx context.Context) error {
	cfg, err := a.loadOwnerConfig()
	if err != nil {
		return err
	}
	l, err := a.openLedger(ctx, cfg, false)
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }() // nothing was written
	report, err := audit.Run(ctx, cfg.Markets, chain.Deps{Ledger: l, Log: a.newWarningLogger()})
	if err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(report)
	} else {
		a.printAudit(report)
	}
	if err == nil && !report.OK {
		return fmt.Errorf("the audit found %s", format.Plural(len(report.Faults), "fault"))
	}
	return err
}

func (a *app) printAudit(report *audit.Report) {
	for _, c := range report.Chains {
		a.printf("%s · chain %d · block %d · %s\nwallet %s",
			format.SanitizeLine(strings.Join(c.Markets, ", "), 80), c.ChainID, c.Block, format.Plural(c.Entries, "entry"), strings.Join(c.Wallets, ", "))
		a.printTable([]columnKind{textColumn, numberColumn, numberColumn}, [][]string{
			{"ASSET", c.Token.Asset, c.Gas.Asset},
			{"OPENING", c.Token.Opening.String(), c.Gas.Opening.String()},
			{"BOOKED", c.Token.Booked.String(), c.Gas.Booked.String()},
			{"PENDING", c.Token.Pending.String(), c.Gas.Pending.String()},
			{"CAPITAL", c.Token.Capital.String(), c.Gas.Capital.String()},
			{"UNEXPLAINED", c.Token.Unexplained.String(), c.Gas.Unexplained.String()},
			{"CLOSING", c.Token.Closing.String(), c.Gas.Closing.String()},
		})
		a.printf("")
	}
	totals := report.Ledger
	a.printf("ledger · rewards %s · costs %s · open attempts %d · open holds %d",
		format.USD(totals.RewardUSD), format.USD(totals.CostUSD), totals.OpenAttempts, totals.OpenHolds)
	for _, note := range report.Notes {
		a.printf("note     %s", format.SanitizeText(note))
	}
	a.printFindings("capital", report.Capital)
	a.printFindings("pending", report.Pending)
	a.printFindings("FAULT", report.Faults)
	switch {
	case !report.OK:
	case len(report.Chains) == 0:
		a.printf("OK: the ledger agrees with itself. No chain was checked.")
	default:
		a.printf("OK: the ledger agrees with the chain, to the last unit.")
	}
}

func (a *app) printFindings(label string, findings []audit.Finding) {
	for _, f := range findings {
		line := fmt.Sprintf("%-8s %s: %s", label, f.Kind, f.Detail)
		if f.TxHash != "" {
			line += " · " + f.TxHash
		}
		a.printf("%s", format.SanitizeLine(line, 1000))
	}
}
