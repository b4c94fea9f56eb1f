package erc8183_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/erc8183"
	"github.com/autoagent/autoagent/market"
)

func TestDeadlinesFollowTheChainsClock(t *testing.T) {
	t.Parallel()
	w := newFixtureOn(t, chaintest.Start(t, chaintest.Anvil))
	for _, skew := range []time.Duration{2 * time.Hour, -2 * time.Hour} {
		now := func() time.Time { return time.Now().Add(skew) }
		harness := w.harness()
		harness.Open = func(deps chain.Deps) (market.Market, error) {
			deps.Now = now
			return erc8183.New(w.cfg, deps)
		}
		id := w.post("Write at length.")
		agent := conformance.NewAgent(t, harness)
		agent.ClockOffset = skew
		at := agent.StartAttempt(id)
		require.WithinDuration(t, now().Add(jobLife), at.MarketAttempt.Prompt.Deadline, 10*time.Minute)
		require.NoError(t, at.Reserve())
		require.WithinDuration(t, now().Add(jobLife), at.Progress.Due, 10*time.Minute)
		require.NoError(t, at.Submit(strings.Repeat("x", at.MarketAttempt.Prompt.MaxAnswerBytes)))
		require.Len(t, w.judge(id, true), erc8183.MaxBytes)
		at.RequirePaid()
	}
}
