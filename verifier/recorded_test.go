package verifier_test

import (
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// recordedTask is a task of a public pack, with the recorded verdicts that the product ignores.
type recordedTask struct {
	ID       string
	Verifier market.Check
	Checks   *market.Check
	Answers  map[string]struct {
		Text        string
		Pass, Check bool
	}
}

func TestAgreesWithEveryRecordedVerdict(t *testing.T) {
	t.Parallel()
	packs := filepath.Join(testenv.RequireSharedDataDir(t), "data", "packs")
	requireRunnable(t, market.Check{Kind: market.CheckPython})
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	// Models often give the same answer, which then needs checking only once.
	var verdicts sync.Map
	expect := func(name, model string, check market.Check, answer string, expected bool) {
		once, _ := verdicts.LoadOrStore([2]string{name, answer}, sync.OnceValues(func() (verifier.Verdict, error) {
			return verifier.Verify(t.Context(), check, answer)
		}))
		group.Go(func() error {
			verdict, err := once.(func() (verifier.Verdict, error))()
			if err == nil && verdict.Pass != expected {
				t.Errorf("%s, answered by %s: recorded as %v, but got %+v", name, model, expected, verdict)
			}
			return err
		})
	}
	var hidden, public int
	for _, name := range []string{"humaneval", "toon", "gsm8k"} {
		require.NoError(t, jsonl.Read(filepath.Join(packs, name+".jsonl.gz"), func(_ int, task recordedTask) error {
			for model, answer := range task.Answers {
				hidden++
				expect(task.ID, model, task.Verifier, answer.Text, answer.Pass)
				if task.Checks != nil {
					public++
					expect(task.ID+" (public)", model, *task.Checks, answer.Text, answer.Check)
				}
			}
			return nil
		}))
	}
	require.NoError(t, group.Wait())
	require.Equal(t, 8331, hidden)
	require.Equal(t, 820, public)
}

func TestPreflightAcceptsEveryPublicPackCheck(t *testing.T) {
	t.Parallel()
	path := filepath.Join(testenv.RequireSharedDataDir(t), "data", "packs", "humaneval.jsonl.gz")
	requireRunnable(t, market.Check{Kind: market.CheckPython})
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	require.NoError(t, jsonl.Read(path, func(_ int, task recordedTask) error {
		for _, check := range []*market.Check{&task.Verifier, task.Checks} {
			if check != nil {
				group.Go(func() error { return verifier.Preflight(t.Context(), *check) })
			}
		}
		return nil
	}))
	require.NoError(t, group.Wait())
}
