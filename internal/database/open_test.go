package database_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/market"
)

func TestReadingNeverCreatesALedger(t *testing.T) {
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		_, err := ledger.Open(t.Context(), ledger.Options{Config: cfg})
		require.ErrorIs(t, err, database.ErrNoLedger)
		files, err := os.ReadDir(cfg.DataDir)
		require.NoError(t, err)
		require.Empty(t, files)
	})
}

func TestPracticeAndLiveNeverShareALedger(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		practice := *f.Config
		practice.Markets = []config.Market{{Kind: config.PracticeMarket}}
		_, err := ledger.Open(t.Context(), ledger.Options{Config: &practice, Create: true})
		require.ErrorIs(t, err, ledger.ErrWrongKind)
	})
}

func TestASecondServiceIsRefused(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		unlock, err := f.Fleet.LockService(t.Context())
		require.NoError(t, err)
		f.Reopen()
		_, err = f.Fleet.LockService(t.Context())
		require.ErrorIs(t, err, fleet.ErrServiceRunning)
		require.ErrorContains(t, migrateAsLaterRelease(t.Context(), f, "DELETE FROM entries"), "is running")

		unlock()
		running, err := f.Fleet.IsServiceRunning(t.Context())
		require.NoError(t, err)
		require.False(t, running)
	})
}

func TestAMigrationComesAfterABackupAndANewerFormatIsRefused(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.MustEnd(f.MustStart("0.1", "0", "0"), market.Pass, ledgertest.NewTransfer(market.Reward, "2"))
		require.NoError(t, migrateAsLaterRelease(t.Context(), f, "DELETE FROM entries"))
		_, err := ledger.Open(t.Context(), ledger.Options{Config: f.Config, Create: true})
		require.ErrorIs(t, err, database.ErrNewerFormat)

		if f.Config.Database != "" {
			require.NoError(t, f.DB.Write(t.Context(), func(tx *database.Tx) error {
				var schema string
				require.NoError(t, tx.QueryRow(`SELECT nspname FROM pg_namespace WHERE nspname LIKE 'ledger-format-%'`).Scan(&schema))
				return tx.Exec(t.Context(), `INSERT INTO entries TABLE "`+schema+`".entries`)
			}))
		} else {
			backups, err := filepath.Glob(filepath.Join(f.Config.DataDir, "backups", "*.db"))
			require.NoError(t, err)
			require.Len(t, backups, 1)
			f.Config.DataDir = t.TempDir()
			require.NoError(t, os.Rename(backups[0], filepath.Join(f.Config.DataDir, database.FileName)))
			f.Reopen()
		}
		require.Equal(t, "2", f.RequireConsistent().RewardUSD.String())
	})
}

func TestOpenAcceptsSpecialCharactersInDataDir(t *testing.T) {
	cfg := ledgertest.Config(t)
	cfg.DataDir = filepath.Join(cfg.DataDir, "50% of my #1 données?")
	f := ledgertest.NewFixture(t, cfg)
	f.MustStart("0.1", "0", "0")
	info, err := os.Stat(filepath.Join(cfg.DataDir, database.FileName))
	require.NoError(t, err)
	require.Positive(t, info.Size())
	require.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestOpenDoesNotModifyNonLedgerFile(t *testing.T) {
	cfg := ledgertest.Config(t)
	path, text := filepath.Join(cfg.DataDir, database.FileName), []byte("these are somebody's notes, and no database at all")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	_, err := ledger.Open(t.Context(), ledger.Options{Config: cfg, Create: true})
	require.ErrorContains(t, err, "restore a backup")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, text, after)
}

// migrateAsLaterRelease applies one more migration than this release has.
func migrateAsLaterRelease(ctx context.Context, f *ledgertest.Fixture, statement string) error {
	dir := f.T.TempDir()
	require.NoError(f.T, os.CopyFS(dir, database.Migrations()))
	require.NoError(f.T, os.WriteFile(filepath.Join(dir, "09999_later.sql"), []byte("-- +goose Up\n"+statement+";\n"), 0o600))
	return f.DB.Migrate(ctx, os.DirFS(dir), false, func(context.Context) error { return nil })
}
