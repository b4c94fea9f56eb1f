package metrics

import (
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

const otherReason = "other"

// counters are the events of this process.
type counters struct {
	decisions, attempts, money, inference, scanFailures *prometheus.CounterVec
	modelRequests, tokens, modelCost, rpcRequests       *prometheus.CounterVec
	attemptTime, scanTime, modelTime, rpcTime           *prometheus.HistogramVec
	panics                                              prometheus.Counter
}

func newCounters(registry prometheus.Registerer) counters {
	factory := promauto.With(registry)
	newCounter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	newHistogram := func(name, help, label string, seconds ...float64) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: seconds}, []string{label})
	}
	const minute, hour, day = 60, 3600, 86400
	return counters{
		decisions:     newCounter("decisions_total", "Prompts decided, counted again when the decision changes.", "market", "decision", "reason"),
		attempts:      newCounter("attempts_total", "Attempts that have ended.", "market", "result"),
		money:         newCounter("attempt_usd_total", "Money of the attempts that have ended: reward, cost or lost_bond.", "market", "kind"),
		inference:     newCounter("attempt_inference_usd_total", "The part of the ended attempts' cost that went to models.", "market"),
		scanFailures:  newCounter("scan_failures_total", "Scans that gave no listing.", "market"),
		modelRequests: newCounter("model_requests_total", "Requests to a model's provider, retries included.", "model", "outcome"),
		tokens:        newCounter("model_tokens_total", "Tokens billed, or guessed where the provider did not say.", "model", "kind"),
		modelCost:     newCounter("model_usd_total", "What requests to a model were charged.", "model"),
		rpcRequests:   newCounter("rpc_requests_total", "Batches sent to a chain node, by its position in rpcUrls.", "market", "rpc", "outcome"),
		panics:        newCounter("attempt_panics_total", "Panics in the steps of attempts.").WithLabelValues(),

		attemptTime: newHistogram("attempt_duration_seconds", "Time from an attempt's start to its result.", "market",
			1, 2.5, 5, 10, 30, minute, 2*minute, 5*minute, 15*minute, hour, 6*hour, day, 7*day),
		scanTime: newHistogram("scan_duration_seconds", "Time taken by a scan.", "market", slices.Concat(prometheus.DefBuckets, []float64{30, 2 * minute})...),
		modelTime: newHistogram("model_request_duration_seconds", "Time to the end of a model's reply, where there was one.", "model",
			0.25, 0.5, 1, 2.5, 5, 10, 20, 40, minute, 2*minute, 5*minute, 10*minute),
		rpcTime: newHistogram("rpc_duration_seconds", "Time that a chain node took over a batch.", "market", slices.Concat([]float64{0.001}, prometheus.DefBuckets)...),
	}
}

func (m *Metrics) initMarketSeries(name string) {
	m.decisions.WithLabelValues(name, "ACCEPT", "")
	for _, reason := range slices.Concat(m.agent.SkipReasons, []string{otherReason}) {
		m.decisions.WithLabelValues(name, "SKIP", reason)
	}
	for _, result := range []market.Result{market.Pass, market.Fail, market.Lost, market.Void} {
		m.attempts.WithLabelValues(name, string(result))
	}
	m.addMoney(&ledger.Attempt{Market: name})
	m.attemptTime.WithLabelValues(name)
	m.scanTime.WithLabelValues(name)
	m.scanFailures.WithLabelValues(name)
}

func (m *Metrics) initModelSeries(name string) {
	for _, outcome := range llm.Outcomes {
		m.modelRequests.WithLabelValues(name, string(outcome))
	}
	m.addUsage(llm.RequestResult{Model: name})
	m.modelTime.WithLabelValues(name)
}

// HandleEvent counts decisions, results and panics.
func (m *Metrics) HandleEvent(event status.Event) {
	switch details := event.Details.(type) {
	case *strategy.Decision:
		reason := details.Reason
		if reason != "" && !slices.Contains(m.agent.SkipReasons, reason) {
			reason = otherReason
		}
		m.decisions.WithLabelValues(details.Prompt.Market, event.Outcome, reason).Inc()
	case *ledger.Attempt:
		if details.Result != "" && details.EndedAt.Equal(details.ChangedAt) { // a late verdict is not counted a second time
			m.attempts.WithLabelValues(details.Market, string(details.Result)).Inc()
			m.attemptTime.WithLabelValues(details.Market).Observe(max(details.EndedAt.Sub(details.StartedAt), 0).Seconds())
			m.addMoney(details)
		}
	case status.Panic:
		m.panics.Inc()
	}
}

func (m *Metrics) addMoney(a *ledger.Attempt) {
	addUSD(m.money.WithLabelValues(a.Market, "reward"), a.RewardUSD)
	addUSD(m.money.WithLabelValues(a.Market, "cost"), a.CostUSD)
	addUSD(m.money.WithLabelValues(a.Market, "lost_bond"), a.ForfeitedUSD)
	addUSD(m.inference.WithLabelValues(a.Market), a.InferenceUSD)
}

// RecordModelRequest counts a request to a model's provider.
func (m *Metrics) RecordModelRequest(e llm.RequestResult) {
	m.modelRequests.WithLabelValues(e.Model, string(e.Outcome)).Inc()
	if e.Outcome == llm.Answered {
		m.modelTime.WithLabelValues(e.Model).Observe(e.Duration.Seconds())
	}
	m.addUsage(e)
}

func (m *Metrics) addUsage(e llm.RequestResult) {
	addUSD(m.modelCost.WithLabelValues(e.Model), e.CostUSD)
	for kind, count := range map[string]int64{
		"input": e.Usage.Input, "cache_read": e.Usage.CacheRead, "cache_write": e.Usage.CacheWrite, "output": e.Usage.Output,
	} {
		m.tokens.WithLabelValues(e.Model, kind).Add(float64(max(count, 0)))
	}
}

// ObserveChain counts a market's requests to its chain nodes from now on.
func (m *Metrics) ObserveChain(market string, source chain.Observable) {
	duration := m.rpcTime.WithLabelValues(market)
	requests := func(position int, answer chain.ResponseClass) prometheus.Counter {
		return m.rpcRequests.WithLabelValues(market, strconv.Itoa(position), string(answer))
	}
	nodes := source.ObserveNodes(func(position int, answer chain.ResponseClass, d time.Duration) {
		requests(position, answer).Inc()
		duration.Observe(d.Seconds())
	})
	for i := range nodes {
		for _, answer := range chain.ResponseClasses {
			requests(i+1, answer)
		}
	}
}

// addUSD ignores a negative amount, on which a counter would panic.
func addUSD(newCounter prometheus.Counter, amount decimal.Decimal) {
	newCounter.Add(max(amount.InexactFloat64(), 0))
}
