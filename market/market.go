package market

import (
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"
)

// Market is a source of paid prompts. Its methods are safe for concurrent use, with one call at a time for each attempt.
//
// Reserve, Submit and GiveUp only start an operation, and each is idempotent for an attempt, across processes too. An error from
// one of them is inconclusive and may be retried, unless it is ErrRefused. Only Follow reports the result.
type Market interface {
	// Name is the market's name in the config.
	Name() string
	// Scan lists the prompts that are open now. It spends nothing and needs no wallet.
	Scan(ctx context.Context) (Listing, error)
	// Reserve reserves the prompt, or quotes a price for it.
	Reserve(ctx context.Context, attempt Attempt) error
	// Submit submits the answer.
	Submit(ctx context.Context, attempt Attempt, answer string) error
	// GiveUp releases a prompt that was, or may yet be, reserved and has no submission.
	GiveUp(ctx context.Context, attempt Attempt) error
	// Follow returns the attempt's status, and resubmits its pending calls.
	Follow(ctx context.Context, attempt Attempt) (Progress, error)
	// Close releases the market's connections.
	Close() error
}

var (
	// ErrRefused marks a call that had no effect and never will, such as reserving a prompt that a rival holds.
	ErrRefused = errors.New("refused by the market")
	// ErrAnswerUnfit is wrapped by Submit, together with ErrRefused, when the answer itself is the reason, such as its size.
	ErrAnswerUnfit = errors.New("the answer cannot be accepted")
	// ErrMisconfigured marks a market that is not what the config says, such as a node of another chain.
	ErrMisconfigured = errors.New("the market does not match its settings")
)

// Listing is the result of one scan.
type Listing struct {
	Prompts []Prompt
	// Blocked, if set, is why nothing can be reserved now and the fix, such as a wallet that is out of gas.
	Blocked string
	// Warnings need the operator soon but stop nothing, such as a low balance.
	Warnings []string
	// Shortfalls are the low balances among Blocked and Warnings.
	Shortfalls []Shortfall
	// FundsUSD, if not nil, is the wallet's balance for bonds and fees.
	FundsUSD *decimal.Decimal
	// OnlyGas means that an attempt pays no bond or fee, so FundsUSD limits nothing.
	OnlyGas bool
	// GasFunds, if not nil, is the wallet's balance of the chain's gas token.
	GasFunds *decimal.Decimal
	// HeadAt is when a chain market last saw a new block. It is zero for other markets.
	HeadAt time.Time
	// PollInterval is the suggested delay before the next scan.
	PollInterval time.Duration
	// Changed, if not nil, is closed once there is reason to scan before PollInterval.
	Changed <-chan struct{}
}

// Attempt is the market's view of one attempt.
type Attempt struct {
	// Key is unique to the attempt among all ledgers, and the same after a restart.
	Key string
	// Prompt is as it was listed, but for RewardUSD where the agent names the reward.
	Prompt Prompt
	// StartedAt is when the attempt began.
	StartedAt time.Time
	// EarlierAttemptCount, for Reserve, counts the earlier attempts at this market, on any node, that have not submitted yet.
	EarlierAttemptCount int
	Budget              Budget
}

// Budget is the attempt's share of the daily budget.
type Budget interface {
	// AuthorizePayment authorises the payment with this key to cost up to worstUSD. It must succeed before the
	// payment is signed. A second call with the key replaces the amount, as a higher fee requires. The
	// transfer with the same key later replaces it with the actual cost.
	// A free call authorises zero before it takes effect, which fails if another process has taken the attempt over.
	AuthorizePayment(ctx context.Context, key string, worstUSD decimal.Decimal) error
}

// Stage is an attempt's status at the market.
type Stage string

// The stages. A reorganised chain can move an attempt back, until its Progress is Final.
const (
	// Unreserved means that the market has no record of this attempt, and no call is pending.
	Unreserved Stage = "unreserved"
	// Pending means that a call has been sent, and its outcome is not known yet.
	Pending Stage = "pending"
	// Offered means that the agent has named its price and waits for the requester to fund it.
	Offered Stage = "offered"
	// Held means that the agent may work and submit, and that no submission is pending.
	Held Stage = "held"
	// Submitted means that the answer has been accepted and awaits its verdict.
	Submitted Stage = "submitted"
	// Decided means that the attempt has a Result.
	Decided Stage = "decided"
)

// Result is how an attempt ended.
type Result string

// The results.
const (
	// Pass is an answer that was paid for.
	Pass Result = "PASS"
	// Fail is an answer judged wrong, or no answer fit to submit.
	Fail Result = "FAIL"
	// Lost is a reservation or a contest that a rival won.
	Lost Result = "LOST"
	// Void is a prompt that was cancelled or never judged.
	Void Result = "VOID"
)

// Progress is the market's present view of an attempt.
type Progress struct {
	Stage Stage
	// Result is set when Stage is Decided.
	Result Result
	// Unanswered marks a Fail for a reservation that expired with no submission. The agent records it as Void.
	Unanswered bool
	// Detail says why, in a few words.
	Detail string
	// Due is the answer's deadline, on this machine's clock, when Stage is Held.
	Due time.Time
	// Transfers is the complete list of the attempt's transfers so far.
	Transfers []Transfer
	// Final means that the Result and the Transfers can no longer change.
	Final bool
	// PollInterval is the shortest delay after which the status can have changed.
	PollInterval time.Duration
	// Changed, if not nil, is closed if the status may have changed before PollInterval.
	Changed <-chan struct{}
}

// TransferKind is the purpose of a transfer.
type TransferKind string

// The kinds of transfer at a market. Gas and fees are costs; a bond is a stake.
const (
	Gas          TransferKind = "gas"
	Fee          TransferKind = "fee"
	BondStaked   TransferKind = "bond_staked"
	BondReturned TransferKind = "bond_returned"
	Reward       TransferKind = "reward"
)

// Transfer is money that entered or left the wallet.
type Transfer struct {
	// Key is unique within the attempt, and stays the same if the transfer is mined again after a reorganisation.
	Key  string
	Kind TransferKind
	// Asset is the symbol, such as USDC or ETH.
	Asset string
	// Amount is in whole units of the asset, to its last decimal place: negative when it leaves the wallet.
	Amount decimal.Decimal
	// USDRate is the price of one whole unit.
	USDRate decimal.Decimal
	// Chain identifies the chain, normally by its genesis hash.
	Chain        string
	Counterparty string
	TxHash       string
	Block        uint64
	// Safe means that its block will not be reorganised. Only safe transfers are booked.
	Safe bool
}

// USD returns the signed value in dollars.
func (m Transfer) USD() decimal.Decimal { return m.Amount.Mul(m.USDRate) }
