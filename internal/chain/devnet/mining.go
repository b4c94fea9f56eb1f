package devnet

import (
	"fmt"
	"time"
)

// runMiner seals a block every blockTime while transactions are pending, and otherwise every idleTime, so that deadlines
// pass. Each block adds at least a second to the chain's clock, which therefore runs fast under load.
func (c *Chain) runMiner(blockTime, idleTime time.Duration) {
	ticker := time.NewTicker(blockTime)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-c.stop:
			return
		case now := <-ticker.C:
			c.mining.Lock()
			if waiting, _ := c.backend.TxPool().Stats(); !c.paused && (waiting > 0 || now.Sub(last) >= idleTime) {
				c.beacon.Commit()
				last = now
			}
			c.mining.Unlock()
		}
	}
}

// SetMiningPaused pauses or resumes automatic mining.
func (c *Chain) SetMiningPaused(held bool) {
	c.mining.Lock()
	defer c.mining.Unlock()
	c.paused = held
}

// Mine seals that many blocks now.
func (c *Chain) Mine(blocks int) {
	c.mining.Lock()
	defer c.mining.Unlock()
	for range blocks {
		c.beacon.Commit()
	}
}

// Forget drops the pending transactions.
func (c *Chain) Forget() error {
	c.mining.Lock()
	defer c.mining.Unlock()
	return c.dropPending()
}

func (c *Chain) dropPending() error {
	err := c.backend.TxPool().Sync()
	c.beacon.Rollback()
	return err
}

// Skip drops the pending transactions, and seals a block with a timestamp d after the last.
func (c *Chain) Skip(d time.Duration) error {
	c.mining.Lock()
	defer c.mining.Unlock()
	return c.withEmptyPool(func() error { return c.beacon.AdjustTime(d) })
}

// Reorg replaces the last depth blocks with empty ones. Their transactions and the
// pending ones are dropped, so their senders must resubmit them.
func (c *Chain) Reorg(depth int) error {
	c.mining.Lock()
	defer c.mining.Unlock()
	blocks := c.backend.BlockChain()
	head := blocks.CurrentBlock().Number.Uint64()
	if depth < 1 || uint64(depth) >= head {
		return fmt.Errorf("cannot replace %d of %d blocks", depth, head)
	}
	parent := blocks.GetCanonicalHash(head - uint64(depth))
	if err := c.withEmptyPool(func() error { return c.beacon.Fork(parent) }); err != nil {
		return err
	}
	if err := c.dropPending(); err != nil {
		return err
	}
	for range depth {
		c.beacon.Commit()
	}
	return nil
}

// withEmptyPool runs a step that the beacon rejects while transactions are pending. It retries, since one can arrive at any time.
func (c *Chain) withEmptyPool(step func() error) (err error) {
	const tries = 10
	for range tries {
		if err = c.dropPending(); err != nil {
			return err
		}
		if err = step(); err == nil {
			return nil
		}
	}
	return err
}
