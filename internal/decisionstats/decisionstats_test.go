package decisionstats_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
)

func newSkips(first, count int, reason string) []decisionstats.Decision {
	decisions := make([]decisionstats.Decision, count)
	for i := range decisions {
		id := fmt.Sprint(first + i)
		decisions[i] = decisionstats.Decision{PromptKey: "m/" + id, PromptID: id, Reason: reason, ExpectedProfitUSD: decimal.New(int64(first+i), -2)}
	}
	return decisions
}

// readFileSize returns the size of the SQLite file with the given suffix.
func readFileSize(f *ledgertest.Fixture, suffix string) int64 {
	info, err := os.Stat(filepath.Join(f.Config.DataDir, database.FileName+suffix))
	require.NoError(f.T, err)
	return info.Size()
}

func TestTheSameSkipsAgainAreCountedOnceAndTakeNoSpace(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		require.NoError(t, decisionstats.Record(t.Context(), f.DB, newSkips(0, 500, "category")))
		if !f.DB.IsShared() {
			logged := readFileSize(f, "-wal")
			require.NoError(t, decisionstats.Record(t.Context(), f.DB, newSkips(0, 500, "category")))
			require.Equal(t, logged, readFileSize(f, "-wal"), "a repeat writes nothing")
		}
		for i := range 30 {
			f.AdvanceClock(time.Hour)
			require.NoError(t, decisionstats.Record(t.Context(), f.DB, newSkips(0, 500, []string{"category", "paced"}[i%2])))
		}
		require.NoError(t, decisionstats.Record(t.Context(), f.DB, newSkips(499, 1, "")))
		stats, err := decisionstats.Read(t.Context(), f.DB)
		require.NoError(t, err)
		require.Equal(t, map[string]int{"paced": 499}, stats.Skipped)
		require.Equal(t, 1, stats.Accepted)
		require.Equal(t, "498", stats.NearestMisses[0].PromptID)
		require.Equal(t, 500, f.MustCount(`SELECT COUNT(*) FROM sighted_prompts`))
	})
}

func TestStorageIsBoundedUnderContinuousSkips(t *testing.T) {
	const hourly = 200
	flow := func(f *ledgertest.Fixture, days int) {
		for range 24 * days {
			f.AdvanceClock(time.Hour)
			require.NoError(f.T, decisionstats.Record(f.T.Context(), f.DB, newSkips(int(f.PromptCount.Add(hourly)), hourly, "not_profitable")))
		}
	}
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		flow(f, 2)
		require.Equal(t, 24*hourly, f.MustCount(`SELECT COUNT(*) FROM sighted_prompts`))
		require.Equal(t, 24, f.MustCount(`SELECT COUNT(*) FROM sightings`))
	})

	f := ledgertest.NewFixture(t, ledgertest.Config(t))
	sizeAfter := func(days int) float64 {
		flow(f, days)
		require.NoError(t, f.Close())
		defer f.Reopen()
		return float64(readFileSize(f, ""))
	}
	require.InEpsilon(t, sizeAfter(2), sizeAfter(4), 0.1)
}

func TestStatsKeepLatestDecisionPerPromptForOneDay(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		record := func(id, reason, profit string) {
			require.NoError(t, decisionstats.Record(t.Context(), f.DB, []decisionstats.Decision{{PromptKey: id, PromptID: id, Reason: reason, ExpectedProfitUSD: ledgertest.USD(profit)}}))
		}
		record("old", "category", "99")
		f.SetClock("2027-03-02T12:00:01Z")
		record("a", "paced", "1")
		record("a", "", "1")
		record("b", "paced", "9")
		record("c", "paced", "10")
		stats, err := decisionstats.Read(t.Context(), f.DB)
		require.NoError(t, err)
		require.Equal(t, 1, stats.Accepted)
		require.Equal(t, map[string]int{"paced": 2}, stats.Skipped)
		require.Equal(t, "c", stats.NearestMisses[0].PromptID)
	})
}
