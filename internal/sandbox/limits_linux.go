//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollInterval      = 20 * time.Millisecond
	threadsPerProcess = 16
	// commandPID is the command's PID in the sandbox's namespace.
	commandPID = "2"
)

func (l Limits) withDefaults() Limits {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // It fails only on a bad pointer.
	return Limits{
		MemoryBytes: cmp.Or(l.MemoryBytes, min(4<<30, int64(machine.Totalram)*int64(machine.Unit)/2)),
		Processes:   cmp.Or(l.Processes, 256),
		OutputBytes: cmp.Or(l.OutputBytes, 32<<20),
		DiskBytes:   cmp.Or(l.DiskBytes, 4<<30),
	}
}

// enforceLimits starts the command, and calls stop when it exceeds a limit. It kills the sandbox once ctx ends.
//
// It polls procfs because the kernel's limits are unsuitable: RLIMIT_AS is per process and breaks runtimes that
// reserve address space, root is exempt from RLIMIT_NPROC, and the agent seldom has a delegated cgroup.
func (p *sandboxProcess) enforceLimits(ctx context.Context, stop context.CancelCauseFunc, limits Limits, plan *mountPlan, disk *diskMonitor) {
	var pollers sync.WaitGroup
	defer pollers.Wait()
	defer p.kill()
	proc := fmt.Sprintf("/proc/%d/root/proc", p.pid)
	if _, err := os.Stat(filepath.Join(proc, commandPID)); err != nil {
		stop(fmt.Errorf("read the sandbox's procfs: %w", err))
		return
	}
	if _, err := p.startSignal.WriteString("\n"); err != nil {
		stop(fmt.Errorf("start the sandboxed command: %w", err))
		return
	}
	// A disk scan can be slow, and must not delay the other checks.
	pollers.Go(func() { stop(pollUntilError(ctx, func() error { return disk.checkLimit(ctx, proc) })) })
	stop(pollUntilError(ctx, func() error {
		if len(plan.findExposedPaths()) > 0 {
			return limitError(SecretExposed)
		}
		return checkProcessLimits(proc, limits)
	}))
}

// pollUntilError calls check at each interval. It returns check's first error, or nil when ctx ends.
func pollUntilError(ctx context.Context, check func() error) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if err := check(); err != nil {
			return err
		}
	}
}

// checkProcessLimits compares the total usage of the processes in proc with limits. Processes may exit during the read.
func checkProcessLimits(proc string, limits Limits) error {
	processes, _ := filepath.Glob(filepath.Join(proc, "[0-9]*"))
	if len(processes) > limits.Processes {
		return limitError(ProcessLimit)
	}
	var memory, threads int64
	for _, process := range processes {
		used := readUsage(process)
		if used.memory == 0 && used.threads > 1 {
			// After the main thread exits, only the other threads report the memory.
			tasks, _ := filepath.Glob(filepath.Join(process, "task", "*"))
			for _, task := range tasks {
				used.memory = max(used.memory, readUsage(task).memory)
			}
		}
		memory, threads = memory+used.memory, threads+used.threads
	}
	switch {
	case memory > limits.MemoryBytes:
		return limitError(MemoryLimit)
	case threads > int64(limits.Processes)*threadsPerProcess:
		return limitError(ProcessLimit)
	}
	return nil
}

type processUsage struct{ memory, threads int64 }

// readUsage excludes file-backed memory, which the kernel can reclaim.
func readUsage(process string) processUsage {
	status := readProcFields(filepath.Join(process, "status"))
	return processUsage{memory: (status["RssAnon"] + status["RssShmem"] + status["VmSwap"]) << 10, threads: status["Threads"]}
}

// readProcFields returns the numeric "name: value" lines of a procfs file. It is empty if the process has exited.
func readProcFields(path string) map[string]int64 {
	content, _ := os.ReadFile(path)
	fields := map[string]int64{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, ":")
		if number, err := strconv.ParseInt(strings.Trim(value, " \t\nkB"), 10, 64); err == nil {
			fields[name] = number
		}
	}
	return fields
}
