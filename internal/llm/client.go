package llm

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/autoagent/autoagent/config"
)

// api is one provider's wire format and SDK.
type api interface {
	// paths are relative to the base URL.
	paths() (chat, models string)
	encode(request Request, requestDialect dialect) ([]byte, error)
	// send returns the response for any HTTP status, or nil and an error if there was none.
	send(ctx context.Context, method, path string, body []byte) (*http.Response, error)
	newParser(builder *responseBuilder) responseParser
}

// Client calls one model. It is safe for concurrent use.
type Client struct {
	model config.Model
	api   api
	// query is the query string of the base URL, which the SDKs would drop.
	query string
	// idleTimeout is the longest wait for response data. initialBackoff is the first delay between tries.
	idleTimeout, initialBackoff, minProbeInterval time.Duration
	probeLock                                     *semaphore.Weighted
	// unusedProbeAccountID, which probeLock guards, is reused so that probes refused by the budget add no ledger rows.
	unusedProbeAccountID string
	// observer is shared with the client's Pool, if any.
	observer *atomic.Pointer[func(RequestResult)]

	mu      sync.Mutex
	dialect dialect
	// retryNotBefore is the latest Retry-After time. It applies to all calls of this client.
	retryNotBefore time.Time
	availability   availability
}

// NewClient returns a client for model. It uses the network only to fetch the prices of an Unpriced model.
func NewClient(ctx context.Context, model config.Model) (*Client, error) {
	key, err := model.APIKey()
	if err != nil {
		return nil, err
	}
	priced, err := ResolvePrices(ctx, []config.Model{model})
	if err != nil {
		return nil, err
	}
	return newClient(priced[0], key), nil
}

func newClient(model config.Model, key string) *Client {
	c := &Client{model: model, dialect: getInitialDialect(model), idleTimeout: 10 * time.Minute, initialBackoff: 250 * time.Millisecond, minProbeInterval: time.Second}
	c.probeLock = semaphore.NewWeighted(1)
	c.availability.answered = model.Provider == config.PracticeProvider
	c.observer = new(atomic.Pointer[func(RequestResult)])
	base, query, _ := strings.Cut(model.BaseURL, "?")
	// baseUrl may include the endpoint's path.
	base, c.query = strings.TrimSuffix(base, "/"), query
	if model.Provider == config.Anthropic {
		c.api = newAnthropic(model.Name, strings.TrimSuffix(strings.TrimSuffix(base, "/messages"), "/v1"), key)
	} else {
		c.api = newOpenAI(model.Name, strings.TrimSuffix(base, "/chat/completions"), key)
	}
	return c
}

// Model returns the client's settings, with resolved prices.
func (c *Client) Model() config.Model { return c.model }

// clampOutputLimit limits requested to the model's maxOutputTokens, which is also the default.
func (c *Client) clampOutputLimit(requested int64) int64 {
	const defaultOutputLimit = 4096
	maxTokenCount := cmp.Or(c.model.MaxOutputTokens, defaultOutputLimit)
	if requested <= 0 {
		return maxTokenCount
	}
	return min(requested, maxTokenCount)
}

// Pool caches one client per model, and so its detected dialect and availability.
type Pool struct {
	observer atomic.Pointer[func(RequestResult)]

	mu      sync.Mutex
	clients map[string]poolEntry
}

type poolEntry struct {
	settings config.Model
	key      string
	client   *Client
}

// NewPool returns an empty pool.
func NewPool() *Pool { return &Pool{clients: map[string]poolEntry{}} }

// GetClient returns the cached client for model, or a new one if its settings or key have changed.
func (p *Pool) GetClient(ctx context.Context, model config.Model) (*Client, error) {
	key, err := model.APIKey()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	entry, ok := p.clients[model.Name]
	p.mu.Unlock()
	if ok && entry.key == key && reflect.DeepEqual(entry.settings, model) {
		return entry.client, nil
	}
	client, err := NewClient(ctx, model) // outside the lock, since it may wait for the network
	if err != nil {
		return nil, err
	}
	client.observer = &p.observer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients[model.Name] = poolEntry{model, key, client}
	return client, nil
}
