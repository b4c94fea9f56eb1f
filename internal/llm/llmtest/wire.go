package llmtest

import (
	"encoding/json"

	"github.com/autoagent/autoagent/config"
)

// Signature is the signature of each thinking block on the Anthropic API.
const Signature = "sealed-by-llmtest"

// selectStopReason returns whichever of an API's stop reasons applies to the reply.
func (r *reply) selectStopReason(truncated, refused, toolUse, done string) string {
	switch {
	case r.truncated:
		return truncated
	case r.Fault == Refusal:
		return refused
	case len(r.ToolCalls) > 0:
		return toolUse
	}
	return done
}

func (r *reply) openAIStop() string {
	return r.selectStopReason("length", "content_filter", "tool_calls", "stop")
}

func (r *reply) openAIUsage() json.RawMessage {
	u := r.Usage
	prompt := u.Input + u.CacheRead + u.CacheWrite
	usage := object{
		"prompt_tokens": prompt, "completion_tokens": u.Output, "total_tokens": prompt + u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}
	if r.request.API == config.OpenRouter {
		usage["cost"] = json.Number(r.cost.String())
	}
	return r.encodeUsage(usage)
}

func (r *reply) openAIBody() object {
	message := object{"role": "assistant", "content": r.Text}
	var calls []object
	for _, call := range r.ToolCalls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	if r.Thinking != "" {
		message["reasoning_content"] = r.Thinking
	}
	return object{
		"object": "chat.completion", "model": r.request.Model, "usage": r.openAIUsage(),
		"choices": []object{{"index": 0, "message": message, "finish_reason": r.openAIStop()}},
	}
}

func (r *reply) openAIEvents() (content, trailer []string) {
	chunk := func(choices []object, usage json.RawMessage) string {
		return "data: " + encodeJSON(object{"object": "chat.completion.chunk", "choices": choices, "usage": usage}) + "\n\n"
	}
	add := func(delta object) { content = append(content, chunk([]object{{"index": 0, "delta": delta}}, nil)) }

	add(object{"role": "assistant"})
	for _, chunkText := range splitChunks(r.Thinking) {
		add(object{"reasoning_content": chunkText})
	}
	for _, chunkText := range splitChunks(r.Text) {
		add(object{"content": chunkText})
	}
	for i, call := range r.ToolCalls {
		add(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}}})
		for _, chunkText := range splitChunks(call.Arguments) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": chunkText}}}})
		}
	}
	content = append(content, chunk([]object{{"index": 0, "delta": object{}, "finish_reason": r.openAIStop()}}, nil))
	if r.request.API == config.OpenRouter || r.request.Field("stream_options.include_usage").Bool() {
		trailer = append(trailer, chunk([]object{}, r.openAIUsage()))
	}
	return content, append(trailer, "data: [DONE]\n\n")
}

func (r *reply) anthropicStop() string {
	return r.selectStopReason("max_tokens", "refusal", "tool_use", "end_turn")
}

func (r *reply) anthropicUsage(output int64) object {
	u := r.Usage
	return object{"input_tokens": u.Input, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite, "output_tokens": output}
}

func (r *reply) anthropicBody() object {
	blocks := []object{}
	if r.Thinking != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": r.Thinking, "signature": Signature})
	}
	if r.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": r.Text})
	}
	for _, call := range r.ToolCalls {
		input := json.RawMessage(call.Arguments)
		if !json.Valid(input) {
			input = json.RawMessage("{}")
		}
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	return object{
		"type": "message", "role": "assistant", "model": r.request.Model, "content": blocks,
		"stop_reason": r.anthropicStop(), "usage": r.encodeUsage(r.anthropicUsage(r.Usage.Output)),
	}
}

func (r *reply) anthropicEvents() (content, trailer []string) {
	event := func(kind string, fields object) string {
		fields["type"] = kind
		return "event: " + kind + "\ndata: " + encodeJSON(fields) + "\n\n"
	}
	index := 0
	block := func(start object, kind, field, text string) {
		content = append(content, event("content_block_start", object{"index": index, "content_block": start}))
		delta := func(d object) {
			content = append(content, event("content_block_delta", object{"index": index, "delta": d}))
		}
		for _, chunkText := range splitChunks(text) {
			delta(object{"type": kind, field: chunkText})
		}
		if field == "thinking" {
			delta(object{"type": "signature_delta", "signature": Signature})
		}
		content = append(content, event("content_block_stop", object{"index": index}))
		index++
	}

	content = append(content, event("message_start", object{"message": object{
		"type": "message", "role": "assistant", "model": r.request.Model, "content": []object{}, "usage": r.encodeUsage(r.anthropicUsage(1)),
	}}), event("ping", object{}))
	if r.Thinking != "" {
		block(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", r.Thinking)
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", r.Text)
	}
	for _, call := range r.ToolCalls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
	}
	return content, []string{
		event("message_delta", object{"delta": object{"stop_reason": r.anthropicStop()}, "usage": r.encodeUsage(r.anthropicUsage(r.Usage.Output))}),
		event("message_stop", object{}),
	}
}
