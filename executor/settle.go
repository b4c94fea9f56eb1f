package executor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
)

// bookProgress stores the new transfers and, in the same update, that the attempt now waits for its verdict.
func (e *Executor) bookProgress(ctx context.Context, progress market.Progress) error {
	update := Update{Transfers: e.listUnbooked(progress)}
	if (progress.Stage == market.Submitted || progress.Stage == market.Decided) && e.canEnter(Verifying) {
		update.State = Verifying
	}
	var safeKeys []string
	var pendingUSD decimal.Decimal
	for _, transfer := range update.Transfers {
		if transfer.Safe {
			safeKeys = append(safeKeys, transfer.Key)
		} else if transfer.Kind == market.Reward {
			pendingUSD = pendingUSD.Add(transfer.USD())
		}
	}
	if update.State == "" && len(safeKeys) == 0 && pendingUSD.Equal(e.Store.Record().PendingUSD) {
		return nil
	}
	if err := e.Store.Apply(ctx, update); err != nil {
		return err
	}
	e.bookedKeys = append(e.bookedKeys, safeKeys...)
	return nil
}

// listUnbooked never returns nil, which in an Update would leave PendingUSD unchanged.
func (e *Executor) listUnbooked(progress market.Progress) []market.Transfer {
	isBooked := func(transfer market.Transfer) bool { return slices.Contains(e.bookedKeys, transfer.Key) }
	return slices.DeleteFunc(append([]market.Transfer{}, progress.Transfers...), isBooked)
}

// settle books the remaining transfers and ends the attempt.
func (e *Executor) settle(ctx context.Context, progress market.Progress) error {
	record := e.Store.Record()
	update := Update{State: Ended, Result: progress.Result, Detail: progress.Detail, Transfers: e.listUnbooked(progress)}
	// A market reports giving up as Fail for any reason, so GaveUp takes precedence, except over Pass and, if it is Void, over Lost.
	if record.GaveUp != "" && progress.Result != market.Pass && (progress.Result != market.Lost || record.GaveUp == market.Fail) {
		update.Result, update.Detail = record.GaveUp, ""
	}
	if update.Result == market.Fail && record.GaveUp == "" && (record.Answer == "" || progress.Unanswered) { // no answer was judged
		update.Result, update.GaveUp = market.Void, market.Void
	}
	if err := e.Approver.WithdrawApproval(ctx); err != nil {
		return err
	}
	return e.Store.Apply(ctx, update)
}

// computeListedDeadline returns the answer's deadline according to the listing. The default bounds how long a slot is occupied.
func (e *Executor) computeListedDeadline() time.Time {
	return cmp.Or(e.Attempt.Prompt.Due(e.Attempt.StartedAt), e.Attempt.StartedAt.Add(24*time.Hour))
}

// ReleaseSlotIfOverdue moves an in-flight attempt to Verifying once its answer is overdue. It is for steps that cannot complete.
func (e *Executor) ReleaseSlotIfOverdue(ctx context.Context) error {
	if e.Store.Record().State.InFlight() && time.Now().After(e.computeListedDeadline()) {
		return e.enterState(ctx, Verifying)
	}
	return nil
}

func (e *Executor) writeOffIfOverdue(ctx context.Context) error {
	record, timeout := e.Store.Record(), e.VerdictTimeout()
	isWaiting := record.State == Verifying || record.State == Offered
	if !isWaiting || record.PendingUSD.IsPositive() || time.Since(record.ChangedAt) < timeout {
		return nil
	}
	return e.writeOff(ctx, fmt.Sprintf("no verdict within %s; a late payment is still credited", format.Duration(timeout)))
}

// writeOffRemovedMarket releases the slot and the hold of an attempt whose market was removed from the config.
func (e *Executor) writeOffRemovedMarket(ctx context.Context) (Wait, error) {
	untilRestart := Wait{Duration: 24 * time.Hour} // markets change only at a restart, which schedules a step
	if e.Store.Record().State == WrittenOff {
		return untilRestart, nil
	}
	return untilRestart, e.writeOff(ctx, fmt.Sprintf("no market is named %q any more; restore it in the config to resume this attempt", e.Attempt.Prompt.Market))
}

func (e *Executor) writeOff(ctx context.Context, reason string) error {
	update := Update{State: WrittenOff, Result: market.Void, Detail: reason}
	if e.Store.Record().Answer == "" {
		update.GaveUp = market.Void
	}
	return e.Store.Apply(ctx, update)
}
