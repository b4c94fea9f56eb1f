package strategy_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

const largePromptCount = 1000

func putPrompt(evaluator *strategy.Evaluator, p *market.Prompt) { evaluator.PutPrompt(p.Key(), p) }

// newLargeEvaluator returns an evaluator that has decided prompts "1" to "1000", each with its number as the reward.
func newLargeEvaluator(t *testing.T) *strategy.Evaluator {
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{})
	for i := 1; i <= largePromptCount; i++ {
		putPrompt(evaluator, newPrompt(strconv.Itoa(i), strconv.Itoa(i)))
	}
	require.False(t, evaluator.UpdateDecisions(noon, nil))
	require.Len(t, drainAllChanges(evaluator), largePromptCount)
	return evaluator
}

func yieldAfterSteps(n int) func() bool {
	return func() bool { n--; return n <= 0 }
}

func nextValidDecision(iterator *strategy.RankedIterator) (strategy.Decision, bool) {
	for {
		if d, found := iterator.Next(); !found || iterator.Revalidate() {
			return d, found
		}
	}
}

func TestANewPromptIsPricedAloneEvenWhenAllTheOthersAreOutOfDate(t *testing.T) {
	evaluator, priced := newLargeEvaluator(t), 0
	learnResults(evaluator, "expensive", "0.001", market.Pass)
	evaluator.UpdateMarketPrompts("", func(p *market.Prompt) { p.ProtocolUSD = usd("0.03"); priced++ })
	later := newState(noon.Now.Add(time.Second), "10")

	putPrompt(evaluator, newPrompt("new", "5000"))
	evaluator.UpdateDecisions(later, nil)
	best, _ := nextValidDecision(evaluator.NewRankedIterator())
	require.Equal(t, "new 0.03", best.Prompt.ID+" "+best.Quote.ProtocolUSD.String())
	require.Equal(t, "new", joinIDs(drainAllChanges(evaluator)))
	require.Equal(t, []int{1, largePromptCount + 1}, []int{priced, int(evaluator.DecisionCount())})

	require.True(t, evaluator.UpdateDecisions(later, yieldAfterSteps(10)), "the others follow in slices")
	require.Equal(t, 1+10, priced)
	putPrompt(evaluator, newPrompt("newer", "6000"))
	require.True(t, evaluator.UpdateDecisions(later, yieldAfterSteps(10)))
	require.Equal(t, "newer", joinIDs(drainAllChanges(evaluator)), "which a new prompt does not wait for")
	require.Equal(t, 1+10+1, priced)
	require.False(t, evaluator.UpdateDecisions(later, nil))
	require.Equal(t, largePromptCount+2, priced)
}

func TestRoundsAreRateLimitedWithManyPrompts(t *testing.T) {
	evaluator := newLargeEvaluator(t)
	for i := range 1000 { // ten seconds, with a result every hundredth of one
		learnResults(evaluator, "expensive", "0.001", market.Pass)
		evaluator.UpdateDecisions(newState(noon.Now.Add(time.Duration(i)*10*time.Millisecond), "10"), yieldAfterSteps(largePromptCount/5))
	}
	require.InDelta(t, 60, evaluator.DecisionCount()/largePromptCount, 50)

	evaluator = newLargeEvaluator(t)
	evaluator.UpdateDecisions(newState(noon.Now.Add(time.Second), "10"), nil)
	require.EqualValues(t, largePromptCount, evaluator.DecisionCount(), "nothing has changed")
	evaluator.UpdateDecisions(newState(noon.Now.Add(3*time.Second), "10"), nil)
	require.EqualValues(t, 2*largePromptCount, evaluator.DecisionCount(), "but the time")
}

func TestOnlyACurrentQuoteIsConfirmed(t *testing.T) {
	evaluator := newLargeEvaluator(t)
	evaluator.UpdateMarketPrompts("", func(p *market.Prompt) {
		switch p.ProtocolUSD = usd("0.04"); p.ID {
		case "1000":
			p.Refusal = &market.Refusal{Reason: "funds"}
		case "999":
			p.RewardUSD = usd("997.5")
		case "998":
			p.RewardUSD = usd("2000")
		}
	})
	evaluator.UpdateDecisions(noon, nil) // too soon for a round
	iterator, started := evaluator.NewRankedIterator(), []strategy.Decision(nil)
	for range 3 {
		d, _ := nextValidDecision(iterator)
		require.Equal(t, "0.04", d.Quote.ProtocolUSD.String())
		started = append(started, d)
		evaluator.RemovePrompt(d.Prompt.Key())
	}
	require.Equal(t, "998 999 997", joinIDs(started))
	require.EqualValues(t, largePromptCount+4, evaluator.DecisionCount())
}

func TestIteratorIsEmptyUntilAllPromptsAreRanked(t *testing.T) {
	evaluator := newLargeEvaluator(t)
	putPrompt(evaluator, newPrompt("cheapest", "1", func(p *market.Prompt) { p.ProtocolUSD = usd("0") }))
	require.NoError(t, evaluator.Configure(newConfig(config.LowCompute)))
	for evaluator.UpdateDecisions(noon, yieldAfterSteps(100)) {
		_, found := evaluator.NewRankedIterator().Next()
		require.False(t, found)
	}
	best, _ := nextValidDecision(evaluator.NewRankedIterator())
	require.Equal(t, "cheapest", best.Prompt.ID)
}

func TestIteratorExcludesPromptsOverItsLimits(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.HighReward), strategy.Options{})
	bond := func(amount string) func(*market.Prompt) { return func(p *market.Prompt) { p.BondUSD = usd(amount) } }
	all := evaluator.Decide(noon, []*market.Prompt{
		newPrompt("bonded", "9", bond("0.5")), newPrompt("far", "8", func(p *market.Prompt) { p.Market = "far" }),
		newPrompt("capped", "7", func(p *market.Prompt) { p.ProtocolCapUSD = usd("0.2") }), newPrompt("plain", "7", bond("0.1")),
	})
	plain, _ := evaluator.FindDecision("//plain")
	for expected, limit := range map[string]func(*strategy.RankedIterator){
		joinIDs(all):          func(*strategy.RankedIterator) {},
		"bonded capped plain": func(l *strategy.RankedIterator) { l.ExcludeMarket("far") },
		"bonded far plain":    func(l *strategy.RankedIterator) { l.LimitHold(plain.Quote.HoldUSD) },
		"far capped plain":    func(l *strategy.RankedIterator) { l.LimitRisk(usd("0.5")) },
		"far capped":          func(l *strategy.RankedIterator) { l.LimitStake("", usd("0.119")) },
	} {
		iterator, actual := evaluator.NewRankedIterator(), []strategy.Decision(nil)
		limit(iterator)
		for d, found := iterator.Next(); found; d, found = iterator.Next() {
			actual = append(actual, d)
		}
		require.ElementsMatch(t, strings.Fields(expected), strings.Fields(joinIDs(actual)))
	}
}

// After any sequence of changes between partial updates, a full round gives the decisions of a new evaluator.
func TestIncrementalDecisionsEqualFullRecomputation(t *testing.T) {
	strategies := []config.Strategy{config.ProfitMax, config.SuccessRate, config.HighReward, config.LowCompute, config.Paced}
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		cfg := newConfig(strategies[random.IntN(len(strategies))])
		evaluator, reference := newEvaluator(t, cfg, strategy.Options{}), newEvaluator(t, cfg, strategy.Options{})
		var open []*market.Prompt
		gas, now, createdCount, reported := usd("0.02"), noon, 0, map[string]string{}
		draw := func(id string) *market.Prompt {
			return newPrompt(id, fmt.Sprintf("%d.%d", random.IntN(4), random.IntN(3)), func(p *market.Prompt) {
				p.PostedAt, p.Deadline = midnight, noon.Now.Add(time.Duration(random.IntN(600))*time.Second)
				p.InputBytes, p.History, p.BondUSD = random.IntN(3)*9000, market.History{Attempts: random.IntN(3)}, decimal.New(random.Int64N(3), -1)
			})
		}
		review := func(shouldYield func() bool) (more bool) {
			more = evaluator.UpdateDecisions(now, shouldYield)
			for _, d := range drainAllChanges(evaluator) {
				reported[d.Prompt.ID] = d.Verdict() + d.Reason
			}
			return more
		}
		for range 150 {
			switch i := random.IntN(len(open) + 1); random.IntN(7) {
			case 0, 1:
				for range random.IntN(20) {
					createdCount++
					open = append(open, draw(strconv.Itoa(createdCount)))
					putPrompt(evaluator, new(*open[len(open)-1]))
				}
			case 2:
				if i < len(open) {
					evaluator.RemovePrompt(open[i].Key())
					open = slices.Delete(open, i, i+1)
				}
			case 3:
				if i < len(open) {
					open[i] = draw(open[i].ID)
					putPrompt(evaluator, new(*open[i]))
				}
			case 4:
				model, result := cfg.Models[i%2].Name, []market.Result{market.Pass, market.Fail}[random.IntN(2)]
				learnResults(evaluator, model, "0.004", result)
				learnResults(reference, model, "0.004", result)
			case 5:
				price := decimal.New(random.Int64N(9), -2)
				gas = price
				evaluator.UpdateMarketPrompts("", func(p *market.Prompt) { p.ProtocolUSD = price })
			case 6:
				cfg = newConfig(strategies[random.IntN(len(strategies))])
				require.NoError(t, evaluator.Configure(cfg))
			}
			now = newState(now.Now.Add(time.Duration(random.IntN(100))*time.Millisecond), strconv.Itoa(1+random.IntN(9)))
			review(yieldAfterSteps(random.IntN(200)))
			nextValidDecision(evaluator.NewRankedIterator())
		}
		for range 2 { // the round under way, and a whole one
			for review(yieldAfterSteps(50)) {
			}
			now = newState(now.Now.Add(time.Minute), "3")
		}
		for review(yieldAfterSteps(50)) {
		}

		for _, p := range open {
			p.ProtocolUSD = gas
		}
		require.NoError(t, reference.Configure(cfg))
		expected := reference.Decide(now, open)
		require.Greater(t, len(expected), 200)
		require.Equal(t, formatDecisions(expected), formatDecisions(slices.Collect(evaluator.Decisions())), "seed %d", seed)
		for _, d := range expected {
			require.Equal(t, d.Verdict()+d.Reason, reported[d.Prompt.ID], "the last reported decision")
		}
	}
}

func formatDecisions(decisions []strategy.Decision) (lines []string) {
	for _, d := range decisions {
		lines = append(lines, fmt.Sprintln(d.Prompt.ID, d, d.Quote))
	}
	return lines
}

func TestTriageSelectsHighestExpectedProfit(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{})
	waits := func(p *market.Prompt) { p.Category, p.NeedsTriage = "", true }
	next := func(open bool) string {
		evaluator.UpdateDecisions(noon, nil)
		return cmp.Or(evaluator.SelectPromptForTriage(noon, func(string) bool { return open }), &market.Prompt{}).ID
	}
	for _, p := range []*market.Prompt{newPrompt("known", "9"), newPrompt("small", "2", waits), newPrompt("large", "5", waits), newPrompt("later", "5", waits)} {
		putPrompt(evaluator, p)
	}
	require.Empty(t, next(false))
	require.Equal(t, "large", next(true))
	putPrompt(evaluator, newPrompt("large", "5"))
	require.Equal(t, "later", next(true))
	evaluator.RemovePrompt("//later")
	require.Equal(t, "small", next(true))
}

func drainAllChanges(evaluator *strategy.Evaluator) (all []strategy.Decision) {
	for more := true; more; {
		var changed []strategy.Decision
		changed, more = evaluator.DrainChangedDecisions()
		all = append(all, changed...)
	}
	return all
}

func TestChangedDecisionsAreDrainedInBatchesOnce(t *testing.T) {
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{})
	for i := 1; i <= largePromptCount; i++ {
		putPrompt(evaluator, newPrompt(strconv.Itoa(i), strconv.Itoa(i)))
	}
	evaluator.UpdateDecisions(noon, nil)
	first, more := evaluator.DrainChangedDecisions()
	require.True(t, more)
	best, _ := nextValidDecision(evaluator.NewRankedIterator())
	require.Equal(t, strconv.Itoa(largePromptCount), joinIDs(evaluator.DrainChangedDecision(best.Prompt.Key())))
	require.Empty(t, evaluator.DrainChangedDecision(best.Prompt.Key()))
	require.Len(t, drainAllChanges(evaluator), largePromptCount-len(first)-1)
}
