package fleet_test

import (
	"context"
	"strconv"
	"testing"
	"uuid"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/testenv"
)

// testNode is a ledger handle that has joined a fleet.
type testNode struct {
	*ledgertest.Fixture
	*fleet.Member
	left bool
}

func newFleetConfig(t *testing.T) *config.Config {
	t.Parallel()
	cfg := ledgertest.Config(t)
	cfg.Database, cfg.Markets, cfg.MaxConcurrent = ledgertest.Postgres(t), []config.Market{{Kind: config.PromptMarket}}, 100
	return cfg
}

func joinFleet(t *testing.T, shared *config.Config, edit func(*config.Config)) *testNode {
	cfg := *shared
	edit(&cfg)
	n := &testNode{Fixture: ledgertest.NewFixture(t, &cfg)}
	var err error
	n.Member, err = n.Fleet.Join(t.Context(), fleet.Node{SharedSettings: map[string]string{"the wallet": "0x1"}}, false)
	require.NoError(t, err)
	t.Cleanup(n.leave)
	return n
}

func (n *testNode) leave() {
	if !n.left {
		n.left = true
		require.NoError(n.T, n.Leave(context.WithoutCancel(n.T.Context())))
	}
}

func (n *testNode) sendHeartbeat() (evicted bool) {
	evicted, err := n.SendHeartbeat(n.T.Context(), []byte(strconv.Quote(uuid.New().String())))
	require.NoError(n.T, err)
	return evicted
}

func (n *testNode) expireLease() {
	n.MustExec(`UPDATE nodes SET seen_at = 0 WHERE id = '` + n.Fleet.NodeID + `'`)
}

func setTwoSlots(c *config.Config) { c.MaxConcurrentPerNode = new(2) }

// queuedJobs records where each attempt was queued last.
type queuedJobs map[int64]string

func (j queuedJobs) enqueue(_ *database.Tx, token ledger.FencingToken, node string) error {
	j[token.AttemptID] = node
	return nil
}

func TestAttemptsGoToLeastLoadedNodeAndAreRecovered(t *testing.T) {
	cfg := newFleetConfig(t)
	a, b := joinFleet(t, cfg, setTwoSlots), joinFleet(t, cfg, setTwoSlots)
	a.sendHeartbeat()
	require.True(t, a.IsFirst && !b.IsFirst && a.IsLeader() != b.IsLeader())

	queued := queuedJobs{}
	var tokens []ledger.FencingToken
	for i := range 4 {
		tokens = append(tokens, a.MustStart("0.1", "0", "0"))
		_, reassigned, err := a.BeginExecuting(t.Context(), tokens[i], queued.enqueue)
		require.NoError(t, err)
		require.Equal(t, i%2 == 1, reassigned)
		holds, err := a.IsTokenValid(t.Context(), tokens[i])
		require.NoError(t, err)
		require.Equal(t, !reassigned, holds)
	}
	require.Equal(t, queuedJobs{2: b.Fleet.NodeID, 4: b.Fleet.NodeID}, queued)
	_, _, err := a.StartAttempt(t.Context(), a.NewPlan("0.1", "0", "0"), ledgertest.NoJob)
	require.ErrorIs(t, err, risk.Concurrency)

	requireRecovery := func(expectedTaken, expectedLeft int) {
		taken, left, err := a.RecoverAttempts(t.Context(), queued.enqueue, nil)
		require.NoError(t, err)
		require.Equal(t, [2]int{expectedTaken, expectedLeft}, [2]int{taken, left})
	}
	requireRecovery(0, 0)
	b.leave()
	requireRecovery(0, 2)
	a.MustAdvance(tokens[0], ledger.Step{State: ledger.Submitting})
	requireRecovery(1, 1)
	require.Equal(t, a.Fleet.NodeID, queued[2])
}

func TestLowestNodeLimitAppliesToFleet(t *testing.T) {
	cfg := newFleetConfig(t)
	highBudget := joinFleet(t, cfg, func(*config.Config) {})
	lowBudget := joinFleet(t, cfg, func(c *config.Config) { c.MaxCostPerDayUSD = ledgertest.USD("0.15") })
	highBudget.sendHeartbeat()
	highBudget.MustStart("0.10", "0", "0")
	_, _, err := highBudget.StartAttempt(t.Context(), highBudget.NewPlan("0.10", "0", "0"), ledgertest.NoJob)
	require.ErrorIs(t, err, risk.DailyBudget)

	lowBudget.leave()
	highBudget.sendHeartbeat()
	highBudget.MustStart("0.10", "0", "0")
}

func TestJoinRejectsMismatchedSettings(t *testing.T) {
	cfg := newFleetConfig(t)
	joinFleet(t, cfg, setTwoSlots)
	other := ledgertest.NewFixture(t, cfg)
	_, err := other.Fleet.Join(t.Context(), fleet.Node{SharedSettings: map[string]string{"the wallet": "0x2"}}, false)
	require.ErrorIs(t, err, fleet.ErrSettingsMismatch)
	require.ErrorContains(t, err, `the wallet is "0x2" here and "0x1"`)
	_, err = other.Fleet.Join(t.Context(), fleet.Node{}, true)
	require.ErrorIs(t, err, fleet.ErrServiceRunning)
	nodes, err := other.Fleet.ListNodes(t.Context())
	require.NoError(t, err)
	require.Len(t, nodes, 1)
}

func TestUnresponsiveOrStoppingNodeGetsNoLeadershipOrWork(t *testing.T) {
	cfg := newFleetConfig(t)
	unresponsive, stopping, last := joinFleet(t, cfg, setTwoSlots), joinFleet(t, cfg, setTwoSlots), joinFleet(t, cfg, setTwoSlots)
	unresponsive.expireLease()
	require.NoError(t, stopping.MarkStopping(t.Context()))
	last.sendHeartbeat()
	require.True(t, last.IsLeader())
	require.Len(t, last.Nodes(), 3, "a node that has only just joined cannot distinguish a dead node from an outage")
	for range 2 {
		_, reassigned, err := last.BeginExecuting(t.Context(), last.MustStart("0.1", "0", "0"), queuedJobs{}.enqueue)
		require.NoError(t, err)
		require.False(t, reassigned)
	}
}

func TestOnlyContinuouslyConnectedNodeEvicts(t *testing.T) {
	cfg := newFleetConfig(t)
	evictor, other := joinFleet(t, cfg, setTwoSlots), joinFleet(t, cfg, setTwoSlots)
	evictor.ResetConnectedSince()
	evictor.expireLease() // as after an outage in which its writes were tried, and failed
	other.expireLease()
	evictor.sendHeartbeat()
	require.Len(t, evictor.Nodes(), 2)

	evictor.ResetConnectedSince()
	evictor.sendHeartbeat()
	require.Len(t, evictor.Nodes(), 1)
	require.True(t, other.sendHeartbeat())
	require.False(t, other.sendHeartbeat())
}

func TestEvictedNodeCannotRejoinMismatchedFleet(t *testing.T) {
	cfg := newFleetConfig(t)
	old := joinFleet(t, cfg, setTwoSlots)
	old.MustExec(`DELETE FROM nodes`)
	newcomer, err := ledgertest.NewFixture(t, cfg).Fleet.Join(t.Context(), fleet.Node{SharedSettings: map[string]string{"the wallet": "0x2"}}, false)
	require.NoError(t, err)

	_, err = old.SendHeartbeat(t.Context(), []byte(`[]`))
	require.ErrorIs(t, err, fleet.ErrSettingsMismatch)
	require.ErrorIs(t, old.HeartbeatErr(), fleet.ErrSettingsMismatch)
	testenv.WaitUntil(t, "the old node is no longer the leader", func() bool { return !old.IsLeader() })

	require.NoError(t, newcomer.Leave(t.Context()))
	require.True(t, old.sendHeartbeat())
	require.NoError(t, old.HeartbeatErr())
}

func TestNothingIsReservedForANodeThatLacksTheLeadersModels(t *testing.T) {
	cfg := newFleetConfig(t)
	with := func(models ...config.Model) func(*config.Config) {
		return func(c *config.Config) { c.MaxConcurrentPerNode, c.Models = new(1), models }
	}
	cheap, expensive := config.Model{Name: "cheap"}, config.Model{Name: "expensive"}
	leader := joinFleet(t, cfg, with(cheap, expensive))
	leader.MustExec(`INSERT INTO river_leader (elected_at, expires_at, leader_id) VALUES (now(), now() + '1 hour', '` + leader.Fleet.NodeID + `')`)
	joinFleet(t, cfg, with(cheap))
	joinFleet(t, cfg, with(expensive, cheap))
	leader.sendHeartbeat()
	leader.MustStart("0.1", "0", "0")
	leader.MustStart("0.1", "0", "0")
	_, err := leader.TryStart(leader.NewPlan("0.1", "0", "0"))
	require.ErrorIs(t, err, risk.Concurrency)
}

func TestJobWithStaleTokenDoesNotCountForAttempt(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, b *ledgertest.Fixture) {
		client, err := river.NewClient(b.Fleet.RiverDriver(), &river.Config{})
		require.NoError(t, err)
		_, err = client.Insert(t.Context(), attemptJob{b.MustStart("0.1", "0", "0")}, nil)
		require.NoError(t, err)
		unattended, err := b.ListAttemptsWithoutJob(t.Context())
		require.NoError(t, err)
		require.Empty(t, unattended)

		b.MustExec(`UPDATE purses SET epoch = epoch + 1`)
		unattended, err = b.ListAttemptsWithoutJob(t.Context())
		require.NoError(t, err)
		require.Equal(t, []int64{1}, unattended)
	})
}

type attemptJob struct{ ledger.FencingToken }

func (attemptJob) Kind() string { return "attempt" }
