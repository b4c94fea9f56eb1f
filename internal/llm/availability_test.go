package llm

import (
	"cmp"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/risk"
)

// newOutageFixture returns a fixture whose server answers all requests, including probes, with the turn in outage.
func newOutageFixture(t *testing.T, provider config.Provider) (f *fixture, outage *atomic.Pointer[llmtest.Turn]) {
	outage = new(atomic.Pointer[llmtest.Turn])
	answer := func(llmtest.Request) llmtest.Turn { return *cmp.Or(outage.Load(), new(llmtest.TextTurn("OK"))) }
	f = newFixture(t, provider, llmtest.Options{Answer: answer, Probe: answer})
	f.client.minProbeInterval = time.Hour
	return f, outage
}

func (f *fixture) callWithPolicy(policy RetryPolicy) error {
	request := newRequest("What is six times seven?")
	request.Policy = policy
	_, err := f.client.Call(f.Context(), f.account, request, nil)
	return err
}

func TestEachKindOfOutageParksUntilAProbeSucceeds(t *testing.T) {
	for name, turn := range map[string]llmtest.Turn{
		"no credit": newFaultTurn(llmtest.NoCredit), "bad key": newFaultTurn(llmtest.BadKey), "overload": newFaultTurn(llmtest.Overload),
		"server error": newFaultTurn(llmtest.ServerError), "dropped": newFaultTurn(llmtest.Drop), "invalid request": newFaultTurn(llmtest.BadRequest),
		"retired": {Status: http.StatusNotFound, Body: `{"error":{"code":"model_not_found"}}`},
	} {
		for _, provider := range []config.Provider{config.OpenAI, config.Anthropic, config.OpenRouter} {
			t.Run(name+"/"+string(provider), func(t *testing.T) {
				t.Parallel()
				f, outage := newOutageFixture(t, provider)
				outage.Store(&turn)
				require.ErrorAs(t, f.callWithPolicy(ProbeOnFailure), new(*ParkedError))
				requestCount := len(f.server.Requests()) + len(f.server.Probes())
				require.ErrorAs(t, f.callWithPolicy(ProbeOnFailure), new(*ParkedError))
				require.Equal(t, requestCount, len(f.server.Requests())+len(f.server.Probes()))
				require.ErrorAs(t, f.client.Probe(t.Context(), f.ledger), new(*ParkedError))
				require.Contains(t, f.getParked(), "m")
				require.False(t, f.client.IsAvailable())

				outage.Store(nil)
				require.NoError(t, f.client.Probe(t.Context(), f.ledger))
				require.Empty(t, f.getParked())
				require.True(t, f.client.IsAvailable())
				require.True(t, f.server.BilledUSD().LessThanOrEqual(f.getSpentUSD()))
			})
		}
	}
}

func TestConcurrentCallsShareTheCheapestProbe(t *testing.T) {
	t.Parallel()
	const callCount = 5
	f, outage := newOutageFixture(t, config.OpenRouter)
	allSent := make(chan struct{})
	outage.Store(&llmtest.Turn{Status: http.StatusBadGateway, Wait: allSent})
	var calls errgroup.Group
	for range callCount {
		calls.Go(func() error { return f.callWithPolicy(ProbeOnFailure) })
	}
	require.NoError(t, f.server.WaitForRequests(t.Context(), callCount))
	close(allSent)
	require.ErrorAs(t, calls.Wait(), new(*ParkedError))

	require.Len(t, f.server.Requests(), callCount)
	require.Len(t, f.server.Probes(), maxProbeTries)
	for _, probe := range f.server.Probes() {
		require.EqualValues(t, probeOutputTokens, probe.OutputLimit)
	}
	require.True(t, f.getParked()["m"].Transient)
}

func TestACallSendsADueProbeUnlessItsPolicyForbidsIt(t *testing.T) {
	t.Parallel()
	f, _ := newOutageFixture(t, config.OpenAI)
	f.client.minProbeInterval = 0
	require.NoError(t, f.ledger.Fleet.ParkModel(t.Context(), "m", fleet.Parking{Reason: "parked by an earlier process"}))
	require.ErrorAs(t, f.callWithPolicy(WaitWhileParked), new(*ParkedError))
	require.Empty(t, f.server.Probes())
	require.NoError(t, f.callWithPolicy(RetryRequest))
	require.Len(t, f.server.Probes(), 1)
	require.Empty(t, f.getParked())
}

func TestAProbeFallsBackToTheFullOutputLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{Probe: func(request llmtest.Request) llmtest.Turn {
		if request.OutputLimit < 1024 {
			return llmtest.Turn{Status: http.StatusBadRequest, Body: `{"error":{"message":"the reasoning budget is over the output limit"}}`}
		}
		return llmtest.TextTurn("OK")
	}})
	require.False(t, f.client.IsAvailable())
	require.NoError(t, f.client.Probe(t.Context(), f.ledger))
	require.True(t, f.client.IsAvailable())
}

func TestAnUnlistedModelIsAnErrorOnlyIfNoOtherIsLeft(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, llmtest.Options{Prices: map[string]llmtest.Prices{"vendor/current": llmtest.DefaultPrices()}})
	models := []config.Model{server.Model(config.OpenRouter, "vendor/retired"), server.Model(config.OpenRouter, "vendor/current")}
	models[0].Unpriced, models[1].Unpriced = true, true
	resolved, err := ResolvePrices(t.Context(), models)
	require.NoError(t, err)
	require.Equal(t, []bool{true, false}, []bool{resolved[0].Unpriced, resolved[1].Unpriced})
	_, err = ResolvePrices(t.Context(), models[:1])
	require.ErrorIs(t, err, ErrUnlisted)
}

func TestLongRetryAfterParksUntilThen(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		f.client.minProbeInterval = 0
		reset := time.Now().Add(3 * time.Hour)
		f.server.QueueTurns(llmtest.Turn{Fault: llmtest.RateLimit, Header: http.Header{"Retry-After": {reset.UTC().Format(http.TimeFormat)}}})
		for range 2 {
			_, err := f.call()
			var parked *ParkedError
			require.ErrorAs(f, err, &parked)
			require.WithinDuration(f, reset, parked.Until, time.Minute)
		}
		require.Len(f, f.server.Requests(), 1)
	})
}

func TestAnthropic429WithNoRetryAfterParksTheSecondTime(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.Anthropic, llmtest.Options{})
	rateLimited := llmtest.Turn{Status: http.StatusTooManyRequests, Body: `{"error":{"type":"rate_limit_error","message":"No."}}`}
	f.requireReply(rateLimited)
	_, err := f.call(rateLimited, rateLimited)
	require.ErrorAs(t, err, new(*ParkedError))
}

func TestRejectionsAreClassified(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status   int
		body     string
		kind     failureKind
		unbilled bool
	}{
		{429, `{"error":{"code":"project_spend_limit_exceeded"}}`, lockout, true},
		{429, `{"error":{"code":"credit_balance_exhausted"}}`, lockout, true},
		{429, `{"error":{"message":"x","details":{"error_code":"enforced_spend_limit_reached"}}}`, lockout, true},
		{429, `{"error":{"message":"Rate limit reached. Add a payment method under billing to raise it."}}`, transient, true},
		{429, `slow down`, transient, true},
		{400, `{"error":{"message":"Budget has been exceeded!"}}`, lockout, true},
		{400, `[{"error":{"message":"API key not valid."}}]`, lockout, true},
		{402, ``, lockout, true},
		{403, `{"error":{"type":"permission_error"}}`, lockout, true},
		{403, `{"error":{"message":"Your input was flagged","metadata":{"flagged_input":"invalid api key"}}}`, permanent, true},
		{422, `{"detail":[{"input":"insufficient credit"}]}`, permanent, true},
		{404, `{"error":"no such model"}`, permanent, true},
		{408, ``, transient, false},
		{502, `<html>`, transient, false},
		{503, `{"error":"server busy"}`, transient, true},
		{503, `upstream connection reset`, transient, false},
	} {
		failed := newStatusFailure(&http.Response{StatusCode: c.status}, []byte(c.body), time.Now())
		require.Equal(t, c.kind, failed.kind, "%d %s", c.status, c.body)
		require.Equal(t, c.unbilled, failed.unbilled, "%d %s", c.status, c.body)
	}

	failed := newStatusFailure(&http.Response{StatusCode: http.StatusBadRequest},
		[]byte(`{"error":{"message":"You have reached your specified API usage limits. You will regain access on 2031-02-01 at 00:00 UTC."}}`), time.Now())
	require.Equal(t, time.Date(2031, 2, 1, 0, 0, 0, 0, time.UTC), failed.retryAt)
}

func TestRetryAfterForms(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for wait, header := range map[time.Duration]http.Header{
		7 * time.Second:        {"Retry-After": {"7"}},
		250 * time.Millisecond: {"Retry-After": {"1"}, "Retry-After-Ms": {"250"}},
		time.Minute:            {"Retry-After": {"Tue, 01 Jan 2030 12:01:00 GMT"}},
		5 * time.Second:        {"Retry-After": {"Tue, 01 Jan 2030 09:00:05 GMT"}, "Date": {"Tue, 01 Jan 2030 09:00:00 GMT"}},
		40 * 24 * time.Hour:    {"Retry-After": {"1e30"}},
	} {
		require.Equal(t, wait, parseRetryAfter(header, now).Sub(now), header)
	}
	for _, text := range []string{"", "soon", "-1", "NaN"} {
		require.Zero(t, parseRetryAfter(http.Header{"Retry-After": {text}}, now), text)
	}
}

func TestOnlyAPermanentErrorOrALongOutageSetsIsBroken(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		turn           llmtest.Turn
		outageDuration time.Duration
		expected       bool
	}{
		"retired":        {llmtest.Turn{Status: http.StatusNotFound}, 0, true},
		"short outage":   {llmtest.Turn{Status: http.StatusBadGateway}, 0, false},
		"long outage":    {llmtest.Turn{Status: http.StatusBadGateway}, 100 * time.Hour, true},
		"long throttle":  {llmtest.Turn{Status: http.StatusTooManyRequests}, 100 * time.Hour, false},
		"long no credit": {newFaultTurn(llmtest.NoCredit), 100 * time.Hour, false},
	} {
		f, outage := newOutageFixture(t, config.OpenAI)
		outage.Store(&test.turn)
		f.client.availability.failingSince = time.Now().Add(-test.outageDuration)
		var parked *ParkedError
		require.ErrorAs(t, f.client.Probe(t.Context(), f.ledger), &parked, name)
		require.Equal(t, test.expected, parked.IsBroken, name)
	}
}

func TestProbesOverBudgetNeitherBackOffNorAddAccounts(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{})
	accounts := ledgertest.NewFixture(t, ledgertest.Config(t))
	accounts.EditConfig(func(cfg *config.Config) { cfg.MaxCostPerDayUSD = usd("0.000001") })
	f.client.availability.failingSince = time.Now().Add(-time.Hour)
	for range 3 {
		require.ErrorIs(t, f.client.Probe(t.Context(), accounts.Ledger), risk.DailyBudget)
	}
	require.Equal(t, 1, accounts.MustCount("SELECT COUNT(*) FROM purses"))
	require.Less(t, time.Until(f.client.getAvailability().nextProbeAt), time.Minute)

	accounts.EditConfig(func(cfg *config.Config) { cfg.MaxCostPerDayUSD = usd("10") })
	require.NoError(t, f.client.Probe(t.Context(), accounts.Ledger))
}

func TestBilledRetryIsDelayedByItsShareOfTheCostCap(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{})
	f.client.minProbeInterval = 20 * time.Millisecond
	f.server.QueueTurns(llmtest.Turn{Status: http.StatusBadGateway}, llmtest.TextTurn("42"))
	request := newRequest("What is six times seven?")
	request.Policy, request.RemainingCapUSD = ProbeOnFailure, f.client.model.WorstCaseCost(0, 2*4096)
	_, err := f.client.Call(t.Context(), f.account, request, nil)
	require.NoError(t, err)
	requests := f.server.Requests()
	require.GreaterOrEqual(t, requests[1].At.Sub(requests[0].At), f.client.minProbeInterval*billedRetryIntervalFactor)
}

func TestAProbeBilledForReasoningBeyondItsLimitIsNoOverrun(t *testing.T) {
	t.Parallel()
	f, outage := newOutageFixture(t, config.OpenAI)
	outage.Store(&llmtest.Turn{Text: "OK", Usage: &llmtest.Usage{Input: 10, Output: 900}})
	require.NoError(t, f.client.Probe(t.Context(), f.ledger))
	f.requireEqualUSD(f.server.BilledUSD(), f.getSpentUSD())
	state, err := f.ledger.ReadRiskState(t.Context())
	require.NoError(t, err)
	require.Empty(t, state.Breaker.Pause)

	billedUSD := f.getSpentUSD()
	outage.Store(&llmtest.Turn{Status: http.StatusBadGateway})
	require.Error(t, f.client.Probe(t.Context(), f.ledger))
	failedCostUSD := f.client.model.WorstCaseCost(len(f.server.Probes()[1].Body), probeOutputTokens)
	f.requireEqualUSD(billedUSD.Add(failedCostUSD.Mul(usd("3"))), f.getSpentUSD())
}
