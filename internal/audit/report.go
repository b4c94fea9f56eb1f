package audit

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/ledger"
)

// Report is the result of an audit.
type Report struct {
	// OK means that there are no Faults.
	OK     bool      `json:"ok"`
	Faults []Finding `json:"faults"`
	// Pending lists what is not booked or freed yet, and need not be.
	Pending []Finding `json:"pending"`
	// Capital lists the deposits and withdrawals that the ledger has no entry for.
	Capital []Finding `json:"capital"`
	// Notes say what could not be checked, and why.
	Notes  []string          `json:"notes"`
	Chains []ChainStatement  `json:"chains"`
	Ledger ledger.Inspection `json:"ledger"`
}

// ChainStatement is the statement of one chain, from its opening balances to Block.
type ChainStatement struct {
	ChainID uint64   `json:"chainId"`
	Genesis string   `json:"genesis"`
	Markets []string `json:"markets"`
	Wallets []string `json:"wallets"`
	Block   uint64   `json:"block"`
	// Entries is how many of the ledger's entries were checked against it.
	Entries int            `json:"entries"`
	Token   AssetStatement `json:"token"`
	Gas     AssetStatement `json:"gas"`
}

// AssetStatement explains the change in one asset's balance, in whole units.
type AssetStatement struct {
	Asset   string          `json:"asset"`
	Opening decimal.Decimal `json:"opening"`
	// Booked is the sum of the ledger's entries, other than capital.
	Booked  decimal.Decimal `json:"booked"`
	Pending decimal.Decimal `json:"pending"`
	Capital decimal.Decimal `json:"capital"`
	// Unexplained is Closing minus the sum of the other figures. It is zero in a correct ledger.
	Unexplained decimal.Decimal `json:"unexplained"`
	Closing     decimal.Decimal `json:"closing"`
}

func (s *AssetStatement) computeUnexplained() {
	s.Unexplained = s.Closing.Sub(decimal.Sum(s.Opening, s.Booked, s.Pending, s.Capital))
}

// Finding is one result of an audit.
type Finding struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
	TxHash string `json:"txHash,omitempty"`
}

// Kind classifies a Finding.
type Kind string

// The kinds of fault.
const (
	// RewardMissed is a transfer from a market that has no entry, and PaymentMissed is such a transfer to one.
	RewardMissed  Kind = "reward_missed"
	PaymentMissed Kind = "payment_missed"
	GasMissed     Kind = "gas_missed"
	CountedTwice  Kind = "counted_twice"
	WrongAmount   Kind = "wrong_amount"
	// NoTransfer is an entry for money that never moved.
	NoTransfer Kind = "no_transfer"
	// WrongBalance is a balance that the transfers on chain do not add up to.
	WrongBalance Kind = "wrong_balance"
	// WrongTotal is a ledger total that differs from the sum of its entries.
	WrongTotal Kind = "wrong_total"
	StuckHold  Kind = "stuck_hold"
	StuckSlot  Kind = "stuck_slot"
	StuckNonce Kind = "stuck_nonce"
	// Unreachable is a configured chain that could not be checked.
	Unreachable Kind = "unreachable"
)

// The informational kinds of finding.
const (
	NotSafe     Kind = "not_safe"
	OpenAttempt Kind = "open_attempt"
	NotMined    Kind = "not_mined"
	// AwaitingRestart is a hold or a slot that the service recovers at its next start.
	AwaitingRestart Kind = "until_start"
	Deposit         Kind = "deposit"
	Withdrawal      Kind = "withdrawal"
)

func newFinding(kind Kind, txHash, format string, args ...any) Finding {
	return Finding{Kind: kind, TxHash: txHash, Detail: fmt.Sprintf(format, args...)}
}

func (r *Report) addFault(kind Kind, txHash, format string, args ...any) {
	r.Faults = append(r.Faults, newFinding(kind, txHash, format, args...))
}

func (r *Report) addNote(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) add(part *Report) {
	r.Faults, r.Pending = append(r.Faults, part.Faults...), append(r.Pending, part.Pending...)
	r.Capital, r.Notes = append(r.Capital, part.Capital...), append(r.Notes, part.Notes...)
	r.Chains = append(r.Chains, part.Chains...)
}
