// Package control lets commands and the service communicate through the ledger's database, so that commands work whether or not
// the service is running.
package control

import (
	"context"
	"encoding/json"
	"strconv"
	"uuid"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
)

const (
	stopRequestKey  = "service/stop"
	leaderStatusKey = "service/bulletin"
)

// RequestStop asks every running node to exit.
func RequestStop(ctx context.Context, l *ledger.Ledger) error {
	return kv.Set(ctx, l.DB, stopRequestKey, uuid.New().String())
}

// ReadStopRequest returns the ID of the latest RequestStop. A node exits when it differs from the ID read at startup.
func ReadStopRequest(ctx context.Context, l *ledger.Ledger) (string, error) {
	var request json.RawMessage
	_, err := kv.Get(ctx, l.DB, stopRequestKey, &request)
	return string(request), err
}

// ReadLeaderStatus returns the last published LeaderStatus.
func ReadLeaderStatus(ctx context.Context, l *ledger.Ledger) (b LeaderStatus, err error) {
	_, err = kv.Get(ctx, l.DB, leaderStatusKey, &b)
	return b, err
}

// LeaderStatus is the in-memory state that the leader publishes for other processes.
type LeaderStatus struct {
	Strategy string `json:"strategy"`
	Listen   string `json:"listen"`
	// BudgetUSD is the effective daily budget, which a flag or an environment variable may have set.
	BudgetUSD decimal.Decimal `json:"budgetUsd"`
	// Limits holds, by config key, the other settings that a status depends on.
	Limits map[string]string `json:"limits"`
	Models []string          `json:"models"`
	// MinRefusedHoldUSD is the smallest hold that the budget has refused since an attempt last started.
	MinRefusedHoldUSD decimal.Decimal `json:"shortOfUsd"`
	// Binding is the limit other than the budget that keeps an accepted prompt waiting.
	Binding risk.Limit `json:"binding,omitempty"`
	// Problems describes the current error of each failing market.
	Problems []string `json:"problems,omitempty"`
}

// ExtractLimits returns the value for LeaderStatus.Limits. It includes maxAtRiskUsd only if that key is set.
func ExtractLimits(cfg *config.Config) map[string]string {
	limits := map[string]string{
		"timezone": cfg.Timezone.String(), "stopLossUsd": cfg.StopLossUSD.String(), "maxDrawdownUsd": cfg.MaxDrawdownUSD.String(),
		"pauseAfterFails": strconv.Itoa(cfg.PauseAfterFails), "maxCostPerDayUsd": cfg.MaxCostPerDayUSD.String(),
	}
	if !cfg.StopLossCapsExposure {
		limits["maxAtRiskUsd"] = cfg.MaxAtRiskUSD.String()
	}
	return limits
}

// LoadEffectiveConfig returns cfg with the limits of the running service, if there is one: flags, environment variables or a
// rejected reload can make those differ from the file's. It also sets them on l.
func LoadEffectiveConfig(ctx context.Context, l *ledger.Ledger, cfg *config.Config) (_ *config.Config, running bool, err error) {
	if running, err = l.Fleet.IsServiceRunning(ctx); !running {
		return cfg, false, err
	}
	leaderStatus, err := ReadLeaderStatus(ctx, l)
	if err != nil {
		return nil, true, err
	}
	for key, value := range leaderStatus.Limits {
		if cfg, err = cfg.WithValue(key, value); err != nil {
			return nil, true, err
		}
	}
	if _, isSet := leaderStatus.Limits["maxAtRiskUsd"]; !isSet && len(leaderStatus.Limits) > 0 { // With has made cfg a copy
		cfg.StopLossCapsExposure, cfg.MaxAtRiskUSD = true, cfg.MaxCostPerDayUSD
	}
	l.Fleet.SetConfig(cfg)
	return cfg, true, nil
}

// PublishLeaderStatus stores the leader's status.
func PublishLeaderStatus(ctx context.Context, l *ledger.Ledger, b LeaderStatus) error {
	return kv.Set(ctx, l.DB, leaderStatusKey, b)
}
