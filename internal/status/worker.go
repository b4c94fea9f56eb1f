package status

import "time"

// Worker calls a function from its own goroutine, so a blocked function never blocks a sender.
// Values that arrive while the buffer is full replace the oldest. One goroutine sends and closes.
type Worker[T any] struct {
	values chan T
	done   chan struct{}
}

// StartWorker starts a worker that buffers up to capacity values for handle.
func StartWorker[T any](capacity int, handle func(T)) *Worker[T] {
	w := &Worker[T]{values: make(chan T, capacity), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for value := range w.values {
			handle(value)
		}
	}()
	return w
}

// Send returns immediately.
func (w *Worker[T]) Send(value T) {
	if len(w.values) == cap(w.values) {
		select {
		case <-w.values:
		default:
		}
	}
	w.values <- value
}

// Close waits up to StallTimeout for the buffered values to be handled, and then discards them.
func (w *Worker[T]) Close() {
	close(w.values)
	select {
	case <-w.done:
	case <-time.After(StallTimeout):
		for range w.values {
		}
	}
}
