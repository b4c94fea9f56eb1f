package agent_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/practice"
)

// This runs the whole agent in one process, which is where the race detector can see it.
func TestLearnedEstimatesSurviveRestart(t *testing.T) {
	ledgertest.OnEachDatabase(t, runAndRestart)
}

func runAndRestart(t *testing.T, place *config.Config) {
	cfg, err := config.Parse([]byte("autonomous: true\nlisten: 127.0.0.1:0\nmarkets: [{kind: practice, seed: 7, promptsPerMinute: 120}]\n"),
		config.Options{Flags: map[string]string{"dataDir": place.DataDir, "database": place.Database}})
	require.NoError(t, err)
	confidence := func() map[string]string {
		findings, err := agent.Scan(t.Context(), agent.Options{Config: cfg, Practice: practice.Market{}})
		require.NoError(t, err)
		byTask := map[string]string{}
		for _, f := range findings {
			byTask[f.Prompt.TaskID] = f.Quote.Success.String()
		}
		return byTask
	}
	before := confidence()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	require.NoError(t, agent.Run(ctx, agent.Options{Config: cfg, Practice: practice.Market{}, OnSnapshot: func(s agent.Snapshot) {
		if s.RewardUSD.IsPositive() {
			stop()
		}
	}}))

	inspection, err := ledgertest.Open(t, ledger.Options{Config: cfg}).Inspect(t.Context())
	require.NoError(t, err)
	require.Empty(t, inspection.Faults)
	require.Zero(t, inspection.OpenAttempts, "work in flight ends before the practice chain does")
	require.Positive(t, inspection.RewardUSD.Sign())

	changed := 0
	for task, success := range confidence() {
		if was, listed := before[task]; listed && was != success {
			changed++
		}
	}
	require.Positive(t, changed)
}
