package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/secret"
)

// getOutputWidth returns the terminal's column count, or 80 if stdout is not a terminal of at least 40 columns.
func (a *app) getOutputWidth() int {
	if file, ok := a.rawStdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns >= 40 {
			return columns
		}
	}
	return 80
}

// columnKind sets a column's alignment, and how it shrinks when the table exceeds the output width.
type columnKind int

const (
	// textColumn is left-aligned and numberColumn is right-aligned. Neither is truncated.
	textColumn columnKind = iota
	numberColumn
	// truncatedColumn holds untrusted text, which is truncated until the table fits.
	truncatedColumn
	// labelColumn must be first. If the table is too wide, a long label is printed on its own line above its row.
	labelColumn
)

const columnSeparator = "  "

// printTable aligns rows within the output width. An empty row prints a blank line, and a one-cell row spans all columns, indented.
func (a *app) printTable(kinds []columnKind, rows [][]string) {
	for _, row := range rows {
		for i := range row {
			row[i] = secret.Redact(row[i])
			if kinds[i] == truncatedColumn || kinds[i] == labelColumn {
				row[i] = format.SanitizeLine(row[i], 400)
			}
		}
	}
	widths := computeColumnWidths(kinds, rows, a.getOutputWidth())
	for _, row := range rows {
		if len(row) == 1 {
			a.printWrapped("    ", row[0])
			continue
		}
		for i, cell := range row {
			if kinds[i] == labelColumn && ansi.StringWidth(cell) > widths[i] {
				a.printf("%s", cell)
				cell = ""
			}
			cell = ansi.Truncate(cell, widths[i], "…")
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			row[i] = cell + padding
			if kinds[i] == numberColumn {
				row[i] = padding + cell
			}
		}
		a.printf("%s", strings.TrimRight(strings.Join(row, columnSeparator), " "))
	}
}

// computeColumnWidths shrinks the label and truncated columns until the table fits in maxWidth, or they reach their minimum.
func computeColumnWidths(kinds []columnKind, rows [][]string, maxWidth int) []int {
	const minTruncatedWidth, maxInlineLabelWidth = 8, 14
	widths, totalWidth, inlineLabelWidth := make([]int, len(kinds)), len(columnSeparator)*(len(kinds)-1), 0
	for _, row := range rows {
		if len(row) <= 1 {
			continue
		}
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
		if width := ansi.StringWidth(row[0]); width <= maxInlineLabelWidth {
			inlineLabelWidth = max(inlineLabelWidth, width)
		}
	}
	shrinkableWidths := make([]int, len(kinds))
	for i, width := range widths {
		totalWidth += width
		if kinds[i] == truncatedColumn {
			shrinkableWidths[i] = width - minTruncatedWidth
		}
	}
	if kinds[0] == labelColumn && totalWidth > maxWidth {
		totalWidth, widths[0] = totalWidth-widths[0]+inlineLabelWidth, inlineLabelWidth
	}
	for excessWidth := totalWidth - maxWidth; excessWidth > 0 && slices.Max(shrinkableWidths) > 0; excessWidth-- {
		widestIndex := slices.Index(shrinkableWidths, slices.Max(shrinkableWidths))
		widths[widestIndex]--
		shrinkableWidths[widestIndex]--
	}
	return widths
}

// printField prints label and text in two columns, and wraps text to the output width.
func (a *app) printField(label, text string) { a.printWrapped(fmt.Sprintf("%-16s", label), text) }

// printList is printField for several lines. It prints nothing if lines is empty.
func (a *app) printList(label string, lines []string) {
	if len(lines) > 0 {
		a.printField(label, strings.Join(lines, "\n"))
	}
}

// printWrapped wraps text to the output width. prefix precedes the first line, and the others are indented to match.
func (a *app) printWrapped(prefix, text string) {
	for line := range strings.SplitSeq(ansi.Wrap(secret.Redact(text), a.getOutputWidth()-len(prefix), ""), "\n") {
		a.printf("%s%s", prefix, line)
		prefix = strings.Repeat(" ", len(prefix))
	}
}
