package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/ethereum/go-ethereum/common"
	"github.com/invopop/jsonschema"
	"github.com/shopspring/decimal"
)

//go:generate sh -c "go run ../cmd/autoagent config schema > ../agent.schema.json"

// SchemaFileName is the file beside the config that its first line points editors to.
const SchemaFileName = "agent.schema.json"

// GenerateSchema returns the JSON GenerateSchema of the config file, for editors. It accepts every value format that the loader does, and
// keys in their canonical case only. Cross-key validation is left to the loader.
func GenerateSchema() ([]byte, error) {
	root := mappingSchema(configFields, "", "")
	// Draft 7 is the one that every editor reads.
	root.Version, root.Title = "http://json-schema.org/draft-07/schema#", "autoagent's "+FileName
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// mappingSchema describes the keys of fields that are in section, or at the top level if section is empty. list is "models"
// or "markets" for the entries of those lists.
func mappingSchema(fields []field, list, section string) *jsonschema.Schema {
	mapping := newTypeSchema("object", "null")
	mapping.Properties, mapping.AdditionalProperties = jsonschema.NewProperties(), jsonschema.FalseSchema
	if section == "" {
		mapping.PatternProperties = map[string]*jsonschema.Schema{"^x-": jsonschema.TrueSchema}
	}
	for _, f := range fields {
		own, inside := strings.CutPrefix(f.key, section)
		name, _, nested := strings.Cut(own, ".")
		if _, done := mapping.Properties.Get(name); done || !inside {
			continue
		}
		var schema *jsonschema.Schema
		if nested {
			schema = mappingSchema(fields, list, name+".")
		} else {
			schema = f.schema()
		}
		schema.Description = describeKey(joinKey(list, section+name))
		if f.kinds != "" && f.kinds != string(registeredKinds) {
			schema.Description += " For " + strings.ReplaceAll(f.kinds, " ", ", ") + "."
		}
		mapping.Properties.Set(name, schema)
	}
	return mapping
}

func (f field) schema() *jsonschema.Schema {
	var item *jsonschema.Schema
	switch {
	case f.key == "models":
		item = mappingSchema(modelFields, f.key, "")
		item.Required = []string{"name"}
	case f.key == "markets":
		item = marketSchema()
	case f.typ.Kind() == reflect.Slice: // a list, or its items with commas between them
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "array", Items: f.scalarSchema(f.typ.Elem())}, newTypeSchema("string", "number")}}
	default:
		scalar := f.scalarSchema(f.typ)
		if json.Valid([]byte(f.defaultValue)) {
			scalar.Default = json.RawMessage(f.defaultValue)
		} else if f.defaultValue != "" {
			scalar.Default = f.defaultValue
		}
		return scalar
	}
	return &jsonschema.Schema{Type: "array", Items: item}
}

// marketSchema describes a market entry, and rejects the keys of other kinds.
func marketSchema() *jsonschema.Schema {
	market := mappingSchema(marketFields, "markets", "")
	market.Required = []string{"kind"}
	// A market with settings may have any kind, since a Go program registers it.
	builtIn, strict := market.Properties.Value("kind"), jsonschema.NewProperties()
	strict.Set("kind", builtIn)
	market.Properties.Set("kind", &jsonschema.Schema{Type: "string", Description: builtIn.Description})
	market.If, market.Else = &jsonschema.Schema{Required: []string{"settings"}}, &jsonschema.Schema{Properties: strict}
	for _, kind := range enumValues[reflect.TypeFor[MarketKind]()] {
		is, foreign := jsonschema.NewProperties(), jsonschema.NewProperties()
		is.Set("kind", &jsonschema.Schema{Const: kind})
		for _, f := range marketFields {
			if !f.appliesTo(MarketKind(kind)) {
				foreign.Set(f.key, jsonschema.FalseSchema)
			}
		}
		market.AllOf = append(market.AllOf, &jsonschema.Schema{
			If: &jsonschema.Schema{Properties: is, Required: []string{"kind"}}, Then: &jsonschema.Schema{Properties: foreign},
		})
	}
	return market
}

func (f field) scalarSchema(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if values := enumValues[t]; values != nil {
		exact := &jsonschema.Schema{}
		for _, value := range values {
			exact.Enum = append(exact.Enum, value)
		}
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{exact, caseInsensitiveSchema(values...)}}
	}
	switch t {
	case reflect.TypeFor[bool]():
		words := caseInsensitiveSchema("true", "false", "yes", "no", "y", "n", "on", "off", "1", "0")
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "boolean"}, words, {Type: "integer", Minimum: "0", Maximum: "1"}}}
	case reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "string", Pattern: `^\s*(\d+(\.\d+)?\s*[A-Za-z]+\s*)+$`}
	case reflect.TypeFor[common.Address]():
		address := newTypeSchema("string", "number") // YAML takes 0x and digits for a number
		address.Pattern = `^(0[xX])?[0-9a-fA-F]{40}$`
		return address
	case reflect.TypeFor[decimal.Decimal](), reflect.TypeFor[float64]():
		return f.numberSchema("number")
	case reflect.TypeFor[int](), reflect.TypeFor[int64](), reflect.TypeFor[uint64]():
		return f.numberSchema("integer")
	case reflect.TypeFor[map[string]json.RawMessage](), reflect.TypeFor[Settings]():
		return newTypeSchema("object")
	}
	return newTypeSchema("string", "number")
}

// numberSchema also accepts an unsigned numeric string, such as $10.00 or 80,000.
func (f field) numberSchema(kind string) *jsonschema.Schema {
	number := newTypeSchema(kind, "string")
	number.Pattern = `^[^-\d]*\d`
	if f.rule == isPositive {
		number.ExclusiveMinimum = "0"
	} else {
		number.Minimum = "0"
	}
	if f.rule == isTokenPrice {
		number.Not = &jsonschema.Schema{Type: "number", ExclusiveMinimum: "0", ExclusiveMaximum: json.Number(minTokenPriceUSD.String())}
	}
	return number
}

func newTypeSchema(types ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Extras: map[string]any{"type": types}}
}

// caseInsensitiveSchema matches the strings that [normalizeName] maps to one of words. JSON GenerateSchema patterns have no case-insensitive flag.
func caseInsensitiveSchema(words ...string) *jsonschema.Schema {
	var patterns []string
	for _, word := range words {
		var pattern strings.Builder
		for _, r := range strings.ToLower(word) {
			switch {
			case unicode.IsLetter(r):
				fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
			case r == '_':
				pattern.WriteString("[-_. ]?")
			default:
				pattern.WriteRune(r)
			}
		}
		patterns = append(patterns, pattern.String())
	}
	return &jsonschema.Schema{Type: "string", Pattern: "^(" + strings.Join(patterns, "|") + ")$"}
}
