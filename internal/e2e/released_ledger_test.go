//go:build linux

package e2e

import (
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
)

// readFixture decompresses a file that an earlier release wrote. The README in its directory says how.
func readFixture(t *testing.T, format, name string) string {
	file, err := os.Open(filepath.Join("testdata", format, name+".gz"))
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	reader, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

// loadReleasedLedger installs an earlier release's ledger in PostgreSQL at databaseURL, or in SQLite if that is empty.
// expected is that release's output, by command.
func loadReleasedLedger(t *testing.T, format, databaseURL string) (h *cliFixture, expected map[string]string) {
	h = newCLIFixture(t)
	settings, err := os.ReadFile(filepath.Join("testdata", format, "agent.yaml"))
	require.NoError(t, err)
	h.writeFile("agent.yaml", string(settings))
	if databaseURL == "" {
		require.NoError(t, os.Mkdir(filepath.Join(h.dir, "data"), 0o700))
		h.writeFile("data/"+database.FileName, readFixture(t, format, "sqlite.db"))
		require.NoError(t, json.Unmarshal([]byte(readFixture(t, format, "sqlite.output.json")), &expected))
		return h, expected
	}
	db, err := sql.Open("pgx", databaseURL)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), readFixture(t, format, "postgres.sql"))
	require.NoError(t, err)
	require.NoError(t, db.Close())
	h.env = append(h.env, "AUTOAGENT_DATABASE="+databaseURL)
	require.NoError(t, json.Unmarshal([]byte(readFixture(t, format, "postgres.output.json")), &expected))
	return h, expected
}

// requireReleasedOutput runs each command. CSV must be identical, and JSON may only have gained fields.
func (h *cliFixture) requireReleasedOutput(expected map[string]string) {
	h.t.Helper()
	require.NotEmpty(h.t, expected)
	for command, output := range expected {
		actual := h.run(strings.Fields(command)...)
		if !strings.HasSuffix(command, "--json") {
			require.Equal(h.t, output, actual, command)
			continue
		}
		requireJSONSubset(h.t, decodeJSONLines(h.t, output), decodeJSONLines(h.t, actual), command)
	}
}

func decodeJSONLines(t testing.TB, text string) []any {
	values := []any{}
	for line := range strings.Lines(text) {
		var value any
		require.NoError(t, json.Unmarshal([]byte(line), &value), line)
		values = append(values, value)
	}
	return values
}

func requireJSONSubset(t testing.TB, expected, actual any, path string) {
	t.Helper()
	require.IsType(t, expected, actual, path)
	switch expected := expected.(type) {
	case map[string]any:
		for key, value := range expected {
			requireJSONSubset(t, value, actual.(map[string]any)[key], path+"."+key)
		}
	case []any:
		require.Len(t, actual, len(expected), path)
		for i, value := range expected {
			requireJSONSubset(t, value, actual.([]any)[i], fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		require.Equal(t, expected, actual, path)
	}
}

func TestReleasedLedgerMigratesWithoutDataLoss(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format3", "format6"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
				h, expected := loadReleasedLedger(t, format, cfg.Database)
				h.requireReleasedOutput(expected)
				attempts := h.listAttempts()
				openCount := len(slices.DeleteFunc(slices.Clone(attempts), func(a attemptRecord) bool { return a.Result != "" }))
				require.GreaterOrEqual(t, openCount, 3)
				require.Equal(t, openCount, h.requireLedgerBalanced().OpenAttempts)

				// Their practice chain is gone, so the open attempts end, and new ones follow.
				s := h.start()
				s.waitForLines(openCount, resultLine("", "VOID"))
				s.waitForLine(resultLine("", "PASS"))
				s.stop()
				require.Greater(t, len(h.listAttempts()), len(attempts))
				h.requireLedgerBalanced()
			})
		})
	}
}

func TestReleasedLedgerKeepsGoalParkedModelAndAlerts(t *testing.T) {
	t.Parallel()
	testenv.RequireProgram(t, "bwrap")
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		h, _ := loadReleasedLedger(t, "format6", cfg.Database)
		require.Contains(t, h.getStatus().Parked["refused"].Reason, "Incorrect API key")

		// The goal's workspace is restored at a path of this test's.
		workspace := filepath.Join(h.dir, "workspace")
		require.NoError(t, os.Mkdir(workspace, 0o700))
		h.writeFile("workspace/first.txt", "first\n")
		cfg.DataDir, cfg.Markets = filepath.Join(h.dir, "data"), []config.Market{{Kind: config.PracticeMarket}}
		l := ledgertest.Open(t, ledger.Options{Config: cfg})
		require.NoError(t, l.DB.Exec(t.Context(), `UPDATE runs SET spec = REPLACE(spec, '/tmp/format6/workspace', $1)`, workspace))
		alerts, err := database.QueryRows(t.Context(), l.DB, database.SingleColumn[string], `SELECT text FROM outbox WHERE destination = 'webhook' ORDER BY seq`)
		require.NoError(t, err)
		require.NotEmpty(t, alerts)
		require.Contains(t, alerts[0], "goal-1")

		models := llmtest.New(t, llmtest.Options{Key: apiKey})
		models.QueueTurns(
			llmtest.Turn{ToolCalls: []llmtest.ToolCall{{ID: "call_resumed", Name: "write_file", Arguments: `{"path": "second.txt", "content": "second"}`}}},
			llmtest.TextTurn("Both files are written."))
		h.env = append(h.env, "MODEL_KEY="+apiKey)
		h.writeFile("goal.yaml", fmt.Sprintf("dataDir: data\nmodels:\n  - {name: worker, provider: openai, baseUrl: %q, apiKeyEnv: MODEL_KEY,\n"+
			"     inputUsdPerMTok: 1, outputUsdPerMTok: 5, maxOutputTokens: 1000}\n", models.BaseURL(config.OpenAI)))
		outcome := runJSON[struct {
			EndState string
			Rounds   int
		}](h, "goal", "--config", "goal.yaml", "--resume", "goal-2")[0]
		require.Equal(t, "GATES_PASSED", outcome.EndState)
		require.Equal(t, 5, outcome.Rounds, "three stored rounds and two new ones")
		require.Len(t, models.Requests(), 2)
		for _, stored := range []string{"I will plan first.", "call_update_todos_0", "call_write_file_0", "cat first.txt"} {
			require.Contains(t, string(models.Requests()[0].Body), stored)
		}
		h.requireLedgerBalanced()
	})
}
