//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/testenv"
)

// rebindingHostname resolves to 127.0.0.1, as after DNS rebinding. The browser resolves no other hostname.
const rebindingHostname = "rebound.test"

// browser is a tab of a headless Chromium with an empty profile.
type browser struct {
	t   *testing.T
	ctx context.Context
	// requestedURLs logs each request, and pageErrors each script exception and Content Security Policy violation.
	requestedURLs, pageErrors syncBuffer
}

func newBrowser(t *testing.T) *browser {
	testenv.BuildCommand(t) // build first, so that a cold build does not count toward the browser's timeout
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.RequireProgram(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 600), chromedp.WSURLReadTimeout(waitTimeout),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+rebindingHostname+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.Background(), 2*waitTimeout)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b := &browser{t: t}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.recordEvent))
	t.Cleanup(cancel)
	b.runActions()
	return b
}

func (b *browser) recordEvent(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		_, _ = fmt.Fprintln(&b.requestedURLs, e.Request.URL)
	case *runtime.EventExceptionThrown:
		_, _ = fmt.Fprintln(&b.pageErrors, e.ExceptionDetails)
	case *log.EventEntryAdded:
		if strings.Contains(e.Entry.Text, "Content Security Policy") {
			_, _ = fmt.Fprintln(&b.pageErrors, e.Entry.Text)
		}
	}
}

func (b *browser) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// eval returns the value of a JavaScript expression as a string.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func (b *browser) waitForExpression(condition string) {
	b.t.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(waitTimeout)))
	if err != nil {
		b.t.Fatalf("%s: %v\n%s\n%s", condition, err, b.pageErrors.String(), b.eval("document.body.innerText"))
	}
}

func querySelector(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

// waitForText waits until the element at selector is visible and contains text.
func (b *browser) waitForText(selector, text string) {
	b.t.Helper()
	b.waitForExpression(fmt.Sprintf("%s?.checkVisibility() && %[1]s.textContent.includes(%q)", querySelector(selector), text))
}

// waitForAnimations waits until the element at selector exists and has no running animation.
func (b *browser) waitForAnimations(selector string) {
	b.t.Helper()
	b.waitForExpression(querySelector(selector) + "?.getAnimations().length === 0")
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.waitForAnimations(selector)
	b.runActions(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.runActions(chromedp.KeyEvent(keys))
}

// requireNoErrorsOrExternalRequests requires that pageErrors is empty and that every request went to origin.
func (b *browser) requireNoErrorsOrExternalRequests(origin string) {
	b.t.Helper()
	require.Empty(b.t, b.pageErrors.String())
	require.Contains(b.t, b.requestedURLs.String(), origin)
	for url := range strings.Lines(b.requestedURLs.String()) {
		require.True(b.t, strings.HasPrefix(url, origin) || strings.HasPrefix(url, "data:"), url)
	}
}
