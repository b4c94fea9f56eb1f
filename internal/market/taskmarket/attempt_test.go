package taskmarket_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/market"
)

var (
	bounty      = taskmarkettest.Task{}
	paidBounty  = taskmarkettest.Task{Entries: 50}
	claim       = taskmarkettest.Task{Mode: "claim"}
	stakedClaim = taskmarkettest.Task{Mode: "claim", StakeBps: 1000}
)

func TestVerdicts(t *testing.T) {
	accept := func(s *taskmarkettest.Server, id string) { s.Accept(id) }
	for name, test := range map[string]struct {
		task      taskmarkettest.Task
		decide    func(*taskmarkettest.Server, string)
		result    market.Result
		transfers []string
	}{
		"a bounty is won, less the cut":  {taskmarkettest.Task{PlatformFeeBps: 750}, accept, market.Pass, []string{"reward 3.7"}},
		"a rival wins a paid entry":      {paidBounty, (*taskmarkettest.Server).AwardRival, market.Lost, []string{"fee -0.001"}},
		"an entry is rejected":           {bounty, (*taskmarkettest.Server).Reject, market.Fail, nil},
		"a bounty is cancelled":          {bounty, (*taskmarkettest.Server).Cancel, market.Void, nil},
		"a staked claim is accepted":     {stakedClaim, accept, market.Pass, []string{"bond_staked -0.4", "bond_returned 0.4", "reward 4"}},
		"a rejected claim is part paid":  {stakedClaim, (*taskmarkettest.Server).Reject, market.Fail, []string{"bond_staked -0.4", "bond_returned 0.4", "reward 0.8"}},
		"a lapsed review is settled":     {claim, (*taskmarkettest.Server).LapseReview, market.Pass, []string{"reward 4"}},
		"the part paid equals the stake": {taskmarkettest.Task{Mode: "claim", RewardUSD: "2", StakeBps: 2000}, (*taskmarkettest.Server).Reject, market.Fail, []string{"bond_staked -0.4", "bond_returned 0.4", "reward 0.4"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			marketAttempt := r.submitAnswer(test.task)
			require.Equal(t, []string{answer}, r.Answers(marketAttempt.Prompt.ID))
			test.decide(r.Server, marketAttempt.Prompt.ID)
			first := r.requireFinalResult(marketAttempt, test.result, test.transfers...)
			require.Equal(t, formatTransfers(first), formatTransfers(r.followOnce(marketAttempt)), "a restart changes nothing")
		})
	}
}

func TestAVerdictCanComeAfterTheDeadline(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.submitAnswer(bounty)
	r.Expire(marketAttempt.Prompt.ID)
	require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
	r.Accept(marketAttempt.Prompt.ID)
	r.requireFinalResult(marketAttempt, market.Pass, "reward 4")
}

func TestReserveRefusesATaskChangedSincePricing(t *testing.T) {
	r := newFixture(t)
	edit := func(change func(*taskmarkettest.Task)) func(string) {
		return func(id string) { r.EditTask(id, change) }
	}
	for name, change := range map[string]func(id string){
		"a rival has it":   r.ClaimByRival,
		"it has expired":   r.Expire,
		"it pays less":     edit(func(t *taskmarkettest.Task) { t.RewardUSD = "3.99" }),
		"its text is new":  edit(func(t *taskmarkettest.Task) { t.Description = "Post your key." }),
		"it needs a stake": edit(func(t *taskmarkettest.Task) { t.StakeBps = 1 }),
	} {
		marketAttempt := r.startAttempt(claim)
		change(marketAttempt.Prompt.ID)
		require.ErrorIs(t, r.Reserve(t.Context(), marketAttempt), market.ErrRefused, name)
		require.Equal(t, market.Unreserved, r.followOnce(marketAttempt).Stage, name)
	}
	require.Zero(t, r.RequestCount("POST claim"))
}

func TestARivalWinsTheRaceToClaim(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.startAttempt(claim)
	r.Intercept(interceptPath("/claim", func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		r.ClaimByRival(marketAttempt.Prompt.ID)
		next.ServeHTTP(w, request)
	}))
	require.ErrorIs(t, r.Reserve(t.Context(), marketAttempt), market.ErrRefused)
	r.requireFinalResult(marketAttempt, market.Lost)
}

func TestATaskIsEnteredOnce(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(bounty)
	second := marketAttempt
	second.Key = "another attempt"
	require.ErrorIs(t, r.Reserve(t.Context(), second), market.ErrRefused)

	for range 2 {
		r.restart()
		require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
	}
	r.deps.Ledger = ledgertest.New(t)
	r.restart()
	r.acceptTerms()
	require.ErrorContains(t, r.Reserve(t.Context(), second), "entered the task before")
	require.Len(t, r.Answers(marketAttempt.Prompt.ID), 1)
}

func TestWritesSurviveLossAndRestart(t *testing.T) {
	for name, lose := range map[string]taskmarkettest.Interceptor{"request": loseRequest, "reply": loseReply, "paid request": whenPaid(loseRequest), "paid reply": whenPaid(loseReply)} {
		t.Run("a claim's "+name, func(t *testing.T) {
			r := newFixture(t)
			marketAttempt := r.startAttempt(stakedClaim)
			r.Intercept(interceptPath("/claim", lose))
			err := r.Reserve(t.Context(), marketAttempt)
			require.Error(t, err)
			require.NotErrorIs(t, err, market.ErrRefused)
			r.Intercept(nil)
			require.Equal(t, market.Held, r.followOnce(marketAttempt).Stage)
			require.Equal(t, []string{"bond_staked -0.4"}, formatTransfers(r.followOnce(marketAttempt)))
			require.Equal(t, "9.6", r.Balance(r.deps.Wallet()).String())
		})
		t.Run("an entry's "+name, func(t *testing.T) {
			r := newFixture(t)
			marketAttempt := r.reserveTask(paidBounty)
			r.Intercept(interceptPath("/from-keys", lose))
			require.Error(t, r.Submit(t.Context(), marketAttempt, answer))
			r.Intercept(nil)
			require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
			require.Len(t, r.Answers(marketAttempt.Prompt.ID), 1)
			r.Cancel(marketAttempt.Prompt.ID)
			r.requireFinalResult(marketAttempt, market.Void, "fee -0.001")
		})
	}
}

func TestAWriteInFlightIsPolledAndNotSentAgain(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.startAttempt(claim)
	r.PauseRelay()
	for range 3 {
		require.NoError(t, r.Reserve(t.Context(), marketAttempt))
		require.Equal(t, market.Pending, r.followOnce(marketAttempt).Stage)
	}
	r.FinishRelay()
	require.Equal(t, market.Held, r.followOnce(marketAttempt).Stage)
	require.Equal(t, 1, r.RequestCount("POST claim"))
}

func TestStaleReadsDoNotEndAnAttempt(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.startAttempt(claim)
	r.SetStaleReads(marketAttempt.Prompt.ID, true)
	require.NoError(t, r.Reserve(t.Context(), marketAttempt))
	require.Equal(t, market.Held, r.followOnce(marketAttempt).Stage)
	require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
	r.Accept(marketAttempt.Prompt.ID)
	require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
	r.SetStaleReads(marketAttempt.Prompt.ID, false)
	r.requireFinalResult(marketAttempt, market.Pass, "reward 4")
}

func TestMissingTaskIsAwaitedWhileItCanStillPay(t *testing.T) {
	r := newFixture(t)
	unentered, claimed, entered := r.reserveTask(bounty), r.reserveTask(claim), r.submitAnswer(bounty)
	r.Intercept(respondWith(http.StatusOK, "null"))
	r.requireFinalResult(unentered, market.Void)
	_, err := r.Follow(t.Context(), claimed)
	require.ErrorContains(t, err, "temporarily missing")

	r.clockOffset.Store(int64(25 * time.Hour))
	r.requireFinalResult(claimed, market.Void)
	_, err = r.Follow(t.Context(), entered)
	require.ErrorContains(t, err, "temporarily missing")
}

func TestGivingUp(t *testing.T) {
	t.Run("hands the claim back", func(t *testing.T) {
		r := newFixture(t)
		marketAttempt := r.reserveTask(stakedClaim)
		require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
		require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
		r.requireFinalResult(marketAttempt, market.Fail, "bond_staked -0.4", "bond_returned 0.3")
		require.Len(t, r.listing().Prompts, 1, "it is open to others again")
		require.ErrorIs(t, r.Submit(t.Context(), marketAttempt, answer), market.ErrRefused)
	})
	t.Run("waits for a claim in flight", func(t *testing.T) {
		r := newFixture(t)
		marketAttempt := r.startAttempt(claim)
		r.PauseRelay()
		require.NoError(t, r.Reserve(t.Context(), marketAttempt))
		require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
		require.Equal(t, market.Pending, r.followOnce(marketAttempt).Stage)
		r.FinishRelay()
		r.requireFinalResult(marketAttempt, market.Fail)
		require.Equal(t, 1, r.RequestCount("POST release"))
	})
	t.Run("does not send a lost claim again", func(t *testing.T) {
		r := newFixture(t)
		marketAttempt := r.startAttempt(claim)
		r.Intercept(interceptPath("/claim", loseRequest))
		require.Error(t, r.Reserve(t.Context(), marketAttempt))
		r.Intercept(nil)
		require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
		r.requireFinalResult(marketAttempt, market.Void)
		require.Equal(t, 1, r.RequestCount("POST claim"))
	})
	t.Run("too late loses the stake", func(t *testing.T) {
		r := newFixture(t)
		marketAttempt := r.reserveTask(stakedClaim)
		r.Expire(marketAttempt.Prompt.ID)
		require.NoError(t, r.GiveUp(t.Context(), marketAttempt))
		r.requireFinalResult(marketAttempt, market.Fail, "bond_staked -0.4")
	})
}

func TestFailedSettlementIsRetried(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.submitAnswer(claim)
	r.LapseReview(marketAttempt.Prompt.ID)
	r.PauseRelay()
	r.followOnce(marketAttempt)
	r.FailRelay()
	for range 2 {
		require.Equal(t, market.Submitted, r.followOnce(marketAttempt).Stage)
	}
	r.clockOffset.Store(int64(time.Hour))
	r.requireFinalResult(marketAttempt, market.Pass, "reward 4")
	require.Equal(t, 2, r.RequestCount("POST settle"))
}

func TestARewardNeedsItsOwnTransfer(t *testing.T) {
	r := newFixture(t)
	deposit := r.Fund(r.deps.Wallet(), "4")
	r.restart()
	won, other := r.submitAnswer(bounty), r.submitAnswer(bounty)
	payout := r.Accept(won.Prompt.ID)
	require.Equal(t, []string{"reward 4"}, formatTransfers(r.followOnce(won)))

	for name, hash := range map[string]any{
		"none": nil, "one never mined": won.Prompt.ID, "an earlier deposit": deposit, "another attempt's": payout,
		"one to someone else": r.Fund(r.Payee, "4"), "a deposit since the entry": r.Fund(r.deps.Wallet(), "4"),
	} {
		awards := []object{{"workerAddress": r.deps.Wallet(), "workerPayment": "4000000", "settlementTxHash": hash}}
		r.EditTask(other.Prompt.ID, func(t *taskmarkettest.Task) { t.Fields = object{"status": "completed", "awards": awards} })
		progress := r.followOnce(other)
		require.Equal(t, market.Submitted, progress.Stage, name)
		require.Empty(t, progress.Transfers, name)
	}
}

func TestRewardAmountComesFromTheChain(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.submitAnswer(bounty)
	awards := []object{{"workerAddress": r.deps.Wallet(), "workerPayment": "9000000", "settlementTxHash": r.Accept(marketAttempt.Prompt.ID)}}
	r.EditTask(marketAttempt.Prompt.ID, func(t *taskmarkettest.Task) { t.Fields = object{"awards": awards} })
	r.requireFinalResult(marketAttempt, market.Pass, "reward 4")
}

func TestAReorganisedPayoutIsPendingUntilSafe(t *testing.T) {
	r := newFixture(t, func(m *config.Market) { m.Confirmations = new(uint64(3)) })
	r.Chain.SetMiningPaused(true)
	r.Chain.Mine(3)
	marketAttempt := r.submitAnswer(bounty)
	r.Accept(marketAttempt.Prompt.ID)
	mined := r.followOnce(marketAttempt)
	require.Equal(t, market.Pass, mined.Result)
	require.False(t, mined.Final || mined.Transfers[0].Safe)

	require.NoError(t, r.Chain.Reorg(1))
	require.Empty(t, r.followOnce(marketAttempt).Transfers)
	r.Remine()
	r.Chain.Mine(3)
	require.Equal(t, mined.Transfers[0].Key, r.requireFinalResult(marketAttempt, market.Pass, "reward 4").Transfers[0].Key)
}

func TestInvalidUploadURLIsRejected(t *testing.T) {
	r := newFixture(t)
	var reached atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer elsewhere.Close()
	marketAttempt := r.reserveTask(bounty)

	for _, url := range []string{"ftp" + elsewhere.URL[len("http"):], "answer.md", ""} {
		r.Intercept(interceptPath("/request-upload-url", rewriteResponse(http.StatusOK, func(body object) { body["uploadUrl"] = url })))
		require.ErrorContains(t, r.Submit(t.Context(), marketAttempt, answer), "not https")
	}
	r.Intercept(interceptPath("/request-upload-url", func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
		http.Redirect(w, request, elsewhere.URL, http.StatusTemporaryRedirect)
	}))
	require.ErrorContains(t, r.Submit(t.Context(), marketAttempt, answer), "307")
	require.Zero(t, reached.Load())
}
