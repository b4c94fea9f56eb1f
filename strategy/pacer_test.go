package strategy_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

// simulateDays simulates three days with one prompt of $1 to $10 per minute, during the busy hours only.
func simulateDays(evaluator *strategy.Evaluator, busyFrom, busyTo int) (next time.Time) {
	for minute := range 3 * 24 * 60 {
		next = midnight.Add(time.Duration(minute) * time.Minute)
		var open []*market.Prompt
		if next.Hour() >= busyFrom && next.Hour() < busyTo {
			open = append(open, newPrompt(fmt.Sprint(minute), fmt.Sprint(1+minute%10), func(p *market.Prompt) { p.PostedAt = next }))
		}
		evaluator.Decide(newState(next, "1"), open)
	}
	return next.Add(time.Minute)
}

func TestPacedKeepsTheBudgetForBetterPrompts(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.Paced), strategy.Options{})
	day := simulateDays(evaluator, 0, 24)
	require.Equal(t, "paced", decideOne(evaluator, newState(day, "6"), newPrompt("a", "5")).Reason)
	require.True(t, decideOne(evaluator, newState(day, "6"), newPrompt("b", "11")).Accept)
	require.True(t, decideOne(evaluator, newState(day, "100"), newPrompt("c", "1")).Accept, "the budget is loose")
}

func TestPacedRestoresHourlyRatesAfterRestart(t *testing.T) {
	reasonAtNoon := func(busyFrom, busyTo int) string {
		before := newEvaluator(t, newConfig(config.Paced), strategy.Options{})
		day := simulateDays(before, busyFrom, busyTo)
		after := newEvaluator(t, newConfig(config.Paced), strategy.Options{})
		after.RestorePacerState(before.MarshalPacerState())
		after.RestorePacerState([]byte("not a memory"))
		return decideOne(after, newState(day.Add(12*time.Hour), "2"), newPrompt("a", "3")).Reason
	}
	require.Equal(t, "paced", reasonAtNoon(16, 22))
	require.Empty(t, reasonAtNoon(4, 10))
}

func TestPacedTakesTheBestOfABacklogAndExpectsNoMoreLikeIt(t *testing.T) {
	var backlog []*market.Prompt
	for i := range 100 {
		backlog = append(backlog, newPrompt(fmt.Sprint(i), fmt.Sprint(1+i), func(p *market.Prompt) { p.PostedAt = midnight }))
	}
	accepted := 0
	for _, d := range newEvaluator(t, newConfig(config.Paced), strategy.Options{}).Decide(newState(noon.Now, "1"), backlog) {
		if d.Accept {
			accepted++
			require.True(t, d.Prompt.RewardUSD.GreaterThan(usd("40")))
		}
	}
	require.InDelta(t, 50, accepted, 6, "a dollar pays for about fifty")
}

func TestPacingAdviceIsLoggedOnce(t *testing.T) {
	advice := func(name config.Strategy, hour int, budgetLeft string) int {
		var log bytes.Buffer
		evaluator := newEvaluator(t, newConfig(name), strategy.Options{Log: zerolog.New(&log)})
		for minute := range 5 {
			decideOne(evaluator, newState(midnight.Add(time.Duration(60*hour+minute)*time.Minute), budgetLeft), newPrompt("1", "4"))
		}
		return strings.Count(log.String(), "strategy: PACED")
	}
	require.Equal(t, 1, advice(config.ProfitMax, 9, "0.001"))
	require.Zero(t, advice(config.ProfitMax, 9, "5"))
	require.Zero(t, advice(config.ProfitMax, 23, "0.001"))
	require.Zero(t, advice(config.Paced, 9, "0.001"))
}
