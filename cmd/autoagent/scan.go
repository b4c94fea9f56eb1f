package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/practice"
)

func init() { registerCommands("", newScanCommand) }

func newScanCommand(a *app) *cobra.Command {
	var strategy string
	var explain bool
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Price every open prompt once, and spend nothing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(a.getServiceOptions(map[string]string{"strategy": strategy}))
			if err != nil {
				return err
			}
			findings, err := agent.Scan(cmd.Context(), agent.Options{Config: cfg, Practice: practice.Market{}, Log: a.newWarningLogger()})
			if err != nil && len(findings) == 0 {
				return err
			}
			a.printConfigSummary(cfg, string(cfg.Strategy))
			if a.json {
				return errors.Join(a.printScanJSON(findings), err)
			}
			a.printScan(findings, explain)
			return err
		},
	}
	cmd.Flags().StringVar(&strategy, "strategy", "", strategyUsage)
	cmd.Flags().BoolVar(&explain, "explain", false, "show where each number comes from")
	return cmd
}

func (a *app) printScanJSON(findings []agent.Finding) error {
	for _, f := range findings {
		if err := a.printJSON(struct {
			PromptID          string          `json:"promptId"`
			Market            string          `json:"market"`
			TaskID            string          `json:"taskId,omitempty"`
			Category          string          `json:"category"`
			RewardUSD         decimal.Decimal `json:"rewardUsd"`
			Success           decimal.Decimal `json:"success"`
			CostUSD           decimal.Decimal `json:"costUsd"`
			ExpectedProfitUSD decimal.Decimal `json:"expectedProfitUsd"`
			Decision          string          `json:"decision"`
			Reason            string          `json:"reason"`
			Detail            string          `json:"detail,omitempty"`
			Models            []string        `json:"models"`
			Why               []string        `json:"why"`
		}{
			f.Prompt.ID, f.Prompt.Market, f.Prompt.TaskID, f.Prompt.Category, f.Quote.RewardUSD, f.Quote.Success, f.Quote.CostUSD,
			f.Quote.ExpectedProfitUSD, f.Verdict(), f.Reason, f.Detail, f.Quote.Models, f.Why(),
		}); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printScan(findings []agent.Finding, explain bool) {
	if len(findings) == 0 {
		a.printf("No prompt is open.")
		return
	}
	hasMultipleMarkets := slices.ContainsFunc(findings, func(f agent.Finding) bool { return f.Prompt.Market != findings[0].Prompt.Market })
	rows := [][]string{{"PROMPT", "CATEGORY", "REWARD", "P", "COST", "PROFIT", "DECISION"}}
	for _, f := range findings {
		q, id, decision := &f.Quote, f.Prompt.ID, f.String()
		if hasMultipleMarkets {
			id += " " + f.Prompt.Market
		}
		if f.Accept {
			decision = f.Verdict() + " on " + q.Models[0]
			if len(q.Models) > 1 {
				decision += " first"
			}
		}
		rows = append(rows, []string{
			id, cmp.Or(format.SanitizeLine(f.Prompt.Category, 10), "?"), format.USD(q.RewardUSD), format.Percent(q.Success), format.USD(q.CostUSD), format.USD(q.ExpectedProfitUSD), decision,
		})
		if explain {
			for _, line := range f.Why() {
				rows = append(rows, []string{line})
			}
		}
	}
	a.printTable([]columnKind{labelColumn, textColumn, numberColumn, numberColumn, numberColumn, numberColumn, truncatedColumn}, rows)
	if !explain {
		a.printStderr("Add --explain to see each decision in full, and where its numbers come from.")
	}
}
