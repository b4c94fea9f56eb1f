package ledger

import (
	"context"
	"time"

	"github.com/autoagent/autoagent/internal/database"
)

const (
	accountHeartbeatInterval = 5 * time.Second
	// AccountHeartbeatTimeout is how long after its last heartbeat an account's owner counts as dead.
	AccountHeartbeatTimeout = 6 * accountHeartbeatInterval
)

// startHeartbeat updates seen_at of this process's accounts until the ledger is closed.
func (l *Ledger) startHeartbeat() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	l.stopHeartbeat = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(accountHeartbeatInterval):
			}
			// The next heartbeat retries. At worst a running call is charged its worst case.
			_ = l.write(ctx, func(tx *transaction) error {
				return tx.Exec(ctx, `UPDATE purses SET seen_at = $1 WHERE active AND kind <> $2 AND owner = $3`,
					tx.Now.UnixMicro(), AttemptAccount, l.Fleet.NodeID)
			})
		}
	}()
}

// ReleaseAbandoned charges the open calls of dead processes and releases their holds. Only a service calls it. Triage and probe
// accounts belong to a node, so they are released once it has left.
func (l *Ledger) ReleaseAbandoned(ctx context.Context) error {
	return l.write(ctx, func(tx *transaction) error {
		ids, err := database.QueryRows(ctx, tx, database.SingleColumn[string],
			`SELECT id FROM purses WHERE active AND kind <> $1 AND owner <> $2 AND (seen_at < $3 OR
				kind IN ($4, $5) AND owner NOT IN (SELECT id FROM nodes))`,
			AttemptAccount, l.Fleet.NodeID, tx.Now.Add(-AccountHeartbeatTimeout).UnixMicro(), TriageAccount, ProbeAccount)
		if err != nil {
			return err
		}
		for _, id := range ids {
			row, err := tx.loadAccount(ctx, id)
			if err != nil {
				return err
			}
			// The epoch is unchanged, so an owner that was only suspended can continue.
			if err := tx.releaseHold(ctx, row); err != nil {
				return err
			}
			if err := tx.saveAccount(ctx, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// IsAccountInUse reports whether an account belongs to an active attempt, or has a recent heartbeat.
func (l *Ledger) IsAccountInUse(ctx context.Context, id string) (bool, error) {
	count, err := database.QueryRow(ctx, l.DB, database.SingleColumn[int], `SELECT COUNT(*) FROM purses WHERE id = $1 AND (active AND kind = $2 OR seen_at > $3)`,
		id, AttemptAccount, l.DB.Now().Add(-AccountHeartbeatTimeout).UnixMicro())
	return count > 0, err
}

// ListAbandonedAccounts lists the accounts that still have a hold long after ReleaseAbandoned should have released it.
func (l *Ledger) ListAbandonedAccounts(ctx context.Context) ([]string, error) {
	return database.QueryRows(ctx, l.DB, database.SingleColumn[string], `SELECT id FROM purses WHERE active AND kind <> $1 AND seen_at < $2 ORDER BY id`,
		AttemptAccount, l.DB.Now().Add(-4*AccountHeartbeatTimeout).UnixMicro())
}

// ListBusyAccounts lists the accounts of the goals and `try` commands that are spending now.
func (l *Ledger) ListBusyAccounts(ctx context.Context) ([]string, error) {
	return database.QueryRows(ctx, l.DB, database.SingleColumn[string], `SELECT id FROM purses WHERE active AND kind IN ($1, $2) AND seen_at > $3`,
		GoalAccount, TryAccount, l.DB.Now().Add(-AccountHeartbeatTimeout).UnixMicro())
}
