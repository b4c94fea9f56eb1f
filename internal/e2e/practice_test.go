//go:build linux

package e2e

import (
	"encoding/csv"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestPracticeRunEarnsRewardsWithoutConfig(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.env = append(h.env, "PATH=") // no other program is needed
	s := h.start("--strategy", "PROFIT_MAX")
	s.waitForLine(logLine{Event: "start", Message: "PRACTICE"})
	s.waitForLine(logLine{Decision: "ACCEPT"})
	s.waitForLine(logLine{Decision: "SKIP"})
	require.Positive(t, s.waitForLine(logLine{Result: "PASS", Message: "USDC"}).RewardUSD.Sign())

	status, _ := s.httpGet("/healthz")
	require.Equal(t, http.StatusOK, status)
	_, metrics := s.httpGet("/metrics")
	require.Contains(t, metrics, `autoagent_market_up{market="practice"} 1`)
	require.Equal(t, control.Running, h.getStatus().State)
	h.run("audit")
	h.start("watch").waitForLine(resultLine("", "PASS"))

	h.run("stop")
	s.waitForLine(logLine{Event: "stop"})
	report := h.getStatus()
	require.Equal(t, control.Stopped, report.State)
	require.NotEmpty(t, report.LastDay.Skipped)

	var net decimal.Decimal
	for _, a := range h.listAttempts() {
		require.NotEmpty(t, a.Result)
		require.NotEmpty(t, a.TaskID)
		net = net.Add(a.RewardUSD).Sub(a.CostUSD).Sub(a.LostBondUSD)
	}
	require.Equal(t, net.String(), runJSON[struct{ ByMarket map[string]control.Today }](h, "report")[0].ByMarket["practice"].NetUSD.String())
	rows, err := csv.NewReader(strings.NewReader(h.run("ledger", "export"))).ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		net = net.Sub(usd(row[2]).Mul(usd(row[3])))
	}
	require.Equal(t, "0", net.String(), "the exported entries sum to the attempts' net")
}

func TestAttemptsOnDiscardedPracticeChainEndVoid(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	s := h.start()
	s.waitForLine(stateLine("", "executing"))
	s.kill()
	h.run("pause")
	statusAfterKill := h.getStatus()
	require.Positive(t, statusAfterKill.InFlight)

	s = h.start()
	s.waitForLines(statusAfterKill.InFlight+statusAfterKill.AwaitingVerdict, resultLine("", "VOID"))
	s.stop()
	require.Equal(t, "0", h.getStatus().AtRiskUSD.String())
	require.Equal(t, statusAfterKill.Today.LostBondsUSD.String(), h.getStatus().Today.LostBondsUSD.String())
}

func TestPublicPacksEarnRewards(t *testing.T) {
	for _, name := range []string{"humaneval", "toon", "gsm8k"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(testenv.RequireSharedDataDir(t), "data", "packs", name+".yaml")
			if name == "humaneval" {
				testenv.RequireProgram(t, "bwrap")
			}
			h := newCLIFixture(t)
			h.env = append(h.env, "HOME="+os.Getenv("HOME")) // Python may be installed under the home directory
			s := h.start("--config", path, "--data-dir", "data")
			require.Positive(t, s.waitForLines(3, resultLine("", "PASS"))[2].RewardUSD.Sign())
			s.stop()
		})
	}
}

func TestLedgerMatchesChainOfServedMarket(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.start("market", "serve", "--write-config", "joined.yaml")
	testenv.WaitUntil(t, "joined.yaml exists", func() bool {
		_, err := os.Stat(filepath.Join(h.dir, "joined.yaml"))
		return err == nil
	})
	h.env = append(h.env, "AUTOAGENT_CONFIG=joined.yaml", "AUTOAGENT_AUTONOMOUS=true")
	s := h.start()
	s.waitForLines(4, resultLine("", "PASS"))
	h.run("pause")
	h.waitUntilIdle()
	s.stop()
	require.Positive(t, h.requireAuditPasses().Chains[0].Token.Booked.Sign())
}

func TestTryAnswersPromptListedByScan(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	type listed struct{ PromptID, TaskID, Decision string }
	first := runJSON[listed](h, "scan")[0]
	require.Equal(t, "ACCEPT", first.Decision)
	require.NoDirExists(t, filepath.Join(h.dir, ".local"), "scan keeps no state")

	stdout, _, _ := h.runUnchecked("try", first.TaskID)
	require.Contains(t, stdout, "PROMPT://"+first.PromptID+" ")
	require.Contains(t, stdout, "It would submit")
	require.Empty(t, h.listAttempts())
	require.Positive(t, h.getStatus().Today.CostUSD.Sign())
}

func TestInvalidInputPrintsOneErrorAndWritesNoState(t *testing.T) {
	t.Parallel()
	const packed = "markets:\n  - kind: practice\n    packs: [pack.jsonl]\n"
	for name, c := range map[string]struct {
		config, message string
		args            []string
	}{
		"a decimal comma":    {config: "strategy: profit_max\nmaxCostPerDayUsd: 10,50\n", message: "agent.yaml:2"},
		"a mistyped key":     {config: "maxCostPerDay: 1\n", message: "maxCostPerDayUsd"},
		"a broken pack":      {config: packed, message: "pack.jsonl: line 2"},
		"a broken script":    {config: "strategy: CUSTOM\ncustom: {script: pack.jsonl}\nmarkets: [{kind: practice}]\n", message: "pack.jsonl"},
		"a missing key":      {config: "markets: [{kind: practice}]\nmodels: [{name: m, baseUrl: 'http://127.0.0.1:1', apiKeyEnv: UNSET_KEY, inputUsdPerMTok: 1, outputUsdPerMTok: 1}]\n", message: "UNSET_KEY"},
		"a wrong strategy":   {args: []string{"--strategy", "PROFIT"}, message: "PROFIT_MAX"},
		"an unknown flag":    {args: []string{"--budget", "5"}, message: "--budget"},
		"a mistyped command": {args: []string{"stats"}, message: "did you mean status"},
		"no time":            {args: []string{"--for", "0s"}, message: "--for"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newCLIFixture(t)
			h.writeFile("pack.jsonl", `{"id": "a", "category": "DATA", "text": "?", "verifier": {"kind": "exact", "expected": "x"}}`+"\n{oops\n")
			if c.config != "" {
				h.writeFile("agent.yaml", c.config)
			}
			stdout, stderr, code := h.runUnchecked(append(c.args, "--data-dir", "data")...)
			require.Equal(t, 2, code, stderr)
			require.Empty(t, stdout)
			require.Contains(t, stderr, c.message)
			require.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
			require.NoDirExists(t, filepath.Join(h.dir, "data"))
		})
	}
}

func TestReadAndControlCommandsDoNotCreateLedger(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	for _, command := range []string{"status", "attempts", "pause", "resume", "stop", "approvals", "audit", "report"} {
		_, stderr, code := h.runUnchecked(command, "--data-dir", "data")
		require.Equal(t, 1, code, command)
		require.Contains(t, stderr, "no ledger yet", command)
	}
	require.NoDirExists(t, filepath.Join(h.dir, "data"))
}
