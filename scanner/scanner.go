// Package scanner polls the markets, keeps the index of open prompts, and screens them before they are priced or staked on.
// Each market is polled on its own goroutine, so one that is down or slow delays no other.
package scanner

import (
	"context"
	"sync"
	"time"

	"github.com/autoagent/autoagent/market"
)

const (
	scanTimeout = 2 * time.Minute
	// A failed scan is retried with exponential backoff between these intervals.
	minRetryInterval = 100 * time.Millisecond
	maxRetryInterval = 15 * time.Second
	// maxScanDelay is how overdue a market's next scan may be before its listing is too old to act on.
	maxScanDelay = 30 * time.Second
)

// Report is the state of one market.
type Report struct {
	Market string
	// Update and ScannedAt are from the latest successful scan. A report with an Err carries no changes.
	market.Update
	ScannedAt time.Time
	// Duration and Err are from the latest scan, successful or not.
	Duration time.Duration
	Err      error
}

// IsRecent reports whether a successful scan is neither missing nor overdue.
func (r *Report) IsRecent(now time.Time) bool {
	return !r.ScannedAt.IsZero() && now.Sub(r.ScannedAt) < r.PollInterval+maxScanDelay
}

// IsHealthy reports whether the latest scan succeeded and found no obstacle to reserving.
func (r *Report) IsHealthy() bool { return r.Err == nil && r.Blocked == "" }

// IsReservable reports whether the market's prompts can be reserved now.
func (r *Report) IsReservable(now time.Time) bool { return r.IsHealthy() && r.IsRecent(now) }

// Scanner scans markets.
type Scanner struct {
	Markets []market.Market
	// Screen, if set, is called on each listed prompt, and may modify it. It must be safe for concurrent use.
	Screen func(context.Context, *market.Prompt)
}

// ScanAll scans every market concurrently, and returns their reports in the markets' order.
func (s *Scanner) ScanAll(ctx context.Context) []Report {
	reports := make([]Report, len(s.Markets))
	var scans sync.WaitGroup
	for i, m := range s.Markets {
		scans.Go(func() { reports[i] = s.scanMarket(ctx, market.NewWatch(m), Report{Market: m.Name()}) })
	}
	scans.Wait()
	return reports
}

// Run sends a report after each scan of each market, until ctx ends. The receiver must apply every one, in order,
// since all but a market's first may hold only changes.
func (s *Scanner) Run(ctx context.Context, reports chan<- Report) {
	var loops sync.WaitGroup
	for _, m := range s.Markets {
		loops.Go(func() { s.pollMarket(ctx, m, reports) })
	}
	loops.Wait()
}

func (s *Scanner) pollMarket(ctx context.Context, m market.Market, reports chan<- Report) {
	watch, report, retry := market.NewWatch(m), Report{Market: m.Name()}, minRetryInterval
	for {
		report = s.scanMarket(ctx, watch, report)
		if ctx.Err() != nil {
			return
		}
		wait, changed := max(report.PollInterval, minRetryInterval), report.Changed
		if report.Err != nil {
			wait, changed, retry = retry, nil, min(2*retry, maxRetryInterval)
		} else {
			retry = minRetryInterval
		}
		select {
		case reports <- report:
		case <-ctx.Done():
		}
		report.Prompts, report.Closed, report.ApplySharedTerms, report.Partial = nil, nil, nil, true
		select {
		case <-time.After(wait):
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Scanner) scanMarket(ctx context.Context, watch market.Watch, last Report) Report {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	start := time.Now()
	update, err := watch(ctx)
	if err != nil {
		last.Duration, last.Err = time.Since(start), err
		return last
	}
	if s.Screen != nil {
		for i := range update.Prompts {
			s.Screen(ctx, &update.Prompts[i])
		}
	}
	// Round drops the monotonic clock, which stops while the machine is suspended.
	return Report{Market: last.Market, Update: update, ScannedAt: time.Now().Round(0), Duration: time.Since(start)}
}
