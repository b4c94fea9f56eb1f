package taskmarket_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/market"
)

// requireUnsigned fails the test if a request has a payment signature, and passes it on to then.
func requireUnsigned(t *testing.T, then taskmarkettest.Interceptor) taskmarkettest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		assert.Empty(t, r.Header.Get("Payment-Signature"))
		then(w, r, next)
	}
}

func changeOffer(field string, value any) taskmarkettest.Interceptor {
	return rewriteResponse(http.StatusPaymentRequired, func(body object) { body["accepts"].([]any)[0].(object)[field] = value })
}

func TestAPriceThatIsNotAllowedIsNeverSigned(t *testing.T) {
	r := newFixture(t)
	for _, test := range []struct{ field, value, expectedMessage string }{
		{"amount", "1001", "allow $0.001"},
		{"amount", "-1", "not an x402 payment"},
		{"asset", taskmarkettest.Rival, "not the configured one"},
		{"payTo", taskmarkettest.Rival, "not among payees"},
		{"network", "eip155:8453", "on chain 1337"},
		{"scheme", "upto", "not an exact sum"},
	} {
		marketAttempt := r.reserveTask(paidBounty)
		r.Intercept(interceptPath("/from-keys", requireUnsigned(t, changeOffer(test.field, test.value))))
		err := r.Submit(t.Context(), marketAttempt, answer)
		require.ErrorIs(t, err, market.ErrRefused)
		require.ErrorContains(t, err, test.expectedMessage)
	}
	r.Intercept(interceptPath("/claim", requireUnsigned(t, changeOffer("amount", "400001"))))
	require.ErrorContains(t, r.Reserve(t.Context(), r.startAttempt(stakedClaim)), "allow $0.4")
}

func TestABountyThatFillsUpIsNotPaidForByDefault(t *testing.T) {
	r := newFixture(t, func(m *config.Market) { m.MaxEntryFeeUSD = decimal.Zero })
	marketAttempt := r.reserveTask(taskmarkettest.Task{Entries: 49})
	r.EditTask(marketAttempt.Prompt.ID, func(t *taskmarkettest.Task) { t.Entries++ })
	require.ErrorIs(t, r.Submit(t.Context(), marketAttempt, answer), market.ErrRefused)
	require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
	r.requireFinalResult(marketAttempt, market.Fail)
}

// spyBudget wraps the ledger's budget account and overrides AuthorizePayment.
type spyBudget struct {
	chainstore.Payer
	cover func(key string, worst decimal.Decimal) error
}

func (p spyBudget) AuthorizePayment(_ context.Context, key string, worst decimal.Decimal) error {
	return p.cover(key, worst)
}

func TestFeeIsAuthorizedBeforeSigning(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(paidBounty)
	errBudget := errors.New("budget exceeded")
	budget := marketAttempt.Budget.(chainstore.Payer)
	marketAttempt.Budget = spyBudget{budget, func(string, decimal.Decimal) error { return errBudget }}
	r.Intercept(whenPaid(requireUnsigned(t, loseRequest)))
	require.ErrorIs(t, r.Submit(t.Context(), marketAttempt, answer), errBudget)

	r.Intercept(nil)
	covered := map[string]string{}
	marketAttempt.Budget = spyBudget{budget, func(key string, worst decimal.Decimal) error { covered[key] = worst.String(); return nil }}
	require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
	require.Equal(t, map[string]string{r.followOnce(marketAttempt).Transfers[0].Key: "0.001"}, covered)
}

func TestANodeThatLosesTheAttemptInMidCallSignsNoStake(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.startAttempt(stakedClaim)
	r.Intercept(interceptPath("/claim", requireUnsigned(t, func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		_, err := r.deps.Ledger.OpenAccount(t.Context(), ledger.AccountSpec{ID: marketAttempt.Budget.(*ledger.BudgetAccount).ID()})
		assert.NoError(t, err)
		next.ServeHTTP(w, request)
	})))
	require.ErrorIs(t, r.Reserve(t.Context(), marketAttempt), ledger.ErrStale)
	_, err := r.Follow(t.Context(), marketAttempt)
	require.ErrorIs(t, err, ledger.ErrStale)
	require.Equal(t, 1, r.RequestCount("POST claim"))
}

func TestASignedPaymentCountsUntilItExpires(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.startAttempt(stakedClaim)
	r.Intercept(whenPaid(respondWith(http.StatusPaymentRequired, `{"error":"no","taskmarket":{"reason":"payment_rejected"}}`)))
	require.NoError(t, r.Reserve(t.Context(), marketAttempt), "the market holds a signature, so this is no clean refusal")
	progress := r.followOnce(marketAttempt)
	require.Equal(t, market.Decided, progress.Stage)
	require.False(t, progress.Final)

	require.NoError(t, r.Chain.Skip(10*time.Minute))
	r.requireFinalResult(marketAttempt, market.Void)
}

func TestAPaymentTakenAfterARefusalIsCounted(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(paidBounty)
	kept := make(chan func(), 1)
	r.Intercept(whenPaid(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		kept <- captureRequest(t, request, next)
		respondWith(http.StatusBadRequest, `{"error":"no"}`)(w, request, next)
	}))
	require.ErrorIs(t, r.Submit(t.Context(), marketAttempt, answer), market.ErrRefused)
	require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
	require.False(t, r.followOnce(marketAttempt).Final)

	(<-kept)()
	require.Equal(t, []string{"fee -0.001"}, formatTransfers(r.followOnce(marketAttempt)))
}

func TestARenewedPaymentCannotBeTakenTwice(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(paidBounty)
	kept := make(chan func(), 1)
	r.Intercept(whenPaid(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		request.Header.Set("X-Taskmarket-Idempotency-Key", "6f1f0a52-7c1e-4a55-9d6b-3f6d1c2b8e90")
		kept <- captureRequest(t, request, next)
		loseRequest(w, request, next)
	}))
	require.Error(t, r.Submit(t.Context(), marketAttempt, answer))
	r.Intercept(nil)
	r.clockOffset.Store(int64(4 * time.Minute))
	require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
	require.Equal(t, 4, r.RequestCount("POST from-keys"), "it asked for the price again, and signed anew")

	(<-kept)() // the first signature is still in date
	r.Cancel(marketAttempt.Prompt.ID)
	r.requireFinalResult(marketAttempt, market.Void, "fee -0.001")
}

func TestPaymentForFailedWriteIsRefunded(t *testing.T) {
	t.Run("stake", func(t *testing.T) {
		r := newFixture(t)
		marketAttempt := r.startAttempt(stakedClaim)
		r.PauseRelay()
		require.NoError(t, r.Reserve(t.Context(), marketAttempt))
		r.ClaimByRival(marketAttempt.Prompt.ID)
		r.FailRelay()
		r.requireFinalResult(marketAttempt, market.Lost, "bond_staked -0.4", "bond_returned 0.4")
	})
	t.Run("fee", func(t *testing.T) {
		r := newFixture(t)
		marketAttempt := r.reserveTask(paidBounty)
		r.PauseRelay()
		require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
		r.FailRelay()
		require.ErrorIs(t, r.Submit(t.Context(), marketAttempt, answer), market.ErrRefused)
		require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
		r.requireFinalResult(marketAttempt, market.Fail, "fee -0.001", "fee 0.001")
	})
}

func TestAPaymentThatIsStillSettlingIsPresentedAgain(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(paidBounty)
	signatures := make(chan string, 2)
	r.Intercept(whenPaid(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		signatures <- request.Header.Get("Payment-Signature")
		respondWith(http.StatusConflict, `{"taskmarket":{"reason":"intent_in_flight","intentStatus":"reserved"}}`)(w, request, next)
	}))
	require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
	r.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if signature := request.Header.Get("Payment-Signature"); signature != "" {
			signatures <- signature
		}
		interceptPath("/intents", respondWith(http.StatusOK, `{"status":"reserved"}`))(w, request, next)
	})
	r.clockOffset.Store(int64(4 * time.Minute))
	require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
	first, second := <-signatures, <-signatures
	require.Equal(t, first, second)
}
