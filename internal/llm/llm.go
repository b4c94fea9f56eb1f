// Package llm calls language models within a budget. Each request's worst-case cost is held in the ledger before it is sent, and
// replaced by its bill afterwards. This is the only layer that retries a call.
package llm

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// Request is one call's input.
type Request struct {
	System   string
	Messages []Message
	// Tools imply a multi-round run, so prompt caching is requested where the provider needs that. Keep System, Tools and earlier Messages
	// identical between rounds.
	Tools []Tool
	// OutputLimit caps output tokens, including reasoning. Zero means the model's maxOutputTokens. It is lowered to that, and to what the
	// budget covers.
	OutputLimit int64
	// OnProgress, if set, receives the estimated number of output tokens in the current try.
	OnProgress func(tokens int64)
	// Policy selects how failures are retried.
	Policy RetryPolicy
	// RemainingCapUSD, if positive, is what the cost cap leaves for calls, on which a bond depends. Billed retries are then spaced
	// so that a short outage cannot exhaust it.
	RemainingCapUSD decimal.Decimal
	// ReservesRetry allows a lower output limit if one failed try would otherwise leave too little of RemainingCapUSD for a retry.
	ReservesRetry bool
}

// RetryPolicy selects how a call distinguishes a failed request from a provider outage.
type RetryPolicy int

// The retry policies.
const (
	// RetryRequest retries the request without probing. It is for callers with no bond at risk.
	RetryRequest RetryPolicy = iota
	// ProbeOnFailure retries a billed request only after a shared probe succeeds, and parks the model otherwise.
	ProbeOnFailure
	// WaitWhileParked is ProbeOnFailure, except that it sends no probe to a model that is already parked.
	WaitWhileParked
)

// Role is the author of a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a conversation. It survives a round trip through JSON.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// ToolCalls is set on Assistant messages. The next message must contain a result for each.
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	// ToolResults is set on User messages, and is sent before Text.
	ToolResults []ToolResult `json:"toolResults,omitempty"`
	// Thinking is set on Assistant messages, unchanged from the Reply.
	Thinking *Thinking `json:"thinking,omitempty"`
}

// Thinking is the reasoning behind a reply's tool calls. Providers require it unchanged in the request that has the results.
type Thinking struct {
	// Model generated Data, which is sent to no other model.
	Model string          `json:"model"`
	Data  json.RawMessage `json:"data"`
}

// Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage
}

// ToolCall is a model's request to invoke a tool. All fields are untrusted.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments should be a JSON object, but may be malformed.
	Arguments string `json:"arguments"`
}

// ToolResult is the result of a ToolCall.
type ToolResult struct {
	CallID  string `json:"callId"`
	Text    string `json:"text"`
	IsError bool   `json:"isError,omitempty"`
}

// StopReason is the reason that a reply ended.
type StopReason string

// The stop reasons. A Truncated or Refused reply is billed, has no tool calls, and is not a valid answer.
const (
	Done      StopReason = "done"
	ToolUse   StopReason = "tool_use"
	Truncated StopReason = "truncated"
	Refused   StopReason = "refused"
)

// Reply is a model's answer and what it cost. It survives a round trip through JSON.
type Reply struct {
	Text      string     `json:"text"`
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	Thinking  *Thinking  `json:"thinking,omitempty"`
	Stop      StopReason `json:"stop"`
	// Usage is that of the last try. It is estimated from byte counts if the reported usage is missing or implausible.
	Usage Usage `json:"usage"`
	// CostUSD is the sum over all tries. Call sets it and Estimated even when it fails.
	CostUSD decimal.Decimal `json:"costUsd"`
	// Estimated means that some try's cost is unknown, and was charged at its worst case.
	Estimated bool `json:"estimated,omitempty"`
	// FailedCostUSD is the part of CostUSD that was charged for tries with no reply.
	FailedCostUSD decimal.Decimal `json:"failedCostUsd,omitzero"`
	// LimitLowered means that a budget limit lowered the request's output limit.
	LimitLowered bool `json:"limitLowered,omitempty"`
	// Duration is that of the try that got the reply.
	Duration time.Duration `json:"duration"`
}

// Message converts the reply to the next message of its conversation.
func (r *Reply) Message() Message {
	return Message{Role: Assistant, Text: r.Text, ToolCalls: r.ToolCalls, Thinking: r.Thinking}
}

// Usage counts a call's tokens. Each token is in one bucket.
type Usage struct {
	// Input excludes cache reads and cache writes.
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cacheRead,omitempty"`
	CacheWrite int64 `json:"cacheWrite,omitempty"`
	// Output includes reasoning.
	Output int64 `json:"output"`
}

// TotalInput returns the number of input tokens, cached or not.
func (u Usage) TotalInput() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total returns the number of input and output tokens.
func (u Usage) Total() int64 { return u.TotalInput() + u.Output }

func (u Usage) String() string {
	return fmt.Sprintf("%d input, %d cache read, %d cache write and %d output tokens", u.Input, u.CacheRead, u.CacheWrite, u.Output)
}

// ProviderError is the last failure of a call that got no reply and will not be retried.
type ProviderError struct {
	Model string
	last  *failure
}

func (e *ProviderError) Error() string { return "model " + e.Model + ": " + e.last.Error() }

// IsTransient reports whether the same request may succeed later.
func (e *ProviderError) IsTransient() bool { return e.last.kind == transient }

// ParkedError means that a model is unusable: its credit or quota is exhausted, its key was rejected, or its provider is down. The
// request is not at fault, so the caller should wait.
type ParkedError struct {
	Model string
	// Until is the earliest time to retry the model.
	Until  time.Time
	Reason string
	// IsBroken means that the cause is not the account's key, credit or quota, and has outlasted a call's retries. A caller with
	// no bond at risk should fail instead of waiting.
	IsBroken bool
}

// WaitsFor implements executor.BlockedError.
func (e *ParkedError) WaitsFor() string { return "the parked model " + e.Model }

func (e *ParkedError) Error() string {
	return "model " + e.Model + " is parked until " + e.Until.Format(time.RFC3339) + ": " + e.Reason
}
