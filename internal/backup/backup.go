// Package backup copies, restores and moves whole ledgers.
package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
)

// CopyTo writes a snapshot of the ledger, from either database, to a new SQLite file. It blocks no writer, and the file appears
// atomically. It returns fs.ErrExist if path exists.
func CopyTo(ctx context.Context, l *ledger.Ledger, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return withTempDir(filepath.Dir(path), func(dir string) (err error) {
		file := filepath.Join(dir, database.FileName)
		if !l.DB.IsShared() {
			err = database.CopySQLite(ctx, l.DB.Reader, file)
		} else {
			_, err = copyRowsTo(ctx, l, dir)
		}
		if err != nil {
			return err
		}
		return os.Rename(file, path)
	})
}

// copyRowsTo copies a snapshot of the ledger to a new SQLite ledger in dir.
func copyRowsTo(ctx context.Context, l *ledger.Ledger, dir string) (rowCount int, err error) {
	defer l.DB.ExtendTimeout()()
	file, err := ledger.ConnectFile(l.Fleet.Config(), dir, true)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := prepareEmpty(ctx, file); err != nil {
		return 0, err
	}
	tables, err := listTables(ctx, file.DB)
	if err != nil {
		return 0, err
	}
	if err := l.DB.ReadSnapshot(ctx, func(snapshot database.Querier) (err error) {
		rowCount, err = importTables(ctx, file, snapshot, tables, func() error { return nil })
		return err
	}); err != nil {
		return 0, err
	}
	// Without a write-ahead log the copy is a single file, readable on read-only storage.
	if err := file.DB.Reader.Close(); err != nil {
		return 0, err
	}
	_, err = file.DB.Writer.ExecContext(ctx, `PRAGMA journal_mode = DELETE`)
	return rowCount, err
}

// withTempDir runs fn with a private directory inside parent, from which a file can be renamed atomically.
func withTempDir(parent string, fn func(dir string) error) error {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, ".unfinished-")
	if err != nil {
		return err
	}
	return errors.Join(fn(dir), os.RemoveAll(dir))
}

// ErrNotEmpty means that a database already holds a ledger.
var ErrNotEmpty = errors.New("it already holds a ledger")

// table is one of the ledger's tables, as it is on either database.
type table struct {
	name    string
	columns []string
	// isBoolean marks the columns that are booleans, which SQLite reads back as numbers.
	isBoolean []bool
}

// listTables lists a SQLite ledger's tables in foreign key order. It omits the format, node and job tables: a starting service
// recreates the job of every unfinished attempt.
func listTables(ctx context.Context, sqlite database.Querier) (tables []table, err error) {
	type column struct {
		table, name string
		isBoolean   bool
	}
	err = database.ForEachRow(ctx, sqlite, func(c *column) []any { return []any{&c.table, &c.name, &c.isBoolean} }, func(c column) error {
		if len(tables) == 0 || tables[len(tables)-1].name != c.table {
			tables = append(tables, table{name: c.table})
		}
		t := &tables[len(tables)-1]
		t.columns, t.isBoolean = append(t.columns, c.name), append(t.isBoolean, c.isBoolean)
		return nil
	}, `SELECT t.name, c.name, c.type = 'BOOLEAN' FROM sqlite_master t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'river_*' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT IN ($1, 'nodes')
		ORDER BY t.rowid, c.cid`, database.FormatTable)
	return tables, err
}

func (t table) columnList() string { return `"` + strings.Join(t.columns, `", "`) + `"` }

// scanRows calls visit for every row, with values that both databases accept, and returns their digest.
func (t table) scanRows(ctx context.Context, q database.Querier, visit func(row []any, size int) error) (sum digest, err error) {
	columns := func(row *[]any) []any {
		*row = make([]any, len(t.columns))
		targets := make([]any, len(t.columns))
		for i := range targets {
			targets[i] = &(*row)[i]
		}
		return targets
	}
	var text []byte
	err = database.ForEachRow(ctx, q, columns, func(row []any) error {
		text = text[:0]
		for i, value := range row {
			switch value := value.(type) {
			case int64:
				if t.isBoolean[i] {
					row[i] = value != 0
				}
			case string:
				row[i] = database.ToPostgresText(value)
			}
			text = fmt.Appendf(text, "%v\x00", row[i])
		}
		sum.add(text)
		return visit(row, len(text))
	}, `SELECT `+t.columnList()+` FROM "`+t.name+`"`)
	return sum, err
}

// digest is an order-independent hash of rows.
type digest struct {
	rows int
	hash [sha256.Size]byte
}

func (d *digest) add(row []byte) {
	hash := sha256.Sum256(row)
	subtle.XORBytes(d.hash[:], d.hash[:], hash[:]) // every table has a key, so no two rows cancel out
	d.rows++
}

// copyTables replaces the tables' rows with those of from, verifies them, and returns the row count.
func copyTables(ctx context.Context, tx *database.Tx, from database.Querier, tables []table) (rows int, err error) {
	for _, t := range slices.Backward(tables) {
		if err := tx.Exec(ctx, `DELETE FROM "`+t.name+`"`); err != nil {
			return 0, err
		}
	}
	for _, t := range tables {
		copied, err := copyTable(ctx, tx, from, t)
		if err != nil {
			return 0, fmt.Errorf("copying %s: %w", t.name, err)
		}
		rows += copied
		if tx.DB.IsShared() { // otherwise the planner assumes an empty table
			if err := tx.Exec(ctx, `ANALYZE "`+t.name+`"`); err != nil {
				return 0, err
			}
		}
	}
	return rows, nil
}

func copyTable(ctx context.Context, tx *database.Tx, from database.Querier, t table) (rows int, err error) {
	const maxValues, maxBytes = 200, 1 << 20 // per statement
	var values []any
	bytes := 0
	flush := func() error {
		batch := values
		values, bytes = values[:0], 0
		if len(batch) == 0 {
			return nil
		}
		return tx.Exec(ctx, `INSERT INTO "`+t.name+`" (`+t.columnList()+`) VALUES `+database.FormatPlaceholders(len(batch)/len(t.columns), len(t.columns)), batch...)
	}
	sent, err := t.scanRows(ctx, from, func(row []any, size int) error {
		values, bytes = append(values, row...), bytes+size
		if len(values) < maxValues && bytes < maxBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return 0, err
	}
	stored, err := t.scanRows(ctx, tx, func([]any, int) error { return nil })
	if err == nil && stored != sent {
		err = fmt.Errorf("the %d rows read back are not the %d that were sent", stored.rows, sent.rows)
	}
	return sent.rows, err
}

// importTables fills an empty ledger in one transaction. beforeCommit runs once the copy has been verified.
func importTables(ctx context.Context, l *ledger.Ledger, from database.Querier, tables []table, beforeCommit func() error) (rows int, err error) {
	err = l.DB.WriteBulk(ctx, func(tx *database.Tx) error {
		if taken, err := kv.Get(ctx, tx, database.IdentityKey, new(any)); taken || err != nil {
			return cmp.Or(err, ErrNotEmpty)
		}
		if rows, err = copyTables(ctx, tx, from, tables); err != nil {
			return err
		}
		if err := kv.Delete(ctx, tx, database.MovedToKey); err != nil {
			return err
		}
		return beforeCommit()
	})
	return rows, err
}

// prepareEmpty creates the ledger's tables. It returns ErrNotEmpty, and changes nothing, if the database contains a ledger.
func prepareEmpty(ctx context.Context, l *ledger.Ledger) error {
	if hasLedger, err := l.LoadIdentity(ctx); hasLedger || err != nil {
		return cmp.Or(err, ErrNotEmpty)
	}
	return l.Migrate(ctx, true)
}
