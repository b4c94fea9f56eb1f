package conformance

import (
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

// Agent is an adapter with its ledger. The suite and the adapters' own tests use it.
type Agent struct {
	Market market.Market
	Ledger *ledger.Ledger
	// Attempts are in start order.
	Attempts []*Attempt
	// ClockOffset is how far a test has set the adapter's clock ahead of the system clock.
	ClockOffset time.Duration

	t              *testing.T
	harness        Harness
	openingBalance chain.Funds
}

// NewAgent opens the harness's adapter on an empty ledger, with the default config as changed by edits.
func NewAgent(t *testing.T, h Harness, edits ...func(*config.Config)) *Agent {
	raiseConcurrency := func(cfg *config.Config) { cfg.MaxConcurrent = 64 }
	a := &Agent{t: t, harness: h, Ledger: ledgertest.New(t, append([]func(*config.Config){raiseConcurrency}, edits...)...)}
	if h.ReadBalance != nil {
		a.openingBalance.Token, a.openingBalance.Gas = h.ReadBalance()
	}
	a.openMarket()
	t.Cleanup(func() { require.NoError(t, a.Market.Close()) })
	return a
}

// Restart replaces the adapter with a new one on the same ledger.
func (a *Agent) Restart() {
	require.NoError(a.t, a.Market.Close())
	a.openMarket()
}

func (a *Agent) openMarket() {
	var err error
	log := zerolog.New(zerolog.NewTestWriter(a.t)).Level(zerolog.InfoLevel)
	a.Market, err = a.harness.Open(chain.Deps{Ledger: a.Ledger, Key: a.harness.Key, Log: log})
	require.NoError(a.t, err)
}

// retryUntil repeats try until it returns true and no error. It logs each new error.
func retryUntil(t testing.TB, description string, try func() (isDone bool, err error)) {
	t.Helper()
	var lastMessage string
	testenv.WaitUntil(t, description, func() bool {
		isDone, err := try()
		if err != nil && err.Error() != lastMessage {
			lastMessage = err.Error()
			t.Logf("until %s: %v", description, err)
		}
		return isDone && err == nil
	})
}

// ScanUntil scans until condition accepts the listing.
func (a *Agent) ScanUntil(description string, condition func(market.Listing) bool) (listing market.Listing) {
	a.t.Helper()
	retryUntil(a.t, description, func() (_ bool, err error) {
		listing, err = a.Market.Scan(a.t.Context())
		return err == nil && condition(listing), err
	})
	return listing
}

// FindPrompt returns the listing's prompt with this id, or nil.
func FindPrompt(listing market.Listing, id string) *market.Prompt {
	if i := slices.IndexFunc(listing.Prompts, func(p market.Prompt) bool { return p.ID == id }); i >= 0 {
		return &listing.Prompts[i]
	}
	return nil
}

// WaitForPrompt scans until the prompt is listed.
func (a *Agent) WaitForPrompt(id string) market.Prompt {
	a.t.Helper()
	return *FindPrompt(a.ScanUntil("prompt "+id+" is listed", func(l market.Listing) bool { return FindPrompt(l, id) != nil }), id)
}

// StartAttempt waits for a prompt, and starts an attempt at it in the ledger. If the agent quotes the reward, it quotes $2.
func (a *Agent) StartAttempt(id string) *Attempt {
	a.t.Helper()
	prompt := a.WaitForPrompt(id)
	require.Nil(a.t, prompt.Refusal)
	if prompt.Margin != nil {
		prompt.RewardUSD = decimal.NewFromInt(2)
	}
	at := &Attempt{agent: a, t: a.t, safeTransfers: map[string]market.Transfer{}}
	at.token, at.MarketAttempt = ledgertest.Start(a.t, a.Ledger, prompt, decimal.Zero)
	at.budget = &recordingBudget{BudgetAccount: a.Ledger.AttemptAccount(at.token), authorizedUSD: map[string]decimal.Decimal{}}
	at.MarketAttempt.Budget = at.budget
	var err error
	at.stored, err = a.Ledger.GetAttempt(a.t.Context(), at.token.AttemptID)
	require.NoError(a.t, err)
	a.Attempts = append(a.Attempts, at)
	return at
}

// SubmitNewAttempt posts a prompt, and runs an attempt at it until its answer is submitted.
func (a *Agent) SubmitNewAttempt() *Attempt {
	a.t.Helper()
	at := a.StartAttempt(a.harness.Post("Write a query."))
	require.NoError(a.t, at.Reserve())
	require.Equal(a.t, market.Held, at.Progress.Stage, at.Progress.Detail)
	require.NoError(a.t, at.Submit(answer))
	require.Equal(a.t, market.Submitted, at.Progress.Stage, at.Progress.Detail)
	return at
}

// RequireReconciled checks that no slot or hold remains, and that the reported transfers equal the wallet's change in balance.
func (a *Agent) RequireReconciled() {
	a.t.Helper()
	riskState, err := a.Ledger.ReadRiskState(a.t.Context())
	require.NoError(a.t, err)
	require.Zero(a.t, riskState.InFlight)
	require.Equal(a.t, riskState.Today.CostUSD.String(), riskState.CommittedUSD.String(), "a hold was not released")
	if a.harness.ReadBalance == nil {
		return
	}
	expected := a.openingBalance
	for _, at := range a.Attempts {
		for _, transfer := range at.safeTransfers {
			if transfer.Kind == market.Gas {
				expected.Gas = expected.Gas.Add(transfer.Amount)
			} else {
				expected.Token = expected.Token.Add(transfer.Amount)
			}
		}
	}
	token, gas := a.harness.ReadBalance()
	require.Equal(a.t, expected.Token.String(), token.String(), "token balance")
	require.Equal(a.t, expected.Gas.String(), gas.String(), "gas balance")
}
