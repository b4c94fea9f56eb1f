// Command maketape writes the tape that `autoagent backtest` replays by default. It samples the built-in pack as the
// practice market does, and judges each practice model's answer with the real verifier, so it needs the sandbox.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/internal/practice/draw"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// The market is slow enough for a small file, and busy enough that the shipped budget cannot take every prompt.
const (
	tapeDuration     = 47 * time.Hour // the last prompts close before a third day would bring a third budget
	promptsPerMinute = 0.6
	tokensPerSecond  = 50
)

var (
	startTime = time.Date(2026, 11, 2, 0, 0, 0, 0, time.UTC)
	gasUSD    = decimal.New(2, -3)
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: maketape FILE")
	}
	if err := writeTape(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeTape(ctx context.Context, path string) error {
	tasks, err := builtin.LoadTasks()
	if err != nil {
		return err
	}
	outcomes := map[string]map[string]backtest.Outcome{}
	for i := range tasks {
		if outcomes[tasks[i].ID], err = judgeAnswers(ctx, &tasks[i]); err != nil {
			return fmt.Errorf("%s: %w", tasks[i].ID, err)
		}
	}

	settings := config.Default().Markets[0].Practice
	settings.PromptsPerMinute, settings.Seed = promptsPerMinute, new(uint64(1))
	generator := draw.NewGenerator(tasks, settings)
	var lines []*backtest.Line
	for offer := generator.Next(); offer.At < tapeDuration; offer = generator.Next() {
		task := offer.Task
		line := backtest.NewLine(&market.Prompt{
			ID: strconv.Itoa(len(lines) + 1), PostedAt: startTime.Add(offer.At).Truncate(time.Second),
			Category: task.Category, Text: task.Text, InputBytes: len(task.Text), Check: task.Checks,
			RewardUSD: offer.RewardUSD, ProtocolUSD: settings.FeeUSD.Add(gasUSD), BondUSD: offer.BondUSD,
		})
		line.TakenAt, line.Outcomes = line.PostedAt.Add(offer.Rival.After).Truncate(time.Second), outcomes[task.ID]
		lines = append(lines, line)
	}

	var tape bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&tape, gzip.BestCompression)
	if err != nil {
		return err
	}
	if err := errors.Join(backtest.WriteTape(compressor, lines), compressor.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, tape.Bytes(), 0o644) //nolint:gosec // a source file
}

func judgeAnswers(ctx context.Context, task *pack.Task) (map[string]backtest.Outcome, error) {
	outcomes := map[string]backtest.Outcome{}
	for model, answer := range task.Answers {
		verdict, err := verifier.Verify(ctx, task.Verifier, answer.Text)
		if err != nil {
			return nil, err
		}
		outcome := backtest.Outcome{
			Pass: &verdict.Pass, Seconds: float64(1 + answer.OutputTokens/tokensPerSecond),
			InputTokens: &answer.InputTokens, OutputTokens: &answer.OutputTokens,
		}
		if task.Checks != nil {
			public, err := verifier.Verify(ctx, *task.Checks, answer.Text)
			if err != nil {
				return nil, err
			}
			outcome.Check = &public.Pass
		}
		outcomes[model] = outcome
	}
	return outcomes, nil
}
