//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"
	"fmt"
	"runtime"
)

func probeSandbox() error {
	return fmt.Errorf("%w on %s/%s: it needs bubblewrap and Linux on amd64 or arm64; run the agent in such a machine, a VM or WSL 2",
		ErrUnavailable, runtime.GOOS, runtime.GOARCH)
}

func runCommand(context.Context, Command) (Result, error) { return Result{}, probeSandbox() }

// HasProgram reports whether a command in the sandbox would find the program on its PATH.
func HasProgram(string) bool { return false }
