package chain

import (
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"
)

func TestClockTellsSkewFromAnIdleOrStalledChain(t *testing.T) {
	const epoch, hour = 1_800_000_000, 3600
	constant := func(timestamp int64) func(int64) int64 { return func(int64) int64 { return timestamp } }
	running := func(offset int64) func(int64) int64 { return func(s int64) int64 { return epoch + offset + s } }
	// latest and pending give the timestamps that a poll finds s seconds after the start.
	for name, c := range map[string]struct {
		latest, pending func(s int64) int64
		known           bool
		offset          time.Duration
	}{
		"synchronised":           {running(-1), constant(0), true, 0},
		"chain ahead":            {running(2 * hour), constant(0), true, 2 * time.Hour},
		"chain behind":           {running(-2 * hour), constant(0), true, -2 * time.Hour},
		"idle":                   {constant(epoch - hour), running(0), true, 0},
		"idle and behind":        {constant(epoch - 3*hour), running(-2 * hour), true, -2 * time.Hour},
		"stalled before":         {constant(epoch - 2*hour), constant(epoch - 2*hour + 2), false, 0},
		"stalled at the start":   {constant(epoch), constant(epoch + 2), false, 0},
		"a node that catches up": {func(s int64) int64 { return epoch - 24*hour + 100*s }, constant(0), false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var estimator clock
			var now time.Time
			for s := range int64(600) {
				now = time.Unix(epoch+s, 0)
				latest := Block{Time: uint64(c.latest(s)), Hash: common.BytesToHash([]byte(time.Unix(c.latest(s), 0).Format(time.DateTime)))}
				var pendingTime uint64
				if estimator.needsPendingBlock(now, latest) {
					pendingTime = uint64(c.pending(s))
				}
				estimator.update(now, now, latest, pendingTime)
			}
			require.Equal(t, c.known, estimator.isKnown(now))
			if c.known {
				require.InDelta(t, c.offset.Seconds(), estimator.offset.Seconds(), 2)
			}
		})
	}
}
