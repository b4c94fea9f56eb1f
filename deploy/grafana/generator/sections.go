package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// Each node of a fleet counts only its own events, so counters are summed.
// Each reads the same ledger, so gauges are taken with max.

// section is a titled group of panels, whose widths fill each row.
type section struct {
	title  string
	panels []panel
}

func listSections() []section {
	return []section{
		{"", listOverviewPanels()},
		{"Money", listMoneyPanels()},
		{"Work", listWorkPanels()},
		{"Calibration", listCalibrationPanels()},
		{"Models", listModelPanels()},
		{"Markets and chains", listMarketPanels()},
		{"Nodes", listNodePanels()},
	}
}

// buildRateQuery returns a counter's rate per minute, summed by labels. Series with no event in the range are omitted from the legend.
func buildRateQuery(counter, labels string) string {
	return fmt.Sprintf(`60 * sum by (%[2]s) (rate(%[1]s[$__rate_interval])) and sum by (%[2]s) (increase(%[1]s[$__range] @ end())) > 0`, counter, labels)
}

func buildQuantileQuery(q float64, histogram, label string) string {
	return fmt.Sprintf(`histogram_quantile(%g, sum by (le, %s) (rate(%s_bucket[$__rate_interval])))`, q, label, histogram)
}

// buildLatencyQueries returns a histogram's median and 95th percentile, by a label.
func buildLatencyQueries(histogram, label string) []query {
	return []query{{"{{" + label + "}} median", buildQuantileQuery(0.5, histogram, label)}, {"{{" + label + "}} p95", buildQuantileQuery(0.95, histogram, label)}}
}

// buildStateQuery encodes the agent's state as one number, with a label for each. If nodes disagree, the most severe is shown.
func buildStateQuery() ([]query, []colouredText) {
	valueLabels := []colouredText{{"STOPPED", red}}
	var terms []string
	add := func(series, text, colour string) {
		terms = append(terms, fmt.Sprintf("%d * %s", len(valueLabels), series))
		valueLabels = append(valueLabels, colouredText{text, colour})
	}
	add(`autoagent_state{state="RUNNING"}`, "RUNNING", green)
	add(`autoagent_state{state="BUDGET_REACHED"}`, "BUDGET_REACHED", blue)
	add(`autoagent_state{state="PARKED"}`, "PARKED", orange)
	add(`autoagent_paused{reason="operator"}`, "PAUSED: operator", yellow)
	for _, reason := range []string{"fail_streak", "stop_loss", "drawdown", "overrun"} {
		add(`autoagent_paused{reason="`+reason+`"}`, "PAUSED: "+reason, red)
	}
	return []query{{"state", "max(" + strings.Join(terms, " or ") + ")"}}, valueLabels
}

var nearLimit = []threshold{{0, green}, {0.8, orange}, {1, red}}

func listOverviewPanels() []panel {
	// The graphs still show amounts after the agent is down, so their last label is kept too.
	moneyKind := func(read string) string {
		return fmt.Sprintf("max(3 * "+read+" > 0 or "+read+" * (1 + "+read+"))", "autoagent_dry_run", "autoagent_practice", "autoagent_real_models")
	}
	states, stateWords := buildStateQuery()
	return []panel{
		{
			title: "Money", description: "Whether the amounts on this page are real.", visualization: newBannerStat(), width: 6, noDataText: "unknown",
			queries: []query{{"money", moneyKind("%s") + " or " + moneyKind("last_over_time(%s[$__range])")}},
			valueLabels: []colouredText{
				{"LIVE: real money", green}, {"PRACTICE: play money", purple},
				{"PRACTICE: play rewards, real model costs", orange}, {"DRY RUN: nothing is spent", blue},
			},
		},
		{
			title: "State", description: "`autoagent status` says why, and `autoagent resume` ends a pause.", visualization: newBannerStat(), width: 5,
			queries: states, valueLabels: stateWords, thresholds: []threshold{{0, red}}, noDataText: "DOWN",
		},
		{
			title: "Net today", description: "Rewards, less costs and lost bonds, since midnight in the agent's timezone.", visualization: newValueStat(), width: 4,
			unit: units.Dollars, thresholds: []threshold{{0, red}, {0, green}}, queries: []query{{"net", `max(autoagent_today_usd{kind="net"})`}},
		},
		{
			title: "Budget used", description: "Today's costs and open holds, as a share of maxCostPerDayUsd.", visualization: newValueStat(), width: 3,
			unit: units.PercentUnit, thresholds: nearLimit,
			queries: []query{{"used", `max(autoagent_limit_used_usd{limit="maxCostPerDayUsd"} / autoagent_limit_usd)`}},
		},
		{
			title: "Approvals waiting", description: "List them with `autoagent approvals`.", visualization: newValueStat(), width: 3,
			thresholds: []threshold{{0, plain}, {1, orange}}, queries: []query{{"waiting", `max(autoagent_approvals_waiting)`}},
		},
		{
			title: "Nodes in trouble", description: "Nodes that cannot be scraped, or whose /healthz gives 503.", visualization: newValueStat(), width: 3,
			thresholds: []threshold{{0, green}, {1, red}}, queries: []query{{"nodes", `sum(1 - (autoagent_healthy or up))`}},
		},
		{title: "State over time", description: "A gap is a time when no node could be scraped.", visualization: newTimeline(3), width: 24, queries: states, valueLabels: stateWords},
	}
}

func listMoneyPanels() []panel {
	moneyColours := []colouredText{{"reward", green}, {"cost", orange}, {"lost_bond", red}, {"net", blue}}
	return []panel{
		{
			title: "Net profit, all time", description: "From the ledger, so a restart loses none of it.", visualization: newLineChart(), width: 8, unit: units.Dollars,
			queries: []query{{"net", `max(autoagent_all_time_usd{kind="net"})`}}, seriesColours: moneyColours,
		},
		{
			title: "Today's money", description: "It starts from zero at midnight in the agent's timezone.", visualization: newLineChart(), width: 8, unit: units.Dollars,
			queries: []query{{"{{kind}}", `max by (kind) (autoagent_today_usd{kind=~"reward|cost|lost_bond|net"})`}}, seriesColours: moneyColours,
		},
		{
			title: "Budget burn", description: "A hold is the worst case of work in flight. What it does not spend comes back.", visualization: newLineChart(), width: 8, unit: units.Dollars,
			queries: []query{
				{"spent and held", `max(autoagent_limit_used_usd{limit="maxCostPerDayUsd"})`},
				{"spent", `max(autoagent_today_usd{kind="cost"})`},
				{"budget", `max(autoagent_today_usd{kind="budget"})`},
			},
			seriesColours: []colouredText{{"spent and held", yellow}, {"spent", orange}, {"budget", red}},
		},
		{
			title: "Limits used", description: "At 100%, stopLossUsd, maxDrawdownUsd and pauseAfterFails pause the agent. The others make work wait.",
			visualization: newBarGauge(), width: 8, unit: units.PercentUnit, thresholds: nearLimit, seriesColours: []colouredText{{"maxConcurrent", blue}},
			queries: []query{
				{"{{limit}}", `max by (limit) (autoagent_limit_used_usd / autoagent_limit_usd)`},
				{"pauseAfterFails", `max(autoagent_fail_streak) / max(autoagent_limit_attempts{limit="pauseAfterFails"})`},
				{"maxConcurrent", `max(autoagent_in_flight) / max(autoagent_limit_attempts{limit="maxConcurrent"})`},
			},
		},
		{
			title: "Net by market, over the last hour", description: "Of the attempts that ended in the hour up to each point.", visualization: newLineChart(), width: 8, unit: units.Dollars,
			queries: []query{{"{{market}}", `sum by (market) (increase(autoagent_attempt_usd_total{kind="reward"}[1h]))` +
				` - sum by (market) (increase(autoagent_attempt_usd_total{kind!="reward"}[1h]))`}},
		},
		{
			title: "Where the money went", description: "Of the attempts that ended in the time range.", visualization: newBarGauge(), width: 8, unit: units.Dollars, thresholds: []threshold{{0, orange}},
			queries: []query{
				{"models", `sum(increase(autoagent_attempt_inference_usd_total[$__range]))`},
				{"gas, fees and tools", `sum(increase(autoagent_attempt_usd_total{kind="cost"}[$__range])) - sum(increase(autoagent_attempt_inference_usd_total[$__range]))`},
				{"lost bonds", `sum(increase(autoagent_attempt_usd_total{kind="lost_bond"}[$__range]))`},
			},
		},
	}
}

func listWorkPanels() []panel {
	return []panel{
		{
			title: "Results a minute", description: "LOST is a race that a rival won. VOID is a prompt that was cancelled or never judged.", visualization: newStackedChart(), width: 8,
			queries:       []query{{"{{result}}", `60 * sum by (result) (rate(autoagent_attempts_total[$__rate_interval]))`}},
			seriesColours: []colouredText{{"PASS", green}, {"FAIL", red}, {"LOST", yellow}, {"VOID", purple}},
		},
		{
			title: "Decisions a minute", description: "A prompt counts again when its decision changes.", visualization: newStackedChart(), width: 8,
			queries:       []query{{"{{decision}}", `60 * sum by (decision) (rate(autoagent_decisions_total[$__rate_interval]))`}},
			seriesColours: []colouredText{{"ACCEPT", green}, {"SKIP", blue}},
		},
		{
			title: "Why prompts were skipped", description: "In the time range. `autoagent status` shows the nearest misses.", visualization: newBarGauge(), width: 8, thresholds: []threshold{{0, blue}},
			queries:    []query{{"{{reason}}", `sort_desc(round(sum by (reason) (increase(autoagent_decisions_total{decision="SKIP"}[$__range]))) > 0)`}},
			noDataText: "None skipped",
		},
		{
			title: "Attempts under way", description: "Only those in flight take one of the maxConcurrent slots.", visualization: newStackedChart(), width: 8,
			queries: []query{{"in flight", `max(autoagent_in_flight)`}, {"awaiting a verdict", `max(autoagent_awaiting_verdict)`}},
		},
		{
			title: "Open prompts", description: "What each market listed at its last good scan.", visualization: newLineChart(), width: 8,
			queries: []query{{"{{market}}", `max by (market) (autoagent_open_prompts)`}},
		},
		{
			title: "Time to a result", description: "From the reservation until the result is final.", visualization: newLineChart(), width: 8, unit: units.Seconds,
			queries: buildLatencyQueries("autoagent_attempt_duration_seconds", "market"),
		},
	}
}

func listCalibrationPanels() []panel {
	lastHour := func(gauge string) string { return `sum(max by (predicted) (delta(` + gauge + `[1h])))` }
	judged := " / (" + lastHour("autoagent_calibration_attempts") + " > 0)"
	return []panel{
		{
			title: "Pass rate, over the last hour", description: "Of the attempts that were judged. A prediction that stays above the real rate overpays for work.",
			visualization: newLineChart(), width: 12, unit: units.PercentUnit, seriesColours: []colouredText{{"real", green}, {"predicted", blue}},
			queries: []query{
				{"real", lastHour("autoagent_calibration_passes") + judged},
				{"predicted", lastHour("autoagent_calibration_predicted_passes") + judged},
			},
		},
		{
			title: "Pass rate by prediction, all time", description: "With good odds, each bar ends within the range that names it.",
			visualization: newBarGauge(), width: 6, unit: units.PercentUnit, thresholds: []threshold{{0, green}}, noDataText: "None judged yet",
			queries: []query{{"{{predicted}}", `max by (predicted) (autoagent_calibration_passes / (autoagent_calibration_attempts > 0))`}},
		},
		{
			title: "Attempts by prediction, all time", description: "How many judged attempts each pass rate rests on.",
			visualization: newBarGauge(), width: 6, thresholds: []threshold{{0, blue}}, noDataText: "None judged yet",
			queries: []query{{"{{predicted}}", `max by (predicted) (autoagent_calibration_attempts > 0)`}},
		},
	}
}

func listModelPanels() []panel {
	return []panel{
		{
			title: "Models", description: "A model is parked while its credit is used up, its key is refused or its provider is down.", visualization: newTimeline(4), width: 24,
			queries: []query{{"{{model}}", `max by (model) (autoagent_model_parked)`}}, valueLabels: []colouredText{{"ready", green}, {"parked", red}},
		},
		{
			title: "Requests a minute", description: "Each retry counts.", visualization: newStackedChart(), width: 6,
			queries: []query{{"{{model}} {{outcome}}", buildRateQuery("autoagent_model_requests_total", "model, outcome")}},
		},
		{
			title: "Time to a whole reply", description: "Of the requests that were answered.", visualization: newLineChart(), width: 6, unit: units.Seconds,
			queries: buildLatencyQueries("autoagent_model_request_duration_seconds", "model"),
		},
		{
			title: "Tokens a minute", description: "All models together.", visualization: newStackedChart(), width: 6,
			queries: []query{{"{{kind}}", buildRateQuery("autoagent_model_tokens_total", "kind")}},
		},
		{
			title: "Spent by model", description: "In the time range, with triage, probes and failed requests.", visualization: newBarGauge(), width: 6,
			unit: units.Dollars, thresholds: []threshold{{0, orange}},
			queries: []query{{"{{model}}", `sum by (model) (increase(autoagent_model_usd_total[$__range]))`}},
		},
	}
}

func listMarketPanels() []panel {
	return []panel{
		{
			title: "Markets", description: "`autoagent status` gives the words of a warning or a block, such as a wallet that is low or empty.", visualization: newTimeline(4), width: 24,
			queries:     []query{{"{{market}}", `max by (market) (3 * (1 - autoagent_market_up) > 0 or 2 * autoagent_market_blocked > 0 or autoagent_market_warnings > bool 0)`}},
			valueLabels: []colouredText{{"up", green}, {"warning", yellow}, {"not reserving", orange}, {"down", red}},
		},
		{
			title: "Wallet: USDC", description: "For bonds and fees. Markets on one chain share it.", visualization: newLineChart(), width: 8, unit: units.Dollars,
			queries: []query{{"{{market}}", `max by (market) (autoagent_wallet_usd)`}},
		},
		{
			title: "Wallet: gas", description: "Markets on one chain share it.", visualization: newLineChart(), width: 8, unit: "suffix: ETH",
			queries: []query{{"{{market}}", `max by (market) (autoagent_wallet_gas_eth)`}},
		},
		{
			title: "Age of the chain's head", description: "Time since a new block was seen. The practice chain makes blocks only for transactions.",
			visualization: newLineChart(), width: 8, unit: units.Seconds, queries: []query{{"{{market}}", `max by (market) (autoagent_chain_head_age_seconds)`}},
		},
		{title: "Time to scan", description: "Good and failed scans alike.", visualization: newLineChart(), width: 8, unit: units.Seconds, queries: buildLatencyQueries("autoagent_scan_duration_seconds", "market")},
		{
			title: "RPC requests a minute", description: "A batch counts once. The number is the URL's place in rpcUrls.", visualization: newStackedChart(), width: 8,
			queries: []query{{"{{market}} #{{rpc}} {{outcome}}", buildRateQuery("autoagent_rpc_requests_total", "market, rpc, outcome")}},
		},
		{
			title: "Time to an RPC reply", description: "Reservations go to the first comer, so a slow node loses races.", visualization: newLineChart(), width: 8, unit: units.Seconds,
			queries: buildLatencyQueries("autoagent_rpc_duration_seconds", "market"),
		},
	}
}

func listNodePanels() []panel {
	return []panel{
		{
			title: "Nodes", description: "Only the leader scans and reserves. Every node works. A lone agent leads.", visualization: newTimeline(4), width: 24,
			queries:     []query{{"{{instance}}", `max by (instance) (up + autoagent_healthy * (1 + autoagent_leader) or up)`}},
			valueLabels: []colouredText{{"down", red}, {"unhealthy", orange}, {"follower", blue}, {"leader", green}},
		},
		{
			title: "Results a minute, by node", description: "An attempt counts on the node that ends it.", visualization: newStackedChart(), width: 6,
			queries: []query{{"{{instance}}", `60 * sum by (instance) (rate(autoagent_attempts_total[$__rate_interval]))`}},
		},
		{
			title: "Processor cores", description: "Of the agent's own process, without its sandboxed checks.", visualization: newLineChart(), width: 6,
			queries: []query{{"{{instance}}", `rate(process_cpu_seconds_total[$__rate_interval])`}},
		},
		{
			title: "Memory", description: "Resident. The practice chain keeps all its blocks in memory.", visualization: newLineChart(), width: 6, unit: units.BytesIEC,
			queries: []query{{"{{instance}}", `process_resident_memory_bytes`}},
		},
		{
			title: "Versions", description: "With the strategy in force on each node.", visualization: newNameStat(), width: 6,
			queries: []query{{"{{instance}}: {{version}}, {{strategy}}", `autoagent_build_info * on (instance) group_left (strategy) autoagent_strategy_info`}},
		},
	}
}
