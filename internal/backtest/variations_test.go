package backtest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/internal/testenv"
)

// variation is a modelled market around public records of real models' outcomes.
type variation struct {
	name            string
	records, models []string
	perDay, days    int
	// reward is the median, and spread the standard deviation of its log.
	reward, spread, protocol, bondShare float64
	budget, cap                         string
	// costMultiplier, if set, multiplies each cost and leaves it as the only record: the config's prices say nothing of it.
	costMultiplier float64
	// peakAmplitude, from 0 to 1, is how much busier than the mean the busiest hour is. peakHour is that hour.
	peakAmplitude, peakHour float64
	// checked is the share of task families whose wrong answers a public check catches, four times in five.
	checked float64
	// rivals is the most attempts that a prompt's history holds.
	rivals int
}

var (
	gym   = []string{"reasoning-gym-easy", "reasoning-gym-hard"}
	zero  = []string{"zeroeval-gsm8k", "zeroeval-cruxeval-o"}
	toon  = []string{"toon-data"}
	human = []string{"humaneval"}
)

var variations = []variation{
	{name: "other puzzle models", records: gym[:1], models: []string{"gemma-3-27b-it", "llama-3.3-70b-instruct", "llama-4-maverick", "claude-sonnet-4"},
		perDay: 200, days: 14, reward: 0.05, spread: 0.8, protocol: 0.001, bondShare: 0.1, budget: "0.30", cap: "0.05", checked: 0.3, rivals: 2},
	{name: "hard puzzles, evening rush", records: gym[1:], models: []string{"gemma-3-27b-it", "llama-4-scout", "llama-3.3-70b-instruct", "claude-3.5-sonnet"},
		perDay: 300, days: 12, reward: 0.03, spread: 1.2, protocol: 0.0005, bondShare: 0.05, budget: "0.12", cap: "0.03", peakAmplitude: 0.95, peakHour: 20},
	{name: "puzzles for dollars, costUsd only", records: gym, models: []string{"mistral-small-3.1-24b-instruct", "llama-4-maverick", "claude-3.5-sonnet"},
		perDay: 120, days: 20, reward: 2, spread: 0.7, protocol: 0.02, budget: "8", cap: "3", costMultiplier: 150, checked: 0.5, rivals: 3},
	{name: "other code and math models", records: zero, models: []string{"gemini-1.5-flash", "claude-3-haiku-20240307", "Meta-Llama-3.1-70B-Instruct", "gemini-1.5-pro", "claude-3-opus-20240229"},
		perDay: 150, days: 14, reward: 0.03, spread: 1, protocol: 0.001, bondShare: 0.1, budget: "0.10", cap: "0.04", rivals: 4},
	{name: "code, morning rush", records: zero[1:], models: []string{"gpt-3.5-turbo-0125", "claude-3-5-haiku-20241022", "Mistral-Large-2", "gpt-4o-2024-08-06"},
		perDay: 80, days: 10, reward: 0.05, spread: 0.6, protocol: 0.0002, bondShare: 0.2, budget: "0.10", cap: "0.02", peakAmplitude: 0.9, peakHour: 7, rivals: 2},
	{name: "code and math, loose budget", records: zero, models: []string{"Meta-Llama-3.1-8B-Instruct", "gemini-1.5-flash", "claude-3-5-sonnet-20241022"},
		perDay: 100, days: 10, reward: 0.04, spread: 1, protocol: 0.001, bondShare: 0.1, budget: "5", cap: "0.05"},
	{name: "data, tight budget", records: toon, models: []string{"gpt-5.4-nano", "gemini-3.6-flash", "grok-4.5"},
		perDay: 130, days: 10, reward: 0.08, spread: 0.8, protocol: 0.002, bondShare: 0.1, budget: "0.25", cap: "0.06", peakAmplitude: 0.6, peakHour: 14},
	{name: "data for dollars, costUsd only", records: toon, models: []string{"gpt-5.4-nano", "claude-haiku-4-5-20251001", "grok-4.5"},
		perDay: 60, days: 20, reward: 3, spread: 1, protocol: 0.03, bondShare: 0.02, budget: "10", cap: "2.5", costMultiplier: 40},
	{name: "functions, few prompts", records: human, models: []string{"Llama-3-8b-chat-hf", "gpt-3.5-turbo-0125", "gpt-4-turbo-2024-04-09", "gpt-4-0613"},
		perDay: 20, days: 8, reward: 0.10, spread: 0.8, protocol: 0.002, bondShare: 0.1, budget: "0.06", cap: "0.05", checked: 1},
	// No setting was chosen on these.
	{name: "small puzzle models", records: gym, models: []string{"mistral-small-3.1-24b-instruct", "gemma-3-27b-it", "llama-4-scout", "claude-3.5-sonnet"},
		perDay: 220, days: 18, reward: 0.06, spread: 0.7, protocol: 0.002, bondShare: 0.15, budget: "0.25", cap: "0.05", checked: 0.2, rivals: 3, peakAmplitude: 0.4, peakHour: 10},
	{name: "code and math, low fees", records: zero, models: []string{"Meta-Llama-3.1-8B-Instruct", "claude-3-haiku-20240307", "Meta-Llama-3.1-70B-Instruct", "gpt-4o-2024-08-06"},
		perDay: 140, days: 15, reward: 0.02, spread: 1, protocol: 0.0005, bondShare: 0.1, budget: "0.05", cap: "0.02", rivals: 1},
	{name: "data, no strong model", records: toon, models: []string{"gpt-5.4-nano", "claude-haiku-4-5-20251001", "gemini-3.6-flash"},
		perDay: 110, days: 12, reward: 0.05, spread: 1, protocol: 0.001, bondShare: 0.1, budget: "0.20", cap: "0.05"},
}

type record struct {
	ID, Category, Subcategory, Family, Dataset, Format, Text string
	DataChars                                                int
	Outcomes                                                 map[string]backtest.Outcome
	// others are the results of the models that the agent does not have, which stand for other agents.
	others []bool
}

// load gives the records that have an outcome for each of the variation's models, and its config.
func (v *variation) load(t testing.TB) ([]record, *config.Config) {
	t.Helper()
	data := filepath.Join(testenv.RequireSharedDataDir(t), "data")
	var records []record
	for _, name := range v.records {
		require.NoError(t, jsonl.Read(filepath.Join(data, "outcomes", name+".jsonl.gz"), func(_ int, r record) error {
			for _, model := range slices.Sorted(maps.Keys(r.Outcomes)) {
				if !slices.Contains(v.models, model) {
					r.others = append(r.others, *r.Outcomes[model].Pass)
					delete(r.Outcomes, model)
				}
			}
			if len(r.Outcomes) == len(v.models) {
				records = append(records, r)
			}
			return nil
		}))
	}

	text, err := os.ReadFile(filepath.Join(data, "prices.json"))
	require.NoError(t, err)
	var prices map[string]struct{ InputUsdPerMTok, OutputUsdPerMTok string }
	require.NoError(t, json.Unmarshal(text, &prices))
	yaml := fmt.Sprintf("maxCostPerDayUsd: %s\nmaxCostPerPromptUsd: %s\nminimumRewardUsd: 0\nmaxBondUsd: 10\n%smodels:\n", v.budget, v.cap, noPauses)
	for _, name := range v.models {
		yaml += fmt.Sprintf("  - {name: %s, inputUsdPerMTok: %s, outputUsdPerMTok: %s}\n", name, prices[name].InputUsdPerMTok, prices[name].OutputUsdPerMTok)
	}
	return records, parseConfig(t, yaml)
}

// generateTape draws a market: each record at most once, arriving at random and taken by a rival after ten minutes on average.
func (v *variation) generateTape(records []record, cfg *config.Config, seed uint64) []*backtest.Line {
	random := rand.New(rand.NewPCG(seed, 1))
	wait := func(mean time.Duration) time.Duration { return time.Duration(random.ExpFloat64() * float64(mean)) }
	checked := map[string]bool{}
	var lines []*backtest.Line
	now := start
	for _, i := range random.Perm(len(records))[:min(len(records), v.perDay*v.days)] {
		for { // candidates come at twice the mean rate, and are thinned to the hour's own
			now = now.Add(wait(12 * time.Hour / time.Duration(v.perDay)))
			if 2*random.Float64() < 1+v.peakAmplitude*math.Cos((now.Sub(start).Hours()-v.peakHour)*math.Pi/12) {
				break
			}
		}
		r := &records[i]
		if _, decided := checked[r.Family]; !decided {
			checked[r.Family] = random.Float64() < v.checked
		}
		reward := v.reward * math.Exp(v.spread*random.NormFloat64())
		line := &backtest.Line{
			ID: r.ID, PostedAt: now, TakenAt: now.Add(wait(10 * time.Minute)), Category: strings.ToUpper(cmp.Or(r.Subcategory, r.Category)),
			Tags: strings.Fields(r.Dataset + " " + r.Format), Text: r.Text, InputBytes: len(r.Text) + r.DataChars, Checks: checked[r.Family],
			RewardUSD: newAmount(reward), ProtocolUSD: *newAmount(v.protocol), BondUSD: *newAmount(reward * v.bondShare), Outcomes: map[string]backtest.Outcome{},
		}
		for _, other := range random.Perm(len(r.others))[:min(len(r.others), random.IntN(v.rivals+1))] {
			line.History.Attempts++
			if r.others[other] {
				line.History.Passes++
			}
		}
		for _, m := range cfg.Models {
			o := r.Outcomes[m.Name]
			o.Seconds, o.Check = 1+float64(*o.OutputTokens)/50, new(*o.Pass || random.Float64() < 0.2)
			if v.costMultiplier > 0 {
				o.CostUSD = newAmount(m.Cost(*o.InputTokens, *o.OutputTokens).InexactFloat64() * v.costMultiplier)
				o.InputTokens, o.OutputTokens = nil, nil
			}
			line.Outcomes[m.Name] = o
		}
		lines = append(lines, line)
	}
	return lines
}

func newAmount(usd float64) *backtest.Amount {
	return &backtest.Amount{Decimal: decimal.NewFromFloat(usd).Round(6)}
}
