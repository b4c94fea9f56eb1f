package pricing

import (
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

// Estimates are floats. They are rounded to these numbers of decimal places when they enter a Quote.
const (
	successPlaces = 4
	costPlaces    = 8
)

func roundToDecimal(estimate float64, places int32) decimal.Decimal {
	const limit = 1 << 62 // prevents integer overflow
	return decimal.New(int64(min(math.Round(estimate*math.Pow10(int(places))), limit)), -places)
}

// CompactQuote holds the inputs of a Quote in a fifth of its memory. Later changes to the prompt or the config do not affect it.
type CompactQuote struct {
	cfg                                      *config.Config
	margin                                   *decimal.Decimal
	rewardUSD, protocolUSD, bondUSD          decimal.Decimal
	success, inference, tools, hold, seconds float64
	modelIndexes                             [maxPlanLength]uint16
	length                                   uint8
	holdsCostCap                             bool
}

// QuotePlan prices plan. paymentProbability is the result of EstimatePaymentProbability. An empty plan has only the protocol cost.
func (p *Pricer) QuotePlan(prompt *market.Prompt, plan *Plan, paymentProbability float64) CompactQuote {
	return CompactQuote{
		cfg: p.cfg, margin: prompt.Margin, rewardUSD: prompt.RewardUSD, protocolUSD: prompt.ProtocolUSD, bondUSD: prompt.BondUSD,
		success: plan.SuccessProbability * paymentProbability, inference: plan.inference, tools: plan.tools, hold: plan.Hold, seconds: plan.Seconds,
		modelIndexes: plan.modelIndexes, length: plan.length, holdsCostCap: plan.Hold == p.costCap,
	}
}

// Expand applies the formula exactly.
func (c *CompactQuote) Expand() Quote {
	terms := Terms{RewardUSD: c.rewardUSD, ProtocolUSD: c.protocolUSD, BondUSD: c.bondUSD}
	if c.length == 0 {
		return Price(terms)
	}
	terms.Success, terms.InferenceUSD = roundToDecimal(c.success, successPlaces), roundToDecimal(c.inference, costPlaces)
	if c.tools > 0 {
		terms.ToolsUSD = roundToDecimal(c.tools, costPlaces)
	}
	q := Price(terms)
	if c.margin != nil {
		q = q.Ask(*c.margin, c.cfg.MinimumRewardUSD)
	}
	q.Models = make([]string, c.length)
	for i := range q.Models {
		q.Models[i] = c.cfg.Models[c.modelIndexes[i]].Name
	}
	q.HoldUSD = c.cfg.MaxCostPerPromptUSD
	if !c.holdsCostCap {
		q.HoldUSD = roundToDecimal(c.hold, costPlaces)
	}
	q.Duration = time.Duration(c.seconds * float64(time.Second)).Round(time.Millisecond)
	return q
}
