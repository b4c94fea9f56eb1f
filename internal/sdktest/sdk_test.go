// Package sdktest tests the SDK from a Go module outside this one.
package sdktest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/autoagent/autoagent"

func TestExternalModuleEarnsAPassWithoutTheChainNode(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles a module")
	}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	directory := t.TempDir()
	for _, path := range []string{
		"go.mod", "go.sum", "examples/market/directory.go", "examples/market/directory_test.go", "examples/estimator/estimator.go",
		"examples/gostrategy/strategy.go", "internal/sdktest/testdata/main.go", "internal/sdktest/testdata/main_test.go",
	} {
		content, err := os.ReadFile(filepath.Join(root, path))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(directory, filepath.Base(path)), content, 0o600))
	}
	runGo := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = directory
		command.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -mod=mod", "GOPROXY=off", "GOWORK=off")
		output, err := command.CombinedOutput()
		require.NoError(t, err, "go %s:\n%s", strings.Join(args, " "), output)
		return string(output)
	}
	// Starting from this module's requirements selects the versions that are in the module cache.
	runGo("mod", "edit", "-module=example.com/external", "-require="+modulePath+"@v0.0.0", "-replace="+modulePath+"="+root)

	dependencies := strings.Fields(runGo("list", "-deps", "."))
	require.Contains(t, dependencies, modulePath+"/agent")
	require.NotContains(t, dependencies, modulePath+"/internal/chain/devnet")
	require.NotContains(t, dependencies, "github.com/ethereum/go-ethereum/eth")

	output := runGo("test", "-vet=off", "-count=1", "-timeout=3m", "-v", ".")
	require.Contains(t, output, "--- PASS: TestDirectoryMarketConforms ")
	require.Contains(t, output, "--- PASS: TestAgentEarnsAPass ")
}
