package chain

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/market"
)

const (
	// checkpointDepth is how far below the head a checkpoint is taken, so that no reorganisation replaces it.
	checkpointDepth = 64
	// minPublicHeight distinguishes a public chain from a development chain that borrows its chain ID.
	minPublicHeight = 1_000_000
)

// publicGenesisHashes identifies public chains, by chain ID, on nodes that have pruned block 0.
var publicGenesisHashes = map[uint64]common.Hash{
	config.Base:        common.HexToHash("0xf712aa9241cc24369b143cf6dce85f0902a9731e70d66818a3a5845b296c73dd"),
	config.BaseSepolia: common.HexToHash("0x0dcc9e089e30b90ddfc55be9a37dd15bc551aeee999d2e2b51414c54eaf934e4"),
	params.MainnetChainConfig.ChainID.Uint64(): params.MainnetGenesisHash,
	params.SepoliaChainConfig.ChainID.Uint64(): params.SepoliaGenesisHash,
}

// identity distinguishes a chain from others with the same chain ID.
type identity struct {
	// Hash is what the ledger stores as the chain: its genesis hash or, if no node could supply that, the checkpoint's.
	Hash common.Hash `json:"hash"`
	// CheckpointNumber and CheckpointHash are a block of the chain, for comparing nodes that lack block 0.
	CheckpointNumber uint64      `json:"checkpointNumber"`
	CheckpointHash   common.Hash `json:"checkpointHash"`

	// genesis is zero if unknown.
	genesis common.Hash
}

// nodeHistory reads blocks from a node that is not verified yet.
type nodeHistory struct {
	client *Client
	node   *node
	latest *header
}

// readHeader returns nil for a block that the node has pruned or not reached.
func (h nodeHistory) readHeader(ctx context.Context, number uint64) (found *header, err error) {
	if err := h.client.sendRequests(ctx, h.node, newHeaderRequest(&found, hexutil.Uint64(number))); err != nil && !isPruned(err) {
		return nil, fmt.Errorf("read block %d: %w", number, err)
	}
	return found, nil
}

// readGenesisHash returns the zero hash if neither the node nor publicGenesisHashes has it.
func (h nodeHistory) readGenesisHash(ctx context.Context) (common.Hash, error) {
	for number := range uint64(2) {
		switch block, err := h.readHeader(ctx, number); {
		case err != nil:
			return common.Hash{}, err
		case block != nil && number == 0:
			return block.Hash, nil
		case block != nil:
			return block.ParentHash, nil
		}
	}
	if h.latest.Number < minPublicHeight {
		return common.Hash{}, nil
	}
	return publicGenesisHashes[h.client.cfg.ChainID], nil
}

// matchCheckpoint reports whether the node has id's checkpoint. One that it has pruned gives ifPruned.
func (h nodeHistory) matchCheckpoint(ctx context.Context, id identity, ifPruned bool) (bool, error) {
	if id.CheckpointNumber > uint64(h.latest.Number) {
		return false, nil
	}
	block, err := h.readHeader(ctx, id.CheckpointNumber)
	if block == nil {
		return ifPruned && err == nil, err
	}
	return block.Hash == id.CheckpointHash, nil
}

// verifyNode checks, once, that a node serves the configured chain ID and the same chain as the other nodes.
func (c *Client) verifyNode(ctx context.Context, n *node) error {
	if n.verified.Load() {
		return nil
	}
	var chainID hexutil.Uint64
	history := nodeHistory{client: c, node: n}
	switch err := c.sendRequests(ctx, n, NewRequest(&chainID, "eth_chainId"), newHeaderRequest(&history.latest, "latest")); {
	case err != nil:
		return err
	case uint64(chainID) != c.cfg.ChainID:
		return fmt.Errorf("%w: it serves chain %d, and chainId is %d; correct one of them", market.ErrMisconfigured, chainID, c.cfg.ChainID)
	case history.latest == nil:
		return errBehind
	}
	genesis, err := history.readGenesisHash(ctx)
	if err != nil {
		return err
	}
	if c.identity.Load() == nil {
		id, err := c.resolveIdentity(ctx, history, genesis)
		if err != nil {
			return err
		}
		if c.identity.CompareAndSwap(nil, &id) {
			n.verified.Store(true)
			return nil
		}
	}

	id := c.identity.Load()
	sameChain := genesis == id.genesis
	if genesis == (common.Hash{}) || id.genesis == (common.Hash{}) {
		if id.CheckpointNumber > uint64(history.latest.Number) {
			return errBehind
		}
		if sameChain, err = history.matchCheckpoint(ctx, *id, true); err != nil {
			return err
		}
	}
	if !sameChain {
		return fmt.Errorf("%w: its chain has another genesis block than the one in use; if the chain was recreated, restart the agent", market.ErrMisconfigured)
	}
	n.verified.Store(true)
	return nil
}

// resolveIdentity identifies the chain of the first node that responds. An identity in the ledger takes precedence.
func (c *Client) resolveIdentity(ctx context.Context, history nodeHistory, genesis common.Hash) (identity, error) {
	id := identity{Hash: genesis, genesis: genesis}
	for depth := min(checkpointDepth, uint64(history.latest.Number)/2); id.CheckpointHash == (common.Hash{}); depth /= 2 {
		block, err := history.readHeader(ctx, uint64(history.latest.Number)-depth)
		switch {
		case err != nil:
			return id, err
		case block != nil:
			id.CheckpointNumber, id.CheckpointHash = uint64(block.Number), block.Hash
		case depth == 0:
			return id, errBehind
		}
	}
	genesisUnknown := genesis == (common.Hash{})
	if genesisUnknown {
		id.Hash = id.CheckpointHash
	}
	if c.deps.Ledger == nil {
		return id, nil
	}

	key := "chain/identities/" + strconv.FormatUint(c.cfg.ChainID, 10)
	var stored []identity
	if _, err := kv.Get(ctx, c.deps.Ledger.DB, key, &stored); err != nil {
		return id, err
	}
	for _, candidate := range slices.Backward(stored) {
		if matches, err := history.matchCheckpoint(ctx, candidate, genesisUnknown); matches || err != nil {
			id.Hash = candidate.Hash
			return id, err
		}
	}
	if !genesisUnknown {
		return id, nil
	}
	// A ledger that was written through a node with block 0 has the genesis hash and a recent block in its cursors.
	cursors, err := chainstore.ListCursors(ctx, c.deps.Ledger.DB)
	if err != nil {
		return id, err
	}
	for _, cursor := range cursors {
		matches, err := history.matchCheckpoint(ctx, identity{CheckpointNumber: cursor.Next - 1, CheckpointHash: cursor.Parent}, false)
		if err != nil {
			return id, err
		}
		if matches {
			hash, _, _ := strings.Cut(cursor.Stream, "/")
			id.Hash = common.HexToHash(hash)
			break
		}
	}
	return id, c.deps.Ledger.DB.Write(ctx, func(tx *database.Tx) error {
		var current []identity
		if _, err := kv.Get(ctx, tx, key, &current); err != nil {
			return err
		}
		if len(current) != len(stored) { // the retry reads the identity that the other client stored
			return chainstore.ErrWriteConflict
		}
		return kv.Set(ctx, tx, key, append(current, id))
	})
}
