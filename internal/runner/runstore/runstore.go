// Package runstore stores runs and their events.
package runstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/autoagent/autoagent/internal/database"
)

// RunKind says what a run works on.
type RunKind string

// The kinds of run.
const (
	PromptRun RunKind = "prompt"
	GoalRun   RunKind = "goal"
	WorkerRun RunKind = "worker"
)

// RunControl is the operator's last command to a run.
type RunControl string

// The controls.
const (
	RunResume RunControl = "resume"
	RunPause  RunControl = "pause"
	RunStop   RunControl = "stop"
)

// ErrRunEnded means that a run can no longer be controlled.
var ErrRunEnded = errors.New("has ended")

// Run is a row of the runs table. Only the runner interprets its Spec, Summary and events.
type Run struct {
	ID   string
	Kind RunKind
	// LeadID is the run that started a worker.
	LeadID string
	// AccountID is what pays for a PromptRun.
	AccountID string
	Title     string
	StartedAt time.Time
	Ended     bool
	Control   RunControl
	// Settings are the limits set on this run alone, by their config keys.
	Settings map[string]string
	// Summary is the run's state after its last event, so that listing runs reads no events.
	Summary json.RawMessage
	// Spec is what the run was started with.
	Spec json.RawMessage
}

func (r *Run) columns() []any {
	return []any{
		&r.ID, &r.Kind, &r.LeadID, &r.AccountID, &r.Title, database.AsTime(&r.StartedAt), &r.Ended, &r.Control,
		database.AsJSON(&r.Settings), database.AsJSON(&r.Summary), database.AsJSON(&r.Spec),
	}
}

// AddRun inserts a run, unless its ID exists, and returns the stored one. An empty ID is generated, such as goal-7.
func AddRun(ctx context.Context, db *database.DB, run Run) (Run, error) {
	err := db.Write(ctx, func(tx *database.Tx) (err error) {
		if run.ID == "" {
			count, err := database.QueryRow(ctx, tx, database.SingleColumn[int], `SELECT COUNT(*) FROM runs WHERE kind = $1`, run.Kind)
			if err != nil {
				return err
			}
			run.ID = fmt.Sprintf("%s-%d", run.Kind, count+1)
		}
		if err := tx.Exec(ctx, `INSERT INTO runs VALUES ($1, $2, $3, $4, $5, $6, FALSE, $7, $8, '{}', $9) ON CONFLICT (id) DO NOTHING`,
			run.ID, run.Kind, run.LeadID, run.AccountID, database.SanitizeText(run.Title), tx.Now.UnixMicro(),
			RunResume, database.AsJSON(&run.Settings), database.AsJSON(&run.Spec)); err != nil {
			return err
		}
		run, err = findRun(ctx, tx, run.ID)
		return err
	})
	return run, err
}

// GetRun returns a run, or database.ErrNotFound.
func GetRun(ctx context.Context, db *database.DB, id string) (Run, error) {
	return findRun(ctx, db, id)
}

func findRun(ctx context.Context, q database.Querier, id string) (Run, error) {
	run, err := database.QueryRow(ctx, q, (*Run).columns, `SELECT * FROM runs WHERE id = $1`, database.SanitizeText(id))
	if errors.Is(err, database.ErrNotFound) {
		err = fmt.Errorf("run %q %w: `autoagent runs` lists the runs", id, err)
	}
	return run, err
}

// ListRuns lists the latest runs of a kind, newest first.
func ListRuns(ctx context.Context, db *database.DB, kind RunKind, limit int) ([]Run, error) {
	return database.QueryRows(ctx, db, (*Run).columns, `SELECT * FROM runs WHERE kind = $1 ORDER BY started_at DESC LIMIT $2`, kind, limit)
}

// ListWorkers lists the runs that a lead started, oldest first.
func ListWorkers(ctx context.Context, db *database.DB, leadID string) ([]Run, error) {
	return database.QueryRows(ctx, db, (*Run).columns, `SELECT * FROM runs WHERE lead_id = $1 AND lead_id <> '' ORDER BY started_at, id`, leadID)
}

// ControlRun pauses, resumes or stops a run that has not ended. The process that executes the run polls for it.
func ControlRun(ctx context.Context, db *database.DB, id string, control RunControl) error {
	return db.Write(ctx, func(tx *database.Tx) error {
		run, err := findRun(ctx, tx, id)
		switch {
		case err != nil:
			return err
		case run.Ended && run.Kind == GoalRun:
			return fmt.Errorf("run %s %w: `autoagent goal --resume %s` takes it up again", id, ErrRunEnded, id)
		case run.Ended, run.Control == RunStop && control != RunStop:
			return fmt.Errorf("run %s %w", id, ErrRunEnded)
		}
		return tx.Exec(ctx, `UPDATE runs SET control = $1 WHERE id = $2`, control, id)
	})
}

// ReopenRun clears a run's end, pause or stop, before a process resumes it.
func ReopenRun(ctx context.Context, db *database.DB, id string) error {
	return db.Exec(ctx, `UPDATE runs SET ended = FALSE, control = $1 WHERE id = $2`, RunResume, id)
}

// SetRunLimits adds to a run's Settings.
func SetRunLimits(ctx context.Context, db *database.DB, id string, settings map[string]string) error {
	return db.Write(ctx, func(tx *database.Tx) error {
		run, err := findRun(ctx, tx, id)
		if err != nil {
			return err
		}
		merged := map[string]string{}
		maps.Copy(merged, run.Settings)
		maps.Copy(merged, settings)
		return tx.Exec(ctx, `UPDATE runs SET settings = $1 WHERE id = $2`, database.AsJSON(&merged), id)
	})
}

// RunEvent is an event to append to a run.
type RunEvent struct {
	RunID string
	// Seq starts at zero and is unique per run, so two processes cannot both append to it.
	Seq            int
	Event, Summary json.RawMessage
	Ends           bool
}

// AddRunEvent appends to a run's record.
func AddRunEvent(ctx context.Context, tx *database.Tx, e RunEvent) error {
	if err := tx.Exec(ctx, `INSERT INTO run_events VALUES ($1, $2, $3)`, e.RunID, e.Seq, string(e.Event)); err != nil {
		return err
	}
	return tx.Exec(ctx, `UPDATE runs SET summary = $1, ended = $2 WHERE id = $3`, string(e.Summary), e.Ends, e.RunID)
}

// ListEvents reads a run's events in order, each decoded as an E.
func ListEvents[E any](ctx context.Context, db *database.DB, id string) ([]E, error) {
	columns := database.JSONColumn[E]
	return database.QueryRows(ctx, db, columns, `SELECT event FROM run_events WHERE run_id = $1 ORDER BY seq`, id)
}

// EnsureRunEvent is an idempotent AddRunEvent, for a retry after a commit with an unknown outcome.
func EnsureRunEvent(ctx context.Context, tx *database.Tx, e RunEvent) error {
	stored, err := database.QueryRow(context.WithoutCancel(ctx), tx, database.SingleColumn[int],
		`SELECT COUNT(*) FROM run_events WHERE run_id = $1 AND seq = $2 AND event = $3`, e.RunID, e.Seq, string(e.Event))
	if stored > 0 || err != nil {
		return err
	}
	return AddRunEvent(ctx, tx, e)
}
