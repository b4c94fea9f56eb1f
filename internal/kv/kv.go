// Package kv stores small JSON values that need no table, such as cursors, caches and requests to the service.
package kv

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/autoagent/autoagent/internal/database"
)

// Execer is a *database.DB, which commits each statement, or a *database.Tx.
type Execer interface {
	Exec(ctx context.Context, query string, args ...any) error
}

// Get decodes the value stored under key into value, and reports whether the key exists.
func Get(ctx context.Context, q database.Querier, key string, value any) (found bool, err error) {
	err = q.QueryRowContext(ctx, `SELECT value FROM notes WHERE key = $1`, key).Scan(database.AsJSON(&value))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("read key %q: %w", key, err)
	}
	return err == nil, nil
}

// Set stores value as JSON under key.
func Set(ctx context.Context, e Execer, key string, value any) error {
	return e.Exec(ctx, `INSERT INTO notes (key, value) VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET value = excluded.value`, key, database.AsJSON(&value))
}

// Delete removes key, if it exists.
func Delete(ctx context.Context, e Execer, key string) error {
	return e.Exec(ctx, `DELETE FROM notes WHERE key = $1`, key)
}
