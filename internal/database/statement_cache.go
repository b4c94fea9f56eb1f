package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// maxCachedStatements limits a connection's cache. The ledger and River together use fewer.
const maxCachedStatements = 256

// openWithStatementCache opens a SQLite pool whose connections parse each statement once, as pgx's do.
// Parsing and planning cost several times what running one of the ledger's statements does.
func openWithStatementCache(source string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(source)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(cachingConnector{connector}), nil
}

type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &cachingConn{conn.(sqliteConn), map[string]sqliteStmt{}}, nil
}

// sqliteConn and sqliteStmt are the interfaces that the driver's types implement.
type (
	sqliteConn interface {
		driver.Conn
		driver.ConnBeginTx
		driver.ConnPrepareContext
		driver.SessionResetter
		driver.Validator
	}
	sqliteStmt interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
	}
)

type cachingConn struct {
	sqliteConn
	// idle excludes the statements in use, so a query can run again while its rows are being read.
	idle map[string]sqliteStmt
}

func (c *cachingConn) acquireStatement(ctx context.Context, query string) (sqliteStmt, error) {
	if stmt, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return stmt, nil
	}
	stmt, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.(sqliteStmt), nil
}

func (c *cachingConn) releaseStatement(query string, stmt sqliteStmt) {
	if _, isDuplicate := c.idle[query]; isDuplicate || len(c.idle) >= maxCachedStatements {
		c.clearCache()
	}
	c.idle[query] = stmt
}

func (c *cachingConn) clearCache() {
	for _, stmt := range c.idle {
		_ = stmt.Close() // it can only repeat the error of its last use
	}
	clear(c.idle)
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.acquireStatement(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.releaseStatement(query, stmt)
	return stmt.ExecContext(ctx, args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.acquireStatement(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args)
	if err != nil {
		return nil, errors.Join(err, stmt.Close())
	}
	return preparedRows{rows, c, query, stmt}, nil
}

func (c *cachingConn) Close() error {
	c.clearCache()
	return c.sqliteConn.Close()
}

type preparedRows struct {
	driver.Rows
	conn  *cachingConn
	query string
	stmt  sqliteStmt
}

func (r preparedRows) Close() error {
	defer r.conn.releaseStatement(r.query, r.stmt)
	return r.Rows.Close()
}
