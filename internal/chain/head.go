package chain

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
)

// Block identifies a block.
type Block struct {
	Number uint64
	Hash   common.Hash
	// Time is in Unix seconds, on the chain's clock.
	Time uint64
}

// Head is the result of one poll of the chain.
type Head struct {
	Block
	// Safe is the newest block that is assumed not to be reorganised.
	Safe Block
	// Chain identifies the chain: its genesis hash, unless the ledger first saw it through a node without block 0.
	Chain string
	// SeenAt is when the block was first seen, on this machine's clock.
	SeenAt time.Time
	// ClockKnown is false if the chain's time has stopped advancing, or has not been seen to advance and differs
	// from this machine's. The conversions then take the newest timestamp as the present.
	ClockKnown bool

	clockOffset time.Duration
	baseFee     *big.Int
	// epoch increases when a head does not descend from the previous one. Data read during an epoch stays valid for all of it.
	epoch uint64
}

// header trusts the node's block hash: go-ethereum cannot compute it, or decode whole blocks, for every chain.
type header struct {
	Number     hexutil.Uint64
	Hash       common.Hash
	ParentHash common.Hash
	Timestamp  hexutil.Uint64
	BaseFee    *hexutil.Big `json:"baseFeePerGas"`
}

func (h *header) block() Block { return Block{uint64(h.Number), h.Hash, uint64(h.Timestamp)} }

func newHeaderRequest[T string | hexutil.Uint64](result **header, block T) rpc.BatchElem {
	return NewRequest(result, "eth_getBlockByNumber", block, false)
}

// headState is the client's cached view of the chain's tip.
type headState struct {
	cache Cache[Head]
	// last, clock and behindSince are guarded by memo's lock.
	last        Head
	clock       clock
	behindSince time.Time
	// outdated makes the next caller poll, regardless of the cached head's age.
	outdated atomic.Bool
	// movedAt is when the head last changed, in Unix nanoseconds.
	movedAt atomic.Int64

	startOnce sync.Once
	mu        sync.Mutex
	changed   chan struct{}
}

// Head returns the chain's head, and polls at most once per poll interval for all callers.
// It returns market.ErrMisconfigured if the node serves another chain.
func (c *Client) Head(ctx context.Context) (Head, error) {
	fresh := func(_ Head, age time.Duration) bool {
		// The TTL is below the poll interval, so that a caller on that interval always gets a new poll.
		return !c.heads.outdated.Swap(false) && age < c.PollInterval()*3/4
	}
	return c.heads.cache.getIfFresh(ctx, fresh, func() (Head, error) {
		c.heads.startOnce.Do(c.startMonitors)
		var head Head
		err := c.withNode(ctx, func(n *node) (err error) {
			if head, err = c.pollHead(ctx, n, c.heads.last); err == nil {
				c.updateClock(ctx, n, &head)
			}
			return err
		})
		if err != nil {
			return Head{}, err
		}
		if moved := head.Hash != c.heads.last.Hash; moved {
			c.heads.movedAt.Store(time.Now().UnixNano())
			c.notifyChanged()
		}
		c.heads.last = head
		return head, nil
	})
}

// updateClock sets head's clock offset.
func (c *Client) updateClock(ctx context.Context, n *node, head *Head) {
	var pendingTime uint64
	if c.heads.clock.needsPendingBlock(c.deps.Time(), head.Block) {
		// The pending block is optional, and it counts only as a child of head: a proxy may serve a stale latest block.
		var pending struct {
			ParentHash common.Hash
			Timestamp  hexutil.Uint64
		}
		if c.sendRequests(ctx, n, NewRequest(&pending, "eth_getBlockByNumber", "pending", false)) == nil && pending.ParentHash == head.Hash {
			pendingTime = uint64(pending.Timestamp)
		}
	}
	now := c.deps.Time()
	c.heads.clock.update(now, time.Now(), head.Block, pendingTime)
	head.clockOffset, head.ClockKnown = c.heads.clock.offset, c.heads.clock.isKnown(now)
}

func (c *Client) pollHead(ctx context.Context, n *node, last Head) (Head, error) {
	var latest, safe *header
	batch := []rpc.BatchElem{newHeaderRequest(&latest, "latest")}
	if c.cfg.Confirmations == nil {
		batch = append(batch, newHeaderRequest(&safe, "safe"))
	}
	if err := n.sendBatches(ctx, c.requestTimeout(), batch); err != nil {
		return Head{}, err
	}
	switch err := firstError(batch); {
	case batch[0].Error != nil || isRateLimited(err):
		return Head{}, err
	case latest == nil || latest.BaseFee == nil:
		return Head{}, errors.New("the latest block has no base fee; the chain must support EIP-1559")
	case c.cfg.Confirmations == nil && safe == nil:
		return Head{}, errors.Join(errors.New("the node returned no safe block; if it never does, set confirmations"), err)
	case c.isTransientLag(latest, last):
		return last, nil
	case latest.Hash == last.Hash && safe == nil:
		return last, nil
	}

	head := Head{Block: latest.block(), Chain: c.identity.Load().Hash.Hex(), SeenAt: last.SeenAt, baseFee: latest.BaseFee.ToInt(), epoch: last.epoch}
	if head.Hash != last.Hash {
		head.SeenAt = c.deps.Time()
	}
	var lookups []rpc.BatchElem
	if depth := c.cfg.Confirmations; depth != nil && *depth > 0 {
		lookups = append(lookups, newHeaderRequest(&safe, hexutil.Uint64(head.Number-min(*depth, head.Number))))
	}
	descends := last.Chain == "" || head.Hash == last.Hash || latest.ParentHash == last.Hash
	var ancestor *header
	if !descends && head.Number > last.Number {
		lookups = append(lookups, newHeaderRequest(&ancestor, hexutil.Uint64(last.Number)))
	}
	if _, err := c.readFrom(ctx, n, head.Block, lookups...); err != nil {
		return Head{}, err
	}
	if !descends && (ancestor == nil || ancestor.Hash != last.Hash) {
		head.epoch++
		n.verified.Store(false) // a recreated chain is indistinguishable from a reorganisation until it is verified
		if err := c.verifyNode(ctx, n); err != nil {
			return Head{}, err
		}
	}
	switch depth := c.cfg.Confirmations; {
	case depth != nil && *depth == 0:
		head.Safe = head.Block
	case safe == nil:
		return Head{}, errBehind
	case uint64(safe.Number) > head.Number: // a block was mined between the two calls
		head.Safe = head.Block
	default:
		head.Safe = safe.block()
	}
	return head, nil
}

// isTransientLag reports whether the node has been behind the last head for less than RefreshInterval, which is common
// behind a load balancer. A longer lag means that the chain is shorter or the better node is gone.
func (c *Client) isTransientLag(latest *header, last Head) bool {
	if uint64(latest.Number) >= last.Number {
		c.heads.behindSince = time.Time{}
		return false
	}
	if c.heads.behindSince.IsZero() {
		c.heads.behindSince = time.Now()
	}
	return time.Since(c.heads.behindSince) < c.RefreshInterval()
}

// ReadBlock returns the block with the given number.
func (c *Client) ReadBlock(ctx context.Context, head Head, number uint64) (Block, error) {
	var found *header
	err := c.Read(ctx, head, newHeaderRequest(&found, hexutil.Uint64(number)))
	if err == nil && found == nil {
		err = errPruned
	}
	if err != nil {
		return Block{}, fmt.Errorf("read block %d: %w", number, err)
	}
	return found.block(), nil
}

// FindFirstBlockSince returns the number of the first block at or after chainTime that the node has not pruned, or head's.
func (c *Client) FindFirstBlockSince(ctx context.Context, head Head, chainTime uint64) (uint64, error) {
	return searchBlocks(head, func(number uint64) (bool, error) {
		block, err := c.ReadBlock(ctx, head, number)
		return block.Time >= chainTime, err
	})
}

// searchBlocks returns the first block number for which the monotonic predicate is true, or head's.
// It counts as false for a pruned block. The search starts near head and doubles its stride.
func searchBlocks(head Head, predicate func(number uint64) (bool, error)) (uint64, error) {
	low, high := uint64(0), head.Number
	for stride := uint64(1024); low < high; stride = min(2*stride, head.Number) {
		probe := max(low+(high-low)/2, high-min(stride, high))
		matches, err := predicate(probe)
		if err != nil && !isPruned(err) {
			return 0, err
		}
		if matches && err == nil {
			high = probe
		} else {
			low = probe + 1
		}
	}
	return low, nil
}

// Changed returns a channel that is closed when a new block is seen or announced.
func (c *Client) Changed() <-chan struct{} {
	c.heads.mu.Lock()
	defer c.heads.mu.Unlock()
	if c.heads.changed == nil {
		c.heads.changed = make(chan struct{})
	}
	return c.heads.changed
}

func (c *Client) notifyChanged() {
	c.heads.mu.Lock()
	defer c.heads.mu.Unlock()
	if c.heads.changed != nil {
		close(c.heads.changed)
		c.heads.changed = nil
	}
}
