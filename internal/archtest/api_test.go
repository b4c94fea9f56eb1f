package archtest

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func isInternal(path string) bool {
	return strings.HasPrefix(path, modulePath+"/") && strings.Contains(path+"/", "/internal/")
}

// apiWalker visits every type that a package's exported names expose.
type apiWalker struct {
	visited    map[types.Type]bool
	violations []string
}

// findInternalTypes lists the exported names of pkg that expose an internal type.
func findInternalTypes(pkg *types.Package) []string {
	w := apiWalker{visited: map[types.Type]bool{}}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			w.visitType(pkg.Name()+"."+name, pkg.Scope().Lookup(name).Type())
		}
	}
	return w.violations
}

func (w *apiWalker) visitType(location string, t types.Type) {
	if named, ok := t.(interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
		TypeParams() *types.TypeParamList
	}); ok { // a defined type or an alias
		for argument := range named.TypeArgs().Types() {
			w.visitType(location, argument)
		}
		pkg := named.Obj().Pkg()
		if pkg != nil && isInternal(pkg.Path()) {
			w.violations = append(w.violations, location+" exposes "+pkg.Name()+"."+named.Obj().Name())
			return
		}
		if pkg == nil || !strings.HasPrefix(pkg.Path(), modulePath) || w.visited[t] {
			return
		}
		w.visited[t] = true
		for parameter := range named.TypeParams().TypeParams() {
			w.visitType(location, parameter)
		}
	}
	switch t := t.(type) {
	case *types.Alias:
		w.visitType(location, t.Rhs())
	case *types.Named:
		w.visitType(location, t.Underlying())
		for method := range t.Methods() {
			if method.Exported() {
				w.visitType(location+"."+method.Name(), method.Type())
			}
		}
	case *types.TypeParam:
		if !w.visited[t] {
			w.visited[t] = true
			w.visitType(location, t.Constraint())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				w.visitType(location+"."+field.Name(), field.Type())
			}
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			w.visitType(location, embedded)
		}
		for method := range t.ExplicitMethods() {
			if method.Exported() {
				w.visitType(location+"."+method.Name(), method.Type())
			}
		}
	case *types.Union:
		for term := range t.Terms() {
			w.visitType(location, term.Type())
		}
	case *types.Signature:
		for parameter := range t.TypeParams().TypeParams() {
			w.visitType(location, parameter)
		}
		for _, variable := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			w.visitType(location, variable.Type())
		}
	case *types.Map:
		w.visitType(location, t.Key())
		w.visitType(location, t.Elem())
	case interface{ Elem() types.Type }: // a pointer, slice, array or channel
		w.visitType(location, t.Elem())
	}
}

func TestPublicAPIExposesNoInternalType(t *testing.T) {
	var publicPaths []string
	for _, p := range listPackages(t, modulePath+"/...") {
		if p.Name != "main" && len(p.GoFiles) > 0 && !isInternal(p.ImportPath) {
			publicPaths = append(publicPaths, p.ImportPath)
		}
	}
	require.Contains(t, publicPaths, modulePath+"/agent")
	exportFiles := map[string]string{}
	for _, p := range listPackages(t, append([]string{"-export"}, publicPaths...)...) {
		exportFiles[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) })
	var violations []string
	for _, path := range publicPaths {
		pkg, err := compiled.Import(path)
		require.NoError(t, err)
		violations = append(violations, findInternalTypes(pkg)...)
	}
	require.Empty(t, violations)
}

type fixedImporter struct{ pkg *types.Package }

func (i fixedImporter) Import(string) (*types.Package, error) { return i.pkg, nil }

func TestFindInternalTypesDetectsEachForm(t *testing.T) {
	checkSource := func(path, source string, imported *types.Package) *types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "example.go", source, 0)
		require.NoError(t, err)
		pkg, err := (&types.Config{Importer: fixedImporter{imported}}).Check(modulePath+path, files, []*ast.File{file}, nil)
		require.NoError(t, err)
		return pkg
	}
	hidden := checkSource("/internal/hidden", "package hidden; type T struct{}; type I interface{ M() }; type A = int", nil)
	findViolations := func(declaration string) []string {
		return findInternalTypes(checkSource("/public", `package public; import "hidden"; `+declaration, hidden))
	}
	for _, declaration := range []string{
		"func F(...*hidden.T) {}", "func F() map[hidden.T]int { return nil }", "var V chan []hidden.T", "const C hidden.A = 1",
		"type S struct{ F func(hidden.T) }", "type S struct{ hidden.T }", "type S struct{ inner }; type inner struct{ F hidden.T }",
		"type A = hidden.T", "type I interface{ hidden.I }", "type I interface{ M() hidden.T }", "type S int; func (*S) M(hidden.T) {}",
		"type g[T any] int; var V g[hidden.T]", "func F[T hidden.I]() {}", "type G[T int | hidden.T] int",
	} {
		require.Len(t, findViolations(declaration), 1, declaration)
	}
	require.Empty(t, findViolations("type S struct{ f hidden.T; Next *S }; func (S) m(hidden.T) {}; func f(hidden.T) {}"))
}
