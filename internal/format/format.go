// Package format formats amounts and untrusted text for display.
package format

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"
)

// Amount formats d to the cent or, under ten cents, to two significant digits.
func Amount(d decimal.Decimal) string {
	places := int32(2)
	for size := d.Abs(); !size.IsZero() && size.LessThan(decimal.New(1, 1-places)); {
		places++
	}
	if rounded := d.Round(places); !rounded.Equal(rounded.Round(2)) {
		return rounded.String()
	}
	return d.StringFixed(2)
}

// USD formats an amount in dollars: $2.90, -$0.13, $0.0042.
func USD(d decimal.Decimal) string {
	if d.IsNegative() {
		return "-$" + Amount(d.Neg())
	}
	return "$" + Amount(d)
}

// Percent formats a probability as an integer percentage, or with one decimal place under 10%.
func Percent(p decimal.Decimal) string {
	if p.LessThan(decimal.New(1, -1)) {
		return p.Shift(2).Round(1).String() + "%"
	}
	return p.Shift(2).StringFixed(0) + "%"
}

// Plural formats n with the singular or plural of noun: 1 round, 2 rounds, 2 entries.
func Plural(n int, noun string) string {
	return strconv.Itoa(n) + " " + english.PluralWord(n, noun, "")
}

// Duration formats d in agent.yaml syntax, without trailing zero units: 6h, 1h30m, 45s.
func Duration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// SanitizeText sanitizes untrusted text for a terminal. It keeps newlines and tabs, and replaces all other control and bidirectional
// formatting characters.
func SanitizeText(untrusted string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(untrusted, "\r\n", "\n"))
}

// SanitizeLine is SanitizeText with whitespace collapsed, truncated to at most width characters.
func SanitizeLine(untrusted string, width int) string {
	line := []rune(SanitizeText(strings.Join(strings.Fields(untrusted), " ")))
	if len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return string(line)
}
