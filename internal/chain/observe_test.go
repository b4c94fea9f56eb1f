package chain_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
)

func TestAnObserverReceivesEachNodesResponseClass(t *testing.T) {
	t.Parallel()
	r := newFixture(t, chaintest.Start(t, chaintest.Geth))
	r.cfg.RPCURLs = []string{r.proxy.URL, r.URL}
	for expected, fault := range map[chain.ResponseClass]chaintest.Fault{
		chain.ResponseFailed:   {Status: http.StatusTooManyRequests, Body: "slow down"},
		chain.ResponseRejected: {Error: &chaintest.Error{Code: -32005, Message: "daily limit reached"}},
		chain.ResponseOK:       {Error: &chaintest.Error{Code: 3, Message: "execution reverted"}},
	} {
		r.cfg.PollInterval = time.Minute // no background request reaches the observer
		r.restart()
		head, first := r.waitForHead(), map[int]chain.ResponseClass{}
		require.Equal(t, 2, r.client.ObserveNodes(func(position int, answer chain.ResponseClass, _ time.Duration) {
			if first[position] == "" {
				first[position] = answer
			}
		}))
		r.proxy.InjectFault("eth_call", 1, fault)
		err := r.client.Read(t.Context(), head, chain.NewCallRequest(new(hexutil.Bytes), head, r.wallet, nil))
		if expected == chain.ResponseOK {
			require.True(t, chain.IsRevert(err))
			require.Equal(t, map[int]chain.ResponseClass{1: expected}, first)
		} else {
			require.NoError(t, err)
			require.Equal(t, map[int]chain.ResponseClass{1: expected, 2: chain.ResponseOK}, first)
		}
	}
}
