package status

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

func newDecision() strategy.Decision {
	d := strategy.Decision{Prompt: &market.Prompt{Market: "team", ID: "1049995", Category: "DATA"}, Reason: "below_minimum_reward"}
	q, usd := &d.Quote, decimal.RequireFromString
	q.RewardUSD, q.CostUSD, q.Success, q.ExpectedProfitUSD = usd("4.1"), usd("0.005123"), usd("0.5123"), usd("2.046537")
	return d
}

func TestEventsSurviveEncoding(t *testing.T) {
	for _, event := range []Event{
		NewDecisionEvent(newDecision()),
		NewAttemptEvent(&ledger.Attempt{PromptID: "7", State: ledger.Ended, Result: market.Fail, Detail: `"wrong"`}),
		NewAttemptEvent(&ledger.Attempt{PromptID: "7", State: ledger.Verifying}),
		NewConfigRejectedEvent(errors.New("line\n3")),
		NewStateEvent(&control.Status{State: control.Paused, Reason: "operator"}),
	} {
		event.Details = nil
		require.Equal(t, event, DecodeEvent(event.Record, event.Time))
	}
}

func TestPublisherPreservesLogOutput(t *testing.T) {
	write := func(log zerolog.Logger) {
		log.Debug().Msg("detail")
		log.Info().Str("event", "scan").Int("open", 3).Strs("models", []string{"a", `"b"`}).Msg("é <b>\n\x1b")
		log.Error().Err(errors.New("failure")).Send()
	}
	for _, level := range []zerolog.Level{zerolog.DebugLevel, zerolog.InfoLevel, zerolog.ErrorLevel, zerolog.Disabled} {
		var expected, actual strings.Builder
		var received []string
		write(zerolog.New(&expected).Level(level).With().Str("app", "mine").Logger())
		publisher := NewPublisher(zerolog.New(&actual).Level(level).With().Str("app", "mine").Logger())
		publisher.Subscribe(func(e Event) { received = append(received, string(e.Kind)+e.Error) })
		write(publisher.Logger())
		publisher.Close()
		require.Equal(t, expected.String(), actual.String())
		require.Subset(t, received, []string{"scan", "failure"}, "subscribers are independent of the log's level")
	}
}

func TestTruncatedExcerptHasNoPartialSecret(t *testing.T) {
	const key = "excerpt-secret-4471"
	secret.Register(key)
	require.NotContains(t, NewCandidate(strategy.Decision{Prompt: &market.Prompt{Text: strings.Repeat("x", 145) + " " + key}}).Excerpt, "excerpt-")
}

// BenchmarkPublishDecision measures the cost to the loop of reporting one decision.
func BenchmarkPublishDecision(b *testing.B) {
	publisher, decision := NewPublisher(NewLogger(io.Discard)), newDecision()
	defer publisher.Close()
	b.ReportAllocs()
	for b.Loop() {
		publisher.Publish(NewDecisionEvent(decision))
	}
}
