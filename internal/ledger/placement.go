package ledger

import (
	"context"
	"errors"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/risk"
)

// EnqueueFunc schedules an attempt's next step on a node, in the transaction that assigns it to that node.
type EnqueueFunc func(tx *database.Tx, token FencingToken, node string) error

// ownedAttempts joins each attempt to its account, whose owner is the attempt's node.
const ownedAttempts = `attempts JOIN purses ON purses.id = 'attempt/' || attempts.id`

// IsTokenValid reports whether token has the attempt's current epoch.
func (l *Ledger) IsTokenValid(ctx context.Context, token FencingToken) (bool, error) {
	epoch, err := database.QueryRow(ctx, l.DB, database.SingleColumn[int64], `SELECT epoch FROM purses WHERE id = $1`, AttemptAccountID(token.AttemptID))
	return epoch == token.Epoch, err
}

// ListExecutingLocally lists the executing attempts assigned to this node.
func (l *Ledger) ListExecutingLocally(ctx context.Context) ([]int64, error) {
	return database.QueryRows(ctx, l.DB, database.SingleColumn[int64], `SELECT attempts.id FROM `+ownedAttempts+` WHERE state = $1 AND owner = $2`, Executing, l.Fleet.NodeID)
}

// BeginExecuting moves an attempt to Executing, on the least loaded node. If that is another node, reassigned is true and token
// becomes stale. It returns a risk.Limit if there is no slot or headroom.
func (l *Ledger) BeginExecuting(ctx context.Context, token FencingToken, enqueue EnqueueFunc) (attempt Attempt, reassigned bool, err error) {
	err = l.write(ctx, func(tx *transaction) error {
		row, err := l.AttemptAccount(token).load(ctx, tx)
		if err != nil {
			return err
		}
		scheduler, err := tx.newScheduler(ctx, token.AttemptID)
		if err != nil {
			return err
		}
		if attempt, err = tx.advanceAttempt(ctx, row, token.AttemptID, Step{State: Executing}); err != nil {
			return err
		}
		node := scheduler.AssignNode(attempt.Quote.Models)
		reassigned = node != l.Fleet.NodeID
		switch {
		case node == "":
			return risk.NodeSlots
		case reassigned:
			return tx.reassignAttempt(ctx, row, token.AttemptID, node, enqueue)
		}
		return tx.saveAccount(ctx, row)
	})
	return attempt, reassigned, err
}

// MoveAttempt reassigns an executing attempt to another node that has a free slot and can call one of models. If it returns
// true, token is stale.
func (l *Ledger) MoveAttempt(ctx context.Context, token FencingToken, models []string, enqueue EnqueueFunc) (moved bool, err error) {
	if !l.DB.IsShared() {
		return false, nil
	}
	err = l.write(ctx, func(tx *transaction) error {
		row, err := l.AttemptAccount(token).load(ctx, tx)
		if err != nil {
			return err
		}
		scheduler, err := tx.newScheduler(ctx, token.AttemptID)
		if err != nil {
			return err
		}
		scheduler.KeepAvailablePeers(l.Fleet.NodeID, models)
		node := scheduler.AssignNode(models)
		moved = node != ""
		if !moved {
			return nil
		}
		return tx.reassignAttempt(ctx, row, token.AttemptID, node, enqueue)
	})
	return moved, err
}

// RecoverAttempts takes over every unfinished attempt whose node has left, and charges its open calls. An executing attempt
// goes to the least loaded node, or is left for a later call if no node has a slot. onAllRecovered, if not nil, runs in the
// transaction that recovers the last attempt.
func (l *Ledger) RecoverAttempts(ctx context.Context, enqueue EnqueueFunc, onAllRecovered func(*database.Tx) error) (taken, left int, err error) {
	const orphans = `SELECT summary FROM ` + ownedAttempts + ` WHERE state IN (` + unfinishedStates + `)
		AND owner <> $1 AND owner NOT IN (SELECT id FROM nodes) ORDER BY attempts.id`
	columns := database.JSONColumn[Attempt]
	if _, err := database.QueryRow(ctx, l.DB, columns, orphans+` LIMIT 1`, l.Fleet.NodeID); errors.Is(err, database.ErrNotFound) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, err
	}
	err = l.write(ctx, func(tx *transaction) error {
		attempts, err := database.QueryRows(ctx, tx, columns, orphans, l.Fleet.NodeID)
		if err != nil {
			return err
		}
		scheduler, err := tx.newScheduler(ctx, 0)
		if err != nil {
			return err
		}
		taken, left = 0, 0
		for _, attempt := range attempts {
			node := l.Fleet.NodeID
			if attempt.State == Executing {
				node = scheduler.AssignNode(attempt.Quote.Models)
			}
			if node == "" {
				left++
				continue
			}
			row, err := tx.loadAccount(ctx, AttemptAccountID(attempt.ID))
			if err != nil {
				return err
			}
			if err := tx.reassignAttempt(ctx, row, attempt.ID, node, enqueue); err != nil {
				return err
			}
			taken++
		}
		if left > 0 || onAllRecovered == nil { // their node may still rejoin
			return nil
		}
		return onAllRecovered(tx.Tx)
	})
	return taken, left, err
}

// reassignAttempt invalidates the attempt's fencing tokens, and enqueues a new one on node.
func (tx *transaction) reassignAttempt(ctx context.Context, row *accountRow, attemptID int64, node string, enqueue EnqueueFunc) error {
	account, err := tx.takeOverAccount(ctx, row)
	if err != nil {
		return err
	}
	if err := tx.Exec(ctx, `UPDATE purses SET owner = $1 WHERE id = $2`, node, row.id); err != nil {
		return err
	}
	return enqueue(tx.Tx, FencingToken{attemptID, account.epoch}, node)
}

// ListAttemptsWithoutJob lists the unfinished attempts that have no job with a valid fencing token.
func (l *Ledger) ListAttemptsWithoutJob(ctx context.Context) ([]int64, error) {
	return database.QueryRows(ctx, l.DB, database.SingleColumn[int64], `SELECT attempts.id FROM `+ownedAttempts+` WHERE state IN (`+unfinishedStates+`)
		AND (attempts.id, epoch) NOT IN (SELECT CAST(args ->> 'attemptId' AS BIGINT), CAST(args ->> 'epoch' AS BIGINT)
			FROM river_job WHERE finalized_at IS NULL AND kind = 'attempt') ORDER BY attempts.id`)
}

// newScheduler omits attempt excludedID from the load, so that placing it twice takes no second slot.
func (tx *transaction) newScheduler(ctx context.Context, excludedID int64) (*fleet.Scheduler, error) {
	return tx.ledger.Fleet.NewScheduler(ctx, tx.Tx, func() (map[string]int, error) {
		counts := map[string]int{}
		return counts, database.ForEachRow(ctx, tx, database.SingleColumn[string], func(owner string) error { counts[owner]++; return nil },
			`SELECT owner FROM `+ownedAttempts+` WHERE state = $1 AND attempts.id <> $2`, Executing, excludedID)
	})
}
