// Package jsonl reads JSON Lines, the format of packs and tapes: one JSON value a line, plain or gzipped.
package jsonl

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input limits. Sizes are measured after decompression, since a small gzip file can expand past any memory.
const (
	MaxLineBytes  = 8 << 20
	MaxTotalBytes = 200 << 20
	MaxRecords    = 500_000
)

const gzipMagic = "\x1f\x8b"

var (
	// ErrTooLarge reports input over MaxTotalBytes or MaxRecords.
	ErrTooLarge = fmt.Errorf("the input exceeds the total limit of %d MB uncompressed or %d records; use a smaller part of it", MaxTotalBytes>>20, MaxRecords)

	errLineTooLong = fmt.Errorf("the line is longer than %d MB; %s", MaxLineBytes>>20, formatHint)
)

// Error is invalid input: an newReadError file, or an invalid line.
type Error struct {
	Path string
	// Line counts from 1. It is 0 if the error concerns the whole file.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Read decodes each non-blank line of the file at path and passes it to visit. It buffers one line at a time.
// It stops at the first error, including one from visit, and returns it as an *Error.
func Read[T any](path string, visit func(line int, record T) error) error {
	file, err := os.Open(path)
	if err != nil {
		return newReadError(path, err)
	}
	defer func() { _ = file.Close() }()
	return Decode(path, file, visit)
}

// Decode is Read for a stream, which errors identify by name.
func Decode[T any](name string, r io.Reader, visit func(line int, record T) error) error {
	text, err := newTextReader(r)
	if err != nil {
		return newReadError(name, err)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), MaxLineBytes+len("\r\n"))
	number, totalBytes, recordCount := 1, 0, 0
	// A failed read leaves a partial line, which must not be reported as a syntax error.
	for ; lines.Scan() && lines.Err() == nil; number++ {
		totalBytes += len(lines.Bytes()) + len("\n")
		if totalBytes > MaxTotalBytes {
			return &Error{Path: name, Line: number, Err: ErrTooLarge}
		}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		recordCount++
		if recordCount > MaxRecords {
			return &Error{Path: name, Line: number, Err: ErrTooLarge}
		}
		var record T
		err := decodeLine(lines.Bytes(), &record)
		if err == nil {
			err = visit(number, record)
		}
		if err != nil {
			return &Error{Path: name, Line: number, Err: err}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return &Error{Path: name, Line: number, Err: errLineTooLong}
	case err != nil:
		return newReadError(name, err)
	}
	return nil
}

// newTextReader decompresses gzip and applies a byte order mark.
func newTextReader(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	r = buffered
	switch magic, err := buffered.Peek(len(gzipMagic)); {
	case string(magic) == gzipMagic:
		r, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

func decodeLine(line []byte, record any) error {
	if len(line) > MaxLineBytes {
		return errLineTooLong
	}
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		return errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	return Unmarshal(line, record)
}

func newReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the file (%w); check its path and its permissions", pathErr.Err)
	} else {
		err = fmt.Errorf("the file is damaged or cut short (%w); copy or compress it again", err)
	}
	return &Error{Path: name, Err: err}
}
