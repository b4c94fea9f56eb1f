package pricing

import "math"

// logisticModel is a small Bayesian logistic regression with a full covariance matrix,
// so it learns the differences between models quickly and with calibrated uncertainty.
type logisticModel struct {
	mean, prior []float64
	covariance  [][]float64
	gain        []float64
}

// sparseInputs holds the non-zero inputs for one model.
type sparseInputs [9]struct {
	index int
	value float64
}

// addWeight appends a weight with the given prior, and returns its index.
func (b *logisticModel) addWeight(prior gaussian) int {
	index := len(b.mean)
	for i := range b.covariance {
		b.covariance[i] = append(b.covariance[i], 0)
	}
	b.covariance = append(b.covariance, append(make([]float64, index), prior.variance))
	b.mean, b.prior, b.gain = append(b.mean, prior.mean), append(b.prior, prior.variance), append(b.gain, 0)
	return index
}

// predictLogOdds returns the distribution of the weighted sum of the inputs.
func (b *logisticModel) predictLogOdds(in *sparseInputs) (sum gaussian) {
	for _, x := range in {
		if x.value == 0 {
			continue
		}
		sum.mean += b.mean[x.index] * x.value
		row, rowProduct := b.covariance[x.index], 0.0
		for _, y := range in {
			rowProduct += row[y.index] * y.value
		}
		sum.variance += rowProduct * x.value
	}
	return sum
}

// update applies one result as an extended Kalman filter step.
func (b *logisticModel) update(in *sparseInputs, correct bool) {
	gradient, curvature := computeDerivatives(b.predictLogOdds(in), boolToFloat(correct))
	for i, row := range b.covariance {
		b.gain[i] = 0
		for _, x := range in {
			b.gain[i] += row[x.index] * x.value
		}
	}
	for i, row := range b.covariance {
		b.mean[i] += b.gain[i] * gradient
		for j := range row {
			row[j] -= b.gain[i] * b.gain[j] * curvature
		}
	}
}

// inflateVariance increases the variance of a weight, up to its prior variance.
func (b *logisticModel) inflateVariance(index int, variance float64) {
	b.covariance[index][index] = max(b.covariance[index][index], min(b.covariance[index][index]+variance, b.prior[index]))
}

// computeShrinkage returns the factor by which variance shrinks log-odds toward zero (MacKay's approximation).
func computeShrinkage(variance float64) float64 { return 1 / math.Sqrt(1+math.Pi/8*variance) }

// toProbability converts a distribution of log-odds to a probability.
func (b gaussian) toProbability() float64 { return sigmoid(b.mean * computeShrinkage(b.variance)) }

// computeDerivatives returns the gradient and the curvature of a result's log-likelihood with respect to the mean log-odds.
// passed is 1 or 0, or the fraction of several results that were correct.
func computeDerivatives(logOdds gaussian, passed float64) (gradient, curvature float64) {
	scale, predicted := computeShrinkage(logOdds.variance), logOdds.toProbability()
	return (passed - predicted) * scale, predicted * (1 - predicted) * scale * scale
}
