package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
)

const (
	// heartbeatInterval is how often a node publishes its activities and reads those of the other nodes.
	heartbeatInterval = 250 * time.Millisecond
	// recoveryInterval is how often the leader checks for attempts whose node has terminated.
	recoveryInterval = time.Second
	// requeueInterval is how often a node checks for lost jobs.
	requeueInterval = 5 * time.Second
	// activityTTL is how long an attempt stays in the heartbeat once it is no longer in flight.
	activityTTL = 10 * time.Second
)

// ListFleetActivities lists, oldest first, every node's attempts that are in flight or were until recently.
func ListFleetActivities(ctx context.Context, l *ledger.Ledger) ([]status.Activity, error) {
	nodes, err := l.Fleet.ListNodes(ctx)
	return mergeActivities(nil, decodeActivities(nodes, "")), err
}

// ListActivities is ListLocalActivities plus the other nodes' part of ListFleetActivities.
func (s *Scheduler) ListActivities() []status.Activity {
	return mergeActivities(s.ListLocalActivities(), *s.remoteActivities.Load())
}

// ListAssignedActivities is ListLocalActivities plus the attempts assigned to this node whose jobs have not started.
func (s *Scheduler) ListAssignedActivities(ctx context.Context) ([]status.Activity, error) {
	ids, err := s.Ledger.ListExecutingLocally(ctx)
	assigned := make([]status.Activity, len(ids))
	for i, id := range ids {
		assigned[i] = status.Activity{AttemptID: id, State: ledger.Executing}
	}
	return mergeActivities(s.ListLocalActivities(), assigned), err
}

func decodeActivities(nodes []fleet.Node, excludedNodeID string) (all []status.Activity) {
	for _, node := range nodes {
		var activities []status.Activity
		if node.ID != excludedNodeID && json.Unmarshal(node.Activities, &activities) == nil {
			all = append(all, activities...)
		}
	}
	return all
}

// mergeActivities keeps the newer activity of an attempt that has moved from one node to another.
func mergeActivities(a, b []status.Activity) []status.Activity {
	if len(b) == 0 {
		return a
	}
	all := slices.Concat(a, b)
	slices.SortStableFunc(all, func(a, b status.Activity) int {
		return cmp.Or(cmp.Compare(a.AttemptID, b.AttemptID), b.Since.Compare(a.Since))
	})
	return slices.CompactFunc(all, func(a, b status.Activity) bool { return a.AttemptID == b.AttemptID })
}

// fleetMaintainer sends a node's heartbeats, and recovers lost attempts and jobs. One goroutine owns it.
type fleetMaintainer struct {
	scheduler               *Scheduler
	ledger                  *ledger.Ledger
	recoveredAt, requeuedAt time.Time
	// orphanCount counts the attempts that wait for a node with a free slot.
	orphanCount int
	// idleJobIDs were marked as running at the previous check, but were not active.
	idleJobIDs []int64
	wasEvicted bool
}

// run returns when ctx is done. It is separate from the agent's loop, so that a long scan cannot let the lease expire.
func (m *fleetMaintainer) run(ctx context.Context) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := m.sendHeartbeat(ctx); err != nil {
			continue // the agent's loop reports heartbeat errors
		}
		if err := errors.Join(m.recoverIfDue(ctx), m.requeueLostJobs(ctx)); err != nil {
			m.scheduler.Log.Debug().Err(err).Msg("fleet maintenance failed, and will be retried")
		}
	}
}

func (m *fleetMaintainer) sendHeartbeat(ctx context.Context) error {
	activities, err := json.Marshal(m.scheduler.registry.listActivities(func(a *status.Activity) bool {
		return a.State.InFlight() || a.Failing || time.Since(a.Since) < activityTTL
	}))
	if err != nil {
		return err
	}
	evicted, err := m.scheduler.Member.SendHeartbeat(ctx, activities)
	m.wasEvicted = m.wasEvicted || evicted
	if err != nil {
		return err
	}
	m.scheduler.remoteActivities.Store(new(decodeActivities(m.scheduler.Member.Nodes(), m.ledger.Fleet.NodeID)))
	if !m.wasEvicted {
		return nil
	}
	for _, token := range m.scheduler.registry.listTokens() {
		if isValid, err := m.ledger.IsTokenValid(ctx, token); err != nil && !errors.Is(err, database.ErrNotFound) {
			return err
		} else if err == nil && !isValid {
			m.scheduler.registry.removeEntry(token)
		}
	}
	m.wasEvicted = false
	m.scheduler.Log.Warn().Str("event", "fleet").Msg("this node was evicted after missing heartbeats, and its attempts were reassigned; it has joined again")
	return nil
}

// recoverIfDue makes the leader reassign the attempts of terminated nodes.
func (m *fleetMaintainer) recoverIfDue(ctx context.Context) error {
	isDue := m.orphanCount > 0 || m.ledger.DB.IsShared() && time.Since(m.recoveredAt) > recoveryInterval
	if !isDue || !m.scheduler.Member.IsLeader() {
		return nil
	}
	return m.recoverAttempts(ctx)
}

func (m *fleetMaintainer) recoverAttempts(ctx context.Context) error {
	recoveredCount, orphanCount, err := m.ledger.RecoverAttempts(ctx, m.scheduler.newEnqueueFunc(ctx), func(tx *database.Tx) error {
		// Each node has its own queue, and River never deletes the jobs of a queue that has no worker.
		return tx.Exec(ctx, `DELETE FROM river_job WHERE queue <> $1 AND queue NOT IN (SELECT id FROM nodes)`, m.ledger.Fleet.NodeID)
	})
	if err != nil {
		return err
	}
	m.recoveredAt, m.orphanCount = time.Now(), orphanCount
	if recoveredCount > 0 {
		m.scheduler.Log.Info().Str("event", "recovered").Int("attempts", recoveredCount).Int("waiting", orphanCount).Msgf("recovered %d unfinished attempts from a terminated process", recoveredCount)
	}
	return nil
}

// requeueLostJobs requeues the jobs that a broken connection left marked as running. River would rescue them only after a day.
func (m *fleetMaintainer) requeueLostJobs(ctx context.Context) error {
	if time.Since(m.requeuedAt) < requeueInterval {
		return nil
	}
	m.requeuedAt = time.Now()
	running, err := database.QueryRows(ctx, m.ledger.DB, database.SingleColumn[int64],
		`SELECT id FROM river_job WHERE state = 'running' AND queue = $1`, m.ledger.Fleet.NodeID)
	idle := slices.DeleteFunc(running, func(id int64) bool { _, isActive := m.scheduler.activeJobIDs.Load(id); return isActive })
	for _, id := range idle {
		if slices.Contains(m.idleJobIDs, id) {
			err = errors.Join(err, m.ledger.DB.Exec(ctx, `UPDATE river_job SET state = 'available', attempt = 0 WHERE id = $1 AND state = 'running'`, id))
		}
	}
	m.idleJobIDs = idle
	return err
}
