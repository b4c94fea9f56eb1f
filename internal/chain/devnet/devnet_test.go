package devnet_test

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/devnet"
)

func start(t *testing.T, options devnet.Options) *devnet.Chain {
	net, err := devnet.Start(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, net.Close()) })
	return net
}

func TestEachChainHasItsOwnGenesis(t *testing.T) {
	require.NotEqual(t, start(t, devnet.Options{}).Genesis, start(t, devnet.Options{}).Genesis)
}

func TestItMinesWhatIsSentAtBasesPrice(t *testing.T) {
	net := start(t, devnet.Options{Keys: 1})
	for _, url := range []string{net.URL, net.WSURL} {
		require.Contains(t, url, "://127.0.0.1:")
		cfg := net.Config()
		cfg.RPCURLs = []string{url}
		client := chain.NewClient(cfg, chain.Deps{Key: net.Keys[0]})
		t.Cleanup(client.Close)

		about100kGas := []byte(strings.Repeat("x", 2000))
		receipt, err := chain.NewSender(client).SendAndWait(t.Context(), chain.Call{To: &common.Address{0xaa}, Data: about100kGas})
		require.NoError(t, err)
		require.InDelta(t, 0.001, chain.WeiToEther(receipt.FeeWei).InexactFloat64()*devnet.GasTokenUSD, 0.0002)
		head, err := client.Head(t.Context())
		require.NoError(t, err)
		require.Equal(t, net.Genesis.Hex(), head.Chain)
	}
}
