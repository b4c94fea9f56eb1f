package chain

import (
	"errors"
	"time"
)

const (
	// clockTolerance is how far a new block's timestamp may trail the local clock without indicating skew.
	clockTolerance = 30 * time.Second
	// clockTTL is how long a clock offset stays valid while the chain's time does not advance.
	clockTTL = 5 * time.Minute
	// maxUnixTime is the start of the year 9000, which JSON can still encode. Later timestamps are clamped to it.
	maxUnixTime = 221_845_392_000
)

// ErrClockUnknown means that the chain's current time cannot be determined, so no deadline can be computed.
var ErrClockUnknown = errors.New("the chain's newest block is old and its time is not advancing; check the nodes in rpcUrls, and this machine's clock")

// ClockOffset is the chain's clock minus this machine's.
func (h Head) ClockOffset() time.Duration { return h.clockOffset }

// ToLocalTime converts a Unix time on the chain's clock to this machine's clock.
func (h Head) ToLocalTime(chainTime uint64) time.Time { return fromUnix(chainTime).Add(-h.clockOffset) }

// ToChainTime converts a time on this machine's clock to a Unix time on the chain's.
func (h Head) ToChainTime(local time.Time) uint64 {
	return uint64(max(local.Add(h.clockOffset).Unix(), 0))
}

func fromUnix(seconds uint64) time.Time { return time.Unix(int64(min(seconds, maxUnixTime)), 0) }

// clock estimates the offset of the chain's clock from this machine's.
//
// One old timestamp can mean skew, an idle chain or a stalled node. A timestamp that advances between two polls
// is current, so it measures the skew. On an idle chain, the pending block's timestamp advances.
type clock struct {
	offset time.Duration
	// confirmedAt is the wall time of the last current timestamp. polledAt is monotonic.
	confirmedAt, polledAt time.Time
	// latest is the previous poll's block, and pendingTime its pending timestamp, or zero if it had none.
	latest      Block
	pendingTime uint64
}

// isKnown reports whether offset has been confirmed recently. A jump of the wall clock invalidates it too.
func (c *clock) isKnown(now time.Time) bool { return now.Sub(c.confirmedAt).Abs() <= clockTTL }

// needsPendingBlock reports whether latest is too old to confirm the offset.
func (c *clock) needsPendingBlock(now time.Time, latest Block) bool {
	return !c.isKnown(now) && now.Sub(fromUnix(latest.Time)) > clockTolerance ||
		c.isKnown(now) && now.Add(c.offset).Sub(fromUnix(latest.Time)) > clockTolerance
}

// update takes one poll's result. polledAt is monotonic, and pendingTime is zero if there is none.
func (c *clock) update(now, polledAt time.Time, latest Block, pendingTime uint64) {
	now = now.Round(0)
	interval := polledAt.Sub(c.polledAt)
	// A node that is catching up advances faster than time passes.
	advanced := func(from, to uint64) bool {
		return from != 0 && to > from && interval <= 2*clockTolerance && fromUnix(to).Sub(fromUnix(from)) <= interval+clockTolerance
	}
	// A timestamp is never ahead of the chain's clock, so this is a lower bound of the offset.
	minOffset := fromUnix(max(latest.Time, pendingTime)).Sub(now)
	isNew := latest.Hash != c.latest.Hash || pendingTime > c.pendingTime
	switch {
	case isNew && minOffset >= -clockTolerance:
		c.offset, c.confirmedAt = max(minOffset, 0), now
	case advanced(c.latest.Time, latest.Time) || advanced(c.pendingTime, pendingTime):
		// The upper bound makes deadlines early rather than late. An offset within the bounds is kept, to avoid jitter.
		if maxOffset := min(minOffset+interval+time.Second, 0); c.offset <= minOffset || c.offset > maxOffset || !c.isKnown(now) {
			c.offset = maxOffset
		}
		c.confirmedAt = now
	case !c.isKnown(now):
		// Taking the newest timestamp as the present never expires a reservation that the chain has not.
		c.offset = minOffset
	default:
		c.offset = max(c.offset, minOffset)
	}
	c.polledAt, c.latest, c.pendingTime = polledAt, latest, pendingTime
}
