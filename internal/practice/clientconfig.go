package practice

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v4"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/safefile"
)

// generatedMarker precedes the generated keys. In a file without it, those keys are the user's and are never replaced.
const generatedMarker = "# `autoagent market serve` writes markets, models and wallet anew at each start. Other keys are kept."

// ClientConfig is a config file through which agents in other processes join a market.
type ClientConfig struct {
	// Path is the config, and KeyPath the file beside it that holds the wallet's key.
	Path, KeyPath string
}

// NewClientConfig returns a *config.Error if writing to path would overwrite the user's settings.
func NewClientConfig(path string) (ClientConfig, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return ClientConfig{}, err
	}
	clientConfig := ClientConfig{Path: path, KeyPath: path + ".practice.key"}
	_, err = clientConfig.readUserSettings()
	return clientConfig, err
}

// readUserSettings reads the settings that the user keeps in the file, as alternating keys and values.
func (i ClientConfig) readUserSettings() (kept []*yaml.Node, err error) {
	reject := func(format string, args ...any) ([]*yaml.Node, error) {
		return nil, &config.Error{Origin: config.Origin{File: i.Path}, Message: fmt.Sprintf(format, args...) + "; give --write-config another file"}
	}
	info, err := os.Stat(i.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > config.MaxFileBytes) {
		return reject("this is not a config file")
	}
	text, err := os.ReadFile(i.Path)
	if err != nil {
		return reject("%v", err)
	}
	var document yaml.Node
	switch err := yaml.Unmarshal(text, &document); {
	case err != nil:
		return reject("its settings cannot be kept (%v)", err)
	case len(document.Content) == 0:
		return nil, nil
	case document.Content[0].Kind != yaml.MappingNode:
		return reject("this is not a config file")
	}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		switch key := pair[0].Value; {
		case key != "markets" && key != "models" && key != "wallet":
			kept = append(kept, pair...)
		case !bytes.Contains(text, []byte(generatedMarker)):
			return reject("it has %s of its own, which would be lost", key)
		}
	}
	return kept, nil
}

// Write saves the key, and then the server's market, cfg's models and the wallet. Each file is written atomically.
func (i ClientConfig) Write(s *Server, cfg *config.Config) error {
	settings := struct {
		Markets []MarketEntry     `json:"markets"`
		Models  []modelEntry      `json:"models,omitempty"`
		Wallet  map[string]string `json:"wallet"`
	}{Markets: []MarketEntry{NewMarketEntry(s.market)}, Wallet: map[string]string{"keyFile": i.KeyPath}}
	for _, model := range s.ApplyToConfig(cfg).Models {
		settings.Models = append(settings.Models, newModelEntry(model))
	}
	kept, err := i.readUserSettings()
	if err != nil {
		return err
	}
	text, err := encodeYAML(settings, generatedMarker, kept)
	if err != nil {
		return err
	}
	if err := writeAtomically(i.KeyPath, []byte(hex.EncodeToString(crypto.FromECDSA(s.key))+"\n")); err != nil {
		return err
	}
	if err := safefile.Replace(i.Path, text); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeAtomically(i.Path, text)
}

// writeAtomically writes a file that only its owner can read. It renames a temporary file, since other processes poll for path.
func writeAtomically(path string, content []byte) error {
	temporaryPath := path + "." + rand.Text()
	if err := safefile.Create(temporaryPath, content, 0o600); err != nil {
		return err
	}
	if err := os.Rename(temporaryPath, path); err != nil {
		return errors.Join(err, os.Remove(temporaryPath))
	}
	return nil
}

// MarketEntry is a PromptMarket as a config lists it.
type MarketEntry struct {
	Kind          config.MarketKind `json:"kind"`
	Name          string            `json:"name,omitempty"`
	PlayMoney     bool              `json:"practice,omitempty"`
	ChainID       uint64            `json:"chainId"`
	RPCURLs       []string          `json:"rpcUrls,omitempty"`
	RPCURLsEnv    string            `json:"rpcUrlsEnv,omitempty"`
	Token         common.Address    `json:"token"`
	Address       common.Address    `json:"address"`
	Judges        []common.Address  `json:"judges"`
	StartBlock    *uint64           `json:"startBlock,omitempty"`
	GasTokenUSD   *decimal.Decimal  `json:"gasTokenUsd,omitempty"`
	Confirmations *uint64           `json:"confirmations,omitempty"`
	PollInterval  string            `json:"pollInterval,omitempty"`
}

// NewMarketEntry converts a market to its config entry. URLs from an environment variable are omitted.
func NewMarketEntry(m config.Market) MarketEntry {
	entry := MarketEntry{
		Kind: m.Kind, Name: m.Name, PlayMoney: m.PlayMoney, ChainID: m.ChainID, RPCURLsEnv: m.RPCURLsEnv, Token: m.Token,
		Address: m.Address, Judges: m.Judges, StartBlock: m.StartBlock, GasTokenUSD: m.GasTokenUSD, Confirmations: m.Confirmations,
	}
	if m.RPCURLsEnv == "" {
		entry.RPCURLs = m.RPCURLs
	}
	if m.PollInterval > 0 {
		entry.PollInterval = m.PollInterval.String()
	}
	return entry
}

// YAML returns the markets key of a config that has only this market.
func (e MarketEntry) YAML() ([]byte, error) {
	return encodeYAML(map[string][]MarketEntry{"markets": {e}}, "", nil)
}

type modelEntry struct {
	Name            string                     `json:"name"`
	Provider        config.Provider            `json:"provider"`
	BaseURL         string                     `json:"baseUrl,omitempty"`
	BaseURLEnv      string                     `json:"baseUrlEnv,omitempty"`
	BaseURLFile     string                     `json:"baseUrlFile,omitempty"`
	APIKeyEnv       string                     `json:"apiKeyEnv,omitempty"`
	APIKeyFile      string                     `json:"apiKeyFile,omitempty"`
	Input           *decimal.Decimal           `json:"inputUsdPerMTok,omitempty"`
	Output          *decimal.Decimal           `json:"outputUsdPerMTok,omitempty"`
	CacheRead       *decimal.Decimal           `json:"cacheReadUsdPerMTok,omitempty"`
	CacheWrite      *decimal.Decimal           `json:"cacheWriteUsdPerMTok,omitempty"`
	MaxOutputTokens int64                      `json:"maxOutputTokens"`
	ExtraBody       map[string]json.RawMessage `json:"extraBody,omitempty"`
}

func newModelEntry(m config.Model) modelEntry {
	entry := modelEntry{
		Name: m.Name, Provider: m.Provider, BaseURLEnv: m.BaseURLEnv, BaseURLFile: m.BaseURLFile,
		APIKeyEnv: m.APIKeyEnv, APIKeyFile: m.APIKeyFile, MaxOutputTokens: m.MaxOutputTokens, ExtraBody: m.ExtraBody,
	}
	if m.BaseURLEnv+m.BaseURLFile == "" {
		entry.BaseURL = m.BaseURL
	}
	if !m.Unpriced {
		entry.Input, entry.Output, entry.CacheRead, entry.CacheWrite = &m.InputUSDPerMTok, &m.OutputUSDPerMTok, &m.CacheReadUSDPerMTok, &m.CacheWriteUSDPerMTok
	}
	return entry
}

// encodeYAML encodes the key-value nodes in before, then comment, then the JSON fields of settings.
func encodeYAML[T any](settings T, comment string, before []*yaml.Node) ([]byte, error) {
	asJSON, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(asJSON, &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	setBlockStyle(root)
	root.Content[0].HeadComment = comment
	root.Content = append(before, root.Content...)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root), encoder.Close())
	return text.Bytes(), err
}

func setBlockStyle(node *yaml.Node) {
	node.Style = 0
	if strings.HasPrefix(node.Value, "0x") { // other programs that edit YAML would read an address as a number
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		setBlockStyle(child)
	}
}
