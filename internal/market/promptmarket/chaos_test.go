package promptmarket_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

// judgeAll passes the answers to odd prompts and fails the others, until the test ends.
func (w *fixture) judgeAll() {
	ctx, stop := context.WithCancel(context.Background())
	var judging sync.WaitGroup
	judging.Go(func() {
		for timeutil.Sleep(ctx, chaintest.PollInterval) == nil {
			waiting, _ := w.poster.ListSubmissions(ctx)
			var verdicts sync.WaitGroup
			for _, s := range waiting {
				verdicts.Go(func() { _ = w.poster.SubmitVerdict(ctx, s, s.ID%2 == 1) }) // one that is lost is listed again
			}
			verdicts.Wait()
		}
	})
	w.t.Cleanup(func() { stop(); judging.Wait() })
}

func TestTheLedgerIsExactThroughFaultsReorganisationsAndRestarts(t *testing.T) {
	onEachNode(t, func(t *testing.T, w *fixture) {
		const attempts, reorgs = 12, 6
		agent := w.newAgent()
		var posts errgroup.Group
		for range attempts {
			posts.Go(func() error { _, err := w.poster.Post(t.Context(), posting("Write a query.")); return err })
		}
		require.NoError(t, posts.Wait())
		w.waitUntilSynced(agent)
		for id := 1; id <= attempts; id++ {
			agent.StartAttempt(strconv.Itoa(id))
		}
		w.judgeAll()
		w.proxy.RepeatLogs()
		w.proxy.InjectRandomFaults(2, 0.1)

		// Each of geth's blocks adds a second to its clock, so one that mined on while a busy machine stalled
		// the agent would run a reservation's window out. Blocks come only between the agent's steps.
		w.PauseMining()
		blocks := time.Tick(chaintest.BlockTime)
		random, left := rand.New(rand.NewPCG(2, 0)), reorgs
		testenv.WaitUntil(t, "every attempt is final", func() bool {
			final := 0
			for _, at := range agent.Attempts {
				select {
				case <-blocks:
					w.Mine(1)
				default:
				}
				if !at.Progress.Final && at.Follow() != nil {
					continue
				}
				switch {
				case at.Progress.Final:
					final++
					continue
				case at.Progress.Stage == market.Unreserved:
					_ = agent.Market.Reserve(t.Context(), at.MarketAttempt)
				case at.Progress.Stage == market.Held:
					_ = agent.Market.Submit(t.Context(), at.MarketAttempt, "SELECT 1")
				default:
					continue
				}
				if left > 0 && random.IntN(3) == 0 {
					left--
					w.Mine(1)
					_ = at.Follow() // it sees what is about to be taken back
					w.Reorg(1 + random.IntN(chaintest.Confirmations))
					if left%2 == 0 {
						agent.Restart()
					}
				}
			}
			return final == attempts
		})
		w.ResumeMining()
		require.Zero(t, left)
		for i, at := range agent.Attempts {
			if i%2 == 0 {
				at.RequirePaid()
			} else {
				at.Settle()
				require.Equal(t, market.Fail, at.Progress.Result)
				require.Equal(t, "the judge rejected the answer", at.Progress.Detail)
			}
		}
		agent.RequireReconciled()
	})
}
