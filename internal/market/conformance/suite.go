// Package conformance implements the public suite, which the built-in adapters run directly because they need the ledger.
package conformance

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

// Harness is markettest.Harness, which documents its fields, with an Open that receives the ledger.
type Harness struct {
	Open  func(chain.Deps) (market.Market, error)
	Post  func(text string) (id string)
	Judge func(id string, pass bool) (answer string)

	Fund, ReserveAsRival, AwardRival, Cancel, ExpireReservation, CloseUnjudged func(id string)

	Key            *ecdsa.PrivateKey
	ReadBalance    func() (token, gas decimal.Decimal)
	InjectFaults   func() (countFaults func() int)
	RejectedResult market.Result
}

// Run runs the suite's cases in parallel, each with a new Harness.
func Run(t *testing.T, newHarness func(*testing.T) Harness) {
	for name, test := range map[string]func(*testing.T, Harness){
		"scan without a wallet": testScanWithoutWallet,
		"paid answer":           testPaidAnswer,
		"unpaid answers":        testUnpaidAnswers,
		"expired reservation":   testExpiredReservation,
		"closed prompt":         testClosedPrompt,
		"idempotent calls":      testIdempotentCalls,
		"exhausted budget":      testExhaustedBudget,
		"failover":              testFailover,
		"concurrent attempts":   testConcurrentAttempts,
		"request faults":        testRequestFaults,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newHarness(t))
		})
	}
}

const answer = "SELECT 'naïve' <> \"x\";\n\t-- 答え"

func testScanWithoutWallet(t *testing.T, h Harness) {
	const text = "Say <b>hello</b> in 日本語."
	id := h.Post(text)
	adapter, err := h.Open(chain.Deps{})
	require.NoError(t, err)
	defer func() { require.NoError(t, adapter.Close()) }()
	scanOnlyAgent := Agent{Market: adapter, t: t}
	listing := scanOnlyAgent.ScanUntil("the prompt is listed", func(l market.Listing) bool { return FindPrompt(l, id) != nil })

	prompt := FindPrompt(listing, id)
	require.Equal(t, adapter.Name(), prompt.Market)
	require.Contains(t, prompt.Text, text)
	require.GreaterOrEqual(t, prompt.InputBytes, len(text))
	require.True(t, prompt.RewardUSD.IsPositive() || prompt.Margin != nil, "the prompt has neither RewardUSD nor Margin")
	require.True(t, prompt.ProtocolCapUSD.GreaterThanOrEqual(prompt.ProtocolUSD), "ProtocolCapUSD is less than ProtocolUSD")
	require.Empty(t, listing.Blocked)
	require.Positive(t, listing.PollInterval)
}

func testPaidAnswer(t *testing.T, h Harness) {
	agent := NewAgent(t, h)
	at := agent.SubmitNewAttempt()
	id := at.MarketAttempt.Prompt.ID
	require.Equal(t, answer, h.Judge(id, true))
	at.RequirePaid()
	agent.ScanUntil("the prompt is no longer listed", func(l market.Listing) bool { return FindPrompt(l, id) == nil })

	agent.Restart()
	at.FollowUntil("a new adapter agrees", func(p market.Progress) bool { return p.Final })
	require.Equal(t, market.Pass, at.Progress.Result)
	agent.RequireReconciled()
}

func testUnpaidAnswers(t *testing.T, h Harness) {
	agent := NewAgent(t, h)
	for _, ending := range []struct {
		cause  func(id string)
		result market.Result
	}{
		{func(id string) { h.Judge(id, false) }, cmp.Or(h.RejectedResult, market.Fail)},
		{h.AwardRival, market.Lost},
		{h.CloseUnjudged, market.Void},
	} {
		if ending.cause != nil {
			at := agent.SubmitNewAttempt()
			ending.cause(at.MarketAttempt.Prompt.ID)
			require.Equal(t, ending.result, at.Settle(), at.Progress.Detail)
			require.True(t, at.SumTransfers(market.Reward).IsZero())
		}
	}

	at := agent.StartAttempt(h.Post("Too hard."))
	require.NoError(t, at.Reserve())
	require.NoError(t, at.GiveUp(market.Fail))
	require.Equal(t, market.Fail, at.Settle())
	agent.RequireReconciled()
}

// testExpiredReservation expires a reservation whose answer is ready but not submitted.
func testExpiredReservation(t *testing.T, h Harness) {
	if h.ExpireReservation == nil {
		t.Skip("Harness.ExpireReservation is nil")
	}
	agent := NewAgent(t, h)
	at := agent.StartAttempt(h.Post("Write a query."))
	require.NoError(t, at.Reserve())
	at.solution = answer
	require.NoError(t, at.runUntil("the answer is stored", func() bool { return at.storedAnswer != "" }))
	h.ExpireReservation(at.MarketAttempt.Prompt.ID)
	at.FollowUntil("the expiry is reported", func(p market.Progress) bool { return p.Stage == market.Decided })
	require.Equal(t, market.Void, at.Settle(), "a Fail for an expired reservation must set Progress.Unanswered")
	agent.RequireReconciled()
}

func testClosedPrompt(t *testing.T, h Harness) {
	agent := NewAgent(t, h)
	for _, loss := range []struct {
		cause  func(id string)
		result market.Result
	}{{h.ReserveAsRival, market.Lost}, {h.Cancel, market.Void}} {
		if loss.cause == nil {
			continue
		}
		id := h.Post("Be quick.")
		at := agent.StartAttempt(id)
		loss.cause(id)
		agent.ScanUntil("the prompt is no longer listed", func(l market.Listing) bool { return FindPrompt(l, id) == nil })
		_ = at.Reserve() // the market may refuse, or report a result
		require.NotEqual(t, market.Held, at.Progress.Stage)
		result := at.Settle()
		if !at.Progress.Final { // the market has no record of a refused reservation
			loss.result = market.Void
		}
		require.Equal(t, loss.result, result, at.Progress.Detail)
		require.True(t, at.SumTransfers(market.BondStaked).IsZero())
	}
	agent.RequireReconciled()
}

// testIdempotentCalls restarts the adapter around every call, as crashes would.
func testIdempotentCalls(t *testing.T, h Harness) {
	agent := NewAgent(t, h)
	id := h.Post("Write a query.")
	at := agent.StartAttempt(id)
	repeatWithRestarts := func(call func() error) {
		for i := range 3 {
			require.NoError(t, call())
			if i > 0 {
				agent.Restart()
			}
		}
	}
	repeatWithRestarts(func() error { return agent.Market.Reserve(t.Context(), at.MarketAttempt) })
	require.NoError(t, at.Reserve())
	repeatWithRestarts(func() error { return agent.Market.Submit(t.Context(), at.MarketAttempt, answer) })
	require.NoError(t, at.Submit(answer))
	require.NoError(t, agent.Market.Submit(t.Context(), at.MarketAttempt, answer))
	require.Equal(t, answer, h.Judge(id, true))
	agent.Restart()
	at.RequirePaid()
	require.Equal(t, at.MarketAttempt.Prompt.BondUSD.Neg().String(), at.SumTransfers(market.BondStaked).String())
	agent.RequireReconciled()
}

const staleMessage = "a call must return the error of Budget.AuthorizePayment before it takes effect, even if it is free"

// testFailover moves an attempt to another node before each call, and has the old one make the call first.
func testFailover(t *testing.T, h Harness) {
	agent := NewAgent(t, h)
	id := h.Post("Write a query.")
	at := agent.StartAttempt(id)

	oldMarket, oldAttempt := at.failOver()
	require.ErrorIs(t, oldMarket.Reserve(t.Context(), oldAttempt), ledger.ErrStale, staleMessage)
	require.NoError(t, at.Follow())
	require.Equal(t, market.Unreserved, at.Progress.Stage)
	require.NoError(t, at.Reserve())

	oldMarket, oldAttempt = at.failOver()
	require.ErrorIs(t, oldMarket.Submit(t.Context(), oldAttempt, "a stale answer"), ledger.ErrStale, staleMessage)
	require.ErrorIs(t, oldMarket.GiveUp(t.Context(), oldAttempt), ledger.ErrStale, staleMessage)
	require.NoError(t, at.Submit(answer))

	at.failOver()
	require.Equal(t, answer, h.Judge(id, true))
	at.RequirePaid()
	agent.RequireReconciled()
}

// exhaustedBudget permits free calls, but authorizes no payment.
type exhaustedBudget struct{ chainstore.Payer }

var errExhausted = errors.New("the budget is exhausted")

func (p exhaustedBudget) AuthorizePayment(ctx context.Context, _ string, worstUSD decimal.Decimal) error {
	if worstUSD.IsPositive() {
		return errExhausted
	}
	return p.Pay(ctx, nil, func(*database.Tx) error { return nil })
}

func (p exhaustedBudget) Pay(ctx context.Context, payments []ledger.Payment, sign func(*database.Tx) error) error {
	if len(payments) > 0 {
		return errExhausted
	}
	return p.Payer.Pay(ctx, nil, sign)
}

// testExhaustedBudget permits only free calls. Any cost then fails the check against the authorized amounts.
func testExhaustedBudget(t *testing.T, h Harness) {
	agent := NewAgent(t, h)
	at := agent.StartAttempt(h.Post("Write a query."))
	at.MarketAttempt.Budget = exhaustedBudget{at.budget}
	err := agent.Market.Reserve(t.Context(), at.MarketAttempt)
	if at.MarketAttempt.Prompt.ProtocolUSD.IsPositive() && err != nil {
		require.ErrorIs(t, err, errExhausted)
	} else {
		require.NoError(t, err)
	}
	require.NoError(t, at.GiveUp(market.Void))
	require.Equal(t, market.Void, at.Settle())

	next := agent.SubmitNewAttempt() // the failed attempt left no nonce gap
	h.Judge(next.MarketAttempt.Prompt.ID, true)
	next.RequirePaid()
	agent.RequireReconciled()
}

func testConcurrentAttempts(t *testing.T, h Harness) {
	const attemptCount = 5
	agent := NewAgent(t, h)
	for i := range attemptCount {
		agent.StartAttempt(h.Post(fmt.Sprint("Count to ", i)))
	}
	callConcurrently := func(call func(*Attempt) error) {
		var calls sync.WaitGroup
		errs := make([]error, attemptCount)
		for i, at := range agent.Attempts {
			calls.Go(func() { errs[i] = call(at) })
		}
		calls.Wait()
		require.NoError(t, errors.Join(errs...))
	}
	makeAnswer := func(at *Attempt) string { return "the answer to " + at.MarketAttempt.Prompt.ID }

	callConcurrently(func(at *Attempt) error { return agent.Market.Reserve(t.Context(), at.MarketAttempt) })
	for _, at := range agent.Attempts {
		require.NoError(t, at.Reserve())
		require.Equal(t, market.Held, at.Progress.Stage, at.Progress.Detail)
	}
	callConcurrently(func(at *Attempt) error { return agent.Market.Submit(t.Context(), at.MarketAttempt, makeAnswer(at)) })
	for _, at := range agent.Attempts {
		require.NoError(t, at.Submit(makeAnswer(at)))
		require.Equal(t, makeAnswer(at), h.Judge(at.MarketAttempt.Prompt.ID, true))
	}
	for _, at := range agent.Attempts {
		at.RequirePaid()
	}
	agent.RequireReconciled()
}

func testRequestFaults(t *testing.T, h Harness) {
	if h.InjectFaults == nil {
		t.Skip("Harness.InjectFaults is nil")
	}
	countFaults := h.InjectFaults()
	agent := NewAgent(t, h)
	for range 2 {
		at := agent.SubmitNewAttempt()
		agent.Restart()
		h.Judge(at.MarketAttempt.Prompt.ID, true)
		at.RequirePaid()
	}
	agent.RequireReconciled()
	require.Positive(t, countFaults())
}
