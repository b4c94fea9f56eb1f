package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// Outcome is what an estimator learns from an attempt that has a result.
func (a *Attempt) Outcome(prompt market.Prompt) pricing.Outcome {
	return pricing.Outcome{Prompt: prompt, Tries: a.Tries, Result: a.Result, EndedAt: a.EndedAt}
}

// ForEachOutcome is ForEachOutcomeAfter from the first.
func (l *Ledger) ForEachOutcome(ctx context.Context, last int, visit func(Attempt, pricing.Outcome) error) error {
	_, err := l.ForEachOutcomeAfter(ctx, 0, last, visit)
	return err
}

// ForEachOutcomeAfter calls visit for the attempts that have a result, in result order, starting after position after. If last
// is positive, it visits at most that many of the latest. It returns the last position visited.
func (l *Ledger) ForEachOutcomeAfter(ctx context.Context, after int64, last int, visit func(Attempt, pricing.Outcome) error) (latest int64, err error) {
	newest, err := database.QueryRow(ctx, l.DB, database.SingleColumn[int64], `SELECT COALESCE(MAX(end_order), 0) FROM attempts`)
	if err != nil {
		return after, err
	}
	latest = after
	if last > 0 {
		after = max(after, newest-int64(last))
	}
	const pageSize = 500
	for ; after < newest; after += pageSize {
		page, err := l.readOutcomeRows(ctx, after, min(after+pageSize, newest))
		if err != nil {
			return latest, err
		}
		for i := range page {
			row := &page[i]
			if err := visit(row.attempt, row.attempt.Outcome(row.prompt)); err != nil {
				return latest, err
			}
			latest = row.order
		}
	}
	return latest, nil
}

type outcomeRow struct {
	order                   int64
	summaryJSON, promptJSON []byte
	attempt                 Attempt
	prompt                  market.Prompt
}

// readOutcomeRows decodes in parallel, since decoding dominates the service's startup time.
func (l *Ledger) readOutcomeRows(ctx context.Context, after, last int64) ([]outcomeRow, error) {
	var decoding errgroup.Group
	rows, err := database.QueryRows(ctx, l.DB, func(r *outcomeRow) []any { return []any{&r.order, &r.summaryJSON, &r.promptJSON} },
		`SELECT end_order, summary, prompt FROM attempts JOIN attempt_texts ON attempt_id = id
			WHERE end_order > $1 AND end_order <= $2 ORDER BY end_order`, after, last)
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(rows, 50) {
		decoding.Go(func() error {
			for i := range chunk {
				r := &chunk[i]
				if err := errors.Join(json.Unmarshal(r.summaryJSON, &r.attempt), json.Unmarshal(r.promptJSON, &r.prompt)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return rows, decoding.Wait()
}
