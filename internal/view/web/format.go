package web

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"html/template"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
)

// templateFuncs are the templates' functions. Text from a market, a model or an error must pass through
// text or line: html/template escapes markup, but not secrets, control characters or bidi overrides.
var templateFuncs = template.FuncMap{
	"text": sanitizeText, "line": sanitizeLine, "diffParts": splitDiff,
	"usd": format.USD, "percent": format.Percent, "sign": getSignClass, "span": formatDuration, "key": hashKey, "outcome": formatOutcome,
	// The templates pass these several kinds of integer and of string.
	"count": func(n reflect.Value) string { return humanize.Comma(n.Int()) },
	"words": func(name reflect.Value) string { return humanizeName(name.String()) },
	"tone":  func(name reflect.Value) string { return getToneClass(name.String()) },
	"rate": func(part, whole int) string {
		return format.Percent(decimal.NewFromInt(int64(part)).Div(decimal.NewFromInt(int64(max(whole, 1)))))
	},
	"join": func(names []string) string { return strings.Join(names, ", ") },
	"next": func(i int) int { return i + 1 },
	"tabs": func() []tab { return tabs },
	"usage": func(t *runner.Transcript) string {
		return humanizeName(t.State) + ": " + record.Usage{Rounds: t.Rounds, Continuations: t.Continuations, Tokens: t.Tokens, CostUSD: t.CostUSD}.String()
	},
}

// sanitizeText and sanitizeLine redact first, because escaping or truncation could make a secret unrecognizable.
func sanitizeText(untrusted string) string { return format.SanitizeText(secret.Redact(untrusted)) }

func sanitizeLine(width int, untrusted string) string {
	return format.SanitizeLine(secret.Redact(untrusted), width)
}

func formatCount(n int) string { return humanize.Comma(int64(n)) }

func humanizeName[S ~string](name S) string { return strings.ReplaceAll(string(name), "_", " ") }

// hashKey returns a digest for an element's ID or an ETag.
func hashKey(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// getToneClass returns the CSS class of a state, a result or a decision.
func getToneClass(name string) string {
	switch name {
	case string(control.Running), string(market.Pass):
		return "good"
	case string(market.Fail), string(control.Parked):
		return "bad"
	case string(control.Paused), string(control.BudgetReached):
		return "warn"
	case "", "ACCEPT":
		return "accent"
	}
	return "faint"
}

func getSignClass(usd decimal.Decimal) string { return [...]string{"bad", "", "good"}[usd.Sign()+1] }

const day = 24 * time.Hour

func formatDuration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", max(d, 0).Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 2*day:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// gauge is a bar that shows Used as a share of Limit.
type gauge struct {
	// ConfigKey is the limit's setting.
	Name, ConfigKey   string
	Used, Limit, Tone string
	Advice            string
	Share             percent
}

func getPercentage(part, whole decimal.Decimal) percent {
	if !whole.IsPositive() {
		return 0
	}
	return percent(100 * part.Div(whole).InexactFloat64())
}
