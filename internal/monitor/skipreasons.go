package monitor

import (
	"github.com/autoagent/autoagent/internal/market/erc8183"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/triage"
	"github.com/autoagent/autoagent/strategy"
)

// skipReasons is every reason for a SKIP. Each has a counter from the start.
var skipReasons = []string{
	strategy.ReasonCategory, strategy.ReasonBelowMinimum, strategy.ReasonOverCostCap, strategy.ReasonNotProfitable,
	strategy.ReasonRequester, strategy.ReasonOverBondCap, strategy.ReasonDeadline, strategy.ReasonParked,
	strategy.ReasonNoModel, strategy.ReasonUntriaged, strategy.ReasonCustom, strategy.ReasonPaced,
	triage.ReasonUnsupported, triage.ReasonSecrets, triage.ReasonSpam, triage.ReasonDeception, triage.ReasonHarmful, triage.ReasonFailed,
	promptmarket.ReasonJudge, promptmarket.ReasonMalformed, promptmarket.ReasonOversized, promptmarket.ReasonFunds,
	erc8183.ReasonHook, "denied",
}
