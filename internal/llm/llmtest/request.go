package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/config"
)

// Request is a chat request, normalized across APIs.
type Request struct {
	API    config.Provider
	At     time.Time
	Query  string
	Header http.Header
	Body   []byte

	Model    string
	System   string
	Messages []Message
	// Tools are the names of the tools offered.
	Tools []string
	// OutputLimit is the limit that the server applied, or zero for none.
	OutputLimit int64
	Stream      bool

	// Fault, Status and BilledUSD describe the response. They are set only in Server.Requests and Server.Probes.
	Fault     Fault
	Status    int
	BilledUSD decimal.Decimal
}

// Message is one turn of a request. Role is "user", "assistant" or "tool": on every API, each tool result is a message.
type Message struct {
	Role      string
	Text      string
	ToolCalls []ToolCall
	// CallID is the call that a tool message answers.
	CallID string
}

// Prompt is the text of the first message.
func (r Request) Prompt() string { return r.Messages[0].Text }

// IsProbe reports whether the request is the agent's test of the model's availability.
func (r Request) IsProbe() bool { return len(r.Messages) == 1 && r.Prompt() == "Say OK." }

// LastMessage is the latest message.
func (r Request) LastMessage() Message { return r.Messages[len(r.Messages)-1] }

// Round counts the assistant's messages so far, plus one.
func (r Request) Round() int {
	round := 1
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			round++
		}
	}
	return round
}

// Field reads the body at a gjson path, such as "provider.max_price.prompt".
func (r Request) Field(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

func readRequest(api config.Provider, r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	request := Request{API: api, At: time.Now(), Query: r.URL.RawQuery, Header: r.Header, Body: body}
	if err != nil || !json.Valid(body) {
		return request, errors.New("the body is not JSON")
	}
	request.Model, request.Stream = request.Field("model").String(), request.Field("stream").Bool()
	request.System = extractText(request.Field("system"))
	for _, tool := range request.Field("tools").Array() {
		request.Tools = append(request.Tools, cmp.Or(tool.Get("name").String(), tool.Get("function.name").String()))
	}
	for _, m := range request.Field("messages").Array() {
		request.appendMessage(m)
	}
	return request, request.validate()
}

func (r *Request) appendMessage(m gjson.Result) {
	message := Message{Role: m.Get("role").String(), Text: extractText(m.Get("content")), CallID: m.Get("tool_call_id").String()}
	if message.Role == "system" {
		r.System = message.Text
		return
	}
	for _, call := range m.Get("tool_calls").Array() {
		message.ToolCalls = append(message.ToolCalls, ToolCall{call.Get("id").String(), call.Get("function.name").String(), call.Get("function.arguments").String()})
	}
	for _, call := range m.Get(`content.#(type=="tool_use")#`).Array() {
		message.ToolCalls = append(message.ToolCalls, ToolCall{call.Get("id").String(), call.Get("name").String(), call.Get("input").Raw})
	}
	results := m.Get(`content.#(type=="tool_result")#`).Array()
	for _, result := range results {
		r.Messages = append(r.Messages, Message{Role: "tool", Text: extractText(result.Get("content")), CallID: result.Get("tool_use_id").String()})
	}
	if len(results) == 0 || message.Text != "" {
		r.Messages = append(r.Messages, message)
	}
}

// extractText reads content that is a string or a list of blocks.
func extractText(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var text string
	for _, part := range content.Get("#.text").Array() {
		text += part.String()
	}
	return text
}

// validate refuses the conversations that the real APIs refuse.
func (r *Request) validate() error {
	if len(r.Messages) == 0 {
		return errors.New("messages: at least one is required")
	}
	var unanswered []ToolCall
	for i, m := range r.Messages {
		if m.Role == "tool" {
			at := slices.IndexFunc(unanswered, func(call ToolCall) bool { return call.ID == m.CallID })
			if at < 0 {
				return fmt.Errorf("messages.%d: a result for no tool call", i)
			}
			unanswered = slices.Delete(unanswered, at, at+1)
			continue
		}
		if len(unanswered) > 0 {
			break
		}
		if r.API == config.Anthropic && m.Text == "" && len(m.ToolCalls) == 0 {
			return fmt.Errorf("messages.%d: content must be non-empty", i)
		}
		unanswered = slices.Clone(m.ToolCalls)
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("messages: tool call %s has no result", unanswered[0].ID)
	}
	return nil
}

// Dialect is a way in which OpenAI-compatible servers differ. The zero value accepts either output limit field.
type Dialect string

// The dialects.
const (
	// OnlyMaxTokens silently ignores max_completion_tokens, as Ollama does.
	OnlyMaxTokens Dialect = "only_max_tokens"
	// OnlyMaxCompletionTokens silently ignores max_tokens.
	OnlyMaxCompletionTokens Dialect = "only_max_completion_tokens"
	// RefusesMaxTokens is like OpenAI's reasoning models.
	RefusesMaxTokens Dialect = "refuses_max_tokens"
	// RefusesMaxCompletionTokens is a strict server that predates the field.
	RefusesMaxCompletionTokens Dialect = "refuses_max_completion_tokens"
	// RefusesBothCaps takes either field, but not the two together.
	RefusesBothCaps Dialect = "refuses_both_caps"
	// RefusesStreams answers only a request for a plain body.
	RefusesStreams Dialect = "refuses_streams"
	// IgnoresCaps applies no output limit.
	IgnoresCaps Dialect = "ignores_caps"
)

// applyTo sets the request's output limit, or refuses the request.
func (d Dialect) applyTo(r *Request) error {
	maxTokens, maxCompletionTokens := r.Field("max_tokens").Int(), r.Field("max_completion_tokens").Int()
	switch {
	case r.API == config.Anthropic && maxTokens <= r.Field("thinking.budget_tokens").Int():
		return errors.New("max_tokens is required, and must be greater than thinking.budget_tokens")
	case d == RefusesMaxTokens && maxTokens > 0:
		return errors.New("unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead")
	case d == RefusesMaxCompletionTokens && maxCompletionTokens > 0:
		return errors.New("unrecognized request argument supplied: max_completion_tokens")
	case d == RefusesBothCaps && maxTokens > 0 && maxCompletionTokens > 0:
		return errors.New("setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported")
	case d == RefusesStreams && r.Stream:
		return errors.New("unsupported value: 'stream' does not support true with this model")
	case d == OnlyMaxTokens:
		r.OutputLimit = maxTokens
	case d == OnlyMaxCompletionTokens:
		r.OutputLimit = maxCompletionTokens
	case d != IgnoresCaps:
		r.OutputLimit = cmp.Or(maxCompletionTokens, maxTokens)
	}
	return nil
}
