package adapter

import (
	"errors"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/market"
)

type namedMarket struct {
	market.Market
	name string
}

func (m namedMarket) Name() string { return m.name }
func (namedMarket) Close() error   { return nil }

var queueConfig = config.Market{Kind: "queue", Name: "jobs"}

func TestRegisteredMarketGetsKeyAndStoreOnlyWithALedger(t *testing.T) {
	var received market.Dependencies
	factories := map[config.MarketKind]market.Factory{"queue": func(cfg config.Market, deps market.Dependencies) (market.Market, error) {
		received = deps
		return namedMarket{name: cfg.Name}, nil
	}}
	key, err := crypto.GenerateKey()
	require.NoError(t, err)

	_, err = Open(queueConfig, chain.Deps{Key: key}, factories)
	require.NoError(t, err)
	require.Nil(t, received.Key)
	require.Nil(t, received.Store)
	require.NotZero(t, received.Now())

	opened, err := Open(queueConfig, chain.Deps{Key: key, Ledger: ledgertest.New(t)}, factories)
	require.NoError(t, err)
	require.IsType(t, namedMarket{}, opened, "a registered market has no opening balances to record")
	require.Same(t, key, received.Key)
	require.NotNil(t, received.Store)
}

func TestOpenRejectsAnInvalidFactory(t *testing.T) {
	newFactory := func(m market.Market, err error) market.Factory {
		return func(config.Market, market.Dependencies) (market.Market, error) { return m, err }
	}
	for expected, factory := range map[string]market.Factory{
		"has no factory":        nil,
		"jobs: no credentials":  newFactory(nil, errors.New("no credentials")),
		"returned a nil Market": newFactory(nil, nil),
		`Name returned "other"`: newFactory(namedMarket{name: "other"}, nil),
	} {
		_, err := Open(queueConfig, chain.Deps{}, map[config.MarketKind]market.Factory{"queue": factory})
		require.ErrorContains(t, err, expected)
	}
}

func TestStoreIsScopedToItsMarket(t *testing.T) {
	l, ctx := ledgertest.New(t), t.Context()
	const key = "b/\x00\xff"
	require.NoError(t, NewStore(l, "a").Set(ctx, key, 7))
	requireValue := func(marketName, key string, expected int) {
		t.Helper()
		var value int
		found, err := NewStore(l, marketName).Get(ctx, key, &value)
		require.NoError(t, err)
		require.Equal(t, []any{expected != 0, expected}, []any{found, value})
	}
	requireValue("a", key, 7)
	requireValue("other", key, 0)
	requireValue("a/b", key[2:], 0)
	require.NoError(t, NewStore(l, "a").Delete(ctx, key))
	requireValue("a", key, 0)
}
