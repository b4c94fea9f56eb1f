package status

import (
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner"
)

// Activity is the live state of an unfinished attempt. The nodes of a fleet exchange it as JSON.
type Activity struct {
	AttemptID int64        `json:"AttemptID"`
	Market    string       `json:"Market"`
	PromptID  string       `json:"PromptID"`
	State     ledger.State `json:"State"`
	// Since is when it entered State. Expected is the estimated duration of its execution.
	Since    time.Time     `json:"Since"`
	Expected time.Duration `json:"Expected"`
	// StakeUSD is what its reservation takes from the wallet.
	StakeUSD decimal.Decimal `json:"StakeUSD"`
	// SpareUSD is the part of its hold that it is not expected to spend, on the day of StartedAt.
	SpareUSD  decimal.Decimal `json:"SpareUSD"`
	StartedAt time.Time       `json:"StartedAt"`
	// WaitsFor names what it waits for other than its market, such as an approval.
	WaitsFor string `json:"WaitsFor"`
	// Stuck is empty, or says why the attempt has made no progress for too long.
	Stuck string        `json:"Stuck"`
	Run   runner.Status `json:"Run"`
	// Failing marks a FAIL that is known but not yet final, and LossUSD is its total cost.
	Failing bool            `json:"Failing"`
	LossUSD decimal.Decimal `json:"LossUSD"`
}

// EstimateProgress returns an attempt's progress from reserving (0) to submitted (1).
// Each step approaches the end of its range asymptotically, and is near it after its expected duration.
func EstimateProgress(a *Activity, elapsed time.Duration) float64 {
	const reserved, executed, blockTime = 0.15, 0.85, 2 * time.Second
	from, to, expected := executed, 1.0, blockTime
	switch a.State {
	case ledger.Reserving:
		from, to = 0, reserved
	case ledger.Executing:
		from, to, expected = reserved, executed, max(a.Expected, time.Second)
	default:
	}
	if a.WaitsFor != "" {
		return from
	}
	return from + (to-from)*(1-math.Exp(-2*elapsed.Seconds()/expected.Seconds()))
}
