package config

import (
	"reflect"
	"strings"
)

// ListKeys lists the keys that [Change] takes. Those of a list's entries are given for its first, as models[0].name.
func ListKeys() []string {
	var keys []string
	for _, f := range configFields {
		if entryFields[f.key] == nil {
			keys = append(keys, f.key)
		}
		for _, own := range entryFields[f.key] {
			keys = append(keys, joinKey(entryKey(f.key, 0), own.key))
		}
	}
	return keys
}

// ListAllowedValues lists the values of a key that has a fixed set of them, or of its items if it is a list.
func ListAllowedValues(key string) []string {
	fields := configFields
	if list, rest, indexed := strings.Cut(key, "["); indexed {
		fields = entryFields[list]
		_, key, _ = strings.Cut(rest, "].")
	}
	f, known := lookupField(fields, key)
	switch {
	case !known:
		return nil
	case f.typ.Kind() == reflect.Bool:
		return []string{"true", "false"}
	case f.typ.Kind() == reflect.Slice:
		return enumValues[f.typ.Elem()]
	}
	return enumValues[f.typ]
}
