package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

func init() { registerCommands("", newAttemptsCommand) }

// defaultAttemptCount is the table's row count when neither --last nor --all is set.
const defaultAttemptCount = 30

func newAttemptsCommand(a *app) *cobra.Command {
	var asCSV, showAll bool
	var idRange attemptRange
	cmd := &cobra.Command{
		Use:   "attempts [ID]",
		Short: "List the attempts, or show the full record of one",
		Long:  fmt.Sprintf("The table has the latest %d attempts, oldest first. --json and --csv have them all.", defaultAttemptCount),
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch isSet := cmd.Flags().Changed; {
			case asCSV && (a.json || len(args) > 0):
				return newUsageError("--csv lists attempts, so it takes no ID and no --json")
			case isSet("last") && idRange.last < 1, isSet("before") && idRange.before < 1:
				return newUsageError("--last and --before must be at least 1")
			case showAll && isSet("last"):
				return newUsageError("--all and --last are mutually exclusive")
			case !showAll && !asCSV && !a.json && !isSet("last"):
				idRange.last = defaultAttemptCount
			}
			ctx := cmd.Context()
			return a.withLedger(ctx, func(cfg *config.Config, l *ledger.Ledger) error {
				forEachAttempt := func(visit func(ledger.Attempt) error) error { return idRange.forEach(ctx, l, visit) }
				switch {
				case len(args) > 0:
					return a.showAttempt(ctx, cfg, l, args[0])
				case asCSV:
					return a.exportAttempts(forEachAttempt)
				case a.json:
					return forEachAttempt(func(attempt ledger.Attempt) error { return a.printJSON(summarizeAttempt(&attempt)) })
				}
				return a.listAttempts(cfg, forEachAttempt)
			})
		},
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cmd.Flags().BoolVar(&showAll, "all", false, "list every attempt")
	cmd.Flags().Int64Var(&idRange.last, "last", 0, "list only the latest `N`")
	cmd.Flags().Int64Var(&idRange.before, "before", 0, "list only those before this `ID`")
	return cmd
}

// attemptRange selects the last attempts with an ID below before. A zero field is unbounded.
type attemptRange struct{ last, before int64 }

func (p attemptRange) forEach(ctx context.Context, l *ledger.Ledger, visit func(ledger.Attempt) error) error {
	lastID, err := l.LastAttemptID(ctx)
	if err != nil {
		return err
	}
	if p.before > 0 {
		lastID = min(lastID, p.before-1)
	}
	return l.ForEachAttemptBetween(ctx, lastID-cmp.Or(p.last, lastID)+1, lastID, visit)
}

// attemptIterator calls visit for each attempt, oldest first.
type attemptIterator func(visit func(ledger.Attempt) error) error

type attemptSummary struct {
	ID           int64           `json:"id,string"`
	PromptID     string          `json:"promptId"`
	TaskID       string          `json:"taskId"`
	StartedAt    time.Time       `json:"startedAt"`
	Models       []string        `json:"models"`
	Result       market.Result   `json:"result"`
	RewardUSD    decimal.Decimal `json:"rewardUsd"`
	CostUSD      decimal.Decimal `json:"costUsd"`
	InferenceUSD decimal.Decimal `json:"inferenceUsd"`
	LostBondUSD  decimal.Decimal `json:"lostBondUsd"`
	PendingUSD   decimal.Decimal `json:"pendingUsd"`
	Market       string          `json:"market"`
	Category     string          `json:"category"`
	State        ledger.State    `json:"state"`
	EndedAt      time.Time       `json:"endedAt,omitzero"`
	Detail       string          `json:"detail,omitempty"`
}

func summarizeAttempt(a *ledger.Attempt) attemptSummary {
	return attemptSummary{
		a.ID, a.PromptID, a.TaskID, a.StartedAt.UTC(), a.Models(), a.Result, a.RewardUSD, a.CostUSD, a.InferenceUSD,
		a.ForfeitedUSD, a.PendingUSD, a.Market, a.Category, a.State, a.EndedAt.UTC(), a.Detail,
	}
}

func formatAttemptResult(a *ledger.Attempt) string {
	if a.PendingUSD.IsPositive() {
		return "pending " + format.USD(a.PendingUSD)
	}
	return cmp.Or(string(a.Result), strings.ReplaceAll(string(a.State), "_", " "))
}

func (a *app) listAttempts(cfg *config.Config, forEachAttempt attemptIterator) error {
	rows := [][]string{{"ID", "STARTED", "PROMPT", "MODELS", "RESULT", "NET"}}
	if err := forEachAttempt(func(attempt ledger.Attempt) error {
		rows = append(rows, []string{
			strconv.FormatInt(attempt.ID, 10), attempt.StartedAt.In(cfg.Timezone).Format("2006-01-02 15:04"), format.SanitizeLine(attempt.PromptID, 12) + " " + attempt.TaskID,
			strings.Join(attempt.Models(), ", "), formatAttemptResult(&attempt), format.USD(attempt.NetUSD()),
		})
		return nil
	}); err != nil {
		return err
	}
	if len(rows) == 1 {
		a.printStderr("There are no attempts to list.")
		return nil
	}
	firstID := rows[1][0]
	a.printTable([]columnKind{numberColumn, textColumn, truncatedColumn, truncatedColumn, textColumn, numberColumn}, rows)
	if firstID != "1" {
		a.printStderr("For earlier ones, add --before %s or --all.", firstID)
	}
	return nil
}

func (a *app) exportAttempts(forEachAttempt attemptIterator) error {
	writer := newCSVWriter(a.stdout, "id", "promptId", "taskId", "startedAt", "models", "result", "rewardUsd", "costUsd", "inferenceUsd", "lostBondUsd", "market", "category")
	err := forEachAttempt(func(attempt ledger.Attempt) error {
		return writer.Write([]string{
			strconv.FormatInt(attempt.ID, 10), escapeCSVCell(attempt.PromptID), escapeCSVCell(attempt.TaskID), attempt.StartedAt.UTC().Format(time.RFC3339),
			escapeCSVCell(strings.Join(attempt.Models(), " ")), string(attempt.Result), attempt.RewardUSD.String(), attempt.CostUSD.String(),
			attempt.InferenceUSD.String(), attempt.ForfeitedUSD.String(), escapeCSVCell(attempt.Market), escapeCSVCell(attempt.Category),
		})
	})
	return errors.Join(err, writer.flush())
}

// attemptDetails is the ledger's full record of one attempt.
type attemptDetails struct {
	attemptSummary
	Quote   pricing.Quote      `json:"quote"`
	Why     []string           `json:"why"`
	Tries   []pricing.Try      `json:"tries"`
	Prompt  market.Prompt      `json:"prompt"`
	Answer  string             `json:"answer"`
	Entries []ledger.Entry     `json:"entries"`
	Run     *runner.Transcript `json:"run,omitempty"`
}

func (a *app) showAttempt(ctx context.Context, cfg *config.Config, l *ledger.Ledger, idText string) error {
	id, err := parseID(idText, "attempts")
	if err != nil {
		return err
	}
	attempt, err := l.GetAttempt(ctx, id)
	if err != nil {
		return fmt.Errorf("attempt %d: %w; `autoagent attempts` lists them", id, err)
	}
	texts, err := l.GetTexts(ctx, id)
	if err != nil {
		return fmt.Errorf("read the prompt and answer of attempt %d: %w", id, err)
	}
	r := attemptDetails{attemptSummary: summarizeAttempt(&attempt), Quote: attempt.Quote, Why: attempt.Why, Tries: attempt.Tries, Prompt: texts.Prompt, Answer: texts.Answer}
	if r.Entries, err = l.ListEntries(ctx, ledger.AttemptAccountID(id)); err != nil {
		return fmt.Errorf("read the entries of attempt %d: %w", id, err)
	}
	// An attempt whose reservation failed has no run.
	r.Run, err = runner.LoadTranscript(ctx, l, runner.AttemptRunID(id))
	if err != nil && !errors.Is(err, database.ErrNotFound) {
		return fmt.Errorf("read the transcript of attempt %d: %w", id, err)
	}
	if a.json {
		return a.printJSON(r)
	}

	a.printField("Attempt "+strconv.FormatInt(id, 10),
		fmt.Sprintf("PROMPT://%s on %s, %s %s", format.SanitizeLine(attempt.PromptID, 66), attempt.Market, format.SanitizeLine(attempt.Category, 20), format.SanitizeLine(attempt.TaskID, 60)))
	a.printField("Started", attempt.StartedAt.In(cfg.Timezone).Format(time.DateTime))
	a.printField("Result", strings.TrimSuffix(formatAttemptResult(&attempt)+": "+format.SanitizeLine(attempt.Detail, 300), ": "))
	a.printField("Net", fmt.Sprintf("%s: reward %s, cost %s, lost bond %s", format.USD(attempt.NetUSD()), format.USD(attempt.RewardUSD), format.USD(attempt.CostUSD), format.USD(attempt.ForfeitedUSD)))
	var reasons []string
	for _, line := range attempt.Why {
		reasons = append(reasons, format.SanitizeLine(line, 300))
	}
	a.printList("Why taken", reasons)
	a.printf("\nMoney")
	for _, e := range r.Entries { // a hash is not wrapped, so that it can be copied
		a.printf("  %-14s%s (%s %s)", e.Kind, format.USD(e.USD()), e.Amount, format.SanitizeLine(e.Asset, 20))
		a.printf("    %s", format.SanitizeLine(cmp.Or(e.TxHash, e.Counterparty+": "+e.Note), 160))
	}
	if r.Run == nil {
		a.printf("\nPrompt\n%s", record.Indent(texts.Prompt.Text))
		return nil
	}
	a.printf("")
	return r.Run.Print(a.stdout)
}
