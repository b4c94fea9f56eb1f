// Package taskmarkettest is a fake Taskmarket service, written from its published API. It verifies every signature and hash,
// rejects what the API guide says the service rejects, and transfers tokens on a real chain. It shares no code with the
// adapter, so that it can detect the adapter's bugs.
package taskmarkettest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/accounts"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/devnet"
)

// Server is a running fake service. Its methods simulate the requesters, competing workers and the relayer.
type Server struct {
	URL string
	t   testing.TB
	*TokenChain

	mu         sync.Mutex
	intercept  Interceptor
	requests   map[string]int
	tasks      []*task
	byID       map[string]*task
	requesters map[string]RequesterStats
	legal      legal
	storageURL string
	uploads    map[string]*upload
	intents    map[string]*intent
	slowRelay  bool
}

// Interceptor is HTTP middleware that can drop, modify or fake requests and responses.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// New starts a fake service that pays from bank. With a nil bank it only lists tasks and terms.
func New(t testing.TB, bank *TokenChain) *Server {
	s := &Server{
		t: t, TokenChain: bank, requests: map[string]int{}, byID: map[string]*task{}, requesters: map[string]RequesterStats{},
		uploads: map[string]*upload{}, intents: map[string]*intent{},
	}
	s.ChangeTerms()
	routes := http.NewServeMux()
	for pattern, handle := range map[string]func(*request) response{
		"/":                                  func(*request) response { return errorResponse(http.StatusNotFound, "not_found", "Not found") },
		"GET /api/tasks":                     s.handleListTasks,
		"GET /api/tasks/{id}":                s.handleGetTask,
		"GET /api/tasks/{id}/submissions":    s.handleListSubmissions,
		"GET /api/requester/{address}/stats": s.handleStats,
		"GET /api/intents":                   s.handleGetIntent,
		"GET /api/legal/current":             s.handleCurrentTerms,
		"POST /api/legal/challenge":          s.handleChallenge,
		"POST /api/legal/accept/wallet":      s.handleAcceptTerms,
		"POST /api/tasks/{id}/claim":         s.handleClaim,
		"POST /api/tasks/{id}/release":       s.handleRelease,
		"POST /api/tasks/{id}/settle":        s.handleSettle,

		"POST /api/tasks/{id}/submissions/request-upload-url": s.handleRequestUpload,
		"POST /api/tasks/{id}/submissions/from-keys":          s.handleSubmit,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handle) })
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.intercept
		s.requests[r.Method+" "+r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]]++
		s.mu.Unlock()
		if intercept != nil {
			intercept(w, r, routes)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	storage := httptest.NewServer(http.HandlerFunc(s.handleUpload))
	t.Cleanup(api.Close)
	t.Cleanup(storage.Close)
	s.URL, s.storageURL = api.URL, storage.URL
	return s
}

// Config returns a market config for this server that allows free entries only.
func (s *Server) Config() config.Market {
	cfg := config.Market{Kind: config.Taskmarket, Name: "taskmarket", PlayMoney: true}
	cfg.APIURL, cfg.ChainID = s.URL, devnet.ChainID
	if s.TokenChain != nil {
		cfg.Chain = s.Chain.Config()
		cfg.Token = s.Token
	}
	cfg.PollInterval = 10 * time.Millisecond
	return cfg
}

// Intercept sets or, with nil, removes the interceptor.
func (s *Server) Intercept(intercept Interceptor) { s.withLock(func() { s.intercept = intercept }) }

// RequestCount counts the requests with a method and a last part of the path, such as "POST claim".
func (s *Server) RequestCount(kind string) (count int) {
	s.withLock(func() { count = s.requests[kind] })
	return count
}

func (s *Server) withLock(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// request is one request. Its body's fields are those of all the routes together.
type request struct {
	*http.Request
	raw  []byte
	task *task
	body struct {
		TaskID, WorkerAddress, CallerAddress, WalletAddress, Signature string
		ExpiresAt                                                      int64
		artifact
		Artifacts []artifact

		Nonce, BundleVersion, BundleDigest                                            string
		AgreedToTerms, AgreedToAcceptableUse, AcknowledgedRisk, ReceivedPrivacyNotice bool
	}
}

type object = map[string]any

type response struct {
	status int
	body   any
}

func okResponse(body any) response { return response{http.StatusOK, body} }

func errorResponse(status int, reason, message string) response {
	return response{status, object{"error": message, "taskmarket": object{"reason": reason}}}
}

func badRequest(message string) response {
	return errorResponse(http.StatusBadRequest, "unclassified", message)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, handle func(*request) response) {
	c := &request{Request: r}
	c.raw, _ = io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	c.task = s.byID[r.PathValue("id")]
	var answer response
	switch {
	case r.Method == http.MethodPost && json.Unmarshal(c.raw, &c.body) != nil:
		answer = errorResponse(http.StatusBadRequest, "invalid_input", "Input validation failed")
	case r.PathValue("id") != "" && c.task == nil:
		answer = errorResponse(http.StatusNotFound, "not_found", "Task not found")
	default:
		answer = handle(c)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer.body)
}

// isSignedBy reports whether the signature is the address's, by EIP-191, on the message.
func isSignedBy(address, signature, message string) bool {
	raw := common.FromHex(signature)
	if len(raw) != crypto.SignatureLength || !common.IsHexAddress(address) {
		return false
	}
	raw[crypto.RecoveryIDOffset] -= 27
	key, err := crypto.SigToPub(accounts.TextHash([]byte(message)), raw)
	return err == nil && crypto.PubkeyToAddress(*key) == common.HexToAddress(address)
}

// caller is the wallet that the read headers prove, in lower case, or nothing.
func (c *request) caller() string {
	address := strings.ToLower(c.Header.Get("X-Taskmarket-Caller-Address"))
	if !isSignedBy(address, c.Header.Get("X-Taskmarket-Caller-Signature"), "taskmarket:read:"+address) {
		return ""
	}
	return address
}
