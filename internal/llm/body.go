package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/config"
)

// jsonObject encodes with sorted keys, so equal requests have identical bytes.
type jsonObject map[string]json.RawMessage

// encodeBody returns the HTTP body of request.
func (c *Client) encodeBody(request Request, requestDialect dialect) ([]byte, error) {
	encoded, err := c.api.encode(request, requestDialect)
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	body := jsonObject{}
	maps.Copy(body, c.model.ExtraBody)
	if err := json.Unmarshal(encoded, &body); err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	if !requestDialect.noStream {
		body["stream"] = toJSON(true)
	}
	// Anthropic rejects a thinking budget that is not below the output limit.
	if gjson.GetBytes(body["thinking"], "budget_tokens").Int() >= request.OutputLimit {
		delete(body, "thinking")
	}
	if c.model.Provider == config.OpenRouter {
		setMaxPrice(body, &c.model, request)
	}
	return toJSON(body), nil
}

// toJSON encodes a value that cannot fail to encode. HTML is not escaped, since each byte adds to the worst-case cost.
func toJSON[T any](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

// toSDKBody converts a nil body to an untyped nil, which the SDKs need in order to send no body.
func toSDKBody(body []byte) any {
	if body == nil {
		return nil
	}
	return body
}

// replaceBlank substitutes a placeholder for blank text, which servers reject.
func replaceBlank(text string) string {
	if strings.TrimSpace(text) == "" {
		return "(empty)"
	}
	return text
}

// getArgumentsObject returns the arguments, or {} if they are not a JSON object, for which servers reject the conversation.
func (c ToolCall) getArgumentsObject() json.RawMessage {
	if arguments, _ := parseJSON([]byte(c.Arguments)); arguments.IsObject() {
		return json.RawMessage(c.Arguments)
	}
	return json.RawMessage("{}")
}

// decodeThinking returns message.Thinking if model generated it, and otherwise the zero value.
func decodeThinking[T any](message Message, model string) (thinking T) {
	if t := message.Thinking; t != nil && t.Model == model {
		_ = json.Unmarshal(t.Data, &thinking) // data in another API's format is dropped
	}
	return thinking
}
