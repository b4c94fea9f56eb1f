package taskmarket

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/market"
)

// record is the persisted state of an attempt. Each write is stored in it before it is sent.
type record struct {
	// FirstBlock is the earliest block that can contain a transfer of this attempt. It is zero until Reserve.
	FirstBlock uint64 `json:"firstBlock"`
	GaveUp     bool   `json:"gaveUp,omitempty"`

	Claim   *relayedWrite `json:"claim,omitempty"`
	Entry   *relayedWrite `json:"entry,omitempty"`
	Release *relayedWrite `json:"release,omitempty"`
	Settle  *relayedWrite `json:"settle,omitempty"`

	// Payouts are the transactions before NextSearchBlock that reference the task and pay the wallet.
	Payouts         []common.Hash `json:"payouts,omitempty"`
	NextSearchBlock uint64        `json:"searched,omitempty"`
	// Safe holds, by key, the transfers that can no longer be reorganised.
	Safe map[string]market.Transfer `json:"safe,omitempty"`
}

// attempt is the state of one market.Attempt for the duration of one call.
type attempt struct {
	*Market
	record
	marketAttempt market.Attempt
	wallet        common.Address

	// task and entry are the results of the last fetchTask: the task, and the wallet's submission to it, if any.
	task  *task
	entry *submission
}

type submission struct {
	WorkerAddress string
	RejectedAt    string
}

// load reads the attempt's record.
func (m *Market) load(ctx context.Context, marketAttempt market.Attempt) (*attempt, error) {
	if m.deps.Key == nil || m.deps.Ledger == nil {
		return nil, errors.New("taking a task needs a wallet; run `autoagent wallet new`")
	}
	if !taskIDPattern.MatchString(marketAttempt.Prompt.ID) {
		return nil, refusalError("the task has no usable id")
	}
	a := &attempt{Market: m, marketAttempt: marketAttempt, wallet: m.deps.Wallet()}
	_, err := kv.Get(ctx, m.deps.Ledger.DB, a.recordKey(), &a.record)
	if err != nil {
		return nil, fmt.Errorf("load attempt %s: %w", marketAttempt.Key, err)
	}
	return a, nil
}

// store runs write in a ledger transaction, and fails if another node has taken over the attempt. Nothing is sent or paid
// before it is stored, so this fences the previous owner.
func (a *attempt) store(ctx context.Context, write func(*database.Tx) error) error {
	return chain.NewAttemptOwner(a.marketAttempt).Budget.Pay(ctx, nil, write)
}

func (a *attempt) recordKey() string { return "taskmarket/attempt/" + a.marketAttempt.Key }

func (a *attempt) save(ctx context.Context) error {
	return a.store(ctx, func(tx *database.Tx) error { return kv.Set(ctx, tx, a.recordKey(), a.record) })
}

func (a *attempt) path(action string) string {
	return "/api/tasks/" + a.marketAttempt.Prompt.ID + action
}

// sign signs the API's canonical message for an action on the task.
func (a *attempt) sign(action string, details ...string) (string, error) {
	return signText(a.deps.Key, strings.Join(append([]string{"taskmarket:market", action, a.marketAttempt.Prompt.ID}, details...), ":"))
}

// getAsWallet sends a GET authenticated as the wallet, which bypasses the market's shared cache.
func (a *attempt) getAsWallet(ctx context.Context, path string, out any) error {
	signature, err := signText(a.deps.Key, "taskmarket:read:"+strings.ToLower(a.wallet.Hex()))
	if err != nil {
		return err
	}
	return a.api.get(ctx, path, http.Header{"X-Taskmarket-Caller-Address": {a.wallet.Hex()}, "X-Taskmarket-Caller-Signature": {signature}}, out)
}

// fetchTask fetches the task and, if withEntry is set, the wallet's submission to it.
func (a *attempt) fetchTask(ctx context.Context, withEntry bool) error {
	var t task
	err := a.getAsWallet(ctx, a.path(""), &t)
	gone := asAPIError(err).status == http.StatusNotFound || (err == nil && t.ID != a.marketAttempt.Prompt.ID)
	now := a.deps.Time()
	mayReappear := a.Claim != nil || (err != nil && !asAPIError(err).isAPIRejection())
	switch {
	case gone && (a.Entry.hasState(writeDone) || (mayReappear && now.Before(a.marketAttempt.Prompt.Deadline))):
		return errors.New("the task is temporarily missing from the API")
	case gone: // waiting for it to reappear cannot earn anything
		a.task, a.entry = &task{Status: statusCancelled, ExpiryTime: now}, nil
		return nil
	case err != nil:
		return fmt.Errorf("read the task: %w", err)
	}
	a.api.clock.localizeTask(&t)
	a.task, a.entry = &t, nil
	if !withEntry {
		return nil
	}
	var rows []submission
	if err := a.getAsWallet(ctx, a.path("/submissions"), &rows); err != nil && !asAPIError(err).isNotFound() {
		return fmt.Errorf("read the task's submissions: %w", err)
	}
	for _, row := range rows {
		if common.HexToAddress(row.WorkerAddress) == a.wallet {
			a.entry = &row
		}
	}
	return nil
}

// acquireKey permanently assigns key to owner unless it already has another owner, and reports whether owner holds it.
func (a *attempt) acquireKey(ctx context.Context, key, owner string) (acquired bool, err error) {
	err = a.store(ctx, func(tx *database.Tx) error {
		var holder string
		found, err := kv.Get(ctx, tx, key, &holder)
		acquired = !found || holder == owner
		if found || err != nil {
			return err
		}
		return kv.Set(ctx, tx, key, owner)
	})
	return acquired && err == nil, err
}

func refusalError(reason string) error { return fmt.Errorf("%w: %s", market.ErrRefused, reason) }

func unfitAnswerError(cause error) error {
	return fmt.Errorf("%w: %w: %w", market.ErrRefused, market.ErrAnswerUnfit, cause)
}

func (a *attempt) isBounty() bool { return a.marketAttempt.Prompt.Contest != nil }
