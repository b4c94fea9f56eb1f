package config

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/autoagent/autoagent"
)

// newSchemaValidator checks a text as an editor would.
func newSchemaValidator(t *testing.T) func(text string) error {
	text, err := GenerateSchema()
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource(SchemaFileName, document))
	schema, err := compiler.Compile(SchemaFileName)
	require.NoError(t, err)
	return func(text string) error {
		var settings any
		require.NoError(t, yaml.Unmarshal([]byte(text), &settings), text)
		return schema.Validate(settings)
	}
}

func TestTheShippedSchemaIsCurrent(t *testing.T) {
	schema, err := GenerateSchema()
	require.NoError(t, err)
	shipped, err := os.ReadFile("../" + SchemaFileName)
	require.NoError(t, err)
	require.True(t, bytes.Equal(schema, shipped), "run `go generate ./config`")
	require.True(t, strings.HasPrefix(autoagent.ShippedConfig, "# yaml-language-server: $schema="+SchemaFileName+"\n"))
}

func TestEveryKeyHasADescription(t *testing.T) {
	var keys []string
	for list, fields := range map[string][]field{"": configFields, "models": modelFields, "markets": marketFields} {
		for _, f := range fields {
			section, _, _ := strings.Cut(f.key, ".")
			keys = append(keys, joinKey(list, section), joinKey(list, f.key))
		}
	}
	for _, key := range keys {
		require.NotEmpty(t, describeKey(key), key)
	}
	for key := range keyDescriptions {
		require.Contains(t, keys, key)
	}
}

var fencedYAML = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func TestSchemaAcceptsEveryExample(t *testing.T) {
	validate, examples := newSchemaValidator(t), 0
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../" + FileName, "../examples/*/" + FileName, "../deploy/*/" + FileName} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			page, err := os.ReadFile(path)
			require.NoError(t, err)
			blocks := fencedYAML.FindAllSubmatch(page, -1)
			if filepath.Base(path) == FileName {
				blocks = [][][]byte{{nil, page}}
			}
			for _, block := range blocks {
				// A block that starts with none of the config's keys shows another program's file.
				if key := firstKey.FindSubmatch(block[1]); key != nil && isTopKey(string(key[1])) {
					require.NoError(t, validate(placeholder.ReplaceAllString(string(block[1]), testAddress)), path)
					examples++
				}
			}
		}
	}
	require.Greater(t, examples, 10)
}

var (
	firstKey    = regexp.MustCompile(`(?m)^(\w+):`)
	placeholder = regexp.MustCompile(`\b0x([A-Z_]+\b|\w*(\.\.\.|…)\w*)`)
)

func isTopKey(key string) bool {
	return isSection(configFields, key) || slices.ContainsFunc(configFields, func(f field) bool { return f.key == key })
}

func TestTheSchemaAndTheLoaderAgree(t *testing.T) {
	validate := newSchemaValidator(t)
	for _, text := range []string{
		"", "categories: CODE, DATA\nstrategy: profit_max\nmaxCostPerDayUsd: $10.00\nstopLossUsd: '2.00'\nmaxBondUsd: 1 USDC",
		"autonomous: yes\nalwaysAllow: [Reserve, submit]\nlisten: 9000\nverdictTimeout: 14 days\nrun:\nnotify: {mute: idle}",
		"run: {maxTokens: '80,000', maxRounds: 80_000, maxTime: 1h30m, tier: Heavy}",
		"x-base: &base {inputUsdPerMTok: 1, outputUsdPerMTok: 0}\nmodels: [{<<: *base, name: m, extraBody: {temperature: 0}}]",
		realModel + "markets: [{kind: erc8183, chainId: 8453, margin: 50%, address: " + testAddress + ", judges: " + testAddress + "}]",
	} {
		mustParse(t, text)
		require.NoError(t, validate(text), text)
	}
	for _, text := range []string{
		"maxCostPerDay: 5", "run: {teir: light}", "notify: {slack: x}", "tier: light", "strategy: PROFIT", "alwaysAllow: [everything]",
		"maxCostPerDayUsd: -1", "maxCostPerDayUsd: -$1", "maxCostPerDayUsd: lots", "maxCostPerDayUsd:", "stopLossUsd: 0", "maxConcurrent: 2.5",
		"verdictTimeout: 14", "autonomous: maybe", "models: [{name: m, price: 1}]", "models: [{provider: openai}]",
		"markets: [{kind: practice, chainId: 1}]", "markets: [{name: m}]", "markets: [{kind: practise}]", "markets: [{kind: practice, settings: {}}]", "markets: [{kind: taskmarket, token: nobody}]",
	} {
		_, err := Parse([]byte(text), Options{Path: testPath})
		require.Error(t, err, text)
		require.Error(t, validate(text), text)
	}
}
