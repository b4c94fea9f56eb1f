package chaintest

import (
	"bufio"
	"errors"
	"io"
	"math/big"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/testenv"
)

// anvilGasTokenUSD makes up for anvil's tip of a whole gwei.
const anvilGasTokenUSD = 9

type anvilDriver struct{ node *rpc.Client }

func (n *Node) startAnvil(accounts []common.Address) {
	process := exec.Command(testenv.RequireProgram(n.t, "anvil"), "--host", "127.0.0.1", "--port", "0", "--no-mining", "--accounts", "0",
		"--chain-id", strconv.Itoa(devnet.ChainID), "--base-fee", "1000", "--cache-path", n.t.TempDir())
	out, err := process.StdoutPipe()
	require.NoError(n.t, err)
	require.NoError(n.t, process.Start())
	n.t.Cleanup(func() {
		// The npm package starts anvil through a script, which can pass on an interrupt but not a kill.
		if process.Process.Signal(os.Interrupt) != nil {
			_ = process.Process.Kill()
		}
		_ = process.Wait()
	})

	var address string
	for lines := bufio.NewScanner(out); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "Listening on ")
	}
	require.NotEmpty(n.t, address, "anvil ended before it listened")
	go func() { _, _ = io.Copy(io.Discard, out) }()

	n.connect(address)
	funds := (*hexutil.Big)(new(big.Int).Mul(big.NewInt(100), big.NewInt(params.Ether)))
	require.NoError(n.t, n.Eth.Client().Call(nil, "anvil_setLoggingEnabled", false))
	for _, account := range accounts {
		require.NoError(n.t, n.Eth.Client().Call(nil, "anvil_setBalance", account, funds))
	}
	n.driver, n.gasTokenUSD = anvilDriver{n.Eth.Client()}, anvilGasTokenUSD
	require.NoError(n.t, n.driver.mine(1))
}

func (a anvilDriver) mine(blocks int) error { return a.node.Call(nil, "anvil_mine", blocks) }
func (a anvilDriver) dropPending() error    { return a.node.Call(nil, "anvil_dropAllTransactions") }

func (a anvilDriver) advanceTime(d time.Duration) error {
	return errors.Join(a.dropPending(), a.node.Call(nil, "evm_increaseTime", int64(d/time.Second)), a.mine(1))
}

func (a anvilDriver) reorg(depth int) error {
	return errors.Join(a.dropPending(), a.node.Call(nil, "anvil_reorg", depth, []string{}))
}

func (a anvilDriver) raiseBaseFee(wei uint64) error {
	return errors.Join(a.node.Call(nil, "anvil_setNextBlockBaseFeePerGas", hexutil.Uint64(wei)), a.mine(1))
}

func (a anvilDriver) lowerBaseFee(wei uint64) error { return a.raiseBaseFee(wei) }
