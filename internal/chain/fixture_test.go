package chain_test

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestMain(m *testing.M) { chaintest.Main(m) }

// fixture is a wallet with a ledger that reaches a node through a proxy.
type fixture struct {
	*chaintest.Node
	t      *testing.T
	proxy  *chaintest.Proxy
	cfg    config.Market
	deps   chain.Deps
	wallet common.Address
	client *chain.Client
	sender *chain.Sender
}

func newFixture(t *testing.T, node *chaintest.Node) *fixture {
	r := &fixture{Node: node, t: t, proxy: chaintest.NewProxy(t, node.URL), wallet: chaintest.Address(node.Keys[0])}
	r.cfg = config.Market{Name: "test", Chain: node.Config(r.proxy.URL)}
	r.deps = chain.Deps{Ledger: ledgertest.New(t), Key: node.Keys[0], Log: zerolog.New(zerolog.NewTestWriter(t))}
	r.restart()
	return r
}

func onEachNode(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	chaintest.OnEach(t, func(t *testing.T, node *chaintest.Node) { test(t, newFixture(t, node)) })
}

// restart forgets all but the ledger, and takes up any change to cfg.
func (r *fixture) restart() {
	if r.client != nil {
		r.client.Close()
	}
	r.client = chain.NewClient(r.cfg.Chain, r.deps)
	r.sender = chain.NewSender(r.client)
	r.t.Cleanup(r.client.Close)
}

func (r *fixture) waitForHead() (head chain.Head) {
	testenv.WaitUntil(r.t, "there is a head", func() bool {
		var err error
		head, err = r.client.Head(r.t.Context())
		return err == nil
	})
	return head
}

func (r *fixture) readBlockNumber() uint64 {
	number, err := r.Eth.BlockNumber(r.t.Context())
	require.NoError(r.t, err)
	return number
}

func (r *fixture) openBudget(id string) *ledger.BudgetAccount {
	account, err := r.deps.Ledger.OpenAccount(r.t.Context(), ledger.AccountSpec{ID: id, Kind: ledger.TryAccount})
	require.NoError(r.t, err)
	return account
}

func (r *fixture) readBalance(account common.Address) *big.Int {
	wei, err := r.Eth.BalanceAt(r.t.Context(), account, nil)
	require.NoError(r.t, err)
	return wei
}

func (r *fixture) readNonce() uint64 {
	nonce, err := r.Eth.NonceAt(r.t.Context(), r.wallet, nil)
	require.NoError(r.t, err)
	return nonce
}

// deployToken makes the play token both cfg's token and its contract, and returns its owner's direct line.
func (r *fixture) deployToken() *chain.Sender {
	direct := chain.NewClient(r.Config(), chain.Deps{Key: r.Keys[1]})
	r.t.Cleanup(direct.Close)
	owner := chain.NewSender(direct)
	token, _, err := owner.Deploy(r.t.Context(), contracts.PlayTokenMetaData.Bin, nil)
	require.NoError(r.t, err)
	r.cfg.Token, r.cfg.Address = token, token
	r.restart()
	return owner
}
