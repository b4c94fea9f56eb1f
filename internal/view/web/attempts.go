package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
)

const attemptsPerPage = 50

type attemptsPage struct {
	Attempts []ledger.Attempt
	// Total counts all attempts. Newer and Older are the URLs of the adjacent pages, or empty.
	Total        int64
	Newer, Older string
}

// loadAttempts paginates by ID, so that an older page is stable while new attempts start.
func (d *Dashboard) loadAttempts(r *http.Request, _ *layout) (p attemptsPage, err error) {
	if d.Ledger == nil {
		return p, nil
	}
	if p.Total, err = d.Ledger.LastAttemptID(r.Context()); err != nil {
		return p, err
	}
	before := p.Total + 1
	if text := r.URL.Query().Get("before"); text != "" {
		requested, err := parseID(text)
		if err != nil {
			return p, err
		}
		before = min(requested, before)
	}
	if next := before + attemptsPerPage; next <= p.Total {
		p.Newer = fmt.Sprint("/attempts?before=", next)
	} else if before <= p.Total {
		p.Newer = "/attempts"
	}
	if last := before - attemptsPerPage; last > 1 {
		p.Older = fmt.Sprint("/attempts?before=", last)
	}
	p.Attempts, err = d.Ledger.ListAttemptsBefore(r.Context(), before, attemptsPerPage)
	return p, err
}

type recordPage struct {
	*ledger.Attempt
	ledger.AttemptTexts
	Entries []ledger.Entry
	// Run is nil for an attempt that never got its reservation.
	Run   *runner.Transcript
	Steps []step
}

// step is an entry of a run's record.
type step struct {
	record.Entry
	At   time.Time
	Tone string
	// IsDiff marks a file change. Those and failures are expanded by default.
	IsDiff bool
}

func (d *Dashboard) loadRecord(r *http.Request, f *layout) (p recordPage, err error) {
	ctx := r.Context()
	id, err := parseID(r.PathValue("id"))
	if err != nil {
		return p, err
	}
	f.Title = fmt.Sprint("Attempt ", id)
	if d.Ledger == nil {
		return p, fmt.Errorf("attempt %d: %w", id, database.ErrNotFound)
	}
	attempt, err := d.Ledger.GetAttempt(ctx, id)
	if err != nil {
		return p, fmt.Errorf("attempt %d: %w", id, err)
	}
	p.Attempt = &attempt
	if p.AttemptTexts, err = d.Ledger.GetTexts(ctx, id); err != nil {
		return p, err
	}
	if p.Entries, err = d.Ledger.ListEntries(ctx, ledger.AttemptAccountID(id)); err != nil {
		return p, err
	}
	p.Run, err = runner.LoadTranscript(ctx, d.Ledger, runner.AttemptRunID(id))
	if errors.Is(err, database.ErrNotFound) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	p.Steps = newSteps(p.Run.Events)
	return p, nil
}

func newSteps(events []record.Event) (steps []step) {
	for i := range events {
		e := &events[i]
		for j, entry := range e.Describe() {
			s := step{Entry: entry, At: e.At}
			switch tool := cmp.Or(e.Tool, e.Job); {
			case j > 0:
				s.IsDiff = tool != nil || e.Gate != nil // their changes follow them
			case e.Gate != nil && e.Gate.Pass:
				s.Tone = "good"
			case e.Gate != nil, e.NoReply != nil, tool != nil && tool.Failed:
				s.Tone = "bad"
			}
			steps = append(steps, s)
		}
	}
	return steps
}

// diffPart is a run of a diff's lines that are all of one kind: '+', '-', ' ' or, for headings, '@'.
type diffPart struct{ Kind, Text string }

// splitDiff sanitizes and splits a unified diff. Any other text is one plain part.
func splitDiff(diff string) (parts []diffPart) {
	diff = sanitizeText(diff)
	if !strings.HasPrefix(diff, "--- ") {
		return []diffPart{{" ", diff}}
	}
	inHunk, start, end := false, 0, 0
	for line := range strings.Lines(diff) {
		kind := line[:1]
		inHunk = inHunk || kind == "@"
		if !inHunk {
			kind = "@"
		} else if !strings.ContainsAny(kind, "+-@") {
			kind = " "
		}
		if len(parts) == 0 || parts[len(parts)-1].Kind != kind {
			parts, start = append(parts, diffPart{Kind: kind}), end
		}
		end += len(line)
		parts[len(parts)-1].Text = diff[start:end]
	}
	return parts
}

func formatOutcome(a *ledger.Attempt) string {
	if a.PendingUSD.IsPositive() {
		return "pending " + format.USD(a.PendingUSD)
	}
	return cmp.Or(string(a.Result), humanizeName(a.State))
}
