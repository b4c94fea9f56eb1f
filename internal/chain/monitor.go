package chain

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/autoagent/autoagent/internal/timeutil"
)

const (
	// nodeCheckIntervals is how many refresh intervals pass between node comparisons while the head advances.
	nodeCheckIntervals = 6
	// maxLagSeconds is how many seconds of chain time a node may lag the best one and still be used.
	maxLagSeconds = 2
	// minNotifyInterval limits the rate of the polls that block notifications trigger.
	minNotifyInterval = 50 * time.Millisecond
)

// startMonitors starts the background goroutines. Polling does not depend on them.
func (c *Client) startMonitors() {
	if len(c.nodes) > 1 {
		c.background.Go(c.monitorNodeLag)
	}
	if i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.isWebSocket }); i >= 0 {
		c.background.Go(func() {
			for c.backgroundCtx.Err() == nil {
				err := c.subscribeToHeads(c.nodes[i])
				c.deps.Log.Debug().Err(c.nodes[i].wrapError(err)).Msg("the newHeads subscription failed; polling continues")
				_ = timeutil.Sleep(c.backgroundCtx, c.RefreshInterval())
			}
		})
	}
}

// monitorNodeLag detects a node that responds but lags, which causes no error. It
// also returns to an earlier URL once that has recovered.
func (c *Client) monitorNodeLag() {
	for tick := 1; timeutil.Sleep(c.backgroundCtx, c.RefreshInterval()) == nil; tick++ {
		if stalled := time.Since(time.Unix(0, c.heads.movedAt.Load())) > c.RefreshInterval(); stalled || tick%nodeCheckIntervals == 0 {
			c.selectSyncedNode(stalled)
		}
	}
}

func (c *Client) selectSyncedNode(stalled bool) {
	if c.identity.Load() == nil { // the order of rpcUrls decides which chain is in use, not a race among the nodes
		return
	}
	tips := make([]*header, len(c.nodes))
	var requests sync.WaitGroup
	for i, n := range c.nodes {
		requests.Go(func() {
			var tip *header
			if c.verifyNode(c.backgroundCtx, n) == nil && c.sendRequests(c.backgroundCtx, n, newHeaderRequest(&tip, "latest")) == nil {
				tips[i] = tip
			}
		})
	}
	requests.Wait()
	var best header
	for _, tip := range tips {
		if tip != nil && tip.Number >= best.Number {
			best = *tip
		}
	}
	isSynced := func(tip *header) bool {
		return tip != nil && (tip.Number == best.Number || !stalled && tip.Timestamp+maxLagSeconds >= best.Timestamp)
	}
	if i := slices.IndexFunc(tips, isSynced); i >= 0 {
		c.setPreferredNode(i, errors.New("it is the first node that is in sync"))
	}
}

// subscribeToHeads triggers a poll for each newHeads notification, until the WebSocket fails. It ignores their content.
func (c *Client) subscribeToHeads(n *node) error {
	ctx, cancel := context.WithTimeout(c.backgroundCtx, c.requestTimeout())
	defer cancel()
	// A separate connection keeps a stalled subscription from affecting the calls.
	socket := newNode(0, n.url)
	defer socket.close()
	conn, err := socket.connect(ctx)
	if err != nil {
		return err
	}
	notifications := make(chan struct{}, 64)
	subscription, err := conn.EthSubscribe(ctx, notifications, "newHeads")
	if err != nil {
		return err
	}
	for {
		select {
		case <-notifications:
			for len(notifications) > 0 {
				<-notifications
			}
			c.heads.outdated.Store(true)
			c.notifyChanged()
			_ = timeutil.Sleep(c.backgroundCtx, minNotifyInterval)
		case <-time.After(nodeCheckIntervals * c.RefreshInterval()):
			return errors.New("the WebSocket sent no notification")
		case err := <-subscription.Err():
			return errors.Join(errors.New("the subscription ended"), err)
		case <-c.backgroundCtx.Done():
			return c.backgroundCtx.Err()
		}
	}
}
