package agent

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/status"
)

// watchConfig sends each valid edit of the config file, resolved.
func (l *loop) watchConfig(ctx context.Context, edits chan<- *config.Config) {
	if l.opts.Reload == nil {
		return
	}
	config.Watch(ctx, *l.opts.Reload, l.opts.Config, func(loaded *config.Config, notes []string) error {
		next, err := l.validateReload(ctx, loaded)
		if err != nil {
			return err
		}
		for _, note := range notes {
			l.deps.log.Warn().Str("event", "config").Msg(note)
		}
		select {
		case edits <- next:
		case <-ctx.Done():
		}
		return nil
	}, func(err error) { l.deps.events.Publish(status.NewConfigRejectedEvent(err)) })
}

// validateReload checks the packs, keys, prices and script that loaded refers to. It does not run on the loop's goroutine.
func (l *loop) validateReload(ctx context.Context, loaded *config.Config) (*config.Config, error) {
	if l.opts.Practice != nil {
		if err := l.opts.Practice.Validate(loaded); err != nil {
			return nil, err
		}
	}
	current := l.deps.getConfig()
	next, err := l.deps.resolveConfig(ctx, copyResolvedPrices(loaded, current.Models))
	// The evaluator reloads a script that is already in use, and keeps its last valid version.
	if err == nil && (next.Strategy != current.Strategy || next.Custom != current.Custom) {
		_, err = newEvaluator(next, Options{Strategy: l.opts.Strategy}, zerolog.Nop())
	}
	return next, err
}

// copyResolvedPrices reuses the prices that were read from a provider, so that an edit does not depend on its availability.
func copyResolvedPrices(loaded *config.Config, resolved []config.Model) *config.Config {
	cfg := *loaded
	cfg.Models = slices.Clone(cfg.Models)
	for i := range cfg.Models {
		m := &cfg.Models[i]
		for _, known := range resolved {
			if m.Unpriced && !known.Unpriced && m.Name == known.Name && m.Provider == known.Provider && m.BaseURL == known.BaseURL {
				m.InputUSDPerMTok, m.OutputUSDPerMTok = known.InputUSDPerMTok, known.OutputUSDPerMTok
				m.CacheReadUSDPerMTok, m.CacheWriteUSDPerMTok, m.Unpriced = known.CacheReadUSDPerMTok, known.CacheWriteUSDPerMTok, false
			}
		}
	}
	return &cfg
}

func (l *loop) applyConfig(ctx context.Context, cfg *config.Config) {
	d := l.deps
	if err := d.pipeline.Evaluator.Configure(cfg); err != nil {
		d.events.Publish(status.NewConfigRejectedEvent(err))
		return
	}
	d.nodeConfig.Store(cfg)
	if d.mode == tradeMode {
		if err := d.ledger.ApplyConfig(ctx, cfg); err != nil {
			d.log.Error().Err(err).Msg("the new limits are in force, but could not be checked against today's losses")
		}
	}
	d.log.Info().Str("event", "config").Str("strategy", l.getStrategyName()).Msg("the edited config is in force")
}
