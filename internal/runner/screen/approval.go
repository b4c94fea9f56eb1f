package screen

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/runner"
)

// typeAheadWindow is how long input is discarded after an approval is printed, since it was typed before the operator saw it.
const typeAheadWindow = 100 * time.Millisecond

// RequestApproval prints an approval request, and reads the answer from the terminal if there is one. It does not block.
func (s *Screen) RequestApproval(ctx context.Context, q runner.ApprovalRequest) {
	commands := fmt.Sprintf("`autoagent approve %d` or `autoagent deny %d`", q.ID, q.ID)
	noTerminalNotice := "Nobody can answer here, so the run waits for " + commands + " from another shell.\n"
	if s.inputLines == nil {
		s.printLines(s.renderApproval(q) + noTerminalNotice)
		return
	}
	s.goroutines.Go(func() {
		s.promptMu.Lock()
		defer s.promptMu.Unlock()
		if ctx.Err() == nil && !s.promptForAnswer(ctx, q) {
			s.printLines(noTerminalNotice)
		}
	})
}

// renderApproval never truncates the request, since the omitted part could be the harmful one.
func (s *Screen) renderApproval(q runner.ApprovalRequest) string {
	var text strings.Builder
	title := fmt.Sprintf("┌─ approval %d · %s", q.ID, format.SanitizeLine(q.Summary, 4096))
	text.WriteString(s.applyStyle(yellow, title) + "\n")
	for line := range strings.SplitSeq(strings.TrimRight(format.SanitizeText(q.Detail), "\n"), "\n") {
		style := plain
		if q.Action == config.Edit && line != "" {
			switch line[0] {
			case '+':
				style = green
			case '-':
				style = red
			case '@':
				style = cyan
			}
		}
		text.WriteString(s.applyStyle(yellow, "│ ") + s.applyStyle(style, line) + "\n")
	}
	return text.String() + s.applyStyle(yellow, "└─") + "\n"
}

// promptForAnswer suspends other output until q is answered, here or by another process. It returns false at end of input.
func (s *Screen) promptForAnswer(ctx context.Context, q runner.ApprovalRequest) bool {
	choices := "[y] allow  [n] deny, or n and a reason"
	if !q.MustAsk {
		choices += fmt.Sprintf("  [a] always allow %ss", q.Action)
	}
	s.suspendOutput(s.renderApproval(q))
	defer s.resumeOutput()

	acceptingInput, typeAheadTimer := false, time.After(typeAheadWindow)
	for {
		select {
		case <-ctx.Done():
			s.write("\n")
			return true
		case <-typeAheadTimer:
			acceptingInput = true
		case line, open := <-s.inputLines():
			if !open {
				s.write("\n")
				return false
			}
			if answer, ok := parseAnswer(line, q.MustAsk); ok && acceptingInput {
				if _, err := approvals.Resolve(ctx, s.Ledger.DB, q.ID, answer); err == nil || errors.Is(err, approvals.ErrAnswered) {
					return true
				} else if ctx.Err() == nil {
					s.write(format.SanitizeText(err.Error()) + "\n")
				}
			}
		}
		if acceptingInput {
			s.write(choices + " > ")
		}
	}
}

func parseAnswer(line string, mustAsk bool) (approvals.Answer, bool) {
	word, comment, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch strings.ToLower(strings.TrimRight(word, ",.:")) {
	case "y", "yes", "allow":
		return approvals.Answer{State: approvals.Allowed}, comment == ""
	case "a", "always":
		return approvals.Answer{State: approvals.Allowed, Always: true}, comment == "" && !mustAsk
	case "n", "no", "deny":
		return approvals.Answer{State: approvals.Denied, Comment: strings.TrimSpace(comment)}, true
	}
	return approvals.Answer{}, false
}

func (s *Screen) suspendOutput(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pendingOutput = new(strings.Builder)
	if s.width != nil {
		s.write(clearLine)
	}
	s.write(text)
}

func (s *Screen) resumeOutput() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(s.pendingOutput.String())
	s.pendingOutput = nil
}

// readLines reads until end of input or process exit, since a terminal read cannot be cancelled.
func readLines(in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}
