package scanner

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/market"
)

type candidateMap map[string]*market.Prompt

func (c candidateMap) PutPrompt(key string, p *market.Prompt)         { c[key] = p }
func (c candidateMap) RemovePrompt(key string)                        { delete(c, key) }
func (candidateMap) UpdateMarketPrompts(string, func(*market.Prompt)) {}

type namedMarket struct{ market.Market }

func (namedMarket) Name() string { return "m" }

func TestTheIndexOffersEachOpenPromptUntilItIsAttempted(t *testing.T) {
	candidates := candidateMap{}
	index := NewIndex([]market.Market{namedMarket{}}, candidates)
	apply := func(report Report, ids ...string) int {
		report.Market = "m"
		for _, id := range ids {
			report.Prompts = append(report.Prompts, market.Prompt{Market: "m", ID: id})
		}
		return index.Apply(report, func([]string) map[string]bool { return map[string]bool{"m//old": true} })
	}
	requireCandidates := func(expected ...string) {
		t.Helper()
		require.ElementsMatch(t, expected, slices.Collect(maps.Keys(candidates)))
	}

	require.Equal(t, 4, apply(Report{}, "old", "1", "2", "3"))
	requireCandidates("m//1", "m//2", "m//3")

	index.MarkAttempted(candidates["m//1"])
	index.Refuse(candidates["m//2"], &market.Refusal{Reason: "denied"})
	require.Zero(t, apply(Report{}, "1", "2"))
	requireCandidates("m//2")
	require.Equal(t, "denied", candidates["m//2"].Refusal.Reason)

	apply(Report{Err: errors.New("timeout")})
	requireCandidates("m//2")
	require.Equal(t, 1, apply(Report{Update: market.Update{Partial: true}}, "4"))
	apply(Report{Update: market.Update{Partial: true, Closed: []string{"m//2"}}})
	requireCandidates("m//4")

	index.Clear()
	requireCandidates()
}
