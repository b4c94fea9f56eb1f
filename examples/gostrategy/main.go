// Command gostrategy is the agent with a strategy written in Go. It reads agent.yaml as autoagent does,
// so with no file it runs on the practice market:
//
//	go run ./examples/gostrategy
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/practice"
	"github.com/autoagent/autoagent/strategy"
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
	return agent.Run(ctx, agent.Options{Config: cfg, Practice: practice.Market{}, Strategy: rankByProfitRate, Log: agent.NewLog(os.Stdout)})
}

// rankByProfitRate stakes no bond on an answer that it cannot check first, and ranks by profit for each second of work.
func rankByProfitRate(c strategy.Candidate) (strategy.Advice, error) {
	if c.Prompt.BondUSD.IsPositive() && c.Prompt.Check == nil {
		return strategy.Advice{Skip: true, Why: "it has a bond and no public check"}, nil
	}
	seconds := max(c.Quote.Duration, time.Second).Seconds()
	rank := c.Quote.ExpectedProfitUSD.Div(decimal.NewFromFloat(seconds))
	return strategy.Advice{Rank: &rank}, nil
}
