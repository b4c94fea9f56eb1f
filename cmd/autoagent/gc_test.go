package main

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/testenv"
)

func TestGCPercentTracksLiveHeapSize(t *testing.T) {
	collectUntil := func(isExpected func(percent uint64) bool) {
		testenv.WaitUntil(t, "the GC percent is updated", func() bool {
			runtime.GC()
			samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(samples)
			return isExpected(samples[0].Value.Uint64())
		})
	}
	t.Setenv("GOGC", "")
	startGCTuning()

	allocation := make([]byte, 400<<20)
	collectUntil(func(percent uint64) bool { return percent == minGCPercent })
	runtime.KeepAlive(allocation)
	collectUntil(func(percent uint64) bool { return percent > minGCPercent })
}

func TestGCPercentFallsNearTheSoftHeapLimit(t *testing.T) {
	for liveMiB, expectedPercent := range map[uint64]int{0: 100, 64: 100, 128: 50, 192: 33, 224: 14, 256: 10, 4096: 10} {
		require.Equal(t, expectedPercent, computeGCPercent(liveMiB<<20), "live heap of %d MiB", liveMiB)
	}
}
