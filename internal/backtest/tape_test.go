package backtest_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/jsonl"
)

const validLine = `{"id":"1","postedAt":"2026-11-02T09:00:00Z","takenAt":"2026-11-02T09:10:00Z","category":"code","text":"x","inputBytes":1,` +
	`"rewardUsd":"2.50","protocolUsd":0.01,"history":{"attempts":1,"passes":1},"outcomes":{"a":{"pass":true,"seconds":2,"costUsd":"0.1"}}}`

func TestMalformedLineErrorNamesLineAndCause(t *testing.T) {
	for _, c := range []struct{ from, to, expected string }{
		{`}}}`, `}}`, "not JSON"},
		{`"id":"1",`, ``, "id is missing"},
		{`"postedAt":"2026-11-02T09:00:00Z",`, ``, "postedAt is missing"},
		{`2026-11-02T09:00:00Z`, `02/11/2026`, `write a time like`},
		{`T09:00`, `T08:00`, "sort the tape"},
		{`T09:10`, `T08:10`, "takenAt is before postedAt"},
		{`"rewardUsd"`, `"reward"`, "rewardUsd is missing"},
		{`"2.50"`, `"2,50"`, "not an amount"},
		{`"2.50"`, `"-1"`, "not an amount"},
		{`"2.50"`, `"1e999999"`, "not an amount"},
		{`"passes":1`, `"passes":2`, "history.passes"},
		{`"pass":true,`, ``, "has no pass"},
		{`"pass":true`, `"pass":"yes"`, "true or false"},
		{`"costUsd":"0.1"`, `"inputTokens":5`, "has no cost"},
		{`"seconds":2`, `"seconds":-2`, "negative"},
		{`"seconds":2`, `"seconds":"NaN"`, `"seconds": "NaN" is not a duration`},
		{`"inputBytes":1`, `"inputBytes":1.5`, `"inputBytes": "1.5" is not a count`},
		{`"inputBytes":1`, `"inputBytes":-1`, "not a count"},
		{`"inputBytes":1`, `"inputBytes":1e30`, "not a count"},
		{`"inputBytes":1`, `"inputBytes":"1.000"`, "ambiguous"},
		{`"inputBytes":1`, `"inputBytes":1,"input_bytes":2`, "duplicate"},
		{`T09:00:00Z`, `T09:00:00`, "not a time with its zone"},
		{`T09:00:00Z`, `T09:00:00 EST`, "not a time with its zone"},
		{`"2026-11-02T09:00:00Z"`, `20261102`, "not a time with its zone"},
		{`"2.50"`, `null`, "rewardUsd is missing"},
		{`"2.50"`, `""`, "not an amount"},
		{`"text":"x"`, `"text":["x"]`, `"text" must be text in double quotes`},
		{`"code"`, `"` + strings.Repeat("c", 2000) + `"`, "exceeds 1024 bytes"},
	} {
		err := backtest.ReadTape("t.jsonl", strings.NewReader(validLine+"\n\n"+strings.Replace(validLine, c.from, c.to, 1)), func(*backtest.Line) error { return nil })
		require.ErrorAs(t, err, new(*jsonl.Error))
		require.ErrorContains(t, err, "t.jsonl: line 3: ")
		require.ErrorContains(t, err, c.expected)
	}
	require.ErrorContains(t, backtest.ReadTape("t.jsonl", strings.NewReader("\n"), nil), "no prompts")
}

func TestATapeAsOtherProgramsSaveItGivesTheSameResult(t *testing.T) {
	cfg := parseConfig(t, oneModel+"categories: [CODE]")
	saved := strings.NewReplacer("T09:00:00Z", " 10:00:00+01:00", `"code"`, `" Ｃode. "`, `"2.50"`, "2.50").Replace(validLine)
	for _, tape := range []string{validLine, "\uFEFF" + saved + "\r\n\r\n"} {
		require.Equal(t, []string{"1 2/09:00 [a] PASS 0.11"}, formatAttempts(replayLines(t, cfg, cfg.Strategy, readLines(t, strings.NewReader(tape)))))
	}
}

func TestEquivalentScalarFormsDecodeIdentically(t *testing.T) {
	canonical := strings.Replace(validLine, `"costUsd":"0.1"`, `"inputTokens":1900,"outputTokens":0`, 1)
	encode := func(tape string) string {
		lines := readLines(t, strings.NewReader(tape))
		lines[0].PostedAt = lines[0].PostedAt.UTC()
		var encoded strings.Builder
		require.NoError(t, backtest.WriteTape(&encoded, lines))
		return encoded.String()
	}
	for original, forms := range map[string][]string{
		`1900`:         {`1900.0`, `"1900"`, `" 1900.0 "`, `1.9e3`, `"1,900"`},
		`"attempts":1`: {`"attempts":1.0`, `"attempts":"1"`},
		`"seconds":2`:  {`"seconds":"2.0"`},
		`"id":"1"`:     {`"id":1`},
		`"2.50"`:       {`2.5`, `"$2.50"`, `25e-1`},
		`true`:         {`"true"`, `"TRUE"`, `1`, `1.0`},
		`"takenAt"`:    {`"taken_at"`, `"TakenAt"`},
		`"2026-11-02T09:00:00Z"`: {
			`"2026-11-02T09:00:00+0000"`, `"2026-11-02 10:00:00+01"`, `"2026-11-02T14:30:00.000+0530"`, `"2026-11-02t09:00z"`,
			`"2026-11-02 09:00:00 UTC"`, `"2026-11-02 04:00:00 -0500 EST"`, `"20261102T090000Z"`, `"2026-11-02T10:00+01:00[Europe/Paris]"`,
			`"Mon, 02 Nov 2026 09:00:00 GMT"`, `1793610000`, `1793610000.0`, `1793610000000`, `"1793610000000000"`,
		},
	} {
		require.Contains(t, canonical, original)
		for _, form := range forms {
			require.Equal(t, encode(canonical), encode(strings.Replace(canonical, original, form, 1)), form)
		}
	}
	for _, empty := range []string{`null`, `""`} {
		require.Zero(t, readLines(t, strings.NewReader(strings.Replace(validLine, `"2026-11-02T09:10:00Z"`, empty, 1)))[0].TakenAt)
	}
}

func TestRetainedMemoryIsLimited(t *testing.T) {
	runs, err := backtest.BuildRuns(parseConfig(t, oneModel), true, []string{"maxConcurrent=1,2,3,4,5,6,7,8,9,10"})
	require.NoError(t, err)
	_, err = backtest.ReplayTape(t.Context(), "t", strings.NewReader(strings.Repeat(validLine+"\n", 4000)), runs, zerolog.Nop())
	require.ErrorAs(t, err, new(*jsonl.Error))
	require.ErrorContains(t, err, "exceed the limit of 400 MB")
}

func TestBuildRunsMakesAGrid(t *testing.T) {
	cfg := parseConfig(t, oneModel)
	runs, err := backtest.BuildRuns(cfg, true, []string{"maxCostPerDayUsd=2, $5"})
	require.NoError(t, err)
	require.Len(t, runs, 10)
	require.Equal(t, "PROFIT_MAX maxCostPerDayUsd=$5", runs[5].Label())
	require.Equal(t, "5", runs[5].Config.MaxCostPerDayUSD.String())

	for sweep, expected := range map[string]string{
		"maxConcurrent": "has no values", "strategy=PACED": "varied twice", "budget=1": "budget", "maxConcurrent=" + strings.Repeat("1,", 30): "over 100 runs",
	} {
		_, err := backtest.BuildRuns(cfg, true, []string{sweep})
		require.ErrorContains(t, err, expected)
	}
}

func TestHTMLReportIsSelfContainedAndEscaped(t *testing.T) {
	report, err := backtest.ReplayTape(t.Context(), "<img src=x>.jsonl", strings.NewReader(validLine), []backtest.Run{{Config: parseConfig(t, oneModel)}}, zerolog.Nop())
	require.NoError(t, err)
	var page bytes.Buffer
	require.NoError(t, report.WriteHTML(&page))
	require.Regexp(t, `(?s)&lt;img src=x&gt;.*\$2\.39.*<polyline points="0,300.0 .*<circle`, page.String())
	require.NotRegexp(t, `<img|<script|<link|https?://|NaN|Inf|ZgotmplZ`, page.String())
}

func FuzzReplayTape(f *testing.F) {
	f.Add(validLine + "\n" + validLine)
	runs := []backtest.Run{{Config: parseConfig(f, oneModel+"strategy: PACED")}}
	f.Fuzz(func(t *testing.T, tape string) {
		report, err := backtest.ReplayTape(t.Context(), "t", strings.NewReader(tape), runs, zerolog.Nop())
		if err != nil {
			require.ErrorAs(t, err, new(*jsonl.Error))
			return
		}
		require.False(t, report.Best().CostUSD.IsNegative())
	})
}
