package pricing

import (
	"cmp"
	"fmt"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

const (
	// priorSuccess is the score of an agent with no results, and priorResults is its weight, in results.
	priorSuccess = 0.7
	priorResults = 4
	// scoreAttempts is the weight of the agent's score, in attempts at the prompt by other agents.
	scoreAttempts = 3
	// scoreWindow is the approximate number of recent results that a score reflects.
	scoreWindow = 200
)

// decayedRatio is a ratio of two exponentially decayed sums.
type decayedRatio struct{ sum, weight float64 }

func (t *decayedRatio) add(value, weight, window float64) {
	decay := 1 - 1/window
	t.sum, t.weight = t.sum*decay+value, t.weight*decay+weight
}

// mean returns the ratio, smoothed toward a prior that has the given weight.
func (t decayedRatio) mean(prior, weight float64) float64 {
	return (t.sum + prior*weight) / (t.weight + weight)
}

// historyEstimator predicts from the prompt's own pass history, adjusted by the agent's score in the category.
type historyEstimator struct {
	models  modelList
	records map[modelCategory]*categoryRecord
}

func newHistoryEstimator(models modelList) *historyEstimator {
	return &historyEstimator{models: models, records: map[modelCategory]*categoryRecord{}}
}

// Estimate implements Estimator.
func (h *historyEstimator) Estimate(prompt market.Prompt, configured config.Model) Estimate {
	index := h.models.upsert(configured)
	return h.estimateModel(&h.models[index], &prompt)
}

type modelCategory struct {
	model    uint64
	category string
}

type categoryRecord struct {
	score decayedRatio
	// costRatio is the actual cost over the list cost, or the actual cost itself for a model listed as free.
	costRatio decayedRatio
}

func (h *historyEstimator) findRecord(m *model, p *market.Prompt) categoryRecord {
	if r := h.records[modelCategory{m.id, p.Category}]; r != nil {
		return *r
	}
	return categoryRecord{}
}

func (h *historyEstimator) estimateModel(m *model, p *market.Prompt) Estimate {
	r := h.findRecord(m, p)
	cost := m.estimateListCost(p) * r.costRatio.mean(1, 1)
	if m.estimateListCost(p) == 0 {
		cost = r.costRatio.mean(0, 1e-9)
	}
	return Estimate{Success: computeHistoryProbability(p.History, r.score.mean(priorSuccess, priorResults)), CostUSD: cost}
}

// Learn implements Estimator.
func (h *historyEstimator) Learn(o Outcome) {
	for observed := range o.iterateObservations(h.models) {
		if observed.model == nil {
			continue
		}
		key := modelCategory{observed.model.id, o.Prompt.Category}
		r := h.records[key]
		if r == nil {
			r = &categoryRecord{}
			h.records[key] = r
		}
		if observed.judged {
			r.score.add(boolToFloat(observed.correct), 1, scoreWindow)
		}
		if observed.billed {
			r.costRatio.add(observed.cost/cmp.Or(observed.model.estimateListCost(&o.Prompt), 1), 1, scoreWindow)
		}
	}
}

func (h *historyEstimator) explain(m *model, p *market.Prompt) string {
	return fmt.Sprintf("%s, and its own score in the category is %s",
		describeHistory(p.History), formatPercent(h.findRecord(m, p).score.mean(priorSuccess, priorResults)))
}

// computeHistoryProbability combines a prompt's pass history with score as the prior.
func computeHistoryProbability(h market.History, score float64) float64 {
	attempts := max(h.Attempts, 0)
	return decayedRatio{float64(min(max(h.Passes, 0), attempts)), float64(attempts)}.mean(score, scoreAttempts)
}

func describeHistory(h market.History) string {
	if h.Attempts <= 0 {
		return "no other agent has tried the prompt"
	}
	return fmt.Sprintf("other agents passed %d of %d", h.Passes, h.Attempts)
}

func boolToFloat(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
