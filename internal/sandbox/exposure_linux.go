//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/autoagent/autoagent/internal/secret"
)

// maxSecretFileBytes is how much of a secret file is read in order to recognize its content.
const maxSecretFileBytes = 64 << 10

// trackSecret records the inode at path, or that there is none, for findExposedPaths. The descriptor
// stays open so that a replacement cannot reuse the inode number.
func (p *mountPlan) trackSecret(path string) error {
	if !p.isVisible(path) {
		return nil
	}
	file, err := openNoSymlinks(path, unix.O_PATH|unix.O_NOFOLLOW)
	if os.IsNotExist(err) {
		p.secrets[path] = nil
		return nil
	} else if err != nil {
		return fmt.Errorf("mask %s: %w", path, err)
	}
	p.openFiles = append(p.openFiles, file)
	p.secrets[path], err = file.Stat()
	return err
}

// findExposedPaths returns the secret paths that the command may have been able to read. A mask is mounted
// on a directory entry, so it is lost when another process replaces the file, as editors do to save it.
// The check uses the host's paths, so it also works after the sandbox has exited.
func (p *mountPlan) findExposedPaths() (paths []string) {
	for path, before := range p.secrets {
		after, err := os.Lstat(path)
		wasMasked := before != nil && before.Mode().Type() != fs.ModeSymlink
		if err != nil && wasMasked || err == nil && (before == nil || wasReplaced(before, after)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// wasReplaced also detects a file that was renamed and restored: that changes its ctime alone, whereas
// an in-place write, which keeps the mask, sets ctime and mtime together.
func wasReplaced(before, after fs.FileInfo) bool {
	ctime := rawStat(after).Ctim
	return !os.SameFile(before, after) || after.Mode().IsRegular() && ctime != rawStat(before).Ctim && ctime != rawStat(after).Mtim
}

// maskNewSecrets masks in output the content of the secret files that were created while the command ran.
// The command is not stopped for them, since it may have created them itself.
func (p *mountPlan) maskNewSecrets(output string) string {
	if output == "" {
		return ""
	}
	found, _ := scanWorkspace(p.workspace, p.hiddenPaths, nil) // An unreadable workspace has no file to read either.
	created := slices.DeleteFunc(found.secrets, func(path string) bool { return isWithinAny(p.hiddenPaths, path) })
	for _, value := range readSecretValues(created) {
		output = strings.ReplaceAll(output, value, secret.Mask)
	}
	return output
}

// readSecretValues returns secret.ExtractValues of the regular files at or under paths.
func readSecretValues(paths []string) []string {
	const maxTotalBytes = 4 * maxSecretFileBytes
	var content strings.Builder
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if content.Len() >= maxTotalBytes {
				return filepath.SkipAll
			}
			text, _ := readRegularFile(path, maxSecretFileBytes) // The command cannot read what the agent cannot.
			content.WriteString(text + "\n")
			return nil
		})
	}
	return slices.Compact(secret.ExtractValues(content.String()))
}

// maskGitCredentials mounts a copy without credentials over each config file in gitDir, including those of submodules.
func (p *mountPlan) maskGitCredentials(gitDir string) error {
	const maxConfigBytes = 4 << 20
	return filepath.WalkDir(gitDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // Git has just removed it, or the command cannot read it either.
		case entry.IsDir() && slices.Contains([]string{"objects", "refs", "logs", "lfs"}, entry.Name()) && pathExists(filepath.Join(path, "../HEAD")):
			return filepath.SkipDir
		case entry.Name() != "config" && entry.Name() != "config.worktree" || !p.isVisible(path):
			return nil
		}
		config, _ := readRegularFile(path, maxConfigBytes)
		masked := secret.MaskCredentials(config)
		if masked == config {
			return nil
		}
		if err := p.trackSecret(path); err != nil {
			return err
		}
		fd, err := unix.MemfdCreate("config", unix.MFD_CLOEXEC)
		if err != nil {
			return fmt.Errorf("mask the credentials in %s: %w", path, err)
		}
		source := os.NewFile(uintptr(fd), path)
		p.openFiles = append(p.openFiles, source)
		p.mounts[path] = mount{options: []string{"--ro-bind-data"}, source: source}
		_, err = source.WriteAt([]byte(masked), 0)
		return err
	})
}

// readRegularFile returns up to maxBytes of the file at path. Any other type of file reads as empty.
func readRegularFile(path string, maxBytes int64) (string, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	file, err := openNoSymlinks(path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return "", err
	}
	defer closeAll(file)
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	return string(data), err
}

// openNoSymlinks fails if any component of path is a symlink, which a concurrent command could have substituted.
func openNoSymlinks(path string, flags uint64) (*os.File, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func rawStat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }
