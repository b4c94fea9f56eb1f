package chain_test

import (
	"encoding/json"
	"maps"
	"math/big"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/testenv"
)

const getLogs = "eth_getLogs"

// mints is the subject of the events that these tests follow: transfers from the zero address.
var mints common.Hash

// minter makes events that carry the numbers 1, 2, 3 and so on.
type minter struct {
	*fixture
	owner    *chain.Sender
	follower *chain.EventIndexer
	lifetime chain.ExpiryFunc
	minted   []int64
}

func (r *fixture) newMinter() *minter {
	m := &minter{fixture: r, owner: r.deployToken(), lifetime: func([]types.Log) uint64 { return chain.NeverExpires }}
	m.restart()
	return m
}

func (m *minter) restart() {
	m.fixture.restart()
	m.follower = chain.NewEventIndexer(m.client, m.cfg, m.lifetime)
}

func (m *minter) call() chain.Call {
	m.minted = append(m.minted, int64(len(m.minted)+1))
	return chain.Call{To: &m.cfg.Token, Data: chain.ERC20.PackMint(m.wallet, big.NewInt(int64(len(m.minted))))}
}

func (m *minter) mint() (block uint64) {
	receipt, err := m.owner.SendAndWait(m.t.Context(), m.call())
	require.NoError(m.t, err)
	return receipt.Block
}

// mintInOneBlock mines one event into one block of a chain that is on Hold.
func (m *minter) mintInOneBlock() {
	direct := chain.NewClient(m.Config(), chain.Deps{Key: m.Keys[1]})
	defer direct.Close()
	head, err := direct.Head(m.t.Context())
	require.NoError(m.t, err)
	require.NoError(m.t, chain.NewSender(direct).Send(m.t.Context(), head, chain.Owner{Key: "mint"}, chain.Step{Calls: []chain.Call{m.call()}}))
	testenv.WaitUntil(m.t, "the node holds it", func() bool { return m.HasPendingTransaction(chaintest.Address(m.Keys[1])) })
	m.Mine(1)
}

func (m *minter) syncUntil(isExpected func(chain.Head) bool) (numbers []int64) {
	var snapshot *chain.Snapshot
	testenv.WaitUntil(m.t, "the follower has caught up", func() bool {
		var err error
		snapshot, err = m.follower.Sync(m.t.Context())
		return err == nil && isExpected(snapshot.Head)
	})
	logs, err := m.follower.History(m.t.Context(), snapshot, mints)
	require.NoError(m.t, err)
	for _, log := range logs {
		if transfer, err := chain.ERC20.UnpackTransferEvent(&log); err == nil {
			numbers = append(numbers, transfer.Value.Int64())
		}
	}
	return numbers
}

func (m *minter) syncSafe(block uint64) []int64 {
	return m.syncUntil(func(head chain.Head) bool { return head.Safe.Number >= block })
}

func (m *minter) syncToTip() []int64 {
	var tip struct{ Hash common.Hash }
	require.NoError(m.t, m.Eth.Client().Call(&tip, getBlock, "latest", false))
	return m.syncUntil(func(head chain.Head) bool { return head.Hash == tip.Hash })
}

type logQuery struct {
	Address   common.Address `json:"address"`
	FromBlock hexutil.Uint64 `json:"fromBlock"`
	ToBlock   hexutil.Uint64 `json:"toBlock"`
}

func (q logQuery) blocks() uint64 { return uint64(q.ToBlock-q.FromBlock) + 1 }

func TestARejectedLogRangeIsHalvedWhateverTheMessage(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		m := r.newMinter()
		m.mint()
		r.Mine(10)
		last := m.mint()
		r.deps.Ledger = nil
		closed := chaintest.NewProxy(t, r.URL)
		closed.InjectFault("", chaintest.Always, chaintest.Fault{Status: http.StatusTooManyRequests})
		for i, refusal := range []chaintest.Fault{
			{Error: &chaintest.Error{Code: -32005, Message: "query returned more than 10000 results"}},
			{Error: &chaintest.Error{Code: -32600, Message: "Under the Free tier plan, you can make requests with up to a 10 block range"}},
			{Error: &chaintest.Error{Code: -32602, Message: "zu viele Blöcke"}},
			{Error: &chaintest.Error{Code: 3, Message: "reverted to the default limit"}},
			{Status: http.StatusRequestEntityTooLarge},
			{Drop: true},
		} {
			stop := r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
				if call.Method == getLogs && chaintest.Param[logQuery](call, 0).blocks() > 3 {
					return &refusal
				}
				return nil
			})
			r.cfg.RPCURLs = []string{closed.URL, r.proxy.URL}[min(i, 1):] // the first time, behind a node that is down
			m.restart()
			require.Equal(t, m.minted, m.syncSafe(last))
			stop()
		}
	})
}

func TestAnErrorNeverMovesTheCursor(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		m := r.newMinter()
		m.syncSafe(m.mint())
		for _, fault := range []chaintest.Fault{
			{Error: &chaintest.Error{Code: -32000, Message: "busy"}}, {Result: json.RawMessage("null")}, {Status: http.StatusTooManyRequests},
		} {
			stop := r.proxy.InjectFault(getLogs, chaintest.Always, fault)
			block := m.mint()
			testenv.WaitUntil(t, "the event is safe", func() bool { return r.waitForHead().Safe.Number >= block })
			_, err := m.follower.Sync(t.Context())
			require.Error(t, err)
			stop()
			require.Equal(t, m.minted, m.syncSafe(block))
			m.restart()
		}
	})
}

func TestEventsFollowTheChainThroughReorganisations(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		m := r.newMinter()
		r.proxy.RepeatLogs()
		m.syncSafe(m.mint())
		r.PauseMining()
		m.mintInOneBlock()
		require.Equal(t, []int64{1, 2}, m.syncToTip())
		r.Reorg(1)
		require.Equal(t, []int64{1}, m.syncToTip())

		m.mintInOneBlock()
		require.Equal(t, []int64{1, 3}, m.syncToTip())
		r.Reorg(1) // this one is over before the next look
		m.mintInOneBlock()
		r.Mine(chaintest.Confirmations + 1)
		require.Equal(t, []int64{1, 4}, m.syncToTip())

		r.Reorg(chaintest.Confirmations + 2) // deeper than the config allows for
		m.mintInOneBlock()
		require.Equal(t, []int64{1, 5}, m.syncToTip())
		m.restart()
		require.Equal(t, []int64{1, 5}, m.syncToTip())
	})
}

func TestTheWalletsEventsAreRetainedAfterExpiry(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		r := newFixture(t, chaintest.Start(t, chaintest.Geth))
		r.deps.Ledger = ledgertest.Open(t, ledger.Options{Config: cfg})
		m := r.newMinter()
		m.lifetime = func([]types.Log) uint64 { return 0 }
		m.restart()
		m.syncSafe(m.mint())
		m.syncSafe(m.mint())
		m.restart()
		require.Equal(t, m.minted, m.syncSafe(0))
		snapshot, err := m.follower.Sync(t.Context())
		require.NoError(t, err)
		require.Empty(t, maps.Collect(snapshot.Subjects()))

		r.newPayment("stored").mustSend().waitUntilSettled(chain.Succeeded)
	})
}

// scaleBlockNumbers numbers the node's blocks n apart, and serves at most widest of them in a query. No node here can
// mine a day of Base's blocks in a test's time. It notes the lowest block that a query has asked for.
func scaleBlockNumbers(n, widest hexutil.Uint64, lowest *atomic.Uint64) chaintest.Rule {
	scale := func(object map[string]json.RawMessage, field string) {
		var number hexutil.Uint64
		_ = json.Unmarshal(object[field], &number)
		object[field] = chaintest.JSON(number * n)
	}
	return func(call chaintest.Call) *chaintest.Fault {
		switch call.Method {
		case getBlock:
			fault := chaintest.Fault{Rewrite: chaintest.Edit(func(header *map[string]json.RawMessage) { scale(*header, "number") })}
			if chaintest.Param[string](call, 0) != "latest" {
				fault.Params = []json.RawMessage{chaintest.JSON(chaintest.Param[hexutil.Uint64](call, 0) / n), chaintest.JSON(false)}
			}
			return &fault
		case getLogs:
			query := chaintest.Param[logQuery](call, 0)
			lowest.Store(min(lowest.Load(), uint64(query.FromBlock)))
			if query.blocks() > uint64(widest) {
				return &chaintest.Fault{Error: &chaintest.Error{Code: -32602, Message: "block range is too wide"}}
			}
			if query.FromBlock, query.ToBlock = (query.FromBlock+n-1)/n, query.ToBlock/n; query.FromBlock > query.ToBlock {
				return &chaintest.Fault{Result: json.RawMessage("[]")}
			}
			return &chaintest.Fault{Params: []json.RawMessage{chaintest.JSON(query)}, Rewrite: chaintest.Edit(func(logs *[]map[string]json.RawMessage) {
				for _, log := range *logs {
					scale(log, "blockNumber")
				}
			})}
		}
		return nil
	}
}

func TestAScanResumesAfterADayOfBlocks(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		const day, apart, widest = 432_000, 9000, 500
		m := r.newMinter()
		var lowest atomic.Uint64
		r.proxy.AddRule(scaleBlockNumbers(apart, widest, &lowest))
		r.cfg.Confirmations = new(uint64(0))
		m.restart()
		stopped := m.mint() * apart
		require.Equal(t, m.minted, m.syncSafe(stopped))

		r.PauseMining()
		for end := r.readBlockNumber() + day/apart; r.readBlockNumber() < end; {
			m.mintInOneBlock()
			r.Mine(3)
		}
		lowest.Store(chain.NeverExpires)
		queries := r.proxy.CallCount(getLogs)
		m.restart()
		require.Equal(t, m.minted, m.syncToTip())
		require.Greater(t, lowest.Load(), stopped, "it must go on from its cursor")
		queries = r.proxy.CallCount(getLogs) - queries
		blocks := int(r.readBlockNumber()*apart - lowest.Load() + 1)
		t.Logf("%d blocks, %d events, %d queries", blocks, len(m.minted), queries)
		require.GreaterOrEqual(t, blocks, day)
		require.Less(t, queries, blocks/widest*3/2)
	})
}
