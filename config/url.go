package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/internal/secret"
)

// schemes lists the schemes that each URL rule accepts.
var schemes = map[rule][]string{
	isURL:      {"https", "http"},
	isRPC:      {"https", "http", "wss", "ws"},
	isPostgres: {"postgres", "postgresql"},
}

const percentEncodeHint = "percent-encode any special character in its user name or password: " +
	"# as %23, % as %25, / as %2F, ? as %3F, @ as %40, a space as %20, and so on"

var (
	// apiPath matches the paths that only name an API version, and so contain no key.
	apiPath = regexp.MustCompile(`^(/(api|openai|inference|v\d(beta)?))*/?$`)
	// queryValue matches a query parameter, whose value may contain an @.
	queryValue = regexp.MustCompile(`(^|&)[a-z_]+=[^&]*`)
)

// normalizeURL validates a URL and registers the parts that can contain a key as secrets. No error quotes the URL.
func normalizeURL(text string, r rule) (string, error) {
	u, err := url.Parse(text)
	scheme, _, hasScheme := strings.Cut(text, "://")
	switch {
	case strings.HasPrefix(text, "$") || strings.Contains(text, "${"):
		return "", errors.New("variables are not expanded in a URL; put the whole URL in a variable, and name it with this key's Env form, " +
			"or percent-encode a literal ${ as %24%7B")
	case !hasScheme || !slices.Contains(schemes[r], strings.ToLower(scheme)):
		return "", fmt.Errorf("this is not a valid URL; it must start with %s://", strings.Join(schemes[r], ":// or "))
	case err != nil, u.Host == "" && r != isPostgres, hasSplitPassword(u, r):
		return "", fmt.Errorf("this is not a valid URL; %s; otherwise check its host and port", percentEncodeHint)
	}
	if r == isPostgres {
		// Go ends the password at the last @ and the driver at the first, so the driver gets the encoded form.
		if password, _ := u.User.Password(); strings.Contains(u.User.Username()+password, "@") {
			text = u.String()
		}
		// The database name is not a secret, and is often the name of this program.
		secret.Register(u.Query().Get("password"))
		u.Path, u.RawPath, u.RawQuery = "", "", ""
		if _, hasPassword := u.User.Password(); !hasPassword {
			return text, nil
		}
	}
	if apiPath.MatchString(u.Path) {
		u.Path = "" // otherwise an answer that mentions openai/v1 would count as a leak
	}
	secret.RegisterURL(u.String())
	return text, nil
}

// hasSplitPassword reports whether u parsed only because a delimiter in its password ended the host early, as in
// user:123/abc@host. Part of the password would then be used, and displayed, as a port or a path.
func hasSplitPassword(u *url.URL, r rule) bool {
	if r != isPostgres {
		return strings.Contains(u.Fragment, "@")
	}
	_, err := url.ParseQuery(u.RawQuery)
	return err != nil || u.Fragment != "" || strings.Contains(u.EscapedPath()+queryValue.ReplaceAllString(u.RawQuery, ""), "@")
}

// RedactURL returns a URL without the parts that can contain a key.
func RedactURL(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "[redacted]"
	}
	public := u.Scheme + "://" + u.Host
	if apiPath.MatchString(u.Path) || slices.Contains(schemes[isPostgres], u.Scheme) {
		public += u.Path
	}
	if public != raw {
		public += "/[redacted]"
	}
	return secret.Redact(public)
}
