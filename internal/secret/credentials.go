package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// urlUserinfo captures the userinfo of a URL. It is greedy, since a password may contain an unescaped @.
	urlUserinfo = regexp.MustCompile("://([^\\s/?\"'`<>]+)@")
	// tokenPatterns capture the token of an HTTP header, of a URL query and of an inline git credential helper.
	tokenPatterns = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(?:authorization: *(?:basic|bearer|token) +|(?:private-token|job-token|x-api-key): *)([\w.~+/=-]+)`),
		regexp.MustCompile(`(?i)://[^\s"']*?[?&](?:\w+_)?(?:token|password|secret|api_?key)=([\w.~+/=%-]+)`),
		regexp.MustCompile(`helper *=.*\bpassword=([^\s"';\\]+)`),
	}
	// placeholder matches what source code and documentation put in place of a password.
	placeholder = regexp.MustCompile(`(?i)^(|p|pw|pwd|pass|passwd|password|secret|test|token|postgres|root|x+|\*+|%[sv]|\$[a-z_]+|[$#]?\{.*}|\$\(.*\))$`)
)

// MaskCredentials masks the credentials in text that their syntax identifies, whether or not they are registered.
// It is separate from Redact because a public prompt or answer may legitimately contain such syntax.
func MaskCredentials(text string) string {
	text = maskSubmatches(text, urlUserinfo, func(userinfo string) bool {
		user, password, _ := strings.Cut(userinfo, ":")
		return !placeholder.MatchString(password) || looksLikeKey(user) && !placeholder.MatchString(user)
	})
	for _, pattern := range tokenPatterns {
		text = maskSubmatches(text, pattern, func(token string) bool { return len(token) >= minSecretLength && !placeholder.MatchString(token) })
	}
	return text
}

// maskSubmatches masks the first group of each match of pattern for which isCredential is true.
func maskSubmatches(text string, pattern *regexp.Regexp, isCredential func(string) bool) string {
	var masked strings.Builder
	offset := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if start, end := match[2], match[3]; isCredential(text[start:end]) {
			masked.WriteString(text[offset:start] + Mask)
			offset = end
		}
	}
	return masked.String() + text[offset:]
}

// ExtractValues returns the strings by which a secret file's content is recognized in other text, longest
// first: each line, and the value of each NAME=value or name: value line.
func ExtractValues(content string) []string {
	var values []string
	for line := range strings.Lines(content) {
		value := line[strings.IndexAny(line, "=:")+1:]
		values = append(values, strings.TrimSpace(line), strings.Trim(value, " \t\r\n\"',"))
	}
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecretLength })
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}
