package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/rs/zerolog"
	"golang.org/x/term"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
)

// packagedConfig is the config of the systemd service, whose ledger only its own user can access.
const packagedConfig = "/etc/autoagent/agent.yaml"

// app holds the streams and flags that all commands share.
type app struct {
	stdin io.Reader
	// stdout and stderr redact secrets.
	stdout, stderr io.Writer
	// rawStdout and rawStderr do not. They are for code that needs the terminal's file.
	rawStdout, rawStderr io.Writer

	configPath, dataDir string
	json                bool
	started             bool
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: secret.NewRedactingWriter(stdout), stderr: secret.NewRedactingWriter(stderr), rawStdout: stdout, rawStderr: stderr}
}

// getConfigOptions merges the common flags with a command's own, which are keyed by config key.
func (a *app) getConfigOptions(flags map[string]string) config.Options {
	all := map[string]string{"dataDir": a.dataDir}
	maps.Copy(all, flags)
	return config.Options{Path: a.configPath, Flags: all, AnyMarketKind: true}
}

// getServiceOptions is getConfigOptions for a command that opens every market, and so requires built-in kinds.
func (a *app) getServiceOptions(flags map[string]string) config.Options {
	opts := a.getConfigOptions(flags)
	opts.AnyMarketKind = false
	return opts
}

// loadConfig loads the config, with a command's own flags by config key.
func (a *app) loadConfig(flags map[string]string) (*config.Config, error) {
	return config.Load(a.getConfigOptions(flags))
}

// loadOfflineConfig is loadConfig for a command that needs no secret but the database's.
func (a *app) loadOfflineConfig(flags map[string]string) (*config.Config, error) {
	opts := a.getConfigOptions(flags)
	opts.Offline = true
	return config.Load(opts)
}

// withLedger calls fn with the config and its existing ledger. It never creates a ledger.
func (a *app) withLedger(ctx context.Context, fn func(*config.Config, *ledger.Ledger) error) error {
	cfg, err := a.loadOfflineConfig(nil)
	if err != nil {
		return err
	}
	l, err := a.openLedger(ctx, cfg, false)
	if errors.Is(err, ledger.ErrUnmoved) { // the agent that uses the SQLite file must stay controllable
		a.printStderr("The database is empty, so this command uses the SQLite file until `autoagent ledger move`.")
		cfg.Database = ""
		l, err = a.openLedger(ctx, cfg, false)
	}
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }() // every write has been committed or reported by now
	return fn(cfg, l)
}

// openLedger opens the ledger, and prints the config's and the ledger's locations to stderr.
func (a *app) openLedger(ctx context.Context, cfg *config.Config, create bool) (*ledger.Ledger, error) {
	l, err := ledger.Open(ctx, ledger.Options{Config: cfg, Create: create})
	if err == nil {
		a.printConfigSummary(cfg, "ledger "+l.DB.Location)
	} else if errors.Is(err, database.ErrNoLedger) && cfg.Source == packagedConfig && os.Getenv("STATE_DIRECTORY") == "" {
		err = fmt.Errorf("%w; to reach the system's service, run `sudo autoagentctl` in place of `autoagent`", err)
	}
	return l, err
}

// printConfigSummary prints to stderr whether the money is real, the config's source, and extra.
func (a *app) printConfigSummary(cfg *config.Config, extra ...string) {
	a.printStderr("%s", strings.Join(append([]string{status.MoneyLabel(cfg), "config " + getConfigSource(cfg)}, extra...), " · "))
}

func getConfigSource(cfg *config.Config) string {
	if cfg.Source == "" {
		return "built-in"
	}
	return cfg.Source
}

// printf writes a line to stdout, and ignores a closed pipe.
func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.stdout, format+"\n", args...) }

// printStderr writes a line to stderr.
func (a *app) printStderr(format string, args ...any) {
	_, _ = fmt.Fprintf(a.stderr, format+"\n", args...)
}

// printJSON writes a value to stdout as one line.
func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printJSONLines writes each of values to stdout as one line.
func (a *app) printJSONLines[T any](values []T) error {
	for _, value := range values {
		if err := a.printJSON(value); err != nil {
			return err
		}
	}
	return nil
}

// printResult prints value as JSON under --json, and the formatted text otherwise.
func (a *app) printResult(value any, format string, args ...any) error {
	if a.json {
		return a.printJSON(value)
	}
	a.printf(format, args...)
	return nil
}

// newWarningLogger returns a logger for a short-lived command. It writes warnings and errors to stderr.
func (a *app) newWarningLogger() zerolog.Logger {
	plain := zerolog.ConsoleWriter{Out: a.stderr, NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}}
	return zerolog.New(plain).Level(zerolog.WarnLevel)
}

// isTerminal reports whether a stream, such as stdin or rawStdout, is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
