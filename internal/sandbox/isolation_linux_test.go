package sandbox_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/sandbox"
)

func TestRunPassesStdinAndReturnsOutputAndExitCode(t *testing.T) {
	t.Parallel()
	result := runScript(t, sandbox.Command{Stdin: "in\n", Env: []string{"WORD=a=b"}}, `cat; echo $WORD >&2; printf '\377\0'; exit 3`)
	require.Equal(t, 3, result.ExitCode)
	require.Equal(t, "in\na=b\n\uFFFD\uFFFD", result.Output)
	require.Empty(t, result.ExceededLimit)
}

func TestAMissingProgramIsAResultAndAMissingWorkspaceAnError(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	result, err := sandbox.Run(t.Context(), sandbox.Command{Args: []string{"no-such-program"}})
	require.NoError(t, err)
	require.Equal(t, 127, result.ExitCode)

	_, err = sandbox.Run(t.Context(), sandbox.Command{Args: []string{"true"}, Dir: filepath.Join(t.TempDir(), "gone")})
	require.ErrorContains(t, err, "open the workspace")
}

func TestTheAgentsEnvironmentAndHomeAreHidden(t *testing.T) {
	requireSandbox(t)
	requireSuccess(t, sandbox.Command{}, "true") // Finds the toolchains while HOME is still the real one.
	home := createDir(t, map[string]string{"notes.txt": secretValue, ".config/token": secretValue, "project/main.txt": "visible"})
	t.Setenv("HOME", home)
	t.Setenv("API_KEY", secretValue)

	output := runScript(t, sandbox.Command{Dir: filepath.Join(home, "project")}, "env; cat /proc/*/environ main.txt; grep -r '' "+home).Output
	require.Contains(t, output, "visible")
	require.NotContains(t, output, secretValue)

	output = runScript(t, sandbox.Command{Dir: home}, "cat project/main.txt .config/token").Output
	require.Contains(t, output, "visible")
	require.NotContains(t, output, secretValue, "the home's settings stay hidden when it is the workspace")
}

func TestOnlyWorkspaceWritesPersist(t *testing.T) {
	t.Parallel()
	parent := createDir(t, map[string]string{"work/a": "", "outside": "kept"})
	command := sandbox.Command{Dir: filepath.Join(parent, "work")}
	requireSuccess(t, command, "echo new >a && echo x >/tmp/scratch && echo x >~/scratch && echo x >../outside && ln -s ../outside link && echo x >link")
	require.Equal(t, "new\n", readFile(t, parent, "work/a"))
	require.Equal(t, "kept", readFile(t, parent, "outside"))
	requireSuccess(t, command, "test ! -e /tmp/scratch && test ! -e ~/scratch")
	require.Empty(t, requireSuccess(t, command, `for dir in / /usr /usr/bin /etc /dev /proc/sys/kernel/hostname; do test -w $dir && echo $dir; done; true`))
	require.Equal(t, "524288\n524288\n524288\n", requireSuccess(t, command, "df -k --output=size /tmp ~ /dev/shm | grep -o '[0-9]*$'"))
}

func TestACommandHasNoPrivileges(t *testing.T) {
	t.Parallel()
	status := requireSuccess(t, sandbox.Command{}, "cat /proc/self/status")
	for _, line := range []string{"CapEff:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
		require.Contains(t, status, line)
	}
}

func TestACommandInheritsNoOpenFile(t *testing.T) {
	inherited, err := syscall.Open(t.TempDir(), syscall.O_RDONLY, 0)
	require.NoError(t, err)
	require.NoError(t, syscall.Dup3(inherited, 99, 0))
	defer func() { require.NoError(t, errors.Join(syscall.Close(inherited), syscall.Close(99))) }()
	require.Equal(t, "0\n1\n2\n", requireSuccess(t, sandbox.Command{Dir: createDir(t, map[string]string{".git/HEAD": ""})}, "ls /proc/$$/fd; true"))
}

func TestSecretsInTheWorkspaceAreHidden(t *testing.T) {
	t.Parallel()
	files := map[string]string{"main.txt": "visible", "certs/cacert.pem": "roots", "py/.env/pyvenv.cfg": "environment"}
	secrets := []string{".env", "api/.env.local", "wallet.KEY", "deep/er/id_ed25519", ".aws/credentials", "conf/agent.yaml", "state/ledger.db", "state/a/b.key", "values.txt"}
	for _, name := range secrets {
		files[name] = secretValue
	}
	dir := createDir(t, files)
	require.NoError(t, os.Symlink("values.txt", filepath.Join(dir, ".env.linked")))
	command := sandbox.Command{Dir: dir, Hidden: []string{filepath.Join(dir, "conf/agent.yaml"), "state", "state/ledger.db", "absent", filepath.Dir(dir)}}

	// A rename in one command must not expose a file to the next.
	runScript(t, command, "mv conf moved; mv api .git; mv deep node_modules; echo x >.env; rm -rf state wallet.KEY; echo x >conf/new")
	output := runScript(t, command, "grep -R '' .").Output
	require.NotContains(t, output, secretValue)
	for _, text := range []string{"visible", "roots", "environment", "conf/new"} {
		require.Contains(t, output, text)
	}
	for _, name := range secrets {
		require.Equal(t, secretValue, readFile(t, dir, name))
	}
}

func TestAnUnsearchableDirectoryDoesNotExposeItsSecrets(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	if os.Geteuid() == 0 {
		t.Skip("root ignores directory permissions")
	}
	dir := createDir(t, map[string]string{"conf/agent.yaml": secretValue})
	defer sandbox.ForceRemoveAll(dir)
	command := sandbox.Command{Dir: dir, Hidden: []string{"conf/agent.yaml"}}
	runScript(t, command, "chmod 400 conf")
	command.Args = []string{"sh", "-c", "chmod 700 conf; cat conf/agent.yaml"}
	result, err := sandbox.Run(t.Context(), command)
	require.NotContains(t, result.Output, secretValue)
	require.ErrorContains(t, err, "run chmod u+x")
}

func TestInstalledPackagesKeepTheirCertificates(t *testing.T) {
	t.Parallel()
	dir := createDir(t, map[string]string{
		".venv/lib/python3/site-packages/grpc/roots.pem": "roots\n", "node_modules/tls/test/a.key": "sample\n", "node_modules/db/.env": secretValue,
	})
	require.Equal(t, "roots\nsample\n", requireSuccess(t, sandbox.Command{Dir: dir},
		"cat .venv/lib/*/*/grpc/roots.pem node_modules/tls/test/a.key node_modules/db/.env && rm -r node_modules/tls"))
}

func TestTooManySecretsToHideIsAClearError(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	files := map[string]string{}
	for i := range 2001 {
		files[fmt.Sprint(i, ".pem")] = ""
	}
	_, err := sandbox.Run(t.Context(), sandbox.Command{Args: []string{"true"}, Dir: createDir(t, files)})
	require.ErrorIs(t, err, sandbox.ErrTooManyMounts)
}

func TestAHiddenWorkspaceIsRejected(t *testing.T) {
	t.Parallel()
	requireSandbox(t)
	dir := t.TempDir()
	_, err := sandbox.Run(t.Context(), sandbox.Command{Args: []string{"true"}, Dir: dir, Hidden: []string{dir}})
	require.ErrorContains(t, err, "must stay hidden")
}

func TestRepositoriesAndReadOnlyFilesCannotChange(t *testing.T) {
	t.Parallel()
	names := []string{".git/config", "vendored/.git", "tests/check.txt"}
	dir := createDir(t, map[string]string{names[0]: "kept", names[1]: "kept", names[2]: "kept"})
	for _, name := range names {
		script := fmt.Sprintf("cat %[1]s; { echo x >%[1]s; rm -rf %[1]s .git; mv .git a; mv tests b; touch .git/hook; } 2>/dev/null", name)
		require.Equal(t, "kept", runScript(t, sandbox.Command{Dir: dir, ReadOnly: names[2:]}, script).Output)
		require.Equal(t, "kept", readFile(t, dir, name))
	}
	require.NoFileExists(t, filepath.Join(dir, ".git/hook"))
}

func TestNetworkAccessIsOptIn(t *testing.T) {
	t.Parallel()
	requireSandbox(t, "python3")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, server.Close()) }()
	connect := fmt.Sprintf(`python3 -c 'import socket; socket.create_connection(("127.0.0.1", %d), 5)'`, server.Addr().(*net.TCPAddr).Port)

	require.Contains(t, runScript(t, sandbox.Command{}, connect).Output, "ConnectionRefusedError")
	requireSuccess(t, sandbox.Command{Network: true}, connect)
}

func TestSeccompDeniesSyscalls(t *testing.T) {
	t.Parallel()
	requireSandbox(t, "python3")
	require.Contains(t, runScript(t, sandbox.Command{}, `python3 -c 'import os; os.memfd_create("x")'`).Output, "Function not implemented")
}
