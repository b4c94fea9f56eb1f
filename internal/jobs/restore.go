package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// StartAdoption finishes, in the background, the reservations that a restored backup does not contain.
// It must be called before the first attempt starts. unwrap returns the adapter behind a market's wrappers.
func StartAdoption(ctx context.Context, s *Scheduler, unwrap func(market.Market) market.Market) (stop func(), err error) {
	adoption, err := s.Ledger.BeginAdoption(ctx)
	if err != nil || adoption.Done {
		return func() {}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		delays := backoff.NewExponentialBackOff()
		for {
			err := s.adoptReservations(ctx, adoption.ReservedBy, unwrap)
			if err == nil || ctx.Err() != nil {
				return
			}
			s.Log.Warn().Err(err).Msg("adopting the reservations made after the backup failed, and will be retried")
			_ = timeutil.Sleep(ctx, delays.NextBackOff())
		}
	})
	return func() { cancel(); running.Wait() }, nil
}

func (s *Scheduler) adoptReservations(ctx context.Context, reservedBy time.Time, unwrap func(market.Market) market.Market) (failures error) {
	for _, m := range s.Markets {
		adopter, ok := unwrap(m).(market.Adopter)
		if !ok {
			continue
		}
		prompts, err := adopter.ListReservations(ctx, reservedBy)
		for _, prompt := range prompts {
			err = errors.Join(err, s.adoptReservation(ctx, prompt))
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("market %s: %w", m.Name(), err))
		}
	}
	if failures != nil {
		return failures
	}
	return s.Ledger.EndAdoption(ctx)
}

// adoptReservation uses the plan with the highest expected profit, even a negative one: giving up loses the bond.
func (s *Scheduler) adoptReservation(ctx context.Context, prompt market.Prompt) error {
	cfg := s.Config()
	pricer := pricing.NewPricer(cfg, pricing.WorstCaseHolds, nil)
	var cache pricing.PlanCache
	_, _ = pricer.UpdatePlans(&cache, &prompt) // only a custom estimator can fail
	plans := cache.Plans()
	if len(plans) == 0 {
		return fmt.Errorf("no model can answer prompt %s", prompt.ID)
	}
	gainUSD, costCapUSD := prompt.RewardUSD.Add(prompt.BondUSD).InexactFloat64(), cfg.MaxCostPerPromptUSD.InexactFloat64()
	best := slices.MaxFunc(plans, func(a, b pricing.Plan) int {
		return cmp.Or(cmp.Compare(max(b.Hold, costCapUSD), max(a.Hold, costCapUSD)), cmp.Compare(a.SuccessProbability*gainUSD-a.Cost, b.SuccessProbability*gainUSD-b.Cost))
	})
	quote := pricer.QuotePlan(&prompt, &best, 1)
	attempt, err := s.AdoptAttempt(ctx, ledger.Plan{
		Prompt: prompt, Quote: quote.Expand(), Why: []string{"The wallet reserved it after the backup that was restored."},
	})
	switch {
	case errors.Is(err, ledger.ErrAttempted):
		return nil
	case err != nil:
		return fmt.Errorf("adopt prompt %s: %w", prompt.ID, err)
	}
	s.Log.Info().Str("event", "recovered").Int64("attemptId", attempt.ID).Str("market", prompt.Market).Str("promptId", prompt.ID).
		Msgf("adopted prompt %s, which was reserved after the backup", prompt.ID)
	return nil
}
