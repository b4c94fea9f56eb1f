package promptmarket

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

const (
	feeKey = "fee"
	// expiryMargin allows for error in the clock offset before an expired reservation counts as unminable.
	expiryMargin = 30 * time.Second
)

// Follow implements market.Market.
func (m *Market) Follow(ctx context.Context, marketAttempt market.Attempt) (market.Progress, error) {
	changed := m.Client.Changed()
	a, progress, err := m.readProgress(ctx, marketAttempt)
	progress.Changed = changed
	return m.CompleteProgress(progress, a.Report, err)
}

// readProgress derives an attempt's progress from its transactions and the prompt's events, both at one head.
func (m *Market) readProgress(ctx context.Context, marketAttempt market.Attempt) (a attempt, progress market.Progress, err error) {
	if a, err = m.loadAttempt(ctx, marketAttempt); err != nil {
		return a, progress, err
	}
	snapshot, syncErr := m.SyncWithTimeout(ctx)
	var logs []types.Log
	if syncErr == nil {
		a.head = snapshot.Head
		if logs, err = m.Indexer.History(ctx, snapshot, promptTopic(a.ID)); err != nil {
			return a, progress, err
		}
	}
	if a.Report, err = m.Sender.Follow(ctx, a.head, a.owner); err != nil {
		return a, progress, err
	}
	if a.Adopted || m.Deps.Ledger.PredatesRestore(marketAttempt.Key) {
		if err := m.importTransactions(ctx, &a, decodeHistory(logs).attemptEvents[a.Attempt]); err != nil {
			return a, progress, fmt.Errorf("import the transactions of prompt %d: %w", a.ID, err)
		}
	}
	// Without the contract's events, the attempt's own receipts are enough to submit. Any other stage needs the events.
	isReserved := a.Steps[reserveStep].State == chain.Succeeded
	if syncErr != nil && (!isReserved || a.stepState(submitStep) == chain.Succeeded) {
		return a, progress, syncErr
	}
	h := decodeHistory(chain.MergeLogs(logs, a.Logs(m.Config.Address)))

	// Only the attempt's own receipt attributes a reservation to it: another ledger may share the wallet.
	if isReserved {
		progress, err = m.followReserved(ctx, a, h)
	} else {
		progress, err = m.followUnreserved(ctx, a, h)
	}
	if syncErr != nil && progress.Stage == market.Decided {
		return a, market.Progress{}, syncErr
	}
	return a, progress, err
}

func newDecidedProgress(result market.Result, detail string, final bool) market.Progress {
	return market.Progress{Stage: market.Decided, Result: result, Detail: detail, Final: final}
}

// followUnreserved is for an attempt with nothing at stake, whose result is final once its transactions are.
func (m *Market) followUnreserved(ctx context.Context, a attempt, h history) (market.Progress, error) {
	const lost = "a rival reserved it first"
	reserve := a.Steps[reserveStep]
	if reserve.State == chain.Pending {
		switch {
		case h.attempts >= a.Attempt && h.attemptEvents[a.Attempt].reserved != nil && h.attemptEvents[a.Attempt].reserved.Agent != m.Deps.Wallet():
			return newDecidedProgress(market.Lost, lost, false), nil
		case a.head.Time > a.head.ToChainTime(reserve.Expires.Add(expiryMargin)) && h.attempts < a.Attempt:
			return newDecidedProgress(market.Void, "the reservation was not mined in time", false), nil
		}
		return market.Progress{Stage: market.Pending}, nil
	}
	now := h.promptState
	if now.attempts < a.Attempt {
		var err error
		if now, err = m.readPromptState(ctx, a, h); err != nil {
			return market.Progress{}, err
		}
	}
	switch {
	case now.attempts >= a.Attempt:
		return newDecidedProgress(market.Lost, lost, true), nil
	case now.state == Withdrawn || now.state == unposted:
		return newDecidedProgress(market.Void, "the prompt was withdrawn", true), nil
	case a.head.Time >= a.Deadline:
		return newDecidedProgress(market.Void, "the prompt has closed", true), nil
	case reserve.State == chain.Reverted:
		return newDecidedProgress(market.Void, "the contract refused the reservation", true), nil
	case reserve.State == chain.Cancelled:
		return newDecidedProgress(market.Void, "the reservation was called off", true), nil
	}
	return market.Progress{Stage: market.Unreserved}, nil
}

// readPromptState reads the prompt's state from the contract. If the indexed events disagree, a node omitted some, and they are read again.
func (m *Market) readPromptState(ctx context.Context, a attempt, h history) (promptState, error) {
	p, err := chain.CallView(ctx, m.Client, a.head, m.Config.Address, binding.PackGetPrompt(a.ID), binding.UnpackGetPrompt)
	if err != nil {
		return promptState{}, err
	}
	now := promptState{State(p.State), p.Attempts, p.Agent, p.Until}
	if h.state != unposted && (now.state != h.state || now.attempts != h.attempts) {
		if err := m.Indexer.Reread(ctx, promptTopic(a.ID), a.Block); err != nil {
			m.Deps.Log.Warn().Err(err).Uint64("prompt", a.ID).Msg("a node omitted an event, and reading it again failed")
		}
	}
	return now, nil
}

func (m *Market) followReserved(ctx context.Context, a attempt, h history) (progress market.Progress, err error) {
	t := h.attemptEvents[a.Attempt]
	if t.reserved == nil {
		return progress, errors.New("the reservation's receipt lacks its event; use another node")
	}
	isSafe := func(log *types.Log) bool { return log.BlockNumber <= a.head.Safe.Number }
	switch {
	case t.passed != nil:
		progress = newDecidedProgress(market.Pass, "paid", isSafe(t.passed.Raw))
	case t.failed != nil:
		progress = newDecidedProgress(market.Fail, failureDetails[t.failed.Failure], isSafe(t.failed.Raw))
		progress.Unanswered = t.failed.Failure == lapsedFailure
	case t.submitted != nil:
		progress.Stage = market.Submitted
		if a.head.ToChainTime(m.Deps.Time()) > t.submitted.ReviewEnds {
			progress.Detail = m.claimReward(ctx, a, h)
		}
	case a.head.Time > t.reserved.Due:
		progress = newDecidedProgress(market.Fail, failureDetails[lapsedFailure], a.head.Safe.Time > t.reserved.Due)
		progress.Unanswered = true
	case a.stepState(submitStep) == chain.Pending || a.stepState(giveUpStep) == chain.Pending:
		progress.Stage = market.Pending
	case a.Steps[reserveStep].Abandoned && a.Steps[giveUpStep].State == chain.Unsent && a.Steps[submitStep].State == chain.Unsent &&
		m.Deps.Time().Before(a.Steps[reserveStep].Expires):
		// It was mined before it could be cancelled.
		progress.Stage, err = market.Pending, m.giveUp(ctx, a)
	default:
		m.InvalidateWalletStatus()
		progress.Stage, progress.Due = market.Held, a.head.ToLocalTime(t.reserved.Due)
	}
	progress.Transfers = m.listTransfers(a.head, t)
	return progress, err
}

// claimReward claims the reward after the review period has passed without a verdict, and returns a status message.
func (m *Market) claimReward(ctx context.Context, a attempt, h history) string {
	// A claim can revert and succeed later, as when the token is paused, so each try is a separate step.
	name, _ := a.CurrentStep(claimStep)
	err := m.Sender.Send(ctx, a.head, a.owner, chain.Step{Name: name, Calls: []chain.Call{m.Call(binding.PackClaim(a.ID))}})
	if err == nil {
		return "the judge was silent, so the reward is being claimed"
	}
	if chain.IsRevert(err) {
		_, _ = m.readPromptState(ctx, a, h) // a verdict may have been missed; the next poll checks again
	}
	return "the judge was silent, and the reward cannot be claimed yet: " + err.Error()
}

// listTransfers lists one attempt's token transfers. A forfeited bond has no matching return.
func (m *Market) listTransfers(head chain.Head, t attemptEvents) (transfers []market.Transfer) {
	add := func(key string, kind market.TransferKind, amount decimal.Decimal, log *types.Log) {
		if !amount.IsZero() {
			transfers = append(transfers, chain.NewTokenTransfer(head, key, kind, amount, m.Config.Address, log))
		}
	}
	add(feeKey, market.Fee, chain.UnitsToUSD(t.reserved.Fee).Neg(), t.reserved.Raw)
	add("bond", market.BondStaked, chain.UnitsToUSD(t.reserved.Bond).Neg(), t.reserved.Raw)
	if t.passed != nil {
		add("bond-back", market.BondReturned, chain.UnitsToUSD(t.passed.Bond), t.passed.Raw)
		add("reward", market.Reward, chain.UnitsToUSD(t.passed.Reward), t.passed.Raw)
	}
	return transfers
}
