// Package metrics exposes the agent to Prometheus. Labels hold only names from the config and fixed words.
//
// Events are counted as they occur. All other values are read during a scrape, so they cost the loop nothing.
package metrics

import (
	"net/http"
	"runtime/debug"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/scanner"
)

const prefix = "autoagent_"

// Agent is the source of the scraped values. Its functions must be safe for concurrent use.
type Agent struct {
	GetConfig       func() *config.Config
	GetStrategyName func() string
	Health          *status.HealthMonitor
	IsLeader        func() bool
	// CountDroppedLines counts the log and terminal lines lost to a blocked output.
	CountDroppedLines func() int64
	// Ledger is nil in a dry run that has none.
	Ledger *ledger.Ledger
	DryRun bool
	// SkipReasons are the reasons that may be a label. Any other counts as "other".
	SkipReasons []string
}

// Metrics is one node's metrics. It is safe for concurrent use.
type Metrics struct {
	agent    Agent
	version  string
	registry *prometheus.Registry
	counters

	mu sync.Mutex
	// status has no State before the loop's first iteration.
	status control.Status
	// scans holds each market's latest report, without its prompts.
	scans map[string]scanner.Report
}

// New initializes every counter to zero, so that Prometheus sees its first event as an increase.
func New(agent Agent) *Metrics {
	m := &Metrics{agent: agent, registry: prometheus.NewRegistry(), scans: map[string]scanner.Report{}}
	m.counters = newCounters(prometheus.WrapRegistererWithPrefix(prefix, m.registry))
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gaugeCollector{m})
	m.registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: prefix + "log_lines_dropped_total", Help: "Lines dropped because the log or the terminal was blocked."},
		func() float64 { return float64(agent.CountDroppedLines()) }))
	if info, ok := debug.ReadBuildInfo(); ok {
		m.version = info.Main.Version
	}
	for _, market := range agent.GetConfig().Markets {
		m.initMarketSeries(market.Name)
		m.scans[market.Name] = scanner.Report{}
	}
	return m
}

// Handler serves /metrics. That path needs no token, so concurrent scrapes share one read of the ledger.
func (m *Metrics) Handler() http.Handler {
	handler := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{CoalesceGather: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, model := range m.agent.GetConfig().Models { // an edit can add one
			m.initModelSeries(model.Name)
		}
		handler.ServeHTTP(w, r)
	})
}

// HandleSnapshot stores the status for the next scrape.
func (m *Metrics) HandleSnapshot(snapshot *status.Snapshot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status = snapshot.Status
}

// RecordScan counts a scan, and stores its report for the next scrape.
func (m *Metrics) RecordScan(r *scanner.Report) {
	m.scanTime.WithLabelValues(r.Market).Observe(r.Duration.Seconds())
	if r.Err != nil {
		m.scanFailures.WithLabelValues(r.Market).Inc()
	}
	report := *r
	report.Prompts, report.Closed = nil, nil
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scans[r.Market] = report
}
