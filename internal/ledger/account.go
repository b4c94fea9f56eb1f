package ledger

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

// AccountKind is an account's purpose. It selects the limits that apply besides the daily budget.
type AccountKind string

// The kinds of account.
const (
	// AttemptAccount is opened by StartAttempt, and limited by maxCostPerPromptUsd and maxAtRiskUsd.
	AttemptAccount AccountKind = "attempt"
	// GoalAccount is limited by its CapUSD, and never counts toward a loss limit.
	GoalAccount AccountKind = "goal"
	// TriageAccount is limited by triage's share of the daily budget and by maxCostPerPromptUsd.
	TriageAccount AccountKind = "triage"
	// TryAccount and ProbeAccount are limited by maxCostPerPromptUsd.
	TryAccount   AccountKind = "try"
	ProbeAccount AccountKind = "probe"
)

// ErrStale means that the account's epoch has increased since this handle was created. The caller must stop.
var ErrStale = errors.New("another process has taken this work over")

// BudgetAccount is a handle on one hold in the daily budget. All spending goes through an account: the worst-case cost is
// recorded first, and the actual cost replaces it. It is safe for concurrent use.
type BudgetAccount struct {
	ledger *Ledger
	id     string
	epoch  int64
}

// AccountSpec describes an account to open.
type AccountSpec struct {
	// ID is unique in the ledger, such as "goal/7".
	ID   string
	Kind AccountKind
	// CapUSD is a GoalAccount's total spending limit.
	CapUSD decimal.Decimal
}

// OpenAccount opens an empty account, whose hold grows as calls require. Reopening an ID takes the account over: its costs are
// kept, its open calls are charged, and older handles become stale.
func (l *Ledger) OpenAccount(ctx context.Context, spec AccountSpec) (*BudgetAccount, error) {
	var account *BudgetAccount
	err := l.write(ctx, func(tx *transaction) error {
		row, err := tx.loadAccount(ctx, spec.ID)
		if errors.Is(err, database.ErrNotFound) {
			row, err = &accountRow{id: spec.ID, kind: spec.Kind}, nil
		}
		if err != nil {
			return err
		}
		row.CapUSD = spec.CapUSD
		account, err = tx.takeOverAccount(ctx, row)
		return err
	})
	if err == nil {
		l.heartbeat.Do(l.startHeartbeat)
	}
	return account, err
}

// ID is the account's ID, which its entries carry.
func (a *BudgetAccount) ID() string { return a.id }

// Call requests budget for one model or tool call.
type Call struct {
	// Kind is Inference, the default, or Tools.
	Kind market.TransferKind
	// Model is the payee.
	Model string
	// MinUSD is the smallest usable worst-case cost, and MaxUSD the largest.
	MinUSD, MaxUSD decimal.Decimal
}

// Charge is a call whose worst case is in the ledger.
type Charge struct {
	Key string
	// WorstUSD is the granted amount. The call must not be able to cost more.
	WorstUSD decimal.Decimal
}

// OpenCall records a call's worst-case cost, growing the hold as far as the limits allow. Send the call only if it succeeds. It
// returns a risk.Limit if MinUSD exceeds that limit's headroom.
func (a *BudgetAccount) OpenCall(ctx context.Context, call Call) (Charge, error) {
	if call.Kind == "" {
		call.Kind = Inference
	}
	var charge Charge
	err := a.update(ctx, func(tx *transaction, row *accountRow) error {
		granted, err := tx.growHold(ctx, row, call.MinUSD, call.MaxUSD)
		if err != nil {
			return err
		}
		row.CallCount++
		charge = Charge{Key: "call/" + strconv.Itoa(row.CallCount), WorstUSD: granted}
		if row.Calls == nil {
			row.Calls = map[string]openCall{}
		}
		row.Calls[charge.Key] = openCall{call.Kind, call.Model, granted}
		return nil
	})
	return charge, err
}

// Bill is what a call cost.
type Bill struct {
	CostUSD decimal.Decimal
	// Estimated marks a cost that is the worst case because the real one is unknown.
	Estimated bool
	// Note describes the usage, such as the token counts.
	Note string
}

const (
	// CloseCall retries ErrUnavailable every billRetryInterval, for up to billRetryTimeout.
	billRetryTimeout  = 2 * time.Minute
	billRetryInterval = 200 * time.Millisecond
)

// CloseCall books a call's bill in place of its worst case, even if ctx is done. A bill above the worst case pauses the agent.
// saveResult, if not nil, runs in the same transaction.
//
// It retries ErrUnavailable until ctx is done, since the cost has been incurred. A commit can succeed despite an error, so
// saveResult must be idempotent.
func (a *BudgetAccount) CloseCall(ctx context.Context, charge Charge, bill Bill, saveResult func(*database.Tx) error) error {
	detachedCtx := context.WithoutCancel(ctx)
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := a.update(detachedCtx, func(tx *transaction, row *accountRow) error {
			if err := tx.closeCall(detachedCtx, row, charge.Key, bill); err != nil {
				return err
			}
			if row.kind != AttemptAccount { // only an attempt keeps a hold for later calls
				row.releaseUncommitted()
			}
			if saveResult == nil {
				return nil
			}
			return saveResult(tx.Tx)
		})
		if err != nil && !errors.Is(err, database.ErrUnavailable) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(billRetryInterval)), backoff.WithMaxElapsedTime(billRetryTimeout))
	return backoff.LastError(err)
}

// Payment is gas or a fee that is about to be signed for.
type Payment struct {
	// Key is the key of the market.Transfer that will report the actual cost.
	Key      string
	WorstUSD decimal.Decimal
}

// AuthorizePayment implements market.Budget. It returns a risk.Limit if worstUSD exceeds that limit's headroom.
func (a *BudgetAccount) AuthorizePayment(ctx context.Context, key string, worstUSD decimal.Decimal) error {
	return a.Pay(ctx, []Payment{{key, worstUSD}}, func(*database.Tx) error { return nil })
}

// Pay authorizes the payments and calls sign in the same transaction, so nothing is signed over a limit or with a stale handle.
func (a *BudgetAccount) Pay(ctx context.Context, payments []Payment, sign func(*database.Tx) error) error {
	return a.update(ctx, func(tx *transaction, row *accountRow) error {
		for _, payment := range payments {
			if err := tx.authorizePayment(ctx, row, payment); err != nil {
				return err
			}
		}
		return sign(tx.Tx)
	})
}

func (tx *transaction) authorizePayment(ctx context.Context, row *accountRow, payment Payment) error {
	if booked, err := tx.isBooked(ctx, row.entryKey(payment.Key)); booked || err != nil {
		return err
	}
	// A fee bump needs additional headroom: the set-aside is for future payments.
	before, raised := row.Payments[payment.Key]
	if !raised {
		row.SetAsideUSD = decimal.Max(row.SetAsideUSD.Sub(payment.WorstUSD), decimal.Zero)
	}
	// An earlier signed version can still be mined, so the worst case never decreases.
	worstUSD := decimal.Max(payment.WorstUSD, before)
	delete(row.Payments, payment.Key)
	if _, err := tx.growHold(ctx, row, worstUSD, worstUSD); err != nil {
		return err
	}
	if row.Payments == nil {
		row.Payments = map[string]decimal.Decimal{}
	}
	row.Payments[payment.Key] = worstUSD
	return nil
}

// SetCap changes a goal's cap.
func (a *BudgetAccount) SetCap(ctx context.Context, capUSD decimal.Decimal) error {
	return a.update(ctx, func(_ *transaction, row *accountRow) error { row.CapUSD = capUSD; return nil })
}

// ReadSpentUSD returns the account's total cost.
func (a *BudgetAccount) ReadSpentUSD(ctx context.Context) (decimal.Decimal, error) {
	row, err := database.QueryRow(ctx, a.ledger.DB, (*accountRow).columns, selectAccounts+` WHERE id = $1`, a.id)
	return row.SpentUSD, err
}

// Release charges each open call its worst case and returns the rest of the hold to the budget, even if ctx is done.
func (a *BudgetAccount) Release(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	return a.update(ctx, func(tx *transaction, row *accountRow) error { return tx.releaseHold(ctx, row) })
}

// Write is database.DB.Write with an epoch check: it returns ErrStale if the account has been taken over.
func (a *BudgetAccount) Write(ctx context.Context, fn func(*database.Tx) error) error {
	return a.ledger.write(ctx, func(tx *transaction) error {
		isCurrent, err := tx.ExecMatched(ctx, `UPDATE purses SET seen_at = $1 WHERE id = $2 AND epoch = $3`, tx.Now.UnixMicro(), a.id, a.epoch)
		if !isCurrent {
			return cmp.Or(err, ErrStale)
		}
		return fn(tx.Tx)
	})
}

// load reads the account's row, or returns ErrStale if the account has been taken over.
func (a *BudgetAccount) load(ctx context.Context, tx *transaction) (*accountRow, error) {
	row, err := tx.loadAccount(ctx, a.id)
	if err == nil && row.epoch != a.epoch {
		err = ErrStale
	}
	return row, err
}

func (a *BudgetAccount) update(ctx context.Context, fn func(*transaction, *accountRow) error) error {
	return a.ledger.write(ctx, func(tx *transaction) error {
		row, err := a.load(ctx, tx)
		if err != nil {
			return err
		}
		if err := fn(tx, row); err != nil {
			return err
		}
		return tx.saveAccount(ctx, row)
	})
}

// growHold increases the hold until between minUSD and maxUSD is uncommitted, and returns that amount. It returns a risk.Limit
// if minUSD exceeds a limit's headroom.
func (tx *transaction) growHold(ctx context.Context, row *accountRow, minUSD, maxUSD decimal.Decimal) (decimal.Decimal, error) {
	maxUSD = decimal.Max(minUSD, maxUSD)
	uncommittedUSD := row.uncommittedUSD()
	if uncommittedUSD.GreaterThanOrEqual(maxUSD) {
		return maxUSD, nil
	}
	headrooms, err := tx.listHeadrooms(ctx, row)
	if err != nil {
		return decimal.Zero, err
	}
	for i, headroom := range headrooms { // lowering a limit does not shrink an existing hold
		headrooms[i].AvailableUSD = decimal.Max(headroom.AvailableUSD, decimal.Zero).Add(uncommittedUSD)
	}
	granted, err := risk.GrantAmount(minUSD, maxUSD, headrooms...)
	if err == nil {
		row.grow(tx.Now, granted.Sub(uncommittedUSD))
	}
	return granted, err
}

// listHeadrooms returns how much each limit allows the hold to grow.
func (tx *transaction) listHeadrooms(ctx context.Context, row *accountRow) ([]risk.Headroom, error) {
	limits := tx.ledger.limits()
	// A submitted attempt pays only to collect its money, which no limit on the money at risk may block.
	if row.kind == AttemptAccount && !row.Submitted {
		riskState, err := tx.ledger.readRiskState(ctx, tx)
		return limits.ListAttemptHeadrooms(riskState.Exposure, row.heldUSD(), row.StakeUSD), err
	}
	today, err := tx.ledger.readDayTotals(ctx, tx, tx.Now)
	if err != nil {
		return nil, err
	}
	budget, err := tx.ledger.Fleet.ReadDailyBudget(ctx, tx)
	if err != nil {
		return nil, err
	}
	day := risk.Headroom{Limit: risk.DailyBudget, AvailableUSD: budget.Sub(today.CommittedUSD)}
	prompt := risk.Headroom{Limit: risk.CostCap, AvailableUSD: limits.MaxCostPerPromptUSD.Sub(row.heldUSD())}
	switch row.kind {
	case GoalAccount:
		return []risk.Headroom{{Limit: risk.RunCostCap, AvailableUSD: row.CapUSD.Sub(row.heldUSD())}, day}, nil
	case TriageAccount:
		return []risk.Headroom{prompt, day, {Limit: risk.TriageShare, AvailableUSD: limits.TriageBudget().Sub(today.TriageUSD)}}, nil
	default:
		return []risk.Headroom{prompt, day}, nil
	}
}

// RaiseSetAside grows the hold until minUSD is set aside for gas and fees, leaving the amount for model calls
// unchanged. It returns a risk.Limit if the growth exceeds a limit.
func (a *BudgetAccount) RaiseSetAside(ctx context.Context, minUSD decimal.Decimal) error {
	return a.update(ctx, func(tx *transaction, row *accountRow) error {
		if minUSD.LessThanOrEqual(row.SetAsideUSD) {
			return nil
		}
		requiredUSD := decimal.Max(row.uncommittedUSD(), decimal.Zero).Add(minUSD).Sub(row.SetAsideUSD)
		_, err := tx.growHold(ctx, row, requiredUSD, requiredUSD)
		row.SetAsideUSD = minUSD
		return err
	})
}

// Ledger returns the ledger that contains the account.
func (a *BudgetAccount) Ledger() *Ledger { return a.ledger }
