package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/secret"
)

// failureKind determines how a failed try is handled.
type failureKind int

const (
	// permanent failures would recur on a retry.
	permanent failureKind = iota
	// transient failures are retried.
	transient
	// lockout means that the account has no credit or no valid key.
	lockout
)

// failure is the error of one try.
type failure struct {
	kind   failureKind
	status int
	// message is untrusted.
	message string
	fix     string
	// unbilled is set only if the provider cannot have run the inference.
	unbilled bool
	// retryAt is the server's Retry-After or quota reset time, or zero.
	retryAt time.Time
}

func (f *failure) Error() string {
	text := format.SanitizeLine(secret.Redact(f.message), 300)
	if f.status != 0 {
		text = fmt.Sprintf("HTTP %d: %s", f.status, text)
	}
	if f.fix != "" {
		text += " (" + f.fix + ")"
	}
	return text
}

// isInvalidRequest reports whether the server is up and refused the request's content.
func (f *failure) isInvalidRequest() bool {
	return f.kind == permanent && (f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity)
}

const (
	statusOverloaded   = 529
	statusClientClosed = 499
)

var (
	noCredit = regexp.MustCompile(`(?i)insufficient[_ ](quota|credit|balance|funds)|credit[_ ]balance|(spend|spending|usage|billing|credit)[_ ](hard[_ ])?(limit|cap)|` +
		`billing_(error|not_active)|exceeded[_ ](your[_ ])?current[_ ]quota|(out of|no more|no|available) credits?\b|budget[_ ](has been )?exceeded|(daily|monthly) quota|quota.{0,20}(exhausted|used up)`)
	badKey = regexp.MustCompile(`(?i)(invalid|incorrect)[_ ](x-)?api[_ -]key|api[_ ]key[_ ](not valid|invalid|expired)|authentication_error`)
	// A 403 can be a moderation result for one prompt, which must not park the model.
	moderated = regexp.MustCompile(`(?i)moderat|flagged|guardrail|content[_ ](policy|filter)|safety|<html`)
	resetTime = regexp.MustCompile(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`)
)

// newStatusFailure classifies a response with a status of 300 or more.
func newStatusFailure(response *http.Response, body []byte, now time.Time) *failure {
	status := response.StatusCode
	if status < http.StatusBadRequest {
		f := &failure{status: status, message: "a redirect was not followed", fix: "set baseUrl to the server's own address", unbilled: true}
		if to, err := response.Location(); err == nil {
			f.message = "a redirect to " + to.Scheme + "://" + to.Host + " was not followed"
		}
		return f
	}

	errorValue, isJSON := parseJSON(body)
	if !isJSON {
		errorValue = gjson.Result{Type: gjson.String, Str: string(body)}
	}
	f := classifyError(status, errorValue)
	switch status {
	case http.StatusRequestTimeout, statusClientClosed:
	case http.StatusServiceUnavailable:
		// The provider's own 503 is a full queue. A proxy's, which is not JSON, can be a connection lost mid-call.
		f.unbilled = isJSON
	default:
		f.unbilled = status < http.StatusInternalServerError || status == statusOverloaded
	}
	if f.retryAt.IsZero() {
		f.retryAt = parseRetryAfter(response.Header, now)
	}
	return f
}

// newEmbeddedFailure classifies an error object in an HTTP 200 response. The request may have been billed.
func newEmbeddedFailure(errorValue gjson.Result) *failure {
	status := int(errorValue.Get("code").Int())
	if status < http.StatusBadRequest || status > 599 {
		status = 0
	}
	if status == 0 && errorValue.Get("type").Str == "invalid_request_error" {
		status = http.StatusBadRequest
	}
	return classifyError(status, errorValue)
}

// classifyError parses an error in any of the formats that servers use. status is zero if unknown.
func classifyError(status int, errorValue gjson.Result) *failure {
	if errorValue.IsArray() {
		errorValue = errorValue.Get("0")
	}
	if inner := errorValue.Get("error"); inner.IsObject() || inner.Type == gjson.String && !errorValue.Get("message").Exists() {
		errorValue = inner
	}
	f := &failure{status: status, message: cmp.Or(errorValue.Get("message").Str, errorValue.Get("detail").Str, errorValue.String(), http.StatusText(status))}
	// Match only the error's message and codes: its other fields can quote the prompt.
	errorText := cmp.Or(errorValue.Get("message").Str, errorValue.Str) + " " + errorValue.Get(`[type,code,details.error_code]`).Raw
	errorText = errorText[:min(len(errorText), 2000)]

	switch {
	case status == http.StatusPaymentRequired, status < http.StatusInternalServerError && noCredit.MatchString(errorText):
		f.kind, f.fix = lockout, "add credit, or raise the limit at the provider"
		if match := resetTime.FindStringSubmatch(errorText); match != nil {
			f.retryAt, _ = time.Parse("2006-01-02 at 15:04", match[1]) // zero if the date is invalid
		}
	case status == http.StatusUnauthorized, status == http.StatusForbidden && !moderated.MatchString(errorText), badKey.MatchString(errorText):
		f.kind, f.fix = lockout, "check the key that apiKeyEnv or apiKeyFile names"
	case status == http.StatusNotFound:
		f.fix = "check the model's name, prices and baseUrl"
	case status == 0, status >= http.StatusInternalServerError && status != http.StatusNotImplemented, status == http.StatusTooManyRequests,
		status == http.StatusRequestTimeout, status == http.StatusConflict, status == statusClientClosed:
		f.kind = transient
	}
	return f
}

// parseRetryAfter returns the time that the Retry-After headers specify, or zero.
func parseRetryAfter(header http.Header, now time.Time) time.Time {
	const maxDelay = 40 * 24 * time.Hour
	parseDelay := func(count string, unit time.Duration) (time.Time, bool) {
		n, err := strconv.ParseFloat(count, 64)
		return now.Add(time.Duration(min(n*float64(unit), float64(maxDelay)))), err == nil && n >= 0
	}
	if at, ok := parseDelay(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return at
	}
	if at, ok := parseDelay(header.Get("Retry-After"), time.Second); ok {
		return at
	}
	at, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return time.Time{}
	}
	// The date is relative to the server's clock, which may be skewed.
	sent, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		sent = now
	}
	return now.Add(min(at.Sub(sent), maxDelay))
}

// parseJSON parses untrusted JSON. encoding/json validates it first, since gjson has no nesting limit.
func parseJSON(text []byte) (gjson.Result, bool) {
	if !json.Valid(text) {
		return gjson.Result{}, false
	}
	return gjson.ParseBytes(text), true
}
