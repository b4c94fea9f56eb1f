package notify

import (
	"bytes"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/notify/notifytest"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	testSecret = "planted0123456789"
	hostile    = "` @everyone <!channel> <@U1> [pay](https://evil.example) & a < b\n\x1b[2J<b>"
	sanitized  = "`' ＠everyone ‹!channel> ‹＠U1> [pay] (https[:]//evil.example) & a < b \uFFFD[2J‹b>`"
)

// newNotifyConfig points every destination at one server.
func newNotifyConfig(server *notifytest.Server) config.Notify {
	secret.Register(testSecret)
	return config.Notify{
		WebhookURL: server.URL + "/hook", SlackURL: server.URL + "/services/T1/B1/" + testSecret,
		DiscordURL:     server.URL + "/api/webhooks/1/" + testSecret + "?thread_id=7",
		TelegramAPIURL: server.URL, TelegramToken: "42:" + testSecret, TelegramChatID: "-1005",
	}
}

func sendToAll(t *testing.T, text string) (webhook, slack, discord notifytest.Request, telegram map[string][]string) {
	server := notifytest.New(t)
	for _, d := range listDestinations(newNotifyConfig(server)) {
		require.NoError(t, d.send(t.Context(), OutboxMessage{ID: "the-id", Topic: config.TopicPaused, Text: text}))
	}
	webhook, slack, discord = server.WaitForRequest(), server.WaitForRequest(), server.WaitForRequest()
	last := server.WaitForRequest()
	require.Equal(t, "/bot42:"+testSecret+"/sendMessage", last.URL.Path)
	_, params, err := mime.ParseMediaType(last.Header.Get("Content-Type"))
	require.NoError(t, err)
	form, err := multipart.NewReader(bytes.NewReader(last.Body), params["boundary"]).ReadForm(1 << 20)
	require.NoError(t, err)
	return webhook, slack, discord, form.Value
}

func TestEachServiceGetsItsOwnFormatAndUntrustedTextStaysText(t *testing.T) {
	webhook, slack, discord, telegram := sendToAll(t, "see "+quoteUntrusted(hostile))
	escaped := strings.NewReplacer(">", "&gt;", "<", "&lt;", "&", "&amp;").Replace(sanitized)

	require.Equal(t, `["event","text"]`, webhook.GetField("@keys"))
	require.Equal(t, []string{"state", "see " + sanitized}, []string{webhook.GetField("event"), webhook.GetField("text")})
	require.Equal(t, []string{"paused", "the-id"}, []string{webhook.Header.Get("Autoagent-Topic"), webhook.Header.Get("Idempotency-Key")})

	require.Equal(t, "see "+escaped, slack.GetField("text"))
	require.Equal(t, "see "+escaped, slack.GetField("blocks.0.text.text"))
	require.Equal(t, `["section","mrkdwn",true,false]`, slack.GetField("[blocks.0.type,blocks.0.text.type,blocks.0.text.verbatim,unfurl_links]"))

	require.Equal(t, "thread_id=7&wait=true", discord.URL.RawQuery)
	require.Equal(t, "see "+sanitized, discord.GetField("content"))
	require.Equal(t, `[[],4]`, discord.GetField("[allowed_mentions.parse,flags]"))
	require.Empty(t, discord.Header.Get("Authorization"))

	require.Equal(t, map[string][]string{
		"chat_id": {"-1005"}, "parse_mode": {"HTML"}, "link_preview_options": {`{"is_disabled":true}`},
		"text": {"see <code>" + strings.Trim(escaped, "`") + "</code>"},
	}, telegram)
}

func TestLongAlertKeepsFirstAndLastLineWithinLimits(t *testing.T) {
	text := "the cause\n" + strings.Repeat(quoteUntrusted(strings.Repeat("&𝔘", 5000))+"\n", 10) + "what to do"
	_, slack, discord, telegram := sendToAll(t, text)
	for limit, sent := range map[int]string{
		slackLimit: slack.GetField("blocks.0.text.text"), discordLimit: discord.GetField("content"),
		telegramLimit: strings.NewReplacer("&amp;", "&", "<code>", "`", "</code>", "`").Replace(telegram["text"][0]),
	} {
		require.LessOrEqual(t, len(sent), limit)
		require.Regexp(t, "^the cause\n((…|`[^`]+`)\n)+what to do$", sent)
	}
}

func TestDiscordURLIsRecognized(t *testing.T) {
	for address, is := range map[string]bool{
		"https://discord.com/api/webhooks/123/a-B_c": true, "https://canary.discordapp.com/api/v10/webhooks/123/abc?thread_id=1": true,
		"https://discord.com/api/webhooks/123/abc/slack": false, "https://discord.com.example/api/webhooks/123/abc": false,
	} {
		require.Equal(t, is, discordWebhookURL.MatchString(address), address)
	}
}

func TestTestAlertReportsEachFailureWithoutSecrets(t *testing.T) {
	server, cfg := notifytest.New(t), config.Default()
	_, err := SendTestAlert(t.Context(), cfg)
	require.ErrorIs(t, err, ErrNoDestination)
	cfg.Notify = newNotifyConfig(server)
	requireAllFail := func(expectedError string) {
		results, err := SendTestAlert(t.Context(), cfg)
		require.NoError(t, err)
		require.Len(t, results, len(destinationKinds))
		for _, result := range results {
			require.False(t, result.OK)
			require.Regexp(t, expectedError+".*; check .*notify."+result.Destination, result.Problem)
			require.NotRegexp(t, testSecret+"|/hook|\x1b", result.Problem)
		}
	}
	server.SetHandler(func(w http.ResponseWriter, r *http.Request, _ notifytest.Request) {
		http.Error(w, "\x1b[2Jno such place as "+r.URL.Path+strings.Repeat(" and more", 1<<16), http.StatusNotFound)
	})
	requireAllFail("404 Not Found .*no such place")
	for _, status := range []int{http.StatusMovedPermanently, http.StatusFound} {
		server.SetHandler(func(w http.ResponseWriter, r *http.Request, _ notifytest.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login", status)
			}
		})
		requireAllFail(http.StatusText(status))
	}
	require.True(t, isSafeRedirect(http.StatusFound, "https://script.googleusercontent.com/macros/echo?lib=x"))
	server.Close()
	requireAllFail("refused")

	cfg.Notify = config.Notify{SlackURLEnv: "NOT_SET_ANYWHERE"}
	results, err := SendTestAlert(t.Context(), cfg)
	require.NoError(t, err)
	require.Contains(t, results[0].Problem, "NOT_SET_ANYWHERE is not set")
}

func TestRedirectForwardsBodyWithoutReferer(t *testing.T) {
	first, second := notifytest.New(t), notifytest.New(t)
	first.SetHandler(func(w http.ResponseWriter, r *http.Request, _ notifytest.Request) {
		http.Redirect(w, r, second.URL, http.StatusTemporaryRedirect)
	})
	require.NoError(t, destination{url: first.URL + "/" + testSecret}.send(t.Context(), OutboxMessage{Text: "news"}))
	request := second.WaitForRequest()
	require.Equal(t, "news", request.GetField("text"))
	require.Empty(t, request.Header.Get("Referer"))
}

func TestRetryAfterIsParsedForEachService(t *testing.T) {
	server := notifytest.New(t)
	for body, expected := range map[string]time.Duration{
		"": time.Second, `{"retry_after": 2.5}`: 2500 * time.Millisecond, `{"parameters": {"retry_after": 30}}`: 30 * time.Second,
		`{"retry_after": 1e30}`: maxRetryAfter,
	} {
		server.SetHandler(func(w http.ResponseWriter, _ *http.Request, _ notifytest.Request) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, body, http.StatusTooManyRequests)
		})
		for _, d := range listDestinations(newNotifyConfig(server)) {
			var f *deliveryError
			require.ErrorAs(t, d.send(t.Context(), OutboxMessage{Text: "news"}), &f)
			require.Equal(t, expected, f.retryAfter, d.kind)
		}
	}
}

func FuzzQuote(f *testing.F) {
	secret.Register(testSecret)
	f.Add(hostile)
	f.Add(strings.Repeat("x", 238) + testSecret)
	f.Add("<<!here> @@here <<<@U1>")
	f.Fuzz(func(t *testing.T, untrusted string) {
		quoted := quoteUntrusted(untrusted)
		require.Regexp(t, "^`[^`\\p{Cc}]+`$", quoted)
		require.NotRegexp(t, `\W@|<[!@#\w]|://|\]\(`, quoted)
		require.Less(t, len(quoted), discordLimit/2+100)
		if strings.Count(untrusted, testSecret[:8]) == strings.Count(untrusted, testSecret) {
			require.NotContains(t, quoted, testSecret[:8])
		}
	})
}
