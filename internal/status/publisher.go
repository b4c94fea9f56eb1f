package status

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// Publisher passes events to the log and to subscribers. It is safe for concurrent use.
type Publisher struct {
	queue *logQueue

	mu          sync.RWMutex
	subscribers []func(Event)
}

// NewPublisher returns a publisher that writes to log without ever waiting for it. The caller must Close it.
func NewPublisher(log zerolog.Logger) *Publisher { return &Publisher{queue: newLogQueue(log)} }

// Subscribe has handle called with each later event, on the publishing goroutine. handle must not block.
func (p *Publisher) Subscribe(handle func(Event)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.subscribers = append(p.subscribers, handle)
}

// Publish returns immediately.
func (p *Publisher) Publish(events ...Event) {
	p.mu.RLock()
	subscribers := p.subscribers
	p.mu.RUnlock()
	for _, event := range events {
		p.queue.push(logEntry{time: event.Time, level: event.Level, record: event.Record})
		for _, handle := range subscribers {
			handle(event)
		}
	}
}

// Logger returns a logger for the diagnostic messages of other packages. Each of its lines is published as an event.
func (p *Publisher) Logger() zerolog.Logger {
	return zerolog.New(p).Level(min(p.queue.log.GetLevel(), zerolog.InfoLevel))
}

// Write implements io.Writer for Logger.
func (p *Publisher) Write(record []byte) (int, error) {
	p.Publish(DecodeEvent(string(record), time.Now()))
	return len(record), nil
}

// DroppedCount is the number of events that the log has lost because it was blocked.
func (p *Publisher) DroppedCount() int64 { return p.queue.droppedCount.Load() }

// Close flushes the log, unless that is blocked.
func (p *Publisher) Close() { p.queue.Close() }
