package practice

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
)

func TestCheckNamesTheLineAndTheFix(t *testing.T) {
	unanswered, oversized := newDoublingTasks(1), newDoublingTasks(1)
	unanswered[0].Answers = nil
	oversized[0].Text = strings.Repeat("x", promptmarket.MaxBytes)
	const model = "models:\n  - {name: %s, inputUsdPerMTok: 1, outputUsdPerMTok: 1}\n"
	for _, c := range []struct {
		tasks          []pack.Task
		rest, expected string
		line           int
	}{
		{newDoublingTasks(1), strings.Replace(model, "%s", "gpt, provider: practice", 1), "they have answers by practice-cheap, practice-dear", 5},
		{unanswered, "", "they have no answers at all", 3},
		{oversized, "", "100 KB on chain", 3},
		{newDoublingTasks(1), "    rivals: 1000\n", "use at most 50", 4},
		{newDoublingTasks(1), "    feeUsd: 0.0000001\n", "six decimal places", 4},
		{newDoublingTasks(1), "    medianRewardUsd: 2000000\n", "use at most 1000000", 4},
	} {
		var configErr *config.Error
		require.ErrorAs(t, ValidateConfig(loadConfig(t, c.tasks, c.rest)), &configErr, c.expected)
		require.Contains(t, configErr.Message, c.expected)
		require.Equal(t, c.line, configErr.Line, c.expected)
	}
	require.NoError(t, ValidateConfig(loadConfig(t, unanswered, strings.Replace(model, "%s", "real", 1))))
}

func TestMissingPackErrorNamesConfigLine(t *testing.T) {
	cfg := loadConfig(t, newDoublingTasks(1), "")
	require.NoError(t, os.Remove(cfg.Markets[0].Packs[0]))
	require.Regexp(t, `agent.yaml:3: .*pack.jsonl: cannot read the file .*check its path`, ValidateConfig(cfg))
}

func TestOversizedTaskIsOmittedWithWarning(t *testing.T) {
	tasks := newDoublingTasks(3)
	tasks[1].Text = strings.Repeat("x", promptmarket.MaxBytes)
	var log bytes.Buffer
	kept, _ := filterPostableTasks(tasks, zerolog.New(&log))
	require.Equal(t, []pack.Task{tasks[0], tasks[2]}, kept)
	require.Contains(t, log.String(), `"tasks":1,"first":"1"`)
}
