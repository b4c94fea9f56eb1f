package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/notify"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
	"github.com/autoagent/autoagent/internal/runner/screen"
	"github.com/autoagent/autoagent/internal/sandbox"
)

func init() { registerCommands("", newGoalCommand) }

const maxWorkers = 32

var goalExitCodes = map[record.EndState]int{record.Failed: exitFailure, record.RetriesExhausted: 3, record.LimitReached: 4, record.Stopped: 5}

// limitFlagUsages maps each flag that sets a run limit to its usage text.
var limitFlagUsages = map[string]string{
	"tier":              "the `set` of limits: light, medium or heavy",
	"max-rounds":        "the maximum `count` of model replies",
	"max-continuations": "the maximum `count` of continuations after the model ends its turn",
	"max-tokens":        "the maximum `count` of input and output tokens",
	"max-time":          "the maximum running `time`, such as 45m",
	"max-cost-usd":      "the maximum cost in `dollars`",
	"gate-retries":      "the maximum `count` of continuations for one gate",
}

// goalInvocation holds the flags of one invocation of the goal command.
type goalInvocation struct {
	*app
	flags    *pflag.FlagSet
	goal     runner.Goal
	resumeID string
	settings map[string]string
}

func newGoalCommand(a *app) *cobra.Command {
	c := &goalInvocation{app: a, settings: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "goal [TEXT]",
		Short: "Run a model in your own directory until its gates pass",
		Long: "Run a model in your own directory until its gates pass or a limit is hit. It asks before each edit and command.\n" +
			"Exit codes: 0 GATES_PASSED or DONE, 3 RETRIES_EXHAUSTED, 4 LIMIT_REACHED, 5 STOPPED.",
		Example: `  autoagent goal --gate "npm test"
  autoagent goal "Add a --verbose flag" --gate "go vet ./..." --gate "go test ./..." --tier medium --autonomous
  autoagent goal --resume goal-7 --max-rounds 30`,
		RunE: func(cmd *cobra.Command, args []string) error {
			c.goal.Text = strings.TrimSpace(strings.Join(args, " "))
			return c.run(cmd.Context())
		},
	}
	c.flags = cmd.Flags()
	c.flags.StringArrayVar(&c.goal.Gates, "gate", nil, "a shell `command` that must exit 0; may be repeated")
	c.flags.DurationVar(&c.goal.GateTimeout, "gate-timeout", runner.DefaultGateTimeout, "how long a gate may run before it counts as failed")
	c.flags.StringVar(&c.goal.Dir, "dir", ".", "the working `directory`")
	c.flags.StringVar(&c.goal.Model, "model", "", "the model's `name` (default: run.model, or else the first)")
	c.flags.BoolVar(&c.goal.Autonomous, "autonomous", false, "edit files and run commands without asking")
	c.flags.IntVar(&c.goal.Workers, "workers", 0, "split the goal among up to `N` workers; implies --autonomous")
	c.flags.StringVar(&c.resumeID, "resume", "", "resume the run with this `ID`")
	for name, usage := range limitFlagUsages {
		c.flags.String(name, "", usage)
	}
	return cmd
}

func (c *goalInvocation) run(ctx context.Context) error {
	if err := c.readFlags(); err != nil {
		return exitError{exitBadInput, err}
	}
	cfg, err := c.loadConfig(nil)
	if err != nil {
		return err
	}
	if c.resumeID == "" {
		if err := c.prepareGoal(cfg); err != nil {
			return err
		}
	}
	l, err := c.openLedger(ctx, cfg, c.resumeID == "")
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }() // every write has been committed or reported by now

	var currentConfig atomic.Pointer[config.Config]
	currentConfig.Store(cfg)
	engine := &runner.Engine{Ledger: l, Pool: llm.NewPool(), Config: currentConfig.Load}
	id := c.resumeID
	if id == "" {
		id, err = engine.AddGoal(ctx, c.goal, c.settings)
	} else {
		err = c.loadResumedGoal(ctx, cfg, l)
	}
	if err != nil {
		return err
	}
	outcome, err := c.runGoal(ctx, engine, id, &currentConfig)
	if err != nil {
		return err
	}
	err = c.printResult(outcome, "%s", screen.FormatSummary(outcome))
	if code := goalExitCodes[outcome.EndState]; code != 0 && err == nil {
		return exitError{code: code}
	}
	return err
}

func (c *goalInvocation) readFlags() (err error) {
	for name := range limitFlagUsages {
		if flag := c.flags.Lookup(name); flag.Changed {
			key, err := record.ParseSetting(name, flag.Value.String())
			if err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
			c.settings[key] = flag.Value.String()
		}
	}
	goal := &c.goal
	switch {
	case c.resumeID == "" && goal.Text == "" && len(goal.Gates) == 0:
		return errors.New(`a goal requires TEXT or a --gate that must pass: autoagent goal "Fix the parser" --gate "npm test"`)
	case slices.ContainsFunc(goal.Gates, func(gate string) bool { return strings.TrimSpace(gate) == "" }):
		return errors.New("a --gate is empty, so it would always pass: give it a command")
	case goal.Workers < 0 || goal.Workers > maxWorkers:
		return fmt.Errorf("--workers must be from 0 to %d", maxWorkers)
	case goal.GateTimeout <= 0:
		return errors.New("--gate-timeout must be above zero")
	}
	if goal.Workers > 0 && !c.flags.Changed("autonomous") {
		goal.Autonomous = true
	}
	goal.Dir, err = filepath.Abs(goal.Dir)
	return err
}

// prepareGoal selects the model, and validates the goal and the sandbox before anything is written.
func (c *goalInvocation) prepareGoal(cfg *config.Config) error {
	c.goal.Model = cmp.Or(c.goal.Model, cfg.Run.Model)
	if i := slices.IndexFunc(cfg.Models, func(m config.Model) bool { return m.Provider != config.PracticeProvider }); i >= 0 {
		c.goal.Model = cmp.Or(c.goal.Model, cfg.Models[i].Name)
	}
	if err := c.goal.Validate(cfg); err != nil {
		return exitError{exitBadInput, err}
	}
	if len(c.goal.Gates) > 0 {
		return sandbox.CheckAvailable()
	}
	return nil
}

// loadResumedGoal loads the goal that --resume names. Only its limits, autonomy and gate timeout may be overridden.
func (c *goalInvocation) loadResumedGoal(ctx context.Context, cfg *config.Config, l *ledger.Ledger) error {
	stored, err := runner.LoadGoal(ctx, l, c.resumeID)
	if err != nil {
		return err
	}
	requested, changed := c.goal, c.flags.Changed
	if requested.Text != "" && requested.Text != stored.Text || changed("gate") && !slices.Equal(requested.Gates, stored.Gates) ||
		changed("dir") && requested.Dir != stored.Dir || changed("model") && requested.Model != stored.Model ||
		changed("workers") && requested.Workers != stored.Workers {
		return newUsageError("%s keeps the text, gates, directory, model and workers that it started with: omit those, or start a new goal", c.resumeID)
	}
	c.goal = stored
	if changed("autonomous") {
		c.goal.Autonomous = requested.Autonomous
	}
	if changed("gate-timeout") {
		c.goal.GateTimeout = requested.GateTimeout
	}
	if err := c.prepareGoal(cfg); err != nil {
		return err
	}
	return runstore.SetRunLimits(ctx, l.DB, c.resumeID, c.settings)
}

// runGoal runs the goal with its terminal view, alert dispatcher and config watcher.
func (c *goalInvocation) runGoal(ctx context.Context, engine *runner.Engine, id string, currentConfig *atomic.Pointer[config.Config]) (runner.Outcome, error) {
	view := screen.New(screen.Options{RunID: id, Ledger: engine.Ledger, In: c.stdin, Out: c.rawStderr})
	dispatcher := notify.NewDispatcher(engine.Ledger, currentConfig.Load, view.PrintNotice)
	var background sync.WaitGroup
	watchCtx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		background.Wait()
		dispatcher.Finish()
		view.Close()
	}()
	postAlert := func(alert notify.Alert) {
		if err := dispatcher.Post(context.WithoutCancel(ctx), alert); err != nil {
			view.PrintNotice("failed to queue an alert: " + err.Error())
		}
	}
	// The daily budget is shared with the service, so a reload that lowers it must apply here too.
	background.Go(func() {
		config.Watch(watchCtx, c.getConfigOptions(nil), currentConfig.Load(), func(next *config.Config, _ []string) error {
			currentConfig.Store(next)
			engine.Ledger.Fleet.SetConfig(next)
			return nil
		}, func(err error) { view.PrintNotice("the config change was not applied: " + err.Error()) })
	})

	view.PrintNotice(fmt.Sprintf("%s: %s works in %s", id, c.goal.Model, c.goal.Dir))
	return engine.RunGoal(ctx, id, c.goal, runner.Watcher{
		OnStatus: view.SetStatus,
		OnEvent: func(runID string, event *record.Event) {
			view.PrintEvent(runID, event)
			if end := event.End; end != nil && runID == id {
				postAlert(notify.NewGoalEndedAlert(id, end))
			}
		},
		OnApprovalRequest: func(approvalCtx context.Context, request runner.ApprovalRequest) {
			view.RequestApproval(approvalCtx, request)
			postAlert(notify.NewGoalBlockedAlert(id, request.Approval))
		},
	})
}
