package llm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// openAIParser reads by JSON path, since compatible servers deviate from the SDK's types.
type openAIParser struct {
	*responseBuilder
	byIndex   map[int64]*toolCallBuilder
	refusal   strings.Builder
	reasoning strings.Builder
	details   []*reasoningDetail
	byCall    map[*toolCallBuilder]json.RawMessage
}

// reasoningDetail is a block of OpenRouter's reasoning, whose text is streamed in chunks.
type reasoningDetail struct {
	key    string
	fields map[string]json.RawMessage
	text   strings.Builder
}

func (*openAI) newParser(builder *responseBuilder) responseParser {
	return &openAIParser{responseBuilder: builder, byIndex: map[int64]*toolCallBuilder{}, byCall: map[*toolCallBuilder]json.RawMessage{}}
}

func (r *openAIParser) parseBody(body gjson.Result) {
	choice := body.Get("choices.0")
	if message := choice.Get("message"); message.IsObject() {
		r.appendMessage(message, false)
		r.setStopReason(cmp.Or(choice.Get("finish_reason").Str, "stop"))
	}
	r.recordError(choice)
	r.rawUsage = body.Get("usage")
}

func (r *openAIParser) parseEvent(event gjson.Result) {
	choice := event.Get("choices.0")
	r.appendMessage(choice.Get("delta"), true)
	r.setStopReason(choice.Get("finish_reason").Str)
	r.recordError(choice)
	for _, report := range []gjson.Result{choice.Get("usage"), event.Get("x_groq.usage"), event.Get("usage")} {
		if report.IsObject() {
			// Some servers send a running count with every chunk.
			r.rawUsage, r.isUsageFinal = report, r.stop != ""
		}
	}
}

func (r *openAIParser) appendMessage(message gjson.Result, isStream bool) {
	content := message.Get("content")
	r.appendOutput(&r.text, content.Str)
	if content.IsArray() {
		for _, part := range content.Array() {
			r.appendOutput(&r.text, part.Get("text").Str)
		}
	}
	r.appendOutput(&r.refusal, message.Get("refusal").Str)
	r.appendOutput(&r.reasoning, message.Get("reasoning_content").Str)
	r.outputBytes += len(message.Get("reasoning").Str)
	for _, detail := range message.Get("reasoning_details").Array() {
		r.appendDetail(detail)
	}
	for _, delta := range message.Get("tool_calls").Array() {
		id, index := delta.Get("id").Str, delta.Get("index").Int()
		call := r.byIndex[index]
		// Some servers give every call the same index.
		if call == nil || !isStream || id != "" && id != call.id {
			call = &toolCallBuilder{id: id}
			r.calls, r.byIndex[index] = append(r.calls, call), call
		}
		call.name = cmp.Or(call.name, delta.Get("function.name").Str)
		r.appendOutput(&call.arguments, delta.Get("function.arguments").String())
		if extra := delta.Get("extra_content"); extra.IsObject() {
			r.byCall[call] = json.RawMessage(extra.Raw)
		}
	}
}

func (r *openAIParser) appendDetail(delta gjson.Result) {
	key := delta.Get("[type,index]").Raw
	if n := len(r.details); n == 0 || r.details[n-1].key != key || delta.Get("data").Exists() {
		r.details = append(r.details, &reasoningDetail{key: key, fields: map[string]json.RawMessage{}})
	}
	detail := r.details[len(r.details)-1]
	for name, value := range delta.Map() {
		if name == "text" || name == "summary" {
			detail.text.WriteString(value.Str)
		}
		if value.String() != "" {
			detail.fields[name] = json.RawMessage(value.Raw)
		}
	}
}

func (r *openAIParser) setStopReason(reason string) {
	switch strings.ToLower(reason) {
	case "":
	case "length", "model_length", "max_tokens":
		r.stop = Truncated
	case "content_filter", "refusal", "safety":
		r.stop = Refused
	case "error", "abort", "insufficient_system_resource":
		r.stop = Truncated
		r.failed = &failure{kind: transient, message: "the server aborted the reply with finish_reason " + reason}
	default:
		r.stop = cmp.Or(r.stop, Done)
	}
	if r.stop != "" && r.refusal.Len() > 0 {
		r.stop = Refused
		r.text.WriteString(r.refusal.String())
		r.refusal.Reset()
	}
}

func (r *openAIParser) usage() (Usage, bool) { return parseOpenAIUsage(r.rawUsage) }

func (r *openAIParser) thinking() json.RawMessage {
	if r.reasoning.Len() == 0 && len(r.details) == 0 && len(r.byCall) == 0 {
		return nil
	}
	thinking := openAIThinking{Content: r.reasoning.String(), ByCall: map[string]json.RawMessage{}}
	for call, content := range r.byCall {
		thinking.ByCall[call.id] = content
	}
	for _, detail := range r.details {
		for _, name := range []string{"text", "summary"} {
			if detail.fields[name] != nil {
				detail.fields[name] = toJSON(detail.text.String())
			}
		}
		thinking.Details = append(thinking.Details, detail.fields)
	}
	return toJSON(thinking)
}
