package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/sandbox"
)

func TestGoBuildsReuseTheCache(t *testing.T) {
	t.Parallel()
	requireSandbox(t, "go")
	command := sandbox.Command{Cache: filepath.Join(t.TempDir(), "cache"), Dir: createDir(t, map[string]string{
		"go.mod": "module example\n", "sum.go": "package example\n\nfunc Sum(a, b int) int { return a + b }\n",
	})}
	require.Equal(t, "example\n", requireSuccess(t, command, "go build -v"))
	require.Empty(t, requireSuccess(t, command, "go build -v"), "nothing is compiled again")
	requireSuccess(t, command, `modules=$(go env GOMODCACHE) && test -d $modules/github.com/stretchr && test ! -w $modules`)
}

func TestPrivateGoModulesAreVisibleOnlyOnRequest(t *testing.T) {
	requireSandbox(t)
	cache := createDir(t, map[string]string{
		"git.example/public@v1.0.0/a.go": "public", "git.example/!corp/lib@v1.0.0/a.go": secretValue, "solo.example/lib@v1.0.0/a.go": secretValue,
		"cache/download/git.example/!corp/lib/@v/v1.0.0.zip": secretValue, "cache/vcs/0123/config": secretValue,
	})
	toolchain := createDir(t, map[string]string{"bin/go": "#!/bin/sh\nprintf '%s\\n' /usr " + cache + " '*.example/Corp,solo.example/lib' ''\n"})
	t.Setenv("PATH", filepath.Join(toolchain, "bin")+":"+os.Getenv("PATH"))
	const script = "grep -rh '' $GOMODCACHE"
	require.Equal(t, "public\n", requireSuccess(t, sandbox.Command{}, script))
	require.Equal(t, 4, strings.Count(requireSuccess(t, sandbox.Command{PrivateModules: true}, script), secretValue))
}

func TestNodeAndPythonProjectsRunTheirTests(t *testing.T) {
	t.Parallel()
	requireSandbox(t, "npm", "python3")
	command := sandbox.Command{Dir: createDir(t, map[string]string{
		"package.json": `{"scripts": {"test": "node -p 6*7"}}`,
		"test_sum.py":  "import unittest\nclass Sum(unittest.TestCase):\n    def test(self): self.assertEqual(1 + 1, 2)\n",
	})}
	require.Contains(t, requireSuccess(t, command, "npm test"), "42")
	require.Contains(t, requireSuccess(t, command, "python3 -m unittest"), "Ran 1 test")
}

func TestAToolchainExposesNoOtherFileInHome(t *testing.T) {
	for name, test := range map[string]struct{ onPATH, prefix string }{
		"nvm":             {".nvm/versions/node/v1/bin", ".nvm/versions/node/v1"},
		"a shim":          {".tools/shims", ".tools/installs/node"},
		"a shared prefix": {".local/bin", ".local"},
		"the home itself": {"bin", "."},
	} {
		t.Run(name, func(t *testing.T) {
			requireSandbox(t)
			requireSuccess(t, sandbox.Command{}, "true")
			home := createDir(t, map[string]string{
				test.prefix + "/bin/node":                  "#!/bin/sh\necho own node\n",
				test.prefix + "/lib/node_modules/npm/main": "#!/bin/sh\necho own npm\n",
				".tools/shims/node":                        "#!/bin/sh\necho $HOME/" + test.prefix + "/bin/node\n",
				test.prefix + "/etc/npmrc":                 secretValue,
				".local/bin/deploy":                        secretValue, ".local/share/token": secretValue, "bin/backup": secretValue, "lib/notes": secretValue,
			})
			require.NoError(t, os.Symlink("../lib/node_modules/npm/main", filepath.Join(home, test.prefix, "bin/npm")))
			t.Setenv("HOME", home)
			t.Setenv("PATH", filepath.Join(home, test.onPATH)+":"+os.Getenv("PATH"))

			require.Equal(t, "own node\nown npm\n", requireSuccess(t, sandbox.Command{}, "node && npm"))
			require.NotContains(t, requireSuccess(t, sandbox.Command{}, "grep -r '' "+home), secretValue)
		})
	}
}

func TestAPythonEnvironmentWorksInsideOrOutsideTheWorkspace(t *testing.T) {
	requireSandbox(t, "python3")
	project := t.TempDir()
	environment := filepath.Join(project, ".venv")
	output, err := exec.Command("python3", "-m", "venv", "--without-pip", environment).CombinedOutput()
	require.NoError(t, err, string(output))
	const prefix = " -c 'import sys; print(sys.prefix)'"
	require.Equal(t, environment, strings.TrimSpace(requireSuccess(t, sandbox.Command{Dir: project}, ".venv/bin/python"+prefix)))

	t.Setenv("PATH", filepath.Join(environment, "bin")+":"+os.Getenv("PATH"))
	for _, dir := range []string{project, t.TempDir()} {
		require.Equal(t, environment, strings.TrimSpace(requireSuccess(t, sandbox.Command{Dir: dir}, "python3"+prefix)))
	}
}

func TestAProgramInTheWorkspaceNeverRunsOutside(t *testing.T) {
	requireSandbox(t)
	markerFile := filepath.Join(t.TempDir(), "ran")
	script := "#!/bin/sh\ntouch " + markerFile + "\n"
	dir := createDir(t, map[string]string{"shims/python3": script, "shims/go": script})
	t.Setenv("PATH", filepath.Join(dir, "shims")+":"+os.Getenv("PATH"))
	requireSuccess(t, sandbox.Command{Dir: dir}, "true")
	require.NoFileExists(t, markerFile)
}
