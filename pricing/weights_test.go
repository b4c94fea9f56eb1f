package pricing

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPruneBoundsMemoryAndKeepsFrequentFeatures(t *testing.T) {
	w := weights{rows: map[uint32][]cell{}}
	common := newFeature(fromPhrases, 0, 0.2)
	for id := uint64(1); id <= maxFeatures+1000; id++ {
		w.update([]feature{common, newFeature(fromPhrases, id, 0.2)}, 1, costTarget, 0.1, 1)
		w.prune()
	}
	require.LessOrEqual(t, len(w.rows), maxFeatures)
	require.NotNil(t, w.rows[common.id])
}
