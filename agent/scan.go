package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"uuid"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

// Finding is one prompt's decision.
type Finding struct {
	strategy.Decision
	evaluator *strategy.Evaluator
}

// Why explains the decision's numbers.
func (f *Finding) Why() []string { return f.evaluator.Explain(f.Decision) }

// Scan scans each market once. It spends nothing and needs no key. If a market cannot be read,
// it returns the error with the other markets' findings.
func Scan(ctx context.Context, opts Options) ([]Finding, error) {
	d, err := openDependencies(ctx, opts, readOnlyMode)
	if err != nil {
		return nil, err
	}
	defer d.close()
	err = d.scanOnce(ctx)
	findings := make([]Finding, 0, d.pipeline.Evaluator.OpenCount())
	for decision := range d.pipeline.Evaluator.Decisions() {
		findings = append(findings, Finding{decision, d.pipeline.Evaluator})
	}
	return findings, err
}

func (d *dependencies) scanOnce(ctx context.Context) (err error) {
	for _, report := range d.pipeline.NewScanner().ScanAll(ctx) {
		if report.Err != nil {
			err = errors.Join(err, fmt.Errorf("market %s: %w", report.Market, report.Err))
		} else {
			err = errors.Join(err, d.pipeline.ApplyScan(ctx, report))
		}
	}
	return errors.Join(err, d.decideAll(ctx))
}

func (d *dependencies) decideAll(ctx context.Context) error {
	state, err := d.pipeline.ReadLedgerState(ctx, nil)
	if err == nil {
		d.pipeline.Evaluator.UpdateDecisions(state.AgentState, nil)
	}
	return err
}

// Trial is what the agent would submit for a prompt.
type Trial struct {
	Decision strategy.Decision
	// Answer is the last one given. If it is not Submittable, Reason says why.
	Answer      string
	Submittable bool
	Reason      string
	Tries       []pricing.Try
	RunID       string
	CostUSD     decimal.Decimal
}

// Try executes and checks one open prompt within the budget, and reserves and submits nothing.
// name is the prompt's ID, market/ID, or its pack's task ID.
func Try(ctx context.Context, opts Options, name string) (Trial, error) {
	d, err := openDependencies(ctx, opts, tryMode)
	if err != nil {
		return Trial{}, err
	}
	defer d.close()
	scanErr := d.scanOnce(ctx)
	for decision := range d.pipeline.Evaluator.Decisions() {
		p := decision.Prompt
		if name != "" && slices.Contains([]string{p.ID, p.Market + "/" + p.ID, "PROMPT://" + p.ID, p.TaskID}, name) {
			return d.tryPrompt(ctx, decision)
		}
	}
	return Trial{}, cmp.Or(scanErr, fmt.Errorf("open prompt %q: %w; `autoagent scan` lists them", name, database.ErrNotFound))
}

func (d *dependencies) tryPrompt(ctx context.Context, decision strategy.Decision) (Trial, error) {
	if p := decision.Prompt; p.NeedsTriage && p.Category == "" && p.Refusal == nil {
		if _, err := d.pipeline.Classifier.Classify(ctx, p); err != nil {
			return Trial{}, fmt.Errorf("triage: %w", err)
		}
		d.pipeline.RescreenPrompt(ctx, p.Key())
		if err := d.decideAll(ctx); err != nil {
			return Trial{}, err
		}
		decision, _ = d.pipeline.Evaluator.FindDecision(p.Key())
	}
	prompt, trial := decision.Prompt, Trial{Decision: decision, RunID: "try-" + uuid.New().String()[:8]}
	if prompt.Refusal != nil {
		return trial, fmt.Errorf("the agent would submit nothing for this prompt (%s): %s", prompt.Refusal.Reason, prompt.Refusal.Detail)
	}
	account, err := d.ledger.OpenAccount(ctx, ledger.AccountSpec{ID: trial.RunID, Kind: ledger.TryAccount})
	if err != nil {
		return trial, err
	}
	task := runner.Task{RunID: trial.RunID, Prompt: *prompt, Models: decision.Quote.Models, Account: account, Deadline: prompt.Due(time.Now())}
	solution, err := d.newEngine().Solve(ctx, task)
	if err := errors.Join(err, account.Release(ctx)); err != nil {
		return trial, err
	}
	trial.Answer, trial.Submittable, trial.Reason, trial.Tries = solution.Answer, solution.Submittable, solution.Reason, solution.Tries
	trial.CostUSD, err = account.ReadSpentUSD(ctx)
	return trial, err
}
