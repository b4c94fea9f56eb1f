package jobs_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

type fault struct {
	call string
	err  error
}

var recoverableFaults = map[string]fault{
	"parked model":          {solveCall, &llm.ParkedError{Model: "m"}},
	"no budget for a call":  {solveCall, risk.DailyBudget},
	"sandbox failure":       {solveCall, errors.New("no space left on device")},
	"gas spike":             {submitCall, risk.CostCap},
	"submission timeout":    {submitCall, errors.New("timeout")},
	"wrong wallet in place": {submitCall, market.ErrMisconfigured},
}

func TestAFaultThatEndsBeforeTheDeadlineCostsNothing(t *testing.T) {
	for name, fault := range recoverableFaults {
		t.Run(name, func(t *testing.T) {
			runOnFakeTime(t, func(f *fixture) {
				f.simulateMarket()
				f.errors[fault.call] = fault.err
				f.startScheduler(ledger.Reserving)
				require.Empty(f.t, f.advanceTime(timeAllowed-20*time.Second).GaveUp)
				f.update(func() { clear(f.errors) })
				require.Equal(f.t, market.Pass, f.advanceTime(10*time.Second).Result)
			})
		})
	}
}

func TestAFaultThatOutlastsTheDeadlineIsVoid(t *testing.T) {
	for name, fault := range recoverableFaults {
		t.Run(name, func(t *testing.T) {
			runOnFakeTime(t, func(f *fixture) {
				f.simulateMarket()
				f.errors[fault.call] = fault.err
				f.startScheduler(ledger.Reserving)
				require.Equal(f.t, market.Void, f.advanceTime(timeAllowed+30*time.Second).Result)
				riskState, err := f.ledger.ReadRiskState(f.t.Context())
				require.NoError(f.t, err)
				require.Zero(f.t, riskState.Breaker.FailStreak)
			})
		})
	}
}

func TestOnlyAnUnfitAnswerIsAFail(t *testing.T) {
	for expected, modelAtFault := range map[market.Result]bool{market.Fail: true, market.Void: false} {
		t.Run(string(expected), func(t *testing.T) {
			runOnFakeTime(t, func(f *fixture) {
				f.simulateMarket()
				f.solution = runner.Solution{Reason: "no answer", ModelAtFault: modelAtFault}
				f.startScheduler(ledger.Reserving)
				require.Equal(f.t, expected, f.advanceTime(2*time.Second).Result)
			})
		})
	}
}

func TestAnExpiredReservationIsVoid(t *testing.T) {
	for _, state := range []ledger.State{ledger.Executing, ledger.Submitting} {
		t.Run(string(state), func(t *testing.T) {
			runOnFakeTime(t, func(f *fixture) {
				f.progress = market.Progress{Stage: market.Decided, Result: market.Fail, Unanswered: true, Final: true}
				f.startScheduler(state)
				require.Equal(f.t, market.Void, f.advanceTime(time.Second).Result)
			})
		})
	}
}

func TestAPausedAgentProbesOnlyOnceTheBondIsAtRisk(t *testing.T) {
	runOnFakeTime(t, func(f *fixture) {
		getPolicy := func() (policy llm.RetryPolicy) {
			f.update(func() { policy = f.tasks[len(f.tasks)-1].Policy })
			return policy
		}
		f.simulateMarket()
		f.errors[solveCall] = &llm.ParkedError{Model: "m"}
		f.startScheduler(ledger.Reserving)
		f.advanceTime(time.Second)
		require.Equal(f.t, llm.ProbeOnFailure, getPolicy())
		require.NoError(f.t, f.ledger.Pause(f.t.Context()))
		f.advanceTime(5 * time.Second)
		require.Equal(f.t, llm.WaitWhileParked, getPolicy())
		f.advanceTime(timeAllowed / 2)
		require.Equal(f.t, llm.ProbeOnFailure, getPolicy())
	})
}

func TestAPanicIsLoggedWithItsStackAndRetried(t *testing.T) {
	runOnFakeTime(t, func(f *fixture) {
		f.simulateMarket()
		simulate, isBroken := f.onCall, true
		f.onCall = func(call string) {
			if call == submitCall && isBroken {
				panic("index out of range")
			}
			simulate(call)
		}
		f.startScheduler(ledger.Reserving)
		f.advanceTime(time.Second)
		require.Empty(f.t, f.scheduler.ListLocalActivities()[0].Stuck)
		f.advanceTime(40 * time.Second)
		require.Contains(f.t, f.scheduler.ListLocalActivities()[0].Stuck, "index out of range")
		f.update(func() {
			require.Equal(f.t, []any{"index out of range"}, f.panics)
			require.Contains(f.t, f.log.String(), "fixture).Submit")
			isBroken = false
		})
		require.Equal(f.t, market.Pass, f.advanceTime(5*time.Second).Result)
	})
}

func TestAVerdictAfterTheWriteOffIsANewOutcome(t *testing.T) {
	runOnFakeTime(t, func(f *fixture) {
		var results []market.Result
		var position int64
		readNewOutcomes := func() {
			var err error
			position, err = f.ledger.ForEachOutcomeAfter(f.t.Context(), position, 0, func(_ ledger.Attempt, outcome pricing.Outcome) error {
				results = append(results, outcome.Result)
				return nil
			})
			require.NoError(f.t, err)
		}
		f.config.VerdictTimeout = 10 * time.Second
		f.progress = market.Progress{Stage: market.Submitted}
		f.startScheduler(ledger.Verifying)
		require.Equal(f.t, ledger.WrittenOff, f.advanceTime(15*time.Second).State)
		readNewOutcomes()
		f.update(func() { f.progress = market.Progress{Stage: market.Decided, Result: market.Pass, Final: true} })
		f.advanceTime(5 * time.Second)
		readNewOutcomes()
		require.Equal(f.t, []market.Result{market.Void, market.Pass}, results)
	})
}
