package backtest_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

const (
	oneModel  = "models:\n  - {name: a, inputUsdPerMTok: 1, outputUsdPerMTok: 2}\n"
	twoModels = oneModel + "  - {name: b, inputUsdPerMTok: 10, outputUsdPerMTok: 20}\n"
)

// newPostedLine is a $4 prompt with a fee of $0.01 and a bond of $0.20, open for ten minutes from the given one.
func newPostedLine(minute int, outcomes map[string]backtest.Outcome) *backtest.Line {
	at := start.Add(time.Duration(minute) * time.Minute)
	return &backtest.Line{
		ID: fmt.Sprint(minute), PostedAt: at, TakenAt: at.Add(10 * time.Minute), Category: "CODE", Text: "task",
		RewardUSD: newAmount(4), ProtocolUSD: *newAmount(0.01), BondUSD: *newAmount(0.2), Outcomes: outcomes,
	}
}

func newSingleOutcome(pass bool, cost, seconds float64) map[string]backtest.Outcome {
	return map[string]backtest.Outcome{"a": {Pass: &pass, CostUSD: newAmount(cost), Seconds: seconds}}
}

func formatAttempts(r *backtest.Result) (lines []string) {
	for _, a := range r.Attempts {
		lines = append(lines, fmt.Sprint(a.PromptID, " ", a.StartedAt.Format("2/15:04"), " ", a.Models, " ", a.Result, " ", a.CostUSD))
	}
	return lines
}

func TestAccountingOfPassFailAndCutOff(t *testing.T) {
	byTokens := map[string]backtest.Outcome{"a": {Pass: new(true), InputTokens: new(int64(1000)), OutputTokens: new(int64(500))}}
	r := replayLines(t, parseConfig(t, oneModel), config.ProfitMax, []*backtest.Line{newPostedLine(0, byTokens), newPostedLine(1, newSingleOutcome(false, 0.03, 1)), newPostedLine(2, newSingleOutcome(true, 0.6, 1))})
	require.Equal(t, []string{"0 2/00:00 [a] PASS 0.012", "1 2/00:01 [a] FAIL 0.04", "2 2/00:02 [a] FAIL 0.5"}, formatAttempts(r))
	require.Equal(t, "3.048 0.4 0.94", fmt.Sprint(r.NetUSD, r.BondsLostUSD, r.DrawdownUSD))
}

func TestPlanEscalatesOnlyAfterFailedCheck(t *testing.T) {
	checked := func(minute int, check, recorded bool) *backtest.Line {
		line := newPostedLine(minute, map[string]backtest.Outcome{"a": {Pass: new(false), Check: &check, CostUSD: newAmount(0.001)}})
		if line.Checks = true; recorded {
			line.Outcomes["b"] = backtest.Outcome{Pass: new(true), Check: new(true), CostUSD: newAmount(0.01)}
		}
		return line
	}
	for expected, line := range map[string]*backtest.Line{
		"0 2/00:00 [a b] PASS 0.021": checked(0, false, true),
		"1 2/00:01 [a] FAIL 0.011":   checked(1, true, true),
		"2 2/00:02 [a] FAIL 0.011":   checked(2, false, false),
	} {
		r := replayLines(t, parseConfig(t, twoModels), config.ProfitMax, []*backtest.Line{line})
		require.Equal(t, []string{expected}, formatAttempts(r))
		require.Equal(t, line.ID == "2", r.CutShort == 1)
	}
}

func TestAMissingOutcomeIsCountedAndNeverGuessed(t *testing.T) {
	r := replayLines(t, parseConfig(t, oneModel), config.ProfitMax, []*backtest.Line{newPostedLine(0, nil), newPostedLine(1, newSingleOutcome(true, 0.01, 1))})
	require.Equal(t, []string{"1 2/00:01 [a] PASS 0.02"}, formatAttempts(r))
	require.Contains(t, r.Caveats()[0], "1 of the 2 prompts that it chose (50%) had no recorded outcome")
}

func TestAPromptWaitsForASlotUntilARivalTakesIt(t *testing.T) {
	slow := newSingleOutcome(true, 0.01, 9*60)
	r := replayLines(t, parseConfig(t, oneModel+"maxConcurrent: 1"), config.ProfitMax, []*backtest.Line{newPostedLine(0, slow), newPostedLine(1, slow), newPostedLine(2, slow)})
	require.Equal(t, []string{"0 2/00:00 [a] PASS 0.02", "1 2/00:09 [a] PASS 0.02"}, formatAttempts(r))
	require.Equal(t, map[string]int{"maxConcurrent": 1}, r.Skips)
}

func TestAPauseEndsAtMidnightInTheConfigsTimezone(t *testing.T) {
	fail, pass := newSingleOutcome(false, 0.01, 1), newSingleOutcome(true, 0.01, 1)
	lines := []*backtest.Line{newPostedLine(0, fail), newPostedLine(1, fail), newPostedLine(2, pass), newPostedLine(5*60-5, pass)}
	r := replayLines(t, parseConfig(t, oneModel+"pauseAfterFails: 2\ntimezone: America/New_York"), config.ProfitMax, lines)
	require.Equal(t, []string{"0 2/00:00 [a] FAIL 0.02", "1 2/00:01 [a] FAIL 0.02", "295 2/05:00 [a] PASS 0.02"}, formatAttempts(r))
	require.Equal(t, map[risk.Pause]int{risk.FailStreak: 1}, r.Pauses)
}

func TestNothingIsLearnedBeforeAnAttemptEnds(t *testing.T) {
	r := replayLines(t, parseConfig(t, oneModel), config.ProfitMax, []*backtest.Line{newPostedLine(0, newSingleOutcome(false, 0.01, 90)), newPostedLine(1, newSingleOutcome(false, 0.01, 900)), newPostedLine(2, newSingleOutcome(false, 0.01, 1))})
	require.Equal(t, r.Attempts[0].Success, r.Attempts[1].Success)
	require.True(t, r.Attempts[2].Success.LessThan(r.Attempts[1].Success))
}

func loadPracticeTape(t testing.TB) ([]*backtest.Line, *config.Config) {
	t.Helper()
	cfg := parseConfig(t, "categories: [CODE, DATA]")
	cfg.Models = builtin.Models()
	return readLines(t, bytes.NewReader(backtest.PracticeTape)), cfg
}

func TestOutcomesNeverTriedChangeNoDecision(t *testing.T) {
	for _, name := range []config.Strategy{config.ProfitMax, config.Paced} {
		lines, cfg := loadPracticeTape(t)
		before := replayLines(t, cfg, name, lines)
		tried := map[string][]string{}
		for _, a := range before.Attempts {
			tried[a.PromptID] = a.Models
		}
		changed := 0
		for _, line := range lines {
			for model, o := range line.Outcomes {
				if !slices.Contains(tried[line.ID], model) {
					line.Outcomes[model] = backtest.Outcome{Pass: new(!*o.Pass), Check: new(!*o.Pass), CostUSD: newAmount(0.3), Seconds: 999}
					changed++
				}
			}
		}
		require.Greater(t, changed, len(lines))
		require.Equal(t, before, replayLines(t, cfg, name, lines))
	}
}

func TestNoDaySpendsOverItsBudgetAndPacedSpendsItBest(t *testing.T) {
	lines, cfg := loadPracticeTape(t)
	cfg.MaxCostPerDayUSD = decimal.NewFromInt(3)
	profits := map[config.Strategy]float64{}
	for _, name := range []config.Strategy{config.ProfitMax, config.Paced} {
		r := replayLines(t, cfg, name, lines)
		spent := map[int]decimal.Decimal{}
		for _, a := range r.Attempts {
			spent[a.StartedAt.Day()] = spent[a.StartedAt.Day()].Add(a.CostUSD)
		}
		for _, day := range slices.Sorted(maps.Keys(spent)) {
			require.False(t, spent[day].GreaterThan(cfg.MaxCostPerDayUSD))
			require.Greater(t, spent[day].InexactFloat64(), 2.7)
		}
		profits[name] = r.NetUSD.InexactFloat64()
	}
	require.Greater(t, profits[config.Paced], 1.5*profits[config.ProfitMax])
}

func TestPacedTakesEverythingProfitableWhenTheBudgetIsLoose(t *testing.T) {
	lines, cfg := loadPracticeTape(t)
	cfg.MaxCostPerDayUSD = decimal.NewFromInt(50)
	paced := replayLines(t, cfg, config.Paced, lines)
	require.Zero(t, paced.Skips["paced"])
	require.Len(t, paced.Attempts, len(replayLines(t, cfg, config.ProfitMax, lines).Attempts))
}

func TestOwnAttemptsMakeATapeOfWhatWasJudged(t *testing.T) {
	attempt := func(minute int, result market.Result) *backtest.Line {
		return backtest.NewLineFromOutcome(&pricing.Outcome{
			Prompt: market.Prompt{ID: fmt.Sprint(minute), Text: "task", RewardUSD: newAmount(4).Decimal, Check: &market.Check{}}, Result: result,
			Tries: []pricing.Try{{Model: "a", CostUSD: newAmount(0.001).Decimal, Check: new(false)}, {Model: "b", CostUSD: newAmount(0.02).Decimal}},
		}, start.Add(time.Duration(minute)*time.Minute))
	}
	var tape strings.Builder
	require.NoError(t, backtest.WriteTape(&tape, []*backtest.Line{attempt(5, market.Lost), attempt(0, market.Pass)}))
	lines := readLines(t, strings.NewReader(tape.String()))
	require.NotContains(t, lines[1].Outcomes, "b")
	require.Equal(t, []string{"0 2/00:00 [a b] PASS 0.021"}, formatAttempts(replayLines(t, parseConfig(t, twoModels), config.ProfitMax, lines[:1])))
}
