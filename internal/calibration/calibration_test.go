package calibration_test

import (
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/calibration"
)

func TestHistogramWeightsBinsByAttemptCount(t *testing.T) {
	var histogram calibration.Histogram
	require.Zero(t, histogram.ExpectedError())
	histogram.Add(calibration.FindBinIndex(decimal.NewFromInt(1)), 1, 1, 1)
	histogram.Add(calibration.FindBinIndex(decimal.New(5, -1)), 3, 0, 1.5)
	require.Equal(t, []calibration.Bin{
		{From: 0.5, To: 0.6, Attempts: 3, Predicted: 0.5}, {From: 0.9, To: 1, Attempts: 1, Predicted: 1, Passed: 1},
	}, histogram.Bins())
	require.InDelta(t, 0.375, histogram.ExpectedError(), 1e-12)
}
