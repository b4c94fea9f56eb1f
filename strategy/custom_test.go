package strategy_test

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

func TestCustomStrategyChoosesModelsWithinTheRules(t *testing.T) {
	withCheck := func(p *market.Prompt) { p.Check = &market.Check{Kind: market.CheckSQL} }
	decide := func(state strategy.AgentState, models string, changes ...func(*market.Prompt)) strategy.Decision {
		custom := func(strategy.Candidate) (strategy.Advice, error) {
			return strategy.Advice{Models: strings.Fields(models)}, nil
		}
		return decideOne(newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{Custom: custom}), state, newPrompt("1", "40", changes...))
	}
	automatic, chosen := decide(noon, ""), decide(noon, "cheap")
	require.Equal(t, [][]string{{"expensive"}, {"cheap"}}, [][]string{automatic.Quote.Models, chosen.Quote.Models})
	require.True(t, chosen.Accept && chosen.Quote.CostUSD.LessThan(automatic.Quote.CostUSD) && chosen.Quote.HoldUSD.LessThan(automatic.Quote.HoldUSD))
	require.Equal(t, decide(noon, "", withCheck).Quote, decide(noon, "cheap expensive", withCheck).Quote)
	require.Equal(t, []string{"expensive", "cheap"}, decide(noon, "expensive cheap", withCheck).Quote.Models)
	require.Equal(t, []string{"cheap"}, decide(noon, "cheap expensive").Quote.Models, "there is no check to fail")

	parked := noon
	parked.Parked = map[string]bool{"expensive": true}
	require.Equal(t, strategy.ReasonParked, decide(parked, "expensive").Reason)
	require.Equal(t, strategy.ReasonOverCostCap, decide(noon, "expensive", func(p *market.Prompt) { p.InputBytes = 300_000 }).Reason)
	for _, models := range []string{"unknown", "cheap cheap", "a b c d e"} {
		require.Equal(t, strategy.ReasonCustom, decide(noon, models).Reason, models)
	}
}

// stubEstimator returns the result of estimate, and panics in Learn.
type stubEstimator func() pricing.Estimate

func (e stubEstimator) Estimate(market.Prompt, config.Model) pricing.Estimate { return e() }
func (stubEstimator) Learn(pricing.Outcome)                                   { panic("learn") }

func TestInvalidEstimateSkipsThePromptAndLeavesNoState(t *testing.T) {
	valid := pricing.Estimate{Success: 0.9}
	for _, c := range []struct {
		estimate *pricing.Estimate
		reason   string
	}{
		{nil, "custom"},
		{&pricing.Estimate{Success: math.NaN()}, "custom"},
		{&pricing.Estimate{Success: 1.01}, "custom"},
		{&pricing.Estimate{Success: -0.1}, "custom"},
		{&pricing.Estimate{Success: 1, CostUSD: -1}, "custom"},
		{&pricing.Estimate{Success: 1, CostUSD: math.NaN()}, "custom"},
		{&pricing.Estimate{Success: 1, CostUSD: math.Inf(1)}, "custom"},
		{&pricing.Estimate{Success: 1, CostUSD: math.MaxFloat64}, "over_cost_cap"},
		{&pricing.Estimate{}, "not_profitable"},
	} {
		var log bytes.Buffer
		estimate := c.estimate
		evaluator := newEvaluator(t, newConfig(config.Paced), strategy.Options{
			Estimator: stubEstimator(func() pricing.Estimate { return *estimate }), Log: zerolog.New(&log),
		})
		withMargin := newPrompt("2", "0", func(p *market.Prompt) { p.Margin, p.Check = new(usd("0.5")), &market.Check{Kind: market.CheckSQL} })
		for _, decision := range evaluator.Decide(noon, []*market.Prompt{newPrompt("1", "4"), withMargin}) {
			require.Equal(t, c.reason, decision.Reason, c.estimate)
			require.Contains(t, evaluator.Explain(decision), decision.String())
		}
		require.NotNil(t, evaluator.MarshalPacerState(), "the pacer's state is finite")

		evaluator.Learn(pricing.Outcome{Result: market.Pass, Tries: []pricing.Try{{Model: "cheap"}}, EndedAt: noon.Now.Add(time.Hour)})
		require.Contains(t, log.String(), "panicked in Learn")
		estimate = &valid
		decision := decideOne(evaluator, noon, newPrompt("1", "4"))
		require.True(t, decision.Accept)
		require.True(t, decision.Quote.HoldUSD.GreaterThan(usd("0.021")), "a cost of 0 still holds a call's worst case")
	}
}
