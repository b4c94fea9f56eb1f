package taskmarket_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/market"
)

func TestUnacceptedTermsBlockAllWork(t *testing.T) {
	r := newFixture(t)
	r.deps.Ledger = ledgertest.New(t)
	r.restart()
	require.Contains(t, r.listing().Blocked, "autoagent terms accept")
	require.ErrorIs(t, r.Reserve(t.Context(), r.startAttempt(bounty)), market.ErrRefused)
	require.Equal(t, 1, r.RequestCount("POST challenge"), "the agent never accepts by itself")

	running := r.Market
	r.restart()
	r.acceptTerms()
	r.Market = running
	require.Empty(t, r.listing().Blocked)
}

func TestNewTermsStopAnAnswerUntilTheyAreAccepted(t *testing.T) {
	r := newFixture(t)
	marketAttempt := r.reserveTask(bounty)
	r.ChangeTerms()
	err := r.Submit(t.Context(), marketAttempt, answer)
	require.ErrorContains(t, err, "autoagent terms accept")
	require.NotErrorIs(t, err, market.ErrRefused)
	require.NotEmpty(t, r.listing().Blocked)

	r.acceptTerms()
	require.Empty(t, r.listing().Blocked)
	require.NoError(t, r.Submit(t.Context(), marketAttempt, answer))
}

func TestADraftBlocksNothingUntilAWriteIsRefused(t *testing.T) {
	r := newFixture(t)
	r.ChangeTerms()
	r.Intercept(interceptPath("/current", rewriteResponse(http.StatusOK, func(terms object) { terms["acceptanceAvailable"], terms["enforcementEnabled"] = false, false })))
	r.restart()
	require.Empty(t, r.listing().Blocked)
	require.Error(t, r.Submit(t.Context(), r.reserveTask(bounty), answer))
	require.NotEmpty(t, r.listing().Blocked)
}

func TestOnlyTheTermsShownAreSigned(t *testing.T) {
	r := newFixture(t)
	shown, err := r.FetchTerms(t.Context())
	require.NoError(t, err)
	r.Intercept(interceptPath("/challenge", rewriteResponse(http.StatusOK, func(c object) { c["message"] = "Something else. " + shown.Documents[0].ContentHash })))
	require.ErrorContains(t, r.AcceptTerms(t.Context(), shown), "nothing was signed")
	r.Intercept(nil)
	r.ChangeTerms()
	require.ErrorContains(t, r.AcceptTerms(t.Context(), shown), "nothing was signed")
	require.Equal(t, 1, r.RequestCount("POST wallet"))
}
