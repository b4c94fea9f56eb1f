package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/timeutil"
)

const (
	// maxTries caps a call's requests, and maxBilledTries those that cost money. The delays between maxTries requests total about 30 s.
	maxTries       = 8
	maxBilledTries = 3
	// minOutputTokens is the lower bound when the budget reduces an output limit.
	minOutputTokens = 128
	// maxRetryAfter is the longest Retry-After that a call waits for. A longer one parks the model.
	maxRetryAfter = 2 * time.Minute
	// minResponseTimeout is the lower bound of the idle timeout when the caller's deadline shortens it.
	minResponseTimeout = 20 * time.Second
	// reservedRetryTokens is the output limit of the retry that Request.ReservesRetry keeps affordable.
	reservedRetryTokens = 1024
	// billedRetryIntervalFactor multiplies the minimum probe interval to give the longest delay after a billed failure.
	billedRetryIntervalFactor = 30
)

// Call requests one reply. Each request's worst-case cost is held in account before it is sent, and billed afterwards
// even if ctx is done. storeReply, if not nil, runs in the billing transaction, so a stored reply is never paid for twice.
// It must be idempotent: see ledger.BudgetAccount.CloseCall.
//
// The error wraps a risk.Limit, a *ParkedError, a *ProviderError, ctx.Err() or a ledger error. The Reply then has only its cost.
func (c *Client) Call(ctx context.Context, account *ledger.BudgetAccount, request Request, storeReply func(*database.Tx, Reply) error) (Reply, error) {
	if err := c.CheckAvailable(ctx, account, request.Policy); err != nil {
		return Reply{}, err
	}
	call := call{Client: c, account: account, request: request, storeReply: storeReply, triesLeft: maxTries, timeout: c.idleTimeout}
	return call.run(ctx)
}

// call is the state of one Call in progress.
type call struct {
	*Client
	account    *ledger.BudgetAccount
	request    Request
	storeReply func(*database.Tx, Reply) error
	isProbe    bool
	// timeout is the idle timeout of each request.
	timeout time.Duration

	triesLeft, billedTries int
	result                 Reply
}

func (c *call) run(ctx context.Context) (Reply, error) {
	c.request.OutputLimit = c.clampOutputLimit(c.request.OutputLimit)
	if err := c.sendWithRetries(ctx); err != nil {
		return Reply{CostUSD: c.result.CostUSD, Estimated: c.result.Estimated}, err
	}
	return c.result, nil
}

func (c *call) sendWithRetries(ctx context.Context) error {
	c.mu.Lock()
	requestDialect := c.dialect
	c.mu.Unlock()
	last := &failure{kind: transient, message: "the server's Retry-After is later than the call's deadline"}
	var nextTryAt time.Time
	for delay := c.initialBackoff; ; delay *= 2 {
		if beforeDeadline, err := c.waitForRetry(ctx, nextTryAt); err != nil {
			return err
		} else if !beforeDeadline {
			return &ProviderError{c.model.Name, last}
		}
		previousCostUSD := c.result.CostUSD
		failed, err := c.sendOnce(ctx, requestDialect)
		switch {
		case err != nil:
			return err
		case failed == nil:
			c.mu.Lock()
			defer c.mu.Unlock()
			c.dialect, c.availability.answered, c.availability.failed = requestDialect, true, false
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("model %s: %w", c.model.Name, ctx.Err())
		}
		if adjusted := requestDialect.adjustAfter(failed, c.model.Provider); adjusted != requestDialect && failed.kind != lockout {
			requestDialect = adjusted
			continue
		}
		if err := c.handleFailure(ctx, failed, last); err != nil {
			return err
		}
		// Jitter spreads out the retries of calls that failed together.
		jitteredDelay := delay/2 + rand.N(delay/2+1)
		last, nextTryAt = failed, time.Now().Add(max(jitteredDelay, c.computeBilledRetryDelay(ctx, c.result.CostUSD.Sub(previousCostUSD))))
	}
}

// computeBilledRetryDelay returns a delay proportional to the share of the remaining cost cap that another failure costing
// failedCostUSD would use. A provider can answer probes while it still fails larger requests.
func (c *call) computeBilledRetryDelay(ctx context.Context, failedCostUSD decimal.Decimal) time.Duration {
	remainingUSD := c.request.RemainingCapUSD.Sub(c.result.CostUSD)
	if !remainingUSD.IsPositive() {
		return 0
	}
	share := min(failedCostUSD.Div(remainingUSD).InexactFloat64(), 1)
	delay := time.Duration(share * float64(c.minProbeInterval*billedRetryIntervalFactor))
	if deadline, ok := ctx.Deadline(); ok {
		return min(delay, time.Until(deadline)/4)
	}
	return delay
}

// handleFailure returns nil if the request should be retried. previous is the failure of the preceding try.
func (c *call) handleFailure(ctx context.Context, failed, previous *failure) error {
	c.updateAvailability(func(a *availability) { a.answered, a.failed = false, true })
	switch isLockout := c.isLockout(failed, previous); {
	case isLockout && c.isProbe:
		return &ProviderError{c.model.Name, failed}
	case isLockout:
		return c.park(ctx, c.account.Ledger(), failed)
	}
	c.recordRetryAfter(failed.retryAt)
	c.triesLeft--
	isExhausted, isPermanent := c.triesLeft == 0 || c.billedTries >= maxBilledTries, failed.kind == permanent
	if c.request.Policy != RetryRequest && (isExhausted || isPermanent || !failed.unbilled) {
		if err := c.probeForCall(ctx, c.account, failed.isInvalidRequest()); err != nil {
			return err
		}
		// An outage may have ended between the request and the probe, so only a repeated rejection is attributed to the request.
		if isPermanent && previous.kind != permanent {
			c.triesLeft++
			return nil
		}
	}
	if isExhausted || isPermanent {
		return &ProviderError{c.model.Name, failed}
	}
	return nil
}

// isLockout reports whether failed means that the account is unusable, as opposed to rate-limited.
func (c *call) isLockout(failed, previous *failure) bool {
	// Anthropic sends Retry-After with rate limits but not with spend limits. A gateway may omit it for both, so require two in a row.
	isOpenEnded429 := func(f *failure) bool { return f.status == http.StatusTooManyRequests && f.retryAt.IsZero() }
	return failed.kind == lockout ||
		failed.kind == transient && time.Until(failed.retryAt) > maxRetryAfter ||
		c.model.Provider == config.Anthropic && isOpenEnded429(failed) && isOpenEnded429(previous)
}

func (c *Client) recordRetryAfter(until time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until.After(c.retryNotBefore) && time.Until(until) <= maxRetryAfter {
		c.retryNotBefore = until
	}
}

// waitForRetry sleeps until nextTryAt and the latest Retry-After. It returns false immediately if ctx's deadline is earlier.
func (c *Client) waitForRetry(ctx context.Context, nextTryAt time.Time) (beforeDeadline bool, err error) {
	for ctx.Err() == nil {
		c.mu.Lock()
		delay := max(time.Until(nextTryAt), time.Until(c.retryNotBefore))
		c.mu.Unlock()
		if delay <= 0 {
			return true, nil
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= delay {
			return false, nil
		}
		_ = timeutil.Sleep(ctx, delay)
	}
	return false, ctx.Err()
}

// sendOnce holds the cost of one request, sends it and bills it. If both results are nil, the reply is in c.result.
func (c *call) sendOnce(ctx context.Context, requestDialect dialect) (*failure, error) {
	held, err := c.holdWorstCase(ctx, requestDialect)
	if err != nil {
		return nil, err
	}
	builder := &responseBuilder{onProgress: c.request.OnProgress}
	parser := c.api.newParser(builder)
	path, _ := c.api.paths()
	sentAt, timeout := time.Now(), c.timeout
	if deadline, ok := ctx.Deadline(); ok && c.request.Policy != RetryRequest { // leave time to retry a request that hangs
		timeout = min(timeout, max(time.Until(deadline)/2, minResponseTimeout))
	}
	failed := c.doRequest(ctx, http.MethodPost, path, held.body, timeout, func(body io.Reader) *failure { return builder.read(body, parser) })

	usage, bill := c.computeBill(held, builder, parser, failed)
	c.notifyObserver(ctx, sentAt, failed, usage, bill.CostUSD)
	previous := c.result
	if failed == nil {
		c.result = builder.buildReply(c.model.Name, parser)
		c.result.Usage, c.result.Duration = usage, time.Since(sentAt)
		c.result.FailedCostUSD, c.result.LimitLowered = previous.CostUSD, held.limitLowered
	}
	c.result.CostUSD, c.result.Estimated = previous.CostUSD.Add(bill.CostUSD), previous.Estimated || bill.Estimated
	if bill.CostUSD.IsPositive() {
		c.billedTries++
	}

	if failed != nil || c.storeReply == nil {
		return failed, c.account.CloseCall(ctx, held.Charge, bill, nil)
	}
	err = c.account.CloseCall(ctx, held.Charge, bill, func(tx *database.Tx) error { return c.storeReply(tx, c.result) })
	if err != nil && !errors.Is(err, ledger.ErrStale) && !errors.Is(err, database.ErrUnavailable) { // bill the reply even if storeReply failed
		err = errors.Join(err, c.account.CloseCall(ctx, held.Charge, bill, nil))
	}
	return nil, err
}

// heldRequest is a request whose worst-case cost is held in the ledger.
type heldRequest struct {
	ledger.Charge
	body         []byte
	limitLowered bool
}

// holdWorstCase holds the request's worst-case cost, and lowers its output limit to fit the granted amount.
func (c *call) holdWorstCase(ctx context.Context, requestDialect dialect) (held heldRequest, err error) {
	request := c.request
	if held.body, err = c.encodeBody(request, requestDialect); err != nil {
		return held, err
	}
	size := len(held.body)
	request.OutputLimit = c.computeLimitReservingRetry(size)
	maxCostUSD := c.model.WorstCaseCost(size, request.OutputLimit)
	holdUSD := maxCostUSD
	if c.isProbe {
		holdUSD = c.model.WorstCaseCost(size, max(request.OutputLimit, probeHoldTokens))
	}
	held.Charge, err = c.account.OpenCall(ctx, ledger.Call{
		Model: c.model.Name, MinUSD: c.model.WorstCaseCost(size, min(request.OutputLimit, minOutputTokens)), MaxUSD: holdUSD,
	})
	if err != nil {
		return held, err
	}
	held.WorstUSD = decimal.Min(held.WorstUSD, maxCostUSD) // the charge for a try of unknown cost
	request.OutputLimit = c.computeAffordableLimit(size, request.OutputLimit, held.WorstUSD)
	held.limitLowered = request.OutputLimit < c.request.OutputLimit
	if held.limitLowered {
		held.body, err = c.encodeBody(request, requestDialect) // no longer than before, since the limit has no more digits
	}
	return held, err
}

// computeAffordableLimit returns the largest output limit up to maxLimit whose worst case is within budgetUSD, or zero.
func (c *call) computeAffordableLimit(requestBytes int, maxLimit int64, budgetUSD decimal.Decimal) int64 {
	outputUSD := budgetUSD.Sub(c.model.WorstCaseCost(requestBytes, 0))
	switch {
	case budgetUSD.GreaterThanOrEqual(c.model.WorstCaseCost(requestBytes, maxLimit)):
		return maxLimit
	case !outputUSD.IsPositive():
		return 0
	}
	limit, _ := outputUSD.QuoRem(c.model.Cost(0, 1), 0)
	return limit.IntPart()
}

// computeLimitReservingRetry returns the output limit whose worst case leaves enough of the cost cap for one retry.
// It reserves nothing if that would more than halve the limit, since a truncated reply loses the bond too.
func (c *call) computeLimitReservingRetry(requestBytes int) int64 {
	fullLimit, capUSD := c.request.OutputLimit, c.request.RemainingCapUSD
	if !c.request.ReservesRetry || c.billedTries > 0 {
		return fullLimit
	}
	limit := c.computeAffordableLimit(requestBytes, fullLimit, capUSD.Sub(c.model.WorstCaseCost(requestBytes, reservedRetryTokens)))
	if limit < max(c.computeAffordableLimit(requestBytes, fullLimit, capUSD)/2, reservedRetryTokens) {
		return fullLimit
	}
	return limit
}

// computeBill returns a try's cost: zero if it cannot have been billed, the reported usage if that is plausible, else the worst case.
func (c *call) computeBill(held heldRequest, builder *responseBuilder, parser responseParser, failed *failure) (Usage, ledger.Bill) {
	if failed != nil && failed.unbilled {
		return Usage{}, ledger.Bill{CostUSD: decimal.Zero}
	}
	usage, wellFormed := parser.usage()
	known := builder.isUsageFinal && wellFormed && usage.isPlausible(builder.outputBytes)
	bill := ledger.Bill{CostUSD: usage.Cost(&c.model), Note: usage.String()}
	if !known {
		usage = Usage{Input: int64(len(held.body) / bytesPerToken), Output: builder.estimateOutputTokens()}
		bill = ledger.Bill{CostUSD: held.WorstUSD, Estimated: true, Note: "the provider reported no plausible usage"}
	}
	if cost, ok := parseReportedCost(builder.rawUsage); ok && c.model.Provider == config.OpenRouter && builder.isUsageFinal && (known || cost.IsPositive()) {
		bill.CostUSD, bill.Estimated = cost, false
	}
	if failed != nil {
		bill.Note = "a failed try: " + failed.Error()
	}
	return usage, bill
}
