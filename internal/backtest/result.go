package backtest

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/calibration"
	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

// Result is the outcome of one run on a tape.
type Result struct {
	Label    string          `json:"label"`
	Strategy config.Strategy `json:"strategy"`
	// From and To are when the first and the last prompt were posted.
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Prompts int       `json:"prompts"`

	// NetUSD is the rewards, less the costs and the bonds lost.
	NetUSD       decimal.Decimal `json:"netUsd"`
	RewardUSD    decimal.Decimal `json:"rewardUsd"`
	CostUSD      decimal.Decimal `json:"costUsd"`
	BondsLostUSD decimal.Decimal `json:"bondsLostUsd"`
	// DrawdownUSD is the furthest that the running net fell below its peak.
	DrawdownUSD decimal.Decimal `json:"drawdownUsd"`
	Passes      int             `json:"passes"`

	// Calibration covers all attempts, and LateCalibration those begun in the second half of the tape's time.
	Calibration     Calibration `json:"calibration"`
	LateCalibration Calibration `json:"lateCalibration"`

	// Unrecorded counts the prompts that would have been started with a model that has no outcome on the tape.
	// They are in no other figure. CutShort counts the attempts that ended early because their next model has none.
	Unrecorded int `json:"unrecorded"`
	CutShort   int `json:"cutShort"`
	// Skips counts the prompts never started, by their last SKIP reason or refusing limit.
	Skips  map[string]int     `json:"skips"`
	Pauses map[risk.Pause]int `json:"pauses"`

	Attempts []Attempt `json:"attempts"`

	peak decimal.Decimal
	// curve is the running net as each attempt ended.
	curve []point
}

type point struct {
	at  time.Time
	net decimal.Decimal
}

// Attempt is one prompt that the agent took.
type Attempt struct {
	PromptID  string    `json:"promptId"`
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt"`
	// Models are those tried, in order.
	Models []string `json:"models"`
	// Success is the P(success) that it was accepted at.
	Success     decimal.Decimal `json:"success"`
	Result      market.Result   `json:"result"`
	CostUSD     decimal.Decimal `json:"costUsd"`
	RewardUSD   decimal.Decimal `json:"rewardUsd"`
	BondLostUSD decimal.Decimal `json:"bondLostUsd"`
}

// NetUSD is what the attempt earned, or lost.
func (a *Attempt) NetUSD() decimal.Decimal { return a.RewardUSD.Sub(a.CostUSD).Sub(a.BondLostUSD) }

// Calibration compares the predicted P(success) of attempts with their pass rate.
type Calibration struct {
	// Error is the expected calibration error.
	Error float64           `json:"error"`
	Bins  []calibration.Bin `json:"bins"`
}

func (r *Result) recordAttempt(a *Attempt) {
	r.RewardUSD, r.CostUSD, r.BondsLostUSD = r.RewardUSD.Add(a.RewardUSD), r.CostUSD.Add(a.CostUSD), r.BondsLostUSD.Add(a.BondLostUSD)
	r.NetUSD = r.NetUSD.Add(a.NetUSD())
	r.peak = decimal.Max(r.peak, r.NetUSD)
	r.DrawdownUSD = decimal.Max(r.DrawdownUSD, r.peak.Sub(r.NetUSD))
	r.curve = append(r.curve, point{a.EndedAt, r.NetUSD})
	if a.Result == market.Pass {
		r.Passes++
	}
}

func (r *Result) computeCalibration() {
	r.Calibration = measureCalibration(r.Attempts, r.From)
	r.LateCalibration = measureCalibration(r.Attempts, r.From.Add(r.To.Sub(r.From)/2))
}

func measureCalibration(attempts []Attempt, since time.Time) Calibration {
	var histogram calibration.Histogram
	for i := range attempts {
		if a := &attempts[i]; !a.StartedAt.Before(since) {
			passCount := 0
			if a.Result == market.Pass {
				passCount = 1
			}
			histogram.Add(calibration.FindBinIndex(a.Success), 1, passCount, numeric.ToFloat(a.Success))
		}
	}
	return Calibration{Error: histogram.ExpectedError(), Bins: histogram.Bins()}
}
