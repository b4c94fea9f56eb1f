package pricing

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
)

// Formula returns the arithmetic of the quote, one equation per line.
func (q Quote) Formula() []string {
	cost := fmt.Sprintf("cost %s = inference %s + tools %s + protocol %s",
		format.USD(q.CostUSD), format.USD(q.InferenceUSD), format.USD(q.ToolsUSD), format.USD(q.ProtocolUSD))
	if !q.CostUSD.Equal(q.InferenceUSD.Add(q.ToolsUSD).Add(q.ProtocolUSD)) {
		cost = fmt.Sprintf("cost %s, as the strategy set it", format.USD(q.CostUSD))
	}
	profit := fmt.Sprintf("expected profit %s = expected %s - cost %s", format.USD(q.ExpectedProfitUSD), format.USD(q.ExpectedUSD), format.USD(q.CostUSD))
	if q.BondUSD.IsPositive() {
		profit += fmt.Sprintf(" - %s of the %s bond", format.Percent(one.Sub(q.Success)), format.USD(q.BondUSD))
	}
	return []string{
		fmt.Sprintf("expected %s = reward %s x P(success) %s", format.USD(q.ExpectedUSD), format.USD(q.RewardUSD), format.Percent(q.Success)),
		cost, profit,
	}
}

// Explain describes how the prompt's success probability and cost were estimated, one line per model.
func (p *Pricer) Explain(prompt *market.Prompt, now time.Time) []string {
	var cache PlanCache
	var lines []string
	estimates, err := p.estimateModels(&cache, prompt)
	if err != nil {
		return []string{format.SanitizeLine(err.Error(), 400)}
	}
	parts := p.learned.splitBySource(cache.features.appendUnpacked(nil))
	for i, e := range estimates {
		m := &p.models[i]
		var explanation string
		switch {
		case p.custom != nil:
			explanation = "from the custom estimator"
		case p.UsesModelOrder():
			explanation = p.history.explain(m, prompt)
		default:
			explanation = p.learned.explain(m, prompt, parts, e)
		}
		lines = append(lines, fmt.Sprintf("%s: right %s of the time, for %s (%s)",
			m.Name, formatPercent(e.Success), format.USD(roundToDecimal(e.CostUSD, costPlaces)), explanation))
	}
	if prompt.Check != nil && !p.UsesModelOrder() {
		lines = append(lines, fmt.Sprintf("the public check catches %s of wrong answers, which a more expensive model can then try",
			formatPercent(p.estimateCatchRate(prompt))))
	}
	if prompt.Payer != nil || prompt.Contest != nil {
		lines = append(lines, fmt.Sprintf("the requester pays %s of the time, going by their record and the base rate of %s",
			formatPercent(p.contests.estimatePayerRate(prompt)), formatPercent(basePaymentRate)))
	}
	if prompt.Contest != nil {
		lines = append(lines, fmt.Sprintf("a right answer wins %s of the time: %d entries so far, %.0f expected by the deadline",
			formatPercent(p.contests.estimateWinRate(prompt, now)), prompt.Contest.Entries, estimateEntryCount(prompt, now)))
	}
	if prompt.Margin != nil {
		lines = append(lines, fmt.Sprintf("the agent names the reward: its cost and a margin of %s at these odds, and at least the floor",
			format.Percent(*prompt.Margin)))
	}
	return lines
}

// sourceEffect is the effect of one source's features, indexed by slot.
type sourceEffect struct {
	name string
	sums [][targetCount]gaussian
}

var sourceNames = [sourceCount]string{
	fromCategory: "category", fromTags: "tags and check", fromRequester: "requester", fromSize: "size", fromPhrases: "text", fromTemplate: "text",
}

// splitBySource sums the features of each source separately.
func (l *learnedEstimator) splitBySource(features []feature) []sourceEffect {
	var parts []sourceEffect
	for i, f := range features {
		name := sourceNames[f.source()]
		if name == "" {
			continue
		}
		if len(parts) == 0 || parts[len(parts)-1].name != name {
			parts = append(parts, sourceEffect{name, make([][targetCount]gaussian, len(l.sums))})
		}
		l.weights.sum(features[i:i+1], parts[len(parts)-1].sums)
	}
	return parts
}

// explain describes how each feature source changes the model's success probability, in percentage points. It reads l.sums.
func (l *learnedEstimator) explain(m *model, p *market.Prompt, parts []sourceEffect, e modelEstimate) string {
	r := l.ensureRecord(m)
	var s signals
	predictProbability := func() float64 {
		in := s.toInputs(m, r, false)
		return l.calibrator.predictLogOdds(&in).toProbability()
	}
	before := predictProbability()
	steps := []string{formatPercent(before) + " before any result"}
	if r.resultCount > 0 {
		steps[0] = fmt.Sprintf("%s on its record of %d", formatPercent(before), r.resultCount)
	}
	step := func(after float64, explanation string) {
		if points := math.Round(100*after) - math.Round(100*before); points != 0 {
			steps = append(steps, fmt.Sprintf("%+.0f %s", points, explanation))
		}
		before = after
	}
	s = computeHistorySignals(p.History)
	step(predictProbability(), "as "+describeHistory(p.History))
	scale := computeShrinkage(l.readEffect(r, successTarget).variance)
	for _, part := range parts {
		s.shared, s.own = s.shared+part.sums[0][successTarget].mean*scale, s.own+part.sums[r.slot][successTarget].mean*scale
		step(predictProbability(), "for its "+part.name)
	}
	step(e.Success, "for the days with no result")

	cost := "the cost is at list prices"
	if list := m.estimateListCost(p); list > 0 && l.readEffect(r, costTarget).mean != 0 {
		cost = fmt.Sprintf("bills make it %.2fx the list estimate", e.CostUSD/list)
	} else if r.billCount > 0 {
		cost = "the cost is from its bills"
	}
	return strings.Join(steps, ", ") + "; " + cost
}

func formatPercent(p float64) string { return format.Percent(roundToDecimal(p, successPlaces)) }
