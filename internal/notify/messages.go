package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/market"
)

// Each alert gives its cause with the amounts, and then the remedy.

// maxListed bounds every list in an alert.
const maxListed = 5

// report is an observation with the config in force.
type report struct {
	observation
	cfg *config.Config
}

func (r report) formatDate() string { return r.At.In(r.cfg.Timezone).Format(time.DateOnly) }

func (r report) formatTime(t time.Time) string { return t.In(r.cfg.Timezone).Format("Jan 2 15:04 MST") }

func (r report) describeToday() string {
	t := r.Snapshot.Status.Today
	return fmt.Sprintf("Today: rewards %s, costs %s of a budget of %s, net %s.", format.USD(t.RewardUSD), format.USD(t.CostUSD), format.USD(t.BudgetUSD), format.USD(t.NetUSD))
}

func (r report) describePause() []string {
	var cause string
	remedy := "See what went wrong with `autoagent attempts`."
	switch b := r.Snapshot.Breaker; risk.Pause(r.Snapshot.Status.Reason) {
	case risk.StopLoss:
		cause = fmt.Sprintf("the day's net loss is %s, and stopLossUsd is %s", format.USD(b.DayNetUSD.Neg()), format.USD(r.cfg.StopLossUSD))
	case risk.Drawdown:
		cause = fmt.Sprintf("the running net is %s below its peak, and maxDrawdownUsd is %s", format.USD(b.DrawdownUSD), format.USD(r.cfg.MaxDrawdownUSD))
	case risk.FailStreak:
		cause = fmt.Sprintf("%s in a row, and pauseAfterFails is %d", format.Plural(b.FailStreak, "FAIL"), r.cfg.PauseAfterFails)
	case risk.Overrun:
		cause, remedy = "a bill came in above its worst case", "Check the models' prices in the config against your provider's bill."
	case risk.Operator:
		cause, remedy = "an operator paused it", ""
	}
	return []string{
		fmt.Sprintf("PAUSED (%s): %s.", r.Snapshot.Status.Reason, cause), r.describeToday(),
		strings.TrimSpace("Nothing new starts until `autoagent resume`. " + remedy),
	}
}

func (r report) describeBudgetReached() []string {
	_, midnight := risk.Limits{Config: r.cfg}.DayBounds(r.At)
	return []string{
		fmt.Sprintf("BUDGET_REACHED: no more work fits under maxCostPerDayUsd, which is %s.", format.USD(r.Snapshot.Status.Today.BudgetUSD)), r.describeToday(),
		fmt.Sprintf("Work goes on by itself at %s, or now with `autoagent config set maxCostPerDayUsd AMOUNT`.", r.formatTime(midnight)),
	}
}

const parkedModelRemedy = "Check the key and the credit with `autoagent doctor`. A parked model is tried again by itself."

func (r report) describeAllParked() []string {
	lines := []string{"PARKED: no model can be called."}
	for _, model := range limitList(slices.Sorted(maps.Keys(r.Snapshot.Status.Parked))) {
		lines = append(lines, r.describeParking(model))
	}
	return append(lines, parkedModelRemedy)
}

func (r report) describeModelParked(model string) []string {
	return []string{"a model is parked, and the others go on.", r.describeParking(model), parkedModelRemedy}
}

func (r report) describeParking(model string) string {
	p := r.Snapshot.Status.Parked[model]
	if p.Until.IsZero() {
		return quoteUntrusted(model) + ": " + quoteUntrusted(p.Reason)
	}
	return quoteUntrusted(model) + ", until " + r.formatTime(p.Until) + ": " + quoteUntrusted(p.Reason)
}

func describeShortfall(marketName string, shortfall market.Shortfall) []string {
	remedy := "Top it up before work stops."
	if shortfall.IsBlocking {
		remedy = "That market's work goes on by itself once the funds arrive."
	}
	return []string{"low balance. " + quoteUntrusted(marketName+": "+shortfall.Message), remedy + " `autoagent wallet balance` shows the wallet."}
}

func (r report) describeIdle(idleDuration time.Duration, stats decisionstats.Stats) []string {
	var skips []string
	for _, reason := range limitList(format.SortKeysByCount(stats.Skipped)) {
		skips = append(skips, fmt.Sprintf("%d for %s", stats.Skipped[reason], quoteUntrusted(reason)))
	}
	prompts := "No prompt was listed in the last day."
	if stats.Accepted > 0 || len(skips) > 0 {
		prompts = fmt.Sprintf("Prompts in the last day: accepted %d; skipped %s.", stats.Accepted, cmp.Or(strings.Join(skips, ", "), "none"))
	}
	lines := []string{fmt.Sprintf("idle: no attempt has started for %s.", formatDuration(idleDuration)), prompts}
	if r.Snapshot.Status.Binding != "" {
		lines = append(lines, fmt.Sprintf("Accepted prompts wait for headroom under %s.", string(r.Snapshot.Status.Binding)))
	}
	for _, problem := range limitList(r.Snapshot.Status.Problems) {
		lines = append(lines, quoteUntrusted(problem))
	}
	return append(lines, "`autoagent status` has the nearest misses, and any approvals that wait.")
}

func (r report) summarizeDay(date string, days ledger.Breakdown) []string {
	day, lost := days[date], ""
	if day.LostBondsUSD.IsPositive() {
		lost = ", lost bonds " + format.USD(day.LostBondsUSD)
	}
	var net decimal.Decimal
	for _, earnings := range days {
		net = net.Add(earnings.NetUSD)
	}
	now := "It is running, and needs nothing from you."
	if r.Snapshot.Status.State != control.Running || len(r.Snapshot.Status.Problems) > 0 {
		now = fmt.Sprintf("It is %s, and may need you: see `autoagent status`.", r.Snapshot.Status.State)
	}
	return []string{
		fmt.Sprintf("summary of %s: net %s.", date, format.USD(day.NetUSD)),
		fmt.Sprintf("Rewards %s, costs %s%s. %s, %d passed.", format.USD(day.RewardUSD), format.USD(day.CostUSD), lost, format.Plural(day.Attempts, "attempt"), day.Passes),
		fmt.Sprintf("Net since the start: %s. At risk now: %s.", format.USD(net), format.USD(r.Snapshot.Status.AtRiskUSD)),
		now + " `autoagent report` has more.",
	}
}

func newApprovalAlert(approvals []approvals.Approval) Alert {
	var lines []string
	for _, a := range limitList(approvals) {
		lines = append(lines, fmt.Sprintf("waiting for `autoagent approve %d` or `deny %[1]d`: %s", a.ID, quoteUntrusted(a.Summary)))
	}
	if omittedCount := len(approvals) - len(lines); omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("And %d more: see `autoagent approvals`.", omittedCount))
	}
	return newAlert(config.TopicApproval, lines...)
}

// NewGoalBlockedAlert returns the alert for a goal that waits for an approval.
func NewGoalBlockedAlert(id string, a approvals.Approval) Alert {
	return newAlert(config.TopicGoalBlocked,
		fmt.Sprintf("%s is blocked. `autoagent approve %d` would allow %s", id, a.ID, quoteUntrusted(a.Summary)),
		fmt.Sprintf("`autoagent approvals` shows it in full, and `autoagent deny %d` refuses it.", a.ID))
}

// NewGoalEndedAlert returns the alert for a goal that has ended.
func NewGoalEndedAlert(id string, end *record.End) Alert {
	state, cause, remedy := string(end.State), "", ""
	if end.Limit != "" {
		state += " (" + string(end.Limit) + ")"
	}
	if end.Why != "" {
		cause = "Why: " + quoteUntrusted(end.Why)
	}
	if !end.State.Succeeded() {
		remedy = " `autoagent goal --resume " + id + "` goes on, with any higher limits that you add."
	}
	return newAlert(config.TopicGoalEnded,
		fmt.Sprintf("%s ended %s for %s and %d tokens.", id, state, format.USD(end.CostUSD), end.Tokens), cause,
		"`autoagent runs "+id+"` has its record."+remedy)
}

func limitList[T any](all []T) []T { return all[:min(len(all), maxListed)] }

// formatDuration formats d in the largest unit of which it has at least two.
func formatDuration(d time.Duration) string {
	switch {
	case d >= 2*time.Hour:
		return format.Plural(int(d.Hours()), "hour")
	case d >= 2*time.Minute:
		return format.Plural(int(d.Minutes()), "minute")
	}
	return format.Plural(int(d.Seconds()), "second")
}
