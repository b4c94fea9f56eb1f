package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// batchWindow is how long a batch accepts more writes. It bounds the latency that they add to the first.
const batchWindow = 4 * time.Millisecond

// Tx is a write transaction. Only one is open at a time among all processes, so keep it short, and read through it rather than
// through the DB.
type Tx struct {
	*sql.Tx
	DB *DB
	// Now is the time at which the transaction began.
	Now time.Time
}

// QueryContext ignores cancellation, which would roll back the other writes of the batch.
func (tx *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.Tx.QueryContext(context.WithoutCancel(ctx), query, args...)
}

// QueryRowContext ignores cancellation, like QueryContext.
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.Tx.QueryRowContext(context.WithoutCancel(ctx), query, args...)
}

// batch is a database transaction that queued writes share (group commit). They run sequentially and commit once.
type batch struct {
	tx        *sql.Tx
	startedAt time.Time
	// err is the commit's error, valid once done is closed.
	done chan struct{}
	err  error
}

// Write runs fn in a transaction. If fn returns nil, Write returns once the changes are durable; otherwise they are rolled back.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b, err := db.runInBatch(ctx, fn)
	if err != nil {
		return err
	}
	// Reacquiring writeLock lets the writes that are already waiting join the batch first.
	select {
	case <-b.done:
	case db.writeLock <- struct{}{}:
		if db.batch == b {
			db.commitBatch()
		}
		<-db.writeLock
	}
	return b.err
}

// runInBatch runs fn in the open batch, or in a new one.
func (db *DB) runInBatch(ctx context.Context, fn func(*Tx) error) (b *batch, err error) {
	select {
	case db.writeLock <- struct{}{}:
		defer func() { <-db.writeLock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if db.batch != nil && time.Since(db.batch.startedAt) > batchWindow {
		db.commitBatch()
	}
	isFirst := db.batch == nil
	if isFirst {
		err = db.beginBatch(ctx)
	} else {
		err = db.execBatchStatement(ctx, `SAVEPOINT member`)
	}
	if err != nil {
		return nil, db.wrapUnavailable(err)
	}

	succeeded := false
	defer func() { // also rolls back after a panic
		if !succeeded && db.rollBackWrite(ctx, isFirst) != nil { // the connection is lost, or SQLite has aborted the transaction
			err = db.wrapUnavailable(err)
		}
	}()
	err = fn(&Tx{Tx: db.batch.tx, DB: db, Now: db.Now()})
	succeeded = err == nil
	return db.batch, err
}

func (db *DB) beginBatch(ctx context.Context) error {
	// A commit that a cancelled context interrupts has an unknown outcome, so it is never interrupted.
	tx, err := db.Writer.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := db.serialize(ctx, tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	db.batch = &batch{tx: tx, startedAt: time.Now(), done: make(chan struct{})}
	return nil
}

// rollBackWrite rolls back the latest write of the batch.
func (db *DB) rollBackWrite(ctx context.Context, isFirst bool) error {
	if !isFirst {
		return db.execBatchStatement(ctx, `ROLLBACK TO SAVEPOINT member`)
	}
	defer db.finishBatch(nil)
	return db.batch.tx.Rollback()
}

// execBatchStatement runs a statement, and aborts the whole batch if it fails.
func (db *DB) execBatchStatement(ctx context.Context, statement string) error {
	_, err := db.batch.tx.ExecContext(context.WithoutCancel(ctx), statement)
	if err != nil {
		_ = db.batch.tx.Rollback()
		db.finishBatch(err)
	}
	return err
}

func (db *DB) commitBatch() { db.finishBatch(db.batch.tx.Commit()) }

func (db *DB) finishBatch(err error) {
	if err != nil {
		db.batch.err = db.wrapUnavailable(err)
	}
	close(db.batch.done)
	db.batch = nil
}

func (db *DB) wrapUnavailable(err error) error {
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w %s, so check that it can be reached, and its disk's free space and permissions: %w", ErrUnavailable, db.Location, err)
}

// WriteBulk is Write with extended timeouts, for work on whole tables.
func (db *DB) WriteBulk(ctx context.Context, fn func(*Tx) error) error {
	defer db.ExtendTimeout()()
	return db.Write(ctx, func(tx *Tx) error {
		if db.IsShared() {
			if err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
				return err
			}
		}
		return fn(tx)
	})
}
