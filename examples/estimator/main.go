// Command estimator is the agent with an estimator written in Go. It reads agent.yaml as autoagent does,
// so with no file it runs on the practice market:
//
//	go run ./examples/estimator
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/practice"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	cfg, err := config.Load(config.Options{})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return agent.Run(ctx, agent.Options{Config: cfg, Practice: practice.Market{}, Estimator: newFailStreakEstimator(cfg.Models), Log: agent.NewLog(os.Stdout)})
}
