package promptmarket_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

func TestAWatchReportsOnlyChanges(t *testing.T) {
	t.Run("without a ledger", func(t *testing.T) { testWatchChanges(t, nil) })
	t.Run("with logs evicted to a ledger", func(t *testing.T) {
		testWatchChanges(t, ledgertest.Open(t, ledger.Options{Config: ledgertest.Config(t)}))
	})
}

func testWatchChanges(t *testing.T, store *ledger.Ledger) {
	w := newGethFixture(t)
	adapter, err := promptmarket.New(w.cfg, chain.Deps{Key: w.key, Ledger: store})
	require.NoError(t, err)
	defer func() { require.NoError(t, adapter.Close()) }()
	watch, open := adapter.Watch(), map[string]market.Prompt{}
	var applySharedTerms func(*market.Prompt)
	// follow takes in updates until just these prompts are open, and gives those that it was told of on the way.
	follow := func(expectedIDs ...string) (reported []string) {
		testenv.WaitUntil(t, "the open prompts are "+strings.Join(expectedIDs, ", "), func() bool {
			update, err := watch(t.Context())
			if err != nil {
				return false
			}
			require.Equal(t, applySharedTerms != nil, update.Partial)
			if update.ApplySharedTerms != nil {
				applySharedTerms = update.ApplySharedTerms
			}
			for _, p := range update.Prompts {
				open[p.Key()], reported = p, append(reported, p.ID)
			}
			for _, key := range update.Closed {
				require.Contains(t, open, key)
				delete(open, key)
			}
			require.Len(t, open, update.OpenCount)
			var ids []string
			for p := range maps.Values(open) {
				ids = append(ids, p.ID)
			}
			return slices.Equal(expectedIDs, slices.Sorted(slices.Values(ids)))
		})
		return slices.Compact(slices.Sorted(slices.Values(reported)))
	}

	first, second := w.post("First."), w.post("Second.")
	w.Mine(chaintest.Confirmations)
	w.head()
	follow(first, second)
	brief := posting("Brief.")
	brief.OpenFor = 3 * time.Hour
	third := w.postAs(brief, "")
	w.Mine(chaintest.Confirmations)
	require.Equal(t, []string{third}, follow(first, second, third))

	w.reserveAsRival(first)
	require.Empty(t, follow(second, third))
	w.AdvanceTime(2 * timeAllowed)
	require.Equal(t, []string{first}, follow(first, second, third), "a reservation runs out with no event")
	w.AdvanceTime(2 * time.Hour)
	require.Empty(t, follow(first, second), "and so does a deadline")

	w.PauseMining()
	before := w.head().Number
	w.ResumeMining()
	undone := w.post("Undone.")
	w.PauseMining()
	follow(first, second, undone)
	w.Reorg(int(w.head().Number - before))
	w.Mine(1)
	follow(first, second)

	// A reorganisation of safe blocks removes a reservation, and keeps the older events.
	before = w.head().Number
	w.ResumeMining()
	w.reserveAsRival(second)
	w.PauseMining()
	w.Mine(chaintest.Confirmations + 1)
	w.head()
	follow(first)
	depth := int(w.head().Number - before)
	w.Reorg(depth)
	w.Mine(depth + 1)
	follow(first, second)

	fresh, err := adapter.Scan(t.Context())
	require.NoError(t, err)
	require.Len(t, fresh.Prompts, 2)
	follow(first, second)
	for _, expected := range fresh.Prompts {
		got := open[expected.Key()]
		applySharedTerms(&got)
		require.WithinDuration(t, expected.Deadline, got.Deadline, 2*time.Second, "the deadline has moved with the chain's clock")
		got.Deadline, got.PostedAt, got.ClockOffset = expected.Deadline, expected.PostedAt, expected.ClockOffset
		require.JSONEq(t, string(chaintest.JSON(expected)), string(chaintest.JSON(got)))
	}
}
