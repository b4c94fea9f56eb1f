package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

// taskmarketFixture has a wallet, and a config that points at a fake Taskmarket API and a fake model server.
type taskmarketFixture struct {
	fixture
	*taskmarkettest.Server
	wallet common.Address
}

func newTaskmarketFixture(t *testing.T) taskmarketFixture {
	key, err := crypto.GenerateKey()
	require.NoError(t, err)
	f := taskmarketFixture{newFixture(t), taskmarkettest.New(t, taskmarkettest.NewTokenChain(t)), chaintest.Address(key)}
	require.NoError(t, crypto.SaveECDSA(f.getPath("key"), key))
	model := llmtest.New(t, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		if strings.Contains(r.Prompt(), "JSON verdict") {
			return llmtest.TextTurn(`{"verdict": "ok", "category": "WRITING"}`)
		}
		return llmtest.TextTurn("Paris")
	}})
	f.writeFile(config.FileName, fmt.Sprintf(`
autonomous: true
dataDir: state
listen: 127.0.0.1:0
wallet: {keyFile: key}
models: [{name: writer, baseUrl: %q, inputUsdPerMTok: 1, outputUsdPerMTok: 5}]
markets:
  - {kind: taskmarket, apiUrl: %q, chainId: 1337, rpcUrls: [%q], token: %s, payees: [%s], confirmations: 0, pollInterval: 20ms}
`, model.BaseURL(config.OpenAI), f.URL, f.Chain.URL, f.Token, f.Payee))
	return f
}

func TestTermsAcceptRequiresConsent(t *testing.T) {
	t.Parallel()
	f := newTaskmarketFixture(t)
	require.Contains(t, f.runCommand(0, "", "terms"), f.URL+"/legal/terms")
	for _, answer := range []string{"", "y\n", "I AGREE to nothing\n"} {
		f.runCommand(exitBadInput, answer, "terms", "accept")
	}
	f.runCommand(exitBadInput, "I AGREE\n", "terms", "accept", "--digest", "sha256:00")
	f.runCommand(exitBadInput, "", "terms", "--market", "other")
	require.Zero(t, f.RequestCount("POST challenge"))
	require.NoDirExists(t, f.getPath("state"))

	require.Contains(t, f.runCommand(0, "I AGREE\r\n", "terms", "accept"), "Accepted version v1")
	f.ChangeTerms()
	var terms taskmarket.Terms
	require.NoError(t, json.Unmarshal([]byte(f.runCommand(0, "", "terms", "--json")), &terms))
	require.Contains(t, f.runCommand(0, "", "terms", "accept", "--digest", terms.Digest, "--json"), `"version":"v2"`)
}

func TestServiceEarnsOnTaskmarketAndAuditPasses(t *testing.T) {
	t.Parallel()
	f := newTaskmarketFixture(t)
	f.Fund(f.wallet, "1")
	id := f.PostTask(taskmarkettest.Task{Mode: "claim", StakeBps: 100})
	f.SetRequesterStats(taskmarkettest.Requester, taskmarkettest.RequesterStats{Completed: 20})
	f.runCommand(0, "I AGREE\n", "terms", "accept")

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan int, 1)
	go func() {
		ended <- run(ctx, []string{"--config", f.getPath(config.FileName)}, nil, io.Discard, t.Output())
	}()
	testenv.WaitUntil(t, "the answer is submitted", func() bool { return len(f.Answers(id)) > 0 })
	require.Equal(t, []string{"Paris"}, f.Answers(id))
	f.LapseReview(id)
	testenv.WaitUntil(t, "the attempt has passed", func() bool { return strings.Contains(f.runCommand(0, "", "attempts", "--json"), `"result":"PASS"`) })
	stop()
	require.Zero(t, <-ended)

	var report audit.Report
	require.NoError(t, json.Unmarshal([]byte(f.runCommand(0, "", "audit", "--json")), &report))
	token := report.Chains[0].Token
	require.Equal(t, []string{"1", "4", "5"}, []string{token.Opening.String(), token.Booked.String(), token.Closing.String()})

	cfg, err := config.Load(config.Options{Path: f.getPath(config.FileName)})
	require.NoError(t, err)
	l, err := ledger.Open(t.Context(), ledger.Options{Config: cfg})
	require.NoError(t, err)
	require.NoError(t, l.DB.Exec(t.Context(), `DELETE FROM entries WHERE kind = $1`, market.Reward))
	require.NoError(t, l.Close())
	stdout, _ := f.captureOutput(exitFailure, "", "audit")
	require.Contains(t, stdout, "reward_missed: 4 USDC")
}
