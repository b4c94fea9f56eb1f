package backtest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/strategy"
)

// generateDayTape spreads promptCount prompts with no takenAt over one day.
func generateDayTape(promptCount int) []*backtest.Line {
	lines := make([]*backtest.Line, promptCount)
	for i := range lines {
		lines[i] = &backtest.Line{
			ID: fmt.Sprint(i), PostedAt: start.Add(24 * time.Hour / time.Duration(promptCount) * time.Duration(i)), Category: "CODE",
			Text: fmt.Sprint("task ", i), RewardUSD: newAmount(1 + float64(i*37%100)/25), Outcomes: newSingleOutcome(i%5 != 0, 0.05, 20),
		}
	}
	return lines
}

func TestDecisionCountIsLinearInOpenPrompts(t *testing.T) {
	cfg := parseConfig(t, oneModel+noPauses+"maxCostPerDayUsd: 2")
	countDecisions := func(promptCount int) (count int) {
		r, err := backtest.NewReplay("", cfg, strategy.Options{Custom: func(strategy.Candidate) (strategy.Advice, error) {
			count++
			return strategy.Advice{}, nil
		}})
		require.NoError(t, err)
		for _, line := range generateDayTape(promptCount) {
			r.PostLine(line)
		}
		r.Finish()
		return count
	}
	require.Less(t, countDecisions(2000), 6*countDecisions(500))
}

func TestIncrementalScanFillsFreedSlotsAndCountsEveryPrompt(t *testing.T) {
	lines := generateDayTape(400)
	for _, line := range lines {
		line.PostedAt, line.TakenAt = start, start.Add(50*time.Minute)
	}
	late := newPostedLine(1, newSingleOutcome(true, 0.05, 20))
	late.ID, late.RewardUSD = "late", newAmount(50)
	r := replayLines(t, parseConfig(t, oneModel+noPauses+"maxConcurrent: 1\nmaxCostPerDayUsd: 100"), config.HighReward, append(lines, late))
	require.Len(t, r.Attempts, 150, "one attempt every 20 s until takenAt")
	require.Equal(t, "late", r.Attempts[3].PromptID)
	require.Equal(t, map[string]int{"maxConcurrent": 251}, r.Skips)
}

// BenchmarkOpenPrompts reports the time per prompt, which must not grow with the length of the tape.
func BenchmarkOpenPrompts(b *testing.B) {
	for _, name := range []config.Strategy{config.ProfitMax, config.Paced} {
		for _, promptCount := range []int{1000, 4000, 16000} {
			b.Run(fmt.Sprint(name, "/", promptCount), func(b *testing.B) {
				cfg, lines := parseConfig(b, twoModels+noPauses), generateDayTape(promptCount)
				for _, line := range lines {
					line.Outcomes["b"] = line.Outcomes["a"]
				}
				for b.Loop() {
					replayLines(b, cfg, name, lines)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*promptCount), "µs/prompt")
			})
		}
	}
}
