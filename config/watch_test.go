package config

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

const watchedText = `strategy: PACED
maxCostPerDayUsd: 1.25
categories: [CODE]
stopLossUsd: 0.25
listen: 127.0.0.1:1
markets: [{kind: practice}]
models:
- name: m
  baseUrl: http://127.0.0.1:1/v1
  inputUsdPerMTok: 30
  outputUsdPerMTok: 60
  cacheWriteUsdPerMTok: 375
`

type edit struct {
	next  *Config
	notes []string
	err   error
}

// startWatcher runs Watch on the test's fake clock. The returned function advances it by 2 s and returns the reported edits.
func startWatcher(t *testing.T, opts Options) (collectEdits func() []edit) {
	cfg, err := Load(opts)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	reported := make(chan edit, 100)
	go Watch(ctx, opts, cfg, func(next *Config, notes []string) error {
		if next.Strategy == CustomStrategy {
			return errors.New("there is no script")
		}
		reported <- edit{next: next, notes: notes}
		return nil
	}, func(err error) { reported <- edit{err: err} })
	return func() (edits []edit) {
		time.Sleep(2 * time.Second)
		synctest.Wait()
		for len(reported) > 0 {
			edits = append(edits, <-reported)
		}
		return edits
	}
}

func withBudget(usd string) string { return strings.Replace(watchedText, "1.25", usd, 1) }

func requireBudget(t *testing.T, usd string, edits []edit) {
	t.Helper()
	require.Len(t, edits, 1)
	require.NoError(t, edits[0].err)
	require.Equal(t, usd, edits[0].next.MaxCostPerDayUSD.String())
}

func TestWatchSurvivesRenamesSymlinkSwapsAndDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Chdir(t.TempDir())
		// This is how Kubernetes mounts a ConfigMap.
		writeFile(t, filepath.Join("v1", FileName), watchedText)
		require.NoError(t, os.Symlink("v1", "..data"))
		require.NoError(t, os.Symlink(filepath.Join("..data", FileName), FileName))
		collectEdits := startWatcher(t, Options{Path: FileName})
		require.Empty(t, collectEdits())

		writeFile(t, filepath.Join("v2", FileName), withBudget("2"))
		require.NoError(t, os.Symlink("v2", "..next"))
		require.NoError(t, os.Rename("..next", "..data"))
		requireBudget(t, "2", collectEdits())

		for _, usd := range []string{"3", "4"} {
			require.NoError(t, os.Rename(writeFile(t, "swap", withBudget(usd)), FileName))
			requireBudget(t, usd, collectEdits())
		}

		require.NoError(t, os.Remove(FileName))
		require.ErrorContains(t, collectEdits()[0].err, "cannot read the file")
		require.Empty(t, collectEdits(), "an error is reported once")
		writeFile(t, FileName, withBudget("5"))
		requireBudget(t, "5", collectEdits())
	})
}

func TestWatchRejectsEveryTruncatedPrefix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := writeFile(t, filepath.Join(t.TempDir(), FileName), watchedText)
		collectEdits := startWatcher(t, Options{Path: path})
		whole := withBudget("7")
		for cut := range len(whole) - len("\n") {
			writeFile(t, path, whole[:cut])
			edits := collectEdits()
			require.Len(t, edits, 1)
			require.Error(t, edits[0].err, whole[:cut])
		}
		writeFile(t, path, whole)
		requireBudget(t, "7", collectEdits())
	})
}

func TestFailedApplyDoesNotBecomeTheBaseline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := writeFile(t, filepath.Join(t.TempDir(), FileName), watchedText)
		collectEdits := startWatcher(t, Options{Path: path})
		writeFile(t, path, strings.Replace(watchedText, "PACED", "CUSTOM\nmaxBondUsd: 1", 1))
		require.ErrorContains(t, collectEdits()[0].err, "there is no script")
		writeFile(t, path, withBudget("2"))
		requireBudget(t, "2", collectEdits())
	})
}

func TestWatchRejectsTruncatedDenyList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cut = watchedText + "requesters:\n  deny:\n  - one\n"
		path := writeFile(t, filepath.Join(t.TempDir(), FileName), cut+"  - two\n")
		collectEdits := startWatcher(t, Options{Path: path})
		writeFile(t, path, cut)
		require.ErrorContains(t, collectEdits()[0].err, "ends within requesters.deny")
		writeFile(t, path, cut+"# the end\n")
		require.Equal(t, []string{"one"}, collectEdits()[0].next.Requesters.Deny)
	})
}

func TestRereadReloadsSecretFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Chdir(t.TempDir())
		secrets := func(version string) {
			writeFile(t, "hook.url", "http://127.0.0.1:1/"+version)
			writeFile(t, "model.key", "the-key-of-"+version)
			writeFile(t, "database.url", "postgres://127.0.0.1:1/"+version)
		}
		secrets("old")
		reread := make(chan struct{})
		writeFile(t, FileName, watchedText+"  apiKeyFile: model.key\nnotify: {slackUrlFile: hook.url}\ndatabaseFile: database.url\n")
		collectEdits := startWatcher(t, Options{Path: FileName, Reread: reread})
		reread <- struct{}{}
		before := collectEdits()[0]
		require.Empty(t, before.notes)

		secrets("new")
		require.Empty(t, collectEdits())
		reread <- struct{}{}
		after := collectEdits()[0]
		require.Equal(t, "http://127.0.0.1:1/new", after.next.Notify.SlackURL)
		require.NotEqual(t, before.next.Models, after.next.Models)
		require.Equal(t, before.next.Database, after.next.Database)
		require.Equal(t, []string{"the edit to database takes effect at the next start"}, after.notes)
	})
}

// BenchmarkIdlePoll measures the work that Watch does twice a second while the file is unchanged.
func BenchmarkIdlePoll(b *testing.B) {
	for b.Loop() {
		require.NotEmpty(b, readSnapshot("../"+FileName).text)
	}
}

func TestWatchReportsUnappliedEdits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := writeFile(t, filepath.Join(t.TempDir(), FileName), watchedText)
		collectEdits := startWatcher(t, Options{Path: path, Flags: map[string]string{"strategy": "HIGH_REWARD"}})

		writeFile(t, path, strings.NewReplacer("PACED", "LOW_COMPUTE", "listen: 127.0.0.1:1", "listen: 2").Replace(withBudget("3")))
		edits := collectEdits()
		requireBudget(t, "3", edits)
		require.Equal(t, []string{"the edit to strategy has no effect, since --strategy overrides it", "the edit to listen takes effect at the next start"}, edits[0].notes)
		require.Equal(t, []any{HighReward, "127.0.0.1:1", "3"}, []any{edits[0].next.Strategy, edits[0].next.Listen, edits[0].next.MaxAtRiskUSD.String()})

		writeFile(t, path, strings.Replace(watchedText, "stopLossUsd: 0.25\n", "", 1))
		require.ErrorContains(t, collectEdits()[0].err, "the edit drops stopLossUsd")
		writeFile(t, path, strings.Replace(watchedText, "practice", "taskmarket", 1))
		require.ErrorContains(t, collectEdits()[0].err, "restart the agent")
	})
}
