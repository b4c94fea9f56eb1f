// Package triage classifies tasks that have no category. Pattern rules run first, at no cost. Then one model call returns the
// category, and whether the task can be done honestly by writing alone.
package triage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"uuid"

	"github.com/ethereum/go-ethereum/common/lru"
	"golang.org/x/sync/singleflight"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/market"
)

const (
	callTimeout = 2 * time.Minute
	// A task whose call failed is skipped for a TTL, which is longer if the failure was billed.
	unbilledFailureTTL = 5 * time.Minute
	billedFailureTTL   = 24 * time.Hour
	// cacheSize is the maximum number of verdicts in memory.
	cacheSize = 200_000
)

// Classifier computes and caches verdicts. It is safe for concurrent use.
type Classifier struct {
	ledger   *ledger.Ledger
	pool     *llm.Pool
	config   func() *config.Config
	inFlight singleflight.Group

	mu sync.Mutex
	// cache has the zero Verdict for a task that was looked up and has none.
	cache lru.BasicLRU[cacheKey, Verdict]
}

// cacheKey is a hash of all inputs of a verdict. An edited task gets a new key, and a reposted one does not.
type cacheKey [sha256.Size]byte

func computeKey(cfg *config.Config, p *market.Prompt) cacheKey {
	return sha256.Sum256([]byte(cfg.Triage.Model + "\x00" + strings.Join(listCategories(cfg), ",") + "\x00" + p.Text))
}

func (k cacheKey) storageKey() string { return "triage/" + hex.EncodeToString(k[:]) }

// New returns a Classifier. With a nil ledger it applies only the rules, and Classify fails.
func New(l *ledger.Ledger, pool *llm.Pool, cfg func() *config.Config) *Classifier {
	return &Classifier{ledger: l, pool: pool, config: cfg, cache: lru.NewBasicLRU[cacheKey, Verdict](cacheSize)}
}

// LookupVerdict returns the verdict of the rules, or a stored one, at no cost. A ledger error counts as no verdict; Classify reports it.
func (t *Classifier) LookupVerdict(ctx context.Context, p *market.Prompt) (Verdict, bool) {
	id := computeKey(t.config(), p)
	verdict, isCached := t.getCached(id)
	if !isCached {
		verdict, _ = t.loadVerdict(ctx, id, p)
	}
	return verdict, verdict.isValid()
}

// Classify returns the task's verdict, and calls a model if there is none. The error wraps a risk.Limit if triage's share of the daily
// budget is exhausted, and a *llm.ParkedError if no model is usable. After a provider failure, LookupVerdict returns a temporary SKIP.
func (t *Classifier) Classify(ctx context.Context, p *market.Prompt) (Verdict, error) {
	cfg := t.config()
	id := computeKey(cfg, p)
	result, err, _ := t.inFlight.Do(id.storageKey(), func() (any, error) {
		// Another node on the same ledger may have stored a verdict since the last read.
		if verdict, err := t.loadVerdict(ctx, id, p); err != nil || verdict.isValid() {
			return verdict, err
		}
		return t.requestVerdict(ctx, cfg, id, p)
	})
	verdict, _ := result.(Verdict)
	return verdict, err
}

// loadVerdict applies the rules, reads the ledger, and caches the result.
func (t *Classifier) loadVerdict(ctx context.Context, id cacheKey, p *market.Prompt) (Verdict, error) {
	verdict := Verdict{Refusal: ApplyRules(p)}
	if verdict.Refusal == nil && t.ledger != nil {
		if _, err := kv.Get(ctx, t.ledger.DB, id.storageKey(), &verdict); err != nil {
			return Verdict{}, err
		}
	}
	t.setCached(id, verdict)
	return verdict, nil
}

func (t *Classifier) requestVerdict(ctx context.Context, cfg *config.Config, id cacheKey, p *market.Prompt) (verdict Verdict, err error) {
	if t.ledger == nil {
		return Verdict{}, errors.New("triage costs money, so it needs a ledger")
	}
	client, err := t.selectClient(ctx, cfg)
	if err != nil {
		return Verdict{}, err
	}
	account, err := t.ledger.OpenAccount(ctx, ledger.AccountSpec{ID: "triage/" + uuid.New().String(), Kind: ledger.TriageAccount})
	if err != nil {
		return Verdict{}, err
	}
	defer func() { err = errors.Join(err, account.Release(ctx)) }()

	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	offered := listCategories(cfg)
	request := buildRequest(p.Text, id, offered)
	request.Policy = llm.ProbeOnFailure // so that an outage parks the model, and skips no task
	reply, err := client.Call(callCtx, account, request, func(tx *database.Tx, reply llm.Reply) error {
		verdict = parseVerdict(reply, offered)
		return kv.Set(context.WithoutCancel(ctx), tx, id.storageKey(), verdict)
	})
	_, providerFailed := errors.AsType[*llm.ProviderError](err)
	_, isParked := errors.AsType[*llm.ParkedError](err)
	switch paid := reply.CostUSD.IsPositive(); {
	case err == nil:
		t.setCached(id, verdict)
		return verdict, nil
	case ctx.Err() != nil, isParked, !paid && !providerFailed:
		return Verdict{}, err
	case paid:
		return Verdict{}, errors.Join(err, t.skipTemporarily(ctx, id, billedFailureTTL, err))
	}
	return Verdict{}, errors.Join(err, t.skipTemporarily(ctx, id, unbilledFailureTTL, err))
}

// skipTemporarily stores a SKIP that expires after ttl, so that each scan does not repeat the failed call.
func (t *Classifier) skipTemporarily(ctx context.Context, id cacheKey, ttl time.Duration, cause error) error {
	verdict := newSkipVerdict(ReasonFailed, cause.Error())
	verdict.Until = time.Now().Add(ttl)
	t.setCached(id, verdict)
	return kv.Set(ctx, t.ledger.DB, id.storageKey(), verdict)
}

// selectClient returns the client of triage.model, or else of the cheapest model that is not parked. If all are parked it returns one
// of them, whose Call returns a *llm.ParkedError.
func (t *Classifier) selectClient(ctx context.Context, cfg *config.Config) (*llm.Client, error) {
	parked, err := t.ledger.Fleet.ListParked(ctx)
	if err != nil {
		return nil, err
	}
	var available, parkedClients []*llm.Client
	selectErr := errors.New("triage has no model to ask: add one under models, or correct triage.model")
	for _, model := range cfg.Models {
		if cfg.Triage.Model != "" && cfg.Triage.Model != model.Name {
			continue
		}
		client, err := t.pool.GetClient(ctx, model)
		switch _, isParked := parked[model.Name]; {
		case err != nil:
			selectErr = err
		case isParked:
			parkedClients = append(parkedClients, client)
		default:
			available = append(available, client)
		}
	}
	if len(available) == 0 {
		available = parkedClients
	}
	if len(available) == 0 {
		return nil, selectErr
	}
	typicalUsage := llm.Usage{Input: 800, Output: 50}
	return slices.MinFunc(available, func(a, b *llm.Client) int {
		return typicalUsage.Cost(new(a.Model())).Cmp(typicalUsage.Cost(new(b.Model())))
	}), nil
}

func (t *Classifier) getCached(id cacheKey) (Verdict, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cache.Get(id)
}

func (t *Classifier) setCached(id cacheKey, verdict Verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A read that started before the verdict was stored must not overwrite it.
	if known, _ := t.cache.Peek(id); verdict.isValid() || !known.isValid() {
		t.cache.Add(id, verdict)
	}
}
