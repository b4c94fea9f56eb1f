package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

func TestEstimateHalvesForEachConsecutiveFail(t *testing.T) {
	models := []config.Model{{Name: "small"}}
	estimator, builtIn := newFailStreakEstimator(models), pricing.NewLearnedEstimator(models)
	prompt, other := market.Prompt{Requester: "a", Category: "CODE"}, market.Prompt{Requester: "b", Category: "CODE"}
	for _, step := range []struct {
		result         market.Result
		expectedFactor float64
	}{{market.Fail, 0.5}, {market.Lost, 0.5}, {market.Fail, 0.25}, {market.Pass, 1}} {
		outcome := pricing.Outcome{Prompt: prompt, Tries: []pricing.Try{{Model: "small"}}, Result: step.result}
		estimator.Learn(outcome)
		builtIn.Learn(outcome)
		require.InEpsilon(t, step.expectedFactor*builtIn.Estimate(prompt, models[0]).Success, estimator.Estimate(prompt, models[0]).Success, 1e-9)
		require.Equal(t, builtIn.Estimate(other, models[0]), estimator.Estimate(other, models[0]))
	}
}
