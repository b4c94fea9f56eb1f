package safefile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/safefile"
)

func TestCreateNeverOverwritesAndReplaceKeepsTheLinkAndMode(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "new", "file"), filepath.Join(t.TempDir(), "link")
	requireContent := func(expected string) {
		actual, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, expected, string(actual))
	}
	require.NoError(t, safefile.Create(path, []byte("first"), 0o600))
	require.ErrorIs(t, safefile.Create(path, []byte("second"), 0o600), fs.ErrExist)
	requireContent("first")

	require.NoError(t, os.Chmod(path, 0o640))
	require.NoError(t, os.Symlink(path, link))
	require.NoError(t, safefile.Replace(link, []byte("third")))
	requireContent("third")
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o640), info.Mode())
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, files, 1)
}
