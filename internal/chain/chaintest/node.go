// Package chaintest gives tests a real chain in another process, go-ethereum or anvil, and a proxy
// that puts faults between it and the code under test.
package chaintest

import (
	"context"
	"crypto/ecdsa"
	"flag"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/testenv"
)

// Kind is a node implementation.
type Kind string

// The kinds. A test on Anvil skips where it is not installed.
const (
	Geth  Kind = "geth"
	Anvil Kind = "anvil"
)

const (
	// Confirmations is how deep Config calls a block safe. A reorganisation may be that deep.
	Confirmations = 2
	// PollInterval is Config's.
	PollInterval = 25 * time.Millisecond
	// BlockTime is how often a Node mines.
	BlockTime = 150 * time.Millisecond

	fundedKeys = 6
)

// Node is a chain that mines a block every BlockTime, until the test ends.
type Node struct {
	URL, WSURL string
	// Keys each hold 100 of the gas token.
	Keys []*ecdsa.PrivateKey
	// Eth is a direct client, to verify independently what the code under test reports.
	Eth *ethclient.Client
	// PID is that of a Geth node's process.
	PID int

	t           testing.TB
	driver      driver
	gasTokenUSD int64

	mining sync.Mutex // guards held and minBaseFee, and is locked while the chain is being changed
	paused bool
	// minBaseFee is the base fee, in wei, that SpikeBaseFee maintains. It is zero outside a spike.
	minBaseFee uint64
}

// driver controls one node implementation.
type driver interface {
	mine(blocks int) error
	dropPending() error
	advanceTime(d time.Duration) error
	reorg(depth int) error
	raiseBaseFee(wei uint64) error
	lowerBaseFee(wei uint64) error
}

// Main is a TestMain that runs more tests at once than there are cores, since these mostly wait for blocks.
// A -parallel flag still decides.
func Main(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

// OnEach runs a test on each kind of node, in parallel.
func OnEach(t *testing.T, test func(*testing.T, *Node)) {
	for _, kind := range []Kind{Geth, Anvil} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, Start(t, kind))
		})
	}
}

// Start starts a node. Geth is the test binary run again, which the race detector slows tenfold, so -short leaves it out.
func Start(t testing.TB, kind Kind) *Node {
	t.Helper()
	if kind == Geth {
		testenv.SkipIfShort(t)
	}
	n := &Node{t: t}
	var accounts []common.Address
	for range fundedKeys {
		key, err := crypto.GenerateKey()
		require.NoError(t, err)
		n.Keys, accounts = append(n.Keys, key), append(accounts, Address(key))
	}
	if kind == Anvil {
		n.startAnvil(accounts)
	} else {
		n.startGeth(accounts)
	}

	ctx, stop := context.WithCancel(context.Background())
	var miner sync.WaitGroup
	miner.Go(func() { n.runMiner(ctx) })
	t.Cleanup(func() { stop(); miner.Wait() })
	return n
}

func (n *Node) connect(address string) {
	n.URL, n.WSURL = "http://"+address, "ws://"+address
	var err error
	n.Eth, err = ethclient.Dial(n.URL)
	require.NoError(n.t, err)
	n.t.Cleanup(n.Eth.Close)
}

func (n *Node) runMiner(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(BlockTime):
		}
		n.mining.Lock()
		if !n.paused {
			if err := n.mineNextBlock(); err != nil {
				n.t.Errorf("mine a block: %v", err)
			}
		}
		n.mining.Unlock()
	}
}

func (n *Node) mineNextBlock() error {
	if n.minBaseFee > 0 {
		return n.driver.raiseBaseFee(n.minBaseFee)
	}
	return n.driver.mine(1)
}

// Address is a key's address.
func Address(key *ecdsa.PrivateKey) common.Address { return crypto.PubkeyToAddress(key.PublicKey) }

// Config reaches the chain through the given URLs, or directly. It prices a transaction at about $0.001.
func (n *Node) Config(urls ...string) config.Chain {
	if len(urls) == 0 {
		urls = []string{n.URL}
	}
	return config.Chain{
		ChainID: devnet.ChainID, RPCURLs: urls, GasTokenUSD: new(decimal.NewFromInt(n.gasTokenUSD)),
		Confirmations: new(uint64(Confirmations)), PollInterval: PollInterval,
	}
}

func (n *Node) withMiningLock(do func() error) {
	n.t.Helper()
	n.mining.Lock()
	defer n.mining.Unlock()
	require.NoError(n.t, do())
}

// PauseMining pauses automatic mining.
func (n *Node) PauseMining() { n.withMiningLock(func() error { n.paused = true; return nil }) }

// ResumeMining resumes automatic mining.
func (n *Node) ResumeMining() { n.withMiningLock(func() error { n.paused = false; return nil }) }

// Mine seals that many blocks now.
func (n *Node) Mine(blocks int) { n.withMiningLock(func() error { return n.driver.mine(blocks) }) }

// DropPending drops the pending transactions.
func (n *Node) DropPending() { n.withMiningLock(n.driver.dropPending) }

// AdvanceTime drops the pending transactions, and advances the chain's clock by d.
func (n *Node) AdvanceTime(d time.Duration) {
	n.withMiningLock(func() error { return n.driver.advanceTime(d) })
}

// Reorg replaces the last depth blocks with empty ones, and drops their transactions.
func (n *Node) Reorg(depth int) { n.withMiningLock(func() error { return n.driver.reorg(depth) }) }

// RaiseBaseFee mines until the base fee is at least wei. It falls again with each block, so PauseMining first.
func (n *Node) RaiseBaseFee(wei uint64) {
	n.withMiningLock(func() error { return n.driver.raiseBaseFee(wei) })
}

// SpikeBaseFee keeps the base fee at wei or more while blocks are mined. restore lowers it to its previous level.
// Anvil changes the fee in one block. Geth needs about 20 blocks for each factor of ten.
func (n *Node) SpikeBaseFee(wei uint64) (restore func()) {
	head, err := n.Eth.HeaderByNumber(n.t.Context(), nil)
	require.NoError(n.t, err)
	n.withMiningLock(func() error { n.minBaseFee = wei; return n.driver.raiseBaseFee(wei) })
	return func() {
		n.withMiningLock(func() error { n.minBaseFee = 0; return n.driver.lowerBaseFee(head.BaseFee.Uint64()) })
	}
}

// HasPendingTransaction reports whether the node has an executable pending transaction from account.
func (n *Node) HasPendingTransaction(account common.Address) bool {
	mined, err := n.Eth.NonceAt(n.t.Context(), account, nil)
	require.NoError(n.t, err)
	pending, err := n.Eth.PendingNonceAt(n.t.Context(), account)
	require.NoError(n.t, err)
	return pending > mined
}
