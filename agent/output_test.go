package agent_test

import (
	"context"
	"io"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/practice"
)

func TestBlockedLoggerAndCallbackDoNotBlockAttemptsOrReturn(t *testing.T) {
	cfg, err := config.Parse([]byte("autonomous: true\nlisten: 127.0.0.1:0\nmarkets: [{kind: practice, seed: 7, promptsPerMinute: 120}]\n"),
		config.Options{Flags: map[string]string{"dataDir": t.TempDir()}})
	require.NoError(t, err)
	l := ledgertest.Open(t, ledger.Options{Config: cfg})
	_, unread := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		result <- agent.Run(ctx, agent.Options{Config: cfg, Practice: practice.Market{}, Log: zerolog.New(unread), OnSnapshot: func(agent.Snapshot) { <-t.Context().Done() }})
	}()
	testenv.WaitUntil(t, "a reward is recorded", func() bool {
		if len(result) > 0 {
			t.Fatalf("Run returned early: %v", <-result)
		}
		riskState, err := l.ReadRiskState(ctx)
		return err == nil && riskState.Today.RewardUSD.IsPositive()
	})
	stop()
	require.NoError(t, <-result)
}
