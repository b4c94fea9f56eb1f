package main

import (
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// failStreakEstimator is the built-in estimator, with P(success) halved for each consecutive FAIL from the prompt's requester.
// The agent never calls an Estimator concurrently, so it needs no lock.
type failStreakEstimator struct {
	builtIn     pricing.Estimator
	failStreaks map[requesterKey]int
}

type requesterKey struct{ market, requester string }

func newFailStreakEstimator(models []config.Model) pricing.Estimator {
	return &failStreakEstimator{builtIn: pricing.NewLearnedEstimator(models), failStreaks: map[requesterKey]int{}}
}

func (e *failStreakEstimator) Estimate(prompt market.Prompt, model config.Model) pricing.Estimate {
	estimate := e.builtIn.Estimate(prompt, model)
	for range e.failStreaks[requesterKey{prompt.Market, prompt.Requester}] {
		estimate.Success /= 2
	}
	return estimate
}

func (e *failStreakEstimator) Learn(outcome pricing.Outcome) {
	e.builtIn.Learn(outcome)
	key := requesterKey{outcome.Prompt.Market, outcome.Prompt.Requester}
	switch outcome.Result {
	case market.Fail:
		e.failStreaks[key]++
	case market.Pass:
		delete(e.failStreaks, key)
	default: // LOST and VOID are not verdicts
	}
}
