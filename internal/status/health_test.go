package status

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHealthRequiresRecentIterationAndScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m HealthMonitor
		require.Equal(t, Health{Reason: "starting"}, m.Check())
		require.Empty(t, m.Problem())
		m.RecordIteration(Iteration{IsLeader: true})
		require.Contains(t, m.Problem(), "good scan")
		m.RecordIteration(Iteration{IsLeader: true, HasRecentScan: true, Err: errors.New("disk full")})
		require.Equal(t, Health{Reason: "disk full"}, m.Check())
		m.RecordIteration(Iteration{IsLeader: true, HasRecentScan: true})
		require.True(t, m.Check().Healthy)
		time.Sleep(livenessTimeout + time.Second)
		require.Contains(t, m.Check().Reason, "the loop has not run")

		m.RecordLoopEnd()
		require.NoError(t, m.CheckLoop(time.Second), "a draining service has no loop to stall")
		require.Equal(t, Health{Reason: "stopping"}, m.Check())
	})
}

func TestNewLeaderHasGracePeriodOnlyAfterSuccessfulIteration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m HealthMonitor
		m.RecordIteration(Iteration{Err: errors.New("disk full")})
		m.RecordIteration(Iteration{IsLeader: true})
		require.False(t, m.Check().Healthy)

		m.RecordIteration(Iteration{})
		require.True(t, m.Check().Healthy, "a follower does not scan")
		m.RecordIteration(Iteration{IsLeader: true})
		require.True(t, m.Check().Healthy)
		time.Sleep(livenessTimeout + time.Second)
		m.RecordIteration(Iteration{IsLeader: true})
		require.Contains(t, m.Check().Reason, "good scan")
	})
}

func TestStuckAttemptFailsHealthCheck(t *testing.T) {
	var m HealthMonitor
	m.RecordIteration(Iteration{Attempts: []Activity{{AttemptID: 6}, {AttemptID: 7, Stuck: "timeout"}}})
	response := httptest.NewRecorder()
	m.ServeHTTP(response, nil)
	require.Equal(t, http.StatusServiceUnavailable, response.Code)
	require.JSONEq(t, `{"healthy": false, "reason": "attempt 7 is stuck: timeout"}`, response.Body.String())
}
