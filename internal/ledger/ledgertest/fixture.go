package ledgertest

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// USD parses a decimal amount, and panics if it is invalid.
var USD = decimal.RequireFromString

// Fixture is a ledger with a manual clock, and helpers that fail the test on an error.
type Fixture struct {
	*ledger.Ledger
	T      *testing.T
	Config *config.Config
	clock  atomic.Pointer[time.Time]
	// PromptCount numbers the prompts of NewPlan.
	PromptCount atomic.Int64
}

// NewFixture opens the ledger that cfg names.
func NewFixture(t *testing.T, cfg *config.Config) *Fixture {
	f := &Fixture{T: t, Config: cfg}
	f.SetClock("2027-03-01T12:00:00Z")
	f.Reopen()
	return f
}

// RunOnEachDatabase runs a test on a live ledger with the default limits.
func RunOnEachDatabase(t *testing.T, test func(*testing.T, *Fixture)) {
	t.Parallel()
	OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		cfg.Markets = []config.Market{{Kind: config.PromptMarket}}
		test(t, NewFixture(t, cfg))
	})
}

// Reopen opens a new handle, as another process would. The old handle stays open.
func (f *Fixture) Reopen() {
	f.Ledger = Open(f.T, ledger.Options{Config: f.Config, Now: func() time.Time { return *f.clock.Load() }})
}

// SetClock sets the clock to an RFC 3339 timestamp.
func (f *Fixture) SetClock(timestamp string) {
	now, err := time.Parse(time.RFC3339, timestamp)
	require.NoError(f.T, err)
	f.clock.Store(&now)
}

// EditConfig applies an edited copy of Config.
func (f *Fixture) EditConfig(edit func(*config.Config)) {
	cfg := *f.Config
	edit(&cfg)
	f.Config = &cfg
	require.NoError(f.T, f.ApplyConfig(f.T.Context(), f.Config))
}

// NewPlan returns a plan for a new prompt. The amounts are in USD.
func (f *Fixture) NewPlan(hold, setAside, bond string) ledger.Plan {
	return ledger.Plan{
		Prompt: market.Prompt{Market: "m", ID: strconv.FormatInt(f.PromptCount.Add(1), 10), ProtocolCapUSD: USD(setAside), BondUSD: USD(bond)},
		Quote:  pricing.Quote{HoldUSD: USD(hold)},
	}
}

// TryStart starts an attempt with no job.
func (f *Fixture) TryStart(plan ledger.Plan) (ledger.FencingToken, error) {
	_, token, err := f.StartAttempt(f.T.Context(), plan, NoJob)
	return token, err
}

// MustStart starts an attempt with a NewPlan.
func (f *Fixture) MustStart(hold, setAside, bond string) ledger.FencingToken {
	f.T.Helper()
	token, err := f.TryStart(f.NewPlan(hold, setAside, bond))
	require.NoError(f.T, err)
	return token
}

// MustOpenCall opens a model call.
func (f *Fixture) MustOpenCall(account *ledger.BudgetAccount, minUSD, maxUSD string) ledger.Charge {
	f.T.Helper()
	charge, err := account.OpenCall(f.T.Context(), ledger.Call{Model: "model", MinUSD: USD(minUSD), MaxUSD: USD(maxUSD)})
	require.NoError(f.T, err)
	return charge
}

// MustRecordCall opens and closes a model call.
func (f *Fixture) MustRecordCall(account *ledger.BudgetAccount, worst, bill string) {
	f.T.Helper()
	require.NoError(f.T, account.CloseCall(f.T.Context(), f.MustOpenCall(account, worst, worst), ledger.Bill{CostUSD: USD(bill)}, nil))
}

// MustAdvance applies step.
func (f *Fixture) MustAdvance(token ledger.FencingToken, step ledger.Step) ledger.Attempt {
	f.T.Helper()
	attempt, err := f.AdvanceAttempt(f.T.Context(), token, step)
	require.NoError(f.T, err)
	return attempt
}

// MustEnd ends the attempt with result.
func (f *Fixture) MustEnd(token ledger.FencingToken, result market.Result, transfers ...market.Transfer) ledger.Attempt {
	f.T.Helper()
	return f.MustAdvance(token, ledger.Step{State: ledger.Ended, Result: result, Transfers: transfers})
}

// MustReadRiskState reads the risk state.
func (f *Fixture) MustReadRiskState() ledger.RiskState {
	f.T.Helper()
	riskState, err := f.ReadRiskState(f.T.Context())
	require.NoError(f.T, err)
	return riskState
}

// RequireConsistent fails the test if Inspect finds a fault.
func (f *Fixture) RequireConsistent() ledger.Inspection {
	f.T.Helper()
	inspection, err := f.Inspect(f.T.Context())
	require.NoError(f.T, err)
	require.Empty(f.T, inspection.Faults)
	return inspection
}

// NewTransfer returns a safe transfer of amount USDC.
func NewTransfer(kind market.TransferKind, amount string) market.Transfer {
	return market.Transfer{Key: string(kind), Kind: kind, Asset: "USDC", Amount: USD(amount), USDRate: USD("1"), Safe: true}
}

// MustExec runs an SQL statement.
func (f *Fixture) MustExec(statement string) {
	f.T.Helper()
	require.NoError(f.T, f.DB.Exec(f.T.Context(), statement))
}

// MustCount runs a query that selects one integer.
func (f *Fixture) MustCount(query string) int {
	f.T.Helper()
	count, err := database.QueryRow(f.T.Context(), f.DB, database.SingleColumn[int], query)
	require.NoError(f.T, err)
	return count
}

// AdvanceClock moves the clock forward by d.
func (f *Fixture) AdvanceClock(d time.Duration) { f.SetClock(f.DB.Now().Add(d).Format(time.RFC3339)) }
