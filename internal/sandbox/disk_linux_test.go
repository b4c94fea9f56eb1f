package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/autoagent/autoagent/internal/sandbox"
)

func newDiskCommand(t *testing.T) sandbox.Command {
	return sandbox.Command{Dir: t.TempDir(), Cache: t.TempDir(), Timeout: time.Minute, Limits: sandbox.Limits{DiskBytes: 1 << 20}}
}

// mountTmpfs returns a directory on a new file system of the given size.
func mountTmpfs(t *testing.T, size string) string {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skip("mounting a tmpfs needs root: ", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

func TestTheDiskLimitCountsEveryWayToStoreData(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"workspace":       "head -c 2000000 /dev/zero >a",
		"cache":           "head -c 2000000 /dev/zero >~/.cache/a",
		"both":            "head -c 700000 /dev/zero >a; head -c 700000 /dev/zero >~/.cache/a",
		"small files":     "for i in $(seq 30); do head -c 50000 /dev/zero >$i; done",
		"unlinked file":   "exec 3>a; rm a; head -c 2000000 /dev/zero >&3",
		"posix_fallocate": `python3 -c 'import os; os.posix_fallocate(os.open("a", os.O_CREAT | os.O_RDWR), 0, 2000000)'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireSandbox(t, "python3")
			require.Equal(t, sandbox.DiskLimit, runScript(t, newDiskCommand(t), script+"; sleep 30").ExceededLimit)
		})
	}
}

func TestTheDiskLimitIgnoresDataThatIsNotStored(t *testing.T) {
	t.Parallel()
	requireSuccess(t, newDiskCommand(t), "head -c 5000000 /dev/zero | wc -c; for i in $(seq 10); do head -c 300000 /dev/zero >a; done; sleep 0.2")
}

func TestTheDiskLimitIgnoresOtherPrograms(t *testing.T) {
	t.Parallel()
	command := newDiskCommand(t)
	result, err := runWithAction(t, command, waitForAction+"sleep 0.2", func() {
		for _, dir := range []string{t.TempDir(), command.Dir} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, "other"), make([]byte, 8<<20), 0o600))
		}
	})
	require.NoError(t, err)
	require.Zero(t, result.ExitCode, result.Output)
}

func TestACacheOnAnotherDiskCannotFillIt(t *testing.T) {
	t.Parallel()
	command := sandbox.Command{Dir: t.TempDir(), Cache: mountTmpfs(t, "32m")}
	require.Equal(t, sandbox.DiskLimit, runScript(t, command, "head -c 18000000 /dev/zero >~/.cache/a; sleep 30").ExceededLimit)
}

func TestAFailureOnADiskThatAnotherProgramFilledIsAnError(t *testing.T) {
	t.Parallel()
	for script, expected := range map[string]error{"sleep 0.3": nil, "head -c 100000 /dev/zero >a": sandbox.ErrDiskFull} {
		disk := mountTmpfs(t, "32m")
		dir := filepath.Join(disk, "work")
		require.NoError(t, os.Mkdir(dir, 0o700))
		result, err := runWithAction(t, sandbox.Command{Dir: dir}, waitForAction+script, func() {
			require.ErrorIs(t, os.WriteFile(filepath.Join(disk, "other"), make([]byte, 33<<20), 0o600), unix.ENOSPC)
		})
		require.ErrorIs(t, err, expected)
		require.Empty(t, result.ExceededLimit)
	}
}
