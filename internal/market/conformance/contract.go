package conformance

import (
	"context"
	"errors"
	"sync"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

// checkedMarket checks one attempt's Progress against the Market contract, and records it and any refusal in the Attempt.
type checkedMarket struct {
	market.Market
	attempt *Attempt
}

func (m checkedMarket) Reserve(ctx context.Context, marketAttempt market.Attempt) error {
	return m.recordRefusal(m.Market.Reserve(ctx, marketAttempt))
}

func (m checkedMarket) Submit(ctx context.Context, marketAttempt market.Attempt, answer string) error {
	return m.recordRefusal(m.Market.Submit(ctx, marketAttempt, answer))
}

func (m checkedMarket) GiveUp(ctx context.Context, marketAttempt market.Attempt) error {
	return m.recordRefusal(m.Market.GiveUp(ctx, marketAttempt))
}

func (m checkedMarket) recordRefusal(err error) error {
	if errors.Is(err, market.ErrRefused) {
		m.attempt.refusal = err
	}
	return err
}

func (m checkedMarket) Follow(ctx context.Context, marketAttempt market.Attempt) (market.Progress, error) {
	progress, err := m.Market.Follow(ctx, marketAttempt)
	if err != nil {
		return progress, err
	}
	at, t := m.attempt, m.attempt.t
	require.Equal(t, progress.Stage == market.Decided, progress.Result != "", "Result must be set if and only if Stage is Decided")
	require.True(t, progress.Stage == market.Decided || !progress.Final, "Final requires the Decided stage")
	isListed := map[string]bool{}
	for _, transfer := range progress.Transfers {
		require.False(t, isListed[transfer.Key], "transfer %s is listed twice", transfer.Key)
		isListed[transfer.Key] = true
		require.True(t, transfer.Safe || !progress.Final, "transfer %s of a final attempt is not safe", transfer.Key)
		if transfer.Safe {
			at.recordSafeTransfer(transfer)
		}
	}
	for key := range at.safeTransfers {
		require.True(t, isListed[key], "safe transfer %s is no longer listed", key)
	}
	at.Progress = progress
	if !progress.Due.IsZero() { // the executor reads the system clock
		progress.Due = progress.Due.Add(-at.agent.ClockOffset)
	}
	return progress, nil
}

func (at *Attempt) recordSafeTransfer(transfer market.Transfer) {
	at.t.Helper()
	if previous, ok := at.safeTransfers[transfer.Key]; ok {
		require.Equal(at.t, previous.Amount.String(), transfer.Amount.String(), "safe transfer %s has changed", transfer.Key)
		return
	}
	at.safeTransfers[transfer.Key] = transfer
	if !transfer.Amount.IsZero() {
		isIncoming := transfer.Kind == market.Reward || transfer.Kind == market.BondReturned
		require.Equal(at.t, isIncoming, transfer.Amount.IsPositive(), "the sign of transfer %s", transfer.Key)
		require.NotEmpty(at.t, transfer.Chain, "the Chain of transfer %s", transfer.Key)
		require.NotEmpty(at.t, transfer.TxHash, "the TxHash of transfer %s", transfer.Key)
	}
	if transfer.Kind == market.Gas || transfer.Kind == market.Fee {
		at.budget.mu.Lock()
		defer at.budget.mu.Unlock()
		costUSD, authorizedUSD := transfer.USD().Neg(), at.budget.authorizedUSD[transfer.Key]
		require.True(at.t, costUSD.LessThanOrEqual(authorizedUSD), "transfer %s cost $%s, but $%s was authorized", transfer.Key, costUSD, authorizedUSD)
	}
}

// recordingBudget records the amounts that the ledger has authorized, by payment key.
type recordingBudget struct {
	*ledger.BudgetAccount
	mu            sync.Mutex
	authorizedUSD map[string]decimal.Decimal
}

func (b *recordingBudget) AuthorizePayment(ctx context.Context, key string, worstUSD decimal.Decimal) error {
	return b.Pay(ctx, []ledger.Payment{{Key: key, WorstUSD: worstUSD}}, func(*database.Tx) error { return nil })
}

func (b *recordingBudget) Pay(ctx context.Context, payments []ledger.Payment, sign func(*database.Tx) error) error {
	if err := b.BudgetAccount.Pay(ctx, payments, sign); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, payment := range payments {
		b.authorizedUSD[payment.Key] = decimal.Max(payment.WorstUSD, b.authorizedUSD[payment.Key])
	}
	return nil
}
