package backtest

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/market"
)

// Line is one prompt of a tape.
type Line struct {
	ID          string         `json:"id"`
	PostedAt    time.Time      `json:"postedAt"`
	Category    string         `json:"category"`
	Requester   string         `json:"requester,omitempty"`
	Tags        []string       `json:"tags,omitempty"`
	Text        string         `json:"text"`
	InputBytes  int            `json:"inputBytes"`
	RewardUSD   *Amount        `json:"rewardUsd"`
	ProtocolUSD Amount         `json:"protocolUsd"`
	BondUSD     Amount         `json:"bondUsd"`
	History     market.History `json:"history"`
	Checks      bool           `json:"checks"`

	// TakenAt is when a rival takes the prompt, and zero means never. The evaluator receives neither it nor Outcomes.
	TakenAt  time.Time          `json:"takenAt,omitzero"`
	Outcomes map[string]Outcome `json:"outcomes"`
}

// Outcome is one model's recorded result on a prompt.
type Outcome struct {
	Pass         *bool   `json:"pass"`
	Seconds      float64 `json:"seconds"`
	InputTokens  *int64  `json:"inputTokens,omitempty"`
	OutputTokens *int64  `json:"outputTokens,omitempty"`
	// CostUSD, where it is given, is the cost, whatever the tokens.
	CostUSD *Amount `json:"costUsd,omitempty"`
	// Check is the public check's result.
	Check *bool `json:"check,omitempty"`
}

// Amount is USD on a tape. Decoding rejects a negative or excessively long value.
type Amount struct{ decimal.Decimal }

// maxNameBytes limits an id, a category and a model name, which stay in memory after their prompt has closed.
const maxNameBytes = 1024

// ReadTape calls each for every line of a tape, in order. Its errors are *jsonl.Error.
func ReadTape(name string, r io.Reader, each func(*Line) error) error {
	var latest time.Time
	err := jsonl.Decode(name, r, func(_ int, decoded decodedLine) error {
		line := &decoded.Line
		if err := line.validate(latest); err != nil {
			return err
		}
		latest = line.PostedAt
		return each(line)
	})
	if err == nil && latest.IsZero() {
		return &jsonl.Error{Path: name, Err: errors.New("the tape has no prompts")}
	}
	return err
}

func (l *Line) validate(latest time.Time) error {
	switch {
	case l.ID == "":
		return errors.New("id is missing")
	case l.PostedAt.IsZero():
		return errors.New(`postedAt is missing: give a time like "2026-11-02T09:30:00Z"`)
	case l.PostedAt.Before(latest):
		return errors.New("postedAt is before that of the line above: sort the tape by postedAt")
	case !l.TakenAt.IsZero() && l.TakenAt.Before(l.PostedAt):
		return errors.New("takenAt is before postedAt")
	case l.RewardUSD == nil:
		return errors.New("rewardUsd is missing")
	case max(len(l.ID), len(l.Category)) > maxNameBytes:
		return fmt.Errorf("id or category exceeds %d bytes: put the prompt in text", maxNameBytes)
	case l.History.Passes > l.History.Attempts:
		return errors.New("history.passes must be from 0 to history.attempts")
	}
	for model, o := range l.Outcomes {
		if len(model) > maxNameBytes {
			return fmt.Errorf("model name %.40q exceeds %d bytes", model, maxNameBytes)
		}
		if problem := o.describeProblem(); problem != "" {
			return fmt.Errorf("the outcome of %q %s", model, problem)
		}
	}
	return nil
}

func (o *Outcome) describeProblem() string {
	switch {
	case o.Pass == nil:
		return "has no pass: give true or false"
	case o.CostUSD == nil && (o.InputTokens == nil || o.OutputTokens == nil):
		return "has no cost: give inputTokens and outputTokens, or costUsd"
	}
	return ""
}

func (o *Outcome) computeCost(m *config.Model) decimal.Decimal {
	if o.CostUSD != nil {
		return o.CostUSD.Decimal
	}
	return m.Cost(*o.InputTokens, *o.OutputTokens)
}

func orZero(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}

// recordedCheck is a placeholder for a public check, of which a tape keeps only the results.
var recordedCheck = &market.Check{Kind: "recorded"}

// toPrompt returns the fields of the line that the evaluator may read. number distinguishes prompts that share an id.
func (l *Line) toPrompt(number int) *market.Prompt {
	p := &market.Prompt{
		Market: "tape", Scope: strconv.Itoa(number), ID: l.ID, Requester: l.Requester,
		Category: normalizeCategory(l.Category), Tags: l.Tags, Text: l.Text, InputBytes: l.InputBytes,
		RewardUSD: l.RewardUSD.Decimal, ProtocolUSD: l.ProtocolUSD.Decimal, ProtocolCapUSD: l.ProtocolUSD.Decimal, BondUSD: l.BondUSD.Decimal,
		History: l.History, PostedAt: l.PostedAt,
	}
	if l.Checks {
		p.Check = recordedCheck
	}
	return p
}

// normalizeCategory maps the spellings of one category to one string: case, Unicode form, surrounding space and a final period.
func normalizeCategory(category string) string {
	return strings.ToUpper(strings.TrimSuffix(strings.TrimSpace(norm.NFKC.String(category)), "."))
}
