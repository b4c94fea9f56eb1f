package executor

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// State is an attempt's stored state. market.Stage is the market's view of the same attempt.
type State string

// The states. docs/guarantees.md has the diagram.
const (
	Reserving State = "reserving"
	// Offered waits, with no slot, for a requester to fund the agent's price.
	Offered    State = "offered"
	Executing  State = "executing"
	Submitting State = "submitting"
	GivingUp   State = "giving_up"
	// Verifying waits for the verdict, and then for it to be final.
	Verifying State = "verifying"
	// WrittenOff has counted as VOID, and is still polled for a late payment.
	WrittenOff State = "written_off"
	Ended      State = "ended"
)

// InFlight reports whether an attempt in this state occupies one of the maxConcurrent slots.
func (s State) InFlight() bool {
	return s == Reserving || s == Executing || s == Submitting || s == GivingUp
}

// Record is the stored data that determines an attempt's next step.
type Record struct {
	State State
	// ChangedAt is when the attempt entered State.
	ChangedAt time.Time
	// GaveUp is empty, or the result that giving up counts as.
	GaveUp market.Result
	// Answer is empty until there is a submittable one.
	Answer string
	// PendingUSD is the reward that is not yet safe.
	PendingUSD decimal.Decimal
}

// Update is an atomic change to an attempt. Its zero fields change nothing.
type Update struct {
	State State
	// Result accompanies WrittenOff and Ended.
	Result market.Result
	Detail string
	GaveUp market.Result
	Tries  []pricing.Try
	Answer string
	// Transfers has every transfer that may be unbooked. The new safe ones are booked, and the unsafe rewards replace PendingUSD.
	Transfers []market.Transfer
}
