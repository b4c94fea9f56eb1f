package pricing_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

var noon = time.Date(2026, 11, 2, 12, 0, 0, 0, time.UTC)

func newConfig() *config.Config {
	cfg := config.Default()
	cfg.Models = []config.Model{
		{Name: "cheap", InputUSDPerMTok: usd("0.25"), OutputUSDPerMTok: usd("1.25"), MaxOutputTokens: 4096},
		{Name: "expensive", InputUSDPerMTok: usd("3"), OutputUSDPerMTok: usd("15"), CacheWriteUSDPerMTok: usd("3.75"), MaxOutputTokens: 4096},
	}
	return cfg
}

func newPricer() *pricing.Pricer { return pricing.NewPricer(newConfig(), pricing.WorstCaseHolds, nil) }

func newPrompt(text string) market.Prompt {
	return market.Prompt{ID: "1", Category: "CODE", Text: text, RewardUSD: usd("4"), ProtocolUSD: usd("0.02"), ProtocolCapUSD: usd("0.03")}
}

func listPlans(t *testing.T, pricer *pricing.Pricer, p market.Prompt) []pricing.Plan {
	t.Helper()
	var cache pricing.PlanCache
	_, err := pricer.UpdatePlans(&cache, &p)
	require.NoError(t, err)
	return cache.Plans()
}

// quotePlan prices the plan with the given models.
func quotePlan(t *testing.T, pricer *pricing.Pricer, p market.Prompt, models ...string) pricing.Quote {
	t.Helper()
	for _, plan := range listPlans(t, pricer, p) {
		compact := pricer.QuotePlan(&p, &plan, pricer.EstimatePaymentProbability(&p, noon))
		if q := compact.Expand(); slices.Equal(q.Models, models) {
			return q
		}
	}
	require.FailNow(t, "no such plan", models)
	return pricing.Quote{}
}

func quoteSuccess(t *testing.T, pricer *pricing.Pricer, p market.Prompt, models ...string) float64 {
	t.Helper()
	return quotePlan(t, pricer, p, models...).Success.InexactFloat64()
}

func newOutcome(p market.Prompt, model string, result market.Result) pricing.Outcome {
	return pricing.Outcome{Prompt: p, Result: result, EndedAt: noon, Submitted: true, Tries: []pricing.Try{{Model: model, CostUSD: usd("0.001"), Duration: time.Second}}}
}

func toResult(pass bool) market.Result {
	if pass {
		return market.Pass
	}
	return market.Fail
}

func TestHistoryEstimatorCombinesPromptHistoryAndCategoryScore(t *testing.T) {
	cfg := newConfig()
	cfg.Estimator = config.History
	pricer, p := pricing.NewPricer(cfg, pricing.WorstCaseHolds, nil), newPrompt("task")
	require.InDelta(t, 0.7, quoteSuccess(t, pricer, p, "cheap"), 1e-9)
	p.History = market.History{Attempts: 7, Passes: 1}
	require.InDelta(t, (1+3*0.7)/10, quoteSuccess(t, pricer, p, "cheap"), 1e-9)

	require.NoError(t, pricer.Learn(newOutcome(p, "cheap", market.Fail)))
	require.InDelta(t, (1+3*0.56)/10, quoteSuccess(t, pricer, p, "cheap"), 1e-9)
	p.Category = "DATA"
	require.InDelta(t, (1+3*0.7)/10, quoteSuccess(t, pricer, p, "cheap"), 1e-9)
}

func TestLearnedEstimatorStartsNearHistoryEstimator(t *testing.T) {
	for history, expected := range map[market.History]float64{{}: 0.7, {Attempts: 7, Passes: 1}: 0.31, {Attempts: 7, Passes: 7}: 0.91} {
		p := newPrompt("task")
		p.History = history
		require.InDelta(t, expected, quoteSuccess(t, newPricer(), p, "expensive"), 0.12)
	}
}

func TestSuccessIsLearnedFromEachFeatureSource(t *testing.T) {
	for name, makeHard := range map[string]func(*market.Prompt){
		"category":  func(p *market.Prompt) { p.Category = "DATA" },
		"requester": func(p *market.Prompt) { p.Requester = "0xpicky" },
		"tags":      func(p *market.Prompt) { p.Tags = []string{"proof"} },
		"size":      func(p *market.Prompt) { p.InputBytes = 90_000 },
		"text":      func(p *market.Prompt) { p.Text = "Solve this sliding block puzzle in the fewest moves" },
		"history":   func(p *market.Prompt) { p.History = market.History{Attempts: 1} },
	} {
		t.Run(name, func(t *testing.T) {
			pricer, easy := newPricer(), newPrompt("Add up the numbers in the list below")
			hard := easy
			makeHard(&hard)
			for range 80 {
				require.NoError(t, pricer.Learn(newOutcome(easy, "cheap", market.Pass)))
				require.NoError(t, pricer.Learn(newOutcome(hard, "cheap", market.Fail)))
			}
			require.Greater(t, quoteSuccess(t, pricer, easy, "cheap"), 0.8)
			require.Less(t, quoteSuccess(t, pricer, hard, "cheap"), 0.2)
			require.Greater(t, quoteSuccess(t, pricer, easy, "expensive"), quoteSuccess(t, pricer, hard, "expensive")+0.2, "one model's results inform another")
			require.Regexp(t, `-\d+ (for its `+name+`|as other agents)`, pricer.Explain(&hard, noon)[0])
		})
	}
}

func TestOtherAgentsResultsUpdateSharedWeights(t *testing.T) {
	pricer, easy, hard := newPricer(), newPrompt("Add up the numbers in the list below"), newPrompt("Solve this sliding block puzzle in the fewest moves")
	easy.History, hard.History = market.History{Attempts: 2, Passes: 2}, market.History{Attempts: 2}
	for range 10 { // the agent's own entries get no verdict
		require.NoError(t, pricer.Learn(newOutcome(easy, "cheap", market.Void)))
		require.NoError(t, pricer.Learn(newOutcome(hard, "cheap", market.Void)))
	}
	easy.History, hard.History = market.History{}, market.History{}
	require.Greater(t, quoteSuccess(t, pricer, easy, "cheap"), quoteSuccess(t, pricer, hard, "cheap")+0.15)
}

func TestCostIsLearnedFromBillsThatListPricesDoNotExplain(t *testing.T) {
	for _, estimator := range []config.Estimator{config.Learned, config.History} {
		for _, price := range []string{"0", "1"} {
			cfg := newConfig()
			cfg.Estimator, cfg.Models = estimator, []config.Model{{Name: "m", InputUSDPerMTok: usd(price), OutputUSDPerMTok: usd(price)}}
			pricer, p := pricing.NewPricer(cfg, pricing.LikelyHolds, nil), newPrompt("task")
			for i := range 200 {
				o := newOutcome(p, "m", market.Pass)
				o.Tries[0].CostUSD = usd([]string{"0.1", "0.3"}[i%2])
				require.NoError(t, pricer.Learn(o))
			}
			require.InEpsilon(t, 0.2, quotePlan(t, pricer, p, "m").InferenceUSD.InexactFloat64(), 0.2, "%s at %s", estimator, price)
		}
	}
}

func TestRejectedCallDoesNotLowerCostEstimate(t *testing.T) {
	pricer, p := newPricer(), newPrompt("task")
	before := quotePlan(t, pricer, p, "expensive")
	require.NoError(t, pricer.Learn(pricing.Outcome{Prompt: p, Result: market.Fail, Tries: []pricing.Try{{Model: "expensive"}}}))
	after := quotePlan(t, pricer, p, "expensive")
	require.Equal(t, before.InferenceUSD, after.InferenceUSD)
	require.Equal(t, before.Duration, after.Duration)
	require.True(t, after.Success.LessThan(before.Success))
}

func TestModelDegradationIsDetectedWithin40Results(t *testing.T) {
	pricer, random := newPricer(), rand.New(rand.NewPCG(1, 1))
	feed := func(results int, rate float64) {
		for range results {
			require.NoError(t, pricer.Learn(newOutcome(newPrompt("task"), "cheap", toResult(random.Float64() < rate))))
		}
	}
	feed(3000, 0.9)
	require.InDelta(t, 0.9, quoteSuccess(t, pricer, newPrompt("task"), "cheap"), 0.06)
	feed(40, 0.2)
	require.Less(t, quoteSuccess(t, pricer, newPrompt("task"), "cheap"), 0.4)
}

func TestEstimateDecaysTowardPriorOnIdleDays(t *testing.T) {
	pricer, p := newPricer(), newPrompt("task")
	for range 4 {
		require.NoError(t, pricer.Learn(newOutcome(p, "cheap", market.Fail)))
	}
	afterFailures := quoteSuccess(t, pricer, p, "cheap")
	require.Less(t, afterFailures, 0.3)
	pricer.AdvanceTime(noon.AddDate(0, 0, 7))
	require.Greater(t, quoteSuccess(t, pricer, p, "cheap"), afterFailures+0.2)
}

func TestLostAndVoidDoNotLowerSuccess(t *testing.T) {
	pricer, p := newPricer(), newPrompt("task")
	before := quoteSuccess(t, pricer, p, "cheap")
	for range 20 {
		require.NoError(t, pricer.Learn(newOutcome(p, "cheap", market.Lost)))
		require.NoError(t, pricer.Learn(newOutcome(p, "cheap", market.Void)))
		require.NoError(t, pricer.Learn(pricing.Outcome{Prompt: p, Result: market.Fail}))
	}
	require.InDelta(t, before, quoteSuccess(t, pricer, p, "cheap"), 0)
}

func TestVoidWithoutSubmissionChangesNoEstimate(t *testing.T) {
	for _, estimator := range []config.Estimator{config.Learned, config.History} {
		cfg := newConfig()
		cfg.Estimator = estimator
		pricer, p := pricing.NewPricer(cfg, pricing.WorstCaseHolds, nil), newContest(3, market.Payer{})
		p.Check, p.History = &market.Check{Kind: market.CheckSQL}, market.History{Attempts: 4, Passes: 1}
		require.NoError(t, pricer.Learn(newOutcome(p, "cheap", market.Fail)))
		pricer.AdvanceTime(noon.AddDate(0, 0, 3))
		expected := quotePlan(t, pricer, p, "cheap")
		for range 20 {
			require.NoError(t, pricer.Learn(pricing.Outcome{Prompt: p, Result: market.Void, EndedAt: noon.AddDate(0, 0, 3), Tries: []pricing.Try{
				{Model: "cheap", CostUSD: usd("0.4"), Duration: time.Hour, Check: new(false)}, {Model: "expensive", CostUSD: usd("0.4")},
			}}))
		}
		require.Equal(t, expected, quotePlan(t, pricer, p, "cheap"))
	}
}

func TestChainSuccessDependsOnCatchRate(t *testing.T) {
	gain := func(caught bool) float64 {
		pricer, p := newPricer(), newPrompt("task")
		p.Check = &market.Check{Kind: market.CheckSQL}
		for i := range 60 {
			o := newOutcome(p, "cheap", toResult(i%2 == 0))
			o.Tries[0].Check = new(i%2 == 0 || !caught)
			require.NoError(t, pricer.Learn(o))
		}
		return quoteSuccess(t, pricer, p, "cheap", "expensive") - quoteSuccess(t, pricer, p, "cheap")
	}
	require.Greater(t, gain(true), 0.12)
	require.Less(t, gain(false), 0.03)

	require.Len(t, listPlans(t, newPricer(), newPrompt("no check")), 2)
}

func TestHoldCoversTheProtocolCapAndAWorstCaseCall(t *testing.T) {
	cfg, p := newConfig(), newPrompt(strings.Repeat("word ", 2000))
	worst := func(extraBytes int, output int64) float64 {
		return cfg.Models[1].WorstCaseCost(len(p.Text)+extraBytes, output).Add(p.ProtocolCapUSD).InexactFloat64()
	}
	hold := quotePlan(t, newPricer(), p, "expensive").HoldUSD.InexactFloat64()
	require.Greater(t, hold, worst(500, 1024))
	require.Less(t, hold, worst(3000, 2048))

	cfg.MaxCostPerPromptUSD = usd("0.09")
	require.Equal(t, "0.09", quotePlan(t, pricing.NewPricer(cfg, pricing.WorstCaseHolds, nil), p, "expensive").HoldUSD.String(), "the cap still covers a usual reply")
}

func TestACommandCheckCostsSeveralCallsAndToolTime(t *testing.T) {
	cfg, p := newConfig(), newPrompt("fix the tests")
	cfg.Run.ToolUSDPerMinute = usd("0.03")
	pricer := pricing.NewPricer(cfg, pricing.WorstCaseHolds, nil)
	once := quotePlan(t, pricer, p, "cheap")
	p.Check = &market.Check{Kind: market.CheckCommand}
	run := quotePlan(t, pricer, p, "cheap")
	require.Equal(t, []string{"0", "0.01"}, []string{once.ToolsUSD.String(), run.ToolsUSD.String()})
	require.True(t, run.InferenceUSD.GreaterThan(once.InferenceUSD.Mul(usd("4"))))
	require.Greater(t, run.Duration, once.Duration)
}

func newContest(entries int, payer market.Payer) market.Prompt {
	p := newPrompt("write a report")
	p.Requester, p.Contest, p.Payer = "0xA", &market.Contest{Entries: entries}, &payer
	p.PostedAt, p.Deadline = noon.Add(-47*time.Hour), noon.Add(time.Hour)
	return p
}

func TestContestOddsStartFromTheBaseRates(t *testing.T) {
	pricer := newPricer()
	expectedUSD := quotePlan(t, pricer, newContest(29, market.Payer{}), "expensive").ExpectedUSD.InexactFloat64()
	require.InDelta(t, 0.075, expectedUSD, 0.02, "what an entry was counted to be worth")

	late := quoteSuccess(t, pricer, newContest(1, market.Payer{Paid: 20}), "expensive")
	require.Greater(t, late, 0.3)
	require.Less(t, quoteSuccess(t, pricer, newContest(1, market.Payer{Unpaid: 20}), "expensive"), late/10)
	early := newContest(1, market.Payer{Paid: 20})
	early.PostedAt, early.Deadline = noon.Add(-time.Hour), noon.Add(47*time.Hour)
	require.Less(t, quoteSuccess(t, pricer, early, "expensive"), late/5, "most of the field is still to come")
}

func TestContestOddsFollowOwnResults(t *testing.T) {
	p, other := newContest(29, market.Payer{}), newContest(29, market.Payer{})
	other.Requester = "0xB"
	after := func(result market.Result, times int) (same, another float64) {
		pricer := newPricer()
		for range times {
			require.NoError(t, pricer.Learn(newOutcome(p, "expensive", result)))
		}
		return pricer.EstimatePaymentProbability(&p, noon), pricer.EstimatePaymentProbability(&other, noon)
	}
	base, _ := after(market.Void, 0)
	same, another := after(market.Void, 4)
	require.Less(t, same, base/2)
	require.InDelta(t, base, another, 0)
	_, another = after(market.Lost, 100)
	require.Less(t, another, base/2)
	_, another = after(market.Pass, 3)
	require.Greater(t, another, base*2)
}

func TestPlanCacheIsReusedUntilInvalidated(t *testing.T) {
	pricer, p := newPricer(), newPrompt("task")
	var cache pricing.PlanCache
	updatePlans := func() bool { recomputed, _ := pricer.UpdatePlans(&cache, &p); return recomputed }
	require.True(t, updatePlans())
	for i, change := range []func(){
		func() { p.History.Attempts++ },
		func() { p.Category = "DATA" },
		func() { p.ProtocolUSD = usd("0.04") },
		func() { require.NoError(t, pricer.Learn(newOutcome(p, "cheap", market.Pass))) },
		func() { pricer.Configure(newConfig()) },
	} {
		require.False(t, updatePlans())
		change()
		require.True(t, updatePlans(), fmt.Sprint("change ", i))
	}
}

func TestBuiltInEstimatorsAgreeThroughTheInterface(t *testing.T) {
	for name, newEstimator := range map[config.Estimator]func([]config.Model) pricing.Estimator{
		config.Learned: pricing.NewLearnedEstimator, config.History: pricing.NewHistoryEstimator,
	} {
		cfg, p := newConfig(), newPrompt("Add up the numbers in the list below")
		cfg.Estimator = name
		builtIn, wrapped := pricing.NewPricer(cfg, pricing.WorstCaseHolds, nil), pricing.NewPricer(cfg, pricing.WorstCaseHolds, newEstimator(cfg.Models))
		for i := range 20 {
			o := newOutcome(p, cfg.Models[i%2].Name, toResult(i%3 == 0))
			require.NoError(t, builtIn.Learn(o))
			require.NoError(t, wrapped.Learn(o))
		}
		expected, actual := quotePlan(t, builtIn, p, "expensive"), quotePlan(t, wrapped, p, "expensive")
		require.Equal(t, expected.Success, actual.Success)
		require.Equal(t, expected.CostUSD, actual.CostUSD)
		require.Positive(t, newEstimator(nil).Estimate(p, cfg.Models[1]).CostUSD, "a model that the constructor was not given")
	}
}
