package workspace_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/runner/workspace"
)

// openFixture creates a workspace with files, next to a file "outside.txt". It hides .env* and conf/agent.yaml.
func openFixture(t *testing.T, files map[string]string) *workspace.Workspace {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "project")
	require.NoError(t, os.Mkdir(dir, 0o755))
	writeFile(t, dir, "../outside.txt", "not for the model")
	for name, text := range files {
		writeFile(t, dir, name, text)
	}
	w, err := workspace.Open(dir, workspace.AccessRules{
		Hidden:   []string{filepath.Join(dir, "conf", "agent.yaml"), filepath.Join(dir, "state")},
		IsSecret: func(name string) bool { return strings.HasPrefix(name, ".env") },
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return w
}

func writeFile(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func applyWrite(w *workspace.Workspace, name, text string) error {
	edit, err := w.PlanWrite(name, text)
	if err != nil {
		return err
	}
	return w.Apply(edit)
}

func readFile(t *testing.T, w *workspace.Workspace, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(w.Dir(), name))
	require.NoError(t, err)
	return string(data)
}

func TestPathsOutsideOrHiddenAreRejected(t *testing.T) {
	w := openFixture(t, map[string]string{".env": "KEY=1", "conf/agent.yaml": "x", "state/ledger.db": "x", "src/a.txt": "a", ".git/config": "x"})
	for link, target := range map[string]string{
		"up": "..", "absolute": filepath.Join(w.Dir(), "../outside.txt"), "harmless": ".env", "settings": "conf", "vcs": ".git", "lib": "src",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(w.Dir(), link)))
	}
	for name, expected := range map[string]error{
		"../outside.txt":                         workspace.ErrOutside,
		"src/../../outside.txt":                  workspace.ErrOutside,
		"up/outside.txt":                         workspace.ErrOutside,
		"up/new.txt":                             workspace.ErrOutside,
		"absolute":                               workspace.ErrOutside,
		filepath.Join(w.Dir(), "../outside.txt"): workspace.ErrOutside,
		".env":                                   workspace.ErrHidden,
		"src/.env.local":                         workspace.ErrHidden,
		"harmless":                               workspace.ErrHidden,
		"conf/agent.yaml":                        workspace.ErrHidden,
		"settings/agent.yaml":                    workspace.ErrHidden,
		"Conf/Agent.yaml":                        workspace.ErrHidden,
		"state/ledger.db":                        workspace.ErrHidden,
	} {
		_, err := w.Read(name)
		require.ErrorIs(t, err, expected, name)
		require.ErrorIs(t, applyWrite(w, name, "x"), expected, name)
	}
	for _, name := range []string{".git/config", ".GIT/config", "vcs/hooks/pre-commit", "src/.git"} {
		require.ErrorIs(t, applyWrite(w, name, "x"), workspace.ErrReadOnly, name)
	}
	for _, name := range []string{"lib/a.txt", "./src//a.txt", filepath.Join(w.Dir(), "src/a.txt")} {
		text, err := w.Read(name)
		require.NoError(t, err, name)
		require.Equal(t, "a", text)
	}

	listing, err := w.List(".", 100)
	require.NoError(t, err)
	require.Equal(t, ".git/ absolute conf/ harmless lib settings src/ src/a.txt up vcs", strings.ReplaceAll(listing, "\n", " "))
}

func TestAliasesAndHomeDotfilesAreHidden(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{".config/gh/hosts.yml", "app/prod", "app/.gitignore"} {
		writeFile(t, home, name, "x")
	}
	require.NoError(t, os.Symlink("prod", filepath.Join(home, "app/.env")))
	w, err := workspace.Open(home, workspace.AccessRules{IsSecret: func(name string) bool { return name == ".env" }})
	require.NoError(t, err)
	defer func() { require.NoError(t, w.Close()) }()

	listing, err := w.List(".", 100)
	require.NoError(t, err)
	require.Equal(t, "app/\napp/.gitignore", listing)
	require.ErrorIs(t, applyWrite(w, ".profile", "x"), workspace.ErrHidden)
}

func TestADanglingLinkIsNotWrittenThrough(t *testing.T) {
	w := openFixture(t, nil)
	require.NoError(t, os.Symlink("../new.txt", filepath.Join(w.Dir(), "link")))
	require.ErrorContains(t, applyWrite(w, "link", "x"), "not a regular file")
	require.NoFileExists(t, filepath.Join(w.Dir(), "../new.txt"))
}

func TestALinkSwappedInAfterThePlanIsNotFollowed(t *testing.T) {
	w := openFixture(t, map[string]string{".git/HEAD": "x"})
	edit, err := w.PlanWrite("docs/config", "x")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(".git", filepath.Join(w.Dir(), "docs")))
	require.ErrorContains(t, w.Apply(edit), "not a directory")
	require.NoFileExists(t, filepath.Join(w.Dir(), ".git/config"))
}

func TestAWorkspaceInsideAHiddenDirectoryIsRejected(t *testing.T) {
	dir := t.TempDir()
	_, err := workspace.Open(dir, workspace.AccessRules{Hidden: []string{filepath.Dir(dir)}})
	require.ErrorContains(t, err, "choose another directory")
}

func TestAConfigPathThroughAWorkspaceSymlinkIsRejected(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	writeFile(t, outside, "conf/agent.yaml", "x")
	for link, target := range map[string]string{
		filepath.Join(dir, "agent.yaml"): filepath.Join(outside, "conf/agent.yaml"), filepath.Join(dir, "conf"): filepath.Join(outside, "conf"),
		filepath.Join(outside, "chained"): filepath.Join(dir, "agent.yaml"), filepath.Join(outside, "safe"): "conf/agent.yaml",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	for _, path := range []string{filepath.Join(dir, "agent.yaml"), filepath.Join(dir, "conf/agent.yaml"), filepath.Join(outside, "chained")} {
		_, err := workspace.Open(dir, workspace.AccessRules{Hidden: []string{path}})
		require.ErrorContains(t, err, "a command could replace", path)
	}
	w, err := workspace.Open(dir, workspace.AccessRules{Hidden: []string{filepath.Join(outside, "safe")}})
	require.NoError(t, err)
	require.NoError(t, w.Close())
}

func TestPlanningAnEditDoesNotWrite(t *testing.T) {
	w := openFixture(t, map[string]string{"run.sh": "echo one\r\necho two\r\n"})
	require.NoError(t, os.Chmod(filepath.Join(w.Dir(), "run.sh"), 0o750))

	edit, err := w.PlanReplace("run.sh", "one\necho two", "one\necho 2", false)
	require.NoError(t, err)
	require.Contains(t, edit.Diff, "-echo two\r\n+echo 2\r\n")
	require.Equal(t, "echo one\r\necho two\r\n", readFile(t, w, "run.sh"))

	require.NoError(t, w.Apply(edit))
	require.Equal(t, "echo one\r\necho 2\r\n", readFile(t, w, "run.sh"))
	info, err := os.Stat(filepath.Join(w.Dir(), "run.sh"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o750), info.Mode().Perm())
}

func TestAnEditDoesNotChangeAHardLinkOutside(t *testing.T) {
	w := openFixture(t, nil)
	require.NoError(t, os.Link(filepath.Join(w.Dir(), "../outside.txt"), filepath.Join(w.Dir(), "linked.txt")))
	require.NoError(t, applyWrite(w, "linked.txt", "edited"))
	require.Equal(t, "edited", readFile(t, w, "linked.txt"))
	require.Equal(t, "not for the model", readFile(t, w, "../outside.txt"))
}

func TestApplyRejectsAConcurrentModification(t *testing.T) {
	w := openFixture(t, map[string]string{"a.txt": "old"})
	edit, err := w.PlanWrite("a.txt", "the model's")
	require.NoError(t, err)
	writeFile(t, w.Dir(), "a.txt", "the operator's")
	require.ErrorContains(t, w.Apply(edit), "modified after the edit was planned")
	require.Equal(t, "the operator's", readFile(t, w, "a.txt"))
}

func TestInvalidEditsReturnSpecificErrors(t *testing.T) {
	w := openFixture(t, map[string]string{"a.txt": "x x", "logo.png": "\x89PNG\x00", "big.txt": strings.Repeat("x", workspace.MaxFileBytes+1)})
	for _, c := range []struct{ name, old, expected string }{
		{"a.txt", "x", "occurs 2 times"}, {"a.txt", "y", "is not in a.txt"}, {"a.txt", "", "is empty"},
		{"b.txt", "x", "does not exist"}, {"logo.png", "PNG", "not a text file"}, {"big.txt", "x", "over 4 MB"},
	} {
		_, err := w.PlanReplace(c.name, c.old, "z", false)
		require.ErrorContains(t, err, c.expected)
	}
	_, err := w.PlanReplace("a.txt", "x", strings.Repeat("z", 3<<20), true)
	require.ErrorContains(t, err, "would be over 4 MB")
}

func TestChangesMadeByCommandsAreFound(t *testing.T) {
	w := openFixture(t, map[string]string{"kept.txt": "same\n", "edited.txt": "old\n", "gone.txt": "bye\n", ".env": "KEY=1\n"})
	changes, err := w.DetectChanges()
	require.NoError(t, err)
	require.Empty(t, changes)

	require.NoError(t, applyWrite(w, "by-tool.txt", "already in the record\n"))
	require.NoError(t, os.Remove(filepath.Join(w.Dir(), "gone.txt")))
	for name, text := range map[string]string{
		"kept.txt": "same\n", "edited.txt": "new\n", "sub/made.txt": "hi\n", "a.out": "\x00\x01", ".env": "KEY=2\n", "node_modules/x/index.js": "x",
	} {
		writeFile(t, w.Dir(), name, text)
	}
	changes, err = w.DetectChanges()
	require.NoError(t, err)
	var diffs strings.Builder
	for _, change := range changes {
		diffs.WriteString(change.Diff)
	}
	require.Equal(t, `a.out was written: 2 bytes, not shown
--- a/edited.txt
+++ b/edited.txt
@@ -1 +1 @@
-old
+new
--- a/gone.txt
+++ /dev/null
@@ -1 +0,0 @@
-bye
--- /dev/null
+++ b/sub/made.txt
@@ -0,0 +1 @@
+hi
`, diffs.String())

	changes, err = w.DetectChanges()
	require.NoError(t, err)
	require.Empty(t, changes)
}

func TestATruncatedListingOmitsTheDeepestPaths(t *testing.T) {
	w := openFixture(t, map[string]string{"a/b/c.txt": "", "a/d.txt": "", "z.txt": ""})
	listing, err := w.List("", 3)
	require.NoError(t, err)
	require.Equal(t, "a/\na/b/\nz.txt\n[truncated: list a subdirectory to see more]", listing)
}
