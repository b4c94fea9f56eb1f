//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/strategy"
)

var configAppliedLine = logLine{Event: "config", Message: "the edited config is in force"}

// replaceInConfig replaces the first occurrence of from in agent.yaml.
func (h *cliFixture) replaceInConfig(from, to string) {
	text := readTextFile(h.t, filepath.Join(h.dir, "agent.yaml"))
	require.Contains(h.t, text, from)
	h.writeFile("agent.yaml", strings.Replace(text, from, to, 1))
}

func (h *cliFixture) renameFile(from, to string) {
	require.NoError(h.t, os.Rename(filepath.Join(h.dir, from), filepath.Join(h.dir, to)))
}

// formatIdleConfig returns a config that accepts no prompt. Its limits come last, so that truncation removes them.
func formatIdleConfig(budget int) string {
	return fmt.Sprintf("strategy: PACED\nminimumRewardUsd: 100000\nstopLossUsd: 0.25\nmaxCostPerDayUsd: %d.25\n", budget)
}

func TestReloadRejectsTruncatedConfigAndKeepsWatching(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	// This is how Kubernetes mounts a ConfigMap, and swaps it.
	mount := func(version string, budget int) {
		require.NoError(t, os.Mkdir(filepath.Join(h.dir, version), 0o700))
		h.writeFile(version+"/agent.yaml", formatIdleConfig(budget))
		require.NoError(t, os.Symlink(version, filepath.Join(h.dir, "..next")))
		h.renameFile("..next", "..data")
	}
	mount("v1", 1)
	require.NoError(t, os.Symlink("..data/agent.yaml", filepath.Join(h.dir, "agent.yaml")))
	s := h.start("--strategy", "HIGH_REWARD", "--data-dir", "data")
	status := func() control.Report { return runJSON[control.Report](h, "status", "--data-dir", "data")[0] }
	s.waitForLine(logLine{Event: "scan"})

	applied := 0
	requireApplied := func(budget int) {
		t.Helper()
		applied++
		s.waitForLines(applied, configAppliedLine)
		// The service publishes its limits just after it logs them.
		testenv.WaitUntil(t, "status shows the new budget", func() bool { return status().Today.BudgetUSD.String() == fmt.Sprint(budget, ".25") })
	}
	requireRejected := func(text, expectedMessage string) {
		t.Helper()
		h.writeFile("agent.yaml", text)
		s.waitForLine(logLine{Level: "error", Event: "config", Message: expectedMessage})
		require.Equal(t, "4.25", status().Today.BudgetUSD.String())
	}

	mount("v2", 2)
	require.NoError(t, os.RemoveAll(filepath.Join(h.dir, "v1")))
	requireApplied(2)
	for _, budget := range []int{3, 4} {
		h.writeFile(".agent.yaml.swp", formatIdleConfig(budget))
		h.renameFile(".agent.yaml.swp", "agent.yaml")
		requireApplied(budget)
	}

	completeConfig := formatIdleConfig(4)
	requireRejected("", "drops minimumRewardUsd")
	requireRejected(strings.TrimSuffix(completeConfig, "maxCostPerDayUsd: 4.25\n"), "drops maxCostPerDayUsd")
	s.sendSignal(syscall.SIGHUP)
	s.waitForLines(2, logLine{Message: "drops maxCostPerDayUsd"})
	requireRejected(strings.TrimSuffix(completeConfig, "5\n"), "cut short")
	requireRejected(strings.Replace(completeConfig, "4.25", "10,50", 1), "agent.yaml:4")
	require.Equal(t, applied, s.countLines(configAppliedLine))

	h.writeFile("agent.yaml", "\ufeff"+strings.NewReplacer("PACED", "low_compute", "\n", "\r\n", "5.25", "$5.25").Replace(formatIdleConfig(5)))
	s.waitForLine(logLine{Level: "warn", Message: "the edit to strategy has no effect, since --strategy overrides it"})
	requireApplied(5)
	require.Equal(t, "HIGH_REWARD", status().Strategy)
	h.run("config", "set", "maxCostPerDayUsd", "6.25", "minimumRewardUsd", "0.10", "autonomous", "true")
	requireApplied(6)
	s.waitForLine(logLine{Event: "attempt"})
	s.stop()
}

func TestReloadedStrategyCategoriesAndModelsApplyToNextAttempt(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("categories", "[CODE]")
	w.startJudge()
	s := w.start()
	prompt := w.postPrompt("add it up", "2", "0")
	s.waitForLine(logLine{PromptID: prompt, Decision: "SKIP"})

	w.run("config", "set", "categories", "code, data", "strategy", "low_compute", "models[0].name", "successor")
	s.waitForLine(resultLine(prompt, "PASS"))
	require.Equal(t, []string{"successor"}, w.listAttempts()[0].Models)
	require.Equal(t, "LOW_COMPUTE", w.getStatus().Strategy)
	s.stop()
}

func TestSIGHUPDoesNotStopServiceWithoutTerminal(t *testing.T) {
	t.Parallel()
	s := newCLIFixture(t).start("--dry-run")
	s.waitForLine(logLine{Event: "start"})
	for n := 1; n <= 3; n++ {
		s.sendSignal(syscall.SIGHUP)
		s.waitForLines(n, configAppliedLine)
	}
	s.sendSignal(syscall.SIGTERM)
	<-s.done
	require.Zero(t, s.cmd.ProcessState.ExitCode())
}

func TestSIGHUPReloadsUnlessTerminalIsClosed(t *testing.T) {
	t.Parallel()
	// Under nohup the agent would inherit an ignored SIGHUP, and would correctly outlive its terminal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	for _, view := range []string{"--json", "--json=false"} {
		h := newCLIFixture(t)
		h.writeFile("agent.yaml", formatIdleConfig(1))
		p := h.openTerminal(nil, view)
		p.resize(200, 40)
		p.waitForText("scanned")
		require.NoError(t, p.cmd.Process.Signal(syscall.SIGHUP))
		p.waitForText(configAppliedLine.Message)

		require.NoError(t, p.master.Close())
		p.requireExit(0)
	}
}

func TestReloadSucceedsWhileOpenRouterIsDown(t *testing.T) {
	t.Parallel()
	catalog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "some/model", "pricing": {"prompt": "0.1", "completion": "0.1"}}]}`)
	}))
	defer catalog.Close()
	h := newCLIFixture(t)
	h.writeFile("agent.yaml", fmt.Sprintf("models: [{name: some/model, provider: openrouter, baseUrl: %q}]\n", catalog.URL)+formatIdleConfig(1))
	s := h.start("--dry-run")
	s.waitForLine(logLine{Event: "decision", Reason: strategy.ReasonBelowMinimum})
	catalog.Close()

	h.run("config", "set", "minimumRewardUsd", "0.01")
	s.waitForLine(configAppliedLine)
	s.waitForLine(logLine{Event: "decision", Reason: strategy.ReasonOverCostCap})
	require.Zero(t, s.countLines(logLine{Decision: "ACCEPT"}), "the model keeps its previous prices")
}

// BenchmarkEditTakesEffect measures the time from saving a running agent's config to configAppliedLine.
func BenchmarkEditTakesEffect(b *testing.B) {
	h := newCLIFixture(b)
	h.writeFile("agent.yaml", formatIdleConfig(0))
	s := h.start()
	s.waitForLine(logLine{Event: "scan"})
	var maxLatency time.Duration
	for edits := 1; b.Loop(); edits++ {
		saved := time.Now()
		h.writeFile("agent.yaml", formatIdleConfig(edits))
		maxLatency = max(maxLatency, s.waitForLines(edits, configAppliedLine)[edits-1].at.Sub(saved))
	}
	b.ReportMetric(maxLatency.Seconds(), "max-s")
}

func TestInitWritesSchemaAtReferencedPath(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.run("init")
	h.run("init", "--force", "--live", "--provider", "openrouter", "--model", "some/model")
	text := readTextFile(t, filepath.Join(h.dir, "agent.yaml"))
	name, hasSchema := strings.CutPrefix(strings.Split(text, "\n")[0], "# yaml-language-server: $schema=")
	require.True(t, hasSchema, text)
	require.Equal(t, h.run("config", "schema"), readTextFile(t, filepath.Join(h.dir, name)))
}
