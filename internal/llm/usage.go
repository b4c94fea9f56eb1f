package llm

import (
	"math"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/config"
)

const (
	// maxPlausibleTokens exceeds every model's context window, so a larger count is invalid.
	maxPlausibleTokens = 50_000_000
	// maxBytesPerToken exceeds the token length of every tokenizer.
	maxBytesPerToken = 256
	// bytesPerToken is a typical ratio, used for estimates and never for billing.
	bytesPerToken = 4
)

// Cost prices each token once, at its bucket's rate.
func (u Usage) Cost(m *config.Model) decimal.Decimal {
	return decimal.Sum(m.Cost(u.Input, u.Output),
		m.CacheReadUSDPerMTok.Mul(decimal.New(u.CacheRead, -6)),
		m.CacheWriteUSDPerMTok.Mul(decimal.New(u.CacheWrite, -6)))
}

// isPlausible reports whether the counts are consistent with a reply of outputBytes.
func (u Usage) isPlausible(outputBytes int) bool {
	return u.Input >= 0 && u.TotalInput() > 0 && u.Output*maxBytesPerToken >= int64(outputBytes)
}

// tokenCountParser reads token counts, and records whether any was malformed.
type tokenCountParser struct {
	// reports are the usage objects of one reply, latest first.
	reports     []gjson.Result
	isMalformed bool
}

// parseCount returns the first positive count at any of paths, which are different servers' names for one field.
func (c *tokenCountParser) parseCount(paths ...string) int64 {
	for _, report := range c.reports {
		for _, path := range paths {
			switch n := report.Get(path); {
			case n.Type == gjson.Null:
			case n.Type != gjson.Number, n.Num < 0, n.Num > maxPlausibleTokens, n.Num != math.Trunc(n.Num):
				c.isMalformed = true
			case n.Num > 0:
				return int64(n.Num)
			}
		}
	}
	return 0
}

// parseAnthropicUsage parses Anthropic's counts, which are disjoint and include thinking in the output.
func parseAnthropicUsage(latest, first gjson.Result) (Usage, bool) {
	c := tokenCountParser{reports: []gjson.Result{latest, first}}
	u := Usage{
		Input: c.parseCount("input_tokens"), Output: c.parseCount("output_tokens"),
		CacheRead: c.parseCount("cache_read_input_tokens"), CacheWrite: c.parseCount("cache_creation_input_tokens"),
	}
	return u, !c.isMalformed && latest.Get("output_tokens").Type == gjson.Number
}

// parseOpenAIUsage converts an OpenAI-format usage object to disjoint counts. At OpenAI, prompt_tokens includes cached tokens and
// completion_tokens includes reasoning. Other servers exclude either, and total_tokens then exceeds their sum.
func parseOpenAIUsage(report gjson.Result) (Usage, bool) {
	c := tokenCountParser{reports: []gjson.Result{report}}
	prompt, total := c.parseCount("prompt_tokens"), c.parseCount("total_tokens")
	reasoning := c.parseCount("completion_tokens_details.reasoning_tokens", "reasoning_tokens")
	u := Usage{
		Output:    c.parseCount("completion_tokens"),
		CacheRead: c.parseCount("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens"),
		CacheWrite: c.parseCount("prompt_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_creation_tokens",
			"prompt_tokens_details.cache_creation_input_tokens", "cache_creation_input_tokens"),
	}
	cached := u.CacheRead + u.CacheWrite
	u.Input = prompt - cached

	switch uncountedTokens := total - prompt - u.Output; {
	case total > 0 && uncountedTokens < 0:
		return u, false
	case uncountedTokens > 0 && uncountedTokens == cached && uncountedTokens != reasoning:
		u.Input = prompt
	case uncountedTokens > 0:
		u.Output += uncountedTokens
	case reasoning > u.Output:
		u.Output += reasoning
	}
	return u, !c.isMalformed && report.Get("completion_tokens").Type == gjson.Number
}

// parseUSD parses a JSON number or string as an exact amount from $0 to $10,000.
func parseUSD(value gjson.Result) (decimal.Decimal, bool) {
	const maxLength, minExponent = 40, -40
	text := value.Raw
	if value.Type == gjson.String {
		text = value.Str
	}
	if len(text) > maxLength {
		return decimal.Zero, false
	}
	// Check the exponent first: arithmetic on 1e999999999 would not terminate.
	amount, err := decimal.NewFromString(text)
	if err != nil || amount.Exponent() < minExponent || amount.Exponent() > 0 || amount.IsNegative() || amount.GreaterThan(decimal.New(10_000, 0)) {
		return decimal.Zero, false
	}
	return amount, true
}
