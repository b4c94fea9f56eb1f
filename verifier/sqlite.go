package verifier

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	maxResultRows  = 100_000
	maxResultBytes = 16 << 20
	// floatDigits is the number of significant digits compared. Later digits depend on summation order.
	floatDigits = 12
)

// memoryDB is an in-memory database with no file access. It lives until the process exits.
type memoryDB struct {
	conn     *sql.Conn
	readOnly bool
}

func openMemoryDB(setup string) (*memoryDB, error) {
	if err := limitSQLiteHeap(); err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", ":memory:?_pragma=temp_store(memory)")
	if err != nil {
		return nil, err
	}
	db := &memoryDB{}
	db.conn, err = pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	err = db.conn.Raw(func(conn any) error { return conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(db.authorize) })
	if err != nil {
		return nil, err
	}
	_, err = db.conn.ExecContext(context.Background(), setup)
	db.readOnly = true
	return db, err
}

// limitSQLiteHeap applies to the whole process, and must precede its first use of SQLite.
func limitSQLiteHeap() error {
	tls := libc.NewTLS()
	defer tls.Close()
	on := libc.NewVaList(int32(1))
	defer libc.Xfree(tls, on)
	// The limit needs SQLite's count of its memory, which the driver is built without.
	if sqlite3.Xsqlite3_config(tls, sqlite3.SQLITE_CONFIG_MEMSTATUS, on) != sqlite3.SQLITE_OK {
		return errors.New("SQLite's memory cannot be limited, because it is in use already")
	}
	sqlite3.Xsqlite3_hard_heap_limit64(tls, subprocessMemoryBytes)
	return nil
}

// allowedPragmas are those that dumps and schema queries use. Others could move temporary data to disk.
var allowedPragmas = []string{"foreign_keys", "table_info", "table_xinfo", "index_list", "index_info", "foreign_key_list"}

func (db *memoryDB) authorize(action sqlite.AuthorizerActionCode, name, _, _, _ string) sqlite.AuthorizerReturnCode {
	reads := []sqlite.AuthorizerActionCode{sqlite.AuthSelect, sqlite.AuthRead, sqlite.AuthFunction, sqlite.AuthRecursive}
	allowed := !db.readOnly || slices.Contains(reads, action)
	if action == sqlite.AuthPragma {
		allowed = slices.Contains(allowedPragmas, strings.ToLower(name))
	}
	if !allowed || action == sqlite.AuthAttach { // VACUUM attaches too.
		return sqlite.AuthorizerDeny
	}
	return sqlite.AuthorizerOK
}

func (db *memoryDB) query(text string) (resultSet, error) {
	query, err := parseSingleQuery(text)
	if err != nil {
		return resultSet{}, err
	}
	var columns []sqlite.ColumnInfo
	err = db.conn.Raw(func(conn any) (err error) {
		columns, err = conn.(interface {
			ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
		}).ColumnInfo(query)
		return err
	})
	if err != nil {
		return resultSet{}, err
	}
	// The driver rewrites the text of a column that is declared as a date. A unary plus drops the declaration.
	names := make([]string, len(columns))
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	rows, err := db.conn.QueryContext(context.Background(), fmt.Sprintf(
		"WITH checked_rows(%s) AS (%s) SELECT +%s FROM checked_rows", strings.Join(names, ", "), query, strings.Join(names, ", +")))
	if err != nil {
		return resultSet{}, err
	}
	defer func() { _ = rows.Close() }()
	return readResultSet(rows, len(columns))
}

func readResultSet(rows *sql.Rows, columns int) (resultSet, error) {
	result, size := resultSet{columnCount: columns}, 0
	cells, targets := make([]string, columns), make([]any, columns)
	for i := range cells {
		targets[i] = (*sqlLiteral)(&cells[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return resultSet{}, err
		}
		row := strings.Join(cells, ", ")
		size += len(row)
		if size > maxResultBytes || len(result.rows) == maxResultRows {
			return resultSet{}, fmt.Errorf("it gives more than %d rows or %d MB", maxResultRows, maxResultBytes>>20)
		}
		result.rows = append(result.rows, row)
	}
	return result, rows.Err()
}

// sqlLiteral is a value as an SQL literal, in which 2 and 2.0 are the same and '2' is not.
type sqlLiteral string

// Scan implements sql.Scanner.
func (c *sqlLiteral) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		*c = "NULL"
	case string:
		*c = sqlLiteral("'" + strings.ReplaceAll(value, "'", "''") + "'")
	case []byte:
		*c = sqlLiteral(fmt.Sprintf("x'%x'", value))
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return c.Scan(int64(value))
		}
		*c = sqlLiteral(strconv.FormatFloat(value, 'g', floatDigits, 64))
	default:
		*c = sqlLiteral(fmt.Sprint(value))
	}
	return nil
}
