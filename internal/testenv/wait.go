package testenv

import (
	"testing"
	"time"
)

const (
	waitTimeout  = 2 * time.Minute
	pollInterval = 10 * time.Millisecond
)

// WaitUntil polls condition on the calling goroutine, and fails the test if it is still false after two minutes.
// It is for state with no signal to wait on, such as another process's. description completes "timed out waiting until".
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %s waiting until %s", waitTimeout, description)
		}
	}
}
