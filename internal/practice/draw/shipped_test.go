package draw_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/internal/practice/draw"
	"github.com/autoagent/autoagent/internal/practice/replay"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
	"github.com/autoagent/autoagent/verifier"
)

const (
	duration = 15 * time.Minute
	// blockDelay is the time that an attempt waits for blocks.
	blockDelay = time.Second
)

// gasUSD is a little over what an attempt's three transactions cost on the practice chain.
var gasUSD = decimal.RequireFromString("0.0025")

// The agent is the backtest's: the service's strategy and limits on a virtual clock. The simulation is
// conservative: the agent wins every race, so it spends more, and tasks have no pass history.
func TestShippedSettingsStayWithinBudget(t *testing.T) {
	testenv.RequireProgram(t, "bwrap")
	testenv.RequireProgram(t, "python3")
	cfg, err := config.Parse([]byte(autoagent.ShippedConfig), config.Options{})
	require.NoError(t, err)
	cfg.Models = builtin.Models()
	tasks, err := builtin.LoadTasks()
	require.NoError(t, err)
	outcomes := verifyRecordedAnswers(t, tasks)

	const seeds = 100
	var withinBudgetCount, attempts, passes int
	var spent []decimal.Decimal
	for seed := range uint64(seeds) {
		result := simulateRun(t, cfg, tasks, outcomes, seed)
		// Budget is left if the most expensive attempt would still fit.
		if len(result.Pauses) == 0 && result.CostUSD.Add(cfg.MaxCostPerPromptUSD).LessThanOrEqual(cfg.MaxCostPerDayUSD) {
			withinBudgetCount++
		} else {
			t.Logf("seed %d spent $%s, pauses %v", seed, result.CostUSD, result.Pauses)
		}
		require.Greater(t, result.Passes, 100, "an idle agent proves nothing")
		attempts, passes, spent = attempts+len(result.Attempts), passes+result.Passes, append(spent, result.CostUSD)
	}
	t.Logf("%d of %d seeds lasted; %d attempts a seed, %d%% passed; $%s spent on average and $%s at most", withinBudgetCount, seeds,
		attempts/seeds, 100*passes/attempts, decimal.Avg(spent[0], spent[1:]...).StringFixed(2), decimal.Max(spent[0], spent...).StringFixed(2))
	require.GreaterOrEqual(t, withinBudgetCount, 99)
}

func simulateRun(t *testing.T, cfg *config.Config, tasks []pack.Task, outcomes map[string]map[string]backtest.Outcome, seed uint64) *backtest.Result {
	agent, err := backtest.NewReplay("shipped", cfg, strategy.Options{})
	require.NoError(t, err)
	settings := cfg.Markets[0].Practice
	settings.Seed = &seed
	generator, opened := draw.NewGenerator(tasks, settings), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for id, offer := 1, generator.Next(); offer.At < duration; id, offer = id+1, generator.Next() {
		task, at := offer.Task, opened.Add(offer.At)
		agent.PostLine(&backtest.Line{
			ID: strconv.Itoa(id), PostedAt: at, TakenAt: at.Add(offer.Rival.After + blockDelay),
			Category: task.Category, Text: task.Text, InputBytes: len(task.Text), Checks: task.Checks != nil, Outcomes: outcomes[task.ID],
			RewardUSD: &backtest.Amount{Decimal: offer.RewardUSD}, BondUSD: backtest.Amount{Decimal: offer.BondUSD},
			ProtocolUSD: backtest.Amount{Decimal: settings.FeeUSD.Add(gasUSD)},
		})
	}
	return agent.Finish()
}

// verifyRecordedAnswers verifies each recorded answer, and returns the outcomes by task and model.
func verifyRecordedAnswers(t *testing.T, tasks []pack.Task) map[string]map[string]backtest.Outcome {
	outcomes := map[string]map[string]backtest.Outcome{}
	for _, task := range tasks {
		outcomes[task.ID] = map[string]backtest.Outcome{}
		byText := map[string]backtest.Outcome{}
		for model, answer := range task.Answers {
			passes := func(check *market.Check) *bool {
				if check == nil {
					return nil
				}
				verdict, err := verifier.Verify(t.Context(), *check, answer.Text)
				require.NoError(t, err)
				return &verdict.Pass
			}
			outcome, judged := byText[answer.Text]
			if !judged {
				outcome = backtest.Outcome{Pass: passes(&task.Verifier), Check: passes(task.Checks)}
				byText[answer.Text] = outcome
			}
			outcome.InputTokens, outcome.OutputTokens = &answer.InputTokens, &answer.OutputTokens
			outcome.Seconds = (replay.Latency(answer.OutputTokens) + blockDelay).Seconds()
			outcomes[task.ID][model] = outcome
		}
	}
	return outcomes
}
