package pricing_test

import (
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/pricing"
)

var usd = decimal.RequireFromString

func TestPriceIsExact(t *testing.T) {
	for _, c := range []struct{ reward, success, bond, expected, profit string }{
		{"4.00", "0.82", "0", "3.28", "2.9"},
		{"0.60", "0.41", "0", "0.246", "-0.134"},
		{"0.60", "0.85", "0", "0.51", "0.13"},
		{"4.00", "0.82", "0.50", "3.28", "2.81"},
	} {
		q := pricing.Price(pricing.Terms{
			RewardUSD: usd(c.reward), Success: usd(c.success), BondUSD: usd(c.bond),
			InferenceUSD: usd("0.31"), ToolsUSD: usd("0.04"), ProtocolUSD: usd("0.03"),
		})
		require.Equal(t, []string{c.expected, "0.38", c.profit}, []string{q.ExpectedUSD.String(), q.CostUSD.String(), q.ExpectedProfitUSD.String()})
	}
}

func generateAmounts() *rapid.Generator[decimal.Decimal] {
	return rapid.Custom(func(t *rapid.T) decimal.Decimal {
		return decimal.New(rapid.Int64Min(0).Draw(t, "digits"), rapid.Int32Range(-25, 2).Draw(t, "exponent"))
	})
}

func TestProfitIsExactAndFloatIsAccurateAtAnyScale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) decimal.Decimal { return generateAmounts().Draw(t, name) }
		reward, inference, tools, protocol, bond := draw("reward"), draw("inference"), draw("tools"), draw("protocol"), draw("bond")
		success := decimal.New(rapid.Int64Range(0, 10_000).Draw(t, "success"), -4)
		q := pricing.Price(pricing.Terms{RewardUSD: reward, Success: success, InferenceUSD: inference, ToolsUSD: tools, ProtocolUSD: protocol, BondUSD: bond})

		expected := reward.Mul(success).Sub(decimal.Sum(inference, tools, protocol)).Sub(usd("1").Sub(success).Mul(bond))
		require.Equal(t, expected.String(), q.ExpectedProfitUSD.String())
		require.InDelta(t, expected.InexactFloat64(), numeric.ToFloat(expected), expected.Abs().InexactFloat64()*1e-15)
	})
}

func TestAskIsTheLeastRewardThatPaysTheMargin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, minValue int64, places int32) decimal.Decimal {
			return decimal.New(rapid.Int64Range(minValue, 10_000).Draw(t, name), -places)
		}
		margin, floor := draw("margin", 0, 4), draw("floor", 0, 4)
		terms := pricing.Terms{Success: draw("success", 1, 4), InferenceUSD: draw("inference", 1, 5), BondUSD: draw("bond", 0, 5)}
		q := pricing.Price(terms).Ask(margin, floor)

		pays := func(q pricing.Quote) bool {
			return q.ExpectedProfitUSD.IsPositive() && !q.ExpectedProfitUSD.LessThan(q.CostUSD.Mul(margin)) && !q.RewardUSD.LessThan(floor)
		}
		require.True(t, pays(q))
		require.True(t, q.RewardUSD.Equal(q.RewardUSD.Truncate(6)))
		terms.RewardUSD = q.RewardUSD.Sub(usd("0.000001"))
		require.False(t, pays(pricing.Price(terms)))
	})
}
