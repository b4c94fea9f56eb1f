package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/ledger"
)

// approvalSearchBlocks is how far before a call its approval is searched for.
const approvalSearchBlocks = 1024

var approvalTopic = crypto.Keccak256Hash([]byte("Approval(address,address,uint256)"))

// Import stores the mined transaction that emitted event as owner's step, as if Send had signed it, so that Follow
// reports it and its gas. If withApproval is set, the token approval at the preceding nonce is stored with it.
// A transaction from another sender is ignored. fees are as in Step.
func (s *Sender) Import(ctx context.Context, head Head, owner Owner, step string, event *types.Log, withApproval bool, fees ...ledger.Payment) error {
	tx, err := s.readOwnTransaction(ctx, head, event.TxHash)
	if tx == nil {
		return err
	}
	known, err := s.loadTransactions(ctx, head, owner)
	if err != nil {
		return err
	}
	parts := []*types.Transaction{tx}
	if withApproval {
		approval, err := s.findApproval(ctx, head, event, tx.Nonce())
		if err != nil {
			return err
		}
		if approval != nil {
			parts = slices.Insert(parts, 0, approval)
		}
	}
	draft := chainstore.Transaction{Account: s.account(head), Owner: owner.Key, Step: step, Expires: s.deps.Time().Add(defaultStepTTL)}
	if earlier := findLatestTry(known, owner, step); len(earlier) > 0 {
		draft.Try = earlier[0].Try + 1
	}

	var added []chainstore.Transaction
	payments := slices.Clone(fees)
	for i, part := range parts {
		receipt, err := s.client.Receipt(ctx, head, part.Hash())
		if err != nil {
			return err
		} else if receipt == nil {
			return fmt.Errorf("the node has no receipt for transaction %s", part.Hash())
		}
		version := chainstore.Version{Hash: part.Hash(), Payer: owner.Key, CoverKey: fmt.Sprintf("gas/%s/%d/%d", step, draft.Try, i)}
		if version.Raw, err = part.MarshalBinary(); err != nil {
			return err
		}
		if version.USDRate, err = s.client.GasTokenUSD(ctx, head); err != nil {
			return err
		}
		stored := slices.IndexFunc(known, func(t trackedTransaction) bool { return t.Nonce == part.Nonce() })
		if stored >= 0 {
			version.CoverKey = known[stored].Versions[0].CoverKey
		}
		payment := ledger.Payment{Key: version.CoverKey, WorstUSD: WeiToEther(receipt.FeeWei).Mul(version.USDRate)}
		switch {
		case stored < 0:
			t := draft
			t.Nonce, t.Part, t.Versions = part.Nonce(), i, []chainstore.Version{version}
			added, payments = append(added, t), append(payments, payment)
		case known[stored].mined == nil && !known[stored].Final: // its fee was raised after the backup
			err := s.updateTransaction(ctx, owner.newFunding(payment), &known[stored].Transaction, func(t *chainstore.Transaction) error {
				t.Versions = append(slices.Clip(t.Versions), version)
				return nil
			})
			if err != nil {
				return ignoreRaced(err)
			}
		}
	}
	if len(added) == 0 {
		return nil
	}
	return ignoreRaced(s.store.AddTransactions(ctx, owner.newFunding(payments...), draft.Account, func(uint64) ([]chainstore.Transaction, error) { return added, nil }))
}

// readOwnTransaction returns nil for a transaction that the wallet did not sign.
func (s *Sender) readOwnTransaction(ctx context.Context, head Head, hash common.Hash) (*types.Transaction, error) {
	var tx *types.Transaction
	if err := s.client.Read(ctx, head, NewRequest(&tx, "eth_getTransactionByHash", hash)); err != nil {
		return nil, fmt.Errorf("read transaction %s: %w", hash, err)
	}
	if tx == nil || tx.Hash() != hash {
		return nil, fmt.Errorf("the node does not have transaction %s", hash)
	}
	if sender, err := types.Sender(s.signer, tx); err != nil || sender != s.wallet {
		return nil, nil //nolint:nilerr // the wallet signs no type that its signer cannot recover
	}
	return tx, nil
}

// findApproval returns the transaction before nonce if it approved the contract that emitted event, and otherwise nil.
func (s *Sender) findApproval(ctx context.Context, head Head, event *types.Log, nonce uint64) (*types.Transaction, error) {
	filter := Filter{s.client.cfg.Token, [][]common.Hash{{approvalTopic}, {common.BytesToHash(s.wallet[:])}, {common.BytesToHash(event.Address[:])}}}
	logs, err := s.client.ReadAllLogs(ctx, head, filter, event.BlockNumber-min(event.BlockNumber, approvalSearchBlocks), event.BlockNumber)
	if err != nil {
		return nil, err
	}
	for _, log := range slices.Backward(logs) {
		if tx, err := s.readOwnTransaction(ctx, head, log.TxHash); err != nil || tx != nil && tx.Nonce()+1 == nonce {
			return tx, err
		} else if tx != nil && tx.Nonce() < nonce {
			break
		}
	}
	return nil, nil
}
