package notify

import (
	"context"
	"time"
	"uuid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
)

// OutboxSize is how many alerts may wait for one destination.
const OutboxSize = 50

// OutboxMessage is an alert that waits for one destination.
type OutboxMessage struct {
	// ID is the same for each of an alert's destinations, and at each try.
	ID          string
	Destination string
	Topic       config.Topic
	Text        string
	RaisedAt    time.Time

	// Tries counts the failed sends, and LastError is the last one's error.
	Tries     int
	LastError string
	// DueAt is the time of the next try. Later messages wait for this one, unless it is Deferred.
	DueAt    time.Time
	Deferred bool
	// LeasedUntil is when the sending process's lease expires.
	LeasedUntil time.Time
}

func (m *OutboxMessage) columns() []any {
	return []any{&m.ID, &m.Destination, &m.Topic, &m.Text, database.AsTime(&m.RaisedAt), &m.Tries, &m.LastError, database.AsTime(&m.DueAt), &m.Deferred, database.AsTime(&m.LeasedUntil)}
}

// enqueueAlert adds an alert to each destination's outbox. A full outbox drops the oldest message of its most frequent topic,
// so that a burst of approvals cannot evict a pause.
func enqueueAlert(ctx context.Context, tx *database.Tx, destinations []string, topic config.Topic, text string) (dropped int, err error) {
	seq, err := tx.NextID(ctx, "outbox", "seq")
	if err != nil {
		return 0, err
	}
	id := uuid.New().String()
	for _, destination := range destinations {
		waiting, err := database.QueryRow(ctx, tx, database.SingleColumn[int], `SELECT COUNT(*) FROM outbox WHERE destination = $1`, destination)
		if err == nil && waiting >= OutboxSize {
			dropped++
			err = tx.Exec(ctx, `DELETE FROM outbox WHERE destination = $1 AND seq =
				(SELECT MIN(seq) FROM outbox WHERE destination = $1 GROUP BY topic ORDER BY COUNT(*) DESC, MIN(seq) LIMIT 1)`, destination)
		}
		if err == nil {
			err = tx.Exec(ctx, `INSERT INTO outbox VALUES ($1, $2, $3, $4, $5, $6, 0, 0, 0, FALSE, '')`,
				id, destination, seq, topic, database.SanitizeText(text), tx.Now.UnixMicro())
		}
		if err != nil {
			return 0, err
		}
	}
	return dropped, nil
}

// listOutbox lists a destination's queued messages, oldest first.
func listOutbox(ctx context.Context, db *database.DB, destination string) ([]OutboxMessage, error) {
	return database.QueryRows(ctx, db, (*OutboxMessage).columns, `SELECT id, destination, topic, text, raised_at, tries, problem, due_at, set_aside, leased_until
		FROM outbox WHERE destination = $1 ORDER BY seq`, destination)
}

// leaseMessage leases m to this process. It returns false if another process has changed m since it was read.
func leaseMessage(ctx context.Context, db *database.DB, m OutboxMessage, until time.Time) (leased bool, err error) {
	err = db.Write(ctx, func(tx *database.Tx) error {
		won, err := database.QueryRows(ctx, tx, database.SingleColumn[string], `UPDATE outbox SET leased_until = $1
			WHERE destination = $2 AND id = $3 AND tries = $4 AND leased_until = $5 RETURNING id`,
			until.UnixMicro(), m.Destination, m.ID, m.Tries, m.LeasedUntil.UnixMicro())
		leased = len(won) > 0
		return err
	})
	return leased && err == nil, err
}

// releaseMessage ends the lease of an undelivered message, and stores its Tries, LastError, DueAt and Deferred.
func releaseMessage(ctx context.Context, db *database.DB, m OutboxMessage) error {
	return db.Exec(ctx, `UPDATE outbox SET leased_until = 0, tries = $1, problem = $2, due_at = $3, set_aside = $4 WHERE destination = $5 AND id = $6`,
		m.Tries, database.SanitizeText(m.LastError), m.DueAt.UnixMicro(), m.Deferred, m.Destination, m.ID)
}

// deleteMessage removes a delivered message.
func deleteMessage(ctx context.Context, db *database.DB, m OutboxMessage) error {
	return db.Exec(ctx, `DELETE FROM outbox WHERE destination = $1 AND id = $2`, m.Destination, m.ID)
}
