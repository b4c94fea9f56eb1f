package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/strategy"
)

// recordDelay lets a reservation reach the ledger before its decision does, and batches decisions into one commit.
const recordDelay = 100 * time.Millisecond

// decisionRecorder stores decisions for `status`, in the background.
type decisionRecorder struct {
	db         *database.DB
	background *sync.WaitGroup
	log        zerolog.Logger

	mu      sync.Mutex // guards pending and isFlushing
	pending []decisionstats.Decision
	// isFlushing is set while a goroutine is responsible for pending.
	isFlushing bool
}

// record queues decisions, and returns without waiting for the ledger.
func (r *decisionRecorder) record(ctx context.Context, decisions []strategy.Decision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range decisions {
		r.pending = append(r.pending, decisionstats.Decision{
			PromptKey: d.Prompt.Key(), Market: d.Prompt.Market, PromptID: d.Prompt.ID, Reason: d.Reason, Detail: d.Detail,
			RewardUSD: d.Quote.RewardUSD, ExpectedProfitUSD: d.Quote.ExpectedProfitUSD, Refused: d.Prompt.Refusal != nil,
		})
	}
	if !r.isFlushing && len(r.pending) > 0 {
		r.isFlushing = true
		r.background.Go(func() { r.flush(ctx) })
	}
}

// flush writes batches until none is pending. Once ctx has ended, it writes them without delay.
func (r *decisionRecorder) flush(ctx context.Context) {
	for {
		_ = timeutil.Sleep(ctx, recordDelay)
		r.mu.Lock()
		batch := r.pending
		r.pending, r.isFlushing = nil, len(batch) > 0
		r.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		if err := decisionstats.Record(context.WithoutCancel(ctx), r.db, batch); err != nil {
			r.log.Warn().Err(err).Int("decisions", len(batch)).Msg("`status` will not count some decisions, which could not be stored")
		}
	}
}
