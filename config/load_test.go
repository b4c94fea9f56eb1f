package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/autoagent/autoagent"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/testenv"
)

const (
	realModel   = "models: [{name: m, inputUsdPerMTok: 1, outputUsdPerMTok: 2}]\n"
	testAddress = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
)

var testPath, _ = filepath.Abs(filepath.Join("conf", FileName))

func mustParse(t require.TestingT, text string) *Config {
	cfg, err := Parse([]byte(text), Options{Path: testPath})
	require.NoError(t, err, text)
	return cfg
}

func effectiveJSON(t require.TestingT, cfg *Config) string {
	object, err := cfg.JSON()
	require.NoError(t, err)
	return string(object)
}

func writeFile(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestOmittedKeyDefaultsToShippedValue(t *testing.T) {
	shipped := mustParse(t, autoagent.ShippedConfig)
	require.JSONEq(t, effectiveJSON(t, shipped), effectiveJSON(t, mustParse(t, "categories: [CODE, DATA]\nautonomous: true")))

	empty := mustParse(t, "")
	require.Empty(t, empty.Categories)
	require.False(t, empty.Autonomous)
	require.True(t, shipped.IsSet("strategy"))
	require.False(t, shipped.IsSet("listen"))
	empty.DataDir = ""
	require.JSONEq(t, effectiveJSON(t, empty), effectiveJSON(t, Default()))
}

func TestDerivedDefaultsFollowTheirSource(t *testing.T) {
	cfg := mustParse(t, "maxCostPerDayUsd: 3\nstopLossUsd: 0.7")
	require.Equal(t, "3", cfg.MaxAtRiskUSD.String())
	require.Equal(t, "3.5", cfg.MaxDrawdownUSD.String())

	swept, err := cfg.WithValue("maxCostPerDayUsd", "$8")
	require.NoError(t, err)
	require.Equal(t, "8", swept.MaxAtRiskUSD.String())
	require.Equal(t, "3", cfg.MaxCostPerDayUSD.String())

	swept, err = mustParse(t, "maxAtRiskUsd: 1").WithValue("maxCostPerDayUsd", "8")
	require.NoError(t, err)
	require.Equal(t, "1", swept.MaxAtRiskUSD.String())
	_, err = cfg.WithValue("maxConcurent", "8")
	require.ErrorContains(t, err, "did you mean maxConcurrent?")
}

func TestEquivalentValueFormatsParseEqually(t *testing.T) {
	for normalizeValue, variants := range map[string][]string{
		"maxCostPerDayUsd: 1000.50": {
			"maxCostPerDayUsd: $1000.50", `maxCostPerDayUsd: "1000.5"`, "maxCostPerDayUsd: $1,000.50", "maxCostPerDayUSD: 1000.50 USDC",
			"maxCostPerDayUsd:\u00a0“1000.50”", "maxCostPerDayUsd: 1.0005e3", `{"maxCostPerDayUsd": 1000.50}`, "---\nmaxCostPerDayUsd: 1000.50 # caf\xe9\n---\n",
		},
		"categories: [CODE, DATA]": {"categories: CODE, DATA", "categories: code data", "categories:\n- Code\n- Data", `categories: ["CODE,DATA"]`},
		"":                         {"categories: all", "# nothing", "run:", "markets: {kind: Practice}"},
		"strategy: HIGH_REWARD":    {"strategy: high_reward", "Strategy: high-reward", "strategy: High Reward"},
		"verdictTimeout: 72h":      {"verdictTimeout: 3 days", "verdictTimeout: 3d", "verdictTimeout: 2 Days 24h", "verdictTimeout: 4320 mins"},
		"autonomous: true":         {"autonomous: yes", "autonomous: 'ON'"},
		"listen: 127.0.0.1:80":     {"listen: 80"},
		"maxConcurrent: 10":        {"maxConcurrent: 010", "maxConcurrent: 10.0"},
		"run: {maxTokens: 80000}":  {"run:\n  maxTokens: 80,000", "run.maxTokens: 80_000"},
		"models: [{name: a, inputUsdPerMTok: 1, outputUsdPerMTok: 2}, {name: b, inputUsdPerMTok: 1, outputUsdPerMTok: 3}]": {
			"models:\n- &a {name: a, inputUsdPerMTok: 1, outputUsdPerMTok: 2}\n- {outputUsdPerMTok: 3, <<: *a, name: b}",
			"x-price: &p 1\nmodels: [{name: a, inputUsdPerMTok: *p, outputUsdPerMTok: 2}, {name: b, inputUsdPerMTok: *p, outputUsdPerMTok: 3}]",
		},
	} {
		for _, variant := range variants {
			require.JSONEq(t, effectiveJSON(t, mustParse(t, normalizeValue)), effectiveJSON(t, mustParse(t, variant)), variant)
		}
	}
}

func TestEncodingsAndLineEndingsParseEqually(t *testing.T) {
	windows := strings.ReplaceAll(autoagent.ShippedConfig, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, saved := range []string{windows, "\ufeff" + windows, utf16} {
		require.JSONEq(t, effectiveJSON(t, mustParse(t, autoagent.ShippedConfig)), effectiveJSON(t, mustParse(t, saved)))
	}
}

func TestAmountsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := decimal.New(rapid.Int64Min(0).Draw(t, "digits"), -rapid.Int32Range(7, 18).Draw(t, "places"))
		require.Equal(t, amount.String(), mustParse(t, "maxCostPerDayUsd: "+amount.String()).MaxCostPerDayUSD.String())
	})
}

func TestErrorHasLineAndFix(t *testing.T) {
	contract := realModel + "markets:\n- kind: promptmarket\n  chainId: 8453\n"
	aliasBomb := "x-0: &a0 [1, 1]\n"
	for i := range 40 {
		aliasBomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		text            string
		line            int
		expectedMessage string
	}{
		{"\nmaxCostPerDayUsd: 10,50", 2, "a point for decimals"},
		{"maxCostPerDayUsd: 1,000", 1, "ambiguous"},
		{"models: [{name: a, inputUsdPerMTok: 0,15}]", 1, `unknown key "15"`},
		{"run:\n  maxTokens: 80.000", 2, "ambiguous"},
		{"stopLossUsd: -$2", 1, "without the minus sign"},
		{"stopLossUsd: 0", 1, "more than 0; to make a limit never bind"},
		{"markets: [{kind: practice, promptsPerMinute: 0}]", 1, "more than 0"},
		{"stopLossUsd:\nmaxConcurrent: 1", 1, "has no value"},
		{"stopLossUsd: 1e999999999", 1, "not a number"},
		{"stopLossUsd: 1e-30", 1, "out of range"},
		{"stopLossUsd: .inf", 1, "not a number"},
		{"stopLossUsd: [1]", 1, "single value"},
		{"maxConcurrent: 2.5", 1, "not an integer"},
		{"maxConcurrent: 99999999999", 1, "out of range"},
		{"maxCostPerDay: 1", 1, "did you mean maxCostPerDayUsd?"},
		{"max_concurrent: 1", 1, "did you mean maxConcurrent?"},
		{"tier: light", 1, "did you mean run.tier?"},
		{"run:\n  stopLossUsd: 1", 2, "did you mean stopLossUsd?"},
		{"stopLossUsd: 1\n\nstoplossusd: 9", 3, "already on line 1"},
		{"run: {tier: light}\nrun.tier: heavy", 2, "already on line 1"},
		{"strategy: PROFT_MAX", 1, "write one of PROFIT_MAX,"},
		{"verdictTimeout: 14", 1, "a unit"},
		{"verdictTimeout: 3 months", 1, "a unit"},
		{"timezone: Tokyo", 1, "Asia/Tokyo"},
		{"categories: []", 1, "categories: all"},
		{"listen: localhost", 1, "a host and a port"},
		{"run:\n\ttier: light", 2, "not tabs"},
		{"strategy: PACED\nstopLossUsd:2\nmaxConcurrent: 1", 3, "not valid YAML"},
		{"```yaml\nstopLossUsd: 2\n```", 1, "not valid YAML"},
		{"stopLossUsd = 2", 1, "no key: value lines"},
		{"stopLossUsd: 2\n---\nstopLossUsd: 9", 3, "second YAML document"},
		{aliasBomb, 0, "anchors repeat"},
		{"x-a: &a [*a]", 0, "nested too deep"},
		{"markets:\n- kind: practice\n  chainId: 1", 3, "this one is practice"},
		{"markets: [practice]", 1, "- kind:"},
		{realModel + "markets:\n- kind: practice\n- kind: taskmarket", 4, "mixes play money and real money"},
		{realModel + "markets:\n- kind: taskmarket\n- kind: taskmarket", 4, "a name of its own"},
		{realModel + "markets:\n- kind: taskmarket\n  practice: true", 4, "is real money"},
		{"markets: [{kind: taskmarket}]", 1, "needs a real model"},
		{"markets: [{kind: taskmarket}]\nmodels: [{name: m, provider: practice, inputUsdPerMTok: 1, outputUsdPerMTok: 1}]", 2, "this config is live"},
		{contract + "  address: " + testAddress, 3, "needs judges"},
		{contract + "  address: " + strings.Replace(testAddress, "6053", "6054", 1), 5, "checksum"},
		{contract + "  address: 517705355260207604495801938720638392742277016301", 5, "in quotes"},
		{contract + "  address: 5.177053552602076e+47", 5, "in quotes"},
		{"models:\n- name: m\n  inputUsdPerMTok: 1", 2, "no outputUsdPerMTok"},
		{"models:\n- name: m\n  provider: openrouter\n  inputUsdPerMTok: 1", 2, "no outputUsdPerMTok"},
		{"models:\n- name: m\n  extraBody: {n: 9}", 3, "multiplies the bill"},
		{realModel + "run: {model: other}", 2, "not under models"},
		{"wallet:\n  keyEnv: A\n  keyFile: b", 3, "keep one"},
		{"notify:\n  webhookUrlEnv: NOT_SET_ANYWHERE", 2, "NOT_SET_ANYWHERE is not set"},
	} {
		_, err := Parse([]byte(c.text), Options{Path: testPath})
		var configErr *Error
		require.ErrorAs(t, err, &configErr, c.text)
		require.Contains(t, configErr.Message, c.expectedMessage, c.text)
		require.Equal(t, Origin{File: testPath, Line: c.line}, configErr.Origin, c.text)
	}
}

func TestErrorNeverContainsInlineSecret(t *testing.T) {
	for _, key := range []string{"sk-proj-abcDEF123", "gsk_" + strings.Repeat("aB3", 16), "0x" + strings.Repeat("4c", 32), strings.Repeat("ab12", 16)} {
		for _, template := range []string{
			"models: [{name: m, apiKeyEnv: %s}]", "models: [{name: m, apiKey: %s}]", "models: [{name: m, apiKeyFile: %s}]", "wallet: {keyEnv: %s}",
			"wallet: %s", "wallet: {%s}", "markets: [{kind: promptmarket, address: %s}]", "markets: [{kind: taskmarket, rpcUrls: [node.example/%s]}]",
		} {
			_, err := Parse(fmt.Appendf(nil, template, key), Options{Path: testPath})
			require.Error(t, err, template)
			require.NotContains(t, err.Error(), key)
		}
	}
}

func TestPrecedenceIsFlagThenVariableThenFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(t.TempDir())
	path := writeFile(t, filepath.Join(dir, "a.yaml"), "strategy: PACED\nstopLossUsd: 1\nmaxConcurrent: 1\nrun: {tier: light, gateRetries: 7}\ncustom: {script: s.star}\ndataDir: here")
	t.Setenv("AUTOAGENT_STRATEGY", "low_compute")
	t.Setenv("AUTOAGENT_STOP_LOSS_USD", "0.1000000000000001")
	t.Setenv("AUTOAGENT_RUN_TIER", "heavy")
	t.Setenv("AUTOAGENT_CATEGORIES", "math,code")
	cfg, err := Load(Options{Path: path, Flags: map[string]string{"strategy": "high_reward", "dataDir": "state", "listen": ""}})
	require.NoError(t, err)
	require.Equal(t, HighReward, cfg.Strategy)
	require.Equal(t, "0.1000000000000001", cfg.StopLossUSD.String())
	require.Equal(t, []any{1, Heavy, 7}, []any{cfg.MaxConcurrent, cfg.Run.Tier, cfg.Run.GateRetries})
	require.Equal(t, []string{"MATH", "CODE"}, cfg.Categories)
	require.Equal(t, filepath.Join(dir, "s.star"), cfg.Custom.Script)
	working, err := filepath.Abs("state")
	require.NoError(t, err)
	require.Equal(t, working, cfg.DataDir)

	t.Setenv("AUTOAGENT_MAXCONCURRENT", "many")
	_, err = Load(Options{Path: path})
	require.ErrorContains(t, err, "AUTOAGENT_MAXCONCURRENT: maxConcurrent:")
}

func TestConfigSearchOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	found := func(given string) int {
		cfg, err := Load(Options{Path: given})
		require.NoError(t, err)
		return cfg.MaxConcurrent
	}
	userDir, err := os.UserConfigDir()
	require.NoError(t, err)
	writeFile(t, filepath.Join(userDir, "autoagent", FileName), "maxConcurrent: 1")
	require.Equal(t, 1, found(""))
	writeFile(t, FileName, "maxConcurrent: 2")
	require.Equal(t, 2, found(""))
	t.Setenv("AUTOAGENT_CONFIG", writeFile(t, "b.yaml", "maxConcurrent: 3"))
	require.Equal(t, 3, found(""))
	require.Equal(t, 4, found(writeFile(t, "c.yaml", "maxConcurrent: 4")))

	_, err = Load(Options{Path: "missing.yaml"})
	require.ErrorContains(t, err, "cannot read the file")
	_, err = Load(Options{Path: writeFile(t, "big.yaml", strings.Repeat("#", MaxFileBytes+1))})
	require.ErrorContains(t, err, "larger than 1 MB")
}

func TestPracticeAndLiveUseSeparateDataDirs(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	for text, kind := range map[string]string{
		"": "practice", realModel + "markets: [{kind: practice}]": "practice", realModel: "practice", realModel + "markets: [{kind: taskmarket}]": "live",
	} {
		require.Equal(t, filepath.Join(state, "autoagent", kind), mustParse(t, text).DataDir, text)
	}
}

func TestDefaultAPIKeyIsOnlyForDefaultBaseURL(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the-usual-openai-key")
	keyFile := writeFile(t, filepath.Join(t.TempDir(), "key"), "\ufeffa-key-from-a-file\r\n")
	cfg := mustParse(t, `x-p: &p {inputUsdPerMTok: 4, outputUsdPerMTok: 8}
models:
- {<<: *p, name: home}
- {<<: *p, name: other, baseUrl: "http://127.0.0.1:1/v1", extraBody: {topK: 0.10000000000000000001, a.b: [True, "1", ~]}}
- {<<: *p, name: filed, provider: anthropic, apiKeyFile: '`+keyFile+`'}
- {name: routed, provider: openrouter, apiKeyEnv: "${NOT_SET_ANYWHERE}"}`)
	for i, expected := range []string{"the-usual-openai-key", "", "a-key-from-a-file"} {
		key, err := cfg.Models[i].APIKey()
		require.NoError(t, err)
		require.Equal(t, expected, key)
		require.Equal(t, expected != "", secret.ContainsAny(expected))
	}
	_, err := cfg.Models[3].APIKey()
	require.ErrorContains(t, err, "NOT_SET_ANYWHERE is not set")
	require.True(t, cfg.Models[3].Unpriced)
	require.Equal(t, "4 5", cfg.Models[2].CacheReadUSDPerMTok.String()+" "+cfg.Models[2].CacheWriteUSDPerMTok.String())
	require.Contains(t, effectiveJSON(t, cfg), `"extraBody":{"a.b":[true,"1",null],"topK":0.10000000000000000001}`)
	require.ElementsMatch(t, []string{testPath, keyFile}, cfg.SecretFiles())
}

func TestURLsAreSecrets(t *testing.T) {
	t.Setenv("NODES", "https://a.example/v2/first-node-key, wss://b.example/?key=second-node-key")
	database := writeFile(t, filepath.Join(t.TempDir(), "db"), "postgres://u:database-password@db/autoagent\n")
	text := realModel + "markets: [{kind: taskmarket, rpcUrlsEnv: NODES}]\nnotify: {webhookUrl: 'https://hooks.example/k3y'}\ndatabaseFile: '" + database + "'"
	cfg := mustParse(t, text)
	require.Len(t, cfg.Markets[0].RPCURLs, 2)
	shown, err := cfg.YAML()
	require.NoError(t, err)
	for _, key := range []string{"first-node-key", "second-node-key", "database-password", "k3y"} {
		require.NotContains(t, shown+effectiveJSON(t, cfg), key)
	}
	require.NotRegexp(t, "node-key|password", secret.Redact(fmt.Sprint(cfg.Markets[0].RPCURLs, cfg.Database)))
	require.False(t, secret.ContainsAny("autoagent"), "a database's name is no secret")

	t.Setenv("NODES", "")
	offline, err := Parse([]byte(text), Options{Path: testPath, Offline: true})
	require.NoError(t, err)
	require.Empty(t, offline.Markets[0].RPCURLs, "the public node must not stand in for one that was named")
}

func TestPresetSetsOnlyOmittedKeys(t *testing.T) {
	m := mustParse(t, realModel+"markets: [{kind: erc8183, chainId: 8453, address: "+testAddress+", judges: "+testAddress+", gasTokenUsd: 2500, margin: 20%, pollInterval: 250ms}]").Markets[0]
	require.Equal(t, presets[Base].Token, m.Token)
	require.Equal(t, presets[Base].RPCURLs, m.RPCURLs)
	require.Zero(t, m.GasTokenFeed)
	require.Equal(t, []any{testAddress, "0.2", 250 * time.Millisecond}, []any{m.Address.Hex(), m.Margin.String(), m.PollInterval})
}

func TestSharedDataConfigsLoad(t *testing.T) {
	for _, directory := range []string{"data/packs", "tapes"} {
		paths, err := filepath.Glob(filepath.Join(testenv.RequireSharedDataDir(t), directory, "*.yaml"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			cfg, err := Load(Options{Path: path})
			require.NoError(t, err)
			require.NotEmpty(t, cfg.Models)
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	documentation, err := os.ReadFile("../docs/configuration.md")
	require.NoError(t, err)
	for _, fields := range [][]field{configFields, modelFields, marketFields} {
		for _, f := range fields {
			require.True(t, strings.Contains(string(documentation), "`"+f.key+"`"), "docs/configuration.md lacks %s", f.key)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(autoagent.ShippedConfig)
	f.Add("x-a: &a {name: m, provider: openrouter, extraBody: {a: [1, ~]}}\nmodels: [{<<: *a}]\nrun: {maxTime: 1h30m, maxTokens: '8,000'}")
	f.Add(realModel + "markets:\n- kind: erc8183\n  chainId: 8453\n  margin: 5%\n  address: " + testAddress + "\n  judges: " + testAddress)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") {
			t.Skip("it could name any file on this machine")
		}
		cfg, err := Parse([]byte(text), Options{Path: testPath})
		if err != nil {
			require.IsType(t, &Error{}, err)
			return
		}
		effectiveJSON(t, cfg)
		// An edit is refused, or else it changes its own key alone.
		if edited, err := Rewrite([]byte(text), testPath, Change{"run.gateRetries", "77"}); err == nil {
			cfg.Run.GateRetries = 77
			require.Equal(t, effectiveJSON(t, cfg), effectiveJSON(t, mustParse(t, string(edited))))
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{1, 1000, 10_000} {
		text := []byte("models:\n")
		for i := range count {
			text = fmt.Appendf(text, "- {name: m%d, inputUsdPerMTok: 1, outputUsdPerMTok: 2}\n", i)
		}
		b.Run(fmt.Sprint(count, "models"), func(b *testing.B) {
			for b.Loop() {
				mustParse(b, string(text))
			}
		})
	}
}
