//go:build linux

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/internal/view/web"
	"github.com/autoagent/autoagent/market"
)

// getLoginLink returns the login link, and its origin and token.
func (s *agentProcess) getLoginLink() (link, origin, token string) {
	s.t.Helper()
	link, err := web.GetLoginLink(filepath.Join(s.dir, "data"), s.waitForLine(logLine{Event: "start"}).Listen)
	require.NoError(s.t, err)
	origin, token, _ = strings.Cut(link, "/#token=")
	return link, origin, token
}

func TestDashboardPausesResumesApprovesAndShowsAttempt(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("autonomous", "false", "alwaysAllow", "submit")
	w.startJudge()
	approved, denied := w.postPrompt("count the sheep", "5", "0"), w.postPrompt("count the goats", "3", "0")
	s := w.start()
	link, origin, token := s.getLoginLink()
	s.waitForLines(2, logLine{Event: "approval"})

	b.runActions(chromedp.Navigate(link))
	b.waitForText("#state", "RUNNING")
	b.waitForText("#money", "LIVE: real money")
	require.Equal(t, origin+"/", b.eval("location.href"))
	require.Empty(t, b.eval("document.cookie"))

	// A double click pauses without resuming.
	b.runActions(chromedp.Click(chromedp.CSS("#switch")), chromedp.DoubleClick(chromedp.CSS("#switch")))
	b.waitForText("#state", "PAUSED")
	require.Equal(t, control.Paused, w.getStatus().State)
	b.waitForAnimations("#switch")
	b.press(kb.Enter) // the button has kept the focus, though it is now Resume
	b.waitForText("#state", "RUNNING")
	require.Equal(t, control.Running, w.getStatus().State)

	// Live updates preserve form input.
	b.press("5")
	b.waitForText("#approval-2", "count the goats")
	b.runActions(chromedp.SendKeys(chromedp.CSS("#approval-2 input"), "only 2 goats"))
	w.postPrompt("count the cows", "2", "0")
	b.waitForText("#approval-3", "reserve")
	require.Equal(t, "only 2 goats", b.eval("document.activeElement.value"))
	require.Zero(t, w.countTransactions())
	b.waitForAnimations("#approval-2 .bad")
	b.press(kb.Enter)
	s.waitForLine(logLine{PromptID: denied, Reason: "denied"})
	b.waitForExpression("!" + querySelector("#approval-2"))
	require.Equal(t, "main", b.eval("document.activeElement.id"), "not the next approval's button")
	b.click("#approval-1 .primary")
	s.waitForLine(resultLine(approved, "PASS"))
	require.Len(t, w.listAttempts(), 1)

	b.click(`nav a[href="/attempts"]`)
	b.click("#attempt-1 a")
	b.waitForText("#result", "PASS")
	b.waitForText("#answer", getCorrectAnswer("count the sheep"))
	b.waitForText("#entries", "5 USDC")

	// An expanded step, the focus and the scroll position survive a live update.
	b.click("#run summary")
	b.waitForText("#run details[open] pre", "")
	const focusPosition = "[document.activeElement.textContent, document.activeElement.getBoundingClientRect().top, scrollY > 0]"
	b.eval("scrollBy(0, 100)")
	before := b.eval(focusPosition)
	require.Contains(t, before, "instructions to worker")
	require.Contains(t, before, "true")
	w.postPrompt("count the hens", "2", "0")
	b.waitForText(`nav a[href="/approvals"]`, "2")
	require.Equal(t, before, b.eval(focusPosition))
	b.waitForText("#run details[open] pre", "")

	b.runActions(chromedp.Reload(), chromedp.EmulateViewport(360, 700))
	b.waitForText("#result", "PASS")
	for _, page := range [][3]string{{"1", "#profit", "ending at"}, {"2", "#by-Model", "worker"}, {"3", "#candidates", "denied"}, {"4", "#attempts", "PASS"}, {"5", "#approval-3", "Approve"}} {
		b.press(page[0])
		b.waitForExpression(querySelector(page[1]) + "?.innerHTML.includes('" + page[2] + "')")
		require.Equal(t, "true", b.eval("document.documentElement.scrollWidth <= 360"), "page %s is wider than a phone", page[0])
	}
	const background = "getComputedStyle(document.body).backgroundColor"
	light := b.eval(background)
	b.click("#theme")
	require.NotEqual(t, light, b.eval(background))

	s.stop()
	b.waitForText("#offline", "does not answer")
	b.requireNoErrorsOrExternalRequests(origin)
	require.NotContains(t, b.requestedURLs.String()+w.output.String(), token)
}

func TestDashboardEscapesUntrustedPrompt(t *testing.T) {
	t.Parallel()
	testenv.RequireProgram(t, "bwrap")
	const markup = `</pre></td><img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	const hostile = markup + "\x1b]0;title\a\x1b[2J\u202e =HYPERLINK(\"x\",1) @SUM(A1)"
	const shown = markup + "\ufffd]0;title\ufffd\ufffd[2J\ufffd =HYPERLINK(\"x\",1) @SUM(A1)"
	b := newBrowser(t)
	w := newFixture(t, chaintest.Geth, llmtest.Options{Answer: func(llmtest.Request) llmtest.Turn {
		return llmtest.TextTurn("FILE: note.txt\n```\n" + hostile + "\n```\n")
	}})
	w.setConfig("autonomous", "false", "alwaysAllow", "reserve")
	for _, reward := range []string{"2", "0.01"} {
		p := newPosting(hostile, reward, "0")
		p.Document.TaskID = "<img src=x>=1+1"
		p.Document.Check = &market.Check{Kind: market.CheckCommand, Command: "cat note.txt", Files: map[string]string{"note.txt": "plain\n"}}
		_, err := w.requester.Post(t.Context(), p)
		require.NoError(t, err)
	}
	s := w.start()
	link, origin, _ := s.getLoginLink()
	s.waitForLine(logLine{Event: "approval", Kind: "submit"})

	b.runActions(chromedp.Navigate(link))
	for _, page := range [][3]string{
		{"/", "#work", "waiting for"}, {"/profit", "#by-Category", "DATA"}, {"/candidates", "#candidates", shown}, {"/approvals", "section pre", shown},
		{"/attempts", "#attempts", "<img src=x>=1+1"}, {"/attempts/1", "#prompt", shown}, {"/attempts/1", ".diff ins", "+" + shown}, {"/attempts/1", ".diff del", "-plain"},
	} {
		b.runActions(chromedp.Navigate(origin + page[0]))
		b.waitForText(page[1], page[2])
		require.Equal(t, ",,false", b.eval(`[window.ran, `+querySelector("#page :is(img, script)")+`, /[\x1b\x07\u202e]/.test(document.body.textContent)]`), page[0])
	}
	b.requireNoErrorsOrExternalRequests(origin)
}

func TestDashboardRequiresTokenAndAllowedHost(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	h := newCLIFixture(t)
	h.writeFile("agent.yaml", "dataDir: data\nmarkets: [{kind: practice}]\n")
	s := h.start()
	link, origin, token := s.getLoginLink()
	info, err := os.Stat(filepath.Join(h.dir, "data", web.TokenFile))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	status, _ := s.httpGet("/attempts")
	require.Equal(t, http.StatusUnauthorized, status)

	b.runActions(chromedp.Navigate(origin + "/profit#token=wrong"))
	b.waitForText("#toast", "not this agent's")
	b.runActions(chromedp.SendKeys(chromedp.CSS("#login input"), link+kb.Enter))
	b.waitForText("#money", "PRACTICE: play money")
	require.Equal(t, origin+"/profit", b.eval("location.href"))
	b.click("#logout")
	b.waitForText("#login", "Log in")
	require.Equal(t, "0 0", b.eval(`localStorage.length + " " + `+querySelector("#page")+".childNodes.length"))

	for _, path := range []string{"/#token=" + token, "/metrics"} {
		b.runActions(chromedp.Navigate(strings.Replace(origin, "127.0.0.1", rebindingHostname, 1) + path))
		b.waitForText("body", "not a name of the agent")
	}
	scrape, err := http.NewRequestWithContext(t.Context(), http.MethodGet, origin+"/metrics", nil)
	require.NoError(t, err)
	scrape.Host = "agent.test:9464"
	response, err := http.DefaultClient.Do(scrape)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)

	require.Equal(t, origin+"/\n", h.run("dashboard"))
	h.run("dashboard", "--json")
	require.NotContains(t, h.output.String(), token)
	h.openTerminal(nil, "dashboard").waitForText(regexp.QuoteMeta(link))
}

func TestFollowerDashboardShowsAndControlsFleet(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	w.setConfig("database", ledgertest.Postgres(t))
	id := w.postPrompt("too cheap", "0.01", "0")
	leader := w.start()
	leader.waitForLine(logLine{PromptID: id, Decision: "SKIP"})
	link, origin, _ := w.start().getLoginLink()
	require.Contains(t, w.run("dashboard"), origin+"/")

	b.runActions(chromedp.Navigate(link))
	b.waitForText("#nodes tbody tr:first-child", "leads")
	b.waitForText("#nodes tbody tr:last-child", "(this page)")
	b.press("3")
	b.waitForText("#candidates", "too cheap")
	b.click("#switch")
	leader.waitForLine(logLine{Event: "state", State: "PAUSED"})
}
