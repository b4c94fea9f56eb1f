package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxSymlinks is how many symlinks Linux follows in one path.
const maxSymlinks = 40

func (w *Workspace) addHiddenPath(absPath string) {
	if name, inside := makeRelative(w.dir, absPath); inside && name != "." {
		w.hidden = append(w.hidden, strings.ToLower(name))
	}
}

func (w *Workspace) isHidden(name string) bool {
	return name != "." && (w.isHiddenEntry(name) || w.isHidden(path.Dir(name)))
}

// isHiddenEntry is isHidden for a path whose parent directory is known to be visible.
func (w *Workspace) isHiddenEntry(name string) bool {
	lower := strings.ToLower(name)
	return slices.Contains(w.hidden, lower) || w.homeDotfilePrefix != "" && strings.HasPrefix(lower, w.homeDotfilePrefix) ||
		w.rules.IsSecret != nil && w.rules.IsSecret(path.Base(name))
}

// findSymlinkInPath returns a symlink in the workspace that resolving absPath traverses, or "".
// The sandbox can mask a symlink's target, but cannot keep a command from replacing the symlink.
func (w *Workspace) findSymlinkInPath(absPath string, linksLeft int) string {
	for ; linksLeft > 0 && filepath.Dir(absPath) != absPath; absPath = filepath.Dir(absPath) {
		target, err := os.Readlink(absPath)
		if err != nil {
			continue
		}
		dir := resolveSymlinks(filepath.Dir(absPath))
		if _, inside := makeRelative(w.dir, dir); inside {
			return absPath
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		if link := w.findSymlinkInPath(target, linksLeft-1); link != "" {
			return link
		}
	}
	return ""
}

// Aliases returns the absolute paths of the hidden files that have non-secret names: the targets of symlinks
// with secret names, and hard links to hidden files, as of Open.
func (w *Workspace) Aliases() []string { return w.aliases }

// hideAliasesAndDotfiles hides the Aliases and the home directory's dotfiles.
func (w *Workspace) hideAliasesAndDotfiles() {
	if home, err := os.UserHomeDir(); err == nil {
		if name, inside := makeRelative(w.dir, resolveSymlinks(home)); inside {
			w.homeDotfilePrefix = strings.ToLower(strings.TrimPrefix(name+"/.", "./"))
		}
	}
	secrets := slices.Clone(w.rules.Hidden)
	var visiblePaths []string
	// The tools cannot read a directory that this walk cannot read.
	_ = fs.WalkDir(w.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch absPath := filepath.Join(w.dir, name); {
		case err != nil, name == ".":
			return nil
		case w.isHiddenEntry(name):
			secrets = append(secrets, absPath)
			if entry.Type() == fs.ModeSymlink {
				w.addAlias(resolveSymlinks(absPath))
			}
		case !slices.Contains(generatedDirs, entry.Name()):
			visiblePaths = append(visiblePaths, absPath)
			return nil
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})

	bySize := groupFilesBySize(secrets)
	for _, absPath := range visiblePaths {
		if info, err := os.Lstat(absPath); err == nil && slices.ContainsFunc(bySize[info.Size()], func(secret fs.FileInfo) bool { return os.SameFile(secret, info) }) {
			w.addAlias(absPath)
		}
	}
}

func (w *Workspace) addAlias(absPath string) {
	if name, inside := makeRelative(w.dir, absPath); inside && name != "." && !w.isHidden(name) {
		w.addHiddenPath(absPath)
		w.aliases = append(w.aliases, absPath)
	}
}

// groupFilesBySize indexes by size the regular files in paths, and those directly in the directories in paths.
func groupFilesBySize(paths []string) map[int64][]fs.FileInfo {
	files := map[int64][]fs.FileInfo{}
	add := func(absPath string) {
		if info, err := os.Stat(absPath); err == nil && info.Mode().IsRegular() {
			files[info.Size()] = append(files[info.Size()], info)
		}
	}
	for _, absPath := range paths {
		add(absPath)
		entries, _ := os.ReadDir(absPath) // a file has none
		for _, entry := range entries {
			add(filepath.Join(absPath, entry.Name()))
		}
	}
	return files
}
