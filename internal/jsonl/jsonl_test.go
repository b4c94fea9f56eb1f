package jsonl_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/autoagent/autoagent/internal/jsonl"
)

type record struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

const validInput = "{\"name\":\"é\",\"count\":1}\n\n{\"name\":\"b\"}\n"

func decode(input string) (map[int]record, error) {
	records := map[int]record{}
	return records, jsonl.Decode("in.jsonl", strings.NewReader(input), func(line int, r record) error {
		records[line] = r
		return nil
	})
}

func compress(t testing.TB, text string) string {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, errors.Join(err, writer.Close()))
	return compressed.String()
}

func TestDecodeAcceptsCommonEncodings(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(validInput)
	require.NoError(t, err)
	for _, input := range []string{
		validInput, strings.TrimSpace(validInput), strings.ReplaceAll(validInput, "\n", " \r\n"), "\uFEFF" + validInput, utf16, compress(t, "\uFEFF"+validInput),
	} {
		records, err := decode(input)
		require.NoError(t, err)
		require.Equal(t, map[int]record{1: {"é", 1}, 3: {"b", 0}}, records)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	compressed := compress(t, strings.Repeat(validInput, 100))
	for input, expected := range map[string]string{
		validInput + "{\n":              "in.jsonl: line 4: not JSON at byte 1",
		"[\n{}\n]":                      "line 1: a JSON array starts here",
		"```json\n{}\n```":              "line 1: this is a Markdown fence",
		"{}\n // note":                  "line 2: JSON has no comments",
		"{}\r{}\r":                      "end in CR alone",
		"{} {}":                         "line 1: not JSON at byte 4",
		"[{}]":                          "found a JSON array; write one whole JSON object on each line",
		`{"count": "1"}`:                `"count" must be a whole number, not a JSON string`,
		`{"name": 1}`:                   `"name" must be text in double quotes`,
		"{\"name\": \"\xe9\"}":          "save the file as UTF-8",
		compressed[:len(compressed)-20]: "in.jsonl: the file is damaged or cut short",
		"\n" + strings.Repeat("x", jsonl.MaxLineBytes+1):       "line 2: the line is longer than 8 MB",
		compress(t, strings.Repeat("x", 2*jsonl.MaxLineBytes)): "line 1: the line is longer than 8 MB",
	} {
		_, err := decode(input)
		require.ErrorAs(t, err, new(*jsonl.Error))
		require.ErrorContains(t, err, expected)
	}
}

func TestDecodeAcceptsMaxLineBytes(t *testing.T) {
	records, err := decode("{" + strings.Repeat(" ", jsonl.MaxLineBytes-2) + "}\r\n")
	require.NoError(t, err)
	require.Len(t, records, 1)
}

func TestVisitErrorIncludesLineNumber(t *testing.T) {
	refused := errors.New("refused")
	err := jsonl.Decode("in.jsonl", strings.NewReader("\n"+validInput), func(int, record) error { return refused })
	require.ErrorIs(t, err, refused)
	require.EqualError(t, err, "in.jsonl: line 2: refused")
}

func TestReadReportsMissingFile(t *testing.T) {
	err := jsonl.Read(filepath.Join(t.TempDir(), "gone"), func(int, record) error { return nil })
	require.ErrorAs(t, err, new(*jsonl.Error))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestDecodeEnforcesTotalLimits(t *testing.T) {
	megabyte := strings.Repeat(" ", 1<<20-1) + "\n"
	// Concatenated gzip members form one stream.
	_, err := decode(strings.Repeat(compress(t, megabyte), 1500))
	require.ErrorIs(t, err, jsonl.ErrTooLarge)
	require.ErrorContains(t, err, "line 201: the input exceeds the total limit of 200 MB")

	records, err := decode(strings.Repeat("{}\n", jsonl.MaxRecords+1))
	require.ErrorIs(t, err, jsonl.ErrTooLarge)
	require.Equal(t, jsonl.MaxRecords, len(records))
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{validInput, compress(f, validInput), "\xff\xfe{\x00}\x00", `{"count":1e99}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if _, err := decode(input); err != nil {
			require.ErrorAs(t, err, new(*jsonl.Error))
		}
	})
}

func BenchmarkDecode100000Lines(b *testing.B) {
	input := strings.Repeat(`{"name":"`+strings.Repeat("x", 400)+`","count":1}`+"\n", 100_000)
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		require.NoError(b, jsonl.Decode("in.jsonl", strings.NewReader(input), func(int, record) error { return nil }))
	}
}
