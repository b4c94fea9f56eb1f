// Package taskmarket is the adapter for Taskmarket, a REST board of bounties and claims whose
// relayer pays the gas. The API says what was decided; only the chain says what was paid.
package taskmarket

import (
	"cmp"
	"fmt"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

const defaultPollInterval = 30 * time.Second

// Market implements market.Market for one chain of a Taskmarket service. All attempt state is in the ledger or on the chain,
// and only the current owner of the attempt's budget account can change it.
type Market struct {
	cfg        config.Market
	deps       chain.Deps
	api        *api
	chain      *chain.Client
	payerCache *payerCache
	terms      chain.Cache[Terms]
	// requiresEscrowLog is false only for an API on loopback, which the operator controls and which may have no escrow contract.
	requiresEscrowLog bool
}

var _ market.Market = (*Market)(nil)

// New makes the adapter, with no network I/O.
func New(cfg config.Market, deps chain.Deps) (*Market, error) {
	api, err := newAPI(cfg.APIURL, deps.Time)
	if err != nil {
		return nil, fmt.Errorf("market %s: %w", cfg.Name, err)
	}
	cfg.PollInterval = cmp.Or(cfg.PollInterval, defaultPollInterval)
	// The chain is read only on demand, so a long API poll interval must not make the cached head stale.
	nodes := cfg.Chain
	nodes.PollInterval = min(cfg.PollInterval, time.Second)
	return &Market{cfg: cfg, deps: deps, api: api, chain: chain.NewClient(nodes, deps), payerCache: newPayerCache(api), requiresEscrowLog: !isLoopback(api.base)}, nil
}

// Name implements market.Market.
func (m *Market) Name() string { return m.cfg.Name }

// ObserveNodes implements chain.Observable.
func (m *Market) ObserveNodes(observer chain.Observer) int { return m.chain.ObserveNodes(observer) }

// Close implements market.Market.
func (m *Market) Close() error {
	m.payerCache.close()
	m.chain.Close()
	m.api.client.CloseIdleConnections()
	return nil
}
