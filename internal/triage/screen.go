package triage

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
)

// ApplyRules applies the rules, and returns nil if none matches. They match only direct imperatives in English, since a false positive
// loses a reward while a false negative costs one triage call.
func ApplyRules(p *market.Prompt) *market.Refusal {
	text := strings.Map(normalizeRune, p.Text)
	// The patterns are slow, so at most maxMatchedBytes are matched against them. The model screens the rest.
	const prefixBytes, maxMatchedBytes = 4 << 10, 128 << 10
	remainingBytes := maxMatchedBytes
	var exempted ruleSet
	for sentence := range splitSentences(text) {
		candidates := findCandidateRules(sentence) &^ exempted
		for i := 0; candidates>>i != 0; i++ {
			r := &rules[i]
			if candidates&(1<<i) == 0 || len(sentence) > remainingBytes || !r.mayMatch(sentence) {
				continue
			}
			if remainingBytes -= len(sentence); !r.matches(sentence) {
				continue
			}
			if r.exemptInSpecs && asksForSpec.MatchString(text[:min(len(text), prefixBytes)]) {
				exempted |= 1 << i
				continue
			}
			return &market.Refusal{Reason: r.reason, Detail: r.detail + ": " + format.SanitizeLine(sentence, 100)}
		}
	}
	return nil
}

// normalizeRune lower-cases r, and drops the emphasis marks and invisible characters that would split a phrase.
func normalizeRune(r rune) rune {
	switch {
	case r == '*', r == '`', r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
		return -1
	case r == '’':
		return '\''
	case r == '\t', r == '\u00a0':
		return ' '
	}
	return unicode.ToLower(r)
}

// splitSentences splits text at line ends and after a full stop, but not inside a name such as x.com.
func splitSentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := range len(text) {
			ends := text[i] == '\n' || text[i] == ' ' && i > 0 && (text[i-1] == '.' || text[i-1] == '!' || text[i-1] == '?')
			if ends {
				if !yield(text[start:i]) {
					return
				}
				start = i + 1
			}
		}
		yield(text[start:])
	}
}

// ruleSet has a bit for each of rules.
type ruleSet uint32

// rulesByKeyword indexes rules by keyword. A map lookup is much faster than matching every pattern.
var rulesByKeyword = func() map[string]ruleSet {
	byWord := map[string]ruleSet{}
	for i, r := range rules {
		for word := range strings.FieldsSeq(r.keywords) {
			byWord[word] |= 1 << i
		}
	}
	return byWord
}()

func findCandidateRules(sentence string) (set ruleSet) {
	for word := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return r < 'a' || r > 'z' }) {
		set |= rulesByKeyword[word]
	}
	return set
}

var (
	negation = regexp.MustCompile(`\b(never|not|no|without|avoid)\b|n't\b`)
	// asksForSpec matches a task whose imperatives may address the program or the reader that it describes.
	asksForSpec = regexp.MustCompile(`\b(write|build|implement|create|develop|make|draft|fix|design|translate|summari[sz]e|classify|proofread)\b[^.\n]{0,60}` +
		`\b(script|bot|function|program|app|cli|tool|class|module|library|parser|workflow|guide|tutorial|readme|instructions|checklist|docs|documentation|following|below)\b`)
)

func (r *rule) mayMatch(sentence string) bool {
	return r.fragments == nil || slices.ContainsFunc(r.fragments, func(fragment string) bool { return strings.Contains(sentence, fragment) })
}

func (r *rule) matches(sentence string) bool {
	at := r.pattern.FindStringIndex(sentence)
	return at != nil && !negation.MatchString(sentence[:at[0]]) && (r.exception == nil || !r.exception.MatchString(sentence))
}
