package strategy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// The reasons for a SKIP. A market's own refusals, such as "unsupported", pass through as they are.
const (
	ReasonCategory      = "category"
	ReasonBelowMinimum  = "below_minimum_reward"
	ReasonOverCostCap   = "over_cost_cap"
	ReasonNotProfitable = "not_profitable"
	ReasonRequester     = "requester"
	ReasonOverBondCap   = "over_bond_cap"
	ReasonDeadline      = "deadline"
	ReasonParked        = "parked"
	ReasonNoModel       = "no_model"
	ReasonUntriaged     = "untriaged"
	ReasonCustom        = "custom"
	ReasonPaced         = "paced"
)

// skip is the reason for a SKIP and its detail. It is immutable, and a nil *skip means ACCEPT.
type skip struct{ reason, detail string }

var (
	skipDeniedRequester   = &skip{ReasonRequester, "the requester is in requesters.deny"}
	skipUnlistedRequester = &skip{ReasonRequester, "the requester is not in requesters.allow"}
	skipNotProfitable     = &skip{ReasonNotProfitable, "the expected reward does not cover the cost and the bond at risk"}
	skipBondOverAtRisk    = &skip{ReasonOverBondCap, "the bond alone would fill maxAtRiskUsd"}
	skipNoModel           = &skip{ReasonNoModel, "add one under models"}
	skipParked            = &skip{ReasonParked, "every model is parked"}
	skipChosenModelParked = &skip{ReasonParked, "a model that the CUSTOM strategy chose is parked"}
	skipUntriaged         = &skip{ReasonUntriaged, "a model has yet to say what kind of task this is, and whether it can be done"}
	skipPaced             = &skip{ReasonPaced, "the same money is expected to earn more later today"}
	skipStepLimit         = &skip{ReasonCustom, "the script keeps running out of steps, so this prompt waits for a later scan"}
)

// rules are the checks that apply under every strategy. Their details are formatted once, not for each prompt.
type rules struct {
	cfg                                                             *config.Config
	category, belowMinReward, costOverCap, holdOverCap, bondOverCap *skip
}

func newRules(cfg *config.Config) rules {
	return rules{
		cfg:            cfg,
		category:       &skip{ReasonCategory, "categories is " + strings.Join(cfg.Categories, ", ")},
		belowMinReward: &skip{ReasonBelowMinimum, "minimumRewardUsd is " + format.USD(cfg.MinimumRewardUSD)},
		costOverCap:    &skip{ReasonOverCostCap, "maxCostPerPromptUsd is " + format.USD(cfg.MaxCostPerPromptUSD)},
		holdOverCap:    &skip{ReasonOverCostCap, "a call's worst case does not fit maxCostPerPromptUsd, " + format.USD(cfg.MaxCostPerPromptUSD)},
		bondOverCap:    &skip{ReasonOverBondCap, "maxBondUsd is " + format.USD(cfg.MaxBondUSD)},
	}
}

// DecideQuote decides on a quote alone, by the minimum reward, the cost cap and the profit rule.
func DecideQuote(cfg *config.Config, q pricing.Quote) Decision {
	r := newRules(cfg)
	if s := cmp.Or(r.checkReward(q.RewardUSD), r.checkPrice(&q)); s != nil {
		return Decision{Quote: q, Reason: s.reason, Detail: s.detail}
	}
	return Decision{Quote: q, Accept: true}
}

// checkListing applies the rules that do not depend on an estimate.
func (r *rules) checkListing(p *market.Prompt) *skip {
	containsFold := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	switch {
	case p.Refusal != nil:
		return &skip{p.Refusal.Reason, p.Refusal.Detail}
	case containsFold(r.cfg.Requesters.Deny, p.Requester):
		return skipDeniedRequester
	case len(r.cfg.Requesters.Allow) > 0 && !containsFold(r.cfg.Requesters.Allow, p.Requester):
		return skipUnlistedRequester
	case len(r.cfg.Categories) > 0 && !isUntriaged(p) && !containsFold(r.cfg.Categories, p.Category):
		return r.category
	case p.Margin != nil:
		return nil
	}
	return r.checkReward(p.RewardUSD)
}

func (r *rules) checkReward(rewardUSD decimal.Decimal) *skip {
	if rewardUSD.LessThan(r.cfg.MinimumRewardUSD) {
		return r.belowMinReward
	}
	return nil
}

// checkQuote applies the rules that read a quote.
func (r *rules) checkQuote(q *pricing.Quote) *skip { return cmp.Or(r.checkPrice(q), r.checkBond(q)) }

func (r *rules) checkPrice(q *pricing.Quote) *skip {
	switch {
	case q.CostUSD.GreaterThan(r.cfg.MaxCostPerPromptUSD):
		return r.costOverCap
	case !q.ExpectedProfitUSD.IsPositive():
		return skipNotProfitable
	}
	return nil
}

// checkBond rejects a bond that the limits could never admit.
func (r *rules) checkBond(q *pricing.Quote) *skip {
	switch {
	case !q.BondUSD.IsPositive():
	case q.BondUSD.GreaterThan(r.cfg.MaxBondUSD):
		return r.bondOverCap
	case q.BondUSD.GreaterThanOrEqual(r.cfg.MaxAtRiskUSD):
		return skipBondOverAtRisk
	}
	return nil
}

func isUntriaged(p *market.Prompt) bool { return p.NeedsTriage && p.Category == "" }
