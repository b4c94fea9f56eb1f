package chain

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
)

// store persists a Sender's transactions. chainstore.TransactionStore documents the contract.
type store interface {
	AddTransactions(ctx context.Context, funding chainstore.Funding, account string, sign func(next uint64) ([]chainstore.Transaction, error)) error
	UpdateTransaction(ctx context.Context, funding chainstore.Funding, revise func() (chainstore.Transaction, error)) error
	ListByPayer(ctx context.Context, account, owner string) ([]chainstore.Transaction, error)
	ListByNonceRange(ctx context.Context, account string, first, last uint64) ([]chainstore.Transaction, error)
}

// retainedCommandCount is how many finished commands are retained, to resubmit if a reorganisation drops them.
const retainedCommandCount = 128

// memoryStore is the store for one account of a market's operator, who has no ledger and no budget.
type memoryStore struct {
	mu           sync.Mutex
	transactions []chainstore.Transaction // by nonce
	finished     []string
}

func (m *memoryStore) find(nonce uint64) (int, bool) {
	return slices.BinarySearchFunc(m.transactions, nonce, func(t chainstore.Transaction, nonce uint64) int { return cmp.Compare(t.Nonce, nonce) })
}

func (m *memoryStore) AddTransactions(_ context.Context, _ chainstore.Funding, _ string, sign func(uint64) ([]chainstore.Transaction, error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var next uint64
	if len(m.transactions) > 0 {
		next = m.transactions[len(m.transactions)-1].Nonce + 1
	}
	signed, err := sign(next)
	if err != nil {
		return err
	}
	i, taken := m.find(signed[0].Nonce)
	if taken {
		return chainstore.ErrWriteConflict
	}
	m.transactions = slices.Insert(m.transactions, i, signed...)
	return nil
}

func (m *memoryStore) UpdateTransaction(_ context.Context, _ chainstore.Funding, revise func() (chainstore.Transaction, error)) error {
	t, err := revise()
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	i, found := m.find(t.Nonce)
	if !found || m.transactions[i].Revision+1 != t.Revision {
		return chainstore.ErrWriteConflict
	}
	m.transactions[i] = t
	return nil
}

func (m *memoryStore) ListByPayer(_ context.Context, _, owner string) ([]chainstore.Transaction, error) {
	return m.filter(func(t chainstore.Transaction) bool {
		return slices.ContainsFunc(t.Versions, func(v chainstore.Version) bool { return v.Payer == owner })
	}), nil
}

func (m *memoryStore) ListByNonceRange(_ context.Context, _ string, first, last uint64) ([]chainstore.Transaction, error) {
	return m.filter(func(t chainstore.Transaction) bool { return first <= t.Nonce && t.Nonce <= last }), nil
}

func (m *memoryStore) filter(matches func(chainstore.Transaction) bool) (found []chainstore.Transaction) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.transactions {
		if matches(t) {
			found = append(found, t)
		}
	}
	return found
}

// markFinished marks owner as finished, and evicts the transactions of the oldest finished owner.
func (m *memoryStore) markFinished(owner string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.finished = append(m.finished, owner); len(m.finished) > retainedCommandCount {
		m.transactions = slices.DeleteFunc(m.transactions, func(t chainstore.Transaction) bool { return t.Owner == m.finished[0] })
		m.finished = m.finished[1:]
	}
}
