package verifier_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

func TestNumberParsesWholeLiteral(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		expected       string
		correct, wrong []string
	}{
		{"5", []string{
			"5.", "+5", "$5", "**5**", "- 5", "Total - $5", "5 apples", "5 km/h", "5kg", "5 M", "5th", "10/2", "５", `\boxed{5}`, "five (5)",
			"5, since 2 + 3 = 5", "5 - the sum", "5\n- 2 red", "5%", "5 m²", "5 each", "5:00 pm", "the result—5",
		}, []string{
			"-$5", "$-5", "−5", "–5", "minus 5", "($5)", "5/2", "5e3", "5k", "$5M", "5 million", "5½", "5 1/2", "5^2", "5²", "5,5", "5-10", "5 or 6",
			"5 + 2 = 7", "√5", "±5", "5π", "5:30", "5/0", "5.0.1", `\frac{5}{x}`, `\sqrt{5}`, "5 and a half", "5e99999", "many", strings.Repeat("5", 1<<20),
		}},
		{"-5", []string{"-$5", "$-5", "−$5.00", "− 5", "-€5", "-US$5", "USD -5", `-\$5`, "-**5**", "negative 5", "($5.00)", "x=-5", "－５", "10/-2"}, []string{"5", "$5"}},
		{"0.75", []string{"3/4", "3 / 4", "¾", "3⁄4", `\frac{3}{4}`, `\dfrac34`, ".75", "0,75", "75%", "75 percent", "7.5e-1", "7.5E−1", "7.5 × 10⁻¹"}, []string{"75", "3/4/2020", "-3/4"}},
		{"3", []string{"3"}, []string{"3/4", `\frac{3}{4}`, "3,4,5"}},
		{"-1.5", []string{"-1 1/2", "-1½", `-1\frac{1}{2}`, `\frac{-3}{2}`}, []string{"1 1/2"}},
		{"1,234,567.5", []string{
			"$1,234,567.50, or so", "1 234 567.5", "1\u202f234\u202f567,5", "1.234.567,5", "1'234'567.5", "12,34,567.5", "1{,}234{,}567.5", "1_234_567.5",
		}, []string{"1234567.50000000000000001", "2 times: 1234567.5"}},
		{"1500000", []string{"1.5 million", "$1.5M", "1,500k", "1.5e6", "1.5e+06", `1.5 \times 10^{6}`, "1.5 x 10^6", "1.500.000"}, []string{"1.5"}},
		{"1050", []string{"1,050"}, []string{"10,50", "1.050"}},
	} {
		for _, answers := range []struct {
			texts []string
			pass  bool
		}{{test.correct, true}, {test.wrong, false}} {
			for _, answer := range answers.texts {
				verdict, err := verifier.Verify(t.Context(), market.Check{Kind: market.CheckNumber, Expected: test.expected}, answer)
				require.NoError(t, err)
				assert.Equal(t, answers.pass, verdict.Pass, "%.40q against %s: %s", answer, test.expected, verdict.Output)
			}
		}
	}
}

func TestNumberFailureQuotesParsedLiteral(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, market.Check{Kind: market.CheckNumber, Expected: "3"}, map[string]string{
		"-$3 each": `"-3"`, "3/4 cup": `"3/4"`, "3 + 4": "not a single value", "many": "no number",
	})
}
