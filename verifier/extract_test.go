package verifier_test

import "testing"

func TestCheckUsesBlockOfItsLanguage(t *testing.T) {
	t.Parallel()
	const correct = `{"n": 1}`
	install := wrapInFence("bash", "pip install nothing") + "\n"
	requireVerdicts(t, newSchemaCheck(`{"const": {"n": 1}}`), map[string]string{
		install + wrapInFence("JSON", correct):                         passes,
		install + wrapInFence("", correct):                             passes,
		install + "It prints " + correct:                               passes,
		wrapInFence("", "[2]") + "\n" + wrapInFence("json", correct):   passes,
		"~~~json\n" + correct + "\n~~~":                                passes,
		"```json " + correct + "```":                                   passes,
		"Here it is: " + correct:                                       passes,
		"From [1] and {x}: " + correct + ". Done.":                     passes,
		`{"outer": ` + correct:                                         "not one JSON value",
		`{"a": oops, "b": ` + correct + "}":                            "not one JSON value",
		wrapInFence("json", "2") + "\n" + wrapInFence("json", correct): "does not satisfy",
	})
	requireVerdicts(t, newSQLCheck("SELECT 1"), map[string]string{
		install + wrapInFence("sql", "SELECT 1"):                                         passes,
		wrapInFence("sql", "CREATE TABLE t (a)") + "\n" + wrapInFence("sql", "SELECT 1"): passes,
		"Here it is:\nSELECT 1;":                                                         passes,
		"A `SELECT` is enough, so run `SELECT 1` on it.":                                 passes,
		wrapInFence("sql", "SELECT 2") + "\n" + wrapInFence("sql", "SELECT 1"):           "missing",
	})
	requireVerdicts(t, newPythonCheck("", "\nassert double(2) == 4"), map[string]string{
		install + wrapInFence("py title=double.py", correctDouble): passes,
		install + wrapInFence("", correctDouble):                   passes,
		"'''\nTitle\n~~~~~\n'''\n" + correctDouble:                 passes,
	})
}
