package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v4/packages/ssestream"
	"github.com/tidwall/gjson"
)

// responseParser parses one response in an API's wire format.
type responseParser interface {
	// parseBody consumes a non-streamed response, and parseEvent one event of a stream.
	parseBody(body gjson.Result)
	parseEvent(event gjson.Result)
	// usage reports false for counts that are absent or malformed.
	usage() (Usage, bool)
	thinking() json.RawMessage
}

// responseBuilder accumulates a response, independently of the API.
type responseBuilder struct {
	text  strings.Builder
	calls []*toolCallBuilder
	// stop is empty until the model has finished.
	stop StopReason
	// rawUsage is the latest usage object. isUsageFinal means that no later one is expected.
	rawUsage     gjson.Result
	isUsageFinal bool
	failed       *failure

	outputBytes int
	onProgress  func(tokens int64)
}

type toolCallBuilder struct {
	id, name  string
	arguments strings.Builder
}

// appendOutput appends output to part, and counts its bytes.
func (b *responseBuilder) appendOutput(part *strings.Builder, output string) {
	part.WriteString(output)
	b.outputBytes += len(output)
}

func (b *responseBuilder) estimateOutputTokens() int64 {
	return int64((b.outputBytes + bytesPerToken - 1) / bytesPerToken)
}

// read parses body. It detects a stream from the first byte, since some servers ignore "stream" or omit Content-Type.
func (b *responseBuilder) read(body io.Reader, parser responseParser) *failure {
	buffered := bufio.NewReader(body)
	first, err := buffered.ReadByte()
	for err == nil && strings.IndexByte(" \t\r\n", first) >= 0 {
		first, err = buffered.ReadByte()
	}
	if err != nil {
		return newConnectionFailure(err)
	}
	_ = buffered.UnreadByte() // cannot fail after a read
	if first == '{' {
		err = b.readJSON(buffered, parser)
	} else {
		err = b.readStream(buffered, parser)
	}

	switch {
	case b.failed != nil:
		return b.failed
	case b.stop != "":
		return nil // the answer is complete, even if trailing data was lost
	case err != nil:
		return newConnectionFailure(err)
	}
	return &failure{kind: transient, message: "the response is incomplete or not in the API's format", fix: "check baseUrl and provider"}
}

func (b *responseBuilder) readJSON(body io.Reader, parser responseParser) error {
	text, err := io.ReadAll(body)
	if document, ok := parseJSON(text); ok {
		parser.parseBody(document)
		b.recordError(document)
		b.isUsageFinal = true
		b.reportProgress()
	}
	return err
}

func (b *responseBuilder) readStream(body io.Reader, parser responseParser) error {
	// The decoder would drop a last event that has no blank line after it.
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(io.MultiReader(body, strings.NewReader("\n\n")))})
	for b.failed == nil && events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		if string(data) == "[DONE]" {
			if b.outputBytes > 0 {
				b.stop = cmp.Or(b.stop, Done)
			}
			b.isUsageFinal = true
			return nil
		}
		event, ok := parseJSON(data)
		if !ok {
			return nil // skipping the event would corrupt the answer
		}
		if event.Get("type").Str == "message_stop" {
			return nil
		}
		parser.parseEvent(event)
		b.recordError(event)
		b.reportProgress()
	}
	return events.Err()
}

func (b *responseBuilder) recordError(part gjson.Result) {
	if errorValue := part.Get("error"); errorValue.IsObject() || errorValue.Str != "" {
		b.failed = newEmbeddedFailure(errorValue)
		b.isUsageFinal = b.isUsageFinal || part.Get("usage").IsObject()
	}
}

func (b *responseBuilder) reportProgress() {
	if b.onProgress != nil {
		b.onProgress(b.estimateOutputTokens())
	}
}

// buildReply returns the completed Reply, without usage and cost.
func (b *responseBuilder) buildReply(model string, parser responseParser) Reply {
	reply := Reply{Text: b.text.String(), Stop: b.stop}
	// Servers with no field for reasoning put it first in the text.
	if thinking, ok := strings.CutPrefix(strings.TrimSpace(reply.Text), "<think>"); ok {
		_, answer, _ := strings.Cut(thinking, "</think>")
		reply.Text = strings.TrimSpace(answer)
	}
	if reply.Stop != Done || len(b.calls) == 0 {
		return reply
	}
	reply.Stop = ToolUse
	for _, call := range b.calls {
		call.id = cmp.Or(call.id, "call_"+rand.Text())
		reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: call.id, Name: call.name, Arguments: cmp.Or(call.arguments.String(), "{}")})
	}
	if data := parser.thinking(); data != nil {
		reply.Thinking = &Thinking{Model: model, Data: data}
	}
	return reply
}
