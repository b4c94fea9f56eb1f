package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

func TestARewardIsPendingUntilSafeAndThenCreditedOnce(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		token := f.MustStart("0.10", "0.01", "0.20")
		reward := ledgertest.NewTransfer(market.Reward, "4")
		reward.Safe = false
		attempt := f.MustAdvance(token, ledger.Step{State: ledger.Verifying, Transfers: []market.Transfer{reward}})
		require.Equal(t, "4", attempt.PendingUSD.String())
		require.Equal(t, "0", f.MustReadRiskState().Today.RewardUSD.String())
		require.Equal(t, "0.2", f.MustReadRiskState().AtRiskUSD.String(), "the bond is at risk until the verdict, but the unspent hold is back")

		require.Equal(t, "0", f.MustAdvance(token, ledger.Step{Transfers: []market.Transfer{}}).PendingUSD.String(), "reorganised away")
		reward.Safe = true
		f.MustAdvance(token, ledger.Step{Transfers: []market.Transfer{reward, reward}})
		require.Equal(t, "4", f.MustEnd(token, market.Pass, reward).RewardUSD.String())
		require.Equal(t, "4", f.RequireConsistent().RewardUSD.String())
		require.Equal(t, "0", f.MustReadRiskState().AtRiskUSD.String())
	})
}

func TestEveryResultReleasesSlotAndHold(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.EditConfig(func(c *config.Config) { c.MaxConcurrent = 1 })
		for _, result := range []market.Result{market.Pass, market.Fail, market.Lost, market.Void} {
			token := f.MustStart("0.30", "0.05", "0.10")
			require.NoError(t, f.AttemptAccount(token).AuthorizePayment(t.Context(), "never mined", parseUSD("0.02")))
			_, err := f.TryStart(f.NewPlan("0.01", "0", "0"))
			require.ErrorIs(t, err, risk.Concurrency)
			f.MustEnd(token, result)
		}
		require.Zero(t, f.RequireConsistent().OpenHolds)
		require.Equal(t, "0", f.MustReadRiskState().CommittedUSD.String())
	})
}

func TestAPromptHasOneAttempt(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		plan := f.NewPlan("0.1", "0", "0")
		token, err := f.TryStart(plan)
		require.NoError(t, err)
		f.MustEnd(token, market.Fail)
		_, err = f.TryStart(plan)
		require.ErrorIs(t, err, ledger.ErrAttempted)
	})
}

func TestPausePersistsAcrossRestartAndMidnight(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		for range 4 {
			f.MustEnd(f.MustStart("0.1", "0", "0.5"), market.Fail, ledgertest.NewTransfer(market.BondStaked, "-0.5"))
		}
		f.Reopen()
		f.SetClock("2027-03-02T12:00:00Z")
		_, err := f.TryStart(f.NewPlan("0.1", "0", "0"))
		require.ErrorIs(t, err, risk.StopLoss)

		require.NoError(t, f.Resume(t.Context()))
		f.MustEnd(f.MustStart("0.1", "0", "0"), market.Fail)
		require.Equal(t, risk.Breaker{FailStreak: 1}, risk.Breaker{Pause: f.MustReadRiskState().Breaker.Pause, FailStreak: f.MustReadRiskState().Breaker.FailStreak})
	})
}

func TestALatePaymentIsCreditedAfterAWriteOff(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		token, staked := f.MustStart("0.1", "0", "0.5"), ledgertest.NewTransfer(market.BondStaked, "-0.5")
		f.MustAdvance(token, ledger.Step{State: ledger.WrittenOff, Result: market.Void, Transfers: []market.Transfer{staked}})
		require.Equal(t, "-0.5", f.MustReadRiskState().Today.NetUSD().String())
		require.Equal(t, "0", f.MustReadRiskState().AtRiskUSD.String())

		f.SetClock("2027-04-01T12:00:00Z")
		attempt := f.MustEnd(token, market.Pass, staked, ledgertest.NewTransfer(market.BondReturned, "0.5"), ledgertest.NewTransfer(market.Reward, "3"))
		require.Equal(t, "3", attempt.NetUSD().String())
		require.Equal(t, "3.5", f.MustReadRiskState().Today.NetUSD().String())
		var results []market.Result
		require.NoError(t, f.ForEachOutcome(t.Context(), 0, func(_ ledger.Attempt, o pricing.Outcome) error { results = append(results, o.Result); return nil }))
		require.Equal(t, []market.Result{market.Pass}, results)
		f.RequireConsistent()
	})
}

func TestAFundedJobWaitsForASlot(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.EditConfig(func(c *config.Config) { c.MaxConcurrent = 1 })
		offer := f.MustStart("0.3", "0.01", "0")
		f.MustAdvance(offer, ledger.Step{State: ledger.Offered})
		require.Equal(t, "0.01", f.MustReadRiskState().CommittedUSD.String())

		other := f.MustStart("0.1", "0", "0")
		_, err := f.AdvanceAttempt(t.Context(), offer, ledger.Step{State: ledger.Executing})
		require.ErrorIs(t, err, risk.Concurrency)
		f.MustEnd(other, market.Lost)
		f.MustAdvance(offer, ledger.Step{State: ledger.Executing})
		require.Equal(t, "0.3", f.MustReadRiskState().CommittedUSD.String())
	})
}

func TestPracticeRewardsDoNotOffsetRealCosts(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		cfg.Markets, cfg.Models = []config.Market{{Kind: config.PracticeMarket}}, []config.Model{{Provider: config.OpenAI}}
		f := ledgertest.NewFixture(t, cfg)
		for range 4 {
			token := f.MustStart("0.5", "0", "0")
			f.MustRecordCall(f.AttemptAccount(token), "0.5", "0.5")
			f.MustEnd(token, market.Pass, ledgertest.NewTransfer(market.Reward, "9"))
		}
		require.Equal(t, risk.StopLoss, f.MustReadRiskState().Breaker.Pause)
	})
}

func TestAdjustmentNeverIncreasesHeadroom(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		require.NoError(t, f.BookAdjustment(t.Context(), parseUSD("-1.5"), "billed twice"))
		require.NoError(t, f.BookAdjustment(t.Context(), parseUSD("1"), "refund"))
		require.NoError(t, f.BookCapital(t.Context(), ledgertest.NewTransfer(market.Reward, "-50")))
		riskState := f.MustReadRiskState()
		require.Equal(t, []string{"1.5", "-1.5", "-0.5"},
			[]string{riskState.CommittedUSD.String(), riskState.Breaker.DayNetUSD.String(), riskState.Today.NetUSD().String()})
		f.RequireConsistent()
	})
}

func TestInspectDetectsValueThatDiffersFromEntries(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.MustEnd(f.MustStart("0.1", "0", "0"), market.Pass, ledgertest.NewTransfer(market.Reward, "2"))
		require.NoError(t, f.DB.Exec(t.Context(), `UPDATE entries SET amount = '2.000001'`))
		inspection, err := f.Inspect(t.Context())
		require.NoError(t, err)
		require.Contains(t, inspection.Faults, "the reward of attempt/1 is $2, but the entries give $2.000001")
	})
}

var parseUSD = ledgertest.USD
