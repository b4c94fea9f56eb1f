package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
)

const directoryKind config.MarketKind = "directory"

// The files in a task's directory, in the order of their creation.
const (
	taskFile        = "task.json"   // by the requester
	reservationFile = "reservation" // by an agent: its attempt's key
	answerFile      = "answer"      // by that agent
	verdictFile     = "verdict"     // by the requester: PASS or FAIL
)

type task struct {
	Category  string          `json:"category"`
	RewardUSD decimal.Decimal `json:"rewardUsd"`
	Text      string          `json:"text"`
}

// directoryMarket has one subdirectory for each task. All state is in the files, so any process can continue an attempt.
type directoryMarket struct {
	name         string
	Path         string        `yaml:"path"`
	PollInterval time.Duration `yaml:"pollInterval"`
}

// newDirectoryMarket is a market.Factory.
func newDirectoryMarket(cfg config.Market, _ market.Dependencies) (market.Market, error) {
	m := &directoryMarket{name: cfg.Name, PollInterval: time.Second}
	if err := cfg.Settings.Decode(m); err != nil {
		return nil, err
	}
	if m.Path == "" {
		return nil, cfg.Settings.Errorf("path", "is required; set it to the directory of tasks")
	}
	if m.PollInterval <= 0 {
		return nil, cfg.Settings.Errorf("pollInterval", "must be more than 0")
	}
	return m, nil
}

func (m *directoryMarket) Name() string { return m.name }

func (m *directoryMarket) Close() error { return nil }

func (m *directoryMarket) Scan(context.Context) (market.Listing, error) {
	entries, err := os.ReadDir(m.Path)
	listing := market.Listing{PollInterval: m.PollInterval}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		prompt, err := m.readOpenPrompt(entry.Name())
		if err != nil { // one invalid task must not hide the others
			listing.Warnings = append(listing.Warnings, fmt.Sprintf("read task %q: %v", entry.Name(), err))
		} else if prompt != nil {
			listing.Prompts = append(listing.Prompts, *prompt)
		}
	}
	return listing, err
}

// readOpenPrompt returns nil for a task that is reserved or has no task file.
func (m *directoryMarket) readOpenPrompt(id string) (*market.Prompt, error) {
	if holder, err := m.readFile(id, reservationFile); holder != "" || err != nil {
		return nil, err
	}
	text, err := m.readFile(id, taskFile)
	if text == "" || err != nil {
		return nil, err
	}
	var t task
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return nil, err
	}
	return &market.Prompt{
		Market: m.name, ID: id, Category: strings.ToUpper(t.Category), NeedsTriage: t.Category == "",
		Text: t.Text, InputBytes: len(t.Text), RewardUSD: t.RewardUSD,
	}, nil
}

func (m *directoryMarket) Reserve(ctx context.Context, attempt market.Attempt) error {
	if err := authorizeCall(ctx, attempt); err != nil {
		return err
	}
	err := m.createFile(attempt.Prompt.ID, reservationFile, attempt.Key)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: task %q was withdrawn", market.ErrRefused, attempt.Prompt.ID)
	} else if err != nil {
		return err
	}
	return m.checkReservation(attempt)
}

func (m *directoryMarket) Submit(ctx context.Context, attempt market.Attempt, answer string) error {
	if err := cmp.Or(authorizeCall(ctx, attempt), m.checkReservation(attempt)); err != nil {
		return err
	}
	return m.createFile(attempt.Prompt.ID, answerFile, answer)
}

func (m *directoryMarket) GiveUp(ctx context.Context, attempt market.Attempt) error {
	progress, err := m.Follow(ctx, attempt)
	if err != nil || progress.Stage != market.Held {
		return err
	}
	if err := authorizeCall(ctx, attempt); err != nil {
		return err
	}
	return os.Remove(filepath.Join(m.Path, attempt.Prompt.ID, reservationFile))
}

func (m *directoryMarket) Follow(_ context.Context, attempt market.Attempt) (market.Progress, error) {
	id := attempt.Prompt.ID
	text, taskErr := m.readFile(id, taskFile)
	holder, holderErr := m.readFile(id, reservationFile)
	verdict, verdictErr := m.readFile(id, verdictFile)
	_, answerErr := os.Stat(filepath.Join(m.Path, id, answerFile))
	isAnswered := answerErr == nil
	if errors.Is(answerErr, fs.ErrNotExist) {
		answerErr = nil
	}
	progress := market.Progress{Stage: market.Decided, PollInterval: m.PollInterval}
	switch result := market.Result(strings.TrimSpace(verdict)); {
	case text == "":
		progress.Result, progress.Detail = market.Void, "the task was withdrawn"
	case holder == "":
		progress.Stage = market.Unreserved
	case holder != attempt.Key:
		progress.Result, progress.Detail = market.Lost, "another agent reserved it"
	case !isAnswered:
		progress.Stage = market.Held
	case result == market.Pass:
		progress.Result = result
		progress.Transfers = []market.Transfer{{
			Key: "reward", Kind: market.Reward, Asset: "USD", Amount: attempt.Prompt.RewardUSD, USDRate: decimal.NewFromInt(1),
			Chain: m.name, TxHash: id, Safe: true,
		}}
	case result == market.Fail:
		progress.Result = result
	default:
		progress.Stage = market.Submitted
	}
	progress.Final = progress.Stage == market.Decided
	return progress, errors.Join(taskErr, holderErr, verdictErr, answerErr)
}

// authorizeCall must precede every change, even a free one: it fails if another process has taken the attempt over.
func authorizeCall(ctx context.Context, attempt market.Attempt) error {
	return attempt.Budget.AuthorizePayment(ctx, "free", decimal.Zero)
}

// checkReservation returns market.ErrRefused unless the attempt holds its task.
func (m *directoryMarket) checkReservation(attempt market.Attempt) error {
	holder, err := m.readFile(attempt.Prompt.ID, reservationFile)
	if err == nil && holder != attempt.Key {
		return fmt.Errorf("%w: this attempt does not hold task %q", market.ErrRefused, attempt.Prompt.ID)
	}
	return err
}

// readFile returns "" for a file that does not exist.
func (m *directoryMarket) readFile(id, name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(m.Path, id, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// createFile creates a file atomically, and leaves an existing one unchanged, which makes Reserve and Submit idempotent.
func (m *directoryMarket) createFile(id, name, content string) error {
	temporaryPath := filepath.Join(m.Path, id, "."+rand.Text())
	if err := os.WriteFile(temporaryPath, []byte(content), 0o644); err != nil {
		return err
	}
	err := os.Link(temporaryPath, filepath.Join(m.Path, id, name))
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return errors.Join(err, os.Remove(temporaryPath))
}
