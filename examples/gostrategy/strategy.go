package main

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/strategy"
)

// rankByProfitRate stakes no bond on an answer that it cannot check first, and ranks by profit for each second of work.
func rankByProfitRate(c strategy.Candidate) (strategy.Advice, error) {
	if c.Prompt.BondUSD.IsPositive() && c.Prompt.Check == nil {
		return strategy.Advice{Skip: true, Why: "it has a bond and no public check"}, nil
	}
	seconds := max(c.Quote.Duration, time.Second).Seconds()
	rank := c.Quote.ExpectedProfitUSD.Div(decimal.NewFromFloat(seconds))
	return strategy.Advice{Rank: &rank}, nil
}
