package practice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/internal/practice/draw"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

// newDoublingTasks returns tasks that the cheap stand-in fails and the expensive one passes.
func newDoublingTasks(n int) (tasks []pack.Task) {
	for i := range n {
		correct := strconv.Itoa(2 * i)
		tasks = append(tasks, pack.Task{
			ID: strconv.Itoa(i), Category: "MATH", Text: fmt.Sprintf("Double %d.", i), Verifier: market.Check{Kind: market.CheckNumber, Expected: correct},
			Answers: map[string]pack.Answer{builtin.CheapModel: {Text: "-1"}, builtin.ExpensiveModel: {Text: correct}},
		})
	}
	return tasks
}

// loadConfig loads a config whose practice market has these tasks. The rest of the file starts on line 4, within that market.
func loadConfig(t testing.TB, tasks []pack.Task, rest string) *config.Config {
	var lines bytes.Buffer
	for _, task := range tasks {
		require.NoError(t, json.NewEncoder(&lines).Encode(task))
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pack.jsonl"), lines.Bytes(), 0o600))
	cfg, err := config.Parse([]byte("markets:\n  - kind: practice\n    packs: [pack.jsonl]\n"+rest), config.Options{Path: filepath.Join(dir, "agent.yaml")})
	require.NoError(t, err)
	return cfg
}

// fixture is the agent's wallet on a running market.
type fixture struct {
	*promptmarket.Operator
	t      testing.TB
	joined *config.Config
	client *chain.Client
}

func newFixture(t testing.TB, cfg *config.Config, options Options) fixture {
	options.Market, options.Models = cfg.Markets[0], cfg.Models
	server, err := Start(t.Context(), options)
	require.NoError(t, err)
	p := fixture{t: t, joined: server.ApplyToConfig(cfg)}
	deps := chain.Deps{Key: server.Key()}
	p.Operator, p.client = promptmarket.NewOperator(p.joined.Markets[0], deps), chain.NewClient(p.joined.Markets[0].Chain, deps)
	t.Cleanup(func() {
		p.client.Close()
		require.NoError(t, p.Close())
		require.NoError(t, server.Close())
	})
	return p
}

// waitForPrompts polls until the live prompts satisfy condition, and returns them.
func (p fixture) waitForPrompts(description string, condition func([]promptmarket.PromptStatus) bool) (prompts []promptmarket.PromptStatus) {
	p.t.Helper()
	testenv.WaitUntil(p.t, "the market shows "+description, func() bool {
		var err error
		prompts, err = p.ListPrompts(p.t.Context())
		return err == nil && condition(prompts)
	})
	return prompts
}

func (p fixture) getBalanceUSD(account common.Address) decimal.Decimal {
	head, err := p.client.Head(p.t.Context())
	require.NoError(p.t, err)
	funds, err := p.client.ReadBalance(p.t.Context(), head, account)
	require.NoError(p.t, err)
	return funds.Token
}

func (p fixture) submitAnswer(prompt promptmarket.PromptStatus, correct bool) {
	n, err := strconv.Atoi(prompt.Document.TaskID)
	require.NoError(p.t, err)
	require.NoError(p.t, p.Reserve(p.t.Context(), prompt))
	require.NoError(p.t, p.Submit(p.t.Context(), prompt, map[bool]string{true: strconv.Itoa(2 * n), false: "-1"}[correct]))
}

func isPromptClosed(id uint64) func([]promptmarket.PromptStatus) bool {
	return func(prompts []promptmarket.PromptStatus) bool {
		return !slices.ContainsFunc(prompts, func(s promptmarket.PromptStatus) bool { return s.ID == id })
	}
}

func hasPostedThrough(id uint64) func([]promptmarket.PromptStatus) bool {
	return func(prompts []promptmarket.PromptStatus) bool {
		return len(prompts) > 0 && prompts[len(prompts)-1].ID >= id
	}
}

func TestStartPostsSeededInitialPrompts(t *testing.T) {
	t.Parallel()
	cfg, err := config.Parse([]byte("markets: [{kind: practice, seed: 7, promptsPerMinute: 0.001}]"), config.Options{})
	require.NoError(t, err)
	p := newFixture(t, cfg, Options{})
	require.Equal(t, config.PracticeMarket, cfg.Markets[0].Kind, "Join must copy")
	require.True(t, p.joined.IsPractice())
	require.Len(t, p.joined.Models, 2)
	require.Contains(t, p.joined.Models[0].BaseURL, "http://127.0.0.1:")

	scanner, err := promptmarket.New(p.joined.Markets[0], chain.Deps{})
	require.NoError(t, err)
	defer func() { require.NoError(t, scanner.Close()) }()
	listing, err := scanner.Scan(t.Context())
	require.NoError(t, err)

	tasks, err := filterPostableTasks(must(builtin.LoadTasks()), zerolog.Nop())
	require.NotEmpty(t, tasks, err)
	generator := draw.NewGenerator(tasks, cfg.Markets[0].Practice)
	var drawn, listed []string
	for i := range draw.InitialOfferCount {
		offer := generator.Next()
		drawn = append(drawn, fmt.Sprint(i+1, " ", offer.Task.ID, " ", offer.RewardUSD, " ", offer.BondUSD))
	}
	for _, prompt := range listing.Prompts {
		require.Nil(t, prompt.Refusal)
		listed = append(listed, fmt.Sprint(prompt.ID, " ", prompt.TaskID, " ", prompt.RewardUSD, " ", prompt.BondUSD))
	}
	require.ElementsMatch(t, drawn, listed)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestJudgePaysOnlyForCorrectAnswer(t *testing.T) {
	t.Parallel()
	p := newFixture(t, loadConfig(t, newDoublingTasks(20), "    rivals: 0\n    feeUsd: 0.03\n    seed: 1\n"), Options{})
	before := p.getBalanceUSD(p.Address())
	prompts := p.waitForPrompts("the initial prompts", hasPostedThrough(draw.InitialOfferCount))
	i := slices.IndexFunc(prompts, func(s promptmarket.PromptStatus) bool { return s.BondUSD.IsPositive() })

	p.submitAnswer(prompts[i], false)
	prompts = p.waitForPrompts("a FAIL", func(now []promptmarket.PromptStatus) bool {
		return now[i].State == promptmarket.Open && now[i].Attempts == 1
	})
	p.submitAnswer(prompts[i], true)
	p.waitForPrompts("a PASS", isPromptClosed(prompts[i].ID))

	net := prompts[i].RewardUSD.Sub(prompts[i].BondUSD).Sub(decimal.New(6, -2))
	testenv.WaitUntil(t, "the balance has changed by "+net.String(), func() bool { return p.getBalanceUSD(p.Address()).Equal(before.Add(net)) })
}

func TestJudgeIgnoresUnknownPrompt(t *testing.T) {
	t.Parallel()
	p := newFixture(t, loadConfig(t, newDoublingTasks(20), "    rivals: 0\n    promptsPerMinute: 0.001\n"), Options{})
	id, err := p.Post(t.Context(), promptmarket.Posting{
		Document: promptmarket.Document{TaskID: "3", Category: "MATH", Text: "Triple 3."}, Judge: p.joined.Markets[0].Judges[0],
		RewardUSD: decimal.New(1, 0), OpenFor: time.Hour, TimeAllowed: time.Hour,
	})
	require.NoError(t, err)
	prompts := p.waitForPrompts("the unknown prompt", hasPostedThrough(id))
	p.submitAnswer(prompts[len(prompts)-1], false)
	p.submitAnswer(prompts[0], true)
	prompts = p.waitForPrompts("a later answer's verdict", isPromptClosed(prompts[0].ID))
	require.Equal(t, promptmarket.Submitted, prompts[len(prompts)-1].State)
}

func TestJudgeReportsBrokenVerifier(t *testing.T) {
	tasks := []pack.Task{{ID: "sums", Verifier: market.Check{Kind: market.CheckSQL, Setup: "CREATE TABL t"}}}
	err := NewJudge(nil, tasks, zerolog.Nop()).judgeSubmission(t.Context(), &tasks[0], promptmarket.PromptStatus{Answer: "SELECT 1"})
	require.Regexp(t, `^task "sums": .*fix its verifier`, err)
}

func TestRivalsWinAndFailAndOldPromptsAreWithdrawn(t *testing.T) {
	t.Parallel()
	p := newFixture(t, loadConfig(t, newDoublingTasks(20), "    promptsPerMinute: 3000\n    seed: 1\n"), Options{})
	prompts := p.waitForPrompts("a rival's FAIL", func(prompts []promptmarket.PromptStatus) bool {
		return slices.ContainsFunc(prompts, func(s promptmarket.PromptStatus) bool { return s.State == promptmarket.Open && s.Attempts > 0 })
	})
	rival := prompts[slices.IndexFunc(prompts, func(s promptmarket.PromptStatus) bool { return s.Attempts > 0 })].Agent
	p.waitForPrompts("a rival's reward", func([]promptmarket.PromptStatus) bool { return p.getBalanceUSD(rival).GreaterThan(actorFundsUSD) })
	prompts = p.waitForPrompts("the oldest prompt withdrawn", isPromptClosed(1))
	require.Greater(t, len(prompts), draw.MaxOpen/2)
}

func TestActorsSurviveReorgAndOutage(t *testing.T) {
	t.Parallel()
	node, err := devnet.Start(devnet.Options{Keys: 1, BlockTime: 50 * time.Millisecond})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, node.Close()) })
	var rejectCount atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(node.URL)))
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rejectCount.Add(-1) >= 0 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	p := newFixture(t, loadConfig(t, newDoublingTasks(20), "    promptsPerMinute: 300\n    rivals: 0\n"), Options{NodeURL: proxy.URL, NodeKey: node.Keys[0]})

	first := p.waitForPrompts("more prompts", hasPostedThrough(draw.InitialOfferCount+3))[0]
	p.submitAnswer(first, true)
	node.Mine(5) // so that the reorg cannot remove the submission
	p.waitForPrompts("a PASS", isPromptClosed(first.ID))
	require.NoError(t, node.Reorg(3))
	rejectCount.Store(40)

	prompts := p.waitForPrompts("prompts after the outage", func(now []promptmarket.PromptStatus) bool { return rejectCount.Load() < 0 && len(now) > 0 })
	prompts = p.waitForPrompts("new prompts", hasPostedThrough(prompts[len(prompts)-1].ID+5))
	p.waitForPrompts("the first PASS after the reorg", isPromptClosed(first.ID))
	last := prompts[len(prompts)-1]
	p.submitAnswer(last, true)
	p.waitForPrompts("another PASS", isPromptClosed(last.ID))
}

// BenchmarkPoster reports the rate that a market set to 1,200 prompts a minute sustains. Use -benchtime 1200x.
func BenchmarkPoster(b *testing.B) {
	cfg := must(config.Parse([]byte("markets: [{kind: practice, promptsPerMinute: 1200, seed: 1}]"), config.Options{}))
	p := newFixture(b, cfg, Options{})
	posted, maxLiveCount := uint64(draw.InitialOfferCount), 0
	for b.Loop() {
		posted++
		if posted%20 == 0 {
			maxLiveCount = max(maxLiveCount, len(p.waitForPrompts("the next prompts", hasPostedThrough(posted))))
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Minutes(), "prompts/min")
	tasks, _ := filterPostableTasks(must(builtin.LoadTasks()), zerolog.Nop())
	generator := draw.NewGenerator(tasks, cfg.Markets[0].Practice)
	for range posted - 1 {
		generator.Next()
	}
	b.ReportMetric((b.Elapsed() - generator.Next().At).Seconds(), "s-behind")
	b.ReportMetric(float64(maxLiveCount), "max-live")
}
