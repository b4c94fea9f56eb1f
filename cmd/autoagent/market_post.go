package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

func init() { registerCommands("market", newMarketPostCommand) }

type postFlags struct {
	marketFlags
	posting                                 promptmarket.Posting
	tasks                                   []string
	skipConfirmation, repost, skipPreflight bool
}

func newMarketPostCommand(a *app) *cobra.Command {
	f := postFlags{posting: promptmarket.Posting{OpenFor: 7 * 24 * time.Hour, TimeAllowed: time.Hour}}
	cmd := &cobra.Command{
		Use:   "post PACK... --reward USD",
		Short: "Post a pack's tasks on a PromptMarket",
		Long: `Post each task of the packs, and escrow its reward from the config's wallet. A task's text and
public check go on chain; its verifier does not. A task that the wallet has open, or has paid for, is skipped.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, packs []string) error {
			documents, err := f.loadDocuments(cmd.Context(), packs)
			if err != nil {
				return err
			}
			return a.withOperator(cmd.Context(), &f.marketFlags, func(o operatorSession) error { return a.postTasks(cmd.Context(), o, &f, documents) })
		},
	}
	f.addMarketFlags(cmd)
	flags := cmd.Flags()
	flags.Var(newTokenAmountFlag(&f.posting.RewardUSD), "reward", "what each task pays, in `USD`")
	flags.Var(newTokenAmountFlag(&f.posting.BondUSD), "bond", "what an agent stakes, in `USD`")
	flags.Var(newDurationFlag(&f.posting.OpenFor), "open-for", "the `duration` until the deadline")
	flags.Var(newDurationFlag(&f.posting.TimeAllowed), "time-allowed", "the `duration` of one reservation")
	flags.Var(newAddressFlag(&f.posting.Judge), "judge", "the judge's `address` (default: the market's first, or else the wallet)")
	flags.StringArrayVar(&f.tasks, "task", nil, "post only the task with this `id`; repeat it for more")
	flags.BoolVar(&f.repost, "repost", false, "also post the tasks that the wallet has already paid for")
	flags.BoolVar(&f.skipPreflight, "skip-preflight", false, "do not test the checks first; for a machine that lacks the judge's sandbox or programs")
	flags.BoolVar(&f.skipConfirmation, "yes", false, "do not ask")
	return cmd
}

// loadDocuments validates the flags, the packs and their checks before anything is posted.
func (f *postFlags) loadDocuments(ctx context.Context, packs []string) (documents []promptmarket.Document, err error) {
	if !f.posting.RewardUSD.IsPositive() {
		return nil, newUsageError("--reward is required, as in --reward 2.00")
	}
	tasks, err := pack.Load(packs...)
	if err != nil {
		return nil, err
	}
	for _, id := range f.tasks {
		if !slices.ContainsFunc(tasks, func(task pack.Task) bool { return task.ID == id }) {
			return nil, newUsageError("the packs have no task with the id %q", id)
		}
	}
	tasks = slices.DeleteFunc(tasks, func(task pack.Task) bool { return f.tasks != nil && !slices.Contains(f.tasks, task.ID) })
	for i, task := range tasks {
		document := practice.NewDocument(&tasks[i])
		if _, err := document.Encode(); err != nil {
			return nil, newUsageError("task %.80q: %w; shorten it, or choose others with --task", task.ID, err)
		}
		documents = append(documents, document)
	}
	if f.skipPreflight {
		return documents, nil
	}
	return documents, preflightTasks(ctx, tasks)
}

// preflightTasks runs verifier.Preflight on every check of tasks, and returns the first failure.
func preflightTasks(ctx context.Context, tasks []pack.Task) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, task := range tasks {
		for field, check := range map[string]*market.Check{"verifier": &task.Verifier, "checks": task.Checks} {
			if check == nil {
				continue
			}
			group.Go(func() error {
				if err := verifier.Preflight(ctx, *check); err != nil {
					return fmt.Errorf("task %.80q: %q: %w", task.ID, field, err)
				}
				return nil
			})
		}
	}
	err := group.Wait()
	if errors.Is(err, verifier.ErrInvalid) {
		return newUsageError("%w", err)
	}
	return err
}

// removeDocuments returns documents without those whose task id and text are in excluded, and the number removed.
func removeDocuments(documents, excluded []promptmarket.Document) ([]promptmarket.Document, int) {
	keys := map[[2]string]bool{}
	for _, document := range excluded {
		keys[[2]string{document.TaskID, document.Text}] = true
	}
	remaining := slices.DeleteFunc(documents, func(document promptmarket.Document) bool { return keys[[2]string{document.TaskID, document.Text}] })
	return remaining, len(documents) - len(remaining)
}

func (a *app) postTasks(ctx context.Context, o operatorSession, f *postFlags, documents []promptmarket.Document) error {
	var open []promptmarket.Document
	for _, prompt := range o.prompts {
		if prompt.Poster == o.Address() && !prompt.Expired {
			open = append(open, prompt.Document)
		}
	}
	taskCount := len(documents)
	documents, openCount := removeDocuments(documents, open)
	if openCount > 0 {
		a.printStderr("%d of %d tasks are open already.", openCount, taskCount)
	}
	if !f.repost {
		// o.prompts was read earlier, so a prompt that is paid meanwhile is in at least one list.
		paid, err := o.ListPaidDocuments(ctx)
		if err != nil {
			return err
		}
		var paidCount int
		documents, paidCount = removeDocuments(documents, paid)
		if paidCount > 0 {
			a.printStderr("%d of %d tasks have been paid for already; --repost posts them again.", paidCount, taskCount)
		}
	}
	posting := f.posting
	if posting.Judge == (common.Address{}) {
		posting.Judge = append(slices.Clip(o.market.Judges), o.Address())[0]
	}
	if len(documents) > 0 && !f.skipConfirmation {
		total := posting.RewardUSD.Mul(decimal.NewFromInt(int64(len(documents))))
		question := fmt.Sprintf("Escrow %s for %d tasks, make their text public, and name %s as the judge?", format.USD(total), len(documents), posting.Judge)
		if !a.newPrompter().askConfirmation(ctx, question) {
			return newUsageError("nothing was posted; answer y, or pass --yes")
		}
	}
	for i, document := range documents {
		posting.Document = document
		id, err := o.Post(ctx, posting)
		if err != nil {
			return fmt.Errorf("stopped after %d of %d tasks: %w", i, len(documents), err)
		}
		if err := a.printPromptEvent(promptmarket.PromptStatus{ID: id, Document: document, RewardUSD: posting.RewardUSD}, "POSTED"); err != nil {
			return err
		}
	}
	return nil
}

// printPromptEvent prints an event for a prompt.
func (a *app) printPromptEvent(p promptmarket.PromptStatus, event string) error {
	line := map[string]string{"promptId": fmt.Sprint(p.ID), "taskId": p.Document.TaskID, "rewardUsd": p.RewardUSD.String(), "event": event}
	return a.printResult(line, "PROMPT://%d  %s  %s  %s", p.ID, event, format.USD(p.RewardUSD), format.SanitizeLine(p.Document.TaskID, 80))
}
