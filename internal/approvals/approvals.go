// Package approvals stores the requests for the operator's approval, and their answers.
package approvals

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/runner/runstore"
)

// State is an approval's state.
type State string

// The states of an approval. Only a pending one can change.
const (
	Pending State = "pending"
	Allowed State = "allowed"
	Denied  State = "denied"
	Lapsed  State = "lapsed"
)

// Approval is a request for the operator to allow one action.
type Approval struct {
	ID int64 `json:"id,string"`
	// Key is the requester's idempotency key, so that a request after a restart finds the answer.
	Key    string        `json:"-"`
	Action config.Action `json:"kind"`
	// Subject is what the action belongs to: a run's ID or a prompt's key.
	Subject string `json:"subject"`
	// Summary is one line, and Detail the diff, the command or the answer. Both hold untrusted text.
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	State   State  `json:"state"`
	// Always means that the operator allowed this kind of action from now on.
	Always bool `json:"always,omitempty"`
	// Comment is the operator's reason, which goes back to the model.
	Comment string    `json:"comment,omitempty"`
	AskedAt time.Time `json:"askedAt"`
}

func (a *Approval) columns() []any {
	return []any{&a.ID, &a.Key, &a.Action, &a.Subject, &a.Summary, &a.Detail, &a.State, &a.Always, &a.Comment, database.AsTime(&a.AskedAt)}
}

// Request inserts an approval, unless its Key exists, and returns the stored one. Call it again to poll. An autonomous agent
// passes State Allowed.
func Request(ctx context.Context, db *database.DB, ask Approval) (Approval, error) {
	const byKey = `SELECT * FROM approvals WHERE key = $1`
	approval, err := database.QueryRow(ctx, db, (*Approval).columns, byKey, ask.Key)
	if !errors.Is(err, database.ErrNotFound) {
		return approval, err
	}
	if ask.State == "" {
		ask.State = Pending
	}
	err = db.Write(ctx, func(tx *database.Tx) error {
		if err := tx.Exec(ctx, `INSERT INTO approvals VALUES
			((SELECT COALESCE(MAX(id), 0) + 1 FROM approvals), $1, $2, $3, $4, $5, $6, FALSE, '', $7) ON CONFLICT (key) DO NOTHING`,
			ask.Key, ask.Action, ask.Subject, database.SanitizeText(ask.Summary), database.SanitizeText(ask.Detail), ask.State, tx.Now.UnixMicro()); err != nil {
			return err
		}
		approval, err = database.QueryRow(ctx, tx, (*Approval).columns, byKey, ask.Key)
		return err
	})
	return approval, err
}

// Answer is the operator's response to an approval.
type Answer struct {
	State   State
	Always  bool
	Comment string
}

// ErrAnswered means that the approval is no longer pending.
var ErrAnswered = errors.New("no longer pending")

// Resolve allows, denies or lapses a pending approval. It returns ErrAnswered if the approval is not pending.
func Resolve(ctx context.Context, db *database.DB, id int64, answer Answer) (Approval, error) {
	var approval Approval
	err := db.Write(ctx, func(tx *database.Tx) (err error) {
		if approval, err = database.QueryRow(ctx, tx, (*Approval).columns, `SELECT * FROM approvals WHERE id = $1`, id); err != nil {
			return fmt.Errorf("approval %d: %w", id, err)
		}
		if approval.State != Pending {
			return fmt.Errorf("approval %d is %w: it is %s", id, ErrAnswered, approval.State)
		}
		approval.State, approval.Always, approval.Comment = answer.State, answer.Always, database.SanitizeText(answer.Comment)
		if err := saveAlwaysAllowed(ctx, tx, &approval); err != nil {
			return err
		}
		return tx.Exec(ctx, `UPDATE approvals SET state = $1, always = $2, comment = $3 WHERE id = $4`,
			approval.State, approval.Always, approval.Comment, id)
	})
	return approval, err
}

// LapsePending withdraws a subject's pending approvals.
func LapsePending(ctx context.Context, db *database.DB, subject string) error {
	return db.Exec(ctx, `UPDATE approvals SET state = $1 WHERE state = $2 AND subject = $3`, Lapsed, Pending, subject)
}

// ListPending lists the pending approvals, oldest first. It omits those of stopped runs, which no process may have withdrawn.
func ListPending(ctx context.Context, db *database.DB) ([]Approval, error) {
	return database.QueryRows(ctx, db, (*Approval).columns, `SELECT * FROM approvals WHERE state = $1 AND NOT EXISTS (
		SELECT 1 FROM runs asker LEFT JOIN runs leader ON leader.id = asker.lead_id
		WHERE asker.id = approvals.subject AND $2 IN (asker.control, leader.control)) ORDER BY id`, Pending, runstore.RunStop)
}

// ListMarketApprovalsAfter lists the pending approvals to reserve or submit that are newer than id, without their Detail.
func ListMarketApprovalsAfter(ctx context.Context, db *database.DB, id int64) ([]Approval, error) {
	columns := func(a *Approval) []any { return []any{&a.ID, &a.Action, &a.Summary} }
	var approvals []Approval
	err := database.ForEachRow(ctx, db, columns, func(a Approval) error {
		if a.ID > id && (a.Action == config.Reserve || a.Action == config.Submit) {
			approvals = append(approvals, a)
		}
		return nil
	}, `SELECT id, action, summary FROM approvals WHERE state = $1 ORDER BY id`, Pending)
	return approvals, err
}

// alwaysAllowedKeys are set while `approve --always` allows one of the service's actions. A run stores its own in its record.
var alwaysAllowedKeys = map[config.Action]string{config.Reserve: "service/always/reserve", config.Submit: "service/always/submit"}

// saveAlwaysAllowed runs in the answer's transaction, so it applies to all nodes even if the requesting node has left.
func saveAlwaysAllowed(ctx context.Context, tx *database.Tx, answered *Approval) error {
	key, isServiceAction := alwaysAllowedKeys[answered.Action]
	if !isServiceAction || !answered.Always || answered.State != Allowed {
		return nil
	}
	return kv.Set(ctx, tx, key, true)
}

// IsAlwaysAllowed reports whether an Answer has allowed reserving, or submitting, from then on.
func IsAlwaysAllowed(ctx context.Context, db *database.DB, action config.Action) (bool, error) {
	return kv.Get(ctx, db, alwaysAllowedKeys[action], new(bool))
}

// ClearAlwaysAllowed revokes every `approve --always` of the service's actions.
func ClearAlwaysAllowed(ctx context.Context, db *database.DB) error {
	for _, key := range alwaysAllowedKeys {
		if err := kv.Delete(ctx, db, key); err != nil {
			return err
		}
	}
	return nil
}
