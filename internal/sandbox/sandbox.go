// Package sandbox runs untrusted commands under bubblewrap. A command can access the system's programs, the
// operator's toolchains and one workspace. It has no network and none of the agent's environment.
// All its processes are killed when it exits or exceeds a limit.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

var (
	// ErrUnavailable means that the sandbox cannot start on this machine.
	ErrUnavailable = errors.New("no sandbox")
	// ErrDiskFull means that the command failed while a disk that it writes to was full.
	ErrDiskFull = errors.New("the disk is full")
	// ErrKilled means that another process, or the kernel, killed the command.
	ErrKilled = errors.New("the command was killed from outside the sandbox")
	// ErrTooManyMounts means that the workspace has more files to mask or protect than bubblewrap can mount.
	ErrTooManyMounts = errors.New("too many files to hide")
)

// Command is one program to run.
type Command struct {
	// Args is the program, looked up on the sandbox's PATH, and its arguments.
	Args []string
	// Dir is the workspace: the working directory, mounted at its host path. Empty means the private /tmp.
	Dir   string
	Stdin string
	// Timeout is 10 minutes if it is zero.
	Timeout time.Duration
	// Network shares this machine's network, loopback included.
	Network bool
	// PrivateModules exposes the Go module cache's private modules (GOPRIVATE). Set it only for the operator's own goals.
	PrivateModules bool
	// Hidden lists files and directories that appear empty, in or outside Dir. Relative paths are relative to Dir.
	Hidden []string
	// ReadOnly lists workspace files and directories to mount read-only. Relative paths are relative to Dir.
	ReadOnly []string
	// Env adds NAME=value pairs to the sandbox's minimal environment.
	Env []string
	// Cache, if set, is a directory that is mounted at ~/.cache and persists between commands. Commands can
	// write anything to it, so share it only within one workspace. The caller removes it.
	Cache  string
	Limits Limits
}

// Limits bound the total of a command and its descendants. A zero field takes its default.
type Limits struct {
	// MemoryBytes is by default 4 GB, or half of the machine's memory if that is less.
	MemoryBytes int64
	// Processes is by default 256. There may be 16 times as many threads.
	Processes int
	// OutputBytes is by default 32 MB.
	OutputBytes int64
	// DiskBytes is how much the command may store on each disk, in Dir and Cache: by default 4 GB, and at most half of the free space.
	DiskBytes int64
}

// Limit identifies why a command was stopped.
type Limit string

// The limits.
const (
	TimeLimit    Limit = "time"
	MemoryLimit  Limit = "memory"
	ProcessLimit Limit = "process"
	OutputLimit  Limit = "output"
	DiskLimit    Limit = "disk"
	// SecretExposed means that another process replaced a hidden file while the command ran. The output is discarded.
	SecretExposed Limit = "uncovered"
)

// Result is a command's exit status and output.
type Result struct {
	// ExitCode is never 0 for a command that was stopped.
	ExitCode int
	// Output is stdout and stderr interleaved, as valid UTF-8. If the command was stopped, the last line gives the reason.
	Output string
	// ExceededLimit is the limit that the command was stopped for, if any.
	ExceededLimit Limit
	Duration      time.Duration
	// ExposedValues is set with SecretExposed: the lines and values of the replaced files, which the command may have copied.
	ExposedValues []string
}

// Run runs command and returns once all its processes have exited. A non-zero exit code or an exceeded limit
// is reported in the Result. An error means that a machine fault or ctx kept the command from completing.
func Run(ctx context.Context, command Command) (Result, error) {
	if len(command.Args) == 0 {
		return Result{}, errors.New("run a sandbox command: Args is empty")
	}
	if err := cmp.Or(ctx.Err(), CheckAvailable()); err != nil {
		return Result{}, err
	}
	return runCommand(ctx, command)
}

// CheckAvailable returns nil if commands can be run, or else an ErrUnavailable that says what to install.
// A success is cached for the life of the process, and a failure, which may be transient, for probeRetryInterval.
func CheckAvailable() error {
	lastProbe.Lock()
	defer lastProbe.Unlock()
	if lastProbe.at.IsZero() || lastProbe.err != nil && time.Since(lastProbe.at) > probeRetryInterval {
		lastProbe.err = probeSandbox()
		lastProbe.at = time.Now()
	}
	return lastProbe.err
}

const probeRetryInterval = 5 * time.Second

var lastProbe struct {
	sync.Mutex
	at  time.Time
	err error
}
