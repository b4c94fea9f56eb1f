package chain

import (
	"context"
	"sync"
	"time"
)

// contextMutex is a mutex whose waiters can be cancelled through their context.
type contextMutex struct {
	once sync.Once
	slot chan struct{}
}

func (t *contextMutex) lock(ctx context.Context) error {
	t.once.Do(func() { t.slot = make(chan struct{}, 1) })
	select {
	case t.slot <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *contextMutex) unlock() { <-t.slot }

// Cache caches one value, and lets concurrent callers share one read. The zero value is ready for use.
type Cache[T any] struct {
	mu     contextMutex
	value  T
	err    error
	readAt time.Time
}

// Get returns the cached value if it is younger than maxAge, and otherwise calls read.
func (m *Cache[T]) Get(ctx context.Context, maxAge time.Duration, read func() (T, error)) (T, error) {
	return m.getIfFresh(ctx, func(_ T, age time.Duration) bool { return age < maxAge }, read)
}

func (m *Cache[T]) getIfFresh(ctx context.Context, fresh func(T, time.Duration) bool, read func() (T, error)) (value T, err error) {
	requestedAt := time.Now()
	if err := m.mu.lock(ctx); err != nil {
		return value, err
	}
	defer m.mu.unlock()
	// Callers that waited during a failed read share its error, or each would wait for the same timeouts in turn.
	if m.err != nil && m.readAt.After(requestedAt) {
		return value, m.err
	}
	if m.err == nil && !m.readAt.IsZero() && fresh(m.value, time.Since(m.readAt)) {
		return m.value, nil
	}
	if value, err = read(); ctx.Err() == nil {
		m.value, m.err, m.readAt = value, err, time.Now()
	}
	return value, err
}
