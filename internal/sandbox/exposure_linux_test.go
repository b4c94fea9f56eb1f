package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/sandbox"
)

func runOnHost(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestOutputIsDiscardedWhenASecretIsExposed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ path, hostScript string }{
		"renamed over":           {".env", "mv ../new .env"},
		"deleted and recreated":  {".env", "rm .env; cp ../new .env"},
		"renamed to a backup":    {".env", "mv .env .env.bak; cp ../new .env"},
		"directory replaced":     {".aws/credentials", "mv .aws ../old; mkdir .aws; mv ../new .aws/credentials"},
		"parent replaced":        {"conf/agent.yaml", "mv conf ../old; mkdir conf; mv ../new conf/agent.yaml"},
		"symlink replaced":       {".env.linked", "mv ../new .env.linked"},
		"configured key created": {"wallet.json", "mv ../new wallet.json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(createDir(t, map[string]string{
				"new": secretValue, "work/.env": "old", "work/.aws/credentials": "old", "work/conf/agent.yaml": "old", "work/values": "old",
			}), "work")
			require.NoError(t, os.Symlink("values", filepath.Join(dir, ".env.linked")))
			command := sandbox.Command{Dir: dir, Hidden: []string{"conf/agent.yaml", filepath.Join(dir, "wallet.json")}}
			// The script exits as soon as it has read the secret, usually before the next poll.
			script := "echo before; touch started; until test -s " + test.path + "; do :; done; base64 " + test.path
			result, err := runWithAction(t, command, script, func() { runOnHost(t, dir, test.hostScript) })
			require.NoError(t, err)
			require.Equal(t, sandbox.SecretExposed, result.ExceededLimit)
			require.NotZero(t, result.ExitCode)
			require.Regexp(t, `^\n\[stopped: [^\n]*]$`, result.Output)
		})
	}
}

func TestWritingASecretInPlaceDoesNotStopACommand(t *testing.T) {
	t.Parallel()
	dir := createDir(t, map[string]string{".env": "old", "state/ledger.db": "old"})
	result, err := runWithAction(t, sandbox.Command{Dir: dir, Hidden: []string{"state"}}, waitForAction+"cat .env; ls state; echo done", func() {
		runOnHost(t, dir, "echo "+secretValue+" >>.env; touch state/ledger.db-wal")
	})
	require.NoError(t, err)
	require.Equal(t, "done\n", result.Output)
}

func TestASecretFileCreatedDuringACommandIsMaskedInItsOutput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	result, err := runWithAction(t, sandbox.Command{Dir: dir}, waitForAction+"cat .env; . ./.env; echo key is $KEY", func() {
		runOnHost(t, dir, "echo KEY="+secretValue+" >.env")
	})
	require.NoError(t, err)
	require.Equal(t, "[redacted]\nkey is [redacted]\n", result.Output)
}

func TestGitConfigHasNoCredentialsInsideTheSandbox(t *testing.T) {
	t.Parallel()
	requireSandbox(t, "git")
	const url = "https://me:" + secretValue + "@git.example/a.git"
	dir := t.TempDir()
	runOnHost(t, dir, "git init; git remote add origin "+url+"; git config http.extraheader 'Authorization: Bearer "+secretValue+"'; "+
		"mkdir -p .git/modules/logs; cp .git/config .git/modules/logs/config")
	command := sandbox.Command{Dir: dir}
	require.Equal(t, "https://[redacted]@git.example/a.git\n", requireSuccess(t, command, "git status --short && git remote get-url origin"))
	requireSuccess(t, command, "! grep -r "+secretValue+" .git && test ! -w .git/config")
	require.Contains(t, readFile(t, dir, ".git/config"), url)
}
