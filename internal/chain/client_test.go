package chain_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const getBlock = "eth_getBlockByNumber"

func (r *fixture) requireHeadAdvances() {
	r.t.Helper()
	target := r.readBlockNumber() + 3
	testenv.WaitUntil(r.t, "the head moves on", func() bool { return r.waitForHead().Number >= target })
}

// freezeHead makes the proxy a node that answers everything, and has stopped at the present block.
func (r *fixture) freezeHead() (stop func()) {
	frozen := hexutil.Uint64(r.readBlockNumber())
	return r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		switch {
		case call.Method != getBlock:
		case chaintest.Param[string](call, 0) == "latest":
			return &chaintest.Fault{Params: []json.RawMessage{chaintest.JSON(frozen), chaintest.JSON(false)}}
		case chaintest.Param[hexutil.Uint64](call, 0) > frozen:
			return &chaintest.Fault{Result: json.RawMessage("null")}
		}
		return nil
	})
}

func TestPollingFailsOverToTheNextURL(t *testing.T) {
	onEachNode(t, func(_ *testing.T, r *fixture) {
		r.cfg.RPCURLs = []string{r.proxy.URL, r.URL}
		every := func(fault chaintest.Fault) func() func() {
			return func() func() { return r.proxy.InjectFault("", chaintest.Always, fault) }
		}
		for _, fail := range []func() (stop func()){
			every(chaintest.Fault{Drop: true}),
			every(chaintest.Fault{Status: http.StatusOK, Body: "<html>Sign in</html>"}),
			every(chaintest.Fault{Error: &chaintest.Error{Code: -32005, Message: "daily limit reached"}}),
			every(chaintest.Fault{Delay: time.Hour}),
			r.freezeHead,
		} {
			r.restart()
			r.waitForHead()
			stop := fail()
			r.requireHeadAdvances()
			stop()
		}
	})
}

func TestAnUnresponsiveWebSocketDoesNotBlockPolling(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.cfg.RPCURLs = []string{chaintest.StartUnresponsiveWebSocket(t), r.URL}
		r.restart()
		r.requireHeadAdvances()
	})
}

func TestAWebSocketNotificationTriggersAPoll(t *testing.T) {
	onEachNode(t, func(_ *testing.T, r *fixture) {
		r.cfg.RPCURLs, r.cfg.PollInterval = []string{r.WSURL}, time.Hour
		r.restart()
		first := r.waitForHead()
		for r.waitForHead().Number == first.Number {
			<-r.client.Changed()
		}
	})
}

func TestAReadFromALaggingNodeFails(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.PauseMining()
		unfreeze := r.freezeHead()
		r.Mine(2)
		direct := chain.NewClient(r.Config(), r.deps)
		defer direct.Close()
		head, err := direct.Head(t.Context())
		require.NoError(t, err)
		_, err = r.client.ReadAllLogs(t.Context(), head, chain.Filter{Address: r.wallet}, 0, head.Number)
		require.ErrorContains(t, err, "does not have the latest block")

		unfreeze()
		testenv.WaitUntil(t, "it has caught up", func() bool { return r.waitForHead().Hash == head.Hash })
		seen, polls := r.waitForHead().SeenAt, r.proxy.CallCount(getBlock)
		testenv.WaitUntil(t, "it has polled again", func() bool { r.waitForHead(); return r.proxy.CallCount(getBlock) > polls })
		require.Equal(t, seen, r.waitForHead().SeenAt, "a poll that finds no new block must not make the head look young")
	})
}

func TestTheNodesSafeTagIsUsedByDefault(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		r.PauseMining()
		r.Mine(40)
		r.cfg.Confirmations = nil
		r.restart()
		var expected struct{ Hash common.Hash }
		require.NoError(t, r.Eth.Client().Call(&expected, getBlock, "safe", false))
		require.Equal(t, expected.Hash, r.waitForHead().Safe.Hash)

		r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
			if chaintest.Param[string](call, 0) == "safe" {
				return &chaintest.Fault{Error: &chaintest.Error{Code: -32602, Message: "unknown block"}}
			}
			return nil
		})
		r.restart()
		_, err := r.client.Head(t.Context())
		require.ErrorContains(t, err, "set confirmations")
	})
}

func TestAnotherChainIsRefused(t *testing.T) {
	t.Parallel()
	r := newFixture(t, chaintest.Start(t, chaintest.Geth))
	r.cfg.RPCURLs = append(r.cfg.RPCURLs, chaintest.Start(t, chaintest.Geth).URL)
	r.restart()
	r.waitForHead()
	r.proxy.InjectFault("", chaintest.Always, chaintest.Fault{Drop: true})
	testenv.WaitUntil(t, "the twin is refused", func() bool {
		_, err := r.client.Head(t.Context())
		return err != nil && strings.Contains(err.Error(), "another genesis block")
	})

	r.cfg.RPCURLs, r.cfg.ChainID = []string{r.URL}, config.Base
	r.restart()
	_, err := r.client.Head(t.Context())
	require.ErrorIs(t, err, market.ErrMisconfigured)
	require.ErrorContains(t, err, "serves chain 1337, and chainId is 8453")
}

func TestAKeyInAURLAppearsNowhere(t *testing.T) {
	onEachNode(t, func(t *testing.T, r *fixture) {
		const key = "k3y0123456789abcdefXYZ"
		closed := httptest.NewServer(nil)
		closed.Close()
		elsewhere := chaintest.NewProxy(t, r.URL)
		redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
		defer redirecting.Close()
		r.proxy.InjectFault("", chaintest.Always, chaintest.Fault{Error: &chaintest.Error{Code: -32000, Message: "bad key " + key}})
		r.proxy.InjectFault("", 2, chaintest.Fault{Status: http.StatusUnauthorized, Body: "no such key: " + key})

		failing := []string{
			closed.URL + "/v2/" + key,
			closed.URL + "/?apikey=" + key,
			strings.Replace(closed.URL, "//", "//user:"+key+"@", 1),
			strings.Replace(closed.URL, "http", "ws", 1) + "/" + key,
			closed.URL + "/%zz" + key,
			redirecting.URL + "/" + key,
			r.proxy.URL + "/" + key,
		}
		var written bytes.Buffer
		r.deps.Log = zerolog.New(zerolog.SyncWriter(&written))
		r.cfg.RPCURLs = failing
		r.restart()
		_, err := r.client.Head(t.Context())
		require.ErrorContains(t, err, "RPC URL 7")
		require.NotContains(t, err.Error(), key)

		r.cfg.RPCURLs = slices.Concat(failing, []string{r.URL})
		r.restart()
		r.waitForHead()
		r.client.Close()
		require.Contains(t, written.String(), "changed RPC node")
		require.NotContains(t, written.String(), key)
		require.Zero(t, elsewhere.CallCount(""))
	})
}

func TestAReplyOver32MBIsRefused(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for chunk := []byte(`[{"id":1,"result":"`); ; chunk = bytes.Repeat([]byte("a"), 1<<20) {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}))
	defer endless.Close()
	client := chain.NewClient(config.Chain{RPCURLs: []string{endless.URL}}, chain.Deps{})
	defer client.Close()
	_, err := client.Head(context.Background())
	require.ErrorContains(t, err, "over 32 MB")
}

func TestGasIsPricedFromAFreshFeedOnly(t *testing.T) {
	t.Parallel()
	r := newFixture(t, chaintest.Start(t, chaintest.Geth))
	r.cfg.GasTokenUSD, r.cfg.GasTokenFeed = nil, common.Address{0xfe}
	price := func() (decimal.Decimal, error) {
		r.restart()
		return r.client.GasTokenUSD(t.Context(), r.waitForHead())
	}
	_, err := price()
	require.ErrorIs(t, err, market.ErrMisconfigured)

	feed := func(answer int64, age time.Duration) {
		word := func(n int64) []byte { return math.U256Bytes(big.NewInt(n)) }
		round := slices.Concat(word(7), word(answer), word(0), word(time.Now().Add(-age).Unix()), word(7))
		outputs := map[string]hexutil.Bytes{"0x313ce567": word(8), "0xfeaf968c": round}
		r.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
			if output := outputs[chaintest.Param[struct{ Data string }](call, 0).Data]; output != nil {
				return &chaintest.Fault{Result: chaintest.JSON(output)}
			}
			return nil
		})
	}
	feed(312345678901, time.Minute)
	rate, err := price()
	require.NoError(t, err)
	require.Equal(t, "3123.45678901", rate.String())
	begun := r.newPayment("begun").mustSend()

	for _, bad := range []struct {
		answer  int64
		age     time.Duration
		message string
	}{{0, 0, "says $0"}, {-1e8, 0, "says $-1"}, {3000e8, 3 * time.Hour, "stale"}} {
		feed(bad.answer, bad.age)
		_, err := price()
		require.ErrorIs(t, err, chain.ErrNoGasPrice)
		require.ErrorContains(t, err, bad.message)
	}
	require.ErrorIs(t, r.newPayment("new").send(), chain.ErrNoGasPrice)
	begun.step.Name = "finish"
	require.NoError(t, begun.send(), "an attempt in flight keeps its rate")
}

func TestTokens(t *testing.T) {
	t.Parallel()
	r := newFixture(t, chaintest.Start(t, chaintest.Geth))
	require.ErrorIs(t, r.client.CheckToken(t.Context(), r.waitForHead()), market.ErrMisconfigured)
	owner := r.deployToken()
	receipt, err := owner.SendAndWait(t.Context(), chain.Call{To: &r.cfg.Token, Data: chain.ERC20.PackMint(r.wallet, big.NewInt(1_000_001))})
	require.NoError(t, err)
	require.NoError(t, r.client.CheckToken(t.Context(), r.waitForHead()))

	transfers := chain.DecodeTransfers(r.cfg.Token, receipt.Logs)
	require.Len(t, transfers, 1)
	require.Equal(t, r.wallet, transfers[0].To)
	require.Equal(t, "1.000001", transfers[0].Amount.String())
	require.Empty(t, chain.DecodeTransfers(r.wallet, receipt.Logs), "another contract's event is no payment")

	r.proxy.InjectFault("eth_call", 1, chaintest.Fault{Result: chaintest.JSON(common.BigToHash(big.NewInt(18)))})
	require.ErrorContains(t, r.client.CheckToken(t.Context(), r.waitForHead()), "has 18 decimals")
}
