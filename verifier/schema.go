package verifier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/autoagent/autoagent/market"
)

const (
	schemaURL = "check:///schema.json"
	// These keep a schema quick to compile, which Validate does within the agent's own process.
	maxSchemaTokens = 20_000
	maxJSONDepth    = 64
	// maxExponentDigits keeps numbers small enough to compare exactly.
	maxExponentDigits = 3
	maxProblemBytes   = 4 << 10
)

func validateSchema(check market.Check) error {
	_, err := compileSchema(check)
	return err
}

// preflightSchema detects a schema that plainly rejects every value.
func preflightSchema(_ context.Context, check market.Check) error {
	schema, err := compileSchema(check)
	if err == nil && isUnsatisfiable(schema, maxJSONDepth) {
		return fmt.Errorf(`%w: no JSON value satisfies "schema"`, ErrInvalid)
	}
	return err
}

// isUnsatisfiable is conservative: it finds false, an empty enum and contradictory bounds, in the
// schema or in a required property up to depth levels down.
func isUnsatisfiable(schema *jsonschema.Schema, depth int) bool {
	if schema.Bool != nil {
		return !*schema.Bool
	}
	if schema.Enum != nil && len(schema.Enum.Values) == 0 {
		return true
	}
	if schema.Types == nil || depth == 0 {
		return false
	}
	exceeds := func(lower, upper *int) bool { return lower != nil && upper != nil && *lower > *upper }
	switch strings.Join(schema.Types.ToStrings(), ",") {
	case "number", "integer":
		return schema.Minimum != nil && schema.Maximum != nil && schema.Minimum.Cmp(schema.Maximum) > 0
	case "string":
		return exceeds(schema.MinLength, schema.MaxLength)
	case "array":
		return exceeds(schema.MinItems, schema.MaxItems)
	case "object":
		return slices.ContainsFunc(schema.Required, func(name string) bool {
			if property := schema.Properties[name]; property != nil {
				return isUnsatisfiable(property, depth-1)
			}
			return schema.AdditionalProperties == false && len(schema.PatternProperties) == 0
		})
	}
	return false
}

func verifySchema(ctx context.Context, check market.Check, answer string) (Verdict, error) {
	return runSubprocess(ctx, check, extractJSON(answer))
}

func compileSchema(check market.Check) (*jsonschema.Schema, error) {
	if len(check.Schema) == 0 {
		return nil, errors.New(`"schema" is missing; give a JSON Schema`)
	}
	document, err := parseJSON(string(check.Schema), maxSchemaTokens)
	if err != nil {
		return nil, fmt.Errorf(`"schema" cannot be read: %w`, err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(rejectingLoader{})
	compiler.AssertFormat()
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, fmt.Errorf(`"schema" is not a usable JSON Schema: %.400s`, strings.Join(strings.Fields(err.Error()), " "))
	}
	return schema, nil
}

// rejectingLoader replaces the library's default loader, which reads files.
type rejectingLoader struct{}

func (rejectingLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself; move what it needs under $defs")
}

func newSchemaGrader(check market.Check) (grader, error) {
	schema, err := compileSchema(check)
	return func(answer string) Verdict {
		value, err := parseJSON(answer, MaxAnswerBytes)
		if err != nil {
			return failf("The answer is not one JSON value: %v. Give only the JSON, or put it in a json block.", err)
		}
		if err := schema.Validate(value); err != nil {
			_, problems, _ := strings.Cut(err.Error(), "\n") // The first line only names the schema.
			return failf("The JSON does not satisfy the schema:\n%.*s", maxProblemBytes, problems)
		}
		return Verdict{Pass: true}
	}, err
}

// parseJSON keeps numbers exact, and rejects a value that would be slow to validate.
func parseJSON(text string, maxTokens int) (any, error) {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for count, depth := 0, 0; ; count++ {
		token, err := tokens.Token()
		if err != nil { // EOF, or a syntax error that the parser describes better.
			return jsonschema.UnmarshalJSON(strings.NewReader(text))
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		number, _ := token.(json.Number)
		_, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e")
		switch {
		case len(number) > maxDigits || len(strings.TrimLeft(exponent, "+-0")) > maxExponentDigits:
			return nil, fmt.Errorf("the number %s is out of range", quoteExcerpt(string(number)))
		case depth > maxJSONDepth:
			return nil, fmt.Errorf("it nests deeper than %d levels", maxJSONDepth)
		case count > maxTokens:
			return nil, fmt.Errorf("it has more than %d tokens", maxTokens)
		}
	}
}
