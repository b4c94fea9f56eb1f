package chain

import (
	"cmp"
	"context"
	"math/big"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

const (
	// MaxPayloadBytes is the largest prompt or answer. It fits the 128 KB that nodes allow a transaction.
	MaxPayloadBytes = 100 << 10
	// MinAnswerLimit is the answer size that every hold pays for, whatever gas costs.
	MinAnswerLimit = 32 << 10
	// gasPerAnswerByte is the calldata floor of EIP-7623, plus the error of a node's estimate.
	gasPerAnswerByte = 41
)

// GasUse is one transaction's expected gas and calldata size, and the upper bounds that a hold must pay for.
type GasUse struct {
	ExpectedGas, MaxGas     uint64
	ExpectedBytes, MaxBytes int
}

// EstimateSubmitGas returns the gas of a submission: typically of a short answer, and at most of maxAnswerBytes.
func EstimateSubmitGas(maxAnswerBytes int) GasUse {
	const abiOverheadBytes = 200
	return GasUse{ExpectedGas: 70_000, MaxGas: 160_000 + gasPerAnswerByte*uint64(maxAnswerBytes), ExpectedBytes: 600, MaxBytes: maxAnswerBytes + abiOverheadBytes}
}

// GasCost is the expected and the maximum cost of some transactions.
type GasCost struct {
	ExpectedUSD, MaxUSD decimal.Decimal
	MaxWei              *big.Int
}

// GasPrice is the price of gas at one head.
type GasPrice struct {
	fees        Fees
	gasTokenUSD decimal.Decimal
}

// readGasPrice prices a new attempt. It returns ErrClockUnknown or ErrNoGasPrice if none may start.
func (v *MarketContract) readGasPrice(ctx context.Context, head Head) (price GasPrice, err error) {
	if !head.ClockKnown {
		return price, ErrClockUnknown
	}
	if price.fees, err = v.Client.Fees(ctx, head); err == nil {
		price.gasTokenUSD, err = v.Client.GasTokenUSD(ctx, head)
	}
	return price, err
}

// Cost prices transactions.
func (p GasPrice) Cost(uses ...GasUse) GasCost {
	likely, worst := new(big.Int), new(big.Int)
	for _, use := range uses {
		likely.Add(likely, p.fees.ExpectedCost(use.ExpectedGas, use.ExpectedBytes))
		worst.Add(worst, p.fees.MaxCost(use.MaxGas, use.MaxBytes))
	}
	toUSD := func(wei *big.Int) decimal.Decimal { return WeiToEther(wei).Mul(p.gasTokenUSD).RoundCeil(tokenDecimals) }
	return GasCost{toUSD(likely), toUSD(worst), worst}
}

// computeAnswerLimit returns the largest answer size, in steps of 4 KB from MinAnswerLimit to
// MaxPayloadBytes, whose submission fits the ledger's allowance for it.
func (p GasPrice) computeAnswerLimit(l *ledger.Ledger) int {
	if l == nil {
		return MinAnswerLimit
	}
	limit, allowanceUSD := MaxPayloadBytes, l.AnswerGasAllowance()
	for limit > MinAnswerLimit && p.Cost(EstimateSubmitGas(limit)).MaxUSD.GreaterThan(allowanceUSD) {
		limit -= 4 << 10
	}
	return limit
}

// SendReservation sends the step that commits the wallet to a prompt. uses is the gas of the step's calls.
// It signs nothing unless, at the current fees, the hold pays for the step and the submission, and the wallet
// has the gas token for them and for the attempt.EarlierAttemptCount earlier attempts.
func (v *MarketContract) SendReservation(ctx context.Context, head Head, attempt market.Attempt, step Step, uses ...GasUse) error {
	price, err := v.readGasPrice(ctx, head)
	if err != nil {
		return err
	}
	submitGas := EstimateSubmitGas(cmp.Or(attempt.Prompt.MaxAnswerBytes, MinAnswerLimit))
	cost := price.Cost(append(uses, submitGas)...)
	step.MinRemainingWei = addBig(price.Cost(submitGas).MaxWei, mulBig(cost.MaxWei, uint64(attempt.EarlierAttemptCount)))
	requiredUSD := cost.MaxUSD
	for _, fee := range step.Fees {
		requiredUSD = requiredUSD.Add(fee.WorstUSD)
	}
	if budget, ok := attempt.Budget.(setAsideRaiser); ok && requiredUSD.GreaterThan(attempt.Prompt.ProtocolCapUSD) {
		if err := budget.RaiseSetAside(ctx, requiredUSD); err != nil {
			return err
		}
	}
	return v.Sender.Send(ctx, head, NewAttemptOwner(attempt), step)
}

type setAsideRaiser interface {
	RaiseSetAside(ctx context.Context, minUSD decimal.Decimal) error
}
