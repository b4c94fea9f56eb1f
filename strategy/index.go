package strategy

import (
	"cmp"
	"iter"
	"slices"

	"github.com/autoagent/autoagent/market"
)

// promptIndex holds the open prompts by key.
type promptIndex struct {
	entries map[string]*entry
	// arrivalOrder lists the entries oldest first, including removed ones until the next compaction.
	arrivalOrder []*entry
	sequence     uint64
	// marketUpdates is keyed by market name.
	marketUpdates map[string]marketUpdate
	// changedEntries lists the entries that may have an unreported decision.
	changedEntries []*entry
	// untriaged has the expected profit of each entry that was last decided to wait for triage.
	untriaged map[*entry]float64
}

// marketUpdate updates a prompt to its market's current state. Each version replaces the previous one.
type marketUpdate struct {
	apply   func(*market.Prompt)
	version int
}

// PutPrompt adds an open prompt to be decided, or replaces the one with the same key, which is p.Key().
// The evaluator retains p, and market updates modify it.
func (d *Evaluator) PutPrompt(key string, p *market.Prompt) {
	if e := d.entries[key]; e != nil {
		if d.opts.Estimator != nil { // it may read any field, not only those that the cache compares
			e.planCache.Invalidate()
		}
		e.prompt, e.marketVersion = p, 0
		d.invalidateDecisions()
		return
	}
	d.sequence++
	e := &entry{prompt: p, sequence: d.sequence}
	d.entries[key], d.arrivalOrder, d.arrivals.entries = e, append(d.arrivalOrder, e), append(d.arrivals.entries, e)
}

// RemovePrompt removes the prompt with this key, if present.
func (d *Evaluator) RemovePrompt(key string) {
	if e := d.entries[key]; e != nil {
		d.removeFromRanking(e)
		e.removed = true
		delete(d.entries, key)
		delete(d.untriaged, e)
	}
}

// UpdateMarketPrompts registers a change to all of a market's prompts, such as the gas price. It takes constant time:
// apply is called on each prompt, including future ones, before it is next priced.
func (d *Evaluator) UpdateMarketPrompts(marketName string, apply func(*market.Prompt)) {
	d.marketUpdates[marketName] = marketUpdate{apply, d.marketUpdates[marketName].version + 1}
	d.invalidateDecisions()
}

// OpenCount returns the number of open prompts.
func (d *Evaluator) OpenCount() int { return len(d.entries) }

// FindDecision returns the latest decision for key. known is false if the prompt is absent or not yet decided.
func (d *Evaluator) FindDecision(key string) (decision Decision, known bool) {
	if e := d.entries[key]; e != nil && e.decided {
		return e.buildDecision(), true
	}
	return Decision{}, false
}

// Decisions yields the latest decisions: the ACCEPTs in rank order, and then the SKIPs, oldest first.
func (d *Evaluator) Decisions() iter.Seq[Decision] {
	return func(yield func(Decision) bool) {
		more := true
		d.ranked.Ascend(func(s rankItem) bool {
			more = yield(s.entry.buildDecision())
			return more
		})
		for i := 0; more && i < len(d.arrivalOrder); i++ {
			if e := d.arrivalOrder[i]; !e.removed && e.decided && e.skip != nil {
				more = yield(e.buildDecision())
			}
		}
	}
}

// DrainChangedDecisions returns the unreported decisions that are a prompt's first, or whose verdict or reason has changed.
// It returns at most maxSynchronousPrompts, and more reports that others remain.
func (d *Evaluator) DrainChangedDecisions() (changed []Decision, more bool) {
	for ; len(d.changedEntries) > 0 && len(changed) < maxSynchronousPrompts; d.changedEntries = d.changedEntries[1:] {
		changed = append(changed, d.changedEntries[0].drainChange()...)
	}
	if len(d.changedEntries) == 0 {
		d.changedEntries = nil
	}
	return changed, d.changedEntries != nil
}

// DrainChangedDecision returns the unreported decision for key, if any, ahead of the others.
func (d *Evaluator) DrainChangedDecision(key string) []Decision {
	if e := d.entries[key]; e != nil && e.decided {
		return e.drainChange()
	}
	return nil
}

func (e *entry) drainChange() []Decision {
	if e.removed || !e.hasUnreportedChange() {
		return nil
	}
	e.reported, e.reportedReason = true, e.skipReason()
	return []Decision{e.buildDecision()}
}

// SelectPromptForTriage returns the untriaged prompt with the highest expected profit that is worth triage in an open market, or nil.
func (d *Evaluator) SelectPromptForTriage(s AgentState, open func(marketName string) bool) *market.Prompt {
	var best *entry
	for e := range d.untriaged {
		if open(e.prompt.Market) && (best == nil || d.hasHigherProfit(e, best)) && d.IsWorthTriage(s, e.prompt) {
			best = e
		}
	}
	if best == nil {
		return nil
	}
	return best.prompt
}

func (d *Evaluator) hasHigherProfit(a, b *entry) bool {
	return cmp.Or(cmp.Compare(d.untriaged[a], d.untriaged[b]), cmp.Compare(b.sequence, a.sequence)) > 0
}

// compactOrder deletes the removed entries from the arrival order, and returns it.
func (b *promptIndex) compactOrder() []*entry {
	b.arrivalOrder = slices.DeleteFunc(b.arrivalOrder, func(e *entry) bool { return e.removed })
	return b.arrivalOrder
}
