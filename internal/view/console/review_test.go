package console

import (
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
)

func FuzzReviewOmitsNoText(f *testing.F) {
	f.Add("+\tif x {\n+\t\treturn\n", uint8(70))
	f.Add(strings.Repeat("a-b --c 漢字 👩‍👩‍👧 ", 40)+strings.Repeat(" ", 200)+"; rm -r .\x1b[8m\xff", uint8(3))
	f.Add(strings.Repeat("1\ufe0f\u20e3", 40)+"; rm -r .", uint8(60))
	f.Fuzz(func(t *testing.T, detail string, extra uint8) {
		width := margin + int(extra)
		var shown strings.Builder
		for _, row := range formatApproval(&approvals.Approval{Detail: detail}, width)[1:] {
			require.LessOrEqual(t, ansi.StringWidth(row), width)
			text, hasBorder := strings.CutPrefix(ansi.Strip(row), "│ ")
			require.True(t, hasBorder)
			shown.WriteString(text)
		}
		stripWhitespace := func(text string) string { // wrapping drops the space at a break, with any combining mark on it
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.M, unicode.Cf) }), "")
		}
		require.Equal(t, stripWhitespace(format.SanitizeText(detail)), stripWhitespace(shown.String()))
	})
}

func TestAReviewKeepsADiffsIndents(t *testing.T) {
	rows := formatApproval(&approvals.Approval{Summary: "edit\nmain.go", Detail: "  a\n+\tb\n"}, 80)
	require.Equal(t, "edit␤main.go\n│   a\n│ +    b", ansi.Strip(strings.Join(rows, "\n")))
}

// BenchmarkReviewLargestPrompt wraps 1 MB to 80 columns.
func BenchmarkReviewLargestPrompt(b *testing.B) {
	approval := approvals.Approval{Detail: strings.Repeat("a few words é ", 1<<20/15)}
	for b.Loop() {
		(&review{approval: approval}).render(defaultWidth, defaultHeight)
	}
}
