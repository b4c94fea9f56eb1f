// Package ledgertest opens real, empty ledgers for tests.
package ledgertest

import (
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// Config is the default settings with an empty data directory.
func Config(t testing.TB) *config.Config {
	cfg := *config.Default()
	cfg.DataDir = t.TempDir()
	return &cfg
}

// New opens a SQLite ledger with the default limits, as changed by edits.
func New(t testing.TB, edits ...func(*config.Config)) *ledger.Ledger {
	t.Helper()
	cfg := Config(t)
	for _, edit := range edits {
		edit(cfg)
	}
	return Open(t, ledger.Options{Config: cfg})
}

// Open opens or creates a ledger, and closes it when the test ends.
func Open(t testing.TB, opts ledger.Options) *ledger.Ledger {
	t.Helper()
	opts.Create = true
	l, err := ledger.Open(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, l.Close()) })
	return l
}

// OnEachDatabase runs a test on SQLite and on PostgreSQL.
func OnEachDatabase(t *testing.T, test func(t *testing.T, cfg *config.Config)) {
	t.Run("sqlite", func(t *testing.T) { test(t, Config(t)) })
	t.Run("postgres", func(t *testing.T) {
		cfg := Config(t)
		cfg.Database = Postgres(t)
		test(t, cfg)
	})
}

// Start starts an attempt that holds the prompt's protocol cap plus extraUSD, and enqueues no job.
func Start(t testing.TB, l *ledger.Ledger, prompt market.Prompt, extraUSD decimal.Decimal) (ledger.FencingToken, market.Attempt) {
	t.Helper()
	quote := pricing.Quote{RewardUSD: prompt.RewardUSD, HoldUSD: prompt.ProtocolCapUSD.Add(extraUSD)}
	attempt, token, err := l.StartAttempt(t.Context(), ledger.Plan{Prompt: prompt, Quote: quote}, NoJob)
	require.NoError(t, err)
	return token, market.Attempt{Key: l.AttemptKey(attempt.ID), Prompt: prompt, StartedAt: attempt.StartedAt, Budget: l.AttemptAccount(token)}
}

// NoJob queues nothing.
func NoJob(*database.Tx, ledger.FencingToken) error { return nil }
