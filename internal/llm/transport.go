package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/autoagent/autoagent/internal/httplimit"
)

const (
	maxReplyBytes = 32 << 20
	// drainTimeout limits the wait for EOF after a complete reply.
	drainTimeout = 50 * time.Millisecond
)

var errIdleTimeout = errors.New("the server sent no data")

// httpClient is shared by every model, and so are its connections.
var httpClient = &http.Client{
	Transport: httplimit.Transport{MaxBytes: maxReplyBytes, Base: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     30 * time.Second,
	}},
	// net/http would forward X-Api-Key and the prompt to any host, so only same-origin redirects are followed.
	CheckRedirect: func(next *http.Request, via []*http.Request) error {
		const maxRedirects = 3
		if first := via[0]; len(via) > maxRedirects || next.Method != first.Method ||
			next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// doRequest sends one request and passes a 2xx response's body to read. It returns nil on success.
func (c *Client) doRequest(ctx context.Context, method, path string, body []byte, timeout time.Duration, read func(io.Reader) *failure) (failed *failure) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(timeout, func() { cancel(errIdleTimeout) })
	defer idleTimer.Stop()
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	defer func() {
		if failed != nil && errors.Is(context.Cause(ctx), errIdleTimeout) {
			failed.message = fmt.Sprintf("%s for %s", errIdleTimeout, timeout)
		}
	}()

	if c.query != "" {
		path, _, _ = strings.Cut(path, "?")
		path += "?" + c.query
	}
	response, err := c.api.send(traced, method, path, body)
	if response == nil {
		failed = newConnectionFailure(err)
		failed.unbilled = !connected.Load()
		return failed
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(response.Body) // the status code suffices if the read fails
		return newStatusFailure(response, text, time.Now())
	}
	if failed = read(notifyingReader{response.Body, func() { idleTimer.Reset(timeout) }}); failed == nil {
		// Drain the body so that the connection can be reused.
		idleTimer.Reset(drainTimeout)
		_, _ = io.Copy(io.Discard, response.Body)
	}
	return failed
}

// notifyingReader calls onRead after each Read.
type notifyingReader struct {
	io.Reader
	onRead func()
}

func (h notifyingReader) Read(p []byte) (int, error) {
	defer h.onRead()
	return h.Reader.Read(p)
}

// newConnectionFailure classifies a transport error.
func newConnectionFailure(err error) *failure {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &failure{kind: permanent, message: fmt.Sprintf("the reply is over %d MB", maxReplyBytes>>20)}
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may contain a key
	}
	return &failure{kind: transient, message: err.Error(), fix: "check baseUrl and the network"}
}
