package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/internal/testenv"
)

// formatScanConfig returns the minimal config for a scan: no wallet, node or API key. The prices are per million tokens.
func formatScanConfig(apiURL string, inputUSD, outputUSD int) string {
	return fmt.Sprintf(`markets: [{kind: taskmarket, apiUrl: %q, chainId: 1337}]
models: [{name: m, baseUrl: %[1]q, inputUsdPerMTok: %d, outputUsdPerMTok: %d}]`, apiURL, inputUSD, outputUSD)
}

func TestScanSkipsContestWithManyEntriesAndUnknownRequester(t *testing.T) {
	t.Parallel()
	f, server := newFixture(t), taskmarkettest.New(t, nil)
	server.PostTask(taskmarkettest.Task{RewardUSD: "4", Entries: 29})
	getCostAtPrice := func(price int) decimal.Decimal {
		f.writeFile(config.FileName, formatScanConfig(server.URL, 0, price))
		return decimal.RequireFromString(f.getJSONField("costUsd", "scan"))
	}
	price := decimal.RequireFromString("0.38").Div(getCostAtPrice(1)).IntPart()
	require.Equal(t, "0.38", getCostAtPrice(int(price)).StringFixed(2))
	require.Equal(t, "not_profitable", f.getJSONField("reason", "scan"))
}

// BenchmarkScan runs the scan command on 10,000 tasks of 2 KB from 500 requesters. The API responses are cached.
func BenchmarkScan(b *testing.B) {
	const tasks = 10_000
	const text = "Write a function that returns the key columns of the file. Use x as the name of the account field. " +
		"Follow the style guide and join the two tables on id. Sum each month. The best entry wins the USDC. "
	server, path := taskmarkettest.New(b, nil), filepath.Join(b.TempDir(), config.FileName)
	for i := range tasks {
		server.PostTask(taskmarkettest.Task{Description: fmt.Sprint(strings.Repeat(text, 10), i), Requester: fmt.Sprintf("0x%040x", 1+i%500), Entries: i % 50})
	}
	var replies sync.Map
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply, isCached := replies.Load(r.RequestURI)
		if !isCached {
			recorded := httptest.NewRecorder()
			next.ServeHTTP(recorded, r)
			reply, _ = replies.LoadOrStore(r.RequestURI, recorded.Body.Bytes())
		}
		_, _ = w.Write(reply.([]byte))
	})
	require.NoError(b, os.WriteFile(path, []byte(formatScanConfig(server.URL, 3, 15)), 0o600))
	scan := func() {
		var out bytes.Buffer
		require.Zero(b, run(b.Context(), []string{"scan", "--json", "--config", path, "--data-dir", b.TempDir()}, nil, &out, io.Discard))
		require.Equal(b, tasks, bytes.Count(out.Bytes(), []byte("\n")))
	}
	scan()
	for b.Loop() {
		scan()
	}
}

// TestGoingLive follows docs/going-live.md.
func TestGoingLive(t *testing.T) {
	t.Parallel()
	f, server := newFixture(t), taskmarkettest.New(t, taskmarkettest.NewTokenChain(t))
	task := server.PostTask(taskmarkettest.Task{Mode: "claim", Description: "Write a CSV header for a name and an age."})
	provider := llmtest.New(t, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		if strings.Contains(r.LastMessage().Text, "JSON verdict") {
			return llmtest.TextTurn(`{"verdict": "ok", "category": "DATA", "why": "plain text"}`)
		}
		return llmtest.TextTurn("name,age")
	}})
	m := server.Config()
	f.runCommand(0, "", "init", "--live", "--api-url", m.APIURL, "--chain-id", fmt.Sprint(m.ChainID), "--rpc-url", m.RPCURLs[0], "--token", m.Token.Hex(),
		"--gas-token-usd", "3000", "--model", "m", "--base-url", provider.BaseURL(config.OpenAI), "--input-price", "1", "--output-price", "2")
	f.runCommand(0, "", "config", "set", "listen", "127.0.0.1:0", "markets[0].pollInterval", "50ms", "markets[0].confirmations", "0")

	require.Equal(t, task, f.getJSONField("promptId", "scan"))
	f.runCommand(0, "", "--dry-run", "--for", "200ms")
	require.Empty(t, provider.Requests())
	require.Contains(t, f.runCommand(0, "", "try", task), "name,age")

	walletAddress := common.HexToAddress(f.getJSONField("address", "wallet", "new"))
	f.runCommand(0, consentPhrase+"\n", "terms", "accept")
	f.runCommand(0, "", "doctor")

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan string, 1)
	go func() {
		_, stdout, stderr := f.execute(ctx, "")
		ended <- stdout + stderr
	}()
	defer func() {
		stop()
		t.Log(<-ended)
	}()
	for _, action := range []string{"reserve", "submit"} {
		var pending struct{ ID json.Number }
		testenv.WaitUntil(t, "an approval is pending to "+action, func() bool {
			return json.Unmarshal([]byte(f.runCommand(0, "", "approvals", "--json")), &pending) == nil
		})
		require.Empty(t, server.Answers(task))
		f.runCommand(0, "", "approve", pending.ID.String())
	}
	testenv.WaitUntil(t, "the answer is submitted", func() bool { return len(server.Answers(task)) > 0 })
	server.Accept(task)
	testenv.WaitUntil(t, "the attempt has passed", func() bool { return f.getJSONField("result", "attempts") == "PASS" })

	funder := chain.NewClient(m.Chain, chain.Deps{Key: server.Chain.Keys[0]})
	defer funder.Close()
	_, err := chain.NewSender(funder).SendAndWait(t.Context(), chain.Call{To: &walletAddress, Value: chain.EtherToWei(decimal.New(1, -2))})
	require.NoError(t, err)
	earned, before, to := server.Balance(walletAddress), f.getJSONField("today", "status"), common.HexToAddress("0xbeef")
	require.True(t, earned.IsPositive())
	f.runCommand(0, "y\n", "wallet", "withdraw", "--to", to.Hex(), "--amount", "all")
	require.Equal(t, earned.String(), server.Balance(to).String())
	require.Equal(t, before, f.getJSONField("today", "status"), "a withdrawal must not count as a loss")
	require.Equal(t, "true", f.getJSONField("ok", "audit"))
}
