package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/chart"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/market"
)

const testToken = "the-token"

var allPaths = []string{"/", "/?range=latest", "/?range=all", "/profit", "/candidates", "/attempts", "/approvals"}

// fixture is a dashboard on a real, empty ledger.
type fixture struct {
	t *testing.T
	*Dashboard
}

func newFixture(t *testing.T) *fixture {
	cfg := ledgertest.Config(t)
	cfg.MaxConcurrent = 1000
	return &fixture{t, &Dashboard{
		Feed: &live.Feed{}, Ledger: ledgertest.Open(t, ledger.Options{Config: cfg}), GetConfig: func() *config.Config { return cfg },
		Health: &status.HealthMonitor{}, OnControl: func() {},
	}}
}

func setHeaders(r *http.Request, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		r.Header.Set(pair[0], pair[1])
	}
}

func (r *fixture) sendRequest(request, form string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	req, response := httptest.NewRequest(method, "http://127.0.0.1:9464"+path, strings.NewReader(form)), httptest.NewRecorder()
	setHeaders(req, append([]string{"Authorization", "Bearer " + testToken, "Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
	r.Handler(NewGuard(testToken, req.Host, req.Host)).ServeHTTP(response, req)
	return response
}

func (r *fixture) getPage(path string) string {
	r.t.Helper()
	response := r.sendRequest("GET "+path, "")
	require.Equal(r.t, http.StatusOK, response.Code, response.Body.String())
	return response.Body.String()
}

func (r *fixture) getPause() risk.Pause {
	riskState, err := r.Ledger.ReadRiskState(r.t.Context())
	require.NoError(r.t, err)
	return riskState.Breaker.Pause
}

func TestDryRunIsLabelledAndReadOnly(t *testing.T) {
	r := newFixture(t)
	r.DryRun = true
	require.Equal(t, http.StatusConflict, r.sendRequest("POST /pause", "").Code)
	require.Empty(t, r.getPause())

	r.Ledger = nil
	for _, path := range allPaths {
		page := r.getPage(path)
		require.Contains(t, page, "PRACTICE: play money, replayed models · DRY RUN")
		require.NotContains(t, page, "data-post")
	}
	require.Equal(t, http.StatusNotFound, r.sendRequest("GET /attempts/1", "").Code)
}

func TestErrorsRenderInsideLayout(t *testing.T) {
	r := newFixture(t)
	requireErrorPage := func(path string, expectedCode int) {
		response := r.sendRequest("GET "+path, "")
		require.Equal(t, expectedCode, response.Code, path)
		require.Contains(t, response.Body.String(), "PRACTICE")
		require.Contains(t, response.Body.String(), "cannot be shown")
	}
	for _, path := range []string{"/attempts/x", "/attempts/99999999999999999999", "/attempts?before=-1", "/?range=ever"} {
		requireErrorPage(path, http.StatusBadRequest)
	}
	requireErrorPage("/attempts/7", http.StatusNotFound)
	requireErrorPage("/pause", http.StatusNotFound)
	require.Empty(t, r.getPause(), "a GET changes nothing")

	closed, err := ledger.Open(t.Context(), ledger.Options{Config: r.GetConfig()})
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	r.Ledger = closed
	requireErrorPage("/profit", http.StatusInternalServerError)
	require.Equal(t, http.StatusInternalServerError, r.sendRequest("POST /pause", "").Code)
}

func TestApprovalAcceptsOnlyFirstAnswer(t *testing.T) {
	r := newFixture(t)
	getApproval := func(key string) approvals.Approval {
		approval, err := approvals.Request(t.Context(), r.Ledger.DB, approvals.Approval{Key: key, Action: config.Edit})
		require.NoError(t, err)
		return approval
	}
	getApproval("first")
	getApproval("second")
	require.Equal(t, http.StatusBadRequest, r.sendRequest("POST /approvals/1/deny", "reason="+strings.Repeat("x", maxFormBytes)).Code)
	require.Equal(t, http.StatusOK, r.sendRequest("POST /approvals/1/deny", "reason=too+broad&always=true").Code)
	require.Equal(t, http.StatusConflict, r.sendRequest("POST /approvals/1/approve", "").Code)
	require.Equal(t, http.StatusOK, r.sendRequest("POST /approvals/2/approve", "always=true").Code)
	require.Equal(t, http.StatusNotFound, r.sendRequest("POST /approvals/3/approve", "").Code)
	first, second := getApproval("first"), getApproval("second")
	require.Equal(t, "denied false too broad", fmt.Sprintf("%s %t %s", first.State, first.Always, first.Comment))
	require.Equal(t, "allowed true", fmt.Sprintf("%s %t", second.State, second.Always))
}

func TestAttemptPaginationHasNoGaps(t *testing.T) {
	r := newFixture(t)
	for i := range 2*attemptsPerPage + 1 {
		ledgertest.Start(t, r.Ledger, market.Prompt{Market: "m", ID: strconv.Itoa(i)}, decimal.New(1, -3))
	}
	for path, expected := range map[string]string{
		"/attempts":             "101 to 52, newer , older /attempts?before=52",
		"/attempts?before=9999": "101 to 52, newer , older /attempts?before=52",
		"/attempts?before=52":   "51 to 2, newer /attempts, older /attempts?before=2",
		"/attempts?before=2":    "1 to 1, newer /attempts?before=52, older ",
	} {
		p, err := r.loadAttempts(httptest.NewRequest(http.MethodGet, path, nil), nil)
		require.NoError(t, err)
		require.Equal(t, expected, fmt.Sprintf("%d to %d, newer %s, older %s", p.Attempts[0].ID, p.Attempts[len(p.Attempts)-1].ID, p.Newer, p.Older))
	}
}

func TestMoneyIsExactAndAnUnchangedPageIsNotSentAgain(t *testing.T) {
	r := newFixture(t)
	tag := r.sendRequest("GET /profit", "").Header().Get("ETag")
	require.Equal(t, http.StatusNotModified, r.sendRequest("GET /profit", "", "If-None-Match", tag).Code)
	require.NoError(t, r.Ledger.BookAdjustment(t.Context(), decimal.RequireFromString("9007199254740993.01"), "more than a float holds"))
	require.Contains(t, r.sendRequest("GET /profit", "", "If-None-Match", tag).Body.String(), "$9007199254740993.01")
	require.Contains(t, r.getPage("/?range=7d"), "ending at $9007199254740993.01")
}

func TestNoPageShowsASecretMarkupOrAControlCharacter(t *testing.T) {
	r := newFixture(t)
	// Escaping changes this key, and so would hide it from a search of the finished page.
	const key = "k+y&Zq81x"
	const hostile = key + "<i>\x1b\u202e"
	ledgertest.Start(t, r.Ledger, market.Prompt{Market: hostile, ID: hostile, TaskID: hostile, Category: hostile, Text: hostile, Requester: hostile}, decimal.New(1, -3))
	secret.Register(key)
	r.Health.RecordIteration(status.Iteration{Err: errors.New(hostile)})
	r.Feed.SetSnapshot(status.Snapshot{
		Status:    control.Status{State: control.Parked, Problems: []string{hostile}, Parked: map[string]fleet.Parking{"m": {Reason: hostile}}},
		Approvals: []approvals.Approval{{ID: 1, Summary: hostile, Detail: hostile}, {ID: 2, Action: config.Edit, Detail: "--- a\n@@\n+" + hostile}},
		Ranking:   status.Ranking{Candidates: []status.Candidate{{Market: hostile, PromptID: hostile, Category: hostile, Excerpt: hostile, Reason: hostile, Detail: hostile}}},
	})
	for _, path := range append(allPaths, "/attempts/1") {
		page := r.getPage(path)
		require.Contains(t, page, "[redacted]&lt;i&gt;")
		for _, bad := range []string{"Zq81x", "<i>", "\x1b", "\u202e", "ZgotmplZ"} {
			require.NotContains(t, page, bad, path)
		}
	}
}

func TestADiffIsSplitByKindOfLine(t *testing.T) {
	require.Equal(t, []diffPart{{"@", "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n"}, {" ", " kept\n"}, {"-", "--- a comment\n"}, {"+", "+one\n+two"}},
		splitDiff("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n kept\n--- a comment\n+one\n+two"))
	require.Equal(t, []diffPart{{" ", "-a binary file"}}, splitDiff("-a binary file"))
}

func FuzzDiffParts(f *testing.F) {
	f.Add("a\n+++ b\n@@\n+é\n\n\\ No newline\n-\r\n")
	f.Fuzz(func(t *testing.T, rest string) {
		var whole strings.Builder
		for _, part := range splitDiff("--- " + rest) {
			whole.WriteString(part.Text)
		}
		require.Equal(t, sanitizeText("--- "+rest), whole.String())
	})
}

func TestEverySampleIsPlottedInsideTheChart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, samples := time.Unix(1e9, 0), []sample(nil)
		for range rapid.IntRange(1, 5).Draw(t, "samples") {
			at = at.Add(time.Duration(rapid.Int64Range(0, int64(400*day)).Draw(t, "gap")))
			samples = append(samples, sample{at, decimal.New(rapid.Int64().Draw(t, "digits"), rapid.Int32Range(-30, 0).Draw(t, "exponent"))})
		}
		c := newMoneyChart("", chart.TimeAxis{From: samples[0].at, To: at}, samples, decimal.Zero)
		for _, s := range c.Markers {
			require.True(t, s.X >= 0 && s.X <= 100 && s.Y >= -0.01 && s.Y <= 100.01, "%+v", s)
		}
		require.True(t, len(c.YTicks) >= 2 && len(c.YTicks) <= 6, "%v", c.YTicks)
	})
}
