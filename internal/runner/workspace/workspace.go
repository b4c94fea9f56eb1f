// Package workspace confines a model's file access to one directory. Every path argument is untrusted:
// none can escape the directory or reach a hidden file, and none under .git can be written.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// The errors for a rejected path.
var (
	ErrOutside  = errors.New("it is outside the workspace")
	ErrHidden   = errors.New("it is hidden, because it may contain a secret")
	ErrReadOnly = errors.New("it is read-only")
)

// AccessRules restricts access within a workspace. Paths are relative and slash-separated, unless noted.
type AccessRules struct {
	// Hidden lists the absolute paths of files and directories that can be neither read nor written.
	Hidden []string
	// IsSecret, if set, hides each file or directory whose base name it accepts, and the Aliases of hidden files.
	// It also hides the dotfiles of the operator's home directory, if the workspace contains it.
	IsSecret func(name string) bool
	// IsWritable, if set, allows writes only to the paths that it accepts.
	IsWritable func(name string) bool
}

// Workspace is an open directory. It is safe for concurrent use.
type Workspace struct {
	dir   string
	root  *os.Root
	rules AccessRules
	// hidden and homeDotfilePrefix are relative and lower-case, since some file systems are case-insensitive.
	hidden []string
	// homeDotfilePrefix, if set, is the path prefix of the home directory's dotfiles.
	homeDotfilePrefix string
	aliases           []string

	mu        sync.Mutex
	snapshots map[string]fileSnapshot // nil until Changes is first called
}

// Open opens dir as a workspace.
func Open(dir string, rules AccessRules) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{dir: resolveSymlinks(dir), rules: rules}
	for _, hidden := range rules.Hidden {
		if link := w.findSymlinkInPath(hidden, maxSymlinks); link != "" {
			return nil, fmt.Errorf("the path to %s traverses the symlink %s, which a command could replace: configure the real path", resolveSymlinks(hidden), link)
		}
		hidden = resolveSymlinks(hidden)
		if _, inside := makeRelative(hidden, w.dir); inside {
			return nil, fmt.Errorf("%s contains the agent's own data: choose another directory", hidden)
		}
		w.addHiddenPath(hidden)
	}
	w.root, err = os.OpenRoot(w.dir)
	if err != nil {
		return nil, err
	}
	if rules.IsSecret != nil {
		w.hideAliasesAndDotfiles()
	}
	return w, nil
}

// Dir returns the workspace's absolute path, with symlinks resolved.
func (w *Workspace) Dir() string { return w.dir }

// Close closes the directory handle.
func (w *Workspace) Close() error { return w.root.Close() }

// IsWithin reports whether name is one of paths, or a descendant of one.
func IsWithin(name string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(p string) bool {
		return p == "." || name == p || strings.HasPrefix(name, p+"/")
	})
}

// Resolve returns name relative to the workspace, with symlinks resolved. The file need not exist.
func (w *Workspace) Resolve(name string) (string, error) {
	absPath := filepath.Clean(filepath.FromSlash(name))
	if !filepath.IsAbs(absPath) {
		absPath = filepath.Join(w.dir, absPath)
	}
	resolved, inside := makeRelative(w.dir, resolveSymlinks(absPath))
	if !inside {
		return "", fmt.Errorf("%s: %w", name, ErrOutside)
	}
	if unresolved, inside := makeRelative(w.dir, absPath); w.isHidden(resolved) || inside && w.isHidden(unresolved) {
		return "", fmt.Errorf("%s: %w", name, ErrHidden)
	}
	return resolved, nil
}

func (w *Workspace) isWritable(name string) bool {
	isGit := func(part string) bool { return strings.EqualFold(part, ".git") }
	return !slices.ContainsFunc(strings.Split(name, "/"), isGit) && (w.rules.IsWritable == nil || w.rules.IsWritable(name))
}

// resolveSymlinks resolves the longest existing prefix of absPath.
func resolveSymlinks(absPath string) string {
	if resolved, err := filepath.EvalSymlinks(absPath); err == nil {
		return resolved
	}
	if parent := filepath.Dir(absPath); parent != absPath {
		return filepath.Join(resolveSymlinks(parent), filepath.Base(absPath))
	}
	return absPath
}

func makeRelative(dir, absPath string) (name string, inside bool) {
	name, err := filepath.Rel(dir, absPath)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// openDir opens a resolved directory, creating it if create is set. It follows no symlink, so a
// concurrent command cannot redirect an allowed path to a forbidden one.
func (w *Workspace) openDir(name string, create bool) (*os.Root, error) {
	if name == "." {
		return w.root.OpenRoot(".")
	}
	parent, err := w.openDir(path.Dir(name), create)
	if err != nil {
		return nil, err
	}
	defer func() { _ = parent.Close() }()
	base := path.Base(name)
	if create {
		if err := parent.Mkdir(base, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	linkInfo, err := parent.Lstat(base)
	if err != nil {
		return nil, err
	}
	if linkInfo.IsDir() {
		dir, err := parent.OpenRoot(base)
		if err != nil {
			return nil, err
		}
		if opened, err := dir.Stat("."); err == nil && os.SameFile(linkInfo, opened) {
			return dir, nil
		}
		_ = dir.Close()
	}
	return nil, fmt.Errorf("%s is not a directory", name)
}

// openFile opens a resolved regular file. It follows no symlink, and never blocks on a FIFO.
func (w *Workspace) openFile(name string) (*os.File, fs.FileInfo, error) {
	dir, err := w.openDir(path.Dir(name), false)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = dir.Close() }()
	linkInfo, err := dir.Lstat(path.Base(name))
	if err != nil {
		return nil, nil, err
	}
	if linkInfo.Mode().IsRegular() {
		f, err := dir.OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, nil, err
		}
		if opened, err := f.Stat(); err == nil && os.SameFile(linkInfo, opened) {
			return f, opened, nil
		}
		_ = f.Close()
	}
	return nil, nil, fmt.Errorf("%s is not a regular file", name)
}
