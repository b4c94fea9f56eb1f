package verifier_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

func newCommandCheck(command string) market.Check {
	return market.Check{Kind: market.CheckCommand, Command: command}
}

func TestPreflightRejectsBrokenChecks(t *testing.T) {
	t.Parallel()
	requireRunnable(t, newPythonCheck("", ""))
	for _, test := range []struct {
		check    market.Check
		expected string
	}{
		{market.Check{Kind: "regex"}, "use one of"},
		{market.Check{Kind: market.CheckSQL, Setup: "CREATE TABEL t (a)"}, `"setup" fails`},
		{newSQLCheck("SELECT price FROM sales"), `"expected" fails`},
		{newSQLCheck("SELECT random()"), "deterministic"},
		{newSchemaCheck(`{"type": "text"}`), "not a usable JSON Schema"},
		{newSchemaCheck(`false`), "no JSON value satisfies"},
		{newSchemaCheck(`{"type": "object", "required": ["n"], "additionalProperties": false}`), "no JSON value satisfies"},
		{newSchemaCheck(`{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer", "minimum": 2, "maximum": 1}}}`), "no JSON value satisfies"},
		{newPythonCheck("def f(:\n", "\nassert f()"), `"before" does not compile`},
		{newPythonCheck("def f():\n", "\nassert f( == 1"), `"after" does not compile`},
		{newPythonCheck("", "\nprint 'done'"), `"after" does not compile`},
		{newPythonCheck("", "\nreturn 1"), "does not compile"},
		{newPythonCheck("import numpy as np\n", "\nassert f()"), "imports numpy"},
		{newCommandCheck("no-such-linter ."), "needs no-such-linter"},
		{newCommandCheck("cd src && CI=1 no-such-linter . && true"), "needs no-such-linter"},
		{newCommandCheck("if true; then echo"), "not valid shell"},
	} {
		err := verifier.Preflight(t.Context(), test.check)
		require.ErrorIs(t, err, verifier.ErrInvalid, "%+v", test.check)
		require.ErrorContains(t, err, test.expected)
	}
}

func TestPreflightAcceptsChecksThatCanPass(t *testing.T) {
	t.Parallel()
	requireRunnable(t, newPythonCheck("", ""))
	for _, check := range []market.Check{
		{Kind: market.CheckNumber, Expected: "1"},
		newSQLCheck(""),
		newSQLCheck("SELECT * FROM sales"),
		newSchemaCheck(`{"required": ["n"], "additionalProperties": false}`),
		newPythonCheck("import os.path\ndef f():\n", "\nassert f() == 1"),
		newPythonCheck("assert (", ") == 4"),
		newPythonCheck("try:\n", "\nassert value"),
		newPythonCheck("", "\n    def test(self): pass\n"),
		newPythonCheck("try:\n    import numpy\nexcept ImportError:\n    pass\n", ""),
		newCommandCheck("./supplied-by-the-answer.sh"),
		newCommandCheck("no-such-linter || python3 -m solution"),
		newCommandCheck("run_tests() { false; }; run_tests"),
		newCommandCheck("PATH=./bin:$PATH; local-tool"),
		newCommandCheck("cd src && ! no-such-linter"),
	} {
		require.NoError(t, verifier.Preflight(t.Context(), check), "%+v", check)
	}
}

func TestPreflightDoesNotBlameCheckForCancellation(t *testing.T) {
	t.Parallel()
	requireRunnable(t, newPythonCheck("", ""))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, check := range []market.Check{newSQLCheck(""), newPythonCheck("", ""), newCommandCheck("true")} {
		err := verifier.Preflight(ctx, check)
		require.ErrorIs(t, err, context.Canceled)
		require.NotErrorIs(t, err, verifier.ErrInvalid)
	}
}
