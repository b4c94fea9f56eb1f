package executor

import (
	"errors"
	"time"

	"github.com/autoagent/autoagent/market"
)

// The bounds of the poll interval.
const (
	minPollInterval       = 50 * time.Millisecond
	maxInFlightInterval   = time.Second
	maxBlockedInterval    = 2 * time.Second
	maxOfferedInterval    = 15 * time.Second
	maxVerifyingInterval  = 5 * time.Minute
	maxWrittenOffInterval = 6 * time.Hour
	maxBackoffDoublings   = 5
)

// Wait is the delay before an attempt's next step.
type Wait struct {
	Duration time.Duration
	// Changed, if not nil, is closed if the market has a change before Duration has passed.
	Changed <-chan struct{}
	// WaitsFor is empty, or names what blocks the attempt, such as an approval.
	WaitsFor string
}

// BlockedError is an error that lasts until the operator, a probe or other attempts remove its cause. The attempt waits for that.
//
// Of the other errors, market.ErrRefused is permanent and makes the attempt give up. The rest are transient and retried with backoff.
type BlockedError interface {
	error
	// WaitsFor names what would unblock the attempt.
	WaitsFor() string
}

func isPermanent(err error) bool {
	_, isBlocked := errors.AsType[BlockedError](err)
	return !isBlocked && errors.Is(err, market.ErrRefused)
}

// ComputeRetryWait returns the wait after a step that returned err, which retryCount failed steps directly precede.
// Its WaitsFor is set if err is a BlockedError.
func (e *Executor) ComputeRetryWait(err error, retryCount int) Wait {
	if blocked, ok := errors.AsType[BlockedError](err); ok {
		return e.newBlockedWait(blocked.WaitsFor())
	}
	return e.newWait(max(e.computePollInterval(), minPollInterval<<min(retryCount, maxBackoffDoublings)))
}

func (e *Executor) newWait(duration time.Duration) Wait {
	return Wait{Duration: duration, Changed: e.changed}
}

func (e *Executor) newBlockedWait(waitsFor string) Wait {
	return Wait{Duration: min(e.computeUnboundedInterval(), maxBlockedInterval), Changed: e.changed, WaitsFor: waitsFor}
}

func (e *Executor) computePollInterval() time.Duration {
	maxInterval := maxInFlightInterval
	switch e.Store.Record().State {
	case Offered:
		maxInterval = maxOfferedInterval
	case Verifying:
		maxInterval = maxVerifyingInterval
	case WrittenOff:
		maxInterval = maxWrittenOffInterval
	default:
	}
	return min(e.computeUnboundedInterval(), maxInterval)
}

// computeUnboundedInterval returns a tenth of the time in the current state, so polling adds at most 10% to a wait of any length.
func (e *Executor) computeUnboundedInterval() time.Duration {
	return max(time.Since(e.Store.Record().ChangedAt)/10, minPollInterval)
}
