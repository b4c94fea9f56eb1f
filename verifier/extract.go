package verifier

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Extraction depends on the answer's form alone, never on the check's result, so that an answer
// cannot pass by listing several guesses.

var (
	inlineCodePattern = regexp.MustCompile("`+(?:(?i:sql|sqlite|json) )?([^`]+)`+")
	// introducedQueryPattern matches a query that follows prose such as "Here it is:".
	introducedQueryPattern = regexp.MustCompile(`(?is)^[^;]*?:\s+((?:SELECT|WITH)\s.*)`)
)

// listCandidates returns, in order of preference, the answer's blocks that are tagged with one of
// languages, its untagged blocks, its other blocks, and the whole answer.
func listCandidates(answer string, languages ...string) []string {
	var tagged, untagged, others []string
	for block := range parseBlocks(answer) {
		language := strings.ToLower(block.info)
		if end := strings.IndexAny(language, " \t:,{"); end >= 0 {
			language = language[:end]
		}
		switch {
		case slices.Contains(languages, language):
			tagged = append(tagged, block.body)
		case language == "":
			untagged = append(untagged, block.body)
		default:
			others = append(others, block.body)
		}
	}
	if len(tagged) > 0 { // An error in the tagged block must not select some other text.
		return tagged
	}
	return slices.Concat(untagged, others, []string{answer})
}

func extractPython(answer string) string {
	return listCandidates(answer, "python", "python3", "py", "py3")[0]
}

func extractSQL(answer string) string {
	candidates := listCandidates(answer, "sql", "sqlite", "sqlite3")
	if candidates[len(candidates)-1] == answer {
		if match := introducedQueryPattern.FindStringSubmatch(answer); match != nil {
			candidates = append(candidates, match[1])
		}
		for _, match := range inlineCodePattern.FindAllStringSubmatch(answer, 100) {
			if strings.Contains(match[1], " ") { // A single word is a keyword that the prose mentions.
				candidates = append(candidates, match[1])
			}
		}
	}
	index := slices.IndexFunc(candidates, func(candidate string) bool {
		_, err := parseSingleQuery(candidate)
		return err == nil
	})
	return candidates[max(index, 0)]
}

func extractJSON(answer string) string {
	candidates := listCandidates(answer, "json", "jsonc", "json5")
	if candidates[len(candidates)-1] == answer {
		candidates = append(candidates, findLongestBracketed(answer))
	}
	index := slices.IndexFunc(candidates, func(candidate string) bool { return json.Valid([]byte(candidate)) })
	return candidates[max(index, 0)]
}

// findLongestBracketed returns the longest outermost {...} or [...] in text. An unclosed one extends to
// the end, so a fragment of truncated or malformed JSON is never mistaken for the answer.
func findLongestBracketed(text string) (longest string) {
	start, depth, inString := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case inString && char == '\\':
			i++
		case char == '"' && depth > 0:
			inString = !inString
		case inString:
		case char == '{' || char == '[':
			if depth == 0 {
				start = i
			}
			depth++
		case (char == '}' || char == ']') && depth > 0:
			depth--
			if depth == 0 && i+1-start > len(longest) {
				longest = text[start : i+1]
			}
		}
	}
	if depth > 0 && len(text)-start > len(longest) {
		return text[start:]
	}
	return longest
}
