package status

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// slowWriter blocks until unblocked is closed, and then takes delay for each write.
type slowWriter struct {
	unblocked chan struct{}
	delay     time.Duration
	lines     []string
}

func (w *slowWriter) Write(p []byte) (int, error) {
	<-w.unblocked
	time.Sleep(w.delay)
	w.lines = append(w.lines, string(p))
	return len(p), nil
}

func TestFullQueueDropsLinesAndReportsCountOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output := &slowWriter{unblocked: make(chan struct{})}
		publisher, start := NewPublisher(NewLogger(output)), time.Now()
		log, megabyte := publisher.Logger(), strings.Repeat("x", 1<<20-100)
		log.Info().Msg("first")
		synctest.Wait()
		for range 100 {
			log.Info().Msg(megabyte)
		}
		require.EqualValues(t, 36, publisher.DroppedCount())

		time.Sleep(time.Hour)
		close(output.unblocked)
		synctest.Wait()
		log.Info().Msg("last")
		publisher.Close()
		require.Len(t, output.lines, 1+64+1+1)
		require.Equal(t, start.Format(time.RFC3339), gjson.Get(output.lines[64], "time").Str, "the time of the event, not of the write")
		require.Equal(t, `["warn","dropped",36]`, gjson.Get(output.lines[65], "[level,event,lines]").Raw)
		require.Contains(t, output.lines[66], "last")
	})
}

func TestCloseFlushesSlowWriterAndAbandonsBlockedWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		measureClose := func(output *slowWriter, lineCount int) time.Duration {
			publisher, start := NewPublisher(NewLogger(output)), time.Now()
			for range lineCount {
				publisher.Publish(NewEvent(zerolog.InfoLevel, "", "line", nil))
			}
			publisher.Close()
			return time.Since(start)
		}
		blocked := &slowWriter{unblocked: make(chan struct{})}
		require.Equal(t, StallTimeout, measureClose(blocked, 5))
		close(blocked.unblocked)

		slow := &slowWriter{unblocked: blocked.unblocked, delay: time.Second}
		require.Equal(t, 5*time.Second, measureClose(slow, 5))
		require.Len(t, slow.lines, 5)
		require.Equal(t, flushTimeout, measureClose(slow, 1000))
		time.Sleep(time.Minute)
	})
}

func TestBlockedWorkerKeepsLatestValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unblocked, handled := make(chan struct{}), []int(nil)
		worker := StartWorker(2, func(value int) { <-unblocked; handled = append(handled, value) })
		for value := range 10 {
			worker.Send(value)
			synctest.Wait()
		}
		close(unblocked)
		worker.Close()
		require.Equal(t, []int{0, 8, 9}, handled)
	})
}
