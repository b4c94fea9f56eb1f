package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
)

func init() { registerCommands("", newRunsCommand) }

func newRunsCommand(a *app) *cobra.Command {
	var last uint16
	cmd := &cobra.Command{
		Use:   "runs [ID]",
		Short: "List the runs, or show the full record of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return a.withLedger(ctx, func(cfg *config.Config, l *ledger.Ledger) error {
				if len(args) == 0 {
					return a.listRuns(ctx, cfg, l, int(last))
				}
				transcript, err := runner.LoadTranscript(ctx, l, args[0])
				if err != nil {
					return err
				}
				if err := transcript.DetectIdleState(ctx, l, cfg); err != nil {
					return err
				}
				if a.json {
					return a.printJSON(transcript)
				}
				return transcript.Print(a.stdout)
			})
		},
	}
	cmd.Flags().Uint16Var(&last, "last", 50, "list the last `N` goals, and the last N runs on prompts")
	cmd.AddCommand(newRunsLimitCommand(a))
	return cmd
}

func (a *app) listRuns(ctx context.Context, cfg *config.Config, l *ledger.Ledger, last int) error {
	runs, err := runner.ListSummaries(ctx, l, last)
	if err != nil {
		return err
	}
	for i := range runs {
		if err := runs[i].DetectIdleState(ctx, l, cfg); err != nil {
			return err
		}
	}
	if len(runs) == 0 {
		a.printStderr("No runs yet. The service starts one for each attempt, and `autoagent goal` one on your own task.")
	}
	if len(runs) == 0 || a.json {
		return a.printJSONLines(runs)
	}
	rows := [][]string{{"ID", "STARTED", "STATE", "ROUNDS", "COST", "TASK"}}
	for _, run := range runs {
		rows = append(rows, []string{
			run.ID, run.StartedAt.In(cfg.Timezone).Format("01-02 15:04"), run.State + " " + string(run.Limit), strconv.Itoa(run.Rounds), format.USD(run.CostUSD), run.Title,
		})
	}
	a.printTable([]columnKind{labelColumn, textColumn, truncatedColumn, numberColumn, numberColumn, truncatedColumn}, rows)
	return nil
}

func newRunsLimitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "limit ID KEY VALUE",
		Short:   "Change one run's limit, keeping its progress",
		Long:    "Change one run's limit, keeping its progress.\nKEY is tier, maxRounds, maxContinuations, maxTokens, maxTime, maxCostUsd or gateRetries.",
		Example: "  autoagent runs limit goal-7 maxRounds 30",
		Args:    cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, id, value := cmd.Context(), args[0], args[2]
			key, err := record.ParseSetting(args[1], value)
			if err != nil {
				return exitError{exitBadInput, err}
			}
			return a.withLedger(ctx, func(_ *config.Config, l *ledger.Ledger) error {
				run, err := runstore.GetRun(ctx, l.DB, id)
				switch {
				case err != nil:
					return err
				case key == "maxCostUsd" && run.Kind == runstore.PromptRun:
					return newUsageError("the cost of %s is bound by maxCostPerPromptUsd: change that with `autoagent config set`", id)
				case key == "maxCostUsd" && run.Kind == runstore.WorkerRun:
					return newUsageError("a worker spends its lead's budget: set it on %s", run.LeadID)
				case run.Ended && run.Kind != runstore.GoalRun:
					return newUsageError("run %s has ended", id)
				case run.Ended:
					a.printStderr("%s has ended: `autoagent goal --resume %s` resumes it with the new limit", id, id)
				}
				if err := runstore.SetRunLimits(ctx, l.DB, id, map[string]string{key: value}); err != nil {
					return err
				}
				return a.printResult(map[string]string{"id": id, "key": key, "value": value}, "%s: %s is now %s", id, key, value)
			})
		},
	}
}
