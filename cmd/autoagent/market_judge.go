package main

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice"
	"github.com/autoagent/autoagent/market"
)

func init() { registerCommands("market", newMarketJudgeCommand) }

func newMarketJudgeCommand(a *app) *cobra.Command {
	var f marketFlags
	var lifetime time.Duration
	cmd := &cobra.Command{
		Use:   "judge PACK...",
		Short: "Verify the answers on a PromptMarket, and give the verdicts",
		Long: `Put each answer that waits for the config's wallet through its task's verifier, and give the verdict
on chain, until a signal. Keep it running: an answer that is not judged within the review period passes.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, packs []string) error {
			tasks, err := pack.Load(packs...)
			if err != nil {
				return err
			}
			for i := range tasks {
				tasks[i].Checks = nil // The judge never runs a public check.
			}
			if err := preflightTasks(cmd.Context(), tasks); err != nil {
				return err
			}
			return a.withOperator(cmd.Context(), &f, func(o operatorSession) error {
				ctx, stop := withOptionalTimeout(cmd.Context(), lifetime)
				defer stop()
				a.judgeMarket(ctx, o, tasks)
				return nil
			})
		},
	}
	f.addMarketFlags(cmd)
	cmd.Flags().Var(newDurationFlag(&lifetime), "for", "stop after this `duration`")
	return cmd
}

func (a *app) judgeMarket(ctx context.Context, o operatorSession, tasks []pack.Task) {
	if len(o.market.Judges) > 0 && !slices.Contains(o.market.Judges, o.Address()) {
		a.printStderr("This wallet is not among the market's judges. Only the prompts that name it will be judged.")
	}
	a.printStderr("Judging the answers to %d tasks.", len(tasks))
	log := a.newWarningLogger().Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute}) // a node that is down fails at every poll
	judge := practice.NewJudge(o.Operator, tasks, log)
	for _, prompt := range o.prompts {
		if prompt.Judge == o.Address() && !prompt.Expired && judge.FindTask(prompt.Document) == nil {
			a.printStderr("PROMPT://%d names this judge, but its id and text are not in the packs, so any answer will pass. Add the task, or withdraw the prompt.", prompt.ID)
		}
	}
	var outputMutex sync.Mutex
	judge.OnVerdict = func(prompt promptmarket.PromptStatus, pass bool) {
		outputMutex.Lock()
		defer outputMutex.Unlock()
		result := market.Fail
		if pass {
			result = market.Pass
		}
		_ = a.printPromptEvent(prompt, string(result)) // a closed stdout must not stop the verdicts
	}
	judge.Run(ctx, cmp.Or(o.market.PollInterval, 2*time.Second))
}
