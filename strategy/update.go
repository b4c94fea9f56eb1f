package strategy

import (
	"maps"
	"slices"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/market"
)

const (
	// maxSynchronousPrompts is the largest number of prompts that are all decided again immediately after any change.
	maxSynchronousPrompts = 128
	// roundDelayPerPrompt delays the rounds over more prompts than that, so that a stream of results cannot saturate a core.
	roundDelayPerPrompt = 100 * time.Microsecond
	// Without a change, decisions expire after the longer of these two, since deadlines and the budget's price depend on time.
	minDecisionTTL, decisionTTLPerPrompt = 2 * time.Second, 2 * time.Millisecond
)

// updateState is the state of the incremental update of decisions.
type updateState struct {
	// current is the latest evaluation. generation increases with each evaluation and each invalidation.
	current    evaluation
	generation uint64
	// arrivals covers the prompts that are not yet ranked, and round covers all the others.
	arrivals, round pass
	roundStartedAt  time.Time
	// outdated is set if an input has changed since the last round started.
	outdated      bool
	decisionCount uint64
	// retainQuotes is set while Decide runs, which returns every quote.
	retainQuotes bool
}

// pass visits its entries twice: to sum their demand on the budget, and then to decide them at the resulting price.
type pass struct {
	entries                   []*entry
	demandCount, decidedCount int
}

// Decide returns a decision for each prompt: the ACCEPTs in rank order, and then the SKIPs, oldest first.
// prompts must hold all the open prompts: new ones count as arrivals, and missing ones are removed.
func (d *Evaluator) Decide(s AgentState, prompts []*market.Prompt) []Decision {
	listed := make(map[string]bool, len(prompts))
	for _, p := range prompts {
		key := p.Key()
		listed[key] = true
		d.PutPrompt(key, p)
	}
	for key := range d.entries {
		if !listed[key] {
			d.RemovePrompt(key)
		}
	}
	d.resetRanking()
	d.retainQuotes = true
	d.UpdateDecisions(s, nil)
	d.retainQuotes, d.changedEntries = false, nil
	return slices.AppendSeq(make([]Decision, 0, len(d.entries)), d.Decisions())
}

// UpdateDecisions decides the new prompts, without work on the others. If there are none, it continues the round that
// decides all prompts again, when one is due. It reports whether work remains.
//
// With more than maxSynchronousPrompts open, it returns once shouldYield, if not nil, returns true, and resumes at the next call.
func (d *Evaluator) UpdateDecisions(s AgentState, shouldYield func() bool) (more bool) {
	d.beginEvaluation(s)
	small, hadArrivals := len(d.entries) <= maxSynchronousPrompts, !d.IsRanked()
	if small || shouldYield == nil {
		shouldYield = func() bool { return false }
	}
	d.advancePass(&d.arrivals, shouldYield)
	if small || !hadArrivals {
		if len(d.round.entries) == 0 && d.isRoundDue() {
			d.round.entries = d.startRound()
		}
		d.advancePass(&d.round, shouldYield)
	}
	d.logPacingAdvice()
	return !d.IsRanked() || len(d.round.entries) > 0
}

// IsRanked reports whether every prompt has been decided, so that the first in the ranking is the best.
func (d *Evaluator) IsRanked() bool { return len(d.arrivals.entries) == 0 }

// DecisionCount returns the number of decisions made so far, including unchanged ones.
func (d *Evaluator) DecisionCount() uint64 { return d.decisionCount }

// invalidateDecisions marks every decision as outdated, and requests a round.
func (d *Evaluator) invalidateDecisions() {
	d.outdated = true
	d.generation++
}

func (d *Evaluator) beginEvaluation(s AgentState) {
	if d.script != nil && d.script.Reload(s.Now) {
		d.revision++
		d.resetRanking()
	}
	if !s.BudgetLeftUSD.Equal(d.current.BudgetLeftUSD) || !maps.Equal(s.Parked, d.current.Parked) ||
		!s.NetTodayUSD.Equal(d.current.NetTodayUSD) || s.FailStreak != d.current.FailStreak {
		d.outdated = true
	}
	if d.roundStartedAt.IsZero() { // the ranking was reset, so the arrivals are a whole round
		d.roundStartedAt, d.outdated = s.Now, false
	}
	d.generation++
	d.pricer.AdvanceTime(s.Now)
	d.pacer.advanceTime(s.Now, s.DayEnd)
	d.current = d.newEvaluation(s)
	d.updateBudgetPrice()
}

func (d *Evaluator) updateBudgetPrice() {
	current := &d.current
	current.price = d.pacer.computeBudgetPrice(current.budgetLeft+numeric.ToFloat(current.SpareUSD), d.strategy == config.Paced)
	current.failCost = d.failRate.estimateFailCost(d.cfg.PauseAfterFails-current.FailStreak, current.price.dayProfit)
}

// resetRanking treats every prompt as an arrival, for when the existing rank keys are not comparable with new ones.
func (d *Evaluator) resetRanking() {
	d.ranked = newRankTree(d.strategy)
	d.pacer.open = demand{}
	d.arrivals, d.round, d.roundStartedAt = pass{entries: d.startRound()}, pass{}, time.Time{}
	for _, e := range d.arrivalOrder {
		e.rankItem = rankItem{}
	}
}

func (d *Evaluator) isRoundDue() bool {
	// Round drops the monotonic clock, which stands still while the machine sleeps.
	since, prompts := d.current.Now.Round(0).Sub(d.roundStartedAt).Abs(), len(d.entries)
	return d.outdated && since >= time.Duration(prompts-maxSynchronousPrompts)*roundDelayPerPrompt || since >= max(minDecisionTTL, time.Duration(prompts)*decisionTTLPerPrompt)
}

func (d *Evaluator) startRound() []*entry {
	d.roundStartedAt, d.outdated, d.pacer.nextOpen = d.current.Now, false, demand{}
	return slices.Clone(d.compactOrder())
}

// advancePass runs at least one step of p.
func (d *Evaluator) advancePass(p *pass, shouldYield func() bool) {
	for p.decidedCount < len(p.entries) {
		if p.demandCount < len(p.entries) {
			d.recordDemand(p.entries[p.demandCount], p == &d.arrivals)
			p.demandCount++
			if p.demandCount == len(p.entries) {
				if p == &d.round {
					d.pacer.open = d.pacer.nextOpen
				}
				d.updateBudgetPrice()
			}
		} else {
			d.rankEntry(p.entries[p.decidedCount])
			p.decidedCount++
		}
		if p.decidedCount < len(p.entries) && shouldYield() {
			return
		}
	}
	*p = pass{}
}

// refreshEntry updates the entry's prompt and plans for the current generation.
func (d *Evaluator) refreshEntry(e *entry) {
	if r := d.marketUpdates[e.prompt.Market]; e.marketVersion != r.version {
		r.apply(e.prompt)
		e.marketVersion = r.version
	} else if e.estimatedGeneration == d.generation {
		return
	}
	e.estimatedGeneration = d.generation
	d.estimatePlans(&d.current, e)
}

// recordDemand adds the entry's demand to the pacer.
func (d *Evaluator) recordDemand(e *entry, arriving bool) {
	if e.removed {
		return
	}
	// An untriaged prompt is likely to be rejected, so it adds no demand until it has a category.
	d.refreshEntry(e)
	if e.listingSkip != nil || isUntriaged(e.prompt) {
		return
	}
	offers := d.listOffers(&d.current, e)
	d.pacer.nextOpen.add(offers)
	if arriving {
		d.pacer.open.add(offers)
	}
	if !e.arrivalRecorded {
		d.pacer.recordArrival(e.prompt.PostedAt, offers)
	}
	e.arrivalRecorded = true
}

// rankEntry decides the entry, and updates its position in the ranking.
func (d *Evaluator) rankEntry(e *entry) {
	if e.removed {
		return
	}
	d.refreshEntry(e)
	requoted := d.decideEntry(&d.current, e)
	d.decisionCount++
	e.decidedGeneration = d.generation
	if e.hasUnreportedChange() {
		d.changedEntries = append(d.changedEntries, e)
	}
	delete(d.untriaged, e)
	if e.skipReason() == ReasonUntriaged {
		d.untriaged[e] = numeric.ToFloat(e.loadQuote().ExpectedProfitUSD)
	}
	switch {
	case e.skip != nil:
		d.removeFromRanking(e)
	case requoted || e.rankItem.ranking == nil || e.rankItem.postedAt != e.prompt.PostedAt:
		if s := newRankItem(d.strategy, e); s != e.rankItem {
			d.removeFromRanking(e)
			e.rankItem = s
			d.ranked.ReplaceOrInsert(s)
		}
	}
	if len(d.entries) > maxSynchronousPrompts && !d.retainQuotes {
		e.expandedQuote = nil // it takes more memory than the rest of the entry
	}
}
