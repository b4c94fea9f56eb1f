package llmtest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func post(t *testing.T, s *Server, path, messages string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(`{"max_tokens":9,"messages":[`+messages+`]}`))
	require.NoError(t, err)
	if response, err := s.http.Client().Do(request); err == nil { // a fault may drop the connection
		_, _ = io.Copy(io.Discard, response.Body)
		require.NoError(t, response.Body.Close())
	}
}

const hello = `{"role":"user","content":"hello"}`

func TestBillCountsRepliesThatNeverArriveAndNoRejections(t *testing.T) {
	s := New(t, Options{})
	usage := &Usage{Input: 1000, CacheRead: 1000, CacheWrite: 1000, Output: 1000}
	s.QueueTurns(Turn{Usage: usage}, Turn{Usage: usage, Fault: Drop}, Turn{Usage: usage, Fault: RateLimit})
	for range 3 {
		post(t, s, "/v1/messages", hello)
	}
	require.Equal(t, "0.0147", s.BilledUSD().String())
}

func TestMalformedConversationsAreRefused(t *testing.T) {
	s := New(t, Options{})
	for i, messages := range []string{
		``,
		`{"role":"user","content":""}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}`,
		hello + `,{"role":"assistant","content":[{"type":"tool_use","id":"a"}]},` + hello,
	} {
		post(t, s, "/v1/messages", messages)
		require.Equal(t, http.StatusBadRequest, s.Requests()[i].Status, messages)
	}
}

func TestSeedFixesTheFaults(t *testing.T) {
	draw := func(seed uint64) (faults []Fault) {
		s := New(t, Options{FaultRate: 0.5, Seed: seed})
		for i := range 20 {
			post(t, s, "/v1/chat/completions", hello)
			faults = append(faults, s.Requests()[i].Fault)
		}
		return faults
	}
	first := draw(1)
	require.Equal(t, first, draw(1))
	require.NotEqual(t, first, draw(2))
}
