package taskmarket_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const answer = "Paris — the capital."

// fixture is an adapter with a funded wallet that has accepted the fake server's terms and may pay it.
type fixture struct {
	*taskmarkettest.Server
	*taskmarket.Market
	t    *testing.T
	cfg  config.Market
	deps chain.Deps
	// clockOffset is the offset added to the adapter's clock.
	clockOffset atomic.Int64
	// trustLoopback trusts the fake server as an API on loopback is trusted. By default it is treated as the public service.
	trustLoopback bool
}

func newFixture(t *testing.T, edits ...func(*config.Market)) *fixture {
	t.Parallel()
	key, err := crypto.GenerateKey()
	require.NoError(t, err)
	r := &fixture{Server: taskmarkettest.New(t, taskmarkettest.NewTokenChain(t)), t: t}
	r.deps = chain.Deps{Ledger: ledgertest.New(t, func(c *config.Config) { c.MaxConcurrent = 20 }), Key: key, Now: func() time.Time { return time.Now().Add(time.Duration(r.clockOffset.Load())) }}
	r.cfg = r.Config()
	r.cfg.Payees, r.cfg.MaxEntryFeeUSD = []common.Address{r.Payee}, usd("0.01")
	for _, edit := range edits {
		edit(&r.cfg)
	}
	r.Fund(r.deps.Wallet(), "10")
	r.restart()
	r.acceptTerms()
	return r
}

func openMarket(t testing.TB, cfg config.Market, deps chain.Deps) *taskmarket.Market {
	m, err := taskmarket.New(cfg, deps)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

// restart replaces the adapter, keeping only the ledger.
func (r *fixture) restart() {
	r.Market = openMarket(r.t, r.cfg, r.deps)
	if !r.trustLoopback {
		r.RequireEscrowLog()
	}
}

func (r *fixture) acceptTerms() { acceptTerms(r.t, r.Market) }

func acceptTerms(t *testing.T, m *taskmarket.Market) {
	terms, err := m.FetchTerms(t.Context())
	require.NoError(t, err)
	require.NoError(t, m.AcceptTerms(t.Context(), terms))
}

func (r *fixture) listing() market.Listing {
	listing, err := r.Scan(r.t.Context())
	require.NoError(r.t, err)
	return listing
}

// startAttempt posts a task and begins an attempt at it.
func (r *fixture) startAttempt(task taskmarkettest.Task) market.Attempt {
	id := r.PostTask(task)
	prompts := r.listing().Prompts
	prompt := prompts[slices.IndexFunc(prompts, func(p market.Prompt) bool { return p.ID == id })]
	require.Nil(r.t, prompt.Refusal)
	_, marketAttempt := ledgertest.Start(r.t, r.deps.Ledger, prompt, decimal.Zero)
	return marketAttempt
}

func (r *fixture) reserveTask(task taskmarkettest.Task) market.Attempt {
	marketAttempt := r.startAttempt(task)
	require.NoError(r.t, r.Reserve(r.t.Context(), marketAttempt))
	r.waitForProgress(marketAttempt, hasStage(market.Held))
	return marketAttempt
}

func (r *fixture) submitAnswer(task taskmarkettest.Task) market.Attempt {
	marketAttempt := r.reserveTask(task)
	require.NoError(r.t, r.Submit(r.t.Context(), marketAttempt, answer))
	r.waitForProgress(marketAttempt, hasStage(market.Submitted))
	return marketAttempt
}

// followOnce calls Follow once, on a new adapter with empty caches.
func (r *fixture) followOnce(marketAttempt market.Attempt) market.Progress {
	r.restart()
	progress, err := r.Follow(r.t.Context(), marketAttempt)
	require.NoError(r.t, err)
	return progress
}

func (r *fixture) waitForProgress(marketAttempt market.Attempt, reached func(market.Progress) bool) (progress market.Progress) {
	r.t.Helper()
	testenv.WaitUntil(r.t, "the attempt moves on", func() bool {
		var err error
		progress, err = r.Follow(r.t.Context(), marketAttempt)
		require.NoError(r.t, err)
		return reached(progress)
	})
	return progress
}

// requireFinalResult waits for the final progress, and checks its result and that its transfers explain the wallet's balance.
func (r *fixture) requireFinalResult(marketAttempt market.Attempt, result market.Result, transfers ...string) market.Progress {
	r.t.Helper()
	progress := r.waitForProgress(marketAttempt, func(p market.Progress) bool { return p.Final })
	require.Equal(r.t, result, progress.Result, progress.Detail)
	require.Equal(r.t, transfers, formatTransfers(progress))
	balance := usd("10")
	for _, m := range progress.Transfers {
		require.True(r.t, m.Safe)
		balance = balance.Add(m.Amount)
	}
	require.Equal(r.t, balance.String(), r.Balance(r.deps.Wallet()).String())
	return progress
}

func formatTransfers(progress market.Progress) (transfers []string) {
	for _, m := range progress.Transfers {
		transfers = append(transfers, string(m.Kind)+" "+m.Amount.String())
	}
	return transfers
}

func hasStage(stage market.Stage) func(market.Progress) bool {
	return func(p market.Progress) bool { return p.Stage == stage }
}

func usd(text string) decimal.Decimal { return decimal.RequireFromString(text) }

type object = map[string]any

// interceptPath intercepts only the requests whose path has the suffix.
func interceptPath(suffix string, intercept taskmarkettest.Interceptor) taskmarkettest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, suffix) {
			intercept(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

// rewriteResponse changes the JSON of each reply with the status.
func rewriteResponse(status int, edit func(object)) taskmarkettest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		recorded := httptest.NewRecorder()
		next.ServeHTTP(recorded, r)
		var body object
		if json.Unmarshal(recorded.Body.Bytes(), &body) == nil && recorded.Code == status {
			edit(body)
		}
		w.WriteHeader(recorded.Code)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func respondWith(status int, body string) taskmarkettest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

var loseRequest = respondWith(http.StatusBadGateway, "<html>Bad gateway</html>")

func loseReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	loseRequest(w, r, next)
}

// whenPaid intercepts only the requests that carry a payment.
func whenPaid(intercept taskmarkettest.Interceptor) taskmarkettest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Payment-Signature") != "" {
			intercept(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

// captureRequest captures a request, and returns a function that delivers it to the fake server.
func captureRequest(t *testing.T, r *http.Request, next http.Handler) func() {
	body, err := io.ReadAll(r.Body)
	assert.NoError(t, err)
	later := r.Clone(t.Context())
	later.Body = io.NopCloser(bytes.NewReader(body))
	return func() { next.ServeHTTP(httptest.NewRecorder(), later) }
}
