package promptmarket

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// Watch implements market.Watcher.
func (m *Market) Watch() market.Watch { return (&watcher{Market: m}).scan }

// watcher holds what one series of scans has reported so far.
type watcher struct {
	*Market
	// reported is nil before the first scan, and after a blocked scan.
	reported *chain.Snapshot
	shared   sharedTerms
	// prompts holds those that are open, or will be if their reservation expires.
	prompts   map[common.Hash]watchedPrompt
	openCount int
	// bonds counts the open prompts that are not refused by their bond, in the token's base units.
	bonds map[uint64]int
	// nextChange is a chain time before which no prompt opens or closes by itself.
	nextChange uint64
}

type watchedPrompt struct {
	id, bond uint64
	// changesAt is the chain time at which it closes if it is listed, and opens if not.
	changesAt       uint64
	listed, refused bool
}

func (w *watcher) scan(ctx context.Context) (market.Update, error) {
	if _, err := w.readHead(ctx); err != nil {
		return market.Update{}, err
	}
	scanState, err := w.BeginScan(ctx)
	if err != nil {
		return market.Update{}, err
	}
	if scanState.Listing.Blocked != "" {
		w.reported = nil
		return market.Update{Listing: scanState.Listing}, nil
	}
	snapshot := scanState.Snapshot
	var walletStatus *chain.WalletStatus
	if w.Deps.Key != nil {
		read, err := w.ReadWalletStatus(ctx, snapshot.Head)
		if err != nil {
			return market.Update{}, err
		}
		walletStatus = &read
	}
	changes, err := w.Indexer.ConsumeChanges(ctx, cmp.Or(w.reported, &chain.Snapshot{}), snapshot)
	if err != nil {
		return market.Update{}, err
	}

	// Nothing below can fail, so every change that is recorded as reported is also returned.
	update := market.Update{Listing: scanState.Listing, Partial: w.reported != nil}
	if !update.Partial {
		*w = watcher{Market: w.Market, prompts: map[common.Hash]watchedPrompt{}, bonds: map[uint64]int{}}
	}
	w.listChanges(snapshot, changes, &update)
	if t := w.computeSharedTerms(scanState, walletStatus); !update.Partial || !t.equal(w.shared) {
		w.shared, update.ApplySharedTerms = t, t.apply
	}
	if walletStatus != nil {
		w.checkWallet(scanState, walletStatus, &update.Listing)
	}
	return update, nil
}

// listChanges reports the prompts that have new events, or that have opened or closed with time.
func (w *watcher) listChanges(snapshot *chain.Snapshot, changes []chain.Change, update *market.Update) {
	head := snapshot.Head
	at := scanContext{head, head.ToChainTime(w.Deps.Time()), w.Scope(head), map[uint64]decimal.Decimal{}}
	update.Prompts = slices.Grow(update.Prompts, len(changes))
	for i, change := range changes {
		w.reportPrompt(at, change.ID, change.Logs, update)
		changes[i].Logs = nil // so that a first scan does not hold every prompt both encoded and decoded
	}
	if at.now >= w.nextChange {
		w.nextChange = chain.NeverExpires
		for subject, p := range w.prompts {
			if p.listed && at.now >= p.changesAt || !p.listed && head.Time >= p.changesAt {
				// An evicted prompt has no attempt, so this is its deadline, and it closes without its logs.
				w.reportPrompt(at, subject, snapshot.Logs(subject), update)
			} else {
				w.nextChange = min(w.nextChange, p.changesAt)
			}
		}
	}
	w.reported, update.OpenCount = snapshot, w.openCount
}

// scanContext holds the values that all prompts of one scan share. now is on the chain's clock.
type scanContext struct {
	head  chain.Head
	now   uint64
	scope string
	// amounts interns rewards and bonds by their base units, since most prompts repeat a few values. It may be nil.
	amounts map[uint64]decimal.Decimal
}

func (at scanContext) convertToUSD(units *big.Int) decimal.Decimal {
	if at.amounts == nil || !units.IsUint64() {
		return chain.UnitsToUSD(units)
	}
	usd, isKnown := at.amounts[units.Uint64()]
	if !isKnown {
		usd = chain.UnitsToUSD(units)
		at.amounts[units.Uint64()] = usd
	}
	return usd
}

// reportPrompt adds one prompt's current state to update, if it is or was open.
func (w *watcher) reportPrompt(at scanContext, subject common.Hash, logs []types.Log, update *market.Update) {
	previous, e := w.prompts[subject], decodePrompt(logs)
	w.updateCounts(previous, -1)
	delete(w.prompts, subject)
	var current watchedPrompt
	switch {
	case e == nil || at.now >= e.posted.Deadline:
	case e.state == Reserved && e.agent == w.Deps.Wallet(): // the wallet does not retry its own expired reservation
	case e.stateAt(at.head.Time) == Open:
		p := w.buildPrompt(at, e)
		update.Prompts = append(update.Prompts, p)
		current = watchedPrompt{id: e.posted.Id, bond: math.MaxUint64, changesAt: e.posted.Deadline, listed: true, refused: p.Refusal != nil}
		if e.posted.Bond.IsUint64() {
			current.bond = e.posted.Bond.Uint64()
		}
	case e.state == Reserved:
		current = watchedPrompt{changesAt: e.expiresAt + 1}
	}
	if current != (watchedPrompt{}) {
		w.prompts[subject], w.nextChange = current, min(w.nextChange, current.changesAt)
		w.updateCounts(current, 1)
	}
	if previous.listed && !current.listed {
		closed := market.Prompt{Market: w.Config.Name, Scope: at.scope, ID: strconv.FormatUint(previous.id, 10)}
		update.Closed = append(update.Closed, closed.Key())
	}
}

func (w *watcher) updateCounts(p watchedPrompt, delta int) {
	if !p.listed {
		return
	}
	if w.openCount += delta; !p.refused {
		if w.bonds[p.bond] += delta; w.bonds[p.bond] == 0 {
			delete(w.bonds, p.bond)
		}
	}
}

// checkWallet blocks the listing if the wallet cannot afford any prompt in it.
func (w *watcher) checkWallet(scanState chain.ScanState, walletStatus *chain.WalletStatus, listing *market.Listing) {
	need := chain.Funds{Token: w.shared.feeUSD, Gas: chain.WeiToEther(scanState.Cost(approveGas, reserveGas, chain.EstimateSubmitGas(scanState.MaxAnswerBytes)).MaxWei)}
	if len(w.bonds) > 0 {
		need.Token = need.Token.Add(chain.UnitsToUSD(new(big.Int).SetUint64(slices.Min(slices.Collect(maps.Keys(w.bonds))))))
	}
	blocked, warnings := walletStatus.CheckFunds(need)
	listing.Shortfalls = walletStatus.ListShortfalls(need)
	listing.Blocked, listing.Warnings = blocked, append(listing.Warnings, warnings...)
	listing.FundsUSD, listing.GasFunds = &walletStatus.Token, &walletStatus.Gas
}
