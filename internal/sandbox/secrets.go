package sandbox

import (
	"slices"
	"strings"
)

// secretPatterns match the files and directories that conventionally contain keys. Each has at most one *, at an end.
// UTC--* is an Ethereum keystore.
var secretPatterns = []string{
	".env*", "*.env",
	"*.key", "*.pem", "*.p12", "*.pfx", "*.jks", "*.ppk", "*.keystore", "keystore.json", "utc--*",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
	".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
	".ssh", ".gnupg", ".aws", ".kube",
}

// caBundleName is the public CA bundle that pip and requests require.
const caBundleName = "cacert.pem"

// IsSecretName reports whether a file or directory with this base name is hidden from models and commands.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	return name != caBundleName && slices.ContainsFunc(secretPatterns, func(pattern string) bool {
		// This runs for each file before each command, and path.Match is several times slower.
		switch last := len(pattern) - 1; {
		case pattern[0] == '*':
			return strings.HasSuffix(name, pattern[1:])
		case pattern[last] == '*':
			return strings.HasPrefix(name, pattern[:last])
		}
		return name == pattern
	})
}
