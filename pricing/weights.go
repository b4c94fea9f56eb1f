package pricing

// gaussian is the distribution of one weight, or of a sum of weights.
type gaussian struct{ mean, variance float64 }

// weight is the posterior of one feature's effect. The zero value is the prior.
type weight struct {
	mean float32
	// varianceReduction is the fraction of the prior variance that results have removed.
	varianceReduction float32
}

// The regression targets.
const (
	successTarget = iota // the log-odds of a correct answer
	costTarget           // the log of the real cost over the list cost
	targetCount
)

// cell is a feature's weights, either for all models or for one.
type cell [targetCount]weight

// priorVariances is a prior variance for each target.
type priorVariances [targetCount]float64

// The prior variances of each source's effects: shared by all models, and specific to one model.
// The calibrator learns the overall level of the log-odds and the history's effect on them, so those are 0 here.
var (
	sharedPriorVariances = [sourceCount]priorVariances{
		fromModel: {0, 0.5}, fromHistory: {0, 0.02}, fromCategory: {0.3, 0.1}, fromTags: {0.8, 0.1}, fromRequester: {0.3, 0.05},
		fromSize: {1.2, 0.06}, fromPhrases: {2.6, 0.4}, fromTemplate: {1.6, 0.06},
	}
	modelPriorVariances = [sourceCount]priorVariances{
		fromModel: {0, 0.3}, fromHistory: {0, 0.005}, fromCategory: {0.2, 0.05}, fromTags: {0.06, 0.03}, fromRequester: {0.05, 0.01},
		fromSize: {0.05, 0.05}, fromPhrases: {1.7, 0.08}, fromTemplate: {0.2, 0.03},
	}
)

// maxFeatures limits the memory, at about 220 bytes per feature with four models.
const maxFeatures = 100_000

// weights holds a row for each feature that a result has touched: a cell shared by all models, then one for each model's slot.
type weights struct {
	rows map[uint32][]cell
}

// sum adds the features' effects to into: the shared ones to into[0], and each model's own to into[slot].
func (w *weights) sum(features []feature, into [][targetCount]gaussian) {
	// Each variance starts at the prior's, and each weight subtracts its variance reduction.
	var squares [sourceCount]float64
	for _, f := range features {
		x := float64(f.value)
		squares[f.source()] += x * x
		prior := &sharedPriorVariances[f.source()]
		for slot, c := range w.rows[f.id] {
			sum := &into[slot]
			sum[successTarget].add(c[successTarget], prior[successTarget], x)
			sum[costTarget].add(c[costTarget], prior[costTarget], x)
			prior = &modelPriorVariances[f.source()]
		}
	}
	for t := range targetCount {
		var shared, own float64
		for s, square := range squares {
			shared, own = shared+sharedPriorVariances[s][t]*square, own+modelPriorVariances[s][t]*square
		}
		into[0][t].variance += shared
		for slot := 1; slot < len(into); slot++ {
			into[slot][t].variance += own
		}
	}
}

func (b *gaussian) add(w weight, prior, x float64) {
	b.mean += float64(w.mean) * x
	b.variance -= prior * float64(w.varianceReduction) * x * x
}

// correlationFactor multiplies the curvature for the size and text weights of the success target. Those features are
// strongly correlated, so without it their variance would shrink too slowly and the estimate would overfit recent results.
const correlationFactor = 10

// update moves each weight in proportion to its variance, as a Kalman filter with independent weights does.
// gradient and curvature are those of the result's log-likelihood at the mean of the sum.
func (w *weights) update(features []feature, slot, target int, gradient, curvature float64) {
	for _, f := range features {
		row := w.rows[f.id]
		if len(row) <= slot {
			row = append(row, make([]cell, slot+1-len(row))...)
			w.rows[f.id] = row
		}
		x, s := float64(f.value), f.source()
		effectiveCurvature := curvature
		if target == successTarget && s >= fromSize {
			effectiveCurvature *= correlationFactor
		}
		row[0][target].update(sharedPriorVariances[s][target], x, gradient, effectiveCurvature)
		row[slot][target].update(modelPriorVariances[s][target], x, gradient, effectiveCurvature)
	}
}

// forgettingRate is the fraction of a weight's variance reduction that each update discards, so that it can track a change.
const forgettingRate = 0.00015

func (w *weight) update(prior, x, gradient, curvature float64) {
	remainingVariance := 1 - float64(w.varianceReduction)
	w.mean += float32(prior * remainingVariance * x * gradient)
	remainingVariance /= 1 + prior*remainingVariance*x*x*curvature
	w.varianceReduction = float32((1 - remainingVariance) * (1 - forgettingRate))
}

// prune deletes the least observed features once there are more than maxFeatures.
func (w *weights) prune() {
	if len(w.rows) <= maxFeatures {
		return
	}
	for threshold := float32(1) / 256; len(w.rows) > maxFeatures*3/4; threshold *= 1.5 {
		for id, row := range w.rows {
			if row[0][costTarget].varianceReduction < threshold {
				delete(w.rows, id)
			}
		}
	}
}
