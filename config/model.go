package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// Provider names the API that a model is reached through.
type Provider string

// The providers.
const (
	OpenAI           Provider = "openai"
	Anthropic        Provider = "anthropic"
	OpenRouter       Provider = "openrouter"
	PracticeProvider Provider = "practice"
)

// Model is one language model and its prices.
type Model struct {
	Name        string   `key:"name"`
	Provider    Provider `key:"provider" default:"openai" edit:"limit"`
	BaseURL     string   `key:"baseUrl" is:"url" edit:"limit"`
	BaseURLEnv  string   `key:"baseUrlEnv" is:"variable"`
	BaseURLFile string   `key:"baseUrlFile" is:"secretFile"`
	APIKeyEnv   string   `key:"apiKeyEnv" is:"variable"`
	APIKeyFile  string   `key:"apiKeyFile" is:"secretFile"`

	InputUSDPerMTok      decimal.Decimal `key:"inputUsdPerMTok" is:"tokenPrice" edit:"limit"`
	OutputUSDPerMTok     decimal.Decimal `key:"outputUsdPerMTok" is:"tokenPrice" edit:"limit"`
	CacheReadUSDPerMTok  decimal.Decimal `key:"cacheReadUsdPerMTok" is:"tokenPrice" edit:"limit"`
	CacheWriteUSDPerMTok decimal.Decimal `key:"cacheWriteUsdPerMTok" is:"tokenPrice" edit:"limit"`
	// Unpriced is set on an OpenRouter model whose prices are still to be read from the provider.
	Unpriced bool

	MaxOutputTokens int64 `key:"maxOutputTokens" default:"4096" is:"positive" edit:"limit"`
	// ExtraBody is added to each request. Its keys keep their case.
	ExtraBody map[string]json.RawMessage `key:"extraBody"`

	// keyDigest is the hash of APIKeyFile's content at load time, so that a rotated key counts as a change to the model.
	keyDigest [sha256.Size]byte
}

// minTokenPriceUSD separates the two units. A price for a million tokens is above it (the cheapest cache reads cost
// a few tenths of a cent), and a price for one token is below it unless a million cost $1,000.
var minTokenPriceUSD = decimal.New(1, -3)

// checkTokenPrice rejects a price that was given per token, at which no budget would ever bind.
func checkTokenPrice(price decimal.Decimal) error {
	if price.IsZero() || !price.LessThan(minTokenPriceUSD) {
		return nil
	}
	fix := "write " + price.Shift(6).String()
	if fromPerThousand := price.Shift(3); fromPerThousand.GreaterThanOrEqual(decimal.New(1, -2)) {
		fix += " (or " + fromPerThousand.String() + " if yours is per thousand tokens)"
	}
	return fmt.Errorf("%s looks like a price per token, but the unit is dollars per million tokens; %s, or 0 for a free model", price, fix)
}

// InputOverheadTokens is what a provider may add to a request's own bytes: its chat template and tool preamble.
const InputOverheadTokens = 1024

// Cost is the price of plain input and output tokens.
func (m *Model) Cost(inputTokens, outputTokens int64) decimal.Decimal {
	input := m.InputUSDPerMTok.Mul(decimal.NewFromInt(inputTokens))
	return input.Add(m.OutputUSDPerMTok.Mul(decimal.NewFromInt(outputTokens))).Shift(-6)
}

// WorstCaseCost is the maximum cost of a call: one token per request byte plus the overhead, all at the highest input price.
func (m *Model) WorstCaseCost(requestBytes int, outputLimit int64) decimal.Decimal {
	maxInputPrice := decimal.Max(m.InputUSDPerMTok, m.CacheReadUSDPerMTok, m.CacheWriteUSDPerMTok)
	input := maxInputPrice.Mul(decimal.NewFromInt(int64(requestBytes) + InputOverheadTokens))
	return input.Add(m.OutputUSDPerMTok.Mul(decimal.NewFromInt(outputLimit))).Shift(-6)
}

// Model finds a model by its name.
func (c *Config) Model(name string) (Model, bool) {
	i := slices.IndexFunc(c.Models, func(m Model) bool { return m.Name == name })
	if i < 0 {
		return Model{}, false
	}
	return c.Models[i], true
}

// APIKey reads the model's key. It is empty for a server that has none named for it.
func (m Model) APIKey() (string, error) {
	return ReadSecret("the API key of "+m.Name, m.APIKeyEnv, m.APIKeyFile)
}

// providerDefaults holds each provider's default base URL and API key variable.
var providerDefaults = map[Provider]struct{ baseURL, keyEnv string }{
	OpenAI:     {"https://api.openai.com/v1", "OPENAI_API_KEY"},
	Anthropic:  {"https://api.anthropic.com", "ANTHROPIC_API_KEY"},
	OpenRouter: {"https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
}

func (c *Config) completeModels() error {
	seen := map[string]bool{}
	for i := range c.Models {
		m, key := &c.Models[i], entryKey("models", i)
		switch at := c.origins[key]; {
		case m.Name == "":
			return at.errorf("%s has no name; add the name that its provider knows it by", key)
		case seen[m.Name]:
			return at.errorf("two models are named %s; keep one of them", quoteValue(m.Name))
		}
		seen[m.Name] = true
		if err := checkExtraBody(key+".extraBody", m.ExtraBody); err != nil {
			return c.origins[key+".extraBody"].errorf("%v", err)
		}
		if err := cmp.Or(c.checkMutuallyExclusive(key+".apiKeyEnv", key+".apiKeyFile"), c.completePrices(m, key)); err != nil {
			return err
		}
		if apiKey, err := readSource("", m.APIKeyFile); err == nil && apiKey != "" { // APIKey reports a missing key
			m.keyDigest = sha256.Sum256([]byte(apiKey))
		}
		defaults := providerDefaults[m.Provider]
		if m.BaseURLEnv+m.BaseURLFile == "" {
			m.BaseURL = cmp.Or(m.BaseURL, defaults.baseURL)
		}
		// The default variable holds the key for the provider's own server, and must never be sent to another.
		if m.APIKeyEnv+m.APIKeyFile == "" && strings.TrimSuffix(m.BaseURL, "/") == defaults.baseURL {
			m.APIKeyEnv = defaults.keyEnv
		}
	}
	return nil
}

func (c *Config) completePrices(m *Model, key string) error {
	given := func(price string) bool { return c.origins.has(key + "." + price + "UsdPerMTok") }
	if m.Provider == OpenRouter && !slices.ContainsFunc([]string{"input", "output", "cacheRead", "cacheWrite"}, given) {
		m.Unpriced = true
		return nil
	}
	for _, price := range []string{"input", "output"} {
		if !given(price) {
			return c.origins[key].errorf("the model %s has no %sUsdPerMTok; add its price in dollars for a million tokens, or 0 if it is free", quoteValue(m.Name), price)
		}
	}
	// Assume no discount for reading a cache, and Anthropic's surcharge for writing one wherever its models are sold.
	if !given("cacheRead") {
		m.CacheReadUSDPerMTok = m.InputUSDPerMTok
	}
	if !given("cacheWrite") {
		m.CacheWriteUSDPerMTok = m.InputUSDPerMTok
		if m.Provider == Anthropic || m.Provider == OpenRouter {
			m.CacheWriteUSDPerMTok = m.InputUSDPerMTok.Mul(decimal.New(125, -2))
		}
	}
	return nil
}
