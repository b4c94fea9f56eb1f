package pricing

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/market"
)

// Estimator predicts how a model will do on a prompt. The agent builds its plans, quotes and ranking from the predictions.
//
// Its methods are never called concurrently, and must be fast: Estimate runs for every open prompt and model, and again
// after each outcome or change to the prompt or the config. They must not modify the slices or pointers in their arguments.
//
// An Estimator cannot exceed a limit. A prompt is skipped if Estimate panics or returns an invalid value for any model,
// and each model call is held at its worst case whatever the estimate.
type Estimator interface {
	// Estimate predicts the result of giving prompt to model.
	Estimate(prompt market.Prompt, model config.Model) Estimate
	// Learn receives each attempt that called a model, in the order of ending, except those that the agent gave up as VOID.
	// At start-up it receives the ledger's last 10,000, so an Estimator needs no storage. See [Outcome.Verdict].
	Learn(outcome Outcome)
}

// Estimate is a prediction for one prompt and one model. It is a statistic, so it uses floats.
type Estimate struct {
	// Success is the probability, from 0 to 1, that the answer is correct.
	// The agent multiplies it by the probability that a correct answer is paid.
	Success float64
	// CostUSD is the expected cost of the model's calls, without tools and gas. It is finite and not negative.
	CostUSD float64
}

// NewLearnedEstimator returns an untrained `estimator: learned`, to wrap or to compare with. Its outcomes do not
// decay on idle days, since it has no clock. It learns about models, and about any other model once Estimate has been given it.
func NewLearnedEstimator(models []config.Model) Estimator {
	return newLearnedEstimator(newModels(models))
}

// NewHistoryEstimator returns an untrained `estimator: history`. models is as for [NewLearnedEstimator].
func NewHistoryEstimator(models []config.Model) Estimator {
	return newHistoryEstimator(newModels(models))
}

// modelEstimate is an Estimate with the additional statistics that planning uses.
type modelEstimate struct {
	Estimate
	// retrySuccess is Success given that another model has failed the public check.
	retrySuccess float64
	// uncertainty is how much there is still to learn of Success, on the same scale.
	uncertainty float64
	// highCost is a cost that is seldom exceeded.
	highCost float64
}

// withDefaults derives the additional statistics from the priors.
func (e Estimate) withDefaults() modelEstimate {
	retrySuccess := sigmoid(logit(e.Success) + calibratorPriors[retryIndex].mean)
	return modelEstimate{Estimate: e, retrySuccess: retrySuccess, highCost: 2 * e.CostUSD}
}

// appendCustomEstimates appends the validated estimate of each model.
func appendCustomEstimates(estimates []modelEstimate, estimator Estimator, models []model, prompt *market.Prompt) (_ []modelEstimate, err error) {
	defer recoverPanic("Estimate", &err)
	for i := range models {
		e := estimator.Estimate(*prompt, models[i].Model)
		if !(e.Success >= 0 && e.Success <= 1) {
			return nil, fmt.Errorf("the estimator returned Success %v for model %s: return a number from 0 to 1", e.Success, models[i].Name)
		}
		if !(e.CostUSD >= 0) || math.IsInf(e.CostUSD, 0) {
			return nil, fmt.Errorf("the estimator returned CostUSD %v for model %s: return a finite number of 0 or more", e.CostUSD, models[i].Name)
		}
		estimates = append(estimates, e.withDefaults())
	}
	return estimates, nil
}

func recoverPanic(method string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the estimator panicked in %s: %v", method, cause)
	}
}

// observation is the training data of one try.
type observation struct {
	*Try
	// model is nil if the model is no longer configured.
	model *model
	// judged reports whether correct is known.
	judged, correct bool
	// isRetry is set if an earlier model failed the public check.
	isRetry bool
	// billed reports whether cost is that of a call that ran. A call that the provider rejected is neither fast nor cheap.
	billed bool
	cost   float64
}

// isInformative is false for an attempt that called no model, or that the agent gave up for a reason other than its answer.
func (o *Outcome) isInformative() bool {
	return len(o.Tries) > 0 && (o.Result != market.Void || o.Submitted)
}

// iterateObservations yields one observation per try of an informative outcome.
func (o *Outcome) iterateObservations(models modelList) iter.Seq[observation] {
	return func(yield func(observation) bool) {
		if !o.isInformative() {
			return
		}
		isRetry := false
		for i := range o.Tries {
			try := &o.Tries[i]
			observed := observation{Try: try, isRetry: isRetry, cost: numeric.ToFloat(try.CostUSD)}
			observed.correct, observed.judged = o.Verdict(i)
			if index := models.findIndex(try.Model); index >= 0 {
				observed.model = &models[index]
				observed.billed = observed.cost > 0 || observed.model.estimateListCost(&o.Prompt) == 0
			}
			if !yield(observed) {
				return
			}
			isRetry = isRetry || try.failedCheck()
		}
	}
}

// modelList is the models that an estimator knows.
type modelList []model

func (l modelList) findIndex(name string) int {
	return slices.IndexFunc(l, func(m model) bool { return m.Name == name })
}

// upsert adds configured, or updates its prices, and returns its index.
func (l *modelList) upsert(configured config.Model) int {
	index := l.findIndex(configured.Name)
	if index >= 0 && (*l)[index].InputUSDPerMTok.Equal(configured.InputUSDPerMTok) && (*l)[index].OutputUSDPerMTok.Equal(configured.OutputUSDPerMTok) {
		return index
	}
	var all []config.Model
	for i := range *l {
		if i != index {
			all = append(all, (*l)[i].Model)
		}
	}
	*l = newModels(append(all, configured))
	return len(all)
}
