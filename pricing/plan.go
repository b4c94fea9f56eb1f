package pricing

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/market"
)

const (
	// maxPlanLength limits the models in a plan. A fifth model seldom solves what four have failed.
	maxPlanLength = 4
	// A hold covers a reply of preferredOutputTokens where the cost cap allows, and never fewer than minOutputTokens.
	preferredOutputTokens = 1024
	minOutputTokens       = 256
)

// Plan is one way to attempt a prompt: one model, or a chain in which each runs only if the previous fails the public check.
// Its numbers are estimates.
type Plan struct {
	// SuccessProbability is the probability of a correct answer, and Uncertainty how unsure of it the estimator is.
	SuccessProbability, Uncertainty float64
	// Cost is in USD, tools and protocol included.
	Cost float64
	// Hold is the minimum budget that must be available for the plan to start, in USD.
	Hold    float64
	Seconds float64

	inference, tools float64
	modelIndexes     [maxPlanLength]uint16
	length           uint8
}

// PlanCache keeps one prompt's features and plans between calls. The zero value is ready to use.
// There is one per open prompt, so it is kept small.
type PlanCache struct {
	// text and fingerprint identify the version of the prompt that features describes.
	text        string
	fingerprint uint64
	features    packedFeatures

	version               uint64
	protocol, protocolCap float64
	plans                 []Plan
}

// Plans returns the plans that UpdatePlans last computed. They belong to the cache.
func (c *PlanCache) Plans() []Plan { return c.plans }

var fingerprintSeed = maphash.MakeSeed()

// computeFingerprint hashes the fields besides the text that an estimate reads and that a market or triage may change.
func computeFingerprint(p *market.Prompt) uint64 {
	fields := struct {
		category, requester  string
		check                market.CheckKind
		inputBytes, tagCount int
		history              market.History
	}{category: p.Category, requester: p.Requester, inputBytes: p.InputBytes, tagCount: len(p.Tags), history: p.History}
	if p.Check != nil {
		fields.check = p.Check.Kind
	}
	return maphash.Comparable(fingerprintSeed, fields)
}

// UpdatePlans brings the candidate plans in cache up to date, and reports whether it recomputed them.
// With the history estimator they are the single models, in the config's order.
// The error is a custom estimator's invalid value or panic, and leaves no plans.
func (p *Pricer) UpdatePlans(cache *PlanCache, prompt *market.Prompt) (recomputed bool, err error) {
	if fingerprint := computeFingerprint(prompt); fingerprint != cache.fingerprint || prompt.Text != cache.text {
		*cache = PlanCache{text: prompt.Text, fingerprint: fingerprint, plans: cache.plans}
	}
	protocol, protocolCap := numeric.ToFloat(prompt.ProtocolUSD), numeric.ToFloat(prompt.ProtocolCapUSD)
	if cache.version == p.version && cache.protocol == protocol && cache.protocolCap == protocolCap {
		return false, nil
	}
	estimates, err := p.estimateModels(cache, prompt)
	if err != nil {
		cache.version, cache.plans = 0, nil
		return true, err
	}
	cache.version, cache.protocol, cache.protocolCap = p.version, protocol, protocolCap
	plans := p.planBuffer[:0]
	for i, e := range estimates {
		plans = append(plans, p.buildSingleModelPlan(prompt, i, e, cache))
	}
	if prompt.Check != nil && !p.UsesModelOrder() {
		plans = p.appendChains(plans, estimates, prompt)
	}
	p.planBuffer, cache.plans = plans, append(cache.plans[:0], plans...)
	return true, nil
}

// Invalidate makes the next UpdatePlans call the estimator again.
func (c *PlanCache) Invalidate() { c.version = 0 }

// BuildPlan returns the plan that tries the named models in order. cache must be up to date for prompt.
// A prompt with no public check uses only the first.
func (p *Pricer) BuildPlan(cache *PlanCache, prompt *market.Prompt, names []string) (Plan, error) {
	if len(names) == 0 || len(names) > maxPlanLength {
		return Plan{}, fmt.Errorf("models has %d names: give from 1 to %d", len(names), maxPlanLength)
	}
	indexes := make([]int, len(names))
	for i, name := range names {
		indexes[i] = p.models.findIndex(name)
		if indexes[i] < 0 || slices.Contains(names[:i], name) {
			return Plan{}, fmt.Errorf("model %.80q is unknown or repeated: name each of the config's models at most once", name)
		}
	}
	// The first plans are the single models, by index.
	plan := cache.plans[indexes[0]]
	if prompt.Check == nil || len(indexes) == 1 {
		return plan, nil
	}
	estimates, err := p.estimateModels(cache, prompt)
	if err != nil {
		return Plan{}, err
	}
	catchRate := p.estimateCatchRate(prompt)
	reachProbability := (1 - plan.SuccessProbability) * catchRate
	for _, index := range indexes[1:] {
		plan.appendModel(&cache.plans[index], estimates[index], reachProbability, catchRate)
		reachProbability *= (1 - estimates[index].retrySuccess) * catchRate
	}
	return plan, nil
}

// estimateModels returns one estimate per model, which is valid until the next call.
func (p *Pricer) estimateModels(cache *PlanCache, prompt *market.Prompt) ([]modelEstimate, error) {
	estimates := p.estimateBuffer[:0]
	switch {
	case p.custom != nil:
		return appendCustomEstimates(estimates, p.custom, p.models, prompt)
	case p.UsesModelOrder():
		for i := range p.models {
			estimates = append(estimates, p.history.estimateModel(&p.models[i], prompt).withDefaults())
		}
		return estimates, nil
	case cache.features == nil:
		p.featureBuffer = appendFeatures(p.featureBuffer[:0], prompt)
		cache.features = packFeatures(p.featureBuffer)
	default:
		p.featureBuffer = cache.features.appendUnpacked(p.featureBuffer[:0])
	}
	return p.learned.appendEstimates(estimates, prompt, p.featureBuffer, p.idleDays), nil
}

func (p *Pricer) buildSingleModelPlan(prompt *market.Prompt, index int, e modelEstimate, cache *PlanCache) Plan {
	m := &p.models[index]
	plan := Plan{
		SuccessProbability: e.Success, Uncertainty: e.uncertainty,
		Seconds:   p.callSeconds[m.id].mean(defaultCallSeconds, 1) * estimateCallCount(prompt),
		inference: e.CostUSD, tools: p.toolRate * estimateCheckSeconds(prompt),
		modelIndexes: [maxPlanLength]uint16{uint16(index)}, length: 1, //nolint:gosec // a config has far fewer models
	}
	plan.Cost = plan.inference + plan.tools + cache.protocol
	// If the preferred hold exceeds the cost cap, the cap suffices as long as it covers the minimum.
	preferredHold, minHold := e.highCost, e.CostUSD
	if p.holdPolicy == WorstCaseHolds {
		preferredHold = m.computeWorstCaseCost(prompt, m.computeOutputLimit(prompt, e.highCost, preferredOutputTokens))
		minHold = m.computeWorstCaseCost(prompt, m.computeOutputLimit(prompt, e.CostUSD, minOutputTokens))
	}
	fixedHold := max(cache.protocol, cache.protocolCap) + plan.tools
	plan.Hold = max(fixedHold+minHold, min(fixedHold+preferredHold, p.costCap))
	return plan
}

// appendModel extends the plan by the single-model plan next, which runs with reachProbability.
func (plan *Plan) appendModel(next *Plan, e modelEstimate, reachProbability, catchRate float64) {
	plan.modelIndexes[plan.length] = next.modelIndexes[0]
	plan.length++
	plan.SuccessProbability += reachProbability * e.retrySuccess
	plan.Uncertainty = plan.Uncertainty*(1-catchRate*e.retrySuccess) + reachProbability*e.uncertainty
	plan.inference += reachProbability * next.inference
	plan.tools += reachProbability * next.tools
	plan.Cost += reachProbability * (next.inference + next.tools)
	plan.Seconds += reachProbability * next.Seconds
}

// estimateCatchRate returns the fraction of wrong answers that the prompt's public check detects.
func (p *Pricer) estimateCatchRate(prompt *market.Prompt) float64 {
	return p.catchRates[prompt.Check.Kind].mean(priorCatchRate, priorResults)
}

// appendChains appends the plans that escalate to a more expensive model when the public check fails.
func (p *Pricer) appendChains(plans []Plan, estimates []modelEstimate, prompt *market.Prompt) []Plan {
	catchRate := p.estimateCatchRate(prompt)
	order := make([]int, len(estimates))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(estimates[a].CostUSD, estimates[b].CostUSD) })

	// extendChain appends each chain that starts with prefix. reachProbability is that of prefix ending in a failed check.
	var extendChain func(prefix Plan, reachProbability, spent float64, remaining []int)
	extendChain = func(prefix Plan, reachProbability, spent float64, remaining []int) {
		bestSuccess := 0.0
		for i, index := range remaining {
			next, e := plans[index], estimates[index]
			// Skip a more expensive model that is no more likely to succeed, or whose hold would exceed the cost cap.
			if e.retrySuccess+e.uncertainty <= bestSuccess || spent+next.Hold > p.costCap {
				continue
			}
			bestSuccess = e.retrySuccess + e.uncertainty
			chain := prefix
			chain.appendModel(&next, e, reachProbability, catchRate)
			plans = append(plans, chain)
			if chain.length < maxPlanLength {
				extendChain(chain, reachProbability*(1-e.retrySuccess)*catchRate, spent+next.inference+next.tools, remaining[i+1:])
			}
		}
	}
	for i, index := range order {
		first := plans[index]
		extendChain(first, (1-first.SuccessProbability)*catchRate, first.inference+first.tools, order[i+1:])
	}
	return plans
}

// UsesAnyModel reports whether plan includes a model in names.
func (p *Pricer) UsesAnyModel(plan *Plan, names map[string]bool) bool {
	return len(names) > 0 && slices.ContainsFunc(plan.modelIndexes[:plan.length], func(i uint16) bool { return names[p.models[i].Name] })
}

// EstimatePaymentProbability returns the probability that a correct answer is paid: that the requester pays, and selects it.
func (p *Pricer) EstimatePaymentProbability(prompt *market.Prompt, now time.Time) float64 {
	return p.contests.estimatePaymentProbability(prompt, now)
}
