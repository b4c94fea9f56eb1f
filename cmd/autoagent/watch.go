package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/jobs"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/view/live"
)

func init() { registerCommands("", newWatchCommand) }

func newWatchCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "watch",
		Short: "Attach the live view to a running service; quitting leaves it running",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withLedger(cmd.Context(), func(cfg *config.Config, l *ledger.Ledger) error {
				ctx, stop := context.WithCancel(cmd.Context())
				defer stop()
				out := a.openOutput(cfg.DataDir, true, stop)
				defer out.close()
				watcher := live.Watcher{Ledger: l, Config: cfg, ListActivities: jobs.ListFleetActivities, Feed: out.feed, Log: out.log}
				return watcher.Run(ctx)
			})
		},
	}
}
