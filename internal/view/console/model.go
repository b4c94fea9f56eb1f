package console

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/autoagent/autoagent/internal/status"
)

const (
	defaultWidth, defaultHeight = 80, 24
	// animationInterval is how often the progress bars advance.
	animationInterval = 100 * time.Millisecond
)

type (
	// updateMsg arrives just before rowCount rows of events are printed.
	updateMsg struct {
		snapshot status.Snapshot
		rowCount int
		stopping bool
	}
	animateMsg struct{}
	closeMsg   struct{}
)

// model is the footer's Bubble Tea model.
type model struct {
	opts          Options
	hasKeys       bool
	width, height int
	snapshot      status.Snapshot
	stopping      bool
	animating     bool
	closed        bool

	debouncer debouncer
	// At most one of confirmation and review is open. notice is shown until the next key.
	confirmation *confirmation
	review       *review
	notice       string

	rows []string
}

func newModel(opts Options, hasKeys bool) *model {
	return &model{opts: opts, hasKeys: hasKeys, width: defaultWidth, height: defaultHeight}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	// The footer shrinks only by the number of rows printed above it, so that the status row does not move.
	minHeight := len(m.rows)
	switch msg := msg.(type) {
	case closeMsg:
		m.closed = true
		return m, tea.Quit
	case tea.WindowSizeMsg:
		m.width, m.height, minHeight = msg.Width, msg.Height, 0
	case updateMsg:
		m.snapshot, m.stopping, minHeight = msg.snapshot, m.stopping || msg.stopping, minHeight-msg.rowCount
		m.closeStaleDialogs()
		if !m.animating {
			cmd = m.scheduleAnimation()
		}
	case animateMsg:
		cmd = m.scheduleAnimation()
	case tea.KeyPressMsg:
		cmd = m.handleKey(msg)
	case tea.PasteMsg:
		m.debouncer.recordInput()
		m.confirmation, m.notice = nil, "pasted text is ignored"
	case debounceMsg:
		if m.debouncer.acceptKey(msg) {
			cmd = m.runBinding(msg.key)
		}
	case commandResultMsg:
		m.showCommandResult(msg)
	}
	rows := m.renderFooter()
	m.rows = append(make([]string, max(minHeight-len(rows), 0)), rows...)
	return m, cmd
}

func (m *model) scheduleAnimation() tea.Cmd {
	m.animating = slices.ContainsFunc(m.snapshot.Activities, func(a status.Activity) bool { return a.State.InFlight() && a.WaitsFor == "" })
	if !m.animating {
		return nil
	}
	return tea.Tick(animationInterval, func(time.Time) tea.Msg { return animateMsg{} })
}

func (m *model) View() tea.View {
	if m.closed {
		return tea.NewView("")
	}
	rows := slices.Clone(m.rows)
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, m.width-1, "…")
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	// A terminal that is narrowed wraps the footer's rows. With the cursor above them, they can all still be erased.
	view.Cursor = tea.NewCursor(0, 0)
	return view
}
