package database_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
)

func TestBatchedWritesCommitOrRollBackIndependently(t *testing.T) {
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		l, other := ledgertest.Open(t, ledger.Options{Config: cfg}), ledgertest.Open(t, ledger.Options{Config: cfg})
		// Each case runs after the same writes. Only the first two commit them.
		endings := []func(*database.Tx, context.CancelFunc) error{
			func(*database.Tx, context.CancelFunc) error { return nil },
			func(_ *database.Tx, cancel context.CancelFunc) error { cancel(); return nil },
			func(*database.Tx, context.CancelFunc) error { return errors.New("refused") },
			func(tx *database.Tx, _ context.CancelFunc) error {
				_, err := tx.ExecContext(t.Context(), `INSERT INTO notes VALUES ('count', '0')`)
				return err
			},
			func(*database.Tx, context.CancelFunc) error { panic("a fault") },
		}
		const writes = 200
		var succeeded, seen [writes]bool
		var writers sync.WaitGroup
		for i := range writes {
			writers.Go(func() {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				defer func() {
					_ = recover()
					seen[i], _ = kv.Get(t.Context(), other.DB, strconv.Itoa(i), new(int))
				}()
				succeeded[i] = nil == l.DB.Write(ctx, func(tx *database.Tx) error {
					var count int
					_, err := kv.Get(ctx, tx, "count", &count)
					if err := errors.Join(err, kv.Set(ctx, tx, "count", count+1), kv.Set(ctx, tx, strconv.Itoa(i), i)); err != nil {
						return err
					}
					return endings[i%len(endings)](tx, cancel)
				})
			})
		}
		writers.Wait()
		for i := range writes {
			require.Equal(t, i%len(endings) < 2, succeeded[i], "write %d", i)
			require.Equal(t, succeeded[i], seen[i], "another process sees write %d as soon as it returns", i)
		}
		var count int
		_, err := kv.Get(t.Context(), other.DB, "count", &count)
		require.NoError(t, err)
		require.Equal(t, writes*2/len(endings), count)
	})
}

func TestWritesAreSerializedAtAnyServerIsolationLevel(t *testing.T) {
	t.Parallel()
	cfg := ledgertest.Config(t)
	cfg.Database = ledgertest.Postgres(t)
	ledgertest.NewFixture(t, cfg).MustExec(`DO $$ BEGIN
		EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = %L', current_database(), 'repeatable read'); END $$`)
	var counting errgroup.Group
	for range 2 {
		f := ledgertest.NewFixture(t, cfg)
		counting.Go(func() (err error) {
			for i := 0; i < 20 && err == nil; i++ {
				err = f.DB.Write(t.Context(), func(tx *database.Tx) error {
					var count int
					_, err := kv.Get(t.Context(), tx, "count", &count)
					return errors.Join(err, kv.Set(t.Context(), tx, "count", count+1))
				})
			}
			return err
		})
	}
	require.NoError(t, counting.Wait())
}

func TestStalledTransactionIsAbortedAndBlocksNoWriter(t *testing.T) {
	t.Parallel()
	cfg := ledgertest.Config(t)
	cfg.Database = ledgertest.Postgres(t)
	frozen, other := ledgertest.NewFixture(t, cfg), ledgertest.NewFixture(t, cfg)
	err := frozen.DB.Write(t.Context(), func(tx *database.Tx) error {
		require.NoError(t, kv.Set(t.Context(), tx, "frozen", true))
		other.MustStart("0.1", "0", "0")
		return nil
	})
	require.Error(t, err)
	written, err := kv.Get(t.Context(), frozen.DB, "frozen", new(bool))
	require.NoError(t, err)
	require.False(t, written)
}
