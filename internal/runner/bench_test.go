package runner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
)

// BenchmarkRound runs goals that edit a file in each round, as long as each tier allows. ms/round is all the time
// there is, the scripted server's too. engine-ms/round leaves out the calls: their holds, their encoding and the server.
func BenchmarkRound(b *testing.B) {
	for _, rounds := range []int{12, 30, 100} {
		b.Run(fmt.Sprint(rounds, "_rounds"), func(b *testing.B) {
			f := newFixtureWithConfig(b, ledgertest.Config(b), llmtest.Options{Answer: func(request llmtest.Request) llmtest.Turn {
				return newWriteTurn("main.go", fmt.Sprintf("package main\n\nconst round = %d\n", request.Round()))
			}})
			f.updateConfig(func(cfg *config.Config) {
				cfg.Run.Tier, cfg.Run.MaxRounds, cfg.MaxCostPerDayUSD = config.Heavy, &rounds, decimal.NewFromInt(1e6)
			})
			var callDuration time.Duration
			for b.Loop() {
				g := f.newGoal(runner.Goal{Text: "Count.", Autonomous: true})
				g.onEvent = func(event *record.Event, _ func()) {
					if event.Reply != nil {
						callDuration += event.Reply.Duration
					}
				}
				require.Equal(b, rounds, g.run().Rounds)
			}
			perRound := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N*rounds) }
			b.ReportMetric(perRound(b.Elapsed()), "ms/round")
			b.ReportMetric(perRound(b.Elapsed()-callDuration), "engine-ms/round")
		})
	}
}
