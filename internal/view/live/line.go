package live

import (
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
)

const (
	maxTextRunes   = 1000
	maxRecordBytes = 4096
)

// Line is an event, sanitized for display.
type Line struct {
	// Seq numbers a feed's lines from 1.
	Seq     int64
	Time    time.Time
	Level   zerolog.Level
	Kind    status.Kind
	Outcome string
	// Text is untrusted, but contains no secret, line break or control character.
	Text string
	// Relayed is set for an event of another process. Node is that process's name, if it is in a fleet.
	Relayed bool
	Node    string

	// record is the event's Record, redacted.
	record string
}

func newLine(event status.Event) Line {
	text := event.Message
	if text != "" && event.Error != "" {
		text += ": "
	}
	text += event.Error
	line := Line{
		Time: event.Time, Level: event.Level, Kind: event.Kind, Outcome: event.Outcome,
		Text: sanitizeText(secret.Redact(text)), record: secret.Redact(event.Record),
	}
	// JSON escapes can hide a secret from the redaction of the record.
	if len(event.Record) > maxRecordBytes || secret.ContainsAny(text) || !gjson.Valid(line.record) {
		line.record = status.NewEvent(line.Level, line.Kind, line.Text, nil).Record
	}
	return line
}

func newMissedLine(count int64) Line {
	message := fmt.Sprintf("%d lines went by unshown; `autoagent attempts` lists every attempt", count)
	return newLine(status.NewEvent(zerolog.WarnLevel, status.KindMissed, message, nil))
}

// writeLog logs the line with its original fields.
func (l *Line) writeLog(log zerolog.Logger) {
	entry := log.WithLevel(l.Level)
	if l.Node != "" && !gjson.Get(l.record, "node").Exists() {
		entry.Str("node", l.Node)
	}
	status.WriteRecord(entry, l.record)
}

// sanitizeText is format.SanitizeLine, but preserves the runs of spaces that separate a message's parts.
func sanitizeText(text string) string {
	if truncated := fmt.Sprintf("%.*s", maxTextRunes, text); truncated != text {
		text = truncated + "…"
	}
	return format.SanitizeText(whitespaceReplacer.Replace(text))
}

var whitespaceReplacer = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")
