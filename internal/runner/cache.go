package runner

import (
	"os"
	"path/filepath"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/sandbox"
)

// cacheTTL is how long a workspace's build cache is kept after its last goal started.
const cacheTTL = 7 * 24 * time.Hour

// getCacheDir returns the build cache of the goals in dir. Commands can write anything to it, so it is as
// untrusted as dir, and is never shared with the operator, another workspace or a prompt.
func getCacheDir(cfg *config.Config, dir string) string {
	return filepath.Join(cfg.DataDir, "caches", hashText(dir)[:16])
}

// pruneCaches updates the mtime of dir's cache, and removes expired caches. It ignores errors, which cost only time or space.
func pruneCaches(cfg *config.Config, dir string) {
	cacheDir, now := getCacheDir(cfg, dir), time.Now()
	_, _ = os.Chtimes(cacheDir, now, now), os.Chmod(cacheDir, 0o700) // a command may have changed its mode
	caches, _ := os.ReadDir(filepath.Dir(cacheDir))
	for _, cache := range caches {
		if info, err := cache.Info(); err == nil && now.Sub(info.ModTime()) > cacheTTL {
			sandbox.ForceRemoveAll(filepath.Join(filepath.Dir(cacheDir), cache.Name()))
		}
	}
}
