package market

import (
	"context"
	"crypto/ecdsa"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
)

// Factory creates the Market for one entry of the config's markets list. It reads its own keys with
// [config.Settings.Decode], and the Market's name must be cfg.Name. It should not connect: an error stops
// the agent from starting, whereas a failed Scan is retried.
type Factory func(cfg config.Market, deps Dependencies) (Market, error)

// Dependencies is what the agent provides to a Factory.
type Dependencies struct {
	// Log has the market's name as a field.
	Log zerolog.Logger
	// Now returns the current time. It is never nil.
	Now func() time.Time
	// Key is the wallet's private key. It is nil if the config has no wallet, and in a scan or dry run.
	Key *ecdsa.PrivateKey
	// Store is nil in a scan or dry run, which call only Scan.
	Store Store
}

// Store is a durable key-value store that is private to one market and shared by all processes that use the ledger.
// Another process may finish an attempt, so state that Follow needs belongs here, not in memory.
// Values are encoded as JSON. It is safe for concurrent use.
type Store interface {
	// Get decodes the key's value into the pointer value, and reports whether the key exists.
	Get(ctx context.Context, key string, value any) (bool, error)
	// Set creates or replaces the key's value. The write is durable when it returns.
	Set(ctx context.Context, key string, value any) error
	// Delete removes the key, if it exists.
	Delete(ctx context.Context, key string) error
}
