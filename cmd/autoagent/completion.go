package main

import (
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner/runstore"
)

// completionTimeout bounds the ledger query of one shell completion.
const completionTimeout = 2 * time.Second

// addCompletions registers completions for the flags and arguments of cmd and its subcommands.
func (a *app) addCompletions(cmd *cobra.Command) {
	flags := map[string]cobra.CompletionFunc{
		"strategy": completeAllowedValues("strategy"),
		"tier":     completeAllowedValues("run.tier"),
		"provider": completeAllowedValues("models[0].provider"),
		"market":   a.completeFromConfig(listMarketNames),
		"model":    a.completeFromConfig(listModelNames),
		"resume":   a.completeFromLedger(listGoalIDs),
		"asset":    completeValues(chain.TokenAsset, chain.GasAsset),
		"config":   cobra.FixedCompletions([]string{"yaml"}, cobra.ShellCompDirectiveFilterFileExt),
		"data-dir": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"dir":      cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	switch strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ") {
	case "init":
		flags["market"], flags["model"] = completeAllowedValues("markets[0].kind"), cobra.NoFileCompletions
	case "config set":
		cmd.ValidArgsFunction = completeSetting
	case "approve", "deny":
		cmd.ValidArgsFunction = a.completeFromLedger(listApprovalIDs)
	case "runs", "pause", "resume", "stop":
		cmd.ValidArgsFunction = a.completeFromLedger(listGoalIDs)
	default:
		if cmd.ValidateArgs([]string{"x"}) != nil && cmd.ValidateArgs(nil) == nil {
			cmd.ValidArgsFunction = cobra.NoFileCompletions // it takes no argument
		}
	}
	for name, complete := range flags {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails for a flag that the command lacks, or inherits
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func completeValues(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func completeAllowedValues(key string) cobra.CompletionFunc {
	return completeValues(config.ListAllowedValues(key)...)
}

// completeSetting completes KEY VALUE pairs. A value with no fixed choices may be a path.
func completeSetting(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args)%2 == 0 {
		return config.ListKeys(), cobra.ShellCompDirectiveNoFileComp
	}
	if values := config.ListAllowedValues(args[len(args)-1]); values != nil {
		return values, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// completeFromConfig completes the values that list returns. It ignores a config error, which the command itself reports.
func (a *app) completeFromConfig(list func(*config.Config) []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (values []string, _ cobra.ShellCompDirective) {
		if cfg, err := a.loadOfflineConfig(nil); err == nil {
			values = list(cfg)
		}
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeFromLedger is completeFromConfig for values in the ledger.
func (a *app) completeFromLedger(list func(context.Context, *ledger.Ledger) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (values []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		a.stderr = io.Discard
		_ = a.withLedger(ctx, func(_ *config.Config, l *ledger.Ledger) (err error) {
			values, err = list(ctx, l)
			return err
		})
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

func listMarketNames(cfg *config.Config) (names []string) {
	for _, m := range cfg.Markets {
		names = append(names, m.Name)
	}
	return names
}

func listModelNames(cfg *config.Config) (names []string) {
	for _, m := range cfg.Models {
		names = append(names, m.Name)
	}
	return names
}

func listApprovalIDs(ctx context.Context, l *ledger.Ledger) (ids []string, _ error) {
	pending, err := approvals.ListPending(ctx, l.DB)
	for _, p := range pending {
		ids = append(ids, cobra.CompletionWithDesc(strconv.FormatInt(p.ID, 10), format.SanitizeLine(p.Summary, 80)))
	}
	return ids, err
}

func listGoalIDs(ctx context.Context, l *ledger.Ledger) (ids []string, _ error) {
	const maxGoalCount = 20
	runs, err := runstore.ListRuns(ctx, l.DB, runstore.GoalRun, maxGoalCount)
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids, err
}
