// Package erc8183 works as a provider on an ERC-8183 job escrow. Nobody claims such a job: a client
// names the provider, who quotes a price, works once that is in escrow, and is paid on an evaluator's word.
package erc8183

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/market"
)

const (
	// MaxBytes is the largest description or answer.
	MaxBytes = chain.MaxPayloadBytes
	// reviewSeconds is left to the evaluator before a job expires, after which anyone can refund the client.
	reviewSeconds = 120
	// minWorkSeconds is the minimum time from funding to the deadline. With less, a client could force a FAIL.
	minWorkSeconds = 60
)

// The steps of an attempt. They are in the ledger, so their names cannot change.
const (
	quoteStep  = "quote"
	submitStep = "submit"
)

// Market implements market.Market for an ERC-8183 escrow. All of an attempt's state is in the ledger or on the chain.
type Market struct {
	*chain.MarketContract
	fees chain.Cache[fees]
	// assignedJobs holds an *offer for each subject of the last scan.
	assignedJobs sync.Map
}

var _ market.Market = (*Market)(nil)

// New makes the adapter. It does no network I/O.
func New(cfg config.Market, deps chain.Deps) (*Market, error) {
	wallet := deps.Wallet()
	marketContract, err := chain.NewMarketContract(cfg, deps, func(logs []types.Log) uint64 { return readHistory(logs).computeExpiry(wallet) })
	if err != nil {
		return nil, err
	}
	return &Market{MarketContract: marketContract}, nil
}

// terms identifies a job as it was priced. It is the adapter's data in a market.Prompt.
type terms struct {
	Contract    common.Address `json:"contract"`
	ID          *big.Int       `json:"id"`
	Fingerprint common.Hash    `json:"fingerprint"`
	// Block is where the job named the wallet.
	Block uint64 `json:"block"`
	Fees  fees   `json:"fees"`
	// Budget is set for a job that was funded already, in the token's base units.
	Budget *big.Int `json:"budget,omitempty"`
}

// intent records the agent's decisions that have no transaction. It is stored in the ledger's key-value store.
type intent struct {
	// Taken marks a job that was funded before any quote.
	Taken bool `json:"taken,omitempty"`
	// GaveUp is known only here, since the ERC gives a provider no way to withdraw.
	GaveUp bool `json:"gaveUp,omitempty"`
}

func intentKey(owner chain.Owner) string { return "erc8183/" + owner.Key }

// saveIntent writes through the budget account, which rejects a node that has lost the attempt to another.
func (a *attempt) saveIntent(ctx context.Context) error {
	return a.owner.Budget.Pay(ctx, nil, func(tx *database.Tx) error { return kv.Set(ctx, tx, intentKey(a.owner), a.intent) })
}

// Reserve implements market.Market. It quotes the budget that leaves the attempt's reward after the fees.
func (m *Market) Reserve(ctx context.Context, marketAttempt market.Attempt) error {
	a, progress, err := m.readProgress(ctx, marketAttempt)
	switch {
	case err != nil || a.intent.Taken || a.quote().State != chain.Unsent:
		return err
	case progress.Stage == market.Decided:
		return fmt.Errorf("%w: %s", market.ErrRefused, progress.Detail)
	case progress.Stage != market.Unreserved:
		return nil
	case a.job.Status == funded:
		a.intent.Taken = true
		return a.saveIntent(ctx)
	case a.price.Sign() <= 0:
		return fmt.Errorf("%w: the quoted budget is zero", market.ErrRefused)
	}
	budget := a.price
	if a.job.Budget.Cmp(budget) > 0 { // The client has proposed more.
		budget = a.job.Budget
	}
	step := chain.Step{Name: quoteStep, Calls: []chain.Call{m.Call(binding.PackSetBudget(a.ID, budget, nil))}}
	return m.SendReservation(ctx, a.head, marketAttempt, step, quoteGas)
}

// Submit implements market.Market. The deliverable is the answer's Keccak-256 hash, and optParams is the answer.
func (m *Market) Submit(ctx context.Context, marketAttempt market.Attempt, answer string) error {
	a, progress, err := m.readProgress(ctx, marketAttempt)
	if err != nil {
		return err
	}
	step, outcome := a.report.CurrentStep(submitStep)
	switch {
	case outcome.State != chain.Unsent:
		return nil
	case len(answer) > MaxBytes:
		return fmt.Errorf("%w: %w: it is %d bytes, over the limit of %d KB", market.ErrRefused, market.ErrAnswerUnfit, len(answer), MaxBytes>>10)
	case progress.Stage == market.Pending || progress.Stage == market.Offered:
		return errors.New("the job is not funded yet")
	case progress.Stage != market.Held:
		return fmt.Errorf("%w: the job is not the wallet's to work on", market.ErrRefused)
	}
	call := m.Call(binding.PackSubmit(a.ID, crypto.Keccak256Hash([]byte(answer)), []byte(answer)))
	return m.SendSubmission(ctx, a.head, a.owner, chain.Step{Name: step, Calls: []chain.Call{call}, Expires: progress.Due})
}

// GiveUp implements market.Market. A client that has funded the job gets its money back when the job expires.
func (m *Market) GiveUp(ctx context.Context, marketAttempt market.Attempt) error {
	a, progress, err := m.readProgress(ctx, marketAttempt)
	if err != nil {
		return err
	}
	if _, outcome := a.report.CurrentStep(submitStep); outcome.State != chain.Unsent {
		return fmt.Errorf("%w: the answer has been submitted", market.ErrRefused)
	}
	if progress.Stage == market.Unreserved {
		return nil
	}
	if a.quote().State == chain.Pending {
		if err := m.Sender.Abandon(ctx, a.head, a.owner, quoteStep); err != nil {
			return err
		}
	}
	a.intent.GaveUp = true
	return a.saveIntent(ctx)
}
