package strategy_test

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

var (
	usd      = decimal.RequireFromString
	midnight = time.Date(2026, 11, 2, 0, 0, 0, 0, time.UTC)
	noon     = newState(midnight.Add(12*time.Hour), "10")
)

func newState(now time.Time, budgetLeft string) strategy.AgentState {
	return strategy.AgentState{Now: now, DayEnd: now.Truncate(24 * time.Hour).Add(24 * time.Hour), BudgetLeftUSD: usd(budgetLeft)}
}

func newConfig(name config.Strategy) *config.Config {
	cfg := config.Default()
	cfg.Strategy, cfg.Categories = name, []string{"CODE", "DATA"}
	cfg.Models = []config.Model{
		{Name: "cheap", InputUSDPerMTok: usd("0.25"), OutputUSDPerMTok: usd("1.25"), MaxOutputTokens: 4096},
		{Name: "expensive", InputUSDPerMTok: usd("3"), OutputUSDPerMTok: usd("15"), MaxOutputTokens: 4096},
	}
	return cfg
}

func newEvaluator(t testing.TB, cfg *config.Config, opts strategy.Options) *strategy.Evaluator {
	t.Helper()
	evaluator, err := strategy.NewEvaluator(cfg, opts)
	require.NoError(t, err)
	return evaluator
}

func newPrompt(id, reward string, changes ...func(*market.Prompt)) *market.Prompt {
	p := &market.Prompt{ID: id, Category: "CODE", Text: "Reverse a list.", RewardUSD: usd(reward), ProtocolUSD: usd("0.02"), ProtocolCapUSD: usd("0.02")}
	for _, change := range changes {
		change(p)
	}
	return p
}

func decideOne(evaluator *strategy.Evaluator, s strategy.AgentState, p *market.Prompt) strategy.Decision {
	return evaluator.Decide(s, []*market.Prompt{p})[0]
}

func joinIDs(decisions []strategy.Decision) string {
	var all []string
	for _, d := range decisions {
		all = append(all, d.Prompt.ID)
	}
	return strings.Join(all, " ")
}

func learnResults(evaluator *strategy.Evaluator, model, cost string, results ...market.Result) {
	for _, result := range results {
		evaluator.Learn(pricing.Outcome{Prompt: *newPrompt("old", "2"), Result: result, Tries: []pricing.Try{{Model: model, CostUSD: usd(cost), Duration: time.Second}}})
	}
}

func TestRuleBoundaries(t *testing.T) {
	for _, c := range []struct{ reward, success, cost, reason string }{
		{"1.00", "0.9", "0.50", ""},
		{"0.999999", "0.9", "0.51", "below_minimum_reward"},
		{"1.00", "0.1", "0.500001", "over_cost_cap"},
		{"1.00", "0.38", "0.38", "not_profitable"},
		{"1.00", "0.380001", "0.38", ""},
	} {
		d := strategy.DecideQuote(config.Default(), pricing.Price(pricing.Terms{RewardUSD: usd(c.reward), Success: usd(c.success), InferenceUSD: usd(c.cost)}))
		require.Equal(t, c.reason, d.Reason, c)
		require.Equal(t, c.reason == "", d.Accept)
	}
}

func TestEachSkipReason(t *testing.T) {
	cfg := newConfig(config.ProfitMax)
	cfg.Requesters.Deny = []string{"0xBAD"}
	for _, c := range []struct {
		reason, reward string
		change         func(*market.Prompt)
	}{
		{"", "4", func(*market.Prompt) {}},
		{"unsupported", "0.1", func(p *market.Prompt) { p.Refusal = &market.Refusal{Reason: "unsupported"} }},
		{"requester", "4", func(p *market.Prompt) { p.Requester = "0xbad" }},
		{"category", "0.1", func(p *market.Prompt) { p.Category = "MATH" }},
		{"below_minimum_reward", "0.99", func(p *market.Prompt) { p.ProtocolUSD = usd("9") }},
		{"over_cost_cap", "4", func(p *market.Prompt) { p.ProtocolUSD = usd("9") }},
		{"over_cost_cap", "4", func(p *market.Prompt) { p.ProtocolCapUSD = usd("0.50") }},
		{"not_profitable", "1", func(p *market.Prompt) { p.History.Attempts, p.BondUSD = 20, usd("0.5") }},
		{"over_bond_cap", "40", func(p *market.Prompt) { p.BondUSD = usd("0.51") }},
		{"deadline", "4", func(p *market.Prompt) { p.Deadline = noon.Now.Add(time.Second) }},
		{"deadline", "4", func(p *market.Prompt) { p.TimeAllowed = time.Second }},
		{"untriaged", "4", func(p *market.Prompt) { p.Category, p.NeedsTriage = "", true }},
		{"below_minimum_reward", "0.5", func(p *market.Prompt) { p.Category, p.NeedsTriage = "", true }},
	} {
		evaluator, p := newEvaluator(t, cfg, strategy.Options{}), newPrompt("1", c.reward, c.change)
		d := decideOne(evaluator, noon, p)
		require.Equal(t, c.reason, d.Reason)
		require.Equal(t, c.reason == "", d.Accept)
		require.True(t, d.Quote.ExpectedUSD.IsPositive(), "a SKIP is priced too")
		require.Equal(t, c.reason == "untriaged", evaluator.IsWorthTriage(noon, p))
		require.False(t, evaluator.IsWorthTriage(newState(noon.Now, "0.01"), p))
		require.Contains(t, evaluator.Explain(d), d.String())
	}

	cfg.Requesters.Allow = []string{"0xGOOD"}
	evaluator := newEvaluator(t, cfg, strategy.Options{})
	require.Equal(t, "requester", decideOne(evaluator, noon, newPrompt("1", "4")).Reason)
	require.True(t, decideOne(evaluator, noon, newPrompt("1", "4", func(p *market.Prompt) { p.Requester = "0xgood" })).Accept)
	require.NoError(t, evaluator.Configure(config.Default()))
	require.Equal(t, "no_model", decideOne(evaluator, noon, newPrompt("1", "4")).Reason)
}

func TestCrowdedContestFromAnUnknownRequesterIsSkipped(t *testing.T) {
	for _, estimator := range []config.Estimator{config.Learned, config.History} {
		cfg := newConfig(config.ProfitMax)
		cfg.Estimator = estimator
		costs38Cents := func(strategy.Candidate) (strategy.Advice, error) {
			return strategy.Advice{CostUSD: new(usd("0.38"))}, nil
		}
		evaluator := newEvaluator(t, cfg, strategy.Options{Custom: costs38Cents})
		p := newPrompt("1", "4")
		require.True(t, decideOne(evaluator, noon, p).Accept)
		p.Contest, p.Payer = &market.Contest{Entries: 29}, &market.Payer{}
		d := decideOne(evaluator, noon, p)
		require.Equal(t, []string{"not_profitable", "0.38"}, []string{d.Reason, d.Quote.CostUSD.String()})
	}
}

func TestEachStrategyPutsItsOwnBestFirst(t *testing.T) {
	prompts := []*market.Prompt{
		newPrompt("skipped", "0.5"),
		newPrompt("thrifty", "2", func(p *market.Prompt) { p.ProtocolUSD = usd("0.001") }),
		newPrompt("sure", "3", func(p *market.Prompt) { p.History = market.History{Attempts: 9, Passes: 9} }),
		newPrompt("rich", "9", func(p *market.Prompt) { p.History.Attempts = 9 }),
		newPrompt("younger", "6", func(p *market.Prompt) { p.PostedAt = noon.Now }),
		newPrompt("older", "6", func(p *market.Prompt) { p.PostedAt = midnight }),
	}
	for name, expected := range map[config.Strategy]string{
		config.ProfitMax:   "older younger sure rich thrifty skipped",
		config.SuccessRate: "sure older younger thrifty rich skipped",
		config.HighReward:  "rich older younger sure thrifty skipped",
		config.LowCompute:  "thrifty older younger sure rich skipped",
	} {
		cfg := newConfig(name)
		cfg.Estimator = config.History
		require.Equal(t, expected, joinIDs(newEvaluator(t, cfg, strategy.Options{}).Decide(noon, prompts)), name)
	}
}

func TestPlansUseOnlyFeasibleModels(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{})
	plan := func(s strategy.AgentState, changes ...func(*market.Prompt)) string {
		d := decideOne(evaluator, s, newPrompt("1", "40", changes...))
		return strings.Join(d.Quote.Models, ">") + d.Reason
	}
	checked := func(p *market.Prompt) { p.Check = &market.Check{Kind: market.CheckSQL} }
	require.Equal(t, "expensive", plan(noon))
	require.Equal(t, "cheap>expensive", plan(noon, checked))
	require.Equal(t, "cheap", plan(noon, func(p *market.Prompt) { p.InputBytes = 300_000 }), "the expensive one's worst case is over the cap")
	require.Equal(t, "cheap", plan(newState(noon.Now, "0.03")), "the expensive one's hold is over what is left")
	require.Equal(t, "cheap", plan(newState(noon.Now, "0")), "it is the budget that refuses this one")

	parked := noon
	parked.Parked = map[string]bool{"expensive": true}
	require.Equal(t, "cheap", plan(parked, checked))
	parked.Parked["cheap"] = true
	require.Equal(t, "cheapparked", plan(parked))
}

func TestFailStreakSelectsMoreReliableModel(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{})
	for range 100 {
		learnResults(evaluator, "cheap", "0.0005", market.Fail, market.Pass, market.Pass, market.Pass)
		learnResults(evaluator, "expensive", "0.02", market.Pass)
	}
	var backlog []*market.Prompt
	for i := range 600 {
		backlog = append(backlog, newPrompt(strconv.Itoa(i), "2"))
	}
	tight := newState(noon.Now, "1")
	require.Equal(t, []string{"cheap"}, evaluator.Decide(tight, backlog)[0].Quote.Models)
	learnResults(evaluator, "cheap", "0.0005", market.Fail, market.Fail, market.Fail)
	tight.FailStreak = 3
	require.Equal(t, []string{"expensive"}, evaluator.Decide(tight, backlog)[0].Quote.Models)
}

func TestTheAgentNamesARewardThatPaysItsMargin(t *testing.T) {
	cfg := newConfig(config.ProfitMax)
	job := newPrompt("1", "0", func(p *market.Prompt) { p.Margin = new(usd("0.5")) })
	d := decideOne(newEvaluator(t, cfg, strategy.Options{}), noon, job)
	require.True(t, d.Accept)
	require.Equal(t, "1", d.Quote.RewardUSD.String(), "the floor")

	cfg.MinimumRewardUSD = decimal.Zero
	d = decideOne(newEvaluator(t, cfg, strategy.Options{}), noon, job)
	require.True(t, d.Accept)
	require.InDelta(t, d.Quote.CostUSD.InexactFloat64()/2, d.Quote.ExpectedProfitUSD.InexactFloat64(), 1e-6)
}

func TestChangedListingIsRepriced(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{})
	for _, p := range []*market.Prompt{
		newPrompt("1", "4"), newPrompt("1", "5"), newPrompt("1", "5", func(p *market.Prompt) { p.BondUSD = usd("0.2") }),
		newPrompt("1", "5", func(p *market.Prompt) { p.History.Attempts = 2 }),
		newPrompt("1", "5", func(p *market.Prompt) { p.Contest = &market.Contest{} }),
	} {
		require.Equal(t, decideOne(newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{}), noon, p).Quote, decideOne(evaluator, noon, p).Quote)
	}
}

func TestGoStrategyIsBoundByTheRules(t *testing.T) {
	custom := func(c strategy.Candidate) (strategy.Advice, error) {
		switch c.Prompt.ID {
		case "fails":
			return strategy.Advice{}, errors.New("no")
		case "panics":
			panic("oops")
		case "declined":
			return strategy.Advice{Skip: true}, nil
		case "impossible":
			return strategy.Advice{Success: new(usd("1.1"))}, nil
		case "hopeless":
			return strategy.Advice{Success: new(usd("0"))}, nil
		case "costly":
			return strategy.Advice{CostUSD: new(usd("0.51"))}, nil
		case "free":
			return strategy.Advice{CostUSD: new(usd("0")), Rank: new(usd("100"))}, nil
		}
		return strategy.Advice{}, nil
	}
	prompts := []*market.Prompt{newPrompt("plain", "9"), newPrompt("poor", "0.5")}
	for _, id := range []string{"fails", "panics", "declined", "impossible", "hopeless", "costly", "free"} {
		prompts = append(prompts, newPrompt(id, "4"))
	}
	decisions := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{Custom: custom}).Decide(noon, prompts)
	var actual []string
	for _, d := range decisions {
		actual = append(actual, d.Prompt.ID+":"+d.Reason)
	}
	require.Equal(t, []string{
		"free:", "plain:", "poor:below_minimum_reward", "fails:custom", "panics:custom", "declined:custom",
		"impossible:custom", "hopeless:not_profitable", "costly:over_cost_cap",
	}, actual)
	require.True(t, decisions[0].Quote.HoldUSD.GreaterThan(usd("0.02")), "a lower cost does not lower the hold")
}

// generateBenchmarkPrompts returns 100,000 prompts of about 400 bytes.
func generateBenchmarkPrompts() []*market.Prompt {
	prompts := make([]*market.Prompt, 100_000)
	for i := range prompts {
		prompts[i] = newPrompt(strconv.Itoa(i), fmt.Sprintf("%d.%02d", i%7, i%100), func(p *market.Prompt) {
			p.BondUSD, p.History = usd("0.10"), market.History{Attempts: i % 4, Passes: i % 4 / 2}
			words := make([]string, 80)
			for word := range words {
				words[word] = strconv.FormatInt(int64(50_000+(word*7919+i%50*104_729)%900_000), 36)
			}
			p.Text = strings.Join(words, " ")
		})
	}
	return prompts
}

func measureLiveBytes() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc)
}

// BenchmarkOpenPromptMemory ranks prompts as the service does, and reports the heap that each retains besides the prompt itself.
func BenchmarkOpenPromptMemory(b *testing.B) {
	prompts := generateBenchmarkPrompts()
	baseline := measureLiveBytes()
	var evaluator *strategy.Evaluator
	for b.Loop() {
		evaluator = newEvaluator(b, newConfig(config.ProfitMax), strategy.Options{})
		for _, p := range prompts {
			evaluator.PutPrompt(p.Key(), p)
		}
		evaluator.UpdateDecisions(noon, nil)
	}
	drainAllChanges(evaluator)
	b.ReportMetric((measureLiveBytes()-baseline)/float64(len(prompts)), "B/prompt")
	runtime.KeepAlive(evaluator)
}

// BenchmarkDecide prices and ranks prompts: when they are new, after a result, and unchanged.
func BenchmarkDecide(b *testing.B) {
	prompts := generateBenchmarkPrompts()
	for _, estimator := range []config.Estimator{config.History, config.Learned} {
		for _, state := range []string{"new", "after a result", "unchanged"} {
			b.Run(string(estimator)+"/"+state, func(b *testing.B) {
				cfg := newConfig(config.ProfitMax)
				cfg.Estimator = estimator
				evaluator := newEvaluator(b, cfg, strategy.Options{})
				for i, p := range prompts[:500] {
					evaluator.Learn(pricing.Outcome{Prompt: *p, Result: market.Pass, Tries: []pricing.Try{{Model: cfg.Models[i%2].Name, CostUSD: usd("0.002")}}})
				}
				for b.Loop() {
					switch state {
					case "new":
						evaluator.Decide(noon, nil)
					case "after a result":
						learnResults(evaluator, "cheap", "0.001", market.Pass)
					}
					evaluator.Decide(noon, prompts)
				}
				b.ReportMetric(float64(b.N*len(prompts))/b.Elapsed().Seconds(), "prompts/s")
			})
		}
	}
}
