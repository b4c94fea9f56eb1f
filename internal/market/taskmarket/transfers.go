package taskmarket

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

var (
	// eip3009 packs the calls on signed transfers, which the test token shares with USDC.
	eip3009           = contracts.NewBoardToken()
	authorizationUsed = crypto.Keccak256Hash([]byte("AuthorizationUsed(address,bytes32)"))
)

// transferCollector collects an attempt's transfers at one chain head.
type transferCollector struct {
	*attempt
	head      chain.Head
	transfers []market.Transfer
	// open means that more transfers may occur, or that some may be reorganised.
	open bool
}

// collectTransfers finds the attempt's transfers on chain. Those already known to be safe are returned even with an error.
func (a *attempt) collectTransfers(ctx context.Context, result market.Result) (*transferCollector, error) {
	t := &transferCollector{attempt: a}
	var err error
	if a.Claim.hasPayment() || a.Entry.hasPayment() || (!a.isBounty() && a.Entry.hasState(writeDone)) || result == market.Pass {
		err = t.searchChain(ctx, result)
		err = errors.Join(err, a.save(ctx))
	}
	for _, key := range slices.Sorted(maps.Keys(a.Safe)) {
		if !slices.ContainsFunc(t.transfers, func(m market.Transfer) bool { return m.Key == key }) {
			t.transfers = append(t.transfers, a.Safe[key])
		}
	}
	return t, err
}

func (t *transferCollector) searchChain(ctx context.Context, result market.Result) (err error) {
	if t.head, err = t.chain.Head(ctx); err != nil {
		return err
	}
	if !t.isBounty() {
		if err := t.findPayouts(ctx); err != nil {
			return err
		}
	}
	if err := t.collectPayment(ctx, t.Claim, stakeKey, market.BondStaked, market.BondReturned); err != nil {
		return err
	}
	if err := t.collectPayment(ctx, t.Entry, feeKey, market.Fee, market.Fee); err != nil {
		return err
	}
	return t.collectRewards(ctx, result)
}

// collectPayment adds a signed payment and its refund, if any.
func (t *transferCollector) collectPayment(ctx context.Context, w *relayedWrite, key string, paymentKind, refundKind market.TransferKind) error {
	if !w.hasPayment() {
		return nil
	}
	taken, err := t.addTransfer(key, func() (*market.Transfer, error) { return t.findPayment(ctx, w.Payment, key, paymentKind) })
	if err != nil {
		return err
	}
	if taken == nil {
		t.open = t.open || t.head.Safe.Time < w.Payment.ValidBefore
		return nil
	}
	paidUSD := taken.Amount.Neg()
	expected := expectedTransfer{key: key + "/back", kind: refundKind, minUSD: paidUSD, maxUSD: paidUSD, txHashes: t.Payouts}
	switch {
	case w.hasState(writeFailed):
		if _, err := t.queryWriteStatus(ctx, w); err != nil {
			return err
		}
		expected.txHashes, expected.optional = toHashList(w.RefundTx), !w.Accepted
	case key == feeKey:
		return nil
	case t.Release.hasState(writeDone): // a late release costs part of the stake
		expected.minUSD = decimal.Zero
	default:
		expected.optional = !t.Entry.hasState(writeDone)
	}
	return t.collectCredit(ctx, expected)
}

func (t *transferCollector) collectRewards(ctx context.Context, result market.Result) error {
	switch {
	case result == market.Pass:
		for i, award := range t.awards() {
			expected := expectedTransfer{key: "reward/" + strconv.Itoa(i+1), kind: market.Reward, maxUSD: t.marketAttempt.Prompt.RewardUSD, txHashes: toHashList(award.SettlementTxHash)}
			if award.WorkerPayment != nil {
				expected.maxUSD = award.WorkerPayment.usd
			}
			expected.fromEscrow = t.requiresEscrowLog
			expected.optional = expected.maxUSD.IsZero()
			if err := t.collectCredit(ctx, expected); err != nil {
				return err
			}
		}
	case result == market.Fail && !t.isBounty() && t.Entry.hasState(writeDone):
		// A rejected delivery is paid a share of the reward, where the task's terms say so.
		return t.collectCredit(ctx, expectedTransfer{
			key: "reward/rejected", kind: market.Reward, maxUSD: t.marketAttempt.Prompt.RewardUSD, txHashes: t.Payouts, optional: t.task.Terms.RejectFeeBps == 0,
		})
	}
	return nil
}

func toHashList(hash *common.Hash) []common.Hash {
	if hash == nil {
		return nil
	}
	return []common.Hash{*hash}
}

// addTransfer adds the transfer with the given key, if find returns one. A safe transfer is cached.
func (t *transferCollector) addTransfer(key string, find func() (*market.Transfer, error)) (*market.Transfer, error) {
	found, known := t.Safe[key]
	if !known {
		fresh, err := find()
		if fresh == nil || err != nil {
			return nil, err
		}
		found = *fresh
	}
	if found.Safe {
		if t.Safe == nil {
			t.Safe = map[string]market.Transfer{}
		}
		t.Safe[key] = found
	}
	t.transfers, t.open = append(t.transfers, found), t.open || !found.Safe
	return &found, nil
}

// findPayment finds the transfer that used an authorization. It returns nil while the token reports the authorization as unused.
func (t *transferCollector) findPayment(ctx context.Context, p *payment, key string, kind market.TransferKind) (*market.Transfer, error) {
	used, err := chain.CallView(ctx, t.chain, t.head, t.cfg.Token, eip3009.PackAuthorizationState(t.wallet, p.Nonce), eip3009.UnpackAuthorizationState)
	if !used || err != nil {
		return nil, err
	}
	filter := chain.Filter{Address: t.cfg.Token, Topics: [][]common.Hash{{authorizationUsed}, {common.BytesToHash(t.wallet[:])}, {p.Nonce}}}
	uses, err := t.chain.ReadAllLogs(ctx, t.head, filter, t.FirstBlock, t.head.Number)
	if err != nil {
		return nil, err
	}
	for _, use := range uses {
		logs, err := t.fetchLogs(ctx, use.TxHash)
		if err != nil {
			return nil, err
		}
		// The token logs the use and then its transfer, and one transaction can settle many.
		for _, transfer := range chain.DecodeTransfers(t.cfg.Token, logs) {
			if transfer.From == t.wallet && transfer.Log.Index > use.Index {
				return new(chain.NewTokenTransfer(t.head, key, kind, transfer.Amount.Neg(), transfer.To, &transfer.Log)), nil
			}
		}
	}
	return nil, fmt.Errorf("the %s was taken, but the node does not show its transfer; try another node", key)
}

// fetchLogs returns a transaction's logs, if it was mined since the attempt began.
func (t *transferCollector) fetchLogs(ctx context.Context, hash common.Hash) ([]types.Log, error) {
	receipt, err := t.chain.Receipt(ctx, t.head, hash)
	if receipt == nil || receipt.Block < t.FirstBlock {
		return nil, err
	}
	return receipt.Logs, nil
}

// findPayouts records the transactions that pay the wallet and reference the task. The API lists only awards, so this is how
// a returned stake and the payment for a rejected delivery are found.
func (t *transferCollector) findPayouts(ctx context.Context) error {
	filter := chain.TransfersTo(t.cfg.Token, t.wallet)
	return t.chain.VisitLogs(ctx, t.head, filter, max(t.NextSearchBlock, t.FirstBlock), t.head.Number, func(transfers []types.Log, through uint64) error {
		for _, transfer := range transfers {
			logs, err := t.fetchLogs(ctx, transfer.TxHash)
			if err != nil {
				return err
			}
			if len(logs) == 0 {
				return fmt.Errorf("the node has no receipt yet for %s", transfer.TxHash)
			}
			if slices.ContainsFunc(logs, t.referencesTask) && !slices.Contains(t.Payouts, transfer.TxHash) {
				t.Payouts = append(t.Payouts, transfer.TxHash)
			}
		}
		t.NextSearchBlock = min(through, t.head.Safe.Number) + 1
		return nil
	})
}

// referencesTask reports whether a log is about the task. Each of the escrow's events has the task as its first argument.
func (t *transferCollector) referencesTask(log types.Log) bool {
	return len(log.Topics) > 1 && log.Topics[1] == common.HexToHash(t.marketAttempt.Prompt.ID)
}

// expectedTransfer is a transfer that the market should send, in one of the transactions txHashes.
type expectedTransfer struct {
	key            string
	kind           market.TransferKind
	minUSD, maxUSD decimal.Decimal
	txHashes       []common.Hash
	// optional lets the attempt end without it.
	optional bool
	// fromEscrow requires the sender to log the task ID in the same transaction, which excludes ordinary deposits.
	fromEscrow bool
}

func (t *transferCollector) collectCredit(ctx context.Context, expected expectedTransfer) error {
	paid, err := t.addTransfer(expected.key, func() (*market.Transfer, error) { return t.findCredit(ctx, expected) })
	t.open = t.open || (paid == nil && !expected.optional)
	return err
}

// findCredit claims the largest transfer that matches expected and is not already credited to any attempt.
func (t *transferCollector) findCredit(ctx context.Context, expected expectedTransfer) (*market.Transfer, error) {
	type credit struct {
		chain.Transfer
		id string
	}
	var candidates []credit
	for _, hash := range expected.txHashes {
		logs, err := t.fetchLogs(ctx, hash)
		if err != nil {
			return nil, err
		}
		// A transfer is identified by its index in the transaction, since its index in the block can change in a reorganisation.
		for index, transfer := range chain.DecodeTransfers(t.cfg.Token, logs) {
			inRange := transfer.Amount.IsPositive() && !transfer.Amount.LessThan(expected.minUSD) && !transfer.Amount.GreaterThan(expected.maxUSD)
			isFromEscrow := !expected.fromEscrow || slices.ContainsFunc(logs, func(log types.Log) bool { return log.Address == transfer.From && t.referencesTask(log) })
			if inRange && isFromEscrow && transfer.To == t.wallet && transfer.From != t.wallet {
				candidates = append(candidates, credit{transfer, hash.Hex() + "/" + strconv.Itoa(index)})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b credit) int { return b.Amount.Cmp(a.Amount) })
	for _, c := range candidates {
		if acquired, err := t.acquireKey(ctx, "taskmarket/credited/"+c.id, t.marketAttempt.Key+"/"+expected.key); err != nil {
			return nil, err
		} else if acquired {
			return new(chain.NewTokenTransfer(t.head, expected.key, expected.kind, c.Amount, c.From, &c.Log)), nil
		}
	}
	return nil, nil
}
