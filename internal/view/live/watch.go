package live

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// Watcher follows the service that uses a ledger, on all its nodes, from another process. It writes only the relay's heartbeat.
type Watcher struct {
	Ledger *ledger.Ledger
	Config *config.Config
	// ListActivities returns the unfinished attempts of every node.
	ListActivities func(context.Context, *ledger.Ledger) ([]status.Activity, error)
	// Feed is filled for a view. If it is nil, new lines are written to Log.
	Feed *Feed
	Log  zerolog.Logger

	relay *Relay
	// wasRunning is nil before the first poll.
	wasRunning *bool
}

// Run polls until ctx ends, and waits for a service that is not running. It fails only if the first poll does.
func (w *Watcher) Run(ctx context.Context) error {
	publisher := status.NewPublisher(w.Log)
	defer publisher.Close()
	feed := cmp.Or(w.Feed, &Feed{})
	feed.Ledger.Store(w.Ledger)
	w.relay = NewRelay(w.Ledger, feed)
	if w.Feed == nil {
		w.relay.since = time.Now()
	}
	if err := w.poll(ctx, feed); err != nil && ctx.Err() == nil {
		return err
	}
	for wasFailing, loggedSeq := false, int64(0); ; {
		for _, line := range feed.ListLines(loggedSeq) {
			line.writeLog(publisher.Logger())
			loggedSeq = line.Seq
		}
		if timeutil.Sleep(ctx, PollInterval) != nil {
			return nil
		}
		err := w.poll(ctx, feed)
		if err != nil && !wasFailing && ctx.Err() == nil {
			feed.AddEvent(status.NewEvent(zerolog.ErrorLevel, "", "what is shown is stale until the ledger answers again", err))
		} else if err == nil && wasFailing {
			feed.AddEvent(status.NewEvent(zerolog.InfoLevel, "", "the ledger answers again", nil))
		}
		wasFailing = err != nil
	}
}

func (w *Watcher) poll(ctx context.Context, feed *Feed) error {
	ranking, err := w.relay.Receive(ctx)
	if err != nil {
		return err
	}
	cfg, _, err := control.LoadEffectiveConfig(ctx, w.Ledger, w.Config)
	if err != nil {
		return fmt.Errorf("read the service's limits: %w", err)
	}
	report, err := control.ReadBriefReport(ctx, w.Ledger, cfg)
	if err != nil {
		return fmt.Errorf("read the service's status: %w", err)
	}
	snapshot := status.Snapshot{MoneyLabel: status.MoneyLabel(w.Config), Status: report.Status, Strategy: report.Strategy}
	if snapshot.Approvals, err = approvals.ListPending(ctx, w.Ledger.DB); err != nil {
		return fmt.Errorf("list pending approvals: %w", err)
	}
	if report.ServiceRunning {
		snapshot.Ranking = ranking
		if snapshot.Activities, err = w.ListActivities(ctx, w.Ledger); err != nil {
			return fmt.Errorf("list unfinished attempts: %w", err)
		}
	} else {
		snapshot.Status.Problems = []string{"no service is running; this view waits for one"}
	}
	if !w.Ledger.DB.IsShared() {
		snapshot.Listen = report.Listen
	}
	// The service reports its changes of state, but cannot report its exit. A log has no status line, so it begins with the state.
	if isFirst := w.wasRunning == nil; isFirst && w.Feed == nil || !isFirst && *w.wasRunning != report.ServiceRunning {
		feed.AddEvent(status.NewStateEvent(&report.Status))
	}
	w.wasRunning = &report.ServiceRunning
	feed.SetSnapshot(snapshot)
	return nil
}
