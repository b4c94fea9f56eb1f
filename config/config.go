// Package config loads, checks, edits and watches agent.yaml.
package config

import (
	"time"

	"github.com/shopspring/decimal"
)

// Config holds the effective settings. Defaults are applied and paths are absolute. Treat it as read-only: a reload creates
// a new one. The struct tags are documented at [field].
type Config struct {
	// Source is the file that was read, or empty for the built-in copy.
	Source string

	Strategy   Strategy  `key:"strategy" default:"PROFIT_MAX"`
	Estimator  Estimator `key:"estimator" default:"learned"`
	Categories []string  `key:"categories" is:"category" edit:"limit"` // in upper case; empty means all

	MinimumRewardUSD    decimal.Decimal `key:"minimumRewardUsd" default:"1.00" edit:"limit"`
	MaxCostPerDayUSD    decimal.Decimal `key:"maxCostPerDayUsd" default:"10.00" edit:"limit"`
	MaxCostPerPromptUSD decimal.Decimal `key:"maxCostPerPromptUsd" default:"0.50" edit:"limit"`
	MaxConcurrent       int             `key:"maxConcurrent" default:"5" is:"positive" edit:"limit"`
	// MaxConcurrentPerNode is nil where only MaxConcurrent binds.
	MaxConcurrentPerNode *int            `key:"maxConcurrentPerNode" is:"positive" edit:"limit"`
	StopLossUSD          decimal.Decimal `key:"stopLossUsd" default:"2.00" is:"positive" edit:"limit"`
	MaxDrawdownUSD       decimal.Decimal `key:"maxDrawdownUsd" is:"positive" edit:"limit"`
	PauseAfterFails      int             `key:"pauseAfterFails" default:"5" is:"positive" edit:"limit"`
	MaxBondUSD           decimal.Decimal `key:"maxBondUsd" default:"0.50" edit:"limit"`
	MaxAtRiskUSD         decimal.Decimal `key:"maxAtRiskUsd" edit:"limit"`
	VerdictTimeout       time.Duration   `key:"verdictTimeout" default:"14d" is:"positive"`
	Timezone             *time.Location  `key:"timezone" default:"UTC" edit:"restart"`

	Autonomous  bool     `key:"autonomous" default:"false"`
	AlwaysAllow []Action `key:"alwaysAllow"`

	DataDir      string `key:"dataDir" is:"path" edit:"restart"`
	Database     string `key:"database" is:"postgres" edit:"restart"` // a postgres:// URL, or empty for SQLite in DataDir
	DatabaseEnv  string `key:"databaseEnv" is:"variable" edit:"restart"`
	DatabaseFile string `key:"databaseFile" is:"secretFile" edit:"restart"`
	Listen       string `key:"listen" default:"127.0.0.1:9464" is:"listen" edit:"restart"`

	Requesters Requesters `key:"requesters"`
	Triage     Triage     `key:"triage"`
	Run        Run        `key:"run"`
	Models     []Model    `key:"models" edit:"limit"`
	Markets    []Market   `key:"markets" edit:"restart"`
	Custom     Custom     `key:"custom"`
	Wallet     Wallet     `key:"wallet" edit:"restart"`
	Notify     Notify     `key:"notify"`

	// StopLossCapsExposure is true unless maxAtRiskUsd is set: stopLossUsd then also counts what open attempts could lose.
	StopLossCapsExposure bool

	// Warnings are about settings that are valid, but likely not what was meant.
	Warnings []string

	marketKinds   []MarketKind
	anyMarketKind bool
	origins       origins
	file          fileState
}

// Strategy names a way to rank prompts.
type Strategy string

// The strategies.
const (
	ProfitMax      Strategy = "PROFIT_MAX"
	SuccessRate    Strategy = "SUCCESS_RATE"
	HighReward     Strategy = "HIGH_REWARD"
	LowCompute     Strategy = "LOW_COMPUTE"
	Paced          Strategy = "PACED"
	CustomStrategy Strategy = "CUSTOM"
)

// Estimator names a method of estimating P(success) and cost.
type Estimator string

// The estimators.
const (
	Learned Estimator = "learned"
	History Estimator = "history"
)

// Action is a type of operation that may need approval.
type Action string

// The kinds of action.
const (
	Reserve Action = "reserve"
	Edit    Action = "edit"
	Command Action = "command"
	Submit  Action = "submit"
	Spawn   Action = "spawn"
)

// Requesters lists whose prompts are taken. An empty Allow means anyone's, and Deny wins.
type Requesters struct {
	Allow []string `key:"allow" edit:"limit"`
	Deny  []string `key:"deny" edit:"limit"`
}

// Triage configures the classification of prompts that have no category.
type Triage struct {
	// Model is the model to ask, by default the cheapest.
	Model string `key:"model"`
}

// Custom holds the CUSTOM strategy's settings.
type Custom struct {
	Script string `key:"script" is:"path"`
}

// Tier names a set of run limits.
type Tier string

// The tiers.
const (
	Light  Tier = "light"
	Medium Tier = "medium"
	Heavy  Tier = "heavy"
)

// Run bounds a run. A nil limit takes its value from the tier.
type Run struct {
	Tier             Tier            `key:"tier" default:"light" edit:"limit"`
	MaxContinuations *int            `key:"maxContinuations" edit:"limit"`
	MaxRounds        *int            `key:"maxRounds" is:"positive" edit:"limit"`
	MaxTokens        *int64          `key:"maxTokens" is:"positive" edit:"limit"`
	MaxTime          *time.Duration  `key:"maxTime" is:"positive" edit:"limit"`
	MaxCostUSD       decimal.Decimal `key:"maxCostUsd" default:"2.00" edit:"limit"`
	GateRetries      int             `key:"gateRetries" default:"3" edit:"limit"`
	// ToolUSDPerMinute prices the time that commands and checks run for.
	ToolUSDPerMinute decimal.Decimal `key:"toolUsdPerMinute" default:"0" edit:"limit"`
	// Model is the model that works on goals, by default the first.
	Model string `key:"model"`
}

// Wallet says where the key is. At most one of Keystore, KeyEnv and KeyFile is set.
type Wallet struct {
	Keystore     string `key:"keystore" is:"secretFile"`
	PasswordEnv  string `key:"passwordEnv" is:"variable"`
	PasswordFile string `key:"passwordFile" is:"secretFile"`
	KeyEnv       string `key:"keyEnv" is:"variable"`
	KeyFile      string `key:"keyFile" is:"secretFile"`
}
