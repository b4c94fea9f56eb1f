package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRewriteChangesOnlyTheValue(t *testing.T) {
	const models = "models:\n# cheap\n-   name: a   # first\n    provider: openrouter\n\n# expensive\n- {name: b, provider: openrouter} # second\n"
	for _, c := range []struct{ before, key, value, after string }{
		{"# why\nstopLossUsd: 2.00   # café\n\n# next\nmaxConcurrent: 1\n", "stopLossUsd", "3", "# why\nstopLossUsd: 3   # café\n\n# next\nmaxConcurrent: 1\n"},
		{"# a\r\nStrategy: 'PACED'\r\n", "strategy", "low-compute", "# a\r\nStrategy: LOW_COMPUTE\r\n"},
		{"stopLossUsd: 10,50", "stopLossUsd", "10.50", "stopLossUsd: 10.50\n"},
		{"categories: # kinds\n  - CODE\n  - DATA\n\n# end\n", "categories", "MATH, CODE", "categories: [MATH, CODE] # kinds\n\n# end\n"},
		{"# only this\n", "run.tier", "heavy", "# only this\nrun:\n  tier: heavy\n"},
		{"run:\n    tier: light\n\n# x\nlisten: 80\n", "run.maxRounds", "4", "run:\n    tier: light\n    maxRounds: 4\n\n# x\nlisten: 80\n"},
		{"run:\nlisten: 80\n", "run.tier", "heavy", "run:\n  tier: heavy\nlisten: 80\n"},
		{"run: {tier: light} # r\n", "run.maxRounds", "4", "run: {tier: light, maxRounds: 4} # r\n"},
		{"run.tier: light\n", "run.tier", "heavy", "run.tier: heavy\n"},
		{"{\n  \"listen\": 80\n}\n", "listen", "[::1]:81", "{\"listen\": '[::1]:81'}\n"},
		{"", "dataDir", "a: #b", "dataDir: 'a: #b'\n"},
		{"models:\n- name: a # first\n  provider: openrouter\n\n# expensive\n- {name: b, provider: openrouter}\n", "models.0.maxOutputTokens", "9",
			"models:\n- name: a # first\n  provider: openrouter\n  maxOutputTokens: 9\n\n# expensive\n- {name: b, provider: openrouter}\n"},
		{models, "models[1].name", "c", "models:\n# cheap\n-   name: a   # first\n    provider: openrouter\n\n# expensive\n- {name: c, provider: openrouter} # second\n"},
		{"markets:\n- kind: practice\nlisten: 80\n", "markets", "[{kind: practice, seed: 1}]", "markets:\n  - kind: practice\n    seed: 1\nlisten: 80\n"},
		{"", "requesters.deny", testAddress, "requesters:\n  deny: [\"" + testAddress + "\"]\n"},
	} {
		after, err := Rewrite([]byte(c.before), testPath, Change{c.key, c.value})
		require.NoError(t, err, c.before)
		require.Equal(t, c.after, string(after))
	}
}

func TestRewriteRejectsInvalidChange(t *testing.T) {
	t.Setenv("AUTOAGENT_MAX_CONCURRENT", "1")
	for _, c := range []struct{ before, key, value, expectedMessage string }{
		{"", "stopLoss", "1", "did you mean stopLossUsd?"},
		{"", "stopLossUsd", "1,5", "ambiguous"},
		{"maxConcurrent: 0", "stopLossUsd", "1", "more than 0"},
		{realModel, "models[1].name", "x", "no such entry"},
		{"markets: [{kind: practice}]", "markets[0].kind", "taskmarket", "needs a real model"},
		{"stopLossUsd: &a 1\nmaxBondUsd: *a", "stopLossUsd", "9", "anchor"},
		{"# caf\xe9", "stopLossUsd", "9", "save it as UTF-8"},
	} {
		_, err := Rewrite([]byte(c.before), testPath, Change{c.key, c.value})
		require.ErrorContains(t, err, c.expectedMessage)
	}
}
