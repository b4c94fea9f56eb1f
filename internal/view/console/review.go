package console

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
)

// review displays one approval in full. It can be approved only after its last row has been displayed.
type review struct {
	approval approvals.Approval
	// text is wrapped to width. pageSize rows are displayed, starting at topRow.
	text                    []string
	width, pageSize, topRow int
	hasShownEnd             bool
}

// handleScrollKey reports whether key is a scroll key.
func (r *review) handleScrollKey(key string) bool {
	step, scrolls := map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -r.pageSize, "b": -r.pageSize, "pgdown": r.pageSize, "space": r.pageSize,
		"home": -len(r.text), "g": -len(r.text), "end": len(r.text), "G": len(r.text),
	}[key]
	r.topRow += step
	return scrolls
}

// render returns at most height rows, starting with the heading.
func (r *review) render(width, height int) []string {
	if width != r.width {
		r.width, r.text = width, formatApproval(&r.approval, max(width-1, margin))
	}
	r.pageSize = min(max(height-1, 1), len(r.text))
	r.topRow = max(min(r.topRow, len(r.text)-r.pageSize), 0)
	end := r.topRow + r.pageSize
	r.hasShownEnd = r.hasShownEnd || end == len(r.text)

	heading := warningStyle.Bold(true).Render(fmt.Sprintf("Approval %d: %s", r.approval.ID, format.SanitizeLine(string(r.approval.Action), 20)))
	if r.pageSize < len(r.text) {
		heading += faintStyle.Render(fmt.Sprintf("  lines %d to %d of %d", r.topRow+1, end, len(r.text)))
	}
	return append([]string{heading}, r.text[r.topRow:end]...)
}

// formatApproval prefixes each row of the detail with a border, so that none can be mistaken for the agent's output.
func formatApproval(a *approvals.Approval, width int) (rows []string) {
	wrapUntrusted := func(text string, width int) []string {
		return wrapText(strings.ReplaceAll(format.SanitizeText(text), "\t", "    "), width)
	}
	rows = wrapUntrusted(strings.ReplaceAll(a.Summary, "\n", "␤"), width)
	if border := faintStyle.Render("│ "); a.Detail != "" {
		for _, row := range wrapUntrusted(strings.TrimRight(a.Detail, "\n"), width-lipgloss.Width(border)) {
			rows = append(rows, border+row)
		}
	}
	return rows
}
