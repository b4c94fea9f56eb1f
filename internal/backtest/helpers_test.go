package backtest_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/strategy"
)

const noPauses = "stopLossUsd: 1000\npauseAfterFails: 1000\n"

var start = time.Date(2026, 11, 2, 0, 0, 0, 0, time.UTC)

func parseConfig(t testing.TB, yaml string) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(yaml), config.Options{Offline: true})
	require.NoError(t, err)
	return cfg
}

func replayLines(t testing.TB, cfg *config.Config, name config.Strategy, lines []*backtest.Line) *backtest.Result {
	t.Helper()
	with := *cfg
	with.Strategy = name
	r, err := backtest.NewReplay(string(name), &with, strategy.Options{})
	require.NoError(t, err)
	for _, line := range lines {
		r.PostLine(line)
	}
	return r.Finish()
}

// loadPublicTape loads a tape of public records, with its config.
func loadPublicTape(t testing.TB, name string) ([]*backtest.Line, *config.Config) {
	t.Helper()
	path := filepath.Join(testenv.RequireSharedDataDir(t), "tapes", name)
	cfg, err := config.Load(config.Options{Path: path + ".yaml", Offline: true})
	require.NoError(t, err)
	file, err := os.Open(path + ".jsonl.gz")
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	return readLines(t, file), cfg
}

func readLines(t testing.TB, tape io.Reader) (lines []*backtest.Line) {
	t.Helper()
	require.NoError(t, backtest.ReadTape("tape", tape, func(line *backtest.Line) error {
		lines = append(lines, line)
		return nil
	}))
	return lines
}
