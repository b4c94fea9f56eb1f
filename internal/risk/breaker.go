package risk

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/market"
)

// Pause is why the agent starts nothing new. As an error, it is the pause that refused a start.
type Pause string

// The reasons for a pause.
const (
	StopLoss   Pause = "stop_loss"
	Drawdown   Pause = "drawdown"
	FailStreak Pause = "fail_streak"
	Overrun    Pause = "overrun"
	Operator   Pause = "operator"
)

func (p Pause) Error() string { return "paused (" + string(p) + "): run `autoagent resume` to go on" }

// Breaker tracks profit and loss, and pauses the agent when a loss limit is reached. The zero value is not paused and has a zero net.
type Breaker struct {
	// Pause is empty while the agent runs. The first reason stays until Resume.
	Pause      Pause `json:"pause,omitempty"`
	FailStreak int   `json:"failStreak"`
	// DayNetUSD is the net of the day that UpdatedAt falls in, since the last Resume.
	DayNetUSD decimal.Decimal `json:"dayNetUsd"`
	// DrawdownUSD is how far the running net is below its peak.
	DrawdownUSD decimal.Decimal `json:"drawdownUsd"`
	UpdatedAt   time.Time       `json:"updatedAt"`
}

// Record counts an attempt's end, or with no result any other trading gain or cost.
func (b *Breaker) Record(l Limits, now time.Time, result market.Result, netUSD decimal.Decimal) {
	b.DayNetUSD = b.DayNet(l, now).Add(netUSD)
	b.DrawdownUSD = decimal.Max(b.DrawdownUSD.Sub(netUSD), decimal.Zero)
	// A small backward clock step must not repeat midnight. A large one means that UpdatedAt was wrong.
	if now.After(b.UpdatedAt) || b.UpdatedAt.Sub(now) > time.Hour {
		b.UpdatedAt = now
	}
	switch result {
	case market.Fail:
		b.FailStreak++
	case market.Pass:
		b.FailStreak = 0
	case market.Lost, market.Void:
	}
	b.CheckLimits(l, now)
}

// CheckLimits pauses if a loss limit is reached, as it can be when the limits are lowered.
func (b *Breaker) CheckLimits(l Limits, now time.Time) {
	reached := func(loss, limit decimal.Decimal) bool { return loss.IsPositive() && loss.GreaterThanOrEqual(limit) }
	switch {
	case reached(b.DayNet(l, now).Neg(), l.StopLossUSD):
		b.Trip(StopLoss)
	case reached(b.DrawdownUSD, l.MaxDrawdownUSD):
		b.Trip(Drawdown)
	case b.FailStreak > 0 && b.FailStreak >= l.PauseAfterFails:
		b.Trip(FailStreak)
	}
}

// Trip pauses for the given reason, unless already paused.
func (b *Breaker) Trip(reason Pause) {
	if b.Pause == "" {
		b.Pause = reason
	}
}

// Resume ends a pause, after which the losses and the streak count from zero. It does nothing to a running agent.
func (b *Breaker) Resume() {
	if b.Pause != "" {
		*b = Breaker{UpdatedAt: b.UpdatedAt}
	}
}

// DayNet is the net that the stop-loss counts for the day that now falls in.
func (b *Breaker) DayNet(l Limits, now time.Time) decimal.Decimal {
	if start, _ := l.DayBounds(now); b.UpdatedAt.Before(start) {
		return decimal.Zero
	}
	return b.DayNetUSD
}
