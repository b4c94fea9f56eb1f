package chain

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/market"
)

// State is the status of a step.
type State int

// The states. Until a step is safe, a reorganisation can return it to Pending.
const (
	// Unsent is a step that was never sent, or whose nonce was finally used by another transaction. Send sends it again.
	Unsent State = iota
	// Pending is a step that may yet be mined.
	Pending
	// Succeeded and Reverted are steps that were mined.
	Succeeded
	Reverted
	// Cancelled is a step that was abandoned or expired, and whose nonce was used by another transaction.
	Cancelled
)

// Outcome is a step's state and result.
type Outcome struct {
	State State
	// Receipt is that of the step's last call, when it Succeeded or Reverted.
	Receipt *Receipt
	// Abandoned is set once the step is to be cancelled, even if it was mined anyway.
	Abandoned bool
	Expires   time.Time
}

// Report is the status of all of an owner's transactions at one head.
type Report struct {
	// Steps is by name. A step that is not in it is Unsent.
	Steps map[string]Outcome
	// Gas is what the owner has paid, for failed and cancelled transactions too.
	Gas []market.Transfer
	// Settled means that every transaction is final.
	Settled bool
}

// trackedTransaction is a stored transaction with its current status on the chain.
type trackedTransaction struct {
	chainstore.Transaction
	// mined is the receipt, safe or not.
	mined *Receipt
	// pending means that the chain has not used its nonce yet.
	pending bool
}

func (t trackedTransaction) minedVersion() chainstore.Version {
	return t.Versions[slices.IndexFunc(t.Versions, func(v chainstore.Version) bool { return v.Hash == t.mined.Hash })]
}

// isDisplaced reports whether the nonce was used by a transaction other than the call.
func (t trackedTransaction) isDisplaced() bool {
	if t.mined == nil {
		return !t.pending
	}
	return t.minedVersion().Cancels
}

// Follow returns the status of owner's transactions, and resubmits or reprices those that are pending.
func (s *Sender) Follow(ctx context.Context, head Head, owner Owner) (Report, error) {
	known, err := s.loadTransactions(ctx, head, owner)
	if err != nil {
		return Report{}, err
	}
	changed, err := s.resubmitPending(ctx, head, owner, known)
	if err != nil {
		s.deps.Log.Warn().Err(err).Msg("a pending transaction cannot be repriced now")
	}
	if changed {
		if known, err = s.loadTransactions(ctx, head, owner); err != nil {
			return Report{}, err
		}
	}
	report := Report{Steps: map[string]Outcome{}, Settled: true}
	for _, t := range known {
		report.Settled = report.Settled && t.Final
		if t.Owner == owner.Key {
			report.Steps[t.Step] = computeOutcome(findLatestTry(known, owner, t.Step))
		}
		if t.mined == nil || t.minedVersion().Payer != owner.Key {
			continue
		}
		version := t.minedVersion()
		report.Gas = append(report.Gas, market.Transfer{
			Key: version.CoverKey, Kind: market.Gas, Asset: GasAsset, Amount: WeiToEther(t.mined.FeeWei).Neg(), USDRate: version.USDRate,
			Chain: head.Chain, Counterparty: "network", TxHash: version.Hash.Hex(), Block: t.mined.Block, Safe: t.Final,
		})
	}
	return report, nil
}

// CurrentStep returns the first of name, name-2, name-3 and so on that has not been reverted or cancelled,
// so that a call which failed for a transient reason can be sent again.
func (r Report) CurrentStep(name string) (string, Outcome) {
	step := name
	for n := 2; r.Steps[step].State == Reverted || r.Steps[step].State == Cancelled; n++ {
		step = name + "-" + strconv.Itoa(n)
	}
	return step, r.Steps[step]
}

// Logs returns contract's events from the steps that succeeded. Unlike a log query, a receipt cannot omit one.
func (r Report) Logs(contract common.Address) []types.Log {
	var logs []types.Log
	for _, step := range r.Steps {
		if step.State == Succeeded {
			logs = append(logs, step.Receipt.Logs...)
		}
	}
	return MergeLogs(slices.DeleteFunc(logs, func(log types.Log) bool { return log.Address != contract }))
}

// findLatestTry returns the transactions of a step's latest try.
func findLatestTry(known []trackedTransaction, owner Owner, step string) (try []trackedTransaction) {
	for _, t := range known {
		if t.Owner == owner.Key && t.Step == step {
			if t.Part == 0 {
				try = nil
			}
			try = append(try, t)
		}
	}
	return try
}

func computeOutcome(try []trackedTransaction) Outcome {
	if len(try) == 0 {
		return Outcome{}
	}
	last := try[len(try)-1]
	outcome := Outcome{State: Pending, Abandoned: last.Abandoned, Expires: last.Expires}
	ran := last.mined != nil && !last.isDisplaced()
	final := !slices.ContainsFunc(try, func(t trackedTransaction) bool { return !t.Final })
	switch {
	case last.pending:
	case ran && last.mined.Succeeded:
		outcome.State, outcome.Receipt = Succeeded, last.mined
	case !slices.ContainsFunc(try, trackedTransaction.isDisplaced):
		outcome.State, outcome.Receipt = Reverted, last.mined
	case last.Abandoned && (final || last.mined != nil):
		outcome.State = Cancelled
	case final: // before that, a reorganisation could execute the step twice
		outcome.State = Unsent
	}
	return outcome
}

// loadTransactions loads owner's transactions, queries the status of those that are not final, and stores those that have become final.
func (s *Sender) loadTransactions(ctx context.Context, head Head, owner Owner) ([]trackedTransaction, error) {
	stored, err := s.store.ListByPayer(ctx, s.account(head), owner.Key)
	if err != nil {
		return nil, err
	}
	known := make([]trackedTransaction, len(stored))
	for i, t := range stored {
		if known[i] = (trackedTransaction{Transaction: t, mined: t.Receipt}); !t.Final {
			if err := s.updateStatus(ctx, head, &known[i]); err != nil {
				return nil, err
			}
		}
	}
	return known, nil
}

func (s *Sender) updateStatus(ctx context.Context, head Head, t *trackedTransaction) error {
	count, err := s.readNonceCount(ctx, head)
	if err != nil {
		return err
	}
	if t.pending = t.Nonce >= count; t.pending {
		return nil
	}
	seen := s.getNonceUse(t.Nonce)
	if seen.epoch != head.epoch || seen.at.IsZero() {
		seen = nonceUse{epoch: head.epoch, block: head.Number, at: time.Now()}
	}
	hashes := make([]common.Hash, len(t.Versions))
	for i, version := range t.Versions {
		hashes[i] = version.Hash
	}
	if seen.receipt == nil {
		if seen.receipt, err = s.client.readFirstReceipt(ctx, head, hashes...); err != nil {
			return err
		}
		seen.pollCount++
		s.withNonceState(t.Nonce, func(w *nonceState) { w.use = seen })
	}

	switch isMined := func(v chainstore.Version) bool { return v.Hash == seen.receipt.Hash }; {
	case seen.receipt == nil:
		// A node's receipts can lag, so one must be missing for a long time to show that another transaction used the nonce.
		if seen.block > head.Safe.Number || seen.pollCount <= missingReceiptIntervals || time.Since(seen.at) < missingReceiptIntervals*s.client.RefreshInterval() {
			return nil
		}
		if included, err := s.isIncluded(ctx, head, t.Nonce, hashes); included || err != nil {
			return err
		}
		s.deps.Log.Warn().Uint64("nonce", t.Nonce).Msg("another program has used the wallet's key; give the agent a key of its own")
	case !slices.ContainsFunc(t.Versions, isMined): // that version was signed after t was loaded
		t.pending = true
		return nil
	default:
		if t.mined = seen.receipt; t.mined.Block > head.Safe.Number {
			return nil
		}
	}
	return ignoreRaced(s.updateTransaction(ctx, chainstore.Funding{}, &t.Transaction, func(final *chainstore.Transaction) error {
		final.Final, final.Receipt = true, t.mined
		return nil
	}))
}

// isIncluded reports whether the block that used nonce contains one of hashes. It does not depend on the node's
// receipt index, which can stall. It is false if the node has pruned that block's state.
func (s *Sender) isIncluded(ctx context.Context, head Head, nonce uint64, hashes []common.Hash) (bool, error) {
	number, err := searchBlocks(head, func(number uint64) (bool, error) {
		var count hexutil.Uint64
		err := s.client.Read(ctx, head, NewRequest(&count, "eth_getTransactionCount", s.wallet, hexutil.Uint64(number)))
		return uint64(count) > nonce, err
	})
	if err != nil {
		return false, err
	}
	var block struct{ Transactions []common.Hash }
	err = s.client.Read(ctx, head, NewRequest(&block, "eth_getBlockByNumber", hexutil.Uint64(number), false))
	return slices.ContainsFunc(hashes, func(hash common.Hash) bool { return slices.Contains(block.Transactions, hash) }), err
}

// missingReceiptIntervals is for how many refresh intervals, and polls, a used nonce must lack a receipt.
// Both are required, because time also passes while the machine is suspended.
const missingReceiptIntervals = 3

// nonceUse is when a nonce was first seen to be used, and its receipt once found.
type nonceUse struct {
	epoch, block uint64
	at           time.Time
	receipt      *Receipt
	pollCount    int
}

func (s *Sender) getNonceUse(nonce uint64) (seen nonceUse) {
	s.withNonceState(nonce, func(w *nonceState) { seen = w.use })
	return seen
}
