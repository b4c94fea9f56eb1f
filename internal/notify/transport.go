package notify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/httplimit"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	sendTimeout      = 10 * time.Second
	maxResponseBytes = 64 << 10
)

// httpClient is shared by every service's library, so that all errors have one format.
var httpClient = &http.Client{Transport: strictTransport{httplimit.Transport{Base: http.DefaultTransport, MaxBytes: maxResponseBytes}}}

// deliveryError describes a failed request.
type deliveryError struct {
	message string
	// statusCode is 0 if there was no response.
	statusCode int
	retryAfter time.Duration
}

func (f *deliveryError) Error() string { return f.message }

// isMessageRejected reports whether the destination may accept a different message.
func (f *deliveryError) isMessageRejected() bool {
	return f.statusCode == http.StatusBadRequest || f.statusCode == http.StatusRequestEntityTooLarge || f.statusCode == http.StatusUnprocessableEntity
}

// strictTransport turns an error status into a *deliveryError.
type strictTransport struct{ base http.RoundTripper }

func (t strictTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Referer") // after a redirect, that is the secret URL
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices || isSafeRedirect(response.StatusCode, response.Header.Get("Location")) {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body) // the status code is sufficient
	seconds, _ := strconv.ParseFloat(response.Header.Get("Retry-After"), 64)
	// Discord's is at the top of the body, and Telegram's within parameters.
	seconds = max(seconds, gjson.GetBytes(body, "retry_after").Float(), gjson.GetBytes(body, "parameters.retry_after").Float())
	return nil, &deliveryError{
		message: response.Status + " " + string(body), statusCode: response.StatusCode,
		retryAfter: time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)),
	}
}

// isSafeRedirect reports whether a redirect either forwards the body or confirms the delivery. A 301 or a 302
// is followed without the body, so a login page behind one would look like a success.
func isSafeRedirect(status int, location string) bool {
	switch status {
	case http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return location != ""
	case http.StatusFound: // Google Apps Script answers so once its script has run
		return strings.HasPrefix(location, "https://script.googleusercontent.com/")
	}
	return false
}

// wrapError adds the settings to check, and removes all of the URL but its host.
func (d destination) wrapError(err error) *deliveryError {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	f, hasResponse := errors.AsType[*deliveryError](err)
	switch {
	case hasResponse:
	case errors.Is(err, context.DeadlineExceeded):
		f = &deliveryError{message: fmt.Sprintf("no reply within %s", sendTimeout)}
	case errors.Is(err, context.Canceled):
		f = &deliveryError{message: "no reply before autoagent stopped"}
	default:
		f = &deliveryError{message: err.Error()}
	}
	message := secret.Redact(f.message)
	if address, err := url.Parse(d.url); err == nil && len(address.Path) > 1 { // a path too short to be known as a secret
		message = strings.ReplaceAll(message, address.Path, "/[redacted]")
	}
	f.message = format.SanitizeLine(message, 200) + "; check " + d.configHint
	return f
}
