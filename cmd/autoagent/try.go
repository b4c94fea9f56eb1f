package main

import (
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/practice"
)

func init() { registerCommands("", newTryCommand) }

func newTryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "try PROMPT",
		Short: "Show what the agent would submit for a prompt, without reserving or submitting",
		Long:  "try executes and checks one prompt that `scan` lists. Its model calls are real, and count toward the daily budget.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.loadConfig(nil)
			if err != nil {
				return err
			}
			trial, err := agent.Try(cmd.Context(), agent.Options{Config: cfg, Practice: practice.Market{}, Log: a.newWarningLogger()}, args[0])
			if err != nil {
				return err
			}
			a.printConfigSummary(cfg)
			if err := a.printTrial(trial); err != nil || trial.Submittable {
				return err
			}
			return exitError{code: exitFailure}
		},
	}
}

func (a *app) printTrial(t agent.Trial) error {
	models := []string{}
	for _, try := range t.Tries {
		models = append(models, try.Model)
	}
	d := t.Decision
	if a.json {
		return a.printJSON(struct {
			PromptID string          `json:"promptId"`
			Market   string          `json:"market"`
			Decision string          `json:"decision"`
			Reason   string          `json:"reason"`
			Models   []string        `json:"models"`
			Fit      bool            `json:"fit"`
			Why      string          `json:"why,omitempty"`
			Answer   string          `json:"answer"`
			CostUSD  decimal.Decimal `json:"costUsd"`
			RunID    string          `json:"runId"`
		}{d.Prompt.ID, d.Prompt.Market, d.Verdict(), d.Reason, models, t.Submittable, t.Reason, t.Answer, t.CostUSD, t.RunID})
	}
	a.printf("PROMPT://%s  %s  %s %s\n\n%s", format.SanitizeLine(d.Prompt.ID, 66), format.USD(d.Quote.RewardUSD), d.Verdict(), d.Reason, record.Indent(d.Prompt.Text))
	if t.Submittable {
		a.printf("It would submit:\n\n%s", record.Indent(t.Answer))
	} else {
		a.printf("It would submit nothing: %s\n", format.SanitizeText(t.Reason))
	}
	a.printf("That cost %s on %s. Nothing was reserved or submitted. The record: autoagent runs %s", format.USD(t.CostUSD), strings.Join(models, ", "), t.RunID)
	return nil
}
