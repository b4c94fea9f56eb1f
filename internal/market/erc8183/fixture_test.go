package erc8183_test

import (
	"crypto/ecdsa"
	"math/big"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/erc8183"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const jobLife = time.Hour

var escrow = contracts.NewJobEscrow()

// fixture is an escrow, a provider, and one other party who is both client and evaluator.
type fixture struct {
	t   *testing.T
	cfg config.Market
	// node is nil for a deployment that the test did not start.
	node *chaintest.Node
	// The adapter goes through proxy, and the test goes direct.
	proxy    *chaintest.Proxy
	direct   []string
	eth      *ethclient.Client
	reader   *chain.Client
	client   *ecdsa.PrivateKey
	provider *ecdsa.PrivateKey
	// sendMutex keeps the client's transactions apart, since fixtures may share its key.
	sendMutex *sync.Mutex
}

func newFixture(t *testing.T) *fixture { return newFixtureOn(t, chaintest.Start(t, chaintest.Geth)) }

func newFixtureOn(t *testing.T, node *chaintest.Node) *fixture {
	w := &fixture{t: t, node: node, eth: node.Eth, client: node.Keys[0], provider: node.Keys[1], sendMutex: new(sync.Mutex)}
	w.connect(node.Config())
	w.cfg.Token = w.deploy(contracts.PlayTokenMetaData.Bin, nil)
	w.cfg.Address = w.deploy(contracts.JobEscrowMetaData.Bin, escrow.PackConstructor(w.cfg.Token))
	w.send(w.toToken(chain.ERC20.PackMint(chaintest.Address(w.client), big.NewInt(1000e6))), w.setFees(250, 133))
	return w
}

var clientKeyMutex sync.Mutex

// newFixtureFromEnv joins the deployment that the variables name, with a new provider whose gas the client pays.
func newFixtureFromEnv(t *testing.T) *fixture {
	url := os.Getenv("ERC8183_RPC_URL")
	w := &fixture{t: t, sendMutex: &clientKeyMutex}
	var err error
	w.client, err = crypto.HexToECDSA(strings.TrimPrefix(os.Getenv("ERC8183_CLIENT_KEY"), "0x"))
	require.NoError(t, err, "ERC8183_CLIENT_KEY")
	require.True(t, common.IsHexAddress(os.Getenv("ERC8183_ADDRESS")), "ERC8183_ADDRESS")
	w.provider, err = crypto.GenerateKey()
	require.NoError(t, err)
	w.eth, err = ethclient.Dial(url)
	require.NoError(t, err)
	t.Cleanup(w.eth.Close)
	id, err := w.eth.ChainID(t.Context())
	require.NoError(t, err)

	w.connect(config.Chain{
		ChainID: id.Uint64(), RPCURLs: []string{url}, GasTokenUSD: new(decimal.NewFromInt(1)),
		Confirmations: new(uint64(chaintest.Confirmations)), PollInterval: 200 * time.Millisecond,
	})
	w.cfg.Address, w.cfg.StartBlock = common.HexToAddress(os.Getenv("ERC8183_ADDRESS")), new(w.head().Safe.Number)
	w.cfg.Token, err = chain.CallView(t.Context(), w.reader, w.head(), w.cfg.Address, escrow.PackPaymentToken(), escrow.UnpackPaymentToken)
	require.NoError(t, err)
	fees, err := w.reader.Fees(t.Context(), w.head())
	require.NoError(t, err)
	w.send(chain.Call{To: new(chaintest.Address(w.provider)), Value: fees.MaxCost(10_000_000, 250_000)})
	return w
}

func (w *fixture) connect(settings config.Chain) {
	w.reader = chain.NewClient(settings, chain.Deps{Key: w.client})
	w.t.Cleanup(w.reader.Close)
	w.direct, w.proxy = settings.RPCURLs, chaintest.NewProxy(w.t, settings.RPCURLs[0])
	w.cfg = config.Market{Kind: config.ERC8183, Name: "jobs", Chain: settings}
	w.cfg.RPCURLs, w.cfg.Judges, w.cfg.Margin = []string{w.proxy.URL}, []common.Address{chaintest.Address(w.client)}, decimal.New(5, -1)
}

func (w *fixture) head() chain.Head {
	head, err := w.reader.Head(w.t.Context())
	require.NoError(w.t, err)
	return head
}

// send has the client make calls, and returns once they are mined.
func (w *fixture) send(calls ...chain.Call) *chain.Receipt {
	w.t.Helper()
	w.sendMutex.Lock()
	defer w.sendMutex.Unlock()
	receipt, err := chain.NewSender(w.reader).SendAndWait(w.t.Context(), calls...)
	require.NoError(w.t, err)
	return receipt
}

func (w *fixture) deploy(bytecode string, arguments []byte) common.Address {
	return *w.send(chain.Call{Data: append(common.FromHex(bytecode), arguments...)}).Contract
}

func (w *fixture) toToken(data []byte) chain.Call  { return chain.Call{To: &w.cfg.Token, Data: data} }
func (w *fixture) toEscrow(data []byte) chain.Call { return chain.Call{To: &w.cfg.Address, Data: data} }

func (w *fixture) setFees(platform, evaluator int64) chain.Call {
	return w.toEscrow(escrow.PackSetFees(big.NewInt(platform), big.NewInt(evaluator)))
}

func number(id string) *big.Int { return decimal.RequireFromString(id).BigInt() }

// post creates a job for the provider, as changed by edits.
func (w *fixture) post(text string, edits ...func(*contracts.JobEscrowJob)) (id string) {
	job := contracts.JobEscrowJob{
		Provider: chaintest.Address(w.provider), Evaluator: chaintest.Address(w.client),
		ExpiredAt: new(big.Int).SetUint64(w.head().ToChainTime(time.Now().Add(jobLife))),
	}
	for _, edit := range edits {
		edit(&job)
	}
	receipt := w.send(w.toEscrow(escrow.PackCreateJob(job.Provider, job.Evaluator, job.ExpiredAt, text, job.Hook)))
	return receipt.Logs[0].Topics[1].Big().String()
}

func (w *fixture) budget(id string) *big.Int {
	output, err := w.eth.CallContract(w.t.Context(), ethereum.CallMsg{To: &w.cfg.Address, Data: escrow.PackGetJob(number(id))}, nil)
	require.NoError(w.t, err)
	job, err := escrow.UnpackGetJob(output)
	require.NoError(w.t, err)
	return job.Budget
}

func (w *fixture) fund(id string) {
	fund := w.toEscrow(escrow.PackFund(number(id), nil))
	fund.EstimateData, fund.ExtraGas = escrow.PackPaymentToken(), 200_000
	w.send(w.toToken(chain.ERC20.PackApprove(w.cfg.Address, w.budget(id))), fund)
}

func (w *fixture) reject(id string) {
	w.send(w.toEscrow(escrow.PackReject(number(id), common.Hash{}, nil)))
}

// judge reads the answer as an evaluator would: from the transaction of the JobSubmitted event.
func (w *fixture) judge(id string, pass bool) string {
	parsed, err := contracts.JobEscrowMetaData.ParseABI()
	require.NoError(w.t, err)
	filter := chain.Filter{Address: w.cfg.Address, Topics: [][]common.Hash{{parsed.Events["JobSubmitted"].ID}, {common.BigToHash(number(id))}}}
	var logs []types.Log
	testenv.WaitUntil(w.t, "the submission is seen", func() bool {
		head := w.head()
		logs, err = w.reader.ReadAllLogs(w.t.Context(), head, filter, head.Number-min(head.Number, 2000), head.Number)
		return err == nil && len(logs) == 1
	})
	tx, _, err := w.eth.TransactionByHash(w.t.Context(), logs[0].TxHash)
	require.NoError(w.t, err)
	arguments, err := parsed.Methods["submit"].Inputs.Unpack(tx.Data()[4:])
	require.NoError(w.t, err)
	answer := arguments[2].([]byte)
	require.Equal(w.t, crypto.Keccak256(answer), logs[0].Data, "the deliverable is the answer's hash")
	if pass {
		w.send(w.toEscrow(escrow.PackComplete(number(id), common.Hash{}, nil)))
	} else {
		w.reject(id)
	}
	return string(answer)
}

func (w *fixture) balance() chain.Funds {
	direct := w.cfg.Chain
	direct.RPCURLs = w.direct
	client := chain.NewClient(direct, chain.Deps{})
	defer client.Close()
	head, err := client.Head(w.t.Context())
	require.NoError(w.t, err)
	funds, err := client.ReadBalance(w.t.Context(), head, chaintest.Address(w.provider))
	require.NoError(w.t, err)
	return funds
}

func (w *fixture) harness() conformance.Harness {
	h := conformance.Harness{
		Key:   w.provider,
		Open:  func(deps chain.Deps) (market.Market, error) { return erc8183.New(w.cfg, deps) },
		Post:  func(text string) string { return w.post(text) },
		Judge: w.judge, Fund: w.fund, Cancel: w.reject,
		ReadBalance:  func() (token, gas decimal.Decimal) { funds := w.balance(); return funds.Token, funds.Gas },
		InjectFaults: w.proxy.InjectMixedFaults,
	}
	if w.node != nil {
		h.ExpireReservation = func(string) { w.node.AdvanceTime(jobLife + time.Minute) }
		h.CloseUnjudged = func(id string) {
			w.node.AdvanceTime(jobLife + time.Minute)
			w.send(w.toEscrow(escrow.PackClaimRefund(number(id))))
		}
	}
	return h
}

// newFixtureWithAgent starts a fixture and its agent.
func newFixtureWithAgent(t *testing.T) (*fixture, *conformance.Agent) {
	w := newFixture(t)
	return w, conformance.NewAgent(t, w.harness())
}
