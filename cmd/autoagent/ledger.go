package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
)

func init() { registerCommands("ledger", newLedgerExportCommand, newLedgerAdjustCommand) }

func newLedgerExportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print every ledger entry as CSV",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withLedger(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) error {
				if a.json {
					return l.ForEachEntry(cmd.Context(), func(e ledger.Entry) error { return a.printJSON(e) })
				}
				writer := newCSVWriter(a.stdout, "time", "asset", "amount", "usdRate", "counterparty", "hash", "kind", "for", "estimated", "note")
				err := l.ForEachEntry(cmd.Context(), func(e ledger.Entry) error {
					return writer.Write([]string{
						e.BookedAt.Format(time.RFC3339), escapeCSVCell(e.Asset), e.Amount.String(), e.USDRate.String(), escapeCSVCell(e.Counterparty),
						escapeCSVCell(e.TxHash), string(e.Kind), escapeCSVCell(e.AccountID), strconv.FormatBool(e.Estimated), escapeCSVCell(e.Note),
					})
				})
				return errors.Join(err, writer.flush())
			})
		},
	}
}

var signedUSDPattern = regexp.MustCompile(`^[-+]?\$?\d{1,12}(\.\d{1,18})?$`)

func newLedgerAdjustCommand(a *app) *cobra.Command {
	var amountText, note string
	cmd := &cobra.Command{
		Use:     "adjust --amount USD --note TEXT",
		Short:   "Book a correction: below zero for a cost, above for a credit",
		Long:    "adjust adds an entry, and changes none. A cost counts toward today's budget and\nthe loss limits; a credit loosens no limit.",
		Example: `  autoagent ledger adjust --amount 0.12 --note "the provider did not bill the calls that timed out"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !signedUSDPattern.MatchString(amountText) || strings.TrimSpace(note) == "" {
				return newUsageError("give --amount in dollars, such as -0.25 or 1.50, and a --note that says why")
			}
			amount := decimal.RequireFromString(strings.Replace(amountText, "$", "", 1))
			if amount.IsZero() {
				return newUsageError("an --amount of zero would correct nothing")
			}
			return a.withEffectiveConfig(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) error {
				if err := l.BookAdjustment(cmd.Context(), amount, note); err != nil {
					return err
				}
				kind := "credit"
				if amount.IsNegative() {
					kind = "cost"
				}
				return a.printResult(map[string]decimal.Decimal{"amountUsd": amount}, "Booked a %s of %s.", kind, format.USD(amount.Abs()))
			})
		},
	}
	cmd.Flags().StringVar(&amountText, "amount", "", "the amount in `USD`")
	cmd.Flags().StringVar(&note, "note", "", "why")
	return cmd
}
