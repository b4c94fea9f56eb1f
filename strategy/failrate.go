package strategy

import (
	"math"

	"github.com/autoagent/autoagent/market"
)

// failRate estimates the probability of a FAIL from exponentially decayed counts.
type failRate struct{ failCount, verdictCount float64 }

func (r *failRate) recordResult(result market.Result) {
	if result != market.Pass && result != market.Fail {
		return
	}
	const decay = 0.98
	r.failCount, r.verdictCount = r.failCount*decay, r.verdictCount*decay+1
	if result == market.Fail {
		r.failCount++
	}
}

// estimateFailCost returns the cost of a FAIL over a PASS: the added probability of a pause, times the dayProfit that it would forgo.
func (r *failRate) estimateFailCost(failsUntilPause int, dayProfit float64) float64 {
	const priorRate, priorVerdicts = 0.3, 10
	rate := (r.failCount + priorRate*priorVerdicts) / (r.verdictCount + priorVerdicts)
	return dayProfit * math.Pow(rate, float64(max(failsUntilPause-1, 0)))
}
