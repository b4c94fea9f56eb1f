package promptmarket_test

import (
	"crypto/ecdsa"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

var usd = decimal.RequireFromString

const (
	reviewPeriod = 6 * time.Hour
	timeAllowed  = time.Hour
)

// fixture is a deployed market, with a poster who also judges, a rival, and the agent's wallet.
type fixture struct {
	*chaintest.Node
	t *testing.T
	// cfg is the agent's, which goes through the proxy.
	cfg           config.Market
	proxy         *chaintest.Proxy
	key           *ecdsa.PrivateKey
	wallet        common.Address
	poster, rival *promptmarket.Operator
	// direct reads the chain, and sends as the token's owner.
	direct *chain.Client
}

func newFixture(t *testing.T, node *chaintest.Node) *fixture {
	owner := chain.Deps{Key: node.Keys[0]}
	cfg := config.Market{Name: "board", Chain: node.Config()}
	cfg, err := promptmarket.Deploy(t.Context(), cfg, owner, promptmarket.DeployOptions{FeeUSD: usd("0.02"), ReviewPeriod: reviewPeriod})
	require.NoError(t, err)
	cfg.Judges = []common.Address{owner.Wallet()}

	w := &fixture{Node: node, t: t, cfg: cfg, proxy: chaintest.NewProxy(t, node.URL), key: node.Keys[1], wallet: chaintest.Address(node.Keys[1])}
	w.poster, w.rival = promptmarket.NewOperator(cfg, owner), promptmarket.NewOperator(cfg, chain.Deps{Key: node.Keys[2]})
	w.direct = chain.NewClient(cfg.Chain, owner)
	t.Cleanup(func() {
		w.direct.Close()
		require.NoError(t, w.poster.Close())
		require.NoError(t, w.rival.Close())
	})
	w.cfg.RPCURLs = []string{w.proxy.URL}
	require.NoError(t, w.poster.Mint(t.Context(), usd("100"), w.poster.Address(), w.rival.Address(), w.wallet))
	return w
}

func onEachNode(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	chaintest.OnEach(t, func(t *testing.T, node *chaintest.Node) { test(t, newFixture(t, node)) })
}

func posting(text string) promptmarket.Posting {
	return promptmarket.Posting{
		Document:  promptmarket.Document{Category: "DATA", Text: text},
		RewardUSD: usd("2.500001"), BondUSD: usd("0.1"), OpenFor: 24 * time.Hour, TimeAllowed: timeAllowed,
	}
}

func (w *fixture) post(text string) string {
	id, err := w.poster.Post(w.t.Context(), posting(text))
	require.NoError(w.t, err)
	return strconv.FormatUint(id, 10)
}

// waitForState waits until an operator sees a prompt in a state.
func (w *fixture) waitForState(o *promptmarket.Operator, id string, state promptmarket.State) (status promptmarket.PromptStatus) {
	testenv.WaitUntil(w.t, "the operator sees prompt "+id, func() bool {
		prompts, _ := o.ListPrompts(w.t.Context())
		i := slices.IndexFunc(prompts, func(s promptmarket.PromptStatus) bool { return strconv.FormatUint(s.ID, 10) == id && s.State == state })
		if i >= 0 {
			status = prompts[i]
		}
		return i >= 0
	})
	return status
}

func (w *fixture) judge(id string, pass bool) string {
	status := w.waitForState(w.poster, id, promptmarket.Submitted)
	require.NoError(w.t, w.poster.SubmitVerdict(w.t.Context(), status, pass))
	return status.Answer
}

func (w *fixture) reserveAsRival(id string) {
	require.NoError(w.t, w.rival.Reserve(w.t.Context(), w.waitForState(w.rival, id, promptmarket.Open)))
}

// head waits for the direct client to see the node's newest block.
func (w *fixture) head() (head chain.Head) {
	newest, err := w.Eth.BlockNumber(w.t.Context())
	require.NoError(w.t, err)
	testenv.WaitUntil(w.t, "the head is fresh", func() bool {
		head, err = w.direct.Head(w.t.Context())
		return err == nil && head.Number >= newest
	})
	return head
}

func (w *fixture) balance() chain.Funds {
	funds, err := w.direct.ReadBalance(w.t.Context(), w.head(), w.wallet)
	require.NoError(w.t, err)
	return funds
}

// callTokenAsOwner has the token's owner call it.
func (w *fixture) callTokenAsOwner(data []byte) {
	_, err := chain.NewSender(w.direct).SendAndWait(w.t.Context(), chain.Call{To: &w.cfg.Token, Data: data})
	require.NoError(w.t, err)
}

func (w *fixture) harness() conformance.Harness {
	return conformance.Harness{
		Key:  w.key,
		Open: func(deps chain.Deps) (market.Market, error) { return promptmarket.New(w.cfg, deps) },
		Post: w.post, Judge: w.judge, ReserveAsRival: w.reserveAsRival,
		ReadBalance:       func() (token, gas decimal.Decimal) { funds := w.balance(); return funds.Token, funds.Gas },
		InjectFaults:      w.proxy.InjectMixedFaults,
		ExpireReservation: func(string) { w.AdvanceTime(timeAllowed + time.Minute) },
		Cancel: func(id string) {
			require.NoError(w.t, w.poster.Withdraw(w.t.Context(), w.waitForState(w.poster, id, promptmarket.Open).ID))
		},
	}
}

func (w *fixture) newAgent() *conformance.Agent { return conformance.NewAgent(w.t, w.harness()) }

func TestSharedSuite(t *testing.T) {
	t.Parallel()
	for _, kind := range []chaintest.Kind{chaintest.Geth, chaintest.Anvil} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, func(t *testing.T) conformance.Harness { return newFixture(t, chaintest.Start(t, kind)).harness() })
		})
	}
}

func TestMain(m *testing.M) { chaintest.Main(m) }
