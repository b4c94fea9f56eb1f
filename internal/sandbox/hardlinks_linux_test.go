package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/sandbox"
)

func TestWritesDoNotReachHardLinksOutsideTheWorkspace(t *testing.T) {
	t.Parallel()
	root := createDir(t, map[string]string{"store/small": "kept\n", "store/large": "", "work/protected": "kept\n", "work/inner": "old\n", "work/node_modules/a": ""})
	dir := filepath.Join(root, "work")
	runOnHost(t, dir, "truncate -s 65M ../store/large; ln ../store/large large; ln protected alias; ln inner inner2")
	for i := range 2100 { // more than can be mounted
		require.NoError(t, os.Link(filepath.Join(root, "store/small"), filepath.Join(dir, "node_modules", fmt.Sprint(i))))
	}
	before, err := os.Stat(filepath.Join(root, "store/small"))
	require.NoError(t, err)

	requireSuccess(t, sandbox.Command{Dir: dir, ReadOnly: []string{"protected"}},
		"echo new >>node_modules/0 && chmod 600 node_modules/1 && echo new >alias && echo new >inner && test -r large && test ! -w large")
	require.Equal(t, "kept\nnew\n", readFile(t, dir, "node_modules/0"))
	require.Equal(t, "kept\n", readFile(t, root, "store/small"))
	require.Equal(t, "kept\n", readFile(t, dir, "protected"))
	require.Equal(t, "new\n", readFile(t, dir, "inner2"), "links within the workspace stay links")
	for _, path := range []string{"store/small", "work/node_modules/2"} {
		after, err := os.Stat(filepath.Join(root, path))
		require.NoError(t, err)
		require.Equal(t, before.Mode(), after.Mode())
		require.Equal(t, before.ModTime(), after.ModTime())
	}
}

func TestAHardLinkToASecretIsHiddenAndNotCopied(t *testing.T) {
	t.Parallel()
	root := createDir(t, map[string]string{"agent.yaml": secretValue, "work/.env": secretValue})
	command := sandbox.Command{Dir: filepath.Join(root, "work"), Hidden: []string{filepath.Join(root, "agent.yaml")}}
	runOnHost(t, command.Dir, "mkdir node_modules; ln .env node_modules/a; ln ../agent.yaml b")
	for range 2 {
		require.Empty(t, requireSuccess(t, command, "cat node_modules/a b"))
	}
}
