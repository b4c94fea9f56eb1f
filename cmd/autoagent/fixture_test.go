package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
)

// fixture runs commands in process, with the config file and the data directory in a temporary directory.
type fixture struct {
	t   *testing.T
	dir string
}

func newFixture(t *testing.T) fixture { return fixture{t, t.TempDir()} }

func (f fixture) getPath(name string) string { return filepath.Join(f.dir, name) }

// writeFile returns the file's path.
func (f fixture) writeFile(name, content string) string {
	require.NoError(f.t, os.WriteFile(f.getPath(name), []byte(content), 0o600))
	return f.getPath(name)
}

func (f fixture) readFile(name string) string {
	content, err := os.ReadFile(f.getPath(name))
	require.NoError(f.t, err)
	return string(content)
}

// execute runs a command. A --config in args overrides the fixture's.
func (f fixture) execute(ctx context.Context, stdin string, args ...string) (code int, stdout, stderr string) {
	var stdoutBuffer, stderrBuffer bytes.Buffer
	args = slices.Concat([]string{"--config", f.getPath(config.FileName), "--data-dir", f.getPath("state")}, args)
	code = run(ctx, args, strings.NewReader(stdin), &stdoutBuffer, &stderrBuffer)
	return code, stdoutBuffer.String(), stderrBuffer.String()
}

// captureOutput runs a command that must exit with expectedCode.
func (f fixture) captureOutput(expectedCode int, stdin string, args ...string) (stdout, stderr string) {
	f.t.Helper()
	code, stdout, stderr := f.execute(f.t.Context(), stdin, args...)
	require.Equal(f.t, expectedCode, code, "%v\n%s%s", args, stdout, stderr)
	return stdout, stderr
}

// runCommand is captureOutput that returns only stdout if expectedCode is 0, and only stderr otherwise.
func (f fixture) runCommand(expectedCode int, stdin string, args ...string) string {
	f.t.Helper()
	stdout, stderr := f.captureOutput(expectedCode, stdin, args...)
	if expectedCode != 0 {
		return stderr
	}
	return stdout
}

// getJSONField runs a command with --json, and returns the field called name.
func (f fixture) getJSONField(name string, args ...string) string {
	f.t.Helper()
	var object map[string]any
	require.NoError(f.t, json.Unmarshal([]byte(f.runCommand(0, "", append(args, "--json")...)), &object))
	return fmt.Sprint(object[name])
}
