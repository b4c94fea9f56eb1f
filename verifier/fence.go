package verifier

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// noFinalNewline, after an opening fence, marks a file whose last line has no line end.
const noFinalNewline = "noeol"

var (
	// openingFencePattern requires a language after tildes, since a bare row of them underlines headings in docstrings.
	openingFencePattern = regexp.MustCompile("^([ \t]*)(?:(```+)([^`]*)|(~~~+)(\\w+\\s*))$")
	// fileHeaderPattern accepts the Markdown that models put around a heading.
	fileHeaderPattern = regexp.MustCompile("^[#*\\s`]*FILE:[*\\s`]*(.*?)[*\\s`]*$")
	backticksPattern  = regexp.MustCompile("`+")
)

// fencedBlock is a Markdown code block.
type fencedBlock struct {
	// precedingLine is the last non-blank line before the block.
	precedingLine string
	info, body    string
	closed        bool
}

// parseBlocks yields the fenced blocks in text. An unclosed block extends to the end.
func parseBlocks(text string) iter.Seq[fencedBlock] {
	return func(yield func(fencedBlock) bool) {
		var block fencedBlock
		var fence, indent string
		var body strings.Builder
		for line := range strings.Lines(text) {
			trimmed := strings.TrimSpace(line)
			switch {
			case fence == "":
				if match := openingFencePattern.FindStringSubmatch(line); match != nil {
					indent, fence, block.info = match[1], match[2]+match[4], strings.TrimSpace(match[3]+match[5])
				} else if trimmed != "" {
					block.precedingLine = trimmed
				}
			case strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "":
				block.body, block.closed = body.String(), true
				if !yield(block) {
					return
				}
				block, fence = fencedBlock{}, ""
				body.Reset()
			default:
				body.WriteString(strings.TrimPrefix(line, indent))
			}
		}
		if fence != "" {
			block.body = body.String()
			yield(block)
		}
	}
}

// EncodeFiles writes files, by relative path, as the answer to a command check: for each, a line
// "FILE: path" and a fenced block. DecodeFiles restores them byte for byte.
func EncodeFiles(files map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		body, fence, info := files[name], "```", ""
		for _, run := range backticksPattern.FindAllString(body, -1) {
			if len(run) >= len(fence) {
				fence = run + "`"
			}
		}
		if body != "" && !strings.HasSuffix(body, "\n") {
			body, info = body+"\n", noFinalNewline
		}
		fmt.Fprintf(&text, "FILE: %s\n%s%s\n%s%s\n\n", name, fence, info, body, fence)
	}
	return text.String()
}

// DecodeFiles parses the files in an answer, ignoring prose and other blocks.
// The last block for a path wins. Every returned path is inside the workspace.
func DecodeFiles(answer string) (map[string]string, error) {
	files := map[string]string{}
	for block := range parseBlocks(answer) {
		match := fileHeaderPattern.FindStringSubmatch(block.precedingLine)
		if match == nil {
			continue
		}
		name := path.Clean(match[1])
		if err := validatePath(name); err != nil {
			return nil, err
		}
		if !block.closed {
			return nil, fmt.Errorf("the block of %s has no closing fence", quoteExcerpt(name))
		}
		if block.info == noFinalNewline {
			block.body = strings.TrimSuffix(block.body, "\n")
		}
		files[name] = block.body
	}
	return files, nil
}

func validatePath(name string) error {
	const maxPathBytes = 255
	if !fs.ValidPath(name) || name == "." || len(name) > maxPathBytes || strings.Contains(name, `\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%s is not a path inside the workspace; write it like src/main.py", quoteExcerpt(name))
	}
	return nil
}
