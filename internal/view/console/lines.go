package console

import (
	"image/color"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
)

const (
	separator = " · "
	margin    = len(time.TimeOnly + "  ")
)

// Only the terminal's own 16 colours are used, so that the view suits a light theme as well as a dark one.
var (
	plainStyle   = lipgloss.NewStyle()
	faintStyle   = plainStyle.Faint(true)
	boldStyle    = plainStyle.Bold(true)
	successStyle = boldStyle.Foreground(lipgloss.Green)
	errorStyle   = boldStyle.Foreground(lipgloss.Red)
	warningStyle = plainStyle.Foreground(lipgloss.Yellow)

	promptColours = []color.Color{lipgloss.Cyan, lipgloss.Magenta, lipgloss.BrightBlue}
	outcomeStyles = map[string]lipgloss.Style{"ACCEPT": successStyle, "PASS": successStyle, "FAIL": errorStyle, "LOST": warningStyle, "VOID": warningStyle}
)

// getPromptStyle assigns each prompt a colour, so that its lines can be distinguished.
func getPromptStyle(name string) lipgloss.Style {
	sum := 0
	for _, r := range name { // consecutive IDs get different colours
		sum += int(r)
	}
	return plainStyle.Foreground(promptColours[sum%len(promptColours)])
}

// renderLine wraps a line to width, with its time in the left margin.
func renderLine(line *live.Line, width int) []string {
	text := line.Text
	if line.Node != "" {
		text += separator + "on " + line.Node
	}
	rows := wrapAtSeparators(text, max(width-1-margin, margin))
	for i, row := range rows {
		prefix := strings.Repeat(" ", margin)
		if i == 0 {
			prefix = faintStyle.Render(line.Time.Local().Format(time.TimeOnly)) + "  " //nolint:gosmopolitan // the operator's own clock
		}
		rows[i] = prefix + styleRow(line, row, i == 0)
	}
	return rows
}

// wrapAtSeparators wraps text, preferably at a separator.
func wrapAtSeparators(text string, width int) (rows []string) {
	const indent = "  "
	for part := range strings.SplitSeq(text, separator) {
		if last := len(rows) - 1; last >= 0 && lipgloss.Width(rows[last]+separator+part) <= width {
			rows[last] += separator + part
			continue
		}
		if len(rows) == 0 && lipgloss.Width(part) <= width {
			rows = append(rows, part)
			continue
		}
		for _, row := range wrapText(part, width-len(indent)) {
			if len(rows) > 0 {
				row = indent + row
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// wrapText wraps plain text, preferably between words. No row exceeds width, so none is truncated.
func wrapText(text string, width int) (rows []string) {
	for row := range strings.SplitSeq(ansi.Wrap(text, width, ""), "\n") {
		// The library's wrapping counts an emoji that begins in ASCII, such as a keycap, one cell short.
		for ansi.StringWidth(row) > width {
			end := 0
			for used := 0; ; {
				cluster, _ := ansi.FirstGraphemeCluster(row[end:], ansi.GraphemeWidth)
				used += ansi.StringWidth(cluster)
				if cluster == "" || used > width && end > 0 {
					break
				}
				end += len(cluster)
			}
			rows, row = append(rows, row[:end]), row[end:]
		}
		rows = append(rows, row)
	}
	return rows
}

// styleRow selects styles by the line's fields, so that untrusted text cannot imitate an outcome.
func styleRow(line *live.Line, row string, first bool) string {
	switch {
	case line.Level == zerolog.ErrorLevel:
		return errorStyle.Render(row)
	case line.Kind == status.KindApproval: // several can arrive together, so only the prefix is highlighted
		if prefix, summary, found := strings.Cut(row, ": "); first && found {
			return warningStyle.Render(prefix+":") + " " + summary
		}
		return row
	case line.Level == zerolog.WarnLevel:
		return warningStyle.Render(row)
	case line.Kind == status.KindStart || line.Kind == status.KindStop:
		return boldStyle.Render(row)
	case line.Kind == status.KindScan || line.Kind == status.KindLocations || line.Kind == status.KindSkips || line.Outcome == "SKIP":
		return faintStyle.Render(row)
	}
	var name string
	if first && strings.HasPrefix(row, format.PromptScheme) {
		name, _, _ = strings.Cut(row, "  ")
		name, row = getPromptStyle(name).Render(name), row[len(name):]
	}
	if before, outcome, found := strings.Cut(row, "  "+line.Outcome); found && line.Outcome != "" {
		word := line.Outcome
		if reward, rest, paid := strings.Cut(outcome, " USDC"); paid && word == "PASS" {
			word, outcome = word+reward+" USDC", rest
		}
		row = before + "  " + outcomeStyles[line.Outcome].Render(word) + outcome
	}
	return name + row
}

// renderLinkRow never wraps, so that the link can be clicked and copied.
func renderLinkRow(link string, err error) string {
	if err != nil {
		return warningStyle.Render("no dashboard link: " + format.SanitizeLine(err.Error(), 200))
	}
	return boldStyle.Render("dashboard") + " " + link
}
