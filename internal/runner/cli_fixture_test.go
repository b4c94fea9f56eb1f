package runner_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/testenv"
)

const modelKey = "sk-the-models-own-key-0123456789"

// cliFixture runs the real binary in a project directory that contains the config and the data directory.
type cliFixture struct {
	t      *testing.T
	dir    string
	server *llmtest.Server

	mu     sync.Mutex
	alerts []string
}

func newCLIFixture(t *testing.T, provider config.Provider, settings string, script ...llmtest.Turn) *cliFixture {
	requireSandbox(t)
	s := &cliFixture{t: t, dir: t.TempDir(), server: llmtest.New(t, llmtest.Options{Key: modelKey})}
	s.server.QueueTurns(script...)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Event string }
		if json.NewDecoder(r.Body).Decode(&alert) == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.alerts = append(s.alerts, alert.Event)
		}
	}))
	t.Cleanup(hook.Close)
	s.writeFile("agent.yaml", fmt.Sprintf(`dataDir: state
autonomous: true
notify: {webhookUrl: %q}
models:
  - {name: m, provider: %s, baseUrl: %q, apiKeyEnv: MODEL_KEY, inputUsdPerMTok: 1, outputUsdPerMTok: 5}
%s`, hook.URL, provider, s.server.BaseURL(provider), settings))
	return s
}

func (s *cliFixture) writeFile(name, text string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o755))
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s *cliFixture) getAlerts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.alerts
}

func (s *cliFixture) waitForModelCalls(n int) {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	require.NoError(s.t, s.server.WaitForRequests(ctx, n))
}

// process is a running autoagent command.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr *bufio.Scanner
	// stderrText is the part of stderr that has been read.
	stderrText strings.Builder
}

func (s *cliFixture) start(args ...string) *process {
	p := &process{t: s.t, cmd: exec.CommandContext(s.t.Context(), testenv.BuildCommand(s.t), args...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout = s.dir, append(os.Environ(), "MODEL_KEY="+modelKey), &p.stdout
	p.cmd.Stdin = strings.NewReader("y\ny\ny\n") // piped input must never count as an approval
	stderr, err := p.cmd.StderrPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, p.cmd.Start())
	p.stderr = bufio.NewScanner(stderr)
	return p
}

// requireSuccess runs a command that must succeed, and returns its stdout.
func (s *cliFixture) requireSuccess(args ...string) string {
	p := s.start(args...)
	p.requireExitCode(0)
	return p.stdout.String()
}

// waitForStderr reads stderr until a line contains text.
func (p *process) waitForStderr(text string) {
	p.t.Helper()
	for p.stderr.Scan() {
		fmt.Fprintln(&p.stderrText, p.stderr.Text())
		if strings.Contains(p.stderr.Text(), text) {
			return
		}
	}
	require.Failf(p.t, "the command ended", "stderr never contained %q:\n%s", text, &p.stderrText)
}

func (p *process) requireExitCode(code int) {
	p.t.Helper()
	for p.stderr.Scan() {
		fmt.Fprintln(&p.stderrText, p.stderr.Text())
	}
	_ = p.cmd.Wait()
	require.Equal(p.t, code, p.cmd.ProcessState.ExitCode(), "%s\n%s", &p.stderrText, &p.stdout)
}

// readOutcome waits for a goal that was started with --json.
func (p *process) readOutcome(code int) (outcome runner.Outcome) {
	p.t.Helper()
	p.requireExitCode(code)
	require.NoError(p.t, json.Unmarshal(p.stdout.Bytes(), &outcome))
	return outcome
}
