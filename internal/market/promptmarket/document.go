package promptmarket

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// MaxBytes is the largest document or answer that the contract takes.
const MaxBytes = chain.MaxPayloadBytes

// Document is a prompt's on-chain JSON encoding.
type Document struct {
	TaskID   string   `json:"taskId,omitempty"`
	Category string   `json:"category"`
	Tags     []string `json:"tags,omitempty"`
	Text     string   `json:"text"`
	// Check is the public check. Everyone can read it, so it must not hold the answer.
	Check *market.Check `json:"check,omitempty"`
}

var errOversized = errors.New("over the 100 KB that a chain takes")

// Encode returns the document's bytes, or the reason why agents would refuse it.
func (d Document) Encode() ([]byte, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // code is full of < and >, and each byte costs gas
	if err := encoder.Encode(d); err != nil {
		return nil, err
	}
	raw := []byte(strings.TrimSpace(text.String()))
	_, err := decodeDocument(raw)
	return raw, err
}

func decodeDocument(raw []byte) (Document, error) {
	if len(raw) > MaxBytes {
		return Document{}, fmt.Errorf("the prompt is %d bytes, %w", len(raw), errOversized)
	}
	var d Document
	if !utf8.Valid(raw) || json.Unmarshal(raw, &d) != nil {
		return Document{}, errors.New("the prompt is not a JSON object with a category and a text")
	}
	d.Category = strings.ToUpper(strings.TrimSpace(d.Category))
	switch {
	case d.Category == "":
		return Document{}, errors.New("the prompt has no category")
	case strings.TrimSpace(d.Text) == "":
		return Document{}, errors.New("the prompt has no text")
	}
	return d, nil
}
