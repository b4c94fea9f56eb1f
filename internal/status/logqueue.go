package status

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/secret"
)

const (
	// maxQueuedBytes holds the burst of decisions from a market of 100,000 prompts.
	maxQueuedBytes = 64 << 20
	// StallTimeout is how long an exit waits for one blocked write or callback.
	StallTimeout = 2 * time.Second
	// flushTimeout bounds the wait for a writer that is slow but not blocked.
	flushTimeout = 10 * time.Second
)

type eventTimeKey struct{}

// NewLogger returns a logger that writes JSON lines to w, with secrets redacted.
// A line that arrives through a Publisher has the time of its event, not of its write.
func NewLogger(w io.Writer) zerolog.Logger {
	addTime := func(e *zerolog.Event, _ zerolog.Level, _ string) {
		if eventTime, ok := e.GetCtx().Value(eventTimeKey{}).(time.Time); ok {
			e.Time(zerolog.TimestampFieldName, eventTime)
		} else {
			e.Timestamp()
		}
	}
	return zerolog.New(zerolog.SyncWriter(secret.NewRedactingWriter(w))).Level(zerolog.InfoLevel).Hook(zerolog.HookFunc(addTime))
}

// logQueue writes JSON records to a logger from its own goroutine, so a blocked logger never blocks a caller.
// When it is full it drops new records, and logs their count at the position of the gap.
type logQueue struct {
	log zerolog.Logger
	// written receives after each write. done is closed when the goroutine has ended.
	written, done chan struct{}
	droppedCount  atomic.Int64

	mu          sync.Mutex
	nonEmpty    sync.Cond
	entries     []logEntry
	queuedBytes int
	closed      bool
}

// logEntry is a record, or a gap of droppedCount records.
type logEntry struct {
	time         time.Time
	level        zerolog.Level
	record       string
	droppedCount int
}

// newLogQueue starts a queue in front of log. The caller must Close it.
func newLogQueue(log zerolog.Logger) *logQueue {
	q := &logQueue{log: log, written: make(chan struct{}, 1), done: make(chan struct{})}
	q.nonEmpty.L = &q.mu
	go q.run()
	return q
}

func (q *logQueue) push(entry logEntry) {
	if entry.level < q.log.GetLevel() {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.nonEmpty.Signal()
	if q.queuedBytes+len(entry.record) <= maxQueuedBytes {
		q.entries, q.queuedBytes = append(q.entries, entry), q.queuedBytes+len(entry.record)
		return
	}
	q.droppedCount.Add(1)
	if len(q.entries) == 0 || q.entries[len(q.entries)-1].droppedCount == 0 {
		q.entries = append(q.entries, logEntry{time: entry.time})
	}
	q.entries[len(q.entries)-1].droppedCount++
}

// pop blocks until there is an entry. It returns false once the queue is closed and empty.
func (q *logQueue) pop() (logEntry, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.entries) == 0 {
		if q.closed {
			return logEntry{}, false
		}
		q.nonEmpty.Wait()
	}
	entry := q.entries[0]
	q.entries[0] = logEntry{}
	q.entries, q.queuedBytes = q.entries[1:], q.queuedBytes-len(entry.record)
	return entry, true
}

func (q *logQueue) run() {
	defer close(q.done)
	for entry, ok := q.pop(); ok; entry, ok = q.pop() {
		q.writeEntry(entry)
		select {
		case q.written <- struct{}{}:
		default:
		}
	}
}

func (q *logQueue) writeEntry(entry logEntry) {
	ctx := context.WithValue(context.Background(), eventTimeKey{}, entry.time)
	if entry.droppedCount > 0 {
		q.log.WithLevel(max(zerolog.WarnLevel, q.log.GetLevel())).Ctx(ctx).Str("event", "dropped").Int("lines", entry.droppedCount).
			Msgf("%d log lines were dropped because the output was blocked; `autoagent attempts` lists every attempt", entry.droppedCount)
		return
	}
	WriteRecord(q.log.WithLevel(entry.level).Ctx(ctx), entry.record)
}

// Close flushes the queue. It discards the remainder when one write blocks for StallTimeout, or after flushTimeout.
func (q *logQueue) Close() {
	q.mu.Lock()
	q.closed = true
	q.nonEmpty.Signal()
	q.mu.Unlock()
	for deadline, flushing := time.After(flushTimeout), true; flushing; {
		select {
		case <-q.written:
		case <-q.done:
			return
		case <-time.After(StallTimeout):
			flushing = false
		case <-deadline:
			flushing = false
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.entries = nil
}
