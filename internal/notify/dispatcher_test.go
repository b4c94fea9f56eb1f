package notify

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/notify/notifytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// dispatcherFixture is one process's dispatcher.
type dispatcherFixture struct {
	*Dispatcher
	t         *testing.T
	getConfig atomic.Pointer[config.Config]
	warnings  chan string
}

func newDispatcherFixture(t *testing.T, cfg *config.Config) *dispatcherFixture {
	o := &dispatcherFixture{t: t, warnings: make(chan string, 1000)}
	o.getConfig.Store(cfg)
	o.Dispatcher = NewDispatcher(ledgertest.Open(t, ledger.Options{Config: cfg}), o.getConfig.Load, func(problem string) { o.warnings <- problem })
	return o
}

func (o *dispatcherFixture) postAlert(topic config.Topic, text string) {
	require.NoError(o.t, o.Post(o.t.Context(), Alert{topic, text}))
}

func (o *dispatcherFixture) listOutbox(kind string) []OutboxMessage {
	messages, err := listOutbox(o.t.Context(), o.ledger.DB, kind)
	require.NoError(o.t, err)
	return messages
}

func withWebhook(t *testing.T, cfg *config.Config) (*notifytest.Server, *config.Config) {
	server := notifytest.New(t)
	cfg.Notify.WebhookURL = server.URL
	return server, cfg
}

func TestAlertSurvivesOutageAndRestartWithoutBlockingOtherDestinations(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		down, cfg := withWebhook(t, cfg)
		hung, healthy := notifytest.New(t), notifytest.New(t)
		cfg.Notify.DiscordURL, cfg.Notify.SlackURL = hung.URL, healthy.URL
		down.SetResponse(http.StatusBadGateway, "")
		hung.BlockRequests()

		o := newDispatcherFixture(t, cfg)
		o.postAlert(config.TopicPaused, "first")
		tried := down.WaitForRequest()
		hung.WaitForRequest()
		o.postAlert(config.TopicIdle, "second")
		require.Contains(t, healthy.WaitForRequest().GetField("text"), "first")
		require.Contains(t, healthy.WaitForRequest().GetField("text"), "second")
		require.Equal(t, tried.Body, down.WaitForRequest().Body)
		o.Stop()
		require.Len(t, o.warnings, 2, "one for each outage")
		require.Contains(t, o.listOutbox("discord")[0].LastError, "before autoagent stopped")

		down.Close()
		up, cfg := withWebhook(t, cfg)
		hung.AcceptRequests()
		o = newDispatcherFixture(t, cfg)
		again := up.WaitForRequest()
		require.Equal(t, tried.Header.Get("Idempotency-Key"), again.Header.Get("Idempotency-Key"))
		require.Contains(t, up.WaitForRequest().GetField("text"), "second")
		require.Contains(t, hung.WaitForRequest().GetField("content"), "first")
		require.Contains(t, hung.WaitForRequest().GetField("content"), "second")
		o.Finish()
		require.Zero(t, len(up.Requests)+len(hung.Requests)+len(healthy.Requests))
		require.Empty(t, append(o.listOutbox("webhook"), o.listOutbox("discord")...))
	})
}

func TestDispatchersOnOneLedgerSendEachAlertOnceInOrder(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		server, cfg := withWebhook(t, cfg)
		fixtures := []*dispatcherFixture{newDispatcherFixture(t, cfg), newDispatcherFixture(t, cfg), newDispatcherFixture(t, cfg)}
		const alerts = 6
		for i := range alerts {
			fixtures[i%len(fixtures)].postAlert(config.TopicApproval, fmt.Sprint("number ", i))
		}
		for i := range alerts {
			require.Contains(t, server.WaitForRequest().GetField("text"), fmt.Sprint("number ", i))
		}
		for _, o := range fixtures {
			o.Finish()
		}
		require.Empty(t, server.Requests)
	})
}

func TestExpiredLeaseIsTakenOverAndMessageIsMarkedLate(t *testing.T) {
	t.Parallel()
	server, cfg := withWebhook(t, ledgertest.Config(t))
	dead := ledgertest.Open(t, ledger.Options{Config: cfg, Now: func() time.Time { return time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC) }})
	require.NoError(t, (&Dispatcher{ledger: dead, getConfig: func() *config.Config { return cfg }}).Post(t.Context(), Alert{config.TopicIdle, "old"}))
	messages, err := listOutbox(t.Context(), dead.DB, "webhook")
	require.NoError(t, err)
	until := time.Now().Add(500 * time.Millisecond)
	for _, expected := range []bool{true, false} {
		leased, err := leaseMessage(t.Context(), dead.DB, messages[0], until)
		require.NoError(t, err)
		require.Equal(t, expected, leased)
	}

	defer newDispatcherFixture(t, cfg).Finish()
	request := server.WaitForRequest()
	require.True(t, request.At.After(until))
	require.Contains(t, request.GetField("text"), "it is from 2026-03-01 09:30 UTC")
}

func TestRejectedMessageDoesNotBlockLaterOnes(t *testing.T) {
	t.Parallel()
	server, cfg := withWebhook(t, ledgertest.Config(t))
	server.SetHandler(func(w http.ResponseWriter, _ *http.Request, r notifytest.Request) {
		if strings.Contains(r.GetField("text"), "odd") {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	o := newDispatcherFixture(t, cfg)
	o.postAlert(config.TopicIdle, "odd")
	o.postAlert(config.TopicPaused, "plain")
	o.Finish()
	require.Equal(t, []string{"idle", "state", "idle"}, []string{server.WaitForRequest().GetField("event"), server.WaitForRequest().GetField("event"), server.WaitForRequest().GetField("event")})
	require.Len(t, o.listOutbox("webhook"), 1)
}

func TestRetryAfterIsResetByNewURLButNotByNewAlert(t *testing.T) {
	t.Parallel()
	busy, cfg := withWebhook(t, ledgertest.Config(t))
	busy.SetResponse(http.StatusTooManyRequests, `{"retry_after": 600}`)
	o := newDispatcherFixture(t, cfg)
	defer o.Finish()
	o.postAlert(config.TopicPaused, "first")
	<-o.warnings
	r := route{retryNow: true, retryAfter: time.Now().Add(time.Minute)}
	_, wait := r.selectMessage(o.listOutbox("webhook"), time.Now())
	require.Positive(t, wait)
	o.postAlert(config.TopicPaused, "second")

	free, edited := withWebhook(t, new(*cfg))
	o.getConfig.Store(edited)
	o.postAlert(config.TopicPaused, "third")
	for _, text := range []string{"first", "second", "third"} {
		require.Contains(t, free.WaitForRequest().GetField("text"), text)
	}
	require.Len(t, busy.Requests, 1)
}

func TestAFullOutboxDropsTheMostFrequentTopic(t *testing.T) {
	t.Parallel()
	ledgertest.OnEachDatabase(t, func(t *testing.T, cfg *config.Config) {
		server, cfg := withWebhook(t, cfg)
		server.SetResponse(http.StatusTooManyRequests, `{"retry_after": 600}`)
		cfg.Notify.Mute = []config.Topic{config.TopicIdle}
		o := newDispatcherFixture(t, cfg)
		defer o.Stop()
		o.postAlert(config.TopicIdle, "muted")
		o.postAlert(config.TopicPaused, "the pause")
		for i := range OutboxSize + 5 {
			o.postAlert(config.TopicApproval, fmt.Sprintf("number %d.", i))
		}
		messages := o.listOutbox("webhook")
		require.Len(t, messages, OutboxSize)
		require.Contains(t, messages[0].Text, "the pause")
		require.Contains(t, messages[1].Text, "number 6.")
	})
}
