package ledger

import (
	"context"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/risk"
)

// Adoption tracks the search for reservations that the latest restore left out of the ledger.
type Adoption struct {
	// ReservedBy is when a service first ran after the restore. A later reservation belongs to another ledger.
	ReservedBy time.Time `json:"reservedBy"`
	Done       bool      `json:"done"`
}

func (e restoreGeneration) adoptionKey() string { return "adoption/" + e.ID }

// BeginAdoption returns the state of the search, which the first call after a restore creates.
// It is Done if the ledger was never restored, or had started attempts since the restore before that call.
func (l *Ledger) BeginAdoption(ctx context.Context) (adoption Adoption, err error) {
	if len(l.identity.Generations) == 0 {
		return Adoption{Done: true}, nil
	}
	latest := l.identity.Generations[len(l.identity.Generations)-1]
	err = l.write(ctx, func(tx *transaction) error {
		if found, err := kv.Get(ctx, tx, latest.adoptionKey(), &adoption); found || err != nil {
			return err
		}
		nextID, err := tx.NextID(ctx, "attempts", "id")
		if err != nil {
			return err
		}
		adoption = Adoption{ReservedBy: tx.Now, Done: nextID > latest.FirstAttemptID}
		return kv.Set(ctx, tx, latest.adoptionKey(), adoption)
	})
	return adoption, err
}

// EndAdoption marks the search that BeginAdoption returned as done.
func (l *Ledger) EndAdoption(ctx context.Context) error {
	return kv.Set(ctx, l.DB, l.identity.Generations[len(l.identity.Generations)-1].adoptionKey(), Adoption{Done: true})
}

// PredatesRestore reports whether the attempt with this key started before the latest restore,
// so that the ledger may lack some of its transactions.
func (l *Ledger) PredatesRestore(attemptKey string) bool {
	generations := l.identity.Generations
	return len(generations) > 0 && !strings.HasPrefix(attemptKey, generations[len(generations)-1].ID+"/")
}

// AdoptAttempt is StartAttempt for a prompt that the wallet has already reserved. The bond is already staked,
// so only the daily budget and the cost cap can refuse it, not a pause or a limit on the money at risk.
// The attempt starts as Offered, and takes a slot when it executes.
func (l *Ledger) AdoptAttempt(ctx context.Context, plan Plan, enqueue EnqueueFunc) (attempt Attempt, err error) {
	prompt := plan.Prompt
	err = l.write(ctx, func(tx *transaction) error {
		if err := tx.checkUnattempted(ctx, prompt.Key()); err != nil {
			return err
		}
		attempt, err = tx.newAttempt(ctx, plan, Offered)
		if err != nil {
			return err
		}
		row := &accountRow{id: AttemptAccountID(attempt.ID), kind: AttemptAccount}
		row.Submitted = true // exempts this growth from the limits on the money at risk
		holdUSD := decimal.Max(plan.Quote.HoldUSD, prompt.ProtocolCapUSD)
		if _, err := tx.growHold(ctx, row, holdUSD, holdUSD); err != nil {
			return err
		}
		row.Submitted, row.AwaitingResult, row.SetAsideUSD, row.StakeUSD = false, true, prompt.ProtocolCapUSD, prompt.BondUSD
		if err := tx.insertAttempt(ctx, &attempt, row, prompt); err != nil {
			return err
		}
		return enqueue(tx.Tx, FencingToken{AttemptID: attempt.ID}, l.Fleet.NodeID)
	})
	return attempt, err
}

// restoreGenerations gives the attempts after each restore a new key prefix. Attempts that are missing from the backup had the
// same IDs, and a market would treat a payment or request with one of their keys as a duplicate.
type restoreGenerations []restoreGeneration

type restoreGeneration struct {
	FirstAttemptID int64  `json:"firstAttemptId"`
	ID             string `json:"id"`
}

// findID returns the ID of the generation that contains attemptID, or ledgerID before the first restore.
func (e restoreGenerations) findID(attemptID int64, ledgerID string) string {
	for _, generation := range slices.Backward(e) {
		if attemptID >= generation.FirstAttemptID {
			return generation.ID
		}
	}
	return ledgerID
}

// MarkRestored starts a new restore generation and pauses the agent, since a backup lacks later costs and losses.
func (l *Ledger) MarkRestored(ctx context.Context) error {
	return l.write(ctx, func(tx *transaction) error {
		nextID, err := tx.NextID(ctx, "attempts", "id")
		if err != nil {
			return err
		}
		l.identity.Generations = append(l.identity.Generations, restoreGeneration{nextID, uuid.New().String()})
		if err := kv.Set(ctx, tx, database.IdentityKey, l.identity); err != nil {
			return err
		}
		return tx.updateBreaker(ctx, func(b *risk.Breaker) { b.Trip(risk.Operator) })
	})
}

// CarryOverCost books the part of today's cost that only replaced has, if that is a later state of the same ledger, so that the
// daily budget still holds.
func (l *Ledger) CarryOverCost(ctx context.Context, replaced *Ledger) (decimal.Decimal, error) {
	day := l.dayOf(quarterHourOf(l.DB.Now()))
	known, err := sumQuarters(ctx, l.DB, day)
	if err != nil {
		return decimal.Zero, err
	}
	// A corrupt ledger carries nothing over.
	_, _ = kv.Get(ctx, replaced.DB, database.IdentityKey, &replaced.identity)
	spent, _ := sumQuarters(ctx, replaced.DB, day)
	missingUSD := spent.CostUSD.Sub(known.CostUSD)
	if replaced.identity.ID != l.identity.ID || !missingUSD.IsPositive() {
		return decimal.Zero, nil
	}
	return missingUSD, l.BookAdjustment(ctx, missingUSD.Neg(), "spent today after the backup that was restored")
}
