package pack_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

const (
	first       = `{"id":"first","category":"DATA","text":"Say a.","verifier":{"kind":"exact","expected":"a"}}` + "\n"
	lenientLine = `{"id":7,"category":" math","text":"Halve 5.","source":"mine","verifier":{"kind":"Number","expected":2.50},` +
		`"checks":{"kind":"jsonschema","schema":true},"answers":{"m":{"text":"2.5","inputTokens":3,"outputTokens":1.0,"pass":"unread"}}}`
)

func loadPack(t *testing.T, text string) ([]pack.Task, error) {
	path := filepath.Join(t.TempDir(), "my.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return pack.Load(path)
}

func TestLoadAcceptsLenientFieldForms(t *testing.T) {
	tasks, err := loadPack(t, lenientLine)
	require.NoError(t, err)
	require.Equal(t, []pack.Task{{
		ID: "7", Category: "MATH", Text: "Halve 5.",
		Verifier: market.Check{Kind: market.CheckNumber, Expected: "2.50"},
		Checks:   &market.Check{Kind: market.CheckJSONSchema, Schema: []byte("true")},
		Answers:  map[string]pack.Answer{"m": {Text: "2.5", InputTokens: 3, OutputTokens: 1}},
	}}, tasks)
}

func TestErrorsNameTheLineAndTheFix(t *testing.T) {
	for _, test := range []struct{ old, new, expected string }{
		{`"id":7,`, ``, `"id" is missing`},
		{`"id":7`, `"id":"first"`, `the id "first" is also on line 1 of `},
		{`" math"`, `""`, `"category" is missing`},
		{`" math"`, `"CODE, DATA"`, `"category" is "CODE, DATA"; give one name`},
		{`"Halve 5."`, `["Halve 5."]`, `"text" must be text in double quotes, not a JSON array`},
		{`Halve 5.`, strings.Repeat("x", market.MaxPromptBytes+1), `"text" is larger than 1 MB`},
		{`"verifier"`, `"verify"`, `"verifier" is missing`},
		{`"checks"`, `"check"`, `unknown field "check"; the public check is called "checks"`},
		{`"expected"`, `"expect"`, `"verifier": unknown field "expect"`},
		{`2.50`, `"2,50"`, `"verifier": invalid check: "expected" is "2,50"`},
		{`2.50`, `[2]`, `"verifier": "expected" must be text`},
		{`"id":7`, `"id":{}`, `"id" must be text in double quotes, not a JSON object`},
		{`"inputTokens":3`, `"inputTokens":true`, `"inputTokens" must be text in double quotes, not a JSON bool`},
		{`2.50`, `2.50,"expected":3`, `duplicate field "expected"`},
		{`"kind":"Number"`, `"kind":1`, `"verifier": "kind" must be text`},
		{`{"kind":"jsonschema","schema":true}`, `[]`, `"checks": it must be one object`},
		{`"inputTokens":3`, `"inputTokens":-3`, `the answer of "m" counts "-3" tokens; give a whole number`},
		{`"inputTokens":3`, `"inputTokens":3.5`, `the answer of "m" counts "3.5" tokens`},
	} {
		_, err := loadPack(t, first+strings.Replace(lenientLine, test.old, test.new, 1))
		require.ErrorAs(t, err, new(*jsonl.Error))
		require.ErrorContains(t, err, "my.jsonl: line 2: "+test.expected)
	}
}

func TestLoadRejectsEmptyPack(t *testing.T) {
	_, err := loadPack(t, "\n")
	require.ErrorContains(t, err, "my.jsonl: the pack has no tasks")
}

func TestIDsAreUniqueAcrossPacks(t *testing.T) {
	a, b := filepath.Join(t.TempDir(), "a.jsonl"), filepath.Join(t.TempDir(), "b.jsonl")
	require.NoError(t, os.WriteFile(a, []byte(first), 0o600))
	require.NoError(t, os.WriteFile(b, []byte(lenientLine+"\n"+first), 0o600))
	_, err := pack.Load(a, b)
	require.ErrorContains(t, err, b+`: line 2: the id "first" is also on line 1 of `+a)
}

func TestPacksShareOneTotalLimit(t *testing.T) {
	padding := strings.Repeat(" ", 4<<20)
	var paths []string
	for packIndex := range 2 {
		var content strings.Builder
		for taskIndex := range 26 {
			content.WriteString(strings.Replace(first, `"first"`, fmt.Sprintf(`"%d-%d"%s`, packIndex, taskIndex, padding), 1))
		}
		paths = append(paths, filepath.Join(t.TempDir(), "large.jsonl"))
		require.NoError(t, os.WriteFile(paths[packIndex], []byte(content.String()), 0o600))
	}
	_, err := pack.Load(paths...)
	require.ErrorIs(t, err, jsonl.ErrTooLarge)
	require.ErrorContains(t, err, paths[1])
}

func TestLoadPublicPacks(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.RequireSharedDataDir(t), "data", "packs", "*.jsonl.gz"))
	require.NoError(t, err)
	tasks, err := pack.Load(paths...)
	require.NoError(t, err)
	require.Len(t, tasks, 164+229+1319)
}

func FuzzParse(f *testing.F) {
	f.Add(first + lenientLine)
	f.Fuzz(func(t *testing.T, input string) {
		tasks, err := loadPack(t, input)
		if err != nil {
			require.ErrorAs(t, err, new(*jsonl.Error))
		}
		for _, task := range tasks {
			require.NotEmpty(t, task.Verifier.Kind)
		}
	})
}
