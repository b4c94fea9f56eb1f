package strategy

import (
	"cmp"
	"math"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// durationSafetyFactor is the multiple of its expected duration that a plan must have before the answer is due.
const durationSafetyFactor = 1.5

// evaluation is the agent's state with the values that all prompts of one review share. Its amounts are floats, for scoring plans.
type evaluation struct {
	AgentState
	budgetLeft, costCap, minReward float64
	price                          budgetPrice
	// failCost is the expected cost of one more FAIL, which brings a pause nearer.
	failCost float64
	// stepLimitCount counts the calls of a CUSTOM script that exceeded the step limit.
	stepLimitCount int
}

func (d *Evaluator) newEvaluation(s AgentState) evaluation {
	return evaluation{
		AgentState: s, budgetLeft: numeric.ToFloat(s.BudgetLeftUSD),
		costCap: numeric.ToFloat(d.cfg.MaxCostPerPromptUSD), minReward: numeric.ToFloat(d.cfg.MinimumRewardUSD),
	}
}

// entry is the state of one open prompt. There can be 100,000, so it is kept small: see BenchmarkOpenPromptMemory.
type entry struct {
	prompt *market.Prompt
	// sequence is the order of arrival. marketVersion is that of the last marketUpdate applied to prompt.
	sequence      uint64
	marketVersion int

	planCache pricing.PlanCache
	// reward and bond are in USD. secondsLeft is the time available for an answer.
	reward, bond, paymentProbability, secondsLeft float64

	// compactQuote is the price of the selected plan, and expandedQuote caches its expansion.
	compactQuote  pricing.CompactQuote
	expandedQuote *pricing.Quote
	// listingSkip and quoteSkip are the results of the rules on the prompt and on its quote. skip is the decision, nil on an ACCEPT.
	listingSkip, quoteSkip, skip *skip
	// advised is nil unless a CUSTOM strategy has accepted the prompt.
	advised *advisedQuote
	// stepLimitFailure is set if a script exceeded the step limit on the prompt.
	stepLimitFailure *cachedFailure
	rankItem         rankItem

	// estimatedGeneration and decidedGeneration are values of the evaluator's generation.
	estimatedGeneration, decidedGeneration uint64
	// reportedReason is the reason of the last decision that was reported as changed, if reported is set.
	reportedReason string
	// arrivalRecorded is set once the pacer has counted the prompt.
	decided, reported, arrivalRecorded, removed bool
}

// loadQuote returns the quote, as advised if it was. Decimal arithmetic is slow, so the expansion is cached.
func (e *entry) loadQuote() *pricing.Quote {
	if e.advised != nil {
		return &e.advised.quote
	}
	if e.expandedQuote == nil {
		e.expandedQuote = new(e.compactQuote.Expand())
	}
	return e.expandedQuote
}

// buildDecision leaves the expansion uncached if it was, so that listing the decisions retains no memory.
func (e *entry) buildDecision() Decision {
	cached := e.expandedQuote
	decision := Decision{Prompt: e.prompt, Quote: *e.loadQuote(), Accept: e.skip == nil}
	e.expandedQuote = cached
	if e.skip != nil {
		decision.Reason, decision.Detail = e.skip.reason, e.skip.detail
	}
	return decision
}

func (e *entry) skipReason() string {
	if e.skip == nil {
		return ""
	}
	return e.skip.reason
}

func (e *entry) hasUnreportedChange() bool { return !e.reported || e.reportedReason != e.skipReason() }

// estimatePlans updates the entry's plans, and the amounts that they are scored with.
func (d *Evaluator) estimatePlans(current *evaluation, e *entry) {
	p := e.prompt
	e.listingSkip = d.rules.checkListing(p)
	if _, err := d.pricer.UpdatePlans(&e.planCache, p); err != nil {
		e.listingSkip = cmp.Or(e.listingSkip, d.reportCustomError(current, e, err))
	}
	e.reward, e.bond = numeric.ToFloat(p.RewardUSD), numeric.ToFloat(p.BondUSD)
	e.paymentProbability = d.pricer.EstimatePaymentProbability(p, current.Now)
	e.secondsLeft = math.Inf(1)
	if due := p.Due(current.Now); !due.IsZero() {
		e.secondsLeft = due.Sub(current.Now).Seconds()
	}
	if p.Margin != nil {
		e.reward = max(e.findLowestAsk(), current.minReward)
	}
}

// findLowestAsk returns the lowest reward that any plan would ask, or 0 if none can succeed.
// All plans are scored at that reward, so that the most expensive one does not appear to be the best paid.
func (e *entry) findLowestAsk() float64 {
	const minSuccess = 5e-5 // less rounds to 0 in a quote
	lowest := math.Inf(1)
	for _, plan := range e.planCache.Plans() {
		if success := plan.SuccessProbability * e.paymentProbability; success >= minSuccess {
			lowest = min(lowest, plan.Cost*(1+numeric.ToFloat(*e.prompt.Margin))/success)
		}
	}
	if math.IsInf(lowest, 1) {
		return 0
	}
	return lowest
}

// feasibility orders plans by how close they are to being able to start now. Higher is closer.
type feasibility int

const (
	modelParked feasibility = iota
	overCostCap
	tooSlow
	overBudget
	feasible
)

func (d *Evaluator) checkFeasibility(current *evaluation, e *entry, plan *pricing.Plan) feasibility {
	switch {
	case d.pricer.UsesAnyModel(plan, current.Parked):
		return modelParked
	case plan.Cost > current.costCap || plan.Hold > current.costCap:
		return overCostCap
	case plan.Seconds*durationSafetyFactor > e.secondsLeft:
		return tooSlow
	case plan.Hold > current.budgetLeft:
		return overBudget
	}
	return feasible
}

// estimateProfit is the pricing formula in floats.
func (e *entry) estimateProfit(plan *pricing.Plan) float64 {
	success := plan.SuccessProbability * e.paymentProbability
	return success*e.reward - plan.Cost - (1-success)*e.bond
}

// explorationWeight scales the bonus for uncertain plans. What is learned pays on later prompts, so it is valued at the mean
// payout, which favors trying cheap models on small prompts, plus ownPayoutWeight of this prompt's, where an expensive model may pay.
const explorationWeight, ownPayoutWeight = 0.33, 0.3

// scorePlan returns a plan's expected profit plus its exploration bonus.
func (d *Evaluator) scorePlan(e *entry, plan *pricing.Plan) float64 {
	profit := e.estimateProfit(plan)
	if profit <= 0 {
		return profit
	}
	return profit + explorationWeight*plan.Uncertainty*(d.pacer.meanPayout()+ownPayoutWeight*e.reward*e.paymentProbability)
}

// listOffers returns the cost and score of each plan that is feasible apart from today's budget. It is valid until the next call.
func (d *Evaluator) listOffers(current *evaluation, e *entry) []offer {
	offers, plans := d.pacer.offerBuffer[:0], e.planCache.Plans()
	for i := range plans {
		if plan := &plans[i]; d.checkFeasibility(current, e, plan) >= overBudget {
			offers = append(offers, offer{cost: plan.Cost, profit: d.scorePlan(e, plan), payout: e.reward * e.paymentProbability})
			if d.pricer.UsesModelOrder() {
				break
			}
		}
	}
	d.pacer.offerBuffer = offers
	return offers
}

// selectPlan returns, among the most feasible plans, the one with the highest score net of the budget that it uses.
func (d *Evaluator) selectPlan(current *evaluation, e *entry) *pricing.Plan {
	plans := e.planCache.Plans()
	best, bestFeasibility, bestScore := &plans[0], modelParked, math.Inf(-1)
	for i := range plans {
		plan := &plans[i]
		f, score := d.checkFeasibility(current, e, plan), -plan.Hold
		switch {
		case f >= overBudget && d.pricer.UsesModelOrder():
			score = -float64(i)
		case f == feasible:
			score = d.scorePlan(e, plan) - current.price.perDollar*plan.Cost
			if e.estimateProfit(plan) > 0 {
				score += plan.SuccessProbability * current.failCost
			}
		}
		if f > bestFeasibility || (f == bestFeasibility && score > bestScore) {
			best, bestFeasibility, bestScore = plan, f, score
		}
	}
	return best
}

// decideEntry sets the quote and the skip of an entry whose plans are current. It reports whether the quote may have changed.
func (d *Evaluator) decideEntry(current *evaluation, e *entry) (requoted bool) {
	plan, wasAdvised := &pricing.Plan{}, e.advised != nil
	e.decided, e.skip, e.advised = true, e.listingSkip, nil
	if len(e.planCache.Plans()) > 0 {
		plan = d.selectPlan(current, e)
	} else if e.skip == nil {
		e.skip = skipNoModel
	}
	// Decimals are immutable, so equal pointers imply equal amounts.
	quote := d.pricer.QuotePlan(e.prompt, plan, e.paymentProbability)
	requoted = quote != e.compactQuote || e.prompt.Margin != nil
	if requoted {
		e.compactQuote, e.expandedQuote = quote, nil
		e.quoteSkip = d.rules.checkQuote(e.loadQuote())
	}
	if e.skip == nil {
		e.skip = d.findSkipReason(current, e, plan)
	}
	return requoted || wasAdvised || e.advised != nil
}

// findSkipReason returns the first reason to skip a quoted plan, or nil. Lack of budget today is not one:
// the ledger refuses the start, which is how the agent learns that the budget is exhausted.
func (d *Evaluator) findSkipReason(current *evaluation, e *entry, plan *pricing.Plan) *skip {
	awaitsTriage, quoteSkip := isUntriaged(e.prompt), e.quoteSkip
	if d.custom != nil && !awaitsTriage {
		advisedPlan, customSkip := d.applyCustomStrategy(current, e, plan)
		if customSkip != nil {
			return customSkip
		}
		plan, quoteSkip = advisedPlan, d.rules.checkQuote(e.loadQuote())
	}
	f := d.checkFeasibility(current, e, plan)
	switch {
	case quoteSkip != nil:
		return quoteSkip
	case f == modelParked && e.advised != nil && e.advised.choseModels:
		return skipChosenModelParked
	case f == modelParked:
		return skipParked
	case f == overCostCap:
		return d.rules.holdOverCap
	case f == tooSlow:
		return &skip{ReasonDeadline, "the plan takes about " + e.loadQuote().Duration.Round(time.Second).String() + ", and there is too little time"}
	case awaitsTriage:
		return skipUntriaged
	case f == feasible && d.strategy == config.Paced && d.scorePlan(e, plan) < current.price.perDollar*plan.Cost:
		return skipPaced
	}
	return nil
}
