//go:build linux

package e2e

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// terminal is a process on a real pseudo-terminal, whose output goes to a terminal emulator.
type terminal struct {
	*cliFixture
	cmd            *exec.Cmd
	master, tty    *os.File
	initialTermios *unix.Termios
	// rawOutput is every byte written to the terminal.
	rawOutput syncBuffer
	done      chan struct{}

	mu       sync.Mutex
	emulator *cvt.Emulator
	updated  chan struct{} // closed and replaced on each write
}

// openTerminal starts a command on an 80x24 terminal. edit, if not nil, modifies the command first.
func (h *cliFixture) openTerminal(edit func(*exec.Cmd), args ...string) *terminal {
	h.t.Helper()
	master, tty, err := pty.Open()
	require.NoError(h.t, err)
	p := &terminal{
		cliFixture: h, cmd: h.newCommand(h.t.Context(), args...), master: reopenNonblocking(h, master), tty: tty,
		emulator: cvt.NewEmulator(80, 24), updated: make(chan struct{}), done: make(chan struct{}),
	}
	p.resize(80, 24)
	p.initialTermios = p.readTermios()
	p.cmd.Env = append([]string{"TERM=xterm-256color"}, p.cmd.Env...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = tty, tty, tty
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	if edit != nil {
		edit(p.cmd)
	}
	h.spawn(p.cmd)

	var running sync.WaitGroup
	running.Go(func() { _, _ = io.Copy(p, p.master) })          // until the master is closed
	running.Go(func() { _, _ = io.Copy(p.master, p.emulator) }) // the emulator's replies to terminal queries
	running.Go(func() { _ = p.cmd.Wait(); close(p.done) })      // the tests read the exit code
	h.t.Cleanup(func() {
		_, _, _ = p.cmd.Process.Kill(), p.master.Close(), tty.Close()
		_ = p.emulator.InputPipe().(io.Closer).Close()
		running.Wait()
	})
	return p
}

// reopenNonblocking returns a duplicate of file whose Close interrupts a Read, so that closing it hangs up the terminal.
func reopenNonblocking(h *cliFixture, file *os.File) *os.File {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	require.NoError(h.t, err)
	require.NoError(h.t, file.Close())
	require.NoError(h.t, unix.SetNonblock(fd, true))
	return os.NewFile(uintptr(fd), file.Name())
}

func (p *terminal) Write(data []byte) (int, error) {
	_, _ = p.rawOutput.Write(data)
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.updated)
	p.updated = make(chan struct{})
	return p.emulator.Write(data)
}

func (p *terminal) readTermios() *unix.Termios {
	settings, err := unix.IoctlGetTermios(int(p.tty.Fd()), unix.TCGETS)
	require.NoError(p.t, err)
	return settings
}

func (p *terminal) resize(width, height uint16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.emulator.Resize(int(width), int(height))
	require.NoError(p.t, pty.Setsize(p.tty, &pty.Winsize{Cols: width, Rows: height}))
}

// readText returns the scrollback followed by the screen.
func (p *terminal) readText() (text string, updated <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all strings.Builder
	for _, line := range p.emulator.Scrollback().Lines() {
		all.WriteString(line.String() + "\n")
	}
	return all.String() + p.emulator.String(), p.updated
}

// waitForText waits for a pattern to be shown, and returns all the text.
func (p *terminal) waitForText(pattern string) string {
	p.t.Helper()
	for expected, timeout := regexp.MustCompile(pattern), time.After(waitTimeout); ; {
		text, updated := p.readText()
		if expected.MatchString(text) {
			return text
		}
		select {
		case <-updated:
		case <-timeout:
			p.t.Fatalf("timed out waiting for %s in:\n%s", pattern, text[max(len(text)-6000, 0):])
		}
	}
}

func (p *terminal) send(keys string) {
	_, err := p.master.WriteString(keys)
	require.NoError(p.t, err)
}

// press sends key after the view's minimum interval between keys, and waits for pattern.
func (p *terminal) press(key, pattern string) string {
	p.t.Helper()
	time.Sleep(300 * time.Millisecond)
	p.send(key)
	return p.waitForText(pattern)
}

func (p *terminal) requireExit(code int) {
	p.t.Helper()
	select {
	case <-p.done:
		require.Equal(p.t, code, p.cmd.ProcessState.ExitCode())
	case <-time.After(waitTimeout):
		p.t.Fatal("timed out waiting for the process to exit")
	}
}

// requireTerminalRestored requires that the command exited with code, restored the terminal modes and erased its footer.
func (p *terminal) requireTerminalRestored(code int) string {
	p.t.Helper()
	p.requireExit(code)
	require.Equal(p.t, p.initialTermios, p.readTermios())
	_, err := p.tty.WriteString("shell$")
	require.NoError(p.t, err)
	text := p.waitForText(`(?m)^shell\$`)
	require.NotContains(p.t, text, "net today")
	raw := p.rawOutput.String()
	require.GreaterOrEqual(p.t, strings.LastIndex(raw, "\x1b[?2004l"), strings.LastIndex(raw, "\x1b[?2004h"), "bracketed paste is off")
	require.GreaterOrEqual(p.t, strings.LastIndex(raw, "\x1b[?25h"), strings.LastIndex(raw, "\x1b[?25l"), "the cursor shows")
	return text
}
