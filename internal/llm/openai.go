package llm

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/shared"
)

// openAI is the chat completions API of OpenAI and compatible servers.
type openAI struct {
	sdk   openai.Client
	model string
}

func newOpenAI(model, baseURL, key string) *openAI {
	// openai.NewClient would add keys and headers from the environment.
	return &openAI{model: model, sdk: openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(baseURL), option.WithHTTPClient(bearerClient(key)), option.WithMaxRetries(0),
	}}}
}

// bearerClient sends its value as the bearer token. The SDK's own option refuses an http:// baseUrl,
// which is how operators reach vLLM and llama.cpp on their own network.
type bearerClient string

func (key bearerClient) Do(request *http.Request) (*http.Response, error) {
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+string(key))
	}
	return httpClient.Do(request)
}

func (*openAI) paths() (chat, models string) { return "chat/completions", "models" }

func (o *openAI) send(ctx context.Context, method, path string, body []byte) (response *http.Response, err error) {
	err = o.sdk.Execute(ctx, method, path, toSDKBody(body), &response)
	return response, err
}

func (o *openAI) encode(request Request, requestDialect dialect) ([]byte, error) {
	params := openai.ChatCompletionNewParams{Model: o.model}
	if requestDialect.limitField != maxCompletionTokens {
		params.MaxTokens = openai.Int(request.OutputLimit)
	}
	if requestDialect.limitField != maxTokens {
		params.MaxCompletionTokens = openai.Int(request.OutputLimit)
	}
	if !requestDialect.noStream {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	for _, tool := range request.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	if request.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	for _, message := range request.Messages {
		if message.Role == Assistant {
			params.Messages = append(params.Messages, openai.ChatCompletionMessageParamUnion{OfAssistant: o.encodeAssistantMessage(message)})
			continue
		}
		for _, result := range message.ToolResults {
			params.Messages = append(params.Messages, openai.ToolMessage(replaceBlank(result.Text), result.CallID))
		}
		if message.Text != "" || len(message.ToolResults) == 0 {
			params.Messages = append(params.Messages, openai.UserMessage(replaceBlank(message.Text)))
		}
	}
	return params.MarshalJSON()
}

// openAIThinking is the reasoning data that compatible servers require with a reply's tool results.
type openAIThinking struct {
	// Content is DeepSeek's and Moonshot's, Details OpenRouter's, and ByCall Gemini's.
	Content string                       `json:"content,omitempty"`
	Details []map[string]json.RawMessage `json:"details,omitempty"`
	ByCall  map[string]json.RawMessage   `json:"byCall,omitempty"`
}

func (o *openAI) encodeAssistantMessage(message Message) *openai.ChatCompletionAssistantMessageParam {
	var encoded openai.ChatCompletionAssistantMessageParam
	if message.Text != "" || len(message.ToolCalls) == 0 {
		encoded.Content.OfString = openai.String(replaceBlank(message.Text))
	}
	thinking := decodeThinking[openAIThinking](message, o.model)
	extra := map[string]any{}
	if thinking.Content != "" {
		extra["reasoning_content"] = thinking.Content
	}
	if thinking.Details != nil {
		extra["reasoning_details"] = thinking.Details
	}
	encoded.SetExtraFields(extra)
	for _, call := range message.ToolCalls {
		function := openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		function.Function.Name, function.Function.Arguments = call.Name, string(call.getArgumentsObject())
		if content, ok := thinking.ByCall[call.ID]; ok {
			function.SetExtraFields(map[string]any{"extra_content": content})
		}
		encoded.ToolCalls = append(encoded.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &function})
	}
	return &encoded
}
