// Package httplimit limits the size of HTTP responses.
package httplimit

import "net/http"

// Transport limits every response body from Base, whatever its status, to MaxBytes after decompression.
// Reading past the limit returns an *http.MaxBytesError.
type Transport struct {
	Base     http.RoundTripper
	MaxBytes int64
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Base.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, t.MaxBytes)
	}
	return response, err
}

// CloseIdleConnections closes those of Base, so that http.Client.CloseIdleConnections works through the wrapper.
func (t Transport) CloseIdleConnections() { (&http.Client{Transport: t.Base}).CloseIdleConnections() }
