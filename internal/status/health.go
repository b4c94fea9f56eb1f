package status

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/autoagent/autoagent/internal/secret"
)

// livenessTimeout is how long the loop may go without an iteration and still be healthy.
const livenessTimeout = 30 * time.Second

// Iteration is the outcome of one iteration of the agent's loop.
type Iteration struct {
	Err      error
	IsLeader bool
	// HasRecentScan is set if at least one market's last successful scan is recent.
	HasRecentScan bool
	// Attempts are this node's unfinished attempts.
	Attempts []Activity
}

// Health is the body of /healthz.
type Health struct {
	Healthy bool   `json:"healthy"`
	Reason  string `json:"reason,omitempty"`
}

// HealthMonitor derives the node's health from its loop's iterations. The zero value is ready, and safe for concurrent use.
type HealthMonitor struct {
	mu   sync.Mutex
	last Iteration
	// The times have no monotonic clock, so that a suspended machine's downtime counts.
	// followedAt is the last successful iteration as a follower, which does not scan.
	iteratedAt, followedAt time.Time
	loopEnded              bool
}

// RecordIteration is called after each iteration.
func (m *HealthMonitor) RecordIteration(iteration Iteration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last, m.iteratedAt = iteration, time.Now().Round(0)
	if iteration.Err == nil && !iteration.IsLeader {
		m.followedAt = m.iteratedAt
	}
}

// RecordLoopEnd is called when the loop has returned, after which the lack of iterations is no failure.
func (m *HealthMonitor) RecordLoopEnd() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.loopEnded = true
}

// IteratedAt is the end of the last iteration, or zero before the first.
func (m *HealthMonitor) IteratedAt() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.iteratedAt
}

// CheckLoop returns the last iteration's error, or an error if the running loop has not finished one within timeout.
func (m *HealthMonitor) CheckLoop(timeout time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.loopEnded:
		return nil
	case !m.iteratedAt.IsZero() && time.Since(m.iteratedAt) > timeout:
		return fmt.Errorf("the loop has not run since %s", m.iteratedAt.Format(time.RFC3339))
	}
	return m.last.Err
}

// Check returns the current health.
func (m *HealthMonitor) Check() Health {
	if err := m.CheckLoop(livenessTimeout); err != nil {
		return Health{Reason: secret.Redact(err.Error())}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	stuckIndex := slices.IndexFunc(m.last.Attempts, func(a Activity) bool { return a.Stuck != "" })
	switch {
	case m.iteratedAt.IsZero():
		return Health{Reason: "starting"}
	case m.loopEnded && (m.last.Err != nil || time.Since(m.iteratedAt) > livenessTimeout):
		return Health{Reason: "stopping"}
	case stuckIndex >= 0:
		stuck := &m.last.Attempts[stuckIndex]
		return Health{Reason: fmt.Sprintf("attempt %d is stuck: %s", stuck.AttemptID, secret.Redact(stuck.Stuck))}
	case !m.last.HasRecentScan && time.Since(m.followedAt) > livenessTimeout: // a new leader has that long for its first scan
		return Health{Reason: "no market has had a good scan lately"}
	}
	return Health{Healthy: true}
}

// Problem is Check's reason, except that it is empty during startup.
func (m *HealthMonitor) Problem() string {
	if m.IteratedAt().IsZero() {
		return ""
	}
	return m.Check().Reason
}

// ServeHTTP serves /healthz.
func (m *HealthMonitor) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	health := m.Check()
	w.Header().Set("Content-Type", "application/json")
	if !health.Healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(health) // fails only if the client has disconnected
}
