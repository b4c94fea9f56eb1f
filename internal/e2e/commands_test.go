//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent"
)

// BenchmarkCommands measures the process lifetime of the commands whose cost is mostly startup.
// They run against a paused service that has passed an attempt on the practice market.
func BenchmarkCommands(b *testing.B) {
	h := newCLIFixture(b)
	h.writeFile("agent.yaml", autoagent.ShippedConfig)
	s := h.start()
	s.waitForLine(logLine{Event: "result", Result: "PASS"})
	h.run("pause")

	for _, command := range []string{
		"--help", "--version", "completion bash", "__complete approve 1", "price --reward 4.80 --success 0.82 --inference 0.31",
		"config check", "config set maxCostPerDayUsd 10", "status", "approvals", "attempts", "attempts 1", "report", "runs", "pause",
	} {
		b.Run(command, func(b *testing.B) {
			var durations []time.Duration
			var cpu time.Duration
			for b.Loop() {
				cmd, started := h.newCommand(b.Context(), strings.Fields(command)...), time.Now()
				output, err := cmd.CombinedOutput()
				durations = append(durations, time.Since(started))
				require.NoError(b, err, "%s", output)
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			slices.Sort(durations)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(durations[len(durations)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(durations[len(durations)-1].Seconds()*1000, "worst-ms")
			b.ReportMetric(cpu.Seconds()*1000/float64(len(durations)), "cpu-ms")
		})
	}
}

func TestCompletionOffersValues(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	getCompletions := func(line string) []string {
		var values []string
		for completion := range strings.Lines(h.run(append([]string{"__complete"}, strings.Split(line, " ")...)...)) {
			value, _, _ := strings.Cut(strings.TrimSpace(completion), "\t")
			values = append(values, value)
		}
		return values[:len(values)-1] // the last line is a directive for the shell
	}
	for line, expected := range map[string]string{
		"--strategy ":                          "PACED",
		"backtest --strategy ":                 "PROFIT_MAX",
		"goal --tier ":                         "heavy",
		"init --market ":                       "taskmarket",
		"config set ":                          "run.maxCostUsd",
		"config set autonomous true ":          "models[0].maxOutputTokens",
		"config set autonomous ":               "false",
		"config set alwaysAllow ":              "submit",
		"config set models[2].provider ":       "anthropic",
		"wallet withdraw --amount 1 --market ": "practice",
	} {
		require.Contains(t, getCompletions(line), expected, line)
	}
	require.Empty(t, getCompletions("approve "), "there is no ledger yet")

	h.writeFile("agent.yaml", "autonomous: false\n")
	waiting := h.start().waitForLine(logLine{Event: "approval"})
	require.Contains(t, getCompletions("approve "), waiting.ApprovalID.String())
}
