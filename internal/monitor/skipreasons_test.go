package monitor

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEverySkipReasonHasMetricLabel(t *testing.T) {
	declared, found := regexp.MustCompile(`(?:\bReason[A-Z]\w* += |Refusal\{Reason: )"(\w+)"`), map[string]bool{}
	for _, pattern := range []string{"../pipeline/*.go", "../../scanner/*.go", "../../strategy/*.go", "../market/*/*.go", "../triage/*.go"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, match := range declared.FindAllStringSubmatch(string(source), -1) {
				require.Contains(t, skipReasons, match[1], path)
				found[match[1]] = true
			}
		}
	}
	require.Len(t, found, len(skipReasons))
}
