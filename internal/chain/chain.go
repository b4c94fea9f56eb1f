// Package chain provides what every market on an EVM chain needs: a Client that reads through failing or lagging nodes, a
// Follower that indexes a contract's events, and a Sender that tracks transactions until they are final.
//
// All three work from a Head, one poll of the chain that all callers share. Only a node that has that
// exact block serves a read, so the parts of one result never come from two forks.
package chain

import (
	"crypto/ecdsa"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/ledger"
)

// Deps holds an adapter's dependencies. Ledger and Key are nil for an adapter that only scans.
type Deps struct {
	Ledger *ledger.Ledger
	Key    *ecdsa.PrivateKey
	Log    zerolog.Logger
	// Now is this machine's clock. Nil means time.Now.
	Now func() time.Time
}

// Wallet returns the key's address, or the zero address if Key is nil.
func (d Deps) Wallet() common.Address {
	if d.Key == nil {
		return common.Address{}
	}
	return crypto.PubkeyToAddress(d.Key.PublicKey)
}

// Time reads the clock.
func (d Deps) Time() time.Time {
	if d.Now == nil {
		return time.Now()
	}
	return d.Now()
}
