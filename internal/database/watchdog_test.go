//go:build linux

package database_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/testenv"
)

func TestEveryCallReturnsWhilePostgresHangs(t *testing.T) {
	t.Parallel()
	server, cfg := ledgertest.StartPostgres(t), ledgertest.Config(t)
	cfg.Database = server.URL()
	f, idle := ledgertest.NewFixture(t, cfg), ledgertest.NewFixture(t, cfg)
	member, err := f.Fleet.Join(t.Context(), fleet.Node{Name: "node"}, false)
	require.NoError(t, err)

	resume := server.Freeze(t)
	var calls sync.WaitGroup
	for name, call := range map[string]func() error{
		"write": func() error { return f.Pause(t.Context()) },
		"read":  func() error { _, err := f.ReadRiskState(t.Context()); return err },
		"beat":  func() error { _, err := member.SendHeartbeat(t.Context(), nil); return err },
		"open":  func() error { _, err := ledger.Open(t.Context(), ledger.Options{Config: cfg}); return err },
	} {
		calls.Go(func() { assert.ErrorContains(t, call(), "did not respond", name) })
	}
	calls.Wait()
	require.ErrorContains(t, member.HeartbeatErr(), "did not respond")
	require.ErrorIs(t, f.Pause(t.Context()), database.ErrUnavailable)
	require.NoError(t, idle.Close())

	resume()
	testenv.WaitUntil(t, "the node has reconnected", func() bool { _, err := member.SendHeartbeat(t.Context(), nil); return err == nil })
	require.NoError(t, member.HeartbeatErr())
	require.NoError(t, member.Leave(t.Context()))
}
