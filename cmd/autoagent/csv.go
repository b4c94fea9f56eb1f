package main

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/secret"
)

// csvWriter writes CSV with a header row. Pass untrusted fields through escapeCSVCell.
type csvWriter struct{ *csv.Writer }

func newCSVWriter(w io.Writer, header ...string) csvWriter {
	writer := csvWriter{csv.NewWriter(w)}
	_ = writer.Write(header) // flush returns the error
	return writer
}

func (writer csvWriter) flush() error {
	writer.Flush()
	return writer.Error()
}

// escapeCSVCell redacts and sanitizes untrusted, and prevents a spreadsheet from evaluating it as a formula.
func escapeCSVCell(untrusted string) string {
	text := format.SanitizeText(secret.Redact(untrusted))
	if strings.IndexAny(strings.TrimLeft(text, " \t\n"), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
