package llm

import (
	"context"
	"net/http"
	"time"

	"github.com/shopspring/decimal"
)

// Outcome classifies the result of one request to a provider.
type Outcome string

// The outcomes.
const (
	Answered    Outcome = "ok"
	RateLimited Outcome = "rate_limited"
	// LockedOut is a rejected key or exhausted credit.
	LockedOut Outcome = "locked_out"
	Failed    Outcome = "failed"
	// Abandoned is a request that the agent cancelled.
	Abandoned Outcome = "abandoned"
)

// Outcomes lists every Outcome.
var Outcomes = []Outcome{Answered, RateLimited, LockedOut, Failed, Abandoned}

// RequestResult is one request to a provider. A Call that retries makes several.
type RequestResult struct {
	Model    string
	Outcome  Outcome
	Duration time.Duration
	Usage    Usage
	CostUSD  decimal.Decimal
}

// SetObserver sets the callback for each request by the pool's clients. observer must not block.
func (p *Pool) SetObserver(observer func(RequestResult)) { p.observer.Store(&observer) }

// notifyObserver reports a completed request to the pool's observer.
func (c *Client) notifyObserver(ctx context.Context, sentAt time.Time, failed *failure, usage Usage, costUSD decimal.Decimal) {
	if observer := c.observer.Load(); observer != nil {
		(*observer)(RequestResult{c.model.Name, classifyOutcome(ctx, failed), time.Since(sentAt), usage, costUSD})
	}
}

func classifyOutcome(ctx context.Context, failed *failure) Outcome {
	switch {
	case failed == nil:
		return Answered
	case ctx.Err() != nil:
		return Abandoned
	case failed.kind == lockout:
		return LockedOut
	case failed.status == http.StatusTooManyRequests:
		return RateLimited
	}
	return Failed
}
