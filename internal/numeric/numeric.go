// Package numeric converts exact amounts to floats, for statistics and for fast comparisons.
package numeric

import (
	"math"

	"github.com/shopspring/decimal"
)

// ToFloat converts d to a float64. It is many times faster than Decimal's own conversion.
func ToFloat(d decimal.Decimal) float64 {
	const int64Digits = 18
	switch {
	case d.IsZero():
		return 0
	case d.Exponent() > 0 || d.Exponent() < -int64Digits || d.NumDigits() > int64Digits:
		return d.InexactFloat64()
	}
	return float64(d.CoefficientInt64()) / math.Pow10(-int(d.Exponent()))
}

// ExceedsRoundingError reports whether two results of ToFloat differ enough that their order is that of the exact amounts.
func ExceedsRoundingError(x, y float64) bool {
	return math.Abs(x-y) > 1e-12*math.Abs(x)
}
