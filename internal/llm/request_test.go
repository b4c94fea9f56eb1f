package llm

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
)

var tools = []Tool{{Name: "read", Description: "Read a file.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}}

func withExtraBody(t *testing.T, text string) func(*config.Model) {
	return func(m *config.Model) { require.NoError(t, json.Unmarshal([]byte(text), &m.ExtraBody)) }
}

func withKeyFile(t *testing.T, key string) func(*config.Model) {
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte(key), 0o600))
	return func(m *config.Model) { m.APIKeyFile = path }
}

// runTwoRounds answers the first turn's tool calls, with the conversation passed through JSON as a run's record is.
func (f *fixture) runTwoRounds(first llmtest.Turn) (Reply, llmtest.Request) {
	f.server.QueueTurns(first)
	request := Request{System: "Work.", Tools: tools, Messages: newRequest("Fix it.").Messages}
	reply, err := f.client.Call(f.Context(), f.account, request, nil)
	require.NoError(f, err)
	results := Message{Role: User, Text: "Go on."}
	for _, call := range reply.ToolCalls {
		results.ToolResults = append(results.ToolResults, ToolResult{CallID: call.ID})
	}
	stored := toJSON(append(request.Messages, reply.Message(), results))
	request.Messages = nil
	require.NoError(f, json.Unmarshal(stored, &request.Messages))
	_, err = f.client.Call(f.Context(), f.account, request, nil)
	require.NoError(f, err)
	return reply, f.server.Requests()[1]
}

func TestToolCallsAndThinkingMakeTheRoundTrip(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		const arguments = `{"path":"a/long/path/to/a/file.go"}`
		reply, sent := f.runTwoRounds(llmtest.Turn{
			Text: "Looking.", Thinking: "First I should read the files.",
			ToolCalls: []llmtest.ToolCall{{ID: "a", Name: "read", Arguments: arguments}, {ID: "b", Name: "read", Arguments: `{"cut`}},
		})
		require.Equal(f, ToolUse, reply.Stop)
		require.Equal(f, "Looking.", reply.Text)
		require.Equal(f, []string{"read"}, sent.Tools)
		require.Contains(f, string(sent.Body), string(tools[0].Schema))
		require.Equal(f, []llmtest.ToolCall{{ID: "a", Name: "read", Arguments: arguments}, {ID: "b", Name: "read", Arguments: "{}"}}, sent.Messages[1].ToolCalls)
		require.Equal(f, "Go on.", sent.LastMessage().Text)
		require.Contains(f, string(sent.Body), "First I should read the files.")
		require.Equal(f, sent.API == config.Anthropic, strings.Contains(string(sent.Body), llmtest.Signature))
		require.Equal(f, f.server.Requests()[0].Field("[tools,system,messages.0]").Raw, sent.Field("[tools,system,messages.0]").Raw, "the prefix is stable")
	})
}

func TestEmptyReplyCanBeSentBack(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		reply, sent := f.runTwoRounds(llmtest.TextTurn(""))
		require.Equal(f, Done, reply.Stop)
		require.Equal(f, http.StatusOK, sent.Status)
	})
}

func TestReasoningDetailsAndSignaturesRoundTrip(t *testing.T) {
	t.Parallel()
	_, sent := newFixture(t, config.OpenRouter, llmtest.Options{}).runTwoRounds(llmtest.Turn{Status: http.StatusOK, Body: strings.Join([]string{
		`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"one "}]}}]}`,
		`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"two","signature":"s"}]}}]}`,
		`data: {"choices":[{"finish_reason":"tool_calls","delta":{"tool_calls":[{"function":{"name":"read"},"extra_content":{"google":1}}]}}]}`,
	}, "\n\n")})
	require.JSONEq(t, `[{"type":"reasoning.text","index":0,"text":"one two","signature":"s"}]`, sent.Field("messages.2.reasoning_details").Raw)
	require.JSONEq(t, `{"google":1}`, sent.Field("messages.2.tool_calls.0.extra_content").Raw)
}

func TestOnlyRequestsWithToolsAreCached(t *testing.T) {
	t.Parallel()
	for provider, breakpoints := range map[config.Provider]int{config.Anthropic: 3, config.OpenRouter: 1, config.OpenAI: 0} {
		f := newFixture(t, provider, llmtest.Options{}, func(m *config.Model) { m.Name = "anthropic/claude" })
		_, sent := f.runTwoRounds(llmtest.ToolTurn("read", "{}"))
		require.Equal(t, breakpoints, strings.Count(string(sent.Body), "cache_control"), provider)
		f.requireReply()
		require.NotContains(t, string(f.server.Requests()[2].Body), "cache_control")
	}
}

func TestExtraBodyIsSentAsWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenRouter, llmtest.Options{}, withExtraBody(t,
		`{"topK.x":0.10,"service_tier":"flex","reasoning":{"max_tokens":500},"provider":{"sort":"price"}}`))
	f.requireReply()
	sent := f.server.Requests()[0]
	require.Contains(t, string(sent.Body), `"topK.x":0.10`)
	require.JSONEq(t, `{"sort":"price","max_price":{"prompt":1,"completion":5,"request":0}}`, sent.Field("provider").Raw)
}

func TestThinkingIsOmittedBelowItsBudget(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.Anthropic, llmtest.Options{}, withExtraBody(t, `{"thinking":{"type":"enabled","budget_tokens":2000}}`))
	f.requireReply()
	require.NoError(t, f.client.Probe(t.Context(), f.ledger))
	require.True(t, f.server.Requests()[0].Field("thinking").Exists())
	require.False(t, f.server.Probes()[0].Field("thinking").Exists())
}

func TestServerGetsOnlyTheKeyNamedForIt(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "stray-value")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Key: stray-value")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Key: stray-value")
	for _, provider := range []config.Provider{config.OpenAI, config.Anthropic, config.OpenRouter, config.PracticeProvider} {
		f := newFixture(t, provider, llmtest.Options{})
		f.requireReply()
		header := f.server.Requests()[0].Header
		require.NotContains(t, string(toJSON(header)), "stray-value")
		require.Empty(t, header.Values("Authorization"))

		require.Equal(t, "ok", newFixture(t, provider, llmtest.Options{Key: "the-named-key"}, withKeyFile(t, "the-named-key")).requireReply().Text)
	}
}

func TestRedirectIsFollowedOnlyWithinTheServer(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		path := map[config.Provider]string{config.Anthropic: "/v1/messages", config.OpenAI: "/v1/chat/completions", config.OpenRouter: "/api/v1/chat/completions"}
		to := func(server *llmtest.Server) llmtest.Turn {
			return llmtest.Turn{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {server.URL + path[f.client.model.Provider]}}}
		}
		other := llmtest.New(f, llmtest.Options{})
		_, err := f.call(to(other))
		require.ErrorContains(f, err, "was not followed")
		require.Empty(f, other.Requests())
		require.True(f, f.getSpentUSD().IsZero())
		require.Equal(f, "ok", f.requireReply(to(f.server)).Text)
	})
}

func TestErrorsContainNoKeyOrControlCharacters(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{}, withKeyFile(t, "sk-planted-key"))
	_, err := f.call(llmtest.Turn{Status: http.StatusBadRequest, Body: `{"error":{"message":"\u001b[2J sk-planted-key"}}`})
	require.EqualError(t, err, "model m: HTTP 400: \uFFFD[2J [redacted]")
}

func TestBaseURLMayBeAWholeEndpoint(t *testing.T) {
	t.Parallel()
	for provider, endings := range map[config.Provider][]string{config.OpenAI: {"/", "/chat/completions"}, config.Anthropic: {"/v1/", "/v1/messages"}} {
		for _, ending := range endings {
			require.Equal(t, "ok", newFixture(t, provider, llmtest.Options{}, func(m *config.Model) { m.BaseURL += ending }).requireReply().Text)
		}
	}
}

func TestQueryOfTheBaseURLIsSent(t *testing.T) {
	t.Parallel()
	for _, provider := range []config.Provider{config.OpenAI, config.Anthropic} {
		f := newFixture(t, provider, llmtest.Options{}, func(m *config.Model) { m.BaseURL += "?api-version=2" })
		f.requireReply()
		require.Equal(t, "api-version=2", f.server.Requests()[0].Query)
	}
}

func TestPoolRenewsAClientWhenItsSettingsOrKeyChange(t *testing.T) {
	t.Parallel()
	pool, model := NewPool(), config.Model{Name: "m"}
	withKeyFile(t, "first-key")(&model)
	get := func() *Client {
		client, err := pool.GetClient(t.Context(), model)
		require.NoError(t, err)
		return client
	}
	first := get()
	require.Same(t, first, get())
	model.InputUSDPerMTok = usd("2")
	second := get()
	require.NotSame(t, first, second)
	require.NoError(t, os.WriteFile(model.APIKeyFile, []byte("second-key"), 0o600))
	require.NotSame(t, second, get())
}

func TestOpenRoutersPricesAreRead(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Options{Key: "not-needed-for-prices", Prices: map[string]llmtest.Prices{
		"vendor/m": {Input: usd("0.15"), Output: usd("0.6"), CacheRead: usd("0.075")},
		"router":   {Input: usd("-1000000"), Output: usd("-1000000")},
	}})
	resolve := func(name string) ([]config.Model, error) {
		return ResolvePrices(t.Context(), []config.Model{{Name: name, Provider: config.OpenRouter, BaseURL: server.BaseURL(config.OpenRouter), Unpriced: true}})
	}
	models, err := resolve("vendor/m:floor")
	require.NoError(t, err)
	m := models[0]
	require.False(t, m.Unpriced)
	require.Equal(t, []string{"0.15", "0.6", "0.075", "0.15"},
		[]string{m.InputUSDPerMTok.String(), m.OutputUSDPerMTok.String(), m.CacheReadUSDPerMTok.String(), m.CacheWriteUSDPerMTok.String()})

	for name, errorValue := range map[string]string{"router": "no fixed price", "m": "does not list it", "vendor/m:online": "remove :online"} {
		_, err = resolve(name)
		require.ErrorContains(t, err, errorValue)
	}
}

func TestDiagnoseChecksTheKeyAtNoCost(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Options{Key: "the-right-key", Prices: map[string]llmtest.Prices{"m": llmtest.DefaultPrices()}})
	for provider, expected := range map[config.Provider]string{config.OpenAI: "lists the model", config.Anthropic: "lists the model", config.OpenRouter: "$100.00 left"} {
		model := server.Model(provider, "m")
		withKeyFile(t, "the-right-key")(&model)
		note, err := Diagnose(t.Context(), model)
		require.NoError(t, err)
		require.Contains(t, note, expected)

		withKeyFile(t, "the-wrong-key")(&model)
		_, err = Diagnose(t.Context(), model)
		require.ErrorContains(t, err, "check the key")
	}
	require.Empty(t, server.Requests())
}
