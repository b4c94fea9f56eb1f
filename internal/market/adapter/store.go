package adapter

import (
	"context"
	"net/url"

	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

type store struct {
	ledger     *ledger.Ledger
	marketName string
}

// NewStore returns the named market's namespace in the ledger's key-value table.
func NewStore(l *ledger.Ledger, marketName string) market.Store { return store{l, marketName} }

// qualifyKey escapes both parts, so that namespaces cannot overlap and any bytes are valid database text.
func (s store) qualifyKey(key string) string {
	return "market-store/" + url.PathEscape(s.marketName) + "/" + url.PathEscape(key)
}

func (s store) Get(ctx context.Context, key string, value any) (bool, error) {
	return kv.Get(ctx, s.ledger.DB, s.qualifyKey(key), value)
}

func (s store) Set(ctx context.Context, key string, value any) error {
	return kv.Set(ctx, s.ledger.DB, s.qualifyKey(key), value)
}

func (s store) Delete(ctx context.Context, key string) error {
	return kv.Delete(ctx, s.ledger.DB, s.qualifyKey(key))
}
