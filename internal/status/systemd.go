package status

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// maxSystemdInterval is the longest time between two notifications.
const maxSystemdInterval = 5 * time.Second

// NotifySystemd reports readiness, liveness and shutdown until ctx ends, if systemd started the process.
//
// A failed iteration also resets the watchdog, because a restart would not repair a market or a database.
// The failure appears in the status line of `systemctl status`.
func (m *HealthMonitor) NotifySystemd(ctx context.Context, log zerolog.Logger) {
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return
	}
	send := func(states ...string) {
		if _, err := daemon.SdNotify(false, strings.Join(states, "\n")); err != nil {
			log.Warn().Err(err).Msg("cannot notify systemd; check the unit's Type= and NOTIFY_SOCKET")
		}
	}
	defer send(daemon.SdNotifyStopping, "STATUS=stopping")
	watchdogTimeout, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		log.Warn().Err(err).Msg("set the watchdog with the unit's WatchdogSec=")
	}
	interval := min(cmp.Or(watchdogTimeout/4, maxSystemdInterval), maxSystemdInterval)

	var reportedAt time.Time
	for delay := 50 * time.Millisecond; ; {
		if timeutil.Sleep(ctx, delay) != nil {
			return
		}
		iteratedAt, statusLine := m.IteratedAt(), "STATUS="+format.SanitizeLine(cmp.Or(m.Check().Reason, "healthy"), 200)
		switch {
		case iteratedAt.IsZero():
			continue
		case reportedAt.IsZero():
			send(daemon.SdNotifyReady, statusLine)
		case !iteratedAt.Equal(reportedAt):
			send(daemon.SdNotifyWatchdog, statusLine)
		default:
			send(statusLine)
		}
		reportedAt, delay = iteratedAt, interval
	}
}
