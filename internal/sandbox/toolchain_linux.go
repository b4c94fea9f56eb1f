//go:build amd64 || arm64

package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// interpreter describes a language runtime with the standard layout: PREFIX/bin, PREFIX/lib and so on.
type interpreter struct {
	program string
	// printPathArgs make the program print its own path, which resolves a version manager's shim.
	printPathArgs []string
	// fileGlobs match its files under a prefix that also contains the operator's files, such as ~/.local.
	fileGlobs []string
}

var (
	python = interpreter{
		program:       "python3",
		printPathArgs: []string{"-I", "-c", "import sys; print(sys.executable)"},
		fileGlobs:     []string{"bin/python*", "bin/pip", "bin/pip3", "lib/python3*", "lib/libpython3*"},
	}
	node = interpreter{
		program:       "node",
		printPathArgs: []string{"-p", "process.execPath"},
		fileGlobs:     []string{"bin/node", "bin/npm", "bin/npx", "lib/node_modules"},
	}
	// prefixEntries are the mounted entries of a prefix. etc is excluded, since npm stores tokens there.
	prefixEntries = []string{"bin", "lib", "lib64", "include", "pyvenv.cfg"}
	// shimPrograms are version managers that are invoked through a symlink with the program's name.
	shimPrograms = []string{"volta-shim", "mise", "snap"}
)

// HasProgram reports whether a command in the sandbox would find the program on its PATH.
func HasProgram(program string) bool {
	p := &mountPlan{mounts: map[string]mount{}}
	return slices.ContainsFunc(p.addToolchains(), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, program))
		return err == nil
	})
}

// addToolchains mounts the go, node and python3 that are on the operator's PATH, and returns the sandbox's PATH.
func (p *mountPlan) addToolchains() (path []string) {
	for _, language := range []interpreter{python, node} {
		if program := p.findInterpreter(language); program != "" {
			p.bindInstallation(language, program)
			path = append(path, filepath.Dir(program))
		}
	}
	if home := getHomeDir(); home != "" {
		packages, _ := filepath.Glob(filepath.Join(home, ".local/lib/python3*/site-packages")) // pip install --user
		p.bindReadOnly(packages...)
		if len(packages) > 0 {
			p.env = append(p.env, "PYTHONUSERBASE="+filepath.Join(home, ".local"))
		}
	}
	if p.workspace != "" {
		// A project's virtual environment need not be active, and may be based on another Python installation.
		environments, _ := filepath.Glob(filepath.Join(p.workspace, "*env", "bin", python.program))
		for _, program := range environments {
			p.bindInstallation(python, program)
		}
	}
	if program, err := exec.LookPath("go"); err == nil {
		if output := p.queryProgram(program, "env", "GOROOT", "GOMODCACHE", "GONOSUMDB", "GONOPROXY"); len(output) >= 2 && filepath.IsAbs(output[1]) {
			p.bindReadOnly(output[:2]...)
			p.privateModules = findPrivateModules(output[1], strings.Join(output[2:], ","))
			p.env = append(p.env, "GOMODCACHE="+output[1])
			path = append(path, filepath.Join(output[0], "bin"))
		}
	}
	path = append(slices.DeleteFunc(path, func(dir string) bool { return slices.Contains(systemPATH, dir) }), systemPATH...)
	p.env = append(p.env, "PATH="+strings.Join(path, ":"))
	return path
}

var upperCaseLetter = regexp.MustCompile("[A-Z]")

// findPrivateModules returns the directories in moduleCache that hold git clones, or modules that match
// patterns, a comma-separated list in the syntax of GOPRIVATE.
func findPrivateModules(moduleCache, patterns string) []string {
	dirs := []string{filepath.Join(moduleCache, "cache/vcs")}
	for pattern := range strings.FieldsFuncSeq(patterns, func(r rune) bool { return r == ',' || r == ' ' }) {
		pattern = strings.ToLower(upperCaseLetter.ReplaceAllString(strings.TrimSuffix(pattern, "/"), "!$0")) // the cache's case encoding
		for _, glob := range []string{pattern, pattern + "@*", "cache/download/" + pattern} {
			matches, _ := filepath.Glob(filepath.Join(moduleCache, glob))
			dirs = append(dirs, matches...)
		}
	}
	return dirs
}

// findInterpreter returns the path of language's executable, resolving shims, or "" if there is none.
func (p *mountPlan) findInterpreter(language interpreter) string {
	program, err := exec.LookPath(language.program)
	if err != nil {
		return ""
	}
	target, _ := resolvePath(program)
	if filepath.Base(filepath.Dir(program)) != "shims" && !slices.Contains(shimPrograms, filepath.Base(target)) {
		return program
	}
	if output := p.queryProgram(program, language.printPathArgs...); len(output) == 1 {
		return output[0]
	}
	return ""
}

// bindInstallation mounts the prefix of program, and of each symlink between it and the executable.
func (p *mountPlan) bindInstallation(language interpreter, program string) {
	target, err := resolvePath(program)
	if err != nil || !strings.HasPrefix(filepath.Base(target), strings.TrimSuffix(language.program, "3")) {
		return
	}
	const maxSymlinks = 8
	for range maxSymlinks {
		p.bindPrefix(language, filepath.Dir(program))
		next, err := os.Readlink(program)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(program), next)
		}
		program = filepath.Clean(next)
	}
	p.bindPrefix(language, filepath.Dir(target))
}

func (p *mountPlan) bindPrefix(language interpreter, bin string) {
	prefix, home := filepath.Dir(bin), getHomeDir()
	resolvedPrefix, _ := resolvePath(prefix)
	if isWithin("/usr", bin) || bin == "/bin" || isWithin("/etc", bin) || isWithin(p.workspace, resolvedPrefix) {
		return
	}
	patterns := language.fileGlobs
	switch {
	case filepath.Base(bin) != "bin":
		prefix, patterns = bin, []string{language.program}
	case !isWithin(resolvedPrefix, home) && resolvedPrefix != filepath.Join(home, ".local"):
		for _, part := range prefixEntries {
			p.bindOrSymlink(filepath.Join(prefix, part))
		}
		return
	}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(prefix, pattern))
		for _, path := range paths {
			p.bindOrSymlink(path)
		}
	}
}

// bindOrSymlink recreates a symlink instead of binding it, since programs locate their libraries by its target.
func (p *mountPlan) bindOrSymlink(path string) {
	if target, err := os.Readlink(path); err != nil {
		p.bindReadOnly(path)
	} else if !p.isVisible(path) {
		p.mounts[path] = mount{options: []string{"--symlink", target}}
	}
}

// queryCache memoizes queryProgram by program path.
var queryCache sync.Map

// queryProgram runs program outside the sandbox and returns its output lines, the first of which is a path.
// It never runs a program in the workspace, and runs in / so that no project's configuration applies.
func (p *mountPlan) queryProgram(program string, args ...string) []string {
	if dir, err := resolvePath(filepath.Dir(program)); err != nil || isWithin(p.workspace, dir) {
		return nil
	}
	output, _ := queryCache.LoadOrStore(program, sync.OnceValue(func() []string {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = "/"
		output, err := cmd.Output()
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		if err != nil || !filepath.IsAbs(lines[0]) {
			return nil
		}
		return lines
	}))
	return output.(func() []string)()
}
