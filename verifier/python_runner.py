"""Runs a python check inside the sandbox.

argv holds the mode and the byte lengths of `before`, the answer and `after`. stdin holds those three
and then a random completion token, which is written to stdout only after the tests have finished.
"""

import ast
import os
import site
import sys

SOURCE_FILE = "check.py"
# An exit that the tests themselves request is raised from this line number, which no source reaches.
TEST_EXIT_LINE = 100_000_000
BROKEN_CHECK_STATUS = 3


def read_source(byte_count):
    """Reads unbuffered, so that the token stays in the pipe."""
    data = b""
    while len(data) < byte_count:
        data += os.read(0, byte_count - len(data)) or sys.exit("stdin ended early")
    return data.decode(errors="replace").removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def try_parse(source):
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def join_source(before, answer, after):
    """Returns the program. If `after` is whole statements, the answer cannot comment it out or quote it."""
    if after.startswith(tuple("([.+-*")) or not try_parse(after):
        return before + answer + after
    ast.parse(before + answer, SOURCE_FILE)
    return before + answer + "\n" + after


class ExitRewriter(ast.NodeTransformer):
    """Rewrites the tests' own exits, such as sys.exit() and unittest.main(), to raise at TEST_EXIT_LINE."""

    def __init__(self, answer_lines):
        self.answer_lines, self.aliases, self.exit_count = answer_lines, {}, 0

    def visit(self, node):
        if isinstance(node, (ast.Import, ast.ImportFrom, ast.Expr, ast.Raise)):
            return node if node.lineno in self.answer_lines else self.rewrite_statement(node)
        return node if isinstance(node, ast.expr) else self.generic_visit(node)

    def resolve_name(self, node):
        if isinstance(node, ast.Attribute):
            return f"{self.resolve_name(node.value)}.{node.attr}"
        return self.aliases.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def rewrite_statement(self, node):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            self.aliases.update({alias.asname or alias.name: prefix + alias.name for alias in node.names})
            return node
        call = node.exc if isinstance(node, ast.Raise) else node.value
        is_call = isinstance(call, ast.Call)
        name = self.resolve_name(call.func if is_call else call)
        if is_call and name == "unittest.main" and all(keyword.arg != "exit" for keyword in call.keywords):
            call.keywords.append(ast.keyword("exit", ast.Constant(False)))
            status = f"not {ast.unparse(call)}.result.wasSuccessful()"
        elif name == "SystemExit" if isinstance(node, ast.Raise) else is_call and name in ("exit", "quit", "sys.exit", "os._exit"):
            status = ast.unparse(call.args[0]) if is_call and call.args else "None"
        else:
            return node
        self.exit_count += 1
        # The status may call the answer, so it is evaluated on the original line.
        assignment, exit_statement = ast.parse(f"__status__ = ({status})\nraise SystemExit(__status__)").body
        return [ast.increment_lineno(assignment, node.lineno - 1), ast.increment_lineno(exit_statement, TEST_EXIT_LINE - 2)]


def make_exit_aware_exec(answer_lines):
    """Returns an exec that returns normally when the tests themselves exit with status 0."""

    def execute(code, namespace, exec=exec, SystemExit=SystemExit, exit_line=TEST_EXIT_LINE):
        try:
            exec(code, namespace)
        except SystemExit as stop:
            entry = stop.__traceback__.tb_next
            while entry.tb_next and entry.tb_frame.f_globals is namespace and entry.tb_lineno not in answer_lines:
                entry = entry.tb_next
            if stop.code not in (None, 0) or entry.tb_lineno != exit_line or entry.tb_frame.f_globals is not namespace:
                raise

    return execute


def deny_introspection(event, _):
    """Audit hook: a trace function can jump over tests, and the collector can reach the token."""
    if event in {
        "sys.settrace", "sys.setprofile", "sys.monitoring.register_callback",
        "gc.get_objects", "gc.get_referrers", "gc.get_referents",
    }:
        raise RuntimeError(event + " is not available in a python check")


def run_check(before, answer, after):
    with open(SOURCE_FILE, "w", encoding="utf-8") as file:  # Tracebacks quote it.
        file.write(before + answer)
        file.flush()
        source = join_source(before, answer, after)
        file.write(source[len(before + answer):])
    answer_lines = range(before.count("\n") + 1, (before + answer.removesuffix("\n")).count("\n") + 2)
    rewriter = ExitRewriter(answer_lines)
    code = compile(rewriter.visit(ast.parse(source, SOURCE_FILE)), SOURCE_FILE, "exec")
    execute = make_exit_aware_exec(answer_lines) if rewriter.exit_count else exec

    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__, module.__builtins__, sys.argv = SOURCE_FILE, __builtins__, [SOURCE_FILE]
    site.setquit()  # -S omits exit() and quit().
    sys.settrace = lambda function, settrace=sys.settrace: function and settrace(function)  # doctest passes None.
    sys.addaudithook(deny_introspection)
    # Every operand is evaluated before the answer runs, so rebinding names changes nothing. The token
    # exists only on the interpreter's stack, where frame inspection cannot read it.
    os.write(os.dup(1), (open(0, "rb", buffering=0, closefd=False).readall(), execute(code, vars(module)))[0])


def find_defect(before, after):
    """Returns why no answer can pass, or None."""
    import codeop
    import importlib.util

    indents = {line[: len(line) - len(line.lstrip())] for line in (before + "\n" + after).split("\n")}
    bodies = [indent + extra + "pass\n" for indent in sorted(indents) for extra in ("", " ")]
    placeholders = ["", "\n", "_", "_\n", *bodies, *("def _():\n" + body for body in bodies)]
    tree = next(filter(None, (try_parse(before + placeholder + after) for placeholder in placeholders)), None)
    field = "before"
    try:
        if tree:
            field = 'before" or "after'
            compile(tree, SOURCE_FILE, "exec")
        else:
            codeop.compile_command(before, SOURCE_FILE, "exec")  # Accepts any prefix of a program.
            field = "after"
            tree = ast.parse(after, SOURCE_FILE)
    except (SyntaxError, ValueError) as error:
        return f'"{field}" does not compile: {error}'
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for name in [node.module or "."] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]:
                package = name.partition(".")[0]
                if package not in sys.modules and not (package and importlib.util.find_spec(package)):
                    return f"it imports {name}, which is not in the standard library; use a command check"
    return None


def main():
    mode, *byte_counts = sys.argv[1:]
    before, answer, after = (read_source(int(byte_count)) for byte_count in byte_counts)
    if mode == "run":
        run_check(before, answer, after)
    elif defect := find_defect(before, after):
        print(defect)
        sys.exit(BROKEN_CHECK_STATUS)


main()
