package main

import (
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/internal/doctor"
	"github.com/autoagent/autoagent/internal/notify"
)

func init() { registerCommands("notify", newNotifyTestCommand) }

func newNotifyTestCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "test",
		Short: "Send a test alert to each destination, and report each failure",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A missing secret fails only its own destination.
			cfg, err := a.loadOfflineConfig(nil)
			if err != nil {
				return err
			}
			a.printConfigSummary(cfg)
			results, err := notify.SendTestAlert(cmd.Context(), cfg)
			if err != nil {
				return newUsageError("%w", err)
			}
			return a.printCheckResults(results, "destinations", cmd.CommandPath(), func(r notify.TestResult) (doctor.Status, string, string) {
				if !r.OK {
					return doctor.Fail, r.Destination, r.Problem
				}
				return doctor.OK, r.Destination, "took the test alert"
			})
		},
	}
}
