package taskmarket_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/market"
)

// newMinimalAPIFixture simulates a service that has only the required routes and fields.
func newMinimalAPIFixture(t *testing.T) *fixture {
	r := newFixture(t)
	r.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		switch path := request.URL.Path; {
		case request.Method == http.MethodPost:
			rewriteResponse(http.StatusConflict, func(body object) {
				body["error"] = body["taskmarket"].(object)["reason"]
				delete(body, "taskmarket")
			})(w, request, next)
		case !strings.HasPrefix(path, "/api/tasks") || strings.HasSuffix(path, "/submissions"):
			http.NotFound(w, request)
		default:
			rewriteResponse(http.StatusOK, func(task object) {
				for _, field := range []string{"claimedBy", "pendingActions", "terms", "chainId"} {
					delete(task, field)
				}
			})(w, request, next)
		}
	})
	return r
}

func TestMinimalAPIPaysAClaim(t *testing.T) {
	r := newMinimalAPIFixture(t)
	marketAttempt := r.reserveTask(claim)
	r.clockOffset.Store(int64(80 * time.Second))
	require.Equal(t, market.Held, r.followOnce(marketAttempt).Stage)
	require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
	r.clockOffset.Store(int64(time.Hour))
	require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage, "the review has not lapsed")
	r.LapseReview(marketAttempt.Prompt.ID)
	r.clockOffset.Store(int64(2 * time.Hour))
	r.requireFinalResult(marketAttempt, market.Pass, "reward 4")
}

func TestMinimalAPIRejectsAClaim(t *testing.T) {
	r := newMinimalAPIFixture(t)
	marketAttempt := r.submitAnswer(taskmarkettest.Task{Mode: "claim", NoRejectFee: true})
	r.Reject(marketAttempt.Prompt.ID)
	r.clockOffset.Store(int64(80 * time.Second))
	r.requireFinalResult(marketAttempt, market.Fail)
}

func TestMinimalAPICompletesPendingWrites(t *testing.T) {
	for name, task := range map[string]taskmarkettest.Task{"claim": claim, "bounty": bounty} {
		t.Run(name, func(t *testing.T) {
			r := newMinimalAPIFixture(t)
			marketAttempt := r.startAttempt(task)
			r.PauseRelay()
			require.NoError(t, r.Reserve(t.Context(), marketAttempt))
			r.FinishRelay()
			require.Equal(t, market.Held, r.followOnce(marketAttempt).Stage)
			r.PauseRelay()
			require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
			require.Equal(t, market.Pending, r.followOnce(marketAttempt).Stage)
			r.FinishRelay()
			require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
			require.Equal(t, 1, r.RequestCount("POST from-keys"))
			r.Accept(marketAttempt.Prompt.ID)
			r.requireFinalResult(marketAttempt, market.Pass, "reward 4")
		})
	}
}

func TestUnconfirmedClaimEndsAsVoid(t *testing.T) {
	r := newMinimalAPIFixture(t)
	marketAttempt := r.startAttempt(claim)
	r.PauseRelay()
	require.NoError(t, r.Reserve(t.Context(), marketAttempt))
	r.FailRelay()
	r.clockOffset.Store(int64(80 * time.Second))
	r.requireFinalResult(marketAttempt, market.Void)
}

func TestOnlyLoopbackAPIMayPayWithoutEscrow(t *testing.T) {
	r := newMinimalAPIFixture(t)
	marketAttempt := r.submitAnswer(bounty)
	awards := []object{{"workerAddress": r.deps.Wallet(), "workerPayment": nil, "settlementTxHash": r.Fund(r.deps.Wallet(), "4")}}
	r.EditTask(marketAttempt.Prompt.ID, func(t *taskmarkettest.Task) { t.Fields = object{"awards": awards} })
	require.Empty(t, r.followOnce(marketAttempt).Transfers)
	r.trustLoopback = true
	r.restart()
	r.requireFinalResult(marketAttempt, market.Pass, "reward 4")

	var elsewhere config.Market
	elsewhere.APIURL = "https://board.invalid"
	require.True(t, openMarket(t, elsewhere, chain.Deps{}).RequiresEscrowLog())
}
