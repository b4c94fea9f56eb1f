package chaintest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Call is one JSON-RPC call, on its own or in a batch.
type Call struct {
	Version string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id"`
	Method  string            `json:"method"`
	Params  []json.RawMessage `json:"params,omitempty"`
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

type reply struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Fault is what the proxy does to a call. The zero Fault lets it through.
type Fault struct {
	// These apply to the whole HTTP request that contains the call.
	Delay     time.Duration
	Drop      bool   // the connection is closed before the request is forwarded
	LoseReply bool   // the request is forwarded, and the connection is closed before the response
	Repeat    bool   // the node gets it twice, and the second reply is the one returned
	Status    int    // an HTTP error instead of the node's response
	Body      string // goes with Status

	// These apply to the call alone. With Error or Result, it is not forwarded.
	Error   *Error
	Result  json.RawMessage
	Params  []json.RawMessage
	Rewrite func(result json.RawMessage) json.RawMessage
}

// Rule picks a call's fault, or nil to leave it to older rules. Rules are never called concurrently.
type Rule func(Call) *Fault

// Proxy injects faults between a client and a node's HTTP endpoint.
type Proxy struct {
	// URL is where it listens. Any path will do, such as one with a key in it.
	URL string

	target string
	node   http.Client

	mu     sync.Mutex
	rules  map[int]Rule
	added  int
	counts map[string]int
	faults int
	// maxBatchSize and rejectBatch are set by LimitBatches.
	maxBatchSize int
	rejectBatch  func(http.ResponseWriter, []Call)
}

// NewProxy starts a proxy in front of the node at target, until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	p := &Proxy{target: target, rules: map[int]Rule{}, counts: map[string]int{}}
	p.node.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		p.node.CloseIdleConnections()
	})
	p.URL = server.URL
	return p
}

// AddRule adds a rule, which holds until stop is called.
func (p *Proxy) AddRule(rule Rule) (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.added++
	id := p.added
	p.rules[id] = rule
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.rules, id)
	}
}

// LimitBatches has reject answer every batch of more than maxSize calls. With a maxSize of zero, only single calls pass.
func (p *Proxy) LimitBatches(maxSize int, reject func(http.ResponseWriter, []Call)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.maxBatchSize, p.rejectBatch = maxSize, reject
}

// CallCount is how many calls of a method have come in. The empty method counts them all.
func (p *Proxy) CallCount(method string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[method]
}

// FaultCount is how many calls a rule has picked a fault for.
func (p *Proxy) FaultCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.faults
}

func (p *Proxy) selectFault(call Call) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[call.Method]++
	p.counts[""]++
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(p.rules))) {
		if fault := p.rules[id](call); fault != nil {
			p.faults++
			return *fault
		}
	}
	return Fault{}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	isBatch := bytes.HasPrefix(bytes.TrimSpace(body), []byte("["))
	if !isBatch {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var calls []Call
	if err != nil || json.Unmarshal(body, &calls) != nil || len(calls) == 0 {
		http.Error(w, "not JSON-RPC", http.StatusBadRequest)
		return
	}

	p.mu.Lock()
	maxBatchSize, rejectBatch := p.maxBatchSize, p.rejectBatch
	p.mu.Unlock()
	if isBatch && rejectBatch != nil && len(calls) > maxBatchSize {
		rejectBatch(w, calls)
		return
	}

	var whole Fault
	var forward []Call
	var replies []reply
	rewrites := map[string]func(json.RawMessage) json.RawMessage{}
	for _, call := range calls {
		fault := p.selectFault(call)
		whole.Delay, whole.Drop = max(whole.Delay, fault.Delay), whole.Drop || fault.Drop
		whole.LoseReply, whole.Repeat = whole.LoseReply || fault.LoseReply, whole.Repeat || fault.Repeat
		if fault.Status != 0 {
			whole.Status, whole.Body = fault.Status, fault.Body
		}
		if fault.Error != nil || fault.Result != nil {
			replies = append(replies, reply{call.Version, call.ID, fault.Result, fault.Error})
			continue
		}
		if fault.Params != nil {
			call.Params = fault.Params
		}
		forward, rewrites[string(call.ID)] = append(forward, call), fault.Rewrite
	}

	select {
	case <-time.After(whole.Delay):
	case <-r.Context().Done():
		return
	}
	if whole.Drop {
		panic(http.ErrAbortHandler)
	}
	if whole.Status != 0 {
		http.Error(w, whole.Body, whole.Status)
		return
	}
	answers, err := p.forward(r.Context(), forward)
	if whole.Repeat {
		answers, err = p.forward(r.Context(), forward)
	}
	if err != nil || whole.LoseReply {
		panic(http.ErrAbortHandler)
	}
	for _, answer := range answers {
		if rewrite := rewrites[string(answer.ID)]; rewrite != nil && answer.Error == nil {
			answer.Result = rewrite(answer.Result)
		}
		replies = append(replies, answer)
	}
	w.Header().Set("Content-Type", "application/json")
	if isBatch {
		_ = json.NewEncoder(w).Encode(replies)
	} else {
		_ = json.NewEncoder(w).Encode(replies[0])
	}
}

func (p *Proxy) forward(ctx context.Context, calls []Call) (replies []reply, err error) {
	if len(calls) == 0 {
		return nil, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.target, bytes.NewReader(JSON(calls)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.node.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(response.Body).Decode(&replies)
	return replies, err
}

// InjectMixedFaults repeats logs, fails a tenth of the calls at random, and always fails the first sends and receipt reads.
func (p *Proxy) InjectMixedFaults() (countFaults func() int) {
	p.RepeatLogs()
	p.InjectRandomFaults(1, 0.1)
	p.InjectFault("eth_sendRawTransaction", 2, Fault{LoseReply: true})
	p.InjectFault("eth_getTransactionReceipt", 2, Fault{Drop: true})
	return p.FaultCount
}
