package verifier

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSubprocessFlagAloneReachesMain(t *testing.T) {
	t.Parallel()
	executable, err := findExecutable()
	require.NoError(t, err)
	output, _ := exec.CommandContext(t.Context(), executable, subprocessFlag).CombinedOutput()
	require.Contains(t, string(output), "flag provided but not defined: "+subprocessFlag)
}
