package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v4"
)

// decoder converts values into the fields of a Config, and records the origin of each.
type decoder struct {
	dir           string // the base directory for the file's relative paths
	origins       origins
	marketKinds   []MarketKind // in addition to the built-in ones
	anyMarketKind bool
}

// set decodes v into target, which is field f. key is the full key of f, such as models[0].name.
func (d *decoder) set(target reflect.Value, f field, key string, v value) error {
	if v.at != (Origin{}) {
		d.origins[key] = v.at
	}
	if v.isEmpty() {
		return v.at.errorf("%s has no value; give it one, or remove it", key)
	}
	var err error
	switch into := target.Addr().Interface().(type) {
	case *[]Model:
		*into, err = decodeEntries(d, key, v, d.decodeModel)
	case *[]Market:
		*into, err = decodeEntries(d, key, v, d.decodeMarket)
	case *map[string]json.RawMessage:
		*into, err = decodeExtraBody(key, v)
	case *MarketKind:
		*into, err = d.parseMarketKind(key, v)
		if err != nil && d.anyMarketKind && v.node.Kind == yaml.ScalarNode {
			*into, err = MarketKind(v.node.Value), nil
		}
	case *Settings:
		if v.node.Kind != yaml.MappingNode {
			return v.at.errorf("%s must be a mapping; write it as {key: value}", key)
		}
		into.source = v
	default:
		if target.Kind() == reflect.Slice {
			return d.decodeList(target, f, key, v)
		}
		return d.decodeScalar(target, f, key, v)
	}
	return err
}

// parseStructured parses the text of a flag or variable as YAML, if it is a list or a mapping.
func (v value) parseStructured() (value, error) {
	if text := strings.TrimSpace(v.node.Value); v.at.File == "" && strings.IndexAny(text, "[{") == 0 {
		return parseYAML([]byte(text), v.at)
	}
	return v, nil
}

var (
	wordSeparator = regexp.MustCompile(`[\s,;]+`)
	pathSeparator = regexp.MustCompile(`\s*,\s*`)
)

// decodeList decodes a YAML sequence or a comma-separated string.
func (d *decoder) decodeList(target reflect.Value, f field, key string, v value) error {
	v, err := v.parseStructured()
	if err != nil {
		return err
	}
	var items []value
	for _, item := range v.items() {
		if item.node.Kind != yaml.ScalarNode || item.isEmpty() {
			return item.at.errorf("%s: each item must be a single value; write the list as [one, two]", key)
		}
		texts := wordSeparator.Split(item.node.Value, -1)
		if f.rule == isPath {
			texts = []string{item.node.Value}
			if v.node.Kind == yaml.ScalarNode {
				texts = pathSeparator.Split(item.node.Value, -1)
			}
		}
		for _, text := range texts {
			if text != "" && text != "-" {
				items = append(items, textValue(text, item.at))
			}
		}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decodeScalar(target.Index(i), f, key, item); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeScalar(target reflect.Value, f field, key string, v value) error {
	if v.node.Kind != yaml.ScalarNode {
		return v.at.errorf("%s takes a single value; remove the brackets or the indented lines below it", key)
	}
	dir := d.dir
	if v.at.Override != "" {
		dir = "" // the working directory
	}
	// Word processors insert typographic quotes, which YAML treats as part of the value.
	text, err := f.rule.normalizeValue(strings.Trim(strings.TrimSpace(v.node.Value), "“”‘’"), dir)
	if err == nil {
		err = parseInto(target, text, f.rule)
	}
	if errors.Is(err, errZero) && f.onEdit == editLimit {
		err = fmt.Errorf("%w; to make a limit never bind, write a large value", err)
	}
	if err != nil {
		return v.at.errorf("%s: %v", key, err)
	}
	return nil
}

var errZero = errors.New("it must be more than 0")

// parseInto reads text as target's type.
func parseInto(target reflect.Value, text string, r rule) (err error) {
	zero := false
	switch into := target.Addr().Interface().(type) {
	case **time.Location:
		*into, err = parseTimezone(text)
	case *common.Address:
		*into, err = ParseAddress(text)
	case *bool:
		*into, err = parseBool(text)
	case *time.Duration:
		*into, err = ParseDuration(text)
		zero = *into == 0
	case *decimal.Decimal:
		if percent, ok := strings.CutSuffix(text, "%"); ok && r == isRatio {
			*into, err = ParseAmount(percent)
			*into = into.Shift(-2)
		} else {
			*into, err = ParseAmount(text)
		}
		if err == nil && r == isTokenPrice {
			err = checkTokenPrice(*into)
		}
		zero = into.IsZero()
	case *float64:
		var number decimal.Decimal
		number, err = parseNumber(text)
		*into, zero = number.InexactFloat64(), number.IsZero()
	case *int:
		var integer uint64
		integer, err = parseUint(text, 31)
		*into, zero = int(integer), integer == 0
	case *int64:
		var integer uint64
		integer, err = parseUint(text, 48)
		*into, zero = int64(integer), integer == 0
	case *uint64:
		*into, err = parseUint(text, 64)
		zero = *into == 0
	case *string:
		*into = text
	default:
		if target.Kind() == reflect.Pointer {
			target.Set(reflect.New(target.Type().Elem()))
			return parseInto(target.Elem(), text, r)
		}
		text, err = parseChoice(text, enumValues[target.Type()])
		target.SetString(text)
	}
	if err == nil && zero && r == isPositive {
		return errZero
	}
	return err
}

func entryKey(listKey string, i int) string { return fmt.Sprintf("%s[%d]", listKey, i) }

// decodeEntries reads a list of models or of markets.
func decodeEntries[T any](d *decoder, listKey string, v value, decode func(*T, string, map[string]value) error) ([]T, error) {
	v, err := v.parseStructured()
	if err != nil {
		return nil, err
	}
	var entries []T
	for i, item := range v.items() {
		key, fields := entryKey(listKey, i), entryFields[listKey]
		if item.node.Kind != yaml.MappingNode {
			return nil, item.at.errorf("%s: an entry must be a mapping; start it with `- %s: ...`", listKey, fields[0].key)
		}
		d.origins[key] = item.at
		found := map[string]value{}
		if err := item.collectFields("", fields, found); err != nil {
			return nil, err
		}
		var entry T
		if err := decode(&entry, key, found); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// decodeFields sets each field of the struct that owner points to from found, or else from its default.
func (d *decoder) decodeFields(owner any, fields []field, parent string, found map[string]value) error {
	for _, f := range fields {
		v, given := found[f.key]
		if !given {
			if f.defaultValue == "" {
				continue
			}
			v = textValue(f.defaultValue, Origin{})
		}
		if err := d.set(f.valueIn(owner), f, joinKey(parent, f.key), v); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeModel(m *Model, key string, found map[string]value) error {
	return d.decodeFields(m, modelFields, key, found)
}

func (d *decoder) listMarketKinds() []string {
	return slices.Concat(enumValues[reflect.TypeFor[MarketKind]()], toStrings(d.marketKinds...))
}

// parseMarketKind returns the built-in or registered kind that v names.
func (d *decoder) parseMarketKind(key string, v value) (MarketKind, error) {
	kind, err := parseChoice(v.node.Value, d.listMarketKinds())
	if err != nil {
		return "", v.at.errorf("%s: %v, or run the Go program that registers it", key, err)
	}
	return MarketKind(kind), nil
}

func (d *decoder) decodeMarket(m *Market, key string, found map[string]value) error {
	if _, given := found["kind"]; !given {
		return d.origins[key].errorf("%s has no kind; add one of %s", key, strings.Join(d.listMarketKinds(), ", "))
	}
	if err := d.decodeFields(m, marketFields[:1], key, found); err != nil {
		return err
	}
	var own []field
	for _, f := range marketFields {
		if f.appliesTo(m.Kind) {
			own = append(own, f)
		} else if v, given := found[f.key]; given {
			if _, err := d.parseMarketKind(key+".kind", found["kind"]); err != nil { // a built-in kind's key implies a misspelt kind
				return err
			}
			return v.at.errorf("%s is for other kinds of market (%s), and this one is %s; remove it", f.key, strings.ReplaceAll(f.kinds, " ", ", "), m.Kind)
		}
	}
	return d.decodeFields(m, own, key, found)
}

func decodeExtraBody(key string, v value) (map[string]json.RawMessage, error) {
	if v.node.Kind != yaml.MappingNode {
		return nil, v.at.errorf("%s must be a mapping; write it as {temperature: 0}", key)
	}
	pairs, err := v.pairs(strings.TrimSpace)
	if err != nil {
		return nil, err
	}
	body := make(map[string]json.RawMessage, len(pairs))
	for _, p := range pairs {
		if body[p.key], err = toJSON(key, p.value); err != nil {
			return nil, err
		}
	}
	return body, nil
}

// toJSON keeps the case of keys and the digits of numbers.
func toJSON(key string, v value) (json.RawMessage, error) {
	switch {
	case v.node.Kind == yaml.MappingNode:
		object, err := decodeExtraBody(key, v)
		if err != nil {
			return nil, err
		}
		return json.Marshal(object)
	case v.node.Kind == yaml.SequenceNode:
		array := make([]json.RawMessage, len(v.node.Content))
		for i, item := range v.items() {
			var err error
			if array[i], err = toJSON(key, item); err != nil {
				return nil, err
			}
		}
		return json.Marshal(array)
	case v.node.Tag == "" || v.node.Tag == "!!str" || v.node.Tag == "!!timestamp":
		return json.Marshal(v.node.Value)
	case json.Valid([]byte(v.node.Value)):
		return json.RawMessage(v.node.Value), nil
	}
	var scalarValue any // True, ~, .5 and YAML's other spellings
	if err := v.node.Decode(&scalarValue); err == nil {
		if raw, err := json.Marshal(scalarValue); err == nil {
			return raw, nil
		}
	}
	return nil, v.at.errorf("%s: %s has no JSON form; put it in quotes", key, quoteValue(v.node.Value))
}
