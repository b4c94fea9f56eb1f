//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	defaultTimeout = 10 * time.Minute
	killedExitCode = 128 + int(unix.SIGKILL)
)

// launcherScript is the first program in the sandbox. It reports readiness on descriptor 4, and execs the
// command only after reading a line from descriptor 5. So no command runs unmonitored, or after the agent
// exited while bubblewrap was starting. RLIMIT_NPROC (-u in bash, -p in dash) caps threads between polls.
const launcherScript = `ulimit -c 0; { ulimit -u %[1]d || ulimit -p %[1]d; } 2>/dev/null
echo true >&4 && read -r _ <&5 && exec "$@" 4>&- 5<&-`

// findBubblewrap searches PATH once, before any command could have added another bwrap to it.
var findBubblewrap = sync.OnceValues(func() (string, error) { return exec.LookPath("bwrap") })

func probeSandbox() error {
	if _, err := findBubblewrap(); err != nil {
		return fmt.Errorf("%w: install bubblewrap (apt install bubblewrap, or dnf install bubblewrap)", ErrUnavailable)
	}
	result, err := runCommand(context.Background(), Command{Args: []string{"true"}, Timeout: time.Minute})
	if err == nil && result.ExitCode != 0 {
		err = errors.New(result.Output)
	}
	if err != nil {
		return fmt.Errorf("%w: %s; install an up-to-date bubblewrap, 0.8 or later, and allow it user namespaces (see docs/sandbox.md)",
			ErrUnavailable, strings.TrimPrefix(err.Error(), ErrUnavailable.Error()+": "))
	}
	return nil
}

// limitError is the context cause of a command that was stopped at a limit.
type limitError Limit

func (e limitError) Error() string {
	if Limit(e) == SecretExposed {
		return "[stopped: a hidden file was replaced while the command ran, so its output is discarded]"
	}
	return fmt.Sprintf("[stopped: the command passed its %s limit]", string(e))
}

// runCommand starts the sandbox from a dedicated OS thread. The kernel kills the sandbox when that thread
// exits, whether because the command has ended or because the agent was killed.
func runCommand(ctx context.Context, command Command) (result Result, err error) {
	var done sync.WaitGroup
	done.Go(func() {
		runtime.LockOSThread()
		remountDevReadOnly()
		result, err = superviseCommand(ctx, command)
	})
	done.Wait()
	return result, err
}

func superviseCommand(parent context.Context, command Command) (Result, error) {
	plan, err := newMountPlan(parent, command)
	if err != nil {
		return Result{}, cmp.Or(parent.Err(), err)
	}
	defer plan.close()
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	command.Limits = command.Limits.withDefaults()
	output := &outputBuffer{limit: command.Limits.OutputBytes, onOverflow: func() { stop(limitError(OutputLimit)) }}

	started := time.Now()
	process, err := startProcess(plan, command, output)
	if err != nil {
		return Result{}, fmt.Errorf("%w: start bubblewrap: %s", ErrUnavailable, cmp.Or(strings.TrimSpace(output.String()), err.Error()))
	}
	timer := time.AfterFunc(cmp.Or(command.Timeout, defaultTimeout), func() { stop(limitError(TimeLimit)) })
	defer timer.Stop()
	var monitor sync.WaitGroup
	disk := newDiskMonitor([]string{plan.workspace, command.Cache}, plan.hiddenPaths, command.Limits.DiskBytes)
	monitor.Go(func() { process.enforceLimits(ctx, stop, command.Limits, plan, disk) })
	exitCode := process.wait()
	stop(nil)
	monitor.Wait()
	process.close()

	result, cause := Result{ExitCode: exitCode, Duration: time.Since(started)}, context.Cause(ctx)
	// An exposure overrides every other outcome, and may have happened since the last poll.
	if paths := plan.findExposedPaths(); len(paths) > 0 || errors.Is(cause, limitError(SecretExposed)) {
		cause, result.ExposedValues = limitError(SecretExposed), readSecretValues(paths)
	} else {
		result.Output = plan.maskNewSecrets(output.String())
	}
	limit, stopped := errors.AsType[limitError](cause)
	if stopped {
		result.ExitCode, result.ExceededLimit = killedExitCode, Limit(limit)
		result.Output += "\n" + limit.Error()
	}
	switch {
	case parent.Err() != nil:
		return result, parent.Err()
	case !stopped && !errors.Is(cause, context.Canceled):
		return result, cause
	case result.ExitCode < 0: // The command cannot signal bubblewrap, which is outside its PID namespace.
		return result, fmt.Errorf("%w: bubblewrap ended with %s", ErrKilled, process.bwrap.ProcessState)
	case result.ExitCode != 0 && (!stopped || result.ExceededLimit == DiskLimit):
		return result, disk.checkFull(result.ExceededLimit)
	}
	return result, nil
}

// sandboxProcess is a started sandbox. Its command waits for a line on startSignal.
type sandboxProcess struct {
	bwrap *exec.Cmd
	// pid and pidfd identify the sandbox's init. When it exits, the kernel kills every process in the sandbox.
	pid, pidfd  int
	startSignal *os.File
}

func startProcess(plan *mountPlan, command Command, output *outputBuffer) (*sandboxProcess, error) {
	if err := setCloseOnExec(); err != nil {
		return nil, err
	}
	statusReader, statusWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(statusReader, statusWriter)
	startReader, startWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(startReader)
	filter, err := openSeccompFilter()
	if err != nil {
		closeAll(startWriter)
		return nil, err
	}
	defer closeAll(filter)

	args := []string{"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--die-with-parent", "--new-session", "--hostname", "sandbox", "--info-fd", "3", "--seccomp", "6"}
	if command.Network {
		args = append(args, "--share-net")
	}
	mounts, files := plan.buildArgs([]*os.File{statusWriter, statusWriter, startReader, filter})
	args = append(append(args, mounts...), "--", "/bin/sh", "-c", fmt.Sprintf(launcherScript, 2*threadsPerProcess*command.Limits.Processes), "sh")
	path, _ := findBubblewrap() // Available has checked the error.
	bwrap := exec.Command(path, append(args, command.Args...)...)
	bwrap.Env = []string{} // A command can read bubblewrap's environment in /proc/1.
	bwrap.Stdin, bwrap.Stdout, bwrap.Stderr, bwrap.ExtraFiles = strings.NewReader(command.Stdin), output, output, files
	bwrap.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must reach only the agent, which shuts down gracefully.
	p := &sandboxProcess{bwrap: bwrap, startSignal: startWriter}
	err = bwrap.Start()
	if err == nil {
		closeAll(statusWriter)
		err = p.waitUntilReady(statusReader)
	}
	if err != nil {
		closeAll(startWriter)
		p.wait()
		return nil, err
	}
	return p, nil
}

// waitUntilReady reads bubblewrap's status, then launcherScript's.
func (p *sandboxProcess) waitUntilReady(statusReader *os.File) (err error) {
	var info struct {
		PID int `json:"child-pid"`
	}
	decoder := json.NewDecoder(statusReader)
	if err := cmp.Or(decoder.Decode(&info), decoder.Decode(new(bool))); err != nil {
		return err
	}
	p.pid = info.PID
	p.pidfd, err = unix.PidfdOpen(p.pid, 0)
	return err
}

func (p *sandboxProcess) wait() (exitCode int) {
	_ = p.bwrap.Wait() // The exit code is sufficient.
	return p.bwrap.ProcessState.ExitCode()
}

func (p *sandboxProcess) kill() {
	_ = unix.PidfdSendSignal(p.pidfd, unix.SIGKILL, nil, 0) // It fails only if init has exited.
}

// close waits for init to exit, which happens only after every other process in the sandbox has exited.
func (p *sandboxProcess) close() {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(p.pidfd), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	// When the agent is PID 1 of a container, it inherits init and must reap it.
	_ = unix.Waitid(unix.P_PIDFD, p.pidfd, nil, unix.WEXITED|unix.WNOHANG, nil)
	_ = unix.Close(p.pidfd)
	closeAll(p.startSignal)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // Nothing is buffered in any of them.
	}
}
