// Package archtest enforces the module's import rules and keeps internal types out of its public API.
package archtest

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/autoagent/autoagent"

// layers is in ascending order. A package imports only from its own layer and lower ones.
// An entry includes its subpackages, except those that have their own entry.
var layers = []struct{ name, packages string }{
	{"utility", ". contracts internal/format internal/secret internal/numeric internal/jsonl internal/safefile internal/calibration internal/chart internal/testenv internal/httplimit internal/timeutil"},
	{"model", "config market"},
	{"core", "scanner pricing strategy executor verifier internal/risk internal/dispatch internal/sandbox internal/starlark internal/pack"},
	{"storage", "internal/database internal/kv internal/ledger internal/fleet internal/backup internal/approvals internal/decisionstats internal/chain/chainstore internal/runner/runstore"},
	{"service", "internal/chain internal/llm internal/runner internal/triage internal/prober internal/wallet internal/audit internal/market internal/control internal/practice internal/backtest market/markettest"},
	{"status", "internal/status"},
	{"view", "internal/view internal/metrics internal/notify internal/runner/screen"},
	{"orchestration", "internal/jobs internal/pipeline internal/monitor internal/doctor"},
	{"agent", "agent"},
	{"program", "practice cmd examples deploy internal/e2e internal/sdktest internal/archtest"},
}

// purePackages do no I/O. They import only each other and pureImports, and use none of ioFunctions.
// They may write to a logger that their caller supplies.
var (
	purePackages = strings.Fields("strategy pricing internal/risk internal/dispatch internal/format internal/numeric")
	pureImports  = strings.Fields(`cmp encoding/json encoding/json/v2 errors fmt hash/maphash iter maps math slices strconv strings time unicode unicode/utf8
		config market github.com/shopspring/decimal github.com/google/btree github.com/rs/zerolog github.com/dustin/go-humanize/english`)
	ioFunctions = regexp.MustCompile(`^(fmt\.(Print|Scan).*|time\.(Sleep|LoadLocation)|config\.(Load|Parse|Watch|Read.*|.*Path)|zerolog\.New.*)$`)
)

// goPackage is the output of `go list`.
type goPackage struct {
	ImportPath, Name, Dir, Export string
	GoFiles, Imports              []string
}

func listPackages(t *testing.T, args ...string) (packages []goPackage) {
	command := exec.CommandContext(t.Context(), "go", append([]string{"list", "-json=ImportPath,Name,Dir,Export,GoFiles,Imports"}, args...)...)
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, stderr.String())
	for decoder := json.NewDecoder(strings.NewReader(string(output))); decoder.More(); {
		var p goPackage
		require.NoError(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	require.NotEmpty(t, packages)
	return packages
}

// importGraph maps each package of the module to its imports. The module's own paths are relative to it.
type importGraph map[string][]string

func trimModulePath(path string) string {
	if path == modulePath {
		return "."
	}
	return strings.TrimPrefix(path, modulePath+"/")
}

func loadImportGraph(t *testing.T) importGraph {
	graph := importGraph{}
	for _, p := range listPackages(t, modulePath+"/...") {
		for i, path := range p.Imports {
			p.Imports[i] = trimModulePath(path)
		}
		graph[trimModulePath(p.ImportPath)] = p.Imports
	}
	return graph
}

// findLayer returns the package's index in layers, or -1.
func findLayer(path string) int {
	for i, layer := range layers {
		if slices.Contains(strings.Fields(layer.packages), path) {
			return i
		}
	}
	if parent := filepath.Dir(path); parent != "." && parent != "internal" {
		return findLayer(parent)
	}
	return -1
}

func (g importGraph) findViolations() (violations []string) {
	report := func(format string, args ...any) { violations = append(violations, fmt.Sprintf(format, args...)) }
	agentDependencies := map[string]bool{}
	g.collectDependencies("agent", agentDependencies)
	for _, path := range slices.Sorted(maps.Keys(g)) {
		layer := findLayer(path)
		if layer < 0 {
			report("%s has no layer; add it to layers", path)
			continue
		}
		for _, imported := range g[path] {
			if _, isLocal := g[imported]; isLocal && findLayer(imported) > layer {
				report("%s (%s) imports %s from a higher layer", path, layers[layer].name, imported)
			}
			if layers[layer].name == "view" && imported == "executor" {
				report("the view %s imports executor", path)
			}
			if slices.Contains(purePackages, path) && !slices.Contains(slices.Concat(purePackages, pureImports), imported) {
				report("%s must do no I/O, and imports %s, which is not in pureImports", path, imported)
			}
			if agentDependencies[path] && (imported == "internal/chain/devnet" || imported == "github.com/ethereum/go-ethereum/eth") {
				report("agent links the chain node: %s imports %s", path, imported)
			}
		}
	}
	return violations
}

func (g importGraph) collectDependencies(path string, dependencies map[string]bool) {
	if !dependencies[path] {
		dependencies[path] = true
		for _, imported := range g[path] {
			g.collectDependencies(imported, dependencies)
		}
	}
}

func TestImportRules(t *testing.T) {
	require.Empty(t, loadImportGraph(t).findViolations())
}

func TestImportRulesDetectViolations(t *testing.T) {
	graph := loadImportGraph(t)
	for _, c := range []struct{ path, imported, expected string }{
		{"internal/new", "fmt", "internal/new has no layer; add it to layers"},
		{"executor", "internal/ledger", "executor (core) imports internal/ledger from a higher layer"},
		{"internal/doctor", "agent", "internal/doctor (orchestration) imports agent from a higher layer"},
		{"internal/view/web", "internal/jobs", "internal/view/web (view) imports internal/jobs from a higher layer"},
		{"internal/view/web", "executor", "the view internal/view/web imports executor"},
		{"strategy", "os", "strategy must do no I/O, and imports os, which is not in pureImports"},
		{"internal/llm", "internal/chain/devnet", "agent links the chain node: internal/llm imports internal/chain/devnet"},
	} {
		edited := maps.Clone(graph)
		edited[c.path] = append(slices.Clone(graph[c.path]), c.imported)
		require.Contains(t, edited.findViolations(), c.expected)
	}
}

// findIOFunctions lists the uses of ioFunctions in a file. source is as for [parser.ParseFile].
func findIOFunctions(t *testing.T, path string, source any) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name := fmt.Sprintf("%v.%v", selector.X, selector.Sel); ioFunctions.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func TestPurePackagesUseNoIOFunction(t *testing.T) {
	require.Equal(t, []string{"fmt.Println", "config.Load"},
		findIOFunctions(t, "example.go", `package p; func f() { fmt.Println(fmt.Sprint(1)); load := config.Load }`))
	for _, p := range listPackages(t, modulePath+"/...") {
		if slices.Contains(purePackages, trimModulePath(p.ImportPath)) {
			for _, name := range p.GoFiles {
				require.Empty(t, findIOFunctions(t, filepath.Join(p.Dir, name), nil), "%s/%s", p.ImportPath, name)
			}
		}
	}
}
