package agent_test

import (
	"context"
	"fmt"
	"os"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

// fixedMarket lists one prompt. It implements only what a scan calls; examples/market has a complete market.
type fixedMarket struct {
	market.Market `yaml:"-"`
	name          string
	RewardUSD     decimal.Decimal `yaml:"rewardUsd"`
}

func newFixedMarket(cfg config.Market, _ market.Dependencies) (market.Market, error) {
	m := &fixedMarket{name: cfg.Name}
	return m, cfg.Settings.Decode(m)
}

func (m *fixedMarket) Name() string { return m.name }

func (m *fixedMarket) Close() error { return nil }

func (m *fixedMarket) Scan(context.Context) (market.Listing, error) {
	prompt := market.Prompt{Market: m.name, ID: "1", Category: "CODE", Text: "Reverse a list.", RewardUSD: m.RewardUSD}
	return market.Listing{Prompts: []market.Prompt{prompt}}, nil
}

// Scan prices the prompts of a registered market, and spends nothing. Run takes the same Options.
func ExampleScan() {
	dataDir, err := os.MkdirTemp("", "autoagent")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = os.RemoveAll(dataDir) }()
	cfg, err := config.Parse([]byte(`
minimumRewardUsd: 1
models: [{name: small, baseUrl: "http://127.0.0.1:1/v1", inputUsdPerMTok: 1, outputUsdPerMTok: 2}]
markets:
  - {kind: fixed, name: high, settings: {rewardUsd: 4}}
  - {kind: fixed, name: low, settings: {rewardUsd: 0.50}}
`), config.Options{MarketKinds: []config.MarketKind{"fixed"}, Flags: map[string]string{"dataDir": dataDir}})
	if err != nil {
		fmt.Println(err)
		return
	}
	findings, err := agent.Scan(context.Background(), agent.Options{
		Config:  cfg,
		Markets: map[config.MarketKind]market.Factory{"fixed": newFixedMarket},
	})
	if err != nil {
		fmt.Println(err)
	}
	for _, finding := range findings {
		fmt.Println(finding.Prompt.Market, finding.Decision)
	}
	// Output:
	// high ACCEPT
	// low SKIP below_minimum_reward: minimumRewardUsd is $1.00
}
