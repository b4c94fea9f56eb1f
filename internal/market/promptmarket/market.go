// Package promptmarket works with the project's own PromptMarket contract: Market is the agent's
// adapter, and Operator is the client of those who post and judge.
package promptmarket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// The steps of an attempt. They are in the ledger, so their names cannot change.
const (
	reserveStep = "reserve"
	submitStep  = "submit"
	giveUpStep  = "give-up"
	claimStep   = "claim"
)

// Market implements market.Market for a PromptMarket. All of an attempt's state is in the ledger or on the chain.
type Market struct{ *contract }

var _ market.Market = (*Market)(nil)

// New makes the adapter. It does no network I/O.
func New(cfg config.Market, deps chain.Deps) (*Market, error) {
	marketContract, err := chain.NewMarketContract(cfg, deps, func(logs []types.Log) uint64 { return decodeHistory(logs).computeExpiry() })
	if err != nil {
		return nil, err
	}
	return &Market{contract: &contract{MarketContract: marketContract}}, nil
}

// attempt is an attempt's terms and the head at which it is evaluated.
type attempt struct {
	terms
	owner chain.Owner
	head  chain.Head
	// Report is the status of its transactions, set by readProgress.
	chain.Report
}

// stepState is Unsent, Pending or Succeeded: a step that was reverted or cancelled can be sent again.
func (a attempt) stepState(name string) chain.State {
	_, outcome := a.CurrentStep(name)
	return outcome.State
}

func (m *Market) loadAttempt(ctx context.Context, marketAttempt market.Attempt) (attempt, error) {
	a := attempt{owner: chain.NewAttemptOwner(marketAttempt)}
	if err := json.Unmarshal(marketAttempt.Prompt.Terms, &a.terms); err != nil || a.Bond == nil || a.Fee == nil {
		return a, fmt.Errorf("%w: the prompt was not listed by a PromptMarket", market.ErrMisconfigured)
	}
	head, err := m.Client.Head(ctx)
	if err != nil {
		return a, err
	}
	if err := m.ValidateAttempt(head, marketAttempt, a.Contract); err != nil {
		return a, err
	}
	if a.Wallet != m.Deps.Wallet() && a.Wallet != (common.Address{}) {
		return a, fmt.Errorf("%w: the attempt was made with the wallet %s; restore that wallet to continue it", market.ErrMisconfigured, a.Wallet)
	}
	a.head, err = m.readHead(ctx)
	return a, err
}

// Reserve implements market.Market.
func (m *Market) Reserve(ctx context.Context, marketAttempt market.Attempt) error {
	a, err := m.loadAttempt(ctx, marketAttempt)
	if err != nil {
		return err
	}
	step := chain.Step{Name: reserveStep, Expires: m.Deps.Time().Add(reserveWindow), Fees: a.feePayments()}
	step.Calls = m.buildReserveCalls(a.head, a.terms, step.Expires)
	if a.stake().Sign() == 0 {
		return m.SendReservation(ctx, a.head, marketAttempt, step, reserveGas)
	}
	return m.SendReservation(ctx, a.head, marketAttempt, step, approveGas, reserveGas)
}

// Submit implements market.Market.
func (m *Market) Submit(ctx context.Context, marketAttempt market.Attempt, answer string) error {
	a, progress, err := m.readProgress(ctx, marketAttempt)
	if err != nil {
		return err
	}
	step, submission := a.CurrentStep(submitStep)
	switch {
	case submission.State != chain.Unsent:
		return nil
	case progress.Stage == market.Pending:
		return errors.New("an earlier transaction is still pending")
	case progress.Stage != market.Held:
		return fmt.Errorf("%w: the wallet does not hold the prompt", market.ErrRefused)
	}
	call, err := m.buildSubmitCall(a.terms, answer)
	if err != nil {
		return err
	}
	return m.SendSubmission(ctx, a.head, a.owner, chain.Step{Name: step, Calls: []chain.Call{call}, Expires: progress.Due})
}

// GiveUp implements market.Market.
func (m *Market) GiveUp(ctx context.Context, marketAttempt market.Attempt) error {
	a, progress, err := m.readProgress(ctx, marketAttempt)
	switch {
	case err != nil:
		return err
	case a.stepState(submitStep) != chain.Unsent:
		return fmt.Errorf("%w: the answer has been submitted", market.ErrRefused)
	case a.Steps[reserveStep].State == chain.Pending:
		return m.Sender.Abandon(ctx, a.head, a.owner, reserveStep)
	case progress.Stage != market.Held:
		return nil
	}
	return m.giveUp(ctx, a)
}

func (m *Market) giveUp(ctx context.Context, a attempt) error {
	step, _ := a.CurrentStep(giveUpStep)
	return m.Sender.Send(ctx, a.head, a.owner, chain.Step{Name: step, Calls: []chain.Call{m.Call(binding.PackGiveUp(a.ID, a.Attempt))}})
}
