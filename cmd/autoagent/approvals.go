package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner/record"
)

func init() { registerCommands("", newApprovalsCommand, newApproveCommand, newDenyCommand) }

func newApprovalsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "approvals",
		Short: "List the pending approvals",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEffectiveConfig(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) error {
				pending, err := approvals.ListPending(cmd.Context(), l.DB)
				if err != nil {
					return err
				}
				if len(pending) == 0 {
					a.printStderr("Nothing waits for approval.")
				}
				for _, p := range pending {
					if !a.json {
						a.printWrapped(fmt.Sprintf("%d  ", p.ID), format.SanitizeLine(p.Summary, 300))
					}
					if err := a.printResult(p, "%s  autoagent approve %d   autoagent deny %[2]d\n", record.Indent(p.Detail), p.ID); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
}

func newApproveCommand(a *app) *cobra.Command {
	answer := approvals.Answer{State: approvals.Allowed}
	cmd := newAnswerCommand(a, "approve", "Approve a pending action", &answer)
	cmd.Flags().BoolVar(&answer.Always, "always", false, "also allow this kind of action until the service or the run ends")
	return cmd
}

func newDenyCommand(a *app) *cobra.Command {
	answer := approvals.Answer{State: approvals.Denied}
	cmd := newAnswerCommand(a, "deny", "Deny a pending action", &answer)
	cmd.Flags().StringVar(&answer.Comment, "reason", "", "the reason, which is sent to a goal's model")
	return cmd
}

func newAnswerCommand(a *app, name, summary string, answer *approvals.Answer) *cobra.Command {
	return &cobra.Command{
		Use:   name + " ID...",
		Short: summary,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ids := make([]int64, len(args))
			for i, arg := range args {
				var err error
				if ids[i], err = parseID(arg, "approvals"); err != nil {
					return err
				}
			}
			return a.withEffectiveConfig(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) (failures error) {
				for _, id := range ids {
					approval, err := approvals.Resolve(cmd.Context(), l.DB, id, *answer)
					if err == nil {
						err = a.printResult(approval, "%d is %s: %s", id, approval.State, format.SanitizeLine(approval.Summary, 300))
					} else {
						err = fmt.Errorf("%w; `autoagent approvals` lists the pending ones", err)
					}
					failures = errors.Join(failures, err)
				}
				return failures
			})
		},
	}
}

// parseID parses a numeric ID, with or without "#". listCommand is the command that prints such IDs.
func parseID(text, listCommand string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
	if err != nil {
		return 0, newUsageError("%q is not an ID; `autoagent %s` lists them", text, listCommand)
	}
	return id, nil
}
