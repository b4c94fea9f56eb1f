package adapter

import (
	"context"
	"sync/atomic"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// auditedMarket blocks reservations until the wallet's opening balances are recorded,
// since an audit covers only the transfers after them.
type auditedMarket struct {
	market.Market
	cfg        config.Market
	deps       chain.Deps
	isRecorded atomic.Bool
}

// Watch implements market.Watcher.
func (m *auditedMarket) Watch() market.Watch {
	watch := market.NewWatch(m.Market)
	return func(ctx context.Context) (market.Update, error) {
		update, err := watch(ctx)
		if err != nil || m.isRecorded.Load() {
			return update, err
		}
		if err := audit.RecordOpeningPosition(ctx, m.cfg, m.deps); err != nil {
			update.Blocked = "cannot read the wallet's opening balances: " + err.Error()
		} else {
			m.isRecorded.Store(true)
		}
		return update, nil
	}
}

// Unwrap returns the adapter behind a market from [Open], for type assertions such as to [market.Adopter].
func Unwrap(m market.Market) market.Market {
	if wrapper, ok := m.(*auditedMarket); ok {
		return wrapper.Market
	}
	return m
}
