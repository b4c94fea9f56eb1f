package ledger_test

import (
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

// TestLimitsHoldUnderAnyInterleaving checks a real ledger against an independent model in whole cents. The ledger must start
// exactly the attempts that the model allows.
func TestLimitsHoldUnderAnyInterleaving(t *testing.T) {
	testenv.SkipIfShort(t)
	unset := func(name string) bool { return flag.Lookup(name).Value.String() == flag.Lookup(name).DefValue }
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.steps": "120"} {
		if unset(name) {
			require.NoError(t, flag.Set(name, value))
		}
	}
	anyChecks := unset("rapid.checks")
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		cfg.Markets = []config.Market{{Kind: config.PromptMarket}}
		if anyChecks { // a run on PostgreSQL takes several times as long
			require.NoError(t, flag.Set("rapid.checks", map[bool]string{true: "25", false: "6"}[cfg.Database == ""]))
		}
		// A new database for each run would take longer than the run.
		emptied := ledgertest.NewFixture(t, cfg)
		rapid.Check(t, func(rt *rapid.T) {
			for _, table := range []string{"attempt_texts", "attempts", "purses", "entries", "totals", "day_totals", "tallies", "notes"} {
				emptied.MustExec("DELETE FROM " + table)
			}
			w := &limitModel{Fixture: ledgertest.NewFixture(t, cfg), committed: map[int]int{}, dayNet: map[int]int{}}
			defer func() { require.NoError(t, w.Close()) }()
			w.changeLimits(rt)
			rt.Repeat(map[string]func(*rapid.T){
				"start": w.startRandomAttempt, "start again": w.startRandomAttempt, "call": w.callModel, "submit": w.submitAnswer, "verdict": w.settleAttempt,
				"limits": w.changeLimits, "midnight": w.startNextDay, "restart": w.crash, "resume": w.resume, "": w.checkInvariants,
			})
			w.RequireConsistent()
		})
	})
}

type trackedAttempt struct {
	token ledger.FencingToken
	// heldOn is the day of each cent held, oldest first.
	heldOn            []int
	spent, open, bond int
	submitted         bool
}

type limitModel struct {
	*ledgertest.Fixture
	budget, cap, atRiskCap, stopLoss, drawdownCap int

	day               int
	attempts          []*trackedAttempt
	committed, dayNet map[int]int
	drawdown, streak  int
	paused            bool
}

func centsToUSD(n int) decimal.Decimal { return decimal.New(int64(n), -2) }

func (w *limitModel) setHold(a *trackedAttempt, total int) {
	for len(a.heldOn) < total {
		a.heldOn = append(a.heldOn, w.day)
		w.committed[w.day]++
	}
	for _, day := range a.heldOn[total:] {
		w.committed[day]--
	}
	a.heldOn = a.heldOn[:total]
}

func (w *limitModel) sumExposure() (inFlight, atRisk int) {
	for _, a := range w.attempts {
		atRisk += len(a.heldOn) + a.bond
		if !a.submitted {
			inFlight++
		}
	}
	return inFlight, atRisk
}

func (w *limitModel) drawAttempt(t *rapid.T, submitted ...bool) *trackedAttempt {
	fit := slices.DeleteFunc(slices.Clone(w.attempts), func(a *trackedAttempt) bool { return !slices.Contains(submitted, a.submitted) })
	if len(fit) == 0 {
		t.Skip("no such attempt")
	}
	return fit[rapid.IntRange(0, len(fit)-1).Draw(t, "attempt")]
}

func (w *limitModel) checkLossLimits() {
	w.paused = w.paused || -w.dayNet[w.day] >= w.stopLoss || w.drawdown >= w.drawdownCap || w.streak >= w.Config.PauseAfterFails
}

func (w *limitModel) startRandomAttempt(t *rapid.T) {
	requiredUSD, bond := rapid.IntRange(1, 30).Draw(t, "hold"), rapid.IntRange(0, 55).Draw(t, "bond")
	inFlight, atRisk := w.sumExposure()
	allowed := !w.paused && inFlight < w.Config.MaxConcurrent && bond <= 50 && requiredUSD <= w.cap &&
		w.committed[w.day]+requiredUSD <= w.budget && atRisk+requiredUSD+bond <= w.atRiskCap
	token, err := w.TryStart(w.NewPlan(centsToUSD(requiredUSD).String(), "0", centsToUSD(bond).String()))
	require.Equal(t, allowed, err == nil, "%v", err)
	if allowed {
		w.attempts = append(w.attempts, &trackedAttempt{token: token, bond: bond})
		w.setHold(w.attempts[len(w.attempts)-1], requiredUSD)
	}
}

func (w *limitModel) callModel(t *rapid.T) {
	a, worst := w.drawAttempt(t, false), rapid.IntRange(1, 25).Draw(t, "worst")
	total := max(len(a.heldOn), a.spent+a.open+worst)
	more := total - len(a.heldOn)
	_, atRisk := w.sumExposure()
	allowed := more == 0 || total <= w.cap && w.committed[w.day]+more <= w.budget && atRisk+more <= w.atRiskCap

	charge, err := w.AttemptAccount(a.token).OpenCall(t.Context(), ledger.Call{MinUSD: centsToUSD(worst)})
	if _, limited := errors.AsType[risk.Limit](err); !allowed {
		require.True(t, limited, "%v", err)
		return
	}
	require.NoError(t, err)
	w.setHold(a, total)
	if rapid.Bool().Draw(t, "unanswered") {
		a.open += worst
		return
	}
	bill := rapid.IntRange(0, worst).Draw(t, "bill")
	a.spent += bill
	require.NoError(t, w.AttemptAccount(a.token).CloseCall(t.Context(), charge, ledger.Bill{CostUSD: centsToUSD(bill)}, nil))
}

func (w *limitModel) release(a *trackedAttempt) {
	a.spent, a.open, a.submitted = a.spent+a.open, 0, true
	w.setHold(a, a.spent)
}

func (w *limitModel) submitAnswer(t *rapid.T) {
	a := w.drawAttempt(t, false)
	w.MustAdvance(a.token, ledger.Step{State: ledger.Verifying})
	w.release(a)
}

func (w *limitModel) settleAttempt(t *rapid.T) {
	a := w.drawAttempt(t, false, true)
	w.release(a)
	result := rapid.SampledFrom([]market.Result{market.Pass, market.Fail, market.Fail, market.Lost, market.Void}).Draw(t, "result")
	net, transfers := -a.spent, []market.Transfer{ledgertest.NewTransfer(market.BondStaked, centsToUSD(-a.bond).String())}
	if result == market.Fail {
		net -= a.bond
		w.streak++
	} else {
		transfers = append(transfers, ledgertest.NewTransfer(market.BondReturned, centsToUSD(a.bond).String()))
	}
	if result == market.Pass {
		reward := rapid.IntRange(1, 100).Draw(t, "reward")
		net, w.streak, transfers = net+reward, 0, append(transfers, ledgertest.NewTransfer(market.Reward, centsToUSD(reward).String()))
	}
	w.MustEnd(a.token, result, transfers...)
	w.attempts = slices.DeleteFunc(w.attempts, func(b *trackedAttempt) bool { return a == b })
	w.dayNet[w.day] += net
	w.drawdown = max(w.drawdown-net, 0)
	w.checkLossLimits()
}

func (w *limitModel) changeLimits(t *rapid.T) {
	draw := func(name string, minUSD, maxUSD int) int {
		return maxUSD - rapid.IntRange(0, maxUSD-minUSD).Draw(t, name)
	}
	w.budget, w.cap, w.atRiskCap = draw("budget", 10, 80), draw("cap", 10, 50), draw("at risk", 30, 200)
	w.stopLoss, w.drawdownCap = draw("stop-loss", 10, 60), draw("drawdown", 20, 120)
	w.EditConfig(func(c *config.Config) {
		c.MaxCostPerDayUSD, c.MaxCostPerPromptUSD, c.MaxAtRiskUSD = centsToUSD(w.budget), centsToUSD(w.cap), centsToUSD(w.atRiskCap)
		c.StopLossCapsExposure = false
		c.StopLossUSD, c.MaxDrawdownUSD = centsToUSD(w.stopLoss), centsToUSD(w.drawdownCap)
		c.MaxConcurrent, c.PauseAfterFails = draw("slots", 1, 5), draw("streak", 2, 4)
	})
	w.checkLossLimits()
}

func (w *limitModel) startNextDay(*rapid.T) {
	w.day++
	w.SetClock(time.Date(2027, 3, 1+w.day, 0, 0, 0, 0, time.UTC).Format(time.RFC3339))
}

func (w *limitModel) crash(t *rapid.T) {
	require.NoError(t, w.Close())
	w.Reopen()
	recovered := 0
	_, _, err := w.RecoverAttempts(t.Context(), func(_ *database.Tx, token ledger.FencingToken, _ string) error {
		a := w.attempts[recovered]
		require.Equal(t, a.token.AttemptID, token.AttemptID)
		a.token, a.spent, a.open = token, a.spent+a.open, 0
		recovered++
		return nil
	}, nil)
	require.NoError(t, err)
	require.Len(t, w.attempts, recovered)
}

func (w *limitModel) resume(t *rapid.T) {
	require.NoError(t, w.Resume(t.Context()))
	if w.paused {
		w.paused, w.streak, w.drawdown, w.dayNet[w.day] = false, 0, 0, 0
	}
}

func (w *limitModel) checkInvariants(t *rapid.T) {
	riskState := w.MustReadRiskState()
	inFlight, atRisk := w.sumExposure()
	require.Equal(t, w.paused, riskState.Breaker.Pause != "")
	require.Equal(t, w.streak, riskState.Breaker.FailStreak)
	require.Equal(t, inFlight, riskState.InFlight)
	require.Equal(t, centsToUSD(atRisk).String(), riskState.AtRiskUSD.String())
	require.Equal(t, centsToUSD(w.committed[w.day]).String(), riskState.CommittedUSD.String())
}
