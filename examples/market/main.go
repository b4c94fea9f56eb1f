// Command market is the agent with a market of its own: a directory of task files. Set a model in agent.yaml here, and run:
//
//	cd examples/market
//	mkdir -p tasks/1 && echo '{"category": "MATH", "rewardUsd": "2.50", "text": "What is 6 x 7?"}' > tasks/1/task.json
//	go run .
//
// Once tasks/1/answer exists, `echo PASS > tasks/1/verdict` settles the attempt.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	cfg, err := config.Load(config.Options{MarketKinds: []config.MarketKind{directoryKind}})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	markets := map[config.MarketKind]market.Factory{directoryKind: newDirectoryMarket}
	return agent.Run(ctx, agent.Options{Config: cfg, Markets: markets, Log: agent.NewLog(os.Stdout)})
}
