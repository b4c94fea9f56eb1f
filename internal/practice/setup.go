package practice

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/timeutil"
)

const (
	// actorPollInterval applies to the poster, rivals and judge, and setupPollInterval during startup.
	actorPollInterval = 100 * time.Millisecond
	setupPollInterval = 10 * time.Millisecond
	// actorConfirmations is the deepest reorg that the actors follow without reading the chain again.
	actorConfirmations = 32
)

// actorFundsUSD is more than a poster or a rival can spend.
var actorFundsUSD = decimal.New(1, 18)

// participantKeys holds every participant's key. The poster also owns the token and is the treasury.
type participantKeys struct {
	poster, judge, agent *ecdsa.PrivateKey
	rivals               []*ecdsa.PrivateKey
}

func generateParticipantKeys(rivals int) (_ participantKeys, err error) {
	keys := make([]*ecdsa.PrivateKey, 3+rivals)
	for i := range keys {
		keys[i], err = crypto.GenerateKey()
		if err != nil {
			return participantKeys{}, err
		}
	}
	return participantKeys{poster: keys[0], judge: keys[1], agent: keys[2], rivals: keys[3:]}, nil
}

func deriveAddresses(keys ...*ecdsa.PrivateKey) []common.Address {
	all := make([]common.Address, len(keys))
	for i, key := range keys {
		all[i] = crypto.PubkeyToAddress(key.PublicKey)
	}
	return all
}

// deployMarket sets up the contracts and funds the participants. It returns the agent's config for the market.
func deployMarket(ctx context.Context, options Options, keys participantKeys) (config.Market, error) {
	m := config.Market{
		Name: cmp.Or(options.Market.Name, string(config.PracticeMarket)), PlayMoney: true,
		Chain: (&devnet.Chain{URL: options.NodeURL}).Config(), Contract: config.Contract{Judges: deriveAddresses(keys.judge)},
	}
	agentPollInterval := m.PollInterval
	m.PollInterval = setupPollInterval
	spenders := append(deriveAddresses(keys.rivals...), deriveAddresses(keys.poster)...)
	var err error
	m.ChainID, err = distributeGas(ctx, m.Chain, options.NodeKey, append(deriveAddresses(keys.judge, keys.agent), spenders...))
	if err != nil {
		return m, fmt.Errorf("fund the participants with gas: %w", err)
	}
	deps := chain.Deps{Key: keys.poster}
	m, err = promptmarket.Deploy(ctx, m, deps, promptmarket.DeployOptions{FeeUSD: options.Market.FeeUSD})
	if err != nil {
		return m, fmt.Errorf("deploy the contracts: %w", err)
	}
	owner := promptmarket.NewOperator(m, deps)
	agentFundsUSD := options.Market.FeeUSD.Add(decimal.NewFromInt(1)).Shift(3) // a thousand fees and bonds
	m.PollInterval = agentPollInterval
	return m, errors.Join(owner.Mint(ctx, actorFundsUSD, spenders...), owner.Mint(ctx, agentFundsUSD, deriveAddresses(keys.agent)...), owner.Close())
}

// distributeGas splits half of a key's gas among the accounts, and returns the id of the node's chain.
func distributeGas(ctx context.Context, cfg config.Chain, key *ecdsa.PrivateKey, accounts []common.Address) (uint64, error) {
	node, err := ethclient.DialContext(ctx, cfg.RPCURLs[0])
	if err != nil {
		return 0, err
	}
	defer node.Close()
	id, idErr := node.ChainID(ctx)
	balance, balanceErr := node.BalanceAt(ctx, deriveAddresses(key)[0], nil)
	if err := cmp.Or(idErr, balanceErr); err != nil {
		return 0, err
	}
	cfg.ChainID = id.Uint64()
	share := balance.Div(balance, big.NewInt(int64(2*len(accounts))))
	calls := make([]chain.Call, len(accounts))
	for i := range accounts {
		calls[i] = chain.Call{To: &accounts[i], Value: share}
	}
	client := chain.NewClient(cfg, chain.Deps{Key: key})
	defer client.Close()
	_, err = chain.NewSender(client).SendAndWait(ctx, calls...)
	return cfg.ChainID, err
}

// newOperator creates an actor's client, which closes with the server. It logs nothing: its
// warnings are worded for the agent's operator, and an actor reports its own failures.
func (s *Server) newOperator(key *ecdsa.PrivateKey, pollInterval time.Duration) *promptmarket.Operator {
	m := s.market
	m.PollInterval, m.Confirmations = pollInterval, new(uint64(actorConfirmations))
	operator := promptmarket.NewOperator(m, chain.Deps{Key: key})
	s.closers = append(s.closers, operator.Close)
	return operator
}

// startFastMining mines a block every setupPollInterval until stop is called, which shortens startup.
func startFastMining(node *devnet.Chain) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var miner sync.WaitGroup
	miner.Go(func() {
		for timeutil.Sleep(ctx, setupPollInterval) == nil {
			node.Mine(1)
		}
	})
	return func() {
		cancel()
		miner.Wait()
	}
}
