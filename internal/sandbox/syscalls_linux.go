//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// deniedSyscalls bypass namespace isolation. They fail with ENOSYS, as if the kernel lacked them.
var deniedSyscalls = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, // the operator's keyring
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_WRITEV, // the sandbox's init, which must exit with the agent
	unix.SYS_MEMFD_CREATE, unix.SYS_SHMGET, // memory that is not accounted to a process
	unix.SYS_IO_URING_SETUP, // bypasses this filter
}

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// openSeccompFilter returns a pipe that contains a seccomp program. The program denies deniedSyscalls,
// fallocate, vsock sockets, and every syscall of another ABI.
func openSeccompFilter() (*os.File, error) {
	const (
		// Offsets in the kernel's struct seccomp_data.
		syscallOffset, architectureOffset, firstArgumentOffset = 0, 4, 16
		x32SyscallBit                                          = 1 << 30
		equal, atLeast                                         = unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JGE
	)
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	deny := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	// Jt and Jf are how many instructions to skip when the comparison is true or false.
	program := []unix.SockFilter{
		load(architectureOffset), {Code: equal, K: architectures[runtime.GOARCH], Jt: 1}, deny,
		load(syscallOffset), {Code: atLeast, K: x32SyscallBit, Jf: 1}, deny,
	}
	for _, number := range deniedSyscalls {
		program = append(program, unix.SockFilter{Code: equal, K: number, Jf: 1}, deny)
	}
	program = append(program,
		// fallocate takes disk space that no I/O counter shows. EOPNOTSUPP makes callers fall back to writing.
		unix.SockFilter{Code: equal, K: unix.SYS_FALLOCATE, Jf: 1}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EOPNOTSUPP)},
		unix.SockFilter{Code: equal, K: unix.SYS_SOCKET, Jt: 1}, allow,
		load(firstArgumentOffset), unix.SockFilter{Code: equal, K: unix.AF_VSOCK, Jf: 1}, deny, allow)

	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(writer)
	if err := binary.Write(writer, binary.NativeEndian, program); err != nil {
		closeAll(reader)
		return nil, err
	}
	return reader, nil
}

// remountDevReadOnly makes /dev read-only for the calling thread, and so for the sandbox that it starts.
// The sandbox's device nodes are bind mounts of the host's, whose modes root could change as their owner.
// Where root cannot mount, as in a container, the nodes are the container's own copies.
func remountDevReadOnly() {
	if os.Geteuid() == 0 && unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "") == nil {
		_ = unix.Mount("", "/dev", "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NOSUID, "")
	}
}

// setCloseOnExec keeps commands from inheriting the descriptors that the agent inherited. Go sets the flag on its own.
func setCloseOnExec() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	return err
}
