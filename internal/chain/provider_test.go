package chain_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/testenv"
)

func newAnvilFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, chaintest.Start(t, chaintest.Anvil))
}

// readBalances makes a read that is larger than any batch limit in these tests.
func (r *fixture) readBalances() {
	balances, requests := make([]hexutil.Big, 12), []rpc.BatchElem{}
	for i := range balances {
		requests = append(requests, chain.NewRequest(&balances[i], "eth_getBalance", r.wallet, "latest"))
	}
	require.NoError(r.t, r.client.Read(r.t.Context(), r.waitForHead(), requests...))
	for _, balance := range balances {
		require.Equal(r.t, r.readBalance(r.wallet), balance.ToInt())
	}
}

func TestBatchLimitsAreDetected(t *testing.T) {
	t.Parallel()
	replyWith := func(status int, format string) func(http.ResponseWriter, []chaintest.Call) {
		return func(w http.ResponseWriter, calls []chaintest.Call) {
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, format+"%.0[1]s", calls[0].ID)
		}
	}
	for name, provider := range map[string]struct {
		maxSize int
		reject  func(http.ResponseWriter, []chaintest.Call)
	}{
		"dRPC":        {3, replyWith(500, `[{"id":%s,"error":{"code":31,"message":"Batch of more than 3 requests are not allowed on free plan"}}]`)},
		"Base":        {3, replyWith(200, `{"id":null,"error":{"code":-32014,"message":"maximum 3 calls in 1 batch"}}`)},
		"go-ethereum": {2, replyWith(200, `[{"id":%s,"error":{"code":-32600,"message":"batch too large"}}]`)},
		"null id":     {4, replyWith(200, `[{"id":null,"error":{"code":-32600,"message":"no"}}]`)},
		"HTTP 413":    {3, replyWith(413, ``)},
		"no batches":  {0, replyWith(200, `{"id":null,"error":{"code":-32600,"message":"invalid request"}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newAnvilFixture(t)
			r.proxy.LimitBatches(provider.maxSize, provider.reject)
			r.readBalances()
			r.proxy.LimitBatches(provider.maxSize, func(http.ResponseWriter, []chaintest.Call) { t.Error("the detected limit was exceeded") })
			r.readBalances()
			r.newPayment("limited").mustSend().waitUntilSettled(chain.Succeeded)
		})
	}
}

func TestRateLimitsAreWaitedOutAndKeepTheLogRange(t *testing.T) {
	r := newAnvilFixture(t)
	r.Mine(50)
	for _, limit := range []struct {
		chaintest.Error
		recognised bool
	}{
		{chaintest.Error{Code: -32016, Message: "over rate limit"}, true},
		{chaintest.Error{Code: 429, Message: "Your app has exceeded its compute units per second capacity."}, true},
		{chaintest.Error{Code: -32012, Message: "credits limited to 6000/sec"}, true},
		{chaintest.Error{Code: -32005, Message: "project ID request rate exceeded"}, true},
		{chaintest.Error{Code: -32005, Message: "limit exceeded"}, false},
		{chaintest.Error{Code: -32000, Message: "bitte warten"}, false},
	} {
		head := r.waitForHead()
		stop := r.proxy.InjectFault(getLogs, 4, chaintest.Fault{Error: &limit.Error})
		_, err := r.client.ReadAllLogs(t.Context(), head, chain.Filter{Address: r.wallet}, 1, head.Number)
		require.Equal(t, limit.recognised, err == nil, "%s: %v", limit.Message, err)
		stop()

		queryCount := r.proxy.CallCount(getLogs)
		_, err = r.client.ReadAllLogs(t.Context(), head, chain.Filter{Address: r.wallet}, 1, head.Number)
		require.NoError(t, err)
		require.Equal(t, queryCount+1, r.proxy.CallCount(getLogs), "%s narrowed the range", limit.Message)
	}
}

func TestAReadLargerThanTheRateLimitCompletes(t *testing.T) {
	r := newAnvilFixture(t)
	r.PauseMining()
	r.waitForHead()
	var callCount int
	r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault { // each batch starts with its anchor block
		if callCount++; call.Method == getBlock {
			callCount = 1
		}
		if callCount > 5 {
			return &chaintest.Fault{Error: &chaintest.Error{Code: -32016, Message: "over rate limit"}}
		}
		return nil
	})
	r.readBalances()
}

func TestAPrunedNodeKeepsTheChainIdentity(t *testing.T) {
	r := newAnvilFixture(t)
	r.Mine(200)
	m := r.newMinter()
	m.syncSafe(m.mint())
	genesis := r.waitForHead().Chain

	for _, firstBlock := range []uint64{1, 190} {
		restore := r.proxy.PruneHistory(firstBlock)
		m.restart()
		require.Equal(t, genesis, r.waitForHead().Chain)
		require.Equal(t, m.minted, m.syncSafe(0))
		restore()
	}

	other := chaintest.Start(t, chaintest.Anvil)
	other.Mine(300)
	otherProxy := chaintest.NewProxy(t, other.URL)
	otherProxy.PruneHistory(100)
	r.cfg.RPCURLs = []string{otherProxy.URL}
	r.restart()
	otherChain := r.waitForHead().Chain
	require.NotEqual(t, genesis, otherChain)
	r.cfg.RPCURLs = []string{other.URL}
	r.restart()
	require.Equal(t, otherChain, r.waitForHead().Chain, "the identity changed once block 0 was available")

	r.cfg.RPCURLs = []string{r.proxy.URL, otherProxy.URL}
	r.restart()
	r.waitForHead()
	r.proxy.Blackout()
	var err error
	testenv.WaitUntil(t, "the cached head expires", func() bool { _, err = r.client.Head(t.Context()); return err != nil })
	require.ErrorContains(t, err, "another genesis block")
}

func TestAFirstScanStartsAtTheOldestBlockOfAPrunedNode(t *testing.T) {
	r := newAnvilFixture(t)
	r.Mine(20)
	r.proxy.PruneHistory(15)
	r.deps.Ledger = nil
	m := r.newMinter()
	last := m.mint()
	for _, startBlock := range []*uint64{nil, new(uint64(0))} {
		r.cfg.StartBlock = startBlock
		m.restart()
		require.Equal(t, m.minted, m.syncSafe(last))
	}
}

func TestAPrunedPublicChainHasItsKnownGenesisHash(t *testing.T) {
	r := newAnvilFixture(t)
	r.PauseMining()
	r.Mine(4)
	r.proxy.AddRule(scaleBlockNumbers(1_000_000, 500, new(atomic.Uint64)))
	r.proxy.PruneHistory(2)
	r.proxy.InjectFault("eth_chainId", chaintest.Always, chaintest.Fault{Result: chaintest.JSON(hexutil.Uint64(config.BaseSepolia))})
	r.cfg.ChainID = config.BaseSepolia
	r.restart()
	require.Equal(t, "0x0dcc9e089e30b90ddfc55be9a37dd15bc551aeee999d2e2b51414c54eaf934e4", r.waitForHead().Chain)
}

func TestAStalledReceiptIndexIsNotMistakenForAnotherProgram(t *testing.T) {
	r := newAnvilFixture(t)
	const getReceipt = "eth_getTransactionReceipt"
	restore := r.proxy.InjectFault(getReceipt, chaintest.Always, chaintest.Fault{Result: json.RawMessage("null")})
	p := r.newPayment("stalled").mustSend()
	// A missing receipt implies another program after three of these intervals.
	for start := time.Now(); time.Since(start) < 6*r.client.RefreshInterval(); time.Sleep(chaintest.PollInterval) {
		report, err := r.sender.Follow(t.Context(), r.waitForHead(), p.owner)
		require.NoError(t, err)
		require.Equal(t, chain.Pending, report.Steps[p.step.Name].State)
	}
	restore()
	p.waitUntilSettled(chain.Succeeded)
}
