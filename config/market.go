package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
)

// MarketKind names an adapter.
type MarketKind string

// The kinds of market.
const (
	PracticeMarket MarketKind = "practice"
	PromptMarket   MarketKind = "promptmarket"
	ERC8183        MarketKind = "erc8183"
	Taskmarket     MarketKind = "taskmarket"
)

// registeredKinds stands, in a `for` tag, for every kind that is not built in.
const registeredKinds MarketKind = "registered"

// IsBuiltIn reports whether the kind is one of the constants above, rather than one that a Go program registers.
func (k MarketKind) IsBuiltIn() bool {
	return slices.Contains(enumValues[reflect.TypeFor[MarketKind]()], string(k))
}

// Market is one marketplace. Each kind reads its own groups of keys.
type Market struct {
	Kind MarketKind `key:"kind"`
	// Name is unique among the markets, and by default the kind.
	Name string `key:"name"`
	// PlayMoney marks a market whose token is worth nothing. It is always set on the practice kind.
	PlayMoney bool `key:"practice"`

	Practice          `for:"practice"`
	Chain             `for:"promptmarket erc8183 taskmarket"`
	Contract          `for:"promptmarket erc8183"`
	TaskmarketOptions `for:"taskmarket"`

	// Settings configures a market whose kind is in [Options.MarketKinds].
	Settings Settings `key:"settings" for:"registered" json:"-"`
}

// Practice configures the practice market.
type Practice struct {
	Packs            []string        `key:"packs" is:"path"` // empty means the built-in pack
	PromptsPerMinute float64         `key:"promptsPerMinute" default:"30" is:"positive"`
	MedianRewardUSD  decimal.Decimal `key:"medianRewardUsd" default:"2.00" is:"positive"`
	FeeUSD           decimal.Decimal `key:"feeUsd" default:"0.02"`
	Rivals           int             `key:"rivals" default:"2"`
	Seed             *uint64         `key:"seed"` // nil means a new one each time
}

// Chain says how to reach an EVM chain and price its gas. A preset fills in what is left out.
type Chain struct {
	ChainID uint64 `key:"chainId" is:"positive"`
	// RPCURLs are tried in order. Those from a variable or a file are already here.
	RPCURLs     []string       `key:"rpcUrls" is:"rpc"`
	RPCURLsEnv  string         `key:"rpcUrlsEnv" is:"variable"`
	RPCURLsFile string         `key:"rpcUrlsFile" is:"secretFile"`
	Token       common.Address `key:"token"`
	// GasTokenUSD is a fixed price for the gas token. Where it is nil, GasTokenFeed, a Chainlink feed, gives it.
	GasTokenUSD  *decimal.Decimal `key:"gasTokenUsd" is:"positive"`
	GasTokenFeed common.Address   `key:"gasTokenFeed"`
	// MaxFeeGwei caps the fee for a unit of gas. Nil leaves the attempt's hold as the only cap.
	MaxFeeGwei *decimal.Decimal `key:"maxFeeGwei" is:"positive"`
	// Confirmations is how many blocks on top make a block safe. Nil means the node's safe tag.
	Confirmations *uint64 `key:"confirmations"`
	// PollInterval is the interval between polls of the market. Zero means the kind's default.
	PollInterval time.Duration `key:"pollInterval" is:"positive"`
}

// Contract locates a market contract and says whose verdicts are trusted.
type Contract struct {
	Address common.Address   `key:"address"`
	Judges  []common.Address `key:"judges"`
	// StartBlock is where the first scan starts. Nil means a day back.
	StartBlock *uint64 `key:"startBlock"`
	// Hooks are the ERC-8183 hook contracts that a job may carry.
	Hooks []common.Address `key:"hooks" for:"erc8183"`
	// Margin is the markup over cost in an ERC-8183 quote, 0.5 for 50%.
	Margin decimal.Decimal `key:"margin" for:"erc8183" default:"0.5" is:"ratio"`
}

// TaskmarketOptions holds Taskmarket's keys.
type TaskmarketOptions struct {
	APIURL string `key:"apiUrl" default:"https://api.taskmarket.dev" is:"url"`
	// MaxEntryFeeUSD caps an x402 payment for an entry. Zero allows free entries only.
	MaxEntryFeeUSD decimal.Decimal `key:"maxEntryFeeUsd" default:"0"`
	// Payees are the only addresses that an x402 payment may go to.
	Payees []common.Address `key:"payees"`
}

// The chains that have a preset.
const (
	Base        = 8453
	BaseSepolia = 84532
)

// presets holds each known chain's public node, its USDC, and the price of its gas token.
var presets = map[uint64]Chain{
	Base: {
		RPCURLs:      []string{"https://mainnet.base.org"},
		Token:        common.HexToAddress("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"),
		GasTokenFeed: common.HexToAddress("0x71041dddad3595F9CEd3DcCFBe3D1F4b0a16Bb70"),
	},
	BaseSepolia: {
		RPCURLs: []string{"https://sepolia.base.org"},
		Token:   common.HexToAddress("0x036CbD53842c5426634e7929541eC2318f3dCF7e"),
		// Test ether has no price. This one makes a rehearsal cost about what Base would.
		GasTokenUSD: new(decimal.NewFromInt(3000)),
	},
}

func (c *Config) completeMarkets() error {
	seen := map[string]bool{}
	for i := range c.Markets {
		m, key := &c.Markets[i], entryKey("markets", i)
		at := c.origins[key]
		m.Name = cmp.Or(m.Name, string(m.Kind))
		switch {
		case m.Kind == PracticeMarket && c.hasKindBefore(i, PracticeMarket):
			return at.errorf("there can be only one practice market; list all its packs under the first")
		case seen[m.Name]:
			return at.errorf("two markets are named %s; give this one a name of its own", quoteValue(m.Name))
		case m.Kind == PracticeMarket && !m.PlayMoney && c.origins.has(key+".practice"):
			return at.errorf("the practice market is always play money; remove `practice: false`")
		}
		seen[m.Name] = true
		if m.Kind == PracticeMarket {
			m.PlayMoney = true
			continue
		}
		if !m.Kind.IsBuiltIn() {
			m.Settings.source.at = cmp.Or(m.Settings.source.at, at)
			continue
		}
		if err := c.checkMutuallyExclusive(key+".gasTokenUsd", key+".gasTokenFeed"); err != nil {
			return err
		}
		m.applyPreset()
		if m.PlayMoney && m.ChainID == Base && m.Token == presets[Base].Token {
			return c.origins[key+".practice"].errorf("USDC on Base is real money; remove `practice: true`")
		}
		if missingKey := m.describeMissingKey(); missingKey != "" {
			return at.errorf("the %s market needs %s", m.Name, missingKey)
		}
	}
	return nil
}

func (c *Config) hasKindBefore(i int, kind MarketKind) bool {
	return slices.ContainsFunc(c.Markets[:i], func(m Market) bool { return m.Kind == kind })
}

func (m *Market) applyPreset() {
	if m.Kind == Taskmarket {
		m.ChainID = cmp.Or(m.ChainID, Base)
	}
	preset := presets[m.ChainID]
	if m.RPCURLs == nil && m.RPCURLsEnv+m.RPCURLsFile == "" {
		m.RPCURLs = slices.Clone(preset.RPCURLs)
	}
	m.Token = cmp.Or(m.Token, preset.Token)
	if m.GasTokenUSD == nil && m.GasTokenFeed == (common.Address{}) {
		m.GasTokenUSD, m.GasTokenFeed = preset.GasTokenUSD, preset.GasTokenFeed
	}
}

// describeMissingKey describes the first required key that is absent, or returns "".
func (m *Market) describeMissingKey() string {
	var none common.Address
	switch {
	case m.ChainID == 0:
		return fmt.Sprintf("chainId; add %d for Base, %d for Base Sepolia, or your chain's", Base, BaseSepolia)
	case m.Kind == Taskmarket && m.MaxEntryFeeUSD.IsPositive() && len(m.Payees) == 0:
		return "payees, since maxEntryFeeUsd is above 0; list the addresses that an entry fee may go to"
	case m.Kind == Taskmarket:
		return "" // a scan needs no node, and a relayer pays the gas
	case len(m.RPCURLs) == 0 && m.RPCURLsEnv+m.RPCURLsFile == "":
		return "rpcUrls; add a node's URL, or name a variable that holds it with rpcUrlsEnv"
	case m.Address == none:
		return "address; add that of its contract"
	case len(m.Judges) == 0:
		return "judges; list the addresses whose verdicts you trust, since only their prompts are taken"
	case m.Token == none:
		return "token; add the address of the dollar token that it pays in"
	case m.GasTokenUSD == nil && m.GasTokenFeed == none:
		return "a price for gas; add gasTokenUsd, or a Chainlink feed's address as gasTokenFeed"
	}
	return ""
}

// WithPreset returns the market with its chain's preset applied, for a market that was not loaded from a file.
func (m Market) WithPreset() Market {
	m.applyPreset()
	return m
}
