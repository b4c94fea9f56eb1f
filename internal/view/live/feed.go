// Package live holds the recent events and the latest snapshot of an agent, for the terminal, `watch` and the dashboard.
package live

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/strategy"
)

const (
	// historyLength is how many lines a feed retains for a slow reader.
	historyLength = 2000
	// watchTimeout is how long a reader counts as active after its last read.
	watchTimeout = 10 * time.Second
)

// Feed is what the views read. A reader never blocks a writer. The zero value is ready, and safe for concurrent use.
type Feed struct {
	// Ledger receives a view's commands. It is nil until the agent has started, and in a dry run.
	Ledger atomic.Pointer[ledger.Ledger]

	droppedCount atomic.Int64

	mu       sync.Mutex
	snapshot status.Snapshot
	lines    []Line
	lastSeq  int64
	window   decisionWindow
	changed  chan struct{}
	readAt   time.Time
}

type feedKey struct{}

// WithFeed returns a context under which agent.Run fills feed. It keeps this internal type out of the public API.
func WithFeed(ctx context.Context, feed *Feed) context.Context {
	return context.WithValue(ctx, feedKey{}, feed)
}

// FeedFromContext returns the feed given to WithFeed, or else a new one.
func FeedFromContext(ctx context.Context) *Feed {
	feed, _ := ctx.Value(feedKey{}).(*Feed)
	return cmp.Or(feed, &Feed{})
}

// AddEvent appends a line for an event of this process, unless it is a debug message or is aggregated.
func (f *Feed) AddEvent(event status.Event) {
	if decision, ok := event.Details.(*strategy.Decision); event.Level < zerolog.InfoLevel || ok && !f.countDecision(decision.Reason) {
		return
	}
	if event.Kind == status.KindStop {
		f.flushWindow()
	}
	line := newLine(event)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.appendLocked(line)
}

// SetSnapshot replaces the snapshot.
func (f *Feed) SetSnapshot(snapshot status.Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !reflect.DeepEqual(&f.snapshot, &snapshot) {
		f.snapshot = snapshot
		f.notifyLocked()
	}
}

// ReadSnapshot returns the latest snapshot. It marks the feed as watched, so that the other nodes of a fleet relay their events.
func (f *Feed) ReadSnapshot() status.Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readAt = time.Now()
	return f.snapshot
}

// IsWatched reports whether ReadSnapshot was called within watchTimeout.
func (f *Feed) IsWatched() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Since(f.readAt) < watchTimeout
}

// ListLines returns the retained lines with a Seq above afterSeq, oldest first.
func (f *Feed) ListLines(afterSeq int64) []Line {
	f.mu.Lock()
	defer f.mu.Unlock()
	count := max(min(f.lastSeq-afterSeq, int64(len(f.lines)), historyLength), 0)
	return slices.Clone(f.lines[len(f.lines)-int(count):])
}

// ReadLines is ListLines for a reader that displays every line. It counts those that were evicted unread, and reports them in a first line.
func (f *Feed) ReadLines(afterSeq int64) []Line {
	lines := f.ListLines(afterSeq)
	if len(lines) == 0 || lines[0].Seq == afterSeq+1 {
		return lines
	}
	missedCount := lines[0].Seq - afterSeq - 1
	f.droppedCount.Add(missedCount)
	return slices.Insert(lines, 0, newMissedLine(missedCount))
}

// DroppedCount is the number of lines that ReadLines has skipped.
func (f *Feed) DroppedCount() int64 { return f.droppedCount.Load() }

// Changed is closed at the next change to the snapshot or the lines. Call it before reading them.
func (f *Feed) Changed() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	return f.changed
}

func (f *Feed) notifyLocked() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

func (f *Feed) appendLocked(line Line) {
	if len(f.lines) == 2*historyLength {
		f.lines = slices.Delete(f.lines, 0, historyLength)
	}
	f.lastSeq++
	line.Seq = f.lastSeq
	f.lines = append(f.lines, line)
	f.notifyLocked()
}
