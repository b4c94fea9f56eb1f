package live

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/strategy"
)

func getTexts(lines []Line) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}

func addMessage(feed *Feed, message string) {
	feed.AddEvent(status.NewEvent(zerolog.InfoLevel, "", message, nil))
}

func addDecision(feed *Feed, skipReason string) {
	feed.AddEvent(status.Event{Level: zerolog.InfoLevel, Kind: status.KindDecision, Message: "decision", Details: &strategy.Decision{Reason: skipReason}})
}

func TestFeedHasNoSecretsOrDebugMessages(t *testing.T) {
	const key = `feed-"secret"-4471`
	secret.Register(key)
	var feed Feed
	feed.AddEvent(status.NewEvent(zerolog.DebugLevel, "", "detail", nil))
	feed.AddEvent(status.NewEvent(zerolog.WarnLevel, "", "calling", errors.New("refused "+key)))
	line := feed.ListLines(0)[0]
	require.Equal(t, "calling: refused [redacted]", line.Text)
	require.NotContains(t, line.record, "4471")
}

func TestBurstOfDecisionsIsAggregatedExactly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var feed Feed
		for i := range 100_000 {
			addDecision(&feed, []string{"category", "category", "not_profitable", ""}[i%4])
		}
		addDecision(&feed, "deadline")
		const lineCount = 2*maxSkipsPerReason + maxAccepts + 1
		require.Len(t, feed.ListLines(0), lineCount)

		time.Sleep(windowDuration)
		synctest.Wait()
		require.Equal(t, []string{"ACCEPT 24,970 more", "SKIP 74,996 more: 49,998 category · 24,998 not_profitable"}, getTexts(feed.ListLines(lineCount)))

		for range 3 {
			addDecision(&feed, "category")
		}
		feed.AddEvent(status.NewEvent(zerolog.InfoLevel, status.KindStop, "stopped", nil))
		require.Equal(t, []string{"decision", "decision", "SKIP 1 more: category", "stopped"}, getTexts(feed.ListLines(lineCount+2)))
	})
}

func TestSlowReaderGetsLatestLinesAndDroppedCount(t *testing.T) {
	var feed Feed
	for i := range 5 * historyLength {
		addMessage(&feed, fmt.Sprint(i+1))
	}
	lines := feed.ReadLines(7)
	require.Len(t, lines, 1+historyLength)
	require.Contains(t, lines[0].Text, "7993 lines")
	require.Equal(t, "8001", lines[1].Text)
	require.Equal(t, []string{"10000"}, getTexts(feed.ReadLines(9999)))
	require.Empty(t, feed.ReadLines(20_000))
	require.EqualValues(t, 7993, feed.DroppedCount())
	require.LessOrEqual(t, len(feed.lines), 2*historyLength)
}

func TestOnlyChangesNotifyReaders(t *testing.T) {
	var feed Feed
	isNotified := func(change func()) bool {
		changed := feed.Changed()
		change()
		select {
		case <-changed:
			return true
		default:
			return false
		}
	}
	setSnapshot := func() {
		feed.SetSnapshot(status.Snapshot{Ranking: status.Ranking{Candidates: []status.Candidate{{RewardUSD: decimal.New(4, 0)}}}})
	}
	require.True(t, isNotified(setSnapshot))
	require.False(t, isNotified(setSnapshot))
	require.True(t, isNotified(func() { addMessage(&feed, "message") }))
}

func FuzzLineIsShortPlainText(f *testing.F) {
	f.Add(`{"level":"info","message":"a\u001b[2J\r\n\u202e\u009b","error":"b"}`)
	f.Add(`{"message":"` + strings.Repeat("é", 5000))
	f.Fuzz(func(t *testing.T, record string) {
		line := newLine(status.DecodeEvent(record, time.Time{}))
		require.False(t, strings.ContainsFunc(line.Text, unicode.IsControl))
		require.LessOrEqual(t, len([]rune(line.Text)), maxTextRunes+1)
	})
}

// BenchmarkAddSkip measures the cost of one decision in a burst.
func BenchmarkAddSkip(b *testing.B) {
	var feed Feed
	for b.Loop() {
		addDecision(&feed, "category")
	}
}
