package taskmarket

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/accounts"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/httplimit"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	maxReplyBytes  = 32 << 20
	requestTimeout = time.Minute
	// maxRetryAfter caps Retry-After, so that one response cannot block requests indefinitely.
	maxRetryAfter = 10 * time.Minute
)

// The reasons for a refusal that the adapter acts on.
const (
	reasonInFlight        = "intent_in_flight"
	reasonKeyReused       = "idempotency_key_reused"
	reasonDeferred        = "intent_completion_deferred"
	reasonChainNotServed  = "chain_not_served"
	reasonPaymentRejected = "payment_rejected"
	reasonTermsRequired   = "LEGAL_ACCEPTANCE_REQUIRED"
)

// api is the HTTP client of one Taskmarket service.
type api struct {
	base   *url.URL
	client *http.Client
	now    func() time.Time
	// retryAfterUnix is the end of the last Retry-After period, in Unix seconds.
	retryAfterUnix atomic.Int64
	clock          serverClock
}

func newAPI(rawURL string, now func() time.Time) (*api, error) {
	secret.RegisterURL(rawURL)
	base, err := url.Parse(strings.TrimRight(rawURL, "/"))
	if err != nil || base.Host == "" || (base.Scheme != "https" && (base.Scheme != "http" || !isLoopback(base))) {
		return nil, errors.New("apiUrl must be an https URL, such as https://api.taskmarket.dev")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: maxPayerFetches, IdleConnTimeout: time.Minute}
	return &api{base: base, now: now, client: &http.Client{
		Timeout:   requestTimeout,
		Transport: httplimit.Transport{Base: transport, MaxBytes: maxReplyBytes},
		// A redirect would carry signatures and the receipt to a host that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func isLoopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// apiError is a non-2xx response.
type apiError struct {
	status  int
	message string
	body    []byte
	header  http.Header
}

func (e *apiError) Error() string {
	return fmt.Sprintf("Taskmarket answered %d: %s", e.status, format.SanitizeLine(e.message, 200))
}

// isAPIRejection reports whether the API itself rejected the request. A gateway or firewall in front of it also answers
// with 4xx codes, during a deployment for example, and those are transient.
func (e *apiError) isAPIRejection() bool {
	switch e.status {
	case http.StatusBadRequest, http.StatusPaymentRequired, http.StatusConflict, http.StatusGone, http.StatusUnprocessableEntity:
		return json.Valid(e.body)
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return e.hasReason("taskmarket") // the key of the API's error envelope
	}
	return false
}

// hasReason reports whether the body contains one of reasons as a JSON string. The API uses more than one field for them.
func (e *apiError) hasReason(reasons ...string) bool {
	return slices.ContainsFunc(reasons, func(reason string) bool { return bytes.Contains(e.body, []byte(`"`+reason+`"`)) })
}

// isNotFound reports whether the resource or the route does not exist.
func (e *apiError) isNotFound() bool {
	return e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed || e.status == http.StatusNotImplemented
}

// asAPIError returns the API response that err wraps, or a zero apiError if there is none.
func asAPIError(err error) *apiError {
	if reply, ok := errors.AsType[*apiError](err); ok {
		return reply
	}
	return &apiError{}
}

func (a *api) get(ctx context.Context, path string, header http.Header, out any) error {
	return a.call(ctx, http.MethodGet, path, header, nil, out)
}

func (a *api) post(ctx context.Context, path string, header http.Header, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return a.call(ctx, http.MethodPost, path, header, body, out)
}

// call sends one request and decodes the reply into out, unless out is nil.
func (a *api) call(ctx context.Context, method, path string, header http.Header, body []byte, out any) error {
	if wait := a.retryAfterUnix.Load() - a.now().Unix(); wait > 0 && wait <= int64(maxRetryAfter.Seconds()) { // more means that the clock was set back
		return fmt.Errorf("the API's Retry-After period ends in %d s", wait)
	}
	request, err := http.NewRequestWithContext(ctx, method, a.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return stripURL(err)
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return fmt.Errorf("reach %s: %w", a.base.Host, stripURL(err))
	}
	defer func() { _ = response.Body.Close() }()
	a.clock.observe(response.Header, a.now())
	reply, err := io.ReadAll(response.Body)
	_, isOversized := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isOversized:
		return fmt.Errorf("a reply from Taskmarket is over %d MB", maxReplyBytes>>20)
	case err != nil:
		return fmt.Errorf("read Taskmarket's reply: %w", err)
	case response.StatusCode/100 != 2:
		return a.parseErrorResponse(response, reply)
	case out == nil:
		return nil
	}
	if err := json.Unmarshal(reply, out); err != nil {
		return fmt.Errorf("the reply is not what Taskmarket sends; check apiUrl: %s", format.SanitizeLine(err.Error(), 200))
	}
	return nil
}

func (a *api) parseErrorResponse(response *http.Response, body []byte) *apiError {
	var envelope struct{ Error string }
	_ = json.Unmarshal(body, &envelope) // a gateway's error page has no envelope, so the status text is used
	if envelope.Error == "" {
		envelope.Error = http.StatusText(response.StatusCode)
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		a.retryAfterUnix.Store(a.now().Unix() + min(int64(seconds), int64(maxRetryAfter.Seconds())))
	}
	return &apiError{status: response.StatusCode, message: secret.Redact(envelope.Error), body: body, header: response.Header}
}

// upload puts content at a URL that the market chose, so it sends no credential.
func (a *api) upload(ctx context.Context, rawURL, mimeType string, content []byte) error {
	if !a.mayUploadTo(rawURL) {
		return errors.New("the market's upload URL is not https, so the answer was not sent")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, rawURL, bytes.NewReader(content))
	if err != nil {
		return stripURL(err)
	}
	request.Header.Set("Content-Type", mimeType)
	response, err := a.client.Do(request)
	if err != nil {
		return fmt.Errorf("upload the answer: %w", stripURL(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("upload the answer: %w", &apiError{status: response.StatusCode, message: "its storage did not accept the file"})
	}
	return nil
}

func (a *api) mayUploadTo(rawURL string) bool {
	target, err := url.Parse(rawURL)
	return err == nil && (target.Scheme == "https" || (target.Scheme == "http" && isLoopback(a.base) && isLoopback(target)))
}

// stripURL drops the URL that net/http puts in its errors, since a URL can be a credential.
func stripURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// signText makes an EIP-191 personal signature.
func signText(key *ecdsa.PrivateKey, message string) (string, error) {
	return signHash(key, accounts.TextHash([]byte(message)))
}

func signHash(key *ecdsa.PrivateKey, hash []byte) (string, error) {
	signature, err := crypto.Sign(hash, key)
	if err != nil {
		return "", fmt.Errorf("sign: %w", err)
	}
	signature[crypto.RecoveryIDOffset] += 27
	return hexutil.Encode(signature), nil
}
