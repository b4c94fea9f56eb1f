package ledger

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/executor"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// State is the executor's state, which the ledger stores.
type State = executor.State

// The states.
const (
	Reserving  = executor.Reserving
	Offered    = executor.Offered
	Executing  = executor.Executing
	Submitting = executor.Submitting
	GivingUp   = executor.GivingUp
	Verifying  = executor.Verifying
	WrittenOff = executor.WrittenOff
	Ended      = executor.Ended
)

const (
	inFlightStates   = `'reserving', 'executing', 'submitting', 'giving_up'`
	unfinishedStates = inFlightStates + `, 'offered', 'verifying', 'written_off'`
)

// Attempt is one attempt to earn a prompt's reward. GetTexts returns its prompt and answer.
type Attempt struct {
	ID       int64  `json:"id"`
	Market   string `json:"market"`
	PromptID string `json:"promptId"`
	TaskID   string `json:"taskId,omitempty"`
	Category string `json:"category"`

	State State `json:"state"`
	// Result is empty until the attempt is written off or ended.
	Result market.Result `json:"result,omitempty"`
	// Detail describes why it gave up, or how it ended.
	Detail string `json:"detail,omitempty"`
	// GaveUp is the result to record once the agent has stopped trying: FAIL for no submittable answer, and VOID for a refused
	// reservation, a parked model or a denial.
	GaveUp market.Result `json:"gaveUp,omitempty"`
	// SubmitAllowed marks a bonded attempt whose reservation the operator approved, which covers its submission.
	SubmitAllowed bool `json:"submitAllowed,omitempty"`

	StartedAt time.Time `json:"startedAt"`
	// ChangedAt is the time of the last state transition.
	ChangedAt time.Time `json:"changedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`

	Quote pricing.Quote `json:"quote"`
	// Why explains the quote's numbers.
	Why   []string      `json:"why,omitempty"`
	Tries []pricing.Try `json:"tries,omitempty"`

	RewardUSD decimal.Decimal `json:"rewardUsd"`
	// PendingUSD is a reward that is mined and not yet safe. It counts toward nothing.
	PendingUSD decimal.Decimal `json:"pendingUsd"`
	// BondOutUSD is the bond that was staked and has not been returned.
	BondOutUSD   decimal.Decimal `json:"bondOutUsd"`
	ForfeitedUSD decimal.Decimal `json:"forfeitedUsd"`
	// CountedUSD is the net already recorded in the breaker.
	CountedUSD decimal.Decimal `json:"countedUsd"`

	// CostUSD and InferenceUSD are stored in the attempt's account.
	CostUSD      decimal.Decimal `json:"-"`
	InferenceUSD decimal.Decimal `json:"-"`
	paidModels   []string
}

func (a *Attempt) copyCosts(h *hold) {
	a.CostUSD, a.InferenceUSD, a.paidModels = h.SpentUSD, h.InferenceUSD, h.PaidModels
}

// ToRecord returns the executor's view of the attempt, whose stored answer is answer.
func (a *Attempt) ToRecord(answer string) executor.Record {
	return executor.Record{State: a.State, ChangedAt: a.ChangedAt, GaveUp: a.GaveUp, Answer: answer, PendingUSD: a.PendingUSD}
}

// NetUSD is the reward, less the costs and a lost bond.
func (a *Attempt) NetUSD() decimal.Decimal { return a.RewardUSD.Sub(a.CostUSD).Sub(a.ForfeitedUSD) }

// Models lists the models tried, in order.
func (a *Attempt) Models() []string {
	if len(a.Tries) == 0 { // its run has not finished
		return append([]string{}, a.paidModels...)
	}
	models := make([]string, len(a.Tries))
	for i, try := range a.Tries {
		models[i] = try.Model
	}
	return models
}

// AttemptAccountID returns the ID of an attempt's account.
func AttemptAccountID(id int64) string { return "attempt/" + strconv.FormatInt(id, 10) }

type attemptRow struct {
	Attempt
	hold hold
}

const selectAttempts = `SELECT summary, hold FROM attempts JOIN purses ON purses.id = 'attempt/' || attempts.id`

func (r *attemptRow) columns() []any {
	return []any{database.AsJSON(&r.Attempt), database.AsJSON(&r.hold)}
}

func (r *attemptRow) toAttempt() Attempt {
	r.copyCosts(&r.hold)
	return r.Attempt
}

// GetAttempt reads one attempt.
func (l *Ledger) GetAttempt(ctx context.Context, id int64) (Attempt, error) {
	row, err := database.QueryRow(ctx, l.DB, (*attemptRow).columns, selectAttempts+` WHERE attempts.id = $1`, id)
	return row.toAttempt(), err
}

// ForEachAttempt calls visit for every attempt, oldest first.
func (l *Ledger) ForEachAttempt(ctx context.Context, visit func(Attempt) error) error {
	return l.ForEachAttemptBetween(ctx, 1, math.MaxInt64, visit)
}

// ForEachAttemptBetween calls visit for the attempts from firstID to lastID inclusive, oldest first.
func (l *Ledger) ForEachAttemptBetween(ctx context.Context, firstID, lastID int64, visit func(Attempt) error) error {
	newestID, err := l.LastAttemptID(ctx)
	if err != nil {
		return err
	}
	return database.ScanPages(ctx, l.DB, (*attemptRow).columns, func(row attemptRow) error { return visit(row.toAttempt()) },
		selectAttempts+` WHERE attempts.id BETWEEN $1 AND $2 ORDER BY attempts.id`, max(firstID, 1), min(lastID, newestID))
}

// ListAttemptsBefore lists at most limit attempts with IDs below beforeID, newest first. 0 starts at the newest.
func (l *Ledger) ListAttemptsBefore(ctx context.Context, beforeID int64, limit int) ([]Attempt, error) {
	return queryAttempts(ctx, l.DB, `attempts.id < $1 ORDER BY attempts.id DESC LIMIT $2`, cmp.Or(beforeID, math.MaxInt64), limit)
}

// ListUnfinished lists the attempts that may still move money, oldest first.
func (l *Ledger) ListUnfinished(ctx context.Context) ([]Attempt, error) {
	return queryAttempts(ctx, l.DB, `state IN (`+unfinishedStates+`) ORDER BY attempts.id`)
}

func listInFlight(ctx context.Context, q database.Querier) ([]Attempt, error) {
	return queryAttempts(ctx, q, `state IN (`+inFlightStates+`)`)
}

func queryAttempts(ctx context.Context, q database.Querier, condition string, args ...any) (attempts []Attempt, err error) {
	err = database.ForEachRow(ctx, q, (*attemptRow).columns, func(row attemptRow) error { attempts = append(attempts, row.toAttempt()); return nil },
		selectAttempts+` WHERE `+condition, args...)
	return attempts, err
}

// LastAttemptID returns the newest attempt's ID, or 0. IDs start at 1 and have no gaps.
func (l *Ledger) LastAttemptID(ctx context.Context) (int64, error) {
	return database.QueryRow(ctx, l.DB, database.SingleColumn[int64], `SELECT COALESCE(MAX(id), 0) FROM attempts`)
}

// AttemptTexts holds an attempt's large fields.
type AttemptTexts struct {
	Prompt market.Prompt
	// Answer is empty until there is a submittable one.
	Answer string
}

// GetTexts reads an attempt's prompt and answer.
func (l *Ledger) GetTexts(ctx context.Context, id int64) (AttemptTexts, error) {
	columns := func(t *AttemptTexts) []any { return []any{database.AsJSON(&t.Prompt), database.AsJSON(&t.Answer)} }
	return database.QueryRow(ctx, l.DB, columns, `SELECT prompt, answer FROM attempt_texts WHERE attempt_id = $1`, id)
}

// FindAttempted returns the subset of promptKeys that have an attempt.
func (l *Ledger) FindAttempted(ctx context.Context, promptKeys []string) (map[string]bool, error) {
	const batchSize = 64
	found := map[string]bool{}
	for keys := range slices.Chunk(promptKeys, batchSize) {
		args := make([]any, len(keys))
		for i, key := range keys {
			args[i] = database.SanitizeText(key)
		}
		stored, err := database.QueryRows(ctx, l.DB, database.SingleColumn[string],
			`SELECT prompt_key FROM attempts WHERE prompt_key IN `+database.FormatPlaceholders(1, len(keys)), args...)
		if err != nil {
			return found, err
		}
		for _, key := range stored {
			found[key] = true
		}
	}
	return found, nil
}

// CountUnfinished counts the attempts that may still move money.
func CountUnfinished(ctx context.Context, q database.Querier) (int, error) {
	return database.QueryRow(ctx, q, database.SingleColumn[int], `SELECT COUNT(*) FROM attempts WHERE state IN (`+unfinishedStates+`)`)
}
