// Package notify sends alerts to the operator through a webhook, Slack, Discord or Telegram.
// An AlertEvaluator raises them, the ledger's outbox stores them, and a Dispatcher delivers them.
package notify

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/secret"
)

// Alert is one notification. Text is plain lines, with commands and all untrusted text between backticks.
type Alert struct {
	Topic config.Topic
	Text  string
}

// webhookEvents maps a topic to the webhook's "event" value, where the two differ.
var webhookEvents = map[config.Topic]string{
	config.TopicPaused: "state", config.TopicBudgetReached: "state", config.TopicParked: "state",
	config.TopicGoalBlocked: "approval_needed", config.TopicGoalEnded: "run_ended",
}

func getWebhookEvent(topic config.Topic) string { return cmp.Or(webhookEvents[topic], string(topic)) }

func newAlert(topic config.Topic, lines ...string) Alert {
	return Alert{topic, strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")}
}

// formatText adds the sender's name, and whether the money is real.
func (a Alert) formatText(cfg *config.Config) string {
	switch {
	case !cfg.IsPractice():
		return "autoagent (live): " + a.Text
	case cfg.HasRealModel():
		return "autoagent (practice): " + a.Text + "\nRewards are play money; model costs are real."
	}
	return "autoagent (practice): " + a.Text + "\nAll of this is play money."
}

var (
	// A webhook may forward its text to any chat, so the mention and link syntax of all of them is neutralized.
	mentionPattern = regexp.MustCompile(`\B@`)
	tagPattern     = regexp.MustCompile(`<([^\s<])`)
	markupReplacer = strings.NewReplacer("`", "'", "://", "[:]//", "](", "] (")
)

// quoteUntrusted returns text as one code span, which no chat parses as markup.
func quoteUntrusted(untrusted string) string {
	const maxLength = 250
	text := format.SanitizeLine(secret.Redact(untrusted), maxLength) // truncating first could leave a partial secret
	text = tagPattern.ReplaceAllString(mentionPattern.ReplaceAllString(markupReplacer.Replace(text), "＠"), "‹$1")
	return "`" + cmp.Or(text, "-") + "`"
}

// truncateLines elides the longest lines of text until it has at most limit bytes. Truncating within a line could leave a code span open.
func truncateLines(text string, limit int) string {
	const ellipsis = "…"
	for lines := strings.Split(text, "\n"); len(text) > limit; text = strings.Join(lines, "\n") {
		maxLength := slices.Index(lines, slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) }))
		if len(lines[maxLength]) > len(ellipsis) {
			lines[maxLength] = ellipsis
		} else {
			lines = lines[:len(lines)-1]
		}
	}
	return text
}
