package web

import (
	"crypto/sha256"
	_ "embed" // the assets are part of the binary
	"encoding/base64"
	"net/http"
	"strings"
	"sync"
)

var (
	//go:embed assets/shell.html
	shellHTML string
	//go:embed assets/style.css
	style string
	//go:embed assets/script.js
	script string
)

type shellPage struct {
	page   []byte
	policy string
}

// getShell returns the only document that a browser loads. Its style and script are inline, so only
// /metrics and /healthz need no token. Its content security policy allows no other resource.
var getShell = sync.OnceValue(func() shellPage {
	// A browser hashes inline text with LF line endings, even after a CRLF checkout.
	css, js := strings.ReplaceAll(style, "\r", ""), strings.ReplaceAll(script, "\r", "")
	return shellPage{
		page: []byte(strings.NewReplacer("/*style*/", css, "/*script*/", js).Replace(shellHTML)),
		policy: "default-src 'none'; style-src " + hashSource(css) + "; script-src " + hashSource(js) +
			"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
	}
})

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func writeHTML(w http.ResponseWriter, status int, page []byte) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(page) // fails only if the client has disconnected
}
