package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	parkingKey      = "models/parked"
	availabilityKey = "models/availability"
)

// Parking is why a model is not being called.
type Parking struct {
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Until is when its quota resets. Zero means that only a probe can end the parking.
	Until time.Time `json:"until,omitzero"`
	// Transient marks an outage, which is expected to end without the operator.
	Transient bool `json:"transient,omitempty"`
}

// ModelAvailability maps a model's name, then a node's ID, to whether that node's latest probe of the model got a reply.
// A node with no entry has yet to probe. Only a fleet records it, since each node has its own key and network.
type ModelAvailability map[string]map[string]bool

// ParkModel records that this process cannot call model. It sets parking.Since.
// In a fleet, the model is parked only when every node that has it has reported a failure.
func (f *Fleet) ParkModel(ctx context.Context, model string, parking Parking) error {
	return f.updateParking(ctx, model, false, func(parked map[string]Parking) {
		parking.Reason, parking.Since = secret.Redact(parking.Reason), parked[model].Since
		if parking.Since.IsZero() {
			parking.Since = f.db.Now()
		}
		parked[model] = parking
	})
}

// UnparkModel records that model has answered this process.
func (f *Fleet) UnparkModel(ctx context.Context, model string) error {
	return f.updateParking(ctx, model, true, func(parked map[string]Parking) { delete(parked, model) })
}

// ListParked lists, by name, the models whose reset time has not come.
func (f *Fleet) ListParked(ctx context.Context) (map[string]Parking, error) {
	return f.readParked(ctx, f.db)
}

// ReadModelAvailability reads the fleet's probe results. It is empty on SQLite, which has no fleet.
func (f *Fleet) ReadModelAvailability(ctx context.Context) (ModelAvailability, error) {
	return f.readAvailability(ctx, f.db)
}

func (f *Fleet) readAvailability(ctx context.Context, q database.Querier) (ModelAvailability, error) {
	availability := ModelAvailability{}
	if !f.db.IsShared() {
		return availability, nil
	}
	_, err := kv.Get(ctx, q, availabilityKey, &availability)
	return availability, err
}

func (f *Fleet) readParked(ctx context.Context, q database.Querier) (map[string]Parking, error) {
	parked := map[string]Parking{}
	_, err := kv.Get(ctx, q, parkingKey, &parked)
	maps.DeleteFunc(parked, func(_ string, p Parking) bool { return !p.Until.IsZero() && !f.db.Now().Before(p.Until) })
	return parked, err
}

func (f *Fleet) updateParking(ctx context.Context, model string, answered bool, change func(map[string]Parking)) error {
	return f.db.Write(ctx, func(tx *database.Tx) error {
		if f.db.IsShared() && f.member.Load() != nil {
			allFailed, err := f.recordAvailability(ctx, tx, model, answered)
			if err != nil || !answered && !allFailed {
				return err
			}
		}
		parked, err := f.readParked(ctx, tx)
		if err != nil {
			return err
		}
		change(parked)
		return kv.Set(ctx, tx, parkingKey, parked)
	})
}

// recordAvailability stores this node's result for model, and reports whether every node that has the model has failed.
// A new failure discards the other nodes' successes, so that they probe before they take over its attempts.
func (f *Fleet) recordAvailability(ctx context.Context, tx *database.Tx, model string, answered bool) (allFailed bool, err error) {
	availability, err := f.readAvailability(ctx, tx)
	if err != nil {
		return false, err
	}
	nodes, err := f.queryNodes(ctx, tx)
	if err != nil {
		return false, err
	}
	previous := availability[model]
	answeredBefore, known := previous[f.NodeID]
	isNewFailure := !answered && (answeredBefore || !known)
	results := map[string]bool{f.NodeID: answered}
	for _, node := range nodes {
		if result, known := previous[node.ID]; known && node.ID != f.NodeID && (!result || !isNewFailure) {
			results[node.ID] = result
		}
	}
	availability[model] = results
	allFailed = !slices.ContainsFunc(nodes, func(node Node) bool {
		result, known := results[node.ID]
		return node.AcceptsWork() && slices.Contains(node.Models, model) && (result || !known)
	})
	return allFailed, kv.Set(ctx, tx, availabilityKey, availability)
}
