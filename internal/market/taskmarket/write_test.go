package taskmarket

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/market"
)

// A write that is retried after an upgrade must keep its key, or the market would charge for it again.
func TestIdempotencyKeyIsStableAcrossReleases(t *testing.T) {
	a := attempt{marketAttempt: market.Attempt{Key: "ledger/7"}}
	require.Equal(t, "203ab43a-2486-4197-bb25-1c3c74dadce0", a.idempotencyKey("claim"))
}
