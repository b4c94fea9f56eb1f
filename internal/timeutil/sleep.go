// Package timeutil provides a cancellable sleep.
package timeutil

import (
	"context"
	"time"
)

// Sleep waits for duration or until ctx is done, and returns ctx.Err().
func Sleep(ctx context.Context, duration time.Duration) error {
	if duration > 0 {
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
