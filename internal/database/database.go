// Package database is the SQL layer under the ledger: connections, group commit, locks, query helpers and migrations.
// The same SQL runs on SQLite and PostgreSQL.
package database

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
)

var (
	// ErrNoLedger means that nothing has run with these settings yet.
	ErrNoLedger = errors.New("there is no ledger yet")
	// ErrUnavailable marks a write that failed because of the database, not its statements. It may still have been committed.
	ErrUnavailable = errors.New("cannot write to the ledger")
	// ErrNotFound means that a query returned no row.
	ErrNotFound = errors.New("not found")
)

// DB is an open database. It is safe for concurrent use, also with other processes.
type DB struct {
	// Location is the SQLite file's path, or the PostgreSQL URL without credentials.
	Location string
	// Now is the clock.
	Now func() time.Time
	// Reader is a separate pool from Writer, so that reads never wait for a write.
	Writer, Reader *sql.DB
	// RiverDriver is the driver of the job queue, which shares the database's transactions.
	RiverDriver riverdriver.Driver[*sql.Tx]

	engine
	dialect goose.Dialect
	// writeLock guards batch, which is nil between commits. It is a channel so that Write can select on it.
	writeLock chan struct{}
	batch     *batch
}

// Open prepares connections to the PostgreSQL database at url or, if url is empty, to the SQLite file in dataDir.
// With create, it creates a missing file. It runs no query.
func Open(url, dataDir string, create bool) (db *DB, err error) {
	if url != "" {
		db, err = openPostgres(url)
	} else {
		db, err = openSQLite(dataDir, create)
	}
	if err != nil {
		return nil, err
	}
	db.Now, db.writeLock = time.Now, make(chan struct{}, 1)
	return db, nil
}

// Close closes all connections.
func (db *DB) Close() error {
	defer db.close()
	return errors.Join(db.Reader.Close(), db.Writer.Close())
}

// IsShared reports whether the database is PostgreSQL, which a fleet can share.
func (db *DB) IsShared() bool {
	_, isPostgres := db.engine.(postgresEngine)
	return isPostgres
}

// engine abstracts the differences between SQLite and PostgreSQL.
type engine interface {
	// serialize makes tx the only writer until it ends.
	serialize(ctx context.Context, tx *sql.Tx) error
	// tryLock acquires a lock that is released when the process exits. It returns a nil unlock if the lock is held.
	tryLock(ctx context.Context, name string) (unlock func(), err error)
	// IsLocked reports whether any process holds the named lock.
	IsLocked(ctx context.Context, name string) (bool, error)
	// LeaseClock returns the SQL expression for the lease time, in microseconds.
	LeaseClock() string
	// formatTableQuery counts the tables that record the ledger's format: 0 or 1.
	formatTableQuery() string
	// createBackup stores a copy of the database, named label, next to it.
	createBackup(ctx context.Context, label string) error
	// ExtendTimeout allows statements that scan or copy whole tables, until restore is called.
	ExtendTimeout() (restore func())
	// close stops the engine's background work.
	close()
}
