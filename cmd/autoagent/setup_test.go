package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/doctor"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
)

func TestConfigSetRejectsInvalidValues(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.runCommand(0, "", "init")
	before := f.readFile(config.FileName)
	for expected, args := range map[string][]string{
		"ambiguous": {"stopLossUsd", "1,5"}, "negative": {"stopLossUsd", "-1"}, "needs a script": {"strategy", "custom"},
		"missing.jsonl": {"markets[0].packs", "missing.jsonl"}, "bad.star:1": {"custom.script", f.writeFile("bad.star", "def (")},
	} {
		require.Contains(t, f.runCommand(exitBadInput, "", append([]string{"config", "set"}, args...)...), expected)
		require.Equal(t, before, f.readFile(config.FileName))
	}
	f.runCommand(0, "", "config", "set", "maxCostPerDayUsd", "0.0042")
	require.Equal(t, strings.Replace(before, "10.00", "0.0042", 1), f.readFile(config.FileName))
	require.Equal(t, "0.0042", f.getJSONField("maxAtRiskUsd", "config", "check"))
	require.NoDirExists(t, f.getPath("state"))
}

func TestInitLiveDefaultsToLowBudgetAndApprovals(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	require.Contains(t, f.runCommand(exitBadInput, "", "init", "--live"), "add --model")
	require.Contains(t, f.runCommand(exitBadInput, "", "init", "--live", "--model", "m"), "add --input-price")
	require.NoFileExists(t, f.getPath(config.FileName))

	require.Contains(t, f.runCommand(0, "", "init", "--live", "--model", "m", "--provider", "openrouter"), "export OPENROUTER_API_KEY")
	require.Equal(t, "2.00", f.getJSONField("maxCostPerDayUsd", "config", "check"))
	require.Equal(t, "false", f.getJSONField("autonomous", "config", "check"))

	require.Contains(t, f.runCommand(exitBadInput, "", "config", "set", "models[0].extraBody", "{service_tier: priority}"), "remove models[0].extraBody.service_tier")

	live := f.readFile(config.FileName)
	require.Contains(t, f.runCommand(exitBadInput, "", "init"), "already exists")
	f.runCommand(0, "", "init", "--force")
	require.Equal(t, live, f.readFile(config.FileName+".old1"))
}

func TestInitUsesConfigPathFromEnvironment(t *testing.T) {
	f := newFixture(t)
	t.Chdir(f.dir)
	t.Setenv("AUTOAGENT_CONFIG", f.getPath("named.yaml"))
	var out bytes.Buffer
	require.Zero(t, run(t.Context(), []string{"init"}, strings.NewReader(""), &out, &out), out.String())
	require.FileExists(t, f.getPath("named.yaml"))
	require.NoFileExists(t, f.getPath(config.FileName))
}

func TestWalletBackupImportsIntoAnotherConfig(t *testing.T) {
	t.Parallel()
	f, other := newFixture(t), newFixture(t)
	f.runCommand(0, "", "init")
	address := f.getJSONField("address", "wallet", "new")
	require.Contains(t, f.runCommand(exitBadInput, "", "wallet", "new"), "never overwritten")
	require.Contains(t, f.runCommand(exitBadInput, "short\n", "wallet", "backup", f.getPath("copy.json")), "too short")
	f.runCommand(0, "correct horse\n", "wallet", "backup", f.getPath("copy.json"))
	require.Contains(t, f.runCommand(exitBadInput, "", "wallet", "backup", f.getPath("copy.json")), "never overwritten")

	other.runCommand(0, "", "init")
	require.Contains(t, other.runCommand(exitBadInput, "no key\n", "wallet", "import"), "64 hex digits")
	require.NotContains(t, other.readFile(config.FileName), "wallet:")
	require.Contains(t, other.runCommand(0, "correct horse\r\n", "wallet", "import", f.getPath("copy.json")), address)
}

func TestDoctorReportsEachFailureUntilFixed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	server := taskmarkettest.New(t, taskmarkettest.NewTokenChain(t))
	server.PostTask(taskmarkettest.Task{})
	m, provider := server.Config(), llmtest.New(t, llmtest.Options{Key: "the-right-api-key"})
	f.runCommand(0, "", "init", "--live", "--api-url", m.APIURL, "--chain-id", fmt.Sprint(m.ChainID), "--rpc-url", m.RPCURLs[0], "--token", m.Token.Hex(),
		"--model", "m", "--base-url", provider.BaseURL(config.OpenAI), "--input-price", "1", "--output-price", "2")
	f.runCommand(0, "", "config", "set", "listen", "127.0.0.1:0", "models[0].apiKeyFile", f.writeFile("api.key", "a-wrong-api-key"))
	listFailedChecks := func() map[string]string {
		code, stdout, _ := f.execute(t.Context(), "", "doctor", "--json")
		failed := map[string]string{}
		for line := range strings.Lines(stdout) {
			var finding doctor.Finding
			require.NoError(t, json.Unmarshal([]byte(line), &finding))
			if finding.Status == doctor.Fail {
				failed[finding.Check] = finding.Detail
			}
		}
		require.Equal(t, min(len(failed), 1), code)
		return failed
	}

	failed := listFailedChecks()
	require.Len(t, failed, 2)
	require.Contains(t, failed["wallet"], "autoagent wallet new")
	require.Contains(t, failed, "model m")

	f.writeFile("api.key", "the-right-api-key")
	f.runCommand(0, "", "wallet", "new")
	require.Contains(t, listFailedChecks()["taskmarket terms"], "autoagent terms accept")
	require.NoDirExists(t, f.getPath("state"))
	f.runCommand(0, consentPhrase+"\n", "terms", "accept")
	require.Empty(t, listFailedChecks())
	require.True(t, provider.BilledUSD().IsZero())

	// An invalid second RPC URL must be reported, although failover to the first would mask it.
	f.runCommand(0, "", "config", "set", "markets[0].rpcUrls", m.RPCURLs[0]+","+server.URL+"/a-key-in-the-path")
	failed = listFailedChecks()
	require.Contains(t, failed["taskmarket node 2"], "rpcUrls")
	require.NotContains(t, fmt.Sprint(failed), "a-key-in-the-path")
}
