package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
)

// ErrSettingsMismatch means that a node's SharedSettings differ from the fleet's.
var ErrSettingsMismatch = errors.New("this node's settings differ from the running fleet's")

// Member is this process as one of the ledger's nodes. It is safe for concurrent use.
type Member struct {
	fleet *Fleet
	// IsFirst is set if no other node was running when it joined.
	IsFirst bool
	// membership is from the last successful SendHeartbeat, and heartbeatErr is the last one's error.
	membership   atomic.Pointer[membership]
	heartbeatErr atomic.Pointer[error]

	mu   sync.Mutex // guards the fields below
	node Node
	lock serviceLock
	// storedRecord is the row as it was last stored, at storedAt.
	storedRecord string
	storedAt     time.Time
	// connectedSince is the lease time at which the node last resumed its heartbeats.
	connectedSince int64
}

type membership struct {
	nodes []Node
	// readAt has no monotonic reading, so that time in system suspend counts.
	readAt time.Time
}

// Join registers this process as a node until Leave. It uses node's Name, Listen and SharedSettings. It returns
// ErrServiceRunning if another service runs on SQLite, or if either service is exclusive.
func (f *Fleet) Join(ctx context.Context, node Node, exclusive bool) (*Member, error) {
	m := &Member{fleet: f, node: node}
	m.node.ID, m.node.JoinedAt = f.NodeID, f.db.Now()
	m.node.applyConfig(f.config.Load())
	m.heartbeatErr.Store(new(error))
	// Writes are serialized, so of two nodes that start together only one is the first.
	err := f.db.Write(ctx, func(tx *database.Tx) (err error) {
		if m.lock, m.IsFirst, err = f.acquireServiceLock(ctx, exclusive); err != nil {
			return err
		}
		if m.IsFirst {
			if err := tx.Exec(ctx, `DELETE FROM nodes`); err != nil {
				return err
			}
		}
		_, err = m.storeNode(ctx, tx)
		return err
	})
	if err == nil {
		err = m.refreshNodes(ctx)
	}
	if err != nil {
		if m.lock != nil {
			m.lock.release()
		}
		return nil, err
	}
	f.member.Store(m)
	return m, nil
}

func (n *Node) checkSettings(others []Node) error {
	for _, other := range others {
		for _, name := range slices.Sorted(maps.Keys(n.SharedSettings)) {
			if n.SharedSettings[name] != other.SharedSettings[name] {
				return fmt.Errorf("%w: %s is %q here and %q on %s; set the same value, or stop the fleet with `autoagent stop` to change it",
					ErrSettingsMismatch, name, n.SharedSettings[name], other.SharedSettings[name], other.Name)
			}
		}
	}
	return nil
}

// Leave ends the membership. The other nodes then take over its attempts at once.
func (m *Member) Leave(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.lock.release()
	m.fleet.member.Store(nil)
	return m.fleet.db.Write(ctx, func(tx *database.Tx) error { return tx.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, m.node.ID) })
}

// Nodes returns every node, including this one, as of the last SendHeartbeat. The caller must not modify it.
func (m *Member) Nodes() []Node { return m.membership.Load().nodes }

// IsLeader reports whether this node is the one that scans and reserves. It is false if the membership is older than
// unresponsiveAfter, since the other nodes have then chosen another leader.
func (m *Member) IsLeader() bool {
	members := m.membership.Load()
	if m.fleet.db.IsShared() && time.Since(members.readAt) > unresponsiveAfter {
		return false
	}
	return findLeader(members.nodes).ID == m.fleet.NodeID
}

// HeartbeatErr returns the error of the last SendHeartbeat.
func (m *Member) HeartbeatErr() error { return *m.heartbeatErr.Load() }

// MarkStopping excludes the node from leadership and new attempts. If it fails, the next SendHeartbeat retries.
func (m *Member) MarkStopping(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.node.Stopping = true
	_, err := m.renewLease(ctx)
	return err
}

// SendHeartbeat publishes the node's activities, renews its lease, evicts expired nodes and refreshes Nodes. Call it a few
// times a second. evicted means that its own lease had expired, so it may have lost attempts.
func (m *Member) SendHeartbeat(ctx context.Context, activities json.RawMessage) (evicted bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.node.Activities = activities
	m.node.applyConfig(m.fleet.config.Load())
	switch shared := m.fleet.db.IsShared(); {
	case m.encodeRecord() != m.storedRecord || shared && time.Since(m.storedAt) >= heartbeatInterval:
		evicted, err = m.renewLease(ctx)
	case shared:
		err = m.refreshNodes(ctx)
	}
	m.heartbeatErr.Store(new(err))
	return evicted, err
}

// renewLease writes the node's row. A commit can succeed despite an error, so evicted is valid even then.
func (m *Member) renewLease(ctx context.Context) (evicted bool, err error) {
	m.storedRecord = ""
	if err := m.lock.renew(ctx); err != nil {
		return false, err
	}
	if err := m.fleet.db.Write(ctx, func(tx *database.Tx) (err error) { evicted, err = m.storeNode(ctx, tx); return err }); err != nil {
		return evicted, err
	}
	m.storedRecord, m.storedAt = m.encodeRecord(), time.Now()
	return evicted, m.refreshNodes(ctx)
}

func (m *Member) encodeRecord() string {
	record, _ := json.Marshal(&m.node) // a Node always marshals
	return string(record) + string(m.node.Activities)
}

// storeNode writes the node's row, deletes expired nodes, and reports whether the row was missing. It uses only committed rows
// and one reading of the database's clock, so stalls and failed writes do not affect it.
func (m *Member) storeNode(ctx context.Context, tx *database.Tx) (missing bool, err error) {
	var now int64
	last, err := database.QueryRow(ctx, tx, func(last *sql.NullInt64) []any { return []any{&now, last} },
		`SELECT `+m.fleet.db.LeaseClock()+`, (SELECT seen_at FROM nodes WHERE id = $1)`, m.node.ID)
	if err != nil {
		return false, err
	}
	missing = !last.Valid
	if missing { // the fleet's settings may have changed since the eviction
		others, err := m.fleet.queryNodes(ctx, tx)
		if err := cmp.Or(err, m.node.checkSettings(others)); err != nil {
			return false, err
		}
	}
	lease := LeaseDuration.Microseconds()
	if missing || now-last.Int64 > lease/2 {
		m.connectedSince = now
	}
	err = tx.Exec(ctx, `INSERT INTO nodes VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET seen_at = $2, record = $3, activities = $4`,
		m.node.ID, now, database.AsJSON(&m.node), database.AsJSON(&m.node.Activities))
	// After an outage every lease has expired, so only a node that has been connected for a whole lease may evict.
	if err == nil && now-m.connectedSince >= lease {
		err = tx.Exec(ctx, `DELETE FROM nodes WHERE seen_at < $1`, now-lease)
	}
	return missing, err
}

func (m *Member) refreshNodes(ctx context.Context) error {
	readAt := time.Now().Round(0)
	nodes, err := m.fleet.queryNodes(ctx, m.fleet.db)
	if err == nil {
		m.membership.Store(&membership{nodes, readAt})
	}
	return err
}

// applyFleetLimits lowers cfg to the other nodes' limits, and MaxConcurrent to the total slot count. A node that lacks one of
// the leader's models adds no slots: an attempt reserved for one might wait until its bond was lost.
func (m *Member) applyFleetLimits(cfg *config.Config) *config.Config {
	members := m.Nodes()
	if len(members) <= 1 && cfg.MaxConcurrentPerNode == nil {
		return cfg
	}
	lowered, slots := *cfg, cfg.MaxConcurrent
	if cfg.MaxConcurrentPerNode != nil {
		slots = *cfg.MaxConcurrentPerNode
	}
	planned := findLeader(members).Models
	for _, node := range members {
		if node.ID == m.fleet.NodeID {
			continue
		}
		node.Limits.ApplyTo(&lowered)
		if node.AcceptsWork() && node.hasModels(planned) {
			slots += cmp.Or(node.Slots, cfg.MaxConcurrent)
		}
	}
	lowered.MaxConcurrent = min(lowered.MaxConcurrent, slots)
	return &lowered
}
