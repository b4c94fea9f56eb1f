package chain_test

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
)

// injectSubjects mines a block, and has the proxy serve one event in it for each of subjectCount subjects. The first names the wallet.
func (m *minter) injectSubjects(subjectCount int) (expected []chain.Change) {
	m.Mine(1)
	block := m.readBlockNumber()
	var logs []types.Log
	for i := range subjectCount {
		id := common.BigToHash(big.NewInt(int64(i + 1)))
		log := types.Log{Address: m.cfg.Address, BlockNumber: block, BlockHash: common.Hash{1}, Index: uint(i), Topics: []common.Hash{{}, id, {}}, Data: id[:]}
		if i == 0 {
			log.Topics[2] = common.BytesToHash(m.wallet[:])
		}
		logs, expected = append(logs, log), append(expected, chain.Change{ID: id, Logs: []types.Log{log}})
	}
	m.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		if call.Method != getLogs {
			return nil
		}
		return &chaintest.Fault{Result: chaintest.JSON(logs)} // the client drops logs outside the range that it requested
	})
	return expected
}

func (m *minter) consumeChanges(earlier *chain.Snapshot) (*chain.Snapshot, []chain.Change) {
	m.syncToTip()
	snapshot, err := m.follower.Sync(m.t.Context())
	require.NoError(m.t, err)
	changes, err := m.follower.ConsumeChanges(m.t.Context(), earlier, snapshot)
	require.NoError(m.t, err)
	return snapshot, changes
}

func TestSafeLogsAreEvictedAndReloadedFromTheLedger(t *testing.T) {
	t.Parallel()
	for _, subjectCount := range []int{3, 1002} { // read one at a time, and in bulk
		t.Run(fmt.Sprint(subjectCount), func(t *testing.T) {
			m := newFixture(t, chaintest.Start(t, chaintest.Geth)).newMinter()
			m.PauseMining()
			expected := m.injectSubjects(subjectCount)
			unconfirmed, changes := m.consumeChanges(&chain.Snapshot{})
			require.Equal(t, expected, changes)
			require.Len(t, maps.Collect(unconfirmed.Subjects()), subjectCount, "logs that are not stored yet stay in memory")

			m.Mine(chaintest.Confirmations + 1)
			confirmed, changes := m.consumeChanges(unconfirmed)
			require.Empty(t, changes)
			require.Equal(t, []common.Hash{expected[0].ID}, slices.Collect(maps.Keys(maps.Collect(confirmed.Subjects()))), "only the wallet's subject stays in memory")

			_, changes = m.consumeChanges(&chain.Snapshot{})
			require.Equal(t, expected, changes)
			history, err := m.follower.History(t.Context(), confirmed, expected[1].ID)
			require.NoError(t, err)
			require.Equal(t, expected[1].Logs, history)
		})
	}
}
