package notify

import (
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
)

var usd = decimal.RequireFromString

// evaluatorFixture is an evaluator on a fake clock, whose alerts stay in the outbox.
type evaluatorFixture struct {
	observation
	t         *testing.T
	cfg       *config.Config
	ledger    *ledger.Ledger
	evaluator *AlertEvaluator
}

func newEvaluatorFixture(t *testing.T, cfg *config.Config) *evaluatorFixture {
	cfg.Notify.WebhookURL = "http://127.0.0.1:1"
	w := &evaluatorFixture{t: t, cfg: cfg, observation: observation{At: time.Date(2026, 3, 1, 0, 30, 0, 0, time.UTC)}}
	w.Snapshot.Status = control.Status{State: control.Running, Today: control.Today{BudgetUSD: usd("10"), CostUSD: usd("3.6"), RewardUSD: usd("1.5"), NetUSD: usd("-2.1")}}
	w.ledger = ledgertest.Open(t, ledger.Options{Config: cfg, Now: func() time.Time { return w.At }})
	w.restart()
	require.Empty(t, w.advanceClock(0))
	return w
}

func (w *evaluatorFixture) restart() {
	w.evaluator = &AlertEvaluator{dispatcher: &Dispatcher{ledger: w.ledger, getConfig: func() *config.Config { return w.cfg }}}
}

// advanceClock evaluates after d, and returns the new alerts.
func (w *evaluatorFixture) advanceClock(d time.Duration) (raised []string) {
	w.At = w.At.Add(d)
	require.NoError(w.t, w.evaluator.evaluate(w.t.Context(), w.observation))
	messages, err := listOutbox(w.t.Context(), w.ledger.DB, "webhook")
	require.NoError(w.t, err)
	for _, m := range messages {
		raised = append(raised, m.Text)
		require.NoError(w.t, deleteMessage(w.t.Context(), w.ledger.DB, m))
	}
	return raised
}

// requireOneAlert requires one alert that contains parts, and that neither time nor a restart repeats.
func (w *evaluatorFixture) requireOneAlert(d time.Duration, parts ...string) {
	w.t.Helper()
	raised := w.advanceClock(d)
	require.Len(w.t, raised, 1)
	for _, part := range parts {
		require.Contains(w.t, raised[0], part)
	}
	require.Empty(w.t, w.advanceClock(time.Second))
	w.restart()
	require.Empty(w.t, w.advanceClock(time.Second))
}

func (w *evaluatorFixture) setState(state control.State, reason string) {
	w.Snapshot.Status.State, w.Snapshot.Status.Reason = state, reason
}

func TestEachPauseRaisesOneAlertWithAmounts(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		w := newEvaluatorFixture(t, cfg)
		w.Snapshot.Breaker = risk.Breaker{DayNetUSD: usd("-2.1"), DrawdownUSD: usd("10.4"), FailStreak: 5}
		for reason, cause := range map[risk.Pause]string{
			risk.StopLoss: "net loss is $2.10, and stopLossUsd is $2.00", risk.Drawdown: "$10.40 below its peak, and maxDrawdownUsd is $10.00",
			risk.FailStreak: "5 FAILs in a row, and pauseAfterFails is 5", risk.Overrun: "models' prices", risk.Operator: "an operator",
		} {
			for range 2 {
				w.setState(control.Paused, string(reason))
				w.requireOneAlert(0, "autoagent (practice): PAUSED ("+string(reason), cause, "net -$2.10", "`autoagent resume`", "play money")
				w.setState(control.Running, "")
				require.Empty(t, w.advanceClock(0))
			}
		}
	})
}

func TestBudgetAlertIsRaisedOncePerDayAndAmount(t *testing.T) {
	t.Parallel()
	w := newEvaluatorFixture(t, ledgertest.Config(t))
	w.cfg.Notify.Mute = []config.Topic{config.TopicDailySummary}
	w.setState(control.BudgetReached, "")
	w.requireOneAlert(0, "which is $10.00", "Mar 2 00:00 UTC", "config set maxCostPerDayUsd")
	for _, state := range []control.State{control.Running, control.BudgetReached} {
		w.setState(state, "")
		require.Empty(t, w.advanceClock(time.Hour))
	}
	w.Snapshot.Status.Today.BudgetUSD = usd("12")
	w.requireOneAlert(0, "which is $12.00")
	w.requireOneAlert(24*time.Hour, "Mar 3 00:00 UTC")
}

func TestParkedModelAlertsAreAtMostHourly(t *testing.T) {
	t.Parallel()
	w := newEvaluatorFixture(t, ledgertest.Config(t))
	w.cfg.Models = []config.Model{{Name: "a"}, {Name: "b"}}
	w.Snapshot.Status.Parked = map[string]fleet.Parking{"a": {Reason: "ask @everyone"}}
	w.requireOneAlert(0, "the others go on", "`a`: `ask ＠everyone`", "autoagent doctor", "model costs are real")
	w.Snapshot.Status.Parked["b"] = fleet.Parking{Reason: "quota", Until: w.At.Add(time.Hour)}
	w.setState(control.Parked, "")
	w.requireOneAlert(0, "PARKED", "`b`, until Mar 1 01:30 UTC: `quota`")
	for _, state := range []control.State{control.Running, control.Parked} {
		w.setState(state, "")
		require.Empty(t, w.advanceClock(time.Minute))
	}
	w.requireOneAlert(time.Hour, "PARKED")
}

func TestLowAndEmptyBalanceEachRaiseOneAlert(t *testing.T) {
	t.Parallel()
	w := newEvaluatorFixture(t, ledgertest.Config(t))
	w.cfg.Notify.IdleAfter = 100 * time.Hour
	setGasBalance := func(gas string) {
		shortfalls := chain.WalletStatus{Funds: chain.Funds{Gas: usd(gas)}}.ListShortfalls(chain.Funds{Gas: usd("0.001")})
		w.Snapshot.Markets = []status.Market{{Name: "team", IsScanned: true, Shortfalls: shortfalls}}
	}
	w.Snapshot.Status.Problems = []string{"team: the wallet is low on ETH"}
	require.Empty(t, w.advanceClock(0), "a market's text is not parsed")
	setGasBalance("0.003")
	w.requireOneAlert(0, "low balance", "team: the wallet is low on ETH", "0.003", "send ETH to 0x0000000000000000000000000000000000000000`")
	w.Snapshot.Markets = []status.Market{{Name: "team"}}
	require.Empty(t, w.advanceClock(7*time.Hour))
	setGasBalance("0.002")
	require.Empty(t, w.advanceClock(0), "a restart is no recovery")
	setGasBalance("0.0005")
	w.requireOneAlert(0, "out of ETH", "0.0005", "once the funds arrive")
}

func TestIdlePeriodRaisesOneAlertWithSkipReasons(t *testing.T) {
	t.Parallel()
	w := newEvaluatorFixture(t, ledgertest.Config(t))
	require.NoError(t, decisionstats.Record(t.Context(), w.ledger.DB, []decisionstats.Decision{
		{PromptKey: "1", Reason: "category"}, {PromptKey: "2", Reason: "low_reward"}, {PromptKey: "3", Reason: "low_reward"},
	}))
	require.Empty(t, w.advanceClock(6*time.Hour-time.Second))
	w.requireOneAlert(time.Second, "for 6 hours", "skipped 2 for `low_reward`, 1 for `category`", "autoagent status")
	require.Empty(t, w.advanceClock(7*time.Hour))

	ledgertest.Start(t, w.ledger, market.Prompt{Market: "m", ID: "1"}, usd("0.01"))
	require.Empty(t, w.advanceClock(time.Hour))
	w.requireOneAlert(6*time.Hour, "for 6 hours")
}

func TestSummaryCoversLastDayWithService(t *testing.T) {
	t.Parallel()
	cfg := ledgertest.Config(t)
	cfg.Timezone, cfg.Notify.IdleAfter = time.FixedZone("JST", 9*60*60), 1000*time.Hour
	w := newEvaluatorFixture(t, cfg)
	ledgertest.Start(t, w.ledger, market.Prompt{Market: "m", ID: "1"}, usd("0.01"))
	require.Empty(t, w.advanceClock(14*time.Hour+29*time.Minute))
	w.requireOneAlert(time.Minute, "summary of 2026-03-01", "1 attempt, 0 passed", "needs nothing from you")
	w.requireOneAlert(5*24*time.Hour, "summary of 2026-03-02", "0 attempts")

	days := ledger.Breakdown{
		"2026-02-28": {NetUSD: usd("5")},
		"2026-03-01": {Attempts: 4, Passes: 3, RewardUSD: usd("6"), CostUSD: usd("1.25"), LostBondsUSD: usd("0.5"), NetUSD: usd("4.25")},
	}
	w.setState(control.Paused, "operator")
	require.Equal(t, []string{
		"summary of 2026-03-01: net $4.25.", "Rewards $6.00, costs $1.25, lost bonds $0.50. 4 attempts, 3 passed.",
		"Net since the start: $9.25. At risk now: $0.00.", "It is PAUSED, and may need you: see `autoagent status`. `autoagent report` has more.",
	}, report{w.observation, cfg}.summarizeDay("2026-03-01", days))
}

func TestBurstOfApprovalsIsBatched(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		w, approvalCount := newEvaluatorFixture(t, cfg), 0
		addApprovals := func(n int, action config.Action) {
			for range n {
				approvalCount++
				_, err := approvals.Request(t.Context(), w.ledger.DB, approvals.Approval{Key: fmt.Sprint(approvalCount), Action: action, Summary: "reserve it"})
				require.NoError(t, err)
			}
		}
		addApprovals(1, config.Reserve)
		addApprovals(1, config.Edit) // a goal's
		w.requireOneAlert(0, "waiting for `autoagent approve 1` or `deny 1`: `reserve it`")
		addApprovals(approvalBurst-1, config.Submit)
		require.Len(t, w.advanceClock(0), approvalBurst-1)
		addApprovals(maxListed+2, config.Reserve)
		require.Empty(t, w.advanceClock(time.Minute))
		w.requireOneAlert(time.Minute, "approve 12`", "approve 16`", "And 2 more")
		addApprovals(2, config.Reserve)
		require.Len(t, w.advanceClock(time.Hour), 2)
	})
}

func TestNewDestinationReceivesActiveConditions(t *testing.T) {
	t.Parallel()
	w := newEvaluatorFixture(t, ledgertest.Config(t))
	set := w.cfg.Notify
	w.cfg.Notify = config.Notify{}
	w.setState(control.Paused, "operator")
	require.Empty(t, w.advanceClock(time.Hour))
	w.cfg.Notify = set
	w.requireOneAlert(0, "PAUSED")
}
