package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/autoagent/autoagent/internal/database"
)

// Scheduler assigns attempts to the nodes that accept work. The local node is first, so it wins ties.
type Scheduler struct {
	nodes        []Node
	executing    map[string]int
	availability ModelAvailability
}

// NewScheduler reads the nodes that accept work. It calls countExecuting, which counts attempts by node ID, only if load matters.
func (f *Fleet) NewScheduler(ctx context.Context, tx *database.Tx, countExecuting func() (map[string]int, error)) (*Scheduler, error) {
	s := &Scheduler{nodes: []Node{{ID: f.NodeID}}, executing: map[string]int{}}
	s.nodes[0].applyConfig(f.config.Load())
	if f.db.IsShared() {
		nodes, err := f.queryNodes(ctx, tx)
		if err != nil {
			return nil, err
		}
		if s.availability, err = f.readAvailability(ctx, tx); err != nil {
			return nil, err
		}
		for _, node := range nodes {
			if node.ID == f.NodeID {
				s.nodes[0].Stopping = node.Stopping
			} else if node.AcceptsWork() {
				s.nodes = append(s.nodes, node)
			}
		}
		if s.nodes[0].Stopping && len(s.nodes) > 1 {
			s.nodes = s.nodes[1:]
		}
	}
	if len(s.nodes) == 1 && s.nodes[0].Slots == 0 {
		return s, nil
	}
	var err error
	s.executing, err = countExecuting()
	return s, err
}

// AssignNode takes a slot on the least loaded node that can call models, and returns its ID, or "" if all are full.
func (s *Scheduler) AssignNode(models []string) string {
	capable := slices.DeleteFunc(slices.Clone(s.nodes), func(n Node) bool { return !n.hasModels(models) })
	if len(capable) == 0 { // a reload has removed a model from every node, and the run falls back to another
		capable = slices.Clone(s.nodes)
	}
	working := slices.DeleteFunc(slices.Clone(capable), func(n Node) bool {
		return slices.ContainsFunc(models, func(model string) bool { answered, known := s.availability[model][n.ID]; return known && !answered })
	})
	if len(working) > 0 {
		capable = working
	}
	free := slices.DeleteFunc(capable, func(n Node) bool { return n.Slots > 0 && s.executing[n.ID] >= n.Slots })
	if len(free) == 0 {
		return ""
	}
	best := slices.MinFunc(free, func(a, b Node) int { return cmp.Compare(s.executing[a.ID], s.executing[b.ID]) })
	s.executing[best.ID]++
	return best.ID
}

// KeepAvailablePeers removes every node but those, other than localID, whose latest probe of one of models succeeded.
func (s *Scheduler) KeepAvailablePeers(localID string, models []string) {
	s.nodes = slices.DeleteFunc(s.nodes, func(n Node) bool {
		return n.ID == localID || !slices.ContainsFunc(models, func(model string) bool { return s.availability[model][n.ID] })
	})
}
