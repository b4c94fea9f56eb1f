package promptmarket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unique"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// The reasons for which a prompt is refused.
const (
	ReasonJudge     = "judge"
	ReasonMalformed = "malformed"
	ReasonOversized = "oversized"
	ReasonFunds     = "funds"
)

var (
	approveGas = chain.GasUse{ExpectedGas: 50_000, MaxGas: 95_000, ExpectedBytes: 68, MaxBytes: 68}
	reserveGas = chain.GasUse{ExpectedGas: 85_000, MaxGas: 80_000 + reserveExtraGas, ExpectedBytes: 132, MaxBytes: 132}
)

// Scan implements market.Market.
func (m *Market) Scan(ctx context.Context) (market.Listing, error) {
	update, err := m.Watch()(ctx)
	for i := range update.Prompts {
		update.ApplySharedTerms(&update.Prompts[i])
	}
	return update.Listing, err
}

// buildPrompt builds a prompt, except for the fields that sharedTerms.apply sets. It interns the requester, which many prompts share.
func (m *Market) buildPrompt(at scanContext, e *decodedPrompt) market.Prompt {
	p, next, head := e.posted, m.nextTerms(e), at.head
	encodedTerms, _ := json.Marshal(next) // it holds nothing that JSON refuses
	prompt := market.Prompt{
		Market: m.Config.Name, ID: strconv.FormatUint(p.Id, 10), Scope: at.scope, Requester: unique.Make(p.Poster.Hex()).Value(),
		TaskID: e.document.TaskID, Category: e.document.Category, Tags: e.document.Tags, Text: e.document.Text,
		InputBytes: len(e.document.Text), Check: e.document.Check,
		RewardUSD: at.convertToUSD(p.Reward), BondUSD: at.convertToUSD(p.Bond),
		History:  market.History{Attempts: int(p.Record.Attempts) + int(e.attempts), Passes: int(p.Record.Passes)},
		PostedAt: head.ToLocalTime(p.PostedAt), Deadline: head.ToLocalTime(p.Deadline), TimeAllowed: time.Duration(p.TimeAllowed) * time.Second,
		ClockOffset: head.ClockOffset(), Terms: encodedTerms,
	}
	switch {
	case !slices.Contains(m.Config.Judges, p.Judge):
		prompt.Refusal = &market.Refusal{Reason: ReasonJudge, Detail: fmt.Sprintf("its judge is %s; add that to judges only if you trust it", p.Judge)}
	case errors.Is(e.malformed, errOversized):
		prompt.Refusal = &market.Refusal{Reason: ReasonOversized, Detail: e.malformed.Error()}
	case e.malformed != nil:
		prompt.Refusal = &market.Refusal{Reason: ReasonMalformed, Detail: e.malformed.Error()}
	}
	return prompt
}

// sharedTerms holds the values that change for all prompts at once.
type sharedTerms struct {
	feeUSD decimal.Decimal
	// staked is for a prompt that takes a bond or a fee, and so an approval.
	staked, unstaked protocolCost
	maxAnswerBytes   int
	clockOffset      time.Duration
	// wallet is nil if there is no key. availableUSD is its balance for a bond, after the fee.
	wallet       *chain.WalletStatus
	availableUSD decimal.Decimal
}

type protocolCost struct{ expectedUSD, capUSD decimal.Decimal }

func (c protocolCost) equal(other protocolCost) bool {
	return c.expectedUSD.Equal(other.expectedUSD) && c.capUSD.Equal(other.capUSD)
}

func (m *Market) computeSharedTerms(scanState chain.ScanState, wallet *chain.WalletStatus) sharedTerms {
	t := sharedTerms{feeUSD: chain.UnitsToUSD(m.fee.Load()), maxAnswerBytes: scanState.MaxAnswerBytes, clockOffset: scanState.Snapshot.Head.ClockOffset(), wallet: wallet}
	cost := func(uses ...chain.GasUse) protocolCost {
		gas := scanState.Cost(uses...)
		return protocolCost{gas.ExpectedUSD.Add(t.feeUSD), gas.MaxUSD.Add(t.feeUSD)}
	}
	submitGas := chain.EstimateSubmitGas(scanState.MaxAnswerBytes)
	t.staked, t.unstaked = cost(approveGas, reserveGas, submitGas), cost(reserveGas, submitGas)
	if wallet != nil {
		t.availableUSD = wallet.Token.Sub(t.feeUSD)
	}
	return t
}

// equal ignores a change in the clock offset of under a second, since chain times are whole seconds.
func (t sharedTerms) equal(other sharedTerms) bool {
	return t.staked.equal(other.staked) && t.unstaked.equal(other.unstaked) && t.availableUSD.Equal(other.availableUSD) &&
		t.maxAnswerBytes == other.maxAnswerBytes && (t.clockOffset-other.clockOffset).Abs() < time.Second
}

// apply prices a prompt's gas, moves its deadline with the chain's clock, and refuses it while the wallet lacks its bond.
func (t sharedTerms) apply(p *market.Prompt) {
	cost := t.staked
	if p.BondUSD.IsZero() && t.feeUSD.IsZero() {
		cost = t.unstaked
	}
	p.ProtocolUSD, p.ProtocolCapUSD, p.MaxAnswerBytes = cost.expectedUSD, cost.capUSD, t.maxAnswerBytes
	p.Deadline, p.ClockOffset = p.Deadline.Add(p.ClockOffset-t.clockOffset), t.clockOffset
	switch isUnderfunded := t.wallet != nil && t.availableUSD.LessThan(p.BondUSD); {
	case isUnderfunded && p.Refusal == nil:
		detail := fmt.Sprintf("its bond and fee are %s %s; send that to %s", p.BondUSD.Add(t.feeUSD), chain.TokenAsset, t.wallet.Account)
		p.Refusal = &market.Refusal{Reason: ReasonFunds, Detail: detail}
	case !isUnderfunded && p.Refusal != nil && p.Refusal.Reason == ReasonFunds:
		p.Refusal = nil
	}
}
