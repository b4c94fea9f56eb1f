package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

type postgresEngine struct {
	db       *sql.DB
	url      string
	watchdog *watchdog
}

// These are statements, since a connection pooler rejects startup parameters.
const (
	// These make the server release the locks of a host that has lost power or network.
	sessionSetup = `SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; SET tcp_user_timeout = '10s'`
	// A stalled writer blocks all others until the idle timeout. At a stricter isolation level, a writer that waited for the write
	// lock would check the limits against a snapshot from before the wait.
	writerSetup = sessionSetup + `; SET idle_in_transaction_session_timeout = '2s'; SET default_transaction_isolation = 'read committed'`
)

func openPostgres(url string) (*DB, error) {
	settings, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New("database is not a valid postgres:// URL")
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, 10*time.Second)
	watchdog := newWatchdog(&settings.Config)
	settings.DialFunc = watchdog.dial
	open := func(setupSQL string, connections int) *sql.DB {
		db := stdlib.OpenDB(*settings, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, setupSQL)
			return err
		}))
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		return db
	}
	writer, reader := open(writerSetup, 4), open(sessionSetup, 6)
	return &DB{
		engine: postgresEngine{reader, url, watchdog}, Writer: writer, Reader: reader,
		Location: fmt.Sprintf("postgres://%s:%d/%s", settings.Host, settings.Port, settings.Database),
		dialect:  goose.DialectPostgres, RiverDriver: riverdatabasesql.New(writer),
	}, nil
}

func (e postgresEngine) ExtendTimeout() (restore func()) {
	e.watchdog.bulkCount.Add(1)
	return func() { e.watchdog.bulkCount.Add(-1) }
}

func (e postgresEngine) close() { e.watchdog.stop() }

func (postgresEngine) serialize(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('autoagent write'))`)
	return err
}

// tryLock holds the lock in a dedicated transaction, which the server aborts if the process exits.
func (e postgresEngine) tryLock(ctx context.Context, name string) (func(), error) {
	tx, err := e.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	unlock := func() { _ = tx.Rollback() }
	locked, err := QueryRow(ctx, tx, SingleColumn[bool], `SELECT pg_try_advisory_xact_lock(hashtext($1))`, AdvisoryLockKey(name))
	if !locked {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (e postgresEngine) IsLocked(ctx context.Context, name string) (bool, error) {
	return QueryRow(ctx, e.db, SingleColumn[bool], `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
		WHERE datname = current_database() AND locktype = 'advisory' AND granted
		AND (CAST(classid AS BIGINT) << 32 | CAST(objid AS BIGINT)) = hashtext($1))`, AdvisoryLockKey(name))
}

// AdvisoryLockKey is the text whose hash identifies the named lock on PostgreSQL.
func AdvisoryLockKey(name string) string { return "autoagent " + name }

func (postgresEngine) LeaseClock() string {
	return `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)`
}

func (postgresEngine) formatTableQuery() string {
	return `SELECT COUNT(to_regclass('` + FormatTable + `'))`
}

// createBackup copies every table into a new schema.
func (e postgresEngine) createBackup(ctx context.Context, label string) error {
	tables, err := QueryRows(ctx, e.db, SingleColumn[string], `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`)
	if err != nil {
		return err
	}
	script := "CREATE SCHEMA " + pgx.Identifier{label}.Sanitize()
	for _, table := range tables {
		script += "; CREATE TABLE " + pgx.Identifier{label, table}.Sanitize() + " AS TABLE " + pgx.Identifier{table}.Sanitize()
	}
	_, err = e.db.ExecContext(ctx, script)
	return err
}

// NewListenerPool opens a PostgreSQL pool for River's LISTEN connection. The database must be shared.
func (db *DB) NewListenerPool(ctx context.Context) (*pgxpool.Pool, error) {
	postgres := db.engine.(postgresEngine)
	settings, err := pgxpool.ParseConfig(postgres.url)
	if err != nil {
		return nil, err
	}
	// River pings its listener every 5 s, so an idle one stays within responseTimeout.
	settings.ConnConfig.DialFunc = postgres.watchdog.dial
	return pgxpool.NewWithConfig(ctx, settings)
}
