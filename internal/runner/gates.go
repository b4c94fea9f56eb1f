package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/internal/secret"
)

// maxOutputBytes caps the command or gate output that is sent to the model.
const maxOutputBytes = 8 << 10

// gate is one acceptance check.
type gate struct {
	name    string
	timeout time.Duration
	// check fills in Pass, Output and Changes. Its error means that the gate could not be run.
	check func(ctx context.Context, timeout time.Duration) (record.Gate, error)
}

func (r *run) runGate(ctx context.Context, index int) error {
	g := r.gates[index]
	r.reportPhase(Checking, g.name)
	meter, err := r.openMeter(ctx, g.timeout)
	if err != nil {
		return err
	}
	result, checkErr := g.check(ctx, meter.timeout)
	result.Duration, result.CostUSD, err = meter.close(ctx)
	if err != nil {
		return err
	}
	if checkErr != nil { // It says nothing about the answer, so the run does not end and the gate is retried.
		return fmt.Errorf("%s could not be run: %w", g.name, checkErr)
	}
	result.Name, result.Last = g.name, index == len(r.gates)-1
	return r.appendEvent(ctx, record.Event{Gate: &result})
}

// machineFaults are the errors that neither a model nor its answer can cause or fix.
var machineFaults = []error{
	sandbox.ErrUnavailable, sandbox.ErrDiskFull, sandbox.ErrKilled,
	syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EIO, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM,
}

func isMachineFault(err error) bool {
	return slices.ContainsFunc(machineFaults, func(fault error) bool { return errors.Is(err, fault) })
}

// formatGateReport returns the message that reports verdict to the model.
func formatGateReport(verdict *record.Gate) string {
	if verdict.Pass {
		return "Every check passes now. If the work is complete, say so in one line."
	}
	return fmt.Sprintf("This check fails: %s\n\n%s", verdict.Name, redactAndTruncate(verdict.Output, maxOutputBytes))
}

// redactAndTruncate redacts text and truncates its middle to fit maxBytes. It keeps more of the tail, where failures are summarized.
func redactAndTruncate(text string, maxBytes int) string {
	text = secret.Redact(text) // before truncation, which could split a secret
	if len(text) <= maxBytes {
		return text
	}
	row, tail := text[:maxBytes/4], text[len(text)-maxBytes*3/4:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes omitted]\n%s", row, len(text)-len(row)-len(tail), tail), "")
}

// toolTimeMeter charges the run's budget for the duration of a command or a check.
type toolTimeMeter struct {
	account      *ledger.BudgetAccount
	usdPerMinute decimal.Decimal
	charge       ledger.Charge
	// timeout is the duration that the held amount pays for.
	timeout time.Duration
	start   time.Time
}

// openMeter holds the cost of timeout, or of the part of it that the budget covers.
func (r *run) openMeter(ctx context.Context, timeout time.Duration) (*toolTimeMeter, error) {
	m := &toolTimeMeter{account: r.account, usdPerMinute: r.Config().Run.ToolUSDPerMinute, timeout: timeout}
	if m.usdPerMinute.IsPositive() {
		call := ledger.Call{Kind: ledger.Tools, Model: "sandbox", MinUSD: m.computeCost(min(time.Second, timeout)), MaxUSD: m.computeCost(timeout)}
		var err error
		m.charge, err = r.account.OpenCall(ctx, call)
		if r.isReserved() && err != nil && !errors.Is(err, risk.CostCap) {
			return nil, err
		} else if err != nil {
			return nil, endIfOverBudget(err)
		}
		paidFor := m.charge.WorstUSD.Mul(millisecondsPerMinute).Div(m.usdPerMinute).Floor()
		m.timeout = min(timeout, time.Duration(paidFor.IntPart())*time.Millisecond)
	}
	m.start = time.Now()
	return m, nil
}

var millisecondsPerMinute = decimal.NewFromInt(time.Minute.Milliseconds())

// computeCost charges per millisecond, and rounds up to 9 decimal places.
func (m *toolTimeMeter) computeCost(d time.Duration) decimal.Decimal {
	return m.usdPerMinute.Mul(decimal.NewFromInt(d.Milliseconds())).Div(millisecondsPerMinute).RoundUp(9)
}

func (m *toolTimeMeter) close(ctx context.Context) (elapsed time.Duration, costUSD decimal.Decimal, err error) {
	elapsed = time.Since(m.start)
	if !m.usdPerMinute.IsPositive() {
		return elapsed, decimal.Zero, nil
	}
	bill := ledger.Bill{CostUSD: decimal.Min(m.computeCost(elapsed), m.charge.WorstUSD), Note: elapsed.Round(time.Millisecond).String()}
	return elapsed, bill.CostUSD, m.account.CloseCall(ctx, m.charge, bill, nil)
}

// sumCosts returns the total cost of the entries that include accepts.
func sumCosts(entries []ledger.Entry, include func(ledger.Entry) bool) (usd decimal.Decimal) {
	for _, entry := range entries {
		if include(entry) {
			usd = usd.Sub(entry.USD())
		}
	}
	return usd
}
