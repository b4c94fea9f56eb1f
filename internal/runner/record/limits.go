package record

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
)

// Limit names the limit that ended a run.
type Limit string

// The limits.
const (
	Continuations Limit = "continuations"
	Rounds        Limit = "rounds"
	Tokens        Limit = "tokens"
	Time          Limit = "time"
	Cost          Limit = "cost"
)

// Limits bounds a run.
type Limits struct {
	Continuations int           `json:"continuations"`
	Rounds        int           `json:"rounds"`
	Tokens        int64         `json:"tokens"`
	Time          time.Duration `json:"time"`
	// CostUSD bounds a goal. A market attempt is bounded by its hold.
	CostUSD     decimal.Decimal `json:"costUsd"`
	GateRetries int             `json:"gateRetries"`
}

var tiers = map[config.Tier]Limits{
	config.Light:  {Continuations: 3, Rounds: 12, Tokens: 80_000, Time: 30 * time.Minute},
	config.Medium: {Continuations: 10, Rounds: 30, Tokens: 500_000, Time: 2 * time.Hour},
	config.Heavy:  {Continuations: 30, Rounds: 100, Tokens: 3_000_000, Time: 6 * time.Hour},
}

// ResolveLimits returns a run's limits. In increasing precedence: the tier, the individual limits in run, and settings.
func ResolveLimits(run config.Run, settings map[string]string) (Limits, error) {
	for key, value := range settings {
		if err := setters[key](&run, value); err != nil {
			return Limits{}, err
		}
	}
	tier := tiers[cmp.Or(run.Tier, config.Light)]
	return Limits{
		Continuations: *cmp.Or(run.MaxContinuations, &tier.Continuations),
		Rounds:        *cmp.Or(run.MaxRounds, &tier.Rounds),
		Tokens:        *cmp.Or(run.MaxTokens, &tier.Tokens),
		Time:          *cmp.Or(run.MaxTime, &tier.Time),
		CostUSD:       run.MaxCostUSD,
		GateRetries:   run.GateRetries,
	}, nil
}

func (l Limits) String() string {
	return fmt.Sprintf("%s, %s (%d a gate), %d tokens, %s", format.Plural(l.Rounds, "round"), format.Plural(l.Continuations, "continuation"), l.GateRetries, l.Tokens, format.Duration(l.Time))
}

// Equal reports whether l and other are the same limits.
func (l Limits) Equal(other Limits) bool {
	return l.String() == other.String() && l.CostUSD.Equal(other.CostUSD)
}

// setters has the parser of each per-run setting, by its key under `run` in the config.
var setters = map[string]func(run *config.Run, value string) error{
	"tier": func(run *config.Run, value string) error {
		run.Tier = config.Tier(strings.ToLower(value))
		if _, ok := tiers[run.Tier]; !ok {
			return fmt.Errorf("%q is not a tier: use light, medium or heavy", value)
		}
		return nil
	},
	"maxContinuations": newCountSetter(func(run *config.Run, n int) { run.MaxContinuations = &n }),
	"maxRounds":        newCountSetter(func(run *config.Run, n int) { run.MaxRounds = &n }),
	"maxTokens":        newCountSetter(func(run *config.Run, n int) { run.MaxTokens = new(int64(n)) }),
	"gateRetries":      newCountSetter(func(run *config.Run, n int) { run.GateRetries = n }),
	"maxTime": func(run *config.Run, value string) error {
		d, err := time.ParseDuration(value)
		if err != nil || d < 0 {
			return fmt.Errorf("%q is not a length of time: write it as 90s, 45m or 2h", value)
		}
		run.MaxTime = &d
		return nil
	},
	"maxCostUsd": func(run *config.Run, value string) (err error) {
		run.MaxCostUSD, err = decimal.NewFromString(strings.TrimPrefix(value, "$"))
		if err != nil || run.MaxCostUSD.IsNegative() || strings.ContainsAny(value, "eE") {
			return fmt.Errorf("%q is not an amount: write it as 2.50", value)
		}
		return nil
	},
}

func newCountSetter(set func(run *config.Run, n int)) func(*config.Run, string) error {
	return func(run *config.Run, value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < 0 || n > math.MaxInt32 {
			return fmt.Errorf("%q is not a count: write it in digits alone, as 40", value)
		}
		set(run, n)
		return nil
	}
}

// ParseSetting validates a per-run setting, and returns its canonical key. key may be the config's (run.maxRounds), the flag's (max-rounds)
// or the limit's (rounds).
func ParseSetting(key, value string) (string, error) {
	normalizeKey := func(key string) string {
		key = strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(key))
		return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(key, "run."), "max"), "usd")
	}
	for name, set := range setters {
		if normalizeKey(name) == normalizeKey(key) {
			return name, set(new(config.Run), value)
		}
	}
	return "", fmt.Errorf("%q is not a limit: use one of %s", key, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
}
