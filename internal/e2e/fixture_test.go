//go:build linux

package e2e

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// These secrets must not appear in any output or data file.
const (
	apiKey = "sk-planted-4f9a1c77e0b2"
	rpcKey = "plantedRpcKey83b1d05c9e"
)

// fixture is a live market with one agent: a real chain behind a proxy, a requester who also judges, and a model server.
type fixture struct {
	*cliFixture
	node      *chaintest.Node
	proxy     *chaintest.Proxy
	models    *llmtest.Server
	market    config.Market
	requester *promptmarket.Operator
	settings  map[string]string
	// extraMarkets and extraModels are additional list entries for agent.yaml.
	extraMarkets, extraModels string
}

// getCorrectAnswer returns the only answer to text that the judge passes.
func getCorrectAnswer(text string) string { return "done: " + text }

func answerCorrectly(r llmtest.Request) llmtest.Turn {
	return llmtest.TextTurn(getCorrectAnswer(r.Prompt()))
}

func newFixture(t testing.TB, kind chaintest.Kind, models llmtest.Options) *fixture {
	if models.Key = apiKey; models.Answer == nil {
		models.Answer = answerCorrectly
	}
	w := &fixture{cliFixture: newCLIFixture(t), node: chaintest.Start(t, kind), models: llmtest.New(t, models)}
	w.proxy = chaintest.NewProxy(t, w.node.URL)

	w.deployMarket(w.node.Config())
	return w
}

// getNoonTimezone returns a zone in which it is about noon, so that the daily limits do not reset during a test.
func getNoonTimezone() string { return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) }

func (w *fixture) walletKey() string { return hex.EncodeToString(crypto.FromECDSA(w.node.Keys[1])) }

func (w *fixture) requireNoSecretLeak() {
	w.t.Helper()
	w.requireSecretsAbsent("data", apiKey, rpcKey, w.walletKey())
}

// setConfig applies alternating keys and values, and rewrites agent.yaml.
func (w *fixture) setConfig(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		w.settings[pair[0]] = pair[1]
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(w.settings)) {
		text.WriteString(key + ": " + w.settings[key] + "\n")
	}
	w.writeFile("agent.yaml", text.String()+"wallet: {keyEnv: WALLET_KEY}\nmarkets:\n"+w.formatMarketEntry("team", w.proxy.URL+"/v2/"+rpcKey)+w.extraMarkets+
		"models:\n"+w.formatModelEntry("worker", config.OpenAI)+w.extraModels)
}

func (w *fixture) formatMarketEntry(name, url string) string {
	m := w.market
	return fmt.Sprintf("  - {kind: promptmarket, name: %s, chainId: %d, rpcUrls: [%q], address: %s, token: %s, judges: [%s],\n"+
		"     startBlock: %d, gasTokenUsd: %s, confirmations: %d, pollInterval: 100ms}\n",
		name, m.ChainID, url, m.Address, m.Token, w.requester.Address(), *m.StartBlock, m.GasTokenUSD, *m.Confirmations)
}

func (w *fixture) formatModelEntry(name string, provider config.Provider) string {
	return fmt.Sprintf("  - {name: %s, provider: %s, baseUrl: %q, apiKeyEnv: MODEL_KEY, inputUsdPerMTok: 1, outputUsdPerMTok: 5,\n"+
		"     cacheReadUsdPerMTok: 0.10, cacheWriteUsdPerMTok: 1.25, maxOutputTokens: 1000}\n", name, provider, w.models.BaseURL(provider))
}

func newPosting(text, reward, bond string) promptmarket.Posting {
	return promptmarket.Posting{
		Document: promptmarket.Document{Category: "DATA", Text: text}, RewardUSD: usd(reward), BondUSD: usd(bond),
		OpenFor: 30 * 24 * time.Hour, TimeAllowed: 4 * time.Hour,
	}
}

// postPrompt opens a prompt, and returns its ID.
func (w *fixture) postPrompt(text, reward, bond string) string {
	w.t.Helper()
	id, err := w.requester.Post(w.t.Context(), newPosting(text, reward, bond))
	require.NoError(w.t, err)
	return strconv.FormatUint(id, 10)
}

// runPeriodically calls iterate after each interval until stop is called or the test ends.
func (w *fixture) runPeriodically(interval time.Duration, iterate func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for timeutil.Sleep(ctx, interval) == nil {
			iterate(ctx)
		}
	})
	stop = func() { cancel(); running.Wait() }
	w.t.Cleanup(stop)
	return stop
}

// startJudge submits verdicts in the background. A failed verdict, as after a reorganisation, is retried in a later iteration.
func (w *fixture) startJudge() {
	w.runPeriodically(50*time.Millisecond, func(ctx context.Context) {
		waiting, _ := w.requester.ListSubmissions(ctx)
		var verdicts sync.WaitGroup
		for _, s := range waiting {
			verdicts.Go(func() { _ = w.requester.SubmitVerdict(ctx, s, s.Answer == getCorrectAnswer(s.Document.Text)) })
		}
		verdicts.Wait()
	})
}

// countTransactions returns the pending nonce of the agent's wallet.
func (w *fixture) countTransactions() uint64 {
	nonce, err := w.node.Eth.PendingNonceAt(w.t.Context(), chaintest.Address(w.node.Keys[1]))
	require.NoError(w.t, err)
	return nonce
}

func resultLine(promptID, result string) logLine {
	return logLine{Event: "result", PromptID: promptID, Result: result}
}

func stateLine(promptID, state string) logLine {
	return logLine{Event: "attempt", PromptID: promptID, State: state}
}

// openPromptTarget is the number of unattempted prompts that startPoster keeps open.
const openPromptTarget = 48

// startPoster replaces prompts as they are reserved, and withdraws those that have a failed attempt.
func (w *fixture) startPoster() (stop func()) {
	posted := 0
	return w.runPeriodically(100*time.Millisecond, func(ctx context.Context) {
		prompts, err := w.requester.ListPrompts(ctx)
		if err != nil {
			return
		}
		var calls sync.WaitGroup
		defer calls.Wait()
		missingCount := openPromptTarget
		for _, p := range prompts {
			if p.State == promptmarket.Open && p.Attempts == 0 {
				missingCount--
			} else if p.State == promptmarket.Open {
				calls.Go(func() { _ = w.requester.Withdraw(ctx, p.ID) })
			}
		}
		for range min(missingCount, 16) {
			posted++
			next := newPosting(fmt.Sprint("task ", posted), "2", "0.10")
			calls.Go(func() { _, _ = w.requester.Post(ctx, next) }) // the next iteration replaces a failed post
		}
	})
}

// newGatedReplyFixture returns a fixture whose model blocks each reply until release is closed.
func newGatedReplyFixture(t testing.TB) (w *fixture, release chan struct{}) {
	release = make(chan struct{})
	return newFixture(t, chaintest.Geth, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		turn := answerCorrectly(r)
		turn.Wait = release
		return turn
	}}), release
}

// deployMarket deploys the market, and writes an agent.yaml for it.
func (w *fixture) deployMarket(settings config.Chain) {
	t, deps := w.t, chain.Deps{Key: w.node.Keys[0]}
	var err error
	w.market, err = promptmarket.Deploy(t.Context(), config.Market{Chain: settings}, deps, promptmarket.DeployOptions{FeeUSD: usd("0.001")})
	require.NoError(t, err)
	requester := promptmarket.NewOperator(w.market, deps)
	t.Cleanup(func() { require.NoError(t, requester.Close()) })
	require.NoError(t, requester.Mint(t.Context(), usd("1000000"), requester.Address(), chaintest.Address(w.node.Keys[1])))

	w.requester, w.env = requester, append(w.env, "MODEL_KEY="+apiKey, "WALLET_KEY="+w.walletKey())
	w.settings = map[string]string{"dataDir": "data", "autonomous": "true", "minimumRewardUsd": "0.10", "timezone": getNoonTimezone()}
	w.setConfig()
}

func (w *fixture) postPrompts(n int, reward, bond string) {
	posted := make(chan error)
	for i := range n {
		go func() {
			_, err := w.requester.Post(context.Background(), newPosting(fmt.Sprint("task ", i), reward, bond))
			posted <- err
		}()
	}
	for range n {
		require.NoError(w.t, <-posted)
	}
}
