package strategy_test

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

// A service takes its Func from agent.Options. This example calls the evaluator directly, as a unit test would.
func ExampleFunc() {
	skipBonds := func(c strategy.Candidate) (strategy.Advice, error) {
		return strategy.Advice{Skip: c.Prompt.BondUSD.IsPositive(), Why: "it has a bond"}, nil
	}
	cfg := config.Default()
	cfg.Models = []config.Model{{Name: "small"}}
	evaluator, err := strategy.NewEvaluator(cfg, strategy.Options{Custom: skipBonds})
	if err != nil {
		fmt.Println(err)
		return
	}
	prompts := []*market.Prompt{
		{ID: "unbonded", Category: "CODE", RewardUSD: decimal.NewFromInt(4)},
		{ID: "bonded", Category: "CODE", RewardUSD: decimal.NewFromInt(9), BondUSD: decimal.NewFromInt(1)},
	}
	for _, decision := range evaluator.Decide(strategy.AgentState{BudgetLeftUSD: cfg.MaxCostPerDayUSD}, prompts) {
		fmt.Println(decision.Prompt.ID, decision.Accept)
	}
	// Output:
	// unbonded true
	// bonded false
}
