package control

import (
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/strategy"
)

var remedies = map[string]string{
	strategy.ReasonCategory:      "add to categories, or set it to all",
	strategy.ReasonBelowMinimum:  "lower minimumRewardUsd",
	strategy.ReasonOverCostCap:   "raise maxCostPerPromptUsd, or add a cheaper model",
	strategy.ReasonNotProfitable: "add a cheaper or a better model to models",
	strategy.ReasonRequester:     "change requesters.allow or requesters.deny",
	strategy.ReasonOverBondCap:   "raise maxBondUsd, and maxAtRiskUsd above it",
	strategy.ReasonDeadline:      "add a faster model to models",
	strategy.ReasonParked:        "fix the parked model's key or quota, or add another to models",
	strategy.ReasonNoModel:       "add a model to models",
	strategy.ReasonUntriaged:     "they wait for triage, whose share grows with maxCostPerDayUsd",
	strategy.ReasonCustom:        "change the CUSTOM strategy, which declined them",
	strategy.ReasonPaced:         "raise maxCostPerDayUsd, or choose a strategy other than PACED",
	"denied":                     "you denied them; autonomous: true does not ask",
}

// RemedyForReason returns the config change that avoids a SKIP reason. For a market's own reason, it names a command to run.
func RemedyForReason(reason string) string {
	if remedy, known := remedies[reason]; known {
		return remedy
	}
	return "`autoagent scan` says why"
}

// RemedyForLimit returns the config change that stops accepted prompts from waiting on limit.
func RemedyForLimit(limit risk.Limit) string {
	switch limit {
	case risk.NodeSlots:
		return "raise " + string(limit) + ", or start another node"
	case risk.StopLossCap:
		return "raise stopLossUsd, which counts what open attempts could still lose, or set maxAtRiskUsd"
	default:
		return "raise " + string(limit)
	}
}
