package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/agent"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

const configTemplate = `
dataDir: %q
listen: 127.0.0.1:0
autonomous: true
markets: [{kind: directory, settings: {path: %q, pollInterval: 20ms}}]
models: [{name: small, provider: openai, baseUrl: %q, inputUsdPerMTok: 1, outputUsdPerMTok: 2}]
`

// serveCompletion answers the task, and replies to the agent's probe, in OpenAI's streaming format.
func serveCompletion(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	reply := "OK"
	if strings.Contains(string(request), "6 x 7") {
		reply = "42"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":20,"completion_tokens":1}}`+"\n\ndata: [DONE]\n\n", reply)
}

type recordingEstimator struct {
	pricing.Estimator
	outcomes chan pricing.Outcome
}

func (e recordingEstimator) Learn(outcome pricing.Outcome) {
	e.Estimator.Learn(outcome)
	e.outcomes <- outcome
}

func TestAgentEarnsAPass(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(serveCompletion))
	defer model.Close()
	requester := newRequester(t)
	configPath := filepath.Join(t.TempDir(), "agent.yaml")
	require.NoError(t, os.WriteFile(configPath, fmt.Appendf(nil, configTemplate, t.TempDir(), requester.path, model.URL), 0o600))
	opts, err := loadOptions(configPath)
	require.NoError(t, err)

	estimator := recordingEstimator{opts.Estimator, make(chan pricing.Outcome, 1)}
	var isStrategyCalled atomic.Bool
	var rewardUSD atomic.Value
	opts.Estimator = estimator
	opts.Strategy = func(c strategy.Candidate) (strategy.Advice, error) {
		isStrategyCalled.Store(true)
		return rankByProfitRate(c)
	}
	opts.OnSnapshot = func(s agent.Snapshot) { rewardUSD.Store(s.RewardUSD.String()) }
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- agent.Run(ctx, opts) }()
	defer func() { stop(); require.NoError(t, <-done) }()

	id := requester.post("What is 6 x 7?")
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(requester.path, id, answerFile))
		return err == nil
	}, time.Minute, 10*time.Millisecond, "no answer was submitted")
	require.Equal(t, "42", requester.judge(id, true))

	require.Equal(t, market.Pass, (<-estimator.outcomes).Result)
	require.True(t, isStrategyCalled.Load())
	require.Eventually(t, func() bool { return rewardUSD.Load() == "2.5" }, time.Minute, 10*time.Millisecond, "the reward was not booked")
}
