package taskmarket

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// clockTolerance exceeds the error of one reading (whole seconds, plus latency), so that deadlines do not jitter between scans.
const clockTolerance = 5 * time.Second

// serverClock tracks the API's clock, by which tasks and upload signatures expire.
type serverClock struct {
	offset atomic.Int64 // the server's time minus this machine's, as a time.Duration
}

// observe updates the offset from the Date header of a response that arrived at receivedAt.
func (c *serverClock) observe(header http.Header, receivedAt time.Time) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	ageSeconds, _ := strconv.ParseUint(header.Get("Age"), 10, 31) // absent unless a cache served the response
	offset := date.Add(time.Duration(ageSeconds) * time.Second).Sub(receivedAt)
	if (offset - time.Duration(c.offset.Load())).Abs() > clockTolerance {
		c.offset.Store(int64(offset))
	}
}

// toServerTime converts a time on this machine's clock to the server's.
func (c *serverClock) toServerTime(local time.Time) time.Time {
	return local.Add(time.Duration(c.offset.Load()))
}

// localizeTask converts the task's timestamps to this machine's clock.
func (c *serverClock) localizeTask(t *task) {
	for _, timestamp := range []*time.Time{&t.CreatedAt, &t.ExpiryTime} {
		if !timestamp.IsZero() {
			*timestamp = timestamp.Add(-time.Duration(c.offset.Load()))
		}
	}
}
