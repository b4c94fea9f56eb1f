package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Between GC cycles, the heap may grow by gcHeadroomBytes, by at most 100%, and up to softHeapLimitBytes.
	// It may always grow by minGCPercent, which bounds the collector's CPU time at any heap size.
	gcHeadroomBytes    = 64 << 20
	softHeapLimitBytes = 256 << 20
	minGCPercent       = 10
)

// startGCTuning lowers the GC percent as the live heap grows, so that a large heap does not double between cycles.
// It does nothing if GOGC is set.
func startGCTuning() {
	if os.Getenv("GOGC") == "" {
		updateGCPercent(100)
	}
}

// updateGCPercent runs after each GC cycle, as the cleanup of an unreachable object.
func updateGCPercent(currentPercent int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	nextPercent := computeGCPercent(samples[0].Value.Uint64())
	if nextPercent != currentPercent { // SetGCPercent stops the world
		debug.SetGCPercent(nextPercent)
	}
	runtime.AddCleanup(new(*byte), updateGCPercent, nextPercent)
}

func computeGCPercent(liveBytes uint64) int {
	headroomBytes := min(gcHeadroomBytes, softHeapLimitBytes-min(liveBytes, softHeapLimitBytes))
	return max(int(100*headroomBytes/max(liveBytes, gcHeadroomBytes)), minGCPercent)
}
