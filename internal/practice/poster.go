package practice

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/practice/draw"
	"github.com/autoagent/autoagent/internal/practice/replay"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

const (
	// These are on the chain's clock, which runs up to five times too fast while the chain is busy.
	openFor     = 7 * 24 * time.Hour
	timeAllowed = 4 * time.Hour

	// maxConcurrentPosts keeps the poster's pending transactions within a node's per-account queue.
	maxConcurrentPosts = 32
	// maxLag is the longest delay that the poster catches up on. After a longer one it shifts its schedule, to avoid a burst.
	maxLag = 5 * time.Second
	// retryInterval is the delay before a failed step is retried.
	retryInterval = time.Second
)

// poster posts the generated offers, runs the rivals' attempts, and withdraws stale prompts.
type poster struct {
	generator *draw.Generator
	operator  *promptmarket.Operator
	rivals    []*promptmarket.Operator
	judge     common.Address
	answers   *replay.Handler
	log       zerolog.Logger
}

// posting is an offer that is on chain.
type posting struct {
	draw.Offer
	id uint64
}

// postInitialOffers posts the initial offers sequentially, so that the seed also determines their ids.
func (p *poster) postInitialOffers(ctx context.Context, operator *promptmarket.Operator) (initialPostings []posting, err error) {
	initialPostings = make([]posting, draw.InitialOfferCount)
	for i := range initialPostings {
		initialPostings[i], err = p.postOffer(ctx, operator, p.generator.Next())
		if err != nil {
			return nil, err
		}
	}
	return initialPostings, nil
}

func (p *poster) postOffer(ctx context.Context, operator *promptmarket.Operator, offer draw.Offer) (posting, error) {
	p.answers.SelectTask(offer.Task)
	id, err := operator.Post(ctx, promptmarket.Posting{
		Document: NewDocument(offer.Task), Judge: p.judge, RewardUSD: offer.RewardUSD, BondUSD: offer.BondUSD, OpenFor: openFor, TimeAllowed: timeAllowed,
	})
	return posting{offer, id}, err
}

// run posts offers until ctx ends. An offer that cannot be posted is dropped.
func (p *poster) run(ctx context.Context, initialPostings []posting) {
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { p.withdrawStalePrompts(ctx) })
	for _, posted := range initialPostings {
		background.Go(func() { p.runRivalAttempt(ctx, posted) })
	}

	var posts errgroup.Group
	posts.SetLimit(maxConcurrentPosts)
	defer func() { _ = posts.Wait() }() // each goroutine logs its own failure
	for start := time.Now(); ; {
		offer := p.generator.Next()
		wait := offer.At - time.Since(start)
		if wait < -maxLag {
			start = start.Add(-wait)
		}
		if timeutil.Sleep(ctx, wait) != nil {
			return
		}
		posts.Go(func() error {
			posted, err := p.postOffer(ctx, p.operator, offer)
			if err == nil {
				background.Go(func() { p.runRivalAttempt(ctx, posted) })
			}
			logFailure(ctx, p.log, err, "the practice poster could not post")
			return nil
		})
	}
}

// withdrawStalePrompts withdraws the expired prompts, and the oldest when too many are open.
func (p *poster) withdrawStalePrompts(ctx context.Context) {
	for timeutil.Sleep(ctx, retryInterval) == nil {
		prompts, err := p.operator.ListPrompts(ctx)
		logFailure(ctx, p.log, err, "the practice poster could not read the chain")
		prompts = slices.DeleteFunc(prompts, func(s promptmarket.PromptStatus) bool {
			return s.State != promptmarket.Open || s.Poster != p.operator.Address()
		})
		var withdrawals errgroup.Group
		withdrawals.SetLimit(maxConcurrentPosts)
		for i, prompt := range prompts {
			if prompt.Expired || i < len(prompts)-draw.MaxOpen {
				withdrawals.Go(func() error { return p.operator.Withdraw(ctx, prompt.ID) })
			}
		}
		logFailure(ctx, p.log, withdrawals.Wait(), "the practice poster could not withdraw a prompt")
	}
}

// runRivalAttempt runs a rival's attempt. It retries the submission, since a reservation blocks the prompt.
func (p *poster) runRivalAttempt(ctx context.Context, posted posting) {
	attempt := posted.Rival
	if attempt == nil || timeutil.Sleep(ctx, attempt.After) != nil {
		return
	}
	prompts, err := p.operator.ListPrompts(ctx)
	// A reorg can assign the id to another prompt.
	i := slices.IndexFunc(prompts, func(s promptmarket.PromptStatus) bool {
		return s.ID == posted.id && s.Document.TaskID == posted.Task.ID && s.State == promptmarket.Open
	})
	rival := p.rivals[attempt.RivalIndex]
	if i >= 0 {
		err = rival.Reserve(ctx, prompts[i])
	}
	if i < 0 || err != nil {
		logFailure(ctx, p.log, err, "a practice rival could not reserve")
		return
	}
	prompt := prompts[i]
	for wait := replay.Latency(attempt.Answer.OutputTokens); timeutil.Sleep(ctx, wait) == nil; wait = retryInterval {
		err := rival.Submit(ctx, prompt, attempt.Answer.Text)
		if errors.Is(err, market.ErrRefused) { // for example, the answer is too large for the chain
			err = rival.GiveUp(ctx, prompt)
		}
		if !logFailure(ctx, p.log, err, "a practice rival could not submit") {
			return
		}
	}
}

// logFailure logs err and returns true, unless err is nil, a cancellation, or market.ErrRefused from a lost race.
func logFailure(ctx context.Context, log zerolog.Logger, err error, message string) bool {
	isFailure := err != nil && ctx.Err() == nil && !errors.Is(err, market.ErrRefused)
	if isFailure {
		log.Warn().Err(err).Msg(message)
	}
	return isFailure
}
