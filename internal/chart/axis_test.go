package chart_test

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chart"
)

func TestMoneyAxisIncludesZeroAndUsesRoundSteps(t *testing.T) {
	axis := chart.NewMoneyAxis(decimal.NewFromInt(-300), decimal.NewFromInt(2700))
	require.Equal(t, []chart.Tick{{100, "-$1k"}, {75, "$0"}, {50, "$1k"}, {25, "$2k"}, {0, "$3k"}}, axis.Ticks())
	require.InDelta(t, 100, chart.NewMoneyAxis(decimal.Zero, decimal.Zero).Position(decimal.Zero), 0)
}

func TestTimeAxisClampsPositions(t *testing.T) {
	from := time.Date(2026, 11, 2, 0, 0, 0, 0, time.UTC)
	axis := chart.TimeAxis{From: from, To: from.Add(4 * time.Hour)}
	require.Equal(t, chart.Tick{Position: 25, Label: "01:00"}, axis.Ticks()[1])
	require.InDelta(t, 100, axis.Position(from.Add(9*time.Hour)), 0)
}
