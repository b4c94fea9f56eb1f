//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/notify"
	"github.com/autoagent/autoagent/internal/notify/notifytest"
)

const webhookSecret = "plantedHookKey71c0de55"

func requireAlert(t *testing.T, server *notifytest.Server, event, text string) {
	t.Helper()
	request := server.WaitForRequest()
	require.Equal(t, event, request.GetField("event"), string(request.Body))
	require.Contains(t, request.GetField("text"), text)
}

func TestAlertsSurviveEndpointOutageAndCrashWithoutDuplicates(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	hook, hung := notifytest.New(t), notifytest.New(t)
	hook.SetResponse(http.StatusServiceUnavailable, "no /"+webhookSecret)
	hung.BlockRequests()
	w.env = append(w.env, "HOOK="+hook.URL+"/"+webhookSecret)
	w.setConfig("autonomous", "false", "notify", fmt.Sprintf("{webhookUrlEnv: HOOK, slackUrl: %q}", hung.URL+"/services/"+webhookSecret))
	w.startJudge()
	s := w.start()

	prompt := w.postPrompt("add it up", "2", "0")
	approval := s.waitForLine(logLine{Event: "approval"}).ApprovalID.String()
	requireAlert(t, hook, "approval", "autoagent (live): waiting for `autoagent approve "+approval+"`")
	hung.WaitForRequest()
	s.waitForLine(logLine{Event: "notify", Message: "503"})
	w.run("approve", approval, "--always")
	w.run("approve", s.waitForLine(logLine{Event: "approval", Kind: "submit"}).ApprovalID.String())
	s.waitForLine(resultLine(prompt, "PASS"))
	s.stop()

	recovered := notifytest.New(t)
	w.setConfig("notify", fmt.Sprintf("{webhookUrl: %q, mute: [approval]}", recovered.URL))
	s = w.start()
	requireAlert(t, recovered, "approval", "`autoagent approve "+approval+"`")
	w.run("pause")
	next := recovered.WaitForRequest()
	if next.GetField("event") == "approval" { // the submission's alert, unless it was approved before delivery
		next = recovered.WaitForRequest()
	}
	require.Contains(t, next.GetField("text"), "PAUSED (operator)")
	require.Equal(t, "state", next.GetField("event"))
	s.stop()

	s = w.start()
	s.waitForLine(logLine{Event: "state", State: "PAUSED"})
	s.kill()
	s = w.start()
	s.waitForLine(logLine{Event: "state", State: "PAUSED"})
	w.setConfig("maxCostPerDayUsd", "0.0001")
	s.waitForLine(configAppliedLine)
	w.run("resume")
	requireAlert(t, recovered, "state", "BUDGET_REACHED")
	s.stop()
	require.Empty(t, recovered.Requests)
	w.requireSecretsAbsent("data", webhookSecret)
}

func TestFleetSendsOnePauseAlertAcrossLeaderChange(t *testing.T) {
	t.Parallel()
	f, hook := newFleetFixture(newFixture(t, chaintest.Geth, llmtest.Options{})), notifytest.New(t)
	f.setConfig("notify", fmt.Sprintf("{webhookUrl: %q}", hook.URL))
	scanLine := logLine{Event: "scan"}
	first := f.startNode()
	first.waitForLine(scanLine)
	second := f.startNode()
	f.run("pause")
	requireAlert(t, hook, "state", "PAUSED (operator)")

	first.stop()
	second.waitForLine(scanLine)
	f.setConfig("maxCostPerDayUsd", "0")
	second.waitForLine(configAppliedLine)
	f.run("resume")
	requireAlert(t, hook, "state", "BUDGET_REACHED")
	second.stop()
	require.Empty(t, hook.Requests)
}

func TestSIGHUPReloadsRotatedKeyAndURL(t *testing.T) {
	t.Parallel()
	w := newFixture(t, chaintest.Geth, llmtest.Options{})
	old, rotated := notifytest.New(t), notifytest.New(t)
	w.writeFile("hook.url", old.URL)
	w.writeFile("model.key", "sk-revoked-0123456789")
	w.setConfig("notify", "{webhookUrlFile: hook.url}")
	w.replaceInConfig("apiKeyEnv: MODEL_KEY", "apiKeyFile: model.key")
	w.startJudge()
	s := w.start()
	prompt := w.postPrompt("add it up", "2", "0")
	requireAlert(t, old, "state", "PARKED")

	w.writeFile("hook.url", rotated.URL+"\r\n")
	w.writeFile("model.key", apiKey+"\n")
	s.sendSignal(syscall.SIGHUP)
	s.waitForLine(configAppliedLine)
	s.waitForLine(logLine{Event: "state", State: "RUNNING"})
	s.waitForLine(logLine{Event: "result", PromptID: prompt})
	w.run("pause")
	requireAlert(t, rotated, "state", "PAUSED")
	s.stop()
	require.Empty(t, old.Requests)
	w.requireNoSecretLeak()
}

func TestIdleAlertListsSkipReasonsAfterAlertsAreEnabled(t *testing.T) {
	t.Parallel()
	h, hook := newCLIFixture(t), notifytest.New(t)
	h.writeFile("agent.yaml", "minimumRewardUsd: 100000\ntimezone: "+getNoonTimezone()+"\nmarkets: [{kind: practice, promptsPerMinute: 300}]\n")
	s := h.start()
	s.waitForLine(logLine{Event: "decision"})
	h.run("config", "set", "notify.webhookUrl", hook.URL, "notify.idleAfter", "1s")
	require.Regexp(t, `(?s)^autoagent \(practice\): idle: .*skipped \d+ for .*play money`, hook.WaitForRequest().GetField("text"))
	s.stop()
}

func TestNotifyTestReportsEachDestination(t *testing.T) {
	t.Parallel()
	h, healthy, deleted := newCLIFixture(t), notifytest.New(t), notifytest.New(t)
	_, stderr, code := h.runUnchecked("notify", "test")
	require.Equal(t, 2, code)
	require.Contains(t, stderr, "nowhere to go")

	deleted.SetResponse(http.StatusNotFound, `{"message": "Unknown Webhook"}`)
	h.writeFile("bot.token", "42:"+webhookSecret+"\n")
	h.run("config", "set", "--", "notify.telegramTokenFile", "bot.token", "notify.telegramChatId", "-1005", "notify.telegramApiUrl", healthy.URL)
	require.FileExists(t, h.dir+"/agent.schema.json")
	info, err := os.Stat(h.dir + "/agent.yaml")
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode(), "a URL in it is a secret")
	require.Equal(t, []notify.TestResult{{Destination: "telegram", OK: true}}, runJSON[notify.TestResult](h, "notify", "test"))
	require.Contains(t, string(healthy.WaitForRequest().Body), "-1005")

	h.run("config", "set", "notify.discordUrl", deleted.URL+"/api/webhooks/1/"+webhookSecret, "notify.slackUrlEnv", "SLACK_URL")
	stdout, stderr, code := h.runUnchecked("notify", "test")
	require.Equal(t, 1, code)
	require.Regexp(t, `fail +discord +404 .*Unknown Webhook.*notify.discordUrl\nok +telegram .*\nfail +slack .*SLACK_URL is not set`, stdout)
	require.Contains(t, stderr, "2 of 3 destinations failed")
	require.NotContains(t, h.output.String(), webhookSecret)
}
