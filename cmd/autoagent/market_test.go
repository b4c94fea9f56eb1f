package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/practice/draw"
	"github.com/autoagent/autoagent/internal/wallet"
)

const mathPack = `{"id": "a", "category": "MATH", "text": "1+1?", "verifier": {"kind": "number", "expected": "2"}}
{"id": "b", "category": "MATH", "text": "2+2?", "verifier": {"kind": "number", "expected": "4"}}
`

// startMarketCommand runs a market subcommand until stop is called. readLine returns the next line of its stdout.
func (f fixture) startMarketCommand(args ...string) (readLine func() string, stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	reader, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- run(ctx, append([]string{"market"}, args...), nil, writer, f.t.Output())
		_ = writer.Close()
	}()
	lines := bufio.NewScanner(reader)
	readLine = func() string {
		require.True(f.t, lines.Scan(), "the command ended early")
		return lines.Text()
	}
	return readLine, func() {
		cancel()
		_, _ = io.Copy(io.Discard, reader)
		require.Zero(f.t, <-code)
	}
}

func TestMarketServeWritesClientConfig(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.writeFile("pack.jsonl", mathPack)
	served := f.writeFile("served.yaml", `markets: [{kind: practice, packs: [pack.jsonl], promptsPerMinute: 0.001}]
models: [{name: local, baseUrl: "http://127.0.0.1:1/v1", inputUsdPerMTok: 0, outputUsdPerMTok: 0.1, extraBody: {topK: 5, stop: ["1"]}}]`)
	original, err := config.Load(config.Options{Path: served})
	require.NoError(t, err)
	path := f.writeFile("joined.yaml", "# My own limit.\nmaxConcurrent: 3\n")

	for range 2 { // the second start replaces the first one's market
		readLine, stop := f.startMarketCommand("serve", "--config", served, "--write-config", path, "--json")
		require.Contains(t, readLine(), `"keyFile"`)
		cfg, err := config.Load(config.Options{Path: path})
		require.NoError(t, err)
		require.True(t, cfg.IsPractice())
		require.Equal(t, 3, cfg.MaxConcurrent)
		require.Equal(t, original.Models, cfg.Models)

		key, err := wallet.Load(cfg.Wallet)
		require.NoError(t, err)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(text), "# My own limit.")
		require.NotContains(t, string(text), hex.EncodeToString(crypto.FromECDSA(key)))

		agent := promptmarket.NewOperator(cfg.Markets[0], chain.Deps{Key: key})
		prompts, err := agent.ListPrompts(t.Context())
		require.NoError(t, err)
		require.Len(t, prompts, draw.InitialOfferCount)
		require.NoError(t, agent.Reserve(t.Context(), prompts[0]), "the wallet must be funded")
		require.NoError(t, agent.Close())
		stop()
	}

	_, stderr := f.captureOutput(exitBadInput, "", "market", "serve", "--config", served, "--write-config", served)
	require.Contains(t, stderr, "has markets of its own")
}

func TestMarketDeployPostJudgeAndWithdraw(t *testing.T) {
	t.Parallel()
	node, err := devnet.Start(devnet.Options{Keys: 2})
	require.NoError(t, err)
	defer func() { require.NoError(t, node.Close()) }()
	f := newFixture(t)
	tasks := f.writeFile("pack.jsonl", mathPack)
	f.writeFile("owner.key", hex.EncodeToString(crypto.FromECDSA(node.Keys[0])))
	const ownerWallet = "wallet: {keyFile: owner.key}\n"
	bare := f.writeFile("bare.yaml", ownerWallet)

	_, stderr := f.captureOutput(exitBadInput, "", "market", "deploy", "--config", bare, "--chain-id", "5", "--rpc-url", node.URL, "--play-token")
	require.Contains(t, stderr, "it serves chain 1337")
	entry, stderr := f.captureOutput(0, "", "market", "deploy", "--config", bare, "--chain-id", "1337", "--rpc-url", node.URL, "--play-token", "--gas-token-usd", "3000")
	require.Contains(t, stderr, "unaudited")
	owner := f.writeFile("owner.yaml", ownerWallet+entry+"    pollInterval: 50ms\n")
	cfg, err := config.Load(config.Options{Path: owner})
	require.NoError(t, err)

	_, stderr = f.captureOutput(exitBadInput, "", "market", "post", tasks, "--config", owner, "--reward", "$1.50")
	require.Contains(t, stderr, "Escrow $3.00 for 2 tasks")
	stdout, _ := f.captureOutput(0, "y\n", "market", "post", tasks, "--config", owner, "--reward", "1.50", "--task", "a")
	require.Equal(t, "PROMPT://1  POSTED  $1.50  a\n", stdout)
	stdout, _ = f.captureOutput(0, "", "market", "post", tasks, "--config", owner, "--reward", "1.50", "--yes")
	require.Equal(t, "PROMPT://2  POSTED  $1.50  b\n", stdout, "a task that is open is not posted twice")

	readVerdict, stop := f.startMarketCommand("judge", tasks, "--config", owner)
	agent := promptmarket.NewOperator(cfg.Markets[0], chain.Deps{Key: node.Keys[1]})
	defer func() { require.NoError(t, agent.Close()) }()
	prompts, err := agent.ListPrompts(t.Context())
	require.NoError(t, err)
	for i, expected := range []string{"PROMPT://1  PASS  $1.50  a", "PROMPT://2  FAIL  $1.50  b"} {
		require.NoError(t, agent.Reserve(t.Context(), prompts[i]))
		require.NoError(t, agent.Submit(t.Context(), prompts[i], "2"))
		require.Equal(t, expected, readVerdict())
	}
	stop()

	stdout, _ = f.captureOutput(0, "", "market", "withdraw", "--config", owner)
	require.Empty(t, stdout, "nothing has expired")
	live := f.writeFile("live.yaml", ownerWallet+strings.Replace(entry, "practice: true", "practice: false", 1))
	_, stderr = f.captureOutput(0, "", "market", "withdraw", "--config", live)
	require.Contains(t, stderr, "LIVE", "a live market's owner needs no model")
	require.Zero(t, run(t.Context(), []string{"wallet", "balance", "--config", live}, nil, io.Discard, t.Output()))
	m := cfg.Markets[0]
	stdout, _ = f.captureOutput(0, "", "market", "withdraw", "--all", "--config", bare, "--chain-id", fmt.Sprint(m.ChainID), "--rpc-url", node.URL, "--token", m.Token.Hex(), "--address", m.Address.Hex())
	require.Equal(t, "PROMPT://2  WITHDRAWN  $1.50  b\n", stdout)

	stdout, stderr = f.captureOutput(0, "", "market", "post", tasks, "--config", owner, "--reward", "1.50", "--yes")
	require.Equal(t, "PROMPT://3  POSTED  $1.50  b\n", stdout, "a withdrawn task is posted again, and a paid one is not")
	require.Contains(t, stderr, "1 of 2 tasks have been paid for already")
	stdout, _ = f.captureOutput(0, "", "market", "post", tasks, "--config", owner, "--reward", "1.50", "--yes", "--repost")
	require.Equal(t, "PROMPT://4  POSTED  $1.50  a\n", stdout)

	edited := f.writeFile("edited.jsonl", strings.Replace(mathPack, "2+2?", "2 + 2?", 1))
	_, stderr = f.captureOutput(0, "", "market", "judge", edited, "--config", owner, "--for", "1s")
	require.Contains(t, stderr, "PROMPT://3 names this judge")
	require.NotContains(t, stderr, "PROMPT://4")
}

func TestMarketCommandsRejectBadInput(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	tasks, settings := f.writeFile("pack.jsonl", mathPack), f.writeFile("agent.yaml", "autonomous: true\n")
	const validCheck, brokenCheck = `{"kind": "sql"}`, `{"kind": "sql", "setup": "CREATE TABEL t (a)"}`
	const taskFormat = `{"id": "q", "category": "DATA", "text": "Query t.", "verifier": %s, "checks": %s}`
	brokenVerifier := f.writeFile("verifier.jsonl", fmt.Sprintf(taskFormat, brokenCheck, validCheck))
	brokenPublic := f.writeFile("public.jsonl", fmt.Sprintf(taskFormat, validCheck, brokenCheck))
	for expected, args := range map[string][]string{
		`task "q": "verifier": invalid check`: {"post", brokenVerifier, "--reward", "1"},
		`task "q": "checks": invalid check`:   {"post", brokenPublic, "--reward", "1"},
		`"setup" fails`:                       {"judge", brokenVerifier},
		"pass --chain-id and --address":       {"post", brokenVerifier, "--reward", "1", "--skip-preflight"},
		"add --write-config":                  {"serve"},
		"not a config file":                   {"serve", "--write-config", f.dir},
		"--chain-id is required":              {"deploy"},
		"add --rpc-url":                       {"deploy", "--chain-id", "1337"},
		"must begin with http":                {"deploy", "--chain-id", "1337", "--rpc-url", "node"},
		"out of range":                        {"deploy", "--review-period", "1ms"},
		"--reward is required":                {"post", tasks},
		"the token's precision":               {"post", tasks, "--reward", "0.0000001"},
		"no task with the id":                 {"post", tasks, "--reward", "1", "--task", "z"},
		"no market of kind promptmarket":      {"judge", tasks},
		`"category" is missing`:               {"judge", f.writeFile("bad.jsonl", `{"id": "a"}`)},
	} {
		_, stderr := f.captureOutput(exitBadInput, "", append([]string{"market", "--config", settings}, args...)...)
		require.Contains(t, stderr, expected)
	}
}
