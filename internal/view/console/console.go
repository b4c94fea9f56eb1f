// Package console is the terminal view. Events scroll like any other output, and so stay in the
// scrollback, above a footer with the attempts in flight, the state and the keys.
package console

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
)

const (
	// frameInterval is the minimum time between two renders.
	frameInterval = 50 * time.Millisecond
	// closeTimeout is how long a blocked terminal can delay the exit.
	closeTimeout = 2 * time.Second
)

// Options configure a view.
type Options struct {
	Feed   *live.Feed
	Output *os.File
	// Input is read only if it is a terminal and this process is in its foreground.
	Input *os.File
	// IsWatching is set if the service is another process.
	IsWatching bool
	// Interrupt acts as SIGINT does. It must not block.
	Interrupt func()
	// GetLoginLink returns the dashboard's login link for an address. The link is written only to Output.
	GetLoginLink func(address string) (string, error)
}

// View renders a feed on a terminal. It only reads the feed, so a blocked terminal blocks nothing else.
type View struct {
	opts Options
	// program is nil on a terminal without cursor movement, which gets no footer.
	program *tea.Program
	profile colorprofile.Profile
	// restoreTerminal resets the terminal's mode, without a write that could block.
	restoreTerminal func()

	closeOnce       sync.Once
	closing, closed chan struct{}
	err             error

	printedSeq int64
	listen     string
}

// Open starts a view. If the terminal is closed, the view interrupts the process, as SIGHUP would.
func Open(opts Options) *View {
	v := &View{
		opts: opts, profile: colorprofile.Detect(opts.Output, os.Environ()), restoreTerminal: func() {},
		closing: make(chan struct{}), closed: make(chan struct{}),
	}
	ended := make(chan error, 1)
	if os.Getenv("TERM") != "dumb" {
		keys := v.openInput()
		v.program = tea.NewProgram(newModel(opts, keys != nil), tea.WithInput(keys), tea.WithOutput(opts.Output),
			tea.WithColorProfile(v.profile), tea.WithFPS(int(time.Second/frameInterval)), tea.WithoutSignalHandler())
		go func() {
			_, err := v.program.Run()
			ended <- err
		}()
	}
	go func() {
		defer close(v.closed)
		v.err = v.runRenderLoop(ended)
		if v.err != nil {
			opts.Interrupt()
		}
	}()
	return v
}

func (v *View) openInput() io.Reader {
	if v.opts.Input == nil {
		return nil
	}
	fd := int(v.opts.Input.Fd())
	state, err := term.GetState(fd)
	if err != nil || !isInForeground(fd) {
		return nil
	}
	v.restoreTerminal = func() { _ = term.Restore(fd, state) } // fails only if the terminal is closed
	return v.opts.Input
}

// runRenderLoop renders each change until the view is closed or fails.
func (v *View) runRenderLoop(ended <-chan error) error {
	for {
		changed := v.opts.Feed.Changed()
		if err := v.renderFrame(); err != nil {
			return err
		}
		time.Sleep(frameInterval)
		select {
		case <-changed:
		case <-time.After(time.Second): // keeps the feed watched, and detects a closed terminal
		case err := <-ended:
			return errors.Join(errors.New("the terminal program exited unexpectedly"), err)
		case <-v.closing:
			if err := v.renderFrame(); err != nil || v.program == nil {
				return err
			}
			v.program.Send(closeMsg{})
			return <-ended
		}
	}
}

func (v *View) renderFrame() error {
	width, height, err := term.GetSize(int(v.opts.Output.Fd()))
	if err != nil {
		return fmt.Errorf("read the terminal size: %w", err)
	}
	if width == 0 || height == 0 { // a recording pseudo-terminal may have no size
		width, height = defaultWidth, defaultHeight
	}
	snapshot, lines := v.opts.Feed.ReadSnapshot(), v.opts.Feed.ReadLines(v.printedSeq)
	if len(lines) > 0 {
		v.printedSeq = lines[len(lines)-1].Seq
	}
	var rows []string
	for i := range lines {
		rows = append(rows, renderLine(&lines[i], width)...)
	}
	if snapshot.Listen != v.listen && snapshot.Listen != "" {
		rows = append(rows, renderLinkRow(v.opts.GetLoginLink(snapshot.Listen)))
	}
	v.listen = snapshot.Listen

	if v.program == nil {
		_, err := io.WriteString(v.opts.Output, v.applyColorProfile(strings.Join(append(rows, ""), "\n")))
		return err
	}
	v.program.Send(updateMsg{snapshot: snapshot, rowCount: len(rows), stopping: slices.ContainsFunc(lines, isOwnShutdown)})
	// Bubble Tea scrolls to insert rows above the footer, so one call must not exceed the space there.
	for chunk := range slices.Chunk(rows, max(height-getMaxFooterHeight(height)-1, 1)) {
		v.program.Println(v.applyColorProfile(strings.Join(chunk, "\n")))
	}
	return nil
}

// isOwnShutdown reports whether a line says that this process is stopping.
func isOwnShutdown(l live.Line) bool { return l.Kind == status.KindStopping && !l.Relayed }

// applyColorProfile removes the colours that the terminal lacks or NO_COLOR forbids. Bubble Tea does that only for the footer.
func (v *View) applyColorProfile(text string) string {
	var out strings.Builder
	_, _ = (&colorprofile.Writer{Forward: &out, Profile: v.profile}).WriteString(text) // a Builder never fails
	return out.String()
}

// Close prints the remaining lines, removes the footer and restores the terminal. It returns the error of a view that failed.
func (v *View) Close() error {
	v.closeOnce.Do(func() { close(v.closing) })
	defer v.restoreTerminal()
	select {
	case <-v.closed:
		return v.err
	case <-time.After(closeTimeout):
		return nil // the terminal would not show an error either
	}
}
