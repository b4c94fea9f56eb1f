package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/runner/workspace"
)

const headingWidth = 160

// Entry is a part of an event, formatted for display. Heading is one sanitized line; Body is untrusted text.
type Entry struct {
	Heading, Body string
}

func newEntry(body, layout string, args ...any) Entry {
	return Entry{Heading: format.SanitizeLine(fmt.Sprintf(layout, args...), headingWidth), Body: body}
}

// Describe formats the event for display. The first entry's Heading summarizes it.
func (e *Event) Describe() []Entry {
	switch {
	case e.Limits != nil:
		return []Entry{newEntry("", "limits: %s", e.Limits)}
	case e.Turn != nil && e.Turn.Text == "":
		return []Entry{newEntry("", "back to %s", e.Turn.Model)}
	case e.Turn != nil:
		return []Entry{newEntry(e.Turn.System, "instructions to %s", e.Turn.Model), newEntry(e.Turn.Text, "task")}
	case e.Reply != nil:
		return e.Reply.describe()
	case e.NoReply != nil:
		return []Entry{newEntry(e.NoReply.Error, "no reply, for %s", format.USD(e.NoReply.CostUSD))}
	case e.Approval != nil:
		return []Entry{e.Approval.describe()}
	case e.Tool != nil:
		return e.Tool.describe(e.Tool.Name)
	case e.Job != nil:
		return e.Job.describe("background command ended:")
	case e.Gate != nil:
		verdict := map[bool]string{true: "passed", false: "failed"}[e.Gate.Pass]
		return appendChanges(newEntry(e.Gate.Output, "gate %s in %s: %s", verdict, e.Gate.Duration.Round(time.Millisecond), e.Gate.Name), e.Gate.Changes)
	case e.Message != nil && e.Message.Continuation:
		return []Entry{newEntry(e.Message.Text, "continuation: the model is asked to continue")}
	case e.Message != nil:
		return []Entry{newEntry(e.Message.Text, "message to the model")}
	case e.FallbackReason != nil:
		return []Entry{newEntry("", "the next model takes over: %s", *e.FallbackReason)}
	case e.Note != nil:
		return []Entry{{Heading: format.SanitizeLine(*e.Note, 3*headingWidth)}}
	case e.Resumed != nil:
		return []Entry{newEntry("", "resumed")}
	case e.End != nil:
		return []Entry{newEntry(e.End.Why, "%s %s", e.End.State, e.End.Limit)}
	}
	return nil
}

func (r *Reply) describe() []Entry {
	var invalidReason string
	if r.InvalidReason() != "" {
		invalidReason = "; it " + r.InvalidReason()
	}
	return []Entry{newEntry(r.Text, "reply: %d tokens in, %d out, %s%s", r.Usage.TotalInput(), r.Usage.Output, format.USD(r.CostUSD), invalidReason)}
}

func (a *Approval) describe() Entry {
	verdict := "denied"
	if a.Always {
		verdict = "always allowed"
	} else if a.Allowed {
		verdict = "allowed"
	}
	body := a.Detail
	if a.Allowed && a.Digest != "" {
		body = "" // the diff follows with the edit
	}
	return newEntry(body, "%s (%s): %s %s", verdict, a.By, a.Kind, a.Subject)
}

func (t *Tool) describe(name string) []Entry {
	first := newEntry(cmp.Or(t.FullOutput, t.Output), "%s %s", name, t.Subject)
	if t.Failed {
		first.Heading += " (failed)"
	}
	if t.Todos != nil {
		first.Body = ""
		for _, todo := range t.Todos {
			first.Body += map[bool]string{true: "[x] ", false: "[ ] "}[todo.Done] + todo.Text + "\n"
		}
	}
	if t.Subject != "" && !strings.Contains(first.Heading, t.Subject) { // too long for the heading
		first.Body = t.Subject + "\n\n" + first.Body
	}
	return appendChanges(first, t.Changes)
}

func appendChanges(first Entry, changes []workspace.Change) []Entry {
	entries := []Entry{first}
	for _, change := range changes {
		entries = append(entries, newEntry(change.Diff, "changed %s", change.Path))
	}
	return entries
}

// Indent prefixes each line with a vertical bar, so that text cannot be mistaken for the program's own output.
func Indent(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimRight(format.SanitizeText(text), "\n")) {
		lines.WriteString(strings.TrimRight("  │ "+line, " \n") + "\n")
	}
	return lines.String()
}

func (u Usage) String() string {
	return fmt.Sprintf("%s, %s, %d tokens, %s", format.Plural(u.Rounds, "round"), format.Plural(u.Continuations, "continuation"), u.Tokens, format.USD(u.CostUSD))
}
