package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// Edit is a planned change, which can be shown for approval before Apply writes it.
type Edit struct {
	Change
	before  string
	existed bool
}

// PlanWrite plans an edit that sets the file's content.
func (w *Workspace) PlanWrite(name, content string) (Edit, error) {
	return w.planEdit(name, func(before string, _ bool) (string, error) { return matchLineEndings(before, content), nil })
}

// PlanReplace plans an edit that replaces old, which must occur exactly once unless all is set.
func (w *Workspace) PlanReplace(name, old, replacement string, all bool) (Edit, error) {
	return w.planEdit(name, func(before string, existed bool) (string, error) {
		old, replacement := matchLineEndings(before, old), matchLineEndings(before, replacement)
		switch n := strings.Count(before, old); {
		case !existed:
			return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		case old == "":
			return "", errors.New("the text to replace is empty")
		case n == 0:
			return "", fmt.Errorf("the text to replace is not in %s: read the file, and copy it exactly", name)
		case n > 1 && !all:
			return "", fmt.Errorf("the text to replace occurs %d times in %s: include more context", n, name)
		case len(before)+n*(len(replacement)-len(old)) > MaxFileBytes:
			return "", errTooLarge
		}
		return strings.ReplaceAll(before, old, replacement), nil
	})
}

var errTooLarge = fmt.Errorf("the file would be over %d MB", MaxFileBytes>>20)

// matchLineEndings converts text to CRLF if file uses CRLF throughout, since models always write LF.
func matchLineEndings(file, text string) string {
	if crlf := strings.Count(file, "\r\n"); crlf == 0 || crlf != strings.Count(file, "\n") {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

func (w *Workspace) planEdit(name string, change func(before string, existed bool) (string, error)) (Edit, error) {
	resolved, err := w.Resolve(name)
	if err != nil {
		return Edit{}, err
	}
	if !w.isWritable(resolved) {
		return Edit{}, fmt.Errorf("%s: %w", name, ErrReadOnly)
	}
	before, _, err := w.readText(resolved)
	existed := err == nil
	if !existed && !errors.Is(err, fs.ErrNotExist) {
		return Edit{}, err
	}
	after, err := change(before, existed)
	if err != nil {
		return Edit{}, err
	}
	if len(after) > MaxFileBytes {
		return Edit{}, errTooLarge
	}
	return Edit{Change: newChange(resolved, before, after, existed, true), before: before, existed: existed}, nil
}

// HasChanges reports whether applying the edit would create or modify the file.
func (e *Edit) HasChanges() bool { return !e.existed || e.before != *e.Content }

// Apply writes an edit atomically, by rename, so other hard links to the file keep their content.
// It fails if the file has changed since the edit was planned.
func (w *Workspace) Apply(e Edit) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	current, mode, err := w.readText(e.Path)
	if _, isIOError := errors.AsType[*fs.PathError](err); isIOError {
		return err
	}
	if (err == nil) != e.existed || current != e.before {
		return fmt.Errorf("%s was modified after the edit was planned: read it again", e.Path)
	}
	if e.existed && mode&0o200 == 0 {
		return fmt.Errorf("%s: %w", e.Path, ErrReadOnly)
	}
	dir, err := w.openDir(path.Dir(e.Path), true)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()

	tempName, base := ".autoagent-"+rand.Text(), path.Base(e.Path)
	err = dir.WriteFile(tempName, []byte(*e.Content), 0o644)
	if err == nil && e.existed {
		err = dir.Chmod(tempName, mode)
	}
	if err == nil {
		err = dir.Rename(tempName, base)
	}
	if err != nil {
		_ = dir.Remove(tempName)
		return fmt.Errorf("write %s: %w", e.Path, err)
	}
	if info, err := dir.Lstat(base); err == nil && w.snapshots != nil {
		w.snapshots[e.Path] = fileSnapshot{info: info, text: e.Content}
	}
	return nil
}
