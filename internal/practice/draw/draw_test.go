package draw_test

import (
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/draw"
)

var tasks = []pack.Task{{ID: "a", Answers: map[string]pack.Answer{"m": {Text: "1"}, "n": {Text: "2"}}}, {ID: "b"}, {ID: "c"}}

func generateOffers(seed uint64, median string, n int) []draw.Offer {
	generator := draw.NewGenerator(tasks, config.Practice{Seed: &seed, PromptsPerMinute: 120, MedianRewardUSD: decimal.RequireFromString(median), Rivals: 2})
	offers := make([]draw.Offer, n)
	for i := range offers {
		offers[i] = generator.Next()
	}
	return offers
}

func TestSeedDeterminesOffers(t *testing.T) {
	require.Equal(t, generateOffers(1, "2", 100), generateOffers(1, "2", 100))
	require.NotEqual(t, generateOffers(1, "2", 100), generateOffers(2, "2", 100))
}

func TestOffersFollowConfiguredDistribution(t *testing.T) {
	for _, median := range []string{"0.000001", "0.04", "2", "500"} {
		offers := generateOffers(1, median, 6000)
		var rewards []float64
		for _, offer := range offers {
			require.True(t, offer.RewardUSD.IsPositive())
			require.True(t, offer.RewardUSD.Shift(6).IsInteger() && offer.BondUSD.Shift(6).IsInteger(), "the token has six places")
			require.True(t, offer.BondUSD.LessThan(config.Default().MaxBondUSD))
			require.Equal(t, offer.Task.Answers != nil, offer.Rival != nil, "a rival needs an answer to give")
			rewards = append(rewards, offer.RewardUSD.InexactFloat64())
		}
		for pass := range slices.Chunk(offers, len(tasks)) {
			require.ElementsMatch(t, []string{"a", "b", "c"}, []string{pass[0].Task.ID, pass[1].Task.ID, pass[2].Task.ID})
		}
		slices.Sort(rewards)
		require.InEpsilon(t, decimal.RequireFromString(median).InexactFloat64(), rewards[len(rewards)/2], 0.05)
		require.InEpsilon(t, 50*time.Minute, offers[len(offers)-1].At, 0.05)
	}
}

func TestInitialOffersSpanRewardsAndHaveNoRaces(t *testing.T) {
	for seed := range uint64(100) {
		lowRewardCount := 0
		for _, offer := range generateOffers(seed, "2", draw.InitialOfferCount) {
			require.Zero(t, offer.At)
			require.True(t, offer.Rival == nil || offer.Rival.After >= time.Minute)
			if offer.RewardUSD.LessThan(decimal.New(1, 0)) {
				lowRewardCount++
			}
		}
		require.Equal(t, 3, lowRewardCount)
	}
}
