package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/calibration"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
)

// ledgerTimeout is well under Prometheus's scrape timeout, so that a blocked database does not look like a dead agent.
const ledgerTimeout = 3 * time.Second

// ledgerStats is what a scrape reads from the ledger. It comes from aggregates, so its cost is independent of the attempt count.
type ledgerStats struct {
	riskState   ledger.RiskState
	profit      ledger.Profit
	backlog     ledger.Backlog
	calibration []calibration.Bin
	nodes       []fleet.Node
}

func readLedgerStats(l *ledger.Ledger) (*ledgerStats, error) {
	b := &ledgerStats{}
	if l == nil {
		return b, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), ledgerTimeout)
	defer cancel()
	var errs [5]error
	b.riskState, errs[0] = l.ReadRiskState(ctx)
	b.profit, errs[1] = l.Reports().ReadProfit(ctx)
	b.backlog, errs[2] = l.Reports().ReadBacklog(ctx)
	b.calibration, errs[3] = l.Reports().ReadCalibration(ctx)
	b.nodes, errs[4] = l.Fleet.ListNodes(ctx)
	return b, errors.Join(errs[:]...)
}

func (g gaugeWriter) writeLimits(s *ledger.RiskState, cfg *config.Config) {
	const stopLoss, drawdown = "stopLossUsd", "maxDrawdownUsd"
	g.writeAmounts("limit_usd", "A limit in force, by its config key.", "limit", amountsByLabel{
		string(risk.DailyBudget): cfg.MaxCostPerDayUSD, string(risk.AtRiskCap): cfg.MaxAtRiskUSD,
		string(risk.CostCap): cfg.MaxCostPerPromptUSD, string(risk.BondCap): cfg.MaxBondUSD,
		stopLoss: cfg.StopLossUSD, drawdown: cfg.MaxDrawdownUSD,
	})
	lossUSD := decimal.Max(s.Breaker.DayNet(risk.Limits{Config: cfg}, time.Now()).Neg(), decimal.Zero)
	g.writeAmounts("limit_used_usd", "What counts toward a limit now.", "limit", amountsByLabel{
		string(risk.DailyBudget): s.CommittedUSD, string(risk.AtRiskCap): s.AtRiskUSD,
		stopLoss: lossUSD, drawdown: s.Breaker.DrawdownUSD,
	})
	attempts := g.declareGauge("limit_attempts", "A limit in force that counts attempts, by its config key.", "limit")
	attempts(float64(cfg.MaxConcurrent), string(risk.Concurrency))
	attempts(float64(cfg.PauseAfterFails), "pauseAfterFails")
}

func (g gaugeWriter) writeLedgerStats(b *ledgerStats) {
	total := b.profit.ByDay.Total()
	g.writeAmounts("all_time_usd", "All the ledger's money: reward, cost, lost_bond or net.", "kind", amountsByLabel{
		"reward": total.RewardUSD, "cost": total.CostUSD, "lost_bond": total.LostBondsUSD, "net": total.NetUSD,
	})
	g.writeValue("awaiting_verdict", "Attempts that wait for a verdict, or for funding.", float64(b.backlog.AwaitingVerdict))
	g.writeValue("pending_reward_usd", "Rewards that are mined and not yet safe.", b.backlog.PendingUSD.InexactFloat64())
	g.writeValue("approvals_waiting", "Approvals that wait for the operator.", float64(b.backlog.Approvals))
	g.writeValue("fleet_nodes", "Services that run on the ledger.", float64(len(b.nodes)))
	g.writeCalibration(b.calibration)
}

// writeCalibration includes the empty bins, so that a bin's first attempt is an increase.
func (g gaugeWriter) writeCalibration(filled []calibration.Bin) {
	var bins [calibration.BinCount]calibration.Bin
	for _, bin := range filled {
		bins[int(math.Round(bin.From*calibration.BinCount))] = bin
	}
	attempts := g.declareGauge("calibration_attempts", "Judged attempts, by the odds that they were given.", "predicted")
	passes := g.declareGauge("calibration_passes", "Those of the judged attempts that passed.", "predicted")
	expected := g.declareGauge("calibration_predicted_passes", "The sum of the judged attempts' odds.", "predicted")
	for i, bin := range bins {
		label, count := fmt.Sprintf("%.1f-%.1f", float64(i)/calibration.BinCount, float64(i+1)/calibration.BinCount), float64(bin.Attempts)
		attempts(count, label)
		passes(math.Round(count*bin.Passed), label)
		expected(count*bin.Predicted, label)
	}
}
