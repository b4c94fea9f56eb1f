package jobs_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

var unfinishedStates = []ledger.State{
	ledger.Reserving, ledger.Offered, ledger.Executing, ledger.Submitting, ledger.GivingUp, ledger.Verifying, ledger.WrittenOff,
}

var stages = map[string]market.Progress{
	"unreserved": {Stage: market.Unreserved},
	"pending":    {Stage: market.Pending},
	"offered":    {Stage: market.Offered},
	"held":       {Stage: market.Held},
	"submitted":  {Stage: market.Submitted},
	"decided":    {Stage: market.Decided, Result: market.Pass},
	"final":      {Stage: market.Decided, Result: market.Pass, Final: true},
}

// errorClasses are what Reserve, Submit and GiveUp return.
var errorClasses = map[string]error{
	"none":      nil,
	"transient": errors.New("connection reset"),
	"budget":    risk.DailyBudget,
	"cost-cap":  risk.CostCap,
	"operator":  market.ErrMisconfigured,
	"permanent": market.ErrRefused,
	"unfit":     errors.Join(market.ErrRefused, market.ErrAnswerUnfit),
}

// transition is one row of the state machine. An empty field among its inputs matches every value.
type transition struct {
	stages, states, errorClasses string
	// calls are the distinct calls expected, in order. An empty state means that it does not change.
	calls  string
	state  ledger.State
	gaveUp market.Result
}

// transitions is the specification. The first row that matches applies.
var transitions = []transition{
	{stages: "final", state: ledger.Ended},
	{stages: "pending"},
	{stages: "submitted decided", states: "written_off"},
	{stages: "submitted decided", state: ledger.Verifying},

	{stages: "unreserved", states: "giving_up", state: ledger.Ended},
	{stages: "unreserved", errorClasses: "permanent", calls: "reserve", state: ledger.Ended, gaveUp: market.Void},
	{stages: "unreserved", calls: "reserve"},

	{stages: "offered held", states: "giving_up", errorClasses: "permanent unfit", calls: "give-up", state: ledger.Verifying},
	{stages: "offered held", states: "giving_up", calls: "give-up"},
	{stages: "offered", states: "written_off"},
	{stages: "offered", state: ledger.Offered},

	{states: "written_off", errorClasses: "permanent", calls: "submit give-up", gaveUp: market.Void},
	{states: "written_off", errorClasses: "unfit", calls: "submit give-up", gaveUp: market.Fail},
	{states: "submitting verifying", errorClasses: "permanent", calls: "submit give-up", state: ledger.Verifying, gaveUp: market.Void},
	{states: "submitting verifying", errorClasses: "unfit", calls: "submit give-up", state: ledger.Verifying, gaveUp: market.Fail},
	{errorClasses: "permanent", calls: "solve submit give-up", state: ledger.Verifying, gaveUp: market.Void},
	{errorClasses: "unfit", calls: "solve submit give-up", state: ledger.Verifying, gaveUp: market.Fail},
	{states: "submitting verifying written_off", calls: "submit"},
	{calls: "solve submit", state: ledger.Submitting},
}

func findTransition(stage string, state ledger.State, errorClass string) transition {
	matches := func(list, value string) bool { return list == "" || slices.Contains(strings.Fields(list), value) }
	return transitions[slices.IndexFunc(transitions, func(row transition) bool {
		return matches(row.stages, stage) && matches(row.states, string(state)) && matches(row.errorClasses, errorClass)
	})]
}

func TestEveryStageStateAndErrorClass(t *testing.T) {
	testenv.SkipIfShort(t)
	for stage, progress := range stages {
		for _, state := range unfinishedStates {
			for errorClass, err := range errorClasses {
				expected := findTransition(stage, state, errorClass)
				if expected.calls == "" && err != nil || errorClass == "unfit" && stage != "held" { // no call can return the error
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%s", stage, state, errorClass), func(t *testing.T) {
					runOnFakeTime(t, func(f *fixture) {
						f.progress, f.errors = progress, map[string]error{reserveCall: err, submitCall: err, giveUpCall: err}
						f.startScheduler(state)
						attempt := f.advanceTime(2 * time.Second)

						if state == ledger.GivingUp {
							expected.gaveUp = market.Fail
						}
						require.Equal(f.t, expected.calls, strings.Join(f.distinctCalls(), " "))
						require.Equal(f.t, cmp.Or(expected.state, state), attempt.State)
						require.Equal(f.t, expected.gaveUp, attempt.GaveUp)
					})
				})
			}
		}
	}
}

func TestAFollowErrorChangesNoState(t *testing.T) {
	for _, state := range unfinishedStates {
		t.Run(string(state), func(t *testing.T) {
			runOnFakeTime(t, func(f *fixture) {
				f.errors[followCall] = errors.New("connection refused")
				f.startScheduler(state)
				require.Equal(f.t, state, f.advanceTime(10*time.Second).State)
				require.Empty(f.t, f.distinctCalls())
			})
		})
	}
}

func TestAnAttemptRunsFromReservationToPass(t *testing.T) {
	runOnFakeTime(t, func(f *fixture) {
		f.simulateMarket()
		f.startScheduler(ledger.Reserving)
		require.Equal(f.t, market.Pass, f.advanceTime(time.Second).Result)
		require.Equal(f.t, []string{reserveCall, solveCall, submitCall}, f.distinctCalls())
	})
}
