package promptmarket_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/market"
)

func newGethFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, chaintest.Start(t, chaintest.Geth))
}

func (w *fixture) postAs(p promptmarket.Posting, raw string) string {
	var id uint64
	var err error
	if raw == "" {
		id, err = w.poster.Post(w.t.Context(), p)
	} else {
		id, err = w.poster.PostRaw(w.t.Context(), p, []byte(raw))
	}
	require.NoError(w.t, err)
	return strconv.FormatUint(id, 10)
}

func TestAPromptIsListedAsPosted(t *testing.T) {
	w := newGethFixture(t)
	w.AdvanceTime(5 * time.Hour)
	w.waitForState(w.poster, w.post("The poster has seen the new clock."), promptmarket.Open)
	p := posting("Add <a> & <b>.")
	p.Document.TaskID, p.Document.Category, p.Document.Tags = "sum-1", "code", []string{"easy"}
	p.Document.Check = &market.Check{Kind: market.CheckPython, After: "assert add(1, 2) == 3"}
	id := w.postAs(p, "")

	agent := w.newAgent()
	got := agent.WaitForPrompt(id)
	require.Equal(t, []string{"board", "sum-1", "CODE", "Add <a> & <b>.", "2.500001", "0.1", w.poster.Address().Hex(), w.head().Chain + "/" + w.cfg.Address.Hex()},
		[]string{got.Market, got.TaskID, got.Category, got.Text, got.RewardUSD.String(), got.BondUSD.String(), got.Requester, got.Scope})
	require.Equal(t, p.Document.Check, got.Check)
	require.Equal(t, p.Document.Tags, got.Tags)
	require.Equal(t, timeAllowed, got.TimeAllowed)
	require.WithinDuration(t, time.Now().Add(p.OpenFor), got.Deadline, 10*time.Minute)
	require.InDelta(t, 0.022, got.ProtocolUSD.InexactFloat64(), 0.001)

	for _, pass := range []bool{false, true} {
		status := w.waitForState(w.rival, id, promptmarket.Open)
		require.NoError(t, w.rival.Reserve(t.Context(), status))
		require.NoError(t, w.rival.Submit(t.Context(), status, "an answer"))
		w.judge(id, pass)
	}
	require.Equal(t, market.History{Attempts: 2, Passes: 1}, agent.WaitForPrompt(w.postAs(p, "")).History, "the same task, posted again")
}

func TestPromptsThatMustBeSkipped(t *testing.T) {
	w := newGethFixture(t)
	stranger, rich := posting("Trust me."), posting("Stake it all.")
	stranger.Judge, rich.BondUSD = w.rival.Address(), usd("100")
	expected := map[string]string{
		w.postAs(stranger, ""):                            promptmarket.ReasonJudge,
		w.postAs(rich, ""):                                promptmarket.ReasonFunds,
		w.postAs(posting(""), "\xff not JSON"):            promptmarket.ReasonMalformed,
		w.postAs(posting(""), `{"category":"CODE"}`):      promptmarket.ReasonMalformed,
		w.postAs(posting(""), `{"category":1,"text":""}`): promptmarket.ReasonMalformed,
	}
	agent := w.newAgent()
	for id, reason := range expected {
		require.Equal(t, reason, agent.WaitForPrompt(id).Refusal.Reason)
	}

	largest := strings.Repeat("x", promptmarket.MaxBytes-len(`{"category":"DATA","text":""}`))
	_, err := w.poster.Post(t.Context(), posting(largest+"x"))
	require.ErrorContains(t, err, "over the 100 KB")
	id := w.post(largest)
	at := agent.StartAttempt(id)
	require.NoError(t, at.Reserve())
	require.ErrorContains(t, agent.Market.Submit(t.Context(), at.MarketAttempt, strings.Repeat("x", promptmarket.MaxBytes+1)), "over the 100 KB")
	require.NoError(t, at.Submit(strings.Repeat("x", promptmarket.MaxBytes)))
	require.Len(t, w.judge(id, true), promptmarket.MaxBytes)
	at.RequirePaid()
	agent.RequireReconciled()
}

func TestWrongSettingsAreNamed(t *testing.T) {
	w := newGethFixture(t)
	other, err := promptmarket.Deploy(t.Context(), config.Market{Chain: w.Config()}, chain.Deps{Key: w.Keys[3]}, promptmarket.DeployOptions{})
	require.NoError(t, err)
	for message, edit := range map[string]func(*config.Market){
		"chainId is 8453":          func(cfg *config.Market) { cfg.ChainID = config.Base },
		"there is no token":        func(cfg *config.Market) { cfg.Token = cfg.Address },
		"the contract pays in":     func(cfg *config.Market) { cfg.Token = other.Token },
		"there is no PromptMarket": func(cfg *config.Market) { cfg.Address = common.Address{1} },
	} {
		cfg := w.cfg
		edit(&cfg)
		adapter, err := promptmarket.New(cfg, chain.Deps{})
		require.NoError(t, err)
		_, err = adapter.Scan(t.Context())
		require.ErrorIs(t, err, market.ErrMisconfigured)
		require.ErrorContains(t, err, message)
		require.NoError(t, adapter.Close())
	}
}

func TestOpenPromptsSurviveARestart(t *testing.T) {
	w := newGethFixture(t)
	agent := w.newAgent()
	open, taken := w.post("Still open."), w.post("Taken meanwhile.")
	w.waitUntilSynced(agent)
	w.reserveAsRival(taken)
	posted := w.post("Posted meanwhile.")

	w.cfg.StartBlock = new(w.head().Number + 1000) // so that only the ledger can know of them
	agent.Restart()
	listing := agent.ScanUntil("it has caught up", func(l market.Listing) bool { return conformance.FindPrompt(l, posted) != nil })
	require.Len(t, listing.Prompts, 2)
	require.Equal(t, open, listing.Prompts[0].ID)
}

func TestAFirstScanGoesADayBack(t *testing.T) {
	w := newGethFixture(t)
	w.cfg.StartBlock = nil
	longLived := posting("Open for a week.")
	longLived.OpenFor = 7 * 24 * time.Hour
	w.postAs(longLived, "")
	w.AdvanceTime(2 * time.Hour)
	recent := w.postAs(longLived, "")
	w.AdvanceTime(23 * time.Hour)
	listing := w.newAgent().ScanUntil("it has scanned", func(market.Listing) bool { return true })
	require.Len(t, listing.Prompts, 1)
	require.Equal(t, recent, listing.Prompts[0].ID)
}

func TestAnAttemptFromAnotherWalletOrChain(t *testing.T) {
	w := newGethFixture(t)
	agent := w.newAgent()
	at := agent.StartAttempt(w.post("Write a query."))
	require.NoError(t, at.Reserve())

	stranger, err := promptmarket.New(w.cfg, chain.Deps{Ledger: agent.Ledger, Key: w.Keys[3]})
	require.NoError(t, err)
	_, err = stranger.Follow(t.Context(), at.MarketAttempt)
	require.ErrorContains(t, err, "made with the wallet "+w.wallet.Hex())
	require.NoError(t, stranger.Close())

	w.cfg = newFixture(t, chaintest.Start(t, chaintest.Geth)).cfg
	agent.Restart()
	_, err = agent.Market.Follow(t.Context(), at.MarketAttempt)
	require.ErrorIs(t, err, market.ErrMisconfigured, "real money is not written off over a wrong URL")

	w.cfg.PlayMoney = true
	agent.Restart()
	progress, err := agent.Market.Follow(t.Context(), at.MarketAttempt)
	require.NoError(t, err)
	require.Equal(t, market.Void, progress.Result)
	require.True(t, progress.Final)
}

func TestAttemptsShareOnePoll(t *testing.T) {
	w := newGethFixture(t)
	agent := conformance.NewAgent(t, w.harness(), func(cfg *config.Config) { cfg.StopLossUSD, cfg.MaxDrawdownUSD = usd("100"), usd("100") })
	var posts sync.WaitGroup
	const attempts = 32
	for range attempts {
		posts.Go(func() { _, _ = w.poster.Post(t.Context(), posting("Wait.")) })
	}
	posts.Wait()
	for id := 1; id <= attempts; id++ {
		agent.StartAttempt(strconv.Itoa(id))
	}
	for _, at := range agent.Attempts {
		require.NoError(t, agent.Market.Reserve(t.Context(), at.MarketAttempt))
	}
	w.waitUntilSynced(agent)
	w.PauseMining()
	for _, at := range agent.Attempts {
		at.FollowUntil("it is held", hasStage(market.Held))
	}

	polls, calls := w.proxy.CallCount("eth_getBlockByNumber"), w.proxy.CallCount("")
	start := time.Now()
	for range 10 {
		for _, at := range agent.Attempts {
			require.NoError(t, at.Follow())
		}
	}
	polls, calls = w.proxy.CallCount("eth_getBlockByNumber")-polls, w.proxy.CallCount("")-calls
	const lastBlock = 8 // what it takes to read a block that came just before the chain was held
	require.LessOrEqual(t, calls-polls, lastBlock)
	require.LessOrEqual(t, polls, 2*int(time.Since(start)/chaintest.PollInterval)+lastBlock)
}
