package scanner

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// preflightRetryInterval is the wait after a preflight that failed because of the machine, and not the check.
const preflightRetryInterval = 10 * time.Second

// Preflighter runs verifier.Preflight on the public check of each prompt that is about to start, before a bond is staked.
// A check can take seconds, so each runs in the background. It is not safe for concurrent use.
type Preflighter struct {
	Index *Index
	// Background runs the checks, and OnChange is called when a prompt's result may have changed.
	Background *sync.WaitGroup
	OnChange   func()

	// runs maps a prompt's key to its latest preflight.
	runs map[string]*preflightRun
}

type preflightRun struct {
	termsDigest string
	// err and endedAt are set before done is closed.
	done    chan struct{}
	err     error
	endedAt time.Time
}

// Check starts the preflight of prompt if it has had none. A prompt whose check is invalid is refused in the index.
func (p *Preflighter) Check(ctx context.Context, prompt *market.Prompt) (hasPassed, isRunning bool) {
	if prompt.Check == nil {
		return true, false
	}
	run, digest := p.runs[prompt.Key()], prompt.DigestTerms()
	if run == nil || run.termsDigest != digest {
		run = p.start(ctx, prompt.Key(), digest, *prompt.Check)
	}
	select {
	case <-run.done:
	default:
		return false, true
	}
	if errors.Is(run.err, verifier.ErrInvalid) {
		p.Index.Refuse(prompt, &market.Refusal{Reason: reasonUnsupported, Detail: run.err.Error()})
		p.OnChange()
	} else if run.err != nil && time.Since(run.endedAt) > preflightRetryInterval {
		delete(p.runs, prompt.Key())
	}
	return run.err == nil, false
}

func (p *Preflighter) start(ctx context.Context, key, termsDigest string, check market.Check) *preflightRun {
	run := &preflightRun{termsDigest: termsDigest, done: make(chan struct{})}
	if p.runs == nil {
		p.runs = map[string]*preflightRun{}
	}
	p.runs[key] = run
	p.Background.Go(func() {
		defer p.OnChange()
		defer close(run.done)
		run.err = verifier.Preflight(ctx, check)
		run.endedAt = time.Now()
	})
	return run
}

// Prune deletes the results of the prompts for which isCandidate returns false.
func (p *Preflighter) Prune(isCandidate func(key string) bool) {
	maps.DeleteFunc(p.runs, func(key string, _ *preflightRun) bool { return !isCandidate(key) })
}
