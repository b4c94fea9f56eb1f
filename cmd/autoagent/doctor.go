package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/internal/doctor"
	"github.com/autoagent/autoagent/internal/format"
)

func init() { registerCommands("", newDoctorCommand) }

func newDoctorCommand(a *app) *cobra.Command {
	var sendTestAlerts bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test each key, endpoint and balance and the sandbox, and print a fix for each failure",
		Long: `Test each key, endpoint and balance and the sandbox. It spends nothing, sends no transaction and
creates no ledger. The exit code is 1 if a test fails; a warning does not affect it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Load offline, so that a missing environment variable is one finding and the other checks still run.
			cfg, err := a.loadOfflineConfig(nil)
			if err != nil {
				return err
			}
			a.printConfigSummary(cfg)
			_, err = a.loadConfig(nil)
			if err == nil {
				err = a.validateReferencedFiles(cfg)
			}
			findings := doctor.RunChecks(cmd.Context(), cfg, err)
			if sendTestAlerts {
				findings = append(findings, doctor.SendTestAlerts(cmd.Context(), cfg)...)
			}
			return a.printCheckResults(findings, "tests", cmd.CommandPath(), func(f doctor.Finding) (doctor.Status, string, string) {
				return f.Status, format.SanitizeLine(f.Check, 60), format.SanitizeLine(f.Detail, 600)
			})
		},
	}
	cmd.Flags().BoolVar(&sendTestAlerts, "notify", false, "also send a test alert to each destination")
	return cmd
}

// printCheckResults prints results as a table or as JSON lines. If any failed, the error counts them
// as pluralNoun, and says to run commandPath again.
func (a *app) printCheckResults[T any](results []T, pluralNoun, commandPath string, describe func(T) (status doctor.Status, name, detail string)) error {
	var failureCount int
	var rows [][]string
	for _, result := range results {
		status, name, detail := describe(result)
		if status == doctor.Fail {
			failureCount++
		}
		rows = append(rows, []string{string(status), name, detail})
	}
	if !a.json {
		a.printTable([]columnKind{textColumn, textColumn, textColumn}, rows)
	} else if err := a.printJSONLines(results); err != nil {
		return err
	}
	if failureCount == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d %s failed; fix them, and run `%s` again", failureCount, len(results), pluralNoun, commandPath)
}
