//go:build unix

package verifier

import (
	"os/exec"
	"syscall"
)

// setProcessGroup isolates the process from Ctrl-C: the agent lets running work finish, and a killed check would fail the answer.
func setProcessGroup(process *exec.Cmd) { process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
