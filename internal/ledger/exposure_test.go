package ledger_test

import (
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

func TestStopLossCountsAttemptsAwaitingAVerdict(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		var tokens []ledger.FencingToken
		for range 4 {
			token := f.MustStart("0.03", "0", "0.50")
			f.MustRecordCall(f.AttemptAccount(token), "0.03", "0.01")
			f.MustAdvance(token, ledger.Step{State: ledger.Verifying})
			tokens = append(tokens, token)
		}
		_, err := f.TryStart(f.NewPlan("0.03", "0", "0"))
		require.Equal(t, risk.StopLossCap, err, "$2.04 can be lost, and stopLossUsd is 2")

		f.MustEnd(tokens[0], market.Fail, ledgertest.NewTransfer(market.BondStaked, "-0.50"))
		_, err = f.TryStart(f.NewPlan("0.03", "0", "0.50"))
		require.Equal(t, risk.StopLossCap, err, "a FAIL releases no headroom")

		f.MustEnd(tokens[1], market.Pass, ledgertest.NewTransfer(market.Reward, "4"))
		for range 5 {
			f.MustStart("0.03", "0", "0.50")
		}
	})
}

func TestSettingMaxAtRiskReplacesTheStopLossCap(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		cfg, err := f.Config.WithValue("maxAtRiskUsd", "10")
		require.NoError(t, err)
		require.NoError(t, f.ApplyConfig(t.Context(), cfg))
		for range 19 {
			f.MustAdvance(f.MustStart("0.03", "0", "0.50"), ledger.Step{State: ledger.Verifying})
		}
		require.Equal(t, "9.5", f.MustReadRiskState().AtRiskUSD.String())
	})
}

// TestLossExceedsStopLossByAtMostOneAttempt checks a real ledger against a model in whole cents. Verdicts come in any
// order and after any delay, and every other limit is out of reach.
func TestLossExceedsStopLossByAtMostOneAttempt(t *testing.T) {
	// Not parallel, because rapid's settings are global flags.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.steps": "100", "rapid.checks": "8"} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			require.NoError(t, setting.Value.Set(value))
			t.Cleanup(func() { require.NoError(t, setting.Value.Set(setting.DefValue)) })
		}
	}
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		cfg.Markets = []config.Market{{Kind: config.PromptMarket}}
		cfg.MaxCostPerDayUSD, cfg.MaxAtRiskUSD, cfg.MaxDrawdownUSD = parseUSD("1000"), parseUSD("1000"), parseUSD("1000")
		cfg.MaxConcurrent, cfg.PauseAfterFails = 1000, 1000
		database := ledgertest.NewFixture(t, cfg)
		rapid.Check(t, func(rt *rapid.T) {
			for _, table := range []string{"attempt_texts", "attempts", "purses", "entries", "totals", "day_totals", "tallies", "notes"} {
				database.MustExec("DELETE FROM " + table)
			}
			m := &lossModel{Fixture: ledgertest.NewFixture(t, cfg), passPercent: rapid.SampledFrom([]int{0, 0, 30}).Draw(rt, "passPercent")}
			defer func() { require.NoError(t, m.Close()) }()
			rt.Repeat(map[string]func(*rapid.T){
				"start": m.startAttempts, "call": m.callModel, "call again": m.callModel, "submit": m.submitAnswer,
				"settle": m.settleAttempt, "midnight": m.startNextDay, "resume": m.pauseAndResume, "": m.checkBound,
			})
			m.RequireConsistent()
		})
	})
}

// The default stopLossUsd, maxCostPerPromptUsd and maxBondUsd.
const stopLossCents, costCapCents, maxBondCents = 200, 50, 50

type modelAttempt struct {
	token                 ledger.FencingToken
	bond, spent           int
	submitted, writtenOff bool
}

type lossModel struct {
	*ledgertest.Fixture
	passPercent, dayIndex int
	attempts              []*modelAttempt
	// netCents is the net since midnight or the last resume.
	netCents int
	// carriedCents is the earlier profit that covers attempts still open at that time. It is zero unless attempts passed.
	carriedCents int
}

func (m *lossModel) drawAttempt(t *rapid.T, isEligible func(*modelAttempt) bool) *modelAttempt {
	eligible := slices.DeleteFunc(slices.Clone(m.attempts), func(a *modelAttempt) bool { return !isEligible(a) })
	if len(eligible) == 0 {
		t.Skip("no eligible attempt")
	}
	return eligible[rapid.IntRange(0, len(eligible)-1).Draw(t, "attempt")]
}

func isInFlight(a *modelAttempt) bool { return !a.submitted }

// sumOpenLosses is what the open attempts lose if all of them fail now.
func (m *lossModel) sumOpenLosses() (lossCents int) {
	for _, a := range m.attempts {
		if !a.writtenOff {
			lossCents += a.spent + a.bond
		}
	}
	return lossCents
}

func (m *lossModel) startAttempts(t *rapid.T) {
	hold, bond := rapid.IntRange(1, 10).Draw(t, "hold"), rapid.SampledFrom([]int{0, 5, 25, maxBondCents}).Draw(t, "bond")
	for range rapid.IntRange(1, 6).Draw(t, "count") {
		token, err := m.TryStart(m.NewPlan(centsToUSD(hold).String(), "0", centsToUSD(bond).String()))
		if errors.Is(err, risk.StopLossCap) || errors.Is(err, risk.StopLoss) {
			require.True(t, len(m.attempts) > 0 || errors.Is(err, risk.StopLoss), "with nothing open, only a pause refuses a start")
			return
		}
		require.NoError(t, err)
		require.LessOrEqual(t, m.sumOpenLosses()-m.netCents, stopLossCents)
		m.attempts = append(m.attempts, &modelAttempt{token: token, bond: bond})
	}
}

func (m *lossModel) callModel(t *rapid.T) {
	a := m.drawAttempt(t, func(a *modelAttempt) bool { return isInFlight(a) && a.spent < costCapCents })
	cost := costCapCents - a.spent - rapid.IntRange(0, costCapCents-a.spent-1).Draw(t, "unspent")
	charge, err := m.AttemptAccount(a.token).OpenCall(t.Context(), ledger.Call{MinUSD: centsToUSD(cost)})
	if a.bond == 0 && errors.Is(err, risk.StopLossCap) {
		return
	}
	require.NoError(t, err, "an attempt with a bond gets every top-up up to maxCostPerPromptUsd")
	require.NoError(t, m.AttemptAccount(a.token).CloseCall(t.Context(), charge, ledger.Bill{CostUSD: centsToUSD(cost)}, nil))
	a.spent += cost
}

func (m *lossModel) submitAnswer(t *rapid.T) {
	a := m.drawAttempt(t, isInFlight)
	m.MustAdvance(a.token, ledger.Step{State: ledger.Verifying, Transfers: []market.Transfer{ledgertest.NewTransfer(market.BondStaked, centsToUSD(-a.bond).String())}})
	a.submitted = true
}

func (m *lossModel) settleAttempt(t *rapid.T) {
	a := m.drawAttempt(t, func(a *modelAttempt) bool { return a.submitted })
	if !a.writtenOff {
		m.netCents -= a.spent + a.bond
		if a.writtenOff = rapid.Bool().Draw(t, "writeOff"); a.writtenOff {
			m.MustAdvance(a.token, ledger.Step{State: ledger.WrittenOff, Result: market.Void})
			return
		}
	}
	if rapid.IntRange(0, 99).Draw(t, "verdict") < m.passPercent {
		m.MustEnd(a.token, market.Pass, ledgertest.NewTransfer(market.BondReturned, centsToUSD(a.bond).String()), ledgertest.NewTransfer(market.Reward, "2"))
		m.netCents += a.bond + 200
	} else {
		m.MustEnd(a.token, market.Fail)
	}
	m.attempts = slices.DeleteFunc(m.attempts, func(other *modelAttempt) bool { return other == a })
}

func (m *lossModel) resetNet() {
	if m.carriedCents, m.netCents = max(m.carriedCents+m.netCents, 0), 0; len(m.attempts) == 0 {
		m.carriedCents = 0
	}
}

func (m *lossModel) startNextDay(*rapid.T) {
	m.dayIndex++
	m.SetClock(time.Date(2027, 3, 1+m.dayIndex, 0, 0, 0, 0, time.UTC).Format(time.RFC3339))
	m.resetNet()
}

func (m *lossModel) pauseAndResume(t *rapid.T) {
	require.NoError(t, errors.Join(m.Pause(t.Context()), m.Resume(t.Context())))
	m.resetNet()
}

// checkBound assumes the worst continuation: every open attempt fails today.
func (m *lossModel) checkBound(t *rapid.T) {
	require.Equal(t, centsToUSD(m.netCents).String(), m.MustReadRiskState().DayNetUSD.String())
	require.LessOrEqual(t, m.sumOpenLosses()-m.netCents, stopLossCents+costCapCents+maxBondCents+m.carriedCents)
}
