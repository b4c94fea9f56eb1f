package backtest

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// decodeOptions accept each scalar in the unambiguous forms that scripts, databases and data frames write. Field names
// match without regard to case, dashes and underscores, so that an optional field such as taken_at is not dropped.
var decodeOptions = json.JoinOptions(
	json.MatchCaseInsensitiveNames(true),
	jsontext.AllowInvalidUTF8(true), // an unpaired surrogate escape, as in text that was truncated
	json.WithUnmarshalers(json.JoinUnmarshalers(
		newScalarUnmarshaler(parseCount[int]), newScalarUnmarshaler(parseCount[int64]), newScalarUnmarshaler(parseSeconds),
		newScalarUnmarshaler(parseAmount), newScalarUnmarshaler(parseBool), newScalarUnmarshaler(parseTime),
		json.UnmarshalFromFunc(unmarshalNumberAsString),
	)),
)

// decodedLine is a Line that is decoded with decodeOptions.
type decodedLine struct{ Line }

// UnmarshalJSON implements json.Unmarshaler. Its errors name the field and the value.
func (l *decodedLine) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &l.Line, decodeOptions)
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.GoType == nil {
		return err
	}
	if scalar, ok := errors.AsType[*scalarError](err); ok {
		scalar.field = semantic.JSONPointer.LastToken()
		return scalar
	}
	expected := map[reflect.Kind]string{reflect.String: "text in double quotes", reflect.Slice: "a list in [ ]"}[semantic.GoType.Kind()]
	return fmt.Errorf("%.40q must be %s", cmp.Or(semantic.JSONPointer.LastToken(), "the line"), cmp.Or(expected, "an object in { }"))
}

// newScalarUnmarshaler applies parse to a value, quoted or not. null leaves the zero value.
func newScalarUnmarshaler[T any](parse func(text string, quoted bool) (T, error)) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, target *T) error {
		raw, err := decoder.ReadValue()
		if err != nil || raw.Kind() == 'n' {
			return err
		}
		text, quoted := []byte(raw), raw.Kind() == '"'
		if quoted {
			text, _ = jsontext.AppendUnquote(nil, raw) // the decoder has validated raw
		}
		if *target, err = parse(strings.TrimSpace(string(text)), quoted); err != nil {
			return &scalarError{value: string(text), err: err}
		}
		return nil
	})
}

// scalarError is a field whose value has no valid reading.
type scalarError struct {
	field, value string
	err          error
}

func (e *scalarError) Error() string { return fmt.Sprintf("%.40q: %.40q %v", e.field, e.value, e.err) }

// unmarshalNumberAsString reads a number where text is expected, as in a numeric id.
func unmarshalNumberAsString(decoder *jsontext.Decoder, target *string) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported // selects the default behavior
	}
	raw, err := decoder.ReadValue()
	*target = string(raw)
	return err
}

// parseDecimal reads a non-negative number whose length and exponent keep arithmetic on it fast.
func parseDecimal(text string) (number decimal.Decimal, ok bool) {
	const maxDigits = 40
	if len(text) > maxDigits {
		return number, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil && !number.IsNegative() && number.Exponent() <= maxDigits && number.Exponent() >= -maxDigits
}

var (
	commaGrouped = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+$`)
	dotGrouped   = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

func parseCount[T int | int64](text string, quoted bool) (T, error) {
	if quoted && dotGrouped.MatchString(text) {
		return 0, errors.New("is ambiguous: write the count with digits only")
	}
	if commaGrouped.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	number, ok := parseDecimal(text)
	if !ok || !number.IsInteger() || number.GreaterThan(decimal.New(1, 12)) {
		return 0, errors.New("is not a count: write a whole number from 0 to 1e12")
	}
	return T(number.IntPart()), nil
}

func parseSeconds(text string, _ bool) (float64, error) {
	const secondsPerYear = 365 * 24 * 60 * 60
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds >= 0 && seconds <= secondsPerYear) {
		return 0, errors.New("is not a duration: write a number of seconds that is not negative and at most a year")
	}
	return seconds, nil
}

func parseAmount(text string, _ bool) (Amount, error) {
	number, ok := parseDecimal(strings.TrimPrefix(text, "$"))
	if !ok {
		return Amount{}, errors.New(`is not an amount: write one of 0 or more, like "0.25"`)
	}
	return Amount{number}, nil
}

func parseBool(text string, _ bool) (bool, error) {
	value, err := strconv.ParseBool(strings.TrimSuffix(text, ".0"))
	if err != nil {
		return false, errors.New("is not a boolean: write true or false")
	}
	return value, nil
}

// timestampPattern splits an ISO 8601 time into its date, clock and offset. A zone name may follow an offset, as Go prints it.
var timestampPattern = regexp.MustCompile(`^(\d{4}-?\d\d-?\d\d)[T ](\d\d:?\d\d(?::?\d\d(?:[.,]\d+)?)?) ?` +
	`(?:Z|UTC|GMT|([+-]\d\d(?::?\d\d)?)(?: [A-Z]{3,5}| [+-]\d+|\[[^\]]+\])?)$`)

// parseTime reads an ISO 8601 or HTTP time that states its offset, or Unix time. Empty text is the zero time.
func parseTime(text string, _ bool) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if parts := timestampPattern.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		clock, offset := strings.ReplaceAll(parts[2], ":", ""), strings.ReplaceAll(cmp.Or(parts[3], "+00"), ":", "")
		if len(clock) == len("1504") {
			clock += "00"
		}
		basic := strings.ReplaceAll(parts[1], "-", "") + "T" + clock + (offset + "00")[:len("-0700")]
		if parsed, err := time.Parse("20060102T150405-0700", basic); err == nil {
			return parsed, nil
		}
	} else if number, ok := parseDecimal(text); ok {
		// From 2001 to 2255, the magnitude distinguishes seconds, milliseconds, microseconds and nanoseconds.
		for shift := int32(0); shift <= 9; shift += 3 {
			if nanos := number.Shift(shift); nanos.GreaterThanOrEqual(decimal.New(1, 18)) && nanos.LessThan(decimal.New(9, 18)) {
				return time.Unix(0, nanos.IntPart()).UTC(), nil
			}
		}
	}
	for _, layout := range []string{http.TimeFormat, time.RFC1123Z} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, errors.New(`is not a time with its zone: write a time like "2026-11-02T09:30:00Z"`)
}
