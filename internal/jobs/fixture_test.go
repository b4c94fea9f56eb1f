package jobs_test

import (
	"bytes"
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/jobs"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/market"
)

// timeAllowed is the duration of the fixture's reservation.
const timeAllowed = 2 * time.Minute

// The calls that a fixture records.
const (
	reserveCall = "reserve"
	solveCall   = "solve"
	submitCall  = "submit"
	giveUpCall  = "give-up"
	followCall  = "follow"
)

// fixture runs one attempt through the real executor, River and ledger on fake time.
// It is also the scheduler's market and solver, whose behaviour the test sets.
type fixture struct {
	t         *testing.T
	config    *config.Config
	ledger    *ledger.Ledger
	scheduler *jobs.Scheduler
	prompt    market.Prompt

	mu       sync.Mutex // guards the fields below
	progress market.Progress
	solution runner.Solution
	// errors maps a call to the error that it returns.
	errors map[string]error
	// onCall runs in each call, with mu held.
	onCall func(call string)
	calls  []string
	tasks  []runner.Task
	log    bytes.Buffer
	panics []any
}

// templateDirectory has a migrated, empty ledger. Copying it is much cheaper than migrating one for each test.
var templateDirectory string

func TestMain(m *testing.M) {
	cfg := *config.Default()
	var err error
	if cfg.DataDir, err = os.MkdirTemp("", "jobs-test"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(cfg.DataDir) }()
	template, err := ledger.Open(context.Background(), ledger.Options{Config: &cfg, Create: true})
	if err == nil {
		err = template.Close()
	}
	if err != nil {
		panic(err)
	}
	templateDirectory = cfg.DataDir
	m.Run()
}

// runOnFakeTime runs test in a synctest bubble.
func runOnFakeTime(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			t: t, config: ledgertest.Config(t), errors: map[string]error{}, onCall: func(string) {},
			solution: runner.Solution{Answer: "42", Submittable: true},
			prompt: market.Prompt{
				Market: "test", ID: "1", RewardUSD: decimal.New(4, 0), BondUSD: decimal.New(5, -1), TimeAllowed: timeAllowed,
			},
		}
		f.config.Autonomous = true
		require.NoError(t, os.CopyFS(f.config.DataDir, os.DirFS(templateDirectory)))
		test(f)
	})
}

// startScheduler leaves an attempt in the ledger in state, as a killed process would, and starts a scheduler that recovers it.
func (f *fixture) startScheduler(state ledger.State) {
	t, ctx := f.t, f.t.Context()
	previous := ledgertest.Open(t, ledger.Options{Config: f.config})
	token, _ := ledgertest.Start(t, previous, f.prompt, decimal.New(1, -1))
	step := ledger.Step{State: state}
	switch state {
	case ledger.Submitting, ledger.Verifying:
		step.Answer = "42"
	case ledger.WrittenOff:
		step.Answer, step.Result = "42", market.Void
	case ledger.GivingUp:
		step.GaveUp = market.Fail
	default:
	}
	_, err := previous.AdvanceAttempt(ctx, token, step)
	require.NoError(t, err)

	f.ledger = ledgertest.Open(t, ledger.Options{Config: f.config})
	member, err := f.ledger.Fleet.Join(ctx, fleet.Node{Name: "test"}, false)
	require.NoError(t, err)
	getConfig := func() *config.Config { return f.config }
	f.scheduler, err = jobs.Start(ctx, jobs.Options{
		Ledger: f.ledger, Member: member, Markets: []market.Market{f}, Solver: f, Config: getConfig,
		Approver: &jobs.Approver{Ledger: f.ledger, Config: getConfig, OnPending: func(approvals.Approval) {}},
		OnChange: func(ledger.Attempt, *market.Prompt) {},
		OnPanic:  func(_ int64, value any) { f.update(func() { f.panics = append(f.panics, value) }) },
		Log:      zerolog.New(f),
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		f.scheduler.Stop()
		require.NoError(t, member.Leave(context.Background()))
	})
}

// simulateMarket makes each call that returns no error move the attempt on, as a market that pays every answer would.
func (f *fixture) simulateMarket() {
	f.progress = market.Progress{Stage: market.Unreserved}
	f.onCall = func(call string) {
		switch {
		case f.errors[call] != nil:
		case call == reserveCall:
			f.progress = market.Progress{Stage: market.Held}
		case call == submitCall:
			f.progress = market.Progress{Stage: market.Decided, Result: market.Pass, Final: true}
		case call == giveUpCall:
			f.progress = market.Progress{Stage: market.Decided, Result: market.Fail, Final: true}
		}
	}
}

// advanceTime moves the fake clock, and returns the attempt once every goroutine is blocked.
func (f *fixture) advanceTime(duration time.Duration) ledger.Attempt {
	time.Sleep(duration)
	synctest.Wait()
	attempt, err := f.ledger.GetAttempt(f.t.Context(), 1)
	require.NoError(f.t, err)
	return attempt
}

// update runs change with the fixture's lock held.
func (f *fixture) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// distinctCalls lists the calls other than Follow, in the order of their first occurrence.
func (f *fixture) distinctCalls() (calls []string) {
	f.update(func() {
		for _, call := range f.calls {
			if call != followCall && !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
		}
	})
	return calls
}

func (f *fixture) recordCall(call string) (err error) {
	f.update(func() {
		f.calls = append(f.calls, call)
		f.onCall(call)
		err = f.errors[call]
	})
	return err
}

func (f *fixture) Write(line []byte) (n int, err error) {
	f.update(func() { n, err = f.log.Write(line) })
	return n, err
}

func (f *fixture) Solve(_ context.Context, task runner.Task) (solution runner.Solution, err error) {
	f.update(func() { f.tasks, solution = append(f.tasks, task), f.solution })
	return solution, f.recordCall(solveCall)
}

func (f *fixture) Follow(context.Context, market.Attempt) (progress market.Progress, err error) {
	if err := f.recordCall(followCall); err != nil {
		return progress, err
	}
	f.update(func() { progress = f.progress })
	return progress, nil
}

func (f *fixture) Name() string                                  { return "test" }
func (f *fixture) Scan(context.Context) (market.Listing, error)  { return market.Listing{}, nil }
func (f *fixture) Reserve(context.Context, market.Attempt) error { return f.recordCall(reserveCall) }
func (f *fixture) GiveUp(context.Context, market.Attempt) error  { return f.recordCall(giveUpCall) }
func (f *fixture) Close() error                                  { return nil }

func (f *fixture) Submit(context.Context, market.Attempt, string) error {
	return f.recordCall(submitCall)
}
