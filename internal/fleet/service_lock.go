package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/autoagent/autoagent/internal/database"
)

// ErrServiceRunning means that another service has this ledger.
var ErrServiceRunning = errors.New("another autoagent service is running on this ledger")

// LockService prevents any service from starting, until unlock is called or the process exits.
func (f *Fleet) LockService(ctx context.Context) (unlock func(), err error) {
	// On SQLite, IsServiceRunning briefly takes a shared lock, which the timeout outlasts.
	unlock, err = f.db.Lock(ctx, database.ServiceLock, time.Second)
	if err == nil && unlock == nil {
		return nil, f.newServiceRunningError()
	}
	return unlock, err
}

func (f *Fleet) newServiceRunningError() error {
	advice := "give this one its own --data-dir"
	if f.db.IsShared() {
		advice = "to have a fleet practise, let each node join one `autoagent market serve`"
	}
	return fmt.Errorf("%w (%s): end it with `autoagent stop`, or %s", ErrServiceRunning, f.db.Location, advice)
}

// IsServiceRunning reports whether any process holds the service lock.
func (f *Fleet) IsServiceRunning(ctx context.Context) (bool, error) {
	if f.member.Load() != nil {
		return true, nil
	}
	return f.db.IsLocked(ctx, database.ServiceLock)
}

// RiverDriver is the driver for the River queue that shares the ledger's transactions.
func (f *Fleet) RiverDriver() riverdriver.Driver[*sql.Tx] {
	if m := f.member.Load(); m != nil {
		if p, ok := m.lock.(*sessionLock); ok {
			return riverdatabasesql.NewWithPgxListener(f.db.Writer, p.listeners)
		}
	}
	return f.db.RiverDriver
}

// serviceLock is a node's handle on the service lock, which is released when its process exits.
type serviceLock interface {
	// renew reacquires the lock if it was lost.
	renew(ctx context.Context) error
	release()
}

// acquireServiceLock acquires the service lock for a node. first means that no other process held it.
func (f *Fleet) acquireServiceLock(ctx context.Context, exclusive bool) (p serviceLock, first bool, err error) {
	if !f.db.IsShared() {
		unlock, err := f.LockService(ctx)
		if err != nil {
			return nil, false, err
		}
		return fileLock(unlock), true, nil
	}
	running, err := f.IsServiceRunning(ctx)
	if err != nil {
		return nil, false, err
	}
	lock := &sessionLock{fleet: f, exclusive: exclusive}
	lock.listeners, err = f.db.NewListenerPool(ctx)
	if err != nil {
		return nil, false, err
	}
	if err := lock.renew(ctx); err != nil {
		lock.release()
		return nil, false, err
	}
	return lock, !running, nil
}

type fileLock func()

func (fileLock) renew(context.Context) error { return nil }
func (unlock fileLock) release()             { unlock() }

// sessionLock is a PostgreSQL advisory lock on a connection of its own. A restart of the server drops it.
type sessionLock struct {
	fleet     *Fleet
	exclusive bool
	conn      *sql.Conn
	// listeners provides River's LISTEN connection.
	listeners *pgxpool.Pool
}

func (s *sessionLock) renew(ctx context.Context) (err error) {
	if s.conn != nil && s.conn.PingContext(ctx) == nil {
		return nil
	}
	s.closeConnection()
	if s.conn, err = s.fleet.db.Reader.Conn(ctx); err != nil {
		return err
	}
	query := `SELECT pg_try_advisory_lock_shared(hashtext($1))`
	if s.exclusive {
		query = `SELECT pg_try_advisory_lock(hashtext($1))`
	}
	locked, err := database.PollLock(ctx, time.Second, func() (bool, error) {
		return database.QueryRow(ctx, s.conn, database.SingleColumn[bool], query, database.AdvisoryLockKey(database.ServiceLock))
	})
	if !locked {
		s.closeConnection()
		return cmp.Or(err, s.fleet.newServiceRunningError())
	}
	return nil
}

// closeConnection releases the lock, and closes the connection instead of returning it to the pool.
func (s *sessionLock) closeConnection() {
	if s.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = s.conn.ExecContext(ctx, `SELECT pg_advisory_unlock_all()`) // closing releases it too, but asynchronously
	_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	s.conn = nil
}

func (s *sessionLock) release() {
	s.closeConnection()
	s.listeners.Close()
}
