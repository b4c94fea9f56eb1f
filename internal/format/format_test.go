package format_test

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/format"
)

func TestUSD(t *testing.T) {
	for amount, expected := range map[string]string{
		"2.9": "$2.90", "-0.134": "-$0.13", "0": "$0.00", "0.0042": "$0.0042", "0.00421999": "$0.0042", "0.04": "$0.04",
		"0.0375": "$0.038", "0.09999": "$0.10", "1234.565": "$1234.57", "-0.0000001": "-$0.0000001",
	} {
		require.Equal(t, expected, format.USD(decimal.RequireFromString(amount)))
	}
}

func TestCount(t *testing.T) {
	require.Equal(t, "1 entry", format.Plural(1, "entry"))
	require.Equal(t, "0 entries", format.Plural(0, "entry"))
	require.Equal(t, "2 days", format.Plural(2, "day"))
}

func TestDuration(t *testing.T) {
	for _, text := range []string{"6h", "10h", "1h30m", "10m", "1m10s", "30s", "500ms", "0s"} {
		d, err := time.ParseDuration(text)
		require.NoError(t, err)
		require.Equal(t, text, format.Duration(d))
	}
}

func TestTextReplacesControlCharacters(t *testing.T) {
	require.Equal(t, "a�[2Jb�c�d�\n\te", format.SanitizeText("a\x1b[2Jb\rc\u202ed\u009b\r\n\te"))
	require.Equal(t, "one two…", format.SanitizeLine("one\n two three", 8))
}
