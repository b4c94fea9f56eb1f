package ledger_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

func TestSixteenStartsAtOnceShareOneBudget(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		b.EditConfig(func(c *config.Config) { c.MaxCostPerDayUSD, c.MaxConcurrent = parseUSD("0.25"), 16 })
		handles := []*ledger.Ledger{b.Ledger}
		b.Reopen()
		handles = append(handles, b.Ledger)

		var started atomic.Int32
		var starts sync.WaitGroup
		gate := make(chan struct{})
		for i := range 16 {
			starts.Go(func() {
				<-gate
				if _, _, err := handles[i%2].StartAttempt(t.Context(), b.NewPlan("0.10", "0", "0"), ledgertest.NoJob); err == nil {
					started.Add(1)
				} else {
					assert.ErrorIs(t, err, risk.DailyBudget)
				}
			})
		}
		close(gate)
		starts.Wait()
		require.EqualValues(t, 2, started.Load())

		b.MustStart("0.05", "0", "0") // a small plan can use the last cents
	})
}

func TestHoldGrowsToCostCapAndPreservesGasSetAside(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		account := b.AttemptAccount(b.MustStart("0.10", "0.04", "0"))
		charge := b.MustOpenCall(account, "0.01", "9")
		require.Equal(t, "0.46", charge.WorstUSD.String())
		require.NoError(t, account.CloseCall(t.Context(), charge, ledger.Bill{CostUSD: parseUSD("0.46")}, nil))

		_, err := account.OpenCall(t.Context(), ledger.Call{MinUSD: parseUSD("0.000001")})
		require.ErrorIs(t, err, risk.CostCap)
		require.NoError(t, account.AuthorizePayment(t.Context(), "submit", parseUSD("0.04")))
		require.ErrorIs(t, account.AuthorizePayment(t.Context(), "submit", parseUSD("0.05")), risk.CostCap)
		require.Equal(t, "0.5", b.MustReadRiskState().CommittedUSD.String())
	})
}

func TestALoweredBudgetLetsWorkInFlightFinishWithinItsHold(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		account := b.AttemptAccount(b.MustStart("0.10", "0", "0"))
		b.EditConfig(func(c *config.Config) { c.MaxCostPerDayUSD = parseUSD("0.01") })
		require.Equal(t, "0.1", b.MustOpenCall(account, "0.05", "0.40").WorstUSD.String())
	})
}

func TestMoneyCountsOnTheDayThatItWasHeld(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		tokyo, err := time.LoadLocation("Asia/Tokyo")
		require.NoError(t, err)
		b.EditConfig(func(c *config.Config) { c.Timezone = tokyo })
		b.SetClock("2027-03-01T14:59:59Z")
		token := b.MustStart("0.10", "0", "0")

		b.SetClock("2027-03-01T15:00:00Z")
		require.Equal(t, "0", b.MustReadRiskState().CommittedUSD.String())
		b.MustRecordCall(b.AttemptAccount(token), "0.30", "0.13")
		b.MustEnd(token, market.Pass, ledgertest.NewTransfer(market.Reward, "1"))

		require.Equal(t, map[string]string{"2027-03-01": "1/1 -0.1", "2027-03-02": "0/0 0.97"}, formatBreakdown(readProfit(b).ByDay))
		b.RequireConsistent()
	})
}

func TestABillAboveItsWorstCaseIsRecordedInFullAndPauses(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		b.MustRecordCall(b.AttemptAccount(b.MustStart("0.10", "0", "0")), "0.02", "0.70")
		require.Equal(t, "0.7", b.MustReadRiskState().Today.CostUSD.String())
		_, err := b.TryStart(b.NewPlan("0.01", "0", "0"))
		require.ErrorIs(t, err, risk.Overrun)
		b.RequireConsistent()
	})
}

func TestAReplyAndItsBillAreStoredTogetherOrNotAtAll(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		account := b.AttemptAccount(b.MustStart("0.10", "0", "0"))
		charge, full := b.MustOpenCall(account, "0.08", "0.08"), errors.New("disk full")
		require.ErrorIs(t, account.CloseCall(t.Context(), charge, ledger.Bill{CostUSD: parseUSD("0.01")}, func(*database.Tx) error { return full }), full)
		require.Equal(t, "0", b.MustReadRiskState().Today.CostUSD.String())

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		require.NoError(t, account.Release(cancelled))
		require.Equal(t, "0.08", b.MustReadRiskState().Today.CostUSD.String())
	})
}

func TestRecoveryChargesOpenCallsAndFencesTheOldOwner(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		old := b.MustStart("0.10", "0", "0")
		oldAccount := b.AttemptAccount(old)
		charge := b.MustOpenCall(oldAccount, "0.07", "0.07")

		b.Reopen()
		var tokens []ledger.FencingToken
		_, _, err := b.RecoverAttempts(t.Context(), func(_ *database.Tx, token ledger.FencingToken, _ string) error {
			tokens = append(tokens, token)
			return nil
		}, nil)
		require.NoError(t, err)
		require.Equal(t, []ledger.FencingToken{{AttemptID: old.AttemptID, Epoch: old.Epoch + 1}}, tokens)
		entries, err := b.ListEntries(t.Context(), oldAccount.ID())
		require.NoError(t, err)
		require.Len(t, entries, 1)
		require.True(t, entries[0].Estimated)
		require.Equal(t, "-0.07", entries[0].Amount.String())

		require.ErrorIs(t, oldAccount.CloseCall(t.Context(), charge, ledger.Bill{}, nil), ledger.ErrStale)
		_, err = b.AdvanceAttempt(t.Context(), old, ledger.Step{State: ledger.Submitting})
		require.ErrorIs(t, err, ledger.ErrStale)
	})
}

func TestGoalsAndTriageShareTheDayButOnlyTriageIsATradingLoss(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		goal, err := b.OpenAccount(t.Context(), ledger.AccountSpec{ID: "goal", Kind: ledger.GoalAccount, CapUSD: parseUSD("3")})
		require.NoError(t, err)
		b.MustRecordCall(goal, "3", "2.9")
		_, err = goal.OpenCall(t.Context(), ledger.Call{MinUSD: parseUSD("0.2")})
		require.ErrorIs(t, err, risk.RunCostCap)

		for _, id := range []string{"a", "b"} {
			triage, err := b.OpenAccount(t.Context(), ledger.AccountSpec{ID: id, Kind: ledger.TriageAccount})
			require.NoError(t, err)
			if id == "a" {
				b.MustRecordCall(triage, "0.4", "0.4")
				continue
			}
			_, err = triage.OpenCall(t.Context(), ledger.Call{MinUSD: parseUSD("0.11")})
			require.ErrorIs(t, err, risk.TriageShare)
		}
		riskState := b.MustReadRiskState()
		require.Equal(t, "3.3", riskState.CommittedUSD.String())
		require.Equal(t, "-0.4", riskState.Breaker.DayNetUSD.String())
	})
}

func TestGoalHoldIsReleasedAfterHeartbeatTimeout(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		goal, err := b.OpenAccount(t.Context(), ledger.AccountSpec{ID: "goal", Kind: ledger.GoalAccount, CapUSD: parseUSD("2")})
		require.NoError(t, err)
		b.MustOpenCall(goal, "0.3", "0.3")
		b.Reopen()
		require.NoError(t, b.ReleaseAbandoned(t.Context()))
		require.Equal(t, 1, b.RequireConsistent().OpenHolds)

		b.SetClock("2027-03-01T12:01:00Z")
		require.NoError(t, b.ReleaseAbandoned(t.Context()))
		require.Zero(t, b.RequireConsistent().OpenHolds)
		require.Equal(t, "0.3", b.MustReadRiskState().Today.CostUSD.String())
	})
}

func BenchmarkAttempt(b *testing.B) {
	l := ledgertest.New(b, func(c *config.Config) { c.MaxCostPerDayUSD = parseUSD("1000000") })
	plans, ctx := ledgertest.Fixture{}, b.Context()
	for b.Loop() {
		_, token, err := l.StartAttempt(ctx, plans.NewPlan("0.1", "0.01", "0.1"), ledgertest.NoJob)
		require.NoError(b, err)
		charge, err := l.AttemptAccount(token).OpenCall(ctx, ledger.Call{MinUSD: parseUSD("0.05")})
		require.NoError(b, err)
		require.NoError(b, l.AttemptAccount(token).CloseCall(ctx, charge, ledger.Bill{CostUSD: parseUSD("0.01")}, nil))
		_, err = l.AdvanceAttempt(ctx, token, ledger.Step{State: ledger.Ended, Result: market.Pass, Transfers: []market.Transfer{ledgertest.NewTransfer(market.Reward, "1")}})
		require.NoError(b, err)
	}
}

func TestRunningServiceBudgetAppliesToEveryProcess(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		fromTheFile := b.Config
		b.EditConfig(func(c *config.Config) { c.MaxCostPerDayUSD = parseUSD("0.10") })
		service, err := b.Fleet.Join(t.Context(), fleet.Node{}, false)
		require.NoError(t, err)

		b.Config = fromTheFile
		b.Reopen()
		goal, err := b.OpenAccount(t.Context(), ledger.AccountSpec{ID: "goal", Kind: ledger.GoalAccount, CapUSD: parseUSD("2")})
		require.NoError(t, err)
		_, err = goal.OpenCall(t.Context(), ledger.Call{MinUSD: parseUSD("0.11")})
		require.ErrorIs(t, err, risk.DailyBudget)
		require.NoError(t, service.Leave(t.Context()))
		b.MustOpenCall(goal, "0.11", "0.11")
	})
}

func TestAtRiskLimitDoesNotBlockRewardClaim(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		token := b.MustStart("0.10", "0.01", "0.40")
		b.MustAdvance(token, ledger.Step{State: ledger.Verifying})
		b.EditConfig(func(c *config.Config) { c.MaxAtRiskUSD = parseUSD("0.30") })
		require.NoError(t, b.AttemptAccount(token).AuthorizePayment(t.Context(), "claim", parseUSD("0.001")))
	})
}
