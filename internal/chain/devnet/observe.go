package devnet

import (
	"sync"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
)

// Observe calls onBlock for each new head and onTransaction for each new pending transaction, without
// network latency. The two functions are never called concurrently, and must not block.
func (c *Chain) Observe(onBlock func(types.Receipts), onTransaction func(*types.Transaction)) (stop func()) {
	blocks, transactions := make(chan core.ChainEvent), make(chan core.NewTxsEvent)
	blockFeed := c.backend.BlockChain().SubscribeChainEvent(blocks)
	transactionFeed := c.backend.TxPool().SubscribeTransactions(transactions, false)
	var observer sync.WaitGroup
	observer.Go(func() {
		for {
			select {
			case block := <-blocks:
				onBlock(block.Receipts)
			case waiting := <-transactions:
				for _, tx := range waiting.Txs {
					onTransaction(tx)
				}
			case <-blockFeed.Err(): //nolint:errcheck // the channel is only closed
				return
			}
		}
	})
	return func() {
		transactionFeed.Unsubscribe()
		blockFeed.Unsubscribe()
		observer.Wait()
	}
}
