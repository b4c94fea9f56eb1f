package backup_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backup"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

// newSQLiteFixtureWithEarnings is a ledger that has earned $2.
func newSQLiteFixtureWithEarnings(t *testing.T) *ledgertest.Fixture {
	t.Parallel()
	cfg := ledgertest.Config(t)
	cfg.Markets = []config.Market{{Kind: config.PromptMarket}}
	f := ledgertest.NewFixture(t, cfg)
	f.SetClock(time.Now().Format(time.RFC3339))
	f.MustEnd(f.MustStart("0.1", "0", "0"), market.Pass, ledgertest.NewTransfer(market.Reward, "2"))
	return f
}

func newPostgresConfig(f *ledgertest.Fixture) *config.Config {
	cfg := *f.Config
	cfg.Database = ledgertest.Postgres(f.T)
	return &cfg
}

func TestAMovedLedgerCannotBeSpentFromAgain(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	f.MustExec(`UPDATE entries SET note = 'a' || CHAR(0) || CAST(X'ff' AS TEXT)`)
	token, target := f.MustStart("0.1", "0", "0"), newPostgresConfig(f)
	_, err := backup.MoveToPostgres(t.Context(), target)
	require.NoError(t, err)
	there := ledgertest.NewFixture(t, target)
	require.Equal(t, "2", there.RequireConsistent().RewardUSD.String())
	require.Equal(t, f.AttemptKey(token.AttemptID), there.AttemptKey(token.AttemptID))

	_, err = f.AttemptAccount(token).OpenCall(t.Context(), ledger.Call{MinUSD: ledgertest.USD("0.01")})
	require.ErrorContains(t, err, "has been moved", "a process that had it open")
	_, err = ledger.Open(t.Context(), ledger.Options{Config: f.Config, Create: true})
	require.ErrorIs(t, err, database.ErrMoved)
	_, err = backup.MoveToPostgres(t.Context(), newPostgresConfig(f))
	require.ErrorIs(t, err, database.ErrMoved)
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.ErrorContains(t, err, "nothing left to move")

	// As if the copy's commit had been lost.
	there.MustExec(`DELETE FROM notes`)
	_, err = ledger.Open(t.Context(), ledger.Options{Config: target, Create: true})
	require.ErrorContains(t, err, "if that was interrupted")
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.NoError(t, err)

	// The file is still a backup, for when the database is lost.
	require.NoError(t, f.Close())
	retiredPath, renamedPath := filepath.Join(f.Config.DataDir, database.FileName), filepath.Join(f.Config.DataDir, "renamed.db")
	_, err = backup.Restore(t.Context(), f.Config, retiredPath)
	require.ErrorContains(t, err, "ledger move --to-sqlite", "the database can still spend")
	require.NoError(t, os.Rename(retiredPath, renamedPath))
	_, err = backup.Restore(t.Context(), f.Config, renamedPath)
	require.NoError(t, err)
	f.Reopen()
	require.NoError(t, f.BookAdjustment(t.Context(), ledgertest.USD("1"), "it takes writes again"))
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.ErrorContains(t, err, "give an empty database", "the one that it was moved to lacks that write")
}

func TestMoveToSQLiteMakesDatabaseReadOnly(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	databaseConfig := newPostgresConfig(f)
	_, err := backup.MoveToPostgres(t.Context(), databaseConfig)
	require.NoError(t, err)
	require.NoError(t, f.Close())
	postgres := ledgertest.NewFixture(t, databaseConfig)
	postgres.PromptCount.Store(f.PromptCount.Load())
	token := postgres.MustStart("0.1", "0", "0")

	unlock, err := postgres.Fleet.LockService(t.Context())
	require.NoError(t, err)
	_, err = backup.MoveToSQLite(t.Context(), databaseConfig)
	require.ErrorContains(t, err, "autoagent stop")
	unlock()
	occupiedConfig := *databaseConfig
	occupiedConfig.DataDir = t.TempDir()
	ledgertest.New(t, func(c *config.Config) { c.DataDir = occupiedConfig.DataDir })
	_, err = backup.MoveToSQLite(t.Context(), &occupiedConfig)
	require.ErrorIs(t, err, backup.ErrNotEmpty)

	moved, err := backup.MoveToSQLite(t.Context(), databaseConfig)
	require.NoError(t, err)
	require.Equal(t, 1, moved.Unfinished)
	f.Reopen()
	require.Equal(t, "2", f.RequireConsistent().RewardUSD.String())
	require.Equal(t, postgres.AttemptKey(token.AttemptID), f.AttemptKey(token.AttemptID))
	f.MustRecordCall(f.AttemptAccount(token), "0.01", "0.01")

	_, err = postgres.AttemptAccount(token).OpenCall(t.Context(), ledger.Call{MinUSD: ledgertest.USD("0.01")})
	require.ErrorContains(t, err, "has been moved", "a process that had the database open")
	_, err = ledger.Open(t.Context(), ledger.Options{Config: databaseConfig, Create: true})
	require.ErrorIs(t, err, database.ErrMoved)
	_, err = backup.MoveToSQLite(t.Context(), &occupiedConfig)
	require.ErrorIs(t, err, database.ErrMoved)

	// The read-only database cannot reactivate a file that has been moved again.
	_, err = backup.MoveToPostgres(t.Context(), newPostgresConfig(f))
	require.NoError(t, err)
	_, err = backup.MoveToSQLite(t.Context(), databaseConfig)
	require.ErrorContains(t, err, "nothing left to move")
}

func TestAnInterruptedMoveToSQLiteLeavesOneLedgerAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	fileConfig := ledgertest.Config(t)
	databaseConfig := *fileConfig
	databaseConfig.Database = ledgertest.Postgres(t)
	postgres := ledgertest.NewFixture(t, &databaseConfig)
	requireFileRefused := func() {
		_, err := ledger.Open(t.Context(), ledger.Options{Config: fileConfig, Create: true})
		require.ErrorIs(t, err, database.ErrMoved)
	}

	// The copy is installed, and making the database read-only fails.
	postgres.MustExec(`CREATE FUNCTION refuse_write() RETURNS int RETURN 1`)
	_, err := backup.MoveToSQLite(t.Context(), &databaseConfig)
	require.ErrorContains(t, err, "refuse_write")
	requireFileRefused()
	postgres.MustExec(`DROP FUNCTION refuse_write`)
	require.NoError(t, postgres.BookAdjustment(t.Context(), ledgertest.USD("3"), "booked after the first copy"))

	// The database is read-only, and activating the copy fails.
	_, err = backup.MoveToSQLite(t.Context(), &databaseConfig)
	require.NoError(t, err)
	var token string
	_, err = kv.Get(t.Context(), postgres.DB, "ledger/move-token", &token)
	require.NoError(t, err)
	file := ledgertest.NewFixture(t, fileConfig)
	require.NoError(t, errors.Join(kv.Set(t.Context(), file.DB, "ledger/move-token", token), kv.Set(t.Context(), file.DB, "ledger/moved", postgres.DB.Location)))
	requireFileRefused()

	_, err = backup.MoveToSQLite(t.Context(), &databaseConfig)
	require.NoError(t, err)
	require.Equal(t, "3", ledgertest.NewFixture(t, fileConfig).RequireConsistent().RewardUSD.String())
}

func TestAnEmptyDatabaseDoesNotBecomeASecondLedger(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	target, backupPath := newPostgresConfig(f), filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, backup.CopyTo(t.Context(), f.Ledger, backupPath))
	_, err := ledger.Open(t.Context(), ledger.Options{Config: target, Create: true})
	require.ErrorIs(t, err, ledger.ErrUnmoved)
	_, err = backup.Restore(t.Context(), target, backupPath)
	require.ErrorIs(t, err, ledger.ErrUnmoved)

	require.NoError(t, f.Close())
	require.NoError(t, os.WriteFile(filepath.Join(f.Config.DataDir, database.FileName), []byte("wrecked"), 0o600))
	_, err = ledger.Open(t.Context(), ledger.Options{Config: target, Create: true})
	require.ErrorContains(t, err, "restore a backup")
	_, err = backup.Restore(t.Context(), target, backupPath)
	require.NoError(t, err)
	require.Equal(t, "2", ledgertest.NewFixture(t, target).RequireConsistent().RewardUSD.String())
}

func TestIdlePracticeLedgerNeedsNoMove(t *testing.T) {
	t.Parallel()
	f := ledgertest.NewFixture(t, ledgertest.Config(t))
	target := newPostgresConfig(f)
	unlock, err := f.Fleet.LockService(t.Context())
	require.NoError(t, err)
	_, err = ledger.Open(t.Context(), ledger.Options{Config: target, Create: true})
	require.ErrorIs(t, err, ledger.ErrUnmoved)
	unlock()
	require.True(t, ledgertest.NewFixture(t, target).DB.IsShared())
}

func TestAMoveThatCannotBeMadeChangesNothing(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	occupiedConfig := newPostgresConfig(f)
	elsewhere := *occupiedConfig
	elsewhere.DataDir = t.TempDir()
	other := ledgertest.NewFixture(t, &elsewhere)
	_, err := backup.MoveToPostgres(t.Context(), occupiedConfig)
	require.ErrorIs(t, err, backup.ErrNotEmpty)
	require.True(t, other.RequireConsistent().RewardUSD.IsZero())

	target := newPostgresConfig(f)
	goal, err := f.OpenAccount(t.Context(), ledger.AccountSpec{ID: "goal/1", Kind: ledger.GoalAccount, CapUSD: ledgertest.USD("1")})
	require.NoError(t, err)
	f.MustOpenCall(goal, "0.1", "0.1")
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.ErrorContains(t, err, "goal/1 is spending")
	require.NoError(t, goal.Release(t.Context()))

	f.MustExec(`UPDATE entries SET block = 'not a number' WHERE id = 1`)
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.ErrorContains(t, err, "copying entries")
	_, err = ledger.Open(t.Context(), ledger.Options{Config: target})
	require.ErrorIs(t, err, ledger.ErrUnmoved)

	// PostgreSQL accepts this value, and would return a different one.
	f.MustExec(`UPDATE entries SET block = 1`)
	f.MustExec(`UPDATE entries SET estimated = 'yes' WHERE id = 1`)
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.ErrorContains(t, err, "read back are not")

	f.MustExec(`UPDATE entries SET estimated = FALSE`)
	_, err = backup.MoveToPostgres(t.Context(), target)
	require.NoError(t, err)
}

func TestARestoreKeepsTodaysSpendingAndReusesNoAttemptKey(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	backupPath := filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, backup.CopyTo(t.Context(), f.Ledger, backupPath))
	require.ErrorIs(t, backup.CopyTo(t.Context(), f.Ledger, backupPath), fs.ErrExist)
	laterToken := f.MustStart("0.4", "0", "0")
	f.MustRecordCall(f.AttemptAccount(laterToken), "0.4", "0.3")
	first, second := f.AttemptKey(1), f.AttemptKey(laterToken.AttemptID)

	restored, err := backup.Restore(t.Context(), f.Config, backupPath)
	require.NoError(t, err)
	require.Equal(t, "0.3", restored.CarriedUSD.String())
	require.ErrorContains(t, f.BookAdjustment(t.Context(), ledgertest.USD("-1"), "late"), "replaced", "a process that had the old one open")
	f.Reopen()
	require.Equal(t, "0.3", f.MustReadRiskState().CommittedUSD.String())
	require.Equal(t, risk.Operator, f.MustReadRiskState().Breaker.Pause)
	require.Equal(t, first, f.AttemptKey(1))
	require.NotEqual(t, second, f.AttemptKey(laterToken.AttemptID))
}

func TestRestoreRebuildsAggregates(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	f.MustExec(`DELETE FROM tallies`)
	backupPath := filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, backup.CopyTo(t.Context(), f.Ledger, backupPath))
	_, err := backup.Restore(t.Context(), f.Config, backupPath)
	require.NoError(t, err)
	f.Reopen()
	require.Equal(t, "2", f.RequireConsistent().RewardUSD.String())
}

func TestARestoreRefusesABadBackupAndLeavesTheLedger(t *testing.T) {
	f := newSQLiteFixtureWithEarnings(t)
	dir := t.TempDir()
	require.NoError(t, backup.CopyTo(t.Context(), ledgertest.New(t), filepath.Join(dir, "practice")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "text"), []byte("somebody's notes"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "empty"), nil, 0o600))
	f.MustExec(`UPDATE entries SET amount = '3'`)
	require.NoError(t, backup.CopyTo(t.Context(), f.Ledger, filepath.Join(dir, "wrong")))
	f.MustExec(`UPDATE entries SET amount = '2'`)
	whole, err := os.ReadFile(filepath.Join(dir, "wrong"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "half"), whole[:len(whole)/2], 0o600))

	for name, why := range map[string]string{
		"practice": "never share", "text": "not a database", "empty": "holds no ledger", "wrong": "fails the consistency check", "half": "malformed", "absent": "no such file",
	} {
		_, err := backup.Restore(t.Context(), f.Config, filepath.Join(dir, name))
		require.ErrorIs(t, err, backup.ErrBadBackup)
		require.ErrorContains(t, err, why)
	}
	f.Reopen()
	require.Equal(t, "2", f.RequireConsistent().RewardUSD.String())
}
