// Package llmtest is a scriptable model server on loopback. It implements the OpenAI, OpenRouter and Anthropic APIs, and computes its
// own bill. It shares no code with the client, so each verifies the other.
package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
)

// Options set how a Server behaves. The zero value answers "ok" to everything.
type Options struct {
	// Answer returns the turn for a request once the script is exhausted. It is called concurrently.
	Answer func(Request) Turn
	// Probe returns the turn for a request that IsProbe, instead of the script or Answer. The default is "ok".
	Probe func(Request) Turn
	// Prices are by model name. A model that is left out has DefaultPrices.
	Prices map[string]Prices
	// Key, if set, is the only API key that is accepted.
	Key string
	// Plain makes every reply one JSON body, even when a stream was asked for.
	Plain bool
	// Dialect selects the OpenAI-compatible server to emulate.
	Dialect Dialect
	// FaultRate is the fraction of Answer's turns that get one of Faults, chosen by a generator seeded with Seed.
	FaultRate float64
	// Faults are TransientFaults by default.
	Faults []Fault
	Seed   uint64
}

// Prices are dollars for a million tokens.
type Prices struct{ Input, Output, CacheRead, CacheWrite decimal.Decimal }

// DefaultPrices are $1 for input, $5 for output, $0.10 for a cache read and $1.25 for a cache write.
func DefaultPrices() Prices {
	return Prices{decimal.New(1, 0), decimal.New(5, 0), decimal.New(1, -1), decimal.New(125, -2)}
}

func (p Prices) computeCost(u Usage) decimal.Decimal {
	times := func(price decimal.Decimal, tokens int64) decimal.Decimal { return price.Mul(decimal.New(tokens, -6)) }
	return decimal.Sum(times(p.Input, u.Input), times(p.CacheRead, u.CacheRead), times(p.CacheWrite, u.CacheWrite), times(p.Output, u.Output))
}

// Turn is the server's response to one request.
type Turn struct {
	Text      string
	ToolCalls []ToolCall
	// Thinking is reasoning that comes before the text, and is billed as output.
	Thinking string
	// Usage is billed and reported. The default is one token per four bytes, with the reply truncated at the request's output limit.
	Usage *Usage
	// RawUsage, if set, is the JSON that is reported in place of Usage.
	RawUsage string
	Fault    Fault
	// Header is added to the response.
	Header http.Header
	// Status, if set, is sent with Body in place of a reply. Nothing is billed unless Usage is set.
	Status int
	Body   string
	// Wait, if set, delays the reply until it is closed. The request is logged and billed first.
	Wait <-chan struct{}
}

// ToolCall is a call in a reply. An empty ID is filled in.
type ToolCall struct{ ID, Name, Arguments string }

// TextTurn is a turn of plain text.
func TextTurn(text string) Turn { return Turn{Text: text} }

// ToolTurn is a turn that calls one tool, with arguments in JSON.
func ToolTurn(tool, arguments string) Turn {
	return Turn{ToolCalls: []ToolCall{{Name: tool, Arguments: arguments}}}
}

// Usage is the tokens of one reply, each in one bucket.
type Usage struct{ Input, CacheRead, CacheWrite, Output int64 }

// Server is a running model server. Its methods are safe for concurrent use.
type Server struct {
	// URL is the server's root. Model and BaseURL give each provider's address.
	URL string

	options Options
	http    *httptest.Server

	mu            sync.Mutex
	script        []Turn
	random        *rand.Rand
	requests      []Request
	probes        []Request
	requestLogged chan struct{} // closed and replaced as each request is logged
}

// New starts a server that is closed when the test ends.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), requestLogged: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.newChatHandler(config.OpenAI))
	mux.HandleFunc("POST /api/v1/chat/completions", s.newChatHandler(config.OpenRouter))
	mux.HandleFunc("POST /v1/messages", s.newChatHandler(config.Anthropic))
	mux.HandleFunc("GET /v1/models", s.requireKey(s.listModels))
	mux.HandleFunc("GET /api/v1/models", s.listModels)
	mux.HandleFunc("GET /api/v1/key", s.requireKey(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, object{"data": object{"limit_remaining": json.Number(decimal.New(100, 0).Sub(s.BilledUSD()).String())}})
	}))

	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	t.Cleanup(s.Close)
	return s
}

// Close stops the server, after which connections are refused.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// BaseURL returns the baseUrl of provider's API.
func (s *Server) BaseURL(provider config.Provider) string {
	return s.URL + map[config.Provider]string{config.OpenAI: "/v1", config.PracticeProvider: "/v1", config.OpenRouter: "/api/v1"}[provider]
}

// Model returns the settings of a model on this server, with its prices and no API key.
func (s *Server) Model(provider config.Provider, name string) config.Model {
	p := s.prices(name)
	return config.Model{
		Name: name, Provider: provider, BaseURL: s.BaseURL(provider), MaxOutputTokens: 4096,
		InputUSDPerMTok: p.Input, OutputUSDPerMTok: p.Output, CacheReadUSDPerMTok: p.CacheRead, CacheWriteUSDPerMTok: p.CacheWrite,
	}
}

// QueueTurns queues turns for the next requests, in order.
func (s *Server) QueueTurns(turns ...Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, turns...)
}

// Probes lists the probe requests so far.
func (s *Server) Probes() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.probes)
}

// Requests returns the chat requests other than probes, including rejected ones.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// WaitForRequests returns once n chat requests have been logged and billed, or with the context's error.
func (s *Server) WaitForRequests(ctx context.Context, n int) error {
	for {
		s.mu.Lock()
		enough, requestLogged := len(s.requests) >= n, s.requestLogged
		s.mu.Unlock()
		if enough {
			return nil
		}
		select {
		case <-requestLogged:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// BilledUSD is what the server has charged, whether or not its replies arrived.
func (s *Server) BilledUSD() decimal.Decimal {
	bill := decimal.Zero
	for _, request := range append(s.Requests(), s.Probes()...) {
		bill = bill.Add(request.BilledUSD)
	}
	return bill
}

func (s *Server) prices(model string) Prices {
	if p, ok := s.options.Prices[model]; ok {
		return p
	}
	return DefaultPrices()
}

func (s *Server) newChatHandler(api config.Provider) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := readRequest(api, r)
		if err == nil {
			err = s.options.Dialect.applyTo(&request)
		}
		var turn Turn
		switch {
		case !s.hasValidKey(r):
			turn = Turn{Fault: BadKey}
		case err != nil:
			turn = Turn{Status: http.StatusBadRequest, Body: errorBody("invalid_request_error", err.Error())}
		default:
			turn = s.nextTurn(request)
		}
		reply := s.prepareReply(request, turn)
		s.logRequest(request, reply)
		if turn.Wait != nil {
			select {
			case <-turn.Wait:
			case <-r.Context().Done():
				return
			}
		}
		reply.send(w, r)
	}
}

func (s *Server) nextTurn(request Request) Turn {
	s.mu.Lock()
	if len(s.script) > 0 && !request.IsProbe() {
		defer s.mu.Unlock()
		turn := s.script[0]
		s.script = s.script[1:]
		return turn
	}
	var fault Fault
	if s.random.Float64() < s.options.FaultRate {
		faults := s.options.Faults
		if len(faults) == 0 {
			faults = TransientFaults()
		}
		fault = faults[s.random.IntN(len(faults))]
	}
	s.mu.Unlock()

	turn := TextTurn("ok")
	answer := s.options.Answer
	if request.IsProbe() {
		answer = s.options.Probe
	}
	if answer != nil {
		turn = answer(request)
	}
	turn.Fault = cmp.Or(turn.Fault, fault)
	return turn
}

func (s *Server) logRequest(request Request, reply *reply) {
	request.Fault, request.Status, request.BilledUSD = reply.Fault, cmp.Or(reply.Status, http.StatusOK), reply.cost
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.IsProbe() {
		s.probes = append(s.probes, request)
		return
	}
	s.requests = append(s.requests, request)
	close(s.requestLogged)
	s.requestLogged = make(chan struct{})
}

func (s *Server) hasValidKey(r *http.Request) bool {
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	return s.options.Key == "" || key == s.options.Key
}

func (s *Server) requireKey(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.hasValidKey(r) {
			status, body := BadKey.rejection(config.OpenAI)
			http.Error(w, body, status)
			return
		}
		next(w, r)
	}
}

// listModels lists the models of Options.Prices, priced by the token as OpenRouter does.
func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) {
	models := []object{}
	for name, p := range s.options.Prices {
		models = append(models, object{"id": name, "pricing": object{
			"prompt": p.Input.Shift(-6), "completion": p.Output.Shift(-6),
			"input_cache_read": p.CacheRead.Shift(-6), "input_cache_write": p.CacheWrite.Shift(-6),
		}})
	}
	writeJSON(w, object{"data": models})
}
