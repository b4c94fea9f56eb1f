package pricing

import (
	"strings"
	"time"

	"github.com/autoagent/autoagent/market"
)

// Base rates, from a public count of Taskmarket (Veyr09/does-it-pay, September 2026): half of the requesters
// had never paid anyone, the median task drew 29 entries, and 2.9% of entries won.
const (
	basePaymentRate = 0.5
	baseEntries     = 29
	// payerPriorWeight is the weight of the base payment rate, in tasks.
	payerPriorWeight = 2
	// entryRatePriorWeight is the weight of the base entry rate, as a fraction of the contest's duration.
	entryRatePriorWeight = 0.1
	// winPriorWeight is the weight, in wins, of the prior that the agent wins as often as other entrants.
	winPriorWeight = 2
	contestWindow  = 1000
)

// contestStats holds the agent's own statistics on requesters and on its win rate.
type contestStats struct {
	payers map[payerKey]decayedRatio
	// winRatio is actual wins over expected wins, in contests that paid someone.
	winRatio decayedRatio
}

type payerKey struct{ market, requester string }

func newPayerKey(p *market.Prompt) payerKey { return payerKey{p.Market, strings.ToLower(p.Requester)} }

// estimatePaymentProbability returns the probability that a correct answer is paid.
func (c *contestStats) estimatePaymentProbability(p *market.Prompt, now time.Time) float64 {
	return c.estimatePayerRate(p) * c.estimateWinRate(p, now)
}

// estimatePayerRate returns the probability that the requester pays anyone.
func (c *contestStats) estimatePayerRate(p *market.Prompt) float64 {
	if p.Payer == nil && p.Contest == nil {
		return 1
	}
	record := c.payers[newPayerKey(p)]
	if p.Payer != nil {
		record.sum += float64(max(p.Payer.Paid, 0))
		record.weight += float64(max(p.Payer.Paid, 0)) + float64(max(p.Payer.Unpaid, 0))
	}
	return record.mean(basePaymentRate, payerPriorWeight)
}

// estimateWinRate returns the probability that a correct answer is selected among the correct answers.
func (c *contestStats) estimateWinRate(p *market.Prompt, now time.Time) float64 {
	if p.Contest == nil {
		return 1
	}
	return min(c.winRatio.mean(1, winPriorWeight)*estimateBaseWinRate(p, now), 1)
}

func estimateBaseWinRate(p *market.Prompt, now time.Time) float64 {
	return 1 / (1 + priorSuccess*estimateEntryCount(p, now))
}

// estimateEntryCount predicts the number of entries at the deadline. The observed rate replaces the base rate as time passes.
func estimateEntryCount(p *market.Prompt, now time.Time) float64 {
	entries := float64(max(p.Contest.Entries, 0))
	if p.PostedAt.IsZero() || !p.Deadline.After(p.PostedAt) {
		return max(entries, baseEntries)
	}
	passed := min(max(now.Sub(p.PostedAt).Seconds()/p.Deadline.Sub(p.PostedAt).Seconds(), 0), 1)
	return entries + (1-passed)*decayedRatio{entries, passed}.mean(baseEntries, entryRatePriorWeight)
}

// recordOutcome updates the statistics with an attempt that submitted an entry.
func (c *contestStats) recordOutcome(o *Outcome) {
	p := &o.Prompt
	if (p.Payer == nil && p.Contest == nil) || o.Result == market.Fail {
		return
	}
	if p.Requester != "" && (o.Result != market.Lost || p.Contest != nil) {
		record := c.payers[newPayerKey(p)]
		record.add(boolToFloat(o.Result != market.Void), 1, contestWindow)
		c.payers[newPayerKey(p)] = record
	}
	if p.Contest != nil && o.Result != market.Void {
		// The time of the entry is not recorded, so the entry count is assumed to be at least baseEntries.
		entryCount := max(float64(p.Contest.Entries), baseEntries)
		c.winRatio.add(boolToFloat(o.Result == market.Pass), priorSuccess/(1+priorSuccess*entryCount), contestWindow)
	}
}
