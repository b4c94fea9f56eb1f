package llmtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
)

const bytesPerToken = 4

// reply is a Turn with its request, usage and cost.
type reply struct {
	Turn
	request   Request
	stream    bool
	truncated bool
	cost      decimal.Decimal
}

func (s *Server) prepareReply(request Request, turn Turn) *reply {
	r := &reply{Turn: turn, request: request, stream: request.Stream && !s.options.Plain}
	if status, body := turn.Fault.rejection(request.API); status != 0 {
		r.Status, r.Body, r.Usage = status, body, nil
	}
	if r.Status == 0 {
		r.generateContent()
	}
	if r.Fault == GatewayTimeout {
		r.Status, r.Body = http.StatusGatewayTimeout, "<html>Gateway Time-out</html>"
	}
	if r.Usage != nil {
		r.cost = s.prices(request.Model).computeCost(*r.Usage)
	}
	return r
}

// generateContent assigns tool call IDs, computes the usage and applies the output limit.
func (r *reply) generateContent() {
	r.ToolCalls = slices.Clone(r.ToolCalls)
	size := len(r.Thinking) + len(r.Text)
	for i, call := range r.ToolCalls {
		r.ToolCalls[i].ID = cmp.Or(call.ID, "call_"+rand.Text())
		size += len(call.Name) + len(call.Arguments)
	}
	if r.Usage == nil {
		r.Usage = &Usage{Input: countTokens(len(r.request.Body)), Output: countTokens(size)}
		if limit := r.request.OutputLimit; limit > 0 && r.Usage.Output > limit {
			r.Usage.Output = limit
			r.truncate(int(limit) * bytesPerToken)
		}
	}
	if r.Fault == Truncation {
		r.truncate(len(r.Text) / 2)
	}
}

func countTokens(bytes int) int64 { return int64(bytes/bytesPerToken + 1) }

func (r *reply) truncate(size int) {
	r.truncated, r.Text = true, strings.ToValidUTF8(r.Text[:min(size, len(r.Text))], "")
}

// encodeUsage returns the usage object to report, which is null if it is omitted.
func (r *reply) encodeUsage(accurate object) json.RawMessage {
	switch {
	case r.RawUsage != "":
		return json.RawMessage(r.RawUsage)
	case r.Fault == NoUsage, r.Fault == DropBeforeUsage && !r.stream:
		return json.RawMessage("null")
	case r.Fault == BadUsage:
		return json.RawMessage(`{"prompt_tokens":-1,"completion_tokens":-1,"input_tokens":-1,"output_tokens":-1}`)
	}
	return json.RawMessage(encodeJSON(accurate))
}

func (r *reply) send(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.Fault == RateLimit {
		w.Header().Set("Retry-After", "0")
	}
	maps.Copy(w.Header(), r.Header)
	switch {
	case r.Status != 0:
		w.WriteHeader(r.Status)
		writeAndFlush(w, r.Body)
	case r.Fault == Drop:
		panic(http.ErrAbortHandler)
	case r.Fault == Hang:
		<-req.Context().Done()
	case r.Fault == HTMLBody:
		w.Header().Set("Content-Type", "text/html")
		writeAndFlush(w, "<html>Sign in to use this network</html>")
	case r.Fault == InfiniteBody:
		for filler := ":" + strings.Repeat(" ", 1<<16) + "\n"; req.Context().Err() == nil; {
			writeAndFlush(w, filler)
		}
	case r.stream:
		r.sendStream(w)
	default:
		r.sendPlain(w)
	}
}

func (r *reply) sendPlain(w http.ResponseWriter) {
	buildBody := r.openAIBody
	if r.request.API == config.Anthropic {
		buildBody = r.anthropicBody
	}
	body := encodeJSON(buildBody())
	if r.Fault == ErrorInBody {
		body = errorBody("api_error", "The upstream failed.")
	}
	if r.Fault == DropMidReply {
		writeAndFlush(w, body[:len(body)/2])
		panic(http.ErrAbortHandler)
	}
	writeAndFlush(w, body)
}

func (r *reply) sendStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	events := r.openAIEvents
	if r.request.API == config.Anthropic {
		events = r.anthropicEvents
	}
	content, trailer := events()
	switch r.Fault {
	case DropMidReply:
		writeAndFlush(w, content[:len(content)/2]...)
		panic(http.ErrAbortHandler)
	case ErrorInBody:
		writeAndFlush(w, content[:len(content)/2]...)
		writeAndFlush(w, "event: error\ndata: "+errorBody("api_error", "The upstream failed.")+"\n\n")
	case DropBeforeUsage:
		writeAndFlush(w, content...)
		panic(http.ErrAbortHandler)
	default:
		writeAndFlush(w, append(content, trailer...)...)
	}
}

// writeAndFlush ignores write errors, which mean that the client has disconnected.
func writeAndFlush(w http.ResponseWriter, parts ...string) {
	for _, part := range parts {
		_, _ = io.WriteString(w, part)
	}
	_ = http.NewResponseController(w).Flush()
}

// splitChunks splits text as a stream delivers it.
func splitChunks(text string) []string {
	var all []string
	for chunkText := range slices.Chunk([]rune(text), 16) {
		all = append(all, string(chunkText))
	}
	return all
}

type object = map[string]any

func encodeJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic("llmtest: a turn holds bad JSON: " + err.Error())
	}
	return string(text)
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	writeAndFlush(w, encodeJSON(v))
}
