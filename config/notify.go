package config

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/secret"
)

// Notify configures alert destinations. Each configured destination receives every alert that is not muted.
type Notify struct {
	// WebhookURL gets each alert as a JSON POST.
	WebhookURL     string `key:"webhookUrl" is:"url"`
	WebhookURLEnv  string `key:"webhookUrlEnv" is:"variable"`
	WebhookURLFile string `key:"webhookUrlFile" is:"secretFile"`

	SlackURL     string `key:"slackUrl" is:"url"`
	SlackURLEnv  string `key:"slackUrlEnv" is:"variable"`
	SlackURLFile string `key:"slackUrlFile" is:"secretFile"`

	DiscordURL     string `key:"discordUrl" is:"url"`
	DiscordURLEnv  string `key:"discordUrlEnv" is:"variable"`
	DiscordURLFile string `key:"discordUrlFile" is:"secretFile"`

	// TelegramToken is what TelegramTokenEnv or TelegramTokenFile holds.
	TelegramToken     string
	TelegramTokenEnv  string `key:"telegramTokenEnv" is:"variable"`
	TelegramTokenFile string `key:"telegramTokenFile" is:"secretFile"`
	TelegramChatID    string `key:"telegramChatId" is:"chat"`
	// TelegramAPIURL is empty for Telegram's own server.
	TelegramAPIURL string `key:"telegramApiUrl" is:"url"`

	IdleAfter time.Duration `key:"idleAfter" default:"6h" is:"positive"`
	Mute      []Topic       `key:"mute"`
}

// Topic names a kind of alert.
type Topic string

// The kinds of alert.
const (
	TopicPaused        Topic = "paused"
	TopicBudgetReached Topic = "budget_reached"
	TopicParked        Topic = "parked"
	TopicModelParked   Topic = "model_parked"
	TopicApproval      Topic = "approval"
	TopicLowBalance    Topic = "low_balance"
	TopicIdle          Topic = "idle"
	TopicGoalBlocked   Topic = "goal_blocked"
	TopicGoalEnded     Topic = "goal_ended"
	TopicDailySummary  Topic = "daily_summary"
)

var (
	botToken   = regexp.MustCompile(`^(?:bot)?(\d+:([\w-]+))$`)
	chatNumber = regexp.MustCompile(`^-?\d{1,20}$`)
	chatName   = regexp.MustCompile(`^@?([A-Za-z]\w{3,31})$`)
)

func parseTelegramChat(text string) (string, error) {
	if chatNumber.MatchString(text) {
		return text, nil
	}
	if parts := chatName.FindStringSubmatch(text); parts != nil {
		return "@" + parts[1], nil
	}
	return "", errors.New(`this is not a Telegram chat; write its number, such as -1001234567890, or a public channel's "@name"`)
}

// completeTelegram reads the bot's token, and checks that it has a chat to write to.
func (c *Config) completeTelegram(offline bool) error {
	const variable, file, chat = "notify.telegramTokenEnv", "notify.telegramTokenFile", "notify.telegramChatId"
	n, at := &c.Notify, cmp.Or(c.origins[variable], c.origins[file])
	switch named := n.TelegramTokenEnv+n.TelegramTokenFile != ""; {
	case !named && n.TelegramChatID == "":
		return nil
	case !named:
		return c.origins[chat].errorf("%s needs a bot's token; name its variable with %s, or its file with %s", chat, variable, file)
	case n.TelegramChatID == "":
		return at.errorf("the Telegram bot has no chat to write to; add %s", chat)
	}
	if err := c.checkMutuallyExclusive(variable, file); err != nil {
		return err
	}
	text, err := readSource(n.TelegramTokenEnv, n.TelegramTokenFile)
	if parts := botToken.FindStringSubmatch(strings.Trim(text, `"'`)); parts != nil {
		n.TelegramToken = parts[1]
		secret.Register(parts[1])
		secret.Register(parts[2])
	} else if err == nil || !offline {
		return at.errorf("the Telegram token: %v", cmp.Or(err, errors.New("it must be digits, a colon and letters, as BotFather gave it; copy it again")))
	}
	return nil
}
