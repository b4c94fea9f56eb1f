// Package screen displays a running goal: a line for each step, approval requests and, on a terminal,
// a status line below them. It only appends, so the terminal's scrollback has the full history.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	redrawInterval = 200 * time.Millisecond
	clearLine      = "\r\x1b[K"
	// maxBodyLines is how many lines of a reply or a failure are printed. The run record has the rest.
	maxBodyLines = 8
)

var (
	plain  = lipgloss.NewStyle().TabWidth(lipgloss.NoTabConversion)
	faint  = plain.Faint(true)
	green  = plain.Foreground(lipgloss.Green)
	red    = plain.Foreground(lipgloss.Red)
	yellow = plain.Foreground(lipgloss.Yellow).Bold(true)
	cyan   = plain.Foreground(lipgloss.Cyan)
)

// Options configures a Screen.
type Options struct {
	RunID string
	// Ledger stores the operator's answers.
	Ledger *ledger.Ledger
	// In is read only if it and Out are both terminals.
	In  io.Reader
	Out io.Writer
}

// Screen is safe for concurrent use.
type Screen struct {
	Options
	// width is nil unless Out is a terminal.
	width   func() int
	colored bool
	// inputLines is nil unless In and Out are terminals.
	inputLines func() <-chan string

	closing    chan struct{}
	goroutines sync.WaitGroup
	// promptMu serializes approval prompts.
	promptMu sync.Mutex

	mu     sync.Mutex
	status runner.Status
	// pendingOutput buffers output while the operator types an answer, and is nil otherwise.
	pendingOutput *strings.Builder
}

// New starts a screen. Close it before writing anything else to Out.
func New(options Options) *Screen {
	s := &Screen{Options: options, closing: make(chan struct{})}
	out, ok := getTerminalFD(options.Out)
	if _, interactive := getTerminalFD(options.In); ok && interactive {
		// Read lazily: a background job is suspended (SIGTTIN) as soon as it reads its terminal.
		s.inputLines = sync.OnceValue(func() <-chan string { return readLines(options.In) })
	}
	if !ok || os.Getenv("TERM") == "dumb" {
		return s
	}
	s.colored = os.Getenv("NO_COLOR") == ""
	s.width = func() int {
		width, _, _ := term.GetSize(out)
		return max(width, 40)
	}
	s.goroutines.Go(func() {
		for {
			select {
			case <-s.closing:
				return
			case <-time.After(redrawInterval):
				s.printLines("")
			}
		}
	})
	return s
}

func getTerminalFD(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// Close stops redrawing and erases the status line.
func (s *Screen) Close() {
	close(s.closing)
	s.goroutines.Wait()
	s.SetStatus(runner.Status{})
	s.printLines("")
}

// SetStatus sets what the status line shows.
func (s *Screen) SetStatus(status runner.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

// PrintNotice prints a message that is not a run event.
func (s *Screen) PrintNotice(text string) { s.printLines(format.SanitizeText(text) + "\n") }

// PrintEvent prints a summary of a run event.
func (s *Screen) PrintEvent(runID string, e *record.Event) {
	entries := e.Describe()
	heading, body, style := entries[0].Heading, "", plain
	switch {
	case e.Turn != nil, e.Message != nil && !e.Message.Continuation, e.Approval != nil && e.Approval.By != record.Operator, e.End != nil && runID == s.RunID:
		return
	case e.Limits != nil:
		heading, style = heading+", "+format.USD(e.Limits.CostUSD), faint
	case e.Reply != nil:
		body, style = entries[0].Body, faint
	case e.Gate != nil && e.Gate.Pass:
		style = green
	case e.Gate != nil, e.NoReply != nil, e.Tool != nil && e.Tool.Failed, e.Job != nil && e.Job.Failed:
		body, style = entries[0].Body, red
	case e.Tool != nil && e.Tool.Todos != nil:
		// The list is printed until an item is done. After that only the count is.
		done := record.CountDone(e.Tool.Todos)
		if heading = fmt.Sprintf("to-do %d/%d", done, len(e.Tool.Todos)); done == 0 {
			body = entries[0].Body
		}
	}
	if runID != s.RunID {
		heading = "[" + runID + "] " + heading
	}
	s.printLines(s.applyStyle(faint, e.At.Local().Format(time.TimeOnly)) + "  " + s.applyStyle(style, heading) + formatDiffStat(entries[1:]) + "\n" + record.Indent(tailLines(body)))
}

// formatDiffStat returns the counts of files and of added and removed lines in diffs.
func formatDiffStat(diffs []record.Entry) string {
	if len(diffs) == 0 {
		return ""
	}
	var added, removed int
	for _, diff := range diffs {
		_, hunks, _ := strings.Cut(diff.Body, "\n@@")
		added, removed = added+strings.Count(hunks, "\n+"), removed+strings.Count(hunks, "\n-")
	}
	if len(diffs) > 1 {
		return fmt.Sprintf("  (%d files, +%d -%d)", len(diffs), added, removed)
	}
	return fmt.Sprintf("  (+%d -%d)", added, removed)
}

func tailLines(text string) string {
	const maxLineLength = 400
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if excess := len(lines) - maxBodyLines; excess > 1 {
		lines = append([]string{fmt.Sprintf("[%d lines before]", excess)}, lines[excess:]...)
	}
	for i, line := range lines {
		if len(line) > maxLineLength {
			lines[i] = format.SanitizeLine(line, maxLineLength)
		}
	}
	return strings.Join(lines, "\n")
}

func (s *Screen) applyStyle(style lipgloss.Style, text string) string {
	if !s.colored {
		return text
	}
	return style.Render(text)
}

// printLines writes complete lines above the status line, and redraws it.
func (s *Screen) printLines(lines string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.pendingOutput != nil:
		s.pendingOutput.WriteString(lines)
	case s.width == nil:
		s.write(lines)
	default:
		s.write(clearLine + lines + s.applyStyle(cyan.MaxWidth(s.width()-1), format.SanitizeLine(formatStatusLine(s.status), s.width()-1)))
	}
}

// write ignores errors: a closed output must not fail the run.
func (s *Screen) write(text string) { _, _ = io.WriteString(s.Out, secret.Redact(text)) }

// formatStatusLine returns the round, tokens, cost and to-do progress, each as n/m, and then the phase.
func formatStatusLine(s runner.Status) string {
	if s.Phase == "" {
		return ""
	}
	round := s.Rounds
	if s.Phase == runner.Thinking {
		round++
	}
	parts := []string{
		fmt.Sprintf("round %d/%d", round, s.Limits.Rounds),
		fmt.Sprintf("tokens %s/%s", formatThousands(s.Tokens+s.OutputTokens), formatThousands(s.Limits.Tokens)),
		fmt.Sprintf("cost %s/%s", format.USD(s.CostUSD), format.USD(s.Limits.CostUSD)),
	}
	if s.Todos > 0 {
		parts = append(parts, fmt.Sprintf("to-do %d/%d", s.TodosDone, s.Todos))
	}
	return strings.Join(append(parts, strings.TrimSuffix(string(s.Phase)+": "+s.Detail, ": ")), " · ")
}

func formatThousands(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1000), ".0") + "k"
}

// flagByLimit has the flag that raises each limit.
var flagByLimit = map[record.Limit]string{
	record.Continuations: "--max-continuations N", record.Rounds: "--max-rounds N", record.Tokens: "--max-tokens N",
	record.Time: "--max-time DURATION", record.Cost: "--max-cost-usd N",
}

// FormatSummary describes a goal's outcome and, unless it succeeded, the command that resumes it.
func FormatSummary(o runner.Outcome) string {
	state, next := string(o.EndState), "autoagent goal --resume "+o.ID
	if o.Limit != nil {
		state = fmt.Sprintf("%s (%s)", state, *o.Limit)
	}
	switch {
	case o.Why == risk.DailyBudget.Error():
		next = "tomorrow, or with a higher " + string(risk.DailyBudget) + ", " + next
	case o.Limit != nil:
		next += " " + flagByLimit[*o.Limit]
	case o.EndState == record.RetriesExhausted:
		next += " --gate-retries N --max-continuations N"
	}
	var summary strings.Builder
	if o.EndState.Succeeded() && o.Answer != "" {
		summary.WriteString(strings.TrimSpace(o.Answer) + "\n\n")
	}
	fmt.Fprintf(&summary, "%s: %s\n", state, record.Usage{Rounds: o.Rounds, Continuations: o.Continuations, Tokens: o.Tokens, CostUSD: o.CostUSD})
	if o.Why != "" {
		fmt.Fprintf(&summary, "why: %s\n", o.Why)
	}
	if gate := o.Gate; gate != nil {
		fmt.Fprintf(&summary, "gate: %s (retries: %d)\n%s", gate.Name, gate.Retries, record.Indent(gate.Output))
	}
	if !o.EndState.Succeeded() {
		fmt.Fprintf(&summary, "go on: %s\n", next)
	}
	return format.SanitizeText(summary.String() + "record: autoagent runs " + o.ID)
}
