package verifier

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/autoagent/autoagent/market"
)

// A short SQL query or JSON Schema can use unbounded time and memory, and neither library can be
// interrupted within a step. Those checks therefore run in a subprocess of the current executable,
// which can be killed. That needs no sandbox, and works on every operating system.
const (
	// The subprocess is selected by subprocessFlag together with subprocessEnv, which only runSubprocess
	// sets. No command line alone diverts a program that imports this package.
	subprocessFlag        = "-autoagent-verify"
	subprocessEnv         = "AUTOAGENT_VERIFIER_SUBPROCESS"
	subprocessTimeout     = 10 * time.Second
	subprocessMemoryBytes = 256 << 20
)

var subprocessLimits = fmt.Sprintf("more than %v or %d MB", subprocessTimeout, subprocessMemoryBytes>>20)

// grader grades answers against a check whose setup, such as building its database, is complete.
type grader func(answer string) Verdict

var graderFactories = map[market.CheckKind]func(market.Check) (grader, error){
	market.CheckJSONSchema: newSchemaGrader,
	market.CheckSQL:        newSQLGrader,
}

// subprocessRequest is the subprocess's input. It replies twice: with the setup error or "", and then
// with the Verdict. If it dies, the number of replies shows whether the check or the answer caused that.
type subprocessRequest struct {
	Check  market.Check
	Answer string
}

// The subprocess starts in init because a program that embeds the agent has its own main, which must not run twice.
func init() {
	if len(os.Args) != 2 || os.Args[1] != subprocessFlag || os.Getenv(subprocessEnv) == "" {
		return
	}
	go enforceSubprocessLimits()
	if err := serveSubprocess(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveSubprocess() error {
	var request subprocessRequest
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return fmt.Errorf("decode the verifier request: %w", err)
	}
	replies := json.NewEncoder(os.Stdout)
	grade, err := graderFactories[request.Check.Kind](request.Check)
	if err != nil {
		return replies.Encode(err.Error())
	}
	if err := replies.Encode(""); err != nil {
		return err
	}
	return replies.Encode(grade(request.Answer))
}

// enforceSubprocessLimits runs inside the subprocess, so the limits hold even if the parent has died.
func enforceSubprocessLimits() {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for deadline := time.Now().Add(subprocessTimeout); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		metrics.Read(memory)
		if memory[0].Value.Uint64() > subprocessMemoryBytes {
			break
		}
	}
	os.Exit(brokenCheckStatus)
}

func runSubprocess(ctx context.Context, check market.Check, answer string) (Verdict, error) {
	request, err := json.Marshal(subprocessRequest{check, answer})
	if err != nil {
		return Verdict{}, fmt.Errorf("encode the %s check: %w", check.Kind, err)
	}
	executable, err := findExecutable()
	if err != nil {
		return Verdict{}, fmt.Errorf("find the current executable: %w", err)
	}
	processCtx, cancel := context.WithTimeout(ctx, 2*subprocessTimeout)
	defer cancel()
	process := exec.CommandContext(processCtx, executable, subprocessFlag)
	process.Env, process.Stdin = []string{"TZ=UTC", subprocessEnv + "=1"}, bytes.NewReader(request)
	setProcessGroup(process)
	output, processErr := process.Output()
	if ctx.Err() != nil {
		return Verdict{}, ctx.Err()
	}

	replies := json.NewDecoder(bytes.NewReader(output))
	var setupError string
	if err := replies.Decode(&setupError); err != nil {
		if process.ProcessState.ExitCode() != brokenCheckStatus { // It did not start, or was killed from outside.
			return Verdict{}, fmt.Errorf("run the %s check in a subprocess: %w", check.Kind, cmp.Or(processErr, err))
		}
		setupError = "it takes " + subprocessLimits + " to set up"
	}
	if setupError != "" {
		return Verdict{}, fmt.Errorf("%w: %s", ErrInvalid, setupError)
	}
	var verdict Verdict
	if replies.Decode(&verdict) != nil { // An error here would let an answer that crashes the subprocess pass unjudged.
		return failf("The answer takes %s to check.", subprocessLimits), nil
	}
	return verdict, nil
}

func findExecutable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // It stays valid after an upgrade replaces the file.
	}
	return os.Executable()
}
