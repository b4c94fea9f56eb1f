package workspace

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// maxDiffedBytes is the size of the largest file whose text is cached in order to diff a command's changes.
	maxDiffedBytes = 512 << 10
	// maxCachedBytes bounds the total cached text.
	maxCachedBytes = 64 << 20
	// maxTotalDiffBytes bounds the diffs of one call to Changes, since a command can write thousands of files.
	maxTotalDiffBytes = 2 << 20
	// mtimeResolution bounds timestamp granularity. A file modified within it can change again and keep its mtime.
	mtimeResolution = 50 * time.Millisecond
)

// Change is the creation, modification or deletion of one file.
type Change struct {
	Path string `json:"path"`
	// Diff is a unified diff, or one line about a file that is binary or too large for that.
	Diff string `json:"diff"`
	// Content is the new text. It is nil if the file was deleted or has no diff.
	Content *string `json:"content,omitempty"`
}

func newChange(name, before, after string, existed, exists bool) Change {
	change := Change{Path: name, Content: &after}
	from, to := "a/"+name, "b/"+name
	if !existed {
		from = "/dev/null"
	}
	if !exists {
		to, change.Content = "/dev/null", nil
	}
	if change.Diff = udiff.Unified(from, to, before, after); change.Diff == "" {
		change.Diff = fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	}
	return change
}

// fileSnapshot is the state of a file at the last scan.
type fileSnapshot struct {
	info fs.FileInfo
	text *string // nil if it is not cached
	// mtimeReliable means that any later write changes the mtime.
	mtimeReliable bool
}

func (v fileSnapshot) matchesInfo(info fs.FileInfo) bool {
	return os.SameFile(v.info, info) && v.info.Size() == info.Size() && v.info.ModTime().Equal(info.ModTime())
}

// DetectChanges returns the changes since its previous call, except those made by Apply. The first call only takes a snapshot.
// It does not reread a file whose inode, size and mtime are unchanged.
func (w *Workspace) DetectChanges() ([]Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	current, err := w.snapshotFiles()
	if err != nil {
		return nil, err
	}
	previous := w.snapshots
	w.snapshots = current
	if previous == nil {
		return nil, nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(current)), maps.Keys(previous))
	slices.Sort(names)
	var changes []Change
	diffBytes := 0
	for _, name := range slices.Compact(names) {
		if change, changed := compareSnapshots(name, previous[name], current[name], diffBytes < maxTotalDiffBytes); changed {
			changes, diffBytes = append(changes, change), diffBytes+len(change.Diff)
		}
	}
	return changes, nil
}

// WasModifiedSince reports whether any file's mtime is after since.
func (w *Workspace) WasModifiedSince(since time.Time) (written bool) {
	err := w.walk(".", func(_ string, entry fs.DirEntry) bool {
		info, err := entry.Info()
		written = err == nil && !info.IsDir() && info.ModTime().After(since)
		return !written
	})
	return written || err != nil
}

func (w *Workspace) snapshotFiles() (map[string]fileSnapshot, error) {
	snapshots := make(map[string]fileSnapshot, len(w.snapshots))
	remainingBytes, start := int64(maxCachedBytes), time.Now()
	return snapshots, w.walk(".", func(name string, entry fs.DirEntry) bool {
		info, err := entry.Info()
		if err != nil || info.IsDir() {
			return true
		}
		v := w.snapshots[name]
		if !v.mtimeReliable || !v.matchesInfo(info) {
			v = fileSnapshot{info: info, mtimeReliable: start.Sub(info.ModTime()) > mtimeResolution}
			if info.Size() <= min(maxDiffedBytes, remainingBytes) {
				if text, _, err := w.readText(name); err == nil && utf8.ValidString(text) {
					v.text = &text
				}
			}
		}
		snapshots[name] = v
		if v.text != nil {
			remainingBytes -= info.Size()
		}
		return true
	})
}

// compareSnapshots returns the change from before to after. A zero snapshot means that the file does not exist.
func compareSnapshots(name string, before, after fileSnapshot, mayDiff bool) (change Change, changed bool) {
	existed, exists := before.info != nil, after.info != nil
	if before.text != nil && after.text != nil {
		changed = *before.text != *after.text
	} else {
		// The inode is not compared: the sandbox replaces a hard-linked file by an identical copy.
		changed = !existed || !exists || before.info.Size() != after.info.Size() || !before.info.ModTime().Equal(after.info.ModTime())
	}
	switch {
	case !changed:
	case mayDiff && existed == (before.text != nil) && exists == (after.text != nil):
		empty := new("")
		change = newChange(name, *cmp.Or(before.text, empty), *cmp.Or(after.text, empty), existed, exists)
	case exists:
		change = Change{Path: name, Diff: fmt.Sprintf("%s was written: %d bytes, not shown\n", name, after.info.Size())}
	default:
		change = Change{Path: name, Diff: name + " was deleted\n"}
	}
	return change, changed
}
