package replay_test

import (
	"net/http/httptest"
	"testing"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/replay"
)

func startServer(t *testing.T) (*replay.Handler, openai.Client, []pack.Task) {
	task := func(id, text, answer string) pack.Task {
		return pack.Task{ID: id, Text: text, Answers: map[string]pack.Answer{"m": {Text: answer, InputTokens: 30, OutputTokens: 10}}}
	}
	tasks := []pack.Task{task("short", "Count", "一二三四五六七八九十"), task("long", "Count twice", "long"), task("twin", "Count", "twin")}
	handler := replay.New(tasks)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return handler, openai.NewClient(option.WithBaseURL(server.URL+"/v1"), option.WithAPIKey("none"), option.WithUnsafeAllowHTTP(), option.WithMaxRetries(0)), tasks
}

func newRequest(model, question string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: model, Messages: []openai.ChatCompletionMessageParamUnion{
		openai.SystemMessage("Be brief."), openai.UserMessage(question), openai.AssistantMessage("No."), openai.UserMessage("Try again."),
	}}
}

func TestRepliesRespectOutputLimit(t *testing.T) {
	_, client, _ := startServer(t)
	for name, c := range map[string]struct {
		old, current, tokens int64
		text, finish         string
	}{
		"no limit":              {0, 0, 10, "一二三四五六七八九十", "stop"},
		"an exact fit":          {0, 10, 10, "一二三四五六七八九十", "stop"},
		"max_tokens":            {3, 0, 3, "一二三", "length"},
		"max_completion_tokens": {0, 9, 9, "一二三四五六七八九", "length"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			request := newRequest("m", "Count\n\nMore instructions.")
			request.MaxTokens, request.MaxCompletionTokens = openai.Int(c.old), openai.Int(c.current)
			whole, err := client.Chat.Completions.New(t.Context(), request)
			require.NoError(t, err)

			request.StreamOptions.IncludeUsage = openai.Bool(true)
			var streamed openai.ChatCompletionAccumulator
			stream := client.Chat.Completions.NewStreaming(t.Context(), request)
			for stream.Next() {
				require.True(t, streamed.AddChunk(stream.Current()))
			}
			require.NoError(t, stream.Err())

			for _, reply := range []*openai.ChatCompletion{whole, &streamed.ChatCompletion} {
				require.Equal(t, c.text, reply.Choices[0].Message.Content)
				require.Equal(t, c.finish, reply.Choices[0].FinishReason)
				require.Equal(t, c.tokens, reply.Usage.CompletionTokens)
				require.EqualValues(t, 30, reply.Usage.PromptTokens)
			}
		})
	}
}

func TestLongestPrefixAndSelectedTaskMatch(t *testing.T) {
	handler, client, tasks := startServer(t)
	answer := func(request openai.ChatCompletionNewParams) string {
		reply, err := client.Chat.Completions.New(t.Context(), request)
		require.NoError(t, err)
		return reply.Choices[0].Message.Content
	}
	inParts := openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{openai.TextContentPart("Count "), openai.TextContentPart("twice")})
	require.Equal(t, "long", answer(openai.ChatCompletionNewParams{Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{inParts}}))
	handler.SelectTask(&tasks[2])
	require.Equal(t, "twin", answer(newRequest("m", "Count")))
}

func TestOmittedTokenCountsAreEstimated(t *testing.T) {
	handler, client, _ := startServer(t)
	handler.SelectTask(&pack.Task{Text: "Count", Answers: map[string]pack.Answer{"m": {Text: "one, two, three"}}})
	reply, err := client.Chat.Completions.New(t.Context(), newRequest("m", "Count"))
	require.NoError(t, err)
	require.Equal(t, []int64{2, 4}, []int64{reply.Usage.PromptTokens, reply.Usage.CompletionTokens})
}

func TestUnrecordedRequestIsRejected(t *testing.T) {
	_, client, _ := startServer(t)
	for reason, request := range map[string]openai.ChatCompletionNewParams{
		"add a real model":                 newRequest("m", "Fix my build"),
		"no answer by other to task short": newRequest("other", "Count"),
	} {
		_, err := client.Chat.Completions.New(t.Context(), request)
		var apiErr *openai.Error
		require.ErrorAs(t, err, &apiErr)
		require.Contains(t, apiErr.Message, reason)
	}

	models, err := client.Models.List(t.Context())
	require.NoError(t, err)
	require.Len(t, models.Data, 1)
	require.Equal(t, "m", models.Data[0].ID)
}
