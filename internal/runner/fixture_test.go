package runner_test

import (
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/testenv"
)

// fixture is an engine on a real ledger, with the models "cheap" and "expensive" on the two APIs of a scripted server.
type fixture struct {
	*runner.Engine
	t             testing.TB
	server        *llmtest.Server
	cfg           *config.Config
	currentConfig atomic.Pointer[config.Config]
}

func newFixture(t testing.TB, script ...llmtest.Turn) *fixture {
	f := newFixtureWithConfig(t, ledgertest.Config(t), llmtest.Options{})
	f.server.QueueTurns(script...)
	return f
}

func newFixtureWithConfig(t testing.TB, cfg *config.Config, options llmtest.Options) *fixture {
	f := &fixture{t: t, server: llmtest.New(t, options), cfg: cfg}
	cfg.Models = []config.Model{f.server.Model(config.OpenAI, "cheap"), f.server.Model(config.Anthropic, "expensive")}
	f.currentConfig.Store(cfg)
	f.Engine = &runner.Engine{Ledger: ledgertest.Open(t, ledger.Options{Config: cfg}), Pool: llm.NewPool(), Config: f.currentConfig.Load}
	return f
}

func (f *fixture) updateConfig(edit func(*config.Config)) {
	next := *f.currentConfig.Load()
	edit(&next)
	f.currentConfig.Store(&next)
	require.NoError(f.t, f.Ledger.ApplyConfig(f.t.Context(), &next))
}

func (f *fixture) readTranscript(id string) *runner.Transcript {
	transcript, err := runner.LoadTranscript(f.t.Context(), f.Ledger, id)
	require.NoError(f.t, err)
	return transcript
}

func requireSandbox(t *testing.T) {
	if err := sandbox.CheckAvailable(); err != nil {
		testenv.SkipMissingDependency(t, err.Error())
	}
}

func newToolTurn(tool string, arguments map[string]any) llmtest.Turn {
	data, _ := json.Marshal(arguments)
	return llmtest.ToolTurn(tool, string(data))
}

func newWriteTurn(path, content string) llmtest.Turn {
	return newToolTurn("write_file", map[string]any{"path": path, "content": content})
}

func newCommandTurn(line string) llmtest.Turn {
	return newToolTurn("run_command", map[string]any{"command": line})
}

// getLatestInput returns the text of the request's messages after the model's last reply.
func getLatestInput(request llmtest.Request) string {
	var texts []string
	for _, message := range request.Messages {
		texts = append(texts, message.Text)
		if message.Role == "assistant" {
			texts = nil
		}
	}
	return strings.Join(texts, "\n")
}
