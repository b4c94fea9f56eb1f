// Package chainstore stores a wallet's signed transactions, and the contract events that have been indexed.
package chainstore

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
)

// ErrWriteConflict means that another writer stored the transaction first. The caller must not broadcast its version.
var ErrWriteConflict = errors.New("the transaction was written by someone else first")

// Transaction is one nonce of a wallet, with everything that was signed for it.
type Transaction struct {
	// Account is the chain's genesis hash and the wallet's address.
	Account string `json:"account"`
	Nonce   uint64 `json:"nonce"`
	// Revision counts its changes.
	Revision int64 `json:"revision"`

	// Owner is the attempt or command that sends it, and Step its operation. Try counts the step's retries under a new nonce, and
	// Part is its index among the step's calls.
	Owner string `json:"owner"`
	Step  string `json:"step"`
	Try   int    `json:"try"`
	Part  int    `json:"part"`

	// Expires is the deadline for mining it, and Abandoned is set once it is no longer needed.
	Expires   time.Time `json:"expires"`
	Abandoned bool      `json:"abandoned,omitempty"`
	// Versions are in the order signed. At most one of them can be mined.
	Versions []Version `json:"versions"`

	// Final means that the nonce is finalized: by the version in Receipt or, if that is nil, by an external transaction.
	Final   bool     `json:"final,omitempty"`
	Receipt *Receipt `json:"receipt,omitempty"`
}

// Purpose is unique within the account, so that no step is signed under two nonces by accident.
func (t *Transaction) Purpose() string {
	return fmt.Sprintf("%s/%s/%d/%d", t.Owner, t.Step, t.Try, t.Part)
}

// Version is one signed form of a Transaction.
type Version struct {
	Hash common.Hash `json:"hash"`
	Raw  []byte      `json:"raw"`
	// Cancels marks a no-op version that only consumes the nonce.
	Cancels bool `json:"cancels,omitempty"`
	// Payer is the owner whose account pays its gas, under CoverKey and at USDRate.
	Payer    string          `json:"payer"`
	CoverKey string          `json:"coverKey"`
	USDRate  decimal.Decimal `json:"usdRate"`
}

// Receipt is the result of a mined transaction.
type Receipt struct {
	Hash      common.Hash `json:"hash"`
	Block     uint64      `json:"block"`
	Succeeded bool        `json:"succeeded"`
	// FeeWei is the total fee, including the L1 fee.
	FeeWei *big.Int `json:"feeWei"`
	// Contract is the address of the contract that it deployed, if any.
	Contract *common.Address `json:"contract,omitempty"`
	Logs     []types.Log     `json:"logs,omitempty"`
}

func (t *Transaction) columns() []any { return []any{transactionColumn{t}} }

// transactionCache is keyed by the stored JSON, so it is never stale. An attempt reads its transactions at every poll, and
// decoding them was its largest cost. Readers share the cached slices.
var transactionCache = lru.NewCache[string, Transaction](512)

// maxCachedRecordBytes excludes transactions with long answers from transactionCache.
const maxCachedRecordBytes = 8 << 10

type transactionColumn struct{ *Transaction }

func (c transactionColumn) Scan(src any) (err error) {
	text, _ := src.(string)
	var known bool
	if *c.Transaction, known = transactionCache.Get(text); known {
		return nil
	}
	if err = database.AsJSON(c.Transaction).Scan(src); err == nil && len(text) <= maxCachedRecordBytes {
		transactionCache.Add(text, *c.Transaction)
	}
	return err
}

// Payer is the part of ledger.BudgetAccount that a transaction signer needs.
type Payer interface {
	Pay(ctx context.Context, payments []ledger.Payment, sign func(*database.Tx) error) error
}

// Funding is the account that a write is made for, and the payments to authorize first. The zero value is for writes that need
// no budget: the operator's commands, and recording chain state.
type Funding struct {
	Account  Payer
	Payments []ledger.Payment
}

// TransactionStore stores transactions in the ledger's database.
type TransactionStore struct{ DB *database.DB }

func (s TransactionStore) writeWithFunding(ctx context.Context, funding Funding, fn func(*database.Tx) error) error {
	if funding.Account == nil {
		return s.DB.Write(ctx, fn)
	}
	return funding.Account.Pay(ctx, funding.Payments, fn)
}

// AddTransactions authorizes funding, calls sign with the account's next nonce, and stores the result, all in one database
// transaction. A duplicate nonce or purpose returns ErrWriteConflict.
func (s TransactionStore) AddTransactions(ctx context.Context, funding Funding, account string, sign func(next uint64) ([]Transaction, error)) error {
	return s.writeWithFunding(ctx, funding, func(tx *database.Tx) error {
		next, err := database.QueryRow(ctx, tx, database.SingleColumn[uint64], `SELECT COALESCE(MAX(nonce) + 1, 0) FROM transactions WHERE account = $1`, account)
		if err != nil {
			return err
		}
		signed, err := sign(next)
		if err != nil {
			return err
		}
		for _, t := range signed {
			err := saveTransaction(ctx, tx, t, `INSERT INTO transactions VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// UpdateTransaction authorizes funding and stores the revision that revise returns, all in one database transaction. It returns
// ErrWriteConflict if that revision already exists.
func (s TransactionStore) UpdateTransaction(ctx context.Context, funding Funding, revise func() (Transaction, error)) error {
	return s.writeWithFunding(ctx, funding, func(tx *database.Tx) error {
		t, err := revise()
		if err != nil {
			return err
		}
		return saveTransaction(ctx, tx, t, `UPDATE transactions SET revision = $4, record = $5
			WHERE account = $1 AND nonce = $2 AND purpose = $3 AND revision + 1 = $4`)
	})
}

func saveTransaction(ctx context.Context, tx *database.Tx, t Transaction, statement string) error {
	saved, err := tx.ExecMatched(ctx, statement, t.Account, t.Nonce, t.Purpose(), t.Revision, database.AsJSON(&t))
	switch {
	case err != nil:
		return err
	case !saved:
		return ErrWriteConflict
	case t.Final: // it has no new version, and so no new payer
		return nil
	}
	payer := t.Versions[len(t.Versions)-1].Payer
	return tx.Exec(ctx, `INSERT INTO transaction_payers VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, t.Account, payer, t.Nonce)
}

// ListByPayer lists, by nonce, the transactions that owner created or pays for a version of. The caller must not modify their
// slices or receipts.
func (s TransactionStore) ListByPayer(ctx context.Context, account, owner string) ([]Transaction, error) {
	return database.QueryRows(ctx, s.DB, (*Transaction).columns, `SELECT record FROM transaction_payers p
		JOIN transactions t ON t.account = p.account AND t.nonce = p.nonce
		WHERE p.account = $1 AND p.payer = $2 ORDER BY p.nonce`, account, owner)
}

// ListByNonceRange lists the transactions from the first nonce to the last, in order.
func (s TransactionStore) ListByNonceRange(ctx context.Context, account string, first, last uint64) ([]Transaction, error) {
	return database.QueryRows(ctx, s.DB, (*Transaction).columns,
		`SELECT record FROM transactions WHERE account = $1 AND nonce BETWEEN $2 AND $3 ORDER BY nonce`, account, first, last)
}
