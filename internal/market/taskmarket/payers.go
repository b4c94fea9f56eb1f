package taskmarket

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/market"
)

const (
	maxPayerFetches = 8
	// maxPayersPerScan avoids a rate limit on a large board, which would also delay submissions.
	maxPayersPerScan = 500
	// payerFetchTimeout is how long a scan waits for requester statistics. Later results are used by the next scan.
	payerFetchTimeout  = 800 * time.Millisecond
	payerCacheTTL      = time.Hour
	payerRetryInterval = time.Minute
)

// payerCache caches requesters' public records, and reads them in the background.
type payerCache struct {
	api    *api
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex
	known map[string]payerRecord
	// idle is closed when the last refresh has ended.
	idle chan struct{}
}

type payerRecord struct {
	requesterStats
	expiresAt time.Time
}

// requesterStats is a requester's record as the API gives it.
type requesterStats struct {
	CompletedCount, SelfAwardCount, TotalTasksCreated                                 uint32
	CancelledAfterSubmissionsCount, ExpiredNoActionCount, ExpiredAfterRejectionsCount uint32
}

// toPayer converts the statistics of a requester with openCount open tasks. An unjudged bounty appears only in the total, so
// each task that is neither open nor paid counts as unpaid.
func (s requesterStats) toPayer(openCount int) market.Payer {
	paid := max(0, int(s.CompletedCount)-int(s.SelfAwardCount))
	counted := int(s.SelfAwardCount) + int(s.CancelledAfterSubmissionsCount) + int(s.ExpiredNoActionCount) + int(s.ExpiredAfterRejectionsCount)
	return market.Payer{Paid: paid, Unpaid: max(counted, int(s.TotalTasksCreated)-paid-openCount)}
}

func newPayerCache(api *api) *payerCache {
	p := &payerCache{api: api, known: map[string]payerRecord{}, idle: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	close(p.idle)
	return p
}

func (p *payerCache) close() {
	p.cancel()
	<-p.refresh(nil)
}

// attachPayers sets Payer on each prompt that has no Refusal. A requester whose statistics have not arrived counts as unknown.
func (p *payerCache) attachPayers(ctx context.Context, prompts []market.Prompt) {
	largest, open := map[string]decimal.Decimal{}, map[string]int{}
	for i := range prompts {
		open[prompts[i].Requester]++
		if prompt := &prompts[i]; prompt.Refusal == nil {
			largest[prompt.Requester] = decimal.Max(prompt.RewardUSD, largest[prompt.Requester])
		}
	}
	select {
	case <-p.refresh(largest):
	case <-time.After(payerFetchTimeout):
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range prompts {
		if prompt := &prompts[i]; prompt.Refusal == nil {
			prompt.Payer = new(p.known[prompt.Requester].toPayer(open[prompt.Requester]))
		}
	}
}

// refresh starts fetching the expired records, unless a refresh is running, and returns a channel that is closed when it
// ends. Requesters with the largest rewards are fetched first.
func (p *payerCache) refresh(largest map[string]decimal.Decimal) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.idle:
	default:
		return p.idle
	}
	now := p.api.now()
	maps.DeleteFunc(p.known, func(requester string, _ payerRecord) bool { _, listed := largest[requester]; return !listed })
	expired := slices.DeleteFunc(slices.Collect(maps.Keys(largest)), func(requester string) bool { return now.Before(p.known[requester].expiresAt) })
	slices.SortFunc(expired, func(a, b string) int { return largest[b].Cmp(largest[a]) })
	idle := make(chan struct{})
	p.idle = idle
	go func() {
		defer close(idle)
		var group errgroup.Group
		group.SetLimit(maxPayerFetches)
		for _, requester := range expired[:min(len(expired), maxPayersPerScan)] {
			if p.ctx.Err() == nil {
				group.Go(func() error { p.update(requester); return nil })
			}
		}
		_ = group.Wait()
	}()
	return idle
}

// update keeps the last record of a requester if a new one cannot be read.
func (p *payerCache) update(requester string) {
	var fresh requesterStats
	err := p.api.get(p.ctx, "/api/requester/"+requester+"/stats", nil, &fresh)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && !asAPIError(err).isNotFound() {
		p.known[requester] = payerRecord{p.known[requester].requesterStats, p.api.now().Add(payerRetryInterval)}
	} else {
		p.known[requester] = payerRecord{fresh, p.api.now().Add(payerCacheTTL)}
	}
}
