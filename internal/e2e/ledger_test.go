//go:build linux

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/backup"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
)

func (h *cliFixture) requireLedgerBalanced() ledger.Inspection {
	h.t.Helper()
	report := runJSON[audit.Report](h, "audit")[0]
	require.Empty(h.t, report.Ledger.Faults)
	return report.Ledger
}

func TestMoveBackupAndRestorePreserveLedger(t *testing.T) {
	t.Parallel()
	h, expected := loadReleasedLedger(t, "format3", "")
	h.run("ledger", "move", ledgertest.Postgres(t))
	_, stderr, code := h.runUnchecked("report")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "it has been moved to postgres://")

	h, _ = loadReleasedLedger(t, "format3", "")
	h.env = append(h.env, "AUTOAGENT_DATABASE="+ledgertest.Postgres(t))
	h.run("ledger", "move")
	h.requireReleasedOutput(expected)
	h.run("ledger", "backup", "backups/postgres.db")

	for _, locationEnv := range []string{"AUTOAGENT_DATABASE=" + ledgertest.Postgres(t), "AUTOAGENT_DATA_DIR=elsewhere"} {
		h.env[len(h.env)-1] = locationEnv
		h.run("ledger", "restore", "backups/postgres.db")
		h.requireReleasedOutput(expected)
	}
	backupFiles, err := os.ReadDir(filepath.Join(h.dir, "backups"))
	require.NoError(t, err)
	require.Len(t, backupFiles, 1)
}

func TestMoveToSQLitePreservesLedger(t *testing.T) {
	t.Parallel()
	h, expected := loadReleasedLedger(t, "format6", ledgertest.Postgres(t))
	require.Contains(t, h.run("ledger", "move", "--to-sqlite"), "the database refuses all use")
	_, stderr, code := h.runUnchecked()
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "remove database")

	h.env = append(h.env, "AUTOAGENT_DATABASE=")
	h.requireReleasedOutput(expected)
	h.requireLedgerBalanced()
}

func TestReplacedLedgerCanBeRestored(t *testing.T) {
	t.Parallel()
	h, expected := loadReleasedLedger(t, "format3", "")
	other, _ := loadReleasedLedger(t, "format3", "")
	other.run("ledger", "adjust", "--amount=5", "--note", "only the other has this")
	other.run("ledger", "backup", filepath.Join(h.dir, "other.db"))
	h.run("ledger", "restore", runJSON[backup.RestoreResult](h, "ledger", "restore", "other.db")[0].ReplacedPath)
	h.requireReleasedOutput(expected)
}

func TestBackupReportsUnbalancedLedger(t *testing.T) {
	t.Parallel()
	h, _ := loadReleasedLedger(t, "format3", "")
	cfg := ledgertest.Config(t)
	cfg.DataDir = filepath.Join(h.dir, "data")
	require.NoError(t, ledgertest.Open(t, ledger.Options{Config: cfg}).DB.Exec(t.Context(), `UPDATE entries SET amount = '99'`))
	_, stderr, code := h.runUnchecked("ledger", "backup", "wrong.db")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "keep your earlier backups")
	require.FileExists(t, filepath.Join(h.dir, "wrong.db"))
}

func TestTablesFit80ColumnsAndStatusNamesSetting(t *testing.T) {
	t.Parallel()
	h, _ := loadReleasedLedger(t, "format3", "")
	for _, command := range []string{"report", "attempts", "status"} {
		for line := range strings.Lines(h.run(command)) {
			require.LessOrEqual(t, ansi.StringWidth(line), 80, line)
		}
	}
	page := runJSON[attemptRecord](h, "attempts", "--last", "2", "--before", "5")
	require.Equal(t, []string{"3", "4"}, []string{page[0].ID, page[len(page)-1].ID})
	require.Contains(t, h.run("ledger", "export"), `"'=a bill, ""late"""`)

	s := h.start()
	s.waitForLine(logLine{Event: "decision", Reason: "below_minimum_reward"})
	testenv.WaitUntil(t, "status names the setting", func() bool { return strings.Contains(h.run("status"), "lower minimumRewardUsd") })
}

func TestOpenAttemptsResumeAfterLedgerMove(t *testing.T) {
	t.Parallel()
	replies := make(chan struct{})
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		turn := answerCorrectly(r)
		if strings.Contains(r.Prompt(), "slow") {
			turn.Wait = replies
		}
		return turn
	}})
	const password = "planted-7c41e9d2b6"
	database, err := url.Parse(ledgertest.Postgres(t))
	require.NoError(t, err)
	if _, has := database.User.Password(); !has { // the server uses trust authentication, and ignores the password
		database.User = url.UserPassword(database.User.Username(), password)
	}
	w.writeFile("database.url", database.String()+"\n")

	s := w.start()
	submitted := w.postPrompt("quick", "2", "0.10")
	s.waitForLine(stateLine(submitted, "verifying"))
	executing := w.postPrompt("slow", "3", "0.10")
	require.NoError(t, w.models.WaitForRequests(t.Context(), 2))
	w.setConfig("databaseFile", "database.url")
	_, stderr, code := w.runUnchecked("ledger", "move")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "autoagent stop")
	require.Equal(t, 1, w.getStatus().AwaitingVerdict, "commands still reach the file")
	s.kill()
	_, stderr, code = w.runUnchecked()
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "autoagent ledger move")

	require.Equal(t, 2, runJSON[backup.MoveResult](w.cliFixture, "ledger", "move")[0].Unfinished)
	close(replies)
	w.startJudge()
	s = w.start()
	s.waitForLine(resultLine(submitted, "PASS"))
	s.waitForLine(resultLine(executing, "PASS"))

	second := w.start("--data-dir", "data/second")
	second.waitForLine(logLine{Event: "start"})
	require.Regexp(t, `Nodes +\S+ at 127.0.0.1:\d+, since`, w.run("status"))
	require.Len(t, w.getStatus().Nodes, 2)
	w.run("stop")
	require.Equal(t, "5", w.requireAuditPasses().Ledger.RewardUSD.String())
	w.requireSecretsAbsent("data", password)
}

func TestOnlineBackupCanBeRestored(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	s := w.start()
	s.waitForLine(logLine{Event: "start"})
	const prompts = 4
	for i := range prompts { // each backup is taken during an attempt
		w.postPrompt(fmt.Sprint("task ", i), "2", "0.10")
		w.run("ledger", "backup", fmt.Sprint("busy-", i, ".db"))
	}
	s.waitForLines(prompts, stateLine("", "verifying"))
	w.run("ledger", "backup", "waiting.db")
	_, stderr, code := w.runUnchecked("ledger", "restore", "waiting.db")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "autoagent stop")
	for i := range prompts { // a restore rejects an unbalanced ledger
		w.run("ledger", "restore", fmt.Sprint("busy-", i, ".db"), "--data-dir", fmt.Sprint("trial-", i))
	}

	// The attempts finish, the agent is killed, and its database file is corrupted next to a stale write-ahead log.
	w.startJudge()
	s.waitForLines(prompts, resultLine("", "PASS"))
	s.kill()
	require.FileExists(t, filepath.Join(w.dir, "data", database.FileName+"-wal"))
	w.writeFile("data/"+database.FileName, strings.Repeat("corrupt ", 1000))

	restored := runJSON[backup.RestoreResult](w.cliFixture, "ledger", "restore", "waiting.db")[0]
	require.FileExists(t, restored.ReplacedPath)
	status := w.getStatus()
	require.Equal(t, control.Paused, status.State)
	require.Equal(t, prompts, status.AwaitingVerdict)

	s = w.start()
	s.waitForLines(prompts, resultLine("", "PASS"))
	w.run("resume")
	s.waitForLine(resultLine(w.postPrompt("one more", "2", "0.10"), "PASS"))
	s.stop()
	require.Equal(t, "10", w.requireAuditPasses().Ledger.RewardUSD.String())
}
