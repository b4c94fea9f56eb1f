package chain

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/rpc"

	"github.com/autoagent/autoagent/internal/httplimit"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	maxReplyBytes = 32 << 20
	// maxErrorRunes bounds the length of a node's message within an error.
	maxErrorRunes = 300
)

// node is one RPC URL.
type node struct {
	url      string
	position int
	// name replaces the URL, which may contain an API key, in errors and logs.
	name        string
	isWebSocket bool
	transport   httplimit.Transport
	observer    atomic.Pointer[Observer]

	// verified is set once the node has shown that it serves the right chain.
	verified atomic.Bool
	// batchLimit is the most calls that are sent in one batch. At 1, calls are not batched.
	batchLimit atomic.Int32

	mu   sync.Mutex
	conn *rpc.Client
}

func newNode(position int, rawURL string) *node {
	secret.RegisterURL(rawURL)
	n := &node{url: rawURL, position: position, name: fmt.Sprintf("RPC URL %d", position)}
	n.batchLimit.Store(maxBatchSize)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute}
	if parsed, err := url.Parse(rawURL); err == nil {
		n.name += " (" + parsed.Host + ")"
		n.isWebSocket = strings.HasPrefix(parsed.Scheme, "ws")
		// On loopback, gzip costs more CPU than the rest of the call.
		transport.DisableCompression = parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	}
	n.transport = httplimit.Transport{Base: transport, MaxBytes: maxReplyBytes}
	return n
}

// batchContextKey marks the context of an HTTP request whose body is a batch.
type batchContextKey struct{}

// RoundTrip returns a *batchError if a batch is answered
// with one error object, whose message go-ethereum would discard.
func (n *node) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := n.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body := bufio.NewReader(reply.Body)
	reply.Body = struct {
		io.Reader
		io.Closer
	}{body, reply.Body}
	if start, _ := body.Peek(1); string(start) != "{" || reply.StatusCode != http.StatusOK || request.Context().Value(batchContextKey{}) == nil {
		return reply, nil
	}
	defer func() { _ = reply.Body.Close() }()
	var object struct{ Error batchError }
	if err := json.NewDecoder(reply.Body).Decode(&object); err != nil {
		return nil, err
	}
	object.Error.Message = cmp.Or(object.Error.Message, "the reply to a batch is not an array")
	return nil, &object.Error
}

func (n *node) connect(ctx context.Context) (*rpc.Client, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.conn != nil {
		return n.conn, nil
	}
	// go-ethereum treats any other URL as the path of an IPC socket.
	if scheme, _, _ := strings.Cut(strings.ToLower(n.url), "://"); !n.isWebSocket && scheme != "http" && scheme != "https" {
		return nil, errors.New("the URL must start with http://, https://, ws:// or wss://")
	}
	// A redirect would send the URL, with its API key, to another host as the Referer.
	client := &http.Client{Transport: n, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	conn, err := rpc.DialOptions(ctx, n.url, rpc.WithHTTPClient(client), rpc.WithWebsocketMessageSizeLimit(maxReplyBytes))
	n.conn = conn
	return conn, err
}

// sendBatches sends the requests in batches that the node accepts. It returns the transport's error; each request has its own.
func (n *node) sendBatches(ctx context.Context, timeout time.Duration, requests []rpc.BatchElem) error {
	limit, reduced := int(n.batchLimit.Load()), false
	for remaining := requests; len(remaining) > 0; {
		batch := remaining[:min(limit, len(remaining))]
		err := n.sendBatch(ctx, timeout, batch)
		if len(batch) > 1 && mayExceedBatchLimit(batch, err) {
			limit, reduced = (len(batch)+1)/2, true
			continue
		}
		if err != nil {
			return err
		}
		remaining = remaining[len(batch):]
	}
	// Only the success of every request shows that the batch size was the cause.
	if reduced && firstError(requests) == nil {
		n.batchLimit.Store(min(n.batchLimit.Load(), int32(limit)))
	}
	return nil
}

func (n *node) sendBatch(ctx context.Context, timeout time.Duration, batch []rpc.BatchElem) (err error) {
	defer func(sent time.Time) {
		if ctx.Err() == nil { // a cancelled request is not the node's failure
			n.observe(sent, batch, err)
		}
	}(time.Now())
	timeoutCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := n.connect(timeoutCtx)
	if err != nil {
		return err
	}
	for i := range batch {
		batch[i].Error = nil
	}
	if len(batch) > 1 {
		err = conn.BatchCallContext(context.WithValue(timeoutCtx, batchContextKey{}, true), batch)
	} else {
		err = conn.CallContext(timeoutCtx, batch[0].Result, batch[0].Method, batch[0].Args...)
		if _, fromNode := errors.AsType[rpc.Error](err); fromNode || errors.Is(err, rpc.ErrNoResult) {
			batch[0].Error, err = err, nil
		}
	}
	if err != nil && n.isWebSocket && ctx.Err() == nil {
		n.close() // a WebSocket can stay open and unresponsive indefinitely
	}
	return err
}

func (n *node) close() {
	n.mu.Lock()
	conn := n.conn
	n.conn = nil
	n.mu.Unlock()
	if conn != nil {
		conn.Close()
	}
	n.transport.CloseIdleConnections()
}

// nodeError is an error from one node, with a redacted message that is safe to log.
type nodeError struct {
	text  string
	cause error
}

func (e *nodeError) Error() string { return e.text }
func (e *nodeError) Unwrap() error { return e.cause }

func (n *node) wrapError(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	message := err.Error()
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		message = "the response is over 32 MB"
	}
	return &nodeError{fmt.Sprintf("%s: %.*s", n.name, maxErrorRunes, secret.Redact(message)), err}
}
