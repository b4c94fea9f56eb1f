package strategy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

func TestClosedPromptsAreRemoved(t *testing.T) {
	evaluator, err := NewEvaluator(config.Default(), Options{})
	require.NoError(t, err)
	evaluator.Decide(AgentState{}, []*market.Prompt{{ID: "1"}, {ID: "2"}})
	evaluator.Decide(AgentState{}, []*market.Prompt{{ID: "2"}, {ID: "3"}})
	require.Len(t, evaluator.arrivalOrder, 2)
	require.NotContains(t, evaluator.entries, "//1")
	require.Contains(t, evaluator.entries, "//2")
}
