// Package agent connects the components and runs the service. It is the entry point for a Go program
// with its own strategy, estimator or markets: see docs/sdk.md.
package agent

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

// Options configure the agent. Only Config is required.
type Options struct {
	Config *config.Config
	// Reload, if set, is how Config was loaded. Edits to its file then take effect while the agent runs.
	Reload *config.Options
	// Strategy, if set, replaces the config's. Every rule and limit still applies.
	Strategy strategy.Func
	// Estimator, if set, replaces the config's. At each start it receives the recent outcomes in the ledger.
	Estimator pricing.Estimator
	// Markets opens the markets whose kind is not built in. Name the same kinds in config.Options.MarketKinds.
	Markets map[config.MarketKind]market.Factory
	// Practice is required for a config with a practice market. Set it to practice.Market{}.
	Practice Practice
	// For, if set, is how long to run once started.
	For time.Duration
	// DryRun makes decisions, but spends and signs nothing.
	DryRun bool
	// Log receives the agent's events, from a goroutine of its own: if it blocks, lines are queued and then dropped.
	// The zero value discards them. NewLog returns a logger that redacts secrets.
	Log zerolog.Logger
	// OnSnapshot, if set, is called several times a second, from a goroutine of its own. While it runs, only the latest snapshot is kept.
	OnSnapshot func(Snapshot)
}

// Practice starts the practice market. It is injected so that other programs link no chain node.
type Practice interface {
	// Validate checks the packs and models of cfg's practice market, if it has one.
	Validate(cfg *config.Config) error
	// Start starts cfg's practice market. With isRepeatable, a market that has no seed gets a fixed one.
	Start(ctx context.Context, cfg *config.Config, isRepeatable bool, log zerolog.Logger) (PracticeServer, error)
}

// PracticeServer is a running practice market.
type PracticeServer interface {
	// Name is the market's name in the config.
	Name() string
	// Key is the agent's wallet on the practice chain.
	Key() *ecdsa.PrivateKey
	// ApplyToConfig returns cfg with the market and its models pointed at this server.
	ApplyToConfig(cfg *config.Config) *config.Config
	Close() error
}

// NewLog returns a logger that writes JSON lines to w, with every secret redacted.
func NewLog(w io.Writer) zerolog.Logger { return status.NewLogger(w) }

// Run runs the agent until ctx ends or `autoagent stop` is run. Attempts in flight then get
// 30 seconds to finish, and the rest resume at the next start.
func Run(ctx context.Context, opts Options) error {
	ctx = live.WithFeed(ctx, live.FeedFromContext(ctx)) // the dashboard needs a feed even without a terminal
	if err := runService(ctx, opts); ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
		return err
	}
	return nil // ctx was cancelled during startup
}
