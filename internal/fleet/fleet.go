// Package fleet coordinates the services that share a ledger: the service lock, membership, shared limits,
// model availability and the choice of node for an attempt. A SQLite ledger has at most one node.
package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/risk"
)

// Fleet is one process's view of the nodes on a database, whether or not it has joined them. It is safe for concurrent use.
type Fleet struct {
	// NodeID identifies this process as a node, and as the owner of budget accounts.
	NodeID string

	db     *database.DB
	config atomic.Pointer[config.Config]
	// member is set from Join until Leave.
	member atomic.Pointer[Member]
}

// New returns a Fleet with a new NodeID.
func New(db *database.DB, cfg *config.Config) *Fleet {
	f := &Fleet{NodeID: uuid.New().String(), db: db}
	f.SetConfig(cfg)
	return f
}

// Config is this process's own config.
func (f *Fleet) Config() *config.Config { return f.config.Load() }

// SetConfig replaces this process's config. It writes nothing.
func (f *Fleet) SetConfig(cfg *config.Config) { f.config.Store(cfg) }

// EffectiveConfig returns cfg with the fleet's limits applied, if this process has joined: each is the minimum over all nodes.
func (f *Fleet) EffectiveConfig(cfg *config.Config) *config.Config {
	if m := f.member.Load(); m != nil {
		return m.applyFleetLimits(cfg)
	}
	return cfg
}

// ReadDailyBudget returns this process's daily budget, or a running service's if that is lower.
func (f *Fleet) ReadDailyBudget(ctx context.Context, q database.Querier) (decimal.Decimal, error) {
	own := f.EffectiveConfig(f.Config()).MaxCostPerDayUSD
	if f.member.Load() != nil {
		return own, nil
	}
	lowest := own
	err := database.ForEachRow(ctx, q, database.JSONColumn[Node],
		func(n Node) error { lowest = decimal.Min(lowest, n.Limits.PerDayUSD); return nil }, `SELECT record FROM nodes`)
	if err != nil || lowest.Equal(own) {
		return own, err
	}
	if running, err := f.IsServiceRunning(ctx); !running { // the rows are those of services that were killed
		return own, err
	}
	return lowest, nil
}

const (
	// heartbeatInterval is how often a node renews its lease.
	heartbeatInterval = time.Second
	// A node with no heartbeat for unresponsiveAfter is assigned no more work.
	unresponsiveAfter = 3 * heartbeatInterval
	// LeaseDuration is how long after its last heartbeat a node is evicted and loses its attempts.
	LeaseDuration = 10 * heartbeatInterval
)

// Node is one running service. A SQLite ledger has one at most, and a PostgreSQL ledger any number.
type Node struct {
	ID string `json:"id"`
	// Name is its host and process ID, for display.
	Name     string    `json:"name"`
	Listen   string    `json:"listen"`
	JoinedAt time.Time `json:"joinedAt"`
	// Slots is its maxConcurrentPerNode, or 0 for no per-node limit.
	Slots  int               `json:"slots,omitempty"`
	Models []string          `json:"models"`
	Limits risk.SharedLimits `json:"limits"`
	// SharedSettings are the settings that must be equal on every node, by name.
	SharedSettings map[string]string `json:"terms,omitempty"`
	// Stopping marks a node that only finishes its current attempts.
	Stopping bool `json:"stopping,omitempty"`

	// IsLeader marks the node that scans and reserves, and Unresponsive one that has missed its heartbeats.
	IsLeader     bool `json:"leads,omitempty"`
	Unresponsive bool `json:"quiet,omitempty"`
	// Activities is the last published status of its attempts.
	Activities json.RawMessage `json:"-"`
}

// AcceptsWork reports whether attempts can be assigned to the node.
func (n *Node) AcceptsWork() bool { return !n.Unresponsive && !n.Stopping }

func (n *Node) hasModels(models []string) bool {
	return !slices.ContainsFunc(models, func(model string) bool { return !slices.Contains(n.Models, model) })
}

// findLeader returns the zero Node if there is no leader.
func findLeader(nodes []Node) Node {
	if i := slices.IndexFunc(nodes, func(n Node) bool { return n.IsLeader }); i >= 0 {
		return nodes[i]
	}
	return Node{}
}

func (n *Node) applyConfig(cfg *config.Config) {
	n.Limits, n.Slots, n.Models = risk.NewSharedLimits(cfg), 0, nil
	if cfg.MaxConcurrentPerNode != nil {
		n.Slots = *cfg.MaxConcurrentPerNode
	}
	for _, model := range cfg.Models {
		n.Models = append(n.Models, model.Name)
	}
}

// ListNodes lists the running services, oldest first.
func (f *Fleet) ListNodes(ctx context.Context) ([]Node, error) {
	if running, err := f.IsServiceRunning(ctx); !running {
		return nil, err
	}
	return f.queryNodes(ctx, f.db)
}

func (f *Fleet) queryNodes(ctx context.Context, q database.Querier) ([]Node, error) {
	columns := func(n *Node) []any {
		return []any{database.AsJSON(n), database.AsJSON(&n.Activities), &n.Unresponsive, &n.IsLeader}
	}
	nodes, err := database.QueryRows(ctx, q, columns, `SELECT record, activities, seen_at < `+f.db.LeaseClock()+` - $1,
		id IN (SELECT leader_id FROM river_leader) FROM nodes ORDER BY id`, unresponsiveAfter.Microseconds())
	slices.SortStableFunc(nodes, func(a, b Node) int { return a.JoinedAt.Compare(b.JoinedAt) })

	// River's elected leader leads while it accepts work. An election takes up to 20 s, during which the oldest node leads.
	leader := slices.IndexFunc(nodes, func(n Node) bool { return n.IsLeader && n.AcceptsWork() })
	if leader < 0 {
		leader = slices.IndexFunc(nodes, func(n Node) bool { return n.AcceptsWork() })
	}
	for i := range nodes {
		nodes[i].IsLeader = i == leader
	}
	return nodes, err
}
