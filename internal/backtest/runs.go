package backtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/starlark"
	"github.com/autoagent/autoagent/strategy"
)

// maxRuns limits a grid, since all its runs are in memory at once.
const maxRuns = 100

// maxModelNames limits the distinct model names of a tape.
const maxModelNames = 10_000

// maxLoggedScriptErrors is the number of a CUSTOM script's errors that a run logs. The report counts every skipped prompt.
const maxLoggedScriptErrors = 5

// Run is one set of settings to replay a tape under.
type Run struct {
	// Varied lists its swept settings other than the strategy, such as "maxCostPerDayUsd=5".
	Varied []string
	Config *config.Config
}

// Label names the run in reports.
func (r Run) Label() string {
	return strings.Join(append([]string{string(r.Config.Strategy)}, r.Varied...), " ")
}

// BuildRuns lists the runs of a grid: each value of each sweep, given as KEY=a,b,c, and with compare each strategy.
// CUSTOM is compared only where the config has a script.
func BuildRuns(cfg *config.Config, compare bool, sweeps []string) ([]Run, error) {
	if compare {
		var names []string
		for _, name := range config.Strategies {
			if name != config.CustomStrategy || cfg.Custom.Script != "" {
				names = append(names, string(name))
			}
		}
		sweeps = append(slices.Clone(sweeps), "strategy="+strings.Join(names, ","))
	}
	runs, swept := []Run{{Config: cfg}}, map[string]bool{}
	for _, sweep := range sweeps {
		key, list, _ := strings.Cut(sweep, "=")
		key = strings.TrimSpace(key)
		values := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		switch {
		case len(values) == 0:
			return nil, fmt.Errorf("the sweep %q has no values: write it like maxCostPerDayUsd=2,5,10", sweep)
		case swept[strings.ToLower(key)]:
			return nil, fmt.Errorf("%s is varied twice: give all its values at once", key)
		case len(runs)*len(values) > maxRuns:
			return nil, fmt.Errorf("that makes over %d runs: sweep fewer values", maxRuns)
		}
		swept[strings.ToLower(key)] = true
		var next []Run
		for _, run := range runs {
			for _, value := range values {
				varied, err := run.withSetting(key, strings.TrimSpace(value))
				if err != nil {
					return nil, err
				}
				next = append(next, varied)
			}
		}
		runs = next
	}
	return runs, nil
}

func (r Run) withSetting(key, value string) (Run, error) {
	cfg, err := r.Config.WithValue(key, value)
	if strings.EqualFold(key, "strategy") {
		return Run{r.Varied, cfg}, err
	}
	return Run{append(slices.Clone(r.Varied), key+"="+value), cfg}, err
}

// ReplayTape replays a tape under each run, in one pass and with only the open prompts in memory. name identifies the tape in
// errors, and log receives a CUSTOM script's errors. An invalid tape gives a *jsonl.Error, and an invalid script a *strategy.ScriptError.
func ReplayTape(ctx context.Context, name string, tape io.Reader, runs []Run, log zerolog.Logger) (*Report, error) {
	replays, lines := make([]*Replay, len(runs)), &lineCounter{references: map[*Line]int{}}
	for i, run := range runs {
		var opts strategy.Options
		var err error
		// The script is read once, so that an edit cannot change a replay half way.
		if script := run.Config.Custom.Script; run.Config.Strategy == config.CustomStrategy && script != "" {
			// Virtual days pass in a second, so the evaluator's own rate limit on errors is not enough.
			opts.Log = log.Level(zerolog.ErrorLevel).Sample(&zerolog.BurstSampler{Burst: maxLoggedScriptErrors, Period: time.Hour})
			file, err := starlark.Open(script, log.Level(zerolog.InfoLevel))
			if err != nil {
				return nil, err
			}
			opts.Custom = file.Decide
		}
		if replays[i], err = NewReplay(run.Label(), run.Config, opts); err != nil {
			return nil, err
		}
		replays[i].lineCounter = lines
	}
	models := map[string]bool{}
	err := ReadTape(name, tape, func(line *Line) error {
		for model := range line.Outcomes {
			models[model] = true
		}
		for _, replay := range replays {
			replay.PostLine(line)
		}
		switch {
		case len(models) > maxModelNames:
			return fmt.Errorf("the tape has outcomes for over %d models: key each outcome by its model name", maxModelNames)
		case estimateRetainedBytes(replays, lines) > maxRetainedBytes:
			return errTooLarge
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	report := &Report{Tape: filepath.Base(name), Models: slices.Sorted(maps.Keys(models))}
	for _, replay := range replays {
		report.Results = append(report.Results, replay.Finish())
	}
	return report, nil
}
