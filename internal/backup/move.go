package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"uuid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
)

// MoveResult describes a completed move.
type MoveResult struct {
	From string `json:"from"`
	To   string `json:"to"`
	Rows int    `json:"rows"`
	// Unfinished counts the attempts that resume at the next start.
	Unfinished int `json:"unfinishedAttempts"`
}

// MoveToPostgres copies the SQLite ledger in cfg.DataDir to the empty database at cfg.Database, and makes the file read-only.
//
// The file becomes read-only just before the copy commits, so there are never two writable ledgers. If the commit then fails,
// MoveToPostgres can be called again, for the same database only.
func MoveToPostgres(ctx context.Context, cfg *config.Config) (MoveResult, error) {
	source, err := ledger.ConnectFile(cfg, cfg.DataDir, false)
	if err != nil {
		return MoveResult{}, err
	}
	defer func() { _ = source.Close() }()
	target, err := ledger.Connect(cfg, true)
	if err != nil {
		return MoveResult{}, err
	}
	defer func() { _ = target.Close() }()

	unlock, err := prepareSource(ctx, source, target.DB.Location)
	if err != nil {
		return MoveResult{}, fmt.Errorf("ledger %s: %w", source.DB.Location, err)
	}
	defer unlock()
	err = prepareEmpty(ctx, target)
	moved := MoveResult{From: source.DB.Location, To: target.DB.Location}
	if err == nil {
		err = transferTo(ctx, source, target, &moved)
	}
	// A restore keeps the ID, so a writable file may have diverged from a database with the same ID.
	isMoved, _ := kv.Get(ctx, source.DB, database.MovedToKey, new(string))
	switch {
	case errors.Is(err, ErrNotEmpty) && isMoved && target.ID() == source.ID():
		return moved, fmt.Errorf("%s: %w, which came from %s; there is nothing left to move", target.DB.Location, err, source.DB.Location)
	case errors.Is(err, ErrNotEmpty):
		return moved, fmt.Errorf("%s: %w, and two cannot be merged; give an empty database", target.DB.Location, err)
	case err != nil:
		return moved, fmt.Errorf("the move to %s failed; fix the cause and run it again: %w", target.DB.Location, err)
	}
	return moved, nil
}

// prepareSource migrates the source ledger, and takes its service lock.
func prepareSource(ctx context.Context, l *ledger.Ledger, to string) (unlock func(), err error) {
	if err := l.Migrate(ctx, false); err != nil {
		if found, _ := l.DB.ReadState(ctx); !errors.Is(err, database.ErrMoved) || found.MovedTo != to {
			return nil, err
		}
	}
	if err := l.CheckIdentity(ctx); err != nil {
		return nil, err
	}
	return lockIdle(ctx, l)
}

// lockIdle takes the service lock. It fails if a goal or `try` is spending from the ledger.
func lockIdle(ctx context.Context, l *ledger.Ledger) (unlock func(), err error) {
	unlock, err = l.DB.Lock(ctx, database.ServiceLock, time.Second)
	if unlock == nil {
		return nil, cmp.Or(err, errors.New("the service is running on it: stop it with `autoagent stop` first"))
	}
	// A query error means a corrupt ledger, from which nothing can spend.
	activeIDs, _ := l.ListBusyAccounts(ctx)
	if len(activeIDs) > 0 {
		unlock()
		return nil, fmt.Errorf("%s is spending from it: wait for it to finish, or stop it and wait %s", activeIDs[0], ledger.AccountHeartbeatTimeout)
	}
	return unlock, nil
}

func transferTo(ctx context.Context, l *ledger.Ledger, target *ledger.Ledger, moved *MoveResult) error {
	// This transaction blocks other writers from the first read until the file is read-only.
	sourceTx, err := l.DB.Writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = sourceTx.Rollback() }()
	tables, err := listTables(ctx, sourceTx)
	if err != nil {
		return err
	}
	if moved.Unfinished, err = ledger.CountUnfinished(ctx, sourceTx); err != nil {
		return err
	}
	moved.Rows, err = importTables(ctx, target, sourceTx, tables, func() error {
		if err := markReadOnly(ctx, &database.Tx{Tx: sourceTx, DB: l.DB}, target.DB.Location, tables); err != nil {
			return err
		}
		return sourceTx.Commit()
	})
	return err
}

// readOnlyMessage is the SQL literal that a write to a moved ledger fails with.
const readOnlyMessage = `'this ledger has been moved or replaced: start again'`

// markReadOnly sets MovedToKey, which makes Open fail, and adds triggers that reject writes from open handles.
func markReadOnly(ctx context.Context, tx *database.Tx, successor string, tables []table) error {
	if isMoved, err := kv.Get(ctx, tx, database.MovedToKey, new(string)); isMoved || err != nil {
		return err
	}
	if err := kv.Set(ctx, tx, database.MovedToKey, successor); err != nil {
		return err
	}
	var script strings.Builder
	action := `BEGIN SELECT RAISE(ABORT, ` + readOnlyMessage + `); END`
	if tx.DB.IsShared() {
		script.WriteString(`CREATE FUNCTION refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE ` + readOnlyMessage + `; END $$;`)
		action = `EXECUTE FUNCTION refuse_write()`
	}
	for _, t := range tables {
		for _, change := range []string{"INSERT", "UPDATE", "DELETE"} {
			fmt.Fprintf(&script, `CREATE TRIGGER "moved_%[1]s_%[2]s" BEFORE %[2]s ON "%[1]s" %[3]s;`, t.name, change, action)
		}
	}
	return tx.Exec(ctx, script.String())
}

// markFileReadOnly is markReadOnly for a SQLite ledger, which can list its own tables.
func markFileReadOnly(ctx context.Context, tx *database.Tx, successor string) error {
	tables, err := listTables(ctx, tx)
	if err != nil {
		return err
	}
	return markReadOnly(ctx, tx, successor, tables)
}

// markWritable undoes markReadOnly on a copy of the file.
func markWritable(ctx context.Context, tx *database.Tx) error {
	triggers, err := database.QueryRows(ctx, tx, database.SingleColumn[string], `SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'moved_*'`)
	if err != nil {
		return err
	}
	for _, name := range triggers {
		if err := tx.Exec(ctx, `DROP TRIGGER "`+name+`"`); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `DELETE FROM notes WHERE key IN ($1, $2)`, database.MovedToKey, moveTokenKey)
}

// moveTokenKey has the same value in a read-only source and in its copy, until MoveToSQLite activates the copy.
const moveTokenKey = "ledger/move-token"

// MoveToSQLite copies the PostgreSQL ledger at cfg.Database to a file in cfg.DataDir, and makes the database read-only.
//
// The copy is installed read-only, and is activated only after the database has become read-only. So at most one of them
// accepts writes at any time, and MoveToSQLite can be called again after a failure at any step.
func MoveToSQLite(ctx context.Context, cfg *config.Config) (MoveResult, error) {
	source, err := ledger.Connect(cfg, false)
	if err != nil {
		return MoveResult{}, err
	}
	defer func() { _ = source.Close() }()
	moved := MoveResult{From: source.DB.Location, To: filepath.Join(cfg.DataDir, database.FileName)}
	unlock, err := prepareSource(ctx, source, database.SQLitePrefix+moved.To)
	if err != nil {
		return moved, fmt.Errorf("ledger %s: %w", source.DB.Location, err)
	}
	defer unlock()

	var token string
	err = source.DB.WriteBulk(ctx, func(tx *database.Tx) (err error) {
		if moved.Unfinished, err = ledger.CountUnfinished(ctx, tx); err != nil {
			return err
		}
		if isMoved, err := kv.Get(ctx, tx, moveTokenKey, &token); isMoved || err != nil {
			return err
		}
		token = uuid.New().String()
		var tables []table
		if tables, moved.Rows, err = installReadOnlyCopy(ctx, source, cfg, token); err != nil {
			return err
		}
		if err := kv.Set(ctx, tx, moveTokenKey, token); err != nil {
			return err
		}
		return markReadOnly(ctx, tx, database.SQLitePrefix+moved.To, tables)
	})
	if err == nil {
		err = activateCopy(ctx, cfg, token)
	}
	if err != nil {
		return moved, fmt.Errorf("move %s to %s: %w", moved.From, moved.To, err)
	}
	return moved, nil
}

// installReadOnlyCopy puts a read-only copy of l, marked with token, in cfg.DataDir. It replaces only an empty or read-only file.
func installReadOnlyCopy(ctx context.Context, l *ledger.Ledger, cfg *config.Config, token string) (tables []table, rowCount int, err error) {
	old, err := ledger.ConnectFile(cfg, cfg.DataDir, true)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = old.Close() }()
	unlock, err := lockIdle(ctx, old)
	if err != nil {
		return nil, 0, fmt.Errorf("ledger %s: %w", old.DB.Location, err)
	}
	defer unlock()
	hasLedger, err := old.LoadIdentity(ctx)
	if err != nil {
		return nil, 0, fmt.Errorf("read %s: %w; rename that file, or set another dataDir", old.DB.Location, err)
	}
	if isMoved, _ := kv.Get(ctx, old.DB, database.MovedToKey, new(string)); hasLedger && !isMoved {
		return nil, 0, fmt.Errorf("%w, and two cannot be merged; set another dataDir", ErrNotEmpty)
	}

	err = withTempDir(cfg.DataDir, func(dir string) (err error) {
		if rowCount, err = copyRowsTo(ctx, l, dir); err != nil {
			return err
		}
		staged, err := ledger.ConnectFile(cfg, dir, false)
		if err != nil {
			return err
		}
		err = staged.DB.Write(ctx, func(tx *database.Tx) (err error) {
			if tables, err = listTables(ctx, tx); err != nil {
				return err
			}
			if err := kv.Set(ctx, tx, moveTokenKey, token); err != nil {
				return err
			}
			return markReadOnly(ctx, tx, l.DB.Location, tables)
		})
		if err := errors.Join(err, staged.Close(), old.Close()); err != nil {
			return err
		}
		_, err = replaceFile(staged.DB.Location, old.DB.Location, hasLedger)
		return err
	})
	return tables, rowCount, err
}

// activateCopy makes the file in cfg.DataDir usable if it has token. It removes the token, so this succeeds only once.
func activateCopy(ctx context.Context, cfg *config.Config, token string) error {
	errFinished := fmt.Errorf("%w already, so there is nothing left to move: remove the database from the settings", database.ErrMoved)
	file, err := ledger.ConnectFile(cfg, cfg.DataDir, false)
	if errors.Is(err, database.ErrNoLedger) {
		return errFinished
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return file.DB.Write(ctx, func(tx *database.Tx) error {
		var fileToken string
		if _, err := kv.Get(ctx, tx, moveTokenKey, &fileToken); err != nil {
			return err
		} else if fileToken != token {
			return errFinished
		}
		return markWritable(ctx, tx)
	})
}
