package erc8183

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/market"
)

// attempt is an attempt's state at one head. The contract's state gives the job's status, and its
// events give the block of each change, which determines whether it is safe.
type attempt struct {
	terms
	owner chain.Owner
	// price is the minimum budget that the agent works for.
	price *big.Int

	head    chain.Head
	job     job
	history history
	report  chain.Report
	intent  intent
}

func (a *attempt) quote() chain.Outcome { return a.report.Steps[quoteStep] }

func (a *attempt) isSafe(event *types.Log) bool {
	return event != nil && event.BlockNumber <= a.head.Safe.Number
}

// lacksEvent reports whether the event for the job's current status is missing, which means that a node omitted it.
func (a *attempt) lacksEvent() bool {
	switch h := a.history; a.job.Status {
	case funded:
		return h.funded == nil && a.Budget == nil
	case submitted:
		return h.submitted == nil
	case completed:
		return h.ended == nil || h.released == nil
	case rejected, expired:
		return h.ended == nil
	}
	return false
}

// Follow implements market.Market.
func (m *Market) Follow(ctx context.Context, marketAttempt market.Attempt) (market.Progress, error) {
	a, progress, err := m.readProgress(ctx, marketAttempt)
	return m.CompleteProgress(progress, a.report, err)
}

func (m *Market) readProgress(ctx context.Context, marketAttempt market.Attempt) (a *attempt, progress market.Progress, err error) {
	a = &attempt{owner: chain.NewAttemptOwner(marketAttempt)}
	if err := json.Unmarshal(marketAttempt.Prompt.Terms, &a.terms); err != nil || a.ID == nil || a.Fees.providerBasisPoints() <= 0 {
		return a, progress, fmt.Errorf("%w: the prompt was not listed by an ERC-8183 escrow", market.ErrMisconfigured)
	}
	if a.price = a.Budget; a.price == nil {
		a.price = a.Fees.gross(chain.USDToUnits(marketAttempt.Prompt.RewardUSD))
	}
	if err = m.loadAttempt(ctx, marketAttempt, a); err == nil {
		progress, err = m.computeProgress(ctx, a)
	}
	return a, progress, err
}

func (m *Market) loadAttempt(ctx context.Context, marketAttempt market.Attempt, a *attempt) error {
	snapshot, err := m.Indexer.Sync(ctx)
	if err != nil {
		return err
	}
	a.head = snapshot.Head
	if err := m.ValidateAttempt(a.head, marketAttempt, a.Contract); err != nil {
		return err
	}
	if _, err := kv.Get(ctx, m.Deps.Ledger.DB, intentKey(a.owner), &a.intent); err != nil {
		return err
	}
	if a.report, err = m.Sender.Follow(ctx, a.head, a.owner); err != nil {
		return err
	}
	if a.job, err = m.readJob(ctx, a.head, a.ID); err != nil {
		return err
	}
	subject := common.BigToHash(a.ID)
	logs, err := m.Indexer.History(ctx, snapshot, subject)
	if a.history = readHistory(logs); err != nil || !a.lacksEvent() {
		return err
	}
	// A reorganisation can move the job to an earlier block than the one that it was seen in.
	const rewind = 1024
	filter := chain.Filter{Address: a.Contract, Topics: [][]common.Hash{nil, {subject}}}
	again, err := m.Client.ReadAllLogs(ctx, a.head, filter, a.Block-min(a.Block, rewind), a.head.Number)
	if a.history = readHistory(chain.MergeLogs(logs, again)); err == nil && a.lacksEvent() {
		return errors.New("the node omits one of the job's events; add another to rpcUrls")
	}
	return err
}

func newDecidedProgress(result market.Result, detail string, final bool) market.Progress {
	return market.Progress{Stage: market.Decided, Result: result, Detail: detail, Final: final}
}

func (m *Market) computeProgress(ctx context.Context, a *attempt) (market.Progress, error) {
	// Only the attempt's own receipt attributes a submission to it: another ledger may share the wallet.
	_, submission := a.report.CurrentStep(submitStep)
	switch {
	case a.job.fingerprint() != a.Fingerprint:
		return newDecidedProgress(market.Void, "the job is no longer on the chain", a.Block <= a.head.Safe.Number), nil
	case submission.State == chain.Succeeded:
		return m.computeSubmittedProgress(ctx, a)
	case submission.State == chain.Pending:
		return market.Progress{Stage: market.Pending}, nil
	case a.intent.GaveUp && a.job.Status == funded:
		return newDecidedProgress(market.Fail, "gave up", true), nil
	case a.intent.GaveUp:
		return newDecidedProgress(market.Void, "the offer was called off", true), nil
	case a.job.Status == submitted || a.job.Status == completed:
		return newDecidedProgress(market.Lost, "another program with the same wallet handed in an answer", a.isSafe(a.history.submitted) || a.isSafe(a.history.ended)), nil
	case a.job.Status == rejected:
		return newDecidedProgress(market.Void, "the job was cancelled", a.isSafe(a.history.ended)), nil
	case a.job.Status == open:
		return a.computeUnfundedProgress(), nil
	}
	return m.computeFundedProgress(ctx, a)
}

func (a *attempt) computeUnfundedProgress() market.Progress {
	switch state := a.quote().State; {
	case a.head.Time > a.job.due():
		return newDecidedProgress(market.Void, "the job was never funded", a.head.Safe.Time > a.job.due())
	case state == chain.Pending:
		return market.Progress{Stage: market.Pending}
	case state == chain.Succeeded || a.intent.Taken: // A reorganisation can undo the funding of a job that was taken.
		return market.Progress{Stage: market.Offered}
	case state == chain.Unsent:
		return market.Progress{Stage: market.Unreserved}
	}
	return newDecidedProgress(market.Void, "the quote did not get through", true)
}

// computeFundedProgress returns the progress of a job that was funded and has no submission, whether or not it has expired since.
func (m *Market) computeFundedProgress(ctx context.Context, a *attempt) (market.Progress, error) {
	taken, due, funding := a.intent.Taken || a.quote().State != chain.Unsent, a.job.due(), a.history.funded
	if a.job.Budget.Cmp(a.price) < 0 {
		detail := fmt.Sprintf("the job was funded with %s %s, and the price is %s", chain.UnitsToUSD(a.job.Budget), chain.TokenAsset, chain.UnitsToUSD(a.price))
		return newDecidedProgress(market.Void, detail, funding == nil || a.isSafe(funding)), nil
	}
	if last := due - min(due, minWorkSeconds); funding != nil && a.head.Time > last {
		block, err := m.Client.ReadBlock(ctx, a.head, funding.BlockNumber)
		if err != nil || block.Time > last {
			return newDecidedProgress(market.Void, "the job was funded too late to work on", a.isSafe(funding)), err
		}
	}
	switch {
	case a.head.Time > due && taken:
		return market.Progress{Stage: market.Decided, Result: market.Fail, Unanswered: true, Detail: "the time ran out", Final: a.head.Safe.Time > due}, nil
	case a.head.Time > due:
		return newDecidedProgress(market.Void, "the job has closed", true), nil
	case !taken:
		return market.Progress{Stage: market.Unreserved}, nil
	}
	return market.Progress{Stage: market.Held, Due: a.head.ToLocalTime(due)}, nil
}

func (m *Market) computeSubmittedProgress(ctx context.Context, a *attempt) (market.Progress, error) {
	final := a.isSafe(a.history.ended)
	switch a.job.Status {
	case completed:
		return m.verifyPayment(ctx, a)
	case rejected:
		return newDecidedProgress(market.Fail, "the evaluator rejected the answer", final), nil
	case expired:
		return newDecidedProgress(market.Void, "the job expired with no verdict, and the client was refunded", final), nil
	}
	// Past its expiry a job can still be completed, until someone claims the refund.
	return market.Progress{Stage: market.Submitted}, nil
}

// verifyPayment reports the escrow's payment only if the token's Transfer event confirms it.
func (m *Market) verifyPayment(ctx context.Context, a *attempt) (market.Progress, error) {
	released := a.history.released
	receipt, err := m.Client.Receipt(ctx, a.head, released.Raw.TxHash)
	if err != nil {
		return market.Progress{}, err
	}
	if receipt == nil {
		return market.Progress{}, errors.New("the node has no receipt for the payment yet")
	}
	amount := chain.UnitsToUSD(released.Amount)
	arrived := slices.ContainsFunc(chain.DecodeTransfers(m.Config.Token, receipt.Logs), func(t chain.Transfer) bool {
		return t.From == a.Contract && t.To == m.Deps.Wallet() && t.Amount.Equal(amount)
	})
	if !arrived || amount.IsZero() {
		return newDecidedProgress(market.Void, "the job was completed, but no payment reached the wallet", a.isSafe(released.Raw)), nil
	}
	progress := newDecidedProgress(market.Pass, "paid", true)
	progress.Transfers = []market.Transfer{chain.NewTokenTransfer(a.head, "reward", market.Reward, amount, a.Contract, released.Raw)}
	return progress, nil
}
