package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/timeutil"
)

func init() {
	registerCommands("",
		controlAction{"pause", "Start nothing new until `resume`, or pause one run", runstore.RunPause, (*ledger.Ledger).Pause}.newCommand,
		controlAction{"resume", "End a pause of the agent, or of one run", runstore.RunResume, (*ledger.Ledger).Resume}.newCommand,
		controlAction{"stop", "Stop the service once its in-flight work is done, or stop one run", runstore.RunStop, stopService}.newCommand,
	)
}

// controlAction defines a command that controls the agent, or the run whose ID is its argument.
type controlAction struct {
	name, summary string
	runControl    runstore.RunControl
	controlAgent  func(*ledger.Ledger, context.Context) error
}

func (action controlAction) newCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   action.name + " [RUN]",
		Short: action.summary,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return a.withEffectiveConfig(ctx, func(cfg *config.Config, l *ledger.Ledger) error {
				if len(args) == 1 {
					if err := runstore.ControlRun(ctx, l.DB, args[0], action.runControl); err != nil {
						return err
					}
					return a.printResult(map[string]string{"run": args[0], "order": action.name}, "Requested run %s to %s.", args[0], action.name)
				}
				if err := action.controlAgent(l, ctx); err != nil {
					return err
				}
				report, err := control.ReadReport(ctx, l, cfg)
				if err != nil {
					return err
				}
				return a.printResult(report, "%s", report.DescribeState())
			})
		},
	}
}

// stopService returns once the service has exited, so that a script can start another.
func stopService(l *ledger.Ledger, ctx context.Context) error { //nolint:revive // matches the method expressions of Ledger
	const stopTimeout = time.Minute
	for deadline := time.Now().Add(stopTimeout); time.Now().Before(deadline); {
		if running, err := l.Fleet.IsServiceRunning(ctx); !running {
			return err
		}
		// The request is repeated, because a service discards the requests made before it finished starting.
		if err := control.RequestStop(ctx, l); err != nil {
			return err
		}
		if timeutil.Sleep(ctx, 100*time.Millisecond) != nil {
			return ctx.Err()
		}
	}
	return fmt.Errorf("the service has not exited after %s: check its log, or send it SIGTERM twice", stopTimeout)
}

// withEffectiveConfig is withLedger with the running agent's limits. An invalid config must not block control
// of a running agent, so in that case --data-dir or AUTOAGENT_DATABASE locates the ledger.
func (a *app) withEffectiveConfig(ctx context.Context, fn func(*config.Config, *ledger.Ledger) error) error {
	err := a.withLedger(ctx, func(cfg *config.Config, l *ledger.Ledger) error {
		cfg, _, err := control.LoadEffectiveConfig(ctx, l, cfg)
		if err != nil {
			return err
		}
		return fn(cfg, l)
	})
	if _, isConfigError := errors.AsType[*config.Error](err); !isConfigError {
		return err
	}
	cfg := config.Default()
	cfg.DataDir, cfg.Database = a.dataDir, os.Getenv("AUTOAGENT_DATABASE")
	if cfg.DataDir == "" && cfg.Database == "" {
		return fmt.Errorf("%w (an agent that is running can still be reached with --data-dir, and a fleet with AUTOAGENT_DATABASE)", err)
	}
	l, openErr := ledger.Open(ctx, ledger.Options{Config: cfg, AnyKind: true})
	if openErr != nil {
		return err
	}
	defer func() { _ = l.Close() }() // every write has been committed or reported by now
	cfg, running, readErr := control.LoadEffectiveConfig(ctx, l, cfg)
	if !running || readErr != nil {
		return err
	}
	a.printStderr("%s\nUsing the running agent's settings · %s ledger %s", format.SanitizeText(err.Error()), l.Kind(), l.DB.Location)
	return fn(cfg, l)
}
