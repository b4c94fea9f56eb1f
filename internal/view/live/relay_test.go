package live

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/status"
)

func openRelay(t *testing.T, cfg *config.Config, node string) *Relay {
	relay := NewRelay(ledgertest.Open(t, ledger.Options{Config: cfg, Create: true}), &Feed{})
	relay.Node = node
	return relay
}

func receiveRanking(t *testing.T, relay *Relay) status.Ranking {
	ranking, err := relay.Receive(t.Context())
	require.NoError(t, err)
	return ranking
}

func readSharedLines(t *testing.T, relay *Relay) (value json.RawMessage) {
	_, err := kv.Get(t.Context(), relay.ledger.DB, linesKey, &value)
	require.NoError(t, err)
	return value
}

func TestLinesAreRelayedOnceAndOnlyToActiveReceivers(t *testing.T) {
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		leader, follower, watcher := openRelay(t, cfg, "a"), openRelay(t, cfg, "b"), openRelay(t, cfg, "")
		ranking := &status.Ranking{OpenCount: 7}
		leader.feed.AddEvent(status.DecodeEvent(`{"level":"info","event":"result","result":"PASS","netUsd":"2.9","message":"won\u0000"}`, time.Now()))
		require.NoError(t, leader.Send(t.Context(), ranking))
		require.Empty(t, readSharedLines(t, leader), "there is no receiver")

		receiveRanking(t, watcher)
		addMessage(follower.feed, "working")
		for range 2 {
			require.NoError(t, leader.Send(t.Context(), ranking))
			require.Equal(t, 7, receiveRanking(t, follower).OpenCount)
			require.NoError(t, follower.Send(t.Context(), nil))
			receiveRanking(t, watcher)
		}
		require.Equal(t, []string{"working", "won�"}, getTexts(follower.feed.ListLines(0)))
		require.Equal(t, []string{"won�", "working"}, getTexts(watcher.feed.ListLines(0)))
		var log strings.Builder
		watcher.feed.ListLines(0)[0].writeLog(zerolog.New(&log))
		require.JSONEq(t, `{"level":"info","node":"a","event":"result","result":"PASS","netUsd":"2.9","message":"won\u0000"}`, log.String())

		require.NoError(t, leader.Send(t.Context(), ranking))
		before := readSharedLines(t, leader)
		leader.heartbeatSeenAt = leader.heartbeatSeenAt.Add(-watchTimeout - time.Second)
		addMessage(leader.feed, "after the last receiver")
		require.NoError(t, leader.Send(t.Context(), ranking))
		require.Equal(t, before, readSharedLines(t, leader))
	})
}

func TestSlowReceiverGetsMissedCount(t *testing.T) {
	cfg := ledgertest.Config(t)
	service, watcher := openRelay(t, cfg, ""), openRelay(t, cfg, "")
	receiveRanking(t, watcher)
	for _, count := range []int{1, maxSharedLines + 5} {
		for i := range count {
			addMessage(service.feed, fmt.Sprint(i))
		}
		require.NoError(t, service.Send(t.Context(), nil))
		receiveRanking(t, watcher)
	}
	texts := getTexts(watcher.feed.ListLines(0))
	require.Len(t, texts, 2+maxSharedLines)
	require.Contains(t, texts[1], "5 lines went by unshown")
	require.Equal(t, "5", texts[2])
}
