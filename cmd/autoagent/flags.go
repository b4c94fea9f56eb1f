package main

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
)

// flagValue is a pflag.Value that accepts the same syntax as the config file.
type flagValue[T fmt.Stringer] struct {
	value *T
	parse func(string) (T, error)
}

func (flagValue[T]) Type() string { return "value" }

func (f flagValue[T]) String() string {
	if f.value == nil || reflect.ValueOf(*f.value).IsZero() {
		return "" // omits the default from the help text
	}
	return (*f.value).String()
}

func (f flagValue[T]) Set(text string) (err error) {
	*f.value, err = f.parse(text)
	return err
}

func newAddressFlag(address *common.Address) flagValue[common.Address] {
	return flagValue[common.Address]{address, config.ParseAddress}
}

func newDurationFlag(d *time.Duration) flagValue[time.Duration] {
	return flagValue[time.Duration]{d, func(text string) (time.Duration, error) {
		d, err := config.ParseDuration(text)
		if err == nil && (d < time.Second || d > math.MaxUint32*time.Second) {
			err = fmt.Errorf("%s is out of range; expected from 1s to 100 years", d)
		}
		return d, err
	}}
}

// newTokenAmountFlag accepts a USD amount with at most the token's six decimal places.
func newTokenAmountFlag(usd *decimal.Decimal) flagValue[decimal.Decimal] {
	return flagValue[decimal.Decimal]{usd, func(text string) (decimal.Decimal, error) {
		usd, err := config.ParseAmount(text)
		if err == nil && !chain.UnitsToUSD(chain.USDToUnits(usd)).Equal(usd) {
			err = fmt.Errorf("%s exceeds the token's precision; use at most six decimal places", usd)
		}
		return usd, err
	}}
}

func newAmountFlag(usd *decimal.Decimal) flagValue[decimal.Decimal] {
	return flagValue[decimal.Decimal]{usd, config.ParseAmount}
}

// selectMarket returns the market of kind that has name, which may be empty if there is only one.
// hint is appended to the error if there is none.
func selectMarket(cfg *config.Config, kind config.MarketKind, name, hint string) (config.Market, error) {
	markets := slices.DeleteFunc(slices.Clone(cfg.Markets), func(m config.Market) bool { return m.Kind != kind || (name != "" && m.Name != name) })
	switch {
	case len(markets) == 1:
		return markets[0], nil
	case len(markets) > 1:
		return config.Market{}, newUsageError("the config has several markets of kind %s; name one, as in --market %s", kind, markets[0].Name)
	case name != "":
		return config.Market{}, newUsageError("no market of kind %s is named %q; `autoagent config check` lists them", kind, name)
	}
	return config.Market{}, newUsageError("the config (%s) has no market of kind %s; %s", getConfigSource(cfg), kind, hint)
}
