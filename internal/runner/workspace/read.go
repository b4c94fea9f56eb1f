package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// MaxFileBytes is the largest file that can be read or edited.
const MaxFileBytes = 4 << 20

// generatedDirs contain tool output. A walk lists them, but descends into one only if it starts there.
var generatedDirs = []string{".git", "node_modules", "__pycache__", ".venv", ".pytest_cache", ".mypy_cache", ".tox", ".cache"}

// Read returns a text file's content.
func (w *Workspace) Read(name string) (string, error) {
	resolved, err := w.Resolve(name)
	if err != nil {
		return "", err
	}
	text, _, err := w.readText(resolved)
	return text, err
}

func (w *Workspace) readText(name string) (string, fs.FileMode, error) {
	f, info, err := w.openFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	} else if err != nil {
		return "", 0, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileBytes+1))
	switch {
	case err != nil:
		return "", 0, fmt.Errorf("read %s: %w", name, err)
	case len(data) > MaxFileBytes:
		return "", 0, fmt.Errorf("%s is over %d MB: use a command on it", name, MaxFileBytes>>20)
	case slices.Contains(data, 0):
		return "", 0, fmt.Errorf("%s is not a text file", name)
	}
	return string(data), info.Mode().Perm(), nil
}

// List returns the paths under the directory name, one per line, with a trailing slash on directories.
// It walks breadth first, so the paths omitted beyond maxEntries are the deepest.
func (w *Workspace) List(name string, maxEntries int) (string, error) {
	resolved, err := w.Resolve(name)
	if err != nil {
		return "", err
	}
	var names []string
	complete := true
	err = w.walk(resolved, func(name string, entry fs.DirEntry) bool {
		complete = len(names) < maxEntries
		if !complete {
			return false
		}
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
		return true
	})
	slices.Sort(names)
	if !complete {
		names = append(names, "[truncated: list a subdirectory to see more]")
	}
	return strings.Join(names, "\n"), err
}

// walk visits the visible entries under startDir, breadth first, until visit returns false.
func (w *Workspace) walk(startDir string, visit func(name string, entry fs.DirEntry) bool) error {
	for queue := []string{startDir}; len(queue) > 0; queue = queue[1:] {
		entries, err := w.readDir(queue[0])
		if err != nil && queue[0] == startDir {
			return err
		}
		for _, entry := range entries {
			name := strings.TrimPrefix(queue[0]+"/"+entry.Name(), "./")
			if w.isHiddenEntry(name) {
				continue
			}
			if !visit(name, entry) {
				return nil
			}
			if entry.IsDir() && !slices.Contains(generatedDirs, entry.Name()) {
				queue = append(queue, name)
			}
		}
	}
	return nil
}

func (w *Workspace) readDir(name string) ([]fs.DirEntry, error) {
	dir, err := w.openDir(name, false)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return fs.ReadDir(dir.FS(), ".")
}
