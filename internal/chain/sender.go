package chain

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"time"
	"uuid"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

const (
	// defaultStepTTL is how long a step with no Expires is resubmitted.
	defaultStepTTL = 10 * time.Minute
	// maxGasMargin caps the margin on a gas estimate. Most of a large estimate is for calldata, whose cost cannot change.
	maxGasMargin = 100_000
)

// ErrNoGas marks a step that the wallet cannot pay the gas for. Nothing was signed.
var ErrNoGas = errors.New("the wallet is out of gas")

// Owner is the attempt or command that transactions belong to.
type Owner struct {
	// Key is unique to the owner, and the same after a restart.
	Key string
	// Budget authorises the gas. It is nil for the operator's commands, which have no budget.
	Budget chainstore.Payer
}

// NewAttemptOwner returns an attempt as an Owner. It can sign nothing unless its budget is a ledger account.
func NewAttemptOwner(attempt market.Attempt) Owner {
	if account, ok := attempt.Budget.(chainstore.Payer); ok {
		return Owner{attempt.Key, account}
	}
	return Owner{attempt.Key, noBudget{}}
}

type noBudget struct{}

func (noBudget) Pay(context.Context, []ledger.Payment, func(*database.Tx) error) error {
	return errors.New("an attempt on a chain needs a budget account in the ledger")
}

func (o Owner) newFunding(payments ...ledger.Payment) chainstore.Funding {
	return chainstore.Funding{Account: o.Budget, Payments: payments}
}

// Call is one transaction's content.
type Call struct {
	// To is nil to deploy a contract.
	To    *common.Address
	Value *big.Int
	Data  []byte
	// EstimateData is for a call that cannot be simulated until the earlier ones are mined. Gas is
	// estimated with it instead of Data, and ExtraGas is added for the difference.
	EstimateData []byte
	ExtraGas     uint64
}

// Step is a list of calls with consecutive nonces, so that no other transaction of this ledger comes between
// an approval and the call that spends it. The last call determines the step's state.
type Step struct {
	// Name is unique within the owner.
	Name  string
	Calls []Call
	// Expires is when the step is cancelled if it is still not mined. Zero means in ten minutes.
	Expires time.Time
	// MinRemainingWei, if set, is the balance that must remain after the step's maximum cost.
	MinRemainingWei *big.Int
	// Fees are the calls' payments other than gas. The owner's budget authorises them together with the gas.
	Fees []ledger.Payment
}

// Sender signs and sends the wallet's transactions. A transaction is stored before it is broadcast, and only the chain's
// state determines its result. Any number of senders, in any processes, may share a key and a ledger.
type Sender struct {
	client *Client
	deps   Deps
	store  store
	wallet common.Address
	signer types.Signer

	nonceCountCache Cache[nonceCount]

	mu          sync.Mutex
	nonceStates map[uint64]*nonceState // by nonce
}

// NewSender signs with the client's key. Without a ledger, its transactions are kept in memory only.
func NewSender(client *Client) *Sender {
	s := &Sender{
		client: client, deps: client.deps, store: &memoryStore{}, wallet: client.deps.Wallet(),
		signer: types.LatestSignerForChainID(new(big.Int).SetUint64(client.cfg.ChainID)), nonceStates: map[uint64]*nonceState{},
	}
	if client.deps.Ledger != nil {
		s.store = chainstore.TransactionStore{DB: client.deps.Ledger.DB}
	}
	return s
}

func (s *Sender) account(head Head) string { return head.Chain + "/" + s.wallet.Hex() }

// Send signs and broadcasts a step, unless it is pending or mined. An error means that nothing was signed: a
// *RevertError if the step would revert, ErrNoGas, ErrNoGasPrice or the budget's error.
func (s *Sender) Send(ctx context.Context, head Head, owner Owner, step Step) error {
	if s.deps.Key == nil {
		return errors.New("there is no wallet to sign with; run `autoagent wallet new`")
	}
	known, err := s.loadTransactions(ctx, head, owner)
	if err != nil {
		return err
	}
	earlier := findLatestTry(known, owner, step.Name)
	if computeOutcome(earlier).State != Unsent {
		return nil
	}
	draft := chainstore.Transaction{Account: s.account(head), Owner: owner.Key, Step: step.Name, Expires: step.Expires}
	if len(earlier) > 0 {
		draft.Try = earlier[0].Try + 1
	}
	if draft.Expires.IsZero() {
		draft.Expires = s.deps.Time().Add(defaultStepTTL)
	}

	fees, err := s.client.Fees(ctx, head)
	if err != nil {
		return err
	}
	unsigned, minNonce, err := s.estimateGas(ctx, head, fees, step)
	if err != nil {
		return err
	}
	signed, err := s.signAndStore(ctx, head, owner, known, draft, unsigned, minNonce, step.Fees)
	if _, overLimit := errors.AsType[risk.Limit](err); overLimit {
		// The fee has risen since the hold was set aside, but the hold may still pay for a cap with less margin.
		for _, tx := range unsigned {
			tx.GasFeeCap = fees.minCap()
		}
		signed, err = s.signAndStore(ctx, head, owner, known, draft, unsigned, minNonce, step.Fees)
	}
	if err == nil {
		s.broadcast(ctx, head, signed...)
	}
	return ignoreRaced(err)
}

// signAndStore authorises the gas and fees, and stores the transactions at consecutive nonces from minNonce or above.
func (s *Sender) signAndStore(ctx context.Context, head Head, owner Owner, known []trackedTransaction, draft chainstore.Transaction,
	unsigned []*types.DynamicFeeTx, minNonce uint64, fees []ledger.Payment) (_ []chainstore.Transaction, err error) {
	signed := make([]chainstore.Transaction, len(unsigned))
	versions := make([]pricedVersion, len(unsigned))
	payments := slices.Clone(fees)
	for i, tx := range unsigned {
		key := fmt.Sprintf("gas/%s/%d/%d", draft.Step, draft.Try, i)
		if versions[i], err = s.priceVersion(ctx, head, owner, key, tx, known); err != nil {
			return nil, err
		}
		payments = append(payments, versions[i].payment())
	}
	err = s.store.AddTransactions(ctx, owner.newFunding(payments...), draft.Account, func(next uint64) ([]chainstore.Transaction, error) {
		for i, priced := range versions {
			signed[i] = draft
			signed[i].Nonce, signed[i].Part = max(next, minNonce)+uint64(i), i
			if err := s.sign(&signed[i], priced); err != nil {
				return nil, err
			}
		}
		return signed, nil
	})
	return signed, err
}

func ignoreRaced(err error) error {
	if errors.Is(err, chainstore.ErrWriteConflict) {
		return nil
	}
	return err
}

// estimateGas simulates a step's calls and builds their transactions. minNonce is the wallet's pending nonce at the node.
func (s *Sender) estimateGas(ctx context.Context, head Head, fees Fees, step Step) (unsigned []*types.DynamicFeeTx, minNonce uint64, err error) {
	var balance hexutil.Big
	estimates := make([]hexutil.Uint64, len(step.Calls))
	requests := []rpc.BatchElem{
		NewRequest((*hexutil.Uint64)(&minNonce), "eth_getTransactionCount", s.wallet, "pending"),
		NewRequest(&balance, "eth_getBalance", s.wallet, "latest"),
	}
	for i, call := range step.Calls {
		args := callArgs{From: &s.wallet, To: call.To, Value: (*hexutil.Big)(call.Value), Data: call.Data}
		if call.EstimateData != nil {
			args.Data = call.EstimateData
		}
		requests = append(requests, NewRequest(&estimates[i], "eth_estimateGas", args))
	}
	if err := s.client.Read(ctx, head, requests...); err != nil {
		return nil, 0, err
	}
	need := new(big.Int)
	if step.MinRemainingWei != nil {
		need.Set(step.MinRemainingWei)
	}
	for i, call := range step.Calls {
		gas := uint64(estimates[i])
		if gas > params.TxGas {
			// The state may change before it is mined: a non-zero storage slot, such as an allowance, may be zero by then.
			gas += min(gas/4, maxGasMargin) + params.SstoreSetGas
		}
		tx := &types.DynamicFeeTx{To: call.To, Value: call.Value, Data: call.Data, Gas: gas + call.ExtraGas, GasTipCap: fees.Tip, GasFeeCap: fees.Cap}
		unsigned = append(unsigned, tx)
		if need.Add(need, fees.MaxCost(tx.Gas, len(tx.Data))); call.Value != nil {
			need.Add(need, call.Value)
		}
	}
	if balance.ToInt().Cmp(need) < 0 {
		return nil, 0, fmt.Errorf("%w: it has %s %s and needs %s; send %[3]s to %[5]s", ErrNoGas, WeiToEther(balance.ToInt()), GasAsset, WeiToEther(need), s.wallet)
	}
	return unsigned, minNonce, nil
}

// pricedVersion is a priced version that lacks only its nonce and signature.
type pricedVersion struct {
	chainstore.Version
	tx       *types.DynamicFeeTx
	worstUSD decimal.Decimal
}

func (o pricedVersion) payment() ledger.Payment {
	return ledger.Payment{Key: o.CoverKey, WorstUSD: o.worstUSD}
}

// priceVersion computes the maximum cost of tx, which owner's budget is to authorise under key.
func (s *Sender) priceVersion(ctx context.Context, head Head, owner Owner, key string, tx *types.DynamicFeeTx, known []trackedTransaction) (pricedVersion, error) {
	o := pricedVersion{Version: chainstore.Version{Payer: owner.Key, CoverKey: key}, tx: tx}
	rate, err := s.client.GasTokenUSD(ctx, head)
	if err != nil {
		// A feed failure during an attempt must not cost the bond, so the attempt keeps its initial rate.
		if rate = findInitialRate(known, owner); rate.IsZero() && owner.Budget != nil {
			return o, err
		}
	}
	if o.USDRate = rate; owner.Budget == nil {
		return o, nil
	}
	fees, err := s.client.Fees(ctx, head)
	if err != nil {
		return o, err
	}
	fees.Cap = tx.GasFeeCap
	o.worstUSD = WeiToEther(fees.MaxCost(tx.Gas, len(tx.Data))).Mul(rate)
	return o, nil
}

func findInitialRate(known []trackedTransaction, owner Owner) decimal.Decimal {
	for _, t := range known {
		if t.Owner == owner.Key {
			return t.Versions[0].USDRate
		}
	}
	return decimal.Zero
}

// sign appends a signed version to t. Call it only within the store's write, after the budget has authorised it.
func (s *Sender) sign(t *chainstore.Transaction, o pricedVersion) error {
	o.tx.ChainID, o.tx.Nonce = s.signer.ChainID(), t.Nonce
	tx, err := types.SignNewTx(s.deps.Key, s.signer, o.tx)
	if err != nil {
		return err
	}
	o.Hash = tx.Hash()
	o.Raw, err = tx.MarshalBinary()
	t.Versions = append(slices.Clip(t.Versions), o.Version)
	return err
}

// Abandon marks a step for cancellation. It may still be mined first, which Follow reports.
func (s *Sender) Abandon(ctx context.Context, head Head, owner Owner, step string) error {
	known, err := s.loadTransactions(ctx, head, owner)
	if err != nil {
		return err
	}
	for _, t := range findLatestTry(known, owner, step) {
		if t.Abandoned {
			continue
		}
		abandon := func(t *chainstore.Transaction) error { t.Abandoned = true; return nil }
		if err := s.updateTransaction(ctx, owner.newFunding(), &t.Transaction, abandon); err != nil {
			return err
		}
	}
	return nil
}

// updateTransaction applies change to a copy of t and stores it as the next revision. t changes only if that succeeds.
func (s *Sender) updateTransaction(ctx context.Context, funding chainstore.Funding, t *chainstore.Transaction, change func(*chainstore.Transaction) error) error {
	next := *t
	next.Revision++
	err := s.store.UpdateTransaction(ctx, funding, func() (chainstore.Transaction, error) {
		err := change(&next)
		return next, err
	})
	if err == nil {
		*t = next
	}
	return err
}

// SendAndWait sends calls for one of the operator's commands, and waits until they are mined.
// It returns the last one's receipt, with an error if that call failed.
func (s *Sender) SendAndWait(ctx context.Context, calls ...Call) (*Receipt, error) {
	owner := Owner{Key: "command/" + uuid.New().String()}
	step := Step{Name: "command", Calls: calls, Expires: s.deps.Time().Add(defaultStepTTL)}
	if memory, ok := s.store.(*memoryStore); ok {
		defer memory.markFinished(owner.Key)
	}
	for outcome := (Outcome{}); ; {
		head, err := s.client.Head(ctx)
		switch {
		case outcome.State == Unsent && err != nil:
			return nil, err
		case outcome.State == Unsent:
			if err := s.Send(ctx, head, owner, step); err != nil {
				return nil, err
			}
			outcome.State = Pending
		case err == nil: // after the broadcast, a node's failure does not affect the transaction
			if report, err := s.Follow(ctx, head, owner); err == nil {
				outcome = report.Steps[step.Name]
			}
		}
		switch outcome.State {
		case Succeeded:
			return outcome.Receipt, nil
		case Reverted:
			return outcome.Receipt, &RevertError{fmt.Sprintf("transaction %s was mined and failed", outcome.Receipt.Hash)}
		case Unsent, Pending:
		case Cancelled:
			return nil, fmt.Errorf("the transaction was not mined in %s, and has been cancelled; try again", defaultStepTTL)
		}
		if err := timeutil.Sleep(ctx, s.client.PollInterval()); err != nil {
			return nil, fmt.Errorf("the transaction was sent and may yet be mined, so check %s before trying again: %w", s.wallet, err)
		}
	}
}

// Deploy is SendAndWait for a contract's bytecode, in hex, and its packed constructor arguments.
func (s *Sender) Deploy(ctx context.Context, bytecode string, arguments []byte) (address common.Address, block uint64, err error) {
	receipt, err := s.SendAndWait(ctx, Call{Data: append(common.FromHex(bytecode), arguments...)})
	if err != nil {
		return address, 0, err
	}
	if receipt.Contract == nil {
		return address, 0, fmt.Errorf("the receipt of %s names no contract; use another node", receipt.Hash)
	}
	return *receipt.Contract, receipt.Block, nil
}
