package strategy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
)

// Explain describes how each number of a decision was derived, one per line. Call it before the evaluator next decides or learns.
func (d *Evaluator) Explain(decision Decision) []string {
	q := decision.Quote
	var lines []string
	if len(q.Models) > 0 {
		lines = append(lines, "plan: "+strings.Join(q.Models, ", then if the check fails "))
	}
	lines = slices.Concat(lines, q.Formula(), d.pricer.Explain(decision.Prompt, d.current.Now))
	if price := d.current.price.perDollar; price > 0 {
		lines = append(lines, fmt.Sprintf("the budget is tight: a dollar kept for later today is expected to earn %s, and plans are weighed net of that",
			format.USD(decimal.NewFromFloat(price))))
	} else {
		lines = append(lines, "the budget is loose, so plans are weighed by their profit alone")
	}
	return append(lines, decision.String())
}

// String is the decision in a line that is safe to print: "SKIP below_minimum_reward: minimumRewardUsd is $1.00".
func (d Decision) String() string {
	text := strings.TrimSpace(d.Verdict() + " " + d.Reason)
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return format.SanitizeLine(text, 400)
}

// logPacingAdvice suggests PACED, once, when another strategy has exhausted the budget early in the day.
func (d *Evaluator) logPacingAdvice() {
	const minTimeLeft, exhaustedFraction = 4 * time.Hour, 0.05
	current := &d.current
	left := current.DayEnd.Sub(current.Now)
	best, found := d.ranked.Min()
	if d.pacingAdviceLogged || d.strategy == config.Paced || left < minTimeLeft || !found {
		return
	}
	spent := current.BudgetLeftUSD.LessThan(d.cfg.MaxCostPerDayUSD.Mul(decimal.NewFromFloat(exhaustedFraction)))
	if !spent || !best.entry.loadQuote().HoldUSD.GreaterThan(current.BudgetLeftUSD) {
		d.budgetExhaustedAt = time.Time{}
		return
	}
	// The holds of running attempts are mostly released, so a brief shortage is ignored.
	if d.budgetExhaustedAt.IsZero() {
		d.budgetExhaustedAt = current.Now
	}
	if current.Now.Sub(d.budgetExhaustedAt) >= minExhaustedDuration {
		d.pacingAdviceLogged = true
		d.log.Warn().Msgf("%s has spent today's budget with %.0f hours to go: `strategy: PACED` would keep it for the day's best prompts",
			d.strategy, left.Hours())
	}
}

const minExhaustedDuration = 10 * time.Second

// errorLimiter rate-limits the logging of errors.
type errorLimiter struct {
	lastMessage string
	loggedAt    time.Time
}

// allow reports whether to log text: a new message after a second, the same one after ten minutes.
func (c *errorLimiter) allow(text string, now time.Time) bool {
	wait := time.Second
	if text == c.lastMessage {
		wait = 10 * time.Minute
	}
	if c.lastMessage != "" && now.Sub(c.loggedAt) < wait {
		return false
	}
	c.lastMessage, c.loggedAt = text, now
	return true
}
