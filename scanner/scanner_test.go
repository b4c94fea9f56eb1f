package scanner_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/scanner"
)

func board(t *testing.T, name string, handler http.HandlerFunc) market.Market {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg, err := config.Parse([]byte("models: [{name: m, inputUsdPerMTok: 1, outputUsdPerMTok: 1}]\n"+
		"markets: [{kind: taskmarket, name: "+name+", pollInterval: 100ms, apiUrl: '"+server.URL+"'}]"), config.Options{})
	require.NoError(t, err)
	m, err := taskmarket.New(cfg.Markets[0], chain.Deps{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

func TestAMarketThatHangsHoldsUpNoOtherAndOneThatFailsComesBack(t *testing.T) {
	var broken atomic.Bool
	s := scanner.Scanner{Markets: []market.Market{
		board(t, "hung", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
		board(t, "flaky", func(w http.ResponseWriter, _ *http.Request) {
			if broken.Load() {
				w.WriteHeader(http.StatusBadRequest)
			}
			_, _ = w.Write([]byte(`{"tasks": [], "nextCursor": null, "hasMore": false}`))
		}),
	}}
	ctx, cancel := context.WithCancel(t.Context())
	reports := make(chan scanner.Report)
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx, reports) })
	defer running.Wait()
	defer cancel()
	next := func(failed bool) scanner.Report {
		for {
			if report := <-reports; (report.Err != nil) == failed {
				require.Equal(t, "flaky", report.Market)
				return report
			}
		}
	}

	require.NotZero(t, next(false).ScannedAt)
	broken.Store(true)
	failed := next(true)
	require.NotZero(t, failed.ScannedAt, "the last good scan is kept")
	broken.Store(false)
	require.True(t, next(false).ScannedAt.After(failed.ScannedAt))
}
