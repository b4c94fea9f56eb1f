// Package record defines a run's stored events. State is derived by replaying them, so a killed run resumes from its last stored
// event.
package record

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/internal/secret"
)

// Event is one step of a run. Exactly one of its pointers is set.
type Event struct {
	At time.Time `json:"at"`
	// ActiveTime is the run's active time so far. It excludes waits for an approval, a quota or a resume.
	ActiveTime time.Duration `json:"worked"`

	// Limits apply from this event on.
	Limits   *Limits   `json:"limits,omitempty"`
	Turn     *Turn     `json:"turn,omitempty"`
	Reply    *Reply    `json:"reply,omitempty"`
	NoReply  *NoReply  `json:"noReply,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Tool     *Tool     `json:"tool,omitempty"`
	// Job is the result of a command that ran in the background.
	Job     *Tool    `json:"job,omitempty"`
	Gate    *Gate    `json:"gate,omitempty"`
	Message *Message `json:"message,omitempty"`
	// FallbackReason ends the model's turn in favour of the next model.
	FallbackReason *string `json:"gaveWay,omitempty"`
	// Note describes a pause or a wait.
	Note *string `json:"note,omitempty"`
	// Resumed marks where a new process resumed a goal.
	Resumed *struct{} `json:"resumed,omitempty"`
	End     *End      `json:"end,omitempty"`
}

// Turn selects the active model. System and Text are set only on that model's first Turn.
type Turn struct {
	Model  string `json:"model"`
	System string `json:"system,omitempty"`
	Text   string `json:"text,omitempty"`
	// GatesFirst runs the gates before the first model call.
	GatesFirst bool `json:"gatesFirst,omitempty"`
	// Aliases are other paths to the workspace's secret files. They stay hidden even if the link that revealed them is removed.
	Aliases []string `json:"aliases,omitempty"`
}

// Reply starts a round.
type Reply struct {
	llm.Reply
	// ContainedSecret means that a secret was masked in it.
	ContainedSecret bool `json:"heldSecret,omitempty"`
}

// InvalidReason returns why the reply is not an answer, regardless of the gates. It is empty for a valid reply.
func (r *Reply) InvalidReason() string {
	switch {
	case r.Stop == llm.Truncated:
		return "was cut off at the output limit"
	case r.Stop == llm.Refused:
		return "was a refusal"
	case r.ContainedSecret:
		return "held a secret"
	case len(r.ToolCalls) == 0 && isBlank(r.Text):
		return "was empty"
	}
	return ""
}

// NoReply is a failed call, which may still have been billed.
type NoReply struct {
	Error   string          `json:"error"`
	CostUSD decimal.Decimal `json:"costUsd"`
}

// Operator is the By of an approval that a person answered.
const Operator = "operator"

// Approval is the decision on an action. It is stored before the action runs.
type Approval struct {
	Kind config.Action `json:"kind"`
	// Subject is one line, and Detail is the diff, the command or the workers' tasks.
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Allowed bool   `json:"allowed"`
	// Always allows the kind for the rest of the run.
	Always bool `json:"always,omitempty"`
	// By is Operator, or the name of the setting that allowed the action.
	By string `json:"by"`
	// Start marks the approval to start in a directory with uncommitted changes, which belongs to no tool call.
	Start bool `json:"start,omitempty"`
	// Comment is the operator's reason for a denial.
	Comment string `json:"comment,omitempty"`
	// Digest is the SHA-256 of the file after an edit. After a crash, it shows whether the edit was applied.
	Digest string `json:"digest,omitempty"`
}

// Tool is the result of a tool call.
type Tool struct {
	Name string `json:"name"`
	// Subject is the tool's target: a path or a command.
	Subject string `json:"subject,omitempty"`
	// Output is sent to the model.
	Output string `json:"output"`
	// FullOutput is a command's complete output, if Output is truncated.
	FullOutput string             `json:"fullOutput,omitempty"`
	Failed     bool               `json:"failed,omitempty"`
	Changes    []workspace.Change `json:"changes,omitempty"`
	Todos      []Todo             `json:"todos,omitzero"`
	// JobID identifies a background command.
	JobID int `json:"jobId,omitempty"`
	// Workers lists the runs that the call started, and Tokens is what they used.
	Workers []string        `json:"workers,omitempty"`
	Tokens  int64           `json:"tokens,omitempty"`
	CostUSD decimal.Decimal `json:"costUsd,omitzero"`
}

// Todo is an item of the model's to-do list.
type Todo struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// CountDone counts the items that are done.
func CountDone(todos []Todo) (done int) {
	for _, todo := range todos {
		if todo.Done {
			done++
		}
	}
	return done
}

// Gate is the result of one acceptance check.
type Gate struct {
	Name     string          `json:"name"`
	Pass     bool            `json:"pass"`
	Output   string          `json:"output"`
	Duration time.Duration   `json:"duration"`
	CostUSD  decimal.Decimal `json:"costUsd,omitzero"`
	// Changes are those made by the gate, or by a reply that contained whole files.
	Changes []workspace.Change `json:"changes,omitempty"`
	// Last means that no gate comes after this one.
	Last bool `json:"last,omitempty"`
}

// Message is text that the engine sends to the model.
type Message struct {
	Text string `json:"text"`
	// Continuation means that the model had stopped. Gate then names the gate being retried, if any.
	Continuation bool   `json:"continuation,omitempty"`
	Gate         string `json:"gate,omitempty"`
}

// EndState is the terminal state of a run.
type EndState string

// The end states.
const (
	GatesPassed      EndState = "GATES_PASSED"
	Done             EndState = "DONE"
	RetriesExhausted EndState = "RETRIES_EXHAUSTED"
	LimitReached     EndState = "LIMIT_REACHED"
	Stopped          EndState = "STOPPED"
	// Failed means that the run could not continue, as after a permanent provider error or an invalid reply.
	Failed EndState = "FAILED"
)

// Succeeded reports whether s is GatesPassed or Done.
func (s EndState) Succeeded() bool { return s == GatesPassed || s == Done }

// End is the last event of a run.
type End struct {
	State EndState `json:"endState"`
	Limit Limit    `json:"limit,omitempty"`
	Why   string   `json:"why,omitempty"`
	// External means that the cause was not the model's replies, but a deadline, a provider or a broken check.
	External bool `json:"external,omitempty"`
	// Tokens and CostUSD are totals. Unlike a sum over the events, they include interrupted workers and calls in flight at a crash.
	Tokens  int64           `json:"tokens"`
	CostUSD decimal.Decimal `json:"costUsd"`
}

// Encode returns the event's JSON with every secret masked, and the event as that JSON decodes.
func (e *Event) Encode() (data []byte, stored Event, err error) {
	if data, err = json.Marshal(e); err != nil {
		return nil, Event{}, err
	}
	if err = json.Unmarshal(data, &stored); err != nil {
		return nil, Event{}, err
	}
	if redact(reflect.ValueOf(&stored)) {
		if stored.Reply != nil {
			stored.Reply.ContainedSecret = true
		}
		data, err = json.Marshal(stored)
	}
	return data, stored, err
}

// redact masks the secrets in all the text under v, and reports whether there were any.
// It works on values because JSON's escapes could disguise a secret in the encoded form.
func redact(v reflect.Value) (found bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && !v.IsNil():
		return redact(v.Elem())
	case !v.CanSet():
	case kind == reflect.String && secret.ContainsAny(v.String()):
		v.SetString(secret.Redact(v.String()))
		return true
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		if found = secret.ContainsAny(string(v.Bytes())); found {
			v.SetBytes([]byte(secret.Redact(string(v.Bytes()))))
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			found = redact(v.Index(i)) || found
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			found = redact(v.Field(i)) || found
		}
	}
	return found
}
