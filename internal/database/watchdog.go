package database

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// responseTimeout bounds each wait for PostgreSQL. It is below LeaseDuration, so a node reports a hang before it is evicted.
	responseTimeout = 8 * time.Second
	// bulkResponseTimeout applies instead while a statement may scan or copy a whole table.
	bulkResponseTimeout = 10 * time.Minute
)

// errUnresponsive is the error of every call from a response timeout until the server responds again.
var errUnresponsive = fmt.Errorf("PostgreSQL did not respond within %s", responseTimeout)

// watchdog is a circuit breaker for a PostgreSQL server that hangs. TCP keepalives do not detect that, because the
// server's kernel answers them. It works on sockets, so it also bounds commits, pings and River's statements.
//
// The first request that times out closes every connection. Dials then fail at once until a probe gets a response,
// so that the timeouts of consecutive calls, as during shutdown, do not add up.
type watchdog struct {
	// probeConfig has the dialer without the watchdog.
	probeConfig *pgconn.Config
	// bulkCount is the number of operations in progress that need bulkResponseTimeout.
	bulkCount atomic.Int32
	// ctx ends the probing once stop is called.
	ctx  context.Context
	stop context.CancelFunc

	mu          sync.Mutex // guards the fields below
	connections map[*watchedConn]struct{}
	tripped     bool
}

func newWatchdog(settings *pgconn.Config) *watchdog {
	w := &watchdog{probeConfig: settings.Copy(), connections: map[*watchedConn]struct{}{}}
	w.ctx, w.stop = context.WithCancel(context.Background())
	return w
}

// dial opens a connection on which each read and write has a timeout.
func (w *watchdog) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if w.isTripped() {
		return nil, errUnresponsive
	}
	socket, err := w.probeConfig.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn := &watchedConn{Conn: socket, watchdog: w}
	conn.timer = time.AfterFunc(bulkResponseTimeout, conn.handleTimeout)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.connections[conn] = struct{}{}
	return conn, nil
}

func (w *watchdog) isTripped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tripped
}

// trip aborts every connection, unless the one that timed out has been closed meanwhile.
func (w *watchdog) trip(timedOut *watchedConn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, isOpen := w.connections[timedOut]; !isOpen {
		return
	}
	for conn := range w.connections {
		conn.abort()
	}
	clear(w.connections)
	if !w.tripped {
		w.tripped = true
		go w.probeUntilResponse()
	}
}

// probeUntilResponse resets the breaker at the first result other than a timeout: a refusal blocks no caller either.
func (w *watchdog) probeUntilResponse() {
	for timedOut := true; timedOut && w.ctx.Err() == nil; {
		conn, err := pgconn.ConnectConfig(w.ctx, w.probeConfig)
		if timedOut = pgconn.Timeout(err); err == nil {
			_ = conn.Close(w.ctx) // the socket is closed even on an error
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tripped = false
}

// watchedConn is a socket to the server.
type watchedConn struct {
	net.Conn
	watchdog *watchdog
	// timer runs from a write until bytes are read, and during each read.
	timer *time.Timer
	// awaitingResponse is true from a write until bytes are read.
	awaitingResponse atomic.Bool
	aborted          atomic.Bool
}

func (c *watchedConn) Read(buffer []byte) (int, error) {
	c.restartTimer()
	byteCount, err := c.Conn.Read(buffer)
	if byteCount > 0 {
		c.timer.Stop()
		c.awaitingResponse.Store(false)
	}
	return byteCount, c.translateError(err)
}

func (c *watchedConn) Write(buffer []byte) (int, error) {
	c.awaitingResponse.Store(true)
	c.restartTimer()
	byteCount, err := c.Conn.Write(buffer)
	return byteCount, c.translateError(err)
}

func (c *watchedConn) Close() error {
	c.timer.Stop()
	c.watchdog.mu.Lock()
	defer c.watchdog.mu.Unlock()
	delete(c.watchdog.connections, c)
	return c.Conn.Close()
}

func (c *watchedConn) restartTimer() {
	if c.watchdog.bulkCount.Load() > 0 {
		c.timer.Reset(bulkResponseTimeout)
	} else {
		c.timer.Reset(responseTimeout)
	}
}

// handleTimeout trips the breaker only for an unanswered request, because pgx can leave a read pending on an idle connection.
func (c *watchedConn) handleTimeout() {
	if c.awaitingResponse.Load() {
		c.watchdog.trip(c)
	}
	c.abort()
}

func (c *watchedConn) abort() {
	c.aborted.Store(true)
	_ = c.Conn.Close() // pending and later calls report errUnresponsive
}

func (c *watchedConn) translateError(err error) error {
	if err != nil && c.aborted.Load() {
		return errUnresponsive
	}
	return err
}
