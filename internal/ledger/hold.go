package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

// accountRow is a row of the purses table.
type accountRow struct {
	id    string
	kind  AccountKind
	epoch int64
	hold
	// counted is the hold's share of the totals when it was loaded, and countedAtRisk its share of the money at risk.
	counted       map[quarterHour]Totals
	countedAtRisk decimal.Decimal
}

const selectAccounts = `SELECT id, kind, epoch, hold FROM purses`

func (r *accountRow) columns() []any {
	return []any{&r.id, &r.kind, &r.epoch, database.AsJSON(&r.hold)}
}

func (r *accountRow) entryKey(key string) string { return r.id + "/" + key }

func (tx *transaction) loadAccount(ctx context.Context, id string) (*accountRow, error) {
	row, err := database.QueryRow(ctx, tx, (*accountRow).columns, selectAccounts+` WHERE id = $1`, id)
	row.counted, row.countedAtRisk = row.splitTotals(row.kind), row.atRiskUSD()
	return &row, err
}

// saveAccount stores the row with this process as owner, and applies its change to the totals.
func (tx *transaction) saveAccount(ctx context.Context, row *accountRow) error {
	current := row.splitTotals(row.kind)
	changes := maps.Clone(current)
	for at, before := range row.counted {
		changes[at] = changes[at].sub(before)
	}
	for at, change := range changes {
		if err := tx.addTotals(ctx, at, change); err != nil {
			return err
		}
	}
	if err := tx.addAtRisk(ctx, row.atRiskUSD().Sub(row.countedAtRisk)); err != nil {
		return err
	}
	row.counted, row.countedAtRisk = current, row.atRiskUSD()
	return tx.Exec(ctx, `INSERT INTO purses VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE SET
		owner = $3, epoch = $4, seen_at = $5, active = $6, at_risk_usd = $7, hold = $8`,
		row.id, row.kind, tx.ledger.Fleet.NodeID, row.epoch, tx.Now.UnixMicro(), row.isActive(), row.atRiskUSD(), database.AsJSON(&row.hold))
}

// closeCall books an open call's bill. A call that is no longer open has been charged already.
func (tx *transaction) closeCall(ctx context.Context, row *accountRow, key string, bill Bill) error {
	call, open := row.Calls[key]
	delete(row.Calls, key)
	if !open || bill.CostUSD.IsZero() {
		return nil
	}
	entry := newUSDEntry(row.entryKey(key), call.Kind, bill.CostUSD.Neg())
	entry.AccountID, entry.Counterparty, entry.Estimated, entry.Note = row.id, call.Payee, bill.Estimated, bill.Note
	if _, err := tx.bookEntry(ctx, entry); err != nil {
		return err
	}
	if call.Kind == Inference {
		row.InferenceUSD = row.InferenceUSD.Add(bill.CostUSD)
		if !slices.Contains(row.PaidModels, call.Payee) {
			row.PaidModels = append(row.PaidModels, call.Payee)
		}
	}
	if err := tx.recordCost(ctx, row, bill.CostUSD, bill.CostUSD.GreaterThan(call.WorstUSD)); err != nil {
		return err
	}
	if row.kind == TriageAccount || row.kind == ProbeAccount { // trading costs that belong to no attempt
		return tx.recordNet(ctx, "", bill.CostUSD.Neg())
	}
	return nil
}

// recordCost records a cost in full, even if it exceeds the hold, which is an overrun.
func (tx *transaction) recordCost(ctx context.Context, row *accountRow, costUSD decimal.Decimal, overrun bool) error {
	row.SpentUSD = row.SpentUSD.Add(costUSD)
	if uncommittedUSD := row.uncommittedUSD(); uncommittedUSD.IsNegative() {
		row.grow(tx.Now, uncommittedUSD.Neg())
		overrun = true
	}
	if !overrun {
		return nil
	}
	return tx.updateBreaker(ctx, func(b *risk.Breaker) { b.Trip(risk.Overrun) })
}

// chargeOpenCalls books the worst case of each open call, for when no response will be read.
func (tx *transaction) chargeOpenCalls(ctx context.Context, row *accountRow) error {
	for _, key := range slices.Sorted(maps.Keys(row.Calls)) {
		bill := Bill{CostUSD: row.Calls[key].WorstUSD, Estimated: true, Note: "the call was in flight when its work was interrupted"}
		if err := tx.closeCall(ctx, row, key, bill); err != nil {
			return err
		}
	}
	return nil
}

// releaseHold shrinks the hold to its costs plus its open payments.
func (tx *transaction) releaseHold(ctx context.Context, row *accountRow) error {
	if err := tx.chargeOpenCalls(ctx, row); err != nil {
		return err
	}
	row.SetAsideUSD = decimal.Zero
	row.releaseUncommitted()
	return nil
}

// takeOverAccount increments the epoch, which makes older handles stale, and sets this process as owner.
func (tx *transaction) takeOverAccount(ctx context.Context, row *accountRow) (*BudgetAccount, error) {
	if err := tx.chargeOpenCalls(ctx, row); err != nil {
		return nil, err
	}
	row.epoch++
	return &BudgetAccount{tx.ledger, row.id, row.epoch}, tx.saveAccount(ctx, row)
}

// atRiskKey caches the total at risk. Thousands of attempts can await a verdict, too many to sum in each limit check.
const atRiskKey = "risk/at-risk"

// readAtRisk reads atRiskKey, or sums the accounts if the key does not exist yet.
func readAtRisk(ctx context.Context, q database.Querier) (sum decimal.Decimal, err error) {
	if found, err := kv.Get(ctx, q, atRiskKey, &sum); found || err != nil {
		return sum, err
	}
	err = database.ForEachRow(ctx, q, database.SingleColumn[decimal.Decimal], func(usd decimal.Decimal) error { sum = sum.Add(usd); return nil },
		`SELECT at_risk_usd FROM purses WHERE active AND kind = $1`, AttemptAccount)
	return sum, err
}

// addAtRisk must be called before the changed account is stored.
func (tx *transaction) addAtRisk(ctx context.Context, change decimal.Decimal) error {
	if change.IsZero() {
		return nil
	}
	sum, err := readAtRisk(ctx, tx)
	if err != nil {
		return err
	}
	return kv.Set(ctx, tx, atRiskKey, sum.Add(change))
}

// hold is the in-memory state of one account. It does no I/O.
//
// The held amount covers the costs, the worst case of each open charge, and the set-aside. The remainder is uncommitted.
type hold struct {
	// Allocations are the amounts taken from the budget, oldest first. Each counts on the day that it was taken.
	Allocations []allocation    `json:"slices"`
	SpentUSD    decimal.Decimal `json:"spentUsd"`
	// InferenceUSD is the part of SpentUSD that went to models.
	InferenceUSD decimal.Decimal `json:"inferenceUsd"`
	// PaidModels are those models, in the order first paid.
	PaidModels []string `json:"paidModels,omitempty"`
	// SetAsideUSD is reserved for gas and fees that have not been authorized yet.
	SetAsideUSD decimal.Decimal `json:"setAsideUsd"`
	// Calls are the model and tool calls, and Payments the gas and fees, whose cost is not known yet.
	Calls    map[string]openCall        `json:"calls,omitempty"`
	Payments map[string]decimal.Decimal `json:"payments,omitempty"`
	// CallCount numbers the calls.
	CallCount int `json:"callCount"`
	// StakeUSD is the bond of an attempt that has no verdict yet.
	StakeUSD decimal.Decimal `json:"stakeUsd"`
	// AwaitingResult marks an attempt that has no verdict yet.
	AwaitingResult bool `json:"undecided,omitempty"`
	// Submitted marks an attempt that is verifying or written off.
	Submitted bool `json:"handedIn,omitempty"`
	// CapUSD bounds a goal's hold.
	CapUSD decimal.Decimal `json:"capUsd"`
}

type allocation struct {
	At  quarterHour     `json:"at"`
	USD decimal.Decimal `json:"usd"`
}

type openCall struct {
	Kind     market.TransferKind `json:"kind"`
	Payee    string              `json:"payee"`
	WorstUSD decimal.Decimal     `json:"worstUsd"`
}

func (h *hold) heldUSD() (sum decimal.Decimal) {
	for _, s := range h.Allocations {
		sum = sum.Add(s.USD)
	}
	return sum
}

// uncommittedUSD is negative when the commitments exceed the hold.
func (h *hold) uncommittedUSD() decimal.Decimal {
	uncommittedUSD := h.heldUSD().Sub(h.SpentUSD).Sub(h.SetAsideUSD)
	for _, call := range h.Calls {
		uncommittedUSD = uncommittedUSD.Sub(call.WorstUSD)
	}
	for _, worst := range h.Payments {
		uncommittedUSD = uncommittedUSD.Sub(worst)
	}
	return uncommittedUSD
}

func (h *hold) isActive() bool {
	return h.AwaitingResult || len(h.Calls) > 0 || len(h.Payments) > 0 || h.heldUSD().GreaterThan(h.SpentUSD)
}

func (h *hold) atRiskUSD() decimal.Decimal {
	if !h.AwaitingResult {
		return decimal.Zero
	}
	return h.heldUSD().Add(h.StakeUSD)
}

func (h *hold) grow(now time.Time, amount decimal.Decimal) {
	at, last := quarterHourOf(now), len(h.Allocations)-1
	switch {
	case !amount.IsPositive():
	case last >= 0 && h.Allocations[last].At == at:
		h.Allocations[last].USD = h.Allocations[last].USD.Add(amount)
	default:
		h.Allocations = append(h.Allocations, allocation{at, amount})
	}
}

// releaseUncommitted returns the uncommitted amount to the budget, newest allocation first.
func (h *hold) releaseUncommitted() {
	excess := decimal.Max(h.uncommittedUSD(), decimal.Zero)
	for i, s := range slices.Backward(h.Allocations) {
		releasedUSD := decimal.Min(excess, s.USD)
		h.Allocations[i].USD, excess = s.USD.Sub(releasedUSD), excess.Sub(releasedUSD)
	}
	h.Allocations = slices.DeleteFunc(h.Allocations, func(s allocation) bool { return s.USD.IsZero() })
}

// splitTotals returns the hold's contribution to each quarter hour. Costs consume the oldest allocations first.
func (h *hold) splitTotals(kind AccountKind) map[quarterHour]Totals {
	shares := make(map[quarterHour]Totals, len(h.Allocations))
	unallocatedUSD := h.SpentUSD
	for _, s := range h.Allocations {
		share := Totals{CommittedUSD: s.USD, CostUSD: decimal.Min(unallocatedUSD, s.USD)}
		if kind == TriageAccount {
			share.TriageUSD = s.USD
		}
		shares[s.At], unallocatedUSD = shares[s.At].Add(share), unallocatedUSD.Sub(share.CostUSD)
	}
	return shares
}
