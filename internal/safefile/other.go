//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

// copyOwnerAndMode is a no-op where a new file inherits its directory's permissions.
func copyOwnerAndMode(*os.File, fs.FileInfo) error { return nil }

// syncDir is a no-op where a directory cannot be synced.
func syncDir(string) error { return nil }
