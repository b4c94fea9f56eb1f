package scanner

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

// triageRetryInterval is the wait after a triage that failed.
const triageRetryInterval = 30 * time.Second

// TriageScheduler runs the triage of one prompt at a time, in the background. It is not safe for concurrent use.
type TriageScheduler struct {
	// Classify pays for a prompt's verdict, and stores it.
	Classify func(context.Context, *market.Prompt) error
	// Background runs Classify, and OnDone is called after each run.
	Background *sync.WaitGroup
	OnDone     func()
	Log        zerolog.Logger

	isBusy atomic.Bool
	// classifiedKey is the key of the prompt whose verdict has not been collected.
	classifiedKey atomic.Pointer[string]
}

// Collect returns, once, the key of the prompt that has just got its verdict. Start may be called only if isIdle.
func (t *TriageScheduler) Collect() (classifiedKey string, isIdle bool) {
	if t.isBusy.Load() {
		return "", false
	}
	if key := t.classifiedKey.Swap(nil); key != nil {
		return *key, false
	}
	return "", true
}

// Start classifies prompt.
func (t *TriageScheduler) Start(ctx context.Context, prompt market.Prompt) {
	t.isBusy.Store(true)
	t.Background.Go(func() {
		defer t.OnDone()
		defer t.isBusy.Store(false)
		err := t.Classify(ctx, &prompt)
		if err == nil {
			t.classifiedKey.Store(new(prompt.Key()))
			return
		}
		if _, overLimit := errors.AsType[risk.Limit](err); overLimit {
			t.Log.Debug().Err(err).Msg("triage waits for budget")
		} else if ctx.Err() == nil {
			t.Log.Warn().Err(err).Str("promptId", prompt.ID).Msg("triage failed, and will be retried")
		}
		_ = timeutil.Sleep(ctx, triageRetryInterval)
	})
}
