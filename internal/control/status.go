package control

import (
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
)

// State is what the agent is doing.
type State string

// The states.
const (
	Running       State = "RUNNING"
	Paused        State = "PAUSED"
	BudgetReached State = "BUDGET_REACHED"
	Parked        State = "PARKED"
	Stopped       State = "STOPPED"
)

// States lists them all.
var States = []State{Running, Paused, BudgetReached, Parked, Stopped}

// Status summarizes the agent's state.
type Status struct {
	State State `json:"state"`
	// Reason is the pause reason, or why the first model is parked.
	Reason    string          `json:"reason"`
	Today     Today           `json:"today"`
	InFlight  int             `json:"inFlight"`
	AtRiskUSD decimal.Decimal `json:"atRiskUsd"`
	// WorstLossUSD is the loss that stopLossUsd would count today if all of AtRiskUSD were lost. Below zero it is a profit.
	WorstLossUSD decimal.Decimal `json:"worstLossUsd"`
	FailStreak   int             `json:"failStreak"`
	// Binding is the limit that keeps an accepted prompt waiting, if one does.
	Binding  risk.Limit               `json:"binding,omitempty"`
	Parked   map[string]fleet.Parking `json:"parked,omitempty"`
	Problems []string                 `json:"problems,omitempty"`
}

// Today is the current day's amounts.
type Today struct {
	CostUSD      decimal.Decimal `json:"costUsd"`
	RewardUSD    decimal.Decimal `json:"rewardUsd"`
	LostBondsUSD decimal.Decimal `json:"lostBondsUsd"`
	NetUSD       decimal.Decimal `json:"netUsd"`
	// HeldUSD is taken from the budget and not spent yet.
	HeldUSD   decimal.Decimal `json:"heldUsd"`
	BudgetUSD decimal.Decimal `json:"budgetUsd"`
}

// BuildStatus returns the status of a running service.
func BuildStatus(s ledger.RiskState, parked map[string]fleet.Parking, b LeaderStatus) Status {
	status := Status{
		State: Running, InFlight: s.InFlight, AtRiskUSD: s.AtRiskUSD, WorstLossUSD: s.WorstLossUSD(), FailStreak: s.Breaker.FailStreak,
		Binding: b.Binding, Parked: parked, Problems: b.Problems,
		Today: Today{
			CostUSD: s.Today.CostUSD, RewardUSD: s.Today.RewardUSD, LostBondsUSD: s.Today.ForfeitedUSD, NetUSD: s.Today.NetUSD(),
			HeldUSD: s.CommittedUSD.Sub(s.Today.CostUSD), BudgetUSD: b.BudgetUSD,
		},
	}
	remainingUSD := b.BudgetUSD.Sub(s.CommittedUSD)
	if s.InFlight > 0 { // the unspent holds of attempts in flight will be released
		remainingUSD = remainingUSD.Add(status.Today.HeldUSD)
	}
	hasAvailableModel := slices.ContainsFunc(b.Models, func(model string) bool { _, isParked := parked[model]; return !isParked })
	switch {
	case s.Breaker.Pause != "":
		status.State, status.Reason = Paused, string(s.Breaker.Pause)
	case len(b.Models) > 0 && !hasAvailableModel:
		status.State, status.Reason = Parked, parked[b.Models[0]].Reason
	case !remainingUSD.IsPositive() || remainingUSD.LessThan(b.MinRefusedHoldUSD):
		status.State = BudgetReached
	}
	return status
}

// Report is the Status, plus the reasons why no work started.
type Report struct {
	Status
	ServiceRunning bool   `json:"serviceRunning"`
	Strategy       string `json:"strategy,omitempty"`
	Listen         string `json:"listen,omitempty"`
	ledger.Backlog
	LastDay decisionstats.Stats `json:"lastDay"`
	// Remedies maps each SKIP reason of the last day to a config change.
	Remedies map[string]string `json:"remedies,omitempty"`
	// Nodes are the running services of a PostgreSQL ledger, oldest first.
	Nodes []fleet.Node `json:"nodes,omitempty"`
}

// ReadBriefReport reads only the Status and the service's own fields, which is faster than ReadReport.
func ReadBriefReport(ctx context.Context, l *ledger.Ledger, cfg *config.Config) (r Report, err error) {
	if r.ServiceRunning, err = l.Fleet.IsServiceRunning(ctx); err != nil {
		return r, err
	}
	var leaderStatus LeaderStatus
	if r.ServiceRunning {
		if leaderStatus, err = ReadLeaderStatus(ctx, l); err != nil {
			return r, err
		}
	}
	if leaderStatus.Strategy == "" { // no service, or one that has not published yet
		leaderStatus.BudgetUSD = cfg.MaxCostPerDayUSD
	}
	riskState, err := l.ReadRiskState(ctx)
	if err != nil {
		return r, err
	}
	parked, err := l.Fleet.ListParked(ctx)
	if err != nil {
		return r, err
	}
	r.Status, r.Strategy, r.Listen = BuildStatus(riskState, parked, leaderStatus), leaderStatus.Strategy, leaderStatus.Listen
	if !r.ServiceRunning && r.State != Paused {
		r.State = Stopped
	}
	return r, nil
}

// ReadReport reports on the agent that uses a ledger, running or not.
func ReadReport(ctx context.Context, l *ledger.Ledger, cfg *config.Config) (Report, error) {
	r, err := ReadBriefReport(ctx, l, cfg)
	if err != nil {
		return r, err
	}
	if r.Backlog, err = l.Reports().ReadBacklog(ctx); err != nil {
		return r, err
	}
	if r.LastDay, err = decisionstats.Read(ctx, l.DB); err != nil {
		return r, err
	}
	r.Remedies = map[string]string{}
	for reason := range r.LastDay.Skipped {
		r.Remedies[reason] = RemedyForReason(reason)
	}
	if r.ServiceRunning && l.DB.IsShared() {
		r.Nodes, err = l.Fleet.ListNodes(ctx)
	}
	return r, err
}

// DescribeState describes the state, and how it ends.
func (s *Status) DescribeState() string {
	switch s.State {
	case Paused:
		return "PAUSED (" + s.Reason + "): nothing new starts until `autoagent resume`"
	case BudgetReached:
		return "BUDGET_REACHED: nothing more fits today; work goes on at midnight, or with a higher maxCostPerDayUsd"
	case Parked:
		return "PARKED: no model can be called (" + format.SanitizeLine(s.Reason, 200) + ")"
	default:
		return string(s.State)
	}
}
