package metrics

import (
	"maps"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/scanner"
)

// gaugeCollector collects every gauge.
type gaugeCollector struct{ *Metrics }

// Describe sends nothing, because the set of metrics depends on the node's role in the fleet.
func (gaugeCollector) Describe(chan<- *prometheus.Desc) {}

// Collect omits values that the node cannot refresh, so that a maximum over a fleet is never stale.
func (s gaugeCollector) Collect(out chan<- prometheus.Metric) {
	g, cfg, isLeader := gaugeWriter(out), s.agent.GetConfig(), s.agent.IsLeader()
	stats, err := readLedgerStats(s.agent.Ledger)
	s.mu.Lock()
	status, scans := s.status, maps.Clone(s.scans)
	s.mu.Unlock()

	g.declareGauge("build_info", "1, with the versions of the agent and of Go.", "version", "goversion")(1, s.version, runtime.Version())
	g.declareGauge("strategy_info", "1, with the strategy in force.", "strategy")(1, s.agent.GetStrategyName())
	g.writeValue("practice", "1 if the rewards are play money.", boolToFloat(cfg.IsPractice()))
	g.writeValue("real_models", "1 if a model's costs are real money.", boolToFloat(cfg.HasRealModel()))
	g.writeValue("dry_run", "1 if nothing is spent or signed.", boolToFloat(s.agent.DryRun))
	g.writeValue("healthy", "1 if /healthz gives 200.", boolToFloat(s.agent.Health.Check().Healthy))
	g.writeValue("leader", "1 on the node that scans and reserves.", boolToFloat(isLeader))
	g.writeValue("ledger_up", "0 if this scrape could not read the ledger.", boolToFloat(err == nil))
	if isLeader {
		g.writeMarkets(scans, time.Now())
	}
	if err == nil && status.State != "" {
		g.writeStatus(&status, cfg)
		g.writeLimits(&stats.riskState, cfg)
		g.writeLedgerStats(stats)
	}
}

// gaugeWriter receives the samples of one scrape.
type gaugeWriter chan<- prometheus.Metric

// declareGauge declares a gauge, and returns a function that writes one sample.
func (g gaugeWriter) declareGauge(name, help string, labels ...string) func(value float64, labelValues ...string) {
	desc := prometheus.NewDesc(prefix+name, help, labels, nil)
	return func(value float64, labelValues ...string) {
		g <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labelValues...)
	}
}

func (g gaugeWriter) writeValue(name, help string, value float64) { g.declareGauge(name, help)(value) }

// amountsByLabel maps the values of one label to dollar amounts.
type amountsByLabel map[string]decimal.Decimal

func (g gaugeWriter) writeAmounts(name, help, label string, amounts amountsByLabel) {
	set := g.declareGauge(name, help, label)
	for value, amount := range amounts {
		set(amount.InexactFloat64(), value)
	}
}

func boolToFloat(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func (g gaugeWriter) writeStatus(s *control.Status, cfg *config.Config) {
	state := g.declareGauge("state", "1 for the state that the agent is in.", "state")
	for _, each := range control.States {
		state(boolToFloat(each == s.State), string(each))
	}
	paused := g.declareGauge("paused", "1 for the reason of the pause in force.", "reason")
	for _, reason := range []risk.Pause{risk.StopLoss, risk.Drawdown, risk.FailStreak, risk.Overrun, risk.Operator} {
		paused(boolToFloat(s.State == control.Paused && s.Reason == string(reason)), string(reason))
	}
	binding := g.declareGauge("limit_binding", "1 for the limit that keeps an accepted prompt waiting.", "limit")
	for _, limit := range []risk.Limit{risk.AtRiskCap, risk.StopLossCap, risk.BondCap, risk.CostCap} {
		binding(boolToFloat(s.Binding == limit), string(limit))
	}
	parked := g.declareGauge("model_parked", "1 while the model is out of credit, or its key is refused.", "model")
	for _, model := range cfg.Models {
		_, is := s.Parked[model.Name]
		parked(boolToFloat(is), model.Name)
	}
	g.writeAmounts("today_usd", "Today's money: budget, cost, held, reward, lost_bond or net.", "kind", amountsByLabel{
		"budget": s.Today.BudgetUSD, "cost": s.Today.CostUSD, "held": s.Today.HeldUSD,
		"reward": s.Today.RewardUSD, "lost_bond": s.Today.LostBondsUSD, "net": s.Today.NetUSD,
	})
	g.writeValue("in_flight", "Attempts between reserving and submitting.", float64(s.InFlight))
	g.writeValue("at_risk_usd", "Holds and bonds of the attempts that have no verdict yet.", s.AtRiskUSD.InexactFloat64())
	g.writeValue("fail_streak", "FAILs since the last PASS or resume.", float64(s.FailStreak))
}

func (g gaugeWriter) writeMarkets(scans map[string]scanner.Report, now time.Time) {
	up := g.declareGauge("market_up", "1 if the market's last scan was good and is recent.", "market")
	blocked := g.declareGauge("market_blocked", "1 if nothing can be reserved, as with an empty wallet.", "market")
	warnings := g.declareGauge("market_warnings", "Things that need the operator soon, such as a low balance.", "market")
	open := g.declareGauge("open_prompts", "Prompts that the last good scan listed.", "market")
	scanned := g.declareGauge("last_scan_timestamp_seconds", "When the market's last good scan ended.", "market")
	headAge := g.declareGauge("chain_head_age_seconds", "Time since the market's chain was last seen to grow.", "market")
	funds := g.declareGauge("wallet_usd", "What the wallet has for bonds and fees.", "market")
	gas := g.declareGauge("wallet_gas_eth", "What the wallet has for gas.", "market")
	for name, r := range scans {
		up(boolToFloat(r.Err == nil && r.IsRecent(now)), name)
		blocked(boolToFloat(r.Blocked != ""), name)
		warnings(float64(len(r.Warnings)), name)
		if !r.ScannedAt.IsZero() {
			open(float64(r.OpenCount), name)
			scanned(float64(r.ScannedAt.Unix()), name)
		}
		if !r.HeadAt.IsZero() {
			headAge(now.Sub(r.HeadAt).Seconds(), name)
		}
		if r.FundsUSD != nil {
			funds(r.FundsUSD.InexactFloat64(), name)
		}
		if r.GasFunds != nil {
			gas(r.GasFunds.InexactFloat64(), name)
		}
	}
}
