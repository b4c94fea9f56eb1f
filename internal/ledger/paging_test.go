package ledger_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/market"
)

// requireNoOpenRead fails if a reader keeps old row versions alive.
func requireNoOpenRead(t *testing.T, f *ledgertest.Fixture) {
	if f.DB.IsShared() {
		require.NoError(t, f.DB.Write(t.Context(), func(tx *database.Tx) error {
			var readerCount int
			err := tx.QueryRow(`SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()
				AND backend_type = 'client backend' AND backend_xmin IS NOT NULL AND pid <> pg_backend_pid()`).Scan(&readerCount)
			require.Zero(t, readerCount)
			return err
		}))
		return
	}
	const writeCount, noteBytes = 16, 1 << 20
	for i := range writeCount {
		require.NoError(t, kv.Set(t.Context(), f.DB, "filler", strings.Repeat(string(rune('a'+i)), noteBytes)))
	}
	log, err := os.Stat(f.DB.Location + "-wal")
	require.NoError(t, err)
	require.Less(t, log.Size(), int64(writeCount*noteBytes*3/4))
}

func TestABlockedExportHoldsNoReadAndStaysConsistent(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		const entryCount = 2500
		f.MustExec(`WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 2500)
			INSERT INTO entries SELECT id, 'key' || id, 0, '', 'capital', 'USD', '1', '1', '', '', '', 0, FALSE, '` + strings.Repeat("n", 500) + `' FROM ids`)
		visitedCount := 0
		require.NoError(t, f.ForEachEntry(t.Context(), func(entry ledger.Entry) error {
			if visitedCount++; visitedCount == 1 {
				require.NoError(t, f.BookAdjustment(t.Context(), parseUSD("1"), "booked during the export"))
				requireNoOpenRead(t, f)
			}
			require.EqualValues(t, visitedCount, entry.ID)
			return nil
		}))
		require.Equal(t, entryCount, visitedCount)
	})
}

func TestABlockedAttemptListHoldsNoRead(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		f.MustEnd(f.MustStart("0.1", "0", "0"), market.Void)
		visitedCount := 0
		require.NoError(t, f.ForEachAttempt(t.Context(), func(ledger.Attempt) error {
			visitedCount++
			f.MustStart("0.1", "0", "0")
			requireNoOpenRead(t, f)
			return nil
		}))
		require.Equal(t, 1, visitedCount)
	})
}
