//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
)

// A failed request is charged its worst case, which here is over a third of the default maxCostPerPromptUsd.
func TestLargePromptsOnAnExpensiveModelPassAfterAnOutage(t *testing.T) {
	t.Parallel()
	const promptCount, failedProbeCount = 3, 5
	var hasOutageStarted atomic.Bool
	var outageProbeCount atomic.Int64
	badGateway := llmtest.Turn{Status: http.StatusBadGateway, Body: "<html>Bad Gateway</html>"}
	w := newFixture(t, chaintest.Anvil, llmtest.Options{
		Answer: func(request llmtest.Request) llmtest.Turn {
			hasOutageStarted.Store(true)
			if outageProbeCount.Load() <= failedProbeCount {
				return badGateway
			}
			return answerCorrectly(request)
		},
		Probe: func(llmtest.Request) llmtest.Turn {
			if hasOutageStarted.Load() && outageProbeCount.Add(1) <= failedProbeCount {
				return badGateway
			}
			return llmtest.TextTurn("OK")
		},
	})
	w.writeFile("agent.yaml", fmt.Sprintf("dataDir: data\nautonomous: true\ntimezone: %s\nwallet: {keyEnv: WALLET_KEY}\nmarkets:\n%smodels:\n"+
		"  - {name: worker, provider: openai, baseUrl: %q, apiKeyEnv: MODEL_KEY, inputUsdPerMTok: 5, outputUsdPerMTok: 25}\n",
		getNoonTimezone(), w.formatMarketEntry("team", w.proxy.URL), w.models.BaseURL(config.OpenAI)))
	for i := range promptCount {
		w.postPrompt(fmt.Sprint("task ", i, strings.Repeat(" data", 2800)), "4", "0.50")
	}
	w.startJudge()
	w.start().waitForLines(promptCount, resultLine("", "PASS"))

	require.Equal(t, http.StatusBadGateway, w.models.Requests()[0].Status)
	for _, request := range w.models.Requests() {
		require.EqualValues(t, 4096, request.OutputLimit)
	}
}
