// Package builtin is the practice market's own pack, and the two stand-in models that answer it.
//
// The tasks and all the answers, right and wrong, are model-written. The stand-ins are not real models:
// their token counts are estimated from the length of the text.
package builtin

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v4"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/pack"
)

// The names of the stand-in models.
const (
	CheapModel     = "practice-cheap"
	ExpensiveModel = "practice-dear"
)

//go:embed tasks/*.yaml
var files embed.FS

// Models returns the stand-ins and their prices, which are like those of a small and a large hosted model.
func Models() []config.Model {
	standIn := func(name string, input, output decimal.Decimal) config.Model {
		return config.Model{
			Name: name, Provider: config.PracticeProvider, MaxOutputTokens: 4096,
			InputUSDPerMTok: input, OutputUSDPerMTok: output, CacheReadUSDPerMTok: input, CacheWriteUSDPerMTok: input,
		}
	}
	return []config.Model{
		standIn(CheapModel, decimal.New(25, -2), decimal.New(125, -2)),
		standIn(ExpensiveModel, decimal.New(3, 0), decimal.New(15, 0)),
	}
}

// LoadTasks returns the pack, always in the same order.
func LoadTasks() ([]pack.Task, error) {
	groups, err := readTaskGroups()
	if err != nil {
		return nil, err
	}
	var tasks []pack.Task
	for _, t := range groups {
		for _, e := range t.Tasks {
			task, err := t.buildTask(e)
			if err != nil {
				return nil, fmt.Errorf("built-in task %s: %w", task.ID, err)
			}
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}

func readTaskGroups() ([]taskGroup, error) {
	names, err := fs.Glob(files, "tasks/*.yaml")
	if err != nil {
		return nil, err
	}
	groups := make([]taskGroup, len(names))
	for i, name := range names {
		source, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(source, &groups[i]); err != nil {
			return nil, fmt.Errorf("built-in %s: %w", name, err)
		}
		groups[i].name = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return groups, nil
}
