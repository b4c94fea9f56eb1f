package llm

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
)

func TestEachTokenIsInOneBucket(t *testing.T) {
	t.Parallel()
	prices := map[string]llmtest.Prices{"m": {Input: usd("5"), CacheWrite: usd("6.25"), CacheRead: usd("0.5"), Output: usd("25")}}
	for _, provider := range []config.Provider{config.OpenAI, config.Anthropic} {
		f := newFixture(t, provider, llmtest.Options{Prices: prices})
		f.requireEqualUSD(usd("1.06376125"), f.requireReply(llmtest.Turn{Text: "a", Usage: &llmtest.Usage{Input: 6, CacheWrite: 159_217, Output: 2745}}).CostUSD)
		f.requireEqualUSD(usd("0.008621"), f.requireReply(llmtest.Turn{Text: "a", Usage: &llmtest.Usage{Input: 9, CacheRead: 17_102, Output: 1}}).CostUSD)
	}
}

func TestUsageIsParsedInEachServersFormat(t *testing.T) {
	t.Parallel()
	const base = `"prompt_tokens":100,"completion_tokens":50`
	for report, expected := range map[string]Usage{
		base: {Input: 100, Output: 50},
		base + `,"total_tokens":150,"completion_tokens_details":{"reasoning_tokens":30}`: {Input: 100, Output: 50},
		base + `,"total_tokens":180,"completion_tokens_details":{"reasoning_tokens":30}`: {Input: 100, Output: 80},
		base + `,"total_tokens":400`:    {Input: 100, Output: 300},
		base + `,"reasoning_tokens":70`: {Input: 100, Output: 120},
		base + `,"prompt_cache_hit_tokens":64,"prompt_tokens_details":{"cached_tokens":64}`:          {Input: 36, CacheRead: 64, Output: 50},
		base + `,"cached_tokens":64,"prompt_tokens_details":null`:                                    {Input: 36, CacheRead: 64, Output: 50},
		base + `,"cache_read_input_tokens":60,"cache_creation_input_tokens":30`:                      {Input: 10, CacheRead: 60, CacheWrite: 30, Output: 50},
		base + `,"total_tokens":1150,"cache_read_input_tokens":1000`:                                 {Input: 100, CacheRead: 1000, Output: 50},
		base + `,"total_tokens":180,"cached_tokens":30,"reasoning_tokens":30`:                        {Input: 70, CacheRead: 30, Output: 80},
		`"prompt_tokens":100.0,"completion_tokens":50.0,"total_tokens":0,"cost":0.5,"other":"field"`: {Input: 100, Output: 50},
	} {
		actual, ok := parseOpenAIUsage(gjson.Parse("{" + report + "}"))
		require.True(t, ok, report)
		require.Equal(t, expected, actual, report)
	}
}

func TestImplausibleUsageIsChargedTheWorstCase(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		reports := []string{
			`{}`, `"many"`, `{"IN":0,"OUT":0}`, `{"IN":20,"OUT":0}`, `{"IN":0,"OUT":40}`, `{"IN":20}`, `{"IN":"20","OUT":40}`,
			`{"IN":20,"OUT":40.5}`, `{"IN":20,"OUT":1e400}`, `{"IN":9223372036854775807,"OUT":40}`, `{"IN":20,"OUT":40,"cache_read_input_tokens":-5}`,
		}
		names := strings.NewReplacer("IN", "input_tokens", "OUT", "output_tokens")
		if f.client.model.Provider != config.Anthropic {
			names = strings.NewReplacer("IN", "prompt_tokens", "OUT", "completion_tokens")
			reports = append(reports, `{"IN":20,"OUT":40,"cached_tokens":21}`, `{"IN":20,"OUT":40,"total_tokens":30}`, `{"IN":0,"OUT":0,"cost":0}`)
		}
		for i, report := range reports {
			reply := f.requireReply(llmtest.Turn{Text: answer, RawUsage: names.Replace(report)})
			require.True(f, reply.Estimated, report)
			f.requireEqualUSD(f.getWorstCase(i), reply.CostUSD)
		}
	})
}

func TestOpenRoutersReportedCostIsRecorded(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenRouter, llmtest.Options{})
	for cost, expected := range map[string]string{
		`"cost":0.000123456789012345678`: "0.000123456789012345678",
		`"cost":1.5e-5`:                  "0.000015",
		`"cost":0.0001,"cost_details":{"upstream_inference_cost":0.002}`:                "0.0001",
		`"cost":0.0001,"is_byok":true,"cost_details":{"upstream_inference_cost":0.002}`: "0.0021",
		`"cost":-1`:          "0.00015",
		`"cost":1e999999999`: "0.00015",
	} {
		f.requireEqualUSD(usd(expected), f.requireReply(llmtest.Turn{Text: "a", RawUsage: `{"prompt_tokens":100,"completion_tokens":10,` + cost + `}`}).CostUSD)
	}
}

func TestErrorInsideSuccessIsBilledAtItsUsageOrParks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenRouter, llmtest.Options{})
	_, err := f.call(llmtest.Turn{Status: http.StatusOK, Body: `{"choices":[{"message":{"content":"half"},"finish_reason":"error",
		"error":{"code":400,"message":"bad"}}],"usage":{"prompt_tokens":9,"completion_tokens":1,"cost":0.00002}}`})
	require.ErrorAs(t, err, new(*ProviderError))
	f.requireEqualUSD(usd("0.00002"), f.getSpentUSD())

	_, err = f.call(llmtest.Turn{Status: http.StatusOK, Body: `{"error":{"code":402,"message":"Top up."}}`})
	require.ErrorAs(t, err, new(*ParkedError))
}

// nonstandardReplies are from servers that deviate from OpenAI's format.
var nonstandardReplies = map[string]Reply{
	"\n\n" + `{"choices":[{"message":{"content":[{"type":"text","text":"a"}]}}],"error":null}`: {Text: "a", Stop: Done},
	`{"choices":[{"message":{"content":"<think>hm</think>\n a"},"finish_reason":"stop"}]}`:     {Text: "a", Stop: Done},
	`{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}`:        {Text: "No.", Stop: Refused},
	": wait\r\n\r\ndata:" + `{"choices":[{"delta":{"content":"a"}}]}` + "\r\n\r\ndata: [DONE]": {Text: "a", Stop: Done},
	`data: {"choices":[{"finish_reason":"stop","delta":{"tool_calls":[{"index":0,"id":"x","function":{"name":"f"}},` +
		`{"index":0,"id":"y","function":{"name":"g","arguments":{"a":1}}}]}}]}`: {
		Stop: ToolUse, ToolCalls: []ToolCall{{"x", "f", "{}"}, {"y", "g", `{"a":1}`}},
	},
}

func readReply(a api, body []byte) (Reply, *responseBuilder, *failure) {
	builder := &responseBuilder{}
	f := a.newParser(builder)
	failed := builder.read(bytes.NewReader(body), f)
	reply := builder.buildReply("m", f)
	if usage, ok := f.usage(); ok && builder.isUsageFinal && usage.isPlausible(builder.outputBytes) {
		reply.Usage = usage
	}
	return reply, builder, failed
}

func TestNonstandardRepliesAreParsed(t *testing.T) {
	t.Parallel()
	for body, expected := range nonstandardReplies {
		reply, _, failed := readReply(&openAI{}, []byte(body))
		require.Nil(t, failed, body)
		require.Equal(t, expected, reply, body)
	}
}

func TestStreamThatEndsEarlyIsNeitherAnAnswerNorABill(t *testing.T) {
	t.Parallel()
	const chunk = `data: {"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":5,"completion_tokens":1}}` + "\n\n"
	for _, body := range []string{chunk, chunk + "data: {\"cho\n\n" + chunk + "data: [DONE]\n\n"} {
		_, builder, failed := readReply(&openAI{}, []byte(body))
		require.NotNil(t, failed)
		require.False(t, builder.isUsageFinal)
	}
}

func FuzzReply(f *testing.F) {
	for body := range nonstandardReplies {
		f.Add([]byte(body))
	}
	f.Add([]byte(`{"content":[{"type":"thinking","thinking":"t"},{"type":"tool_use","input":{"a":1}}],"usage":{"input_tokens":1,"output_tokens":2}}`))
	f.Add([]byte(`{"choices":[{"message":{"reasoning_details":[{"text":"t"}],"tool_calls":[{"extra_content":{}}]}}],"usage":{"prompt_tokens":3,"completion_tokens":2,"cost":1e-3}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, a := range []api{&openAI{model: "m"}, &anthropicAPI{model: "m"}} {
			reply, builder, _ := readReply(a, body)
			require.GreaterOrEqual(t, min(reply.Usage.Input, reply.Usage.Output, reply.Usage.CacheRead, reply.Usage.CacheWrite), int64(0))
			cost, _ := parseReportedCost(builder.rawUsage)
			require.False(t, cost.IsNegative())
			_, err := json.Marshal(reply)
			require.NoError(t, err)
			next, err := a.encode(Request{Messages: []Message{reply.Message()}}, dialect{})
			require.NoError(t, err)
			require.True(t, json.Valid(next))
		}
		require.NotContains(t, newStatusFailure(&http.Response{StatusCode: http.StatusBadRequest}, body, time.Now()).Error(), "\x1b")
	})
}

func BenchmarkReadStream(b *testing.B) {
	for name, chunks := range map[string]int{"4k": 4000, "40k": 40_000} {
		body := []byte(strings.Repeat(`data: {"choices":[{"index":0,"delta":{"content":"word"}}]}`+"\n\n", chunks) + "data: [DONE]\n\n")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, failed := readReply(&openAI{}, body)
				require.Nil(b, failed)
			}
		})
	}
}
