package verifier_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// passes marks a correct answer in a table that otherwise gives the text expected in the failure output.
const passes = ""

func requireRunnable(t testing.TB, check market.Check) {
	t.Helper()
	if err := verifier.CheckRunnable(check); err != nil {
		testenv.SkipMissingDependency(t, err.Error())
	}
}

func requireVerdicts(t *testing.T, check market.Check, answers map[string]string) {
	t.Helper()
	requireRunnable(t, check)
	for answer, expected := range answers {
		verdict, err := verifier.Verify(t.Context(), check, answer)
		require.NoError(t, err, "%.200s", answer)
		require.Equal(t, expected == passes, verdict.Pass, "%.200s\n%s", answer, verdict.Output)
		require.Contains(t, verdict.Output, expected, "%.200s", answer)
	}
}

func wrapInFence(language, body string) string {
	return "Here it is:\n```" + language + "\n" + body + "\n```\nAnything else?"
}

func TestExact(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, market.Check{Kind: market.CheckExact, Expected: "Émile"}, map[string]string{
		" éMILE\r\n": passes, "It is Émile": "nothing else", "": "not the expected",
		strings.Repeat("x", verifier.MaxAnswerBytes+1): "larger than 4 MB",
	})
	requireVerdicts(t, market.Check{Kind: market.CheckExact, Expected: "b", Pattern: `Answer: (\w)`}, map[string]string{
		"Not a. Answer: B.": passes, "b": `matches the regular expression Answer: (\w)`,
	})
}

func TestCommand(t *testing.T) {
	t.Parallel()
	check := market.Check{
		Kind: market.CheckCommand, Command: "./tests/run.sh", Protected: []string{"tests/run.sh"},
		Files: map[string]string{"tests/run.sh": "#!/bin/sh\n. ./lib/sum.sh\necho got $(sum)\ntest $(sum) = 4\n", "lib/sum.sh": "sum() { echo 5; }\n"},
	}
	const right = "sum() { echo 4; }"
	files := func(name, body string) string { return verifier.EncodeFiles(map[string]string{name: body}) }
	requireVerdicts(t, check, map[string]string{
		files("lib/sum.sh", right):                                                      passes,
		"Fixed.\n\n**FILE: `./lib/sum.sh`**\n```sh\n" + right + "\n```":                 passes,
		files("lib/sum.sh", right) + files("tests/run.sh", check.Files["tests/run.sh"]): passes,
		files("other.txt", ""):                                                          "got 5\n[exit code 1]",
		files("tests/run.sh", "true"):                                                   "protected",
		files("tests/../tests/run.sh", "true"):                                          "protected",
		files("lib/sum.sh", "echo true >tests/run.sh"):                                  "Read-only file system",
		files("../sum.sh", right):                                                       "not a path inside",
		files("lib", right):                                                             "both a file and a directory",
		right:                                                                           `"FILE: path"`,
	})
}

func newSchemaCheck(schema string) market.Check {
	return market.Check{Kind: market.CheckJSONSchema, Schema: json.RawMessage(schema)}
}

func TestJSONSchema(t *testing.T) {
	t.Parallel()
	check := newSchemaCheck(`{"required": ["id"], "$defs": {"cents": {"multipleOf": 0.01}},
		"properties": {"id": {"const": 9007199254740993}, "price": {"$ref": "#/$defs/cents"}, "day": {"format": "date"}}}`)
	requireVerdicts(t, check, map[string]string{
		`{"id": 9007199254740993, "price": 19.99}`:        passes,
		wrapInFence("json", `{"id": 9007199254740993.0}`): passes,
		`{"id": 9007199254740992}`:                        "at '/id'",
		`{"id": 9007199254740993, "day": "2026-2-30"}`:    "at '/day'",
		`{}`:                     "missing property 'id'",
		`{"id": 1,}`:             "not one JSON value",
		`{"price": 1e999999999}`: "out of range",
		strings.Repeat("[", 100): "nests deeper",
	})
}

func TestASchemaCannotLoadAnother(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte("{}"), 0o600))
	for _, schema := range []string{`{"$ref": %q}`, `{"$schema": %q}`} {
		for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file), "other.json"} {
			_, err := verifier.Verify(t.Context(), newSchemaCheck(fmt.Sprintf(schema, url)), "1")
			require.ErrorIs(t, err, verifier.ErrInvalid, url)
		}
	}
}

func TestExponentialSchemaIsStopped(t *testing.T) {
	t.Parallel()
	levels := []string{`"d40": false`}
	for i := range 40 {
		levels = append(levels, fmt.Sprintf(`"d%d": {"anyOf": [{"$ref": "#/$defs/d%[2]d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1))
	}
	check := newSchemaCheck(`{"$ref": "#/$defs/d0", "$defs": {` + strings.Join(levels, ",") + `}}`)
	requireVerdicts(t, check, map[string]string{"1": "more than 10s or 256 MB"})
}

func TestACancelledCheckGivesNoVerdict(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := verifier.Verify(ctx, newSchemaCheck("true"), "1")
	require.ErrorIs(t, err, context.Canceled)
}

func TestValidateDescribesError(t *testing.T) {
	t.Parallel()
	for expected, check := range map[string]market.Check{
		"use one of [command exact jsonschema number python sql]": {Kind: "regex"},
		`"expected" is missing`:                                   {Kind: market.CheckExact},
		"a point for decimals":                                    {Kind: market.CheckNumber, Expected: "10,50"},
		`no use for "expected"`:                                   {Kind: market.CheckPython, Expected: "42"},
		"has no group":                                            {Kind: market.CheckExact, Expected: "a", Pattern: "a"},
		"RE2":                                                     {Kind: market.CheckExact, Expected: "a", Pattern: "(?=a)"},
		`"schema" is missing`:                                     {Kind: market.CheckJSONSchema},
		"not a usable JSON Schema":                                newSchemaCheck(`{"type": "text"}`),
		"must be one query":                                       {Kind: market.CheckSQL, Expected: "42"},
		`"command" is missing`:                                    {Kind: market.CheckCommand},
		"not a path inside":                                       {Kind: market.CheckCommand, Command: "true", Files: map[string]string{"/a": ""}},
		`which is not among "files"`:                              {Kind: market.CheckCommand, Command: "true", Protected: []string{"a"}},
	} {
		err := verifier.Validate(check)
		require.ErrorIs(t, err, verifier.ErrInvalid)
		require.ErrorContains(t, err, expected)
	}
}
