package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/practice"
	"github.com/autoagent/autoagent/strategy"
)

func TestRankByProfitRateOnThePracticeMarket(t *testing.T) {
	cfg, err := config.Parse([]byte("minimumRewardUsd: 0\nmarkets: [{kind: practice, seed: 2, rivals: 0}]"), config.Options{Flags: map[string]string{"dataDir": t.TempDir()}})
	require.NoError(t, err)
	findings, err := agent.Scan(t.Context(), agent.Options{Config: cfg, Practice: practice.Market{}, Strategy: rankByProfitRate})
	require.NoError(t, err)

	reasons := map[string]int{}
	for _, f := range findings {
		reasons[f.Reason]++
		require.Equal(t, f.Prompt.BondUSD.IsPositive() && f.Prompt.Check == nil, f.Reason == strategy.ReasonCustom)
	}
	require.Positive(t, reasons[""])
	require.Positive(t, reasons[strategy.ReasonCustom])
}
