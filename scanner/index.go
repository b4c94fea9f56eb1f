package scanner

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/autoagent/autoagent/market"
)

// Candidates receives the open prompts that have not been attempted. strategy.Evaluator implements it.
type Candidates interface {
	// PutPrompt takes ownership of prompt, of which the Index keeps no copy.
	PutPrompt(key string, prompt *market.Prompt)
	RemovePrompt(key string)
	UpdateMarketPrompts(marketName string, apply func(*market.Prompt))
}

// Index is the set of open prompts of all markets, with each market's latest report. It is not safe for concurrent use.
type Index struct {
	candidates Candidates
	// reports is in the config's order, and holds no prompts.
	reports []Report
	// prompts maps a market's name, and then a prompt's key, to the state of each open prompt.
	prompts map[string]map[string]promptState
}

type promptState struct {
	isAttempted bool
	// refusal is set when the operator has denied the reservation, or the public check has failed its preflight.
	refusal *market.Refusal
}

// NewIndex returns an empty index of markets that keeps candidates up to date.
func NewIndex(markets []market.Market, candidates Candidates) *Index {
	index := &Index{candidates: candidates, prompts: map[string]map[string]promptState{}}
	for _, m := range markets {
		index.reports = append(index.reports, Report{Market: m.Name()})
		index.prompts[m.Name()] = map[string]promptState{}
	}
	return index
}

// Reports returns each market's latest report, without its prompts. The caller must not modify them.
func (x *Index) Reports() []Report { return x.reports }

// FindReport returns nil for a market that is not in the index.
func (x *Index) FindReport(marketName string) *Report {
	if i := slices.IndexFunc(x.reports, func(r Report) bool { return r.Market == marketName }); i >= 0 {
		return &x.reports[i]
	}
	return nil
}

// Apply updates the index from a scan, and returns the count of new prompts.
// findAttempted returns which of the new prompts' keys have had their attempt.
func (x *Index) Apply(report Report, findAttempted func(keys []string) map[string]bool) (newCount int) {
	if report.Err == nil {
		newCount = x.applyUpdate(report.Market, &report.Update, findAttempted)
	}
	report.Prompts, report.Closed = nil, nil
	*x.FindReport(report.Market) = report
	return newCount
}

func (x *Index) applyUpdate(marketName string, update *market.Update, findAttempted func([]string) map[string]bool) int {
	states := x.prompts[marketName]
	keys, newKeys := make([]string, len(update.Prompts)), []string(nil)
	for i := range update.Prompts {
		keys[i] = update.Prompts[i].Key()
		if _, known := states[keys[i]]; !known {
			newKeys = append(newKeys, keys[i])
		}
	}
	closedKeys := update.Closed
	if !update.Partial {
		unlisted := maps.Clone(states)
		for _, key := range keys {
			delete(unlisted, key)
		}
		closedKeys = slices.Collect(maps.Keys(unlisted))
	}
	for _, key := range closedKeys {
		delete(states, key)
		x.candidates.RemovePrompt(key)
	}
	attempted := findAttempted(newKeys)
	for _, key := range newKeys {
		states[key] = promptState{isAttempted: attempted[key]}
	}
	for i, key := range keys {
		x.putCandidate(key, update.Prompts[i])
	}
	if update.ApplySharedTerms != nil {
		x.candidates.UpdateMarketPrompts(marketName, update.ApplySharedTerms)
	}
	return len(newKeys)
}

// putCandidate passes on a copy of prompt, if it is open and has not been attempted.
func (x *Index) putCandidate(key string, prompt market.Prompt) {
	state, isOpen := x.prompts[prompt.Market][key]
	if isOpen && !state.isAttempted {
		prompt.Refusal = cmp.Or(state.refusal, prompt.Refusal)
		x.candidates.PutPrompt(key, &prompt)
	}
}

// Replace substitutes a changed version of an open prompt.
func (x *Index) Replace(prompt market.Prompt) { x.putCandidate(prompt.Key(), prompt) }

// Refuse makes an open prompt a SKIP for as long as it stays open.
func (x *Index) Refuse(prompt *market.Prompt, refusal *market.Refusal) {
	x.prompts[prompt.Market][prompt.Key()] = promptState{refusal: refusal}
	x.Replace(*prompt)
}

// MarkAttempted removes an open prompt from the candidates.
func (x *Index) MarkAttempted(prompt *market.Prompt) {
	x.prompts[prompt.Market][prompt.Key()] = promptState{isAttempted: true}
	x.candidates.RemovePrompt(prompt.Key())
}

// Clear removes every prompt, and marks each market as not scanned.
func (x *Index) Clear() {
	for i := range x.reports {
		report := &x.reports[i]
		for key := range x.prompts[report.Market] {
			x.candidates.RemovePrompt(key)
		}
		x.prompts[report.Market] = map[string]promptState{}
		report.Update, report.ScannedAt = market.Update{}, time.Time{}
	}
}
