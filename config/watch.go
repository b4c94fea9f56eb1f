package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"
)

const (
	// The file is polled by its path, since a watch on an inode is lost when an editor renames over it or a symlink is swapped.
	pollInterval = 500 * time.Millisecond
	// A write is complete once stablePollCount further polls, debounceInterval apart, read the same bytes.
	debounceInterval = 200 * time.Millisecond
	stablePollCount  = 3
)

// Watch polls the file that current was loaded from with opts, until ctx ends. It calls apply once for each valid edit, with
// the new settings. notes lists the changes that were not applied, because a flag overrides them or they need a restart. If
// the edit is invalid or apply fails, onError is called and the previous settings stay in effect.
func Watch(ctx context.Context, opts Options, current *Config, apply func(next *Config, notes []string) error, onError func(error)) {
	opts.Path, opts.MarketKinds = current.Source, current.marketKinds
	handled := fileSnapshot{text: string(current.file.text)}
	readCurrent := func() fileSnapshot { return readSnapshot(opts.Path) }
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	// The built-in copy never changes, and a pipe can be read only once.
	if info, err := os.Stat(opts.Path); opts.Path == "" || err == nil && !info.Mode().IsRegular() {
		poll.Stop()
		readCurrent = func() fileSnapshot { return handled }
	}
	for {
		forced := false
		select {
		case <-ctx.Done():
			return
		case <-opts.Reread:
			forced = true
		case <-poll.C:
		}
		snapshot := readCurrent()
		if snapshot != handled {
			snapshot = waitUntilStable(ctx, snapshot, readCurrent)
		}
		if snapshot == handled && !forced || ctx.Err() != nil {
			continue
		}
		handled = snapshot
		next, notes, err := current.reload(snapshot, opts, forced)
		if err == nil {
			err = apply(next, notes)
		}
		if err != nil {
			onError(err)
		} else {
			current = next
		}
	}
}

// fileSnapshot is the result of one read of the file.
type fileSnapshot struct {
	text      string
	readError Error
}

func readSnapshot(path string) fileSnapshot {
	text, err := readFile(path)
	if readError, failed := errors.AsType[*Error](err); failed {
		return fileSnapshot{readError: *readError}
	}
	return fileSnapshot{text: string(text)}
}

// waitUntilStable returns the file's content once it has stopped changing.
func waitUntilStable(ctx context.Context, last fileSnapshot, readCurrent func() fileSnapshot) fileSnapshot {
	for stableCount := 0; stableCount < stablePollCount; stableCount++ {
		select {
		case <-ctx.Done():
			return last
		case <-time.After(debounceInterval):
		}
		if snapshot := readCurrent(); snapshot != last {
			last, stableCount = snapshot, -1
		}
	}
	return last
}

// reload returns a running agent's new settings for a snapshot of its file. forced means that the secret files may have changed too.
func (c *Config) reload(file fileSnapshot, opts Options, forced bool) (*Config, []string, error) {
	if file.readError != (Error{}) {
		return nil, nil, &file.readError
	}
	next, err := Parse([]byte(file.text), opts)
	if err != nil {
		return nil, nil, err
	}
	if err := c.checkNotTruncated(next); err != nil {
		return nil, nil, err
	}
	if next.IsPractice() != c.IsPractice() {
		return nil, nil, Origin{File: c.Source}.errorf("the edit moves between play money and real money; restart the agent to apply it")
	}
	for i := range min(len(c.Markets), len(next.Markets)) { // settings that only moved to another line are unchanged
		if previous := c.Markets[i].Settings; sameYAML(previous.source.node, next.Markets[i].Settings.source.node) {
			next.Markets[i].Settings = previous
		}
	}
	var notes []string
	for _, f := range configFields {
		edited := !sameYAML(c.file.keys[f.key].node, next.file.keys[f.key].node)
		if override := next.origins[f.key].Override; edited && override != "" {
			notes = append(notes, fmt.Sprintf("the edit to %s has no effect, since %s overrides it", f.key, override))
		} else if (edited || forced) && f.onEdit == editRestart && !reflect.DeepEqual(f.valueIn(next).Interface(), f.valueIn(c).Interface()) {
			notes = append(notes, fmt.Sprintf("the edit to %s takes effect at the next start", f.key))
		}
		if f.onEdit == editRestart {
			f.valueIn(next).Set(f.valueIn(c))
		}
	}
	return next, notes, nil
}

// checkNotTruncated rejects a file that may be partially written, so that no limit is relaxed by accident.
func (c *Config) checkNotTruncated(next *Config) error {
	at := Origin{File: c.Source}
	for _, f := range configFields {
		_, had := c.file.keys[f.key]
		if _, has := next.file.keys[f.key]; f.onEdit == editLimit && had && !has {
			return at.errorf("the edit drops %s; put it back with the value that you want, or restart the agent to use its default", f.key)
		}
	}
	for i, m := range next.Models {
		was := slices.IndexFunc(c.Models, func(old Model) bool { return old.Name == m.Name })
		for _, f := range modelFields {
			if f.onEdit == editLimit && was >= 0 && c.IsSet(joinKey(entryKey("models", was), f.key)) && !next.IsSet(joinKey(entryKey("models", i), f.key)) {
				return at.errorf("the edit drops %s from %s; put it back with the value that you want, or restart the agent", f.key, quoteValue(m.Name))
			}
		}
	}
	if c.isDenyListTruncated(next) {
		return at.errorf("the file ends within requesters.deny, which is shorter than it was; if it is whole, add a comment line after the list")
	}
	// A writer that stalls within the last line turns a price of 15 into 1.
	before, after := c.file.text, next.file.text
	if tail := after[bytes.LastIndexByte(after, '\n')+1:]; len(bytes.TrimSpace(tail)) > 0 && bytes.HasSuffix(before, []byte("\n")) {
		for line := range bytes.Lines(before) {
			if rest, cut := bytes.CutPrefix(line, tail); cut && len(bytes.TrimSpace(rest)) > 0 {
				return at.errorf("the last line looks cut short; if it is whole, add a line break after it")
			}
		}
	}
	return nil
}

// isDenyListTruncated reports whether the file was truncated inside requesters.deny, the only list that is more permissive when shorter.
func (c *Config) isDenyListTruncated(next *Config) bool {
	was, is, list := c.Requesters.Deny, next.Requesters.Deny, next.file.keys["requesters.deny"].node
	if list == nil || len(list.Content) == 0 || list.Style == yaml.FlowStyle || len(is) >= len(was) || !slices.Equal(is, was[:len(is)]) {
		return false
	}
	return list.Content[len(list.Content)-1].Line > bytes.Count(bytes.TrimRight(next.file.text, " \r\n"), []byte("\n"))
}

func sameYAML(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Value == b.Value && sameYAML(a.Alias, b.Alias) && slices.EqualFunc(a.Content, b.Content, sameYAML)
}
