// Package doctor checks an agent's dependencies without spending anything, and reports how to fix each failure.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/notify"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/wallet"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// checkTimeout is the deadline for all checks, which run concurrently.
const checkTimeout = time.Minute

// Status is the outcome of a check.
type Status string

// The statuses. The agent can work in spite of a warning.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is the result of one check. Unless Status is OK, Detail includes the fix.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

func newFinding(check string, status Status, format string, args ...any) Finding {
	return Finding{check, status, fmt.Sprintf(format, args...)}
}

// findingFromError returns a Fail finding if err is not nil, and otherwise an OK finding with detail.
func findingFromError(check, detail string, err error) Finding {
	if err != nil {
		return Finding{check, Fail, err.Error()}
	}
	return Finding{check, OK, detail}
}

// RunChecks runs every check. configErr is the error, if any, from reading the files and variables that cfg references.
func RunChecks(ctx context.Context, cfg *config.Config, configErr error) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	findings := []Finding{findingFromError("config", "valid", configErr)}
	for _, warning := range cfg.Warnings {
		findings = append(findings, Finding{"config", Warn, warning})
	}
	findings = append(findings, checkSecretFiles(cfg)...)

	deps := chain.Deps{Log: zerolog.Nop()}
	var running bool
	switch l, err := ledger.Open(ctx, ledger.Options{Config: cfg}); {
	case errors.Is(err, database.ErrNoLedger):
		findings = append(findings, findingFromError("ledger", "none yet; the first start makes it", checkWritable(cfg.DataDir)))
	case err != nil:
		findings = append(findings, findingFromError("ledger", "", err))
	default:
		defer func() { _ = l.Close() }() // it was only read
		deps.Ledger = l
		running, err = l.Fleet.IsServiceRunning(ctx)
		findings = append(findings, findingFromError("ledger", l.Kind()+", at "+l.DB.Location, err))
	}
	if !running {
		findings = append(findings, checkListenAddress(ctx, cfg))
	}
	if cfg.Wallet != (config.Wallet{}) || slices.ContainsFunc(cfg.Markets, func(m config.Market) bool { return m.Kind.IsBuiltIn() && m.Kind != config.PracticeMarket }) {
		var err error
		deps.Key, err = wallet.Load(cfg.Wallet)
		findings = append(findings, findingFromError("wallet", deps.Wallet().Hex(), err))
	}

	checks := []func() []Finding{checkSandbox}
	for _, model := range cfg.Models {
		checks = append(checks, func() []Finding {
			if model.BaseURL == "" && model.Provider != config.PracticeProvider {
				return []Finding{{"model " + model.Name, Fail, "its URL cannot be read; set what baseUrlEnv or baseUrlFile names"}}
			}
			note, err := llm.Diagnose(ctx, model)
			return []Finding{findingFromError("model "+model.Name, note, err)}
		})
	}
	for _, m := range cfg.Markets {
		checks = append(checks, func() []Finding { return checkMarket(ctx, cfg, m, deps) })
	}
	return append(findings, runConcurrently(checks)...)
}

// SendTestAlerts sends a test alert to each destination.
func SendTestAlerts(ctx context.Context, cfg *config.Config) (findings []Finding) {
	trials, err := notify.SendTestAlert(ctx, cfg)
	if err != nil {
		return []Finding{{"notify", Fail, err.Error()}}
	}
	for _, trial := range trials {
		if trial.OK {
			findings = append(findings, findingFromError("notify", trial.Destination+" took a test alert", nil))
		} else {
			findings = append(findings, Finding{"notify", Fail, trial.Destination + ": " + trial.Problem})
		}
	}
	return findings
}

// runConcurrently runs checks concurrently, so that one that hangs delays no other, and returns the findings in order.
func runConcurrently(checks []func() []Finding) []Finding {
	results := make([][]Finding, len(checks))
	var group sync.WaitGroup
	for i, runCheck := range checks {
		group.Go(func() { results[i] = runCheck() })
	}
	group.Wait()
	return slices.Concat(results...)
}

func checkSecretFiles(cfg *config.Config) (findings []Finding) {
	const worldReadable = 0o004
	for _, path := range cfg.SecretFiles() {
		if info, err := os.Stat(path); err == nil && path != cfg.Source && runtime.GOOS != "windows" && info.Mode()&worldReadable != 0 {
			findings = append(findings, newFinding("secrets", Warn, "every user of this machine can read %s; run chmod 600 on it", path))
		}
	}
	return findings
}

// checkWritable checks that dir, or its nearest existing ancestor, is writable.
func checkWritable(dir string) error {
	probe, err := os.CreateTemp(dir, ".autoagent-doctor-*")
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
		return checkWritable(filepath.Dir(dir))
	case err != nil:
		return fmt.Errorf("cannot write in %s (%w); fix its permissions, or set dataDir", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func checkListenAddress(ctx context.Context, cfg *config.Config) Finding {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen)
	switch {
	case err == nil:
		return findingFromError("listen", cfg.Listen+" is free", listener.Close())
	case cfg.IsSet("listen"):
		return newFinding("listen", Fail, "%v; set listen to a free address", err)
	}
	return newFinding("listen", Warn, "%v; set listen to a free address, so that Prometheus finds /metrics", err)
}

// checkSandbox warns rather than fails, since the agent skips the prompts that it cannot check.
func checkSandbox() []Finding {
	if err := sandbox.CheckAvailable(); err != nil {
		return []Finding{newFinding("sandbox", Warn, "work that runs code is skipped: %v", err)}
	}
	if err := verifier.CheckRunnable(market.Check{Kind: market.CheckPython}); err != nil {
		return []Finding{newFinding("sandbox", Warn, "it runs commands, but prompts with Python checks are skipped: %v", err)}
	}
	return []Finding{{"sandbox", OK, "it runs commands and Python checks"}}
}
