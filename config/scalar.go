package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have no zone files

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
)

var (
	currency       = regexp.MustCompile(`(?i)^(-?)(?:US\$|\$|USDC?)\s*|\s*(?:\$|USDC?)$`)
	plainNumber    = regexp.MustCompile(`^[-+]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,2})?$`)
	groupedAmount  = regexp.MustCompile(`^[1-9]\d{0,2}(?:,\d{3})+\.\d+$`)
	groupedInteger = regexp.MustCompile(`^[1-9]\d{0,2}(?:,\d{3})+$`)
	dottedInteger  = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	commaNumber    = regexp.MustCompile(`^-?[\d.]*,[\d,.]+$`)
)

// parseNumber reads a decimal that is not negative.
func parseNumber(text string) (decimal.Decimal, error) {
	digits := strings.NewReplacer("_", "", "−", "-").Replace(text)
	if groupedAmount.MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	if commaNumber.MatchString(digits) {
		return decimal.Zero, fmt.Errorf("the comma in %s is ambiguous; use a point for decimals, and no thousands separator", quoteValue(digits))
	}
	number, err := decimal.NewFromString(plainNumber.FindString(digits))
	switch {
	case err != nil:
		return decimal.Zero, fmt.Errorf("%s is not a number; write digits, such as 5 or 2.50", quoteValue(text))
	case number.IsNegative():
		return decimal.Zero, fmt.Errorf("%s is negative; write it without the minus sign", quoteValue(text))
	}
	return number, nil
}

// ParseAmount parses an exact, non-negative amount, such as 10, 10.00, $10.00 or 10 USDC.
func ParseAmount(text string) (decimal.Decimal, error) {
	const maxDecimalPlaces = 18 // a wei
	amount, err := parseNumber(currency.ReplaceAllString(strings.TrimSpace(text), "$1"))
	if err == nil && (amount.GreaterThan(decimal.New(1, 12)) || !amount.Equal(amount.Truncate(maxDecimalPlaces))) {
		err = fmt.Errorf("%s is out of range; write at most a trillion, with at most %d decimal places", quoteValue(text), maxDecimalPlaces)
	}
	return amount, err
}

// parseUint parses an unsigned integer of at most the given number of bits.
func parseUint(text string, bits int) (uint64, error) {
	if dottedInteger.MatchString(text) {
		return 0, fmt.Errorf("the point in %s is ambiguous; write an integer with digits only", quoteValue(text))
	}
	if groupedInteger.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	number, err := parseNumber(text)
	switch {
	case err != nil:
		return 0, err
	case !number.IsInteger():
		return 0, fmt.Errorf("%s is not an integer; round it", quoteValue(text))
	case number.BigInt().BitLen() > bits:
		return 0, fmt.Errorf("%s is out of range; write a smaller number", quoteValue(text))
	}
	return number.BigInt().Uint64(), nil
}

const day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`(\d{1,18}(?:\.\d{1,18})?)\s*([a-z]+)\s*`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "millisecond": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
)

// ParseDuration parses a duration such as 90s, 1h30m, 14d or 14 days.
func ParseDuration(text string) (time.Duration, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	malformed := fmt.Errorf("%s is not a duration; write a positive number and a unit, such as 90s, 30m, 2h or 14 days", quoteValue(text))
	if lower == "" || durationPart.ReplaceAllString(lower, "") != "" {
		return 0, malformed
	}
	var total decimal.Decimal
	for _, part := range durationPart.FindAllStringSubmatch(lower, -1) {
		unit, ok := durationUnits[part[2]]
		if !ok {
			if unit, ok = durationUnits[strings.TrimSuffix(part[2], "s")]; !ok {
				return 0, malformed
			}
		}
		total = total.Add(decimal.RequireFromString(part[1]).Mul(decimal.NewFromInt(int64(unit))))
	}
	if total.GreaterThan(decimal.NewFromInt(math.MaxInt64)) {
		return 0, fmt.Errorf("%s is out of range; write a shorter duration", quoteValue(text))
	}
	return time.Duration(total.IntPart()), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false; write one of them", quoteValue(text))
}

func parseTimezone(text string) (*time.Location, error) {
	if strings.EqualFold(text, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(strings.ReplaceAll(text, " ", "_"))
	if err != nil {
		return nil, fmt.Errorf("%s is not a time zone; write UTC or an IANA name with its capitals, such as Asia/Tokyo", quoteValue(text))
	}
	return zone, nil
}

// ParseAddress reads an address, and checks its EIP-55 checksum where it has one. The zero address is refused.
func ParseAddress(text string) (common.Address, error) {
	if !common.IsHexAddress(text) {
		return common.Address{}, fmt.Errorf("%s is not an address; write 0x and 40 hex digits, in quotes", quoteValue(text))
	}
	address, digits := common.HexToAddress(text), text[len(text)-2*common.AddressLength:]
	switch {
	case address == common.Address{}:
		return address, errors.New("the zero address is a placeholder; write the real one")
	case digits != strings.ToLower(digits) && digits != strings.ToUpper(digits) && "0x"+digits != address.Hex():
		return address, errors.New("the address fails its checksum, so a digit is likely wrong; copy it again")
	}
	return address, nil
}

func parseChoice(text string, enumValues []string) (string, error) {
	for _, choice := range enumValues {
		if normalizeName(choice) == normalizeName(text) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%s is unknown; write one of %s", quoteValue(text), strings.Join(enumValues, ", "))
}
