package runner

// GetCacheDir lets a test link a warm build cache into a goal's cache directory.
var GetCacheDir = getCacheDir
