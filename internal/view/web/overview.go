package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
)

const (
	maxEventRows    = 40
	maxActivityRows = 25
)

type overviewPage struct {
	curves
	Backlog ledger.Backlog
	LeftUSD decimal.Decimal
	Limits  []gauge
	// Activities are the first attempts in flight.
	Activities []activityRow
	// Events are newest first.
	Events []eventRow
	Nodes  []fleet.Node
	// OwnNodeID identifies the node that serves the page.
	OwnNodeID string
}

type activityRow struct {
	status.Activity
	Elapsed time.Duration
	Share   percent
}

type eventRow struct {
	live.Line
	Tone string
}

func (d *Dashboard) loadOverview(r *http.Request, f *layout) (p overviewPage, err error) {
	var riskState ledger.RiskState
	if d.Ledger != nil {
		if riskState, err = d.readLedger(r.Context(), f.Config, &p); err != nil {
			return p, err
		}
	}
	limits := risk.Limits{Config: f.Config}
	p.LeftUSD, p.Limits = limits.RemainingBudget(riskState.Exposure), newLimitGauges(limits, &riskState)
	p.Activities, p.Events = newActivityRows(f.Activities), newEventRows(d.Feed.ListLines(0))
	p.curves, err = d.loadCurves(r.Context(), limits, r.URL.Query().Get("range"))
	return p, err
}

func (d *Dashboard) readLedger(ctx context.Context, cfg *config.Config, p *overviewPage) (s ledger.RiskState, err error) {
	if p.Backlog, err = d.Ledger.Reports().ReadBacklog(ctx); err != nil {
		return s, err
	}
	if cfg.Database != "" {
		p.OwnNodeID = d.Ledger.Fleet.NodeID
		if p.Nodes, err = d.Ledger.Fleet.ListNodes(ctx); err != nil {
			return s, err
		}
	}
	return d.Ledger.ReadRiskState(ctx)
}

func newLimitGauges(limits risk.Limits, s *ledger.RiskState) []gauge {
	lossUSD := decimal.Max(s.Breaker.DayNet(limits, time.Now()).Neg(), decimal.Zero)
	toDecimal := func(n int) decimal.Decimal { return decimal.NewFromInt(int64(n)) }
	return []gauge{
		newLimitGauge("Daily budget", "maxCostPerDayUsd", s.CommittedUSD, limits.MaxCostPerDayUSD, format.USD),
		newLimitGauge("Money at risk", "maxAtRiskUsd", s.AtRiskUSD, limits.MaxAtRiskUSD, format.USD),
		newLimitGauge("Loss today", "stopLossUsd", lossUSD, limits.StopLossUSD, format.USD),
		newLimitGauge("Drawdown", "maxDrawdownUsd", s.Breaker.DrawdownUSD, limits.MaxDrawdownUSD, format.USD),
		newLimitGauge("Fail streak", "pauseAfterFails", toDecimal(s.Breaker.FailStreak), toDecimal(limits.PauseAfterFails), decimal.Decimal.String),
		newLimitGauge("Slots", "maxConcurrent", toDecimal(s.InFlight), toDecimal(limits.MaxConcurrent), decimal.Decimal.String),
	}
}

func newLimitGauge(name, key string, used, limit decimal.Decimal, format func(decimal.Decimal) string) gauge {
	g := gauge{Name: name, ConfigKey: key, Used: format(used), Limit: format(limit), Tone: "accent", Share: getPercentage(used, limit)}
	if g.Share >= 75 {
		g.Tone = "warn"
	}
	return g
}

func newActivityRows(activities []status.Activity) (list []activityRow) {
	for _, a := range activities {
		if !a.State.InFlight() || len(list) == maxActivityRows {
			continue
		}
		elapsed := time.Since(a.Since)
		list = append(list, activityRow{a, elapsed, percent(100 * status.EstimateProgress(&a, elapsed))})
	}
	return list
}

func newEventRows(lines []live.Line) (rows []eventRow) {
	for _, line := range slices.Backward(lines) {
		row := eventRow{Line: line}
		switch {
		case len(rows) == maxEventRows:
			return rows
		case line.Level >= zerolog.ErrorLevel:
			row.Tone = "bad"
		case line.Level == zerolog.WarnLevel:
			row.Tone = "warn"
		case line.Outcome != "":
			row.Tone = getToneClass(line.Outcome)
		case line.Kind == status.KindScan, line.Kind == status.KindSkips, line.Kind == status.KindLocations:
			row.Tone = "faint"
		}
		rows = append(rows, row)
	}
	return rows
}
