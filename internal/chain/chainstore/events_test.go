package chainstore_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
)

func TestSaveEventsIgnoresOlderCursor(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		id := common.HexToHash("0x7")
		log := types.Log{Topics: []common.Hash{{}, id}}
		save := func(next uint64, logs ...types.Log) {
			require.NoError(t, chainstore.SaveEvents(t.Context(), f.DB, chainstore.Cursor{Stream: "s", Next: next}, []chainstore.Subject{{ID: id, Live: true, Logs: logs}}))
		}
		stored := func(next uint64, logs int) {
			cursor, subjects, err := chainstore.LoadEvents(t.Context(), f.DB, "s")
			require.NoError(t, err)
			require.Equal(t, next, cursor.Next)
			require.Len(t, subjects[0].Logs, logs)
		}
		save(100, log, log)
		save(90, log)
		stored(100, 2)
		require.NoError(t, chainstore.RewindEvents(t.Context(), f.DB, chainstore.Cursor{Stream: "s", Next: 90}))
		save(90, log)
		stored(90, 1)
	})
}
