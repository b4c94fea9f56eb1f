package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/autoagent/autoagent/internal/format"
)

// Error is an invalid setting. Its message includes the fix, and never contains a secret.
type Error struct {
	Origin
	Message string
}

func (e *Error) Error() string {
	if e.Origin == (Origin{}) {
		return e.Message
	}
	return e.String() + ": " + e.Message
}

// Origin is where a setting was given. The zero Origin is a default.
type Origin struct {
	File string
	Line int
	// Override is the flag or environment variable that set the value, if it did not come from a file.
	Override string
}

func (o Origin) String() string {
	if o.Line > 0 {
		return fmt.Sprintf("%s:%d", o.File, o.Line)
	}
	return cmp.Or(o.Override, o.File, "default")
}

func (o Origin) errorf(format string, args ...any) error {
	return &Error{Origin: o, Message: fmt.Sprintf(format, args...)}
}

// origins holds the Origin of each key that was given, such as run.tier or models[0].name.
type origins map[string]Origin

func (o origins) has(key string) bool {
	_, given := o[key]
	return given
}

var longToken = regexp.MustCompile(`[A-Za-z0-9]{20,}|\bsk-|\d{6,}:[\w-]{30,}`)

// looksLikeSecret reports whether text may be an API key or a private key.
func looksLikeSecret(text string) bool {
	for _, token := range longToken.FindAllString(text, -1) {
		if token == "sk-" || strings.ContainsAny(token, "0123456789") && strings.ContainsFunc(token, unicode.IsLetter) {
			return true
		}
	}
	return false
}

// quoteValue returns text in quotes for an error message, unless it may contain a secret.
func quoteValue(text string) string {
	if looksLikeSecret(text) || strings.Contains(text, "://") {
		return "the value"
	}
	return strconv.Quote(format.SanitizeLine(text, 48))
}

// normalizeName lower-cases name and removes its word separators.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-. ", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// findClosestName returns the candidate closest to typed by edit distance, or "" if none is close.
func findClosestName(typed string, candidates []string) string {
	const maxNameLength = 64
	typed = normalizeName(typed)
	if len(typed) > maxNameLength {
		return ""
	}
	best, minDistance := "", max(1, len(typed)/3)+1
	for _, candidate := range candidates {
		folded := normalizeName(candidate)
		distance := levenshtein.ComputeDistance(typed, folded)
		if len(typed) >= 4 && (strings.HasPrefix(folded, typed) || strings.HasSuffix(folded, typed)) {
			distance = min(distance, 1)
		}
		if distance < minDistance {
			best, minDistance = candidate, distance
		}
	}
	return best
}

// unknownKeyError returns the error for a key that is not among fields.
func unknownKeyError(at Origin, key string, fields []field) error {
	if f, ok := lookupField(fields, key+"Env"); ok {
		name := strings.TrimSuffix(f.key, "Env")
		return at.errorf("%s: a secret does not belong in this file; name its variable with %sEnv, or its file with %sFile", name, name, name)
	}
	var keys []string
	for _, f := range fields {
		section, _, _ := strings.Cut(f.key, ".")
		keys = append(keys, section, f.key)
	}
	if near := findClosestName(key, keys); near != "" {
		return at.errorf("unknown key %s; did you mean %s?", quoteValue(key), near)
	}
	return at.errorf("unknown key %s; check its indentation, or look it up in docs/configuration.md", quoteValue(key))
}
