package chaintest

import (
	"context"
	"crypto/ecdsa"
	"encoding/json"
	"io"
	"log"
	"math/big"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/devnet"
)

// nodeVariable holds the accounts to fund. A test binary that finds it set is the node, and runs no tests.
// That way go-ethereum needs neither installing nor building again.
const nodeVariable = "CHAINTEST_GETH_ACCOUNTS"

func init() {
	if accounts := os.Getenv(nodeVariable); accounts != "" {
		if err := serveGeth(accounts); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
}

// serveGeth reads control calls from standard input, so it exits whenever the test process does.
func serveGeth(accounts string) error {
	options := devnet.Options{Keys: 1}
	if err := json.Unmarshal([]byte(accounts), &options.Fund); err != nil {
		return err
	}
	chain, err := devnet.Start(options)
	if err != nil {
		return err
	}
	chain.SetMiningPaused(true)
	control := rpc.NewServer()
	if err := control.RegisterName("node", gethNode{chain}); err != nil {
		return err
	}
	control.ServeCodec(rpc.NewCodec(stdio{os.Stdin, os.Stdout}), 0)
	return nil
}

type stdio struct {
	io.Reader
	io.WriteCloser
}

func (stdio) SetWriteDeadline(time.Time) error { return nil }

// gethNode's exported methods are the control calls.
type gethNode struct{ *devnet.Chain }

// RaiseBaseFee mines full blocks until the base fee is at least wei, since go-ethereum cannot set it.
func (g gethNode) RaiseBaseFee(ctx context.Context, wei uint64) error {
	return g.mineUntil(ctx, func(client *ethclient.Client, head *types.Header, mined int) (bool, error) {
		if mined > 0 && head.BaseFee.Uint64() >= wei {
			return true, nil
		}
		if head.BaseFee.Uint64() >= 2*wei {
			return false, nil
		}
		return false, fillBlock(ctx, client, g.Keys[0], head)
	})
}

// LowerBaseFee mines until the base fee is at most wei.
func (g gethNode) LowerBaseFee(ctx context.Context, wei uint64) error {
	return g.mineUntil(ctx, func(_ *ethclient.Client, head *types.Header, _ int) (bool, error) {
		return head.BaseFee.Uint64() <= wei, nil
	})
}

// mineUntil calls prepare before each block, with the count of blocks mined so far, until it reports done.
func (g gethNode) mineUntil(ctx context.Context, prepare func(client *ethclient.Client, head *types.Header, mined int) (done bool, err error)) error {
	client, err := ethclient.Dial(g.URL)
	if err != nil {
		return err
	}
	defer client.Close()
	for mined := 0; ; mined++ {
		head, err := client.HeaderByNumber(ctx, nil)
		if err != nil {
			return err
		}
		if done, err := prepare(client, head, mined); done || err != nil {
			return err
		}
		g.Mine(1)
	}
}

func fillBlock(ctx context.Context, client *ethclient.Client, key *ecdsa.PrivateKey, head *types.Header) error {
	const burners = 4
	nonce, err := client.PendingNonceAt(ctx, Address(key))
	for i := uint64(0); i < burners && err == nil; i++ {
		// An invalid instruction uses up all the gas in no time.
		burn := &types.LegacyTx{Nonce: nonce + i, Gas: head.GasLimit / burners, GasPrice: new(big.Int).SetUint64(params.GWei + 2*head.BaseFee.Uint64()), Data: []byte{byte(vm.INVALID)}}
		err = client.SendTransaction(ctx, types.MustSignNewTx(key, types.LatestSignerForChainID(big.NewInt(devnet.ChainID)), burn))
	}
	return err
}

type gethDriver struct{ control *rpc.Client }

func (n *Node) startGeth(accounts []common.Address) {
	self, err := os.Executable()
	require.NoError(n.t, err)
	list, err := json.Marshal(accounts)
	require.NoError(n.t, err)
	process := exec.Command(self)
	process.Env, process.Stderr = append(os.Environ(), nodeVariable+"="+string(list)), os.Stderr
	in, err := process.StdinPipe()
	require.NoError(n.t, err)
	out, err := process.StdoutPipe()
	require.NoError(n.t, err)
	require.NoError(n.t, process.Start())
	n.PID = process.Process.Pid
	control, err := rpc.DialIO(context.Background(), out, in)
	require.NoError(n.t, err)
	n.t.Cleanup(func() {
		require.NoError(n.t, in.Close())
		require.NoError(n.t, process.Wait())
		control.Close()
	})

	var settings struct{ RPCURLs []string }
	require.NoError(n.t, control.Call(&settings, "node_config"))
	n.connect(strings.TrimPrefix(settings.RPCURLs[0], "http://"))
	n.driver, n.gasTokenUSD = gethDriver{control}, devnet.GasTokenUSD
}

func (g gethDriver) mine(blocks int) error             { return g.control.Call(nil, "node_mine", blocks) }
func (g gethDriver) dropPending() error                { return g.control.Call(nil, "node_forget") }
func (g gethDriver) advanceTime(d time.Duration) error { return g.control.Call(nil, "node_skip", d) }
func (g gethDriver) reorg(depth int) error             { return g.control.Call(nil, "node_reorg", depth) }
func (g gethDriver) raiseBaseFee(wei uint64) error {
	return g.control.Call(nil, "node_raiseBaseFee", wei)
}

func (g gethDriver) lowerBaseFee(wei uint64) error {
	return g.control.Call(nil, "node_lowerBaseFee", wei)
}
