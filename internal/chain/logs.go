package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/market"
)

var errNullLogs = errors.New("eth_getLogs returned null; use another node")

const (
	getLogs = "eth_getLogs"
	// maxLogRange is the largest block range that any provider serves in one query.
	maxLogRange = 10_000
	// successesBeforeIncrease is how many full-width queries must succeed before the range grows by a quarter.
	successesBeforeIncrease = 8
)

// Filter selects one contract's logs. Each position of Topics lists the accepted values; nil accepts any.
type Filter struct {
	Address common.Address  `json:"address"`
	Topics  [][]common.Hash `json:"topics,omitempty"`
}

// adaptiveRange adapts the block range of a log query to the node's limit.
type adaptiveRange struct {
	mu sync.Mutex
	// blocks is zero until the first rejection, and lastServed is the last width that succeeded.
	blocks, lastServed uint64
	// successCount counts the successful full-width queries toward the next increase.
	successCount int
}

func (s *adaptiveRange) width() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.blocks, maxLogRange)
}

func (s *adaptiveRange) recordRejection(blocks uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastServed > 0 && s.lastServed < blocks { // the node's limit has been found
		s.blocks, s.successCount = s.lastServed, -successesBeforeIncrease*successesBeforeIncrease
	} else {
		s.blocks, s.successCount = blocks/2, 0
	}
	s.lastServed = 0
}

func (s *adaptiveRange) recordSuccess(blocks uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if blocks != s.blocks {
		return
	}
	s.lastServed = blocks
	if s.successCount++; s.successCount == successesBeforeIncrease {
		s.blocks, s.successCount = min(blocks+blocks/4+1, maxLogRange), 0
	}
}

// VisitLogs reads the blocks from first to last, in as many queries as the node needs. After each it calls
// visit with that query's logs, in order and each once, and the last block that it covered.
func (c *Client) VisitLogs(ctx context.Context, head Head, filter Filter, first, last uint64, visit func(logs []types.Log, through uint64) error) error {
	for first <= last {
		blocks := min(c.logRange.width(), last-first+1)
		through := first + blocks - 1
		logs, err := c.queryLogs(ctx, head, filter, first, through)
		if err != nil && blocks > 1 && ctx.Err() == nil && mayBeTooWide(err) {
			// If one block fails too, the cause is not the range, whatever the message says.
			if _, err = c.queryLogs(ctx, head, filter, first, first); err == nil {
				c.logRange.recordRejection(blocks)
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("read the logs of blocks %d to %d: %w", first, through, err)
		}
		c.logRange.recordSuccess(blocks)
		logs = slices.DeleteFunc(logs, func(log types.Log) bool {
			return log.Removed || log.Address != filter.Address || log.BlockNumber < first || log.BlockNumber > through
		})
		if err := visit(MergeLogs(logs), through); err != nil {
			return err
		}
		first = through + 1
	}
	return nil
}

func (c *Client) queryLogs(ctx context.Context, head Head, filter Filter, first, last uint64) (logs []types.Log, err error) {
	query := struct {
		Filter
		From hexutil.Uint64 `json:"fromBlock"`
		To   hexutil.Uint64 `json:"toBlock"`
	}{filter, hexutil.Uint64(first), hexutil.Uint64(last)}
	if err = c.Read(ctx, head, NewRequest(&logs, getLogs, query)); err == nil && logs == nil {
		err = errNullLogs
	}
	return logs, err
}

// mayBeTooWide excludes the known other causes, since each provider has its own code and message for a range limit.
// With several nodes, one failure that may be a range limit is enough.
func mayBeTooWide(err error) bool {
	if failures, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(failures.Unwrap(), mayBeTooWide)
	}
	_, unreachable := errors.AsType[*net.OpError](err)
	return !unreachable && !isRateLimited(err) && !errors.Is(err, errBehind) && !errors.Is(err, errNullLogs) && !errors.Is(err, market.ErrMisconfigured)
}

// MergeLogs joins logs of one fork into a new list, in the chain's order and each once.
func MergeLogs(lists ...[]types.Log) []types.Log {
	order := func(a, b types.Log) int {
		return cmp.Or(cmp.Compare(a.BlockNumber, b.BlockNumber), cmp.Compare(a.TxIndex, b.TxIndex), cmp.Compare(a.Index, b.Index))
	}
	logs := slices.Concat(lists...)
	slices.SortStableFunc(logs, order)
	return slices.CompactFunc(logs, func(a, b types.Log) bool { return order(a, b) == 0 })
}

// ReadAllLogs returns the result of VisitLogs as one slice.
func (c *Client) ReadAllLogs(ctx context.Context, head Head, filter Filter, first, last uint64) ([]types.Log, error) {
	var all []types.Log
	err := c.VisitLogs(ctx, head, filter, first, last, func(logs []types.Log, _ uint64) error {
		all = append(all, logs...)
		return nil
	})
	return all, err
}
