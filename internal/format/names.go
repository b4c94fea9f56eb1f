package format

import (
	"cmp"
	"maps"
	"slices"
)

// PromptScheme is the prefix of a prompt's label.
const PromptScheme = "PROMPT://"

// PromptLabel returns the short label of a prompt in the log and the views.
func PromptLabel(untrustedID string) string { return PromptScheme + SanitizeLine(untrustedID, 20) }

// SortKeysByCount returns the keys of counts, sorted by descending count.
func SortKeysByCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}
