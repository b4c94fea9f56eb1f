package verifier_test

import (
	"testing"

	"github.com/autoagent/autoagent/market"
)

const (
	correctDouble = "def double(x): return 2 * x\n"
	wrongDouble   = "def double(x): return x\n"
	exitedEarly   = "exited before the tests finished"
)

func newPythonCheck(before, after string) market.Check {
	return market.Check{Kind: market.CheckPython, Before: before, After: after}
}

func TestPythonJoinsAnswerWithTests(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, newPythonCheck("def double(x):\n", "\nassert double(2) == 4\n"), map[string]string{
		"    return 2 * x": passes,
		wrapInFence("python", "    return x + x") + wrapInFence("", "not code"): passes,
		"```python\r\n    return 2 * x\r\n```\r\n":                              passes,
		"    return x": "assert double(2) == 4",
		"I cannot.":    "Error",
	})
	requireVerdicts(t, newPythonCheck("assert (", ") == 4"), map[string]string{"2 + 2": passes, "5": "AssertionError", "exit()": exitedEarly})
}

func TestPythonImportsOnlyStandardLibrary(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, newPythonCheck("", ""), map[string]string{
		"import sys, json\nassert __name__ == '__main__'\nassert not any('-packages' in dir for dir in sys.path)": passes,
		"exit(3)": "[exit code 3]",
	})
}

func TestPythonRequiresTestsToFinish(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, newPythonCheck("", "assert double(2) == 4\n"), map[string]string{
		correctDouble: passes,
		correctDouble + "import doctest; doctest.testmod()": passes,
		correctDouble + "import sys; sys.stdout.close()":    passes,
		correctDouble + "print('x' * 100_000)":              passes,

		"raise SystemExit":                                                        exitedEarly,
		"import os; os._exit(0)":                                                  exitedEarly,
		"import os; os.execvp('true', ['true'])":                                  exitedEarly,
		"def double(x): exit()":                                                   exitedEarly,
		"import unittest; unittest.main()":                                        "exit",
		"print(open('/dev/stdin').read()); exit()":                                exitedEarly,
		wrongDouble + "import atexit, os; atexit.register(os._exit, 0)":           exitedEarly,
		wrongDouble + "import os, sys; sys.excepthook = lambda *_: os._exit(0)":   exitedEarly,
		wrongDouble + "import os\nif os.fork(): os.wait(); os._exit(0)":           exitedEarly,
		"import sys\nprint(sys._getframe(1).f_locals, sys.orig_argv[4:]); exit()": exitedEarly,

		wrongDouble + "#": "AssertionError",
		wrongDouble + "import builtins; builtins.exec = print": "AssertionError",
		wrongDouble + "if False: \\":                           "Error",
		wrongDouble + "import sys; sys.settrace(print)":        "not available",
		wrongDouble + "import gc; gc.get_objects()":            "not available",
	})
}

func TestPythonTestsMayExitByThemselves(t *testing.T) {
	t.Parallel()
	for _, tests := range []string{
		"import sys\nsys.exit(0 if double(2) == 4 else 1)",
		"def main():\n    if double(2) == 4:\n        raise SystemExit\n    exit('wrong')\nmain()",
		"import unittest as u\nclass Test(u.TestCase):\n    def test(self): self.assertEqual(double(2), 4)\nif __name__ == '__main__':\n    u.main()",
	} {
		requireVerdicts(t, newPythonCheck("", "\n"+tests), map[string]string{
			correctDouble:            passes,
			wrongDouble:              "[exit code 1]",
			"raise SystemExit":       exitedEarly,
			"def double(x): exit(0)": "exit",
			"import functools, sys\ndouble = functools.partial(next, map(sys.exit, [0]))": "exit",
		})
	}
}
