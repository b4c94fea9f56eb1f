package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/secret"
)

// Querier is a DB, a transaction or a connection.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// ForEachRow calls visit for every row of a query. columns returns the scan destinations within a T.
func ForEachRow[T any](ctx context.Context, q Querier, columns func(*T) []any, visit func(T) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return wrapReadError(query, err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var value T
		if err := rows.Scan(columns(&value)...); err != nil {
			return wrapReadError(query, err)
		}
		if err := visit(value); err != nil {
			return err
		}
	}
	return wrapReadError(query, rows.Err())
}

// tablePattern finds the first table in a statement, for error messages.
var tablePattern = regexp.MustCompile(`(?:FROM|INTO|UPDATE) "?(\w+)`)

func findTableName(query string) string {
	if match := tablePattern.FindStringSubmatch(query); match != nil {
		return "table " + match[1]
	}
	return "database"
}

func wrapReadError(query string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("read %s: %w", findTableName(query), err)
}

// QueryRows returns every row of a query.
func QueryRows[T any](ctx context.Context, q Querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	values := []T{}
	err := ForEachRow(ctx, q, columns, func(value T) error { values = append(values, value); return nil }, query, args...)
	return values, err
}

// ScanPages is ForEachRow for a query of the IDs from $1 to $2, with no read open while visit runs. An open read would block
// SQLite's checkpoints and PostgreSQL's vacuum for as long as visit blocks, as it does on a full pipe.
func ScanPages[T any](ctx context.Context, db *DB, columns func(*T) []any, visit func(T) error, query string, firstID, lastID int64) error {
	const pageSize = 1000
	for ; firstID <= lastID; firstID += pageSize {
		page, err := QueryRows(ctx, db, columns, query, firstID, min(firstID+pageSize-1, lastID))
		if err != nil {
			return err
		}
		for _, value := range page {
			if err := visit(value); err != nil {
				return err
			}
		}
	}
	return nil
}

// QueryRow returns the first row of a query, or ErrNotFound.
func QueryRow[T any](ctx context.Context, q Querier, columns func(*T) []any, query string, args ...any) (T, error) {
	var value T
	err := q.QueryRowContext(ctx, query, args...).Scan(columns(&value)...)
	if errors.Is(err, sql.ErrNoRows) {
		return value, ErrNotFound
	}
	return value, wrapReadError(query, err)
}

// SingleColumn is the columns function of a query that selects one scalar.
func SingleColumn[T any](value *T) []any { return []any{value} }

// QueryContext runs a query on the reader pool.
func (db *DB) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return db.Reader.QueryContext(ctx, query, args...)
}

// QueryRowContext runs a single-row query on the reader pool.
func (db *DB) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return db.Reader.QueryRowContext(ctx, query, args...)
}

// JSONColumn is the columns function of a query that selects one JSON value.
func JSONColumn[T any](value *T) []any { return []any{AsJSON(value)} }

// Exec runs one statement in its own write transaction.
func (db *DB) Exec(ctx context.Context, query string, args ...any) error {
	return db.Write(ctx, func(tx *Tx) error { return tx.Exec(ctx, query, args...) })
}

// Exec runs one statement. Cancelling ctx does not interrupt it.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) error {
	_, err := tx.ExecMatched(ctx, query, args...)
	return err
}

// ExecMatched is Exec, and reports whether the statement affected any row.
func (tx *Tx) ExecMatched(ctx context.Context, query string, args ...any) (bool, error) {
	result, err := tx.ExecContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return false, fmt.Errorf("write to %s of ledger %s failed, so check its disk's free space and permissions: %w", findTableName(query), tx.DB.Location, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// NextID returns the column's maximum plus one. Writes are serialized, so no sequence is needed.
func (tx *Tx) NextID(ctx context.Context, table, column string) (int64, error) {
	return QueryRow(ctx, tx, SingleColumn[int64], "SELECT COALESCE(MAX("+column+"), 0) + 1 FROM "+table)
}

// AsJSON stores and scans a value as JSON text.
func AsJSON[T any](value *T) JSONValue[T] { return JSONValue[T]{value} }

// JSONValue is a driver.Valuer and an sql.Scanner.
type JSONValue[T any] struct{ value *T }

// Value implements driver.Valuer.
func (c JSONValue[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

// Scan implements sql.Scanner.
func (c JSONValue[T]) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("scan JSON column: expected a string, got %T", src)
	}
	return json.Unmarshal([]byte(text), c.value)
}

// AsTime scans Unix microseconds into at.
func AsTime(at *time.Time) sql.Scanner { return timeColumn{at} }

type timeColumn struct{ at *time.Time }

func (c timeColumn) Scan(src any) error {
	micros, ok := src.(int64)
	if !ok {
		return fmt.Errorf("scan time column: expected an int64, got %T", src)
	}
	*c.at = time.UnixMicro(micros).UTC()
	return nil
}

// FormatPlaceholders returns "($1,$2),($3,$4)" for two rows of two columns.
func FormatPlaceholders(rows, columns int) string {
	var list strings.Builder
	for i := range rows * columns {
		switch {
		case i == 0:
			list.WriteString("(")
		case i%columns == 0:
			list.WriteString("),(")
		default:
			list.WriteString(",")
		}
		fmt.Fprintf(&list, "$%d", i+1)
	}
	return list.String() + ")"
}

// SanitizeText redacts secrets from untrusted text, and applies ToPostgresText.
func SanitizeText(text string) string {
	return ToPostgresText(secret.Redact(text))
}

// ToPostgresText replaces NUL bytes and invalid UTF-8, which a PostgreSQL text column rejects.
func ToPostgresText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// ReadSnapshot runs fn in a read-only snapshot, which blocks no writer.
func (db *DB) ReadSnapshot(ctx context.Context, fn func(Querier) error) error {
	snapshot, err := db.Reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }()
	return fn(snapshot)
}
