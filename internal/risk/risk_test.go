package risk_test

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

var (
	usd  = decimal.RequireFromString
	noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
)

func defaults() risk.Limits { return risk.Limits{Config: config.Default()} }

func TestDayBoundsDependOnTimeAndZone(t *testing.T) {
	for _, c := range []struct {
		zone, now, start string
		hours            float64
	}{
		{"Asia/Tokyo", "2027-01-02T14:59:59Z", "2027-01-01T15:00:00Z", 24},
		{"Asia/Tokyo", "2027-01-02T15:00:00Z", "2027-01-02T15:00:00Z", 24},
		{"Asia/Kathmandu", "2027-01-02T18:15:00Z", "2027-01-02T18:15:00Z", 24},
		{"America/New_York", "2027-03-14T20:00:00Z", "2027-03-14T05:00:00Z", 23},
		{"America/New_York", "2027-11-07T20:00:00Z", "2027-11-07T04:00:00Z", 25},
		// These zones have a DST transition at midnight, so 00:00 is skipped or repeated.
		{"America/Havana", "2024-03-10T04:30:00Z", "2024-03-09T05:00:00Z", 24},
		{"America/Havana", "2024-03-10T05:00:00Z", "2024-03-10T05:00:00Z", 23},
		{"America/Havana", "2024-11-03T04:30:00Z", "2024-11-03T04:00:00Z", 25},
		{"Asia/Beirut", "2024-03-30T22:00:00Z", "2024-03-30T22:00:00Z", 23},
	} {
		limits := defaults()
		var err error
		limits.Timezone, err = time.LoadLocation(c.zone)
		require.NoError(t, err)
		now, err := time.Parse(time.RFC3339, c.now)
		require.NoError(t, err)
		start, end := limits.DayBounds(now)
		require.Equal(t, c.start, start.UTC().Format(time.RFC3339), "%s at %s", c.zone, c.now)
		require.InDelta(t, c.hours, end.Sub(start).Hours(), 0, "%s at %s", c.zone, c.now)
	}
}

func TestAdmit(t *testing.T) {
	for name, c := range map[string]struct {
		exposure             risk.Exposure
		minUSD, maxUSD, bond string
		hold                 string
		limit                risk.Limit
	}{
		"the requested maximum":   {minUSD: "0.1", maxUSD: "0.3", bond: "0", hold: "0.3"},
		"no more than the cap":    {minUSD: "0.5", maxUSD: "9", bond: "0.5", hold: "0.5"},
		"the budget's last cents": {exposure: risk.Exposure{CommittedUSD: usd("9.97")}, minUSD: "0.03", maxUSD: "0.5", bond: "0.4", hold: "0.03"},
		"over the budget":         {exposure: risk.Exposure{CommittedUSD: usd("9.97")}, minUSD: "0.030001", maxUSD: "0.5", bond: "0", limit: risk.DailyBudget},
		"over the cap":            {minUSD: "0.51", maxUSD: "0.51", bond: "0", limit: risk.CostCap},
		"no slot":                 {exposure: risk.Exposure{InFlight: 5}, minUSD: "0.1", maxUSD: "0.1", bond: "0", limit: risk.Concurrency},
		"too large a bond":        {minUSD: "0.1", maxUSD: "0.1", bond: "0.51", limit: risk.BondCap},
		"the bond is at risk too": {exposure: risk.Exposure{AtRiskUSD: usd("9.7")}, minUSD: "0.1", maxUSD: "0.1", bond: "0.21", limit: risk.AtRiskCap},
	} {
		t.Run(name, func(t *testing.T) {
			hold, err := defaults().Admit(c.exposure, usd(c.minUSD), usd(c.maxUSD), usd(c.bond))
			if c.limit != "" {
				require.ErrorIs(t, err, c.limit)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.hold, hold.String())
		})
	}
}

func TestTheStopLossIsOnTheDaysNet(t *testing.T) {
	var b risk.Breaker
	b.Record(defaults(), noon, market.Pass, usd("5"))
	b.Record(defaults(), noon, market.Fail, usd("-3"))
	require.Empty(t, b.Pause)
	b.Record(defaults(), noon, market.Lost, usd("-3.999999"))
	require.Empty(t, b.Pause)
	b.Record(defaults(), noon, "", usd("-0.000001"))
	require.Equal(t, risk.StopLoss, b.Pause)

	b.Record(defaults(), noon.AddDate(0, 0, 1), market.Pass, usd("9"))
	require.Equal(t, risk.StopLoss, b.Pause, "neither midnight nor a win ends a pause")
}

func TestSmallDailyLossesReachDrawdownLimit(t *testing.T) {
	var b risk.Breaker
	b.Record(defaults(), noon, market.Pass, usd("100"))
	for day := 1; day <= 10; day++ {
		require.Empty(t, b.Pause, "day %d", day)
		b.Record(defaults(), noon.AddDate(0, 0, day), market.Void, usd("-1"))
	}
	require.Equal(t, risk.Drawdown, b.Pause)
}

func TestOnlyFailIncrementsStreakAndOnlyPassResetsIt(t *testing.T) {
	var b risk.Breaker
	for _, result := range []market.Result{market.Fail, market.Pass, market.Fail, market.Fail, market.Lost, market.Fail, market.Void, market.Fail} {
		b.Record(defaults(), noon, result, decimal.Zero)
	}
	require.Equal(t, 4, b.FailStreak)
	b.Resume()
	require.Equal(t, 4, b.FailStreak, "with no pause, resume forgives nothing")
	b.Record(defaults(), noon, market.Fail, usd("-1.5"))
	require.Equal(t, risk.FailStreak, b.Pause)

	b.Resume()
	b.Record(defaults(), noon, market.Fail, usd("-1.5"))
	require.Empty(t, b.Pause, "the loss and the streak count from zero")
}

func TestAClockThatWasFarAheadHidesNoLaterLoss(t *testing.T) {
	var b risk.Breaker
	b.Record(defaults(), noon.AddDate(1, 0, 0), market.Pass, usd("1"))
	b.Record(defaults(), noon, market.Pass, usd("5"))
	b.Record(defaults(), noon.AddDate(0, 0, 1), market.Fail, usd("-2"))
	require.Equal(t, risk.StopLoss, b.Pause)
}
