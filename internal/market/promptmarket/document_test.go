package promptmarket

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzDocument(f *testing.F) {
	f.Add([]byte(`{"taskId":"a","category":" code ","tags":["x"],"text":"hi","check":{"kind":"jsonschema","schema":{"type":"object"}}}`))
	f.Add([]byte(`null`))
	f.Add([]byte("{\"category\":\"A\",\"text\":\"\xff\"}"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		document, err := decodeDocument(raw)
		if err != nil {
			require.Zero(t, document)
			return
		}
		encoded, err := document.Encode()
		require.NoError(t, err)
		again, err := decodeDocument(encoded)
		require.NoError(t, err)
		require.Equal(t, document.Text, again.Text)
		require.Equal(t, document.Category, again.Category)
	})
}

func TestAnOversizedDocumentIsNotParsed(t *testing.T) {
	_, err := decodeDocument(bytes.Repeat([]byte("["), MaxBytes+1))
	require.ErrorIs(t, err, errOversized)
}
