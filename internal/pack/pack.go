// Package pack reads packs: the files of tasks, with their checks and recorded answers, that feed a market.
package pack

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// Task is one line of a pack.
type Task struct {
	// ID is unique among the packs that are loaded together.
	ID string `json:"id"`
	// Category is in upper case.
	Category string `json:"category"`
	Text     string `json:"text"`
	// Verifier is the judge's check, which an agent never sees.
	Verifier market.Check `json:"verifier"`
	// Checks is the public check, if any.
	Checks *market.Check `json:"checks,omitempty"`
	// Answers are replayed by practice models, by their names.
	Answers map[string]Answer `json:"answers,omitempty"`
}

// Answer is a model's recorded reply. A pack may record its verdicts too; they are ignored,
// so that every verdict comes from a check that ran.
type Answer struct {
	Text         string `json:"text"`
	InputTokens  int64  `json:"inputTokens"`
	OutputTokens int64  `json:"outputTokens"`
}

// EstimateTokens estimates a token count from the length of text.
func EstimateTokens(text string) int64 {
	const bytesPerToken = 4
	return int64(len(text)/bytesPerToken + 1)
}

// Load reads the tasks of the packs in order. Any error is a *jsonl.Error, which names the file and line.
func Load(paths ...string) ([]Task, error) {
	var tasks []Task
	type location struct {
		path string
		line int
	}
	locations, totalBytes := map[string]location{}, 0
	for _, path := range paths {
		previousCount := len(tasks)
		err := jsonl.Read(path, func(line int, raw json.RawMessage) error {
			// All packs stay in memory together, so they share the limits of one file.
			totalBytes += len(raw)
			if totalBytes > jsonl.MaxTotalBytes || len(tasks) == jsonl.MaxRecords {
				return jsonl.ErrTooLarge
			}
			task, err := parseTask(raw)
			if err != nil {
				return err
			}
			if first, ok := locations[task.ID]; ok {
				return fmt.Errorf("the id %.80q is also on line %d of %s; give each task a unique id", task.ID, first.line, first.path)
			}
			tasks, locations[task.ID] = append(tasks, task), location{path, line}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(tasks) == previousCount {
			return nil, &jsonl.Error{Path: path, Err: errors.New("the pack has no tasks; write one JSON object on each line")}
		}
	}
	return tasks, nil
}

// taskJSON is the file representation of a Task. Checks stay raw because parseCheck decodes them more strictly.
type taskJSON struct {
	Task
	ID       scalar                `json:"id"`
	Verifier json.RawMessage       `json:"verifier"`
	Checks   json.RawMessage       `json:"checks"`
	Answers  map[string]answerJSON `json:"answers"`
	// Check detects the likeliest typo, which would silently drop the public check.
	Check json.RawMessage `json:"check"`
}

var categoryPattern = regexp.MustCompile(`^[\pL\pM\pN_ -]+$`)

func parseTask(raw json.RawMessage) (Task, error) {
	var line taskJSON
	if err := jsonl.Unmarshal(raw, &line, jsontext.AllowDuplicateNames(false)); err != nil {
		return Task{}, err
	}
	task := line.Task
	task.ID, task.Category = strings.TrimSpace(string(line.ID)), strings.ToUpper(strings.TrimSpace(norm.NFKC.String(task.Category)))
	switch {
	case task.ID == "":
		return Task{}, errors.New(`"id" is missing; give each task a unique id`)
	case task.Category == "":
		return Task{}, errors.New(`"category" is missing; give one such as "CODE" or "DATA"`)
	case !categoryPattern.MatchString(task.Category):
		return Task{}, fmt.Errorf(`"category" is %.60q; give one name of letters and digits, such as "CODE"`, line.Category)
	case strings.TrimSpace(task.Text) == "":
		return Task{}, errors.New(`"text" is missing; give the task as a model is to read it`)
	case len(task.Text) > market.MaxPromptBytes:
		return Task{}, fmt.Errorf(`"text" is larger than %d MB, the most that an agent reads`, market.MaxPromptBytes>>20)
	case isAbsent(line.Verifier):
		return Task{}, errors.New(`"verifier" is missing; give a check such as {"kind": "exact", "expected": "42"}`)
	case !isAbsent(line.Check):
		return Task{}, errors.New(`unknown field "check"; the public check is called "checks"`)
	}
	var err error
	task.Verifier, err = parseCheck(line.Verifier)
	if err != nil {
		return Task{}, fmt.Errorf(`"verifier": %w`, err)
	}
	if !isAbsent(line.Checks) {
		public, err := parseCheck(line.Checks)
		if err != nil {
			return Task{}, fmt.Errorf(`"checks": %w`, err)
		}
		task.Checks = &public
	}
	task.Answers, err = parseAnswers(line.Answers)
	return task, err
}

func isAbsent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// parseCheck rejects unknown fields, because a misspelled one would silently change verdicts.
func parseCheck(raw json.RawMessage) (market.Check, error) {
	if raw[0] != '{' {
		return market.Check{}, errors.New(`it must be one object, such as {"kind": "exact", "expected": "42"}`)
	}
	var check struct {
		market.Check
		Expected scalar `json:"expected"`
	}
	if err := jsonl.Unmarshal(raw, &check, jsonv2.RejectUnknownMembers(true)); err != nil {
		return market.Check{}, err
	}
	check.Check.Expected = string(check.Expected)
	check.Kind = market.CheckKind(strings.ToLower(strings.TrimSpace(string(check.Kind))))
	if isAbsent(check.Schema) {
		check.Schema = nil
	}
	return check.Check, verifier.Validate(check.Check)
}

type answerJSON struct {
	Text         string `json:"text"`
	InputTokens  scalar `json:"inputTokens"`
	OutputTokens scalar `json:"outputTokens"`
}

// tokenCountPattern accepts the 1200.0 and "1200" that data tools write.
var tokenCountPattern = regexp.MustCompile(`^(\d{0,9})(?:\.0+)?$`)

func parseAnswers(encoded map[string]answerJSON) (map[string]Answer, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	answers := make(map[string]Answer, len(encoded))
	for _, model := range slices.Sorted(maps.Keys(encoded)) {
		var counts [2]int64
		for i, text := range []scalar{encoded[model].InputTokens, encoded[model].OutputTokens} {
			match := tokenCountPattern.FindStringSubmatch(string(text))
			if match == nil {
				return nil, fmt.Errorf("the answer of %.80q counts %.40q tokens; give a whole number from 0 to 999999999", model, text)
			}
			counts[i], _ = strconv.ParseInt(match[1], 10, 64) // An omitted count is 0.
		}
		answers[model] = Answer{Text: encoded[model].Text, InputTokens: counts[0], OutputTokens: counts[1]}
	}
	return answers, nil
}

// scalar is a JSON string, or a JSON number with its digits preserved.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(raw []byte) error {
	if raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9' {
		*s = scalar(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(s))
}
