package llm

import (
	"context"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
)

var usd = decimal.RequireFromString

// fixture is a client with a real ledger and a fake model server.
type fixture struct {
	*testing.T
	server  *llmtest.Server
	ledger  *ledger.Ledger
	account *ledger.BudgetAccount
	client  *Client
}

func newFixture(t *testing.T, provider config.Provider, options llmtest.Options, edits ...func(*config.Model)) *fixture {
	t.Helper()
	f := &fixture{T: t, server: llmtest.New(t, options), ledger: ledgertest.New(t)}
	model := f.server.Model(provider, "m")
	for _, edit := range edits {
		edit(&model)
	}
	var err error
	f.account, err = f.ledger.OpenAccount(t.Context(), ledger.AccountSpec{ID: "goal/1", Kind: ledger.GoalAccount, CapUSD: usd("10")})
	require.NoError(t, err)
	f.client, err = NewClient(t.Context(), model)
	require.NoError(t, err)
	f.client.initialBackoff = time.Microsecond
	return f
}

// forEachAPI runs a test on each provider, against a server that streams and one that does not.
func forEachAPI(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	for _, provider := range []config.Provider{config.OpenAI, config.Anthropic, config.OpenRouter} {
		for requestDialect, plain := range map[string]bool{"stream": false, "plain": true} {
			t.Run(string(provider)+"/"+requestDialect, func(t *testing.T) {
				t.Parallel()
				test(newFixture(t, provider, llmtest.Options{Plain: plain}))
			})
		}
	}
}

func newRequest(text string) Request { return Request{Messages: []Message{{Role: User, Text: text}}} }

// call scripts the turns and makes one call.
func (f *fixture) call(turns ...llmtest.Turn) (Reply, error) {
	f.server.QueueTurns(turns...)
	return f.client.Call(f.Context(), f.account, newRequest("What is six times seven?"), nil)
}

func (f *fixture) requireReply(turns ...llmtest.Turn) Reply {
	f.Helper()
	reply, err := f.call(turns...)
	require.NoError(f, err)
	return reply
}

// getSpentUSD returns the ledger's cost for today, and requires that no charge is open.
func (f *fixture) getSpentUSD() decimal.Decimal {
	f.Helper()
	riskState, err := f.ledger.ReadRiskState(context.Background())
	require.NoError(f, err)
	f.requireEqualUSD(riskState.Today.CostUSD, riskState.Today.CommittedUSD)
	return riskState.Today.CostUSD
}

// getWorstCase returns the worst-case cost of the request at index n.
func (f *fixture) getWorstCase(n int) decimal.Decimal {
	sent := f.server.Requests()[n]
	return f.client.model.WorstCaseCost(len(sent.Body), sent.OutputLimit)
}

func (f *fixture) requireEqualUSD(expected, actual decimal.Decimal) {
	f.Helper()
	require.Equal(f, expected.String(), actual.String())
}

func (f *fixture) getParked() map[string]fleet.Parking {
	f.Helper()
	parked, err := f.ledger.Fleet.ListParked(f.Context())
	require.NoError(f, err)
	return parked
}
