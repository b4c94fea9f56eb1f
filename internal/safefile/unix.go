//go:build unix

package safefile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// copyOwnerAndMode copies them from original to temp, so that a service can still read a file that root has edited.
func copyOwnerAndMode(temp *os.File, original fs.FileInfo) error {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		if err := temp.Chown(int(stat.Uid), int(stat.Gid)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return temp.Chmod(original.Mode().Perm())
}

// syncDir makes a rename in the directory at path durable.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}
