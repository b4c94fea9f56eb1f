// Package notifytest is a loopback server that fakes a webhook or a chat service.
package notifytest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Request is a request that the server received.
type Request struct {
	URL    *url.URL
	Header http.Header
	Body   []byte
	At     time.Time
}

// GetField reads a part of a JSON body.
func (r Request) GetField(path string) string { return gjson.GetBytes(r.Body, path).String() }

// Server records each request before it answers.
type Server struct {
	*httptest.Server
	// Requests holds those that WaitForRequest has not returned yet.
	Requests chan Request

	t      testing.TB
	answer atomic.Pointer[func(http.ResponseWriter, *http.Request, Request)]
}

// New starts a server that accepts every request, with a response that each service's library can parse.
func New(t testing.TB) *Server {
	s := &Server{t: t, Requests: make(chan Request, 1000)}
	s.AcceptRequests()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a truncated body fails the test that reads it
		request, answer := Request{r.URL, r.Header, body, time.Now()}, *s.answer.Load()
		s.Requests <- request
		answer(w, r, request)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// SetHandler sets how later requests are answered.
func (s *Server) SetHandler(answer func(http.ResponseWriter, *http.Request, Request)) {
	s.answer.Store(&answer)
}

// SetResponse answers later requests with a status and a body.
func (s *Server) SetResponse(status int, body string) {
	s.SetHandler(func(w http.ResponseWriter, _ *http.Request, _ Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// AcceptRequests answers later requests with success.
func (s *Server) AcceptRequests() {
	s.SetResponse(http.StatusOK, `{"ok": true, "result": {"message_id": 1}}`)
}

// BlockRequests never answers later requests.
func (s *Server) BlockRequests() {
	s.SetHandler(func(_ http.ResponseWriter, r *http.Request, _ Request) { <-r.Context().Done() })
}

// WaitForRequest waits for a request.
func (s *Server) WaitForRequest() Request {
	s.t.Helper()
	select {
	case request := <-s.Requests:
		return request
	case <-time.After(time.Minute):
		s.t.Fatal("no alert came")
		return Request{}
	}
}
