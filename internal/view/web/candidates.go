package web

import (
	"net/http"

	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/format"
)

// candidatesPage explains why no attempt starts. The open candidates are in the layout.
type candidatesPage struct {
	Decisions     []gauge
	NearestMisses []decisionstats.Decision
}

func (d *Dashboard) loadCandidates(r *http.Request, _ *layout) (p candidatesPage, err error) {
	if d.Ledger == nil {
		return p, nil
	}
	stats, err := decisionstats.Read(r.Context(), d.Ledger.DB)
	total := stats.Accepted
	for _, prompts := range stats.Skipped {
		total += prompts
	}
	if err != nil || total == 0 {
		return p, err
	}
	add := func(name, tone, advice string, prompts int) {
		p.Decisions = append(p.Decisions, gauge{Name: name, Tone: tone, Advice: advice, Used: formatCount(prompts), Share: 100 * percent(prompts) / percent(total)})
	}
	add("ACCEPT", "good", "", stats.Accepted)
	for _, reason := range format.SortKeysByCount(stats.Skipped) {
		add("SKIP "+reason, "faint", control.RemedyForReason(reason), stats.Skipped[reason])
	}
	p.NearestMisses = stats.NearestMisses
	return p, nil
}
