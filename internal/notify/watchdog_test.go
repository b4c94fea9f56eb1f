package notify

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/status"
)

func TestEachIncidentIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reportCount atomic.Int64
		write := &operation{name: "write"}
		go watchFailures(t.Context(), write.check, func(error) { reportCount.Add(1) })
		runFor := func(duration time.Duration, err error) {
			_ = write.run(func() error { return err })
			time.Sleep(duration)
		}
		diskFull := errors.New("disk full")
		runFor(5*time.Second, diskFull)
		runFor(time.Minute, nil)
		require.Zero(t, reportCount.Load(), "a short outage")

		for range 100 {
			runFor(2*time.Second, diskFull)
			runFor(8*time.Second, nil)
		}
		require.EqualValues(t, 1, reportCount.Load(), "intermittent failures are one incident")

		runFor(time.Minute, nil)
		_ = write.run(func() error {
			time.Sleep(20 * time.Second)
			require.EqualValues(t, 2, reportCount.Load(), "a blocked call")
			time.Sleep(time.Hour)
			return nil
		})
		require.EqualValues(t, 2, reportCount.Load())
	})
}

func TestLedgerThatBlocksOnlyWritesRaisesAlertAndDoesNotBlockStop(t *testing.T) {
	t.Parallel()
	server, cfg := withWebhook(t, ledgertest.Config(t))
	server.SetResponse(http.StatusBadGateway, "")
	l := ledgertest.Open(t, ledger.Options{Config: cfg})
	ctx, unlock := context.WithCancel(t.Context())
	defer unlock()
	go func() { _ = l.DB.Write(ctx, func(*database.Tx) error { <-ctx.Done(); return ctx.Err() }) }()

	service := StartService(l, func() *config.Config { return cfg }, &status.HealthMonitor{}, func(string) {})
	defer service.Stop()
	first := server.WaitForRequest()
	require.Equal(t, "unhealthy", first.GetField("event"))
	require.Contains(t, first.GetField("text"), "ledger")
	require.Equal(t, first.Header.Get("Idempotency-Key"), server.WaitForRequest().Header.Get("Idempotency-Key"), "a failed delivery is retried")
}

func TestRepeatedPanicRaisesOneAlert(t *testing.T) {
	t.Parallel()
	server, cfg := withWebhook(t, ledgertest.Config(t))
	service := StartService(ledgertest.Open(t, ledger.Options{Config: cfg}), func() *config.Config { return cfg }, &status.HealthMonitor{}, func(string) {})
	for range 25 {
		service.HandleEvent(status.NewPanicEvent(7, "index out of range @everyone"))
	}
	alert := server.WaitForRequest()
	service.Stop()
	require.Equal(t, "panic", alert.GetField("event"))
	require.Contains(t, alert.GetField("text"), "attempt 7 panicked: `index out of range ＠everyone`")
	require.Empty(t, server.Requests)
}
