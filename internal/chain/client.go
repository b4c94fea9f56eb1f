package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

const (
	// minRounds is how often each node is tried after a transient error.
	minRounds = 3
	// maxBatchSize is the most calls that Base's public nodes accept in one batch. A node's own limit may be lower.
	maxBatchSize = 10
)

// Client reads one chain through the first of its nodes that responds and is in sync. It is safe for concurrent use.
type Client struct {
	cfg   config.Chain
	deps  Deps
	nodes []*node
	// preferred is the index of the node that is tried first.
	preferred atomic.Int32
	identity  atomic.Pointer[identity]

	heads    headState
	fees     Cache[Fees]
	rate     Cache[gasRate]
	logRange adaptiveRange

	// backgroundCtx is cancelled by Close, which stops the background goroutines.
	backgroundCtx    context.Context
	cancelBackground context.CancelFunc
	background       sync.WaitGroup
}

// NewClient makes a client. It connects at first use.
func NewClient(cfg config.Chain, deps Deps) *Client {
	c := &Client{cfg: cfg, deps: deps}
	c.backgroundCtx, c.cancelBackground = context.WithCancel(context.Background())
	for i, url := range cfg.RPCURLs {
		c.nodes = append(c.nodes, newNode(i+1, url))
	}
	return c
}

// Close stops the background goroutines and closes the connections.
func (c *Client) Close() {
	c.cancelBackground()
	c.background.Wait()
	for _, n := range c.nodes {
		n.close()
	}
}

// PollInterval is the interval between two polls of the head.
func (c *Client) PollInterval() time.Duration { return cmp.Or(c.cfg.PollInterval, time.Second) }

// RefreshInterval is the cache TTL of slowly changing values, and the interval after which a stalled node or transaction is rechecked.
func (c *Client) RefreshInterval() time.Duration { return min(10*c.PollInterval(), 30*time.Second) }

// requestTimeout bounds one request to one node.
func (c *Client) requestTimeout() time.Duration {
	return min(max(3*c.RefreshInterval(), 2*time.Second), 10*time.Second)
}

// NewRequest is one JSON-RPC call, whose reply is decoded into result.
func NewRequest(result any, method string, args ...any) rpc.BatchElem {
	return rpc.BatchElem{Method: method, Args: args, Result: result}
}

// Read sends the requests to a node that has head's block.
func (c *Client) Read(ctx context.Context, head Head, requests ...rpc.BatchElem) error {
	if len(requests) == 0 {
		return nil
	}
	// A retry resumes after the last request that succeeded, so a read of any length fits a rate limit.
	err := c.withNode(ctx, func(n *node) (err error) {
		requests, err = c.readFrom(ctx, n, head.Block, requests...)
		return err
	})
	if errors.Is(err, errBehind) {
		c.heads.outdated.Store(true)
	}
	return err
}

// readFrom sends the requests to n, and returns those from the first failure on. Each batch also
// requests the anchor block, since one URL can be a load balancer for nodes at different heights.
func (c *Client) readFrom(ctx context.Context, n *node, anchor Block, requests ...rpc.BatchElem) (remaining []rpc.BatchElem, err error) {
	for len(requests) > 0 {
		var found *header
		limit := n.batchLimit.Load()
		count := min(len(requests), max(int(limit)-1, 1))
		batch := append([]rpc.BatchElem{newHeaderRequest(&found, hexutil.Uint64(anchor.Number))}, requests[:count]...)
		if err := n.sendBatches(ctx, c.requestTimeout(), batch); err != nil {
			return requests, err
		}
		if batch[0].Error == nil && (found == nil || found.Hash != anchor.Hash) {
			return requests, errBehind
		}
		if i := slices.IndexFunc(batch, func(request rpc.BatchElem) bool { return request.Error != nil }); i >= 0 {
			return requests[max(i-1, 0):], firstError(batch)
		}
		if n.batchLimit.Load() == limit { // otherwise the batch was split, and a part had no anchor
			requests = requests[count:]
		}
	}
	return nil, nil
}

func (c *Client) sendRequests(ctx context.Context, n *node, batch ...rpc.BatchElem) error {
	if err := n.sendBatches(ctx, c.requestTimeout(), batch); err != nil {
		return err
	}
	return firstError(batch)
}

// withNode calls use with each node in turn until it succeeds. A revert is returned without trying further nodes.
func (c *Client) withNode(ctx context.Context, use func(*node) error) error {
	return c.withNodeFromOffset(ctx, 0, use)
}

// withNodeFromOffset is withNode, starting skip positions after the preferred node.
// While every node is rate limited, it keeps retrying for up to three request timeouts.
func (c *Client) withNodeFromOffset(ctx context.Context, skip int, use func(*node) error) error {
	if len(c.nodes) == 0 {
		return fmt.Errorf("%w: set rpcUrls", market.ErrMisconfigured)
	}
	first := (int(c.preferred.Load()) + skip) % len(c.nodes)
	failures := make([]error, len(c.nodes))
	delays := backoff.ExponentialBackOff{InitialInterval: 25 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 3, MaxInterval: c.requestTimeout() / 4}
	for round, start := 1, time.Now(); ; round++ {
		allRateLimited := true
		for step := range c.nodes {
			i := (first + step) % len(c.nodes)
			if isRetryable(failures[i]) {
				err := c.verifyNode(ctx, c.nodes[i])
				if err == nil {
					err = use(c.nodes[i])
				}
				switch {
				case err == nil:
					if i != first && skip == 0 {
						c.setPreferredNode(i, failures[first])
					}
					return nil
				case ctx.Err() != nil:
					return ctx.Err()
				case parseRevert(err) != nil:
					return parseRevert(err)
				}
				failures[i] = c.nodes[i].wrapError(err)
			}
			allRateLimited = allRateLimited && isRateLimited(failures[i])
		}
		if !slices.ContainsFunc(failures, isRetryable) || round >= minRounds && (!allRateLimited || time.Since(start) > 3*c.requestTimeout()) {
			return errors.Join(failures...)
		}
		if err := timeutil.Sleep(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
}

// isRetryable is false if the same request would fail again, or has already taken a whole timeout.
func isRetryable(err error) bool {
	return isRateLimited(err) ||
		!errors.Is(err, errLogQueryRejected) && !isTooLarge(err) && !errors.Is(err, market.ErrMisconfigured) && !errors.Is(err, context.DeadlineExceeded)
}

func (c *Client) setPreferredNode(i int, why error) {
	if int(c.preferred.Swap(int32(i))) != i {
		c.deps.Log.Info().Err(why).Str("node", c.nodes[i].name).Msg("changed RPC node")
	}
}

// NewCallRequest runs a contract's read-only function at the head.
func NewCallRequest(result *hexutil.Bytes, head Head, to common.Address, data []byte) rpc.BatchElem {
	return NewRequest(result, "eth_call", callArgs{To: &to, Data: data}, hexutil.Uint64(head.Number))
}

type callArgs struct {
	From  *common.Address `json:"from,omitempty"`
	To    *common.Address `json:"to,omitempty"`
	Value *hexutil.Big    `json:"value,omitempty"`
	Data  hexutil.Bytes   `json:"data,omitempty"`
}

// ErrNoSuchFunction marks output that does not decode as the function's result, as from an address with no code.
var ErrNoSuchFunction = errors.New("the output does not match the contract's ABI")

// CallView calls a contract's read-only function at head, and decodes its output with unpack.
func CallView[T any](ctx context.Context, c *Client, head Head, to common.Address, data []byte, unpack func([]byte) (T, error)) (value T, err error) {
	var output hexutil.Bytes
	if err := c.Read(ctx, head, NewCallRequest(&output, head, to, data)); err != nil {
		return value, err
	}
	if value, err = unpack(output); err != nil {
		return value, fmt.Errorf("%s: %w", to, ErrNoSuchFunction)
	}
	return value, nil
}

// IsWrongContract reports whether a CallView failed because the address lacks the function.
func IsWrongContract(err error) bool { return IsRevert(err) || errors.Is(err, ErrNoSuchFunction) }
