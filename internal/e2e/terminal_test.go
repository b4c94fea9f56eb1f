//go:build linux

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/internal/view/web"
)

const ctrlC = "\x03"

var colourEscapePattern = regexp.MustCompile(`\x1b\[([0-9;]*;)?([349][0-8]|10[0-7])[0-9;]*m`)

func TestTerminalKeysControlAgent(t *testing.T) {
	t.Parallel()
	w, release := newGatedReplyFixture(t)
	w.setConfig("autonomous", "false")
	// A free model keeps the startup probe out of the footer's amounts.
	w.replaceInConfig("inputUsdPerMTok: 1, outputUsdPerMTok: 5", "inputUsdPerMTok: 0, outputUsdPerMTok: 0")
	w.replaceInConfig("cacheReadUsdPerMTok: 0.10, cacheWriteUsdPerMTok: 1.25, ", "")
	w.startJudge()
	p := w.openTerminal(nil)
	p.waitForText(`RUNNING  budget .*\$0.00 of \$10.00 · net today \$0.00 · fail streak 0`)
	p.press("p", `PAUSED operator`)
	require.Equal(t, control.Paused, w.getStatus().State)
	p.press("r", `Resume\?`)
	p.press("y", ` RUNNING  budget`)

	id := w.postPrompt("<script>alert(1)</script> =HYPERLINK(\"x\") \x1b[2J\x1b]0;owned\a\x1b]52;c;eA==\a end", "4", "0")
	p.waitForText(`1 approval waits: reserve ` + id)
	p.press("\x1b[200~aysy\x1b[201~", `pasted text is ignored`)
	p.press("aysy", `press one key at a time`)
	p.press("a", `(?s)│ <script>alert\(1\)</script> =HYPERLINK\("x"\) �\[2J�\]0;owned�.*y approve`)
	require.Empty(t, w.listAttempts())
	p.press("y", `PROMPT://`+id+`  executing  ━+┈+ .*worker · round 1`)
	p.resize(120, 30)
	p.waitForText(`fail streak 0 · 0 candidates`)
	close(release)
	p.waitForText(`1 approval waits: submit`)
	p.press("a", `(?s)│ done: <script>.*y approve`)
	p.press("y", `PASS  \+4.00 USDC`)
	p.waitForText(`net today \+\$[34]\.`)

	p.press("s", `Stop the agent\?`)
	p.press("y", `stopped · today`)
	scrollback := p.requireTerminalRestored(0)
	require.Regexp(t, `(?s)LIVE: real money.*scanned team.*reward \$4.00.*compute.*confidence.*expected profit.*ACCEPT.*reserving.*executing.*submitting.*verifying.*PASS`, scrollback)
	require.NotContains(t, p.rawOutput.String(), "\x1b]0;owned")
	require.NotContains(t, p.rawOutput.String(), "\x1b]52")
	require.Regexp(t, colourEscapePattern, p.rawOutput.String())
}

func TestCtrlCDrainsAndSecondSignalExitsImmediately(t *testing.T) {
	t.Parallel()
	w, release := newGatedReplyFixture(t)
	defer close(release)
	w.postPrompt("never answered", "4", "0")
	for _, second := range []func(*terminal){
		func(p *terminal) { p.send(ctrlC) },
		func(p *terminal) { require.NoError(t, p.cmd.Process.Signal(syscall.SIGTERM)) },
	} {
		p := w.openTerminal(nil)
		p.waitForText(`executing  ━`)
		p.send(ctrlC)
		p.waitForText(`(?s)stopping: work in flight.* STOPPING .*ctrl\+c stop at once`)
		second(p)
		require.NotContains(t, p.requireTerminalRestored(1), "stopped · today")
	}
}

func TestWatchShowsFleetAndQuitsWithoutStoppingIt(t *testing.T) {
	t.Parallel()
	w, release := newGatedReplyFixture(t)
	w.setConfig("database", ledgertest.Postgres(t), "maxConcurrentPerNode", "1")
	w.startJudge()
	leader := w.start()
	leader.waitForLine(logLine{Event: "scan"})
	follower := w.start()
	follower.waitForLine(logLine{Event: "fleet"})
	p := w.openTerminal(func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "NO_COLOR=1") }, "watch")
	p.waitForText(`RUNNING  budget`)
	w.postPrompt("too cheap", "0.01", "0")
	w.postPrompt("one", "4", "0")
	w.postPrompt("two", "4", "0")
	p.waitForText(`(?s)SKIP below_minimum_reward.*(executing  ━+┈+ [^\n]*worker · round 1.*){2}`)
	close(release)
	p.waitForText(`(?s)(PASS  \+4.00 USDC.*){2}`)
	require.Equal(t, 1, follower.countLines(resultLine("", "PASS")))

	p.press("p", `PAUSED operator`)
	p.press("q", ``)
	p.requireTerminalRestored(0)
	require.NotRegexp(t, colourEscapePattern, p.rawOutput.String())
	require.True(t, w.getStatus().ServiceRunning)

	p = w.openTerminal(nil, "watch")
	p.waitForText(`s stop`)
	p.press("s", `Stop the service itself`)
	p.press("y", `no service is running`)
	leader.waitForLine(logLine{Event: "stop"})
	follower.waitForLine(logLine{Event: "stop"})
	p.send(ctrlC)
	p.requireTerminalRestored(0)
}

func TestWatchUsesRunningServiceLimits(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.writeFile("agent.yaml", "timezone: "+getNoonTimezone()+"\n"+formatIdleConfig(10))
	shell := h.env
	h.env = slices.Concat(shell, []string{"AUTOAGENT_STOP_LOSS_USD=100"})
	h.start().waitForLine(logLine{Event: "scan"})
	testenv.WaitUntil(t, "the service has published its limits", func() bool { return h.getStatus().Strategy != "" })
	h.run("ledger", "adjust", "--amount=-1", "--note", "over the file's stop-loss")

	h.env = shell
	require.Equal(t, "-1", h.getStatus().Today.NetUSD.String())
	require.Equal(t, "RUNNING", h.start("watch").waitForLine(logLine{Event: "state"}).State)
}

func TestLoginLinkIsTerminalOnlyAndScrollbackKeepsResults(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.writeFile("agent.yaml", "dataDir: data\nautonomous: true\nmarkets: [{kind: practice, seed: 7, promptsPerMinute: 300}]\n")
	p := h.openTerminal(func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader("sy") })
	token := regexp.MustCompile(`#token=(\w+)`).FindStringSubmatch(p.waitForText(`dashboard http://127.0.0.1:\d+/#token=\w+\s`))[1]
	require.NotContains(t, p.waitForText(`RUNNING  budget`), "s stop", "with no keyboard, no key is offered")
	watcher := h.start("watch")
	watcher.waitForLine(logLine{Decision: "ACCEPT"})
	p.waitForText(`SKIP \d+ more: \w+`)
	h.run("stop")
	watcher.waitForLine(logLine{Event: "stop"})

	scrollback := p.requireTerminalRestored(0)
	require.Contains(t, scrollback, "autoagent · PRACTICE")
	require.Positive(t, p.emulator.ScrollbackLen())
	attempts := h.listAttempts()
	require.NotEmpty(t, attempts)
	for _, a := range attempts {
		require.Equal(t, 1, strings.Count(scrollback, "PROMPT://"+a.PromptID+"  "+a.Result), "the result of %s in:\n%s", a.PromptID, scrollback)
	}
	require.NoError(t, os.Remove(filepath.Join(h.dir, "data", web.TokenFile)))
	h.requireSecretsAbsent("data", token)
}

func TestStalledTerminalBlocksNeitherAttemptsNorExit(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.startJudge()
	p := w.openTerminal(nil)
	p.waitForText(`RUNNING  budget`)
	watcher := w.start("watch")
	watcher.waitForLine(logLine{Event: "state"})
	require.NoError(t, unix.IoctlSetInt(int(p.tty.Fd()), unix.TCXONC, unix.TCOOFF))

	watcher.waitForLine(resultLine(w.postPrompt("unseen", "4", "0"), "PASS"))
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.requireExit(0)
	require.NotContains(t, p.rawOutput.String(), "PASS")
	require.Equal(t, p.initialTermios, p.readTermios())
}

func TestClosingTerminalStopsAgentGracefully(t *testing.T) {
	t.Parallel()
	w, release := newGatedReplyFixture(t)
	id := w.postPrompt("in flight", "4", "0")
	p := w.openTerminal(nil)
	p.waitForText(`executing  ━`)
	watcher := w.start("watch")
	watcher.waitForLine(logLine{Event: "state"})
	require.NoError(t, p.master.Close())
	watcher.waitForLine(logLine{Event: "stopping"})
	close(release)
	watcher.waitForLine(stateLine(id, "verifying"))
	p.requireExit(0)
}

func TestLiveViewRunsInBackgroundAndOnDumbTerminal(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	inBackground := w.openTerminal(func(cmd *exec.Cmd) {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `set -m; "$@" & wait $!`, "sh"}, cmd.Args...)
	}, "--dry-run", "--for", "2s")
	inBackground.waitForText(`DRY RUN · LIVE`)
	inBackground.requireTerminalRestored(0)

	dumb := w.openTerminal(func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "TERM=dumb") }, "--dry-run")
	dumb.waitForText(`scanned team`)
	dumb.send(ctrlC)
	dumb.requireExit(0)
	require.NotContains(t, dumb.rawOutput.String(), "\x1b")
}

// BenchmarkIdleOnATerminal is BenchmarkIdle over HTTP, with the live view open.
func BenchmarkIdleOnATerminal(b *testing.B) {
	const warmUp, measurementWindow = 3 * time.Second, 20 * time.Second
	w := newFixture(b, chaintest.Geth, llmtest.Options{})
	w.node.PauseMining()
	w.runPeriodically(2*time.Second, func(context.Context) { w.node.Mine(1) })
	w.replaceInConfig(", pollInterval: 100ms", "")
	p := w.openTerminal(nil)
	p.waitForText(`scanned team`)
	time.Sleep(warmUp)
	process := &agentProcess{cliFixture: w.cliFixture, cmd: p.cmd}
	before := process.cpu()
	for b.Loop() {
		time.Sleep(measurementWindow)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(process.cpu()-before).Seconds()/b.Elapsed().Seconds(), "core-%")
}
