package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Guard authorizes HTTP requests.
//
// The token is sent in a header that the page's script sets, never in a cookie: a browser
// would send a cookie to every other port of the same host, and with cross-site requests.
type Guard struct {
	token string
	// isLoopback means that only this machine can connect.
	isLoopback   bool
	allowedHosts []string
}

// NewGuard returns the guard of a listener. listen is the config's value, and address the bound address.
func NewGuard(token, listen, address string) *Guard {
	bound, _ := netip.ParseAddrPort(address)
	g := &Guard{token: token, isLoopback: bound.Addr().IsLoopback(), allowedHosts: []string{"localhost", parseHost(listen)}}
	if hostname, err := os.Hostname(); err == nil && !g.isLoopback {
		g.allowedHosts = append(g.allowedHosts, parseHost(hostname))
	}
	return g
}

// AllowAnonymous wraps a handler that needs no token. A scraper may use any Host. On a loopback
// listener a browser may not, which prevents DNS rebinding.
func (g *Guard) AllowAnonymous(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Browsers always send this header, and a script cannot remove it. Fetch metadata headers are not sent over plain HTTP.
		_, browser := r.Header["Accept-Language"]
		if !g.rejectForeign(w, r, browser && g.isLoopback) {
			next.ServeHTTP(w, r)
		}
	})
}

// requireToken wraps all other handlers. A request without the token gets the shell, which contains no data.
func (g *Guard) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", getShell().policy)
		header.Set("Cache-Control", "no-store")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		switch {
		case g.rejectForeign(w, r, true):
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+g.token)) == 1:
			next.ServeHTTP(w, r)
		default:
			header.Set("WWW-Authenticate", `Bearer realm="autoagent"`)
			writeHTML(w, http.StatusUnauthorized, getShell().page)
		}
	})
}

// rejectForeign responds with 403 to a foreign Host or Origin, and reports whether it did.
func (g *Guard) rejectForeign(w http.ResponseWriter, r *http.Request, checkHost bool) bool {
	switch {
	case checkHost && !g.isAllowedHost(parseHost(r.Host)):
		http.Error(w, "this is not a name of the agent: use its IP address, localhost, or the name in its listen setting", http.StatusForbidden)
	case !isSameOrigin(r):
		http.Error(w, "a page from another origin may not call the agent", http.StatusForbidden)
	default:
		return false
	}
	return true
}

// isAllowedHost ignores the port, which a tunnel or a container changes. An IP address cannot be rebound,
// so a non-loopback listener accepts any: the agent does not know its NAT addresses.
func (g *Guard) isAllowedHost(host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || !g.isLoopback
	}
	return host != "" && slices.Contains(g.allowedHosts, host)
}

func isSameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
}

func parseHost(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }
