package verifier

import (
	"context"
	"crypto/rand"
	_ "embed"
	"strconv"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/market"
)

const pythonTimeout = 10 * time.Second

//go:embed python_runner.py
var pythonRunner string

// runPython starts pythonRunner in the given mode. -S omits installed packages, so that the agent and
// the judge agree whatever their machines have.
func runPython(ctx context.Context, mode string, check market.Check, code, token string) (sandbox.Result, error) {
	return sandbox.Run(ctx, sandbox.Command{
		Args: []string{
			"python3", "-S", "-c", pythonRunner, mode,
			strconv.Itoa(len(check.Before)), strconv.Itoa(len(code)), strconv.Itoa(len(check.After)),
		},
		Stdin:   check.Before + code + check.After + token,
		Env:     []string{"PYTHONHASHSEED=0"},
		Timeout: pythonTimeout,
		Limits:  sandbox.Limits{MemoryBytes: 1 << 30},
	})
}

func preflightPython(ctx context.Context, check market.Check) error {
	result, err := runPython(ctx, "preflight", check, "", "")
	if err != nil {
		return err
	}
	return parsePreflightResult(result)
}

// verifyPython requires the completion token as well as exit code 0, since an answer can exit before the tests run.
func verifyPython(ctx context.Context, check market.Check, answer string) (Verdict, error) {
	token := rand.Text()
	result, err := runPython(ctx, "run", check, extractPython(answer), token)
	if err != nil {
		return Verdict{}, err
	}
	completed := strings.Contains(result.Output, token)
	result.Output = strings.ReplaceAll(result.Output, token, "")
	if result.ExitCode == 0 && !completed {
		return failf("%s\n[the program exited before the tests finished; the answer must not exit]", strings.TrimSpace(result.Output)), nil
	}
	return newVerdict(result), nil
}
