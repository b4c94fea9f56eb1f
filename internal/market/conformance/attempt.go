package conformance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/executor"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

// Attempt is one attempt of an Agent. Reserve, Submit, GiveUp and Settle run the executor's steps up to a given point.
type Attempt struct {
	MarketAttempt market.Attempt
	// Progress is the latest result of the market's Follow.
	Progress market.Progress

	agent         *Agent
	t             *testing.T
	token         ledger.FencingToken
	budget        *recordingBudget
	safeTransfers map[string]market.Transfer
	// stored and storedAnswer cache the ledger's values.
	stored       ledger.Attempt
	storedAnswer string
	// solution is what the solver returns. While it is empty, the solver fails.
	solution string
	// refusal is the market.ErrRefused that the market returned during the current runUntil.
	refusal error
}

// executorBackend is the executor's Store, Solver and Approver for an Attempt.
type executorBackend struct{ *Attempt }

var errNoSolution = errors.New("the test has not provided an answer")

func (b executorBackend) Record() executor.Record { return b.stored.ToRecord(b.storedAnswer) }

func (b executorBackend) Apply(ctx context.Context, update executor.Update) (err error) {
	b.stored, err = b.agent.Ledger.AdvanceAttempt(ctx, b.token, update)
	require.NoError(b.t, err)
	b.storedAnswer = cmp.Or(update.Answer, b.storedAnswer)
	return nil
}

func (b executorBackend) BeginExecuting(ctx context.Context) error {
	return b.Apply(ctx, executor.Update{State: executor.Executing})
}

func (b executorBackend) Solve(context.Context, executor.Task) (executor.Solution, error) {
	if b.solution == "" {
		return executor.Solution{}, errNoSolution
	}
	return executor.Solution{Answer: b.solution}, nil
}

func (executorBackend) RequestApproval(context.Context, string) (executor.Approval, error) {
	return executor.Approval{IsAllowed: true}, nil
}

func (executorBackend) WithdrawApproval(context.Context) error { return nil }

func (at *Attempt) newExecutor() *executor.Executor {
	backend := executorBackend{at}
	return &executor.Executor{
		Market: checkedMarket{at.agent.Market, at}, Attempt: at.MarketAttempt, Store: backend, Solver: backend, Approver: backend,
		VerdictTimeout: func() time.Duration { return time.Hour }, CountEarlierAttempts: func() int { return 0 }, OnRejected: func() {},
	}
}

// runUntil runs steps, without their waits, until condition holds, the attempt ends, or the market refuses a call.
func (at *Attempt) runUntil(description string, condition func() bool) (refusal error) {
	at.t.Helper()
	at.refusal = nil
	e := at.newExecutor()
	retryUntil(at.t, description, func() (bool, error) {
		if at.stored.State == executor.Ended {
			return true, nil
		}
		if _, err := e.Step(at.t.Context()); err != nil && !errors.Is(err, errNoSolution) {
			return false, err
		}
		return at.refusal != nil || condition(), nil
	})
	return at.refusal
}

func (at *Attempt) runUntilStage(stages ...market.Stage) (refusal error) {
	at.t.Helper()
	return at.runUntil("the attempt is "+string(stages[0]), func() bool { return slices.Contains(stages, at.Progress.Stage) })
}

// Reserve runs the attempt until it is Held or Decided, and has the harness fund an offer. Its error is a refusal.
func (at *Attempt) Reserve() error {
	at.t.Helper()
	if err := at.runUntilStage(market.Held, market.Offered, market.Decided); err != nil || at.Progress.Stage != market.Offered {
		return err
	}
	at.agent.harness.Fund(at.MarketAttempt.Prompt.ID)
	return at.runUntilStage(market.Held, market.Decided)
}

// Submit makes the solver return answer, and runs the attempt until it is Submitted or Decided. Its error is a refusal.
func (at *Attempt) Submit(answer string) error {
	at.t.Helper()
	at.solution = answer
	return at.runUntilStage(market.Submitted, market.Decided)
}

// GiveUp gives up as result, and runs the attempt until it is Decided or Unreserved. Its error is a refusal.
func (at *Attempt) GiveUp(result market.Result) error {
	at.t.Helper()
	require.NoError(at.t, at.newExecutor().GiveUp(at.t.Context(), result, "the test gave up"))
	return at.runUntilStage(market.Decided, market.Unreserved)
}

// Settle runs the attempt until it ends, checks that the ledger has booked the market's transfers, and returns the ledger's result.
func (at *Attempt) Settle() market.Result {
	at.t.Helper()
	e := at.newExecutor()
	retryUntil(at.t, "the attempt has ended", func() (_ bool, err error) {
		if at.stored.State != executor.Ended {
			_, err = e.Step(at.t.Context())
		}
		return at.stored.State == executor.Ended, err
	})
	var netUSD decimal.Decimal
	for _, transfer := range at.safeTransfers {
		netUSD = netUSD.Add(transfer.USD())
	}
	require.Equal(at.t, netUSD.String(), at.stored.NetUSD().String(), "the attempt's net in the ledger")
	return at.stored.Result
}

// RequirePaid settles the attempt, and checks that it received its reward and its bond.
func (at *Attempt) RequirePaid() {
	at.t.Helper()
	require.Equal(at.t, market.Pass, at.Settle(), at.Progress.Detail)
	require.Equal(at.t, at.MarketAttempt.Prompt.RewardUSD.String(), at.SumTransfers(market.Reward).String())
	require.Equal(at.t, at.SumTransfers(market.BondStaked).Neg().String(), at.SumTransfers(market.BondReturned).String())
}

// Follow updates Progress, without running a step.
func (at *Attempt) Follow() error {
	at.t.Helper()
	_, err := checkedMarket{at.agent.Market, at}.Follow(at.t.Context(), at.MarketAttempt)
	return err
}

// FollowUntil calls Follow until condition accepts Progress.
func (at *Attempt) FollowUntil(description string, condition func(market.Progress) bool) {
	at.t.Helper()
	retryUntil(at.t, description, func() (bool, error) {
		if err := at.Follow(); err != nil {
			return false, err
		}
		isDone := condition(at.Progress)
		require.True(at.t, isDone || !at.Progress.Final, "the attempt was final before %s: %+v", description, at.Progress)
		return isDone, nil
	})
}

// SumTransfers returns the total Amount of the safe transfers of one kind.
func (at *Attempt) SumTransfers(kind market.TransferKind) (sum decimal.Decimal) {
	for _, transfer := range at.safeTransfers {
		if transfer.Kind == kind {
			sum = sum.Add(transfer.Amount)
		}
	}
	return sum
}

// failOver moves the attempt to a new adapter, as a fleet does when a node hangs. It returns the old node's adapter and market.Attempt.
func (at *Attempt) failOver() (market.Market, market.Attempt) {
	at.t.Helper()
	oldMarket, oldAttempt := at.agent.Market, at.MarketAttempt
	at.t.Cleanup(func() { require.NoError(at.t, oldMarket.Close()) })
	at.agent.openMarket()
	account, err := at.agent.Ledger.OpenAccount(at.t.Context(), ledger.AccountSpec{ID: at.budget.ID(), Kind: ledger.AttemptAccount})
	require.NoError(at.t, err)
	at.token.Epoch++
	at.budget = &recordingBudget{BudgetAccount: account, authorizedUSD: at.budget.authorizedUSD}
	at.MarketAttempt.Budget = at.budget
	return oldMarket, oldAttempt
}
