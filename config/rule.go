package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// rule is a validation constraint in addition to a key's type.
type rule string

const (
	isPositive   rule = "positive"
	isRatio      rule = "ratio" // 0.5 or 50%
	isTokenPrice rule = "tokenPrice"
	isCategory   rule = "category"
	isPath       rule = "path"
	isSecretFile rule = "secretFile"
	isVariable   rule = "variable"
	isListen     rule = "listen"
	isChat       rule = "chat"
	isURL        rule = "url"
	isRPC        rule = "rpc"
	isPostgres   rule = "postgres"
)

// normalizeValue validates text and returns its canonical form. A relative path is resolved against dir.
func (r rule) normalizeValue(text, dir string) (string, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }) {
		return "", errors.New("it holds a line break or a character that cannot be read; write it on one line, and save the file as UTF-8")
	}
	switch r {
	case isCategory:
		return strings.ToUpper(text), nil
	case isSecretFile:
		if parts := credentialPattern.FindStringSubmatch(text); parts != nil {
			// Outside the unit, as for `status` in a shell, the files are those that LoadCredential copies.
			return resolvePath(filepath.Join(cmp.Or(os.Getenv("CREDENTIALS_DIRECTORY"), "credentials"), parts[1]), dir)
		}
		if isInlineSecret(text) {
			return "", errors.New("this looks like the secret itself; save it in a file, and write that file's path here")
		}
		return resolvePath(text, dir)
	case isPath:
		return resolvePath(text, dir)
	case isVariable:
		return parseVariableName(text)
	case isChat:
		return parseTelegramChat(text)
	case isListen:
		return parseListenAddress(text)
	case isURL, isRPC, isPostgres:
		return normalizeURL(text, r)
	case isPositive, isRatio, isTokenPrice:
	}
	return text, nil
}

// credentialPattern matches a file that systemd's LoadCredential hands to the service.
var credentialPattern = regexp.MustCompile(`^\$(?:CREDENTIALS_DIRECTORY|\{CREDENTIALS_DIRECTORY\})/(.+)$`)

// isInlineSecret reports whether text is a secret itself rather than the path of a secret file.
func isInlineSecret(text string) bool {
	bareName := filepath.Base(text) == text && !strings.Contains(text, ".") && !strings.HasPrefix(text, "UTC--")
	return bareName && looksLikeSecret(text) || strings.Contains(text, "://") || botToken.MatchString(text)
}

func resolvePath(path, dir string) (string, error) {
	if strings.HasPrefix(path, "$") {
		return "", errors.New("variables are not expanded in a path; write it out, or start it with ~/ or, for a secret, $CREDENTIALS_DIRECTORY/")
	}
	if rest, atHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); atHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; write the path without ~", err)
		}
		return filepath.Join(home, rest), nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

var variablePattern = regexp.MustCompile(`^(?:\$\{?)?([A-Za-z_]\w*)\}?$`)

func parseVariableName(text string) (string, error) {
	parts := variablePattern.FindStringSubmatch(text)
	if parts == nil || looksLikeSecret(text) {
		return "", errors.New("this must be the name of an environment variable, such as MY_KEY, and not the secret itself; export the secret under a name, and write that name here")
	}
	return parts[1], nil
}

func parseListenAddress(text string) (string, error) {
	address := text
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf("%s is not an address to listen on; write a host and a port, such as 127.0.0.1:9464", quoteValue(text))
	}
	return address, nil
}
