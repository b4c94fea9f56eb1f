package runner

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/runner/record"
)

// confirmUncommittedChanges requires approval before an autonomous run starts on changes that git could not restore.
func (r *run) confirmUncommittedChanges(ctx context.Context) error {
	approval := record.Approval{Kind: config.Edit, Start: true, Subject: "without asking, in a directory with uncommitted changes"}
	changes, err := listUncommittedChanges(ctx, r.workspace.Dir(), getAgentPaths(r.Config()))
	if err != nil {
		changes = "git status failed: " + err.Error()
	}
	approval.Detail = redactAndTruncate(changes, maxOutputBytes)
	if changes == "" {
		return nil
	}
	if err := r.resolveApproval(ctx, &approval, true); err != nil || approval.Allowed {
		return err
	}
	return newEndError(record.Stopped, "the directory has uncommitted changes: commit them, or run without --autonomous")
}

// listUncommittedChanges returns git's status of dir, excluding hidden. It is empty outside a repository.
func listUncommittedChanges(ctx context.Context, dir string, hidden []string) (string, error) {
	if !isInRepository(dir) {
		return "", nil
	}
	// git runs outside the sandbox here, and a model may have created the repository in an earlier run.
	// So every config key that names a program to run is overridden.
	disabledKeys := []string{"core.fsmonitor"}
	runGit := func(args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", fmt.Sprint("GIT_CONFIG_COUNT=", len(disabledKeys)))
		for i, key := range disabledKeys {
			cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
		}
		return cmd.Output()
	}
	keys, err := runGit("config", "--list", "--name-only", "-z")
	if err != nil {
		return "", err
	}
	for key := range strings.SplitSeq(string(keys), "\x00") {
		if strings.HasPrefix(key, "filter.") {
			disabledKeys = append(disabledKeys, key)
		}
	}
	args := []string{"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty", "--", "."}
	for _, path := range hidden {
		if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) {
			args = append(args, ":(exclude,literal)"+name)
		}
	}
	changes, err := runGit(args...)
	return string(changes), err
}

func isInRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil || filepath.Dir(dir) != dir && isInRepository(filepath.Dir(dir))
}
