package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/scanner"
	"github.com/autoagent/autoagent/strategy"
)

// MoneyLabel says whether a config's money and models are real.
func MoneyLabel(cfg *config.Config) string {
	switch {
	case !cfg.IsPractice():
		return "LIVE: real money"
	case cfg.HasRealModel():
		return "PRACTICE: play rewards, but real model costs"
	}
	return "PRACTICE: play money, replayed models"
}

// Startup describes a service that has started.
type Startup struct {
	Config                           *config.Config
	Strategy, LedgerLocation, Listen string
	DryRun                           bool
}

// NewStartEvents announces the service, and the warnings about its config.
func NewStartEvents(s Startup) []Event {
	cfg, source := s.Config, cmp.Or(s.Config.Source, "built-in")
	message := fmt.Sprintf("autoagent · %s · %s · budget %s a day", MoneyLabel(cfg), s.Strategy, format.USD(cfg.MaxCostPerDayUSD))
	if s.DryRun {
		message += " · DRY RUN: nothing is spent or signed"
	}
	events := []Event{
		Event{Level: zerolog.InfoLevel, Kind: KindStart, Message: message}.encode(func(e *zerolog.Event) {
			e.Str("strategy", s.Strategy).Bool("practice", cfg.IsPractice()).Bool("dryRun", s.DryRun).
				Str("config", source).Str("ledger", s.LedgerLocation).Str("listen", s.Listen)
		}),
		NewEvent(zerolog.InfoLevel, KindLocations, fmt.Sprintf("config %s · ledger %s · http://%s/metrics", source, s.LedgerLocation, s.Listen), nil),
	}
	for _, warning := range cfg.Warnings {
		events = append(events, NewEvent(zerolog.WarnLevel, KindConfig, warning, nil))
	}
	return events
}

// NewConfigRejectedEvent reports an edit of the config that was not applied.
func NewConfigRejectedEvent(err error) Event {
	return NewEvent(zerolog.ErrorLevel, KindConfig, "the edit is refused, and the last good settings stay", err)
}

// ListProblems lists a market's warnings and errors, each prefixed with its name.
func ListProblems(report *scanner.Report) []string {
	problems := slices.Clone(report.Warnings)
	if report.Blocked != "" {
		problems = append(problems, "not reserving: "+report.Blocked)
	}
	if report.Err != nil {
		problems = append(problems, "cannot scan: "+report.Err.Error())
	}
	for i, problem := range problems {
		problems[i] = report.Market + ": " + problem
	}
	return problems
}

// NewScanEvents reports what has changed between two scans of a market. newCount is the number of new prompts.
func NewScanEvents(before, after *scanner.Report, newCount int) (events []Event) {
	if after.Err == nil && (newCount > 0 || before.ScannedAt.IsZero()) {
		message := fmt.Sprintf("scanned %s: %d new, %d open", after.Market, newCount, after.OpenCount)
		events = append(events, Event{Level: zerolog.InfoLevel, Kind: KindScan, Message: message}.encode(func(e *zerolog.Event) {
			e.Str("market", after.Market).Int("new", newCount).Int("open", after.OpenCount)
		}))
	}
	addMarketEvent := func(level zerolog.Level, message string) {
		events = append(events, Event{Level: level, Kind: KindMarket, Message: message}.encode(func(e *zerolog.Event) { e.Str("market", after.Market) }))
	}
	// The text of a persistent problem changes with each block, so only a new kind of problem is reported.
	hasNewProblem := after.Err != nil && before.Err == nil || after.Blocked != "" && before.Blocked == "" || len(after.Warnings) > len(before.Warnings)
	problems := ListProblems(after)
	if hasNewProblem {
		for _, problem := range problems {
			addMarketEvent(zerolog.WarnLevel, problem)
		}
	} else if len(problems) == 0 && len(ListProblems(before)) > 0 {
		addMarketEvent(zerolog.InfoLevel, after.Market+" is well again")
	}
	return events
}

// NewDecisionEvent reports a new or changed decision.
func NewDecisionEvent(d strategy.Decision) Event {
	p, q := d.Prompt, &d.Quote
	message := strings.TrimSpace(fmt.Sprintf("%s  %-4s  reward %s · compute %s · confidence %s · expected profit %s  %s %s",
		format.PromptLabel(p.ID), cmp.Or(format.SanitizeLine(p.Category, 12), "?"), format.USD(q.RewardUSD), format.USD(q.CostUSD), format.Percent(q.Success),
		format.USD(q.ExpectedProfitUSD), d.Verdict(), d.Reason))
	return Event{Level: zerolog.InfoLevel, Kind: KindDecision, Message: message, Outcome: d.Verdict(), Details: &d}.encode(func(e *zerolog.Event) {
		e.Str("market", p.Market).Str("promptId", p.ID).Str("category", p.Category).
			Stringer("rewardUsd", q.RewardUSD).Stringer("costUsd", q.CostUSD).Stringer("success", q.Success).
			Stringer("expectedProfitUsd", q.ExpectedProfitUSD).Strs("models", q.Models).Str("decision", d.Verdict())
		if !d.Accept {
			e.Str("reason", d.Reason).Str("detail", d.Detail)
		}
	})
}

// NewAttemptEvent reports that an attempt has entered a state, or has its result.
func NewAttemptEvent(a *ledger.Attempt) Event {
	event := Event{Level: zerolog.InfoLevel, Kind: KindAttempt, Message: format.PromptLabel(a.PromptID) + "  " + describeAttempt(a), Details: a}
	if a.State == ledger.WrittenOff || a.State == ledger.Ended {
		event.Kind, event.Outcome = KindResult, string(a.Result)
	}
	return event.encode(func(e *zerolog.Event) {
		e.Int64("attemptId", a.ID).Str("market", a.Market).Str("promptId", a.PromptID)
		if event.Kind == KindAttempt {
			e.Str("state", string(a.State))
			return
		}
		e.Str("result", string(a.Result)).Strs("models", a.Models()).
			Stringer("rewardUsd", a.RewardUSD).Stringer("costUsd", a.CostUSD).Stringer("netUsd", a.NetUSD())
	})
}

func describeAttempt(a *ledger.Attempt) string {
	switch a.State {
	case ledger.Reserving:
		if a.Quote.BondUSD.IsPositive() {
			return "reserving, with a bond of " + format.USD(a.Quote.BondUSD)
		}
	case ledger.Offered:
		return "offered for " + format.USD(a.Quote.RewardUSD) + "; waiting to be funded"
	case ledger.Executing:
		return "executing on " + strings.Join(a.Quote.Models, ", else ")
	case ledger.GivingUp:
		return "giving up: " + format.SanitizeLine(a.Detail, 160)
	case ledger.WrittenOff, ledger.Ended:
		return string(a.Result) + "  " + describeResult(a)
	case ledger.Submitting, ledger.Verifying:
	}
	return string(a.State)
}

func describeResult(a *ledger.Attempt) string {
	var parts []string
	if a.RewardUSD.IsPositive() {
		parts = append(parts, "+"+format.Amount(a.RewardUSD)+" USDC")
	}
	parts = append(parts, "cost "+format.USD(a.CostUSD))
	if a.ForfeitedUSD.IsPositive() {
		parts = append(parts, "bond lost "+format.USD(a.ForfeitedUSD))
	}
	parts = append(parts, "net "+format.USD(a.NetUSD()))
	if a.Result != market.Pass && a.Detail != "" {
		parts = append(parts, format.SanitizeLine(a.Detail, 100))
	}
	return strings.Join(parts, " · ")
}

// NewPanicEvent reports a panic that the executor has recovered and logged. Its level is debug, so the log does not repeat it.
func NewPanicEvent(attemptID int64, value any) Event {
	event := NewEvent(zerolog.DebugLevel, KindPanic, fmt.Sprintf("a step of attempt %d panicked", attemptID), nil)
	event.Details = Panic{AttemptID: attemptID, Value: fmt.Sprint(value)}
	return event
}

// NewApprovalEvent reports a pending approval.
func NewApprovalEvent(a approvals.Approval) Event {
	message := fmt.Sprintf("waiting for `autoagent approve %d` or `deny %[1]d`: %s", a.ID, format.SanitizeLine(a.Summary, 300))
	return Event{Level: zerolog.WarnLevel, Kind: KindApproval, Message: message}.encode(func(e *zerolog.Event) {
		e.Int64("approvalId", a.ID).Str("kind", string(a.Action))
	})
}

// NewStateEvent reports the agent's state.
func NewStateEvent(s *control.Status) Event {
	level := zerolog.WarnLevel
	if s.State == control.Running {
		level = zerolog.InfoLevel
	}
	return Event{Level: level, Kind: KindState, Message: s.DescribeState()}.encode(func(e *zerolog.Event) {
		e.Str("state", string(s.State)).Str("reason", s.Reason)
	})
}

// NewRoleEvent reports this node's role in a fleet.
func NewRoleEvent(isLeader bool, nodeCount int) Event {
	role := "works on what the leader reserves"
	if isLeader {
		role = "leads: it scans and reserves"
	}
	message := fmt.Sprintf("this node, one of %d, %s", nodeCount, role)
	return Event{Level: zerolog.InfoLevel, Kind: KindFleet, Message: message}.encode(func(e *zerolog.Event) {
		e.Bool("leads", isLeader).Int("nodes", nodeCount)
	})
}

// NewStoppingEvent reports that the service has begun to drain.
func NewStoppingEvent(drainTimeout time.Duration) Event {
	return NewEvent(zerolog.InfoLevel, KindStopping, fmt.Sprintf("stopping: work in flight gets %s to end; another signal stops at once", drainTimeout), nil)
}

// NewStopEvent reports the end of the service. successor names what resumes the unfinished attempts.
func NewStopEvent(s *control.Status, unfinishedCount int, successor string) Event {
	message := fmt.Sprintf("stopped · today: rewards %s, costs %s, net %s", format.USD(s.Today.RewardUSD), format.USD(s.Today.CostUSD), format.USD(s.Today.NetUSD))
	if unfinishedCount > 0 {
		message += fmt.Sprintf(" · %d unfinished, for %s to take up", unfinishedCount, successor)
	}
	return Event{Level: zerolog.InfoLevel, Kind: KindStop, Message: message}.encode(func(e *zerolog.Event) {
		e.Stringer("netUsd", s.Today.NetUSD).Int("unfinished", unfinishedCount)
	})
}
