package status

import (
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
)

// Kind is the "event" field of a log line. A diagnostic message has none.
type Kind string

// The kinds that the agent publishes.
const (
	KindStart     Kind = "start"
	KindLocations Kind = "places"
	KindConfig    Kind = "config"
	KindScan      Kind = "scan"
	KindMarket    Kind = "market"
	KindDecision  Kind = "decision"
	KindAttempt   Kind = "attempt"
	KindResult    Kind = "result"
	KindApproval  Kind = "approval"
	KindState     Kind = "state"
	KindFleet     Kind = "fleet"
	KindNotify    Kind = "notify"
	KindPanic     Kind = "panic"
	KindStopping  Kind = "stopping"
	KindStop      Kind = "stop"
)

// The kinds that the views add.
const (
	KindAccepts Kind = "accepts"
	KindSkips   Kind = "skips"
	KindMissed  Kind = "missed"
	KindCommand Kind = "order"
)

// Event is something that has happened in the agent. Its texts are untrusted, and may contain secrets.
type Event struct {
	Time  time.Time
	Level zerolog.Level
	Kind  Kind
	// Message is for people. Error is its cause, if any.
	Message, Error string
	// Outcome is a decision's ACCEPT or SKIP, or an attempt's result.
	Outcome string
	// Details is a *strategy.Decision, a *ledger.Attempt, a Panic or nil. A subscriber must not retain it.
	Details any
	// Record is the event as a JSON object, for the log and for other processes.
	Record string
}

// Panic is a recovered panic in a step of an attempt.
type Panic struct {
	AttemptID int64
	Value     string
}

// NewEvent returns an event with no details. err may be nil.
func NewEvent(level zerolog.Level, kind Kind, message string, err error) Event {
	event := Event{Level: level, Kind: kind, Message: message}
	if err != nil {
		event.Error = err.Error()
	}
	return event.encode(func(*zerolog.Event) {})
}

// encode sets Time and Record. addFields adds the fields that are particular to the kind.
func (e Event) encode(addFields func(*zerolog.Event)) Event {
	var record strings.Builder
	encoder := zerolog.New(&record)
	line := encoder.Log().Stringer(zerolog.LevelFieldName, e.Level)
	if e.Kind != "" {
		line.Str("event", string(e.Kind))
	}
	if e.Error != "" {
		line.Str(zerolog.ErrorFieldName, e.Error)
	}
	line.Func(addFields).Msg(e.Message)
	e.Time, e.Record = time.Now(), record.String()
	return e
}

// DecodeEvent reads a Record. Details is not restored.
func DecodeEvent(record string, eventTime time.Time) Event {
	fields := gjson.GetMany(record, zerolog.LevelFieldName, "event", "decision", "result", zerolog.MessageFieldName, zerolog.ErrorFieldName)
	level, _ := zerolog.ParseLevel(fields[0].Str) // an unknown level is NoLevel
	return Event{
		Time: eventTime, Level: level, Kind: Kind(fields[1].Str), Outcome: fields[2].Str + fields[3].Str,
		Message: fields[4].Str, Error: fields[5].Str, Record: record,
	}
}

// WriteRecord sends line with the fields of record. It copies them one by one, because a zerolog.Logger does not expose its writer.
func WriteRecord(line *zerolog.Event, record string) {
	var message string
	for key, value := range gjson.Parse(record).ForEach {
		switch key.Str {
		case zerolog.LevelFieldName:
		case zerolog.MessageFieldName:
			message = value.Str
		default:
			line.RawJSON(key.Str, []byte(value.Raw))
		}
	}
	line.Msg(message)
}
