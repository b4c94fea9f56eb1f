package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/runstore"
)

// The states of a run that has not ended.
const (
	stateRunning = "RUNNING"
	statePaused  = "PAUSED"
	stateWaiting = "WAITING"
	// stateInterrupted is a goal whose process died, or a run on a prompt that was given up.
	stateInterrupted = "INTERRUPTED"
)

// Summary is a run's state and usage totals.
type Summary struct {
	ID        string           `json:"id"`
	Kind      runstore.RunKind `json:"kind"`
	Title     string           `json:"title"`
	StartedAt time.Time        `json:"startedAt"`
	// State is the end state, or else RUNNING, PAUSED, WAITING for an approval, or INTERRUPTED.
	State         string          `json:"state"`
	EndState      record.EndState `json:"endState,omitempty"`
	Limit         record.Limit    `json:"limit,omitempty"`
	Rounds        int             `json:"rounds"`
	Continuations int             `json:"continuations"`
	Tokens        int64           `json:"tokens"`
	CostUSD       decimal.Decimal `json:"costUsd"`
}

func summarizeRun(row runstore.Run) (Summary, error) {
	var status Status
	if err := json.Unmarshal(row.Summary, &status); err != nil {
		return Summary{}, fmt.Errorf("decode the summary of run %s: %w", row.ID, err)
	}
	summary := Summary{
		ID: row.ID, Kind: row.Kind, Title: row.Title, StartedAt: row.StartedAt, State: stateRunning,
		Rounds: status.Rounds, Continuations: status.Continuations, Tokens: status.Tokens, CostUSD: status.CostUSD,
	}
	if end := status.End; end != nil {
		summary.State, summary.EndState, summary.Limit = string(end.State), end.State, end.Limit
	} else if row.Control == runstore.RunPause {
		summary.State = statePaused
	}
	return summary, nil
}

// DetectIdleState sets State to STOPPED, INTERRUPTED or WAITING for a run that has not ended and is idle.
func (s *Summary) DetectIdleState(ctx context.Context, l *ledger.Ledger, cfg *config.Config) error {
	if s.EndState != "" {
		return nil
	}
	row, err := runstore.GetRun(ctx, l.DB, s.ID)
	if err != nil {
		return err
	}
	isActive := isRunLocked(cfg, cmp.Or(row.LeadID, row.ID))
	if row.Kind == runstore.PromptRun {
		if isActive, err = l.IsAccountInUse(ctx, row.AccountID); err != nil {
			return err
		}
	}
	pending, err := approvals.ListPending(ctx, l.DB)
	belongsToRun := func(a approvals.Approval) bool { return a.Subject == s.ID || strings.HasPrefix(a.Subject, s.ID+".") }
	switch {
	case !isActive && row.Control == runstore.RunStop:
		s.State = string(record.Stopped)
	case !isActive:
		s.State = stateInterrupted
	case slices.ContainsFunc(pending, belongsToRun):
		s.State = stateWaiting
	}
	return err
}

// ListSummaries returns the latest maxCount goals and the latest maxCount runs on prompts, oldest first.
func ListSummaries(ctx context.Context, l *ledger.Ledger, maxCount int) ([]Summary, error) {
	var summaries []Summary
	for _, kind := range []runstore.RunKind{runstore.GoalRun, runstore.PromptRun} {
		rows, err := runstore.ListRuns(ctx, l.DB, kind, maxCount)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			summary, err := summarizeRun(row)
			if err != nil {
				return nil, err
			}
			summaries = append(summaries, summary)
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID)) })
	return summaries, nil
}

// Transcript is a run's whole record.
type Transcript struct {
	Summary
	// Goal is set for a goal or a worker.
	Goal    *Goal          `json:"goal,omitempty"`
	Events  []record.Event `json:"events"`
	Workers []*Transcript  `json:"workers,omitempty"`
}

// LoadTranscript reads a run's record, with its workers'. For an unknown ID the error is database.ErrNotFound.
func LoadTranscript(ctx context.Context, l *ledger.Ledger, runID string) (*Transcript, error) {
	row, err := runstore.GetRun(ctx, l.DB, runID)
	if err != nil {
		return nil, err
	}
	var t Transcript
	if t.Summary, err = summarizeRun(row); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(row.Spec, &t.Goal); err != nil {
		return nil, fmt.Errorf("decode the spec of run %s: %w", runID, err)
	}
	if t.Events, err = runstore.ListEvents[record.Event](ctx, l.DB, runID); err != nil {
		return nil, err
	}
	workers, err := runstore.ListWorkers(ctx, l.DB, runID)
	for _, worker := range workers {
		workerTranscript, err := LoadTranscript(ctx, l, worker.ID)
		if err != nil {
			return nil, err
		}
		t.Workers = append(t.Workers, workerTranscript)
	}
	return &t, err
}

// Print writes the transcript as text that is safe for a terminal.
func (t *Transcript) Print(w io.Writer) error {
	var page strings.Builder
	fmt.Fprintf(&page, "%s  %s  %s\n", t.ID, t.StartedAt.Local().Format(time.DateTime), t.Title)
	if t.Goal != nil {
		fmt.Fprintf(&page, "in %s\n", t.Goal.Dir)
	}
	for i := range t.Events {
		for _, entry := range t.Events[i].Describe() {
			fmt.Fprintf(&page, "\n%s  %s\n%s", t.Events[i].At.Local().Format(time.TimeOnly), entry.Heading, record.Indent(entry.Body))
		}
	}
	fmt.Fprintf(&page, "\n%s %s: %s\n", t.ID, t.State, record.Usage{Rounds: t.Rounds, Continuations: t.Continuations, Tokens: t.Tokens, CostUSD: t.CostUSD})
	_, err := io.WriteString(w, format.SanitizeText(page.String()))
	for _, worker := range t.Workers {
		_, separatorErr := io.WriteString(w, "\n")
		err = cmp.Or(err, separatorErr, worker.Print(w))
	}
	return err
}
