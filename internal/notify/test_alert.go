package notify

import (
	"context"
	"errors"
	"sync"
	"uuid"

	"github.com/autoagent/autoagent/config"
)

// ErrNoDestination means that the config has no destination.
var ErrNoDestination = errors.New("alerts have nowhere to go; set notify.slackUrl, discordUrl, webhookUrl or telegramChatId, as in docs/alerts.md")

// TestResult is the result of a test alert at one destination.
type TestResult struct {
	Destination string `json:"destination"`
	OK          bool   `json:"ok"`
	Problem     string `json:"problem,omitempty"`
}

// SendTestAlert sends a test alert to every destination concurrently, bypassing the outbox.
// A destination whose secret could not be read, which an offline load allows, fails with that error.
func SendTestAlert(ctx context.Context, cfg *config.Config) ([]TestResult, error) {
	alert := newAlert("test", "this is a test, and alerts reach you here.")
	message := OutboxMessage{ID: uuid.New().String(), Topic: alert.Topic, Text: alert.formatText(cfg)}
	targets := listDestinations(cfg.Notify)
	results := make([]TestResult, len(targets))
	var sends sync.WaitGroup
	for i, d := range targets {
		sends.Go(func() {
			results[i] = TestResult{Destination: d.kind, OK: true}
			if err := d.send(ctx, message); err != nil {
				results[i] = TestResult{Destination: d.kind, Problem: err.Error()}
			}
		})
	}
	sends.Wait()
	results = append(results, listSecretErrors(cfg.Notify)...)
	if len(results) == 0 {
		return nil, ErrNoDestination
	}
	return results, nil
}

func listSecretErrors(n config.Notify) (results []TestResult) {
	for _, source := range []struct{ kind, value, variable, file string }{
		{"webhook", n.WebhookURL, n.WebhookURLEnv, n.WebhookURLFile},
		{"slack", n.SlackURL, n.SlackURLEnv, n.SlackURLFile},
		{"discord", n.DiscordURL, n.DiscordURLEnv, n.DiscordURLFile},
		{"telegram", n.TelegramToken, n.TelegramTokenEnv, n.TelegramTokenFile},
	} {
		if source.value != "" {
			continue
		}
		if _, err := config.ReadSecret("its secret", source.variable, source.file); err != nil {
			results = append(results, TestResult{Destination: source.kind, Problem: err.Error()})
		}
	}
	return results
}
