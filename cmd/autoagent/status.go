package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
)

func init() { registerCommands("", newStatusCommand) }

func newStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the agent's state, today's money, and why there is no work",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEffectiveConfig(cmd.Context(), func(cfg *config.Config, l *ledger.Ledger) error {
				report, err := control.ReadReport(cmd.Context(), l, cfg)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.printJSON(report)
				}
				a.printStatus(cfg, &report)
				return nil
			})
		},
	}
}

func (a *app) printStatus(cfg *config.Config, r *control.Report) {
	today := r.Today
	a.printField("State", r.DescribeState())
	if r.ServiceRunning {
		a.printField("Service", fmt.Sprintf("%s, with metrics at http://%s/metrics", r.Strategy, r.Listen))
	} else if r.State != control.Stopped {
		a.printField("Service", "not running")
	}
	if len(r.Nodes) > 1 {
		a.printList("Nodes", describeNodes(cfg, r.Nodes))
	}
	a.printField("Today", fmt.Sprintf("net %s: rewards %s, costs %s, lost bonds %s",
		format.USD(today.NetUSD), format.USD(today.RewardUSD), format.USD(today.CostUSD), format.USD(today.LostBondsUSD)))
	if cfg.IsPractice() && cfg.HasRealModel() {
		a.printField("", "play rewards offset no real cost in the loss limits")
	}
	a.printField("Budget", fmt.Sprintf("%s spent and %s held of %s", format.USD(today.CostUSD), format.USD(today.HeldUSD), format.USD(today.BudgetUSD)))
	a.printField("Attempts", fmt.Sprintf("%d in flight, %d awaiting a verdict", r.InFlight, r.AwaitingVerdict))
	a.printField("At risk", describeExposure(cfg, r))
	a.printField("Fail streak", fmt.Sprintf("%d; pauses at %d", r.FailStreak, cfg.PauseAfterFails))
	if r.PendingUSD.IsPositive() {
		a.printField("Pending", format.USD(r.PendingUSD)+" of rewards is mined and not yet safe")
	}
	if r.Binding != "" {
		a.printField("Held back", "accepted prompts wait for a limit: "+control.RemedyForLimit(r.Binding))
	}
	if r.Approvals > 0 {
		a.printField("Approvals", strconv.Itoa(r.Approvals)+" waiting: see `autoagent approvals`")
	}
	for _, model := range slices.Sorted(maps.Keys(r.Parked)) {
		parking, until := r.Parked[model], "a probe succeeds"
		if !parking.Until.IsZero() {
			until = parking.Until.In(cfg.Timezone).Format(time.DateTime)
		}
		a.printField("Parked", fmt.Sprintf("%s, until %s: %s", model, until, format.SanitizeLine(parking.Reason, 200)))
	}
	for _, problem := range r.Problems {
		a.printField("Problem", format.SanitizeLine(problem, 300))
	}
	a.printList("Last 24 h", describeDecisionStats(r))
	var misses []string
	for _, miss := range r.LastDay.NearestMisses {
		misses = append(misses, fmt.Sprintf("%s on %s: reward %s, expected profit %s\n  %s: %s", format.SanitizeLine(miss.PromptID, 12), miss.Market,
			format.USD(miss.RewardUSD), format.USD(miss.ExpectedProfitUSD), miss.Reason, format.SanitizeLine(miss.Detail, 100)))
	}
	a.printList("Nearest misses", misses)
}

// describeExposure compares the money at risk with the limit that has the least headroom.
func describeExposure(cfg *config.Config, r *control.Report) string {
	if cfg.StopLossCapsExposure && cfg.StopLossUSD.Sub(r.WorstLossUSD).LessThan(cfg.MaxAtRiskUSD.Sub(r.AtRiskUSD)) {
		return fmt.Sprintf("%s; with all of it lost, today's net is %s (stopLossUsd is %s)",
			format.USD(r.AtRiskUSD), format.USD(r.WorstLossUSD.Neg()), format.USD(cfg.StopLossUSD))
	}
	return fmt.Sprintf("%s of %s allowed", format.USD(r.AtRiskUSD), format.USD(cfg.MaxAtRiskUSD))
}

func describeNodes(cfg *config.Config, nodes []fleet.Node) (lines []string) {
	for _, node := range nodes {
		line := fmt.Sprintf("%s at %s, since %s", format.SanitizeLine(node.Name, 60), node.Listen, node.JoinedAt.In(cfg.Timezone).Format("Jan 2 15:04"))
		switch {
		case node.Unresponsive:
			line += ": not answering"
		case node.Stopping:
			line += ": stopping"
		case node.IsLeader:
			line += ": leads"
		}
		lines = append(lines, line)
	}
	return lines
}

// describeDecisionStats lists the last day's SKIP reasons by descending count, each with its remedy.
func describeDecisionStats(r *control.Report) []string {
	skipped := r.LastDay.Skipped
	if r.LastDay.Accepted == 0 && len(skipped) == 0 {
		return []string{"no prompt was seen: `autoagent doctor` checks the markets"}
	}
	lines := []string{fmt.Sprintf("%d accepted", r.LastDay.Accepted)}
	for _, reason := range format.SortKeysByCount(skipped) {
		lines = append(lines, fmt.Sprintf("%d skipped, %s: %s", skipped[reason], reason, r.Remedies[reason]))
	}
	return lines
}
