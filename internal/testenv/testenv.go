// Package testenv locates the programs and data that tests depend on, and polls for conditions.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// SkipMissingDependency skips the test for lack of dependency, or fails it if CI=true.
func SkipMissingDependency(t testing.TB, dependency string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test requires %s", dependency)
	}
	t.Skipf("this test requires %s", dependency)
}

// SkipIfShort skips the test under -short, which the race detector's run sets.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// RequireProgram returns the path of name on PATH, and calls SkipMissingDependency if it is not found.
func RequireProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		SkipMissingDependency(t, name+" on PATH")
	}
	return path
}

// RequireSharedDataDir returns SHARED_DATA_DIR, the directory of public data sets that contains data/ and tapes/.
// They cannot be redistributed, so the test is skipped if the variable is unset, even in CI.
func RequireSharedDataDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("SHARED_DATA_DIR")
	if dir == "" {
		t.Skip("this test requires the public data sets: set SHARED_DATA_DIR")
	}
	return dir
}

// BuildCommand builds the autoagent command and returns its path.
func BuildCommand(t testing.TB) string {
	t.Helper()
	SkipIfShort(t)
	path, err := buildBinary()
	require.NoError(t, err, "build ./cmd/autoagent")
	return path
}

// buildBinary writes to the module's bin/test directory, where go build relinks only after a change.
var buildBinary = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("run go env GOMOD: %w", err)
	}
	root := filepath.Dir(string(goMod))
	dir := filepath.Join(root, "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "build.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	path := filepath.Join(dir, "autoagent")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/autoagent")
	cmd.Dir, cmd.Stderr = root, os.Stderr
	return path, cmd.Run()
})
