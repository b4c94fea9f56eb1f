package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/market/markettest"
)

// requester posts and judges tasks in a temporary directory.
type requester struct {
	t    *testing.T
	path string
}

func newRequester(t *testing.T) requester { return requester{t, t.TempDir()} }

func (r requester) writeFile(id, name, content string) {
	require.NoError(r.t, os.MkdirAll(filepath.Join(r.path, id), 0o700))
	require.NoError(r.t, (&directoryMarket{Path: r.path}).createFile(id, name, content))
}

func (r requester) post(text string) (id string) {
	content, err := json.Marshal(task{Category: "MATH", RewardUSD: decimal.RequireFromString("2.50"), Text: text})
	require.NoError(r.t, err)
	id = rand.Text()
	r.writeFile(id, taskFile, string(content))
	return id
}

func (r requester) judge(id string, pass bool) (answer string) {
	content, err := os.ReadFile(filepath.Join(r.path, id, answerFile))
	require.NoError(r.t, err)
	verdict := "FAIL\n"
	if pass {
		verdict = "PASS\n"
	}
	r.writeFile(id, verdictFile, verdict)
	return string(content)
}

func (r requester) openMarket(deps market.Dependencies) (market.Market, error) {
	text := fmt.Appendf(nil, "markets: [{kind: directory, settings: {path: %q, pollInterval: 10ms}}]", r.path)
	cfg, err := config.Parse(text, config.Options{MarketKinds: []config.MarketKind{directoryKind}, NoModels: true})
	if err != nil {
		return nil, err
	}
	return newDirectoryMarket(cfg.Markets[0], deps)
}

func TestDirectoryMarketConforms(t *testing.T) {
	markettest.Run(t, func(t *testing.T) markettest.Harness {
		r := newRequester(t)
		remove := func(id string) { require.NoError(t, os.Remove(filepath.Join(r.path, id, taskFile))) }
		return markettest.Harness{
			Open: r.openMarket, Post: r.post, Judge: r.judge, Cancel: remove, CloseUnjudged: remove,
			ReserveAsRival: func(id string) { r.writeFile(id, reservationFile, "rival") },
		}
	})
}

func TestScanReportsAnInvalidTaskAndListsTheOthers(t *testing.T) {
	r := newRequester(t)
	r.post("What is 6 x 7?")
	r.writeFile("invalid", taskFile, "{")
	m, err := r.openMarket(market.Dependencies{})
	require.NoError(t, err)
	listing, err := m.Scan(t.Context())
	require.NoError(t, err)
	require.Len(t, listing.Prompts, 1)
	require.Equal(t, []string{`read task "invalid": unexpected end of JSON input`}, listing.Warnings)
}
