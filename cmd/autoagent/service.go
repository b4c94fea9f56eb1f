package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/practice"
)

const strategyUsage = "PROFIT_MAX, SUCCESS_RATE, HIGH_REWARD, LOW_COMPUTE, PACED or CUSTOM"

func newServiceCommand(a *app) *cobra.Command {
	var (
		strategy, listen string
		runDuration      time.Duration
		dryRun           bool
	)
	cmd := &cobra.Command{
		Use:   "autoagent",
		Short: "Earn USDC by doing paid prompts with language models",
		Long: "autoagent scans markets for paid prompts, takes those expected to pay for themselves, and gets paid.\n" +
			"With no agent.yaml it runs on a practice market, which needs no key, account or network.",
		Args: rejectUnknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("for") && runDuration <= 0 {
				return newUsageError("--for must be above zero, such as 90s or 8h")
			}
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			source := a.getServiceOptions(map[string]string{"strategy": strategy, "listen": listen})
			source.Reread = a.handleSIGHUP(ctx, stop)
			cfg, err := config.Load(source)
			if err != nil {
				return err
			}
			out := a.openOutput(cfg.DataDir, false, stop)
			defer out.close()
			return agent.Run(live.WithFeed(ctx, out.feed), agent.Options{Config: cfg, Practice: practice.Market{}, Reload: &source, For: runDuration, DryRun: dryRun, Log: out.log})
		},
	}
	cmd.Flags().StringVar(&strategy, "strategy", "", strategyUsage)
	cmd.Flags().StringVar(&listen, "listen", "", "the `address` of the dashboard, /metrics and /healthz")
	cmd.Flags().DurationVar(&runDuration, "for", 0, "stop after this long, such as 90s or 8h")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "decide, but spend and sign nothing")
	return cmd
}

// handleSIGHUP turns each SIGHUP into a request to reload the config. A closed terminal sends the same signal,
// and then stop is called, so that no agent keeps trading unobserved.
func (a *app) handleSIGHUP(ctx context.Context, stop func()) (reread <-chan struct{}) {
	// A shell that exits signals its jobs shortly before its terminal closes.
	const terminalCloseDelay = time.Second
	isOnTerminal := isTerminal(a.rawStdout) && !signal.Ignored(syscall.SIGHUP)
	hangups, requests := make(chan os.Signal, 1), make(chan struct{}, 1)
	signal.Notify(hangups, syscall.SIGHUP) // never reset, or a late signal would kill the draining process
	go func() {
		var recheck <-chan time.Time
		for !isOnTerminal || isTerminal(a.rawStdout) {
			select {
			case <-ctx.Done():
				return
			case <-recheck:
			case <-hangups:
				recheck = time.After(terminalCloseDelay)
				select {
				case requests <- struct{}{}:
				default:
				}
			}
		}
		stop()
	}()
	return requests
}
