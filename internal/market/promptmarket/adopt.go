package promptmarket

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// gaveUpFailure is the contract's Failure.GaveUp.
const gaveUpFailure = 1

var _ market.Adopter = (*Market)(nil)

// ListReservations implements market.Adopter.
func (m *Market) ListReservations(ctx context.Context, reservedBy time.Time) ([]market.Prompt, error) {
	if _, err := m.readHead(ctx); err != nil {
		return nil, err
	}
	scanState, err := m.BeginScan(ctx)
	if err != nil {
		return nil, err
	}
	if scanState.Listing.Blocked != "" {
		return nil, errors.New(scanState.Listing.Blocked)
	}
	head := scanState.Snapshot.Head
	var prompts []market.Prompt
	for _, logs := range scanState.Snapshot.Subjects() {
		e := decodePrompt(logs)
		if e == nil || e.agent != m.Deps.Wallet() || e.state != Reserved && e.state != Submitted || e.attemptEvents[e.attempts].reserved == nil {
			continue
		}
		block, err := m.Client.ReadBlock(ctx, head, e.attemptEvents[e.attempts].reserved.Raw.BlockNumber)
		if err != nil {
			return nil, err
		}
		if head.ToLocalTime(block.Time).After(reservedBy.Add(expiryMargin)) { // block times and the clock offset are approximate
			continue
		}
		prompt, adopted := m.buildPrompt(scanContext{head: head, scope: m.Scope(head)}, e), m.nextTerms(e)
		adopted.Attempt, adopted.Adopted = e.attempts, true
		if prompt.Terms, err = json.Marshal(adopted); err != nil {
			return nil, err
		}
		m.computeSharedTerms(scanState, nil).apply(&prompt)
		prompts = append(prompts, prompt)
	}
	return prompts, nil
}

// importTransactions stores the wallet's transactions for a that a restore has left out of the ledger, and updates a.Report.
func (m *Market) importTransactions(ctx context.Context, a *attempt, events attemptEvents) (err error) {
	if events.reserved == nil || events.reserved.Agent != m.Deps.Wallet() {
		return nil
	}
	stepEvents := map[string]*types.Log{reserveStep: events.reserved.Raw}
	if events.submitted != nil {
		stepEvents[submitStep] = events.submitted.Raw
	}
	if events.failed != nil && events.failed.Failure == gaveUpFailure {
		stepEvents[giveUpStep] = events.failed.Raw
	}
	if events.passed != nil {
		stepEvents[claimStep] = events.passed.Raw
	}
	for name, event := range stepEvents {
		switch step, outcome := a.CurrentStep(name); {
		case outcome.State == chain.Succeeded:
			continue
		case name == reserveStep:
			err = m.Sender.Import(ctx, a.head, a.owner, name, event, a.stake().Sign() > 0, a.feePayments()...)
		default:
			err = m.Sender.Import(ctx, a.head, a.owner, step, event, false)
		}
		if err == nil {
			a.Report, err = m.Sender.Follow(ctx, a.head, a.owner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
