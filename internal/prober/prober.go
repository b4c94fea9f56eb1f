// Package prober probes each model that has not answered since the start or since its latest failure,
// so that no bond is staked on a model that cannot be called.
package prober

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
)

// Prober tracks which models are available. It is not safe for concurrent use.
type Prober struct {
	Ledger *ledger.Ledger
	Pool   *llm.Pool
	Log    zerolog.Logger
	// Background runs the probes, and OnProbed is called after each.
	Background *sync.WaitGroup
	OnProbed   func()

	// probing holds the names of the models with a probe in flight.
	probing sync.Map
	// available and parked hold, by model name, the result of the latest Update.
	available, parked map[string]bool
}

// Update starts the probes that are due, unless paused, and logs each change in parking.
func (p *Prober) Update(ctx context.Context, models []config.Model, parking map[string]fleet.Parking, nodes []fleet.Node, paused bool) error {
	fleetResults, err := p.Ledger.Fleet.ReadModelAvailability(ctx)
	if err != nil {
		return err
	}
	wasParked := p.parked
	p.available, p.parked = map[string]bool{}, map[string]bool{}
	for _, model := range models {
		modelParking, isParked := parking[model.Name]
		p.parked[model.Name] = isParked
		if isParked && !wasParked[model.Name] {
			p.Log.Warn().Str("event", "parked").Str("model", model.Name).Msgf("%s is parked: %s", model.Name, modelParking.Reason)
		} else if !isParked && wasParked[model.Name] {
			p.Log.Info().Str("event", "unparked").Str("model", model.Name).Msgf("%s works again", model.Name)
		}

		client, err := p.getClient(ctx, model)
		if err != nil {
			if !isParked {
				err = p.Ledger.Fleet.ParkModel(ctx, model.Name, fleet.Parking{Reason: err.Error()})
				p.Log.Debug().Err(err).Str("model", model.Name).Msg("parking a model whose settings cannot be used")
			}
			continue
		}
		results := fleetResults[model.Name]
		isVerified := client.IsAvailable() && !isParked && (results[p.Ledger.Fleet.NodeID] || !p.Ledger.DB.IsShared())
		p.available[model.Name] = isVerified
		for _, node := range nodes {
			if node.ID != p.Ledger.Fleet.NodeID && node.AcceptsWork() && results[node.ID] {
				p.available[model.Name] = true
			}
		}
		if !isVerified && !paused && client.IsProbeDue() {
			p.startProbe(ctx, client)
		}
	}
	return nil
}

func (p *Prober) getClient(ctx context.Context, model config.Model) (*llm.Client, error) {
	if model.Unpriced { // its prices stay unknown until the config is loaded again
		return nil, llm.ErrUnlisted
	}
	return p.Pool.GetClient(ctx, model)
}

func (p *Prober) startProbe(ctx context.Context, client *llm.Client) {
	name := client.Model().Name
	if _, inFlight := p.probing.LoadOrStore(name, true); inFlight {
		return
	}
	p.Background.Go(func() {
		defer p.OnProbed()
		defer p.probing.Delete(name)
		err := client.Probe(ctx, p.Ledger)
		if _, parked := errors.AsType[*llm.ParkedError](err); parked && p.Ledger.DB.IsShared() {
			p.Log.Warn().Err(err).Str("model", name).Msgf("this node cannot call %s", name)
		} else if err != nil {
			p.Log.Debug().Err(err).Str("model", name).Msg("the probe got no reply")
		}
	})
}

// AreAvailable reports whether each of models has answered some node since its latest failure there.
func (p *Prober) AreAvailable(models []string) bool {
	for _, model := range models {
		if !p.available[model] {
			return false
		}
	}
	return true
}
