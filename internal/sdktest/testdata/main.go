// Command external combines the market, estimator and strategy of the examples, which the test copies next to it.
package main

import (
	"context"
	"log"
	"os"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

func main() {
	opts, err := loadOptions("")
	if err == nil {
		err = agent.Run(context.Background(), opts)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func loadOptions(configPath string) (agent.Options, error) {
	cfg, err := config.Load(config.Options{Path: configPath, MarketKinds: []config.MarketKind{directoryKind}})
	if err != nil {
		return agent.Options{}, err
	}
	return agent.Options{
		Config:    cfg,
		Markets:   map[config.MarketKind]market.Factory{directoryKind: newDirectoryMarket},
		Estimator: newFailStreakEstimator(cfg.Models),
		Strategy:  rankByProfitRate,
		Log:       agent.NewLog(os.Stdout),
	}, nil
}
