package llmtest

import (
	"net/http"

	"github.com/autoagent/autoagent/config"
)

// Fault is a failure mode of a turn.
type Fault string

// Faults that reject a request and bill nothing.
const (
	// RateLimit is a 429. Its Retry-After is 0 unless the turn's Header has one.
	RateLimit Fault = "rate_limit"
	// Overload is a 503, or Anthropic's 529.
	Overload Fault = "overload"
	// ServerError is a 500.
	ServerError Fault = "server_error"
	// NoCredit is OpenAI's 429, OpenRouter's 402 or Anthropic's 400.
	NoCredit   Fault = "no_credit"
	BadKey     Fault = "bad_key"
	BadRequest Fault = "bad_request"
)

// Faults that are billed in full.
const (
	// GatewayTimeout is a 504 from a proxy, after the upstream has run the inference.
	GatewayTimeout Fault = "gateway_timeout"
	// Drop closes the connection with no reply.
	Drop Fault = "drop"
	// Hang never replies.
	Hang Fault = "hang"
	// DropMidReply closes the connection halfway through the reply.
	DropMidReply Fault = "cut_reply"
	// DropBeforeUsage closes a stream when all but the usage has been sent. Anthropic's stop reason is lost with it.
	DropBeforeUsage Fault = "cut_usage"
	NoUsage         Fault = "no_usage"
	// BadUsage reports negative counts.
	BadUsage Fault = "bad_usage"
	// ErrorInBody is an error inside HTTP 200, halfway through a stream.
	ErrorInBody Fault = "error_in_body"
	// HTMLBody is an HTML page inside HTTP 200.
	HTMLBody Fault = "garbage"
	// InfiniteBody is an infinite response body.
	InfiniteBody Fault = "flood"
	// Truncation stops halfway, at "the output limit".
	Truncation Fault = "truncation"
	Refusal    Fault = "refusal"
)

// TransientFaults returns the faults that neither park a model nor block a call.
func TransientFaults() []Fault {
	return []Fault{
		RateLimit, Overload, ServerError, GatewayTimeout, Drop, DropMidReply, DropBeforeUsage,
		NoUsage, BadUsage, ErrorInBody, HTMLBody, Truncation, Refusal,
	}
}

// rejection returns the response of a fault that rejects the request, or a zero status for other faults.
func (f Fault) rejection(api config.Provider) (status int, body string) {
	switch {
	case f == RateLimit:
		return http.StatusTooManyRequests, errorBody("rate_limit_error", "Too many requests a minute.")
	case f == Overload && api == config.Anthropic:
		return 529, errorBody("overloaded_error", "Overloaded")
	case f == Overload:
		return http.StatusServiceUnavailable, errorBody("server_error", "The queue is full.")
	case f == ServerError:
		return http.StatusInternalServerError, errorBody("api_error", "Something went wrong.")
	case f == NoCredit && api == config.Anthropic:
		return http.StatusBadRequest, errorBody("invalid_request_error", "Your credit balance is too low.")
	case f == NoCredit && api == config.OpenRouter:
		return http.StatusPaymentRequired, errorBody("", "Top up to go on.")
	case f == NoCredit:
		return http.StatusTooManyRequests, errorBody("insufficient_quota", "Check your plan.")
	case f == BadKey:
		return http.StatusUnauthorized, errorBody("authentication_error", "The key is not known.")
	case f == BadRequest:
		return http.StatusBadRequest, errorBody("invalid_request_error", "The prompt is too long.")
	}
	return 0, ""
}

// errorBody is an error that every API's clients can read.
func errorBody(kind, message string) string {
	return encodeJSON(object{"type": "error", "error": object{"type": kind, "message": message}})
}
