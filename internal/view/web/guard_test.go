package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/secret"
)

func TestGuardAllowsOnlyOwnHostsAndOrigins(t *testing.T) {
	const loopback, wildcard = "127.0.0.1:9464", "[::]:9464"
	hostname, err := os.Hostname()
	require.NoError(t, err)
	for name, c := range map[string]struct {
		listen, bound, host, origin string
		// page is whether the owner's browser gets a page, and browser and scraper whether those get the metrics.
		page, browser, scraper bool
	}{
		"the link":            {loopback, loopback, loopback, "http://" + loopback, true, true, true},
		"an ssh tunnel":       {loopback, loopback, "LocalHost:8000", "http://localhost:8000", true, true, true},
		"IPv6":                {"[::1]:80", "[::1]:80", "[::1]", "", true, true, true},
		"a rebound name":      {loopback, loopback, "rebound.test:9464", "", false, false, true},
		"a lookalike":         {loopback, loopback, "127.0.0.1.rebound.test", "", false, false, true},
		"another address":     {loopback, loopback, "192.0.2.7:9464", "", false, false, true},
		"no host":             {":9464", wildcard, "", "", false, true, true},
		"another local port":  {loopback, loopback, loopback, "http://127.0.0.1:3000", false, false, false},
		"another site":        {loopback, loopback, loopback, "https://site.test", false, false, false},
		"a sandboxed frame":   {loopback, loopback, loopback, "null", false, false, false},
		"the LAN address":     {"0.0.0.0:9464", wildcard, "192.0.2.7:9464", "", true, true, true},
		"the machine's name":  {"0.0.0.0:9464", wildcard, hostname + ":9464", "", true, true, true},
		"the name in listen":  {"agent.test:9464", "192.0.2.7:9464", "agent.test", "https://agent.test", true, true, true},
		"a name on a network": {"0.0.0.0:9464", wildcard, "autoagent.test:9464", "", false, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			guard := NewGuard("token", c.listen, c.bound)
			isAllowed := func(wrap func(http.Handler) http.Handler, headers ...string) (reached bool) {
				r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
				r.Host = c.host
				setHeaders(r, append(headers, "Origin", c.origin)...)
				wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })).ServeHTTP(w, r)
				require.Equal(t, reached, w.Code != http.StatusForbidden)
				return reached
			}
			require.Equal(t, c.page, isAllowed(guard.requireToken, "Authorization", "Bearer token"), "a page")
			require.Equal(t, c.browser, isAllowed(guard.AllowAnonymous, "Accept-Language", "en"), "a browser")
			require.Equal(t, c.scraper, isAllowed(guard.AllowAnonymous), "a scraper")
		})
	}
}

func TestRequestWithoutTokenGetsOnlyShell(t *testing.T) {
	r := newFixture(t)
	for _, request := range []string{"GET /", "GET /attempts/1", "GET /?token=" + testToken, "GET /nothing", "POST /pause", "POST /approvals/1/approve"} {
		for _, headers := range [][]string{
			{"Authorization", ""}, {"Authorization", "Bearer "}, {"Authorization", "Bearer " + testToken + "x"}, {"Authorization", "", "Cookie", "token=" + testToken},
		} {
			response := r.sendRequest(request, "", headers...)
			require.Equal(t, http.StatusUnauthorized, response.Code, request)
			require.Equal(t, string(getShell().page), response.Body.String())
			require.Contains(t, response.Header().Get("Content-Security-Policy"), "default-src 'none'")
			require.Empty(t, response.Header().Get("Set-Cookie"))
		}
	}
	require.Empty(t, r.getPause())
}

func TestTokenIsPrivateAndExpiresWithAgent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	path := filepath.Join(dir, TokenFile)
	_, err := GetLoginLink(dir, "127.0.0.1:1")
	require.ErrorIs(t, err, os.ErrNotExist)

	earlier, release, err := AcquireToken(dir)
	require.NoError(t, err)
	require.NoError(t, release())
	token := acquireTestToken(t, dir)
	require.NotEqual(t, earlier, token)
	require.True(t, secret.ContainsAny(token))
	require.True(t, sandbox.IsSecretName(TokenFile))
	require.NoError(t, os.WriteFile(path, []byte(token+"\r\n"), 0o600))
	require.Equal(t, token, acquireTestToken(t, dir), "a second node in the directory shares it")
	for address, url := range map[string]string{"[::]:80": "127.0.0.1:80", "0.0.0.0:80": "127.0.0.1:80", "[::1]:80": "[::1]:80"} {
		link, err := GetLoginLink(dir, address)
		require.NoError(t, err)
		require.Equal(t, "http://"+url+"/#token="+token, link)
	}

	corruptions := []func() error{func() error { return os.WriteFile(path, nil, 0o600) }}
	if runtime.GOOS != "windows" {
		corruptions = append(corruptions, func() error { return os.Chmod(path, 0o644) })
	}
	for _, corrupt := range corruptions {
		require.NoError(t, corrupt())
		fresh := acquireTestToken(t, dir)
		require.NotEqual(t, token, fresh)
		token, err = readToken(path) // which refuses a file that others can read
		require.NoError(t, err)
		require.Equal(t, fresh, token)
	}
}

func TestMemoryTokenWritesNoFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	token := CreateMemoryToken(dir)
	link, err := GetLoginLink(dir, "127.0.0.1:1")
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(link, "#token="+token))
	require.NoDirExists(t, dir)
}

func TestConcurrentNodesInOneDirectoryShareToken(t *testing.T) {
	for range 10 {
		dir, tokens := filepath.Join(t.TempDir(), "data"), make([]string, 8)
		var starts sync.WaitGroup
		for i := range tokens {
			starts.Go(func() { tokens[i] = acquireTestToken(t, dir) })
		}
		starts.Wait()
		saved, err := readToken(filepath.Join(dir, TokenFile))
		require.NoError(t, err)
		require.Equal(t, []string{saved}, slices.Compact(tokens))
	}
}

// acquireTestToken returns the token of a node that runs until the test ends. Any goroutine may call it.
func acquireTestToken(t *testing.T, dir string) string {
	token, release, err := AcquireToken(dir)
	if assert.NoError(t, err) {
		t.Cleanup(func() { require.NoError(t, release()) })
	}
	return token
}
