package ledger_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/calibration"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

func startWithProbability(f *ledgertest.Fixture, category, probability string) ledger.FencingToken {
	f.T.Helper()
	plan := f.NewPlan("0.4", "0", "0")
	plan.Prompt.Category, plan.Quote.Success = category, parseUSD(probability)
	token, err := f.TryStart(plan)
	require.NoError(f.T, err)
	return token
}

func readProfit(f *ledgertest.Fixture) ledger.Profit {
	f.T.Helper()
	profit, err := f.Reports().ReadProfit(f.T.Context())
	require.NoError(f.T, err)
	return profit
}

// formatBreakdown formats each row as passes/attempts and its net.
func formatBreakdown(b ledger.Breakdown) map[string]string {
	lines := map[string]string{}
	for name, e := range b {
		lines[name] = fmt.Sprintf("%d/%d %s", e.Passes, e.Attempts, e.NetUSD)
	}
	return lines
}

func TestProfitFollowsAnAttemptThroughEveryState(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		token := startWithProbability(f, "CODE\x00", "0.5")
		require.Equal(t, map[string]string{"(none)": "0/1 0"}, formatBreakdown(readProfit(f).ByModel))
		f.MustAdvance(token, ledger.Step{State: ledger.Offered})
		f.MustAdvance(token, ledger.Step{State: ledger.Executing})
		f.MustRecordCall(f.AttemptAccount(token), "0.1", "0.000000000000000001")
		require.Equal(t, map[string]string{"model": "0/1 -0.000000000000000001"}, formatBreakdown(readProfit(f).ByModel))

		unsafe := ledgertest.NewTransfer(market.Reward, "2")
		unsafe.Safe = false
		f.MustAdvance(token, ledger.Step{State: ledger.Verifying, Tries: []pricing.Try{{Model: "model"}, {Model: "expensive"}}, Transfers: []market.Transfer{unsafe}})
		backlog, err := f.Reports().ReadBacklog(t.Context())
		require.NoError(t, err)
		require.Equal(t, "1 2", fmt.Sprint(backlog.AwaitingVerdict, " ", backlog.PendingUSD))

		f.MustAdvance(token, ledger.Step{State: ledger.WrittenOff, Result: market.Void})
		f.SetClock("2027-03-03T12:00:00Z")
		f.MustEnd(token, market.Pass, ledgertest.NewTransfer(market.Reward, "2"))
		profit := readProfit(f)
		require.Equal(t, map[string]string{"expensive": "1/1 1.999999999999999999"}, formatBreakdown(profit.ByModel))
		require.Equal(t, map[string]string{"CODE\x00": "1/1 1.999999999999999999"}, formatBreakdown(profit.ByCategory))
		require.Equal(t, map[string]string{"2027-03-01": "1/1 -0.000000000000000001", "2027-03-03": "0/0 2"}, formatBreakdown(profit.ByDay))
		backlog, err = f.Reports().ReadBacklog(t.Context())
		require.NoError(t, err)
		require.Equal(t, "0 0", fmt.Sprint(backlog.AwaitingVerdict, " ", backlog.PendingUSD))
		f.RequireConsistent()
	})
}

func TestDaysUseTheReadersTimeZone(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		inZone := func(name string) func(*config.Config) {
			zone, err := time.LoadLocation(name)
			require.NoError(t, err)
			return func(cfg *config.Config) { cfg.Timezone = zone }
		}
		earn := func(at, reward string) {
			f.SetClock(at)
			f.MustEnd(f.MustStart("0.1", "0", "0"), market.Pass, ledgertest.NewTransfer(market.Reward, reward))
		}
		f.EditConfig(inZone("UTC"))
		earn("2027-03-01T18:14:00Z", "1")
		earn("2027-03-01T18:15:00Z", "2")
		f.EditConfig(inZone("Asia/Kathmandu"))
		require.Equal(t, map[string]string{"2027-03-01": "1/1 1", "2027-03-02": "1/1 2"}, formatBreakdown(readProfit(f).ByDay))
		earn("2027-03-01T20:00:00Z", "4")
		require.Equal(t, "6", f.MustReadRiskState().Today.RewardUSD.String())
		f.Reopen()
		require.Equal(t, map[string]string{"2027-03-01": "1/1 1", "2027-03-02": "2/2 6"}, formatBreakdown(readProfit(f).ByDay))
		f.EditConfig(inZone("UTC"))
		require.Equal(t, map[string]string{"2027-03-01": "3/3 7"}, formatBreakdown(readProfit(f).ByDay))
		f.RequireConsistent()
	})
}

func TestTheCurveRunsFromZeroToThePresentInFewPoints(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		none, err := f.Reports().ReadCurve(t.Context(), time.Time{}, 10)
		require.NoError(t, err)
		require.Empty(t, none)

		start := f.DB.Now()
		for i := range 80 {
			f.SetClock(start.Add(time.Duration(i) * 12 * time.Hour).Format(time.RFC3339))
			require.NoError(t, f.BookAdjustment(t.Context(), parseUSD("0.3"), "earned"))
			require.NoError(t, f.BookAdjustment(t.Context(), parseUSD("-0.1"), "spent"))
		}
		for since, want := range map[time.Time]string{{}: "16 8", f.DB.Now().Add(-24 * time.Hour): "0.6 0.3"} {
			for _, points := range []int{2, 7, 1000} {
				curve, err := f.Reports().ReadCurve(t.Context(), since, points)
				require.NoError(t, err)
				require.LessOrEqual(t, len(curve), points)
				require.GreaterOrEqual(t, len(curve), min(points, 4))
				require.True(t, curve[0].NetUSD.IsZero())
				last := curve[len(curve)-1]
				require.Equal(t, want, fmt.Sprint(last.NetUSD, " ", last.CostUSD))
				require.Equal(t, f.DB.Now(), last.At)
				require.True(t, slices.IsSortedFunc(curve, func(a, b ledger.CurvePoint) int { return a.At.Compare(b.At) }))
			}
		}
	})
}

func TestCalibrationCountsOnlyJudgedAttempts(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.MustEnd(startWithProbability(f, "A", "0.70"), market.Pass)
		f.MustEnd(startWithProbability(f, "B", "0.75"), market.Fail)
		f.MustEnd(startWithProbability(f, "A", "1"), market.Pass)
		f.MustAdvance(startWithProbability(f, "A", "0.1"), ledger.Step{State: ledger.Ended, Result: market.Lost, Tries: []pricing.Try{{Model: "model"}}})
		f.MustEnd(startWithProbability(f, "A", "0.5"), market.Lost)
		f.MustEnd(startWithProbability(f, "A", "0.5"), market.Void)
		startWithProbability(f, "A", "0.5")
		bins, err := f.Reports().ReadCalibration(t.Context())
		require.NoError(t, err)
		require.Equal(t, []calibration.Bin{
			{From: 0.1, To: 0.2, Attempts: 1, Predicted: 0.1},
			{From: 0.7, To: 0.8, Attempts: 2, Predicted: 0.725, Passed: 0.5},
			{From: 0.9, To: 1, Attempts: 1, Predicted: 1, Passed: 1},
		}, bins)

		page, err := f.ListAttemptsBefore(t.Context(), 0, 2)
		require.NoError(t, err)
		page, err = f.ListAttemptsBefore(t.Context(), page[1].ID, 2)
		require.NoError(t, err)
		require.Equal(t, []int64{5, 4}, []int64{page[0].ID, page[1].ID})
	})
}

func TestInspectDetectsCorruptAggregatesAndRebuildRepairsThem(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.MustEnd(startWithProbability(f, "CODE", "0.5"), market.Pass, ledgertest.NewTransfer(market.Reward, "2"))
		for damage, fault := range map[string]string{
			`UPDATE tallies SET sums = REPLACE(sums, '"2"', '"2.01"')`: `the running sums of "CODE"`,
			`DELETE FROM tallies`:                    `the running sums of "CODE"`,
			`UPDATE day_totals SET reward_usd = '3'`: "is not the sum of its quarter hours",
			`UPDATE totals SET passes = 0`:           "are miscounted",
		} {
			f.MustExec(damage)
			inspection, err := f.Inspect(t.Context())
			require.NoError(t, err)
			require.Contains(t, fmt.Sprint(inspection.Faults), fault)
			require.NoError(t, f.RebuildAggregates(t.Context()))
			f.RequireConsistent()
		}
	})
}
