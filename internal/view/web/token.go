// Package web is the dashboard: server-rendered pages, one script that refreshes them, and their authorization.
package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/autoagent/autoagent/internal/safefile"
	"github.com/autoagent/autoagent/internal/secret"
)

// TokenFile is the token's file in the data directory. Sandboxes and models cannot read a file that ends in .key.
const TokenFile = "dashboard.key"

var (
	tokenPattern    = regexp.MustCompile(`^[\w-]{26,256}$`)
	errInvalidToken = errors.New("the token is malformed or readable by other users; restart the agent to create a new one")
	// memoryTokens holds, by data directory, the tokens that are not written to a file.
	memoryTokens sync.Map
)

// AcquireToken creates a token in dataDir, or reuses that of the nodes running there. The caller must call release.
// A token expires with its agent, because an open page would send it to the next listener on the port.
func AcquireToken(dataDir string) (token string, release func() error, err error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", nil, fmt.Errorf("create data directory: %w", err)
	}
	startupLock, servingLock := flock.New(filepath.Join(dataDir, "dashboard.lock")), flock.New(filepath.Join(dataDir, "serving.lock"))
	if err := startupLock.Lock(); err != nil {
		return "", nil, fmt.Errorf("lock the dashboard token: %w", err)
	}
	defer func() { _ = startupLock.Unlock() }() // the lock ends with the process at the latest
	isOnlyNode, err := servingLock.TryLock()
	if err := cmp.Or(err, servingLock.Unlock(), servingLock.RLock()); err != nil {
		return "", nil, fmt.Errorf("lock the dashboard token: %w", err)
	}

	path := filepath.Join(dataDir, TokenFile)
	token, err = readToken(path)
	if err == nil && !isOnlyNode {
		return token, servingLock.Unlock, nil
	}
	_ = os.Remove(path) // on failure, Create returns the error
	token = newToken()
	if err := safefile.Create(path, []byte(token+"\n"), 0o600); err != nil {
		return "", nil, errors.Join(err, servingLock.Unlock())
	}
	return token, servingLock.Unlock, nil
}

// CreateMemoryToken creates a token for a process that must write no file.
func CreateMemoryToken(dataDir string) string {
	token := newToken()
	memoryTokens.Store(dataDir, token)
	return token
}

// GetLoginLink returns the login FormatURL of the dashboard at address. Print it only to a terminal,
// bypassing redaction: its token is a registered secret.
func GetLoginLink(dataDir, address string) (string, error) {
	token, err := readToken(filepath.Join(dataDir, TokenFile))
	if own, found := memoryTokens.Load(dataDir); found {
		token, err = own.(string), nil
	}
	if err != nil {
		return "", err
	}
	// A browser does not send the fragment, so it is in no proxy log and no Referer.
	return FormatURL(address) + "#token=" + token, nil
}

// FormatURL returns the FormatURL of the dashboard at address, for a browser on the same machine.
func FormatURL(address string) string {
	if host, port, _ := net.SplitHostPort(address); host == "" || net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return "http://" + address + "/"
}

func newToken() string {
	token := rand.Text()
	secret.Register(token)
	return token
}

func readToken(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("read the dashboard token: %w", err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the dashboard token: %w; only the agent's own user can read it", err)
	}
	token := strings.TrimSpace(string(text))
	// Windows has no such mode bits: the file inherits its directory's ACL.
	if exposed := info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows"; exposed || !tokenPattern.MatchString(token) {
		return "", fmt.Errorf("%s: %w", path, errInvalidToken)
	}
	secret.Register(token)
	return token, nil
}
