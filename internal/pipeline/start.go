package pipeline

import (
	"context"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/dispatch"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

// addActivities fills in admission's markets, and returns the pause that the known FAILs will cause once they are final.
func (l *Leader) addActivities(admission *dispatch.State, activities []status.Activity) risk.Pause {
	breaker := admission.Breaker
	for _, a := range activities {
		if a.Failing {
			breaker.Record(admission.Limits, admission.Now, market.Fail, a.LossUSD.Neg())
		}
	}
	for _, report := range l.pipeline.Index.Reports() {
		m := dispatch.Market{Name: report.Market, IsReservable: report.IsReservable(admission.Now), IsHealthy: report.IsHealthy()}
		if !report.OnlyGas {
			m.FundsUSD = report.FundsUSD
		}
		for _, a := range activities {
			if a.Market == m.Name && a.State.InFlight() {
				m.InFlightCount++
			}
			if a.Market == m.Name && (a.State == ledger.Reserving || a.Since.After(report.ScannedAt.Add(-report.Duration))) {
				m.PendingStakeUSD = m.PendingStakeUSD.Add(a.StakeUSD)
			}
		}
		admission.Markets = append(admission.Markets, m)
	}
	return breaker.Pause
}

// startAttempts starts the best-ranked prompts that admission allows. Nothing reserved is ever queued.
func (l *Leader) startAttempts(ctx context.Context, admission *dispatch.State) error {
	p := l.pipeline
	ranked := p.Evaluator.NewRankedIterator()
	// unvisitedCount counts the prompts with an approval request that the iteration has yet to reach.
	for unvisitedCount := l.reservations.Count(); admission.Exposure.InFlight < admission.Limits.MaxConcurrent && (unvisitedCount > 0 || l.reservations.CanRequestMore()); {
		decision, found := ranked.Next()
		if !found {
			break
		}
		prompt, holdUSD := decision.Prompt, decision.Quote.HoldUSD
		isRequested := l.reservations.IsRequested(prompt.Key())
		if !isRequested && !l.reservations.CanRequestMore() {
			continue
		}
		if _, err := admission.Admit(&decision, holdUSD); err != nil {
			admission.ExcludeSimilar(ranked, &decision, err)
			l.recordRefusal(err, holdUSD)
			continue
		}
		if !ranked.Revalidate() {
			continue
		}
		if isRequested {
			unvisitedCount--
		}
		checkHasPassed, checkIsRunning := l.preflight.Check(ctx, prompt)
		if !checkHasPassed || !l.opts.Prober.AreAvailable(decision.Quote.Models) {
			if checkHasPassed || checkIsRunning { // it keeps its slot meanwhile, so that a lower-ranked prompt does not take it
				admission.Exposure.InFlight++
			}
			continue
		}
		if isLimitReached, err := l.startIfApproved(ctx, admission, decision); isLimitReached || err != nil {
			return err
		}
	}
	return nil
}

func (l *Leader) startIfApproved(ctx context.Context, admission *dispatch.State, decision strategy.Decision) (isLimitReached bool, err error) {
	p, prompt := l.pipeline, decision.Prompt
	unpublished := p.Evaluator.DrainChangedDecision(prompt.Key()) // its ACCEPT must precede its other events
	p.publishDecisions(unpublished)
	l.recorder.record(ctx, unpublished)

	approvalState, err := l.reservations.Request(ctx, prompt, &decision.Quote)
	if approvalState == approvals.Denied {
		p.Index.Refuse(prompt, &market.Refusal{Reason: "denied", Detail: "the operator denied the reservation"})
		l.opts.WakeLoop()
	}
	if err != nil || approvalState != approvals.Allowed {
		return false, err
	}

	attempt, err := l.opts.Scheduler.StartAttempt(ctx, ledger.Plan{Prompt: *prompt, Quote: decision.Quote, Why: p.Evaluator.Explain(decision)})
	_, isOverLimit := errors.AsType[risk.Limit](err)
	_, isPaused := errors.AsType[risk.Pause](err)
	switch {
	case isOverLimit || isPaused: // a goal or another attempt has changed the ledger since it was read
		l.recordRefusal(err, decision.Quote.HoldUSD)
		return true, nil
	case errors.Is(err, ledger.ErrAttempted):
	case err != nil:
		return false, err
	default:
		p.Events.Publish(status.NewAttemptEvent(&attempt))
		admission.AddAttempt(&decision, decision.Quote.HoldUSD)
		l.status.MinRefusedHoldUSD = decimal.Zero
	}
	p.Index.MarkAttempted(prompt)
	l.reservations.Forget(prompt.Key())
	return false, nil
}

// recordRefusal keeps the limit in err, if any, for `status`.
func (l *Leader) recordRefusal(err error, holdUSD decimal.Decimal) {
	switch limit, _ := errors.AsType[risk.Limit](err); limit {
	case "", risk.Concurrency:
	case risk.DailyBudget:
		if l.status.MinRefusedHoldUSD.IsZero() || holdUSD.LessThan(l.status.MinRefusedHoldUSD) {
			l.status.MinRefusedHoldUSD = holdUSD
		}
	default:
		l.status.Binding = limit
	}
}
