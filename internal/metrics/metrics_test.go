package metrics_test

import (
	"database/sql"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/metrics"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/scanner"
	"github.com/autoagent/autoagent/strategy"
)

var usd = decimal.RequireFromString

// fixture is the metrics of a running agent with one market and one model.
type fixture struct {
	*metrics.Metrics
	t        testing.TB
	cfg      config.Config
	isLeader bool
}

func newFixture(t testing.TB, l *ledger.Ledger) *fixture {
	n := &fixture{t: t, cfg: *config.Default(), isLeader: true}
	n.cfg.Markets, n.cfg.Models = []config.Market{{Name: "team"}}, []config.Model{{Name: "small"}}
	health := &status.HealthMonitor{}
	health.RecordIteration(status.Iteration{})
	n.Metrics = metrics.New(metrics.Agent{
		GetConfig: func() *config.Config { return &n.cfg }, GetStrategyName: func() string { return "PROFIT_MAX" },
		CountDroppedLines: func() int64 { return 0 },
		Health:            health, IsLeader: func() bool { return n.isLeader }, Ledger: l, SkipReasons: []string{"deadline"},
	})
	n.HandleSnapshot(&status.Snapshot{Status: control.Status{State: control.Running}})
	return n
}

func (n *fixture) scrapeText() string {
	reply := httptest.NewRecorder()
	n.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(n.t, http.StatusOK, reply.Code, reply.Body)
	return reply.Body.String()
}

// samples maps each series, without the prefix, to its value.
type samples map[string]float64

func (n *fixture) scrapeSamples() samples {
	all := samples{}
	for line := range strings.Lines(n.scrapeText()) {
		if sample, ours := strings.CutPrefix(strings.TrimSpace(line), "autoagent_"); ours {
			split := strings.LastIndex(sample, " ")
			value, err := strconv.ParseFloat(sample[split+1:], 64)
			require.NoError(n.t, err)
			all[sample[:split]] = value
		}
	}
	return all
}

func (n *fixture) requireSamples(expected samples) {
	n.t.Helper()
	actual := n.scrapeSamples()
	for series, value := range expected {
		require.Contains(n.t, actual, series)
		require.InDelta(n.t, value, actual[series], 1e-9, series)
	}
}

func newDecisionEvent(skipReason string) status.Event {
	return status.NewDecisionEvent(strategy.Decision{Prompt: &market.Prompt{Market: "team"}, Accept: skipReason == "", Reason: skipReason})
}

// twoNodes is a chain with two RPC URLs.
type twoNodes struct{ observer chain.Observer }

func (c *twoNodes) ObserveNodes(observer chain.Observer) int { c.observer = observer; return 2 }

func TestEveryCounterIsAtZeroBeforeItsFirstEvent(t *testing.T) {
	n, nodes := newFixture(t, nil), &twoNodes{}
	n.ObserveChain("team", nodes)
	n.cfg.Models = append(n.cfg.Models, config.Model{Name: "added"})
	before := n.scrapeSamples()

	n.HandleEvent(newDecisionEvent(""))
	n.HandleEvent(newDecisionEvent("deadline"))
	n.HandleEvent(newDecisionEvent("<script>\xff"))
	n.HandleEvent(status.NewAttemptEvent(&ledger.Attempt{Market: "team", Result: market.Pass, RewardUSD: usd("2"), CostUSD: usd("0.5"), InferenceUSD: usd("0.4"), ForfeitedUSD: usd("-1")}))
	n.HandleEvent(status.NewPanicEvent(1, "nil map"))
	n.RecordModelRequest(llm.RequestResult{Model: "added", Outcome: llm.Answered, Usage: llm.Usage{Input: 7, CacheRead: 3}, CostUSD: usd("0.4")})
	n.RecordModelRequest(llm.RequestResult{Model: "added", Outcome: llm.RateLimited})
	n.RecordScan(&scanner.Report{Market: "team", Err: errors.New("down")})
	nodes.observer(2, chain.ResponseFailed, time.Second)

	increases := samples{}
	for series, value := range n.scrapeSamples() {
		require.Contains(t, before, series)
		if value != before[series] && !strings.Contains(series, "_bucket{") {
			require.Zero(t, before[series], series)
			increases[series] = value
		}
	}
	require.Equal(t, samples{
		`decisions_total{decision="ACCEPT",market="team",reason=""}`:       1,
		`decisions_total{decision="SKIP",market="team",reason="deadline"}`: 1,
		`decisions_total{decision="SKIP",market="team",reason="other"}`:    1,

		`attempt_panics_total`:                           1,
		`attempts_total{market="team",result="PASS"}`:    1,
		`attempt_duration_seconds_count{market="team"}`:  1,
		`attempt_usd_total{kind="reward",market="team"}`: 2,
		`attempt_usd_total{kind="cost",market="team"}`:   0.5,
		`attempt_inference_usd_total{market="team"}`:     0.4,

		`model_requests_total{model="added",outcome="ok"}`:           1,
		`model_requests_total{model="added",outcome="rate_limited"}`: 1,
		`model_request_duration_seconds_count{model="added"}`:        1,
		`model_tokens_total{kind="input",model="added"}`:             7,
		`model_tokens_total{kind="cache_read",model="added"}`:        3,
		`model_usd_total{model="added"}`:                             0.4,

		`scan_failures_total{market="team"}`:                         1,
		`scan_duration_seconds_count{market="team"}`:                 1,
		`rpc_requests_total{market="team",outcome="failed",rpc="2"}`: 1,
		`rpc_duration_seconds_count{market="team"}`:                  1,
		`rpc_duration_seconds_sum{market="team"}`:                    1,
	}, increases)
}

func TestAMarketIsUpOnlyWhileItsScanIsRecent(t *testing.T) {
	n := newFixture(t, nil)
	n.requireSamples(samples{`market_up{market="team"}`: 0})

	report := scanner.Report{Market: "team", ScannedAt: time.Now(), Update: market.Update{OpenCount: 12}}
	report.FundsUSD, report.GasFunds, report.Warnings = new(usd("3.5")), new(usd("0.01")), []string{"low on ETH"}
	n.RecordScan(&report)
	n.requireSamples(samples{
		`market_up{market="team"}`: 1, `market_blocked{market="team"}`: 0, `market_warnings{market="team"}`: 1,
		`open_prompts{market="team"}`: 12, `wallet_usd{market="team"}`: 3.5, `wallet_gas_eth{market="team"}`: 0.01,
	})

	report.ScannedAt, report.HeadAt = time.Now().Add(-time.Hour), time.Now().Add(-time.Hour)
	n.RecordScan(&report)
	n.requireSamples(samples{`market_up{market="team"}`: 0})
	require.GreaterOrEqual(t, n.scrapeSamples()[`chain_head_age_seconds{market="team"}`], 3600.0)

	n.isLeader = false
	require.NotContains(t, n.scrapeText(), "autoagent_market_up", "a follower has nothing to say of a market")
	require.NotContains(t, n.scrapeText(), "autoagent_wallet_usd")
}

func TestUntrustedTextNeverBecomesLabel(t *testing.T) {
	const untrustedText = "canary"
	n := newFixture(t, ledgertest.New(t))
	n.HandleSnapshot(&status.Snapshot{Status: control.Status{
		State: control.Parked, Reason: untrustedText, Problems: []string{untrustedText}, Parked: map[string]fleet.Parking{"small": {Reason: untrustedText}},
	}})
	listing := market.Listing{Blocked: untrustedText, Warnings: []string{untrustedText}}
	n.RecordScan(&scanner.Report{Market: "team", Err: errors.New(untrustedText), Update: market.Update{Listing: listing}})
	n.HandleEvent(status.NewAttemptEvent(&ledger.Attempt{Market: "team", Result: market.Fail, Category: untrustedText, PromptID: untrustedText, Detail: untrustedText}))
	n.HandleEvent(status.NewPanicEvent(1, "nil map"))
	n.requireSamples(samples{`state{state="PARKED"}`: 1, `model_parked{model="small"}`: 1, `market_blocked{market="team"}`: 1})
	require.NotContains(t, n.scrapeText(), untrustedText)
}

func TestGaugesMatchLedger(t *testing.T) {
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		l, ctx := ledgertest.Open(t, ledger.Options{Config: cfg}), t.Context()
		for i, step := range []ledger.Step{
			{State: ledger.Ended, Result: market.Pass, Transfers: []market.Transfer{{Key: "r", Kind: market.Reward, Amount: usd("2"), USDRate: usd("1"), Safe: true}}},
			{State: ledger.Ended, Result: market.Fail},
			{State: ledger.Verifying, Transfers: []market.Transfer{{Key: "r", Kind: market.Reward, Amount: usd("4"), USDRate: usd("1")}}},
		} {
			plan := ledger.Plan{Prompt: market.Prompt{Market: "team", ID: strconv.Itoa(i)}, Quote: pricing.Quote{Success: usd("0.75")}}
			_, claim, err := l.StartAttempt(ctx, plan, ledgertest.NoJob)
			require.NoError(t, err)
			_, err = l.AdvanceAttempt(ctx, claim, step)
			require.NoError(t, err)
		}
		require.NoError(t, l.BookAdjustment(ctx, usd("-3"), "a bill"))
		_, err := approvals.Request(ctx, l.DB, approvals.Approval{Key: "a", Action: config.Reserve})
		require.NoError(t, err)

		n := newFixture(t, l)
		n.HandleSnapshot(&status.Snapshot{Status: control.Status{State: control.Paused, Reason: "drawdown"}})
		n.requireSamples(samples{
			`ledger_up`: 1, `paused{reason="drawdown"}`: 1, `paused{reason="operator"}`: 0,
			`all_time_usd{kind="reward"}`: 2, `all_time_usd{kind="cost"}`: 3, `all_time_usd{kind="net"}`: -1,
			`limit_usd{limit="stopLossUsd"}`: 2, `limit_used_usd{limit="stopLossUsd"}`: 1,
			`limit_used_usd{limit="maxDrawdownUsd"}`: 3, `limit_used_usd{limit="maxCostPerDayUsd"}`: 3,
			`awaiting_verdict`: 1, `pending_reward_usd`: 4, `approvals_waiting`: 1,
			`calibration_attempts{predicted="0.7-0.8"}`: 2, `calibration_passes{predicted="0.7-0.8"}`: 1,
			`calibration_predicted_passes{predicted="0.7-0.8"}`: 1.5, `calibration_attempts{predicted="0.9-1.0"}`: 0,
		})
	})
}

func TestYesterdaysLossUsesNoneOfTheStopLoss(t *testing.T) {
	cfg := ledgertest.Config(t)
	earlier := ledgertest.Open(t, ledger.Options{Config: cfg, Now: func() time.Time { return time.Now().Add(-48 * time.Hour) }})
	require.NoError(t, earlier.BookAdjustment(t.Context(), usd("-1"), "a bill"))
	newFixture(t, ledgertest.Open(t, ledger.Options{Config: cfg})).
		requireSamples(samples{`limit_used_usd{limit="stopLossUsd"}`: 0, `limit_used_usd{limit="maxDrawdownUsd"}`: 1})
}

func TestUnreadableLedgerIsReportedWithoutStaleAmounts(t *testing.T) {
	l, err := ledger.Open(t.Context(), ledger.Options{Config: ledgertest.Config(t), Create: true})
	require.NoError(t, err)
	n := newFixture(t, l)
	require.Contains(t, n.scrapeText(), "autoagent_today_usd")
	require.NoError(t, l.Close())
	n.requireSamples(samples{`ledger_up`: 0, `attempts_total{market="team",result="PASS"}`: 0})
	require.NotContains(t, n.scrapeText(), "autoagent_today_usd")
}

func TestScrapeTimesOutOnBlockedDatabase(t *testing.T) {
	cfg := ledgertest.Config(t)
	cfg.Database = ledgertest.Postgres(t)
	n := newFixture(t, ledgertest.Open(t, ledger.Options{Config: cfg}))
	db, err := sql.Open("pgx", cfg.Database)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	blocker, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = blocker.ExecContext(t.Context(), `LOCK TABLE notes`)
	require.NoError(t, err)

	n.requireSamples(samples{`ledger_up`: 0})
	require.NoError(t, blocker.Rollback())
	n.requireSamples(samples{`ledger_up`: 1})
}

func TestHandlersDoNotAllocate(t *testing.T) {
	n, event := newFixture(t, nil), newDecisionEvent("deadline")
	require.Zero(t, testing.AllocsPerRun(100, func() {
		n.HandleSnapshot(&status.Snapshot{Status: control.Status{State: control.Running}})
		n.HandleEvent(event)
	}))
}

// BenchmarkIteration measures an iteration with one scan and one decision.
func BenchmarkIteration(b *testing.B) {
	n, snapshot, event, report := newFixture(b, nil), &status.Snapshot{}, newDecisionEvent("deadline"), &scanner.Report{Market: "team"}
	for b.Loop() {
		n.RecordScan(report)
		n.HandleEvent(event)
		n.HandleSnapshot(snapshot)
	}
}
