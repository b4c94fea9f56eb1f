package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/pricing"
)

// Usage is what a run has used. Tokens and CostUSD include those of its workers that have ended.
type Usage struct {
	Rounds        int             `json:"rounds"`
	Continuations int             `json:"continuations"`
	Tokens        int64           `json:"tokens"`
	CostUSD       decimal.Decimal `json:"costUsd"`
	ActiveTime    time.Duration   `json:"worked"`
}

// State is the result of applying a run's events. The zero value is a run with no events.
type State struct {
	Usage
	// FailedCostUSD is the part of CostUSD that was charged for requests with no reply.
	FailedCostUSD decimal.Decimal
	// EventCount is the number of applied events.
	EventCount int
	Limits     Limits
	// Conversations has one entry per model, in starting order. Conversation is the active one.
	Conversations []*Conversation
	Conversation  *Conversation
	// Retries counts each gate's continuations.
	Retries map[string]int
	// AlwaysAllowed lists the action kinds that the operator has allowed for the rest of the run.
	AlwaysAllowed []config.Action
	Todos         []Todo
	// Aliases are those of the run's Turn.
	Aliases []string
	// Jobs maps the JobID of each background command with no result yet to its command line.
	Jobs map[int]string
	// FinishedWorkerCount counts the workers that have ended and reported.
	FinishedWorkerCount int
	End                 *End
	// SuspendedAt is when the run ended, and is reset when it resumes work. File changes after it are not the run's.
	SuspendedAt time.Time
}

// Conversation is one model's messages and gate state in a run.
type Conversation struct {
	// Try has the totals that train the estimator. It excludes the cost and duration of failed requests.
	pricing.Try
	System   string
	Messages []llm.Message
	Rounds   int
	// Reply is the latest reply. Stopped means that it called no tool, and no message has followed it.
	Reply   *Reply
	Stopped bool
	// Pending is the tool calls that have no result yet, and Approval is the first one's.
	Pending  []llm.ToolCall
	Approval *Approval
	// Files has the content of each changed file, if the record stores it.
	Files map[string]string

	// GatesDue means that the gates must run, from the one at NextGate on.
	GatesDue bool
	NextGate int
	// Verdict is the result of the latest gate run: the gate that failed, or else the last gate.
	Verdict *Gate
	// VerdictSent means that Verdict has been sent to the model.
	VerdictSent bool
	// IsRepeatedAnswer means that Reply equals an answer that was already rejected.
	IsRepeatedAnswer bool
	rejectedAnswers  []string

	// FallbackReason is set once the model's turn has ended in favour of the next model.
	FallbackReason string
}

// Replay returns the state after applying events in order.
func Replay(events []Event) *State {
	var s State
	for i := range events {
		s.Apply(&events[i])
	}
	return &s
}

// Apply updates the state with one event.
func (s *State) Apply(e *Event) {
	s.EventCount++
	if s.Conversation != nil {
		s.Conversation.Duration += e.ActiveTime - s.ActiveTime
	}
	s.ActiveTime = e.ActiveTime
	if e.Reply != nil || e.Tool != nil || e.Gate != nil || e.Approval != nil && e.Approval.Allowed {
		s.SuspendedAt = time.Time{}
	}
	switch {
	case e.Limits != nil:
		s.Limits = *e.Limits
	case e.Turn != nil:
		s.applyTurn(e.Turn)
	case e.Reply != nil:
		s.applyReply(e.Reply)
	case e.NoReply != nil:
		s.CostUSD, s.FailedCostUSD = s.CostUSD.Add(e.NoReply.CostUSD), s.FailedCostUSD.Add(e.NoReply.CostUSD)
	case e.Approval != nil:
		s.applyApproval(e.Approval)
	case e.Tool != nil:
		s.applyTool(e.Tool)
	case e.Job != nil:
		delete(s.Jobs, e.Job.JobID)
		s.applyEffects(e.Job)
		s.Conversation.appendUserText(fmt.Sprintf("Background command %d has ended: %s\n%s", e.Job.JobID, e.Job.Subject, e.Job.Output))
	case e.Gate != nil:
		s.applyGate(e.Gate)
	case e.Message != nil:
		s.applyMessage(e.Message)
	case e.FallbackReason != nil:
		s.Conversation.FallbackReason = *e.FallbackReason
	case e.Resumed != nil:
		s.End = nil
		// The operator may have edited files while the run was suspended.
		if s.Conversation != nil && s.Conversation.Verdict != nil {
			s.Conversation.GatesDue, s.Conversation.NextGate = true, 0
		}
	case e.End != nil:
		s.End = e.End
		if s.SuspendedAt.IsZero() {
			s.SuspendedAt = e.At
		}
	}
}

// FindConversation returns a model's conversation, or nil if it has had no turn.
func (s *State) FindConversation(model string) *Conversation {
	for _, conversation := range s.Conversations {
		if conversation.Model == model {
			return conversation
		}
	}
	return nil
}

func (s *State) applyTurn(turn *Turn) {
	s.Conversation = s.FindConversation(turn.Model)
	if s.Conversation == nil {
		s.Conversation = &Conversation{Try: pricing.Try{Model: turn.Model}, System: turn.System, Files: map[string]string{}, GatesDue: turn.GatesFirst}
		s.Conversation.appendUserText(turn.Text)
		s.Conversations, s.Todos, s.Aliases = append(s.Conversations, s.Conversation), nil, turn.Aliases
	}
}

func (s *State) applyReply(reply *Reply) {
	s.Rounds++
	s.Tokens += reply.Usage.Total()
	s.CostUSD, s.FailedCostUSD = s.CostUSD.Add(reply.CostUSD), s.FailedCostUSD.Add(reply.FailedCostUSD)

	c := s.Conversation
	c.Rounds++
	c.InputTokens += reply.Usage.TotalInput()
	c.OutputTokens += reply.Usage.Output
	c.CostUSD = c.CostUSD.Add(reply.CostUSD).Sub(reply.FailedCostUSD)
	c.Reply, c.Pending, c.Stopped = reply, reply.ToolCalls, len(reply.ToolCalls) == 0
	c.IsRepeatedAnswer = c.Stopped && slices.Contains(c.rejectedAnswers, strings.TrimSpace(reply.Text))
	c.GatesDue, c.NextGate = c.GatesDue || c.Stopped && reply.InvalidReason() == "", 0

	message := reply.Message()
	if c.Stopped && isBlank(message.Text) {
		message.Text = "(no reply)" // providers refuse an empty message
	}
	c.Messages = append(c.Messages, message)
}

func (s *State) applyApproval(approval *Approval) {
	if approval.Always {
		s.AlwaysAllowed = append(s.AlwaysAllowed, approval.Kind)
	}
	if !approval.Start {
		s.Conversation.Approval = approval
	}
}

func (s *State) applyTool(tool *Tool) {
	c := s.Conversation
	message := c.ensureUserMessage()
	message.ToolResults = append(message.ToolResults, llm.ToolResult{CallID: c.Pending[0].ID, Text: tool.Output, IsError: tool.Failed})
	c.Pending, c.Approval = c.Pending[1:], nil
	s.FinishedWorkerCount += len(tool.Workers)
	if tool.Todos != nil {
		s.Todos = tool.Todos
	}
	if tool.JobID != 0 {
		if s.Jobs == nil {
			s.Jobs = map[int]string{}
		}
		s.Jobs[tool.JobID] = tool.Subject
	}
	s.applyEffects(tool)
}

func (s *State) applyEffects(tool *Tool) {
	s.Tokens += tool.Tokens
	s.CostUSD = s.CostUSD.Add(tool.CostUSD)
	c := s.Conversation
	c.applyChanges(tool.Changes)
	if len(tool.Changes)+len(tool.Workers) > 0 {
		c.GatesDue, c.NextGate, c.rejectedAnswers = true, 0, nil
	}
}

func (s *State) applyGate(gate *Gate) {
	s.CostUSD = s.CostUSD.Add(gate.CostUSD)
	c := s.Conversation
	c.applyChanges(gate.Changes)
	c.NextGate++
	if !gate.Pass || gate.Last {
		c.GatesDue, c.NextGate, c.Verdict, c.VerdictSent, c.Check = false, 0, gate, false, &gate.Pass
	}
}

func (s *State) applyMessage(message *Message) {
	c := s.Conversation
	if message.Continuation {
		s.Continuations++
		c.rejectedAnswers = append(c.rejectedAnswers, strings.TrimSpace(c.Reply.Text))
	}
	if message.Gate != "" {
		if s.Retries == nil {
			s.Retries = map[string]int{}
		}
		s.Retries[message.Gate]++
	}
	c.VerdictSent = true
	c.appendUserText(message.Text)
}

func (c *Conversation) applyChanges(changes []workspace.Change) {
	for _, change := range changes {
		delete(c.Files, change.Path)
		if change.Content != nil {
			c.Files[change.Path] = *change.Content
		}
	}
}

// AwaitsReply reports whether the next step is a model call.
func (c *Conversation) AwaitsReply() bool { return !c.Stopped && !c.GatesDue && len(c.Pending) == 0 }

// HasPassedGates reports whether every gate has passed on the current files and answer.
func (c *Conversation) HasPassedGates() bool {
	return !c.GatesDue && c.Verdict != nil && c.Verdict.Pass
}

// appendUserText appends text to the next user message.
func (c *Conversation) appendUserText(text string) {
	message := c.ensureUserMessage()
	if message.Text != "" {
		message.Text += "\n\n"
	}
	message.Text += text
	c.Stopped = false
}

// ensureUserMessage returns the user message after the last reply, creating it if needed. Providers require alternating roles.
func (c *Conversation) ensureUserMessage() *llm.Message {
	if len(c.Messages) == 0 || c.Messages[len(c.Messages)-1].Role != llm.User {
		c.Messages = append(c.Messages, llm.Message{Role: llm.User})
	}
	return &c.Messages[len(c.Messages)-1]
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
