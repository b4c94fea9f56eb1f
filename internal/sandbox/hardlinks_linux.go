//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxCopyBytes is the size of the largest hard-linked file that is copied. A larger one is mounted read-only.
const maxCopyBytes = 64 << 20

type inodeID struct{ device, number uint64 }

func getInodeID(info fs.FileInfo) inodeID { return inodeID{rawStat(info).Dev, rawStat(info).Ino} }

// linkedFile is a regular file with more than one hard link, and the paths to it that a scan found.
type linkedFile struct {
	info  fs.FileInfo
	paths []string
}

// hardLinkIndex groups a workspace's hard links by inode.
type hardLinkIndex map[inodeID]linkedFile

func (index hardLinkIndex) add(path string, entry fs.DirEntry) {
	if index == nil || !entry.Type().IsRegular() {
		return
	}
	if info, err := entry.Info(); err == nil && rawStat(info).Nlink > 1 {
		id := getInodeID(info)
		index[id] = linkedFile{info, append(index[id].paths, path)}
	}
}

// removeAliases removes and returns the links to the files among secretPaths.
// An empty file is exempt: pnpm links all empty files to one inode.
func (index hardLinkIndex) removeAliases(secretPaths []string) (aliases []string) {
	for _, path := range secretPaths {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			aliases = append(aliases, index[getInodeID(info)].paths...)
			delete(index, getInodeID(info))
		}
	}
	return aliases
}

// copyMutex keeps a second copy of a file from overwriting the first, which a command may already have changed.
var copyMutex sync.Mutex

// isolate replaces each writable link to a file that also has a link elsewhere by a private copy, so that
// a write cannot reach the other link. It returns the paths that it did not copy, which must be mounted read-only.
func (index hardLinkIndex) isolate(ctx context.Context, workspace string, readOnlyPaths []string) (sharedPaths []string) {
	copyBudget := readAvailableBytes(workspace) / 2
	for _, file := range index {
		writablePaths := slices.DeleteFunc(file.paths, func(path string) bool { return isWithinAny(readOnlyPaths, path) })
		if uint64(len(writablePaths)) >= uint64(rawStat(file.info).Nlink) { //nolint:unconvert // Nlink has 32 bits on arm64
			continue
		}
		for _, path := range writablePaths {
			if size := file.info.Size(); ctx.Err() == nil && size <= min(maxCopyBytes, copyBudget) && replaceWithCopy(path, file.info) == nil {
				copyBudget -= size
			} else {
				sharedPaths = append(sharedPaths, path)
			}
		}
	}
	return sharedPaths
}

// replaceWithCopy gives path its own inode with the same content, owner, mode and mtime, unless it no longer names scanned.
func replaceWithCopy(path string, scanned fs.FileInfo) error {
	copyMutex.Lock()
	defer copyMutex.Unlock()
	dir, err := openNoSymlinks(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer closeAll(dir)
	path = filepath.Join(getDescriptorPath(dir), filepath.Base(path))
	source, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer closeAll(source)
	info, err := source.Stat()
	if err != nil || !os.SameFile(info, scanned) {
		return err
	}
	temp, err := os.CreateTemp(getDescriptorPath(dir), ".autoagent-")
	if err != nil {
		return err
	}
	_, err = io.Copy(temp, source)
	err = cmp.Or(err, temp.Chown(int(rawStat(info).Uid), int(rawStat(info).Gid)), temp.Chmod(info.Mode().Perm()),
		os.Chtimes(getDescriptorPath(temp), time.Time{}, info.ModTime()), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// getDescriptorPath returns a path that refers to the open file even after it is renamed.
func getDescriptorPath(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }
