package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"
	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/slack-go/slack"

	"github.com/autoagent/autoagent/config"
)

// The maximum message length of each service.
const (
	slackLimit    = 3000
	discordLimit  = 2000
	telegramLimit = 4096
)

// destinationKinds are the names used in the outbox and in messages.
var destinationKinds = []string{"webhook", "slack", "discord", "telegram"}

// destination is one receiver of alerts.
type destination struct {
	kind string
	// configHint names the settings to check after a failure.
	configHint string
	url        string
	// token and chat are Telegram's.
	token, chat string
}

// listDestinations returns the configured destinations, in the order of destinationKinds.
func listDestinations(n config.Notify) []destination {
	all := []destination{
		{kind: "webhook", configHint: "notify.webhookUrl", url: n.WebhookURL},
		{kind: "slack", configHint: "notify.slackUrl", url: n.SlackURL},
		{kind: "discord", configHint: "notify.discordUrl", url: n.DiscordURL},
	}
	if n.TelegramToken != "" {
		all = append(all, destination{
			kind: "telegram", configHint: "the network, the bot's token and notify.telegramChatId, and that the chat has started or added the bot",
			url: cmp.Or(n.TelegramAPIURL, "https://api.telegram.org"), token: n.TelegramToken, chat: n.TelegramChatID,
		})
	}
	return slices.DeleteFunc(all, func(d destination) bool { return d.url == "" })
}

// discordWebhookURL matches a Discord URL, which rejects the generic webhook body.
var discordWebhookURL = regexp.MustCompile(`^https://(\w+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/\d+/[\w-]+/?(\?|$)`)

// send makes one request. Its error is a *deliveryError.
func (d destination) send(ctx context.Context, m OutboxMessage) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var err error
	switch {
	case d.kind == "slack":
		err = d.sendSlack(ctx, m.Text)
	case d.kind == "telegram":
		err = d.sendTelegram(ctx, m.Text)
	case d.kind == "discord", discordWebhookURL.MatchString(d.url):
		err = d.sendDiscord(ctx, m.Text)
	default:
		err = d.sendWebhook(ctx, m)
	}
	if err != nil {
		return d.wrapError(err)
	}
	return nil
}

func (d destination) sendWebhook(ctx context.Context, m OutboxMessage) error {
	body, err := json.Marshal(map[string]string{"event": getWebhookEvent(m.Topic), "text": m.Text})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {m.ID}, "Autoagent-Topic": {string(m.Topic)}}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// angleEscaper escapes the three characters that Slack's markup and Telegram's HTML reserve.
var angleEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (d destination) sendSlack(ctx context.Context, text string) error {
	text = truncateLines(angleEscaper.Replace(text), slackLimit)
	// Verbatim disables Slack's detection of links and mentions.
	section := slack.NewSectionBlock(&slack.TextBlockObject{Type: slack.MarkdownType, Text: text, Verbatim: true}, nil, nil)
	return slack.PostWebhookCustomHTTPContext(ctx, d.url, httpClient, &slack.WebhookMessage{
		Text: text, Blocks: &slack.Blocks{BlockSet: []slack.Block{section}}, UnfurlLinks: new(false), UnfurlMedia: new(false),
	})
}

func (d destination) sendDiscord(ctx context.Context, text string) error {
	address, err := url.Parse(d.url)
	if err != nil {
		return err
	}
	query := address.Query()
	query.Set("wait", "true") // or Discord reports success for a message that it then drops
	address.RawQuery = query.Encode()
	session, err := discordgo.New("")
	if err != nil {
		return err
	}
	_, err = session.Request(http.MethodPost, address.String(), discordgo.WebhookParams{
		Content: truncateLines(text, discordLimit), Flags: discordgo.MessageFlagsSuppressEmbeds, Components: []discordgo.MessageComponent{},
		AllowedMentions: &discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}, discordgo.WithContext(ctx), discordgo.WithClient(httpClient))
	return err
}

var codeSpan = regexp.MustCompile("`([^`\n]+)`")

func (d destination) sendTelegram(ctx context.Context, text string) error {
	api, err := bot.New(d.token, bot.WithSkipGetMe(), bot.WithServerURL(strings.TrimSuffix(d.url, "/")), bot.WithHTTPClient(sendTimeout, httpClient))
	if err != nil {
		return err
	}
	// Telegram finds links, mentions and commands in any text but code. Its limit is on the text without the tags.
	_, err = api.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: d.chat, Text: codeSpan.ReplaceAllString(angleEscaper.Replace(truncateLines(text, telegramLimit)), "<code>$1</code>"),
		ParseMode: models.ParseModeHTML, LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: new(true)},
	})
	return err
}
