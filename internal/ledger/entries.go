package ledger

import (
	"context"
	"errors"
	"time"
	"uuid"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/market"
)

// The kinds of entry besides a market's own.
const (
	Inference  market.TransferKind = "inference"
	Tools      market.TransferKind = "tools"
	Adjustment market.TransferKind = "adjustment"
	// Capital is a deposit or a withdrawal, gas included. It is never profit.
	Capital market.TransferKind = "capital"
)

// Entry is one transfer of money. Entries are never changed or removed.
type Entry struct {
	ID int64 `json:"id"`
	// Key is unique in the ledger, so a transfer that is reported twice is booked once.
	Key      string    `json:"key"`
	BookedAt time.Time `json:"time"`
	// AccountID is what the money moved for, such as "attempt/12". It is empty for capital and adjustments.
	AccountID string              `json:"for,omitempty"`
	Kind      market.TransferKind `json:"kind"`
	Asset     string              `json:"asset"`
	// Amount is negative for an outflow.
	Amount  decimal.Decimal `json:"amount"`
	USDRate decimal.Decimal `json:"usdRate"`
	// Chain is the chain's genesis hash, or empty for an off-chain transfer.
	Chain        string `json:"chain,omitempty"`
	Counterparty string `json:"counterparty,omitempty"`
	TxHash       string `json:"txHash,omitempty"`
	Block        uint64 `json:"block,omitempty"`
	// Estimated marks a call whose real cost is unknown, booked at its worst case.
	Estimated bool   `json:"estimated,omitempty"`
	Note      string `json:"note,omitempty"`
}

// USD is the entry's signed value.
func (e Entry) USD() decimal.Decimal { return e.Amount.Mul(e.USDRate) }

func (e *Entry) columns() []any {
	return []any{
		&e.ID, &e.Key, database.AsTime(&e.BookedAt), &e.AccountID, &e.Kind, &e.Asset, &e.Amount, &e.USDRate,
		&e.Chain, &e.Counterparty, &e.TxHash, &e.Block, &e.Estimated, &e.Note,
	}
}

func newUSDEntry(key string, kind market.TransferKind, amount decimal.Decimal) Entry {
	return Entry{Key: key, Kind: kind, Asset: "USD", Amount: amount, USDRate: decimal.NewFromInt(1)}
}

func newTransferEntry(key string, m market.Transfer) Entry {
	return Entry{
		Key: key, Kind: m.Kind, Asset: m.Asset, Amount: m.Amount, USDRate: m.USDRate,
		Chain: m.Chain, Counterparty: m.Counterparty, TxHash: m.TxHash, Block: m.Block,
	}
}

func (tx *transaction) isBooked(ctx context.Context, key string) (bool, error) {
	count, err := database.QueryRow(ctx, tx, database.SingleColumn[int], `SELECT COUNT(*) FROM entries WHERE key = $1`, key)
	return count > 0, err
}

// bookEntry appends the entry, unless its key is already booked.
func (tx *transaction) bookEntry(ctx context.Context, e Entry) (added bool, err error) {
	if booked, err := tx.isBooked(ctx, e.Key); booked || err != nil {
		return false, err
	}
	return true, tx.Exec(ctx, `INSERT INTO entries VALUES
		((SELECT COALESCE(MAX(id), 0) + 1 FROM entries), $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		e.Key, tx.Now.UnixMicro(), e.AccountID, e.Kind, e.Asset, e.Amount, e.USDRate,
		e.Chain, e.Counterparty, e.TxHash, e.Block, e.Estimated, database.SanitizeText(e.Note))
}

// ForEachEntry calls visit for every entry booked before the call, oldest first. Entries are append-only and are committed
// in ID order, so the result is a consistent snapshot however long visit blocks.
func (l *Ledger) ForEachEntry(ctx context.Context, visit func(Entry) error) error {
	lastID, err := database.QueryRow(ctx, l.DB, database.SingleColumn[int64], `SELECT COALESCE(MAX(id), 0) FROM entries`)
	if err != nil {
		return err
	}
	return database.ScanPages(ctx, l.DB, (*Entry).columns, visit, `SELECT * FROM entries WHERE id BETWEEN $1 AND $2 ORDER BY id`, 1, lastID)
}

// ListEntries lists one account's entries, oldest first.
func (l *Ledger) ListEntries(ctx context.Context, accountID string) ([]Entry, error) {
	return database.QueryRows(ctx, l.DB, (*Entry).columns, `SELECT * FROM entries WHERE purse_id = $1 ORDER BY id`, accountID)
}

// BookCapital books a deposit, a withdrawal or its gas, once for each Key. It affects no limit.
func (l *Ledger) BookCapital(ctx context.Context, m market.Transfer) error {
	m.Kind = Capital
	return l.write(ctx, func(tx *transaction) error {
		_, err := tx.bookEntry(ctx, newTransferEntry("capital/"+m.Key, m))
		return err
	})
}

// BookAdjustment books a correction. A negative amount is a cost, which today's budget and the loss limits
// count. A positive one is a credit, which loosens no limit.
func (l *Ledger) BookAdjustment(ctx context.Context, amountUSD decimal.Decimal, note string) error {
	entry := newUSDEntry("adjustment/"+uuid.New().String(), Adjustment, amountUSD)
	entry.Note = note
	return l.write(ctx, func(tx *transaction) error {
		if _, err := tx.bookEntry(ctx, entry); err != nil {
			return err
		}
		if amountUSD.IsPositive() {
			return tx.addTotals(ctx, quarterHourOf(tx.Now), Totals{RewardUSD: amountUSD})
		}
		if err := tx.recordNet(ctx, "", amountUSD); err != nil {
			return err
		}
		return tx.addTotals(ctx, quarterHourOf(tx.Now), Totals{CommittedUSD: amountUSD.Neg(), CostUSD: amountUSD.Neg()})
	})
}

// ReadLastEntryTime returns when the newest entry was booked, or the zero time if there is none.
func (l *Ledger) ReadLastEntryTime(ctx context.Context) (time.Time, error) {
	last, err := database.QueryRow(ctx, l.DB, (*Entry).columns, `SELECT * FROM entries ORDER BY id DESC LIMIT 1`)
	if errors.Is(err, database.ErrNotFound) {
		err = nil
	}
	return last.BookedAt, err
}
