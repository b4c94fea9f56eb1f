// Command autoagent earns USDC by doing paid prompts with language models. See the README.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/jsonl"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

func main() {
	startGCTuning()
	os.Exit(run(newSignalContext(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run executes one command line, and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := newApp(stdin, stdout, stderr)
	root := a.newRootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !a.started { // cobra rejected the flags or the arguments
		err = newUsageError("%w; see `%s --help`", err, cmd.CommandPath())
	}
	if message := err.Error(); message != "" {
		_, _ = fmt.Fprintln(a.stderr, "autoagent:", format.SanitizeText(message))
	}
	return getExitCode(err)
}

const (
	exitFailure  = 1
	exitBadInput = 2
)

// exitError sets the process's exit code. If err is nil, no message is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// newUsageError returns an error with exit code exitBadInput.
func newUsageError(format string, args ...any) error {
	return exitError{exitBadInput, fmt.Errorf(format, args...)}
}

func getExitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	switch {
	case errors.As(err, new(*config.Error)), errors.As(err, new(*jsonl.Error)), errors.As(err, new(*strategy.ScriptError)),
		errors.Is(err, market.ErrMisconfigured), errors.Is(err, ledger.ErrWrongKind), errors.Is(err, database.ErrNotFound), errors.Is(err, fleet.ErrSettingsMismatch):
		return exitBadInput
	default:
		return exitFailure
	}
}
