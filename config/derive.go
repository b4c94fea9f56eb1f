package config

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/shopspring/decimal"
)

// applyDerivedDefaults applies the derived defaults and validates the keys against each other.
func (c *Config) applyDerivedDefaults(opts Options) error {
	c.deriveDrawdown()
	c.deriveAtRisk()
	if !c.origins.has("markets") {
		f, _ := lookupField(configFields, "markets")
		if err := c.decoder().set(f.valueIn(c), f, f.key, textValue("[{kind: practice}]", Origin{})); err != nil {
			return err
		}
	}
	return cmp.Or(c.readURLs(opts), c.completeCategories(), c.completeModels(), c.completeMarkets(), c.checkMoneyKind(opts.NoModels),
		c.checkReferences(), c.checkWallet(), c.completeTelegram(opts.Offline))
}

func (c *Config) deriveDrawdown() {
	if !c.origins.has("maxDrawdownUsd") {
		c.MaxDrawdownUSD = c.StopLossUSD.Mul(decimal.NewFromInt(5))
	}
}

func (c *Config) deriveAtRisk() {
	c.StopLossCapsExposure = !c.origins.has("maxAtRiskUsd")
	if c.StopLossCapsExposure {
		c.MaxAtRiskUSD = c.MaxCostPerDayUSD
	}
}

func (c *Config) completeCategories() error {
	switch {
	case c.origins.has("categories") && len(c.Categories) == 0:
		return c.origins["categories"].errorf("categories is empty; list some, such as [CODE, DATA], or write `categories: all`")
	case slices.Contains(c.Categories, "ALL") || slices.Contains(c.Categories, "*"):
		c.Categories = nil
	}
	return nil
}

// checkMoneyKind rejects a config that mixes play money and real money. noModels allows a live config with no model.
func (c *Config) checkMoneyKind(noModels bool) error {
	for i, m := range c.Markets {
		if m.PlayMoney != c.Markets[0].PlayMoney {
			return c.origins[entryKey("markets", i)].errorf("markets mixes play money and real money, which cannot share a ledger; give each a config of its own")
		}
	}
	if c.IsPractice() {
		return nil
	}
	if len(c.Models) == 0 && !noModels {
		return c.origins["markets"].errorf("a live market needs a real model; add one under models, with its name and prices")
	}
	for i, m := range c.Models {
		if m.Provider == PracticeProvider {
			return c.origins[entryKey("models", i)+".provider"].errorf("%s is a practice model, which only replays recorded answers, and this config is live; remove it, or use a practice market", quoteValue(m.Name))
		}
	}
	return nil
}

func (c *Config) checkReferences() error {
	for _, ref := range []struct{ key, name string }{{"triage.model", c.Triage.Model}, {"run.model", c.Run.Model}} {
		if _, listed := c.Model(ref.name); ref.name != "" && len(c.Models) > 0 && !listed {
			return c.origins[ref.key].errorf("%s: %s is not under models; write the name of one that is", ref.key, quoteValue(ref.name))
		}
	}
	return nil
}

func (c *Config) checkWallet() error {
	if err := cmp.Or(c.checkMutuallyExclusive("wallet.keystore", "wallet.keyEnv", "wallet.keyFile"), c.checkMutuallyExclusive("wallet.passwordEnv", "wallet.passwordFile")); err != nil {
		return err
	}
	for _, key := range []string{"wallet.passwordEnv", "wallet.passwordFile"} {
		if at, given := c.origins[key]; given && c.Wallet.Keystore == "" {
			return at.errorf("%s unlocks a keystore, and there is none; add wallet.keystore, or remove it", key)
		}
	}
	return nil
}

// checkMutuallyExclusive returns an error if more than one of keys is set.
func (c *Config) checkMutuallyExclusive(keys ...string) error {
	if given := slices.DeleteFunc(keys, func(key string) bool { return !c.origins.has(key) }); len(given) > 1 {
		return c.origins[given[1]].errorf("%s and %s (%s) are both set; keep one of them", given[1], given[0], c.origins[given[0]])
	}
	return nil
}

// IsPractice reports whether the markets pay play money. With no markets, it reports whether no model is real.
func (c *Config) IsPractice() bool {
	if len(c.Markets) == 0 {
		return !c.HasRealModel()
	}
	return !slices.ContainsFunc(c.Markets, func(m Market) bool { return !m.PlayMoney && m.Kind != PracticeMarket })
}

// HasRealModel reports whether any model's calls cost real money.
func (c *Config) HasRealModel() bool {
	return slices.ContainsFunc(c.Models, func(m Model) bool { return m.Provider != PracticeProvider })
}

// IsSet reports whether a key, such as listen or run.tier, was given and is not just at its default.
func (c *Config) IsSet(key string) bool { return c.origins.has(key) }

// Origin says where a key, such as markets[0].packs, was given.
func (c *Config) Origin(key string) Origin { return c.origins[key] }

// WithValue returns a copy in which key has the value text, with the defaults derived from key recomputed. The key must be one
// that can be reloaded, other than models.
func (c *Config) WithValue(key, text string) (*Config, error) {
	f, known := lookupField(configFields, key)
	switch {
	case !known:
		return nil, unknownKeyError(Origin{}, key, configFields)
	case entryFields[f.key] != nil || f.onEdit == editRestart && f.key != "timezone":
		return nil, Origin{}.errorf("%s cannot be varied this way; set it in the config file", f.key)
	}
	next := *c
	next.origins = origins{}
	maps.Copy(next.origins, c.origins)
	if err := next.decoder().set(f.valueIn(&next), f, f.key, textValue(text, Origin{Override: "the command line"})); err != nil {
		return nil, err
	}
	var err error
	switch f.key {
	case "stopLossUsd":
		next.deriveDrawdown()
	case "maxCostPerDayUsd", "maxAtRiskUsd":
		next.deriveAtRisk()
	case "categories":
		err = next.completeCategories()
	}
	if err := cmp.Or(err, next.checkReferences()); err != nil {
		return nil, err
	}
	return &next, nil
}

// defaultDataDir returns the data directory under the user's state directory.
func defaultDataDir(practice bool) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil { // cron and systemd may leave HOME unset
			account, err := user.Current()
			if err != nil {
				return "", Origin{}.errorf("there is no home directory for the ledger; set dataDir, or pass --data-dir")
			}
			home = account.HomeDir
		}
		state = filepath.Join(home, cmp.Or(map[string]string{"darwin": "Library/Application Support", "windows": "AppData/Local"}[runtime.GOOS], ".local/state"))
	}
	if practice {
		return filepath.Join(state, "autoagent", "practice"), nil
	}
	return filepath.Join(state, "autoagent", "live"), nil
}
