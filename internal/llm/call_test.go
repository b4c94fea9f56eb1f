package llm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
)

var answer = strings.Repeat("Forty-two, naïvely <counted>. ", 5)

func newFaultTurn(fault llmtest.Fault) llmtest.Turn { return llmtest.Turn{Text: answer, Fault: fault} }

func TestReplyIsBilledExactlyAndStoredWithItsBill(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		f.server.QueueTurns(llmtest.TextTurn(answer))
		var progress int64
		request := newRequest("?")
		request.System, request.OnProgress = "Be brief.", func(tokens int64) { progress = tokens }
		reply, err := f.client.Call(f.Context(), f.account, request, func(tx *database.Tx, reply Reply) error {
			return kv.Set(f.Context(), tx, "kept", reply)
		})
		require.NoError(f, err)
		require.Equal(f, answer, reply.Text)
		require.Equal(f, Done, reply.Stop)
		require.False(f, reply.Estimated)
		require.InDelta(f, reply.Usage.Output, progress, 1)
		require.Equal(f, "Be brief.", f.server.Requests()[0].System)
		f.requireEqualUSD(f.server.BilledUSD(), f.getSpentUSD())

		var stored Reply
		_, err = kv.Get(f.Context(), f.ledger.DB, "kept", &stored)
		require.NoError(f, err)
		require.Equal(f, answer, stored.Text)
		f.requireEqualUSD(f.server.BilledUSD(), stored.CostUSD)
	})
}

func TestReplyThatCannotBeStoredIsStillBilled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{})
	errNoSpace := errors.New("no space")
	_, err := f.client.Call(t.Context(), f.account, newRequest("?"), func(*database.Tx, Reply) error { return errNoSpace })
	require.ErrorIs(t, err, errNoSpace)
	f.requireEqualUSD(f.server.BilledUSD(), f.getSpentUSD())
}

func TestWorstCaseIsHeldInFlightAndChargedOnCancel(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		f.server.QueueTurns(newFaultTurn(llmtest.Hang))
		ctx, cancel := context.WithCancel(f.Context())
		ended := make(chan error)
		go func() { _, err := f.client.Call(ctx, f.account, newRequest("?"), nil); ended <- err }()
		require.NoError(f, f.server.WaitForRequests(ctx, 1))
		riskState, err := f.ledger.ReadRiskState(ctx)
		require.NoError(f, err)
		f.requireEqualUSD(f.getWorstCase(0), riskState.CommittedUSD)

		cancel()
		require.ErrorIs(f, <-ended, context.Canceled)
		f.requireEqualUSD(f.getWorstCase(0), f.getSpentUSD())
	})
}

func TestOutputLimitFitsWhatWasGranted(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		capUSD := usd("0.004")
		require.NoError(f, f.account.SetCap(f.Context(), capUSD))
		reply := f.requireReply(llmtest.TextTurn(strings.Repeat("word ", 4000)))
		require.Equal(f, Truncated, reply.Stop)
		require.True(f, f.getWorstCase(0).LessThanOrEqual(capUSD))
		require.True(f, capUSD.Sub(f.getWorstCase(0)).LessThan(usd("0.00001")), "the output limit uses all of the granted amount")

		_, err := f.call()
		require.ErrorIs(f, err, risk.RunCostCap)
		require.Len(f, f.server.Requests(), 1)
	})
}

func TestUnknownCostIsTheWorstCase(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		total := decimal.Zero
		for i, fault := range []llmtest.Fault{llmtest.NoUsage, llmtest.BadUsage} {
			reply := f.requireReply(newFaultTurn(fault))
			require.Equal(f, answer, reply.Text)
			require.True(f, reply.Estimated)
			require.Positive(f, reply.Usage.Output)
			total = total.Add(f.getWorstCase(i))
			f.requireEqualUSD(total, f.getSpentUSD())
		}
		entries, err := f.ledger.ListEntries(f.Context(), f.account.ID())
		require.NoError(f, err)
		require.True(f, entries[0].Estimated)
	})
}

func TestTryThatMayHaveBeenBilledIsChargedAndRetried(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		for i, fault := range []llmtest.Fault{
			llmtest.Drop, llmtest.DropMidReply, llmtest.ErrorInBody, llmtest.HTMLBody, llmtest.GatewayTimeout, llmtest.ServerError,
		} {
			before := f.getSpentUSD()
			reply := f.requireReply(newFaultTurn(fault), llmtest.TextTurn("42"))
			require.Equal(f, "42", reply.Text, fault)
			require.True(f, reply.Estimated, fault)
			f.requireEqualUSD(f.getWorstCase(2*i).Add(f.server.Requests()[2*i+1].BilledUSD), reply.CostUSD)
			f.requireEqualUSD(reply.CostUSD, f.getSpentUSD().Sub(before))
		}
	})
}

func TestCompleteAnswerIsUsedWithoutItsUsage(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{})
	require.Equal(t, answer, f.requireReply(newFaultTurn(llmtest.DropBeforeUsage)).Text)
	f.requireEqualUSD(f.getWorstCase(0), f.getSpentUSD())
}

func TestInitialStreamUsageIsNotTheBill(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.Anthropic, llmtest.Options{})
	f.requireReply(newFaultTurn(llmtest.DropBeforeUsage), llmtest.TextTurn("42"))
	f.requireEqualUSD(f.getWorstCase(0).Add(f.server.Requests()[1].BilledUSD), f.getSpentUSD())
}

func TestIdleTimeoutIsChargedAndEachRetryNeedsBudget(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		f.client.idleTimeout = time.Second
		require.NoError(f, f.account.SetCap(f.Context(), usd("0.023"))) // one worst case, and too little for another
		reply, err := f.call(newFaultTurn(llmtest.Hang))
		require.ErrorIs(f, err, risk.RunCostCap)
		require.Len(f, f.server.Requests(), 1)
		f.requireEqualUSD(f.getWorstCase(0), f.getSpentUSD())
		f.requireEqualUSD(f.getWorstCase(0), reply.CostUSD)
	})
}

func TestRejectionsAreFreeAndTriesAreBounded(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		sent := 0
		for fault, tries := range map[llmtest.Fault]int{llmtest.RateLimit: maxTries, llmtest.Overload: maxTries, llmtest.BadRequest: 1} {
			_, err := f.call(slices.Repeat([]llmtest.Turn{newFaultTurn(fault)}, tries)...)
			require.ErrorAs(f, err, new(*ProviderError))
			sent += tries
			require.Len(f, f.server.Requests(), sent, fault)
		}
		require.Empty(f, f.getParked())
		require.True(f, f.getSpentUSD().IsZero(), f.getSpentUSD())
	})
}

func TestRefusedConnectionIsFree(t *testing.T) {
	for _, provider := range []config.Provider{config.OpenAI, config.Anthropic} {
		f := newFixture(t, provider, llmtest.Options{}, func(m *config.Model) { m.BaseURL += "/key-in-the-path" })
		f.server.Close()
		_, err := f.call()
		require.ErrorContains(t, err, "check baseUrl")
		require.NotContains(t, err.Error(), "key-in-the-path")
		require.True(t, f.getSpentUSD().IsZero())
	}
}

func TestBilledTriesAreCapped(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{FaultRate: 1, Faults: []llmtest.Fault{llmtest.Drop}})
	_, err := f.call()
	require.ErrorAs(t, err, new(*ProviderError))
	require.Len(t, f.server.Requests(), maxBilledTries)
}

func TestRetryAfterIsHonouredUpToTheDeadline(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		limited := func(wait string) llmtest.Turn {
			return llmtest.Turn{Fault: llmtest.RateLimit, Header: http.Header{"Retry-After": {wait}}}
		}
		f.requireReply(limited("0.2"))
		sent := f.server.Requests()
		require.GreaterOrEqual(f, sent[1].At.Sub(sent[0].At), 200*time.Millisecond)

		f.server.QueueTurns(limited("100"))
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		for range 2 { // Retry-After also applies to the next call
			_, err := f.client.Call(ctx, f.account, newRequest("?"), nil)
			require.ErrorAs(f, err, new(*ProviderError))
			require.Len(f, f.server.Requests(), 3)
		}
	})
}

func TestUnfinishedReplyIsPaidForAndCallsNoTool(t *testing.T) {
	forEachAPI(t, func(f *fixture) {
		for fault, stop := range map[llmtest.Fault]StopReason{llmtest.Truncation: Truncated, llmtest.Refusal: Refused} {
			turn := llmtest.ToolTurn("write", `{"path":"a"}`)
			turn.Fault = fault
			reply := f.requireReply(turn)
			require.Equal(f, stop, reply.Stop)
			require.Empty(f, reply.ToolCalls)
		}
		require.Len(f, f.server.Requests(), 2)
		f.requireEqualUSD(f.server.BilledUSD(), f.getSpentUSD())
	})
}

func TestOversizedResponseIsRejected(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{})
	_, err := f.call(newFaultTurn(llmtest.InfiniteBody))
	require.ErrorContains(t, err, "over 32 MB")
	f.requireEqualUSD(f.getWorstCase(0), f.getSpentUSD())
}

func TestOutputIsCappedOnEveryDialect(t *testing.T) {
	t.Parallel()
	for dialect, refusals := range map[llmtest.Dialect]int{
		llmtest.OnlyMaxTokens: 0, llmtest.OnlyMaxCompletionTokens: 0, llmtest.RefusesMaxTokens: 2,
		llmtest.RefusesMaxCompletionTokens: 1, llmtest.RefusesBothCaps: 1, llmtest.RefusesStreams: 1,
	} {
		t.Run(string(dialect), func(t *testing.T) {
			f := newFixture(t, config.OpenAI, llmtest.Options{Dialect: dialect}, func(m *config.Model) { m.MaxOutputTokens = 10 })
			for range 2 {
				require.EqualValues(t, 10, f.requireReply(llmtest.TextTurn(answer)).Usage.Output)
			}
			require.Len(t, f.server.Requests(), refusals+2, "the dialect is detected once")
			f.requireEqualUSD(f.server.BilledUSD(), f.getSpentUSD())
		})
	}
}

func TestCapThatIsTooLargeIsNeverDropped(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{Dialect: llmtest.OnlyMaxTokens, Answer: func(llmtest.Request) llmtest.Turn {
		return llmtest.Turn{Status: http.StatusBadRequest, Body: `{"error":{"message":"max_tokens is too large: 4096"}}`}
	}})
	_, err := f.call()
	require.ErrorContains(t, err, "too large")
	for _, sent := range f.server.Requests() {
		require.EqualValues(t, 4096, sent.OutputLimit)
	}
}

func TestBillAboveTheWorstCaseIsRecordedInFullAndPauses(t *testing.T) {
	t.Parallel()
	f := newFixture(t, config.OpenAI, llmtest.Options{Dialect: llmtest.IgnoresCaps})
	f.requireReply(llmtest.TextTurn(strings.Repeat("word ", 8000)))
	f.requireEqualUSD(f.server.BilledUSD(), f.getSpentUSD())
	riskState, err := f.ledger.ReadRiskState(t.Context())
	require.NoError(t, err)
	require.Equal(t, risk.Overrun, riskState.Breaker.Pause)
}

func TestRandomFaultsNeverBillPastTheLedgerOrItsCap(t *testing.T) {
	t.Parallel()
	for _, provider := range []config.Provider{config.OpenAI, config.Anthropic, config.OpenRouter} {
		t.Run(string(provider), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, provider, llmtest.Options{FaultRate: 0.4, Seed: 1, Answer: func(llmtest.Request) llmtest.Turn {
				return llmtest.TextTurn(strings.Repeat("word ", 400))
			}}, func(m *config.Model) { m.MaxOutputTokens = 500 })
			budget := usd("0.25")
			require.NoError(t, f.account.SetCap(t.Context(), budget))
			var callers errgroup.Group
			for range 8 {
				callers.Go(func() error {
					for {
						_, err := f.call()
						if _, isProviderError := errors.AsType[*ProviderError](err); err != nil && !isProviderError {
							return err
						}
					}
				})
			}
			require.ErrorIs(t, callers.Wait(), risk.RunCostCap)
			require.Greater(t, len(f.server.Requests()), 50)
			require.True(t, f.server.BilledUSD().LessThanOrEqual(f.getSpentUSD()), "billed %s, booked %s", f.server.BilledUSD(), f.getSpentUSD())
			require.True(t, f.getSpentUSD().LessThanOrEqual(budget), f.getSpentUSD())
		})
	}
}
