// Package calibration compares predicted success probabilities with observed pass rates, for the ledger and backtests alike.
package calibration

import (
	"math"

	"github.com/shopspring/decimal"
)

// BinCount is the number of equal intervals that the range from 0 to 1 is divided into.
const BinCount = 10

// FindBinIndex returns the index of the interval that contains success.
func FindBinIndex(success decimal.Decimal) int {
	return min(max(int(success.Mul(decimal.NewFromInt(BinCount)).IntPart()), 0), BinCount-1)
}

// Bin summarizes the attempts whose predicted P(success) lies in [From, To).
type Bin struct {
	From     float64 `json:"-"`
	To       float64 `json:"-"`
	Attempts int     `json:"attempts"`
	// Predicted is their mean P(success), and Passed the fraction that passed.
	Predicted float64 `json:"predicted"`
	Passed    float64 `json:"passed"`
}

// Histogram accumulates judged attempts by bin. The zero value is empty.
type Histogram [BinCount]struct {
	attemptCount, passCount int
	predictedSum            float64
}

// Add counts attempts, whose predictions sum to predictedSum, in the bin at index.
func (h *Histogram) Add(index, attemptCount, passCount int, predictedSum float64) {
	h[index].attemptCount += attemptCount
	h[index].passCount += passCount
	h[index].predictedSum += predictedSum
}

// Bins returns the non-empty bins in ascending order.
func (h *Histogram) Bins() []Bin {
	bins := []Bin{}
	for i, sums := range h {
		if count := float64(sums.attemptCount); count > 0 {
			bins = append(bins, Bin{float64(i) / BinCount, float64(i+1) / BinCount, sums.attemptCount, sums.predictedSum / count, float64(sums.passCount) / count})
		}
	}
	return bins
}

// ExpectedError returns the expected calibration error: each bin's gap between prediction and pass rate, weighted by its attempts.
func (h *Histogram) ExpectedError() (expectedError float64) {
	totalCount := 0
	for _, sums := range h {
		totalCount += sums.attemptCount
	}
	for _, sums := range h {
		expectedError += math.Abs(sums.predictedSum-float64(sums.passCount)) / float64(max(totalCount, 1))
	}
	return expectedError
}
