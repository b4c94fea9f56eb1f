package builtin

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

func needsPrograms(kind market.CheckKind) bool {
	return kind == market.CheckPython || kind == market.CheckCommand
}

func TestEachAnswerGetsItsStatedVerdict(t *testing.T) {
	groups, err := readTaskGroups()
	require.NoError(t, err)
	for _, group := range groups {
		t.Run(group.name, func(t *testing.T) {
			t.Parallel()
			if needsPrograms(group.Kind) {
				testenv.RequireProgram(t, "bwrap")
				testenv.RequireProgram(t, "python3")
			}
			for _, e := range group.Tasks {
				task, err := group.buildTask(e)
				require.NoError(t, err)
				expect := func(pass bool, check market.Check, answer string) {
					verdict, err := verifier.Verify(t.Context(), check, answer)
					require.NoError(t, err, task.ID)
					require.Equal(t, pass, verdict.Pass, "%s\n%s\n%s", task.ID, answer, verdict.Output)
				}
				mistakes := map[string]bool{}
				mistakes[task.Answers[CheapModel].Text] = e.CheapMistake != ""
				mistakes[task.Answers[ExpensiveModel].Text] = e.ExpensiveMistake != ""
				e.ExpensiveMistake = ""
				correctTask, err := group.buildTask(e)
				require.NoError(t, err)
				correctAnswer := correctTask.Answers[ExpensiveModel].Text

				expect(true, task.Verifier, correctAnswer)
				if task.Checks != nil {
					expect(true, *task.Checks, correctAnswer)
				}
				for answer, wrong := range mistakes {
					if wrong {
						expect(false, task.Verifier, answer)
					} else {
						require.Equal(t, correctAnswer, answer)
					}
				}
			}
		})
	}
}

func TestTasksFormValidPack(t *testing.T) {
	tasks, err := LoadTasks()
	require.NoError(t, err)
	var file bytes.Buffer
	texts, selfContained := map[string]bool{}, 0
	for _, task := range tasks {
		require.NoError(t, json.NewEncoder(&file).Encode(task))
		texts[task.Text] = true
		if !needsPrograms(task.Verifier.Kind) {
			selfContained++
		}
		for _, model := range Models() {
			require.Positive(t, task.Answers[model.Name].OutputTokens, task.ID)
		}
	}
	path := filepath.Join(t.TempDir(), "built-in.jsonl")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	_, err = pack.Load(path)
	require.NoError(t, err)
	require.Len(t, texts, len(tasks))
	require.GreaterOrEqual(t, len(tasks), 150)
	require.Greater(t, selfContained, len(tasks)*3/4)
}

func TestInferTypeSchemaOmitsData(t *testing.T) {
	schema, err := json.Marshal(inferTypeSchema([]byte(`[{"id": 7, "tags": [], "name": "x", "on": true, "gone": null}]`)))
	require.NoError(t, err)
	require.JSONEq(t, `{"type": "array", "items": {"type": "object", "required": ["gone", "id", "name", "on", "tags"], "properties": {
		"id": {"type": "number"}, "tags": {"type": "array"}, "name": {"type": "string"}, "on": {"type": "boolean"}, "gone": {"type": "null"}}}}`, string(schema))
}
