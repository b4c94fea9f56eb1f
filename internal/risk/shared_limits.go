package risk

import (
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
)

// SharedLimits are the limits that apply to all processes on one ledger. If their configs differ, the lowest applies.
type SharedLimits struct {
	PerDayUSD       decimal.Decimal `json:"maxCostPerDayUsd"`
	PerPromptUSD    decimal.Decimal `json:"maxCostPerPromptUsd"`
	StopLossUSD     decimal.Decimal `json:"stopLossUsd"`
	DrawdownUSD     decimal.Decimal `json:"maxDrawdownUsd"`
	BondUSD         decimal.Decimal `json:"maxBondUsd"`
	AtRiskUSD       decimal.Decimal `json:"maxAtRiskUsd"`
	MaxConcurrent   int             `json:"maxConcurrent"`
	PauseAfterFails int             `json:"pauseAfterFails"`
	// StopLossCapsExposure applies to every node if one node has it.
	StopLossCapsExposure bool `json:"stopLossCapsExposure,omitempty"`
}

// NewSharedLimits extracts the shared limits from cfg.
func NewSharedLimits(cfg *config.Config) SharedLimits {
	return SharedLimits{
		cfg.MaxCostPerDayUSD, cfg.MaxCostPerPromptUSD, cfg.StopLossUSD, cfg.MaxDrawdownUSD,
		cfg.MaxBondUSD, cfg.MaxAtRiskUSD, cfg.MaxConcurrent, cfg.PauseAfterFails, cfg.StopLossCapsExposure,
	}
}

// ApplyTo lowers each limit in cfg to at most the shared one.
func (c SharedLimits) ApplyTo(cfg *config.Config) {
	cfg.MaxCostPerDayUSD = decimal.Min(cfg.MaxCostPerDayUSD, c.PerDayUSD)
	cfg.MaxCostPerPromptUSD = decimal.Min(cfg.MaxCostPerPromptUSD, c.PerPromptUSD)
	cfg.StopLossUSD = decimal.Min(cfg.StopLossUSD, c.StopLossUSD)
	cfg.MaxDrawdownUSD = decimal.Min(cfg.MaxDrawdownUSD, c.DrawdownUSD)
	cfg.MaxBondUSD = decimal.Min(cfg.MaxBondUSD, c.BondUSD)
	cfg.MaxAtRiskUSD = decimal.Min(cfg.MaxAtRiskUSD, c.AtRiskUSD)
	cfg.MaxConcurrent = min(cfg.MaxConcurrent, c.MaxConcurrent)
	cfg.PauseAfterFails = min(cfg.PauseAfterFails, c.PauseAfterFails)
	cfg.StopLossCapsExposure = cfg.StopLossCapsExposure || c.StopLossCapsExposure
}
