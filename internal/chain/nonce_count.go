package chain

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
)

type nonceCount struct {
	at    common.Hash
	count uint64
}

// readNonceCount returns the wallet's transaction count at head. While it is unchanged, no receipt needs to be requested.
func (s *Sender) readNonceCount(ctx context.Context, head Head) (uint64, error) {
	fresh := func(last nonceCount, _ time.Duration) bool { return last.at == head.Hash }
	read, err := s.nonceCountCache.getIfFresh(ctx, fresh, func() (nonceCount, error) {
		var count hexutil.Uint64
		err := s.client.Read(ctx, head, NewRequest(&count, "eth_getTransactionCount", s.wallet, hexutil.Uint64(head.Number)))
		if err == nil {
			s.prefetchReceipts(ctx, head, uint64(count))
		}
		return nonceCount{head.Hash, uint64(count)}, err
	})
	return read.count, err
}

// prefetchReceipts batches the receipt requests for the transactions that this process has sent and
// whose nonces are now used. An owner requests any receipt that it misses.
func (s *Sender) prefetchReceipts(ctx context.Context, head Head, count uint64) {
	nonces := map[common.Hash]uint64{}
	s.mu.Lock()
	for nonce, w := range s.nonceStates {
		if nonce+retainedNonceCount < count {
			delete(s.nonceStates, nonce)
		} else if nonce < count && !w.prefetched && w.version != (common.Hash{}) {
			w.prefetched, nonces[w.version] = true, nonce
		}
	}
	s.mu.Unlock()

	var requests sync.WaitGroup
	defer requests.Wait()
	for hashes := range slices.Chunk(slices.Collect(maps.Keys(nonces)), maxBatchSize-1) {
		requests.Go(func() {
			receipts, _ := s.client.readReceipts(ctx, head, hashes)
			for _, receipt := range receipts {
				seen := nonceUse{epoch: head.epoch, block: head.Number, at: time.Now(), receipt: receipt}
				s.withNonceState(nonces[receipt.Hash], func(w *nonceState) { w.use = seen })
			}
		})
	}
}
