package pricing_test

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

// passRateEstimator predicts each model's smoothed pass rate, and prices a reply of 500 tokens.
type passRateEstimator struct{ passes, verdicts map[string]float64 }

func (e passRateEstimator) Estimate(prompt market.Prompt, model config.Model) pricing.Estimate {
	return pricing.Estimate{
		Success: (e.passes[model.Name] + 1) / (e.verdicts[model.Name] + 2),
		CostUSD: model.Cost(int64(len(prompt.Text)/4), 500).InexactFloat64(),
	}
}

func (e passRateEstimator) Learn(outcome pricing.Outcome) {
	for i, try := range outcome.Tries {
		correct, judged := outcome.Verdict(i)
		if judged {
			e.verdicts[try.Model]++
		}
		if correct {
			e.passes[try.Model]++
		}
	}
}

// A service takes its estimator from agent.Options. This example uses the strategy package directly.
func ExampleEstimator() {
	cfg := config.Default()
	cfg.Models = []config.Model{{Name: "small", OutputUSDPerMTok: decimal.NewFromInt(20)}}
	estimator := passRateEstimator{passes: map[string]float64{}, verdicts: map[string]float64{}}
	evaluator, err := strategy.NewEvaluator(cfg, strategy.Options{Estimator: estimator})
	if err != nil {
		fmt.Println(err)
		return
	}
	prompt := market.Prompt{ID: "1", Category: "CODE", Text: "Reverse a list.", RewardUSD: decimal.NewFromInt(4)}
	for range 3 {
		decision := evaluator.Decide(strategy.AgentState{BudgetLeftUSD: cfg.MaxCostPerDayUSD}, []*market.Prompt{&prompt})[0]
		fmt.Println(decision, decision.Quote.Success, decision.Quote.ExpectedProfitUSD)
		evaluator.Learn(pricing.Outcome{Prompt: prompt, Tries: []pricing.Try{{Model: "small"}}, Result: market.Pass})
	}
	// Output:
	// ACCEPT 0.5 1.99
	// ACCEPT 0.6667 2.6568
	// ACCEPT 0.75 2.99
}
