package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/market"
)

// taskGroup is one file of tasks that share a category and a kind of check.
type taskGroup struct {
	name     string
	Category string           `yaml:"category"`
	Kind     market.CheckKind `yaml:"kind"`
	// Schema is the database that a SQL task shows, and Rows the data that only the judge has.
	Schema string           `yaml:"schema"`
	Rows   string           `yaml:"rows"`
	Tasks  []taskDefinition `yaml:"tasks"`
}

// taskDefinition is a task as the YAML files define it.
type taskDefinition struct {
	ID       string `yaml:"id"`
	Question string `yaml:"ask"`
	// CorrectAnswer is a correct answer. CheapMistake and ExpensiveMistake, if set, are that stand-in's wrong answer.
	CorrectAnswer    string `yaml:"right"`
	CheapMistake     string `yaml:"cheap"`
	ExpensiveMistake string `yaml:"dear"`
	// Ordered makes the order of a query's rows significant.
	Ordered bool `yaml:"ordered"`
	// Example is the Python that the public check runs. The judge runs Tests after it.
	Example string `yaml:"example"`
	Tests   string `yaml:"tests"`
	// Files is the project of a command task.
	Files map[string]string `yaml:"files"`
}

const (
	testFile    = "test_project.py"
	testCommand = "python3 -m unittest"

	templateTokens = 40  // a system prompt and a chat template
	thinkingTokens = 200 // the expensive stand-in's reasoning
)

// buildTask converts a definition to a task with its prompt, checks and answers.
func (t *taskGroup) buildTask(e taskDefinition) (pack.Task, error) {
	task := pack.Task{ID: t.name + "/" + e.ID, Category: t.Category, Verifier: market.Check{Kind: t.Kind}}
	var instructions, language string
	switch t.Kind {
	case market.CheckExact, market.CheckNumber:
		instructions = "Reply with the answer alone: no units, quotes or explanation."
		task.Verifier.Expected = e.CorrectAnswer
	case market.CheckSQL:
		instructions, language = "Reply with one SQLite query for this database.\n"+wrapInFence("sql", t.Schema), "sql"
		task.Checks = &market.Check{Kind: t.Kind, Setup: t.Schema}
		task.Verifier = market.Check{Kind: t.Kind, Setup: t.Schema + t.Rows, Expected: e.CorrectAnswer, Ordered: e.Ordered}
	case market.CheckJSONSchema:
		schema, err := json.Marshal(inferTypeSchema(json.RawMessage(e.CorrectAnswer)))
		if err != nil {
			return task, err
		}
		instructions = "Reply with JSON alone."
		task.Checks = &market.Check{Kind: t.Kind, Schema: schema}
		task.Verifier.Schema = json.RawMessage(`{"const": ` + e.CorrectAnswer + `}`)
	case market.CheckPython:
		instructions, language = "Reply with one block of Python that uses only the standard library. For example:\n"+wrapInFence("python", e.Example), "python"
		task.Checks = &market.Check{Kind: t.Kind, After: "\n" + e.Example + "\n"}
		task.Verifier.After = task.Checks.After + e.Tests + "\n"
	case market.CheckCommand:
		public := newProjectCheck(e.Files, e.Example)
		task.Checks, task.Verifier = &public, newProjectCheck(e.Files, e.Example+e.Tests)
		instructions = "`" + testCommand + "` must pass. Reply with each changed file in full, in the form used here.\n"
		for _, name := range slices.Sorted(maps.Keys(public.Files)) {
			instructions += "\nFILE: " + name + "\n" + wrapInFence("python", public.Files[name])
		}
	default:
		return task, fmt.Errorf("unknown kind %q", t.Kind)
	}
	task.Text = strings.TrimSpace(e.Question) + "\n\n" + instructions

	answer := func(mistake string, thinking int64) pack.Answer {
		text := cmp.Or(mistake, e.CorrectAnswer)
		if language != "" {
			text = wrapInFence(language, text)
		}
		return pack.Answer{Text: text, InputTokens: pack.EstimateTokens(task.Text) + templateTokens, OutputTokens: pack.EstimateTokens(text) + thinking}
	}
	task.Answers = map[string]pack.Answer{CheapModel: answer(e.CheapMistake, 0), ExpensiveModel: answer(e.ExpensiveMistake, thinkingTokens)}
	return task, nil
}

func wrapInFence(language, code string) string {
	return "```" + language + "\n" + strings.TrimSpace(code) + "\n```"
}

// newProjectCheck returns a check that runs the statements as a unit test of the files.
func newProjectCheck(files map[string]string, statements string) market.Check {
	const indent = "\n        "
	files = maps.Clone(files)
	files[testFile] = "import unittest\n\nclass ProjectTest(unittest.TestCase):\n    def test_project(self):" +
		indent + strings.ReplaceAll(strings.TrimSpace(statements), "\n", indent) + "\n"
	return market.Check{Kind: market.CheckCommand, Files: files, Protected: []string{testFile}, Command: testCommand}
}

// typeSchema is a JSON Schema with a value's keys and types, but none of its data.
type typeSchema struct {
	Type       string                `json:"type"`
	Properties map[string]typeSchema `json:"properties,omitempty"`
	Required   []string              `json:"required,omitempty"`
	Items      *typeSchema           `json:"items,omitempty"`
}

// inferTypeSchema infers the schema of a JSON value. An array's first item determines its item schema.
func inferTypeSchema(value json.RawMessage) typeSchema {
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case string(value) == "null":
		return typeSchema{Type: "null"}
	case json.Unmarshal(value, &object) == nil:
		s := typeSchema{Type: "object", Properties: map[string]typeSchema{}, Required: slices.Sorted(maps.Keys(object))}
		for key, member := range object {
			s.Properties[key] = inferTypeSchema(member)
		}
		return s
	case json.Unmarshal(value, &array) == nil:
		if len(array) == 0 {
			return typeSchema{Type: "array"}
		}
		return typeSchema{Type: "array", Items: new(inferTypeSchema(array[0]))}
	case json.Unmarshal(value, new(string)) == nil:
		return typeSchema{Type: "string"}
	case json.Unmarshal(value, new(bool)) == nil:
		return typeSchema{Type: "boolean"}
	}
	return typeSchema{Type: "number"}
}
