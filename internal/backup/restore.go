package backup

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
)

// ErrBadBackup means that a file cannot be restored.
var ErrBadBackup = errors.New("cannot be restored")

// RestoreResult describes a completed restore.
type RestoreResult struct {
	Location string `json:"ledger"`
	// LastEntryAt is when the backup's newest entry was booked. Later changes are lost.
	LastEntryAt time.Time `json:"lastEntryAt,omitzero"`
	// ReplacedPath is the new path of the previous ledger, if there was one.
	ReplacedPath string `json:"replaced,omitempty"`
	// CarriedUSD is today's cost that only the replaced ledger had. It has been booked as an adjustment.
	CarriedUSD decimal.Decimal `json:"carriedUsd"`
}

// Restore validates backup and installs it, paused, as the ledger that cfg names. The backup is only read. An existing SQLite
// ledger is moved to the backups directory. A PostgreSQL database must be empty.
func Restore(ctx context.Context, cfg *config.Config, backup string) (r RestoreResult, err error) {
	if info, err := os.Stat(backup); errors.Is(err, fs.ErrPermission) {
		return r, fmt.Errorf("%s %w: this user cannot reach it, so copy it into %s", backup, ErrBadBackup, cfg.DataDir)
	} else if err != nil || !info.Mode().IsRegular() {
		return r, fmt.Errorf("%s %w: there is no such file", backup, ErrBadBackup)
	}
	err = withTempDir(cfg.DataDir, func(dir string) error {
		staged, err := stageBackup(ctx, cfg, dir, backup)
		if err != nil {
			return fmt.Errorf("%s %w: %w", backup, ErrBadBackup, err)
		}
		defer func() { _ = staged.Close() }()
		r.LastEntryAt, err = staged.ReadLastEntryTime(ctx)
		if err != nil {
			return err
		}
		if cfg.Database != "" {
			return installInPostgres(ctx, staged, cfg, &r)
		}
		return installInDirectory(ctx, staged, cfg, &r)
	})
	return r, err
}

// stageBackup copies backup into dir, then migrates and validates the copy.
func stageBackup(ctx context.Context, cfg *config.Config, dir, backup string) (*ledger.Ledger, error) {
	// Copying through SQLite includes the backup's write-ahead log, if it has one.
	path, err := filepath.Abs(backup)
	if err != nil {
		return nil, err
	}
	reader, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?mode=ro")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(database.CopySQLite(ctx, reader, filepath.Join(dir, database.FileName)), reader.Close()); err != nil {
		return nil, err
	}
	l, err := ledger.ConnectFile(cfg, dir, false)
	if err != nil {
		return nil, err
	}
	if err := validateBackup(ctx, l); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func validateBackup(ctx context.Context, l *ledger.Ledger) error {
	if hasLedger, err := l.LoadIdentity(ctx); !hasLedger {
		return cmp.Or(err, errors.New("it holds no ledger"))
	}
	// A read-only file would refuse the writes of a migration.
	if err := l.DB.Write(ctx, func(tx *database.Tx) error { return markWritable(ctx, tx) }); err != nil {
		return err
	}
	if err := l.Migrate(ctx, false); err != nil {
		return err
	}
	if err := l.CheckIdentity(ctx); err != nil {
		return err
	}
	found, err := l.Inspect(ctx)
	if err != nil || len(found.Faults) > 0 { // the aggregates are derived, so a fault in them is repairable
		if err = l.RebuildAggregates(ctx); err == nil {
			found, err = l.Inspect(ctx)
		}
	}
	if err != nil {
		return err
	} else if len(found.Faults) > 0 {
		return fmt.Errorf("it fails the consistency check, so try an earlier backup: %s", found.Faults[0])
	}
	return l.MarkRestored(ctx)
}

func installInPostgres(ctx context.Context, l *ledger.Ledger, cfg *config.Config, r *RestoreResult) error {
	target, err := ledger.Connect(cfg, true)
	if err != nil {
		return err
	}
	defer func() { _ = target.Close() }()
	r.Location = target.DB.Location
	// A corrupt or read-only file is ignored, as nothing can spend from it.
	if err := target.CheckUnmoved(ctx); errors.Is(err, ledger.ErrUnmoved) {
		return fmt.Errorf("%s: %w", target.DB.Location, err)
	}
	tables, err := listTables(ctx, l.DB)
	if err != nil {
		return err
	}
	if err = prepareEmpty(ctx, target); err == nil {
		_, err = importTables(ctx, target, l.DB, tables, func() error { return nil })
	}
	if errors.Is(err, ErrNotEmpty) {
		return fmt.Errorf("%s: %w, which a restore never overwrites; make a new database, and set database to that", target.DB.Location, err)
	}
	return err
}

// installInDirectory closes l.
func installInDirectory(ctx context.Context, l *ledger.Ledger, cfg *config.Config, r *RestoreResult) error {
	r.Location = filepath.Join(cfg.DataDir, database.FileName)
	_, err := os.Stat(r.Location)
	existed := err == nil
	old, err := ledger.Connect(cfg, true)
	if err != nil {
		return err
	}
	defer func() { _ = old.Close() }()
	_ = old.Migrate(ctx, false)                                                             // to read today's cost; the file is replaced even if this fails
	if state, _ := old.DB.ReadState(ctx); strings.HasPrefix(state.MovedTo, "postgres://") { // a corrupt file has an empty MovedTo
		return fmt.Errorf("ledger %s: %w to %s, and a restore would give the wallet two ledgers: set database to that one and run "+
			"`autoagent ledger move --to-sqlite`, or rename %s first if that database is lost", old.DB.Location, database.ErrMoved, state.MovedTo, database.FileName)
	}
	unlock, err := lockIdle(ctx, old)
	if err != nil {
		return fmt.Errorf("ledger %s: %w", old.DB.Location, err)
	}
	defer unlock()
	// A paused goal may still have the file open. If this write fails on corruption, so do the goal's.
	_ = old.DB.Write(ctx, func(tx *database.Tx) error { return markFileReadOnly(ctx, tx, r.Location) })
	if r.CarriedUSD, err = l.CarryOverCost(ctx, old); err != nil {
		return err
	}
	if err := errors.Join(old.Close(), l.Close()); err != nil {
		return err
	}

	r.ReplacedPath, err = replaceFile(l.DB.Location, r.Location, existed)
	return err
}

// replaceFile renames the closed SQLite file at source to target. With keepOld, the file that was at target
// goes to the backups directory, and its new path is returned.
func replaceFile(source, target string, keepOld bool) (keptPath string, err error) {
	if keepOld {
		keptPath = filepath.Join(filepath.Dir(target), "backups", "replaced-"+database.FormatTimestamp(time.Now())+".db")
		if err := os.MkdirAll(filepath.Dir(keptPath), 0o700); err != nil {
			return "", err
		}
	}
	// SQLite would replay a leftover write-ahead log into the new file, and corrupt it.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if keepOld {
			err = os.Rename(target+suffix, keptPath+suffix)
		} else {
			err = os.Remove(target + suffix)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if err := os.Rename(source, target); err != nil {
		return "", err
	}
	dir, err := os.Open(filepath.Dir(target))
	if err != nil {
		return "", err
	}
	_ = dir.Sync() // makes the rename durable; not every platform can sync a directory
	return keptPath, dir.Close()
}
