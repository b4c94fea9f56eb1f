package config

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
)

// queueMarket ends on line 4.
const queueMarket = realModel + "markets:\n- kind: Queue\n  settings:\n"

var queueOptions = Options{Path: testPath, MarketKinds: []MarketKind{"queue"}}

type queueSettings struct {
	RewardUSD decimal.Decimal `yaml:"rewardUsd"`
	Timeout   time.Duration   `yaml:"timeout"`
	Retries   int             `yaml:"retries"`
	Topics    []struct {
		Name string `yaml:"name"`
	} `yaml:"topics"`
}

func TestRegisteredMarketDecodesItsSettings(t *testing.T) {
	text := queueMarket + "    rewardUsd: 0.100000000000000001\n    timeout: 90s\n    topics: [{name: private-topic}]\n"
	cfg, err := Parse([]byte(text), queueOptions)
	require.NoError(t, err)
	m, settings := cfg.Markets[0], queueSettings{Retries: 3}
	require.NoError(t, m.Settings.Decode(&settings))
	require.Equal(t, []any{MarketKind("queue"), "queue", false, false}, []any{m.Kind, m.Name, m.Kind.IsBuiltIn(), cfg.IsPractice()})
	require.Equal(t, []any{"0.100000000000000001", 90 * time.Second, 3, "private-topic"},
		[]any{settings.RewardUSD.String(), settings.Timeout, settings.Retries, settings.Topics[0].Name})
	require.EqualError(t, m.Settings.Errorf("timeout", "must be under %s", time.Minute), testPath+":6: settings.timeout: must be under 1m0s")
	require.NotContains(t, effectiveJSON(t, cfg), "private-topic")
	require.NoError(t, newSchemaValidator(t)(text))

	cfg, err = Parse([]byte("markets:\n- {kind: queue, practice: true}"), queueOptions)
	require.NoError(t, err)
	require.True(t, cfg.IsPractice())
	require.NoError(t, cfg.Markets[0].Settings.Decode(&settings))
	require.EqualError(t, cfg.Markets[0].Settings.Errorf("url", "is required"), testPath+":2: settings.url: is required")
}

func TestSettingsErrorHasFileAndLine(t *testing.T) {
	for invalid, expected := range map[string]string{
		"reward: 1": "reward", "rewardUsd: 1,5": "1,5", "rewardUsd:": "no value", "retries: 2.5": "2.5", "retries: many": "many",
		"timeout: 1s": "already", "topics: [{nam: a}]": "nam", "rewardUsd: https://queue.example/hunter2": "wrong type",
	} {
		cfg, err := Parse([]byte(queueMarket+"    timeout: 2s\n    "+invalid), queueOptions)
		require.NoError(t, err, invalid)
		var configErr *Error
		require.ErrorAs(t, cfg.Markets[0].Settings.Decode(new(queueSettings)), &configErr, invalid)
		require.Equal(t, Origin{File: testPath, Line: 6}, configErr.Origin, invalid)
		require.Contains(t, configErr.Message, expected)
		require.NotContains(t, configErr.Message, "hunter2")
	}
}

func TestMarketKindMustBeBuiltInOrRegistered(t *testing.T) {
	_, err := Parse([]byte(queueMarket+"    retries: 1"), Options{Path: testPath})
	require.EqualError(t, err, testPath+`:3: markets[0].kind: "Queue" is unknown; write one of practice, promptmarket, erc8183, taskmarket, or run the Go program that registers it`)
	for entry, expected := range map[string]string{
		"kind: other": "taskmarket, queue", "kind: queue, chainId: 1": "this one is queue",
		"kind: queue, settings: 5": "must be a mapping", "kind: taskmarket, settings: {}": "this one is taskmarket",
	} {
		_, err := Parse([]byte(realModel+"markets: [{"+entry+"}]"), queueOptions)
		require.ErrorContains(t, err, expected)
	}
}

func TestReloadAcceptsARegisteredMarket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const text = queueMarket + "    retries: 1\n"
		reread := make(chan struct{})
		opts := Options{Path: writeFile(t, filepath.Join(t.TempDir(), FileName), text), MarketKinds: queueOptions.MarketKinds, Reread: reread}
		collectEdits := startWatcher(t, opts)
		writeFile(t, opts.Path, "maxCostPerDayUsd: 3\n"+text)
		requireBudget(t, "3", collectEdits())
		reread <- struct{}{}
		require.Empty(t, collectEdits()[0].notes, "the settings only moved down a line")

		writeFile(t, opts.Path, "maxCostPerDayUsd: 3\n"+strings.Replace(text, "retries: 1", "retries: 2", 1))
		require.Equal(t, []string{"the edit to markets takes effect at the next start"}, collectEdits()[0].notes)
	})
}
