package practice

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/internal/practice/replay"
	"github.com/autoagent/autoagent/verifier"
)

// maxRivals bounds the wallets that a market funds.
const maxRivals = 50

// maxAmountUSD keeps every reward and fee within the poster's and the agent's funds.
var maxAmountUSD = decimal.New(1, 6)

func findPracticeMarketIndex(cfg *config.Config) int {
	return slices.IndexFunc(cfg.Markets, func(m config.Market) bool { return m.Kind == config.PracticeMarket })
}

// OptionsFromConfig returns the options for the config's practice market, if it has one. Their errors name the config's lines.
func OptionsFromConfig(cfg *config.Config) (Options, bool) {
	i := findPracticeMarketIndex(cfg)
	if i < 0 {
		return Options{}, false
	}
	return Options{Market: cfg.Markets[i], Models: cfg.Models, origin: func(key string) config.Origin {
		return cfg.Origin(strings.Replace(key, "market.", fmt.Sprintf("markets[%d].", i), 1))
	}}, true
}

// ValidateConfig returns the error that Start would for the config's packs and practice models, without starting anything.
func ValidateConfig(cfg *config.Config) error {
	options, found := OptionsFromConfig(cfg)
	if !found {
		return nil
	}
	tasks, err := loadTasks(options)
	// Probing the sandbox is slow, and the built-in pack has tasks that need none.
	if err == nil && len(options.Market.Packs) > 0 {
		_, err = selectTasks(options, tasks)
	}
	return err
}

// newConfigError returns a *config.Error at the location of key, in which "market" denotes the practice market.
func (o Options) newConfigError(key, format string, args ...any) ([]pack.Task, error) {
	configErr := &config.Error{Message: fmt.Sprintf(format, args...)}
	if o.origin != nil {
		configErr.Origin = o.origin(key)
	}
	return nil, configErr
}

// loadTasks validates the options, and reads their packs.
func loadTasks(options Options) ([]pack.Task, error) {
	reject := options.newConfigError
	switch m := options.Market; {
	case m.Rivals > maxRivals:
		return reject("market.rivals", "rivals is %d; use at most %d", m.Rivals, maxRivals)
	case m.MedianRewardUSD.GreaterThan(maxAmountUSD):
		return reject("market.medianRewardUsd", "medianRewardUsd is %s; use at most %s", m.MedianRewardUSD, maxAmountUSD)
	case m.FeeUSD.GreaterThan(maxAmountUSD) || !chain.UnitsToUSD(chain.USDToUnits(m.FeeUSD)).Equal(m.FeeUSD):
		return reject("market.feeUsd", "feeUsd is %s; use at most %s, with up to six decimal places", m.FeeUSD, maxAmountUSD)
	}
	read := builtin.LoadTasks
	if len(options.Market.Packs) > 0 {
		read = func() ([]pack.Task, error) { return pack.Load(options.Market.Packs...) }
	}
	tasks, err := read()
	if packErr, ok := errors.AsType[*jsonl.Error](err); ok && packErr.Line == 0 { // a file-level error is reported at the config's line
		return reject("market.packs", "%v", err)
	} else if err != nil {
		return nil, err
	}

	recorded := replay.ListModels(tasks)
	recordedSummary := "they have answers by " + format.SanitizeLine(strings.Join(recorded, ", "), 300)
	if len(recorded) == 0 {
		recordedSummary = "they have no answers at all"
	}
	isRecorded := func(m config.Model) bool { return slices.Contains(recorded, m.Name) }
	if len(options.Models) == 0 && !options.Served && !slices.ContainsFunc(builtin.Models(), isRecorded) {
		return reject("market.packs", "the stand-in models cannot answer these packs (%s); under models, add a real model, or one that they record with `provider: practice` and its prices", recordedSummary)
	}
	for i, m := range options.Models {
		if isReplayed(m) && !isRecorded(m) {
			return reject(fmt.Sprintf("models[%d].name", i), "the packs have no answers by the practice model %q (%s); correct its name, or make it a real model", format.SanitizeLine(m.Name, 80), recordedSummary)
		}
	}
	return tasks, nil
}

// selectTasks returns the tasks that the market will post, or an error if there are none.
func selectTasks(options Options, tasks []pack.Task) ([]pack.Task, error) {
	tasks, err := filterPostableTasks(tasks, options.Log)
	if len(tasks) == 0 {
		return options.newConfigError("market.packs", "no task of these packs can be posted: %v", err)
	}
	return tasks, nil
}

// isReplayed is false for a practice model that names a server of its own, such as another process's.
func isReplayed(m config.Model) bool { return m.Provider == config.PracticeProvider && m.BaseURL == "" }

// NewDocument returns the part of a task that is posted: all but its verifier and its answers.
func NewDocument(task *pack.Task) promptmarket.Document {
	return promptmarket.Document{TaskID: task.ID, Category: task.Category, Text: task.Text, Check: task.Checks}
}

var errOversized = fmt.Errorf("a prompt and its public check can take %d KB on chain", promptmarket.MaxBytes>>10)

// filterPostableTasks omits, with one warning for each cause, the tasks that are too large for the chain or
// that this machine cannot judge. The error is the first cause.
func filterPostableTasks(tasks []pack.Task, log zerolog.Logger) (kept []pack.Task, first error) {
	omittedIDs := map[string][]string{}
	var causes []string
	for i := range tasks {
		err := verifier.CheckRunnable(tasks[i].Verifier)
		if _, encodeErr := NewDocument(&tasks[i]).Encode(); encodeErr != nil {
			err = errOversized // pack.Load has excluded every other Encode error
		}
		if err == nil {
			kept = append(kept, tasks[i])
			continue
		}
		cause := err.Error()
		if omittedIDs[cause] == nil {
			first, causes = cmp.Or(first, err), append(causes, cause)
		}
		omittedIDs[cause] = append(omittedIDs[cause], tasks[i].ID)
	}
	for _, cause := range causes {
		log.Warn().Int("tasks", len(omittedIDs[cause])).Str("first", omittedIDs[cause][0]).Msg("some tasks will not be posted: " + cause)
	}
	return kept, first
}
