package chain

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/database"
)

const (
	// maxStalledSends is how many times a version is broadcast without being mined before its fee is raised.
	maxStalledSends = 3
	// rescueDelayIntervals is how many refresh intervals an owner has to reprice its
	// transaction before the owner of a later nonce pays for that.
	rescueDelayIntervals = 2
	// maxFeeMultiplier bounds a stalled transaction's fee cap, as a multiple of the current one.
	maxFeeMultiplier = 10
	// retainedNonceCount is how many used nonces keep their nonceState.
	retainedNonceCount = 512
)

// nonceState is this process's in-memory state for a nonce. Losing it costs only a repeated request.
type nonceState struct {
	use nonceUse
	// prefetched is set once prefetchReceipts has requested its receipt.
	prefetched bool

	// version is the hash that was last broadcast, first at sinceBlock. sendCount is how often a node accepted the request.
	version    common.Hash
	sinceBlock uint64
	sendCount  int
	// resendAt is when to broadcast it again, and checkAt when its owner next checks what blocks it.
	resendAt, checkAt time.Time
	// underpricedAt is when another owner first found that it needs a new version.
	underpricedAt time.Time
	// cancelChecked is set once an abandoned transaction has been checked ahead of checkAt.
	cancelChecked bool
}

func (s *Sender) withNonceState(nonce uint64, use func(*nonceState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nonceStates[nonce] == nil {
		s.nonceStates[nonce] = &nonceState{}
	}
	use(s.nonceStates[nonce])
}

// broadcast sends each transaction's newest version. The node's response is not conclusive: after "already
// known", "nonce too low" or a lost response, only the chain's state shows the result.
func (s *Sender) broadcast(ctx context.Context, head Head, transactions ...chainstore.Transaction) {
	for chunk := range slices.Chunk(transactions, maxBatchSize) {
		batch := make([]rpc.BatchElem, len(chunk))
		var tries int
		for i, t := range chunk {
			version := t.Versions[len(t.Versions)-1]
			batch[i] = NewRequest(new(common.Hash), "eth_sendRawTransaction", hexutil.Bytes(version.Raw))
			s.withNonceState(t.Nonce, func(w *nonceState) {
				if w.version != version.Hash {
					w.version, w.sinceBlock, w.sendCount, w.underpricedAt = version.Hash, head.Number, 0, time.Time{}
				}
				w.resendAt = time.Now().Add(s.client.RefreshInterval())
				w.checkAt, tries = w.resendAt, max(tries, w.sendCount)
			})
		}
		// Each retry starts at another node, in case one accepts transactions and drops them.
		err := s.client.withNodeFromOffset(ctx, tries, func(n *node) error {
			err := n.sendBatches(ctx, s.client.requestTimeout(), batch)
			for _, request := range batch {
				if err == nil && isRateLimited(request.Error) {
					return request.Error
				}
			}
			if rejection := firstError(batch); err == nil && rejection != nil {
				s.deps.Log.Debug().Err(n.wrapError(rejection)).Msg("a node rejected a transaction")
			}
			return err
		})
		for i, t := range chunk {
			s.withNonceState(t.Nonce, func(w *nonceState) {
				if err == nil {
					w.sendCount++
				}
				if failed := err != nil || batch[i].Error != nil; failed && w.sendCount <= 1 {
					w.resendAt = time.Now().Add(s.client.PollInterval())
					w.checkAt = w.resendAt
				}
			})
		}
		if err != nil {
			s.deps.Log.Warn().Err(err).Msg("a transaction could not be sent, and will be sent again")
		}
	}
}

// resubmitPending resubmits or reprices owner's pending transactions and all lower nonces,
// whoever owns them. It reports whether it stored a change.
func (s *Sender) resubmitPending(ctx context.Context, head Head, owner Owner, known []trackedTransaction) (changed bool, failures error) {
	var last uint64
	var due bool
	for _, t := range known {
		if t.pending {
			last = t.Nonce
			s.withNonceState(t.Nonce, func(w *nonceState) {
				if checkNow := t.Abandoned && !w.cancelChecked; checkNow || time.Now().After(w.checkAt) {
					due, w.cancelChecked, w.checkAt = true, t.Abandoned, time.Now().Add(s.client.RefreshInterval())
				}
			})
		}
	}
	if !due {
		return false, nil
	}
	first, err := s.readNonceCount(ctx, head)
	if err != nil {
		return false, err
	}
	queue, err := s.store.ListByNonceRange(ctx, s.account(head), first, last)
	if err != nil || len(queue) == 0 {
		return false, err
	}
	var resend []chainstore.Transaction
	for _, t := range queue {
		replaced, err := s.replaceTransaction(ctx, head, owner, &t, t.Nonce == first, known)
		changed, failures = changed || replaced, errors.Join(failures, ignoreRaced(err))
		s.withNonceState(t.Nonce, func(w *nonceState) {
			if replaced || time.Now().After(w.resendAt) {
				resend = append(resend, t)
			}
		})
	}
	s.broadcast(ctx, head, resend...)
	if queue[0].Nonce > first {
		changed, failures = true, errors.Join(failures, ignoreRaced(s.fillNonceGap(ctx, head, owner, first, known)))
	}
	return changed, failures
}

// replaceTransaction signs a version of t with a higher fee, or one that cancels it, if t needs one. owner pays for it.
func (s *Sender) replaceTransaction(ctx context.Context, head Head, owner Owner, t *chainstore.Transaction, isNext bool, known []trackedTransaction) (bool, error) {
	if t.Final {
		return false, nil // a safe block was reorganised: the stored version is broadcast again
	}
	fees, err := s.client.Fees(ctx, head)
	if err != nil {
		return false, err
	}
	newest := t.Versions[len(t.Versions)-1]
	var old types.Transaction
	if err := old.UnmarshalBinary(newest.Raw); err != nil {
		return false, err
	}
	shouldCancel := t.Abandoned || s.deps.Time().After(t.Expires)
	needed := (shouldCancel && !newest.Cancels) || fees.isUnderpriced(&old)
	own := t.Owner == owner.Key
	s.withNonceState(t.Nonce, func(w *nonceState) {
		stalled := isNext && w.version == newest.Hash && w.sendCount >= maxStalledSends && head.Number > w.sinceBlock
		needed = needed || (stalled && old.GasFeeCap().Cmp(mulBig(fees.Cap, maxFeeMultiplier)) < 0)
		if needed && !own && !isMinable(known, owner, fees) {
			needed = false // the owner's transactions would still wait behind it, so replacing it gains nothing
		} else if needed && !own {
			if w.underpricedAt.IsZero() {
				w.underpricedAt = time.Now()
			}
			needed = time.Since(w.underpricedAt) >= rescueDelayIntervals*s.client.RefreshInterval()
		}
	})
	if !needed {
		return false, nil
	}
	tip, feeCap, ok := bumpFees(&old, fees, s.client.feeLimit())
	if !ok {
		return false, fmt.Errorf("nonce %d needs a fee over maxFeeGwei; wait, or raise it", t.Nonce)
	}

	key := t.Versions[0].CoverKey
	if !own {
		key = rescueKey(t.Nonce)
	}
	signAs := func(tx *types.DynamicFeeTx, cancels bool) error {
		priced, err := s.priceVersion(ctx, head, owner, key, tx, known)
		if err != nil {
			return err
		}
		return s.updateTransaction(ctx, owner.newFunding(priced.payment()), t, func(next *chainstore.Transaction) error {
			priced.Cancels, next.Abandoned = cancels, shouldCancel
			return s.sign(next, priced)
		})
	}
	cancels := shouldCancel || newest.Cancels
	if !cancels {
		err = signAs(&types.DynamicFeeTx{To: old.To(), Value: old.Value(), Data: old.Data(), Gas: old.Gas(), GasTipCap: tip, GasFeeCap: feeCap}, false)
		// If neither owner can pay for the raise, t is cancelled, which costs less. Its own owner can send the step again.
		cancels = err != nil && !own && !errors.Is(err, chainstore.ErrWriteConflict) && !errors.Is(err, database.ErrUnavailable)
	}
	if cancels {
		var cancellation *types.DynamicFeeTx
		if cancellation, err = s.buildCancellation(ctx, head, tip, feeCap); err == nil {
			err = signAs(cancellation, true)
		}
	}
	if err != nil {
		return false, fmt.Errorf("raise the fee of nonce %d: %w", t.Nonce, err)
	}
	return true, nil
}

// isMinable reports whether owner has an unmined transaction whose fee cap is enough at the current fees.
func isMinable(known []trackedTransaction, owner Owner, fees Fees) bool {
	return slices.ContainsFunc(known, func(t trackedTransaction) bool {
		var tx types.Transaction
		return t.pending && t.Owner == owner.Key && tx.UnmarshalBinary(t.Versions[len(t.Versions)-1].Raw) == nil && !fees.isUnderpriced(&tx)
	})
}

func rescueKey(nonce uint64) string { return fmt.Sprintf("gas/rescue/%d", nonce) }

// bumpFees prices a replacement. Nodes require both the tip and the cap to be more than 10% higher.
func bumpFees(old *types.Transaction, fees Fees, limit *big.Int) (tip, feeCap *big.Int, ok bool) {
	raised := func(fee *big.Int, divisor int64) *big.Int {
		return addBig(addBig(fee, divBig(fee, divisor)), common.Big1)
	}
	// A zero tip cannot grow by a percentage, so 1% of the base fee is its minimum.
	tip = maxBig(maxBig(raised(old.GasTipCap(), 4), fees.Tip), divBig(fees.base, 100))
	feeCap = maxBig(raised(old.GasFeeCap(), 4), addBig(mulBig(fees.base, 2), tip))
	if limit != nil {
		tip, feeCap = minBig(tip, limit), minBig(feeCap, limit)
	}
	return tip, feeCap, tip.Cmp(raised(old.GasTipCap(), 10)) >= 0 && feeCap.Cmp(raised(old.GasFeeCap(), 10)) >= 0
}

// buildCancellation returns a transaction that only uses a nonce: a transfer of zero to the wallet itself.
func (s *Sender) buildCancellation(ctx context.Context, head Head, tip, feeCap *big.Int) (*types.DynamicFeeTx, error) {
	var gas hexutil.Uint64 // some chains require more than Ethereum's 21,000
	err := s.client.Read(ctx, head, NewRequest(&gas, "eth_estimateGas", callArgs{From: &s.wallet, To: &s.wallet}))
	return &types.DynamicFeeTx{To: &s.wallet, Gas: max(uint64(gas), params.TxGas), GasTipCap: tip, GasFeeCap: feeCap}, err
}

// fillNonceGap uses a nonce that was skipped for another program's transaction, after the node has dropped that transaction.
func (s *Sender) fillNonceGap(ctx context.Context, head Head, owner Owner, nonce uint64, known []trackedTransaction) error {
	var pending hexutil.Uint64
	if err := s.client.Read(ctx, head, NewRequest(&pending, "eth_getTransactionCount", s.wallet, "pending")); err != nil || uint64(pending) > nonce {
		return err
	}
	fees, err := s.client.Fees(ctx, head)
	if err != nil {
		return err
	}
	tx, err := s.buildCancellation(ctx, head, fees.Tip, fees.Cap)
	if err != nil {
		return err
	}
	priced, err := s.priceVersion(ctx, head, owner, rescueKey(nonce), tx, known)
	if err != nil {
		return err
	}
	priced.Cancels = true
	filler := chainstore.Transaction{Account: s.account(head), Nonce: nonce, Owner: owner.Key, Step: rescueKey(nonce), Abandoned: true}
	err = s.store.AddTransactions(ctx, owner.newFunding(priced.payment()), filler.Account, func(uint64) ([]chainstore.Transaction, error) {
		err := s.sign(&filler, priced)
		return []chainstore.Transaction{filler}, err
	})
	if err == nil {
		s.broadcast(ctx, head, filler)
	}
	return err
}
