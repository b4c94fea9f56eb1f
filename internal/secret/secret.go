// Package secret redacts keys from the process's output. There is one process-wide registry:
// code that reads a key registers it, and code that writes text redacts it.
package secret

import (
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	// Mask replaces a secret in text.
	Mask = "[redacted]"
	// minSecretLength excludes values, such as the "v1" of a URL, that are too common to redact.
	minSecretLength = 8
)

var registry struct {
	sync.RWMutex
	values []string // longest first, so that a secret that contains another is masked whole
}

// Register adds a secret.
func Register(value string) {
	registry.Lock()
	defer registry.Unlock()
	if len(value) >= minSecretLength && !slices.Contains(registry.values, value) {
		registry.values = append(registry.values, value)
		slices.SortFunc(registry.values, func(a, b string) int { return len(b) - len(a) })
	}
}

// RegisterURL registers the parts of a URL that can contain a key: its password, path and query.
// A part that could be an ordinary word, such as "ethereum" or "postgres", is redacted only within the URL.
func RegisterURL(raw string) {
	u, err := url.Parse(raw)
	if err != nil {
		Register(raw)
		return
	}
	password, _ := u.User.Password()
	if u.User != nil {
		Register("//" + u.User.String() + "@")
	}
	path := strings.Trim(u.EscapedPath(), "/")
	for _, part := range append(strings.FieldsFunc(u.Path+"/"+u.RawQuery, func(r rune) bool { return strings.ContainsRune("/&=", r) }), password) {
		if looksLikeKey(part) { // a server may quote the key alone
			Register(part)
		}
	}
	if looksLikeKey(path) {
		Register(path)
	} else if len(path) >= minSecretLength {
		Register(u.Host + "/" + path)
	}
	if u.RawQuery != "" {
		Register("?" + u.RawQuery)
	}
}

func looksLikeKey(text string) bool {
	const maxWordLength = 20
	return len(text) > maxWordLength || len(text) >= minSecretLength && strings.ContainsAny(text, "0123456789")
}

// Redact masks every secret in text.
func Redact(text string) string {
	registry.RLock()
	defer registry.RUnlock()
	for _, value := range registry.values {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

// ContainsAny reports whether text contains a registered secret.
func ContainsAny(text string) bool { return Redact(text) != text }

// NewRedactingWriter redacts each write to w. A secret split between two writes is missed, so write whole lines.
func NewRedactingWriter(w io.Writer) io.Writer { return redactingWriter{w} }

type redactingWriter struct{ w io.Writer }

func (r redactingWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(r.w, Redact(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
