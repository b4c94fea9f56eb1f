package database

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// ServiceLock names the lock that a running service holds.
const ServiceLock = "service"

var errLockHeld = errors.New("lock is held")

// Lock acquires the named lock until unlock is called or the process exits.
// It returns a nil unlock if another process holds the lock for the whole timeout.
func (db *DB) Lock(ctx context.Context, name string, timeout time.Duration) (unlock func(), err error) {
	_, err = PollLock(ctx, timeout, func() (bool, error) {
		unlock, err = db.tryLock(ctx, name)
		return unlock != nil, err
	})
	return unlock, err
}

// PollLock calls tryLock until it returns true or an error, or timeout elapses.
func PollLock(ctx context.Context, timeout time.Duration, tryLock func() (bool, error)) (locked bool, err error) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		if locked, err = tryLock(); locked || err != nil {
			return struct{}{}, nil
		}
		return struct{}{}, errLockHeld
	}, backoff.WithBackOff(backoff.NewConstantBackOff(5*time.Millisecond)), backoff.WithMaxElapsedTime(timeout))
	if locked {
		return true, nil
	}
	return false, cmp.Or(err, ctx.Err())
}
