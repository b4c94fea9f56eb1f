package taskmarket_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const rejectionBody = `{"error":"no","taskmarket":{"reason":"unclassified"}}`

func (r *fixture) requireSubmitIsRetryable(marketAttempt market.Attempt) {
	r.t.Helper()
	err := r.Submit(r.t.Context(), marketAttempt, answer)
	require.Error(r.t, err)
	require.NotErrorIs(r.t, err, market.ErrRefused)
}

func (r *fixture) submitUntilDelivered(marketAttempt market.Attempt) {
	r.t.Helper()
	r.Intercept(nil)
	testenv.WaitUntil(r.t, "the submission succeeds", func() bool {
		err := r.Submit(r.t.Context(), marketAttempt, answer)
		require.NotErrorIs(r.t, err, market.ErrRefused)
		return err == nil
	})
	require.Equal(r.t, market.Submitted, r.followOnce(marketAttempt).Stage)
	require.Equal(r.t, []string{answer}, r.Answers(marketAttempt.Prompt.ID))
}

func TestSubmitSurvivesGatewayErrors(t *testing.T) {
	r := newFixture(t)
	for _, task := range []taskmarkettest.Task{stakedClaim, bounty} {
		for _, route := range []string{"", "/request-upload-url", "/from-keys"} {
			marketAttempt := r.reserveTask(task)
			for _, status := range []int{400, 401, 403, 404, 405, 408, 421, 425, 429, 499, 500, 502, 503, 504} {
				r.Intercept(interceptPath(route, respondWith(status, "<html>gateway</html>")))
				r.requireSubmitIsRetryable(marketAttempt)
				if progress, err := r.Follow(t.Context(), marketAttempt); err == nil {
					require.NotEqual(t, market.Decided, progress.Stage, "%d on %q", status, route)
				}
			}
			r.submitUntilDelivered(marketAttempt)
		}
	}
}

func TestAPIRejectionEndsABountyButNotAHeldClaim(t *testing.T) {
	r := newFixture(t)
	for _, route := range []string{"/request-upload-url", "/from-keys"} {
		claimed, unclaimed := r.reserveTask(stakedClaim), r.reserveTask(bounty)
		r.Intercept(interceptPath(route, respondWith(http.StatusBadRequest, rejectionBody)))
		err := r.Submit(t.Context(), unclaimed, answer)
		require.ErrorIs(t, err, market.ErrRefused)
		require.NotErrorIs(t, err, market.ErrAnswerUnfit)
		r.requireSubmitIsRetryable(claimed)
		require.Equal(t, market.Held, r.followOnce(claimed).Stage)
		r.submitUntilDelivered(claimed)
	}
}

func TestOnlyTheAnswersSizeMakesItUnfit(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(stakedClaim)
	requireUnfit := func(text string) {
		err := r.Submit(t.Context(), marketAttempt, text)
		require.ErrorIs(t, err, market.ErrRefused)
		require.ErrorIs(t, err, market.ErrAnswerUnfit)
	}
	requireUnfit("")
	requireUnfit(strings.Repeat("x", marketAttempt.Prompt.MaxAnswerBytes+1))
	require.Zero(t, r.RequestCount("POST request-upload-url"))
	r.Intercept(interceptPath("/request-upload-url", respondWith(http.StatusRequestEntityTooLarge, "")))
	requireUnfit(answer)
	r.submitUntilDelivered(marketAttempt)
}

func TestSubmitIsRetriedAfterARelayFailure(t *testing.T) {
	r := newFixture(t)
	for _, task := range []taskmarkettest.Task{stakedClaim, bounty} {
		marketAttempt := r.reserveTask(task)
		r.PauseRelay()
		require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
		r.FailRelay()
		require.Equal(t, market.Held, r.followOnce(marketAttempt).Stage)
		r.submitUntilDelivered(marketAttempt)
	}
}

func TestSubmitIsRetriedAfterARejectedPayment(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(paidBounty)
	r.Intercept(whenPaid(respondWith(http.StatusPaymentRequired, `{"error":"no","taskmarket":{"reason":"payment_rejected"}}`)))
	r.requireSubmitIsRetryable(marketAttempt)
	r.submitUntilDelivered(marketAttempt)
	r.Cancel(marketAttempt.Prompt.ID)
	r.requireFinalResult(marketAttempt, market.Void, "fee -0.001")
}

func TestSkewedLocalClockUsesTheServerClock(t *testing.T) {
	for _, skew := range []time.Duration{2 * time.Minute, 2 * time.Hour, 48 * time.Hour, -10 * time.Minute, -2 * time.Hour} {
		t.Run(fmt.Sprint(skew), func(t *testing.T) {
			r := newFixture(t)
			r.clockOffset.Store(int64(skew))
			r.restart()
			r.Intercept(whenPaid(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				var payment struct {
					Payload struct {
						Authorization struct {
							ValidBefore int64 `json:",string"`
						}
					}
				}
				decoded, _ := base64.StdEncoding.DecodeString(request.Header.Get("Payment-Signature"))
				assert.NoError(t, json.Unmarshal(decoded, &payment))
				assert.WithinDuration(t, time.Now().Add(5*time.Minute), time.Unix(payment.Payload.Authorization.ValidBefore, 0), time.Minute)
				next.ServeHTTP(w, request)
			}))
			marketAttempt := r.reserveTask(stakedClaim)
			expectedDue := r.deps.Time().Add(24 * time.Hour)
			require.WithinDuration(t, expectedDue, marketAttempt.Prompt.Deadline, time.Minute)
			require.WithinDuration(t, expectedDue, r.followOnce(marketAttempt).Due, time.Minute)

			r.restart()
			require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
			r.Accept(marketAttempt.Prompt.ID)
			r.requireFinalResult(marketAttempt, market.Pass, "bond_staked -0.4", "bond_returned 0.4", "reward 4")
		})
	}
}
