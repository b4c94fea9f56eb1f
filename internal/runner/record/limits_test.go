package record_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/runner/record"
)

func TestRunSettingsOverrideConfigLimitsAndTiers(t *testing.T) {
	run := config.Default().Run
	for tier, expected := range map[string]string{
		"light":  "12 rounds, 3 continuations (3 a gate), 80000 tokens, 30m",
		"Medium": "30 rounds, 10 continuations (3 a gate), 500000 tokens, 2h",
		"HEAVY":  "100 rounds, 30 continuations (3 a gate), 3000000 tokens, 6h",
	} {
		limits, err := record.ResolveLimits(run, map[string]string{"tier": tier})
		require.NoError(t, err)
		require.Equal(t, expected, limits.String())
	}
	run.MaxRounds, run.MaxTime = new(5), new(time.Minute)
	limits, err := record.ResolveLimits(run, map[string]string{"tier": "heavy", "maxTime": "90s", "maxContinuations": "0", "maxCostUsd": "$0.50"})
	require.NoError(t, err)
	require.Equal(t, "5 rounds, 0 continuations (3 a gate), 3000000 tokens, 1m30s 0.5", limits.String()+" "+limits.CostUSD.String())
}

func TestSettingAcceptsEachKeySpelling(t *testing.T) {
	for input, expected := range map[string]string{
		"rounds": "maxRounds", "max-rounds": "maxRounds", "run.maxRounds": "maxRounds", "cost": "maxCostUsd", "gate_retries": "gateRetries",
	} {
		key, err := record.ParseSetting(input, "7")
		require.NoError(t, err)
		require.Equal(t, expected, key)
	}
	for _, c := range [][3]string{
		{"speed", "1", "not a limit"}, {"rounds", "-1", "not a count"}, {"tokens", "80,000", "digits alone"}, {"time", "30", "45m"},
		{"cost", "1,50", "2.50"}, {"cost", "-1", "2.50"}, {"cost", "1e999999999", "2.50"}, {"tier", "huge", "light, medium or heavy"},
	} {
		_, err := record.ParseSetting(c[0], c[1])
		require.ErrorContains(t, err, c[2])
	}
}

func FuzzSetting(f *testing.F) {
	f.Add("max-cost-usd", "$2.50")
	f.Add("time", "45m")
	f.Add("tokens", "80000")
	f.Fuzz(func(t *testing.T, input, value string) {
		if key, err := record.ParseSetting(input, value); err == nil {
			limits, err := record.ResolveLimits(config.Run{}, map[string]string{key: value})
			require.NoError(t, err)
			require.NotContains(t, limits.String()+limits.CostUSD.String(), "-")
		}
	})
}
