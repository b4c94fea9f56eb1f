package jsonl

import (
	"bytes"
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
)

const formatHint = "write one whole JSON object on each line (jq -c does)"

// defaultOptions keep the lenient matching of encoding/json, but not its errors, which omit the
// field when an UnmarshalJSON method fails.
var defaultOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Unmarshal decodes data into target. Its errors name the field and the expected type in JSON's terms.
func Unmarshal(data []byte, target any, options ...json.Options) error {
	err := json.Unmarshal(data, target, defaultOptions, json.JoinOptions(options...))
	if err == nil {
		return nil
	}
	// A syntax error takes precedence over a type mismatch earlier in the line.
	err = cmp.Or(json.Unmarshal(data, new(jsontext.Value), defaultOptions), err)
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("duplicate field %.60q; remove one of them", syntaxErr.JSONPointer.LastToken())
		}
		return describeSyntaxError(data, syntaxErr)
	}
	semanticErr, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := semanticErr.JSONPointer.LastToken()
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("unknown field %.60q; correct its spelling or remove it", field)
	}
	expectedType := semanticErr.GoType
	if typeErr, ok := errors.AsType[*jsonv1.UnmarshalTypeError](err); ok {
		expectedType = typeErr.Type
	} else if semanticErr.Err != nil && reflect.PointerTo(expectedType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return semanticErr.Err // The type's own message.
	}
	actual := describeValue(semanticErr)
	if semanticErr.JSONPointer == "" {
		return fmt.Errorf("found a JSON %s; %s", actual, formatHint)
	}
	return fmt.Errorf("%.60q must be %s, not a JSON %s", field, describeType(expectedType), actual)
}

// describeSyntaxError names the cause if it is a common one.
func describeSyntaxError(line []byte, err *jsontext.SyntacticError) error {
	hasPrefix := func(prefix string) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte(prefix)) }
	switch {
	case hasPrefix("["):
		return errors.New("a JSON array starts here; write one whole object on each line (jq -c '.[]' does)")
	case hasPrefix("```"):
		return errors.New("this is a Markdown fence; remove each ``` line")
	case hasPrefix("#"), hasPrefix("//"):
		return errors.New("JSON has no comments; remove this line")
	case bytes.Contains(line, []byte("}\r{")):
		return errors.New("the lines end in CR alone; save the file with LF or CRLF")
	}
	return fmt.Errorf("not JSON at byte %d: %w; %s", min(err.ByteOffset+1, int64(len(line))), err.Err, formatHint)
}

func describeValue(err *json.SemanticError) string {
	switch err.JSONKind {
	case '[':
		return "array"
	case '{':
		return "object"
	case 't', 'f':
		return "bool"
	default:
	}
	if len(err.JSONValue) > 0 {
		return fmt.Sprintf("%s %.40s", err.JSONKind, err.JSONValue)
	}
	return err.JSONKind.String()
}

func describeType(goType reflect.Type) string {
	switch kind, zero := goType.Kind(), reflect.Zero(goType); {
	case kind == reflect.String:
		return "text in double quotes"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list in [ ]"
	case zero.CanInt() || zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a number"
	default:
		return "an object in { }"
	}
}
