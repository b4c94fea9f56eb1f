package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// FileName is the SQLite file's name in the data directory.
const FileName = "ledger.db"

type sqliteEngine struct {
	dir    string
	reader *sql.DB
}

func openSQLite(dir string, create bool) (*DB, error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, fmt.Errorf("%w in %s: start the agent first, or point --data-dir or --config at the one that you mean", ErrNoLedger, dir)
		}
		if err := createPrivateFile(path, 0); err != nil {
			return nil, fmt.Errorf("cannot create the ledger %s, so set dataDir to a writable directory: %w", path, err)
		}
	}
	// The write-ahead log lets reads run concurrently with the writer, and FULL makes commits durable across a power failure.
	source := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(30000)"
	// journal_size_limit truncates a log that has grown during a long read, such as a backup, to 16 MiB.
	writer, err := openWithStatementCache(source + "&_pragma=journal_size_limit(16777216)" +
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=temp_store(MEMORY)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	reader, err := openWithStatementCache(source)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	const readers = 4
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	return &DB{
		engine: sqliteEngine{dir, reader}, Location: path, Writer: writer, Reader: reader,
		dialect: goose.DialectSQLite3, RiverDriver: riversqlite.New(writer),
	}, nil
}

// createPrivateFile creates an empty file with mode 0600. SQLite gives its -wal and -shm files the same mode.
func createPrivateFile(path string, flag int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|flag, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (sqliteEngine) ExtendTimeout() (restore func()) { return func() {} }

func (sqliteEngine) close() {}

// serialize has nothing to do: BEGIN IMMEDIATE has taken the write lock.
func (sqliteEngine) serialize(context.Context, *sql.Tx) error { return nil }

func (e sqliteEngine) tryLock(_ context.Context, name string) (func(), error) {
	lock := flock.New(filepath.Join(e.dir, name+".lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

func (sqliteEngine) formatTableQuery() string {
	return `SELECT COUNT(*) FROM sqlite_master WHERE name = '` + FormatTable + `'`
}

func (e sqliteEngine) createBackup(ctx context.Context, label string) error {
	return CopySQLite(ctx, e.reader, filepath.Join(e.dir, "backups", label+".db"))
}

// CopySQLite writes a snapshot of the SQLite database source to a new file at path.
func CopySQLite(ctx context.Context, source *sql.DB, path string) error {
	if err := createPrivateFile(path, os.O_EXCL); err != nil {
		return err
	}
	if _, err := source.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
		return errors.Join(fmt.Errorf("copy SQLite database to %s: %w", path, err), os.Remove(path))
	}
	return nil
}

// LeaseClock is constant: the file lock shows whether the single node is alive.
func (sqliteEngine) LeaseClock() string { return "0" }

// IsLocked tests with a shared lock, so that concurrent callers do not see each other as the holder.
func (e sqliteEngine) IsLocked(_ context.Context, name string) (bool, error) {
	lock := flock.New(filepath.Join(e.dir, name+".lock"))
	free, err := lock.TryRLock()
	return err == nil && !free, errors.Join(err, lock.Unlock())
}
