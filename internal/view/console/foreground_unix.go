//go:build unix

package console

import "golang.org/x/sys/unix"

// isInForeground reports whether this process may read the terminal. A background job,
// as under `timeout` or after `&`, would be stopped by SIGTTIN.
func isInForeground(fd int) bool {
	foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	if err != nil { // it is not the controlling terminal, so there is no job control
		return true
	}
	own, err := unix.Getpgid(0)
	return err == nil && foreground == own
}
