package verifier

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/market"
)

const (
	commandTimeout = 3 * time.Minute
	maxFiles       = 1000
)

// toolchainProbes reports, by program, whether a common toolchain is installed.
var toolchainProbes = func() map[string]func() bool {
	probes := map[string]func() bool{}
	for _, program := range []string{"python3", "python", "node", "npm", "go", "make"} {
		probes[program] = sync.OnceValue(func() bool { return sandbox.HasProgram(program) })
	}
	return probes
}()

// findToolchain returns the toolchain that check starts with, or "".
func findToolchain(check market.Check) string {
	if check.Kind == market.CheckPython {
		return "python3"
	}
	if program, _, _ := strings.Cut(strings.TrimSpace(check.Command), " "); toolchainProbes[program] != nil {
		return program
	}
	return ""
}

func newVerdict(result sandbox.Result) Verdict {
	output := strings.TrimSpace(result.Output)
	switch {
	case result.ExitCode == 0:
		return Verdict{Pass: true, Output: result.Output}
	case result.ExceededLimit != "": // The output's last line names the limit.
		return Verdict{Output: output}
	}
	return Verdict{Output: strings.TrimSpace(fmt.Sprintf("%s\n[exit code %d]", output, result.ExitCode))}
}

func validateCommand(check market.Check) error {
	const maxCommandBytes = 16 << 10
	if strings.TrimSpace(check.Command) == "" {
		return errors.New(`"command" is missing; give the shell command that tests the files`)
	}
	if len(check.Command) > maxCommandBytes || strings.Contains(check.Command, "\x00") {
		return fmt.Errorf(`"command" must be text of at most %d KB; put a longer script in "files"`, maxCommandBytes>>10)
	}
	for _, name := range check.Protected {
		if _, ok := check.Files[name]; !ok {
			return fmt.Errorf(`"protected" names %s, which is not among "files"`, quoteExcerpt(name))
		}
	}
	return validateFileTree(check.Files)
}

// validateFileTree returns an error unless files can be written to one directory.
func validateFileTree(files map[string]string) error {
	if len(files) > maxFiles {
		return fmt.Errorf("there are more than %d files", maxFiles)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := validatePath(name); err != nil {
			return err
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, ok := files[dir]; ok {
				return fmt.Errorf("%s is both a file and a directory", quoteExcerpt(dir))
			}
		}
	}
	return nil
}

func verifyCommand(ctx context.Context, check market.Check, answer string) (Verdict, error) {
	files, err := mergeFiles(check, answer)
	if err != nil {
		return failf("The answer cannot be used: %v.", err), nil
	}
	workspace, err := os.MkdirTemp("", "autoagent-check-")
	if err != nil {
		return Verdict{}, fmt.Errorf("create the check's workspace: %w", err)
	}
	defer sandbox.ForceRemoveAll(workspace)
	for name, body := range files {
		file := filepath.Join(workspace, name)
		// Any of them may be a script that the command runs.
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(body), 0o700)); err != nil {
			return Verdict{}, fmt.Errorf("write %s to the check's workspace: %w", quoteExcerpt(name), err)
		}
	}
	result, err := sandbox.Run(ctx, sandbox.Command{
		Args: []string{"sh", "-c", check.Command}, Dir: workspace, ReadOnly: check.Protected, Timeout: commandTimeout,
	})
	if err != nil {
		return Verdict{}, err
	}
	return newVerdict(result), nil
}

// mergeFiles merges the answer's files into the check's, replacing those with the same path.
func mergeFiles(check market.Check, answer string) (map[string]string, error) {
	files, err := DecodeFiles(answer)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New(`it has no files; give each changed file in full, as a line "FILE: path" and then a fenced block`)
	}
	for name, original := range check.Files {
		if body, ok := files[name]; !ok {
			files[name] = original
		} else if slices.Contains(check.Protected, name) && strings.TrimSpace(body) != strings.TrimSpace(original) {
			return nil, fmt.Errorf("it changes %s, which is protected; leave that file out", quoteExcerpt(name))
		}
	}
	return files, validateFileTree(files)
}
