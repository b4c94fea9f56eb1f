// Package market defines a paid prompt and the interface that the agent requires of a
// marketplace. A program adds a kind of marketplace with a [Factory], and tests it with package markettest.
package market

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// MaxPromptBytes is the largest prompt that the agent reads.
const MaxPromptBytes = 1 << 20

// Prompt is a paid task as a market lists it. Every string in it is untrusted.
type Prompt struct {
	// Market is the name of the market that lists the prompt.
	Market string `json:"market"`
	// ID is the market's own name for the prompt.
	ID string `json:"id"`
	// Scope distinguishes markets that reuse a name and its IDs, such as two practice chains.
	Scope string `json:"scope,omitempty"`
	// TaskID names the pack task behind a practice prompt.
	TaskID    string `json:"taskId,omitempty"`
	Requester string `json:"requester,omitempty"`

	// Category is in upper case. Where NeedsTriage is set, it is empty until triage names one.
	Category    string   `json:"category"`
	NeedsTriage bool     `json:"needsTriage,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Text        string   `json:"text"`
	// InputBytes is the size of the whole input, attached data included.
	InputBytes int `json:"inputBytes"`
	// Check is the public check, if any, which an answer can be put through before it is submitted.
	Check *Check `json:"check,omitempty"`

	// RewardUSD is what reaches the wallet on a PASS, after the market's cut.
	RewardUSD decimal.Decimal `json:"rewardUsd"`
	// Margin is set where the agent names the reward: the markup it asks over its cost, 0.5 for 50%.
	Margin *decimal.Decimal `json:"margin,omitempty"`
	// ProtocolUSD is the gas and fees that an attempt is expected to cost.
	ProtocolUSD decimal.Decimal `json:"protocolUsd"`
	// ProtocolCapUSD is the same with gas at its fee cap. It is set aside before an attempt starts.
	ProtocolCapUSD decimal.Decimal `json:"protocolCapUsd"`
	// MaxAnswerBytes is the largest answer that the market accepts and that ProtocolCapUSD pays the gas for. Zero means no limit.
	// Submit still sends a larger answer if the market accepts it and the budget has headroom for the extra gas.
	MaxAnswerBytes int `json:"maxAnswerBytes,omitempty"`
	// BondUSD is staked on reserving, and lost on a FAIL.
	BondUSD decimal.Decimal `json:"bondUsd"`

	History History `json:"history"`
	// Contest is set where anyone may enter and one entry wins.
	Contest *Contest `json:"contest,omitempty"`
	// Payer is set where the requester is free not to pay for good work.
	Payer *Payer `json:"payer,omitempty"`

	PostedAt time.Time `json:"postedAt"`
	// Deadline is when the prompt closes, on this machine's clock. Zero means never.
	Deadline time.Time `json:"deadline,omitzero"`
	// ClockOffset is the market's clock minus this machine's, as of when Deadline was computed.
	ClockOffset time.Duration `json:"-"`
	// TimeAllowed is how long a reservation lasts. Zero means until the deadline.
	TimeAllowed time.Duration `json:"timeAllowed,omitempty"`

	// Refusal is set on a prompt that must be skipped whatever it pays.
	Refusal *Refusal `json:"refusal,omitempty"`
	// Terms is the adapter's opaque data. It is passed back unchanged with the attempt.
	Terms json.RawMessage `json:"terms,omitempty"`
}

// Key identifies the prompt permanently among all markets.
func (p *Prompt) Key() string { return p.Market + "/" + p.Scope + "/" + p.ID }

// DigestTerms identifies what the prompt asks and offers: the work, its reward, its bond and its time.
func (p *Prompt) DigestTerms() string {
	terms, _ := json.Marshal([]any{p.Text, p.Check, p.Requester, p.RewardUSD, p.Margin, p.BondUSD, p.TimeAllowed}) // all are valid JSON
	return fmt.Sprintf("%.16x", sha256.Sum256(terms))
}

// Due returns the answer's deadline for an attempt that begins at start. Zero means none.
func (p *Prompt) Due(start time.Time) time.Time {
	if due := start.Add(p.TimeAllowed); p.TimeAllowed > 0 && (p.Deadline.IsZero() || due.Before(p.Deadline)) {
		return due
	}
	return p.Deadline
}

// History counts other agents' attempts at a prompt.
type History struct {
	Attempts int `json:"attempts"`
	Passes   int `json:"passes"`
}

// Contest describes the field that an entry has to beat.
type Contest struct {
	// Entries is how many are in so far.
	Entries int `json:"entries"`
}

// Payer is a requester's public record. All zeros means an unknown requester.
type Payer struct {
	// Paid counts tasks that paid someone other than the requester.
	Paid int `json:"paid"`
	// Unpaid counts tasks that drew work and paid nobody else.
	Unpaid int `json:"unpaid"`
}

// Refusal is a SKIP that the adapter decided before pricing.
type Refusal struct {
	// Reason is one of a few fixed words, such as "unsupported". It is used as a metric label.
	Reason string `json:"reason"`
	// Detail describes the problem for the operator and, where there is one, the fix.
	Detail string `json:"detail,omitempty"`
}
