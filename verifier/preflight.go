package verifier

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/market"
)

// brokenCheckStatus is the exit code with which a preflight program or the subprocess blames the check.
const brokenCheckStatus = 3

// Preflight finds, without an answer, whether check can run on this machine and can ever pass.
// Its error is an ErrInvalid if a retry cannot help: the check is broken, or needs a program that is
// not installed. Any other error is transient. It may start a process, and takes up to 20 seconds.
func Preflight(ctx context.Context, check market.Check) error {
	if err := Validate(check); err != nil {
		return err
	}
	if err := CheckRunnable(check); err != nil {
		return fmt.Errorf("%w on this machine: %w", ErrInvalid, err)
	}
	if preflight := kinds[check.Kind].preflight; preflight != nil {
		return preflight(ctx, check)
	}
	return nil
}

func parsePreflightResult(result sandbox.Result) error {
	output := strings.TrimSpace(result.Output)
	switch result.ExitCode {
	case 0:
		return nil
	case brokenCheckStatus:
		return fmt.Errorf("%w: %.400s", ErrInvalid, output)
	}
	return fmt.Errorf("preflight exited with code %d: %.400s", result.ExitCode, output)
}

// commandPreflightScript parses the command in $1 without running it, and looks up each further
// argument: a program, or an interpreter and a Python module.
const commandPreflightScript = `message=$(sh -n -c "$1" 2>&1) || { echo "\"command\" is not valid shell: $message"; exit 3; }
shift
for requirement; do
	case $requirement in
	python*" "*) ${requirement% *} -c "import importlib.util as util; exit(not util.find_spec('${requirement#* }'))" ;;
	*) command -v -- "$requirement" >/dev/null ;;
	esac || { echo "\"command\" needs $requirement, which is not installed on this machine"; exit 3; }
done`

func preflightCommand(ctx context.Context, check market.Check) error {
	result, err := sandbox.Run(ctx, sandbox.Command{
		Args:    append([]string{"sh", "-c", commandPreflightScript, "sh", check.Command}, listRequirements(check.Command)...),
		Timeout: 10 * time.Second,
	})
	if err != nil {
		return err
	}
	return parsePreflightResult(result)
}

// pythonTools are modules that `python -m` must find installed. Any other module may be part of the answer.
var pythonTools = []string{"pytest", "coverage", "mypy", "ruff", "flake8", "pylint", "black", "nose2", "tox"}

// listRequirements returns the programs without which command cannot exit 0. It omits relative
// paths, which an answer can supply, and returns nil if the command changes how names are resolved.
func listRequirements(command string) (requirements []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) == 0 || strings.Contains(command, "PATH") {
		return nil
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return nil
		case *syntax.CallExpr:
			if len(node.Args) > 0 && slices.Contains([]string{".", "source", "eval", "alias", "exit", "exec", "trap"}, node.Args[0].Lit()) {
				return nil
			}
		}
	}
	var visit func(statement *syntax.Stmt)
	visit = func(statement *syntax.Stmt) {
		if statement.Negated || statement.Background {
			return
		}
		switch node := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.AndStmt {
				visit(node.X)
			}
			if node.Op != syntax.OrStmt {
				visit(node.Y)
			}
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				return
			}
			program := node.Args[0].Lit()
			isSystemPath := strings.HasPrefix(program, "/usr/") || strings.HasPrefix(program, "/bin/")
			if program == "" || strings.ContainsAny(program, `\*?~`) || strings.Contains(program, "/") && !isSystemPath {
				return
			}
			requirements = append(requirements, program)
			if strings.HasPrefix(program, "python") && len(node.Args) > 2 && node.Args[1].Lit() == "-m" && slices.Contains(pythonTools, node.Args[2].Lit()) {
				requirements = append(requirements, program+" "+node.Args[2].Lit())
			}
		}
	}
	visit(file.Stmts[len(file.Stmts)-1]) // The last statement decides the exit code.
	return requirements
}
