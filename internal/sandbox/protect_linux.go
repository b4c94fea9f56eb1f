//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxMounts keeps the command line under bubblewrap's limit of 9,000 arguments.
const maxMounts = 2000

// packageDirs contain installed packages, whose keys and certificates are public and sometimes required.
var packageDirs = []string{"/node_modules/", "/site-packages/"}

// protectPaths masks the secrets, isolates hard links, and mounts .git and command.ReadOnly read-only.
func (p *mountPlan) protectPaths(ctx context.Context, command Command) error {
	hidden, err := p.resolveExisting(command.Hidden)
	if err != nil {
		return err
	}
	if slices.Contains(hidden, p.workspace) {
		return fmt.Errorf("the workspace %s must stay hidden, as the data directory does; use another directory", p.workspace)
	}
	slices.Sort(hidden)
	links := hardLinkIndex{}
	found, err := scanWorkspace(p.workspace, hidden, links)
	if err != nil {
		return fmt.Errorf("scan the workspace %s for secrets: %w", p.workspace, err)
	}
	readOnly, err := p.resolveExisting(append(found.gitDirs, command.ReadOnly...))
	if err != nil {
		return err
	}
	hidden = append(hidden, found.secrets...)
	hidden = append(hidden, links.removeAliases(hidden)...)
	sharedPaths := links.isolate(ctx, p.workspace, readOnly)
	readOnly = append(readOnly, sharedPaths...)
	ancestorDirs := p.listAncestorDirs(slices.Concat(hidden, readOnly))
	if len(hidden)+len(readOnly)+len(ancestorDirs) > maxMounts {
		return fmt.Errorf("%w: %s has %d files that are named like secrets and %d hard links that could not be copied; use a smaller directory",
			ErrTooManyMounts, p.workspace, len(found.secrets), len(sharedPaths))
	}
	// A mount point cannot be renamed. Otherwise a command could move a secret to a path that another command does not mask.
	for dir := range ancestorDirs {
		err = errors.Join(err, p.bindInPlace(dir, "--bind-fd"))
	}
	for _, path := range readOnly {
		err = errors.Join(err, p.bindInPlace(path, "--ro-bind-fd"))
	}
	for _, path := range append([]string{getHomeDir()}, operatorPaths...) {
		if isWithin("/usr", path) && !isWithin(p.workspace, path) && !slices.Contains(systemPATH, path) {
			if resolved, resolveErr := resolvePath(path); resolveErr == nil {
				err = errors.Join(err, p.maskPath(resolved))
			}
		}
	}
	slices.Sort(hidden)
	p.hiddenPaths = hidden
	for _, path := range hidden {
		err = errors.Join(err, p.trackSecret(path), p.maskPath(path))
	}
	for _, path := range found.symlinks {
		err = errors.Join(err, p.trackSecret(path))
	}
	for _, path := range command.Hidden {
		if isWithin(p.workspace, path) && !pathExists(path) && !isWithinAny(hidden, path) {
			p.secrets[path] = nil
		}
	}
	for _, gitDir := range found.gitDirs {
		err = errors.Join(err, p.maskGitCredentials(gitDir))
	}
	if !command.PrivateModules {
		for _, path := range p.privateModules {
			err = errors.Join(err, p.maskPath(path))
		}
	}
	return err
}

// listAncestorDirs returns the set of directories between the workspace and each of paths, exclusive.
func (p *mountPlan) listAncestorDirs(paths []string) map[string]bool {
	ancestorDirs := map[string]bool{}
	for _, path := range paths {
		for dir := filepath.Dir(path); isWithin(p.workspace, dir) && dir != p.workspace; dir = filepath.Dir(dir) {
			ancestorDirs[dir] = true
		}
	}
	return ancestorDirs
}

// resolveExisting resolves paths, relative ones against the workspace, and omits those that do not exist.
// A path under an unsearchable workspace directory is an error, since a command could chmod that directory.
func (p *mountPlan) resolveExisting(paths []string) (resolved []string, _ error) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.workspace, path)
		}
		target, err := resolvePath(path)
		if err == nil {
			resolved = append(resolved, target)
		} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) && isWithin(p.workspace, pathErr.Path) {
			return nil, fmt.Errorf("protect %s: %w; run chmod u+x on its directory", path, err)
		}
	}
	return resolved, nil
}

// bindInPlace bind-mounts a workspace path onto itself, after which it cannot be renamed or removed.
func (p *mountPlan) bindInPlace(path, option string) error {
	if !isWithin(p.workspace, path) {
		return nil
	}
	source, err := openNoSymlinks(path, unix.O_PATH)
	if err != nil {
		return fmt.Errorf("protect %s: %w", path, err)
	}
	p.openFiles = append(p.openFiles, source)
	if option == "--ro-bind-fd" {
		p.removeMountsUnder(path)
	}
	p.mounts[path] = mount{options: []string{option}, source: source, exposesHost: true}
	return nil
}

// maskPath mounts an empty, read-only file or directory over path, if path is visible.
func (p *mountPlan) maskPath(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || !p.isVisible(path) {
		return nil
	} else if err != nil {
		return fmt.Errorf("mask %s: %w", path, err)
	}
	if info.IsDir() {
		if isWithin(p.workspace, path) {
			p.removeMountsUnder(path)
		}
		p.mounts[path] = mount{options: []string{"--tmpfs"}, remountReadOnly: true}
		return nil
	}
	if p.emptyFile == "" {
		emptyFile, err := os.CreateTemp("", "autoagent-empty-")
		if err != nil {
			return fmt.Errorf("mask %s: %w", path, err)
		}
		p.openFiles, p.emptyFile = append(p.openFiles, emptyFile), emptyFile.Name()
	}
	p.mounts[path] = mount{options: []string{"--ro-bind", p.emptyFile}}
	return nil
}

// removeMountsUnder removes the mounts under dir, which would otherwise override the mount on dir.
func (p *mountPlan) removeMountsUnder(dir string) {
	for path := range p.mounts {
		if isWithin(dir, path) {
			delete(p.mounts, path)
		}
	}
}

// scanResult lists the workspace paths that need protection.
type scanResult struct {
	secrets, gitDirs []string
	// symlinks have secret names. Their targets are among secrets.
	symlinks []string
}

// scanWorkspace skips hidden, which must be sorted. It adds the other hard-linked files to links, unless that is nil.
func scanWorkspace(workspace string, hidden []string, links hardLinkIndex) (found scanResult, err error) {
	if workspace == "" {
		return found, nil
	}
	home := getHomeDir()
	err = filepath.WalkDir(workspace, func(path string, entry fs.DirEntry, err error) error {
		_, isHidden := slices.BinarySearch(hidden, path)
		switch {
		case path == workspace:
			return err
		case errors.Is(err, fs.ErrNotExist):
		case err != nil: // An unreadable directory may contain secrets.
			found.secrets = append(found.secrets, path)
		case isHidden:
		case entry.Name() == ".git":
			found.gitDirs = append(found.gitDirs, path)
		case !isSecretPath(workspace, path, home):
			links.add(path, entry)
			return nil
		case entry.Type() == fs.ModeSymlink:
			found.symlinks = append(found.symlinks, path)
			if target, err := resolvePath(path); err == nil && isWithin(workspace, filepath.Dir(target)) {
				found.secrets = append(found.secrets, target)
			}
		default:
			found.secrets = append(found.secrets, path)
		}
		if entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
	return found, err
}

// isSecretPath extends IsSecretName with the dotfiles in home, for a workspace that contains it. It exempts a
// Python virtual environment named .env, and the files of installed packages other than .env*.
func isSecretPath(workspace, path, home string) bool {
	dir, name := filepath.Split(path)
	if strings.HasPrefix(name, ".") && dir == home+"/" {
		return true
	}
	if !IsSecretName(name) || pathExists(filepath.Join(path, "pyvenv.cfg")) {
		return false
	}
	installed := slices.ContainsFunc(packageDirs, func(packageDir string) bool { return strings.Contains(dir[len(workspace):], packageDir) })
	return !installed || strings.HasPrefix(strings.ToLower(name), ".env")
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
