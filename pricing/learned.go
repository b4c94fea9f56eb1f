package pricing

import (
	"math"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

// The indexes of the calibrator's weights that all models share. Each model's own two follow them.
const (
	biasIndex         = iota
	passesIndex       // by other agents
	failsIndex        // by other agents
	sharedEffectIndex // the features' effect on all models
	modelEffectIndex  // their effect on this model alone
	priceIndex        // more expensive models tend to be better
	retryIndex        // another model has just failed the check
)

// calibratorPriors start the calibrator at the history estimator's prediction, with a small bias toward more expensive models.
var calibratorPriors = [...]gaussian{
	biasIndex: {logit(priorSuccess), 0.65}, passesIndex: {1, 2}, failsIndex: {1, 0.5},
	sharedEffectIndex: {0.7, 0.13}, modelEffectIndex: {0.6, 0.35}, priceIndex: {0.2, 0.023}, retryIndex: {-1, 0.5},
}

// A model's skill is its log-odds relative to the others, and its slope is its additional sensitivity to the prompt.
var skillPrior, slopePrior = gaussian{0, 0.55}, gaussian{0, 0.03}

const (
	// featureVarianceWeight is the fraction of the feature weights' variance that counts as uncertainty. Assuming independence overstates it.
	featureVarianceWeight = 0.05
	// driftVariance is added to the variance of every model's skill at each result, so that an unused model is eventually retried.
	driftVariance = 0.00025
	// costNoiseVariance is the variance of a log cost that no feature explains.
	costNoiseVariance = 0.35
	// A change in a model is detected once its results are e^changeEvidence times more likely with log-odds shifted by changeSize.
	changeSize     = 1.5
	changeEvidence = 7
	// costEpsilon keeps the log of a cost finite for a model that is free.
	costEpsilon = 1e-7
)

// learnedEstimator predicts success and cost from the agent's own results.
//
// Two Bayesian regressions run on a prompt's features: a logistic one for a correct answer, and a linear one for the log
// of the cost. Each weight has a component that all models share, so one model's result informs the others. The calibrator
// then combines that prediction with the prompt's history and each model's skill.
type learnedEstimator struct {
	models      modelList
	weights     weights
	calibrator  logisticModel
	records     map[uint64]*modelRecord
	resultCount int
	// otherAgentsPassRate is the pass rate of other agents, on the prompts that this one took.
	otherAgentsPassRate decayedRatio
	// sums is the latest sum of features, by slot.
	sums [][targetCount]gaussian
}

// modelRecord is a model's state besides its feature weights.
type modelRecord struct {
	// slot is its index in a row of weights. skill and slope are its indexes in the calibrator.
	slot, skill, slope     int
	resultCount, billCount int
	// declineEvidence and improvementEvidence are the CUSUM statistics of change detection.
	declineEvidence, improvementEvidence float64
	// costRatio is the actual cost over the predicted median, which converts a median to a mean. squaredError is that of the log cost.
	costRatio, squaredError decayedRatio
}

// signals holds the calibrator's inputs for a prompt, in log-odds.
type signals struct{ passes, fails, shared, own float64 }

// othersSlot holds the weights of all other agents, treated as one additional model.
const othersSlot = 1

func newLearnedEstimator(models modelList) *learnedEstimator {
	l := &learnedEstimator{models: models, weights: weights{rows: map[uint32][]cell{}}, records: map[uint64]*modelRecord{}, sums: make([][targetCount]gaussian, othersSlot+1)}
	for _, prior := range calibratorPriors {
		l.calibrator.addWeight(prior)
	}
	return l
}

func (l *learnedEstimator) ensureRecord(m *model) *modelRecord {
	r := l.records[m.id]
	if r == nil {
		r = &modelRecord{slot: len(l.sums), skill: l.calibrator.addWeight(skillPrior), slope: l.calibrator.addWeight(slopePrior)}
		l.records[m.id], l.sums = r, append(l.sums, [targetCount]gaussian{})
	}
	return r
}

// sumFeatures stores the features' effect on every model in l.sums.
func (l *learnedEstimator) sumFeatures(features []feature) {
	clear(l.sums)
	l.weights.sum(features, l.sums)
}

func (l *learnedEstimator) readEffect(r *modelRecord, target int) gaussian {
	shared, own := l.sums[0][target], l.sums[r.slot][target]
	return gaussian{shared.mean + own.mean, shared.variance + own.variance}
}

// computeSignals combines l.sums with the signals of a prompt's history.
func (l *learnedEstimator) computeSignals(r *modelRecord, history signals) signals {
	scale := computeShrinkage(l.readEffect(r, successTarget).variance)
	history.shared, history.own = l.sums[0][successTarget].mean*scale, l.sums[r.slot][successTarget].mean*scale
	return history
}

// computeHistorySignals separates the effects of other agents' passes and fails on the prior log-odds.
func computeHistorySignals(h market.History) signals {
	const maxAttempts = 50
	attempts := float64(max(h.Attempts, 0))
	if attempts == 0 {
		return signals{}
	}
	passes, shrink := min(float64(max(h.Passes, 0)), attempts), min(maxAttempts/attempts, 1)
	return signals{
		passes: math.Log1p(shrink * passes / (scoreAttempts * priorSuccess)),
		fails:  -math.Log1p(shrink * (attempts - passes) / (scoreAttempts * (1 - priorSuccess))),
	}
}

func (s signals) toInputs(m *model, r *modelRecord, isRetry bool) sparseInputs {
	return sparseInputs{
		{biasIndex, 1}, {passesIndex, s.passes}, {failsIndex, s.fails}, {sharedEffectIndex, s.shared}, {modelEffectIndex, s.own},
		{priceIndex, m.relativeLogPrice}, {retryIndex, boolToFloat(isRetry)}, {r.skill, 1}, {r.slope, s.passes + s.fails + s.shared},
	}
}

// Estimate implements Estimator.
func (l *learnedEstimator) Estimate(prompt market.Prompt, configured config.Model) Estimate {
	index := l.models.upsert(configured)
	return l.appendEstimates(nil, &prompt, appendFeatures(nil, &prompt), 0)[index].Estimate
}

// appendEstimates appends one estimate for each model, sharing the work on the features. idleDays is the time since the last result.
func (l *learnedEstimator) appendEstimates(into []modelEstimate, p *market.Prompt, features []feature, idleDays int) []modelEstimate {
	models := l.models
	for i := range models {
		l.ensureRecord(&models[i])
	}
	l.sumFeatures(features)
	history := computeHistorySignals(p.History)
	for i := range models {
		m := &models[i]
		r := l.ensureRecord(m)
		in := l.computeSignals(r, history).toInputs(m, r, false)
		b := l.calibrator.predictLogOdds(&in)
		e := modelEstimate{Success: b.toProbability()}
		if p.Check != nil {
			e.retrySuccess = min(gaussian{b.mean + l.calibrator.mean[retryIndex], b.variance}.toProbability(), e.Success)
		}
		// The uncertainty is scaled between the variance, which is the information in one result, and the standard error.
		deviation := math.Sqrt(b.variance + featureVarianceWeight*l.readEffect(r, successTarget).variance)
		e.uncertainty = e.Success * (1 - e.Success) * deviation * math.Sqrt(deviation)
		e.Success = l.decayTowardPrior(e.Success, p.History, idleDays)

		median := (m.estimateListCost(p) + costEpsilon) * math.Exp(l.readEffect(r, costTarget).mean)
		e.CostUSD = max(median*r.costRatio.mean(1, 2)-costEpsilon, 0)
		e.highCost = max(e.CostUSD, median*math.Exp(math.Sqrt(r.squaredError.mean(0.5, 2)))-costEpsilon)
		into = append(into, e)
	}
	return into
}

// decayTowardPrior counts each day with no result as one result at the prior. Otherwise a few early
// FAILs could make every prompt unprofitable, and no later result would correct the estimate.
func (l *learnedEstimator) decayTowardPrior(success float64, h market.History, idleDays int) float64 {
	if idleDays == 0 {
		return success
	}
	const maxResults = 50
	results := float64(min(l.resultCount, maxResults) + priorResults)
	return max(success, decayedRatio{success * results, results}.mean(computeHistoryProbability(h, priorSuccess), float64(idleDays)))
}

// Learn implements Estimator.
func (l *learnedEstimator) Learn(o Outcome) {
	if !o.isInformative() {
		return
	}
	p := &o.Prompt
	features := appendFeatures(nil, p)
	for observed := range o.iterateObservations(l.models) {
		m := observed.model
		if m == nil {
			continue
		}
		r := l.ensureRecord(m)
		l.sumFeatures(features)
		if observed.judged {
			l.updateSuccessModel(m, r, computeHistorySignals(p.History), features, observed)
		}
		if observed.billed {
			l.updateCostModel(r, features, math.Log((observed.cost+costEpsilon)/(m.estimateListCost(p)+costEpsilon)))
		}
	}
	l.learnFromOtherAgents(p.History, features)
	l.weights.prune()
}

func (l *learnedEstimator) updateSuccessModel(m *model, r *modelRecord, history signals, features []feature, observed observation) {
	all, withoutFeatures := l.computeSignals(r, history).toInputs(m, r, observed.isRetry), history.toInputs(m, r, observed.isRetry)
	if r.detectChange(l.calibrator.predictLogOdds(&all).toProbability(), observed.correct) {
		l.calibrator.inflateVariance(r.skill, skillPrior.variance)
	}
	// The features fit the residual of the calibrator's other inputs.
	b := l.readEffect(r, successTarget)
	b.mean += l.calibrator.predictLogOdds(&withoutFeatures).mean / computeShrinkage(b.variance)
	gradient, curvature := computeDerivatives(b, boolToFloat(observed.correct))
	l.weights.update(features, r.slot, successTarget, gradient, curvature)

	l.calibrator.update(&all, observed.correct)
	for _, other := range l.records {
		l.calibrator.inflateVariance(other.skill, driftVariance)
	}
	l.calibrator.inflateVariance(sharedEffectIndex, driftVariance/4)
	l.calibrator.inflateVariance(modelEffectIndex, driftVariance/4)
	r.resultCount++
	l.resultCount++
}

// learnFromOtherAgents uses a prompt's history as additional results, which train the shared weights on the difficulty of similar prompts.
func (l *learnedEstimator) learnFromOtherAgents(h market.History, features []feature) {
	if h.Attempts <= 0 {
		return
	}
	attempts := float64(h.Attempts)
	passed := min(max(float64(h.Passes)/attempts, 0), 1)
	results := 2 * attempts / (attempts + 1) // attempts at one prompt are correlated
	l.sumFeatures(features)
	b := l.readEffect(&modelRecord{slot: othersSlot}, successTarget)
	b.mean += logit(l.otherAgentsPassRate.mean(0.5, priorResults)) / computeShrinkage(b.variance)
	gradient, curvature := computeDerivatives(b, passed)
	l.weights.update(features, othersSlot, successTarget, results*gradient, results*curvature)
	l.otherAgentsPassRate.add(passed, 1, scoreWindow)
}

// detectChange updates the CUSUM statistics with one result, and reports whether the model's pass rate has shifted.
func (r *modelRecord) detectChange(predicted float64, correct bool) bool {
	evidence := func(shift float64) float64 {
		return boolToFloat(correct)*shift - math.Log1p(predicted*math.Expm1(shift))
	}
	r.declineEvidence, r.improvementEvidence = max(r.declineEvidence+evidence(-changeSize), 0), max(r.improvementEvidence+evidence(changeSize), 0)
	if max(r.declineEvidence, r.improvementEvidence) < changeEvidence {
		return false
	}
	r.declineEvidence, r.improvementEvidence = 0, 0
	return true
}

func (l *learnedEstimator) updateCostModel(r *modelRecord, features []feature, logRatio float64) {
	const warmupCount, outlier = 3, 2.5
	b := l.readEffect(r, costTarget)
	residual, curvature := logRatio-b.mean, 1/(b.variance+costNoiseVariance)
	l.weights.update(features, r.slot, costTarget, residual*curvature, curvature)
	r.billCount++
	if r.billCount > warmupCount { // the first residuals measure the list cost, not the regression
		residual = min(max(residual, -outlier), outlier)
		r.costRatio.add(math.Exp(residual), 1, scoreWindow)
		r.squaredError.add(residual*residual, 1, scoreWindow)
	}
}
