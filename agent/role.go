package agent

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/market/adapter"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/timeutil"
)

// followerSyncInterval is how often a follower reads its chains' new events.
const followerSyncInterval = 5 * time.Second

// joinFleet makes this process one of the ledger's nodes, or its only one.
func (d *dependencies) joinFleet(ctx context.Context, listenAddress string) (*fleet.Member, error) {
	host, _ := os.Hostname() // the process ID alone is enough
	node := fleet.Node{Name: fmt.Sprintf("%s/%d", host, os.Getpid()), Listen: listenAddress}
	if d.ledger.DB.IsShared() {
		node.SharedSettings = d.listSharedSettings()
	}
	member, err := d.ledger.Fleet.Join(ctx, node, d.practice != nil) // no other process can reach an embedded chain
	if err == nil {
		d.deferClose("the fleet membership", func() error { return member.Leave(context.WithoutCancel(ctx)) })
	}
	return member, err
}

// listSharedSettings returns what must be equal on all nodes for an attempt to move between them.
func (d *dependencies) listSharedSettings() map[string]string {
	cfg := d.getConfig()
	var markets []string
	for _, m := range cfg.Markets {
		markets = append(markets, fmt.Sprintf("%s (%s, chain %d, %s)", m.Name, m.Kind, m.ChainID, m.Address))
	}
	slices.Sort(markets)
	settings := map[string]string{
		"timezone": cfg.Timezone.String(), "markets": strings.Join(markets, ", "), "a working sandbox": strconv.FormatBool(sandbox.CheckAvailable() == nil),
	}
	if cfg.Timezone == time.Local { // which differs between machines
		settings["timezone"] += time.Date(2026, time.January, 1, 0, 0, 0, 0, time.Local).Format(" (-07:00)")
	}
	if d.wallet != nil {
		settings["the wallet"] = crypto.PubkeyToAddress(d.wallet.PublicKey).Hex()
	}
	return settings
}

// updateRole makes this node the leader or a follower, as the fleet's election says.
func (s *service) updateRole(ctx context.Context) error {
	l := s.loop
	isLeader := l.member.IsLeader()
	if l.cancelRoleTask != nil && isLeader == l.isLeader.Load() {
		return nil
	}
	if isLeader {
		if err := s.leader.RestoreState(ctx); err != nil {
			return err
		}
		l.startScanning(ctx)
	} else {
		l.reports = nil
		l.startRoleTask(ctx, s.syncChains)
		s.deps.pipeline.Index.Clear() // it would be out of date by the time that this node leads again
	}
	l.isLeader.Store(isLeader)
	if nodeCount := len(l.member.Nodes()); nodeCount > 1 || !l.member.IsFirst {
		s.deps.events.Publish(status.NewRoleEvent(isLeader, nodeCount))
	}
	return nil
}

// eventSyncer is a market that indexes a contract's events.
type eventSyncer interface{ SyncEvents(context.Context) error }

// syncChains keeps a follower's event indexes current, since it does not scan.
func (s *service) syncChains(ctx context.Context) {
	for isRunning := true; isRunning; isRunning = timeutil.Sleep(ctx, followerSyncInterval) == nil {
		for _, m := range s.deps.pipeline.Markets {
			if indexer, ok := adapter.Unwrap(m).(eventSyncer); ok {
				if err := indexer.SyncEvents(ctx); err != nil {
					s.deps.log.Debug().Err(err).Str("market", m.Name()).Msg("reading the chain's events failed, and will be retried")
				}
			}
		}
	}
}
