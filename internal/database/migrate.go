package database

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Migrations returns the embedded migration files.
func Migrations() fs.FS {
	files, _ := fs.Sub(migrationFiles, "migrations") // fails only for an invalid name
	return files
}

// FormatTable records the applied migrations.
const FormatTable = "ledger_format"

// ErrMoved means that the ledger has been moved to another database, and this one is read-only.
var ErrMoved = errors.New("it has been moved")

// SQLitePrefix starts the MovedToKey value of a PostgreSQL ledger that was moved to SQLite. The file's path follows.
const SQLitePrefix = "sqlite:"

// ErrNewerFormat means that a later release wrote the ledger.
var ErrNewerFormat = errors.New("it was written by a newer autoagent")

// The keys in the notes table that describe the database's state.
const (
	IdentityKey = "ledger/identity"
	// BackfillPendingKey is set by the migration that adds the aggregates, until they have been filled.
	BackfillPendingKey = "ledger/unsummed"
	// MovedToKey holds the location that the ledger was moved to.
	MovedToKey = "ledger/moved"
)

// Migrate applies files and River's migrations, then calls backfill, and refuses a database that must not be used. With create,
// it accepts an empty database.
func (db *DB) Migrate(ctx context.Context, files fs.FS, create bool, backfill func(context.Context) error) error {
	migrator, err := goose.NewProvider(db.dialect, db.Writer, files, goose.WithTableName(FormatTable))
	if err != nil {
		return err
	}
	riverMigrator, err := rivermigrate.New(db.RiverDriver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	sources, versions := migrator.ListSources(), riverMigrator.AllVersions()
	latest := schemaVersions{sources[len(sources)-1].Version, int64(versions[len(versions)-1].Version)}

	// The common case, a current schema, takes one query and no lock. An error recurs in upgrade.
	if found, err := db.ReadState(ctx); err != nil || found.schemaVersions != latest || found.needsBackfill {
		if err := db.upgrade(ctx, migrator, riverMigrator, latest.ledger, create, backfill); err != nil {
			return err
		}
	} else if !create {
		return found.checkUsable()
	}
	found, err := db.ReadState(ctx)
	if err != nil || !found.hasIdentity && create {
		return err
	}
	return found.checkUsable()
}

type schemaVersions struct{ ledger, river int64 }

// State is the schema versions and status keys of a database.
type State struct {
	schemaVersions
	// Without an identity the tables are empty, as after an interrupted move.
	hasIdentity, needsBackfill bool
	MovedTo                    string
}

// ReadState reads the State in one query.
func (db *DB) ReadState(ctx context.Context) (State, error) {
	columns := func(c *State) []any {
		return []any{&c.ledger, &c.river, &c.hasIdentity, &c.needsBackfill, AsJSON(&c.MovedTo)}
	}
	return QueryRow(ctx, db, columns, `SELECT (SELECT MAX(version_id) FROM `+FormatTable+`),
		(SELECT MAX(version) FROM river_migration WHERE line = 'main'),
		EXISTS (SELECT 1 FROM notes WHERE key = $1), EXISTS (SELECT 1 FROM notes WHERE key = $2),
		COALESCE((SELECT value FROM notes WHERE key = $3), '""')`, IdentityKey, BackfillPendingKey, MovedToKey)
}

func (c State) checkUsable() error {
	switch {
	case !c.hasIdentity:
		return errNotStarted
	case strings.HasPrefix(c.MovedTo, SQLitePrefix):
		return fmt.Errorf("%w to %s: remove database, databaseEnv or databaseFile from the settings there, "+
			"or run `autoagent ledger move --to-sqlite` again if that was interrupted", ErrMoved, strings.TrimPrefix(c.MovedTo, SQLitePrefix))
	case c.MovedTo != "" && !strings.HasPrefix(c.MovedTo, "postgres://"):
		return fmt.Errorf("%w aside for a backup: `autoagent ledger restore` takes it, or that backup, as the ledger", ErrMoved)
	case c.MovedTo != "":
		return fmt.Errorf("%w to %s: set database, databaseEnv or databaseFile to that one", ErrMoved, c.MovedTo)
	}
	return nil
}

// WrapUnreadable adds the remedy to the error of a failed read while opening.
func WrapUnreadable(err error) error {
	return fmt.Errorf("cannot read it, so check that it is reachable and is a ledger, or restore a backup: %w", err)
}

var errNotStarted = fmt.Errorf("%w: start the agent first", ErrNoLedger)

func (db *DB) upgrade(ctx context.Context, migrator *goose.Provider, riverMigrator *rivermigrate.Migrator[*sql.Tx], latest int64, create bool, backfill func(context.Context) error) error {
	unlock, err := db.Lock(ctx, "migration", time.Minute)
	if err != nil {
		return WrapUnreadable(err)
	} else if unlock == nil {
		return errors.New("another process is still upgrading it: try again when that is done")
	}
	defer unlock()
	defer db.ExtendTimeout()()

	format, err := db.ReadFormat(ctx)
	switch {
	case err != nil:
		return WrapUnreadable(err)
	case format > latest:
		return fmt.Errorf("%w (format %d, and this one reads up to %d): upgrade autoagent, or restore a backup", ErrNewerFormat, format, latest)
	case format == 0 && !create:
		return errNotStarted
	case format > 0:
		if state, err := riverMigrator.Validate(ctx, nil); err != nil {
			return err
		} else if state.OK && format == latest {
			return backfill(ctx)
		}
		if err := db.prepareUpgrade(ctx, format); err != nil {
			return err
		}
	}
	if _, err := riverMigrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate River's tables: %w", err)
	}
	if _, err := migrator.Up(ctx); err != nil {
		return fmt.Errorf("migrate from format %d to %d: %w", format, latest, err)
	}
	return backfill(ctx)
}

// ReadFormat returns the number of the last applied migration, or 0 for an empty database.
func (db *DB) ReadFormat(ctx context.Context) (int64, error) {
	if count, err := QueryRow(ctx, db, SingleColumn[int], db.formatTableQuery()); count == 0 {
		return 0, err
	}
	return QueryRow(ctx, db, SingleColumn[int64], `SELECT COALESCE(MAX(version_id), 0) FROM `+FormatTable)
}

func (db *DB) prepareUpgrade(ctx context.Context, format int64) error {
	if running, err := db.IsLocked(ctx, ServiceLock); err != nil {
		return err
	} else if running {
		return errors.New("an older autoagent is running on it: stop it, and the ledger will be upgraded")
	}
	if err := db.createBackup(ctx, fmt.Sprintf("ledger-format-%d-%s", format, FormatTimestamp(db.Now()))); err != nil {
		return fmt.Errorf("it needs an upgrade, but the pre-upgrade backup failed, so free some disk space: %w", err)
	}
	return nil
}

// FormatTimestamp formats t for use in a file name.
func FormatTimestamp(t time.Time) string { return t.UTC().Format("20060102T150405.000Z") }
