package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/internal/market/promptmarket"
)

func init() { registerCommands("market", newMarketWithdrawCommand) }

func newMarketWithdrawCommand(a *app) *cobra.Command {
	var f marketFlags
	var all, sweep bool
	cmd := &cobra.Command{
		Use:   "withdraw",
		Short: "Reclaim the rewards of the wallet's expired prompts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withOperator(cmd.Context(), &f, func(o operatorSession) error {
				err := a.withdrawPrompts(cmd.Context(), o, all)
				if !sweep {
					return err
				}
				sweepErr := o.Sweep(cmd.Context())
				if sweepErr == nil {
					a.printStderr("The treasury has been paid its fees and forfeited bonds.")
				}
				return errors.Join(err, sweepErr)
			})
		},
	}
	f.addMarketFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "also withdraw the prompts that are still open")
	cmd.Flags().BoolVar(&sweep, "sweep", false, "also pay the treasury its fees and forfeited bonds")
	return cmd
}

// withdrawPrompts continues after a failure, such as a prompt that an agent has just reserved.
func (a *app) withdrawPrompts(ctx context.Context, o operatorSession, all bool) (failures error) {
	var openCount, heldCount int
	for _, p := range o.prompts {
		switch {
		case p.Poster != o.Address() || ctx.Err() != nil:
		case p.State != promptmarket.Open:
			heldCount++
		case !p.Expired && !all:
			openCount++
		default:
			err := o.Withdraw(ctx, p.ID)
			if err == nil {
				err = a.printPromptEvent(p, "WITHDRAWN")
			}
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("prompt %d: %w", p.ID, err))
			}
		}
	}
	a.printStderr("Not withdrawn: %d open (--all takes them too), and %d held by agents.", openCount, heldCount)
	return errors.Join(failures, ctx.Err())
}
