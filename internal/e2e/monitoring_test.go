//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/internal/testenv"
)

const (
	prometheusConfig  = "../../deploy/prometheus/prometheus.yml"
	alertRules        = "../../deploy/prometheus/autoagent.rules.yml"
	alertRuleTests    = "../../deploy/prometheus/rules_test.yml"
	grafanaDashboard  = "../../deploy/grafana/dashboards/autoagent.json"
	monitoringDocPath = "../../docs/monitoring.md"
)

// findSubmatches returns the first group of each match of pattern in text, and requires at least one.
func findSubmatches(t *testing.T, pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, pattern)
	return found
}

func runPromtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.RequireProgram(t, "promtool"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// prometheusServer is a real Prometheus with the shipped config and rules, at 1 s intervals.
type prometheusServer struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, targets ...*agentProcess) *prometheusServer {
	var addresses []string
	for _, s := range targets {
		addresses = append(addresses, s.waitForLine(logLine{Event: "start"}).Listen)
	}
	h := newCLIFixture(t)
	h.writeFile(filepath.Base(alertRules), readTextFile(t, alertRules))
	// A scrape may take as long as the interval, so a shorter one would fail on a busy machine.
	h.writeFile("prometheus.yml", strings.NewReplacer("127.0.0.1:9464", strings.Join(addresses, `", "`), "15s", "1s").Replace(readTextFile(t, prometheusConfig)))

	cmd := exec.CommandContext(t.Context(), testenv.RequireProgram(t, "prometheus"),
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	cmd.Dir, cmd.Stderr = h.dir, &h.output
	h.spawn(cmd)
	t.Cleanup(func() { _ = cmd.Wait() }) // cancelling the test's context has killed it
	testenv.WaitUntil(t, "Prometheus is ready", func() bool { return strings.Contains(h.output.String(), "Server is ready") })
	return &prometheusServer{t, findSubmatches(t, `"Listening on" address=(\S+)`, h.output.String())[0]}
}

func (p *prometheusServer) callAPI(path string, parameters url.Values) gjson.Result {
	p.t.Helper()
	response, err := http.Get("http://" + p.address + "/api/v1/" + path + "?" + parameters.Encode())
	require.NoError(p.t, err)
	var reply json.RawMessage
	require.NoError(p.t, json.NewDecoder(response.Body).Decode(&reply))
	require.NoError(p.t, response.Body.Close())
	require.Equal(p.t, http.StatusOK, response.StatusCode, "%v: %s", parameters, reply)
	return gjson.GetBytes(reply, "data")
}

// waitForScrape waits until check is true, and logs its last mismatch on timeout.
func (p *prometheusServer) waitForScrape(check func() (ok bool, mismatch string)) {
	p.t.Helper()
	ok, mismatch := false, ""
	defer func() {
		if !ok {
			p.t.Log(mismatch)
		}
	}()
	testenv.WaitUntil(p.t, "Prometheus returns the expected value", func() bool { ok, mismatch = check(); return ok })
}

// grafanaVariables substitutes the dashboard's template variables.
var grafanaVariables = strings.NewReplacer("$job", "autoagent", "$__rate_interval", "1m", "$__range", "5m")

// queryInstant returns the current values of expr in ascending order.
func (p *prometheusServer) queryInstant(expr string) (values []float64) {
	for _, value := range p.callAPI("query", url.Values{"query": {grafanaVariables.Replace(expr)}}).Get("result.#.value.1").Array() {
		values = append(values, value.Float())
	}
	slices.Sort(values)
	return values
}

// loadDashboardPanels returns the shipped dashboard's panels by title.
func loadDashboardPanels(t *testing.T) map[string]gjson.Result {
	panels := map[string]gjson.Result{}
	for _, panel := range gjson.Get(readTextFile(t, grafanaDashboard), `panels.#(type!="row")#`).Array() {
		require.NotContains(t, panels, panel.Get("title").Str)
		panels[panel.Get("title").Str] = panel
	}
	require.NotEmpty(t, panels)
	return panels
}

// hasData reports whether target returns a finite number, as an instant or range query according to its settings.
func (p *prometheusServer) hasData(target gjson.Result) bool {
	path, parameters := "query", url.Values{"query": {grafanaVariables.Replace(target.Get("expr").Str)}}
	if end := time.Now().Unix(); target.Get("range").Bool() {
		path = "query_range"
		maps.Copy(parameters, url.Values{"start": {fmt.Sprint(end - 30)}, "end": {fmt.Sprint(end)}, "step": {"1"}})
	}
	values := p.callAPI(path, parameters).Get("[result.#.value.1,result.#.values.#.1]|@flatten:{\"deep\":true}").Array()
	return slices.ContainsFunc(values, func(v gjson.Result) bool { return v.Str != "NaN" && !strings.HasSuffix(v.Str, "Inf") })
}

func (p *prometheusServer) waitForAllPanels() {
	p.t.Helper()
	for title, panel := range loadDashboardPanels(p.t) {
		for _, target := range panel.Get("targets").Array() {
			p.waitForScrape(func() (bool, string) { return p.hasData(target), title + " is empty: " + target.Get("expr").Str })
		}
	}
}

// waitForPanel waits until the panel's first query shows the expected values, in ascending order and after value mapping.
func (p *prometheusServer) waitForPanel(title string, expected ...string) {
	p.t.Helper()
	panel := loadDashboardPanels(p.t)[title]
	p.waitForScrape(func() (bool, string) {
		var shown []string
		for _, value := range p.queryInstant(panel.Get("targets.0.expr").Str) {
			text := strconv.FormatFloat(value, 'f', -1, 64)
			if word, mapped := panel.Get("fieldConfig.defaults.mappings.0.options").Map()[text]; mapped {
				text = word.Get("text").Str
			}
			shown = append(shown, text)
		}
		return slices.Equal(expected, shown), fmt.Sprintf("%s shows %q, not %q", title, shown, expected)
	})
}

// requireMetricsMatchLedger pauses the agent, and requires that the dashboard and the counters converge to its ledger.
// getProbeCost returns the cost of the model probes, which belongs to no attempt.
func (p *prometheusServer) requireMetricsMatchLedger(h *cliFixture, getProbeCost func() decimal.Decimal) {
	p.t.Helper()
	h.run("pause")
	p.waitForPanel("State", "PAUSED: operator")
	h.waitUntilIdle()
	attempts, net, inference := h.listAttempts(), usd("0"), usd("0")
	for _, a := range attempts {
		net, inference = net.Add(a.RewardUSD).Sub(a.CostUSD).Sub(a.LostBondUSD), inference.Add(a.InferenceUSD)
	}
	probeCost := getProbeCost()
	p.waitForPanel("Net profit, all time", strconv.FormatFloat(net.Sub(probeCost).InexactFloat64(), 'f', -1, 64))
	for expr, expected := range map[string]float64{
		`sum(autoagent_attempts_total)`:  float64(len(attempts)),
		`sum(autoagent_model_usd_total)`: inference.Add(probeCost).InexactFloat64(),
		`sum(autoagent_attempt_usd_total{kind="reward"}) - sum(autoagent_attempt_usd_total{kind!="reward"})`: net.InexactFloat64(),
	} {
		p.waitForScrape(func() (bool, string) {
			got := p.queryInstant(expr)
			return len(got) == 1 && math.Abs(got[0]-expected) < 1e-9, fmt.Sprintf("%s is %v, not %v", expr, got, expected)
		})
	}
}

func TestPromtoolAcceptsConfigRulesAndRuleTests(t *testing.T) {
	t.Parallel()
	runPromtool(t, "", "check", "config", "--lint-fatal", prometheusConfig)
	runPromtool(t, "", "check", "rules", "--lint-fatal", alertRules)
	runPromtool(t, "", "test", "rules", alertRuleTests)
	for _, alert := range findSubmatches(t, `alert: (\w+)`, readTextFile(t, alertRules)) {
		require.Contains(t, readTextFile(t, alertRuleTests), alert, "an alert has no test")
		require.Contains(t, readTextFile(t, monitoringDocPath), "`"+strings.TrimPrefix(alert, "Autoagent")+"`")
	}
}

func TestPracticeRunPopulatesEveryGrafanaPanel(t *testing.T) {
	t.Parallel()
	testenv.RequireProgram(t, "prometheus")
	h := newCLIFixture(t)
	h.env = append(h.env, "PATH=") // without a sandbox program, the slow sandboxed tasks are skipped
	h.writeFile("agent.yaml", "autonomous: true\nmaxCostPerDayUsd: 100\nstopLossUsd: 100\npauseAfterFails: 100\nmarkets: [{kind: practice, seed: 1, promptsPerMinute: 180}]\n")
	s := h.start()
	p := startPrometheus(t, s)

	p.waitForAllPanels()
	require.False(t, p.hasData(gjson.Parse(`{"expr": "autoagent_no_such_metric"}`)))
	require.False(t, p.hasData(gjson.Parse(`{"expr": "autoagent_dry_run / 0", "range": true}`)))
	p.waitForPanel("Money", "PRACTICE: play money")
	p.waitForPanel("State", "RUNNING")
	p.waitForPanel("Markets", "up")
	p.waitForPanel("Nodes", "leader")
	p.requireMetricsMatchLedger(h, func() decimal.Decimal { return decimal.Zero }) // the practice model does not bill probes

	_, scraped := s.httpGet("/metrics")
	runPromtool(t, scraped, "check", "metrics")
	require.Equal(t, []float64{0}, p.queryInstant(`autoagent_decisions_total{reason="other"}`))
	for _, name := range findSubmatches(t, `# TYPE autoagent_(\w+)`, scraped) {
		require.Contains(t, readTextFile(t, monitoringDocPath), "`"+name+"`")
	}
	for _, selector := range findSubmatches(t, `(autoagent_\w+(?:\{[^}]*\})?)`, readTextFile(t, alertRules)) {
		require.NotEmpty(t, p.queryInstant(selector), "a rule watches %s, which the agent does not have", selector)
	}
	rules := p.callAPI("rules", nil).Get("groups.#.rules|@flatten").Array()
	require.NotEmpty(t, rules)
	for _, rule := range rules {
		require.Equal(t, "ok", rule.Get("health").Str, rule.Raw)
		require.NotEqual(t, "firing", rule.Get("state").Str, rule.Raw)
	}

	s.stop()
	p.waitForPanel("Nodes", "down")
	p.waitForPanel("Nodes in trouble", "1")
	p.waitForPanel("State")
	p.waitForPanel("Money", "PRACTICE: play money")
}

func TestGrafanaDashboardDoesNotDoubleCountFleetTotals(t *testing.T) {
	t.Parallel()
	testenv.RequireProgram(t, "prometheus")
	w, replies := newGatedReplyFixture(t)
	f := newFleetFixture(w)
	f.setConfig("maxConcurrentPerNode", "2")
	f.startJudge()
	nodes := []*agentProcess{f.startNode(), f.startNode()}
	p := startPrometheus(t, nodes...)
	f.postPrompts(4, "2", "0.10")
	require.NoError(t, f.models.WaitForRequests(t.Context(), 4))

	p.waitForPanel("Money", "LIVE: real money")
	p.waitForPanel("Nodes", "follower", "leader")
	p.waitForPanel("Markets", "up")
	p.waitForPanel("Attempts under way", "4")
	close(replies)
	p.requireMetricsMatchLedger(f.cliFixture, func() (cost decimal.Decimal) {
		for _, probe := range f.models.Probes() {
			cost = cost.Add(probe.BilledUSD)
		}
		return cost
	})
	require.Equal(t, []float64{2, 2}, p.queryInstant(`autoagent_attempts_total{result="PASS"}`))
	require.Equal(t, []float64{2, 2}, p.queryInstant(`autoagent_fleet_nodes`))
	for _, node := range nodes {
		_, scraped := node.httpGet("/metrics")
		require.Contains(t, scraped, `autoagent_rpc_requests_total{market="team",outcome="ok",rpc="1"}`)
		require.NotContains(t, scraped, rpcKey)
	}

	nodes[0].stop()
	p.waitForPanel("Nodes", "down", "leader")
	p.waitForPanel("Markets", "up")
	p.waitForPanel("State", "PAUSED: operator")
}
