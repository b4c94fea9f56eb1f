package main

import (
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/pricing"
)

func init() { registerCommands("ledger", newLedgerTapeCommand) }

func newLedgerTapeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "tape",
		Short:   "Print past attempts as a tape for backtest",
		Long:    "Print past attempts as a tape for backtest. It holds outcomes only for the models that were tried and judged.",
		Example: "  autoagent ledger tape > mine.jsonl && autoagent backtest mine.jsonl --compare",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withLedger(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) error {
				var lines []*backtest.Line
				if err := l.ForEachOutcome(cmd.Context(), 0, func(attempt ledger.Attempt, outcome pricing.Outcome) error {
					lines = append(lines, backtest.NewLineFromOutcome(&outcome, attempt.StartedAt))
					return nil
				}); err != nil {
					return err
				}
				if len(lines) == 0 {
					a.printStderr("no attempt has ended yet, so the tape is empty")
				}
				return backtest.WriteTape(a.stdout, lines)
			})
		},
	}
}
