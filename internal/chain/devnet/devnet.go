// Package devnet runs a go-ethereum chain inside the process. It lives in memory, has no peers,
// and is reached like any other chain: over JSON-RPC, on loopback.
package devnet

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/catalyst"
	"github.com/ethereum/go-ethereum/eth/ethconfig"
	"github.com/ethereum/go-ethereum/eth/filters"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
)

const (
	// ChainID is the id of every devnet. Their genesis hashes distinguish them.
	ChainID = 1337
	// GasTokenUSD is the fixed price of the gas token.
	GasTokenUSD = 3000
	// tipWei prices 100,000 gas at $0.0009, like Base. The base fee cannot: it decays on a quiet chain.
	tipWei = 3_000_000
	// fundsETH is what each funded key starts with.
	fundsETH = 100
)

// Options configure a chain. The zero value is the practice market's configuration.
type Options struct {
	// Keys is how many funded keys to make.
	Keys int
	// Fund lists further accounts that start with gas.
	Fund []common.Address
	// Port is the loopback port to listen on. Zero picks a free one.
	Port int
	// BlockTime is how often waiting transactions are mined. Zero means 200 ms.
	BlockTime time.Duration
	// IdleTime is the block interval while no transaction is pending. Zero means 5 s.
	IdleTime time.Duration
}

// Chain is a running devnet.
type Chain struct {
	// URL and WSURL are its HTTP and WebSocket endpoints.
	URL, WSURL string
	// Genesis is the hash of its first block, which no other chain shares.
	Genesis common.Hash
	// Keys are funded with gas.
	Keys []*ecdsa.PrivateKey

	stack   *node.Node
	backend *eth.Ethereum

	mining sync.Mutex // guards beacon and held
	beacon *catalyst.SimulatedBeacon
	paused bool

	stop  chan struct{}
	miner sync.WaitGroup
}

// Start makes a new chain and begins to mine.
func Start(options Options) (*Chain, error) {
	c := &Chain{stop: make(chan struct{})}
	funded := append([]common.Address(nil), options.Fund...)
	for range options.Keys {
		key, err := crypto.GenerateKey()
		if err != nil {
			return nil, err
		}
		c.Keys = append(c.Keys, key)
		funded = append(funded, crypto.PubkeyToAddress(key.PublicKey))
	}
	var err error
	if c.stack, err = node.New(nodeConfig(options.Port)); err != nil {
		return nil, fmt.Errorf("make the practice chain: %w", err)
	}
	if err := c.serve(ethConfig(funded)); err != nil {
		return nil, errors.Join(fmt.Errorf("start the practice chain: %w", err), c.stack.Close())
	}
	c.miner.Go(func() {
		c.runMiner(cmp.Or(options.BlockTime, 200*time.Millisecond), cmp.Or(options.IdleTime, 5*time.Second))
	})
	return c, nil
}

func (c *Chain) serve(settings *ethconfig.Config) (err error) {
	if c.backend, err = eth.New(c.stack, settings); err != nil {
		return err
	}
	logs := filters.NewFilterSystem(c.backend.APIBackend, filters.Config{})
	c.stack.RegisterAPIs([]rpc.API{{Namespace: "eth", Service: filters.NewFilterAPI(logs)}})
	if err := c.stack.Start(); err != nil {
		return err
	}
	if c.beacon, err = catalyst.NewSimulatedBeacon(0, common.Address{}, c.backend); err != nil {
		return err
	}
	c.URL, c.WSURL, c.Genesis = c.stack.HTTPEndpoint(), c.stack.WSEndpoint(), c.backend.BlockChain().Genesis().Hash()
	// Until there is a block to index, the node answers every receipt query with an error.
	c.beacon.Commit()
	return nil
}

// Config returns a market's settings for this chain, except the token.
func (c *Chain) Config() config.Chain {
	return config.Chain{
		ChainID:       ChainID,
		RPCURLs:       []string{c.URL},
		GasTokenUSD:   new(decimal.NewFromInt(GasTokenUSD)),
		Confirmations: new(uint64(0)),
		PollInterval:  100 * time.Millisecond,
	}
}

// Close stops the chain and discards its state.
func (c *Chain) Close() error {
	close(c.stop)
	c.miner.Wait()
	return errors.Join(c.beacon.Stop(), c.stack.Close())
}

func nodeConfig(port int) *node.Config {
	const loopback = "127.0.0.1"
	modules := []string{"eth", "net", "web3"}
	settings := node.DefaultConfig
	settings.DataDir = ""
	settings.P2P = p2p.Config{NoDiscovery: true, NoDial: true}
	settings.HTTPHost, settings.HTTPPort, settings.HTTPModules = loopback, port, modules
	settings.WSHost, settings.WSPort, settings.WSModules = loopback, port, modules
	return &settings
}

func ethConfig(funded []common.Address) *ethconfig.Config {
	rules := *params.AllDevChainProtocolChanges
	rules.AmsterdamTime, rules.BogotaTime = nil, nil // these forks price gas differently from Base
	accounts := core.SystemContractAllocs()
	for _, account := range funded {
		accounts[account] = types.Account{Balance: new(big.Int).Mul(big.NewInt(fundsETH), big.NewInt(params.Ether))}
	}
	settings := ethconfig.Defaults
	settings.Genesis = &core.Genesis{
		Config:    &rules,
		Alloc:     accounts,
		GasLimit:  settings.Miner.GasCeil,
		BaseFee:   big.NewInt(tipWei / 10),
		Timestamp: uint64(time.Now().Unix()) - 1,
		ExtraData: []byte(rand.Text()),
	}
	settings.SyncMode = ethconfig.FullSync
	settings.LogNoHistory = true
	settings.TransactionHistory = 0 // keep every receipt
	settings.DatabaseCache, settings.TrieCleanCache, settings.TrieDirtyCache, settings.SnapshotCache = 16, 4, 4, 4
	settings.TxPool.NoLocals, settings.TxPool.PriceLimit = true, tipWei
	settings.Miner.GasPrice, settings.GPO.MaxPrice = big.NewInt(tipWei), big.NewInt(tipWei)
	return &settings
}
