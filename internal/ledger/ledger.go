// Package ledger is the durable record of attempts, budget accounts, entries and totals. Limits are checked inside its
// transactions, so they hold across goroutines, processes and crashes.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"uuid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/kv"
)

// ErrWrongKind means that a practice config was used with a live ledger, or the reverse.
var ErrWrongKind = errors.New("practice and live money never share a ledger")

// Options selects the ledger to open.
type Options struct {
	// Config sets the ledger's location, kind and limits.
	Config *config.Config
	// Create creates the ledger if there is none. Only commands that spend money set it.
	Create bool
	// AnyKind skips the practice or live check, for a command that has no valid config.
	AnyKind bool
	// Now is the clock, by default time.Now.
	Now func() time.Time
}

// Ledger is an open ledger. It is safe for concurrent use, also with other processes.
type Ledger struct {
	DB *database.DB
	// Fleet supplies the effective limits, and the node ID that owns the accounts that this handle opens.
	Fleet *fleet.Fleet

	identity      identity
	heartbeat     sync.Once
	stopHeartbeat func()
}

// transaction is a write transaction with the ledger's operations.
type transaction struct {
	*database.Tx
	ledger *Ledger
}

func (l *Ledger) write(ctx context.Context, fn func(*transaction) error) error {
	return l.DB.Write(ctx, func(tx *database.Tx) error { return fn(&transaction{tx, l}) })
}

// identity is assigned when the ledger is created.
type identity struct {
	ID          string             `json:"id"`
	Practice    bool               `json:"practice"`
	Generations restoreGenerations `json:"eras,omitempty"`
}

// Open opens the ledger and migrates it to the current format, after a backup.
func Open(ctx context.Context, opts Options) (*Ledger, error) {
	l, err := Connect(opts.Config, opts.Create)
	if err != nil {
		return nil, err
	}
	if opts.Now != nil {
		l.DB.Now = opts.Now
	}
	err = l.CheckUnmoved(ctx)
	if err == nil {
		err = l.Migrate(ctx, opts.Create)
	}
	if err == nil {
		err = l.CheckIdentity(ctx)
	}
	if err != nil && (!opts.AnyKind || !errors.Is(err, ErrWrongKind)) {
		return nil, errors.Join(fmt.Errorf("ledger %s: %w", l.DB.Location, err), l.Close())
	}
	return l, nil
}

// Connect is the first step of Open, for moves and restores. It does not read, check or migrate the database.
func Connect(cfg *config.Config, create bool) (*Ledger, error) {
	db, err := database.Open(cfg.Database, cfg.DataDir, create)
	if err != nil {
		return nil, err
	}
	return &Ledger{DB: db, Fleet: fleet.New(db, cfg), stopHeartbeat: func() {}}, nil
}

// ConnectFile is Connect for the SQLite ledger in dir, whichever database cfg names.
func ConnectFile(cfg *config.Config, dir string, create bool) (*Ledger, error) {
	fileConfig := *cfg
	fileConfig.Database, fileConfig.DataDir = "", dir
	return Connect(&fileConfig, create)
}

// Migrate updates the schema and the derived rows. With create, it accepts an empty database.
func (l *Ledger) Migrate(ctx context.Context, create bool) error {
	if err := l.DB.Migrate(ctx, database.Migrations(), create, l.backfillAggregates); err != nil || !create {
		return err
	}
	return l.backfillDays(ctx)
}

// CheckIdentity loads or creates the identity. It returns ErrWrongKind if the config is of the other kind.
func (l *Ledger) CheckIdentity(ctx context.Context) error {
	practice := l.Fleet.Config().IsPractice()
	found, err := kv.Get(ctx, l.DB, database.IdentityKey, &l.identity)
	if err == nil && !found {
		err = l.write(ctx, func(tx *transaction) error {
			if found, err := kv.Get(ctx, tx, database.IdentityKey, &l.identity); found || err != nil {
				return err
			}
			l.identity = identity{ID: uuid.New().String(), Practice: practice}
			return kv.Set(ctx, tx, database.IdentityKey, l.identity)
		})
	}
	if err == nil && l.identity.Practice != practice {
		return fmt.Errorf("%w, and this one is %s: set another dataDir, or use the config that it was made with", ErrWrongKind, l.Kind())
	}
	return err
}

// Close closes the ledger.
func (l *Ledger) Close() error {
	l.heartbeat.Do(func() {})
	l.stopHeartbeat()
	return l.DB.Close()
}

// ID identifies the ledger. Moves and restores preserve it.
func (l *Ledger) ID() string { return l.identity.ID }

// Kind is "practice" or "live".
func (l *Ledger) Kind() string {
	if l.identity.Practice {
		return "practice"
	}
	return "live"
}

// LoadIdentity reads the identity, and reports whether the database contains a ledger of any format.
func (l *Ledger) LoadIdentity(ctx context.Context) (bool, error) {
	if format, err := l.DB.ReadFormat(ctx); format == 0 {
		return false, err
	}
	return kv.Get(ctx, l.DB, database.IdentityKey, &l.identity)
}

// ErrUnmoved means that the settings name an empty database, while the ledger is still the file in dataDir.
var ErrUnmoved = errors.New("it is empty, and the ledger is still in a file")

// CheckUnmoved refuses an empty PostgreSQL database while dataDir contains a ledger. A second ledger would give one wallet two
// budgets and omit its bonds. A practice ledger with no running service is ignored.
func (l *Ledger) CheckUnmoved(ctx context.Context) error {
	if !l.DB.IsShared() {
		return nil
	}
	cfg := l.Fleet.Config()
	file, err := ConnectFile(cfg, cfg.DataDir, false)
	if errors.Is(err, database.ErrNoLedger) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if hasLedger, err := l.LoadIdentity(ctx); err != nil {
		return database.WrapUnreadable(err)
	} else if hasLedger {
		return nil
	}

	const newLedgerHint = "or for a new ledger set another dataDir"
	if hasLedger, err := file.LoadIdentity(ctx); err != nil {
		return fmt.Errorf("it is empty, and %s cannot be read (%w): restore a backup, %s", file.DB.Location, err, newLedgerHint)
	} else if !hasLedger || file.identity.Practice != cfg.IsPractice() {
		return nil
	}
	if running, err := file.Fleet.IsServiceRunning(ctx); err != nil || cfg.IsPractice() && !running {
		return err
	}
	var movedTo string
	if isMoved, err := kv.Get(ctx, file.DB, database.MovedToKey, &movedTo); err != nil {
		return err
	} else if isMoved {
		return fmt.Errorf("it is empty, though %s was moved to %s: check the URL, run `autoagent ledger move` again if that was interrupted, "+
			"restore a backup if the database was lost, %s", file.DB.Location, movedTo, newLedgerHint)
	}
	return fmt.Errorf("%w, %s: move it with `autoagent ledger move`, %s", ErrUnmoved, file.DB.Location, newLedgerHint)
}
