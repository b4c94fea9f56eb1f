package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/console"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/internal/view/web"
)

// output is where the service and `watch` report: a feed for the live view, or else a log.
type output struct {
	feed  *live.Feed
	log   zerolog.Logger
	close func()
}

// openOutput opens the live view on a terminal, and a JSON log anywhere else. isWatching means that the agent is another process.
// stop is called if stdout is closed.
func (a *app) openOutput(dataDir string, isWatching bool, stop func()) output {
	a.stderr = timeoutWriter{a.stderr}
	outputFile, _ := a.rawStdout.(*os.File)
	if !isTerminal(a.rawStdout) || a.json {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a write to a closed pipe then fails, and does not kill the process
		return output{log: status.NewLogger(pipeWriter{a.rawStdout, stop}), close: func() {}}
	}
	inputFile, _ := a.stdin.(*os.File)
	feed := &live.Feed{}
	view := console.Open(console.Options{
		Feed: feed, Output: outputFile, Input: inputFile, IsWatching: isWatching, Interrupt: raiseInterrupt,
		GetLoginLink: func(address string) (string, error) { return web.GetLoginLink(dataDir, address) },
	})
	closeView := func() {
		if err := view.Close(); err != nil {
			a.printStderr("autoagent: stopped, since the live view failed: %v; use --json to run with no terminal", err)
		}
	}
	beforeForcedExit.Store(&closeView)
	return output{feed: feed, log: zerolog.Nop(), close: closeView}
}

// pipeWriter calls onClosed when the reader has exited, as in `autoagent | head`.
type pipeWriter struct {
	w        io.Writer
	onClosed func()
}

func (p pipeWriter) Write(line []byte) (int, error) {
	n, err := p.w.Write(line)
	if errors.Is(err, syscall.EPIPE) {
		p.onClosed()
		return len(line), nil
	}
	return n, err
}

// timeoutWriter abandons a blocked write, so that a final error message cannot prevent the exit.
type timeoutWriter struct{ w io.Writer }

func (t timeoutWriter) Write(line []byte) (int, error) {
	result, line := make(chan error, 1), bytes.Clone(line)
	go func() {
		_, err := t.w.Write(line)
		result <- err
	}()
	select {
	case err := <-result:
		return len(line), err
	case <-time.After(status.StallTimeout):
		return 0, os.ErrDeadlineExceeded
	}
}
