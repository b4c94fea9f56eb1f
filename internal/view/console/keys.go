package console

import (
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
)

const (
	// debounceInterval is the time without another key that must precede and follow a key for it to act.
	debounceInterval = 250 * time.Millisecond
	// maxKeyAge rejects a key that was queued while the terminal was blocked, and so showed stale state.
	maxKeyAge = 3 * time.Second
	// confirmationTimeout is how long a confirmation stays open.
	confirmationTimeout = 10 * time.Second
)

// debouncer passes only isolated keys. A paste, key repeat and a command typed into
// the wrong window all arrive as sequences of keys.
type debouncer struct {
	// lastAt is the time of the last key, or of its action.
	lastAt time.Time
	count  int
}

// debounceMsg arrives debounceInterval after a key.
type debounceMsg struct {
	key   string
	count int
}

// recordInput cancels the pending key, and reports whether debounceInterval has passed since the last input.
func (g *debouncer) recordInput() (wasIdle bool) {
	wasIdle = time.Since(g.lastAt) >= debounceInterval
	g.lastAt = time.Now()
	g.count++
	return wasIdle
}

func (g *debouncer) acceptKey(msg debounceMsg) bool {
	if msg.count != g.count || time.Since(g.lastAt) > maxKeyAge {
		return false
	}
	g.recordInput() // the operator needs time to see this key's effect
	return true
}

// confirmation requires a y before an irreversible command.
type confirmation struct {
	text    string
	askedAt time.Time
	// state and reason are the agent's when it opened. It closes if they change.
	state     control.State
	reason    string
	onConfirm func() tea.Cmd
}

func (m *model) openConfirmation(text string, onConfirm func() tea.Cmd) {
	m.confirmation = &confirmation{text: text, askedAt: time.Now(), state: m.snapshot.Status.State, reason: m.snapshot.Status.Reason, onConfirm: onConfirm}
}

// closeStaleDialogs closes a confirmation or review that no longer applies. It never opens another.
func (m *model) closeStaleDialogs() {
	if q := m.confirmation; q != nil && (time.Since(q.askedAt) > confirmationTimeout || q.state != m.snapshot.Status.State || q.reason != m.snapshot.Status.Reason) {
		m.confirmation = nil
	}
	if r := m.review; r != nil && !slices.ContainsFunc(m.snapshot.Approvals, func(a approvals.Approval) bool { return a.ID == r.approval.ID }) {
		m.review, m.notice = nil, fmt.Sprintf("approval %d no longer waits", r.approval.ID)
	}
}

func (m *model) handleKey(key tea.KeyPressMsg) tea.Cmd {
	m.notice = ""
	switch name := key.String(); {
	case name == "ctrl+c":
		m.interrupt()
	case name == "esc":
		m.debouncer.recordInput()
		m.confirmation, m.review = nil, nil
	case m.review != nil && m.review.handleScrollKey(name):
		m.debouncer.recordInput()
	case m.debouncer.recordInput():
		debounced := debounceMsg{name, m.debouncer.count}
		return tea.Tick(debounceInterval, func(time.Time) tea.Msg { return debounced })
	default:
		m.confirmation, m.notice = nil, "press one key at a time"
	}
	return nil
}

func (m *model) interrupt() {
	m.confirmation, m.review, m.stopping = nil, nil, !m.opts.IsWatching
	m.opts.Interrupt()
}

// binding is a key that is currently active. The footer lists exactly these.
type binding struct {
	key, label string
	run        func() tea.Cmd
}

func (m *model) listBindings() (keys []binding) {
	add := func(isActive bool, key, label string, do func() tea.Cmd) {
		if isActive {
			keys = append(keys, binding{key, label, do})
		}
	}
	if m.confirmation != nil {
		return []binding{{"y", "yes", m.confirmation.onConfirm}, {"n", "no", func() tea.Cmd { return nil }}}
	}
	if r := m.review; r != nil {
		add(r.hasShownEnd, "y", "approve", func() tea.Cmd { return m.answerApproval(approvals.Allowed) })
		add(true, "n", "deny", func() tea.Cmd { return m.answerApproval(approvals.Denied) })
		add(len(m.snapshot.Approvals) > 1, "tab", "next", func() tea.Cmd { return m.openNextReview(r.approval.ID) })
		return keys
	}
	state := m.snapshot.Status.State
	isControllable := m.opts.Feed.Ledger.Load() != nil && state != ""
	add(isControllable && len(m.snapshot.Approvals) > 0, "a", "review", func() tea.Cmd { return m.openNextReview(0) })
	add(isControllable && !m.stopping && state != control.Paused, "p", "pause", func() tea.Cmd { return m.runCommand("", (*ledger.Ledger).Pause) })
	add(isControllable && !m.stopping && state == control.Paused, "r", "resume", m.confirmResume)
	add(!m.stopping && state != control.Stopped, "s", "stop", m.confirmStop)
	add(m.opts.IsWatching, "q", "quit", func() tea.Cmd { m.interrupt(); return nil })
	return keys
}

func (m *model) runBinding(key string) tea.Cmd {
	m.closeStaleDialogs()
	keys := m.listBindings()
	m.confirmation = nil // any key but y is a no
	if i := slices.IndexFunc(keys, func(b binding) bool { return b.key == key }); i >= 0 {
		return keys[i].run()
	}
	return nil
}

func (m *model) confirmResume() tea.Cmd {
	m.openConfirmation("Resume? The losses and the fail streak then count from zero.", func() tea.Cmd { return m.runCommand("", (*ledger.Ledger).Resume) })
	return nil
}

func (m *model) confirmStop() tea.Cmd {
	if !m.opts.IsWatching {
		m.openConfirmation("Stop the agent? Work in flight gets 30 s to end.", func() tea.Cmd { m.interrupt(); return nil })
		return nil
	}
	m.openConfirmation("Stop the service itself, not just this view?", func() tea.Cmd {
		return m.runCommand("the service is told to stop", func(l *ledger.Ledger, ctx context.Context) error { return control.RequestStop(ctx, l) })
	})
	return nil
}

// openNextReview opens the first approval after id, or else the oldest.
func (m *model) openNextReview(id int64) tea.Cmd {
	next := slices.IndexFunc(m.snapshot.Approvals, func(a approvals.Approval) bool { return a.ID > id })
	m.review = &review{approval: m.snapshot.Approvals[max(next, 0)]}
	return nil
}

func (m *model) answerApproval(state approvals.State) tea.Cmd {
	approval := m.review.approval
	m.review = nil
	return m.runCommand(fmt.Sprintf("approval %d is %s", approval.ID, state), func(l *ledger.Ledger, ctx context.Context) error {
		_, err := approvals.Resolve(ctx, l.DB, approval.ID, approvals.Answer{State: state})
		return err
	})
}

// commandResultMsg is the result of a command.
type commandResultMsg struct {
	message string
	err     error
}

// runCommand writes to the ledger as the CLI commands do. message, unless empty, is shown on success.
func (m *model) runCommand(message string, write func(*ledger.Ledger, context.Context) error) tea.Cmd {
	const timeout = 30 * time.Second
	l := m.opts.Feed.Ledger.Load()
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		return commandResultMsg{message, write(l, ctx)}
	}
}

func (m *model) showCommandResult(result commandResultMsg) {
	if result.err != nil {
		m.opts.Feed.AddEvent(status.NewEvent(zerolog.ErrorLevel, "", "that was not done", result.err))
	} else if result.message != "" {
		m.opts.Feed.AddEvent(status.NewEvent(zerolog.InfoLevel, status.KindCommand, result.message, nil))
	}
}
