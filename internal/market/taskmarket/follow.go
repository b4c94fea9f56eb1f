package taskmarket

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

const (
	// maxReadLag is how long reads may return stale data after a write.
	maxReadLag = 75 * time.Second
	// pendingPollInterval is the poll interval while a write is pending.
	pendingPollInterval = 2 * time.Second
	// settleRetryInterval is the delay before a failed settlement is requested again.
	settleRetryInterval = 10 * time.Minute
)

// Follow implements market.Market.
func (m *Market) Follow(ctx context.Context, marketAttempt market.Attempt) (market.Progress, error) {
	a, err := m.load(ctx, marketAttempt)
	if err != nil {
		return market.Progress{}, err
	}
	if a.FirstBlock == 0 {
		return market.Progress{Stage: market.Unreserved}, nil
	}
	// Transfers are still collected while a write keeps failing, so its error is only reported as the detail.
	writeErr := errors.Join(a.resumeWrite(ctx, a.Claim), a.resumeWrite(ctx, a.Entry), a.resumeWrite(ctx, a.Release), a.release(ctx))
	if err := a.fetchTask(ctx, a.Entry.hasState(writeDone)); err != nil {
		return market.Progress{}, err
	}
	writeErr = errors.Join(writeErr, a.requestSettlement(ctx))
	if errors.Is(writeErr, ledger.ErrStale) {
		return market.Progress{}, writeErr
	}

	progress := a.deriveProgress()
	if writeErr != nil && progress.Stage != market.Decided {
		progress.Detail = writeErr.Error()
	}
	money, err := a.collectTransfers(ctx, progress.Result)
	if err != nil && progress.Stage != market.Held { // an RPC failure must not delay work on a held task
		return market.Progress{}, err
	}
	if progress.Result == market.Pass && !slices.ContainsFunc(money.transfers, func(m market.Transfer) bool { return m.Kind == market.Reward }) {
		progress = market.Progress{Stage: market.Submitted, Detail: "awarded, but no payment is on chain yet"}
	}
	progress.Transfers = money.transfers
	progress.Final = progress.Stage == market.Decided && !money.open
	progress.PollInterval = a.cfg.PollInterval
	if progress.Stage == market.Pending {
		progress.PollInterval = min(progress.PollInterval, pendingPollInterval)
	}
	return progress, nil
}

// requestSettlement requests payment for a delivery whose review period has lapsed. The market does not do so by itself.
func (a *attempt) requestSettlement(ctx context.Context) error {
	if !a.maySettle() {
		return nil
	}
	last := a.Settle
	if last != nil && (last.State != writeFailed || a.deps.Time().Sub(last.At) < settleRetryInterval) {
		return a.resumeWrite(ctx, last)
	}
	next, err := a.newSignedWrite("settle", "callerAddress")
	if err != nil {
		return err
	}
	if last != nil { // a key that failed stays failed
		next.Key = a.idempotencyKey("settle/" + strconv.FormatInt(last.At.Unix(), 10))
	}
	a.Settle = next
	return a.send(ctx, next)
}

// maySettle uses the task's pendingActions. If that field is absent, it allows the request, which is free.
func (a *attempt) maySettle() bool {
	t := a.task
	if !a.Entry.hasState(writeDone) || a.isBounty() || !t.mayBeHeldBy(a.wallet) || t.Status == statusCompleted {
		return false
	}
	return t.reviewLapsed() || (t.PendingActions == nil && (t.expired(a.deps.Time()) || a.deps.Time().Sub(a.Entry.At) > settleRetryInterval))
}

func decidedProgress(result market.Result, detail string) market.Progress {
	return market.Progress{Stage: market.Decided, Result: result, Detail: detail}
}

// deriveProgress derives the attempt's progress from the API alone, without the chain.
func (a *attempt) deriveProgress() market.Progress {
	t := a.task
	switch {
	case a.Claim.hasState(writePending) || a.Entry.hasState(writePending) || a.Release.hasState(writePending):
		return market.Progress{Stage: market.Pending}
	case a.Entry.hasState(writeDone):
		return a.deriveVerdict()
	case a.Claim.hasState(writeFailed) && (t.ClaimedBy != "" || t.Status == statusClaimed):
		return decidedProgress(market.Lost, "a rival claimed it first")
	case a.Claim.hasState(writeFailed):
		return decidedProgress(market.Void, "the claim failed: "+a.Claim.FailureReason)
	case t.Status == statusCancelled:
		return decidedProgress(market.Void, "the task was cancelled")
	case a.isBounty() && t.Status == statusCompleted:
		return decidedProgress(market.Lost, "a rival won before the answer was submitted")
	case a.Release.hasState(writeFailed):
		return decidedProgress(market.Fail, "gave up, and the claim could not be released: "+a.Release.FailureReason)
	case a.GaveUp:
		return decidedProgress(market.Fail, "gave up")
	case t.expired(a.deps.Time()) || t.Status == statusExpired:
		return market.Progress{Stage: market.Decided, Result: market.Fail, Unanswered: true, Detail: "the task expired before the answer was submitted"}
	case a.isBounty() && t.Status != statusOpen, !a.isBounty() && a.hasLostClaim(a.Claim):
		return decidedProgress(market.Void, "the task takes no more answers")
	}
	return market.Progress{Stage: market.Held, Due: t.ExpiryTime}
}

// hasLostClaim reports whether the wallet no longer holds the task, according to a read that cannot predate the write.
func (a *attempt) hasLostClaim(since *relayedWrite) bool {
	return !a.task.mayBeHeldBy(a.wallet) && a.deps.Time().Sub(since.At) > maxReadLag
}

// deriveVerdict derives the progress of a submitted answer. A revision request is left to lapse, which puts the same answer back in review.
func (a *attempt) deriveVerdict() market.Progress {
	t := a.task
	switch {
	case a.entry != nil && a.entry.RejectedAt != "":
		return decidedProgress(market.Fail, "the requester rejected it")
	case len(a.awards()) > 0:
		return decidedProgress(market.Pass, "accepted")
	case t.Status == statusCompleted && len(t.Awards) < max(t.AwardCount, 1):
		return market.Progress{Stage: market.Submitted, Detail: "decided, but the awards are not listed yet"}
	case t.Status == statusCompleted && a.isBounty():
		return decidedProgress(market.Lost, "a rival's entry won")
	case t.closed() && a.isBounty():
		return decidedProgress(market.Void, "the task was "+t.Status+" with no verdict")
	case !a.isBounty() && (t.closed() || a.hasLostClaim(a.Entry)): // only a rejection takes a delivered task away
		return decidedProgress(market.Fail, "the requester rejected it")
	}
	return market.Progress{Stage: market.Submitted}
}

// awards lists the awards to the wallet.
func (a *attempt) awards() []award {
	return slices.DeleteFunc(slices.Clone(a.task.Awards), func(w award) bool { return w.WorkerAddress != a.wallet })
}
