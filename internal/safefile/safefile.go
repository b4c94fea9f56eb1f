// Package safefile writes files atomically.
package safefile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Create writes a new file and creates its parent directories. If path exists, the error is fs.ErrExist.
func Create(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// O_EXCL reserves the name on every file system, including those without hard links, such as FAT.
	placeholder, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	if err := cmp.Or(placeholder.Close(), Replace(path, data)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Replace atomically replaces the content of the file at path. It preserves the mode and owner, and follows symlinks.
func Replace(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	original, err := os.Stat(path)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	err = cmp.Or(err, copyOwnerAndMode(temp, original), temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return syncDir(filepath.Dir(path))
}
