package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// runWithConfig runs a command in a new fixture whose config file contains configText.
func runWithConfig(t *testing.T, configText string, args ...string) (code int, stdout, stderr string) {
	f := newFixture(t)
	f.writeFile("agent.yaml", configText)
	return f.execute(t.Context(), "", args...)
}

func TestPriceCommand(t *testing.T) {
	for _, c := range []struct{ args, expected string }{
		{"--reward 4.00 --success 0.82 --json", `{"expectedUsd":"3.28","costUsd":"0.38","expectedProfitUsd":"2.9","decision":"ACCEPT","reason":""}`},
		{"--reward 0.60 --success 41% --floor 0", "expected profit -$0.13 = expected $0.25 - cost $0.38\nSKIP not_profitable"},
		{"--reward $0.60 --success 0.85", "expected profit $0.13 = expected $0.51 - cost $0.38\nSKIP below_minimum_reward"},
		{"--reward 4 --success 0.82 --bond 0.50", "$2.81 = expected $3.28 - cost $0.38 - 18% of the $0.50 bond\nACCEPT"},
	} {
		code, stdout, _ := runWithConfig(t, "minimumRewardUsd: 1", strings.Fields("price --inference 0.31 --tools 0.04 --protocol 0.03 "+c.args)...)
		require.Zero(t, code)
		require.Contains(t, stdout, c.expected)
	}
	for _, args := range []string{"--reward 4 --success 82", "--reward -4 --success 1", "--reward 4,50 --success 1", "--success 1"} {
		code, stdout, _ := runWithConfig(t, "minimumRewardUsd: 1", strings.Fields("price --inference 0.31 "+args)...)
		require.Equal(t, exitBadInput, code, args)
		require.Empty(t, stdout)
	}
	code, _, stderr := runWithConfig(t, "minimumRewardUsd: 1", strings.Fields("price --reward 4 --success 1 --inference 0 --floor x")...)
	require.Equal(t, exitBadInput, code)
	require.Contains(t, stderr, "--floor")
}

func TestBacktestCommandNeedsNoTape(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	code, stdout, stderr := runWithConfig(t, "strategy: PACED", "backtest", "--sweep", "maxCostPerDayUsd=1,2", "--html", page, "--json")
	require.Zero(t, code, stderr)
	require.Contains(t, stderr, "play money")
	require.FileExists(t, page)

	lines := strings.Split(strings.TrimSpace(stdout), "\n")
	require.Len(t, lines, 2)
	var result struct {
		NetUSD   string
		Attempts []map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal([]byte(lines[0]), &result))
	require.Regexp(t, `^[1-9]\d+\.\d+$`, result.NetUSD)
	for _, field := range []string{"promptId", "startedAt", "models", "result", "costUsd"} {
		require.Contains(t, result.Attempts[0], field)
	}
}

func TestBacktestCommandRejectsBadInput(t *testing.T) {
	tape := filepath.Join(t.TempDir(), "tape.jsonl")
	require.NoError(t, os.WriteFile(tape, []byte("\n{}\n"), 0o600))
	for expected, args := range map[string][]string{
		"line 2: id is missing": {tape},
		"missing.jsonl":         {"missing.jsonl"},
		"the tape itself":       {tape, "--html", tape},
		"has no values":         {"--sweep", "maxConcurrent"},
		"custom.script":         {"--strategy", "CUSTOM"},
	} {
		code, _, stderr := runWithConfig(t, "strategy: PACED", append([]string{"backtest"}, args...)...)
		require.Equal(t, exitBadInput, code, stderr)
		require.Contains(t, stderr, expected)
	}
}

func TestTablesFitEightyColumns(t *testing.T) {
	t.Parallel()
	for command, expected := range map[string]string{
		"backtest":                              "Calibration error",
		"backtest --compare":                    "\nPACED  ",
		"backtest --sweep maxCostPerDayUsd=1,2": "\nPROFIT_MAX maxCostPerDayUsd=2\n",
		"scan --explain":                        "ACCEPT on ",
	} {
		code, stdout, stderr := runWithConfig(t, "strategy: PROFIT_MAX", strings.Fields(command)...)
		require.Zero(t, code, stderr)
		require.Contains(t, stdout, expected)
		require.NotRegexp(t, `.{81}`, stdout, command)
	}
}
