package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
)

// ForceRemoveAll removes a temporary workspace or cache on a best-effort basis, even if a command has made its directories read-only.
func ForceRemoveAll(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
