// Package jobs runs the executor's state machine on River and the ledger.
//
// Each attempt is a River job, enqueued in the transaction that starts it. A fencing token restricts its writes to one node.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
)

// Options are a Scheduler's dependencies.
type Options struct {
	Ledger *ledger.Ledger
	// Member is this process's membership in the fleet.
	Member   *fleet.Member
	Markets  []market.Market
	Solver   Solver
	Approver *Approver
	// Config returns the current config.
	Config func() *config.Config
	// OnChange is called when an attempt has entered a new state. It must not block for long.
	OnChange func(ledger.Attempt, *market.Prompt)
	// OnPanic, if set, is called after a panic in an attempt has been logged. The attempt is retried.
	OnPanic func(attemptID int64, value any)
	Log     zerolog.Logger
}

// Scheduler runs attempts. It is safe for concurrent use.
type Scheduler struct {
	Options
	markets  map[string]market.Market
	client   *river.Client[*sql.Tx]
	registry attemptRegistry

	// remoteActivities is from the other nodes' latest heartbeats.
	remoteActivities atomic.Pointer[[]status.Activity]
	// activeJobIDs is the set of jobs that are in runJob.
	activeJobIDs sync.Map

	// Stop cancels ctx. background tracks the goroutines that River does not own.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
}

// Start recovers the attempts of terminated processes, and starts the workers. They outlive ctx, and run until Stop.
func Start(ctx context.Context, opts Options) (*Scheduler, error) {
	s := &Scheduler{Options: opts, markets: map[string]market.Market{}}
	s.remoteActivities.Store(new([]status.Activity))
	for _, m := range opts.Markets {
		s.markets[m.Name()] = m
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.runJob))
	var err error
	s.client, err = river.NewClient(opts.Ledger.Fleet.RiverDriver(), &river.Config{
		ID: opts.Ledger.Fleet.NodeID, Workers: workers,
		// One queue per node. The ledger assigns attempts and limits concurrency, so the queue has no limit.
		Queues:                      map[string]river.QueueConfig{opts.Ledger.Fleet.NodeID: {MaxWorkers: river.QueueNumWorkersMax}},
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           500 * time.Millisecond,
		PollOnly:                    !opts.Ledger.DB.IsShared(),
		JobTimeout:                  24 * time.Hour,
		RescueStuckJobsAfter:        25 * time.Hour,
		CompletedJobRetentionPeriod: time.Minute,
		// River logs database failures several times a second. The agent's loop reports them once.
		Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, fmt.Errorf("create the job queue client: %w", err)
	}
	maintainer := &fleetMaintainer{scheduler: s, ledger: opts.Ledger}
	if err := maintainer.recoverAttempts(ctx); err != nil {
		return nil, fmt.Errorf("recover the unfinished attempts: %w", err)
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.client.Start(s.ctx); err != nil {
		s.cancel()
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	s.background.Go(func() { maintainer.run(s.ctx) })
	return s, nil
}

func (s *Scheduler) newEnqueueFunc(ctx context.Context) ledger.EnqueueFunc {
	return func(tx *database.Tx, token ledger.FencingToken, node string) error {
		_, err := s.client.InsertTx(ctx, tx.Tx, jobArgs{token}, &river.InsertOpts{Queue: node})
		return err
	}
}

// StartAttempt starts an attempt if the limits allow it. See ledger.StartAttempt for the errors.
// Reserving is a race, so the steps start without waiting for the queue. The job continues them after the first long wait.
func (s *Scheduler) StartAttempt(ctx context.Context, plan ledger.Plan) (ledger.Attempt, error) {
	var stepLock *sync.Mutex
	plan.SubmitAllowed = s.Approver.isManuallyAllowed(plan.Prompt.Key()) && plan.Prompt.BondUSD.IsPositive()
	attempt, token, err := s.Ledger.StartAttempt(ctx, plan, func(tx *database.Tx, token ledger.FencingToken) error {
		stepLock = s.registry.registerToken(token)
		stepLock.Lock() // before the commit, so that the job cannot run first
		return s.newEnqueueFunc(ctx)(tx, token, s.Ledger.Fleet.NodeID)
	})
	if err != nil {
		if stepLock != nil {
			stepLock.Unlock()
		}
		return attempt, err
	}
	s.Approver.clearManualApproval(plan.Prompt.Key())
	s.registry.setAttempt(attempt)
	plan.Prompt.RewardUSD = plan.Quote.RewardUSD
	w := s.newWorker(token, attempt, ledger.AttemptTexts{Prompt: plan.Prompt})
	s.background.Go(func() {
		defer stepLock.Unlock()
		w.runSteps(s.ctx, w.executor.Reserve)
	})
	return attempt, nil
}

// AdoptAttempt starts an attempt at a prompt that the wallet has already reserved. See ledger.AdoptAttempt for the errors.
func (s *Scheduler) AdoptAttempt(ctx context.Context, plan ledger.Plan) (ledger.Attempt, error) {
	return s.Ledger.AdoptAttempt(ctx, plan, s.newEnqueueFunc(ctx))
}

// Stop interrupts the workers. Unfinished attempts continue on another node, or after the next Start.
func (s *Scheduler) Stop() {
	s.cancel()
	<-s.client.Stopped()
	s.background.Wait()
}
