//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/testenv"
)

// waitTimeout bounds each wait, so that a failing test does not hang.
const waitTimeout = 2 * time.Minute

var usd = decimal.RequireFromString

// cliFixture runs the binary in a temporary home directory with a minimal environment.
type cliFixture struct {
	t   testing.TB
	dir string
	env []string
	// output is everything that any command has printed.
	output syncBuffer
}

type syncBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.String()
}

// tail returns the last 8000 bytes, for failure messages.
func (b *syncBuffer) tail() string {
	all := b.String()
	return all[max(len(all)-8000, 0):]
}

func newCLIFixture(t testing.TB) *cliFixture {
	dir := t.TempDir()
	return &cliFixture{t: t, dir: dir, env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "AUTOAGENT_LISTEN=127.0.0.1:0"}}
}

func (h *cliFixture) writeFile(name, text string) {
	require.NoError(h.t, os.WriteFile(filepath.Join(h.dir, name), []byte(text), 0o600))
}

func (h *cliFixture) newCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, testenv.BuildCommand(h.t), args...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}

// spawn starts cmd so that it cannot outlive the tests. Pdeathsig fires when the parent thread exits,
// so that thread stays locked until the test ends: a goroutine such as the sandbox's could otherwise terminate it.
func (h *cliFixture) spawn(cmd *exec.Cmd) {
	h.t.Helper()
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		<-h.t.Context().Done()
	}()
	require.NoError(h.t, <-started)
}

// runUnchecked runs a command to completion, and accepts any exit code.
func (h *cliFixture) runUnchecked(args ...string) (stdout, stderr string, exitCode int) {
	h.t.Helper()
	var out, errOut bytes.Buffer
	ctx, cancel := context.WithTimeout(h.t.Context(), waitTimeout)
	defer cancel()
	cmd := h.newCommand(ctx, args...)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&out, &h.output), io.MultiWriter(&errOut, &h.output)
	if err := cmd.Run(); err != nil {
		require.ErrorAs(h.t, err, new(*exec.ExitError))
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func (h *cliFixture) run(args ...string) string {
	h.t.Helper()
	stdout, stderr, code := h.runUnchecked(args...)
	require.Zero(h.t, code, "autoagent %s\n%s%s", strings.Join(args, " "), stdout, stderr)
	return stdout
}

// runJSON runs a command with --json, and decodes each line.
func runJSON[T any](h *cliFixture, args ...string) (values []T) {
	h.t.Helper()
	for line := range strings.Lines(h.run(append(args, "--json")...)) {
		var value T
		require.NoError(h.t, json.Unmarshal([]byte(line), &value), line)
		values = append(values, value)
	}
	return values
}

type attemptRecord struct {
	ID, PromptID, TaskID, Result, State, Detail   string
	Models                                        []string
	RewardUSD, CostUSD, InferenceUSD, LostBondUSD decimal.Decimal
}

func (h *cliFixture) listAttempts() []attemptRecord { return runJSON[attemptRecord](h, "attempts") }
func (h *cliFixture) getStatus() control.Report     { return runJSON[control.Report](h, "status")[0] }

// requireAuditPasses requires that the ledger matches the chain, with no pending entry or open hold.
func (h *cliFixture) requireAuditPasses() audit.Report {
	h.t.Helper()
	var report audit.Report
	require.NoError(h.t, json.Unmarshal([]byte(h.run("audit", "--json")), &report))
	require.True(h.t, report.OK)
	require.Empty(h.t, report.Pending)
	require.Zero(h.t, report.Ledger.OpenHolds)
	require.Len(h.t, report.Chains, 1)
	require.Positive(h.t, report.Chains[0].Entries)
	require.Equal(h.t, "0 0", report.Chains[0].Token.Unexplained.String()+" "+report.Chains[0].Gas.Unexplained.String())
	return report
}

// requireSecretsAbsent searches the output and every file under dataDir for secrets.
func (h *cliFixture) requireSecretsAbsent(dataDir string, secrets ...string) {
	h.t.Helper()
	textBySource := map[string]string{"the output": h.output.String()}
	require.NoError(h.t, filepath.WalkDir(filepath.Join(h.dir, dataDir), func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		textBySource[path] = string(text)
		return err
	}))
	require.Greater(h.t, len(textBySource), 1)
	for source, text := range textBySource {
		for _, secret := range secrets {
			require.False(h.t, strings.Contains(text, secret), "%s is in %s", secret, source)
		}
	}
}

// logLine is one line of the service's log.
type logLine struct {
	Level, Event, Message, Error                      string
	Market, PromptID, Decision, Reason, State, Result string
	Kind, Listen                                      string
	ApprovalID                                        json.Number
	RewardUSD                                         decimal.Decimal
	at                                                time.Time
}

// matches reports whether l equals each non-empty field of expected. expected.Message is matched as a substring.
func (l logLine) matches(expected logLine) bool {
	for _, pair := range [][2]string{
		{l.Level, expected.Level}, {l.Event, expected.Event}, {l.Market, expected.Market}, {l.PromptID, expected.PromptID}, {l.Decision, expected.Decision},
		{l.Reason, expected.Reason}, {l.State, expected.State}, {l.Result, expected.Result}, {l.Kind, expected.Kind},
	} {
		if pair[1] != "" && pair[0] != pair[1] {
			return false
		}
	}
	return strings.Contains(l.Message+l.Error, expected.Message)
}

// agentProcess is a running autoagent process.
type agentProcess struct {
	*cliFixture
	cmd       *exec.Cmd
	startedAt time.Time

	mu       sync.Mutex
	logLines []logLine
	updated  chan struct{} // closed and replaced with each line
	done     chan struct{}
	// stdoutGate is held by a test to stop reading the process's output.
	stdoutGate sync.Mutex
}

func (h *cliFixture) start(args ...string) *agentProcess {
	h.t.Helper()
	s := &agentProcess{cliFixture: h, cmd: h.newCommand(h.t.Context(), args...), updated: make(chan struct{}), done: make(chan struct{})}
	s.cmd.Stderr = &h.output
	stdout, err := s.cmd.StdoutPipe()
	require.NoError(h.t, err)
	s.startedAt = time.Now()
	h.spawn(s.cmd)
	go func() {
		defer close(s.done)
		for scanner := bufio.NewScanner(io.TeeReader(stdout, &h.output)); scanner.Scan(); {
			s.stdoutGate.Lock()
			line := logLine{at: time.Now()}
			s.stdoutGate.Unlock()
			if json.Unmarshal(scanner.Bytes(), &line) != nil {
				line.Message = scanner.Text()
			}
			s.mu.Lock()
			s.logLines = append(s.logLines, line)
			close(s.updated)
			s.updated = make(chan struct{})
			s.mu.Unlock()
		}
		_ = s.cmd.Wait() // the tests read the exit code
	}()
	h.t.Cleanup(s.kill)
	return s
}

func (s *agentProcess) findLines(expected logLine) (found []logLine, updated <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.logLines), func(l logLine) bool { return !l.matches(expected) }), s.updated
}

func (s *agentProcess) countLines(expected logLine) int {
	found, _ := s.findLines(expected)
	return len(found)
}

// waitForLines returns the first n lines that match, once they have been logged.
func (s *agentProcess) waitForLines(n int, expected logLine) []logLine {
	s.t.Helper()
	for timeout, ended := time.After(waitTimeout), false; ; {
		found, updated := s.findLines(expected)
		if len(found) >= n {
			return found[:n]
		}
		if ended {
			s.t.Fatalf("found %d of %d log lines matching %+v in:\n%s", len(found), n, expected, s.output.tail())
		}
		select {
		case <-updated:
		case <-s.done:
			ended = true
		case <-timeout:
			ended = true
		}
	}
}

func (s *agentProcess) waitForLine(expected logLine) logLine {
	s.t.Helper()
	return s.waitForLines(1, expected)[0]
}

func (s *agentProcess) sendSignal(signal syscall.Signal) {
	if err := s.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		require.NoError(s.t, err)
	}
}

// kill sends SIGKILL and waits for the process to exit.
func (s *agentProcess) kill() {
	s.sendSignal(syscall.SIGKILL)
	<-s.done
}

// stop sends SIGTERM, and requires a graceful exit with code 0.
func (s *agentProcess) stop() {
	s.t.Helper()
	s.sendSignal(syscall.SIGTERM)
	s.waitForLine(logLine{Event: "stop"})
	<-s.done
	require.Zero(s.t, s.cmd.ProcessState.ExitCode())
}

func (s *agentProcess) httpGet(path string) (status int, body string) {
	s.t.Helper()
	response, err := http.Get("http://" + s.waitForLine(logLine{Event: "start"}).Listen + path)
	require.NoError(s.t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, errors.Join(err, response.Body.Close()))
	_, _ = s.output.Write(text)
	return response.StatusCode, string(text)
}

func readTextFile(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// waitUntilIdle waits until no attempt is in flight or awaiting a verdict.
func (h *cliFixture) waitUntilIdle() {
	h.t.Helper()
	testenv.WaitUntil(h.t, "no attempt is open", func() bool { status := h.getStatus(); return status.InFlight+status.AwaitingVerdict == 0 })
}
