package chainstore

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/database"
)

// Cursor is how far one contract's events have been read.
type Cursor struct {
	// Stream names the chain, the contract and the reader, and Market the market in the config.
	Stream string `json:"stream"`
	Market string `json:"market"`
	// Next is the first block that has not been read.
	Next uint64 `json:"next"`
	// Parent is the hash of the block before Next, where it is known.
	Parent common.Hash `json:"parent"`
}

// Subject is the events about one prompt or job, in order.
type Subject struct {
	ID common.Hash
	// Live marks a subject that a scan still needs. Others are retained for their attempts.
	Live bool
	Logs []types.Log
}

// LoadEvents returns a stream's cursor and live subjects, or database.ErrNotFound.
func LoadEvents(ctx context.Context, db *database.DB, stream string) (cursor Cursor, subjects []Subject, err error) {
	err = db.ReadSnapshot(ctx, func(snapshot database.Querier) (err error) {
		cursor, err = readCursor(ctx, snapshot, stream)
		if err != nil {
			return err
		}
		columns := func(s *Subject) []any { return []any{&s.Live, database.AsJSON(&s.Logs)} }
		subjects, err = database.QueryRows(ctx, snapshot, columns, `SELECT live, logs FROM event_subjects WHERE stream = $1 AND live`, stream)
		return err
	})
	for i, subject := range subjects {
		subjects[i].ID = subject.Logs[0].Topics[1]
	}
	return cursor, subjects, err
}

// ReadSubjectLogs returns the stored logs of one subject, live or not.
func ReadSubjectLogs(ctx context.Context, db *database.DB, stream string, id common.Hash) ([]types.Log, error) {
	logs, err := database.QueryRow(ctx, db, database.JSONColumn[[]types.Log],
		`SELECT logs FROM event_subjects WHERE stream = $1 AND subject = $2`, stream, id.Hex())
	if errors.Is(err, database.ErrNotFound) {
		return nil, nil
	}
	return logs, err
}

// SaveEvents stores a cursor and the changed subjects atomically, deleting those with no logs. It does nothing if another node
// has stored a later cursor.
func SaveEvents(ctx context.Context, db *database.DB, cursor Cursor, changed []Subject) error {
	return db.Write(ctx, func(tx *database.Tx) error {
		stored, err := readCursor(ctx, tx, cursor.Stream)
		if err != nil && !errors.Is(err, database.ErrNotFound) || stored.Next > cursor.Next {
			return err
		}
		for _, s := range changed {
			if len(s.Logs) == 0 {
				err = tx.Exec(ctx, `DELETE FROM event_subjects WHERE stream = $1 AND subject = $2`, cursor.Stream, s.ID.Hex())
			} else {
				err = tx.Exec(ctx, `INSERT INTO event_subjects VALUES ($1, $2, $3, $4)
					ON CONFLICT (stream, subject) DO UPDATE SET live = $3, logs = $4`, cursor.Stream, s.ID.Hex(), s.Live, database.AsJSON(&s.Logs))
			}
			if err != nil {
				return err
			}
		}
		return saveCursor(ctx, tx, cursor)
	})
}

// RewindEvents moves a cursor back, so that blocks are read again.
func RewindEvents(ctx context.Context, db *database.DB, cursor Cursor) error {
	return db.Write(ctx, func(tx *database.Tx) error { return saveCursor(ctx, tx, cursor) })
}

func readCursor(ctx context.Context, q database.Querier, stream string) (Cursor, error) {
	return database.QueryRow(ctx, q, database.JSONColumn[Cursor], `SELECT place FROM event_cursors WHERE stream = $1`, stream)
}

func saveCursor(ctx context.Context, tx *database.Tx, cursor Cursor) error {
	return tx.Exec(ctx, `INSERT INTO event_cursors VALUES ($1, $2, $3) ON CONFLICT (stream) DO UPDATE SET place = $3`,
		cursor.Stream, cursor.Market, database.AsJSON(&cursor))
}

// DropOtherStreams deletes the streams of keep.Market other than keep.Stream.
func DropOtherStreams(ctx context.Context, db *database.DB, keep Cursor) error {
	const others = `FROM event_cursors WHERE market = $1 AND stream <> $2`
	return db.Write(ctx, func(tx *database.Tx) error {
		return errors.Join(
			tx.Exec(ctx, `DELETE FROM event_subjects WHERE stream IN (SELECT stream `+others+`)`, keep.Market, keep.Stream),
			tx.Exec(ctx, `DELETE `+others, keep.Market, keep.Stream),
		)
	})
}

// ListCursors returns the cursor of every event stream.
func ListCursors(ctx context.Context, db *database.DB) ([]Cursor, error) {
	return database.QueryRows(ctx, db, database.JSONColumn[Cursor], `SELECT place FROM event_cursors ORDER BY stream`)
}
