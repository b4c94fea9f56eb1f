//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/testenv"
)

const maxConcurrentPerNode = 12

type fleetSoakFixture struct {
	*soakFixture
	fleet *fleetFixture
	nodes []*agentProcess

	// frozenAttemptCount counts the attempts that were executing on a node when it froze.
	freezeCount, frozenAttemptCount, crashCount int
	// takeoverLatencies holds the time from each kill or freeze until all of that node's attempts changed state on another node.
	takeoverLatencies []time.Duration
	// maxLedgerStall is the longest interval without a new ledger entry while a node was frozen.
	maxLedgerStall time.Duration
}

// TestFleetSoak is TestSoak with three nodes, which are killed and frozen, and with crashes of PostgreSQL.
func TestFleetSoak(t *testing.T) {
	t.Parallel()
	rounds, remainingUSD := 1, usd("0.10")
	if *fullSoak {
		rounds, remainingUSD = 8, usd("0.75")
	}
	s := &fleetSoakFixture{soakFixture: newSoakFixture(t)}
	s.fleet = newFleetFixture(s.fixture)
	s.setConfig("maxConcurrent", "24", "maxConcurrentPerNode", strconv.Itoa(maxConcurrentPerNode))
	collisions := s.watchNonces()
	s.nodes = []*agentProcess{s.fleet.startNode(), s.fleet.startNode(), s.fleet.startNode()}
	s.openLedger()

	for range rounds {
		s.crashPostgres()
		s.killRandomNode()
		s.freezeRandomNode()
	}
	s.run("pause") // holds that are released later would add to the remaining budget
	testenv.WaitUntil(t, "no attempt is in flight", func() bool { return s.readRiskState().InFlight == 0 })
	budget := s.lowerBudget(remainingUSD)
	s.killRandomNode()
	budget = s.exhaustBudgetAndDrain(budget)
	s.run("stop")
	// A node that is frozen between recording a call and sending it sends it after SIGCONT. It was charged at the takeover.
	s.requireExactAccounting(budget, s.frozenAttemptCount)
	require.Empty(t, collisions())

	slices.Sort(s.takeoverLatencies)
	slowest := s.takeoverLatencies[len(s.takeoverLatencies)-1]
	t.Logf("%d freezes and %d crashes of PostgreSQL; a lost node's attempts all resumed after %s (median) and %s (slowest); a frozen node stalled the ledger for %s at most",
		s.freezeCount, s.crashCount, s.takeoverLatencies[len(s.takeoverLatencies)/2], slowest, s.maxLedgerStall)
	if *fullSoak {
		require.Less(t, slowest, 30*time.Second)
		require.Less(t, s.maxLedgerStall, fleet.LeaseDuration/2)
	}
}

// watchNonces records, at the RPC proxy, each nonce that is signed with two different calldatas. Cancellations are ignored.
func (s *fleetSoakFixture) watchNonces() (collisions func() []uint64) {
	calls, collided := map[uint64]string{}, []uint64(nil)
	stop := s.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		var raw hexutil.Bytes
		var tx types.Transaction
		if call.Method != "eth_sendRawTransaction" || json.Unmarshal(call.Params[0], &raw) != nil || tx.UnmarshalBinary(raw) != nil || len(tx.Data()) == 0 {
			return nil
		}
		if earlier, seen := calls[tx.Nonce()]; seen && earlier != string(tx.Data()) {
			collided = append(collided, tx.Nonce())
		}
		calls[tx.Nonce()] = string(tx.Data())
		return nil
	})
	return func() []uint64 {
		stop()
		require.NotEmpty(s.t, calls)
		return collided
	}
}

// signalRandomNode sends signal to a node that has open attempts, which is the leader half of the time.
func (s *fleetSoakFixture) signalRandomNode(signal syscall.Signal) (i int, openAttempts []string) {
	i = s.random.IntN(len(s.nodes))
	if s.random.IntN(4) == 0 {
		leader := s.fleet.queryColumn(`SELECT record::json ->> 'name' FROM nodes JOIN river_leader ON leader_id = id`)
		i = max(0, slices.IndexFunc(s.nodes, func(n *agentProcess) bool {
			return len(leader) == 1 && strings.HasSuffix(leader[0], fmt.Sprint("/", n.cmd.Process.Pid))
		}))
	}
	<-newTimerChannel(time.Duration(s.random.Int64N(int64(2 * time.Second))))
	testenv.WaitUntil(s.t, "the node has an open attempt", func() bool {
		return len(s.fleet.listOpenAttempts(s.nodes[i])) > 0 || s.getStatus().State == control.BudgetReached
	})
	s.nodes[i].sendSignal(signal)
	return i, s.fleet.listOpenAttempts(s.nodes[i])
}

// waitForTakeover waits until node is deregistered and each of openAttempts has changed state. It calls onPoll at each poll.
func (s *fleetSoakFixture) waitForTakeover(node *agentProcess, openAttempts []string, onPoll func()) {
	since := time.Now()
	testenv.WaitUntil(s.t, "the lost node's attempts have resumed", func() bool {
		onPoll()
		unfinished := s.fleet.queryColumn(`SELECT id || ' ' || state FROM attempts WHERE state <> 'ended'`)
		listed := s.fleet.queryColumn(`SELECT id FROM nodes WHERE record::json ->> 'name' LIKE $1`, fmt.Sprint("%/", node.cmd.Process.Pid))
		return len(listed) == 0 && !slices.ContainsFunc(openAttempts, func(attempt string) bool { return slices.Contains(unfinished, attempt) })
	})
	s.takeoverLatencies = append(s.takeoverLatencies, time.Since(since))
}

func (s *fleetSoakFixture) killRandomNode() {
	i, openAttempts := s.signalRandomNode(syscall.SIGKILL)
	s.waitForTakeover(s.nodes[i], openAttempts, func() {})
	s.nodes[i] = s.fleet.startNode()
	s.killCount++
}

func (s *fleetSoakFixture) freezeRandomNode() {
	i, openAttempts := s.signalRandomNode(syscall.SIGSTOP)
	node, rejoined := s.nodes[i], logLine{Event: "fleet", Message: "joined again"}
	s.frozenAttemptCount += strings.Count(strings.Join(openAttempts, " "), string(ledger.Executing))
	last, lastAt := "", time.Now()
	s.waitForTakeover(node, openAttempts, func() {
		if newest := s.fleet.queryColumn(`SELECT MAX(id) FROM entries`)[0]; newest != last {
			last, lastAt = newest, time.Now()
		}
		s.maxLedgerStall = max(s.maxLedgerStall, time.Since(lastAt))
	})
	before := node.countLines(rejoined)
	node.sendSignal(syscall.SIGCONT)
	node.waitForLines(before+1, rejoined)
	s.freezeCount++
}

func (s *fleetSoakFixture) crashPostgres() {
	waitForMoreAttempts := func() {
		before := s.countStartedAttempts()
		testenv.WaitUntil(s.t, "more attempts have started", func() bool { return s.countStartedAttempts() > before+maxConcurrentPerNode })
	}
	waitForMoreAttempts()
	s.fleet.postgres.Crash(s.t)
	if s.crashCount%2 == 1 { // every second outage is longer than the leases
		<-newTimerChannel(fleet.LeaseDuration * 3 / 2)
	}
	s.fleet.postgres.Restart(s.t)
	testenv.WaitUntil(s.t, "the test's database connections have recovered", func() bool {
		_, err := s.ledger.ReadRiskState(s.t.Context())
		return err == nil && s.fleet.db.PingContext(s.t.Context()) == nil
	})
	waitForMoreAttempts()
	s.crashCount++
}
