package ledger

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/executor"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// ErrAttempted means that the prompt already has an attempt.
var ErrAttempted = errors.New("this prompt has been attempted before")

// FencingToken authorizes changes to an attempt. Recovery increments the epoch, after which the token causes ErrStale.
type FencingToken struct {
	AttemptID int64 `json:"attemptId"`
	Epoch     int64 `json:"epoch"`
}

// AttemptAccount returns the account of token's attempt.
func (l *Ledger) AttemptAccount(token FencingToken) *BudgetAccount {
	return &BudgetAccount{l, AttemptAccountID(token.AttemptID), token.Epoch}
}

// AttemptKey returns a key for the attempt that is unique across ledgers.
func (l *Ledger) AttemptKey(attemptID int64) string {
	return l.identity.Generations.findID(attemptID, l.identity.ID) + "/" + strconv.FormatInt(attemptID, 10)
}

// Plan is an accepted prompt.
type Plan struct {
	Prompt market.Prompt
	Quote  pricing.Quote
	Why    []string
	// SubmitAllowed sets Attempt.SubmitAllowed.
	SubmitAllowed bool
}

// StartAttempt checks every limit, takes a slot and the plan's hold, and calls enqueue, all in one transaction. A refusal is a
// risk.Pause, a risk.Limit or ErrAttempted.
func (l *Ledger) StartAttempt(ctx context.Context, plan Plan, enqueue func(*database.Tx, FencingToken) error) (attempt Attempt, token FencingToken, err error) {
	prompt := plan.Prompt
	prompt.RewardUSD = plan.Quote.RewardUSD
	err = l.write(ctx, func(tx *transaction) error {
		if err := tx.checkUnattempted(ctx, prompt.Key()); err != nil {
			return err
		}
		riskState, err := l.readRiskState(ctx, tx)
		if err != nil {
			return err
		}
		if riskState.Breaker.Pause != "" {
			return riskState.Breaker.Pause
		}
		requiredUSD := decimal.Max(plan.Quote.HoldUSD, prompt.ProtocolCapUSD)
		if _, err := l.limits().Admit(riskState.Exposure, requiredUSD, requiredUSD, prompt.BondUSD); err != nil {
			return err
		}

		attempt, err = tx.newAttempt(ctx, plan, Reserving)
		if err != nil {
			return err
		}
		token.AttemptID, attempt.SubmitAllowed = attempt.ID, plan.SubmitAllowed
		row := &accountRow{id: AttemptAccountID(attempt.ID), kind: AttemptAccount}
		row.hold = hold{SetAsideUSD: prompt.ProtocolCapUSD, StakeUSD: prompt.BondUSD, AwaitingResult: true}
		row.grow(tx.Now, requiredUSD)
		if err := tx.insertAttempt(ctx, &attempt, row, prompt); err != nil {
			return err
		}
		return enqueue(tx.Tx, token)
	})
	return attempt, token, err
}

func (tx *transaction) checkUnattempted(ctx context.Context, promptKey string) error {
	_, err := database.QueryRow(ctx, tx, database.SingleColumn[int64], `SELECT id FROM attempts WHERE prompt_key = $1`, promptKey)
	if errors.Is(err, database.ErrNotFound) {
		return nil
	}
	return cmp.Or(err, ErrAttempted)
}

// newAttempt returns an unsaved attempt with the next ID.
func (tx *transaction) newAttempt(ctx context.Context, plan Plan, state State) (Attempt, error) {
	prompt := plan.Prompt
	id, err := tx.NextID(ctx, "attempts", "id")
	return Attempt{
		ID: id, Market: prompt.Market, PromptID: prompt.ID, TaskID: prompt.TaskID, Category: prompt.Category,
		State: state, StartedAt: tx.Now, ChangedAt: tx.Now, Quote: plan.Quote, Why: plan.Why,
	}, err
}

func (tx *transaction) insertAttempt(ctx context.Context, a *Attempt, row *accountRow, prompt market.Prompt) error {
	return errors.Join(
		tx.saveAccount(ctx, row),
		tx.updateAggregates(ctx, a),
		tx.Exec(ctx, `INSERT INTO attempts VALUES ($1, $2, $3, NULL, $4)`, a.ID, prompt.Key(), a.State, database.AsJSON(a)),
		tx.Exec(ctx, `INSERT INTO attempt_texts VALUES ($1, $2, '""')`, a.ID, database.AsJSON(&prompt)),
	)
}

// Step is the change that one step of the executor makes.
type Step = executor.Update

// AdvanceAttempt applies a step in one transaction, and returns the updated attempt. A transition to Executing from a state
// with no slot needs a slot and the plan's hold again, so it can return a risk.Limit.
func (l *Ledger) AdvanceAttempt(ctx context.Context, token FencingToken, step Step) (attempt Attempt, err error) {
	err = l.AttemptAccount(token).update(ctx, func(tx *transaction, row *accountRow) (err error) {
		attempt, err = tx.advanceAttempt(ctx, row, token.AttemptID, step)
		return err
	})
	return attempt, err
}

func (tx *transaction) advanceAttempt(ctx context.Context, row *accountRow, id int64, step Step) (Attempt, error) {
	attempt, err := database.QueryRow(ctx, tx, database.JSONColumn[Attempt], `SELECT summary FROM attempts WHERE id = $1`, id)
	if err != nil {
		return attempt, err
	}
	if step.Transfers != nil {
		if err := tx.bookTransfers(ctx, row, &attempt, step.Transfers); err != nil {
			return attempt, err
		}
	}
	if err := tx.applyStepDetails(ctx, &attempt, step); err != nil {
		return attempt, err
	}
	if step.State != "" && step.State != attempt.State {
		if err := tx.enterState(ctx, row, &attempt, step.State); err != nil {
			return attempt, err
		}
	}
	attempt.copyCosts(&row.hold)
	if attempt.State == WrittenOff || attempt.State == Ended {
		if err := tx.settleAttempt(ctx, &attempt, step.Result); err != nil {
			return attempt, err
		}
	}
	if err := tx.updateAggregates(ctx, &attempt); err != nil {
		return attempt, err
	}
	return attempt, tx.Exec(ctx, `UPDATE attempts SET state = $1, summary = $2 WHERE id = $3`, attempt.State, database.AsJSON(&attempt), attempt.ID)
}

func (tx *transaction) applyStepDetails(ctx context.Context, a *Attempt, step Step) error {
	if step.Detail != "" {
		a.Detail = secret.Redact(step.Detail)
	}
	if step.Tries != nil {
		a.Tries = step.Tries
	}
	a.GaveUp = cmp.Or(a.GaveUp, step.GaveUp)
	if step.Answer == "" {
		return nil
	}
	return tx.Exec(ctx, `UPDATE attempt_texts SET answer = $1 WHERE attempt_id = $2`, database.AsJSON(&step.Answer), a.ID)
}

func (tx *transaction) bookTransfers(ctx context.Context, row *accountRow, a *Attempt, transfers []market.Transfer) error {
	a.PendingUSD = decimal.Zero
	for _, m := range transfers {
		if !m.Safe {
			if m.Kind == market.Reward {
				a.PendingUSD = a.PendingUSD.Add(m.USD())
			}
			continue
		}
		entry := newTransferEntry(row.entryKey(m.Key), m)
		entry.AccountID = row.id
		added, err := tx.bookEntry(ctx, entry)
		if err != nil {
			return err
		} else if !added {
			continue
		}
		delete(row.Payments, m.Key)
		switch m.Kind {
		case market.Reward:
			a.RewardUSD = a.RewardUSD.Add(m.USD())
			err = tx.addTotals(ctx, quarterHourOf(tx.Now), Totals{RewardUSD: m.USD()})
		case market.BondStaked, market.BondReturned:
			a.BondOutUSD = a.BondOutUSD.Sub(m.USD())
		case market.Gas, market.Fee:
			err = tx.recordCost(ctx, row, m.USD().Neg(), false)
		}
		if err != nil {
			return err
		}
	}
	if a.State == Verifying || a.State == WrittenOff {
		row.releaseUncommitted()
	}
	return nil
}

// enterState sets the attempt's state, and shrinks its hold to what that state can still spend.
func (tx *transaction) enterState(ctx context.Context, row *accountRow, a *Attempt, state State) error {
	from := a.State
	a.State, a.ChangedAt, row.Submitted = state, tx.Now, state == Verifying || state == WrittenOff
	switch state {
	case Reserving:
	case Executing:
		if !from.InFlight() {
			return tx.readmitAttempt(ctx, row, a)
		}
	case Offered, Submitting, GivingUp:
		if err := tx.chargeOpenCalls(ctx, row); err != nil {
			return err
		}
		if state == Offered { // funding can take days; the other states may need the hold for a fee bump
			row.releaseUncommitted()
		}
	case Verifying:
		return tx.releaseHold(ctx, row)
	case WrittenOff, Ended:
		row.AwaitingResult, row.StakeUSD = false, decimal.Zero
		if state == Ended { // the market has booked every payment that it will ever make
			row.Payments = nil
		}
		return tx.releaseHold(ctx, row)
	}
	return nil
}

// readmitAttempt restores a waiting attempt's slot and hold. It ignores a pause, because the agent has committed to the work.
func (tx *transaction) readmitAttempt(ctx context.Context, row *accountRow, a *Attempt) error {
	riskState, err := tx.ledger.readRiskState(ctx, tx)
	if err != nil {
		return err
	}
	if riskState.InFlight >= tx.ledger.limits().MaxConcurrent {
		return risk.Concurrency
	}
	requiredUSD := decimal.Max(a.Quote.HoldUSD.Sub(row.heldUSD()).Add(row.uncommittedUSD()), decimal.Zero)
	_, err = tx.growHold(ctx, row, requiredUSD, requiredUSD)
	return err
}

// settleAttempt records an attempt's result, and applies the unrecorded part of its net to the totals and the breaker.
func (tx *transaction) settleAttempt(ctx context.Context, a *Attempt, result market.Result) error {
	var firstResult market.Result // only the first result affects the fail streak
	if a.Result == "" {
		firstResult, a.EndedAt = result, tx.Now
	}
	// A verdict that replaces a write-off takes a new position in the order, so that the estimator reads it.
	if result != "" && result != a.Result {
		order, err := tx.NextID(ctx, "attempts", "end_order")
		if err != nil {
			return err
		}
		if err := tx.Exec(ctx, `UPDATE attempts SET end_order = $1 WHERE id = $2`, order, a.ID); err != nil {
			return err
		}
	}
	if result != "" {
		a.Result = result
	}

	forfeited := a.BondOutUSD
	if tx.ledger.identity.Practice && a.Result == market.Void && a.GaveUp == "" {
		forfeited = decimal.Zero // its practice chain no longer exists, and the next one starts with a full wallet
	}
	if err := tx.addTotals(ctx, quarterHourOf(tx.Now), Totals{ForfeitedUSD: forfeited.Sub(a.ForfeitedUSD)}); err != nil {
		return err
	}
	a.ForfeitedUSD = forfeited

	net := a.NetUSD()
	if tx.ledger.identity.Practice && tx.ledger.limits().HasRealModel() { // practice rewards must not offset real costs
		net = decimal.Min(net, a.InferenceUSD.Neg())
	}
	change := net.Sub(a.CountedUSD)
	a.CountedUSD = net
	return tx.recordNet(ctx, firstResult, change)
}
