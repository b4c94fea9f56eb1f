//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/params"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const (
	minBurst, maxBurst = 5 * time.Second, time.Minute
	// burstTimeAllowed is each reservation's duration, which is longer than any burst.
	burstTimeAllowed = 3 * time.Minute
	promptsPerBurst  = 3
)

// providerOutages are the responses of a provider that is down, by name.
var providerOutages = map[string]llmtest.Turn{
	"HTTP 502":      {Status: http.StatusBadGateway, Body: "<html>Bad Gateway</html>"},
	"HTTP 500":      {Fault: llmtest.ServerError},
	"overload":      {Fault: llmtest.Overload},
	"rate limit":    {Fault: llmtest.RateLimit, Header: http.Header{"Retry-After": {"2"}}},
	"dropped":       {Fault: llmtest.Drop},
	"hang":          {Fault: llmtest.Hang},
	"cut reply":     {Fault: llmtest.DropMidReply, Text: "half of this is sent"},
	"error in body": {Fault: llmtest.ErrorInBody, Text: "half of this is sent"},
	"garbage":       {Fault: llmtest.HTMLBody},
	"no credit":     {Fault: llmtest.NoCredit},
	"refused key":   {Fault: llmtest.BadKey},
	"HTTP 404":      {Status: http.StatusNotFound, Body: `{"error":{"code":"model_not_found"}}`},
}

// burstSoakFixture starts each burst while bonds are staked and the model's replies are outstanding.
type burstSoakFixture struct {
	*soakFixture
	agent *agentProcess
	// outage, if not nil, is the provider's response to every request.
	outage atomic.Pointer[llmtest.Turn]
	// replyGate blocks the model's replies until its channel is closed.
	replyGate    atomic.Pointer[chan struct{}]
	heldRequests atomic.Int64
}

// TestBurstSoak runs the real binary, under the default limits, through sustained faults.
func TestBurstSoak(t *testing.T) {
	t.Parallel()
	s := &burstSoakFixture{soakFixture: &soakFixture{random: rand.New(rand.NewPCG(*soakSeed, 0))}}
	s.fixture = newFixture(t, chaintest.Anvil, llmtest.Options{Answer: s.answerRequest, Probe: func(llmtest.Request) llmtest.Turn {
		return *cmp.Or(s.outage.Load(), new(llmtest.TextTurn("OK")))
	}})
	s.startJudge()
	s.agent = s.start()
	s.agent.waitForLine(logLine{Event: "start"})
	s.openLedger()

	bursts := map[string]func() (end func()){
		"gas spike":      func() func() { return s.node.SpikeBaseFee(15 * params.GWei) },
		"RPC blackout":   s.proxy.Blackout,
		"blocked stdout": s.blockStdout,
	}
	for name, turn := range providerOutages {
		if *fullSoak || name == "HTTP 502" {
			bursts["provider: "+name] = func() func() { s.outage.Store(&turn); return func() { s.outage.Store(nil) } }
		}
	}
	for i, name := range slices.Sorted(maps.Keys(bursts)) {
		duration := minBurst
		if *fullSoak { // the first burst has the longest duration, and the others favour short ones
			fraction := s.random.Float64()
			duration += time.Duration(float64(maxBurst-minBurst) * max(fraction*fraction, float64(1-min(i, 1))))
		}
		recovery := s.runBurst(bursts[name], duration)
		t.Logf("%s for %s: every attempt had passed %s later", name, duration.Round(time.Second), recovery.Round(100*time.Millisecond))
	}

	budget := s.getStatus().Today.BudgetUSD
	s.agent.stop()
	require.Zero(t, s.agent.countLines(logLine{State: string(control.Paused)}))
	require.Equal(t, len(bursts)*promptsPerBurst, s.countStartedAttempts())
	s.requireExactAccounting(budget, 0)
}

// answerRequest waits for replyGate, and returns the outage if there is one, or else the correct answer.
func (s *burstSoakFixture) answerRequest(request llmtest.Request) llmtest.Turn {
	s.heldRequests.Add(1)
	select {
	case <-*s.replyGate.Load():
	case <-s.t.Context().Done():
	}
	return *cmp.Or(s.outage.Load(), new(answerCorrectly(request)))
}

// runBurst returns the time from the end of the burst until every affected attempt has passed.
func (s *burstSoakFixture) runBurst(begin func() (end func()), duration time.Duration) time.Duration {
	gate := make(chan struct{})
	s.replyGate.Store(&gate)
	s.heldRequests.Store(0)
	for i := range promptsPerBurst {
		next := newPosting(fmt.Sprintf("task %d.%d %s", s.countStartedAttempts(), i, strings.Repeat("data ", 600)), "4", "0.50")
		next.TimeAllowed = burstTimeAllowed
		_, err := s.requester.Post(s.t.Context(), next)
		require.NoError(s.t, err)
	}
	testenv.WaitUntil(s.t, "each prompt has been sent to the model", func() bool { return s.heldRequests.Load() >= promptsPerBurst })
	end := begin()
	close(gate)
	<-newTimerChannel(duration)
	end()

	endedAt := time.Now()
	s.waitUntilAttemptsEnd()
	require.NoError(s.t, s.ledger.ForEachAttempt(s.t.Context(), func(a ledger.Attempt) error {
		require.Equal(s.t, market.Pass, a.Result, "attempt %d: %s", a.ID, a.Detail)
		require.True(s.t, a.ForfeitedUSD.IsZero())
		return nil
	}))
	return time.Since(endedAt)
}

// blockStdout stops reading the agent's stdout, and fills the pipe with blank lines.
func (s *burstSoakFixture) blockStdout() (unblock func()) {
	s.agent.stdoutGate.Lock()
	pipe, err := unix.Open(fmt.Sprintf("/proc/%d/fd/1", s.agent.cmd.Process.Pid), unix.O_WRONLY|unix.O_NONBLOCK, 0)
	require.NoError(s.t, err)
	defer func() { require.NoError(s.t, unix.Close(pipe)) }()
	for line := []byte(strings.Repeat(" ", 255) + "\n"); err == nil; {
		_, err = unix.Write(pipe, line)
	}
	require.ErrorIs(s.t, err, unix.EAGAIN)
	return s.agent.stdoutGate.Unlock
}
