package chain

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
)

// Receipt is the result of a mined transaction.
type Receipt = chainstore.Receipt

// rawReceipt replaces go-ethereum's receipt type, which drops the L1 fee.
type rawReceipt struct {
	TransactionHash   common.Hash
	BlockNumber       *hexutil.Uint64
	BlockHash         common.Hash
	Status            *hexutil.Uint64
	GasUsed           *hexutil.Uint64
	EffectiveGasPrice *hexutil.Big
	L1Fee             *hexutil.Big
	ContractAddress   *common.Address
	Logs              []types.Log
}

// Receipt returns the receipt of a transaction that was mined at or before head, and otherwise nil.
func (c *Client) Receipt(ctx context.Context, head Head, hash common.Hash) (*Receipt, error) {
	return c.readFirstReceipt(ctx, head, hash)
}

func (c *Client) readFirstReceipt(ctx context.Context, head Head, hashes ...common.Hash) (*Receipt, error) {
	found, err := c.readReceipts(ctx, head, hashes)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// readReceipts omits the transactions that were not mined at or before head.
func (c *Client) readReceipts(ctx context.Context, head Head, hashes []common.Hash) (found []*Receipt, err error) {
	replies := make([]*rawReceipt, len(hashes))
	requests := make([]rpc.BatchElem, len(hashes))
	for i, hash := range hashes {
		requests[i] = NewRequest(&replies[i], "eth_getTransactionReceipt", hash)
	}
	if err := c.Read(ctx, head, requests...); err != nil {
		return nil, err
	}
	for i, raw := range replies {
		// Some nodes return a receipt before its block is sealed, with no block hash.
		if raw == nil || raw.BlockNumber == nil || uint64(*raw.BlockNumber) > head.Number || raw.BlockHash == (common.Hash{}) {
			continue
		}
		if raw.TransactionHash != hashes[i] || raw.Status == nil || raw.GasUsed == nil || raw.EffectiveGasPrice == nil {
			return nil, fmt.Errorf("the receipt of transaction %s is incomplete; use another node", hashes[i])
		}
		fee := mulBig(raw.EffectiveGasPrice.ToInt(), uint64(*raw.GasUsed))
		if raw.L1Fee != nil {
			fee = addBig(fee, raw.L1Fee.ToInt())
		}
		succeeded := uint64(*raw.Status) == types.ReceiptStatusSuccessful
		found = append(found, &Receipt{Hash: hashes[i], Block: uint64(*raw.BlockNumber), Succeeded: succeeded, FeeWei: fee, Contract: raw.ContractAddress, Logs: raw.Logs})
	}
	return found, nil
}
