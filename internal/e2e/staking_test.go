//go:build linux

package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

func TestNoBondIsStakedBeforeSuccessfulProbe(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.env = append(w.env, "MODEL_KEY=sk-revoked-0123456789")
	id := w.postPrompt("task", "4", "0.50")
	s := w.start()
	s.waitForLine(logLine{PromptID: id, Reason: "parked"})
	s.stop()
	require.Empty(t, w.listAttempts())
	require.Zero(t, w.countTransactions())
}

func TestRetiredModelIsParkedAndAnotherIsUsed(t *testing.T) {
	t.Parallel()
	answer := func(request llmtest.Request) llmtest.Turn {
		if request.Model == "worker" {
			return llmtest.Turn{Status: http.StatusNotFound, Body: `{"error":{"code":"model_not_found"}}`}
		}
		return answerCorrectly(request)
	}
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: answer, Probe: answer})
	w.extraModels = w.formatModelEntry("current", config.Anthropic) +
		"  - {name: vendor/unlisted, provider: openrouter, apiKeyEnv: MODEL_KEY, baseUrl: " + strconv.Quote(w.models.BaseURL(config.OpenRouter)) + "}\n"
	w.setConfig()
	w.startJudge()
	id := w.postPrompt("task", "4", "0.50")
	w.start().waitForLine(resultLine(id, "PASS"))
	require.Len(t, w.getStatus().Parked, 2)
}

func TestInvalidPublicCheckIsSkippedBeforeStaking(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	broken := newPosting("count the rows of t", "4", "0.50")
	broken.Document.Check = &market.Check{Kind: market.CheckSQL, Setup: "CREATE TABEL t (a)"}
	id, err := w.requester.Post(t.Context(), broken)
	require.NoError(t, err)
	s := w.start()
	s.waitForLine(logLine{PromptID: strconv.FormatUint(id, 10), Reason: "unsupported"})
	s.stop()
	require.Zero(t, w.countTransactions())
}

func TestNodeWithRevokedKeyHandsOverAttempts(t *testing.T) {
	t.Parallel()
	const revocableKey = "sk-revocable-0123456789"
	isRevoked := make(chan struct{})
	answer := func(request llmtest.Request) llmtest.Turn {
		if request.Header.Get("Authorization") != "Bearer "+revocableKey {
			return answerCorrectly(request)
		}
		select {
		case <-isRevoked:
			return llmtest.Turn{Fault: llmtest.BadKey}
		default:
			return answerCorrectly(request)
		}
	}
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.models = llmtest.New(t, llmtest.Options{Answer: answer, Probe: answer})
	f := newFleetFixture(w)
	f.startJudge()
	healthyEnv := f.env
	f.env = slices.Concat(healthyEnv, []string{"MODEL_KEY=" + revocableKey})
	stale := f.startNode()
	f.env = healthyEnv
	healthy := f.startNode()
	testenv.WaitUntil(t, "both nodes have probed the model", func() bool { return len(f.models.Probes()) >= 2 })

	close(isRevoked)
	f.postPrompts(3, "4", "0.50")
	healthy.waitForLines(3, resultLine("", "PASS"))
	f.postPrompt("after the handover", "4", "0.50")
	healthy.waitForLines(4, resultLine("", "PASS"))
	require.Zero(t, stale.countLines(logLine{Event: "parked"})+healthy.countLines(logLine{Event: "parked"}))
	require.Equal(t, 401, f.models.Requests()[0].Status, "the leader's own request was refused")
}
