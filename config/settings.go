package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Settings is the free-form `settings` mapping of a market whose kind a Go program registers. The zero value is empty.
type Settings struct {
	// source has a nil node if the market has no `settings` key. Its origin is then the market's.
	source value
}

// Decode stores the settings in the struct that target points to, by its `yaml` tags. Fields that are not given keep
// their values, so set defaults first. A decimal.Decimal is decoded exactly. An unknown, repeated or empty key, or a
// value of the wrong type, is an *Error with its file and line.
func (s Settings) Decode(target any) error {
	if s.source.node == nil {
		return nil
	}
	for _, node := range flattenNodes(s.source.node) {
		if child := s.source.child(node); child.node.Tag == "!!null" {
			return child.at.errorf("settings: a key has no value; give it one, or remove it")
		}
	}
	err := s.source.node.Load(target, yaml.WithKnownFields(), yaml.WithUniqueKeys())
	if err == nil {
		return nil
	}
	at, message := s.source.at, err.Error()
	if loadErr, ok := errors.AsType[*yaml.LoadError](err); ok {
		message = loadErr.Message
		if at.File != "" {
			at.Line = cmp.Or(loadErr.Mark.Line, at.Line)
		}
	}
	if looksLikeSecret(message) || strings.Contains(message, "://") { // the message can quote the value
		message = "unknown key, or a value of the wrong type"
	}
	return at.errorf("settings: %s", message)
}

// Errorf returns an *Error about a top-level key of the settings, for a factory's own validation. It has the line of
// that key or, if the key is absent, of the settings or the market.
func (s Settings) Errorf(key, format string, args ...any) error {
	at := s.source.at
	if s.source.node != nil {
		pairs, _ := s.source.pairs(func(name string) string { return name }) // Decode reports a repeated key
		for _, p := range pairs {
			if p.key == key {
				at = p.at
			}
		}
	}
	return at.errorf("settings.%s: %s", key, fmt.Sprintf(format, args...))
}
