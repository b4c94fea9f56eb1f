package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"
)

// anthropicAPI is the messages API.
type anthropicAPI struct {
	sdk   anthropic.Client
	model string
}

func newAnthropic(model, baseURL, key string) *anthropicAPI {
	// anthropic.NewClient would read keys from the environment and from files.
	options := []option.RequestOption{option.WithBaseURL(baseURL), option.WithHTTPClient(httpClient), option.WithMaxRetries(0)}
	if key != "" {
		// The SDK's WithAPIKey sends a bearer token, which not every gateway reads.
		options = append(options, option.WithHeader("X-Api-Key", key))
	}
	return &anthropicAPI{model: model, sdk: anthropic.Client{Options: options}}
}

func (*anthropicAPI) paths() (chat, models string) { return "v1/messages", "v1/models?limit=1000" }

func (a *anthropicAPI) send(ctx context.Context, method, path string, body []byte) (response *http.Response, err error) {
	err = a.sdk.Execute(ctx, method, path, toSDKBody(body), &response)
	return response, err
}

func (a *anthropicAPI) encode(request Request, _ dialect) ([]byte, error) {
	params := anthropic.MessageNewParams{Model: a.model, MaxTokens: request.OutputLimit}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System}}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
		}})
	}
	for _, message := range request.Messages {
		newMessage := anthropic.NewUserMessage
		if message.Role == Assistant {
			newMessage = anthropic.NewAssistantMessage
		}
		params.Messages = append(params.Messages, newMessage(a.encodeBlocks(message)...))
	}
	if len(request.Tools) > 0 { // a cache write costs more than plain input, so single calls are not cached
		setCacheBreakpoints(&params)
	}
	return params.MarshalJSON()
}

func (a *anthropicAPI) encodeBlocks(message Message) []anthropic.ContentBlockParamUnion {
	var blocks []anthropic.ContentBlockParamUnion
	for _, thinking := range decodeThinking[[]thinkingBlock](message, a.model) {
		if thinking.Redacted != "" {
			blocks = append(blocks, anthropic.NewRedactedThinkingBlock(thinking.Redacted))
		} else {
			blocks = append(blocks, anthropic.NewThinkingBlock(thinking.Signature, thinking.Text))
		}
	}
	for _, result := range message.ToolResults {
		blocks = append(blocks, anthropic.NewToolResultBlock(result.CallID, replaceBlank(result.Text), result.IsError))
	}
	if strings.TrimSpace(message.Text) != "" || len(message.ToolResults)+len(message.ToolCalls) == 0 {
		blocks = append(blocks, anthropic.NewTextBlock(replaceBlank(message.Text)))
	}
	for _, call := range message.ToolCalls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, call.getArgumentsObject(), call.Name))
	}
	return blocks
}

// setCacheBreakpoints sets three of the four allowed breakpoints: after the tools and system prompt, which runs share; at the end of
// the previous request, to read it; and at the end of this one, for the next round.
func setCacheBreakpoints(params *anthropic.MessageNewParams) {
	breakpoint := anthropic.NewCacheControlEphemeralParam()
	if len(params.System) > 0 {
		params.System[0].CacheControl = breakpoint
	}
	for i, remaining := len(params.Messages)-1, 2; i >= 0 && remaining > 0; i-- {
		if message := params.Messages[i].OfUser; message != nil {
			*message.Content[len(message.Content)-1].GetCacheControl() = breakpoint
			remaining--
		}
	}
}

// thinkingBlock is either signed reasoning text or redacted data.
type thinkingBlock struct {
	Text      string `json:"text,omitempty"`
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

// anthropicParser replaces the SDK's accumulator, which copies all text on each event and cannot distinguish a zero count from a
// missing one.
type anthropicParser struct {
	*responseBuilder
	initialUsage   gjson.Result
	byIndex        map[int64]*toolCallBuilder
	thinkingBlocks []*thinkingBuilder
}

type thinkingBuilder struct {
	text, signature strings.Builder
	redacted        string
}

func (*anthropicAPI) newParser(builder *responseBuilder) responseParser {
	return &anthropicParser{responseBuilder: builder, byIndex: map[int64]*toolCallBuilder{}}
}

func (r *anthropicParser) parseBody(body gjson.Result) {
	if content := body.Get("content"); content.IsArray() {
		for i, block := range content.Array() {
			r.startBlock(int64(i), block)
		}
		r.setStopReason(cmp.Or(body.Get("stop_reason").Str, "end_turn"))
	}
	r.rawUsage = body.Get("usage")
}

func (r *anthropicParser) parseEvent(event gjson.Result) {
	switch event.Get("type").Str {
	case "message_start":
		r.initialUsage = event.Get("message.usage")
	case "content_block_start":
		r.startBlock(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_delta":
		r.appendDelta(event.Get("index").Int(), event.Get("delta"))
	case "message_delta":
		r.setStopReason(event.Get("delta.stop_reason").Str)
		r.rawUsage, r.isUsageFinal = event.Get("usage"), r.stop != ""
	}
}

func (r *anthropicParser) startBlock(index int64, block gjson.Result) {
	switch block.Get("type").Str {
	case "thinking", "redacted_thinking":
		r.thinkingBlocks = append(r.thinkingBlocks, &thinkingBuilder{redacted: block.Get("data").Str})
	case "tool_use":
		call := &toolCallBuilder{id: block.Get("id").Str, name: block.Get("name").Str}
		r.calls, r.byIndex[index] = append(r.calls, call), call
		if input := block.Get("input"); len(input.Map()) > 0 { // in a stream it starts empty
			r.appendOutput(&call.arguments, input.Raw)
		}
	}
	r.appendDelta(index, block)
}

func (r *anthropicParser) appendDelta(index int64, delta gjson.Result) {
	r.appendOutput(&r.text, delta.Get("text").Str)
	if call := r.byIndex[index]; call != nil {
		r.appendOutput(&call.arguments, delta.Get("partial_json").Str)
	}
	if n := len(r.thinkingBlocks); n > 0 {
		r.appendOutput(&r.thinkingBlocks[n-1].text, delta.Get("thinking").Str)
		r.thinkingBlocks[n-1].signature.WriteString(delta.Get("signature").Str)
	}
}

func (r *anthropicParser) setStopReason(reason string) {
	switch reason {
	case "":
	case "end_turn", "stop_sequence", "tool_use":
		r.stop = Done
	case "refusal":
		r.stop = Refused
	default:
		r.stop = Truncated
	}
}

func (r *anthropicParser) usage() (Usage, bool) {
	return parseAnthropicUsage(r.rawUsage, r.initialUsage)
}

func (r *anthropicParser) thinking() json.RawMessage {
	if len(r.thinkingBlocks) == 0 {
		return nil
	}
	thinkingBlocks := make([]thinkingBlock, len(r.thinkingBlocks))
	for i, thinking := range r.thinkingBlocks {
		thinkingBlocks[i] = thinkingBlock{thinking.text.String(), thinking.signature.String(), thinking.redacted}
	}
	return toJSON(thinkingBlocks)
}
