package pricing

import "github.com/shopspring/decimal"

var one = decimal.NewFromInt(1)

// Terms are the formula's inputs.
type Terms struct {
	// RewardUSD is what reaches the wallet on a PASS.
	RewardUSD decimal.Decimal
	// Success is the probability of being paid, from 0 to 1.
	Success decimal.Decimal

	InferenceUSD decimal.Decimal
	ToolsUSD     decimal.Decimal
	ProtocolUSD  decimal.Decimal
	// BondUSD is the stake that a FAIL loses.
	BondUSD decimal.Decimal
}

// Price applies the formula, exactly:
//
//	expected        = reward x P(success)
//	cost            = inference + tools + protocol
//	expected profit = expected - cost - (1 - P(success)) x bond
func Price(t Terms) Quote {
	q := Quote{
		RewardUSD: t.RewardUSD, Success: t.Success,
		InferenceUSD: t.InferenceUSD, ToolsUSD: t.ToolsUSD, ProtocolUSD: t.ProtocolUSD, BondUSD: t.BondUSD,
	}
	return q.Revise(t.Success, decimal.Sum(t.InferenceUSD, t.ToolsUSD, t.ProtocolUSD))
}

// Revise returns the quote with a new success probability and total cost. The cost components are unchanged.
func (q Quote) Revise(success, costUSD decimal.Decimal) Quote {
	q.Success, q.CostUSD = success, costUSD
	q.ExpectedUSD = q.RewardUSD.Mul(success)
	q.ExpectedProfitUSD = q.ExpectedUSD.Sub(costUSD).Sub(q.BondAtRiskUSD())
	return q
}

// BondAtRiskUSD is the expected loss on the bond.
func (q Quote) BondAtRiskUSD() decimal.Decimal {
	return one.Sub(q.Success).Mul(q.BondUSD)
}

// Ask returns the quote at the minimum reward, of at least floorUSD, whose expected value covers the cost plus margin.
func (q Quote) Ask(margin, floorUSD decimal.Decimal) Quote {
	const tokenPlaces = 6
	q.RewardUSD = floorUSD.RoundCeil(tokenPlaces)
	if q.Success.IsPositive() {
		ask, rest := q.CostUSD.Mul(one.Add(margin)).Add(q.BondAtRiskUSD()).QuoRem(q.Success, tokenPlaces)
		if rest.IsPositive() || margin.IsZero() { // with no margin, an exact ask would earn nothing and be skipped
			ask = ask.Add(decimal.New(1, -tokenPlaces))
		}
		q.RewardUSD = decimal.Max(q.RewardUSD, ask)
	}
	return q.Revise(q.Success, q.CostUSD)
}
