package starlark

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/strategy"
)

const maxScriptBytes = 1 << 20

// File is a script that is compiled again when its file changes. It implements strategy.Script.
type File struct {
	path      string
	log       zerolog.Logger
	source    []byte
	decide    strategy.Func
	checkedAt time.Time
	lastError string
}

// Open reads and compiles a script. Its print output goes to log. The error is a *strategy.ScriptError.
func Open(path string, log zerolog.Logger) (*File, error) {
	f := &File{path: path, log: log}
	if _, err := f.compileIfChanged(); err != nil {
		return nil, err
	}
	return f, nil
}

// NewOpener returns a value for strategy.Options.OpenScript.
func NewOpener(log zerolog.Logger) func(path string) (strategy.Script, error) {
	return func(path string) (strategy.Script, error) { return Open(path, log) }
}

// Decide calls the last valid version of the script.
func (f *File) Decide(c strategy.Candidate) (strategy.Advice, error) { return f.decide(c) }

// Reload reports whether the file has a new valid version. An invalid edit is logged once, and the last valid version stays in use.
func (f *File) Reload(now time.Time) bool {
	const pollInterval = time.Second / 2
	if now.Sub(f.checkedAt).Abs() < pollInterval {
		return false
	}
	f.checkedAt = now
	changed, err := f.compileIfChanged()
	switch {
	case err != nil && err.Error() != f.lastError:
		f.lastError = err.Error()
		f.log.Error().Err(err).Msg("the edit to the CUSTOM script is refused, and the last good script stays")
	case changed:
		f.lastError = ""
		f.log.Info().Str("script", f.path).Msg("the CUSTOM script was reloaded")
	}
	return changed
}

func (f *File) compileIfChanged() (changed bool, err error) {
	source, err := readScript(f.path)
	if err != nil {
		f.source = nil
		return false, &strategy.ScriptError{Err: fmt.Errorf("custom.script: %w", err)}
	}
	if f.source != nil && bytes.Equal(source, f.source) {
		return false, nil
	}
	f.source = source
	decide, err := Compile(f.path, source, f.log)
	if err != nil {
		return false, &strategy.ScriptError{Err: err}
	}
	f.decide = decide
	return true, nil
}

func readScript(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err // it names the path
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(file, maxScriptBytes+1))
	if len(source) > maxScriptBytes {
		return nil, fmt.Errorf("%s is over 1 MB, which is too large for a script", path)
	}
	return source, err
}
