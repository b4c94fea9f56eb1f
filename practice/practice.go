// Package practice lets a Go program run on the practice market. It links an embedded chain node.
package practice

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/practice"
)

// Market is the value for agent.Options.Practice.
type Market struct{}

// Validate implements agent.Practice.
func (Market) Validate(cfg *config.Config) error { return practice.ValidateConfig(cfg) }

// Start implements agent.Practice.
func (Market) Start(ctx context.Context, cfg *config.Config, isRepeatable bool, log zerolog.Logger) (agent.PracticeServer, error) {
	options, _ := practice.OptionsFromConfig(cfg)
	if isRepeatable && options.Market.Seed == nil {
		options.Market.Seed = new(uint64(1))
	}
	options.Log = log
	server, err := practice.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	return server, nil
}
