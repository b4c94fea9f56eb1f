// Package chart computes the axes of the dashboard's and the backtest report's charts.
// A position is a percentage of the plot area, from its left or its top edge.
package chart

import (
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/format"
)

// Tick is a labelled position on an axis.
type Tick struct {
	Position float64
	Label    string
}

// MoneyAxis is a vertical axis between round amounts.
type MoneyAxis struct{ low, high, step decimal.Decimal }

// NewMoneyAxis returns an axis that includes zero, minUSD and maxUSD, and spans at least a cent.
func NewMoneyAxis(minUSD, maxUSD decimal.Decimal) MoneyAxis {
	const maxSteps = 5
	low := decimal.Min(minUSD, decimal.Zero)
	high := decimal.Max(maxUSD, decimal.Zero, low.Add(decimal.New(1, -2)))
	for exponent := int32(-3); ; exponent++ {
		for _, digit := range []int64{1, 2, 5} {
			step := decimal.New(digit, exponent)
			bottom, top := low.Div(step).Floor(), high.Div(step).Ceil()
			if top.Sub(bottom).LessThanOrEqual(decimal.NewFromInt(maxSteps)) {
				return MoneyAxis{bottom.Mul(step), top.Mul(step), step}
			}
		}
	}
}

// Position returns the position of usd from the top.
func (a MoneyAxis) Position(usd decimal.Decimal) float64 {
	return 100 * a.high.Sub(usd).Div(a.high.Sub(a.low)).InexactFloat64()
}

// Ticks returns one tick per step, lowest amount first.
func (a MoneyAxis) Ticks() (ticks []Tick) {
	for usd := a.low; usd.LessThanOrEqual(a.high); usd = usd.Add(a.step) {
		label := format.USD(usd)
		if a.step.Shift(-3).IsInteger() && !usd.IsZero() {
			label = strings.TrimSuffix(format.USD(usd.Shift(-3)), ".00") + "k"
		} else if a.step.IsInteger() {
			label = strings.TrimSuffix(label, ".00")
		}
		ticks = append(ticks, Tick{a.Position(usd), label})
	}
	return ticks
}

// TimeAxis is a horizontal axis that is labelled in the time zone of From.
type TimeAxis struct{ From, To time.Time }

// Position returns the position of t from the left, clamped to the axis.
func (a TimeAxis) Position(t time.Time) float64 {
	return 100 * min(max(t.Sub(a.From).Seconds()/max(a.To.Sub(a.From).Seconds(), 1e-3), 0), 1)
}

// Ticks returns five evenly spaced ticks, in a format that suits the span.
func (a TimeAxis) Ticks() (ticks []Tick) {
	const steps, day = 4, 24 * time.Hour
	span, layout := a.To.Sub(a.From), "15:04"
	switch {
	case span < 10*time.Minute:
		layout = time.TimeOnly
	case span > 300*day:
		layout = "Jan 2006"
	case span >= steps*day:
		layout = "Jan 2"
	case span > 25*time.Hour:
		layout = "Mon 15:04"
	}
	for i := range steps + 1 {
		ticks = append(ticks, Tick{float64(100 * i / steps), a.From.Add(span / steps * time.Duration(i)).Format(layout)})
	}
	return ticks
}
