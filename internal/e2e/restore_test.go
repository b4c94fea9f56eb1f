//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestRestoreRecoversAttemptsStartedAfterBackup(t *testing.T) {
	t.Parallel()
	releaseEarly, releaseLate := make(chan struct{}), make(chan struct{})
	w := newFixture(t, chaintest.Anvil, llmtest.Options{Answer: func(r llmtest.Request) llmtest.Turn {
		turn := answerCorrectly(r)
		if strings.Contains(r.Prompt(), "early") {
			turn.Wait = releaseEarly
		} else if strings.Contains(r.Prompt(), "unanswered") {
			turn.Wait = releaseLate
		}
		return turn
	}})
	w.setConfig("maxConcurrent", "8", "maxAtRiskUsd", "10")
	s := w.start()
	early := w.postPrompt("early", "4", "0.50")
	s.waitForLine(stateLine(early, "executing"))
	w.run("ledger", "backup", "backup.db")

	// The backup lacks one submission, one whole submitted attempt and four reservations.
	close(releaseEarly)
	s.waitForLine(stateLine(early, "verifying"))
	answered := w.postPrompt("answered", "4", "0.50")
	s.waitForLine(stateLine(answered, "verifying"))
	for i := range 4 {
		s.waitForLine(stateLine(w.postPrompt(fmt.Sprint("unanswered ", i), "4", "0.50"), "executing"))
	}
	s.kill()
	close(releaseLate)
	w.run("ledger", "restore", "backup.db")

	w.setConfig("maxAtRiskUsd", "1") // less than the bonds that are already staked
	s = w.start()
	s.waitForLine(stateLine(answered, "verifying")) // a prompt that already has its result is not adopted
	w.startJudge()
	s.waitForLines(6, resultLine("", "PASS"))
	s.stop()
	require.Equal(t, "24", w.requireAuditPasses().Ledger.RewardUSD.String())

	// A reservation made with the same wallet after the restore belongs to another ledger.
	other := promptmarket.NewOperator(w.market, chain.Deps{Key: w.node.Keys[1]})
	defer func() { require.NoError(t, other.Close()) }()
	id := w.postPrompt("another ledger's", "4", "0.50")
	testenv.WaitUntil(t, "the prompt is reserved", func() bool {
		prompts, _ := other.ListPrompts(t.Context())
		for _, p := range prompts {
			if fmt.Sprint(p.ID) == id {
				return other.Reserve(t.Context(), p) == nil
			}
		}
		return false
	})
	w.setConfig("maxAtRiskUsd", "10")
	s = w.start()
	w.run("resume")
	s.waitForLine(resultLine(w.postPrompt("one more", "4", "0.50"), "PASS"))
	require.Len(t, w.listAttempts(), 7)
}
