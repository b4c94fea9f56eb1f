// Package pricing estimates a prompt's success probability and cost, and builds plans of models for it.
// It does no I/O and takes the time as an argument, so the service and a backtest price alike.
package pricing

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/market"
)

// Quote is the price of one plan for one prompt. The ledger stores it with the attempt.
type Quote struct {
	// Models is the plan: each is tried only if the one before it fails the public check.
	Models    []string        `json:"models"`
	RewardUSD decimal.Decimal `json:"rewardUsd"`
	Success   decimal.Decimal `json:"success"`

	InferenceUSD decimal.Decimal `json:"inferenceUsd"`
	ToolsUSD     decimal.Decimal `json:"toolsUsd"`
	ProtocolUSD  decimal.Decimal `json:"protocolUsd"`
	BondUSD      decimal.Decimal `json:"bondUsd"`

	ExpectedUSD       decimal.Decimal `json:"expectedUsd"`
	CostUSD           decimal.Decimal `json:"costUsd"`
	ExpectedProfitUSD decimal.Decimal `json:"expectedProfitUsd"`

	// HoldUSD is what must be free in the budget for the plan to start, the protocol's cap included.
	HoldUSD decimal.Decimal `json:"holdUsd"`
	// Duration is how long the plan is expected to run.
	Duration time.Duration `json:"duration"`
}

// Try is one model's run on a prompt.
type Try struct {
	Model        string          `json:"model"`
	InputTokens  int64           `json:"inputTokens"`
	OutputTokens int64           `json:"outputTokens"`
	CostUSD      decimal.Decimal `json:"costUsd"`
	Duration     time.Duration   `json:"duration"`
	// Check is the public check's result, or nil if none ran.
	Check *bool `json:"check,omitempty"`
}

// Outcome is an ended attempt, which is an estimator's only training data.
type Outcome struct {
	Prompt market.Prompt
	// Tries are in order. Result is the last one's.
	Tries   []Try
	Result  market.Result
	EndedAt time.Time
	// Submitted distinguishes a VOID whose answer reached the market from one that the agent gave up on.
	// It is ignored for other results.
	Submitted bool
}

// Verdict reports whether the answer at index try was correct, and whether that is known.
// It is known only from a PASS, a FAIL or a failed check, not from LOST or VOID.
func (o *Outcome) Verdict(try int) (correct, judged bool) {
	last := try == len(o.Tries)-1
	correct = last && o.Result == market.Pass
	return correct, correct || o.Tries[try].failedCheck() || (last && o.Result == market.Fail)
}

func (t *Try) failedCheck() bool { return t.Check != nil && !*t.Check }
