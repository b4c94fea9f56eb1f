package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

// clockSyncTimeout is how long the first scan waits for the chain's time to advance, if it differs from this machine's.
const clockSyncTimeout = 5 * time.Second

// ErrOtherChain marks an attempt that was made on another chain than the one that the nodes serve.
var ErrOtherChain = fmt.Errorf("%w: the attempt was made on another chain; set rpcUrls to that chain to continue the attempt", market.ErrMisconfigured)

// MarketContract is a market contract, with the operations that the adapters of all such contracts share.
type MarketContract struct {
	Config  config.Market
	Deps    Deps
	Client  *Client
	Indexer *EventIndexer
	Sender  *Sender

	walletStatusCache Cache[WalletStatus]
	// walletStatusStale invalidates the cached wallet status.
	walletStatusStale atomic.Bool
	scanned           atomic.Bool
}

// NewMarketContract does no network I/O.
func NewMarketContract(cfg config.Market, deps Deps, lifetime ExpiryFunc) (*MarketContract, error) {
	if cfg.Address == (common.Address{}) || len(cfg.RPCURLs) == 0 {
		return nil, fmt.Errorf("%w: the %s market needs address and rpcUrls", market.ErrMisconfigured, cfg.Name)
	}
	client := NewClient(cfg.Chain, deps)
	return &MarketContract{Config: cfg, Deps: deps, Client: client, Indexer: NewEventIndexer(client, cfg, lifetime), Sender: NewSender(client)}, nil
}

// Name implements market.Market.
func (v *MarketContract) Name() string { return v.Config.Name }

// Close implements market.Market.
func (v *MarketContract) Close() error {
	v.Client.Close()
	return nil
}

// SyncEvents reads the contract's new events, so that a node that does not scan can take up an attempt at once.
func (v *MarketContract) SyncEvents(ctx context.Context) error {
	_, err := v.Indexer.Sync(ctx)
	return err
}

// SyncWithTimeout is Follower.Sync for a caller that can continue without events, and so must not wait long for them.
func (v *MarketContract) SyncWithTimeout(ctx context.Context) (*Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, v.Client.requestTimeout()*3/2)
	defer cancel()
	return v.Indexer.Sync(ctx)
}

// SendSubmission sends an answer for a prompt that the wallet holds. A revert is returned as a transient
// error: the node's state may be wrong, and a refusal would cost the bond. Follow reports if the prompt is lost.
func (v *MarketContract) SendSubmission(ctx context.Context, head Head, owner Owner, step Step) error {
	err := v.Sender.Send(ctx, head, owner, step)
	if IsRevert(err) {
		return errors.New(err.Error())
	}
	return err
}

// Call is a call to the contract.
func (v *MarketContract) Call(data []byte) Call { return Call{To: &v.Config.Address, Data: data} }

// ScanState is the part of a scan that does not depend on the contract's kind.
type ScanState struct {
	// Listing has no prompts yet. If it is Blocked, no prompt can be priced: gas has no price, or the chain's time is unknown.
	Listing  market.Listing
	Snapshot *Snapshot
	GasPrice
	// MaxAnswerBytes is the answer size that an attempt's hold is to pay for.
	MaxAnswerBytes int
}

// BeginScan reads the events up to the head, and prices gas.
func (v *MarketContract) BeginScan(ctx context.Context) (s ScanState, err error) {
	changed := v.Client.Changed()
	isFirstScan := !v.scanned.Swap(true)
	for start := time.Now(); ; {
		if s.Snapshot, err = v.Indexer.Sync(ctx); err != nil {
			return s, err
		}
		if s.Snapshot.Head.ClockKnown || !isFirstScan || time.Since(start) > clockSyncTimeout || timeutil.Sleep(ctx, min(v.Client.PollInterval(), time.Second)) != nil {
			break
		}
	}
	head := s.Snapshot.Head
	s.Listing = market.Listing{HeadAt: head.SeenAt, PollInterval: v.Client.PollInterval(), Changed: changed}
	s.GasPrice, err = v.readGasPrice(ctx, head)
	if errors.Is(err, ErrNoGasPrice) || errors.Is(err, ErrClockUnknown) {
		s.Listing.Blocked = err.Error()
		return s, nil
	}
	if err == nil {
		s.MaxAnswerBytes = s.computeAnswerLimit(v.Deps.Ledger)
	}
	return s, err
}

// ReadWalletStatus returns the wallet's status, cached for RefreshInterval.
func (v *MarketContract) ReadWalletStatus(ctx context.Context, head Head) (WalletStatus, error) {
	fresh := func(_ WalletStatus, age time.Duration) bool {
		return !v.walletStatusStale.Swap(false) && age < v.Client.RefreshInterval()
	}
	return v.walletStatusCache.getIfFresh(ctx, fresh, func() (WalletStatus, error) { return v.Client.ReadWalletStatus(ctx, head, v.Deps.Wallet()) })
}

// InvalidateWalletStatus invalidates the cached wallet status, after a stake has left the wallet.
func (v *MarketContract) InvalidateWalletStatus() { v.walletStatusStale.Store(true) }

// Scope returns the scope of the contract's prompts. Each deployment numbers its prompts from 1.
func (v *MarketContract) Scope(head Head) string { return formatScope(head, v.Config.Address) }

func formatScope(head Head, contract common.Address) string { return head.Chain + "/" + contract.Hex() }

// ValidateAttempt returns an error unless this adapter can continue the attempt, which was made at contract.
func (v *MarketContract) ValidateAttempt(head Head, attempt market.Attempt, contract common.Address) error {
	switch {
	case v.Deps.Ledger == nil || v.Deps.Key == nil || attempt.Budget == nil:
		return errors.New("an attempt needs a ledger, a wallet and a budget account")
	case attempt.Prompt.Scope != formatScope(head, contract):
		return ErrOtherChain
	case contract != v.Config.Address:
		return fmt.Errorf("%w: the attempt was made at %s; restore that address to continue it", market.ErrMisconfigured, contract)
	}
	return nil
}

// CompleteProgress builds Follow's result from an adapter's progress. It adds the gas, clears Final until every
// transfer is safe, and voids an attempt whose practice chain no longer exists.
func (v *MarketContract) CompleteProgress(progress market.Progress, report Report, err error) (market.Progress, error) {
	if errors.Is(err, ErrOtherChain) && v.Config.PlayMoney {
		return market.Progress{Stage: market.Decided, Result: market.Void, Detail: "its practice chain is gone", Final: true}, nil
	} else if err != nil {
		return market.Progress{}, err
	}
	progress.Transfers = slices.Concat(report.Gas, progress.Transfers)
	progress.Final = progress.Final && report.Settled && !slices.ContainsFunc(progress.Transfers, func(m market.Transfer) bool { return !m.Safe })
	progress.PollInterval = v.Client.PollInterval()
	return progress, nil
}
