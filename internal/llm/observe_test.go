package llm

import (
	"context"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
)

func TestAnObserverSeesEveryRequestAndItsCharge(t *testing.T) {
	t.Parallel()
	f, pool := newFixture(t, config.OpenAI, llmtest.Options{}), NewPool()
	var err error
	f.client, err = pool.GetClient(t.Context(), f.client.Model())
	require.NoError(t, err)
	f.client.initialBackoff = time.Microsecond
	var outcomes []Outcome
	var charged decimal.Decimal
	pool.SetObserver(func(e RequestResult) { outcomes, charged = append(outcomes, e.Outcome), charged.Add(e.CostUSD) })

	f.requireReply(newFaultTurn(llmtest.RateLimit), newFaultTurn(llmtest.GatewayTimeout))
	ctx, cancel := context.WithCancel(t.Context())
	request := newRequest("Never mind.")
	request.OnProgress = func(int64) { cancel() }
	f.server.QueueTurns(newFaultTurn(llmtest.DropMidReply))
	_, err = f.client.Call(ctx, f.account, request, nil)
	require.ErrorIs(t, err, context.Canceled)
	_, err = f.call(newFaultTurn(llmtest.BadKey))
	require.ErrorAs(t, err, new(*ParkedError))

	require.Equal(t, []Outcome{RateLimited, Failed, Answered, Abandoned, LockedOut}, outcomes)
	f.requireEqualUSD(f.getSpentUSD(), charged)
}
