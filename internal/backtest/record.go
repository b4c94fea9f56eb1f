package backtest

import (
	_ "embed" // for the practice tape
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

//go:generate go run ./maketape practice.jsonl.gz

// PracticeTape is a gzipped tape of the practice market's own pack and stand-in models.
//
//go:embed practice.jsonl.gz
var PracticeTape []byte

// NewLine starts a line with what a market lists of a prompt, and no outcomes.
func NewLine(p *market.Prompt) *Line {
	return &Line{
		ID: p.ID, PostedAt: p.PostedAt.UTC(), Category: p.Category, Requester: p.Requester, Tags: p.Tags, Text: p.Text, InputBytes: p.InputBytes,
		RewardUSD: &Amount{p.RewardUSD}, ProtocolUSD: Amount{p.ProtocolUSD}, BondUSD: Amount{p.BondUSD},
		History: p.History, Checks: p.Check != nil, Outcomes: map[string]Outcome{},
	}
}

// NewLineFromOutcome converts one of the agent's own attempts to a line, with an outcome for each model that a verdict or a check judged.
// The prompt is only known to have been open at startedAt, so the line is open for one minute from then.
func NewLineFromOutcome(o *pricing.Outcome, startedAt time.Time) *Line {
	line := NewLine(&o.Prompt)
	line.PostedAt, line.TakenAt = startedAt.UTC(), startedAt.UTC().Add(time.Minute)
	for i, try := range o.Tries {
		if right, judged := o.Verdict(i); judged {
			line.Outcomes[try.Model] = Outcome{
				Pass: &right, Check: try.Check, Seconds: try.Duration.Seconds(),
				InputTokens: &try.InputTokens, OutputTokens: &try.OutputTokens, CostUSD: &Amount{try.CostUSD},
			}
		}
	}
	return line
}

// WriteTape sorts lines into the order posted, and writes them as a tape.
func WriteTape(w io.Writer, lines []*Line) error {
	slices.SortStableFunc(lines, func(a, b *Line) int { return a.PostedAt.Compare(b.PostedAt) })
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if err := encoder.Encode(line); err != nil {
			return fmt.Errorf("write tape line for prompt %s: %w", line.ID, err)
		}
	}
	return nil
}
