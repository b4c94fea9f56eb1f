package practice

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/verifier"
)

// Judge verifies the answers to a pack's tasks and submits the verdicts on chain, on any PromptMarket.
// It keeps no durable state: every submission pending on chain is judged, even after a restart or a reorg.
type Judge struct {
	// OnVerdict, if set, is called for each verdict once it is mined. Calls may overlap.
	OnVerdict func(prompt promptmarket.PromptStatus, pass bool)

	operator       *promptmarket.Operator
	tasks          map[string]*pack.Task
	log            zerolog.Logger
	checkSemaphore chan struct{} // limits concurrent checks
}

// NewJudge returns a judge that signs with the operator's key.
func NewJudge(operator *promptmarket.Operator, tasks []pack.Task, log zerolog.Logger) *Judge {
	j := &Judge{operator: operator, tasks: make(map[string]*pack.Task, len(tasks)), log: log, checkSemaphore: make(chan struct{}, max(runtime.NumCPU(), 4))}
	for i := range tasks {
		j.tasks[tasks[i].ID] = &tasks[i]
	}
	return j
}

// FindTask returns the task that document was posted from, or nil. Anyone can name this judge, so the text must match as well as the id.
func (j *Judge) FindTask(document promptmarket.Document) *pack.Task {
	if task := j.tasks[document.TaskID]; task != nil && task.Text == document.Text {
		return task
	}
	return nil
}

// submissionKey identifies one attempt's answer.
type submissionKey struct {
	id      uint64
	attempt int
}

// Run polls for submissions every interval until ctx ends.
func (j *Judge) Run(ctx context.Context, interval time.Duration) {
	var workers sync.WaitGroup
	defer workers.Wait()
	// Each channel is closed when its submission may be retried.
	var inFlight map[submissionKey]chan struct{}
	for wait := time.Duration(0); timeutil.Sleep(ctx, wait) == nil; wait = interval {
		waiting, err := j.operator.ListSubmissions(ctx)
		if err != nil {
			logFailure(ctx, j.log, err, "the judge could not read the chain")
			continue
		}
		previous := inFlight
		inFlight = make(map[submissionKey]chan struct{}, len(waiting))
		for _, prompt := range waiting {
			key := submissionKey{prompt.ID, prompt.Attempts}
			if done, ok := previous[key]; ok && !isClosed(done) {
				inFlight[key] = done
				continue
			}
			done := make(chan struct{})
			inFlight[key] = done
			task := j.FindTask(prompt.Document)
			if task == nil {
				j.log.Warn().Uint64("prompt", prompt.ID).Msg("an answer waits for a task that is not in the judge's packs; unjudged, it passes when the review ends")
				continue
			}
			workers.Go(func() {
				defer close(done)
				logFailure(ctx, j.log.With().Uint64("prompt", prompt.ID).Logger(), j.judgeSubmission(ctx, task, prompt), "the judge could not give a verdict, and will try again")
				_ = timeutil.Sleep(ctx, max(retryInterval, interval)) // also outlasts a submission list that predates the verdict
			})
		}
	}
}

func (j *Judge) judgeSubmission(ctx context.Context, task *pack.Task, prompt promptmarket.PromptStatus) error {
	j.checkSemaphore <- struct{}{}
	verdict, err := verifier.Verify(ctx, task.Verifier, prompt.Answer)
	<-j.checkSemaphore
	if errors.Is(err, verifier.ErrInvalid) {
		return fmt.Errorf("task %.80q: %w; fix its verifier in the pack, and restart the judge", task.ID, err)
	} else if err != nil {
		return err
	}
	if err := j.operator.SubmitVerdict(ctx, prompt, verdict.Pass); err != nil {
		return err
	}
	if j.OnVerdict != nil {
		j.OnVerdict(prompt, verdict.Pass)
	}
	return nil
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
