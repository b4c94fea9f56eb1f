package live

import (
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/status"
)

// A market can list 100,000 prompts. The first decisions of each window get a line each, and the rest are counted at its end.
const (
	windowDuration    = 5 * time.Second
	maxSkipsPerReason = 2
	maxAccepts        = 30
)

// decisionWindow counts the decisions of the current window.
type decisionWindow struct {
	// timer is nil between windows.
	timer       *time.Timer
	skipCounts  map[string]int
	acceptCount int
}

// countDecision counts a decision, and reports whether it gets its own line. An ACCEPT has no skipReason.
func (f *Feed) countDecision(skipReason string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.window.timer == nil {
		f.window = decisionWindow{timer: time.AfterFunc(windowDuration, f.flushWindow), skipCounts: map[string]int{}}
	}
	if skipReason == "" {
		f.window.acceptCount++
		return f.window.acceptCount <= maxAccepts
	}
	f.window.skipCounts[skipReason]++
	return f.window.skipCounts[skipReason] <= maxSkipsPerReason
}

// flushWindow ends the window, and appends the counts of the decisions that got no line.
func (f *Feed) flushWindow() {
	f.mu.Lock()
	defer f.mu.Unlock()
	window := f.window
	if window.timer == nil {
		return
	}
	window.timer.Stop()
	f.window = decisionWindow{}
	appendCount := func(kind status.Kind, outcome string, count int, detail string) {
		if count > 0 {
			f.appendLocked(newLine(status.NewEvent(zerolog.InfoLevel, kind, outcome+" "+humanize.Comma(int64(count))+" more"+detail, nil)))
		}
	}
	appendCount(status.KindAccepts, "ACCEPT", window.acceptCount-maxAccepts, "")

	var parts []string
	var total int
	var lastReason string
	for _, reason := range format.SortKeysByCount(window.skipCounts) {
		if omitted := window.skipCounts[reason] - maxSkipsPerReason; omitted > 0 {
			total += omitted
			lastReason = format.SanitizeLine(reason, 40)
			parts = append(parts, humanize.Comma(int64(omitted))+" "+lastReason)
		}
	}
	if len(parts) == 1 {
		parts[0] = lastReason
	}
	appendCount(status.KindSkips, "SKIP", total, ": "+strings.Join(parts, " · "))
}
