// Package adapter opens the market adapter, built in or registered by a Go program, for a config entry.
package adapter

import (
	"errors"
	"fmt"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/erc8183"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/market"
)

// Open creates the adapter for cfg, which connects at first use. A nil deps.Ledger opens it for scans only.
// Use [Unwrap] before testing the result for an optional interface other than [market.Watcher].
func Open(cfg config.Market, deps chain.Deps, factories map[config.MarketKind]market.Factory) (market.Market, error) {
	deps.Log = deps.Log.With().Str("market", cfg.Name).Logger()
	if !cfg.Kind.IsBuiltIn() {
		return openRegistered(cfg, deps, factories[cfg.Kind])
	}
	opened, err := openBuiltIn(cfg, deps)
	if err != nil {
		return nil, err
	}
	if deps.Ledger == nil {
		return opened, nil
	}
	return &auditedMarket{Market: opened, cfg: cfg, deps: deps}, nil
}

func openBuiltIn(cfg config.Market, deps chain.Deps) (market.Market, error) {
	switch cfg.Kind {
	case config.PromptMarket:
		return promptmarket.New(cfg, deps)
	case config.ERC8183:
		return erc8183.New(cfg, deps)
	case config.Taskmarket:
		return taskmarket.New(cfg, deps)
	default:
		return nil, fmt.Errorf("open market %s: a %s market must be started before it is opened", cfg.Name, cfg.Kind)
	}
}

// NewDependencies returns the part of deps that the named market's Factory receives.
func NewDependencies(deps chain.Deps, marketName string) market.Dependencies {
	public := market.Dependencies{Log: deps.Log, Now: deps.Time}
	if deps.Ledger != nil {
		public.Key, public.Store = deps.Key, NewStore(deps.Ledger, marketName)
	}
	return public
}

func openRegistered(cfg config.Market, deps chain.Deps, factory market.Factory) (market.Market, error) {
	if factory == nil {
		return nil, fmt.Errorf("open market %s: kind %q has no factory; add one to agent.Options.Markets", cfg.Name, cfg.Kind)
	}
	opened, err := factory(cfg, NewDependencies(deps, cfg.Name))
	switch {
	case err != nil:
		return nil, fmt.Errorf("open market %s: %w", cfg.Name, err)
	case opened == nil:
		return nil, fmt.Errorf("open market %s: the factory for kind %q returned a nil Market and no error", cfg.Name, cfg.Kind)
	case opened.Name() != cfg.Name:
		err = fmt.Errorf("open market %s: Name returned %q; it must return the name in the config", cfg.Name, opened.Name())
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}
