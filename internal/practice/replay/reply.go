package replay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// chunkCount is the number of chunks in a streamed answer.
const chunkCount = 8

// Latency returns the simulated duration of a reply: linear in outputTokens, and at most one second.
func Latency(outputTokens int64) time.Duration {
	const start, perToken, maxTokens = 100 * time.Millisecond, 1500 * time.Microsecond, 600
	return start + time.Duration(min(outputTokens, maxTokens))*perToken
}

// reply is a recorded answer prepared for one request.
type reply struct {
	id, model string
	text      []rune
	finish    string
	usage     usage
}

// newReply truncates the text proportionally if the answer exceeds limit tokens. Zero means no limit.
func newReply(model string, answer pack.Answer, limit int64) *reply {
	r := &reply{id: "chatcmpl-" + rand.Text(), model: model, text: []rune(answer.Text), finish: "stop"}
	output := answer.OutputTokens
	if limit > 0 && output > limit {
		r.text = r.text[:int64(len(r.text))*limit/output]
		r.finish, output = "length", limit
	}
	r.usage = usage{PromptTokens: answer.InputTokens, CompletionTokens: output, TotalTokens: answer.InputTokens + output}
	return r
}

func (r *reply) newCompletion(object string, tokenUsage *usage, choices ...choice) completion {
	return completion{ID: r.id, Object: object, Created: time.Now().Unix(), Model: r.model, Choices: append([]choice{}, choices...), Usage: tokenUsage}
}

func (r *reply) send(ctx context.Context, w http.ResponseWriter) {
	if timeutil.Sleep(ctx, Latency(r.usage.CompletionTokens)) == nil {
		whole := choice{Message: &message{Role: "assistant", Content: string(r.text)}, FinishReason: &r.finish}
		writeJSON(w, http.StatusOK, r.newCompletion("chat.completion", &r.usage, whole))
	}
}

// stream ignores write errors: they mean that the client has disconnected, which cancels ctx.
func (r *reply) stream(ctx context.Context, w http.ResponseWriter, withUsage bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	writeEvent := func(tokenUsage *usage, choices ...choice) {
		data, _ := json.Marshal(r.newCompletion("chat.completion.chunk", tokenUsage, choices...))
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	writeEvent(nil, choice{Delta: &message{Role: "assistant"}})
	for i := range chunkCount {
		if timeutil.Sleep(ctx, Latency(r.usage.CompletionTokens)/chunkCount) != nil {
			return
		}
		writeEvent(nil, choice{Delta: &message{Content: string(r.text[len(r.text)*i/chunkCount : len(r.text)*(i+1)/chunkCount])}})
	}
	writeEvent(nil, choice{Delta: &message{}, FinishReason: &r.finish})
	if withUsage {
		writeEvent(&r.usage)
	}
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
