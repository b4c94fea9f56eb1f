package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// checkTimeout exceeds every verifier timeout, so only an exhausted budget interrupts a check.
const checkTimeout = 4 * time.Minute

// killedSuffix ends the output of a check that received SIGKILL without exceeding a sandbox limit, as from the OOM killer.
const killedSuffix = "[exit code 137]"

func hasWorkspaceFiles(prompt *market.Prompt) bool {
	return prompt.Check != nil && prompt.Check.Kind == market.CheckCommand
}

// newPublicCheckGate returns a prompt's gate. It verifies the exact text that would be submitted, as the judge will.
func (r *run) newPublicCheckGate(prompt *market.Prompt) gate {
	check := func(ctx context.Context, timeout time.Duration) (record.Gate, error) {
		var result record.Gate
		conversation := r.state.Conversation
		answer := conversation.Reply.Text
		if hasWorkspaceFiles(prompt) {
			files := maps.Clone(conversation.Files)
			if conversation.Stopped {
				if applyErr := r.applyReplyFiles(prompt.Check, answer, &result); isMachineFault(applyErr) {
					return result, applyErr
				} else if applyErr != nil {
					result.Output = "The files in the reply cannot be used: " + applyErr.Error()
					return result, nil
				}
			}
			for _, change := range result.Changes {
				files[change.Path] = *change.Content
			}
			answer = encodeChangedFiles(prompt.Check, files)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		verdict, err := verifier.Verify(ctx, *prompt.Check, answer)
		switch {
		case errors.Is(err, sandbox.ErrTooManyMounts): // only the answer's files can cause it
			verdict.Output, err = "The answer cannot be used: "+err.Error(), nil
		case !verdict.Pass && strings.HasSuffix(verdict.Output, killedSuffix):
			err = fmt.Errorf("%w: it received SIGKILL", sandbox.ErrKilled)
		}
		result.Pass, result.Output = verdict.Pass, verdict.Output
		return result, err
	}
	return gate{name: "the public check", timeout: checkTimeout, check: check}
}

// applyReplyFiles writes the files in reply to the workspace, and appends the changes to result.
func (r *run) applyReplyFiles(check *market.Check, reply string, result *record.Gate) error {
	files, err := verifier.DecodeFiles(reply)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if slices.Contains(check.Protected, name) && strings.TrimSpace(files[name]) == strings.TrimSpace(check.Files[name]) {
			continue
		}
		edit, err := r.workspace.PlanWrite(name, files[name])
		if err == nil {
			err = r.workspace.Apply(edit)
		}
		if err != nil {
			return err
		}
		if edit.HasChanges() {
			result.Changes = append(result.Changes, edit.Change)
		}
	}
	return nil
}

// encodeChangedFiles encodes the answer to a command check: the files that differ from check.Files.
func encodeChangedFiles(check *market.Check, files map[string]string) string {
	changed := maps.Clone(files)
	maps.DeleteFunc(changed, func(name, text string) bool {
		original, provided := check.Files[name]
		return provided && original == text
	})
	return verifier.EncodeFiles(changed)
}

// createWorkspace creates the model's temporary workspace: check.Files, overlaid with the changed files in the run record.
func (r *run) createWorkspace(check *market.Check) (cleanup func(), err error) {
	// The directory is unique, since nodes can share a data directory and a stalled one may still use its own.
	tempDir := filepath.Join(getRunDir(r.Config(), r.id), rand.Text())
	dir, files := filepath.Join(tempDir, "work"), map[string]string{}
	maps.Copy(files, check.Files)
	maps.Copy(files, r.state.Conversation.Files)

	err = os.MkdirAll(dir, 0o700)
	for name, text := range files {
		file := filepath.Join(dir, name)
		// Any of them may be a script that the command runs.
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o700))
	}
	if err == nil {
		writable := func(name string) bool { return !slices.Contains(check.Protected, name) }
		r.workspace, err = workspace.Open(dir, workspace.AccessRules{IsWritable: writable})
	}
	if err != nil {
		sandbox.ForceRemoveAll(tempDir)
		return nil, err
	}
	r.tempDir, r.readOnly, r.tools = tempDir, check.Protected, newPromptTools()
	return func() {
		_ = r.workspace.Close() // it buffers no writes
		sandbox.ForceRemoveAll(tempDir)
		_ = os.Remove(filepath.Dir(tempDir)) // only if it is empty
	}, nil
}
